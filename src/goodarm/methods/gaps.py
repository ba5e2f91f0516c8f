"""How far each arm lies behind the leader, for the methods that seek the best shares of trials."""

from typing import NamedTuple

import numpy as np

from goodarm.core.problem import Floats, Problem
from goodarm.core.scans import At, Each, argmax, fill
from goodarm.core.standing import variance
from goodarm.core.tally import Tally


class Gaps(NamedTuple):
    """The instance that the results so far suggest."""

    distances: Floats  # d = m_B − m + ε; the leader has the runner-up's
    variances: Floats


def new_gaps(arms: int) -> Gaps:
    """Allocate the gaps of that many arms."""
    return Gaps(np.zeros(arms), np.ones(arms))


def _distance(at: At, problem: Problem, tally: Tally, leader: int) -> Each:
    return tally.means[leader] - tally.means[at] + problem.tolerance


def _nearness(at: At, distances: Floats) -> Each:
    return -distances[at]


def _variance(at: At, problem: Problem, tally: Tally, distances: Floats) -> Each:
    return variance(at, problem, tally, distances[at])


def measure(gaps: Gaps, problem: Problem, tally: Tally) -> int:
    """Bring the gaps up to date, and return the leader."""
    leader = int(tally.leader[0])
    fill(gaps.distances, _distance, (problem, tally, leader))
    gaps.distances[leader] = gaps.distances[argmax(_nearness, problem.arms, leader, (gaps.distances,))]
    fill(gaps.variances, _variance, (problem, tally, gaps.distances))
    return leader


def rate(at: At, gaps: Gaps, shares: Floats, leader: int) -> Each:
    """Return f = d² / (2(σ_B²/w_B + σ²/w)): the evidence against an arm that a trial brings, under these shares."""
    noise = gaps.variances[leader] / shares[leader] + gaps.variances[at] / shares[at]
    return 0.5 * gaps.distances[at] * gaps.distances[at] / noise


def _slowness(at: At, gaps: Gaps, shares: Floats, leader: int) -> Each:
    return -rate(at, gaps, shares, leader)


def slowest(gaps: Gaps, shares: Floats, leader: int) -> int:
    """Return the other arm of smallest f."""
    return argmax(_slowness, len(shares), leader, (gaps, shares, leader))


def noise_split(gaps: Gaps, shares: Floats, leader: int, arm: int) -> tuple[float, float]:
    """Return the parts of σ_B²/w_B + σ²/w that come from the leader and from the arm. They add up to 1."""
    leader_noise, noise = gaps.variances[leader] / shares[leader], gaps.variances[arm] / shares[arm]
    return leader_noise / (leader_noise + noise), noise / (leader_noise + noise)
