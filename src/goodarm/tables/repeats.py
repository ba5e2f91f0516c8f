"""Several results of one arm on one item."""

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.tables.read import Observations
from goodarm.tables.reducers import pass_at, repeats_needed
from goodarm.wording import counted, plain, quote, setting


def averaged(seen: Observations) -> Observations:
    """Return one result for each arm and item, sorted by both. Without items, nothing changes.

    It is the mean of the repeats, unless the reading says how to `reduce` them. Further columns are always averaged.
    """
    if seen.items is None or not len(seen.arms):
        return seen
    # Summed in the order of their values, repeats round alike however the rows were sorted.
    cells = seen.arms * len(seen.items.ids) + seen.items.numbers
    order = np.lexsort((*seen.columns.values(), seen.times, seen.values, cells))
    values, times = seen.values[order], seen.times[order]
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    repeats, first = np.add.reduceat(times, starts), order[starts]
    way, notes = seen.reduce or "mean", []

    def mean(cells: Floats) -> Floats:
        means: Floats = np.add.reduceat(cells * times, starts) / repeats
        return means.clip(np.minimum.reduceat(cells, starts), np.maximum.reduceat(cells, starts))

    if way != "mean" and seen.sds is not None and not np.isnan(seen.sds).all():
        raise InputError(f"{setting('reduce', way)} needs each repeat's result, and {seen.place} holds summaries.")
    if way == "mean":
        scores = mean(values)
    elif way in ("max", "min"):
        _check_even(seen, way, first, repeats)
        scores = (np.maximum if way == "max" else np.minimum).reduceat(values, starts)
    else:
        scores = _passing(seen, way, first, repeats, np.add.reduceat(times * (values == 1), starts))
    if (repeats > 1).any():
        done = "Averaged the repeats of each item" if way == "mean" else f"Took the {way} of each item's repeats"
        notes.append(f"{done}: {counted(int(times.sum()), 'result')} became {len(starts):,}.")
    return seen._replace(
        arms=seen.arms[first],
        values=scores,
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
        reduce=None,
    )


def for_a_study(seen: Observations, outcome: Outcome) -> Observations:
    """Reduce repeats if the reading says how. A study's outcome and its weights were settled when it was made."""
    if seen.weights is not None:
        raise InputError(
            f"A study's weights are settled when it is made, and a file cannot change them. Leave out "
            f"{setting('weight_column')} and {setting('macro')}, and list that column in {setting('ignore')}."
        )
    if (way := seen.reduce) is None:
        return seen
    seen = averaged(seen)
    for at in np.flatnonzero(~outcome.accepts(seen.values))[:1].tolist():
        raise InputError(
            f"{seen.place}: the {way} of {_whose(seen, at)} is {plain(seen.values[at])}, and this study takes passes "
            f"and fails. Record it in a study made with {setting('bounded', (0, 1))}."
        )
    return seen


def _whose(seen: Observations, at: int) -> str:
    assert seen.items is not None
    return f"{quote(seen.names[seen.arms[at]])} on the item {quote(seen.items.ids[seen.items.numbers[at]])}"


def _check_even(seen: Observations, way: str, first: Ints, repeats: Ints) -> None:
    """More tries give a higher best and a lower worst, whatever the arm."""
    assert seen.items is not None
    items, most = seen.items.numbers[first], np.zeros(len(seen.items.ids), np.int64)
    np.maximum.at(most, items, repeats)
    for at in np.flatnonzero(repeats < most[items])[:1].tolist():
        raise InputError(
            f"{seen.place} has {counted(int(repeats[at]), 'result')} of {_whose(seen, first[at])}, and "
            f"{most[items[at]]:,} of another arm, so their {way} is no fair comparison. Give each arm as many, or "
            f"give empty results a value with {setting('blanks')}."
        )


def _passing(seen: Observations, way: str, first: Ints, repeats: Ints, passes: Ints) -> Floats:
    for at in np.flatnonzero((seen.values != 0) & (seen.values != 1))[:1].tolist():
        raise InputError(
            f"{seen.place}, row {seen.rows[at]}: the result is {plain(seen.values[at])}, and {way} counts passes and "
            f"fails. Give each as 1 or 0, or use {setting('reduce', 'max')}."
        )
    if repeats[at := int(repeats.argmin())] < (needed := repeats_needed(way)):
        raise InputError(
            f"{seen.place} has {counted(int(repeats[at]), 'result')} of {_whose(seen, first[at])}, and {way} needs "
            f"{needed:,}. Run more repeats, or give {setting('reduce', f'pass@{repeats[at]}')}."
        )
    kinds, own = np.unique(np.column_stack((repeats, passes)), axis=0, return_inverse=True)
    return np.array([pass_at(needed, *kind) for kind in kinds.tolist()])[own.ravel()]
