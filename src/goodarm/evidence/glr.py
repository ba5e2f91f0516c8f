"""Generalised likelihood ratio tests for a known spread, with the papers' thresholds."""

import math
from functools import partial

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import Boundary, arm_boundary, boundary_at, heuristic_boundary, pair_boundary, tables_boundary
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.evidence.rule import Priors, Rule


def _clears(boundary: Boundary, tally: Tally, distance: float, noise: float) -> bool:
    """Say whether distance/√noise ≥ √(2c)."""
    if distance * abs(distance) < boundary.last[0] * noise:
        return False
    boundary.last[0] = boundary_at(boundary, tally.total[0])
    return bool(distance * abs(distance) >= boundary.last[0] * noise)


def _noise(problem: Problem, tally: Tally, arm: int) -> float:
    return float(problem.sigmas[arm] * problem.sigmas[arm] / tally.results[arm])


def label(boundary: Boundary, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose z is past ±√(2c) (Jourdan and Réda, equation 5)."""
    distance, noise = tally.means[arm] - problem.threshold, _noise(problem, tally, arm)
    if not _clears(boundary, tally, max(distance + problem.tolerance, -distance), noise):
        return UNLABELLED
    return GOOD if _clears(boundary, tally, distance + problem.tolerance, noise) else BAD


def beats(
    boundary: Boundary,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether W ≥ c (Jourdan, Degenne and Kaufmann, equation 1)."""
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    noise = own * own * _noise(problem, tally, leader) + other * other * _noise(problem, tally, arm)
    return _clears(boundary, tally, distance, noise)


def clears_bounds(boundary: Boundary, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether m_B − r_B + ε ≥ m + r, with r = σ√(2c/N). That is LUCB's own stop, and it implies `beats`."""
    width = math.sqrt(_noise(problem, tally, leader)) + math.sqrt(_noise(problem, tally, arm))
    return _clears(boundary, tally, tally.means[leader] - tally.means[arm] + tolerance, width * width)


def _radii(boundary: Boundary, problem: Problem, tally: Tally) -> Floats:
    with np.errstate(divide="ignore"):
        return problem.sigmas * np.sqrt(boundary_at(boundary, max(1, tally.total[0])) / tally.results)


def lows(problem: Problem, priors: Priors, tally: Tally, *, tables: bool = False) -> Floats:
    """Return m − σ√(2c/N) for each arm."""
    return tally.means - _radii(tables_boundary(problem) if tables else arm_boundary(problem), problem, tally)


tables_lows = partial(lows, tables=True)

ARM = Rule(lambda problem, _: arm_boundary(problem), label)
ARM_TABLES = Rule(lambda problem, _: tables_boundary(problem), label)
ARM_HEURISTIC = Rule(lambda problem, _: heuristic_boundary(problem), label)
PAIR = Rule(lambda problem, _: pair_boundary(problem), beats)
PAIR_HEURISTIC = Rule(lambda problem, _: heuristic_boundary(problem), beats)
