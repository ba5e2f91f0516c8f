import pytest

import goodarm as ga
from goodarm.study.diagnostics.cautions import stalled


def study_of(values):
    study = ga.Study(["a"], goal=ga.Above(0), outcome=ga.Normal(), seed=0)
    study.record("a", values)
    return study


def test_equal_results_never_give_a_verdict():
    study = study_of([0.1] * 500)
    assert study.result().verdict == "undecided"
    assert "are equal" in stalled(study._journal.current())


def test_rounding_does_not_pass_for_a_spread():
    assert study_of([0.3] * 5 + [0.1 + 0.2]).result().verdict == "undecided"


def test_a_failed_trial_brings_a_caution():
    study = study_of([])
    study.fail(study.ask())
    assert "1 trial gave no result" in study.result().notes[0]


@pytest.mark.parametrize("goal", [ga.Above(0.8), ga.Below(0.2)], ids=str)
@pytest.mark.parametrize(("values", "doubted"), [([1, 1], True), ([1, 0], False)])
def test_failed_trials_beside_nothing_but_passes_may_have_been_meant_as_results(goal, values, doubted):
    study = ga.Study(["a"], goal=goal, outcome=ga.Binary())
    study.record("a", values)
    study.fail(study.ask())
    assert any("No result is 0" in note for note in study.result().notes) == doubted
