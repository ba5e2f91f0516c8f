"""Track-and-Stop for a near-best arm, a baseline of the EB-TC poster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, new_ranking
from goodarm.core.scans import At, Each, argmax
from goodarm.core.tally import Tally
from goodarm.core.weights import optimal_weights
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.methods.estimate import Estimate, measure, new_estimate
from goodarm.methods.uniform import least_tried_if_starved, rank_by_fewest_trials


class _State(NamedTuple):
    fewest: Ranking
    estimate: Estimate
    weights: Floats


def _shortfall(at: At, weights: Floats, tally: Tally) -> Each:
    return weights[at] - tally.counts[at] / tally.total[0]


@dataclass(frozen=True, kw_only=True)
class NearBestTas(Method):
    """Track the shares that would be best if the means were as they look, and give every arm about √t trials.

    Paper: Garivier and Kaufmann (2016), *Optimal Best Arm Identification with Fixed Confidence*, adapted to a
    tolerance.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.NearBestTas()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [4, 5, 4])
    """

    name = "tas"
    goals = (NEAR_BEST,)
    effort = 5

    def start(self, problem: Problem) -> _State:
        return _State(new_ranking(problem.arms), new_estimate(problem.arms), np.zeros(problem.arms))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        starved = least_tried_if_starved(state.fewest, problem, tally)
        if starved != NO_ARM:
            return starved
        leader = measure(state.estimate, problem, tally)
        optimal_weights(state.weights, state.estimate.distances, leader, 0.0, state.estimate.variances)
        return argmax(_shortfall, problem.arms, NO_ARM, (state.weights, tally))

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        rank_by_fewest_trials(state.fewest, problem, tally, arm)
