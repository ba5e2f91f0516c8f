"""What a live study reports holds at every look, and in whatever order its results arrive."""

import numpy as np
import pytest

import goodarm as ga
from tests.support.hard_cases import HAIR, JACKPOT, SKEWED, exceeds

DELTA = 0.3
ARMS = ["a", "b", "c"]
LOOKS = [2, 2, 4, 8, 16, 32, 64, 128]  # results an arm between looks
# An outcome, its mean, and how to draw it.
NOISES = {
    "normal": (ga.Normal(2.0), 3.0, lambda rng, size: rng.normal(3, 2, size)),
    "unknown spread": (ga.Normal(), 3.0, lambda rng, size: rng.normal(3, 2, size)),
    "binary": (ga.Binary(), 0.1, lambda rng, size: rng.binomial(1, 0.1, size)),
    "skewed": (ga.Bounded(0, 100), 10.0, lambda rng, size: rng.choice(SKEWED, size)),
    "rare jackpot": (ga.Bounded(0, 100), 1.8, lambda rng, size: rng.choice(JACKPOT, size)),
}


def looks(study, draws, rng):
    for size in LOOKS:
        for arm, draw in draws.items():
            study.record(arm, draw(rng, size))
        yield study.result()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "side", "stopping"),
    [
        ("normal", ga.Above, "mixture"),
        ("normal", ga.Below, "glr"),
        ("unknown spread", ga.Below, "mixture"),
        ("binary", ga.Above, "mixture"),
        ("skewed", ga.Below, "mixture"),
        ("rare jackpot", ga.Above, "mixture"),
    ],
)
def test_each_sides_bounds_hold_for_all_arms_at_all_looks(name, side, stopping):
    (outcome, mean, draw), rng, runs = NOISES[name], np.random.default_rng(0), 80
    low_misses = high_misses = 0
    for _ in range(runs):
        study = ga.Study(ARMS, goal=side(mean), outcome=outcome, stopping=stopping, delta=DELTA, seed=0)
        arms = [arm for result in looks(study, dict.fromkeys(ARMS, draw), rng) for arm in result.arms]
        assert None not in (arms[-1].low, arms[-1].high)
        low_misses += any(arm.low is not None and arm.low > mean + 1e-12 for arm in arms)
        high_misses += any(arm.high is not None and arm.high < mean - 1e-12 for arm in arms)
    print(f"low missed in {low_misses / runs:.3f} of runs, and high in {high_misses / runs:.3f}")
    assert not exceeds(DELTA, max(low_misses, high_misses), runs)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["normal", "unknown spread", "skewed"])
def test_the_gap_holds_at_all_looks(name):
    (outcome, mean, draw), rng, runs, misses = NOISES[name], np.random.default_rng(0), 20, 0
    draws, behind = {"a": lambda rng, size: 0.9 * draw(rng, size), "b": draw}, {"a": 0.1 * mean, "b": 0.0}
    for _ in range(runs):
        study = ga.Study(list(draws), goal=ga.NearBest(0), outcome=outcome, delta=DELTA, seed=0)
        results = list(looks(study, draws, rng))
        assert results[-1].gap < mean
        misses += any(result.gap is not None and result.gap < behind[result.best_guess] for result in results)
    print(f"the gap missed in {misses / runs:.3f} of runs")
    assert not exceeds(DELTA, misses, runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "rates"),
    [(ga.Above(0.5 + HAIR), {"a": 0.5, "b": 0.5}), (ga.NearBest(0.1), {"a": 0.4 - HAIR, "b": 0.5})],
    ids=["above", "near best"],
)
def test_results_that_flatter_an_arm_cannot_force_a_verdict_by_arriving_first(goal, rates):
    rng, runs = np.random.default_rng(0), 40
    wrong = {"told": 0, "recorded as they came": 0}
    for seed in range(runs):
        told, naive = (ga.Study(list(rates), goal=goal, outcome=ga.Binary(), delta=DELTA, seed=seed) for _ in range(2))
        results = [(trial, rng.random() < rates[trial.arm]) for trial in told.ask_batch(80)]
        for trial, passed in sorted(results, key=lambda pair: pair[1] != (pair[0].arm == "a")):
            told.tell(trial, passed)
            naive.record(trial.arm, passed)
        for way, study in zip(wrong, (told, naive), strict=True):
            wrong[way] += study.result().arm == "a"
    print(wrong)
    assert not exceeds(DELTA, wrong["told"], runs)
    assert exceeds(DELTA, wrong["recorded as they came"], runs)
