"""The routes behind the Results and Arms tabs."""

import polars as pl
import pytest

import goodarm as ga
from tests.support.serving import client_for

pytestmark = pytest.mark.slow

ABOVE = {"goal": ga.Above(40), "outcome": ga.Bounded(0, 100), "seed": 0}


class Lists:
    def __init__(self, study):
        self.study, self.client = study, client_for(study)
        self.mark = self.get("state")["study"]

    def get(self, route, **query):
        return self.client.get(f"/page/{route}", params=query).json()

    def ids(self, **query):
        return [row["key"] for row in self.get("results", **query)["rows"]]

    def names(self, **query):
        return [row["name"] for row in self.get("arms", **query)["rows"]]

    def row(self, id_):
        return self.get("results", keep=id_)["rows"][0]

    def post(self, route, **body):
        answer = self.client.post(f"/page/{route}", json=body, params={"study": self.mark}).json()
        return " ".join(answer["said"]) if "said" in answer else f"Refused: {answer['error']}"

    def correct(self, id_, action="save", value="", seen=None):
        return self.post("correct", id=id_, seen=seen or self.row(id_)["stands"], action=action, value=value)

    def values(self):
        return self.study.export()["value"].to_list()


@pytest.fixture
def lists():
    study = ga.Study({"Water": {"maker": "Acme"}, "ethanol": None}, max_arms=3, **ABOVE)
    study.record("Water", [52.8, 5, 52.83])
    study.record("ethanol", [53, 0.5])
    study.ask_batch(4)
    study.tell(6, 2)
    study.fail(7)
    study.cancel(8)
    return Lists(study)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"search": "52"}, [1, 3]),
        ({"search": " 52,83"}, [3]),
        ({"search": "5"}, [2, 5]),
        ({"search": "5", "within": "value"}, [2]),
        ({"search": "#5"}, [5]),
        ({"search": "inf"}, []),
        ({"search": "(.*"}, []),
        ({"search": "aCME", "keep": [1, 2]}, [1, 2]),
        ({"status": "failed"}, [7]),
        ({"by": "value"}, [5, 6, 2, 1, 3, 4, 7, 8]),
        ({"by": "value", "reverse": True}, [4, 3, 1, 2, 6, 5, 7, 8]),
        ({"by": "stratum", "start": 900}, [1, 2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_results_are_searched_and_sorted(lists, query, ids):
    assert lists.ids(**query) == ids


def test_results_are_found_by_their_arms_name_or_columns(lists):
    table = lists.study.export().filter(pl.col("status") != "pending")
    own = table.filter(arm="Water")["id"].to_list()
    assert lists.ids(search="wAT") == lists.ids(search="acme") == lists.ids(arm="Water") == own
    assert lists.ids(by="arm") == table.sort("arm", "id")["id"].to_list()
    assert lists.names(search="acme") == ["Water"]


def test_every_one_of_144_results_is_on_some_page():
    lists = Lists(ga.Study(["a"], **ABOVE))
    lists.study.record("a", [number / 2 for number in range(144)])
    assert [id_ for start in range(0, 144, 20) for id_ in lists.ids(start=start)] == list(range(1, 145))
    assert lists.ids(search="3.5") == [8]


def test_any_of_9250_arms_is_found_and_has_its_figures():
    study = ga.Study([f"caption {number}" for number in range(9250)], goal=ga.Above(0.5), outcome=ga.Binary())
    study.record("caption 9249", [0] * 60)
    lists = Lists(study)
    (row,) = lists.get("arms", search="N 9249")["rows"]
    assert [text for text, _ in row["cells"]][:3] == ["caption 9249", "60", "0.00"]
    assert row["kind"] == "bad"
    assert row["strip"]["shares"][2] < row["strip"]["line"]
    assert lists.names(by="arm", start=9240) == sorted(lists.study.result().order())[9240:]
    assert lists.get("arms", search="nothing")["rows"] == []


def test_results_are_found_and_sorted_by_item_and_block():
    items = Lists(
        ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), items={"Q-b": "x", "Q-a": "y", "other": "z"})
    )
    items.study.record("a", {"Q-b": 1, "Q-a": 0, "other": 1})
    assert (items.ids(search="q-", by="stratum"), items.ids(search="pass")) == ([2, 1], [1, 3])
    blocks = Lists(ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Normal(1), blocks=True))
    for _ in range(2):
        blocks.study.tell_batch(dict.fromkeys(blocks.study.ask_batch(2), 0.5))
    assert blocks.ids(search="2", within="stratum") == [3, 4]


def test_rows_that_are_kept_show_their_news_and_say_that_the_list_has_moved(lists):
    assert not lists.get("results", search="52", keep=[1, 3])["moved"]
    lists.study.amend(1, 7)
    page = lists.get("results", search="52", keep=[1, 3])
    assert ([row["result"] for row in page["rows"]], page["moved"], page["total"]) == (["7", "52.83"], True, 1)


@pytest.mark.parametrize(("id_", "values"), [(1, [52.8, 9]), (6, [2, 9])])
def test_a_dropped_result_comes_back_with_its_latest_value(lists, id_, values):
    for value in values:
        lists.correct(id_, value=str(value))
        assert lists.correct(id_, "drop").endswith(f"is now dropped. It was {value}.")
        assert lists.values()[id_ - 1] is None
        lists.correct(id_, "restore")
        assert lists.values()[id_ - 1] == value


def test_only_a_trial_can_be_spoiled_and_a_spoiled_one_can_get_a_value(lists):
    assert (lists.row(1)["actions"], lists.row(9)["actions"]) == (["save", "drop"], [])
    assert lists.correct(6, "failed").endswith("is now spoiled. It was 2.")
    assert lists.correct(7, "restore").startswith("Refused: Trial 7 never had a result")
    assert lists.correct(7, value="255").startswith("Refused: The result of trial 7 is 255")
    lists.correct(7, value="25,5")
    assert lists.values()[5:7] == [None, 25.5]


def test_the_second_to_correct_a_result_is_refused_even_on_another_server(tmp_path):
    first = Lists(ga.Study(["a"], storage=tmp_path / "s.db", **ABOVE))
    first.study.record("a", 5)
    second = Lists(ga.Study.open(tmp_path / "s.db"))
    seen = second.row(1)["stands"]
    for _ in range(2):  # as after a lost answer
        assert first.correct(1, value="50", seen=seen).startswith('Result 1, of "a", is now 50.')
    for action in ("save", "drop"):
        assert second.correct(1, action, "51", seen).startswith("Refused: Someone else has changed result 1")
    assert (second.values(), len(second.study.changes())) == ([50], 2)
    first.study.close()
    second.study.close()


def test_a_correction_that_lands_during_anothers_replay_is_not_overwritten(tmp_path, monkeypatch):
    from goodarm.study.log.replay import Replay

    lists = Lists(ga.Study(["a"], storage=tmp_path / "s.db", **ABOVE))
    lists.study.record("a", 5)
    advance = Replay.advance
    with lists.study, ga.Study.open(tmp_path / "s.db") as other:

        def overtaken(*arguments, **keywords):
            monkeypatch.undo()
            other.amend(1, 50)
            return advance(*arguments, **keywords)

        monkeypatch.setattr(Replay, "advance", overtaken)
        assert lists.correct(1, value="51").startswith("Refused: Someone else")
        assert lists.values() == [50]


@pytest.mark.parametrize(
    ("table", "columns", "aside"),
    [
        ({"k": [2], "n": [50]}, {"successes_column": "k", "total_column": "n"}, "times"),
        ({"m": [0.4123], "s": [0.1], "n": [50]}, {"mean_column": "m", "sd_column": "s", "total_column": "n"}, "sd 0.1"),
    ],
)
def test_counts_and_summaries_are_dropped_and_brought_back_whole(table, columns, aside):
    lists = Lists(ga.Study(["a"], goal=ga.Above(0.4), outcome=ga.Bounded(0, 1) if "m" in table else ga.Binary()))
    lists.study.record_file(pl.DataFrame({"arm": ["a"], **table}), **columns)
    before = lists.study.result().arms
    assert lists.row(1)["cells"][-1][1].endswith(aside)
    assert lists.correct(1, value="1").startswith("Refused: Result 1 has no single value to correct.")
    lists.correct(1, "drop")
    assert (lists.study.result().trials, lists.row(1)["actions"]) == (0, ["restore"])
    lists.correct(1, "restore")
    assert lists.study.result().arms == before


def test_an_arm_is_added_with_its_cost_while_there_is_room():
    lists = Lists(ga.Study(["a"], costs=[1], max_arms=2, **ABOVE))
    assert lists.post("add-arm", name="b", effect="undecided").startswith("Refused")
    assert lists.post("add-arm", name=" b ", cost="2,5", effect="undecided") == 'Added "b".'
    assert (lists.study.question.costs, lists.names(search="b")) == ({"a": 1, "b": 2.5}, ["b"])
    assert lists.get("arms")["adding"]["room"] == 0


def test_retiring_and_adding_say_what_they_do_to_the_verdict_and_do_nothing_else():
    lists = Lists(ga.Study(["a", "b", "c"], goal=ga.NearBest(1), outcome=ga.Normal(1), max_arms=4))
    assert lists.get("retiring", name="a")["effect"] == "undecided"
    for arm, value in {"a": 90, "b": 1, "c": 1}.items():
        lists.study.record(arm, [value] * 5)
    assert lists.post("retire", name="a", effect="undecided").startswith("Refused: The verdict has changed")
    assert lists.post("add-arm", name="d", effect="undecided").startswith("Refused: The verdict has changed")
    assert [lists.get("retiring", name=name)["effect"] for name in "ab"] == ["reopens", "stands"]
    assert lists.post("retire", name="b", effect="stands") == 'Retired "b".'
    assert lists.get("arms")["adding"]["effect"] == "reopens"
    assert lists.post("add-arm", name="d", effect="reopens").endswith('The verdict for "a" is withdrawn.')


def test_against_a_control_an_arm_has_its_difference_with_bounds():
    lists = Lists(ga.Study(["old", "new"], goal=ga.Beats("old"), outcome=ga.Normal(1)))
    lists.study.record("old", [1] * 9)
    lists.study.record("new", [4] * 9)
    page, arm = lists.get("arms", by="difference"), lists.study.result().row("new")
    value, bounds = page["rows"][0]["cells"][[column["title"] for column in page["columns"]].index("Difference")]
    low, high = map(float, bounds.strip("()").split(" to "))
    assert (float(value), low, high) == pytest.approx((3, arm.difference_low, arm.difference_high), abs=0.1)
    assert [term for term, _ in page["terms"]] == ["Control", "Difference", "Lift", "Range in brackets"]
    assert "is the control" in lists.get("retiring", name="old")["error"]
    assert lists.get("arms", search="nothing")["rows"] == []
