"""Each arm's difference from the control and its lift, with the bounds that the stopping rule's own test proves."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Scale
from goodarm.core.standing import shared_variance
from goodarm.goals.base import Proof, Test

COLUMNS = ("difference", "difference_low", "difference_high", "lift", "lift_low", "lift_high")
_PRECISION = 1e-3  # of a bound, as a share of its distance from the estimate
_LEAST_RATIO = 1e-9
_GUESSES = 3
_DOUBT = 0.25  # the largest variance of a bounded result


def differences(proof: Proof, scale: Scale, arms: Ints) -> dict[str, Floats]:
    """Return these arms' columns in the user's units. What is not known or not bounded is NaN."""
    table, results = np.full((len(arms), len(COLUMNS)), math.nan), proof.tally.results
    for row, arm in enumerate(arms.tolist()):
        if arm != CONTROL and results[arm] and results[CONTROL]:
            table[row] = _recalled(proof, scale, arm)
    return dict(zip(COLUMNS, np.where(np.isfinite(table), table, math.nan).T, strict=True))


def difference(proof: Proof, scale: Scale, arm: int) -> float:
    """Return an arm's first column alone, which takes no search."""
    if arm == CONTROL or not (proof.tally.results[arm] and proof.tally.results[CONTROL]):
        return math.nan
    mean, control = proof.pair_means(arm, CONTROL)
    return (scale.origin + scale.unit * mean) - (scale.origin + scale.unit * control)


def _recalled(proof: Proof, scale: Scale, arm: int) -> list[float]:
    """Compare an arm with the control, unless an equal pair has been."""
    problem, tally = proof.problem, proof.tally
    if proof.shortcuts is None:
        noise = sum(shared_variance(each, problem, tally) / tally.results[each] for each in (arm, CONTROL))
        return _compared(proof, scale, arm, noise)
    _, signature, known, _ = proof.shortcuts
    # The search's first step rests on the pair alone, so that other arms' results leave its outcome as it is.
    noise = sum((tally.squares[each] + _DOUBT) / float(tally.results[each]) ** 2 for each in (arm, CONTROL))
    key = signature(arm), signature(CONTROL)
    if (row := known.get(key)) is None:
        if len(known) > 2 * problem.arms:
            known.clear()
        row = known[key] = _compared(proof, scale, arm, noise)
    return row


def _compared(proof: Proof, scale: Scale, arm: int, noise: float) -> list[float]:
    problem = proof.problem
    mean, control = (scale.origin + scale.unit * each for each in proof.pair_means(arm, CONTROL))
    if math.isnan(mean):
        return [math.nan] * len(COLUMNS)
    exceeds = partial(_exceeds, proof.test, scale)
    rough = proof.shortcuts and proof.shortcuts.rough

    def largest(claim: Callable[[float], tuple[int, int, float, float]], *span: float) -> float:
        guide = rough and (lambda number: _exceeds(rough, scale, *claim(number)))
        return _guided(guide, lambda number: exceeds(*claim(number)), *span)

    step, floor = 4 * math.sqrt(noise) * problem.unit, -problem.unit if problem.bounded else -math.inf
    step = max(step, 1e-12 * abs(mean) + 1e-12 * abs(control))
    low = largest(lambda by: (arm, CONTROL, 1.0, by), mean - control, step, floor)
    high = -largest(lambda by: (CONTROL, arm, 1.0, by), control - mean, step, floor)
    lifts = [mean / control - 1 if control > 0 else math.nan, math.nan, math.nan]
    never_negative = problem.bounded and min(scale.origin, scale.origin + scale.unit) >= 0
    if never_negative or (not problem.bounded and exceeds(CONTROL, arm, 0.0, 0.0)):

        def least_ratio(first: int, second: int, above: float, below: float) -> float:
            start = above / below if below > 0 else 1 / _LEAST_RATIO
            reach = start * min(0.5, step / min(above, below)) if min(above, below) > 0 else start / 2
            if above <= 0:
                return _LEAST_RATIO
            return largest(lambda ratio: (first, second, ratio, 0.0), start, reach, _LEAST_RATIO)

        least, inverse = least_ratio(arm, CONTROL, mean, control), least_ratio(CONTROL, arm, control, mean)
        lifts[1] = least - 1 if least > _LEAST_RATIO else -1.0 if never_negative else math.nan
        lifts[2] = 1 / inverse - 1 if inverse > _LEAST_RATIO and (never_negative or mean > 0) else math.nan
    return [mean - control, low, high, *lifts]


def _exceeds(test: Test, scale: Scale, first: int, second: int, ratio: float, by: float) -> bool:
    """Say whether μ_first > ratio·μ_second + by is proven, in the user's units."""
    margin = ((1 - ratio) * scale.origin - by) / abs(scale.unit)
    if scale.unit > 0:
        return bool(test(first, second, margin, 1.0, ratio))
    return bool(test(second, first, margin, ratio, 1.0))


def _guided(guide: Callable[[float], bool] | None, proven: Callable[[float], bool], *span: float) -> float:
    """Return `largest_proven`. A quick guide leads the search if there is one, but only what is proven is returned."""
    refuted, floor = math.inf, span[-1]
    for _ in range(_GUESSES):
        if guide is None:
            break
        guess = largest_proven(lambda number, limit=refuted: number < limit and guide(number), *span)  # type: ignore[misc]
        if guess == floor or proven(guess):
            return guess
        refuted = guess
    return largest_proven(lambda number: number < refuted and proven(number), *span)


def largest_proven(proven: Callable[[float], bool], start: float, step: float, floor: float) -> float:
    """Return about the largest number below `start` that passes the test, and never one that fails. Else `floor`."""
    high, low = start, max(start - step, floor)
    while not proven(low):
        if low <= floor or (floor == -math.inf and start - low > 1e60):
            return floor
        high, low = low, max(start - 4 * (start - low), floor)
    for _ in range(60):
        if high - low <= _PRECISION * min(start - low, high - floor):
            break
        middle = low / 2 + high / 2
        low, high = (middle, high) if proven(middle) else (low, middle)
    return low
