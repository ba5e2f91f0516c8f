"""APGAI with its greed cured by the MOSS index."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.problem import BAD, Ints, Problem
from goodarm.core.ranking import Ranking, best, enter, new_ranking, rank, replay
from goodarm.core.standing import margin
from goodarm.core.tally import Tally
from goodarm.methods.apgai import rank_by_score
from goodarm.methods.base import THRESHOLD, Method, unless_done

# The t in the bonus moves only when it has grown by this factor, so that a tree can hold the indices.
_REFRESH = 1.05


class _State(NamedTuple):
    width: float  # the bonus's scale, in units of σ
    scores: Ranking
    indices: Ranking
    clock: Ints  # [the t in the bonus]
    lead: Ints  # [4 × (rounds that agreed with APGAI) − rounds]


def _index(state: _State, problem: Problem, tally: Tally, arm: int) -> float:
    """Return (m − θ)/σ + √(2 log⁺(t/(K N))/N). A 1 for the 2 gives heavy tails where poor arms sit on θ."""
    count = tally.counts[arm]
    if tally.labels[arm] == BAD or count == 0:
        return -math.inf
    index: float = margin(arm, problem, tally)
    if state.clock[0] > problem.arms * count:
        index += state.width * math.sqrt(2 * math.log(state.clock[0] / (problem.arms * count)) / count)
    return unless_done(problem, tally, arm, index)


@dataclass(frozen=True)
class ApgaiMoss(Method):
    """Try the most promising arm not ruled out, and follow APGAI in at least a quarter of the trials."""

    name = "apgai-moss"
    goals = (THRESHOLD,)
    labels_all = True
    guarantee = "APGAI's anytime error bound, at a quarter of the rate."

    def start(self, problem: Problem) -> _State:
        # No outcome in [0, 1] with mean θ has a spread above √(θ(1 − θ)), which for rare outcomes is far below σ = ½.
        width = 2 * math.sqrt(problem.threshold * (1 - problem.threshold)) if problem.bounded else 1.0
        scores, indices = new_ranking(problem.arms), new_ranking(problem.arms)
        return _State(width, scores, indices, np.zeros(1, np.int64), np.zeros(1, np.int64))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        if tally.total[0] >= _REFRESH * state.clock[0]:
            state.clock[0] = tally.total[0]
            for arm in range(problem.arms):
                enter(state.indices, arm, _index(state, problem, tally, arm))
            replay(state.indices)
        greedy = best(state.scores)
        arm = greedy if state.lead[0] < 0 else best(state.indices)
        state.lead[0] += 3 if arm == greedy else -1
        return arm

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        rank_by_score(state.scores, problem, tally, arm)
        rank(state.indices, arm, _index(state, problem, tally, arm))
