import math

import numpy as np
import pytest
from scipy.special import lambertw

import goodarm as ga
from goodarm.theory import expected_trials_bound, settling_time_bound

TIMES = np.arange(1.0, 20_000)
INSTANCES = [(-0.5, -0.6, -0.8), (0.6, -0.4, -0.5)]


def last(allowance):
    return TIMES[allowance >= TIMES].max()


def test_theorem_2_matches_a_scan_over_all_times():
    logs = np.log(TIMES)
    c = -lambertw(-np.exp(-(2 * math.log(2 / 0.05) + 4 * np.log(4 + logs) + 0.5)), -1).real / 2
    width, rest = 2 * (np.sqrt(c) + np.sqrt(3 * logs)) ** 2, 2 * math.pi**2 / 6 + 1

    start = last(54 * 5 * logs + 2)
    expected = last(5 * width + start + 10 - 30 * math.log(start)) + rest
    assert expected_trials_bound([-1, -0.5], 0) == pytest.approx(expected, abs=2)
    start = last(12 * 5 * logs + 4)
    expected = last(width + start + 1 - 6 * math.log(start)) + rest
    assert expected_trials_bound([1, -0.5], 0, printed=True) == pytest.approx(expected, abs=2)
    expected = last(width + 24 * 5 * logs + 4 + 1 - 6 * math.log(last(24 * 5 * logs + 4))) + rest
    assert expected_trials_bound([1, -0.5], 0) == pytest.approx(expected, abs=2)


def test_theorem_3_matches_a_scan_over_all_times():
    expected = last(4 * 5 * np.log(TIMES / 0.05) + 4)
    assert settling_time_bound([1, -0.5], 0, printed=True) == pytest.approx(expected, abs=1)
    expected = last(18 * 5 * np.log(2 * math.pi**2 * TIMES**2 / (3 * 0.05)) + 2)
    assert settling_time_bound([-1, -0.5], 0) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("gap", [1e-40, 1e-3, 30, 1e40])
@pytest.mark.parametrize("bound", [expected_trials_bound, settling_time_bound])
def test_a_bound_is_finite_and_allows_one_trial_an_arm_at_any_scale(bound, gap):
    assert 2 <= bound([gap, -gap], 0) < math.inf
    assert 2 <= bound([-gap, -gap], 0) < math.inf


@pytest.mark.parametrize("means", INSTANCES)
def test_apgai_stops_sooner_than_theorem_2_allows(means):
    runs = ga.simulate(ga.Instance.normal(means), goal=ga.Above(0), method="apgai", stopping="glr", runs=200, seed=0)
    assert runs.trials.mean() < expected_trials_bound(means, 0)


@pytest.mark.slow
@pytest.mark.parametrize("means", INSTANCES)
def test_apgai_is_right_from_theorem_3s_time_on(means):
    start = math.ceil(settling_time_bound(means, 0))
    times = range(start, 2 * start)
    runs = ga.simulate(
        ga.Instance.normal(means), goal=ga.Above(0), method="apgai", stopping="none", checkpoints=times, seed=0
    )
    assert runs.curve.error.sum() <= 0.05
