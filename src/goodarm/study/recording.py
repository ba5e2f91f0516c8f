"""Recording a file of results that nobody asked for, with no result counted twice."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goodarm.core.problem import Ints
from goodarm.errors import InputError
from goodarm.storage import Entry
from goodarm.study import entries
from goodarm.study.drift import uneven_shares
from goodarm.study.journal import Journal
from goodarm.study.keys import Files, unknown_keys
from goodarm.study.receipt import Receipt
from goodarm.study.state import State
from goodarm.tables import Observations
from goodarm.tables.grid import looks

# A file that begins with all of an earlier one has grown from it. With fewer rows than this, and nothing but arms and
# values to go by, that could be chance.
_TELLING_ROWS = 10


def record_observations(journal: Journal, seen: Observations) -> Receipt:
    """Record what is new in a file, as one batch."""
    if any(journal.header.mark in cells for cells in seen.extra.values()):
        raise InputError(
            f"{seen.place} holds this study's own trials, which would then count twice. Tell it as a sheet "
            "(tell --file), or put the other results in a file of their own. Nothing was recorded."
        )
    cautions = uneven_shares(seen)

    def recording(state: State) -> Entry | None:
        arms = _study_arms(state, seen)
        earlier = list(_earlier_files(journal.history()[1]))
        new = unknown_keys(state, seen, earlier) & ~_repeats(seen, arms, earlier)
        if not new.any():
            return None
        rows = np.flatnonzero(new).tolist()
        entry: Entry = {"kind": "record", "file": seen.place, "arms": arms[new], "values": seen.values[new]}
        entry["extra"] = {name: [cells[row] for row in rows] for name, cells in seen.extra.items()}
        if (seen.times != 1).any():
            entry["times"] = seen.times[new]
        if seen.counts:
            entry["rows"] = seen.rows[new]
        if seen.keys is not None:
            entry["key_columns"], entry["keys"] = seen.key_columns, [seen.keys[row] for row in rows]
        if cautions:
            entry["cautions"] = cautions
        return entry

    entry: Any = journal.write(recording)
    added = 0 if entry is None else int(entry["times"].sum()) if "times" in entry else len(entry["arms"])
    notes = [*seen.notes, *cautions]
    return Receipt(added=added, known=int(seen.times.sum()) - added, empty=seen.missing, notes=notes)


def _study_arms(state: State, seen: Observations) -> Ints:
    alike: dict[str, int] = {}
    for name, arm in state.numbers.items():
        shown = looks(name)
        alike[shown] = -1 if shown in alike else arm
    by_name = [state.numbers.get(name, alike.get(looks(name), -1)) for name in seen.names]
    numbers = np.array(by_name, np.int64)[seen.arms]
    for first in np.flatnonzero(numbers < 0)[:1]:
        with entries.nothing_recorded(f"{seen.place}, row {seen.rows[first]}: "):
            entries.arm_number(state, seen.names[seen.arms[first]])
    return numbers


def _earlier_files(log: Sequence[Entry]) -> Iterator[tuple[int, Entry]]:
    """Yield each recorded file, with its first row in the ledger."""
    row = 0
    for entry in log:
        if "file" in entry:
            yield row, entry
        row += len(entry.get("arms", ()))


def _repeats(seen: Observations, arms: Ints, earlier: Files) -> NDArray[np.bool_]:
    """Return which observations came before in a file without keys. Without keys of its own, such a file is refused."""
    repeats = np.zeros(len(arms), bool)
    for _, entry in earlier:
        if "keys" in entry and seen.keys is not None:
            continue
        shared = [name for name in entry["extra"] if name in seen.extra]
        old = _rows(entry["arms"], entry["values"], entry.get("times"), [entry["extra"][name] for name in shared])
        new = _rows(arms, seen.values, seen.times, [seen.extra[name] for name in shared])
        if len(old) == len(new) and old.sort(pl.all()).equals(new.sort(pl.all())):
            found = np.ones(len(arms), bool)
        elif len(old) < len(new) and (shared or len(old) >= _TELLING_ROWS):
            found = _earlier_part(old, new, in_order=not shared)
        else:
            continue
        if found.any() and seen.keys is None:
            what = "was already recorded" if found.all() else "holds all the rows of a file that was already recorded"
            raise InputError(
                f"{seen.place} {what}, as {entry['file']}. To add only a file's new rows, name a column that tells "
                "rows apart with --key-column. Nothing was recorded."
            )
        repeats |= found
    return repeats


def _rows(arms: Any, values: Any, times: Any, extra: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    times = np.ones(len(arms)) if times is None else times
    columns = {
        "arm": np.asarray(arms, np.int64),
        "value": np.asarray(values, float),
        "times": np.asarray(times, np.int64),
    }
    return pl.DataFrame({**columns, **{str(at): pl.Series(cells, dtype=pl.String) for at, cells in enumerate(extra)}})


def _earlier_part(old: pl.DataFrame, new: pl.DataFrame, *, in_order: bool) -> NDArray[np.bool_]:
    """Return which of the new rows are the old ones, if all are there. `in_order` holds them to their places."""
    turn = pl.int_range(pl.len()).over("arm" if in_order else old.columns).alias("turn")
    old, new = old.with_columns(turn), new.with_columns(turn)
    matches = new.with_row_index().join(old, on=old.columns, how="semi", nulls_equal=True)["index"].to_numpy()
    found = np.zeros(len(new), bool)
    found[matches] = len(matches) == len(old)
    return found
