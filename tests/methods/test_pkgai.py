"""PKGAI against a slow Algorithm 2."""

import numpy as np
import pytest
from scipy.special import lambertw

import goodarm as ga
from tests.support.driving import names, steps

AGNOSTIC = -lambertw(-np.exp(-(2 * np.log(4 / 0.01) + 2 * np.log(2 + np.log(300)) + 2)), -1).real
INDICES = {
    "apt": lambda counts, means, radii: np.sqrt(counts) * means,
    "ucb": lambda counts, means, radii: means + radii,
    "lcb": lambda counts, means, radii: np.sqrt(counts) * (means - radii),
    "uniform": lambda counts, means, radii: -counts,
}


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize(("prior", "level"), [(None, AGNOSTIC), (10, (300 - 4) / 40)])
@pytest.mark.parametrize("truth", [[0.2, -1.5, -0.1, -0.8], [-0.7, -1.5, -1.0, -2.0]])
def test_takes_the_largest_index_among_the_arms_left_and_then_the_least_tried(index, prior, level, truth):
    left = np.ones(4, bool)
    for counts, means, arm in steps(ga.methods.Pkgai(index=index, prior=prior), truth, goal=ga.Above(0), delta=0.01):
        radii = np.sqrt(level / counts)
        left &= means + radii >= 0
        indices = np.where(left, INDICES[index](counts, means, radii), -np.inf) if left.any() else -counts
        assert indices[arm] == pytest.approx(indices.max())


def best_guess(*records):
    # q = (102 − 2)/(4 · 25) = 1, so an interval is m ± 1/√N.
    settings = {"method": "pkgai:prior=25", "stopping": "none", "budget": 102, "seed": 0}
    study = ga.Study(names(2), goal=ga.Above(0), outcome=ga.Normal(1), **settings)
    for arm, values in records:
        study.record(arm, values)
    return study.result().best_guess


def test_recommends_the_largest_lower_bound_and_not_the_largest_z():
    assert best_guess(("0", [1.5]), ("1", [0.5] * 16)) == "0"  # bounds 0.5 and 0.25; z 1.5 and 2


def test_recommends_nothing_if_no_mean_is_above_the_threshold():
    assert best_guess(("0", [-0.5]), ("1", [-0.1] * 16)) is None


def test_never_recommends_an_eliminated_arm():
    assert best_guess(("0", [-1.5]), ("0", [20]), ("1", [0.1])) == "1"


@pytest.mark.parametrize("settings", [{"index": "best"}, {"prior": 0}, {"prior": "known"}])
def test_a_bad_parameter_is_refused(settings):
    with pytest.raises(ga.InputError, match=next(iter(settings))):
        ga.methods.Pkgai(**settings)
