"""What a result keeps of the trials behind it: which were paid for, which hold others up, and the scores by item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from goodarm.core.arrays import Floats, Ints


class Paid(NamedTuple):
    """What a study ran itself, where other results were recorded or came from a cache."""

    trials: int  # those that gave a result
    recorded: int
    cost: float | None
    spared: float  # the price of the other results


class Gap(NamedTuple):
    """The first item in the order that an arm has no score on, while it has scores on later ones."""

    arm: str
    item: str | int
    trial: int | None  # the id of the pending trial that has the item
    waiting: int


@dataclass(frozen=True)
class ItemScores:
    """The scores at one moment. It shares the ledger's columns, which only grow, and whose closed rows never change."""

    arms: Sequence[int]
    items: Sequence[int]
    statuses: Sequence[int]
    values: Mapping[str | None, Sequence[float]]  # the goal's under None, and each guard's under its name
    scored: tuple[int, ...]  # the statuses of rows that have a score
    rows: int
    pending: list[int]
    ids: Sequence[str] | None  # a table's, which its design does not hold
    contents: Sequence[Any] | None

    def of(self, arm: int, guard: str | None) -> tuple[Ints, Floats]:
        """Return the numbers of the items that an arm has a score on, and those scores."""
        # A slice is a copy. A view of the column itself would keep the live study from appending to it.
        arms, items, statuses, values = (
            np.asarray(column[: self.rows]) for column in (self.arms, self.items, self.statuses, self.values[guard])
        )
        own = (arms == arm) & np.isin(statuses, self.scored)
        own[self.pending] = False
        return items[own], values[own]

    def without_contents(self) -> Self:
        """Return what can be pickled, whatever the items are."""
        return replace(self, contents=None)
