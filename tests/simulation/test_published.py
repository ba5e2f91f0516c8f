"""Trials to a verdict, against the papers' figures."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.papers.reference import Quantity, published

TABLE_11 = sorted({cell.instance for cell, figure in published().items() if figure.source == "table-11"})


def trials(name, runs, **settings):
    return ga.simulate(ga.Instance.named(name), delta=0.01, runs=runs, seed=0, **settings).trials


def theirs(name, method, statistic="mean"):
    return published()[Quantity(f"{statistic} trials", name, method)]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["apgai", "apgai-fe"])
def test_table_11(method):
    assert len(TABLE_11) == 10
    for name in TABLE_11:
        ours, figure = trials(name, 500, method=method, stopping="glr-tables", budget=100_000), theirs(name, method)
        assert abs(ours.mean() - figure.value) <= 3.5 * np.sqrt(ours.var() / 500 + figure.se**2), name


@pytest.mark.slow
def test_the_posters_first_figure():
    for name, runs, statistic in [
        ("power:arms=10", 2000, np.mean),
        ("power:arms=100", 300, np.mean),
        ("power:arms=1000", 20, np.mean),
        ("random20", 500, np.median),
    ]:
        ours = statistic(trials(name, runs, method="eb-tc", stopping="heuristic"))
        assert ours == pytest.approx(theirs(name, "eb-tc", statistic.__name__).value, rel=0.1)


@pytest.mark.slow
def test_the_default_needs_about_half_the_trials_of_the_better_published_method():
    better = [min(theirs(name, method).value for method in ("apgai", "apgai-fe")) for name in TABLE_11]
    shares = np.array([trials(name, 500).mean() for name in TABLE_11]) / better
    assert shares.max() < 1
    assert np.exp(np.log(shares).mean()) <= 0.55


@pytest.mark.slow
def test_the_default_needs_fewer_trials_than_eb_tc_with_its_proven_rule():
    sizes = {"power:arms=10": 500, "power:arms=100": 200, "power:arms=1000": 20, "random20": 200, "two-best": 200}
    shares = np.array(
        [
            trials(name, runs).mean() / trials(name, runs, method="eb-tc", stopping="glr").mean()
            for name, runs in sizes.items()
        ]
    )
    assert shares.max() <= 0.8
    assert np.exp(np.log(shares).mean()) <= 0.7
