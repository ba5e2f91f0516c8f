"""Evidence about an outcome in [0, 1]: the wealth of a fixed mixture of bets against a mean.

A bet of fraction f against "the mean is at most θ" multiplies its wealth by 1 + f (x − θ)/θ. Bets against "at least θ"
are the same with 1 − x and 1 − θ. Small fractions win when the variance is large or the outcome is rare.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group, Summaries
from goodarm.core.levels import arm_level, split_levels
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, add_to, fill, log_sum_exp, place_of_largest
from goodarm.core.tally import Tally
from goodarm.evidence.rule import Priors, Rule
from goodarm.evidence.summaries import worst_for_bets

_CHUNK = 4096  # results, or points of histograms, at a time, so that working arrays stay small


def fractions(priors: Priors) -> Floats:
    """Return each bet's fraction."""
    return np.array([priors.largest_bet * 0.5**bet for bet in range(priors.bets)], np.float64)


def log_weights(priors: Priors) -> Floats:
    """Return the log of each bet's share of the starting wealth."""
    places = np.arange(priors.bets) + priors.bet_offset
    weights = 1 / (places * (places + 1))
    logs: Floats = np.log(weights / weights.sum())
    return logs


def log_gain(fraction: Each, value: Each, mean: Each) -> Each:
    """Return the log of what one result multiplies a bet's wealth by."""
    return np.log1p(fraction * ((value - mean) / mean))


class _Side(NamedTuple):
    """The bets against one side, with their gains at the ends of the range ready for binary outcomes."""

    mean: float
    fractions: Floats
    at_zero: Floats
    at_one: Floats
    wealth: Floats  # in logs, a row an arm


class _State(NamedTuple):
    good: float  # the level of each label
    bad: float
    above: _Side
    below: _Side


def _start(problem: Problem, priors: Priors, *, split: bool = False) -> _State:
    def side(mean: float) -> _Side:
        bets, wealth = fractions(priors), np.tile(log_weights(priors), (problem.arms, 1))
        return _Side(mean, bets, log_gain(bets, 0.0, mean), log_gain(bets, 1.0, mean), wealth)

    levels = split_levels(problem) if split else (arm_level(problem), arm_level(problem))
    return _State(*levels, side(problem.threshold - problem.tolerance), side(1 - problem.threshold))


def _plus_gain(at: At, wealth: Floats, side: _Side, value: float, times: int) -> Each:
    return wealth[at] + times * log_gain(side.fractions[at], value, side.mean)


def _settle(side: _Side, arm: int, value: float, times: int) -> None:
    wealth = side.wealth[arm]
    if value == 0 or value == 1:
        add_to(wealth, side.at_one if value else side.at_zero, times)
    else:
        fill(wealth, _plus_gain, (wealth, side, value, times))


def observe(state: _State, arm: int, value: float, times: int) -> None:
    """Settle every bet on a result that so many trials had."""
    _settle(state.above, arm, value, times)
    _settle(state.below, arm, 1 - value, times)


def observe_many(state: _State, group: Group) -> None:
    """Settle every bet on many results."""
    arm, values, times, _ = group
    if isinstance(group, Summaries):
        for side in (state.above, state.below):
            worst, often = worst_for_bets(group.sums, upward=side is state.above)
            side.wealth[arm] += log_gain(side.fractions[:, None], worst, side.mean) @ often
        return
    for first in range(0, len(values), _CHUNK):
        some, weights = values[first : first + _CHUNK], times[first : first + _CHUNK]
        for side, seen in ((state.above, some), (state.below, 1 - some)):
            side.wealth[arm] += _summed_gains(side, seen, weights)


def _summed_gains(side: _Side, values: Floats, times: Ints) -> Floats:
    """Return each bet's total log gain.

    Most bets are so small that a few terms of the series of log(1 + u) are exact to rounding, and those terms need
    only the results' moments.
    """
    excess = (values - side.mean) / side.mean
    small = (side.fractions * np.abs(excess).max() < 0.03) & (len(values) > 100)
    gains = np.zeros(len(side.fractions))
    gains[~small] = (log_gain(side.fractions[~small, None], values, side.mean) * times).sum(axis=1)
    terms = -times.astype(float)
    for power in range(1, 11 if small.any() else 0):
        terms *= -excess
        gains[small] += side.fractions[small] ** power * terms.sum() / power
    return gains


def _reaches(wealth: Floats, level: float) -> bool:
    # Unless one of at most e⁴ bets comes within 4 of the level, their sum falls short of it.
    return wealth[place_of_largest(wealth)] >= level - 4 and log_sum_exp(wealth) >= level


def label(state: _State, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose wealth on either side has reached its level. It exceeds 1 only on the mean's side (Jensen)."""
    if tally.means[arm] > state.above.mean and _reaches(state.above.wealth[arm], state.good):
        return GOOD
    if tally.means[arm] < problem.threshold and _reaches(state.below.wealth[arm], state.bad):
        return BAD
    return UNLABELLED


def lows(problem: Problem, priors: Priors, tally: Tally, *, split: bool = False) -> Floats:
    """Return the largest mean that each arm's bets reject, on its histogram (which can only understate them)."""
    bounds, level = np.zeros(len(tally.histogram)), split_levels(problem)[0] if split else arm_level(problem)
    is_used = tally.histogram != 0
    widths = np.count_nonzero(is_used, axis=1)
    arms = np.flatnonzero(widths > is_used[:, 0])
    arms = arms[np.argsort(widths[arms], kind="stable")]
    while len(arms):  # the widest first, each with as many others as keep the working arrays small
        some = arms[-(_CHUNK // widths[arms[-1]]) :]
        rows, points = np.nonzero(is_used[some])
        places = np.arange(len(rows)) - np.repeat(np.cumsum(widths[some]) - widths[some], widths[some])
        counts, values = np.zeros((2, widths[some[-1]], len(some)))
        counts[places, rows], values[places, rows] = tally.histogram[some[rows], points], points / (priors.points - 1)
        bounds[some], arms = _invert(counts, values, priors, level), arms[: -len(some)]
    return bounds


def _invert(counts: Floats, values: Floats, priors: Priors, level: float) -> Floats:
    """Solve log E⁺(mean) = level for each column of counts and values, by Newton's method on log(mean).

    log E⁺ is convex and falling in log(mean), so from the first step on every iterate is a mean that is rejected.
    No column's answer depends on the others, even in its last digit: every sum is taken in one order.
    """
    bets, weights = fractions(priors), log_weights(priors)
    sizes, sums = np.cumsum(counts, axis=0)[-1], np.cumsum(counts * values, axis=0)[-1]
    means = sums / sizes
    spreads = np.sqrt(np.cumsum(counts * (values - means) ** 2, axis=0)[-1] + 1)
    # The start only sets the speed. It lies a few standard errors below the mean, where the slope is well above 0,
    # or lower still where that is where the boldest bet would need it to be if all results were equal.
    boldest = 1 + np.expm1(np.minimum((level - weights[0]) / sizes, 200)) / bets[0]
    guess = np.maximum(means / np.maximum(1 + 4 * spreads / (sums + 1e-100), boldest), 1e-100)
    bounds, unsolved = np.zeros(len(guess)), np.arange(len(guess))
    for _ in range(100):
        won = np.multiply.outer((values - guess) / guess, bets)
        wealth = np.einsum("pa,pab->ab", counts, np.log1p(won)) + weights
        won += 1
        slopes = np.einsum("pa,pab->ab", counts * values / guess, np.reciprocal(won, out=won)) * bets
        most = wealth.max(axis=1)
        shares = np.exp(wealth - most[:, None])
        total = shares.sum(axis=1)
        step = np.maximum((most + np.log(total) - level) / ((shares * slopes).sum(axis=1) / total + 1e-100), -200)
        guess = np.maximum(guess * np.exp(step), 1e-100)
        is_solved = np.abs(step) < 1e-7
        bounds[unsolved] = np.where(is_solved | (step > 0), guess, 0.0)
        left = ~is_solved & ((guess > 1e-100) | (step > 0))
        if not left.any():
            break
        counts, values, guess, unsolved = counts[:, left], values[:, left], guess[left], unsolved[left]
    return bounds


ARM = Rule(_start, label, observe, observe_many)
SPLIT_ARM = ARM._replace(start=partial(_start, split=True), splits_levels=True)
split_lows = partial(lows, split=True)
FROM_HISTOGRAMS = (lows, split_lows)  # the bounds that rest on nothing but an arm's own histogram
