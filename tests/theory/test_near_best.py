import numpy as np
import pytest
from scipy.optimize import minimize

import goodarm as ga
from goodarm.theory import anytime_hardness, near_best_allocation, slack_factor

TWO_BEST = [0.6, 0.6, 0.55, 0.45, 0.3, 0.2]


def test_the_times_of_two_best_are_the_known_ones():
    assert near_best_allocation(TWO_BEST, 0.1).time == pytest.approx(969.729, abs=1e-3)
    assert near_best_allocation(TWO_BEST, 0.1, beta=0.5).time == pytest.approx(995.442, abs=1e-3)


@pytest.mark.parametrize("beta", [None, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_a_general_optimiser_finds_the_same_shares(seed, beta):
    means = np.random.default_rng(seed).uniform(0, 3, 5)
    best = means.argmax()

    def rates(shares):
        return np.delete((means[best] - means + 0.5) ** 2 / (2 * 0.25 * (1 / shares[best] + 1 / shares)), best)

    rules = [{"type": "ineq", "fun": lambda x: rates(x[1:]) - x[0]}, {"type": "eq", "fun": lambda x: x[1:].sum() - 1}]
    if beta:
        rules.append({"type": "eq", "fun": lambda x: x[1 + best] - beta})
    found = minimize(lambda x: -x[0], np.full(6, 0.2), bounds=[(1e-6, 9)] * 6, constraints=rules, tol=1e-12).x
    time, weights = near_best_allocation(means, 0.5, sigma=0.5, beta=beta)
    assert time == pytest.approx(1 / found[0], rel=1e-5)
    assert weights == pytest.approx(found[1:], abs=1e-4)


def test_the_slack_factor_takes_the_worst_arm_on_either_side_of_the_tolerance():
    assert slack_factor([1, 0.8, 0], 0.2, 0.2) == 1
    assert slack_factor([1, 0.8, 0], 0.2, 0.6) == pytest.approx(4)
    assert slack_factor([1, 0.8, 0], 0.2, 0.08) == pytest.approx(0.81)


def test_the_anytime_rate_skips_arms_that_tie_for_best():
    assert anytime_hardness(TWO_BEST, 0.1, sigma=2) == pytest.approx(4 * 6 * (40 + 30) ** 2)


def test_a_tie_without_a_tolerance_and_a_whole_share_are_refused():
    with pytest.raises(ga.InputError, match="tie"):
        near_best_allocation(TWO_BEST, 0)
    with pytest.raises(ga.InputError, match="beta"):
        near_best_allocation(TWO_BEST, 0.1, beta=1)
