"""The schedule of a set of items, which all arms go through in one order."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem, first_place
from goodarm.core.records import Records
from goodarm.core.tally import Tally
from goodarm.designs.schedule import Schedule


class ItemOrder(Schedule):
    """An arm's *front* is the first place in the order that it has not taken. It counts places from its own first."""

    def __init__(self, problem: Problem, order: Ints) -> None:
        self.problem, self._order, self._places = problem, order, np.argsort(order)
        self.fronts, self._firsts = np.zeros(problem.arms, np.int64), first_place(problem.stagger, problem.positions)
        self._ahead: set[tuple[int, int]] = set()  # the places that arms have taken beyond their fronts
        # When a cancellation is undone, the trials that had its item meanwhile hold it too, until they are cancelled.
        self._shared: list[tuple[int, int]] = []

    def furthest_behind(self, tally: Tally) -> int:
        return int(self.fronts.argmin())

    def open(self, slot: int, index: int, batch: int) -> int:
        place = self.fronts.item(slot)
        self.shown = max(self.shown, place + 1)
        self._take(slot, place)
        return self._order.item((place + self._firsts.item(slot)) % len(self._order))

    def reopen(self, slot: int, stratum: int) -> bool:
        place = self.places(slot, stratum)
        self.shown = max(self.shown, place + 1)
        if slot != NO_ARM and not (is_new := self._take(slot, place)):
            self._shared.append((slot, place))
        return slot != NO_ARM and is_new

    def _take(self, slot: int, place: int) -> bool:
        front = self.fronts.item(slot)
        if place < front or (slot, place) in self._ahead:
            return False
        if place == front:
            front += 1
        else:
            self._ahead.add((slot, place))
        while (slot, front) in self._ahead:
            self._ahead.remove((slot, front))
            front += 1
        self.fronts[slot] = front
        return True

    def free(self, slot: int, stratum: int) -> bool:
        place, front = self.places(slot, stratum), self.fronts.item(slot)
        if (slot, place) in self._shared:
            self._shared.remove((slot, place))
            return False
        self._ahead.update((slot, later) for later in range(place + 1, front))
        self._ahead.discard((slot, place))
        self.fronts[slot] = min(front, place)
        return True

    def record(self, results: Records) -> None:
        for slot, place in zip(results.arms.tolist(), self.places(results.arms, results.strata).tolist(), strict=True):
            self._take(slot, place)

    def is_taken(self, slot: int, stratum: int) -> bool:
        place = self.places(slot, stratum)
        return place < self.fronts.item(slot) or (slot, place) in self._ahead

    def places(self, slots: Any, strata: Any) -> Any:
        if isinstance(strata, int):
            return (self._places.item(strata) - self._firsts.item(slots)) % len(self._order)
        return (self._places[strata] - self._firsts[slots]) % len(self._order)

    def saved(self) -> Sequence[NDArray[Any]]:
        cells = (np.array(list(each), np.int64).reshape(-1, 2) for each in (self._ahead, self._shared))
        return self.fronts, *cells, np.array(self.shown)

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        fronts, ahead, shared, shown = saved
        self._shared = list(map(tuple, shared.tolist()))
        self.fronts[: len(fronts)], self._ahead, self.shown = fronts, set(map(tuple, ahead.tolist())), int(shown)

    def copy(self) -> Self:
        twin = super().copy()
        twin.fronts, twin._ahead, twin._shared = self.fronts.copy(), set(self._ahead), list(self._shared)
        return twin
