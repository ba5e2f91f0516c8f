"""Verdicts from rounds are wrong no more often than δ, on a machine that drifts and stalls."""

import numpy as np
import pytest

import goodarm as ga
from tests.support.timed import NO_SLOWER, in_rounds, run_rounds, timed

pytestmark = pytest.mark.slow
DELTA, RUNS, HAIR = 0.2, 30, 1e-4


def searches(usual, goal, drift, **settings):
    results = [timed(usual, goal, drift, seed, delta=DELTA, **{"budget": 140} | settings) for seed in range(RUNS)]
    assert not any(result.withheld for result in results)
    return results


@pytest.mark.parametrize("drift", ["slows by 20%", "drifts"])
def test_a_hair_beyond_the_margin_seldom_passes_and_a_hair_within_it_seldom_fails(drift):
    beyond, within = (searches({"old": 1, "new": 1.02 + hair}, NO_SLOWER, drift) for hair in (HAIR, -HAIR))
    assert np.mean([result.verdict == "found" for result in beyond]) <= DELTA
    assert np.mean([result.verdict == "none" for result in within]) <= DELTA


def test_a_command_seldom_beats_itself_though_the_first_run_of_each_round_is_slow():
    results = searches({"old": 1, "new": 1}, ga.Beats("old", minimize=True), "alternates")
    assert np.mean([result.verdict == "found" for result in results]) <= DELTA


def test_an_arm_a_hair_too_slow_is_seldom_near_the_best():
    goal = ga.NearBest(0.02, relative=True, minimize=True)
    results = searches({"best": 1, "a": 1.02 + HAIR, "b": 1.02 + HAIR}, goal, "drifts", budget=210)
    assert np.mean([result.arm in ("a", "b") for result in results]) <= DELTA


def test_an_upper_quartile_a_hair_beyond_the_margin_seldom_passes():
    results = searches({"old": 1, "new": 1.02 + HAIR}, NO_SLOWER, "slows by 20%", q=0.75)
    assert np.mean([result.verdict == "found" for result in results]) <= DELTA


def test_a_threshold_is_seldom_passed_where_the_rounds_so_far_never_have_their_median_below_it():
    def verdict(seed):
        rng, study = np.random.default_rng(seed), in_rounds(["a"], ga.Below(1), delta=DELTA, budget=100, seed=seed)
        return run_rounds(study, lambda trial: rng.normal(1.02 if trial.index % 20 < 10 else 0.98, 0.03)).verdict

    assert np.mean([verdict(seed) == "found" for seed in range(RUNS)]) <= DELTA


@pytest.mark.parametrize("drift", ["slows by 20%", "drifts"])
def test_identical_commands_clear_the_margin_in_few_runs(drift):
    results = [timed({"old": 1, "new": 1}, NO_SLOWER, drift, seed, budget=2000) for seed in range(20)]
    assert {result.verdict for result in results} == {"found"}
    assert np.mean([result.trials for result in results]) < 300
