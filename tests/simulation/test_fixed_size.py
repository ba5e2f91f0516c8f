"""A plan of one look gives the classical sample size, and a final look of that size has the power that it says."""

import math
import warnings

import numpy as np
import pytest
from scipy.stats import norm

import goodarm as ga

ALPHA, BETA = norm.ppf(0.95), norm.ppf(0.8)


def size(arms=2, **settings):
    return next(iter(ga.plan(arms, final=True, **settings).scenarios.values())).planned.q80 / arms


@pytest.mark.parametrize("confidence", [0.95, 0.975])
@pytest.mark.parametrize(
    ("old", "new"), [(0.03, 0.036), (0.5, 0.6), (0.1, 0.2), (0.001, 0.002), (0.9, 0.95), (0.2, 0.1)]
)
def test_two_rates(old, new, confidence):
    both = (old + new) / 2
    root = norm.ppf(confidence) * math.sqrt(2 * both * (1 - both)) + BETA * math.sqrt(old * (1 - old) + new * (1 - new))
    goal = ga.Beats("old", minimize=new < old)
    planned = size(goal=goal, outcome=ga.Binary(), baseline=old, margin=abs(new - old), confidence=confidence)
    assert planned == pytest.approx((root / (new - old)) ** 2, rel=0.02)


def test_one_rate():
    classical = ((ALPHA * math.sqrt(0.9 * 0.1) + BETA * math.sqrt(0.95 * 0.05)) / 0.05) ** 2
    assert size(1, goal=ga.Above(0.9), outcome=ga.Binary(), margin=0.05) == pytest.approx(classical, rel=0.02)


@pytest.mark.parametrize("margin", [0.02, 0.5, 1])
@pytest.mark.parametrize("outcome", [ga.Normal(3), ga.Normal(), ga.Normal(pooled=True)], ids=str)
@pytest.mark.parametrize(("goal", "arms"), [(ga.Beats("old"), 2), (ga.Beats("old", by=-1), 2), (ga.Below(7), 1)])
def test_normal_means(goal, arms, outcome, margin):
    planned = size(arms, goal=goal, outcome=outcome, margin=margin, spread=None if outcome.sigma else 3)
    assert planned == pytest.approx(arms * ((ALPHA + BETA) * 3 / margin) ** 2, rel=0.04)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "means"),
    [
        (ga.Beats("a"), [0, 0.5, -0.5, 0.3]),
        (ga.Beats("a", by=0.1, relative=True, minimize=True), [5, 4, 5, 5]),
        (ga.Above(1), [0.5, 0.5, 0.3, 0]),
        (ga.Above(0, label_all=True), [0.5, 0.5, -0.5, 1]),
        (ga.Above(0, cheapest=True), [-0.5, 0.5, 1, 0.1]),
        (ga.NearBest(0.2), [0, 0.5, 0.5, 0]),
        (ga.NearBest(0.04, relative=True), [4.5, 5, 4.9, 4.5]),
        (ga.NearBest(0.1, top=2, minimize=True), [0, 0.5, 0.5, 0]),
    ],
    ids=str,
)
def test_a_final_look_of_that_size_has_that_power(goal, means):
    means, rng = dict(zip("abcd", means, strict=True)), np.random.default_rng(0)
    settings = {"goal": goal, "outcome": ga.Normal(1), "costs": dict(zip("abcd", range(1, 5), strict=True))}
    each = int(size(4, means=means, **settings))
    with warnings.catch_warnings(action="ignore"):
        tables = ({arm: rng.normal(mean, 1, each) for arm, mean in means.items()} for _ in range(100))
        power = np.mean([ga.analyze(table, final=True, **settings).proven for table in tables])
    assert power == pytest.approx(0.8, abs=0.12)


@pytest.mark.parametrize("final", [False, True])
def test_a_plan_answers_in_days(final):
    plan = ga.plan(2, goal=ga.Above(0), outcome=ga.Normal(1), margin=1, per_day=4, final=final, runs=5, seed=0)
    cost = plan.scenarios["one good"].planned
    assert (cost.median_days, cost.q95_days) == (math.ceil(cost.median / 4), math.ceil(cost.q95 / 4))
    assert " days: enough" in " ".join(str(plan).split())
    assert plan.scenarios["on the threshold"].planned.endless


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"per_day": 0}, "per_day"),
        ({"batch": 8}, "batch"),
        ({"blocks": True}, "blocks"),
        ({"items": 100}, "items"),
        ({"method": "uniform"}, "method"),
        ({"outcome": ga.Bounded(0, 1)}, "rates and means"),
    ],
)
def test_what_a_fixed_test_has_no_use_for_is_refused(settings, words):
    with pytest.raises(ga.InputError, match=words):
        size(**{"goal": ga.Beats("old"), "outcome": ga.Binary(), "margin": 0.1} | settings)
