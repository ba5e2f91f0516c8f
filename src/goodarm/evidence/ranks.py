"""An arm's results in order, and the claims about a quantile that follow from counting them."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Self, TypeAlias

import numpy as np

from goodarm.core.arrays import Floats, Ints

_FEWEST_RECENT = 256
_ROUNDING = 1e-15  # of a margin's arithmetic. Numbers that differ by less are a tie

# The evidence that a quantile lies beyond a cut, given how many results do not. It never grows with that count.
Score: TypeAlias = Callable[[int], float]


class Ranks:
    """Sorted results. The latest wait in a short list, and the long arrays are replaced and never changed."""

    def __init__(self) -> None:
        self.count = self.lost = 0  # a lost result counts against every claim
        self._recent: list[float] = []
        self._set(np.zeros(0), np.zeros(1, np.int64))

    def _set(self, values: Floats, totals: Ints) -> None:
        self._values, self._totals = values, totals  # the distinct values, and how many results lie before each

    def copy(self) -> Self:
        """Return ranks that later results leave alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _recent=self._recent.copy())
        return twin

    def add(self, value: float) -> None:
        """Take in one result."""
        insort(self._recent, value)
        self.count += 1
        if len(self._recent) > _FEWEST_RECENT + len(self._values) // 64:
            self._merge(np.zeros(0), np.zeros(0, np.int64))

    def add_many(self, values: Floats, times: Ints) -> None:
        """Take in results, each of which occurred so many `times`."""
        if len(values) <= _FEWEST_RECENT and times.sum() <= _FEWEST_RECENT:
            for value in np.repeat(values, times).tolist():
                self.add(value)
        else:
            self._merge(values, times)

    def listed(self) -> tuple[Floats, Ints]:
        """Return the results, in no order, and how often each occurred."""
        return np.append(self._values, self._recent), np.append(np.diff(self._totals), np.ones(len(self._recent), int))

    def _merge(self, values: Floats, times: Ints) -> None:
        values, times = (np.concatenate(both) for both in zip(self.listed(), (values, times), strict=True))
        order = np.argsort(values, kind="stable")
        values, totals = values[order], np.cumsum(times[order])
        is_last = np.append(values[1:] != values[:-1], True)
        self._set(values[is_last], np.append(0, totals[is_last]))
        self.count, self._recent = int(totals[-1]), []

    @property
    def size(self) -> int:
        """The number of results, with the lost ones."""
        return self.count + self.lost

    def up_to(self, cut: float, *, inclusive: bool = True) -> int:
        """Count the results that lie below a cut, or on it."""
        place = bisect_right if inclusive else bisect_left
        return self._totals.item(place(self._values.data, cut)) + place(self._recent, cut)

    def at(self, rank: int) -> float:
        """Return the result of a rank, from 1 for the lowest. Beyond the results it is infinite."""
        if not 1 <= rank <= self.count:
            return math.copysign(math.inf, rank - 1)
        recent, values, totals = self._recent, self._values.data, self._totals.data
        if not len(values):
            return recent[rank - 1]
        before = bisect_left(range(len(recent)), rank, key=lambda at: totals[bisect_right(values, recent[at])] + at + 1)
        place = bisect_left(totals, rank - before) - 1
        return min(
            values[place] if place < len(values) else math.inf, recent[before] if before < len(recent) else math.inf
        )

    def lower_bound(self, score: Score, level: float) -> float:
        """Return the least cut that the quantile is not proven to exceed."""
        return self.at(_first_short(score, level, self))

    def upper_bound(self, score: Score, level: float) -> float:
        """Return the largest cut that the quantile is not proven to lie below."""
        return self.at(self.count + 1 - _first_short(score, level, self))


def _first_short(score: Score, level: float, ranks: Ranks) -> int:
    return bisect_left(range(ranks.count + 1), True, key=lambda count: score(count + ranks.lost) < level)


def is_less(lower: float, higher: float, margin: float, *, or_equal: bool) -> bool:
    """Say whether lower < higher + margin, where a difference that rounding could make is a tie."""
    if math.isinf(lower) or math.isinf(higher):
        return lower < higher
    slack = _ROUNDING * (abs(higher) + abs(margin))
    return lower <= higher + margin + slack if or_equal else lower < higher + margin - slack


def rejects_every_cut(
    first: tuple[Ranks, Score],
    second: tuple[Ranks, Score],
    line: tuple[float, float],
    level: float,
    *,
    or_equal: bool,
) -> bool:
    """Say whether Q_second < r·Q_first + b is proven, for a `line` of r > 0 and b (Howard and Ramdas).

    At every cut c, the scores against Q_first ≤ c and against Q_second ≥ r·c + b must add up to the level. The first
    falls with c and the second rises, so the ends of a stretch of ranks bound all within it.
    """
    (above, above_score), (below, below_score), (ratio, offset) = first, second, line

    def other_score(rank: int) -> float:
        if not rank:
            return below_score(below.size)
        cut = ratio * above.at(rank)
        slack = _ROUNDING * (abs(cut) + abs(offset))
        return below_score(below.size - below.up_to(cut + offset + (slack if or_equal else -slack), inclusive=or_equal))

    start = other_score(0)
    if above_score(above.lost) + start < level:
        return False
    stretches = [(above_score(above.size) + start, 0, above.count, start)]
    while stretches and stretches[0][0] < level:
        _, low, high, at_low = heappop(stretches)
        middle = (low + high + 1) // 2
        at_middle = other_score(middle)
        if above_score(middle + above.lost) + at_middle < level:
            return False
        if middle - 1 > low:
            heappush(stretches, (above_score(middle - 1 + above.lost) + at_low, low, middle - 1, at_low))
        if high > middle:
            heappush(stretches, (above_score(high + above.lost) + at_middle, middle, high, at_middle))
    return True
