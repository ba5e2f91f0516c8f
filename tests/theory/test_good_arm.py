import math

import numpy as np
import pytest

import goodarm as ga
from goodarm.theory import good_arm_allocation, hardness


@pytest.mark.parametrize(
    ("name", "row"),
    [("thr1", (926, 463, 6, 400, 49)), ("thr2", (921, 460, 16, 400, 67)), ("thr3", (4000, 1200, 400, 400, 1000))],
)
def test_hardness_matches_table_4(name, row):
    instance = ga.Instance.named(name)
    assert hardness(instance.means, instance.goal.threshold) == pytest.approx(row, abs=1)


def test_constants_without_a_meaning_are_none():
    assert hardness([-1, -0.5], 0) == (5, None, None, None, 8)
    assert hardness([1, 0.5], 0) == (5, 5, 1, 4, None)


def test_hardness_is_measured_in_sigmas():
    assert hardness([13, 11.5, 7], 10, sigma=3) == pytest.approx((6, 5, 1, 4, 0.75))


@pytest.mark.parametrize("means", [(-0.3, -0.5), (0.3, 0.5), (-0.9, 0.2)])
def test_t_star_is_the_best_that_any_shares_achieve(means):
    shares = np.linspace(0, 1, 20_001)
    rates = np.array([shares, 1 - shares]) * np.square(means)[:, None] / 2
    rate = rates[np.array(means) > 0].max(axis=0) if max(means) > 0 else rates.min(axis=0)
    time, weights = good_arm_allocation(means, 0)
    assert time == pytest.approx(1 / rate.max(), rel=1e-3)
    assert weights[0] == pytest.approx(shares[rate.argmax()], abs=1e-3)


@pytest.mark.parametrize(
    ("means", "sigma", "message"),
    [([1, 0], 1, "arm 2 is on"), ([], 1, "no arms"), ("1", 1, "list"), ([math.nan], 1, "NaN"), ([1], 0, "sigma")],
)
def test_bad_input_is_refused(means, sigma, message):
    with pytest.raises(ga.InputError, match=message):
        hardness(means, 0, sigma=sigma)
