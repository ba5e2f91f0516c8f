"""The bet that aims to win by the last item of a sample, at about O'Brien and Fleming's boundary (docs/items.md)."""

import math
from itertools import repeat
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats

_EAGERNESS = 1.5  # below 2, so that more wealth before an item never leaves less after it
_PER_BIT = _EAGERNESS * math.log(2)  # `log2` takes half the time of `log`
# The most that one item can take. A pair that seldom disagrees must stake nearly all, as a sign test does.
_MOST_OF_ONE, _MOST_OF_TWO = 0.8, 0.98
_RUIN = 1e-9  # of the wealth with which a claim's bets begin
_TINY = 1e-100


class Spread(NamedTuple):
    """The sums behind the variance of some values from `low` to `high`, where a lost one could have been any."""

    low: float
    high: float
    seen: float = 0.0
    known: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    largest: float = 0.0  # of the squares

    def after(self, values: Floats) -> "Variances":
        """Take in more values, of which the lost ones are NaN.

        The squared deviations get the largest square once more, or the largest there can be while all values are 0.
        """
        sums, is_known = np.empty((5, len(values) + 1)), values == values
        sums[:, 0], sums[0, 1:], sums[1, 1:], sums[2, 1:] = self[2:], 1, is_known, np.where(is_known, values, 0)
        sums[3:, 1:] = sums[2, 1:] ** 2
        np.add.accumulate(sums[:4], axis=1, out=sums[:4])
        np.maximum.accumulate(sums[4], out=sums[4])
        seen, known, total, squares, largest = sums[:, :-1]
        mean, widest = total / np.maximum(known, 1), max(self.high, -self.low) ** 2
        deviations = np.maximum(squares - total * mean, _TINY)
        least, most = (deviations + np.where(largest, largest, widest)) / (seen + 1), None
        if known[-1] < seen[-1]:
            lost, reach = seen - known, np.maximum(self.high - mean, mean - self.low)
            most = np.where(lost, (deviations + widest + lost * reach**2) / (seen + 1), least)
            least = np.where(lost, (deviations + largest) / (seen + 1), least)
        return Variances(least, most, Spread(self.low, self.high, *sums[:, -1].tolist()))

    def least_within(self, items: int) -> float:
        """Return a variance that none of the next items will be given less than."""
        deviations = max(self.squares - self.total**2 / max(self.known, 1), _TINY)
        return (deviations + self.largest) / (self.seen + items + 1)


class Variances(NamedTuple):
    """The variance of the values before each of some items: the least, and if any of them is lost, the most."""

    least: Floats
    most: Floats | None
    spread: Spread  # after the last


class ClosingBet:
    """A bet against the mean `least` of values that are not negative. Its `wealth` is a share of the level.

    Args:
        spread: That of the gauge, which stands in for the values and does not depend on `least`.
        weight: The values' variance, as a multiple of the gauge's.
        share: Its part of the wealth with which the claim's bets begin.
    """

    __slots__ = ("_cap", "_least", "_most_variance", "_ruin", "_weight", "spread", "wealth")

    def __init__(self, least: float, spread: Spread, weight: float, share: float, level: float) -> None:
        self._least, self.spread, self._weight = least, spread, weight
        self.wealth, self._ruin = share * math.exp(-level), _RUIN * math.exp(-level)
        # One arm's scores cannot have a variance above their mean.
        most, self._most_variance = (_MOST_OF_TWO, math.inf) if spread.low else (_MOST_OF_ONE, least)
        self._cap = most / least

    def wins(self, values: Floats, variances: Variances, items: slice, left: int, others: Floats | None) -> bool:
        """Bet on the next of the items left. Say whether this wealth and the `others` reached the level at one."""
        wealth, ruin, cap, per_bit, sqrt, log2 = self.wealth, self._ruin, self._cap, _PER_BIT, math.sqrt, math.log2
        if wealth > ruin:
            gains, chosen = values - self._least, variances.least[items]
            if variances.most is not None:  # the stake is the worst that the lost scores allow
                chosen = np.where(gains > 0, variances.most[items], chosen)
            to_come = np.minimum(self._weight * chosen, self._most_variance) * np.arange(left, left - len(gains), -1.0)
            goals = repeat(1.0) if others is None else (1 - others).data
            for gain, variance, goal in zip(gains.data, to_come.data, goals, strict=False):
                stake = sqrt((1.0 - per_bit * log2(wealth)) / variance)
                wealth += wealth * gain * (stake if stake < cap else cap)
                if wealth >= goal:
                    return True
                if wealth <= ruin:
                    wealth = 0.0
                    break
            self.wealth = wealth
        return others is not None and bool(others.max() >= 1)

    def growth(self, best: float, items: int, left: int) -> float:
        """Return the most by which its log wealth can rise on each of the next items, if none exceeds `best`."""
        variance = min(self._weight * self.spread.least_within(items), self._most_variance)
        stake = math.sqrt((1 - _EAGERNESS * math.log(self.wealth)) / (variance * (left - items)))
        return math.log1p(min(stake, self._cap) * max(best - self._least, 0))
