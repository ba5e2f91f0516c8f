"""How many results each row of a long table stands for: one, unless the table is a study's export."""

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import Reading
from goodarm.tables.grid import fold
from goodarm.tables.table import Table
from goodarm.tables.values import read_counts
from goodarm.wording import quote, setting

_EXPORTED = {"id", "status", "value", "count", "amendedfrom"}
_WITHDRAWN = ("undone", "replaced")
_FREQUENCIES = {"count", "counts", "freq", "frequency"}
_MOST_RATINGS = 11


def is_from_a_study(table: Table) -> bool:
    """Say whether a table is a study's export, or a sheet of its trials."""
    names = {fold(name) for name in table.headers}
    return names >= _EXPORTED or names >= {"id", "arm", "result", "study"}


def _is_export(table: Table, source: str) -> bool:
    return fold(source) == "value" and {fold(name) for name in table.headers} >= _EXPORTED


def exported_summaries(table: Table, source: str) -> NDArray[np.bool_]:
    """Say of each row whether it is a summary in a study's export."""
    if not _is_export(table, source):
        return np.zeros(table.frame.height, bool)
    return (table.frame[table.column("status")].str.strip_chars() == "summary").fill_null(False).to_numpy()


def times_of_rows(table: Table, source: str, values: Floats, free: list[str]) -> tuple[Floats, list[str]]:
    """Return how often each row's value occurred, or NaN where it has none, and any notes.

    `source` is the column of values, and `free` the columns that the user gave no job.
    """
    known = ~np.isnan(values)
    if _is_export(table, source):
        _check_none_waits(table, known | exported_summaries(table, source))
        counts = read_counts(table, [table.column("count")], Reading()).numbers
        withdrawn = table.frame[table.column("status")].str.strip_chars().is_in(_WITHDRAWN).fill_null(False).to_numpy()
        return np.where(withdrawn, 0, np.where(known, np.nan_to_num(counts, nan=1), np.nan)), []
    notes = []
    for name in free:
        if fold(name) in {*_FREQUENCIES, "n"} and _holds_counts(table, name):
            if fold(name) in _FREQUENCIES and _are_ratings(values[known]):
                raise ChoiceError(
                    f"{table.place}: {quote(name)} may say how often each row's result occurred. If so, give each "
                    f"result a column of counts, for {setting('counts')}.",
                    {"Each row is one result": {"ignore": [name]}},
                )
            notes.append(f"Read each row as one result, whatever {quote(name)} says.")
    return np.where(known, 1, np.nan), notes


def _check_none_waits(table: Table, known: NDArray[np.bool_]) -> None:
    """Results that overtook a pending trial may be the quick successes. Only their study can hold them back."""
    pending = (table.frame[table.column("status")].str.strip_chars() == "pending").fill_null(False).to_numpy() & ~known
    ids = table.frame[table.column("id")].str.strip_chars().cast(float, strict=False).to_numpy()
    if pending.any() and known.any() and not ids[known].max() < ids[pending].min():
        raise InputError(
            f"{table.at(int(pending.argmax()))} is a trial still pending, and results that overtook it can mislead. "
            "Use the study's own verdict, or close its pending trials and export it again."
        )


def _holds_counts(table: Table, name: str) -> bool:
    cells = table.frame[name].drop_nulls().str.strip_chars()
    return cells.str.contains(r"^\d[\d,. ]*$").all() and (cells != "1").any()


def _are_ratings(values: Floats) -> bool:
    return bool((values == values.round()).all()) and len(np.unique(values)) <= _MOST_RATINGS
