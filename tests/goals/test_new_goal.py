"""A new goal is one file and a line in the registry."""

import pytest

import goodarm as ga
from goodarm.goals import GOALS
from tests.goals.two_above import TwoAbove
from tests.support.driving import binary_arms, drive, names

RATES = [0.9, 0.1, 0.8, 0.2]
SETTINGS = {"goal": TwoAbove(0.5), "outcome": ga.Binary()}


@pytest.fixture
def registered():
    GOALS.append(TwoAbove)
    yield
    GOALS.remove(TwoAbove)


def test_a_goal_outside_the_registry_is_refused():
    with pytest.raises(ga.InputError, match="Give Above"):
        ga.Study(["a"], goal=object(), outcome=ga.Binary())


@pytest.mark.slow
def test_it_runs_in_a_study_that_is_stored_resumed_and_reported(registered, tmp_path):
    call = {**SETTINGS, "method": "uniform", "storage": tmp_path / "study.db", "resume": True, "seed": 0}
    drive(ga.Study(names(4), **call), binary_arms(RATES), limit=10)
    drive(ga.Study(names(4), **call), binary_arms(RATES, seed=1))
    result = ga.Study.open(call["storage"]).result()
    assert result.sentence.startswith("Found: 0 and 2 are above 0.5, with 95% confidence")
    assert result.question.goal == TwoAbove(0.5)
    result.report(tmp_path / "report.html")
    assert "<h1>Are two arms above 0.5?</h1>" in (tmp_path / "report.html").read_text()


def test_it_analyzes_a_table(registered):
    assert ga.analyze({"a": [1] * 30, "b": [1] * 30, "c": [0]}, **SETTINGS).sentence.startswith("Found: a and b are")
    assert ga.analyze({"a": [1] * 30, "b": [0] * 30}, **SETTINGS).sentence.startswith("None: no two arms are")


@pytest.mark.slow
def test_it_is_simulated_and_judged_by_its_own_truth(registered):
    def simulated(rates, **settings):
        return ga.simulate(ga.Instance.binary(rates), **SETTINGS, method="uniform", runs=200, seed=0, **settings)

    easy, reckless = simulated(RATES), simulated([0.9, 0.499], delta=0.99, budget=2000)
    assert (easy.unfinished, easy.error_rate) == (0, 0)
    assert reckless.error_rate > 0.05  # a right answer for Above, whose first arm is good
