"""What is known of each arm."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, place_of_largest, where

# Outcomes stay within ±1e40, so an arm without results ranks last and no square overflows.
UNHEARD = -1e60

_ROUNDING = 1e-15  # a few units in a number's last place
_FINEST = 1e-140  # the squares of smaller differences lose their digits


class Tally(NamedTuple):
    """Counts and means. A pending trial adds to `counts` and `total`, and leaves the rest alone."""

    counts: Ints
    results: Ints
    sums: Floats
    surplus: Floats  # what rounding has added to each sum, and the next result takes back (Kahan)
    means: Floats
    squares: Floats  # the sum of squared deviations from the mean
    labels: Ints
    eligible: Flags  # whether an arm may be asked for
    failures: Ints  # failed trials that stay counted, or an arm that always fails would take every trial
    histogram: Floats  # evenly spaced points of [0, 1] for each arm; no columns where nothing reads it
    total: Ints  # [the sum of counts]
    labelled: Ints  # how many arms have each label
    tried: Ints  # [how many of the first arms have been tried]
    heard: Ints  # [how many arms have a result]
    selected: Ints  # the arms of the last answer that found any
    leader: Ints  # [the arm of largest mean], kept only if the goal ranks arms
    rival: Ints  # [the arm that last stood in the way of a near-best verdict, the one of the top few that it held up]
    beaten_by: Ints  # the last leader that each arm has lost to, under a rule whose wins stay
    reviewed: Ints  # [the total when every arm's label was last reviewed]
    is_top: Flags  # the arms of the largest means, as `keep_top` last left them
    residuals: Floats  # [the sum of all arms' squares, its degrees of freedom]


def new_tally(arms: int, points: int = 0, wanted: int = 1) -> Tally:
    """Allocate an empty tally, with a histogram of that many points, and room for an answer of `wanted` arms."""
    return Tally(
        counts=np.zeros(arms, np.int64),
        results=np.zeros(arms, np.int64),
        sums=np.zeros(arms),
        surplus=np.zeros(arms),
        means=np.full(arms, UNHEARD),
        squares=np.zeros(arms),
        labels=np.zeros(arms, np.int64),
        eligible=np.ones(arms, bool),
        failures=np.zeros(arms, np.int64),
        histogram=np.zeros((arms, points)),
        total=np.zeros(1, np.int64),
        labelled=np.array([arms, 0, 0], np.int64),
        tried=np.zeros(1, np.int64),
        heard=np.zeros(1, np.int64),
        selected=np.zeros(wanted, np.int64),
        leader=np.zeros(1, np.int64),
        rival=np.zeros(2, np.int64),
        beaten_by=np.full(arms, -1, np.int64),
        reviewed=np.zeros(1, np.int64),
        is_top=np.arange(arms) < wanted,
        residuals=np.zeros(2),
    )


def rounding(at: At, problem: Problem, tally: Tally) -> Each:
    """Return how far rounding alone may have moved an arm's mean, or one of its results."""
    return _ROUNDING * (np.abs(tally.means[at]) + problem.origin) + _FINEST


def count_trials(tally: Tally, arm: int, trials: int) -> None:
    """Count trials of an arm, or take them back with a negative number."""
    tally.counts[arm] += trials
    tally.total[0] += trials


def add_result(problem: Problem, tally: Tally, arm: int, value: float, times: int) -> None:
    """Take in the result that so many trials had, which are already counted."""
    _merge(problem, tally, arm, times, times * value, value, 0.0)
    _bin(tally, arm, value, times)


def add_sorted(problem: Problem, tally: Tally, arm: int, values: Floats) -> None:
    """Do as `add_results` in compiled code, given each result by itself."""
    size, total, squares, first = len(values), 0.0, 0.0, 0
    for end in range(1, size + 1):
        if end == size or values[end] != values[first]:
            _bin(tally, arm, values[first], end - first)
            total, first = total + values[first] * (end - first), end
    mean, first = values[0] if values[0] == values[size - 1] else total / size, 0
    for end in range(1, size + 1):
        if end == size or values[end] != values[first]:
            squares, first = squares + (end - first) * ((values[first] - mean) * (values[first] - mean)), end
    _merge(problem, tally, arm, size, total, mean, squares)


def _bin(tally: Tally, arm: int, value: float, times: int) -> None:
    steps = tally.histogram.shape[1] - 1
    if steps > 0:
        below = min(int(value * steps), steps - 1)
        share = value * steps - below
        tally.histogram[arm, below] += times * (1 - share)
        tally.histogram[arm, below + 1] += times * share


def add_results(problem: Problem, tally: Tally, arm: int, values: Floats, times: Ints) -> None:
    """Take in sorted results, each of which occurred `times` times. Not for compiled code."""
    size, total = int(times.sum()), float((values * times).sum())
    mean = float(values[0]) if values[0] == values[-1] else total / size
    _merge(problem, tally, arm, size, total, mean, float((times * (values - mean) ** 2).sum()))
    steps = tally.histogram.shape[1] - 1
    if steps > 0:
        below = np.minimum((values * steps).astype(np.int64), steps - 1)
        shares = times * (values * steps - below)
        tally.histogram[arm, :-1] += np.bincount(below, times - shares, steps)
        tally.histogram[arm, 1:] += np.bincount(below, shares, steps)


def _merge(problem: Problem, tally: Tally, arm: int, size: int, total: float, mean: float, squares: float) -> None:
    """Join a group of results to an arm's own, by the update that stays accurate far from zero."""
    before, old, old_squares = tally.results[arm], tally.means[arm], tally.squares[arm]
    tally.results[arm] = before + size
    old_sum, added = tally.sums[arm], total - tally.surplus[arm]
    new_sum = old_sum + added
    tally.sums[arm], tally.surplus[arm] = new_sum, (new_sum - old_sum) - added
    if before == 0:
        tally.means[arm], tally.squares[arm] = mean, squares
        tally.heard[0] += 1
    elif mean != old or squares > 0 or tally.squares[arm] > 0:  # equal results keep a spread of exactly 0
        new = new_sum / (before + size)
        tally.means[arm] = new
        tally.squares[arm] += squares + size * abs((mean - old) * (mean - new))
    tally.residuals[0] += tally.squares[arm] - old_squares
    tally.residuals[1] += size if before else size - 1
    if problem.ranks:
        _follow_leader(tally, arm, old)


def _follow_leader(tally: Tally, arm: int, old_mean: float) -> None:
    leader, mean = tally.leader[0], tally.means[arm]
    if arm == leader:
        if mean < old_mean:
            tally.leader[0] = place_of_largest(tally.means)
    elif mean > tally.means[leader] or (mean == tally.means[leader] and arm < leader):
        tally.leader[0] = arm


def keep_top(problem: Problem, tally: Tally) -> None:
    """Bring `is_top` up to date: swap its weakest arm for the strongest of the rest, while that is stronger."""
    while True:
        weakest = argmax(_weakness_if_top, problem.arms, -1, (tally,))
        strongest = argmax(_mean_unless_top, problem.arms, -1, (tally,))
        if tally.is_top[strongest] or tally.means[strongest] <= tally.means[weakest]:
            return
        tally.is_top[weakest], tally.is_top[strongest] = False, True


def _weakness_if_top(at: At, tally: Tally) -> Each:
    return where(tally.is_top[at], -tally.means[at], -math.inf)


def _mean_unless_top(at: At, tally: Tally) -> Each:
    return where(tally.is_top[at], -math.inf, tally.means[at])
