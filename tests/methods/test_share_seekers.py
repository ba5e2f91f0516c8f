"""Track-and-Stop, FWS and DKM follow their rules for a near-best goal."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq, linprog
from scipy.special import logsumexp, softmax

import goodarm as ga
from goodarm.methods import dkm
from goodarm.methods.maximin import Terms, maximin
from tests.support.driving import steps

MEANS = [0.6, 0.5, 0.45, 0.1, -0.3]
GOAL = ga.NearBest(0.1)


def standing(means):
    leader = means.argmax()
    others = np.delete(np.arange(len(means)), leader)
    return leader, others, means[leader] - means[others] + 0.1


def best_shares(means):
    _, others, d = standing(means)
    r = brentq(lambda r: ((r * d**2 - 1) ** -2).sum() - 1, 1.5 / d.min() ** 2, 10 / d.min() ** 2)
    x = np.ones(len(means))
    x[others] = 1 / (r * d**2 - 1)
    return x / x.sum()


def test_tas_tracks_the_best_shares_unless_an_arm_is_starved():
    forced = 0
    for counts, means, arm in steps("tas", MEANS, goal=GOAL, trials=500):
        if counts.min() <= math.sqrt(counts.sum()) - 5 / 2:
            forced += 1
            assert counts[arm] == counts.min()
        else:
            assert arm == (best_shares(means) - counts / counts.sum()).argmax()
    assert 0 < forced < 400


def solve_plainly(gradients, offsets):
    """Return the y of the simplex that maximises min(gradients @ y − offsets), and that minimum."""
    terms, arms = gradients.shape
    found = linprog(
        [0] * arms + [-1],
        A_ub=np.c_[-gradients, np.ones(terms)],
        b_ub=-offsets,
        A_eq=[[1] * arms + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * arms + [(None, None)],
    )
    return found.x[:-1], found.x[-1]


@pytest.mark.parametrize("size", [1, 2, 5, 30])
@pytest.mark.parametrize("alike", [False, True])
def test_the_search_of_fws_solves_its_linear_program(size, alike):
    rng = np.random.default_rng(size)
    for _ in range(25):
        a, b, f = np.exp(rng.normal(0, 1.5, (3, 1 if alike else size))) * np.ones(size)
        a, f = a / size, f / 10
        shares, gradients = np.full(size + 2, np.nan), np.c_[a, np.diag(b), np.zeros(size)]
        maximin(shares, Terms(np.arange(1, size + 1), a, b, f), size, 0)
        assert shares.min() >= 0
        assert shares.sum() == pytest.approx(1)
        assert (gradients @ shares - f).min() == pytest.approx(solve_plainly(gradients, f)[1], abs=1e-7)


def test_fws_matches_a_plain_version():
    x = np.full(5, 0.2)
    for counts, means, arm in steps("fws", MEANS, goal=GOAL, trials=200):
        t, y = counts.sum(), np.full(5, 0.2)
        if math.sqrt(t // 5) % 1:
            leader, others, d = standing(means)
            f = d**2 / (2 * (1 / x[leader] + 1 / x[others]))
            gradients = np.zeros((4, 5))
            gradients[:, leader] = (d * x[others] / (x[leader] + x[others])) ** 2 / 2
            gradients[np.arange(4), others] = (d * x[leader] / (x[leader] + x[others])) ** 2 / 2
            gradients = 1e3 * gradients[f < f.min() + t**-0.9 / 5]  # scaled clear of the solver's tolerance
            y, _ = solve_plainly(gradients, gradients @ x)
        x += (y - x) / t
        assert (x / counts)[arm] == pytest.approx((x / counts).max())


@pytest.mark.parametrize("room", [1, 32])
def test_dkm_matches_a_plain_version_also_when_it_has_to_grow(room, monkeypatch):
    monkeypatch.setattr(dkm, "_FIRST_LEARNERS", room)
    totals, gaps, owed = np.zeros((5, 5)), np.full(5, 0.01), np.ones(5)
    for counts, means, arm in steps("dkm", MEANS, goal=GOAL):
        leader, others, d = standing(means)
        eta = math.log(5) / gaps[leader]
        w = softmax(eta * totals[leader])
        closest = (d**2 / (1 / w[leader] + 1 / w[others])).argmin()
        rival, confusing = others[closest], means.copy()
        confusing[leader] -= d[closest] * w[rival] / (w[leader] + w[rival])
        confusing[rival] += d[closest] * w[leader] / (w[leader] + w[rival])
        bonus = math.log(counts.sum()) / counts
        gains = np.maximum((abs(means - confusing) + np.sqrt(2 * bonus)) ** 2 / 2, bonus)
        gaps[leader] += logsumexp(eta * gains, b=w) / eta - w @ gains
        totals[leader] += gains
        owed += w
        assert (owed - counts)[arm] == pytest.approx((owed - counts).max())
    assert totals.any(axis=1).sum() > 1
