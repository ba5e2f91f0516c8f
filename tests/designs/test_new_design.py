"""A design needs one class, and its line in the registry. Its strata travel from the log to the evidence."""

import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.designs import DESIGNS, Design
from tests.support.browser import press, tab
from tests.support.serving import showing


class Vials(Design):
    """Trials come in numbered runs that share nothing, and there is reagent for twelve trials of an arm."""

    name, is_independent, most_trials = "vials", True, 12

    @classmethod
    def chosen(cls, blocks, items, *, compares):
        return cls()

    @staticmethod
    def stratum(index, batch):
        return batch

    def trial_fields(self, stratum, contents=None):
        return {"block": stratum + 1}


QUESTION = {"goal": ga.Above(0.5), "outcome": ga.Binary()}


@pytest.fixture(autouse=True)
def registered():
    DESIGNS.append(Vials)
    yield
    DESIGNS.remove(Vials)


def test_its_strata_are_handed_out_and_stored(tmp_path):
    study = ga.Study(["a"], **QUESTION, storage=tmp_path / "study.db")
    trials = [*study.ask_batch(2), study.ask(), study.ask()]
    assert [trial.block for trial in trials] == [1, 1, 2, 3]
    again = ga.Study.open(tmp_path / "study.db")
    assert (again.question.design, again.pending()) == (Vials(), trials)


@pytest.mark.parametrize("method", ["auto", "uniform", "hdoc", "murphy"])
def test_no_method_is_given_an_arm_that_is_not_eligible(method):
    result = ga.find(lambda trial: trial.index % 2, ["a", "b", "c"], **QUESTION, method=method, seed=0)
    assert [arm.trials for arm in result.arms] == [12, 12, 12]


def test_it_serves_a_table_and_a_simulation():
    result = ga.analyze({"a": [1] * 12, "b": [0] * 12}, **QUESTION)
    assert (result.arm, result.question.design) == ("a", Vials())
    assert ga.simulate(ga.Instance.binary([0.5, 0.5]), **QUESTION, runs=5, seed=0).trials.max() == 24


@pytest.mark.slow
def test_the_page_runs_it_and_shows_its_strata(page):
    study = ga.Study(["a"], **QUESTION)
    study.record("a", 0)
    study.cancel(study.ask())
    with showing(study) as link:
        page.goto(link)
        press(page, "Ask for trials")
        expect(page.locator("#ask .said")).to_contain_text("That is 11 of the 24 trials")
        expect(page.locator("#pending small").first).to_have_text("block 2")
        page.get_by_label("Result of trial 3,").fill("pass")
        press(page, "Save results")
        expect(page.locator("#tell .said")).to_contain_text("Saved pass for trial 3.")
        tab(page, "Results")
        expect(page.locator("#result-list td.stratum")).to_have_text(["2", "1", ""])
        expect(page.locator("#result-list td.value")).to_have_text(["pass", "not run", "fail"])
    assert study.export()["block"].to_list()[:3] == [None, 1, 2]
