"""The routes behind the page, without a browser."""

import pytest

import goodarm as ga
from tests.support.serving import client_for


class Page:
    def __init__(self, study):
        self.study, self.client = study, client_for(study)
        self.mark = self.state()["study"]

    def state(self):
        return self.client.get("/page/state").json()

    def post(self, form, body=None, content=None, **query):
        answer = self.client.post(f"/page/{form}", json=body, content=content, params={"study": self.mark, **query})
        return " ".join(answer.json()["said"]) if answer.is_success else (answer.status_code, answer.json()["error"])

    def tell(self, *values):
        return self.post("tell", {"results": [{"id": id_, "value": value} for id_, value in enumerate(values, 1)]})


@pytest.fixture
def page():
    return Page(ga.Study(["a", "b"], goal=ga.Above(40), outcome=ga.Bounded(-5000, 5000), budget=500, seed=0))


@pytest.mark.parametrize(("typed", "value"), [(" 52,8 ", 52.8), ("−3", -3), ("0,123", 0.123), ("1.234", 1.234)])
def test_a_result_is_read_as_people_type_it(page, typed, value):
    page.study.ask()
    assert page.tell(typed) == f"Saved {value} for trial 1."
    assert page.study.export()["value"].to_list() == [value]


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["1,234", "1,234.5", "1,2,3", "52%", "5 2", "nan", "inf", "fail", "", "5001"])
def test_a_doubtful_result_names_its_trial_and_refuses_the_others_too(page, typed):
    page.study.ask_batch(2)
    status, error = page.tell("7", typed)
    assert (status, page.study.result().pending) == (400, 2)
    assert error.startswith("The result of trial 2 is")


def test_a_page_left_open_cannot_write_into_another_study(page):
    other = Page(ga.Study(["a", "b"], goal=ga.Above(40), outcome=ga.Bounded(0, 100)))
    other.study.ask()
    other.mark = page.mark
    assert "another study" in other.tell("7")[1]
    assert other.study.result().trials == 0


def test_the_state_is_sent_only_when_it_has_changed(page):
    seen = {"seen": page.state()["version"]}
    assert page.client.get("/page/state", params=seen).status_code == 204
    page.study.record("b", [1, 2])
    assert page.client.get("/page/state", params=seen).json()["version"] != seen["seen"]


def test_a_batch_too_long_to_list_is_whole_in_its_sheet(page):
    assert page.client.get("/page/sheet.csv").status_code == 400
    assert "500 of the 600" in page.post("ask", {"n": 600})
    assert (len(page.state()["pending"]), page.state()["unlisted"]) == (400, 100)
    assert len(page.client.get("/page/sheet.csv").text.splitlines()) == 1 + 500


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
def test_a_correction_says_that_it_withdrew_the_verdict():
    page = Page(ga.Study(["a"], goal=ga.Above(0), outcome=ga.Normal(1)))
    assert "Found" in page.post("record", {"arm": "a", "value": "50", "key": "k"})
    assert "needs no more trials" in page.post("ask", {"n": 1})
    said = page.post("correct", {"id": 1, "seen": "50.0", "value": "0,50"})
    assert said.endswith('0.5. It was 50. The verdict for "a" is withdrawn.')


def test_where_trials_pass_or_fail_the_word_failed_does_not_close_one():
    page = Page(ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary()))
    page.study.ask_batch(3)
    assert page.tell("failed")[0] == 400
    assert page.tell("fail", "Spoiled", "not run").startswith("Saved 3 trials, 1 as not run.")
    assert page.study.export()["status"].to_list() == ["told", "failed", "cancelled"]
