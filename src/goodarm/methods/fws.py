"""Frank-Wolfe Sampling, a baseline of the EB-TC poster: one step towards the best shares with each trial."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm.core.problem import NO_ARM, Floats, Problem
from goodarm.core.scans import At, Each, argmax, fill
from goodarm.core.tally import Tally
from goodarm.methods.base import NEAR_BEST, Method
from goodarm.methods.gaps import Gaps, measure, new_gaps, noise_split, rate, slowest
from goodarm.methods.maximin import Terms, maximin, new_terms

# An f below this counts as a tie: its gradient vanishes and points nowhere, so the step explores.
_FLAT = 1e-100


class _State(NamedTuple):
    shares: Floats  # x
    aim: Floats  # y
    gaps: Gaps
    terms: Terms


def _constant(at: At, value: float) -> Each:
    return value


def _stepped(at: At, shares: Floats, aim: Floats, trials: int) -> Each:
    return shares[at] + (aim[at] - shares[at]) / trials


def _need(at: At, shares: Floats, tally: Tally) -> Each:
    return shares[at] / tally.counts[at]


def _aim_uphill(state: _State, problem: Problem, tally: Tally) -> bool:
    """Set y to maximise min ⟨y − x, ∇f_j⟩ over the nearly smallest f_j, or say that there is no way up."""
    gaps, shares, terms = state.gaps, state.shares, state.terms
    leader = measure(gaps, problem, tally)
    least = rate(slowest(gaps, shares, leader), gaps, shares, leader)
    if least < _FLAT:
        return False
    limit, size = least + math.exp(-0.9 * math.log(tally.total[0])) / problem.arms, 0
    for arm in range(problem.arms):
        own = rate(arm, gaps, shares, leader)
        if arm != leader and own <= limit:
            leader_part, part = noise_split(gaps, shares, leader, arm)
            terms.arms[size] = arm
            terms.leader_slopes[size] = own * leader_part / shares[leader]
            terms.slopes[size] = own * part / shares[arm]
            terms.offsets[size] = own  # f is homogeneous, so ⟨x, ∇f⟩ = f
            size += 1
    maximin(state.aim, terms, size, leader)
    return True


@dataclass(frozen=True, kw_only=True)
class Fws(Method):
    """Move the shares of trials one Frank-Wolfe step towards the best ones, and track them."""

    name = "fws"
    goals = (NEAR_BEST,)

    def start(self, problem: Problem) -> _State:
        arms = problem.arms
        return _State(np.full(arms, 1 / arms), np.zeros(arms), new_gaps(arms), new_terms(arms))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        rounds = tally.total[0] // problem.arms
        root = int(math.sqrt(rounds))
        if root * root == rounds or not _aim_uphill(state, problem, tally):
            fill(state.aim, _constant, (1 / problem.arms,))
        fill(state.shares, _stepped, (state.shares, state.aim, tally.total[0]))
        return argmax(_need, problem.arms, NO_ARM, (state.shares, tally))
