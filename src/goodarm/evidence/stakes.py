"""Stakes on the leader: most of δ is kept back, and put on whichever arm leads as the results double. Wins stay.

A fixed share for each arm costs log(K − 1) of evidence for not knowing the winner. A stake costs far less, and counts
only the results that come after it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import FOUND, UNDECIDED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.evidence.rule import Priors, Rule
from goodarm.goals.base import Test

MOST_STAKES = 40
_NEVER = 2**62
# Stake s gets the share 4/((s + 4)(s + 5)) of the reserve. The first is due at two results for each arm.
_OFFSET, _FIRST = 4, 2
# A pair that failed is tested again once z²/2 has risen by this much, or the results have grown by this share.
_RETEST_RISE, _RETEST_GROWTH = 0.1, 0.05


class Stakes(NamedTuple):
    """Weights are in logs, and include δ: a claim is proven when its evidence reaches 1."""

    fixed: float  # the weight that each arm has from the start
    reserve: float
    held: Floats  # all the weight that each arm has been given
    due: Ints  # [the number of results at which the next stake is placed, how many have been]
    arms: Ints
    weights: Floats
    counts: Floats  # of the arm's results before the stake
    means: Floats
    squares: Floats
    histograms: Floats
    failed: Floats  # for each arm: the leader, z²/2 and the number of results at which it is next tested


def new_stakes(problem: Problem, priors: Priors, points: int = 0) -> Stakes:
    """Allocate stakes. Few arms have little to gain, and retired ones would make the best arm depend on the results."""
    is_staked = problem.ranks and problem.wanted == 1 and not problem.retired and problem.max_arms > 2
    reserve = priors.reserve * (1 - 2 / problem.max_arms) if is_staked else 0.0
    most = MOST_STAKES if reserve else 0
    fixed = math.log1p(-reserve) - pair_level(problem)
    return Stakes(
        fixed=fixed,
        held=np.full(problem.arms, fixed),
        reserve=math.log(reserve) + math.log(problem.delta) if reserve else -math.inf,
        due=np.array([_FIRST * problem.max_arms if reserve else _NEVER, 0], np.int64),
        arms=np.zeros(most, np.int64),
        weights=np.zeros(most),
        counts=np.zeros(most),
        means=np.zeros(most),
        squares=np.zeros(most),
        histograms=np.zeros((most, points)),
        failed=np.full(3 * problem.arms, -1.0),
    )


def due(state: Any) -> int:
    """Return at how many results the next stake is placed. A look must end there, whatever order they arrive in."""
    return int(state.stakes.due[0])


def _place(stakes: Stakes, tally: Tally, leader: int) -> None:
    stake, binned = int(stakes.due[1]), 0.0
    stakes.due[0] = 2 * tally.total[0] if stake + 1 < len(stakes.arms) else _NEVER
    for point in range(stakes.histograms.shape[1]):
        stakes.histograms[stake, point] = tally.histogram[leader, point]
        binned += tally.histogram[leader, point]
    if stakes.histograms.shape[1] and binned < tally.results[leader] - 0.5:
        return  # summaries cannot be told apart into earlier and later ones
    stakes.due[1], stakes.arms[stake] = stake + 1, leader
    share = _OFFSET / ((stake + _OFFSET) * (stake + _OFFSET + 1))
    stakes.weights[stake] = stakes.reserve + math.log(share)
    stakes.held[leader] = math.log(math.exp(stakes.held[leader] - stakes.reserve) + share) + stakes.reserve
    stakes.counts[stake], stakes.means[stake] = tally.results[leader], tally.means[leader]
    stakes.squares[stake] = tally.squares[leader]


def _noise(problem: Problem, tally: Tally, arm: int) -> float:
    count = float(tally.results[arm])
    if problem.spread_known and not problem.bounded:
        return float(problem.sigmas[arm] * problem.sigmas[arm] / count)
    return float((tally.squares[arm] + (0.25 if problem.bounded else 1e-120)) / (count * count))


def _wins(test: Test, state: Any, problem: Problem, tally: Tally, leader: int, arm: int) -> bool:
    """Say whether the leader has beaten an arm, now or before. A test is costly, so one that failed waits a little."""
    if tally.beaten_by[arm] == leader:
        return True
    if tally.results[arm] == 0:
        return False
    failed, at, distance = state.stakes.failed, 3 * arm, tally.means[leader] - tally.means[arm] + problem.tolerance
    score = 0.5 * distance * distance / (_noise(problem, tally, leader) + _noise(problem, tally, arm))
    if failed[at] == leader and score < failed[at + 1] and tally.total[0] < failed[at + 2]:
        return False
    if test(state, problem, tally, leader, arm, problem.tolerance):
        tally.beaten_by[arm] = leader
        return True
    failed[at], failed[at + 1], failed[at + 2] = leader, score + _RETEST_RISE, tally.total[0] * (1 + _RETEST_GROWTH)
    return False


def review(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
    """Test an arm that has new results, so that the method can leave it alone as soon as it is beaten."""
    leader = int(tally.leader[0])
    if arm != leader:
        _wins(test, state, problem, tally, leader, arm)


def decide(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """Place a stake if one is due. The leader is the answer once it has beaten every other arm."""
    leader, arm = int(tally.leader[0]), int(tally.rival[0])
    if tally.total[0] >= state.stakes.due[0]:
        _place(state.stakes, tally, leader)
    for _ in range(problem.arms):
        if arm != leader and not _wins(test, state, problem, tally, leader, arm):
            tally.rival[0] = arm
            return UNDECIDED
        arm = arm + 1 if arm + 1 < problem.arms else 0
    tally.selected[0] = leader
    return FOUND


def on_the_leader(rule: Rule) -> Rule:
    """Return a rule for any pair, whose state has `stakes`, as one for the leader against all the rest."""
    return rule._replace(review=review, decide=decide, due=due)
