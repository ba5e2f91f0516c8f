from collections import defaultdict

import numpy as np
import pytest

import goodarm as ga
from tests.support.driving import drive, names, steps


def test_one_pair_alternates_as_the_paper_says():
    study = ga.Study(names(2), goal=ga.NearBest(0.1), outcome=ga.Normal(1), method="eb-tc:beta=0.5", seed=0)
    history = drive(study, lambda trial: 0.1 if trial.arm == "0" else 0.0, limit=8)
    assert "".join("BC"[arm] for arm, _ in history[2:]) == "CCBCBC"


@pytest.mark.parametrize(
    ("method", "tolerance", "slack", "beta"),
    [("eb-tc", 0.2, 0.2, None), ("eb-tc:beta=0.5,slack=0.3", 0.1, 0.3, 0.5), ("eb-tc", 0, 0.1, None)],
)
def test_eb_tc_matches_the_papers_counters(method, tolerance, slack, beta):
    rounds, shares, pulls = defaultdict(int), defaultdict(float), defaultdict(int)
    for counts, means, arm in steps(method, np.linspace(0.3, 0, 12), goal=ga.NearBest(tolerance), trials=800):
        leader = means.argmax()
        cost = (means[leader] - means + slack) / np.sqrt(1 / counts[leader] + 1 / counts)
        cost[leader] = np.inf
        pair = leader, cost.argmin()
        rounds[pair] += 1
        shares[pair] += beta or counts[pair[1]] / (counts[leader] + counts[pair[1]])
        owed = rounds[pair] - shares[pair] - pulls[pair]
        assert arm in pair
        if beta or abs(owed) > 1e-9:  # rounding decides an exact tie between sums of fractions
            assert arm == pair[int(owed >= 0)]
        pulls[pair] += arm == pair[1]


def test_auto_gives_a_steady_arm_fewer_trials_than_a_noisy_one():
    rng = np.random.default_rng(0)
    study = ga.Study(names(2), goal=ga.NearBest(0.02), outcome=ga.Bounded(0, 1), stopping="none", budget=2000, seed=0)
    drive(study, lambda trial: 0.55 if trial.arm == "0" else rng.random() < 0.5)
    steady, noisy = study.result().arms
    assert steady.trials < noisy.trials / 2
