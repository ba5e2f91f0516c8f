"""A retired arm is asked for no more, keeps its results, and leaves the question."""

import pytest

import goodarm as ga
from tests.support.driving import drive, names, normal_arms

GOALS = [ga.Above(1), ga.NearBest(0.1), ga.NearBest(0.1, top=2), ga.Beats("0", 1)]


@pytest.mark.slow
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_the_verdict_speaks_of_the_rest_and_storage_agrees(goal, tmp_path):
    study = ga.Study(names(5), goal=goal, outcome=ga.Normal(1), seed=1, storage=tmp_path / "study.db")
    evaluate = normal_arms([0, 3, 2, -1, 0.8])
    first = study.ask_batch(5)
    late = next(trial for trial in first if trial.arm == "1")
    study.tell_batch((trial, evaluate(trial)) for trial in first if trial != late)
    study.retire("1")
    study.tell(late, 3.0)
    assert 1 not in {arm for arm, _ in drive(study, evaluate)}
    result = study.result()
    assert (result.arm, result.retired, result.arms[1][:3]) == ("2", ["1"], ("1", 1, 3.0))
    assert ga.Study.open(tmp_path / "study.db").result() == result


def test_retiring_the_answer_reopens_the_study_and_undo_brings_it_back():
    study = ga.Study(["a", "b", "c"], goal=ga.Above(0), outcome=ga.Normal(1))
    study.record("a", [3] * 9)
    study.retire("c")
    assert study.result().arm == "a"
    study.retire("a")
    assert study.result().verdict == "undecided"
    study.undo(study.changes()[-1])
    assert (study.result().arm, study.result().retired) == ("a", ["c"])


def test_none_is_proven_of_the_rest_alone():
    study = ga.Study(["a", "b"], goal=ga.Above(0), outcome=ga.Normal(1))
    study.record("a", [-3] * 9)
    study.retire("b")
    assert (study.result().verdict, study.result().bad) == ("none", ["a"])


@pytest.mark.parametrize(("arm", "message"), [("old", "is the control"), ("new", "too few arms"), ("mew", '"new"')])
def test_an_arm_that_the_question_needs_stays(arm, message):
    with pytest.raises(ga.InputError, match=message):
        ga.Study(["old", "new"], goal=ga.Beats("old"), outcome=ga.Binary()).retire(arm)
