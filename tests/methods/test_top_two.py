"""T3C, EB-TCI, TTUCB and LUCB follow their rules."""

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

import goodarm as ga
from tests.support.driving import drive, names, normal_arms, steps

MEANS = [0.6, 0.5, 0.45, 0.1, -0.3]
GOAL = ga.NearBest(0.1)


def costs(counts, means, leader, variances=1.0):
    noise = variances / counts
    cost = np.maximum(means[leader] - means + 0.1, 0) ** 2 / (2 * (noise[leader] + noise))
    cost[leader] = np.inf
    return cost


def test_eb_tci_tosses_a_fair_coin_between_the_leader_and_the_penalised_challenger():
    led = []
    for counts, means, arm in steps("eb-tci", MEANS, goal=GOAL, trials=1000):
        leader = means.argmax()
        assert arm in (leader, (costs(counts, means, leader) + np.log(counts)).argmin())
        led.append(arm == leader)
    assert binomtest(sum(led), len(led)).pvalue > 1e-3


@pytest.mark.parametrize("last", [0.42, 0.1], ids=["close", "tied challengers"])
def test_t3c_chooses_as_often_as_a_plain_version_does_with_a_spread_for_each_arm(last):
    counts, means, sigmas = np.array([4, 9, 2]), np.array([0.5, 0.45, last]), np.array([1, 0.5, 2])
    leaders = np.random.default_rng(0).normal(means, sigmas / np.sqrt(counts), (200_000, 3)).argmax(axis=1)
    chances = np.zeros(3)
    for leader in range(3):
        cost = costs(counts, means, leader, sigmas**2)
        closest = cost == cost.min()
        chances += np.mean(leaders == leader) * (np.eye(3)[leader] + closest / closest.sum()) / 2

    study = ga.Study(names(3), goal=GOAL, outcome=ga.Normal(sigmas.tolist()), method="t3c", seed=0)
    for arm in range(3):
        study.record(str(arm), [means[arm]] * counts[arm])
    chosen = np.zeros(3)
    for _ in range(2000):
        trial = study.ask()
        chosen[int(trial.arm)] += 1
        study.cancel(trial)
    assert chisquare(chosen, 2000 * chances).pvalue > 1e-3


@pytest.mark.parametrize(("method", "g"), [("ttucb", 5.28), ("ttucb:g=1", 1)])
def test_ttucb_gives_its_optimistic_leader_half_of_its_rounds(method, g):
    rounds, pulls = np.zeros(5), np.zeros(5)
    for counts, means, arm in steps(method, MEANS, goal=GOAL):
        leader = (means + np.sqrt(g * np.log(counts.sum()) / counts)).argmax()
        rounds[leader] += 1
        if pulls[leader] <= rounds[leader] / 2:
            pulls[leader] += 1
            assert arm == leader
        else:
            cost = costs(counts, means, leader)
            assert cost[arm] == cost.min()


@pytest.mark.parametrize("g", ["0", "-1", "many"])
def test_ttucb_refuses_a_bonus_that_is_not_positive(g):
    with pytest.raises(ga.InputError, match="g is"):
        ga.Study(names(2), goal=GOAL, outcome=ga.Binary(), method=f"ttucb:g={g}")


def radii(counts):
    return np.sqrt(2 * np.log((1 + np.log(counts.sum())) / 0.01) / counts)


def test_lucb_tries_the_leader_and_then_the_other_arm_of_largest_bound():
    due = []
    for counts, means, arm in steps("lucb", MEANS, goal=GOAL, stopping="heuristic", delta=0.01):
        if not due:
            bounds = means + radii(counts)
            bounds[means.argmax()] = -np.inf
            due = [means.argmax(), bounds.argmax()]
        assert arm == due.pop(0)


def test_lucb_stops_when_its_bounds_first_part():
    study = ga.Study(names(3), goal=GOAL, outcome=ga.Normal(1), method="lucb", stopping="heuristic", delta=0.01, seed=0)
    counts, sums, parted = np.zeros(3), np.zeros(3), []
    for arm, value in drive(study, normal_arms([1, 0.3, 0])):
        counts[arm] += 1
        sums[arm] += value
        if counts.all():
            means, radius = sums / counts, radii(counts)
            leader = means.argmax()
            parted.append(means[leader] - radius[leader] + 0.1 >= np.delete(means + radius, leader).max())
    assert parted.index(True) == len(parted) - 1
