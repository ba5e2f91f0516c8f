"""How much evidence is enough: the levels of the mixtures, and the papers' thresholds on z."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.special import w_bar, zeta

ARM, PAIR, HEURISTIC = range(3)
_SHARE_OF_NONE = 0.25


def arm_level(problem: Problem) -> float:
    """Return log(K/δ), the log evidence that labels one arm."""
    return math.log(problem.max_arms) - math.log(problem.delta)


def good_share(problem: Problem) -> float:
    """Return the share of δ that the good labels have to themselves, or 0 if both kinds share all of it."""
    is_plain = not (problem.label_all or problem.cheapest or problem.retired or problem.ranks or problem.control >= 0)
    return 1 - _SHARE_OF_NONE if is_plain and problem.max_arms * _SHARE_OF_NONE > 1 else 0.0


def split_levels(problem: Problem) -> tuple[float, float]:
    """Return the log evidence for a good label and for a bad one, where only "none" rests on the bad ones.

    That is wrong only if the best arm is called bad, so one share of δ serves all the arms.
    """
    if not (share := good_share(problem)):
        return arm_level(problem), arm_level(problem)
    good = math.log((problem.max_arms - 1) / (share * (1 - problem.reserve)))
    return good - math.log(problem.delta), -math.log(_SHARE_OF_NONE) - math.log(problem.delta)


def pair_level(problem: Problem) -> float:
    """Return the log evidence that settles one pair of arms: log((K − 1)/δ), for one near-best arm."""
    return math.log(max(1, problem.pairs)) - math.log(problem.delta)


class Boundary(NamedTuple):
    """A stopping boundary 2c(t) on z². It rises with t, so the last one computed rules out most looks for free."""

    form: int
    constant: float
    last: Floats


def boundary_at(boundary: Boundary, trials: int) -> float:
    """Return 2c after that many trials."""
    if boundary.form == ARM:
        return w_bar(boundary.constant + 4 * math.log(4 + math.log(trials)))
    if boundary.form == PAIR:
        return 2 * (boundary.constant + 4 * math.log(4 + math.log(trials / 2)))
    return 2 * (boundary.constant + math.log(1 + math.log(trials)))


@cache
def calibration(x: float) -> float:
    """Return C_G(x), a minimum over λ in (½, 1). Every λ gives a valid threshold, so a grid is safe.

    >>> round(calibration(2), 5)
    3.58293
    """
    rate = 1 - 0.5 * np.geomspace(1e-5, 0.999, 5000)
    cost = 2 * rate - 2 * rate * np.log(4 * rate) + np.log(zeta(2 * rate)) - 0.5 * np.log(1 - rate)
    return float(((cost + x) / rate).min())


def arm_boundary(problem: Problem) -> Boundary:
    """Return the threshold of Jourdan and Réda's equation 6."""
    return Boundary(ARM, 2 * arm_level(problem) + 0.5, np.zeros(1))


def tables_boundary(problem: Problem) -> Boundary:
    """Return the larger threshold of their Lemma 28, which their tables were made with."""
    return Boundary(ARM, 2 * (arm_level(problem) + math.log(2)) + 1, np.zeros(1))


def pair_boundary(problem: Problem) -> Boundary:
    """Return the proven threshold for a near-best goal."""
    return Boundary(PAIR, 2 * calibration(pair_level(problem) / 2), np.zeros(1))


def heuristic_boundary(problem: Problem) -> Boundary:
    """Return c = log((1 + log t)/δ), which has no proof."""
    return Boundary(HEURISTIC, -math.log(problem.delta), np.zeros(1))
