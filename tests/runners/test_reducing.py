"""`find` with `reduce`: one score of an item's repeats."""

import asyncio

import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore:No item is left")

CALL = {"goal": ga.Above(0.5), "outcome": ga.Bounded(0, 1), "items": 4, "stopping": "none", "budget": 4, "seed": 0}
REPEATS = [True, False, False, False]


def mean_of(evaluate, **more):
    return ga.find(evaluate, ["a"], **CALL | more).arms[0].mean


@pytest.mark.parametrize(("name", "score"), [("mean", 0.25), ("max", 1), ("min", 0), ("pass@2", 0.5)])
def test_repeats_become_one_score_however_they_are_returned(name, score):
    async def later(trial):
        return REPEATS

    assert mean_of(lambda trial: REPEATS, reduce=name) == score
    assert mean_of(lambda trials: [iter(REPEATS) for _ in trials], reduce=name, batch=3) == score
    assert asyncio.run(ga.afind(later, ["a"], reduce=name, **CALL)).arms[0].mean == score


def test_costs_add_up_and_guards_are_averaged(tmp_path):
    repeats = [ga.Score(1, cost=2, guards={"seconds": 1}), ga.Score(0, cost=3, guards={"seconds": 4})]
    guards = {"seconds": (ga.Below(5), ga.Bounded(0, 10))}
    ga.find(lambda trial: repeats, ["a"], reduce="max", guards=guards, storage=tmp_path / "s.db", **CALL)
    with ga.Study.open(tmp_path / "s.db") as study:
        assert study.export().select("value", "cost", "seconds").unique().rows() == [(1, 5, 2.5)]


@pytest.mark.parametrize(
    ("returned", "more", "cause"),
    [
        (1, {}, "give a list of repeats"),
        ([], {}, "0 repeats"),
        ([1, 0], {"reduce": "pass@5"}, "2 repeats, and pass@5 needs 5"),
        ([1, 7], {"reduce": "min"}, "one of its repeats is 7"),
        ([1, None], {}, "one of its repeats"),
        ([1, 0], {"outcome": ga.Binary()}, "is 0.5. Give Bounded"),
    ],
)
def test_unusable_repeats_fail_their_trial_and_are_not_paid_for_again(returned, more, cause):
    calls = []
    with pytest.raises(ga.TrialError, match=cause):
        mean_of(lambda trial: calls.append(trial) or returned, **{"reduce": "mean", "retries": 2} | more)
    assert len(calls) == 1


def test_an_unknown_way_is_refused_before_any_call():
    with pytest.raises(ga.InputError, match="pass@K"):
        mean_of(lambda trial: 1 / 0, reduce="best")


@pytest.mark.parametrize(("first", "then"), [("max", "min"), ("max", None), (None, "max")])
def test_a_stored_study_resumes_only_under_its_own_way(first, then, tmp_path):
    def run(way):
        return mean_of(lambda trial: REPEATS if way else 1, reduce=way, storage=tmp_path / "s.db", resume=True)

    assert run(first) == 1
    with pytest.raises(ga.InputError, match="holds scores that were made"):
        run(then)
    assert run(first) == 1
