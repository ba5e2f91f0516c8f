"""Frank-Wolfe Sampling, a baseline of the EB-TC poster: one step towards the best shares with each trial."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, fill
from goodarm.core.tally import Tally
from goodarm.goals.base import NEAR_BEST
from goodarm.methods.base import Method
from goodarm.methods.estimate import Estimate, measure, new_estimate, noise_split, rate, slowest
from goodarm.methods.maximin import Terms, maximin, new_terms

# An f below this counts as a tie: its gradient vanishes and points nowhere, so the step explores.
_FLAT = 1e-100


class _State(NamedTuple):
    shares: Floats  # x
    aim: Floats  # y
    estimate: Estimate
    terms: Terms


def _constant(at: At, value: float) -> Each:
    return value


def _stepped(at: At, shares: Floats, aim: Floats, trials: int) -> Each:
    return shares[at] + (aim[at] - shares[at]) / trials


def _need(at: At, shares: Floats, tally: Tally) -> Each:
    return shares[at] / tally.counts[at]


def _aim_uphill(state: _State, problem: Problem, tally: Tally) -> bool:
    """Set y to maximise min ⟨y − x, ∇f_j⟩ over the nearly smallest f_j, or say that there is no way up."""
    estimate, shares, terms = state.estimate, state.shares, state.terms
    leader = measure(estimate, problem, tally)
    least = rate(slowest(estimate, shares, leader), estimate, shares, leader)
    if least < _FLAT:
        return False
    limit, size = least + math.exp(-0.9 * math.log(tally.total[0])) / problem.arms, 0
    for arm in range(problem.arms):
        own = rate(arm, estimate, shares, leader)
        if arm != leader and own <= limit:
            leader_part, part = noise_split(estimate, shares, leader, arm)
            terms.arms[size] = arm
            terms.leader_slopes[size] = own * leader_part / shares[leader]
            terms.slopes[size] = own * part / shares[arm]
            terms.offsets[size] = own  # f is homogeneous, so ⟨x, ∇f⟩ = f
            size += 1
    maximin(state.aim, terms, size, leader)
    return True


@dataclass(frozen=True, kw_only=True)
class Fws(Method):
    """Move the shares of trials one Frank-Wolfe step towards the best ones, and track them.

    Paper: Wang, Tzeng and Proutiere (2021), *Fast Pure Exploration via Frank-Wolfe*, adapted to a tolerance.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.NearBest(0.1), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.Fws()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [4, 5, 4])
    """

    name = "fws"
    goals = (NEAR_BEST,)
    effort = 3

    def start(self, problem: Problem) -> _State:
        arms = problem.arms
        return _State(np.full(arms, 1 / arms), np.zeros(arms), new_estimate(arms), new_terms(arms))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        rounds = tally.total[0] // problem.arms
        root = int(math.sqrt(rounds))
        if root * root == rounds or not _aim_uphill(state, problem, tally):
            fill(state.aim, _constant, (1 / problem.arms,))
        fill(state.shares, _stepped, (state.shares, state.aim, tally.total[0]))
        return argmax(_need, problem.arms, NO_ARM, (state.shares, tally))
