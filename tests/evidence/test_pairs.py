"""Each near-best rule passes exactly when the least product of two arms' evidence reaches (K − 1)/δ."""

import numpy as np
import pytest

from goodarm.evidence import binary_pairs, bounded_pairs, glr, known_spread, unknown_spread
from goodarm.evidence.convex import stays_above
from tests.support import evidence
from tests.support.weighing import PRIORS, beats, problem_of, tally_of, tell


def passes_at(level, rule, arms, **settings):
    problem = problem_of(2, delta=9 * np.exp(-level), **settings)
    return beats(rule, problem, tally_of(problem, *arms))


def assert_turns_at(level, rule, arms, **settings):
    assert passes_at(level - 1e-3, rule, arms, **settings)
    assert not passes_at(level + 1e-3, rule, arms, **settings)


def least_wealth(leader, arm, tolerance):
    def both(x):
        return evidence.wealth(leader, x) + evidence.wealth(1 - arm, 1 - x - tolerance)

    return evidence.least(both, 0, 1 - tolerance)


@pytest.mark.parametrize("tolerance", [0.0, 0.4])
def test_known_spreads_pass_at_the_least_product(tolerance):
    rng = np.random.default_rng(0)
    leader, arm = rng.normal(2, 0.5, 7), rng.normal(0, 3, 90)

    def both(x):
        return evidence.full_normal(leader, x, 0.5) + evidence.full_normal(arm, x + tolerance, 3)

    level = evidence.least(both, -5, 5)
    assert_turns_at(level, known_spread.PAIR, [leader, arm], sigmas=[0.5, 3], tolerance=tolerance)


@pytest.mark.parametrize(
    ("leader", "arm", "tolerance"),
    [
        ((70, 100), (20, 60), 0.0),
        ((70, 100), (65, 100), 0.2),
        ((30, 30), (0, 4), 0.05),
        ((90, 90), (50, 50), 0.1),
        ((0, 50), (0, 90), 0.1),
        ((25, 2000), (1, 3000), 0.001),
        ((3, 3), (1, 5), 0.95),
    ],
)
def test_pass_rates_pass_at_the_least_product(leader, arm, tolerance):
    leader, arm = ((np.arange(count) < passes).astype(float) for passes, count in (leader, arm))

    def both(x):
        return evidence.beta_mixture(leader, x) + evidence.beta_mixture(arm, x + tolerance)

    level = evidence.least(both, 0, 1 - tolerance)
    assert_turns_at(level, binary_pairs.PAIR, [leader, arm], bounded=True, tolerance=tolerance)


@pytest.mark.parametrize(
    ("leader", "arm", "tolerance"),
    [(0.7, 0.3, 0.0), (0.5, 0.5, 0.2), (0.05, 0.005, 0.01), (1.0, 1.0, 0.1), (0.0, 0.0, 0.1), (1.0, 0.0, 0.9)],
)
def test_bounded_results_on_the_grid_pass_at_the_least_product(leader, arm, tolerance):
    rng = np.random.default_rng(0)
    arms = [rng.binomial(8, leader, 150) / 8, rng.binomial(8, arm, 100) / 8]
    assert_turns_at(least_wealth(*arms, tolerance), bounded_pairs.PAIR, arms, bounded=True, tolerance=tolerance)


def test_the_histogram_understates_the_product_a_little():
    rng = np.random.default_rng(0)
    arms = [rng.beta(2, 6, 200), rng.beta(1, 9, 200)]
    exact = least_wealth(*arms, 0.02)
    assert not passes_at(exact, bounded_pairs.PAIR, arms, bounded=True, tolerance=0.02)
    assert passes_at(0.98 * exact, bounded_pairs.PAIR, arms, bounded=True, tolerance=0.02)


def test_glr_passes_when_w_reaches_its_threshold():
    arms, noise = [np.full(30, 1.0), np.full(50, 0.8)], 1 / 30 + 4 / 50
    needed = np.sqrt(2 * evidence.pair_threshold(80, 10, 0.05) * noise) - 0.2
    for tolerance, expected in [(needed + 1e-4, True), (needed - 1e-4, False)]:
        problem = problem_of(2, sigmas=[1, 2], tolerance=tolerance)
        assert beats(glr.PAIR, problem, tally_of(problem, *arms)) == expected


RULES = {
    "known spread": known_spread.PAIR,
    "unknown spread": unknown_spread.PAIR,
    "binary": binary_pairs.PAIR,
    "bounded": bounded_pairs.PAIR,
    "glr": glr.PAIR,
}


@pytest.mark.parametrize("name", RULES)
def test_an_arm_far_behind_never_passes(name):
    problem = problem_of(2, bounded=True, sigmas=0.5, tolerance=0.1)
    assert not beats(RULES[name], problem, tally_of(problem, [0, 0, 0, 1] * 200, [1, 1, 1, 0] * 200))


@pytest.mark.parametrize("name", RULES)
def test_shortcuts_never_change_an_answer(name):
    rule, rng = RULES[name], np.random.default_rng(0)
    problem = problem_of(2, bounded=True, sigmas=0.5, tolerance=0.1)
    state, tally, answers = rule.start(problem, PRIORS), tally_of(problem, [1], [0]), []
    for rates in np.repeat([[0.9, 0.2], [0.2, 0.8]], 80, axis=0):
        for arm, rate in enumerate(rates):
            tell(problem, tally, arm, rng.random() < rate)
        answers.append(rule.test(state, problem, tally, 0, 1, 0.1))
        assert answers[-1] == beats(rule, problem, tally)
    assert (answers[0], any(answers), answers[-1]) == (False, True, False)


@pytest.mark.parametrize("steepness", [1e-6, 0.02, 1.0, 50.0, 1e6])
def test_the_certificate_finds_a_minimum_anywhere(steepness):
    def clears(level):
        return stays_above(lambda x, _: steepness / x, lambda x, _: 1 / (1 - x), 0.0, 1.0, level, None)

    minimum = (1 + steepness**0.5) ** 2
    assert clears(minimum * (1 - 1e-6))
    assert not clears(minimum * (1 + 1e-12))
