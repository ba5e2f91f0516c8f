"""Several results of one arm on one item."""

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.tables.read import Observations
from goodarm.wording import counted


def averaged(seen: Observations) -> Observations:
    """Return one result for each arm and item, sorted by both. Without items, nothing changes."""
    if seen.items is None or not len(seen.arms):
        return seen
    # Summed in the order of their values, repeats round alike however the rows were sorted.
    cells = seen.arms * len(seen.items.ids) + seen.items.numbers
    order = np.lexsort((*seen.columns.values(), seen.times, seen.values, cells))
    values, times = seen.values[order], seen.times[order]
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    repeats, first = np.add.reduceat(times, starts), order[starts]
    notes = []

    def mean(cells: Floats) -> Floats:
        means: Floats = np.add.reduceat(cells * times, starts) / repeats
        return means.clip(np.minimum.reduceat(cells, starts), np.maximum.reduceat(cells, starts))

    if (repeats > 1).any():
        notes.append(
            f"Averaged the repeats of each item: {counted(int(times.sum()), 'result')} became {len(starts):,}."
        )
    return seen._replace(
        arms=seen.arms[first],
        values=mean(values),
        columns={name: mean(cells[order]) for name, cells in seen.columns.items()},
        times=np.ones_like(first),
        rows=seen.rows[first],
        items=seen.items._replace(numbers=seen.items.numbers[first]),
        notes=[*seen.notes, *notes],
        counts=False,
        sds=None,
        keys=None,
        extra={},
        periods=None,
        timing={},
    )
