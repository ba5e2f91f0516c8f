"""Every trial of a study, and the order in which results count towards the proof."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Flags, Ints
from goodarm.core.records import SD, Records

PENDING, TOLD, RECORDED, FAILED, CANCELLED, DROPPED, REPLACED, UNDONE = range(8)
STATUS_NAMES = ("pending", "told", "recorded", "failed", "cancelled", "dropped", "replaced", "undone")
# What a recorded result has in place of an index, if it stands alone and if it is one of a row of counts.
_ALONE, _COUNT = -1, -2
_PLAIN, _BY_NUMBER = ("trials_with", "asked", "batches", "_last_batch", "_held"), ("blanks", "sds", "next_index")


class Ledger:
    """A row for each trial or recorded result. Row i has id i + 1.

    Successes often come back sooner than failures, so a result waits in its queue for all that were asked before it.
    Claims about one arm have a queue for each arm. Those about two multiply evidence across arms, and have one queue.
    In `blocks`, a result also waits for the rest of its block.
    """

    def __init__(self, columns: Sequence[str], *, one_queue: bool, blocks: bool = False) -> None:
        self.one_queue, self._blocks = one_queue, blocks
        self._held: list[int] = []  # the results of an incomplete block that have left its queue
        self.arms, self.statuses = array("i"), array("b")
        self.values, self.times, self.indices, self.strata = array("d"), array("q"), array("q"), array("i")
        self.batch_of = array("i")  # trials that were run together have one number, which grows with time
        self.columns = {name: array("d") for name in columns}
        self.blanks: Counter[int] = Counter()  # each arm's empty cells in the files that were recorded
        self.sds: dict[int, float] = {}  # of the rows that are summaries, whose values are means
        self.queues: defaultdict[int, deque[int]] = defaultdict(deque)  # each begins with a pending row
        self.next_index: defaultdict[int, int] = defaultdict(int)
        self.trials_with = [0] * len(STATUS_NAMES)
        self.asked = self.batches = self._last_batch = 0

    def __len__(self) -> int:
        return len(self.arms)

    @property
    def arrays(self) -> "tuple[array[Any], ...]":
        """The arrays that have an entry for each row."""
        own = self.arms, self.statuses, self.values, self.times, self.indices, self.strata, self.batch_of
        return *own, *self.columns.values()

    def saved(self) -> dict[str, Any]:
        """Return all but its rows, as notes for JSON."""
        notes = {name: getattr(self, name) for name in _PLAIN}
        notes |= {name: list(getattr(self, name).items()) for name in _BY_NUMBER}
        return notes | {"queues": [(name, list(queue)) for name, queue in self.queues.items()]}

    def load(self, notes: dict[str, Any]) -> None:
        """Take over what was saved."""
        vars(self).update({name: notes[name] for name in _PLAIN})
        for name in _BY_NUMBER:
            getattr(self, name).update(dict(notes[name]))
        self.queues.update((name, deque(queue)) for name, queue in notes["queues"])

    def fill(self, arrays: Sequence[Any], rows: int, pending: Iterable[int]) -> None:
        """Take the first rows from the `arrays` of a later ledger, as they were while these were `pending`."""
        for own, later in zip(self.arrays, arrays, strict=True):
            own.frombytes(memoryview(later)[:rows].tobytes())
        for row in pending:
            self.statuses[row], self.values[row] = PENDING, 0.0
            for column in self.columns.values():
                column[row] = math.nan

    @property
    def results(self) -> int:
        """How many results there are."""
        return self.trials_with[TOLD] + self.trials_with[RECORDED]

    @property
    def pending_count(self) -> int:
        """How many trials are pending."""
        return self.trials_with[PENDING]

    def open(self, arm: int, stratum: int, *, joins: bool) -> int:
        """Add a pending trial, which begins a batch or `joins` the last. Return its row."""
        row, index = len(self.arms), self.next_index[arm]
        self.arms.append(arm)
        self.statuses.append(PENDING)
        self.values.append(0.0)
        self.times.append(1)
        self.indices.append(index)
        self.strata.append(stratum)
        self._last_batch += not joins
        self.batch_of.append(self._last_batch)
        for name in self.columns:
            self.columns[name].append(math.nan)
        self.next_index[arm] = index + 1
        self.trials_with[PENDING] += 1
        self.asked += 1
        self.queues[0 if self.one_queue else arm].append(row)
        return row

    def settle(self, row: int, status: int, value: float) -> None:
        """Close a pending trial."""
        self.statuses[row], self.values[row] = status, value
        self.trials_with[PENDING] -= 1
        self.trials_with[status] += 1

    def release(self, arms: Sequence[int]) -> list[int]:
        """Return the rows whose results no longer wait in these arms' queues."""
        rows = []
        for name in (0,) if self.one_queue else arms if len(arms) == 1 else set(arms):
            queue = self.queues[name]
            while queue and self.statuses[queue[0]] != PENDING:
                row = queue.popleft()
                if self.statuses[row] in (TOLD, RECORDED):
                    rows.append(row)
            if not queue:
                del self.queues[name]
        if self._blocks:
            self._held += rows
            open_block = self.strata[self.queues[0][0]] if self.queues else math.inf
            whole = bisect_left(self._held, open_block, key=self.strata.__getitem__)
            rows, self._held[:whole] = self._held[:whole], []
        return rows

    def cut(self, rows: Sequence[int], results: float) -> int:
        """Return how many of these rows hold that many results. Recorded ones have no order, and stay together."""
        for place, row in enumerate(rows if results < math.inf else ()):
            if results <= 0 and place and (self.statuses[row] == TOLD or self.statuses[rows[place - 1]] == TOLD):
                return place
            results -= self.times[row]
        return len(rows)

    def columns_of(self, row: int) -> dict[str, float]:
        """Return a row's further columns."""
        return {name: column[row] for name, column in self.columns.items()}

    def is_count(self, row: int) -> bool:
        """Say whether a row is a count, such as a day's successes, and not one result."""
        return self.indices[row] == _COUNT

    def record(self, results: Records, batches: Ints, statuses: Ints, *, counts: bool) -> Flags:
        """Add results that nobody asked for. Return which of them must wait."""
        (arms, values, times, strata, columns), first, kept = results, len(self.arms), statuses == RECORDED
        for name, column in self.columns.items():
            self._extend(column, columns[name])
        if SD in columns:
            self.sds.update((row, sd) for row, sd in enumerate(columns[SD].tolist(), first) if not math.isnan(sd))
        self._extend(self.arms, arms)
        self._extend(self.statuses, statuses)
        self._extend(self.values, values)
        self._extend(self.times, times)
        self._extend(self.strata, strata)
        self._extend(self.batch_of, batches := batches + self._last_batch + 1)
        self._last_batch = int(batches.max(initial=self._last_batch))
        self._extend(self.indices, np.where(counts | (times > 1), _COUNT, _ALONE))
        for status in np.flatnonzero(np.bincount(statuses)).tolist():
            self.trials_with[status] += int(times[statuses == status].sum())
        totals = np.bincount(arms, times)
        for arm in np.flatnonzero(totals).tolist():
            self.next_index[arm] += int(totals[arm])
        waits: Flags = kept & (bool(self.queues) if self.one_queue else np.isin(arms, list(self.queues)))
        for offset in np.flatnonzero(waits).tolist():
            self.queues[0 if self.one_queue else int(arms[offset])].append(first + offset)
        return waits

    @staticmethod
    def _extend(column: "array[Any]", values: NDArray[Any]) -> None:
        column.frombytes(values.astype(column.typecode).tobytes())

    def records(self, rows: Sequence[int]) -> Records:
        """Return these rows' results."""
        columns = {name: [column[row] for row in rows] for name, column in self.columns.items()}
        if self.sds:
            columns[SD] = [self.sds.get(row, math.nan) for row in rows]
        arms, values, times, strata = (
            [field[row] for row in rows] for field in (self.arms, self.values, self.times, self.strata)
        )
        return Records.of(arms, values, times, strata, columns)

    def pending(self) -> list[int]:
        """Return the pending rows, oldest first."""
        return sorted(row for queue in self.queues.values() for row in queue if self.statuses[row] == PENDING)

    def blocking(self) -> list[int]:
        """Return the first pending row of each queue in which a result waits."""
        held = (queue for queue in self.queues.values() if any(self.statuses[row] in (TOLD, RECORDED) for row in queue))
        return sorted(queue[0] for queue in (self.queues.values() if self._held else held))

    def held_up(self) -> dict[int, int]:
        """Return how many results wait for each pending row, leaving out those that none waits for."""
        held: dict[int, int] = {}
        for queue in self.queues.values():
            rows, later = [*self._held, *queue], 0
            # A result waits for the rows before it, and in blocks for the rest of its own block too.
            for _, group in groupby(reversed(rows), self.strata.__getitem__ if self._blocks else None):
                together = list(group)
                later += sum(self.times[row] for row in together if self.statuses[row] in (TOLD, RECORDED))
                held |= {row: later for row in together if later and self.statuses[row] == PENDING}
        return held

    def waits(self) -> list[tuple[list[int], list[int]]]:
        """Return, for each queue in which results wait, their rows and the pending rows that they wait for."""
        held_up, waits = self.held_up(), []
        for queue in self.queues.values():
            if pending := [row for row in queue if row in held_up]:
                waits.append(
                    ([row for row in (*self._held, *queue) if self.statuses[row] in (TOLD, RECORDED)], pending)
                )
        return sorted(waits)

    def waiting(self) -> int:
        """Return how many results wait."""
        rows = (row for queue in (self._held, *self.queues.values()) for row in queue)
        return sum(self.times[row] for row in rows if self.statuses[row] in (TOLD, RECORDED))

    def held_items(self) -> tuple[Ints, Ints]:
        """Return the rows in which an arm has met an item or is meeting it, and for each a number of the two."""
        statuses, is_trial = np.array(self.statuses), np.array(self.indices) >= 0
        rows = np.flatnonzero(np.isin(statuses, (PENDING, TOLD, RECORDED, FAILED)) | (is_trial & (statuses == DROPPED)))
        return rows, np.array(self.arms, np.int64)[rows] << 32 | np.array(self.strata)[rows]

    def doubled(self) -> list[tuple[int, int]]:
        """Return the pairs of rows that hold one arm's one item. There must be none."""
        rows, cells = self.held_items()
        order = np.argsort(cells, kind="stable")
        again = np.flatnonzero(np.diff(cells[order]) == 0)
        return list(zip(rows[order[again]].tolist(), rows[order[again + 1]].tolist(), strict=True))

    def results_of(self, arm: int) -> tuple[int, float | None]:
        """Return the number and the mean of an arm's results."""
        own = (np.array(self.arms) == arm) & np.isin(self.statuses, (TOLD, RECORDED))
        times = np.array(self.times)[own]
        shares = np.ldexp(times, -int(times.sum()).bit_length())  # exact, and too small to make a sum overflow
        return int(times.sum()), float(np.average(np.array(self.values)[own], weights=shares)) if own.any() else None
