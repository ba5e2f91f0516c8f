"""The MOSS index (Audibert and Bubeck), against a control or in order of cost."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.ranking import Ranking, best, enter, new_ranking, rank, replay
from goodarm.core.scans import place_of_largest
from goodarm.core.standing import control_line, replicates, shared_variance, target
from goodarm.core.tally import Tally
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, THRESHOLD
from goodarm.methods.base import Method

# Every index is worked out anew when the results or the trials have grown by this factor.
_REFRESH = 1.1
_LEAST_COST = 0.01  # of the dearest. A control that costs nothing would else take every trial


class _State(NamedTuple):
    enough: float  # a z² at which an arm has surely earned a label
    prices: Floats
    indices: Ranking
    demands: Floats  # each open arm's N² × price/variance
    demand: Floats  # [their sum, the control's own for N = 1]
    clock: Floats  # [the trials and the results at the last refresh, log(t/K), the mean to beat, the scale of indices]


def _index(state: _State, problem: Problem, tally: Tally, arm: int) -> float:
    """Return an arm's optimistic mean, squeezed into (−½, ½) so that tiers stay apart. Also note its demand."""
    count, variance = max(1, tally.counts[arm]), shared_variance(arm, problem, tally)
    is_open = tally.eligible[arm] and tally.labels[arm] == UNLABELLED and (problem.control < 0 or arm != CONTROL)
    demand = replicates(problem, tally, arm) ** 2 * state.prices[arm] / variance if is_open else 0.0
    state.demand[0] += demand - state.demands[arm]
    state.demands[arm] = demand
    if not is_open:
        return -math.inf
    distance, noise = tally.means[arm] - state.clock[3], variance / count
    if count > tally.results[arm] and distance * distance > state.enough * noise * (2 if problem.control >= 0 else 1):
        return -float(
            problem.arms + count
        )  # its pending trials should settle it, so the rest of a batch goes elsewhere
    lag = max(0.0, state.clock[2] - math.log(count))
    index = (distance + math.sqrt(2 * lag * noise)) / state.clock[4]
    return float(index / (2 + 2 * abs(index)) - problem.tiers[arm])


def _refresh(state: _State, problem: Problem, tally: Tally) -> None:
    clock = state.clock
    clock[0], clock[1] = tally.total[0], tally.residuals[1] + tally.heard[0]
    clock[2] = math.log(max(1, tally.total[0]) / problem.arms)
    clock[3] = target(problem, tally.means[CONTROL] if tally.results[CONTROL] else 0.0)
    variance, ratio = shared_variance(CONTROL, problem, tally), control_line(problem, problem.threshold)[0]
    clock[4] = math.sqrt(variance) if tally.residuals[0] > 0 or problem.spread_known else 1.0
    state.demand[0], state.demand[1] = 0.0, state.prices[CONTROL] / (variance * ratio * ratio)
    for arm in range(problem.arms):
        state.demands[arm] = 0.0
        enter(state.indices, arm, _index(state, problem, tally, arm))
    replay(state.indices)


@dataclass(frozen=True)
class Moss(Method):
    """Try the most promising arm that has no label, and the control as often as all comparisons together need it.

    For the cheapest good arm, each price is settled before the next is touched.

    Paper: Audibert and Bubeck (2009), *Minimax Policies for Adversarial and Stochastic Bandits*, for the index. Its use
    against a control and in order of cost is goodarm's own.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Beats("a"), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.Moss()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [5, 5, 1])
    """

    name = "moss"
    goals = (AGAINST_CONTROL, CHEAPEST, THRESHOLD)
    labels_all = True
    draws, takes_lots = False, True

    def start(self, problem: Problem) -> _State:
        arms = problem.arms
        rankings = new_ranking(arms), np.zeros(arms), np.zeros(2), np.array([0.0, 0.0, 0.0, 0.0, 1.0])
        return _State(2 * pair_level(problem) + 16, np.zeros(arms), *rankings)

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        heard = tally.residuals[1] + tally.heard[0]
        if tally.total[0] >= _REFRESH * state.clock[0] or heard > (1 if problem.blocked else _REFRESH) * state.clock[1]:
            if state.prices[0] == 0:
                _price(state, problem)
            _refresh(state, problem, tally)
        # The variance of the comparisons is least when N_control² × price/variance is the sum of the others' (Dunnett).
        own = replicates(problem, tally, CONTROL) ** 2 * state.demand[1]
        if problem.control >= 0 and tally.eligible[CONTROL] and own < state.demand[0] * (1 - 1e-9):
            return CONTROL
        return best(state.indices)

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        rank(state.indices, arm, _index(state, problem, tally, arm))


def _price(state: _State, problem: Problem) -> None:
    """Read the costs. That waits for the first choice, since a simulation puts the arms in a new order for each run."""
    dearest = problem.costs[place_of_largest(problem.costs)]
    for arm in range(problem.arms):
        state.prices[arm] = max(problem.costs[arm] / dearest, _LEAST_COST) if dearest > 0 else 1.0
