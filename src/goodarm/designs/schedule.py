"""Who meets what, in one live study."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.core.tally import Tally


class Schedule:
    """Hands out strata. Arms go by their slots. This one keeps nothing."""

    fronts: Ints = np.zeros(0, np.int64)  # where each arm stands, if the strata have an order
    shown = 0  # how many strata have been given away, where a new arm could be fitted to them

    def __init__(self, problem: Problem, stratum: Callable[[int, int], int]) -> None:
        self.problem, self._stratum = problem, stratum

    def furthest_behind(self, tally: Tally) -> int:
        """Return the arm that has got least far."""
        return int(tally.counts.argmin())

    def open(self, slot: int, index: int, batch: int) -> int:
        """Return the stratum of a new trial, given its number within its arm and its batch's."""
        return self._stratum(index, batch)

    def reopen(self, slot: int, stratum: int) -> bool:
        """Take note of a trial that was opened earlier, or of none for a retired arm. Say whether it counts."""
        return True

    def free(self, slot: int, stratum: int) -> bool:
        """Take back a trial that will have no result. Say whether it counted."""
        return True

    def record(self, results: Records) -> None:
        """Take note of results that nobody asked for."""

    def is_taken(self, slot: int, stratum: int) -> bool:
        """Say whether an arm may not meet a stratum, as it has done so or is doing it now."""
        return False

    def places(self, slots: Any, strata: Any) -> Any:
        """Return a stratum, or each in an array, as the evidence knows it."""
        return strata

    def saved(self) -> Sequence[NDArray[Any]]:
        """Return all that it has noted, for `load`."""
        return ()

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        """Take over what a schedule of these arms, or of the first of them, has saved."""

    def copy(self) -> Self:
        """Return a schedule that later trials leave alone."""
        return copy.copy(self)
