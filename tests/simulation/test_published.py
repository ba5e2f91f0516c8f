"""Trials to a verdict, against the papers' figures."""

import numpy as np
import pytest

import goodarm as ga

# Jourdan and Réda, Table 11: mean and standard deviation over 1,000 runs, for APGAI and APGAI-FE.
TABLE_11 = {
    "thr1": ((634, 2091), (341, 505)),
    "thr2": ((2448, 4269), (1466, 2833)),
    "thr3": ((12301, 4755), (12584, 4818)),
    "med1": ((22588, 9204), (22394, 8942)),
    "med2": ((184, 147), (216, 106)),
    "isa1": ((544, 1591), (341, 444)),
    "isa2": ((159, 557), (72, 49)),
    "reall": ((3721, 12511), (921, 1389)),
    "noa1": ((288, 56), (287, 55)),
    "noa2": ((3014, 1031), (3022, 1025)),
}


def trials(name, runs, **settings):
    return ga.simulate(ga.Instance.named(name), delta=0.01, runs=runs, seed=0, **settings).trials


@pytest.mark.parametrize(("row", "method"), enumerate(["apgai", "apgai-fe"]))
def test_table_11(row, method):
    for name, rows in TABLE_11.items():
        ours, (mean, sd) = trials(name, 500, method=method, stopping="glr-tables", budget=100_000), rows[row]
        assert abs(ours.mean() - mean) <= 3.5 * np.sqrt(ours.var() / 500 + sd**2 / 1000), name


def test_the_posters_first_figure():
    for name, runs, statistic, published in [
        ("power:arms=10", 2000, np.mean, 316),
        ("power:arms=100", 300, np.mean, 2862),
        ("power:arms=1000", 20, np.mean, 25153),
        ("random20", 500, np.median, 5707),
    ]:
        assert statistic(trials(name, runs, method="eb-tc", stopping="heuristic")) == pytest.approx(published, rel=0.1)


def test_the_default_needs_about_half_the_trials_of_the_better_published_method():
    shares = np.array([trials(name, 500).mean() / min(rows)[0] for name, rows in TABLE_11.items()])
    assert shares.max() < 1
    assert np.exp(np.log(shares).mean()) <= 0.55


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
