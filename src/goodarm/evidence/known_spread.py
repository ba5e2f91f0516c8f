"""Evidence from a normal mixture of likelihood ratios, valid for any σ-sub-Gaussian outcome."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import Problem
from goodarm.core.special import log_normal_cdf
from goodarm.core.tally import Tally
from goodarm.evidence.rule import Priors, Rule


def log_evidence(total: float, count: float, rho: float) -> float:
    """Return log E⁺ for S = Σ(x − θ)/σ, under a half-normal prior of precision ρ."""
    z = total / math.sqrt(count + rho)
    return 0.5 * math.log(4 * rho / (count + rho)) + 0.5 * z * z + log_normal_cdf(z)


def _boundary(count: float, rho: float, level: float) -> float:
    """Return the S at which log E⁺ reaches the level.

    log E⁺ is convex and rising in S, and the start is above the root since Φ ≥ ½, so Newton's steps stay above it.
    """
    root = math.sqrt(count + rho)
    z = math.sqrt(2 * level + math.log1p(count / rho))
    for _ in range(50):
        slope = z + math.exp(-0.5 * z * z - log_normal_cdf(z)) / math.sqrt(2 * math.pi)
        step = (log_evidence(z * root, count, rho) - level) / slope
        z -= step
        if step < 1e-9:
            break
    return z * root


class _ArmState(NamedTuple):
    rho: float
    level: float
    floors: Floats  # a value that S²/(N + ρ) must pass. It rises with N, so an old one is still a safe shortcut


def _start(problem: Problem, priors: Priors) -> _ArmState:
    return _ArmState(priors.rho, arm_level(problem), np.zeros(problem.arms))


def label(state: _ArmState, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose evidence on either side has reached K/δ."""
    count = float(tally.results[arm])
    distance = tally.means[arm] - problem.threshold
    rate = count / problem.sigmas[arm]
    above, below = rate * (distance + problem.tolerance), -rate * distance
    larger = max(above, below)
    if larger * larger < state.floors[arm] * (count + state.rho):
        return UNLABELLED
    state.floors[arm] = 2 * state.level - math.log(4 * state.rho / (count + state.rho))
    if above > 0 and log_evidence(above, count, state.rho) >= state.level:
        return GOOD
    return BAD if below > 0 and log_evidence(below, count, state.rho) >= state.level else UNLABELLED


def lows(problem: Problem, priors: Priors, tally: Tally) -> Floats:
    """Return the largest mean that each arm's evidence rejects."""
    counts, which = np.unique(tally.results, return_inverse=True)
    radii = [
        _boundary(count, priors.rho, arm_level(problem)) / count if count else math.inf for count in counts.tolist()
    ]
    bounds: Floats = tally.means - problem.sigmas * np.array(radii)[which]
    return bounds


class _PairState(NamedTuple):
    rho: float
    level: float


def beats(
    state: _PairState,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the product of two arms' evidence rejects every pair of means with μ_arm ≥ μ_leader + ε."""
    first, second = float(tally.results[leader]), float(tally.results[arm])
    noise = own * own * problem.sigmas[leader] * problem.sigmas[leader] * (first + state.rho) / (first * first)
    noise += other * other * problem.sigmas[arm] * problem.sigmas[arm] * (second + state.rho) / (second * second)
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    excess = distance * abs(distance) / noise - 2 * state.level
    return bool(excess > 0 and excess >= math.log((1 + first / state.rho) * (1 + second / state.rho)))


ARM = Rule(_start, label)
PAIR = Rule(lambda problem, priors: _PairState(priors.pair_rho, pair_level(problem)), beats)
