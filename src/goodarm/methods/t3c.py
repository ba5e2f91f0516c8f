"""T3C, a baseline of the EB-TC poster: a posterior draw's best arm against its closest challenger."""

import math
from dataclasses import dataclass

import numpy as np

from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.methods.top_two import Noise, closest_challenger, new_noise, update_noise, upper_bound


@dataclass(frozen=True, kw_only=True)
class T3c(Method):
    """Toss a coin between the best arm of a posterior draw and the arm hardest to tell from it.

    Paper: Shang, de Heide, Kaufmann, Ménard and Valko (2020), *Fixed-Confidence Guarantees for Bayesian Best-Arm
    Identification*, adapted to a tolerance.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.T3c()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [3, 7, 3])
    """

    name = "t3c"
    goals = (NEAR_BEST,)
    effort = 1

    def start(self, problem: Problem) -> Noise:
        return new_noise(problem.arms)

    @staticmethod
    def choose(state: Noise, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        leader, largest = 0, -math.inf
        for arm in range(problem.arms):
            draw = upper_bound(arm, state, problem, tally, rng.standard_normal())
            if draw > largest:
                leader, largest = arm, draw
        return leader if rng.random() < 0.5 else closest_challenger(state, problem, tally, leader, rng)

    @staticmethod
    def observe(state: Noise, problem: Problem, tally: Tally, arm: int) -> None:
        update_noise(state, problem, tally, arm)
