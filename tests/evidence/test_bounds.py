"""Bounds invert the evidence, and the gap inverts the near-best rule."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import optimize

import goodarm as ga
from goodarm.evidence import bets, binary_pairs, bounded_pairs, glr, known_spread, unknown_spread
from goodarm.evidence.bounds import mean_bounds
from goodarm.goals.base import Proof
from tests.support import evidence
from tests.support.weighing import PRIORS, problem_of, tally_of


def bounds_of(lows, values, **settings):
    problem = problem_of(**settings)
    low, high = mean_bounds(lows, problem, PRIORS, tally_of(problem, values))
    return low[0], high[0]


def gap_of(rule, arms, **settings):
    problem = problem_of(len(arms), **settings)
    tally, bounds = tally_of(problem, *arms), np.zeros((2, len(arms)))
    test = partial(rule.test, rule.start(problem, PRIORS), problem, tally)
    return ga.NearBest(0).gap(Proof(problem, tally, *bounds, test, None), 0)


@pytest.mark.parametrize("delta", [0.3, 1e-12])
@pytest.mark.parametrize("count", [30, 2000])
@pytest.mark.parametrize(
    ("lows", "log_evidence"),
    [
        (known_spread.lows, lambda x, mean: evidence.half_normal(x, mean, 2.0)),
        (unknown_spread.lows, evidence.scale_free),
    ],
)
def test_normal_evidence_at_each_bound_is_the_level(lows, log_evidence, count, delta):
    values = np.random.default_rng(0).normal(7, 2, count)
    low, high = bounds_of(lows, values, sigmas=2.0, delta=delta)
    assert log_evidence(values, low) == pytest.approx(np.log(10 / delta))
    assert log_evidence(-values, -high) == pytest.approx(np.log(10 / delta))


@pytest.mark.parametrize("delta", [0.3, 1e-12])
@pytest.mark.parametrize(
    "values", [[0, 1], [0] * 3000 + [1], [1] * 500 + [0] * 3, [0.5] * 400, [0, 0.25, 0.25, 1] * 50], ids=len
)
def test_wealth_at_each_bound_is_the_level(values, delta):
    values = np.array(values, float)
    low, high = bounds_of(bets.lows, values, bounded=True, delta=delta)
    assert evidence.wealth(values, low) == pytest.approx(np.log(10 / delta))
    if high < 1 - 1e-9:  # nearer to 1, the mirrored bound is lost to rounding
        assert evidence.wealth(1 - values, 1 - high) == pytest.approx(np.log(10 / delta))


def test_the_histogram_widens_a_bound_by_under_one_percent():
    values = np.random.default_rng(0).beta(2, 5, 300)
    exact = optimize.brentq(lambda mean: evidence.wealth(values, mean) - np.log(200), 0.01, 0.9)
    low, _ = bounds_of(bets.lows, values, bounded=True)
    assert 0 < exact - low < 0.01 * (values.mean() - exact)


@pytest.mark.parametrize(("lows", "tables"), [(glr.lows, False), (glr.tables_lows, True)])
def test_glr_bounds_use_its_threshold(lows, tables):
    radius = 2 * np.sqrt(evidence.arm_threshold(40, 10, 0.05, tables=tables) / 40)
    assert bounds_of(lows, [1, 5] * 20, sigmas=2.0) == pytest.approx((3 - radius, 3 + radius))


def test_no_evidence_gives_the_whole_range():
    assert bounds_of(bets.lows, [], bounded=True) == (0, 1)
    assert bounds_of(bets.lows, [0] * 50, bounded=True)[0] == 0
    assert bounds_of(bets.lows, [1] * 50, bounded=True)[1] == 1
    assert bounds_of(known_spread.lows, []) == (-math.inf, math.inf)
    assert bounds_of(unknown_spread.lows, [0.1] * 50) == (-math.inf, math.inf)
    assert bounds_of(unknown_spread.lows, [1.0, 1.1]) == (-math.inf, math.inf)


# The last arm has the lowest mean but the fewest results, so it sets the gap.
ARMS = [np.array([1.0, 1, 1, 0] * 60), np.array([1.0, 1, 0] * 100), np.array([1.0, 0] * 8)]


@pytest.mark.parametrize(
    ("rule", "leader_evidence", "arm_evidence"),
    [
        (known_spread.PAIR, evidence.full_normal, evidence.full_normal),
        (binary_pairs.PAIR, evidence.beta_mixture, evidence.beta_mixture),
        (bounded_pairs.PAIR, evidence.wealth, lambda x, mean: evidence.wealth(1 - x, 1 - mean)),
    ],
    ids=["known spread", "binary", "bounded"],
)
def test_at_the_gap_the_hardest_arms_product_is_the_level(rule, leader_evidence, arm_evidence):
    bounded = rule is not known_spread.PAIR
    gap = gap_of(rule, ARMS, bounded=bounded)

    def product(arm):
        span = (0, 1 - gap) if bounded else (-5, 5)
        return evidence.least(lambda x: leader_evidence(ARMS[0], x) + arm_evidence(arm, x + gap), *span)

    assert 0 <= min(product(arm) for arm in ARMS[1:]) - np.log(9 / 0.05) < 1e-3


def test_the_gap_of_unknown_spreads_runs_from_the_low_bound_to_the_highest_high():
    def low(values):
        return optimize.brentq(lambda x: evidence.scale_free(values, x) - np.log(200), *(values.mean() - [1, 1e-3]))

    expected = max(-low(-arm) for arm in ARMS[1:]) - low(ARMS[0])
    assert 0 <= gap_of(unknown_spread.PAIR, ARMS) - expected < 1e-4


def test_a_proven_best_has_no_gap_and_an_unheard_rival_leaves_it_open():
    assert gap_of(known_spread.PAIR, [[9] * 20, [0] * 20]) == 0
    assert gap_of(known_spread.PAIR, [[9] * 20, [0] * 20, []]) == math.inf
    assert gap_of(unknown_spread.PAIR, [[9, 8] * 20, [0] * 20]) == math.inf
