"""Round robin, and the forced exploration that other methods borrow from it."""

import math
from dataclasses import dataclass

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, best, new_ranking, rank
from goodarm.core.tally import Tally
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.base import Method, unless_done


def rank_by_fewest_trials(fewest: Ranking, problem: Problem, tally: Tally, arm: int) -> None:
    """Keep the least tried arm at the top of a ranking."""
    rank(fewest, arm, unless_done(problem, tally, arm, -float(tally.counts[arm])))


def least_tried_if_starved(fewest: Ranking, problem: Problem, tally: Tally) -> int:
    """Return the arm that forced exploration demands, or NO_ARM (Jourdan and Réda, I.5)."""
    arm = best(fewest)
    starved = tally.counts[arm] <= math.sqrt(tally.total[0]) - problem.arms / 2
    return arm if starved else NO_ARM


@dataclass(frozen=True)
class Uniform(Method):
    """Try every arm equally often.

    Paper: Jourdan and Réda (2024), *An Anytime Algorithm for Good Arm Identification*, whose Theorem 4 bounds its
    error.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.Uniform()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [9, 9, 9])
    """

    name = "uniform"
    goals = (THRESHOLD, NEAR_BEST, AGAINST_CONTROL, CHEAPEST, TOP)
    labels_all = True
    draws, takes_lots = False, True
    guarantee = "For a threshold, an anytime error bound (Theorem 4)."

    def start(self, problem: Problem) -> Ranking:
        return new_ranking(problem.arms)

    @staticmethod
    def choose(state: Ranking, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        return best(state)

    @staticmethod
    def observe(state: Ranking, problem: Problem, tally: Tally, arm: int) -> None:
        rank_by_fewest_trials(state, problem, tally, arm)
