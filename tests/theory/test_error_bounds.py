import math

import pytest
from scipy.stats import multivariate_normal, norm

import goodarm as ga
from goodarm.theory import error_bound, hardness

METHODS = ["apgai", "apgai-moss", "uniform", "halving", "rejects", "pkgai", "pkgai:index=uniform"]
INSTANCES = [(-0.5, -0.6, -0.8), (0.6, -0.4, -0.5), (0.7, 0.5, -0.4, -0.6)]


def with_prior(method, means):
    constants = hardness(means, 0)
    if method == "pkgai":
        return f"pkgai:prior={constants.h1}"
    if method == "pkgai:index=uniform":
        return f"{method},prior={constants.h1 if constants.h_theta is None else constants.uniform}"
    return method


@pytest.mark.slow
@pytest.mark.parametrize("means", INSTANCES)
@pytest.mark.parametrize("method", METHODS)
def test_the_bound_is_above_the_simulated_error_both_early_and_where_it_bites(method, means):
    bites = next(t for t in range(1, 10**5) if error_bound(method, means, 0, t) < 0.05)
    for trials in (len(means) + 1, 12, 30, bites // 2, bites):
        runs = ga.simulate(
            ga.Instance.normal(means),
            goal=ga.Above(0),
            method=with_prior(method, means),
            stopping="none",
            checkpoints=[trials],
            runs=1000,
            seed=0,
        )
        assert runs.curve.error_low[0] <= error_bound(method, means, 0, trials) <= 1


@pytest.mark.parametrize(
    ("method", "means", "trials", "printed", "expected"),
    [
        ("apgai", [-1, -1], 722, False, 2 * math.e * 40**0.5 * (2 + math.log(722)) * math.exp(-20)),
        ("apgai", [1, -1], 324, False, 2 * math.e * 40**0.5 * (2 + math.log(324)) * math.exp(-20)),
        ("apgai", [1, -1], 164, True, 2 * math.e * 40**0.5 * (2 + math.log(164)) * math.exp(-20)),
        ("apgai-moss", [-1, -1], 2883, False, 2 * math.e * 40**0.5 * (2 + math.log(2883)) * math.exp(-20)),
        ("uniform", [1, 0.5, -1], 62, False, 2 * math.exp(-5)),
        ("halving", [-1, -2, -2, -2], 80, False, 4 * math.exp(0.5 - 10)),
        ("halving", [1, -1], 40, True, math.exp(0.5 - 10) + 3 * math.exp(-10)),
        ("halving", [1, -1], 42, False, math.exp(-10) + 3 * math.exp(-5)),
        ("rejects", [-1, -2], 42, False, 2 * math.exp(-10)),
        ("rejects", [1, -0.2], 42, False, math.exp(-10) + math.exp(-7.2)),
        ("rejects", [1, -0.2], 42, True, math.exp(-10) + 4 * math.exp(-28.8)),
        ("pkgai", [1, -1], 322, False, 4 * 322 * math.exp(-20)),
        ("pkgai", [1, -1], 82, True, 4 * 82 * math.exp(-20)),
        ("pkgai:index=uniform", [1, -1], 82, False, 4 * 82 * math.exp(-20)),
        ("pkgai:index=uniform", [1, -9], 82, False, 4 * 82 * math.exp(-20)),
    ],
)
def test_the_bound_matches_a_case_worked_by_hand(method, means, trials, printed, expected):
    assert error_bound(method, means, 0, trials, printed=printed) == pytest.approx(expected, rel=1e-9, abs=0)


def test_theorem_1_claims_nothing_about_a_hard_instance_at_the_start():
    assert error_bound("apgai", [-1e-4, -1e-4], 0, 5, printed=True) == 1


def test_theorem_6_is_false_as_printed():
    # With two arms, each is tried 20 times. The bad one is recommended if it beats both the good one and 0.
    wrong = multivariate_normal([1.01, 0.01], [[0.1, 0.05], [0.05, 0.05]], seed=0).cdf([0, 0])
    settings = ("rejects", [1, -0.01], 0, 40)
    assert error_bound(*settings, printed=True) < wrong < error_bound(*settings)


def test_theorem_7_is_false_as_printed():
    # Here β = 12, and the good arm is lost if its first result is below −√β.
    settings = ("pkgai", [0.1, -0.1], 0, 9602)
    assert error_bound(*settings, printed=True) < norm.cdf(-0.1 - 12**0.5) < error_bound(*settings)


def test_theorem_8_is_false_as_printed():
    # Even with every trial, an arm so near the threshold often looks bad.
    settings = ("pkgai:index=uniform", [0.01, -1], 0, 100)
    assert error_bound(*settings, printed=True) < norm.cdf(-0.01 * 100**0.5) < error_bound(*settings)


def test_a_method_without_a_bound_is_refused():
    with pytest.raises(ga.InputError, match='Did you mean "halving"'):
        error_bound("halve", [1, -1], 0, 100)
