"""The bet that aims to win by the last item of a sample, at about O'Brien and Fleming's boundary (docs/items.md).

Its stakes follow the variance of a *gauge*, which stands in for a claim's values and does not depend on its margin.
"""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.scans import At, Each, fill, larger, running, smaller, where

_EAGERNESS = 1.5  # below 2, so that more wealth before an item never leaves less after it
_PER_BIT = _EAGERNESS * math.log(2)  # `log2` takes half the time of `log`
# The most that one item can take. A pair that seldom disagrees must stake nearly all, as a sign test does.
_MOST_OF_ONE, _MOST_OF_TWO = 0.8, 0.98
_RUIN = 1e-9  # of the wealth with which a claim's bets begin
_TINY = 1e-100
# The rows of a gauge: its values; before each of them, the sums over the known ones; and their least and most variance.
VALUES, _KNOWN, _TOTAL, _SQUARES, _LARGEST, _LEAST, _MOST, GAUGE_ROWS = range(8)


class ClosingBet(NamedTuple):
    """A bet against the mean `least` of values that are not negative. Its wealth is a share of the level."""

    least: float
    low: float  # the range of the gauge, which is from 0 for one arm
    high: float
    weight: float  # the values' variance, as a multiple of the gauge's


def _is_known(at: At, values: Floats) -> Each:
    return 1.0 * (values[at] == values[at])


def _known(at: At, values: Floats) -> Each:
    return where(values[at] == values[at], values[at], 0.0)


def _square(at: At, values: Floats) -> Each:
    return np.fmax(values[at] * values[at], 0.0)


def _variance(at: At, bet: ClosingBet, gauge: Floats, seen: Floats, has_lost: bool, is_most: bool) -> Each:
    """The squared deviations get the largest square once more, or the largest there can be while all values are 0."""
    total, largest, widest = gauge[_TOTAL, at], gauge[_LARGEST, at], max(bet.high, -bet.low) ** 2
    mean = total / larger(gauge[_KNOWN, at], 1.0)
    extra = where(largest > 0, largest, widest)
    if has_lost:
        lost, reach = seen[at] - gauge[_KNOWN, at], larger(bet.high - mean, mean - bet.low)
        extra = where(lost > 0, widest + lost * reach * reach if is_most else largest, extra)
    return (larger(gauge[_SQUARES, at] - total * mean, _TINY) + extra) / (seen[at] + 1)


def measure(bet: ClosingBet, gauge: Floats, sums: Floats, seen: Floats) -> None:
    """Fill in a gauge from its values, of which the lost ones are NaN. Before each, so many were `seen`.

    `sums` are those before the first.
    """
    size, values = len(seen), gauge[VALUES]
    running(np.add, gauge[_KNOWN][: size + 1], sums[0], _is_known, (values,))
    running(np.add, gauge[_TOTAL][: size + 1], sums[1], _known, (values,))
    running(np.add, gauge[_SQUARES][: size + 1], sums[2], _square, (values,))
    running(np.maximum, gauge[_LARGEST][: size + 1], sums[3], _square, (values,))
    has_lost = gauge[_KNOWN, size] <= seen[-1]
    for row in range(_LEAST, _MOST + has_lost):
        fill(gauge[row][:size], _variance, (bet, gauge, seen, has_lost, row == _MOST))


def carry(gauge: Floats, sums: Floats, size: int) -> None:
    """Set the sums to those after that many of a gauge's values."""
    for row in range(_KNOWN, _LEAST):
        sums[row - _KNOWN] = gauge[row, size]


def variances(gauge: Floats, first: int, seen: Floats) -> tuple[Floats, Floats]:
    """Return a gauge's least and most variances from some place on. They are the same until a score is lost."""
    has_lost = gauge[_KNOWN, first + len(seen)] <= seen[-1]
    return gauge[_LEAST][first:], gauge[_MOST if has_lost else _LEAST][first:]


def variances_of_many(bet: ClosingBet, values: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Do as `measure` and `variances` from the first item on, for a column of values for each bet."""
    gauge, whole = np.zeros((_LEAST, *values.shape)), slice(None)
    for row, formula in ((_KNOWN, _is_known), (_TOTAL, _known), (_SQUARES, _square)):
        np.cumsum(formula(whole, values[:-1]), axis=0, out=gauge[row, 1:])
    np.maximum.accumulate(_square(whole, values[:-1]), out=gauge[_LARGEST, 1:])
    has_lost = bool(np.isnan(values).any())
    least = _variance(whole, bet, gauge, seen, has_lost, False)
    return least, _variance(whole, bet, gauge, seen, True, True) if has_lost else least


def to_come(at: At, bet: ClosingBet, gains: Floats, least: Floats, most: Floats, count: int, seen: Floats) -> Each:
    """Return the variance of the sum of the items left. The stake is the worst that the lost scores allow."""
    return _capped(bet, where(gains[at] > 0, most[at], least[at])) * (count - seen[at])


def _capped(bet: ClosingBet, variance: Each) -> Each:
    """One arm's scores cannot have a variance above their mean."""
    return bet.weight * variance if bet.low else smaller(bet.weight * variance, bet.least)


def _largest_stake(bet: ClosingBet) -> float:
    return (_MOST_OF_TWO if bet.low else _MOST_OF_ONE) / bet.least


def settled(bet: ClosingBet, wealth: float, level: float, gains: Floats, to_come: Floats, goals: Floats) -> float:
    """Return the wealth after some items: 0 once it is all but lost, and ∞ once it has reached an item's goal."""
    ruin, cap, per_bit, sqrt, log2 = _RUIN * math.exp(-level), _largest_stake(bet), _PER_BIT, math.sqrt, math.log2
    for gain, variance, goal in zip(gains, to_come, goals):  # noqa: B905  Numba takes no `strict`
        stake = sqrt((1.0 - per_bit * log2(wealth)) / variance)
        wealth += wealth * gain * (stake if stake < cap else cap)
        if wealth >= goal:
            return math.inf
        if wealth <= ruin:
            return 0.0
    return wealth


def settled_each(bet: ClosingBet, wealth: Floats, level: float, gain: Floats, to_come: Floats, goal: Floats) -> Floats:
    """Do as `settled` for one item of each of many bets. One that has won or lost gets nothing more."""
    stake = np.minimum(np.sqrt((1.0 - _PER_BIT * np.log2(wealth)) / to_come), _largest_stake(bet))
    after = wealth + wealth * gain * stake
    return np.where(after >= goal, math.inf, np.where(after > _RUIN * math.exp(-level), after, 0.0))


def growth(bet: ClosingBet, wealth: float, sums: Floats, best: float, seen: int, left: int) -> float:
    """Return the most that an item of at most `best` multiplies the wealth by, until so many are `seen` and `left`."""
    deviations = max(sums[2] - sums[1] * sums[1] / max(sums[0], 1.0), _TINY)
    variance = _capped(bet, (deviations + sums[3]) / (seen + 1))
    stake = math.sqrt((1 - _EAGERNESS * math.log(wealth)) / (variance * left))
    return 1 + min(stake, _largest_stake(bet)) * max(best - bet.least, 0.0)
