"""A study's earlier states, from which a correction replays only the log's end.

A checkpoint holds no rows of the ledger. A row stays as it is once it is settled, so any later ledger has them.
"""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Ints
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState

_MOST, _FEWEST = 24, 3
_BYTES = 16  # that all checkpoints together may take for each entry and row


def packed(notes: object, arrays: Sequence[NDArray[Any]]) -> bytes:
    """Return a line of JSON, and then the arrays' bytes, unless all are 0. NumPy's archives are far slower."""
    parts = [data if np.frombuffer(data := array.tobytes(), np.uint8).any() else b"" for array in arrays]
    layout = [(array.dtype.str, array.shape, bool(part)) for array, part in zip(arrays, parts, strict=True)]
    return b"".join([json.dumps([notes, layout]).encode(), b"\n", *parts])


def unpacked(data: bytes) -> tuple[Any, list[NDArray[Any]]]:
    """Return the notes and the arrays that were packed."""
    notes, layout = json.loads(data[: (start := data.index(b"\n") + 1)])
    arrays = []
    for kind, shape, is_stored in layout:
        arrays.append(array := np.zeros(shape, kind))
        if is_stored:
            array[...] = np.frombuffer(data, kind, math.prod(shape), start).reshape(shape)
            start += array.nbytes
    return notes, arrays


class Checkpoint(NamedTuple):
    """A state after `length` entries, when its ledger had that many `rows`."""

    length: int
    rows: int
    pending: Ints
    data: bytes

    @classmethod
    def of(cls, state: StudyState, length: int) -> "Checkpoint":
        return cls(length, len(state.ledger), np.array(state.ledger.pending(), np.int64), packed(*state.saved()))

    @property
    def size(self) -> int:
        """Its entries and rows, which measure the work of replaying them."""
        return self.length + self.rows

    def precedes(self, position: float, ids: Ints) -> bool:
        """Say whether it has taken in no entry from this position on, and no result with one of these ids."""
        return self.length <= position and bool(np.isin(ids[ids <= self.rows] - 1, self.pending).all())

    def restored(self, settings: Settings, columns: Sequence[Any]) -> StudyState:
        """Return the state, given the columns of its own ledger or a later one."""
        state = StudyState.loaded(settings, *unpacked(self.data))
        state.ledger.fill(columns, self.rows, self.pending.tolist())
        return state


def thin(kept: list[Checkpoint]) -> None:
    """Drop those that leave the smallest gap for their age, so that a correction's cost stays in step with its age."""
    now = kept[-1].size
    while len(kept) > _MOST or (len(kept) > _FEWEST and sum(len(each.data) for each in kept) > _BYTES * now):
        sizes = [0, *(each.size for each in kept)]
        del kept[min(range(len(kept) - 1), key=lambda at: (sizes[at + 2] - sizes[at]) / (now - sizes[at + 1]))]
