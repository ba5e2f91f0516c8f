"""The best shares for a near-best goal."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize

from goodarm.core.weights import optimal_weights


def solve(distances, leader=0, beta=0.0, variances=None):
    weights = np.empty(len(distances))
    variances = np.ones(len(distances)) if variances is None else np.array(variances, float)
    return optimal_weights(weights, np.array(distances, float), leader, beta, variances), weights


@pytest.mark.parametrize(("beta", "expected"), [(0.0, 969.729), (0.5, 995.442)])
def test_two_best_has_its_known_characteristic_times(beta, expected):
    assert solve([0.1, 0.1, 0.15, 0.25, 0.4, 0.5], beta=beta)[0] == pytest.approx(expected, abs=1e-3)


def test_two_arms_share_in_proportion_to_their_spreads():
    time, weights = solve([0.5, 0], leader=1, variances=[9, 1])
    assert weights == pytest.approx([0.75, 0.25])
    assert time == pytest.approx(2 * (3 + 1) ** 2 / 0.5**2)


@pytest.mark.parametrize("beta", [0.0, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_a_general_solver(beta, seed):
    rng = np.random.default_rng(seed)
    distances, variances = rng.uniform(1, 3, 6), rng.uniform(0.2, 2, 6)

    def costs(w):
        return distances[1:] ** 2 / (2 * (variances[0] / w[0] + variances[1:] / w[1:]))

    constraints = [
        {"type": "ineq", "fun": lambda v: costs(v[:-1]) - v[-1]},
        {"type": "eq", "fun": lambda v: v[:-1].sum() - 1},
    ]
    bounds = [(beta or 1e-6, beta or 1), *[(1e-6, 1)] * 6]
    best = minimize(lambda v: -v[-1], np.full(7, 1 / 6), bounds=bounds, constraints=constraints, tol=1e-12).x
    time, weights = solve(distances, beta=beta, variances=variances)
    assert weights == pytest.approx(best[:-1], abs=1e-4)
    assert time == pytest.approx(1 / best[-1], rel=1e-6)


def test_tied_arms_take_every_trial_and_an_infinite_time():
    time, weights = solve([0, 0, 0, 0, 0, 1])
    assert time == math.inf
    assert weights == pytest.approx([1 / 3, 1 / 6, 1 / 6, 1 / 6, 1 / 6, 0])


@pytest.mark.parametrize("beta", [0.0, 0.5])
@pytest.mark.parametrize("variances", [[1, 1, 1], [1e-120, 1e120, 1], [1e120, 1e-120, 1e-120]])
@pytest.mark.parametrize("distances", [[0, 1e60, 1e60], [0, 1e-200, 1e60], [0, 1, 1e60], [0, 0, 1e60]])
def test_extreme_distances_and_spreads_still_give_shares(distances, variances, beta):
    time, weights = solve(distances, beta=beta, variances=variances)
    assert time > 0
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


def test_a_lone_arm_needs_no_trials():
    time, weights = solve([0.1])
    assert (time, weights.tolist()) == (0, [1])
