"""The MOSS index, raised for an arm that lacks little of the evidence for a good label."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD
from goodarm.core.arrays import Floats
from goodarm.core.levels import arm_level
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, best, new_ranking, rank, rank_all
from goodarm.core.scans import At, Each, root, where
from goodarm.core.standing import margin
from goodarm.core.tally import Tally
from goodarm.goals.base import THRESHOLD
from goodarm.methods.base import Method, unless_done

# The t in the bonus moves only when it has grown by this factor, so that a tree can hold the indices.
_REFRESH = 1.05
# The bonus is √(g/N), where g grows with the lag log(t/(K N)): gently at first, and steeply once the lag is long. A
# gentle slope throughout gives heavy tails, where poor arms on the threshold starve a good one that began badly.
_GENTLE, _STEEP, _LONG_LAG = 1.4, 4.4, 2.0
_PRIOR_RESULTS = 2  # at the threshold, by which a mean above it is shrunk
_OVERHEAD = 1.5  # the log evidence that a mixture costs, beyond its level


class _State(NamedTuple):
    width: float  # the most that a result's spread can be at the threshold, in units of σ
    needed: float  # the z²/2 of a label
    indices: Ranking
    margins: Floats  # the shrunk (m − θ)/σ, or −∞ for an arm that is out
    log_counts: Floats
    rates: Floats  # 1/N
    boosts: Floats  # 1/√(the log evidence that an arm lacks)
    clock: Floats  # [the t in the bonus, log(t/K)]


def _index(at: At, state: _State) -> Each:
    lag = state.clock[1] - state.log_counts[at]
    late = lag - _LONG_LAG
    allowance = 0.5 * (_GENTLE * (lag + abs(lag)) + (_STEEP - _GENTLE) * (late + abs(late)))
    index = state.margins[at] + root(allowance * state.rates[at])
    return where(index > 0, index * state.boosts[at], index)


@dataclass(frozen=True)
class Shortfall(Method):
    """Try the arm that promises a good label soonest: the most promising one, given the evidence that it has.

    This method is goodarm's own. It builds on the index of `Moss`.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.Shortfall()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [1, 9, 1])
    """

    name = "shortfall"
    goals = (THRESHOLD,)
    labels_all = True
    draws, takes_lots = False, True

    def start(self, problem: Problem) -> _State:
        width = 2 * math.sqrt(problem.threshold * (1 - problem.threshold)) if problem.bounded else 1.0
        terms = np.full(problem.arms, -math.inf), *np.zeros((3, problem.arms)), np.zeros(2)
        return _State(width, arm_level(problem) + _OVERHEAD, new_ranking(problem.arms), *terms)

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        if tally.total[0] >= _REFRESH * state.clock[0]:
            state.clock[0], state.clock[1] = tally.total[0], math.log(tally.total[0] / problem.arms)
            rank_all(state.indices, problem.arms, _index, (state,))
        return best(state.indices)

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        count, distance = max(1, tally.counts[arm]), margin(arm, problem, tally) / state.width
        evidence = 0.5 * count * max(distance, 0.0) ** 2
        shrunk = min(distance, distance * count / (count + _PRIOR_RESULTS))
        state.margins[arm] = -math.inf if tally.labels[arm] == BAD else unless_done(problem, tally, arm, shrunk)
        state.log_counts[arm], state.rates[arm] = math.log(count), 1 / count
        state.boosts[arm] = 1 / math.sqrt(max(state.needed - evidence, 1.0))
        rank(state.indices, arm, float(_index(arm, state)))
