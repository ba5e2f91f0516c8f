"""Generalised likelihood ratio tests for a known spread, with the papers' thresholds."""

import math
from functools import partial

import numpy as np

from goodarm.core.levels import Bar, arm_bar, height, heuristic_bar, pair_bar, tables_bar
from goodarm.core.problem import BAD, GOOD, UNLABELLED, Floats, Problem
from goodarm.core.tally import Tally
from goodarm.stopping.rule import Priors, Rule


def _clears(bar: Bar, tally: Tally, distance: float, noise: float) -> bool:
    """Say whether distance/√noise ≥ √(2c)."""
    if distance * abs(distance) < bar.last[0] * noise:
        return False
    bar.last[0] = height(bar, tally.total[0])
    return bool(distance * abs(distance) >= bar.last[0] * noise)


def _noise(problem: Problem, tally: Tally, arm: int) -> float:
    return float(problem.sigmas[arm] * problem.sigmas[arm] / tally.results[arm])


def label(bar: Bar, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose z is past ±√(2c) (Jourdan and Réda, equation 5)."""
    distance, noise = tally.means[arm] - problem.threshold, _noise(problem, tally, arm)
    if not _clears(bar, tally, max(distance + problem.tolerance, -distance), noise):
        return UNLABELLED
    return GOOD if _clears(bar, tally, distance + problem.tolerance, noise) else BAD


def beats(bar: Bar, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether W ≥ c (Jourdan, Degenne and Kaufmann, equation 1)."""
    distance = tally.means[leader] - tally.means[arm] + tolerance
    return _clears(bar, tally, distance, _noise(problem, tally, leader) + _noise(problem, tally, arm))


def clears_bounds(bar: Bar, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether m_B − r_B + ε ≥ m + r, with r = σ√(2c/N). That is LUCB's own stop, and it implies `beats`."""
    width = math.sqrt(_noise(problem, tally, leader)) + math.sqrt(_noise(problem, tally, arm))
    return _clears(bar, tally, tally.means[leader] - tally.means[arm] + tolerance, width * width)


def _radii(bar: Bar, problem: Problem, tally: Tally) -> Floats:
    with np.errstate(divide="ignore"):
        return problem.sigmas * np.sqrt(height(bar, max(1, tally.total[0])) / tally.results)


def lows(problem: Problem, priors: Priors, tally: Tally, *, tables: bool = False) -> Floats:
    """Return m − σ√(2c/N) for each arm."""
    return tally.means - _radii(tables_bar(problem) if tables else arm_bar(problem), problem, tally)


tables_lows = partial(lows, tables=True)

THRESHOLD = Rule(lambda problem, _: arm_bar(problem), label)
THRESHOLD_TABLES = Rule(lambda problem, _: tables_bar(problem), label)
THRESHOLD_HEURISTIC = Rule(lambda problem, _: heuristic_bar(problem), label)
NEAR_BEST = Rule(lambda problem, _: pair_bar(problem), beats)
NEAR_BEST_HEURISTIC = Rule(lambda problem, _: heuristic_bar(problem), beats)
