"""Rounds in a random order, and what they prove."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from scipy import stats

import goodarm as ga
from goodarm.evidence.rounds import _last_look, _safe_rank
from tests.support.timed import NO_SLOWER, in_rounds, run_rounds, timed

FASTEST = ga.NearBest(0.02, relative=True, minimize=True)


def test_each_round_has_each_open_arm_once_in_an_order_of_its_own():
    met, rng = [], np.random.default_rng(0)

    def seconds(trial):
        met.append((trial.block, trial.arm))
        return {"a": 1, "b": 1, "slow": 2}[trial.arm] * rng.normal(1, 0.03)

    result = run_rounds(in_rounds(["a", "b", "slow"], FASTEST, seed=0), seconds)
    rounds = [tuple(arm for _, arm in trials) for _, trials in groupby(met, lambda each: each[0])]
    assert {tuple(sorted(arms)) for arms in rounds} == {("a", "b", "slow"), ("a", "b")}
    assert result.row("slow").trials < 15 < result.row("a").trials
    assert {("a", "b"), ("b", "a")} <= set(rounds)


def test_an_arm_that_left_before_the_machine_slowed_does_not_look_fast():
    rng = np.random.default_rng(1)

    def seconds(trial):
        return {"a": 1, "b": 1, "slow": 1.5}[trial.arm] * (3 if trial.block > 15 else 1) * rng.normal(1, 0.03)

    result = run_rounds(in_rounds(["a", "b", "slow"], FASTEST, seed=0), seconds)
    assert result.arm in ("a", "b")
    assert result.row("slow").mean / result.row(result.arm).mean == pytest.approx(1.5, rel=0.05)


def test_the_lift_is_the_median_ratio_however_the_rounds_differ():
    def seconds(trial):
        return (1.1 if trial.arm == "new" else 1) * (1 + trial.block % 7)

    result = run_rounds(in_rounds(["old", "new"], NO_SLOWER, seed=0), seconds)
    new = result.row("new")
    assert (result.verdict, result.trials) == ("none", 16)
    assert [new.lift_low, new.lift, new.lift_high] == pytest.approx([0.1] * 3, abs=1e-3)
    assert "at the median, round by round" in str(result)


def test_a_tie_beats_no_control_and_is_near_the_best():
    for goal, verdict in [(ga.Beats("old", minimize=True), "none"), (ga.NearBest(0, minimize=True), "found")]:
        assert run_rounds(in_rounds(["old", "new"], goal, budget=99), lambda _: 1.0).verdict == verdict


def test_a_slow_tail_passes_at_the_median_and_fails_at_p95():
    def seconds(trial):
        return 1.0 if trial.arm == "old" else 3.0 if trial.index % 4 == 3 else 0.9

    verdicts = [run_rounds(in_rounds(["old", "new"], NO_SLOWER, q, budget=999), seconds).verdict for q in (0.5, 0.95)]
    assert verdicts == ["found", "none"]


def test_the_top_few_and_a_threshold_are_found_under_drift():
    usual = {"a": 1, "b": 1.5, "c": 3}
    assert timed(usual, ga.NearBest(0.1, minimize=True, top=2), "drifts", 0).good == ["a", "b"]
    assert timed(usual, ga.Below(2, label_all=True), "drifts", 0).bad == ["c"]


@pytest.mark.parametrize("goal", [NO_SLOWER, FASTEST, ga.Below(1)], ids=repr)
def test_a_stored_search_opens_as_it_was(goal, tmp_path):
    result = timed({"old": 1, "new": 1.01, "slow": 2}, goal, "steady", 0, budget=60, storage=tmp_path / "s.db")
    with ga.Study.open(tmp_path / "s.db") as study:
        assert study.result().to_dict() == result.to_dict()


def test_an_added_arm_is_compared_in_the_rounds_that_held_it():
    study = in_rounds(["a", "b"], FASTEST, max_arms=3, seed=0)
    usual = {"a": 2.0, "b": 3.0, "c": 1.0}
    assert run_rounds(study, lambda trial: usual[trial.arm]).arm == "a"
    study.add_arm("c")
    assert run_rounds(study, lambda trial: usual[trial.arm]).arm == "c"


@pytest.mark.parametrize("share", [0.05, 0.25, 0.9])
def test_the_looks_bounds_are_wrong_less_often_than_their_level_in_all(share):
    looks = Counter(_last_look(share, rounds) for rounds in range(1, 3000))
    risks = [stats.binom.cdf(_safe_rank(share, size, 3 - log) - 1, size, share) for size, log in looks if size]
    assert np.exp(-3) / 50 < sum(risks) < np.exp(-3)
