"""EB-TC among the arms that the leader has not beaten, with its challengers in a tree."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, best, new_ranking, rank, rank_all
from goodarm.core.scans import At, Each, smaller, where
from goodarm.core.standing import variance
from goodarm.core.tally import Tally
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.methods.eb_tc import SLACK_IN_SPREADS, estimate_noise, steepness

# All challengers are ranked anew when the leader's mean has moved by this many standard errors, or its trials have
# grown by this factor.
_DRIFT, _GROWTH = 0.3, 1.1
_BEATEN = 1e150  # puts an arm behind all that are not, and keeps it at hand for asks after the verdict


class _State(NamedTuple):
    estimated: bool
    noise: Floats  # the variance of each arm's mean
    steepness: Floats  # how an estimate of it grows with the distance to be proven
    ceiling: Floats  # what that can never exceed
    challengers: Ranking
    leader: Ints  # [the leader that they are ranked against]
    terms: Floats  # [its mean, that with the slack, its noise, steepness and ceiling, its trials]
    credit: Floats  # [how many trials the leader is owed]


def _noises(at: At, state: _State, bounded: bool, distance: Each) -> tuple[Each, Each]:
    """Return the variances of the leader's mean and an arm's."""
    if not state.estimated:
        return state.terms[2], state.noise[at]
    reach = abs(distance) if bounded else distance * distance
    own = smaller(state.noise[at] + state.steepness[at] * reach, state.ceiling[at])
    return smaller(state.terms[2] + state.terms[3] * reach, state.terms[4]), own


def _closeness(at: At, state: _State, tally: Tally, bounded: bool) -> Each:
    distance = state.terms[1] - tally.means[at]
    leader_noise, noise = _noises(at, state, bounded, distance)
    closeness = -smaller(distance * abs(distance) / (leader_noise + noise), 1e100)
    return where(tally.beaten_by[at] == state.leader[0], (closeness - 1e3) * _BEATEN, closeness)


def _follow(state: _State, problem: Problem, tally: Tally, leader: int) -> None:
    terms, mean = state.terms, tally.means[leader]
    slack = problem.tolerance or SLACK_IN_SPREADS * math.sqrt(variance(leader, problem, tally, 0.0))
    state.leader[0], terms[0], terms[1], terms[2] = leader, mean, mean + slack, state.noise[leader]
    terms[5] = max(1, tally.counts[leader])
    terms[3], terms[4] = steepness(problem, mean, int(terms[5])), state.ceiling[leader]
    rank_all(state.challengers, problem.arms, _closeness, (state, tally, problem.bounded))
    rank(state.challengers, leader, -math.inf)


@dataclass(frozen=True)
class OpenTc(Method):
    """Share trials between the leader and the closest arm that it has not beaten, at a cost of log K a trial.

    This method is goodarm's own. It builds on `EbTc`.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.OpenTc()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [4, 5, 4])
    """

    name = "open-tc"
    goals = (NEAR_BEST,)
    draws, takes_lots = False, True

    def start(self, problem: Problem) -> _State:
        noises = np.ones(problem.arms), np.ones(problem.arms), np.ones(problem.arms)
        ranking = new_ranking(problem.arms), np.full(1, -1, np.int64), np.ones(6)
        return _State(problem.bounded or not problem.spread_known, *noises, *ranking, np.zeros(1))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        leader, terms = int(tally.leader[0]), state.terms
        drift = tally.means[leader] - terms[0]
        is_stale = drift * drift > _DRIFT * _DRIFT * terms[2] or tally.counts[leader] > _GROWTH * terms[5]
        if leader != state.leader[0] or is_stale:
            _follow(state, problem, tally, leader)
        challenger = best(state.challengers)
        while tally.beaten_by[challenger] == leader and state.challengers.scores[1] > -_BEATEN:
            rank(state.challengers, challenger, _closeness(challenger, state, tally, problem.bounded))
            challenger = best(state.challengers)
        leader_noise, noise = _noises(challenger, state, problem.bounded, terms[1] - tally.means[challenger])
        state.credit[0] += leader_noise / (leader_noise + noise)  # its share under IDS
        if state.credit[0] < 0.5:
            return challenger
        state.credit[0] -= 1
        return leader

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        estimate_noise(state, problem, tally, arm)
        if arm != state.leader[0]:
            rank(state.challengers, arm, _closeness(arm, state, tally, problem.bounded))
