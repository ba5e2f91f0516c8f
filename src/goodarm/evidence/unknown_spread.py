"""Evidence from a mixture of t-tests, valid for normal outcomes only."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each
from goodarm.core.tally import Tally, rounding
from goodarm.evidence.rule import Priors, Rule


class _State(NamedTuple):
    """The prior's precision c², and the log evidence that one bound needs."""

    precision: float
    level: float


def _start(problem: Problem, priors: Priors) -> _State:
    return _State(priors.effect_precision, math.log(problem.bounds) - math.log(problem.delta) + math.log(priors.sides))


def radius(state: _State, count: float, squares: float) -> float:
    """Return how far the mean must be from θ for E⁺ = 2(G(S) − G(0)) to reach the level.

    G(S)/G(0) = (1 − r/(N + c²))^(−N/2) with r = S²/V, and V = squares + N (m − θ)². Solving for m − θ leaves no
    difference of large sums.
    """
    log_ratio = state.level + 0.5 * math.log((count + state.precision) / (4 * state.precision))
    log_ratio += math.log1p(math.exp(-log_ratio))
    r = -(count + state.precision) * math.expm1(-2 * log_ratio / count)
    return math.sqrt(r * squares / (count * (count - r))) if r < count else math.inf


def all_equal(at: At, problem: Problem, tally: Tally) -> Each:
    """Say whether an arm's results differ by no more than rounding, as 0.3 and 0.1 + 0.2 do. They give no bound."""
    error = rounding(at, problem, tally)
    return tally.squares[at] <= tally.results[at] * error * error


def _radius_of(state: _State, problem: Problem, tally: Tally, arm: int) -> float:
    if all_equal(arm, problem, tally):
        return math.inf
    return radius(state, float(tally.results[arm]), tally.squares[arm])


def label(state: _State, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose evidence on either side has reached K/δ."""
    distance, needed = tally.means[arm] - problem.threshold, _radius_of(state, problem, tally, arm)
    if distance + problem.tolerance >= needed:
        return GOOD
    return BAD if -distance >= needed else UNLABELLED


def beats(
    state: _State,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the leader's lower bound, plus ε, reaches the arm's upper bound.

    The two arms' evidence must not be multiplied: each is a martingale only in a coarser filtration of its own.
    """
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    needed = own * _radius_of(state, problem, tally, leader) if own else 0.0
    return bool(distance >= needed + (other * _radius_of(state, problem, tally, arm) if other else 0.0))


def lows(problem: Problem, priors: Priors, tally: Tally) -> Floats:
    """Return the largest mean that each arm's evidence rejects."""
    state = _start(problem, priors)
    radii: Floats = np.array([_radius_of(state, problem, tally, arm) for arm in range(problem.arms)])
    return tally.means - radii


ARM = Rule(_start, label)
PAIR = Rule(_start, beats)
