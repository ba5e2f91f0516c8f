"""EB-TC for the top few: the pair of arms, one of the top and one of the rest, that is hardest to tell apart."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, where
from goodarm.core.standing import shared_variance
from goodarm.core.tally import Tally, keep_top
from goodarm.goals.base import NEAR_BEST, TOP
from goodarm.methods.base import Method
from goodarm.methods.eb_tc import SLACK_IN_SPREADS

# A pair that holds up the verdict is asked for until this share of an arm's trials are pending.
_MOST_PENDING = 0.2


class _State(NamedTuple):
    enough: float  # the z² that every rule asks of a pair, at least
    noise: Floats  # the variance of each arm's mean
    credits: Floats  # how many trials each arm is owed
    members: Ints  # [the top arm of the last pair, the one whose turn it is to be checked]
    refreshed: Floats  # [the residuals' degrees of freedom when all noises were last worked out]


def _closeness(at: At, state: _State, tally: Tally, arm: int, slack: float) -> Each:
    distance = abs(tally.means[arm] - tally.means[at]) + slack
    closeness = -distance * distance / (state.noise[arm] + state.noise[at])
    return where(tally.is_top[at] != tally.is_top[arm], closeness, -math.inf)


def _hardest_pair(state: _State, problem: Problem, tally: Tally, member: int, slack: float) -> tuple[float, int, int]:
    """Go from a top arm to its closest rival, and to that one's closest top arm."""
    rival = argmax(_closeness, problem.arms, NO_ARM, (state, tally, member, slack))
    if problem.wanted > 1:
        member = argmax(_closeness, problem.arms, NO_ARM, (state, tally, rival, slack))
    return _closeness(rival, state, tally, member, slack), member, rival


def _next_member(problem: Problem, tally: Tally, arm: int) -> int:
    while not tally.is_top[arm % problem.arms]:
        arm += 1
    return arm % problem.arms


def _holds_up_verdict(tally: Tally, member: int, rival: int) -> bool:
    """Say whether a pair that failed the rule's last test still lies across the line, with few trials pending."""
    pending = max(
        tally.counts[member] * (1 - _MOST_PENDING) - tally.results[member],
        tally.counts[rival] * (1 - _MOST_PENDING) - tally.results[rival],
    )
    return bool(tally.is_top[member] and not tally.is_top[rival] and pending <= 0)


def _note_noise(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
    state.noise[arm] = shared_variance(arm, problem, tally) / max(1, tally.counts[arm])


@dataclass(frozen=True)
class TopTc(Method):
    """Share trials between the two arms, on either side of the line, whose order is most in doubt.

    A normal approximation says which they are. It flatters arms with few results, so once it has no doubt left, the
    pair is the one that the stopping rule still fails on.

    This method is goodarm's own. It carries `EbTc` over to the top few.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.TopTc()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [4, 5, 4])
    """

    name = "top-tc"
    goals = (TOP, NEAR_BEST)
    effort = 2
    draws, takes_lots = False, True

    def start(self, problem: Problem) -> _State:
        arrays = np.ones(problem.arms), np.zeros(problem.arms), np.zeros(2, np.int64), np.full(1, -1.0)
        return _State(2 * pair_level(problem), *arrays)

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        keep_top(problem, tally)
        if tally.residuals[1] > 1.1 * state.refreshed[0]:
            state.refreshed[0] = tally.residuals[1]
            for arm in range(problem.arms):
                _note_noise(state, problem, tally, arm)
        member = _next_member(problem, tally, int(state.members[0]))
        slack = problem.tolerance or SLACK_IN_SPREADS * math.sqrt(shared_variance(member, problem, tally))
        closeness, member, rival = _hardest_pair(state, problem, tally, member, slack)
        if problem.wanted > 1:  # that search can stick, so each top arm in turn starts another
            state.members[1] = _next_member(problem, tally, int(state.members[1]) + 1)
            other = _hardest_pair(state, problem, tally, int(state.members[1]), slack)
            if other[0] > closeness:
                closeness, member, rival = other
        state.members[0] = member
        if problem.blocked:  # only trials of the same block are compared
            behind = tally.counts[rival] - tally.results[rival] < tally.counts[member] - tally.results[member]
            return rival if behind else member
        failed, failing = int(tally.rival[0]), int(tally.rival[1])
        if problem.wanted > 1 and -closeness >= state.enough and _holds_up_verdict(tally, failing, failed):
            member, rival = failing, failed
        share = state.noise[member] / (state.noise[member] + state.noise[rival])
        state.credits[member] += share
        state.credits[rival] += 1 - share
        arm = member if state.credits[member] >= state.credits[rival] else rival
        state.credits[arm] -= 1
        return arm

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        _note_noise(state, problem, tally, arm)
