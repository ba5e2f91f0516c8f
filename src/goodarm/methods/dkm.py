"""DKM, a baseline of the EB-TC poster: learners play shares of trials against the most confusing instance."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import CROWDED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.methods.estimate import Estimate, measure, new_estimate, noise_split, slowest
from goodarm.methods.tracking import track

_FIRST_LEARNERS = 32  # few arms ever lead, so the learners need nothing like K² numbers
_FIRST_GAP = 0.01
_LEAST_LOG_WEIGHT = -200.0  # keeps σ²/w finite


class _State(NamedTuple):
    learners: Ints  # each leader's AdaHedge learner, or −1 if it has not led
    used: Ints  # [how many learners there are]
    gains: Floats  # a row for each learner: every arm's gains so far
    mixability: Floats  # each learner's mixability gaps so far
    weights: Floats
    spare: Floats
    owed: Floats
    estimate: Estimate


def _hedge(weights: Floats, gains: Floats, eta: float) -> float:
    """Set the weights in proportion to exp(η gains), and return log(Σ exp(η gains))/η."""
    largest, total = -math.inf, 0.0
    for arm in range(len(gains)):
        largest = max(largest, gains[arm])
    for arm in range(len(gains)):
        weights[arm] = math.exp(max(eta * (gains[arm] - largest), _LEAST_LOG_WEIGHT))
        total += weights[arm]
    for arm in range(len(gains)):
        weights[arm] /= total
    return largest + math.log(total) / eta


def _reward(state: _State, problem: Problem, tally: Tally, gains: Floats) -> float:
    """Add each arm's optimistic gain against the closest λ in which the leader is wrong. Return their weighted mean.

    The gain (|m − λ|/σ + √(2 log t / N))²/2 is never below log t / N, so it needs no floor.
    """
    estimate, weights = state.estimate, state.weights
    leader = measure(estimate, problem, tally)
    rival = slowest(estimate, weights, leader)
    # An arm without results has no real distance, and one huge gain would deafen the learner for good.
    distance = estimate.distances[rival] if tally.results[rival] > 0 else 0.0
    leader_part, rival_part = noise_split(estimate, weights, leader, rival)
    level, mean = 2 * math.log(tally.total[0]), 0.0
    for arm in range(problem.arms):
        reach = math.sqrt(level / tally.counts[arm])
        if arm in (leader, rival):
            reach += distance * (leader_part if arm == leader else rival_part) / math.sqrt(estimate.variances[arm])
        gain = 0.5 * reach * reach
        gains[arm] += gain
        mean += weights[arm] * gain
    return mean


@dataclass(frozen=True, kw_only=True)
class Dkm(Method):
    """Learn the shares of trials by AdaHedge, with one learner for each leader, and track them.

    Paper: Degenne, Koolen and Ménard (2019), *Non-Asymptotic Pure Exploration by Solving Games*, adapted to a
    tolerance.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.Dkm()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [4, 5, 4])
    """

    name = "dkm"
    goals = (NEAR_BEST,)
    effort = 5

    def start(self, problem: Problem) -> _State:
        arms, room = problem.arms, min(problem.arms, _FIRST_LEARNERS)
        return _State(
            learners=np.full(arms, -1, np.int64),
            used=np.zeros(1, np.int64),
            gains=np.zeros((room, arms)),
            mixability=np.zeros(room),
            weights=np.zeros(arms),
            spare=np.zeros(arms),
            owed=np.ones(arms),
            estimate=new_estimate(arms),
        )

    def grow(self, state: _State) -> _State:
        room, arms = state.gains.shape
        more = (0, min(room, arms - room))
        return state._replace(gains=np.pad(state.gains, (more, (0, 0))), mixability=np.pad(state.mixability, more))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        leader = tally.leader[0]
        if state.learners[leader] < 0:
            if state.used[0] == len(state.mixability):
                return CROWDED
            state.learners[leader] = state.used[0]
            state.used[0] += 1
        learner = state.learners[leader]
        gains, eta = state.gains[learner], math.log(problem.arms) / (_FIRST_GAP + state.mixability[learner])
        before = _hedge(state.weights, gains, eta)
        mean_gain = _reward(state, problem, tally, gains)
        mixed_gain = _hedge(state.spare, gains, eta) - before
        state.mixability[learner] += max(0.0, mixed_gain - mean_gain)
        return track(state.owed, state.weights, tally)
