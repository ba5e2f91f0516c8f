"""Each arm's difference from the control and its lift, with the bounds that the stopping rule's own test proves."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.problem import CONTROL, Scale
from goodarm.core.scans import Each
from goodarm.core.standing import shared_variance
from goodarm.goals.base import Proof, Shortcuts, Test

COLUMNS = ("difference", "difference_low", "difference_high", "lift", "lift_low", "lift_high")
_PRECISION = 1e-3  # of a bound, as a share of its distance from the estimate
_LEAST_RATIO, _ROUNDING = 1e-9, 1e-14
_GUESSES, _MOST_HALVINGS = 3, 60
_FEW = 8  # pairs, which are sooner searched one by one
_DOUBT = 0.25  # the largest variance of a bounded result


def differences(proof: Proof, scale: Scale, arms: Ints) -> dict[str, Floats]:
    """Return these arms' columns in the user's units. What is not known or not bounded is NaN."""
    table, results = np.full((len(arms), len(COLUMNS)), math.nan), proof.tally.results
    rows = np.flatnonzero((arms != CONTROL) & (results[arms] > 0) & (results[CONTROL] > 0))
    if proof.shortcuts is not None:
        for row, arm in zip(rows.tolist(), arms[rows].tolist(), strict=True):
            table[row] = _recalled(proof, proof.shortcuts, scale, arm)
    elif len(rows):
        noise = sum(shared_variance(each, proof.problem, proof.tally) / results[each] for each in (arms[rows], CONTROL))
        table[rows] = _compared(proof, scale, arms[rows], noise)
    return dict(zip(COLUMNS, np.where(np.isfinite(table), table, math.nan).T, strict=True))


def agreeing(columns: dict[str, Floats], stated: str) -> dict[str, Floats]:
    """Give the other effect the sign that is proven of the `stated` one. Where there is a lift, they share a sign."""
    other = "lift" if stated == "difference" else "difference"
    has_lift = ~(np.isnan(columns["lift_low"]) & np.isnan(columns["lift_high"]))
    for inwards, end, far in ((1, "low", "high"), (-1, "high", "low")):
        own, bound = inwards * columns[f"{stated}_{end}"], inwards * columns[f"{other}_{end}"]
        is_proven = has_lift & (own >= 0) & ~(inwards * columns[f"{other}_{far}"] < 0)
        columns[f"{other}_{end}"] = inwards * np.where(is_proven, np.fmax(bound, 0.0), bound) + 0.0
    return columns


def difference(proof: Proof, scale: Scale, arm: int) -> float:
    """Return an arm's first column alone, which takes no search."""
    if arm == CONTROL or not (proof.tally.results[arm] and proof.tally.results[CONTROL]):
        return math.nan
    mean, control = proof.pair_means(arm, CONTROL)
    return (scale.origin + scale.unit * mean) - (scale.origin + scale.unit * control)


def _recalled(proof: Proof, shortcuts: Shortcuts, scale: Scale, arm: int) -> list[float]:
    """Compare an arm with the control, unless an equal pair has been."""
    tally, (_, signature, known, _) = proof.tally, shortcuts
    key = signature(arm), signature(CONTROL)
    if (row := known.get(key)) is None:
        if len(known) > 2 * proof.problem.arms:
            known.clear()
        # The search's first step rests on the pair alone, so that other arms' results leave its outcome as it is.
        noise = sum((tally.squares[each] + _DOUBT) / float(tally.results[each]) ** 2 for each in (arm, CONTROL))
        row = known[key] = _compared(proof, scale, np.array([arm]), noise)[0].tolist()
    return row


def _compared(proof: Proof, scale: Scale, arms: Ints, noise: Each) -> Floats:
    """Return a row for each arm."""
    problem, controls = proof.problem, np.full(len(arms), CONTROL)
    mean, control = scale.origin + scale.unit * np.array([proof.pair_means(arm, CONTROL) for arm in arms.tolist()]).T
    step, floor = 4 * np.sqrt(noise) * problem.unit, -problem.unit if problem.bounded else -math.inf
    step, is_known = np.maximum(step, 1e-12 * abs(mean) + 1e-12 * abs(control)), ~np.isnan(mean)
    low = _largest(proof, scale, (arms, controls), is_known, (mean - control, step, floor), is_ratio=False)
    high = -_largest(proof, scale, (controls, arms), is_known, (control - mean, step, floor), is_ratio=False)
    never_negative = problem.bounded and min(scale.origin, scale.origin + scale.unit) >= 0
    has_lift = is_known & (never_negative or not problem.bounded)
    for row in () if problem.bounded else np.flatnonzero(is_known).tolist():
        has_lift[row] = _exceeds(proof.test, scale, CONTROL, int(arms[row]), 0.0, 0.0)

    def least_ratio(pairs: tuple[Ints, Ints], above: Floats, below: Floats) -> Floats:
        start, smaller = np.where(below > 0, above / below, 1 / _LEAST_RATIO), np.minimum(above, below)
        reach = start * np.where(smaller > 0, np.minimum(0.5, step / smaller), 0.5)
        return _largest(proof, scale, pairs, has_lift & (above > 0), (start, reach, _LEAST_RATIO), is_ratio=True)

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        least, inverse = least_ratio((arms, controls), mean, control), least_ratio((controls, arms), control, mean)
        lift = np.where(control > 0, mean / control - 1, math.nan)
    lift_low = np.where(least > _LEAST_RATIO, least - 1, np.where(has_lift & never_negative, -1.0, math.nan))
    lift_high = np.where((inverse > _LEAST_RATIO) & (never_negative | (mean > 0)), 1 / inverse - 1, math.nan)
    rounding = _ROUNDING * (abs(mean) + abs(control) + step)
    columns = *_snapped(mean - control, low, high, rounding), *_snapped(lift, lift_low, lift_high, _ROUNDING)
    return np.column_stack(columns)


def _snapped(estimate: Floats, low: Floats, high: Floats, rounding: Each) -> list[Floats]:
    """Tied quantiles prove all that is short of the estimate, so a bound's search ends a rounding error from it."""
    with np.errstate(invalid="ignore"):
        return [estimate, *(np.where(abs(bound - estimate) <= rounding, estimate, bound) for bound in (low, high))]


def _largest(
    proof: Proof,
    scale: Scale,
    pairs: tuple[Ints, Ints],
    wanted: Flags,
    span: tuple[Floats, Floats, float],
    *,
    is_ratio: bool,
) -> Floats:
    """Return the largest ratio or difference by which each wanted pair's first arm is proven to exceed its second."""
    found, floor = np.full(len(wanted), math.nan), span[2]
    firsts, seconds, starts, steps = pairs[0][wanted], pairs[1][wanted], span[0][wanted], span[1][wanted]

    def exceeds(test: Test, first: Each, second: Each, number: Each) -> Each:
        return _exceeds(test, scale, first, second, *((number, 0.0) if is_ratio else (1.0, number)))

    if (at_once := proof.at_once) and len(firsts) > _FEW:
        found[wanted] = largest_proven_each(
            lambda rows, numbers: exceeds(at_once, firsts[rows], seconds[rows], numbers), starts, steps, floor
        )
    else:
        rough, test = proof.shortcuts and proof.shortcuts.rough, proof.test
        found[wanted] = [
            _guided(rough and partial(exceeds, rough, one, two), partial(exceeds, test, one, two), start, step, floor)
            for one, two, start, step in zip(*(part.tolist() for part in (firsts, seconds, starts, steps)), strict=True)
        ]
    return found


def _exceeds(test: Test, scale: Scale, first: Each, second: Each, ratio: Each, by: Each) -> Each:
    """Say whether μ_first > ratio·μ_second + by is proven, in the user's units."""
    margin = ((1 - ratio) * scale.origin - by) / abs(scale.unit)
    return test(first, second, margin, 1.0, ratio) if scale.unit > 0 else test(second, first, margin, ratio, 1.0)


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
    for _ in range(_MOST_HALVINGS):
        if high - low <= _PRECISION * min(start - low, high - floor):
            break
        middle = low / 2 + high / 2
        low, high = (middle, high) if proven(middle) else (low, middle)
    return low


def largest_proven_each(proven: Callable[[Ints, Floats], Flags], start: Floats, step: Floats, floor: Each) -> Floats:
    """Take the steps of `largest_proven` for many searches together. The test gets some of them, and a number each."""
    floor = np.broadcast_to(floor, len(start))
    high, low, rows = start.copy(), np.maximum(start - step, floor), np.arange(len(start))
    is_found = np.ones(len(start), bool)
    while len(rows):
        rows = rows[~proven(rows, low[rows])]
        is_found[rows] = (low[rows] > floor[rows]) & ((floor[rows] > -math.inf) | (start[rows] - low[rows] <= 1e60))
        rows = rows[is_found[rows]]
        high[rows], low[rows] = low[rows], np.maximum(start[rows] - 4 * (start[rows] - low[rows]), floor[rows])
    for _ in range(_MOST_HALVINGS):
        rows = np.flatnonzero(is_found & (high - low > _PRECISION * np.minimum(start - low, high - floor)))
        if not len(rows):
            break
        middle = low[rows] / 2 + high[rows] / 2
        passes = proven(rows, middle)
        low[rows[passes]], high[rows[~passes]] = middle[passes], middle[~passes]
    return np.where(is_found, low, floor)
