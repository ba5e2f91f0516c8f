"""Each threshold rule labels an arm exactly when its evidence reaches K/δ."""

import numpy as np
import pytest
from scipy import integrate, stats

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.groups import NO_STRATUM, Group
from goodarm.evidence import bets, glr, known_spread, unknown_spread
from tests.support import evidence
from tests.support.weighing import PRIORS, labels_along, problem_of

LEVEL = np.log(10 / 0.05)


def plain_labels(values, is_good, is_bad):
    seen = [values[:count] for count in range(1, len(values) + 1)]
    return [GOOD if is_good(some) else BAD if is_bad(some) else UNLABELLED for some in seen]


def swinging(rng, size):
    """Return normal results whose evidence crosses the level on both sides, and falls back between."""
    return rng.normal(np.repeat([0.8, -1.2], [size, 3 * size]))


@pytest.mark.parametrize("tolerance", [0.0, 0.3])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        (known_spread.ARM, lambda x, mean: evidence.half_normal(x, mean, 2.0) >= LEVEL),
        (unknown_spread.ARM, lambda x, mean: evidence.scale_free(x, mean) >= LEVEL),
        (
            glr.ARM,
            lambda x, mean: (x.mean() - mean) / 2 >= np.sqrt(evidence.arm_threshold(len(x), 10, 0.05) / len(x)),
        ),
    ],
    ids=["known spread", "unknown spread", "glr"],
)
def test_normal_labels_match_the_plain_rule_at_every_look(rule, passes, seed, tolerance):
    values = 5 + 2 * swinging(np.random.default_rng(seed), 80)
    expected = plain_labels(values, lambda x: passes(x, 5 - tolerance), lambda x: passes(-x, -5))
    assert set(expected) == {GOOD, BAD, UNLABELLED}
    assert labels_along(rule, problem_of(sigmas=2.0, threshold=5.0, tolerance=tolerance), values) == expected


@pytest.mark.parametrize("tolerance", [0.0, 0.05])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("binary", [True, False])
def test_bets_match_the_plain_wealth_at_every_look(binary, seed, tolerance):
    rng, means = np.random.default_rng(seed), np.repeat([0.65, 0.05], [60, 300])
    values = rng.binomial(1, means).astype(float) if binary else rng.beta(means, 1 - means)
    expected = plain_labels(
        values, lambda x: evidence.wealth(x, 0.3 - tolerance) >= LEVEL, lambda x: evidence.wealth(1 - x, 0.7) >= LEVEL
    )
    assert set(expected) == {GOOD, BAD, UNLABELLED}
    assert labels_along(bets.ARM, problem_of(bounded=True, threshold=0.3, tolerance=tolerance), values) == expected


def test_bets_on_counted_results_equal_bets_on_each_result():
    values, times = np.array([0.0, 0.37, 1.0]), np.array([500, 40, 3])
    state = bets.ARM.start(problem_of(bounded=True, threshold=0.02), PRIORS)
    bets.ARM.observe_many(state, Group(0, values, times, np.full(3, NO_STRATUM)))
    each = np.repeat(values, times)
    assert np.logaddexp.reduce(state.above.wealth[0]) == pytest.approx(evidence.wealth(each, 0.02))
    assert np.logaddexp.reduce(state.below.wealth[0]) == pytest.approx(evidence.wealth(1 - each, 0.98))


@pytest.mark.parametrize(("total", "count"), [(0, 1), (3, 2), (-8, 30), (25, 40), (400, 10_000)])
def test_known_spread_evidence_is_the_integral_over_its_prior(total, count):
    def weighted_ratio(rate):
        return np.exp(rate * total - count * rate**2 / 2) * stats.halfnorm.pdf(rate, scale=10**-0.5)

    area, _ = integrate.quad(weighted_ratio, 0, 5, points=[0.01, 0.04, 0.1, 0.5])
    assert known_spread.log_evidence(total, count, 10) == pytest.approx(np.log(area), abs=1e-7)


@pytest.mark.parametrize(("needed", "label"), [(4.955424, GOOD), (4.955426, UNLABELLED)])
def test_unknown_spread_evidence_has_its_known_value(needed, label):
    problem = problem_of(max_arms=1, delta=1 / needed)
    assert labels_along(unknown_spread.ARM, problem, [1.2, 0.3, 2.1, -0.4, 1.7, 0.9])[-1] == label


@pytest.mark.parametrize(("count", "shift"), [(3, 2.0), (8, 0.1), (8, 1.0), (40, 0.6)])
def test_unknown_spread_evidence_is_at_most_the_mixture_of_t_likelihood_ratios(count, shift):
    noise = np.random.default_rng(0).normal(size=count)
    values = noise - noise.mean() + shift
    t, effects = stats.ttest_1samp(values, 0).statistic, np.linspace(0, 6, 601)
    ratios = stats.nct.pdf(t, count - 1, effects * np.sqrt(count)) / stats.t.pdf(t, count - 1)
    mixture = integrate.simpson(ratios * stats.halfnorm.pdf(effects), x=effects)
    assert mixture - 2 / np.sqrt(count + 1) <= np.exp(evidence.scale_free(values, 0)) <= mixture


@pytest.mark.parametrize("value", [0.1, -7.3, 1e12 + 0.1])
def test_equal_results_of_unknown_spread_earn_no_label(value):
    assert set(labels_along(unknown_spread.ARM, problem_of(), [value] * 200)) == {UNLABELLED}


def test_unknown_spread_labels_are_the_same_far_from_zero():
    values = swinging(np.random.default_rng(0), 40)
    near = labels_along(unknown_spread.ARM, problem_of(), values)
    assert labels_along(unknown_spread.ARM, problem_of(threshold=1e9), values + 1e9) == near
