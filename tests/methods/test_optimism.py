"""HDoC, LUCB-G and APT-G, and what the baselines do with an arm that was wrongly ruled out."""

import numpy as np
import pytest
from scipy.special import lambertw

import goodarm as ga
from tests.support.driving import drive, names, normal_arms, steps

MEANS = [0.3, -0.2, 0.1, -0.6]


def two_c(trials):
    return -lambertw(-np.exp(-(2 * np.log(4 / 0.01) + 4 * np.log(4 + np.log(trials)) + 0.5)), -1).real


INDICES = {
    "hdoc": lambda counts, means: means + np.sqrt(2 * np.log(counts.sum()) / counts),
    "lucb-g": lambda counts, means: means + np.sqrt(two_c(counts.sum()) / counts),
    "apt-g": lambda counts, means: -np.sqrt(counts) * abs(means - 0.05),
}


@pytest.mark.parametrize("method", INDICES)
def test_takes_the_arm_of_largest_index(method):
    for counts, means, arm in steps(method, MEANS, goal=ga.Above(0.05), delta=0.01):
        assert arm == INDICES[method](counts, means).argmax()


@pytest.mark.parametrize("method", [*INDICES, "tas", "sticky-tas", "murphy", "pkgai"])
@pytest.mark.parametrize("later_mean", [-0.001, 2])
@pytest.mark.usefixtures("unchecked")
def test_an_arm_that_was_wrongly_ruled_out_does_not_hold_up_the_verdict(method, later_mean):
    study = ga.Study(names(3), goal=ga.Above(0), outcome=ga.Normal(1), method=method, budget=2000, seed=0)
    study.record("0", [-10] * 5)
    study.record("0", [10 + 2 * later_mean] * 5)
    assert study.result().bad == ["0"]
    history = drive(study, normal_arms([later_mean, -0.5, -0.5]))
    result = study.result()
    if later_mean > 0:
        assert result.withheld.startswith("Earlier results showed that no arm")
    else:
        assert result.verdict == "none"
    assert sum(arm == 0 for arm, _ in history) <= np.sqrt(len(history) + 10)
