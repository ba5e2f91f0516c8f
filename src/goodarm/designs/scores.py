"""What each arm has scored on a set of items. Memory grows with the results, and not with the grid."""

import copy
import math
from array import array
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints

LOST = math.nan  # the score of an item whose trial failed
_NOTHING, _NO_PLACES = np.zeros((2, 1)), np.zeros(0, np.int64)


class Scores:
    """An item goes by its place in the seeded order. An arm's *run* is its scores up to its first place without one.

    Attributes:
        reached: The length of each arm's run.
        known, sums, squares: The number, sum and sum of squares of all its scores, within its run or beyond it.
        lost: How many of its items have no score, and will get none.
    """

    def __init__(self, arms: int, items: int) -> None:
        self.items = items
        self.reached, self.known, self.lost = (array("q", [0]) * arms for _ in range(3))
        self.sums, self.squares, self._surplus = (array("d", [0.0]) * arms for _ in range(3))
        self._runs: dict[int, Floats] = {}  # a row of scores, and one of the sums before each place
        self._ahead: dict[tuple[int, int], float] = {}
        self.longest = 0  # the first of the arms with the longest run

    def has(self, arm: int, place: int) -> bool:
        """Say whether an item is scored or lost."""
        return place < self.reached[arm] or (arm, place) in self._ahead

    def add(self, arm: int, places: Sequence[int], values: Sequence[float]) -> None:
        """Take in an arm's scores. Only an item's first counts."""
        for place, value in zip(places, values, strict=True):
            if self.has(arm, place):
                continue
            self._ahead[arm, place] = value
            if math.isnan(value):
                self.lost[arm] += 1
                continue
            self.known[arm] += 1
            self.squares[arm] += value * value
            # A plain sum of a million scores drifts far enough to break a tie (Kahan).
            before, added = self.sums[arm], value - self._surplus[arm]
            self.sums[arm] = after = before + added
            self._surplus[arm] = (after - before) - added
        run, end = self._runs.get(arm, _NOTHING), self.reached[arm]
        while (score := self._ahead.pop((arm, end), None)) is not None:
            if end + 1 == run.shape[1]:
                run = self._runs[arm] = np.hstack((run, np.zeros((2, end + 8))))
            run[0, end], run[1, end + 1] = score, run.item(1, end) + (0.5 if math.isnan(score) else score)
            end += 1
        self.reached[arm] = end
        if (end, -arm) > (self.reached[self.longest], -self.longest):
            self.longest = arm

    def shared(self, first: int, second: int) -> int:
        """Return on how many items two arms can be compared, lost ones included."""
        return min(self.reached[first], self.reached[second])

    def paired(self, first: int, second: int, start: int = 0, end: int | None = None) -> tuple[Floats, Floats]:
        """Return two arms' scores on those items, or on a stretch of them."""
        end = self.shared(first, second) if end is None else end
        return self._runs.get(first, _NOTHING)[0, start:end], self._runs.get(second, _NOTHING)[0, start:end]

    def luck(self, arm: int) -> float:
        """Return how much an arm's sum owes to easy items, as the arm with the longest run found them."""
        run, reached, length = self._runs.get(self.longest, _NOTHING), self.reached[arm], self.reached[self.longest]
        return run.item(1, reached) - reached * (run.item(1, length) / max(length, 1))

    def lucks(self, arms: int) -> Floats:
        """Return the `luck` of that many arms."""
        reached, length = np.frombuffer(self.reached, np.int64, arms), self.reached[self.longest]
        sums = self._runs.get(self.longest, _NOTHING)[1]
        lucks: Floats = sums[reached] - reached * (sums.item(length) / max(length, 1))
        return lucks

    def saved(self) -> tuple[NDArray[Any], ...]:
        """Return all the scores, for `load`."""
        runs = [self._runs[arm][0, : self.reached[arm]] for arm in sorted(self._runs)]
        ahead = np.array([(*cell, score) for cell, score in self._ahead.items()]).reshape(-1, 3)
        return np.concatenate([np.zeros(0), *runs]), ahead, *map(np.array, self._counts)

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        """Take over scores that were saved."""
        scores, ahead, *counts = saved
        for own, kept in zip(self._counts, counts, strict=True):
            np.asarray(own)[:] = kept
        self._ahead = {(int(arm), int(place)): score for arm, place, score in ahead.tolist()}
        arms, self.longest = np.flatnonzero(counts[0]), int(counts[0].argmax())
        for arm, run in zip(arms.tolist(), np.split(scores, np.cumsum(counts[0][arms])), strict=False):
            self._runs[arm] = np.array([np.append(run, 0), np.append(0, np.nan_to_num(run, nan=0.5).cumsum())])

    @property
    def _counts(self) -> "tuple[array[Any], ...]":
        return self.reached, self.known, self.lost, self.sums, self.squares, self._surplus

    def copy(self) -> Self:
        """Return scores that later ones leave alone. A run only grows, so it is shared."""
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(part) for name, part in vars(self).items()})
        return twin


class TableScores(Scores):
    """The scores of a finished table, where any item may be missing. Two arms are compared on all that both have."""

    def __init__(self, arms: int, items: int) -> None:
        super().__init__(arms, items)
        self._places: dict[int, Ints] = {}
        self._values: dict[int, Floats] = {}

    def has(self, arm: int, place: int) -> bool:
        places = self._places.get(arm, _NO_PLACES)
        at = places.searchsorted(place)
        return bool(at < len(places) and places[at] == place)

    def add(self, arm: int, places: Sequence[int], values: Sequence[float]) -> None:
        """Take in all of an arm's scores, one for each item."""
        order = np.argsort(places)
        self._places[arm], own = np.array(places)[order], np.array(values)[order]
        self._values[arm] = own
        self.known[arm], self.sums[arm], self.squares[arm] = len(own), math.fsum(values), own @ own
        self.longest = int(np.argmax(self.known))

    def shared(self, first: int, second: int) -> int:
        return len(self.paired(first, second)[0])

    def paired(self, first: int, second: int, start: int = 0, end: int | None = None) -> tuple[Floats, Floats]:
        if first not in self._places or second not in self._places:
            return np.zeros(0), np.zeros(0)
        one, other = self._values[first], self._values[second]
        if first != second and len(one) + len(other) < 2 * self.items:
            _, own, others = np.intersect1d(self._places[first], self._places[second], True, True)
            one, other = one[own], other[others]
        return one[start:end], other[start:end]

    def luck(self, arm: int) -> float:
        mean = self.sums[self.longest] / max(self.known[self.longest], 1)
        return float(np.sum(self.paired(arm, self.longest)[1] - mean))

    def lucks(self, arms: int) -> Floats:
        return np.array([self.luck(arm) for arm in range(arms)])
