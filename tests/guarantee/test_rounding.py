"""Rounding must not pass for evidence."""

import numpy as np
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def recorded(values, goal, outcome):
    study = ga.Study(["a"], goal=goal, outcome=outcome)
    for value in values:
        study.record("a", value)
    return study.result()


def test_results_that_are_equal_but_for_rounding_never_give_a_bound():
    (arm,) = recorded([0.1 + 0.2] + [0.3] * 1000, ga.NearBest(0.01), ga.Normal()).arms
    assert (arm.low, arm.high) == (None, None)


def test_a_mean_far_from_zero_stays_accurate_over_many_results():
    noise = np.random.default_rng(0).normal(3, 1, 3000)
    (arm,) = recorded(1e13 + noise, ga.NearBest(0), ga.Normal(1)).arms
    assert arm.mean - 1e13 == pytest.approx(noise.mean(), abs=0.005)


def test_results_whose_squares_underflow_prove_nothing():
    for seed in range(10):
        values = np.random.default_rng(seed).normal(0, 1, 100) * 1e-162
        assert recorded(values, ga.Above(0), ga.Normal()).verdict == "undecided"


def test_bounds_allow_for_the_digits_that_a_distant_threshold_takes():
    (arm,) = ga.analyze({"a": [4, 5, 6] * 30}, goal=ga.Below(1e18), outcome=ga.Normal(1)).arms
    assert arm.low < 5 < arm.high
