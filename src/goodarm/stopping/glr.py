"""Generalised likelihood ratio tests for a known spread, with the papers' thresholds."""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from goodarm.core.problem import BAD, GOOD, UNLABELLED, Floats, Problem
from goodarm.core.special import w_bar, zeta
from goodarm.core.tally import Tally
from goodarm.stopping.rule import Priors, Rule, arm_level, pair_level

ARM, PAIR, HEURISTIC = range(3)


class Bar(NamedTuple):
    """A threshold 2c(t) on z². It rises with t, so the last one computed rules out most looks for free."""

    form: int
    constant: float
    last: Floats


def height(bar: Bar, trials: int) -> float:
    """Return 2c after that many trials."""
    if bar.form == ARM:
        return w_bar(bar.constant + 4 * math.log(4 + math.log(trials)))
    if bar.form == PAIR:
        return 2 * (bar.constant + 4 * math.log(4 + math.log(trials / 2)))
    return 2 * (bar.constant + math.log(1 + math.log(trials)))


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


@cache
def calibration(x: float) -> float:
    """Return C_G(x), a minimum over λ in (½, 1). Every λ gives a valid threshold, so a grid is safe.

    >>> round(calibration(2), 5)
    3.58293
    """
    rate = 1 - 0.5 * np.geomspace(1e-5, 0.999, 5000)
    cost = 2 * rate - 2 * rate * np.log(4 * rate) + np.log(zeta(2 * rate)) - 0.5 * np.log(1 - rate)
    return float(((cost + x) / rate).min())


def arm_bar(problem: Problem) -> Bar:
    """Return the threshold of Jourdan and Réda's equation 6."""
    return Bar(ARM, 2 * arm_level(problem) + 0.5, np.zeros(1))


def tables_bar(problem: Problem) -> Bar:
    """Return the larger threshold of their Lemma 28, which their tables were made with."""
    return Bar(ARM, 2 * (arm_level(problem) + math.log(2)) + 1, np.zeros(1))


def pair_bar(problem: Problem) -> Bar:
    """Return the proven threshold for a near-best goal."""
    return Bar(PAIR, 2 * calibration(pair_level(problem) / 2), np.zeros(1))


def heuristic_bar(problem: Problem) -> Bar:
    """Return c = log((1 + log t)/δ), which has no proof."""
    return Bar(HEURISTIC, -math.log(problem.delta), np.zeros(1))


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
