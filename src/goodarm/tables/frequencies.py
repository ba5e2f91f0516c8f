"""How many results each row of a long table stands for: one, unless it is a study's export or lists frequencies."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import Reading
from goodarm.tables import spelling
from goodarm.tables.grid import HEAD, fold
from goodarm.tables.roles import codes
from goodarm.tables.table import Table
from goodarm.tables.values import read_counts
from goodarm.wording import quote

_EXPORTED = {"id", "status", "value", "count", "amendedfrom"}
_WITHDRAWN = ("undone", "replaced")
_COUNT = r"^\s*(?:\d+(?:\.0)?|\d{1,3}(?:[,.'’\s]\d{3})+)\s*$"
_MOST_ROWS, _MOST_COLUMNS = 20_000, 20
_REPEATS = 7  # where chance would bring this many, one table in 1,000 has none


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


def times_of_rows(table: Table, source: str, values: Floats) -> Floats:
    """Return how often each row's value in the column `source` occurred, or NaN where it has none."""
    known = ~np.isnan(values)
    if not _is_export(table, source):
        return np.where(known, 1, np.nan)
    _check_none_waits(table, known | exported_summaries(table, source))
    counts = read_counts(table, [table.column("count")], Reading()).numbers
    withdrawn = table.frame[table.column("status")].str.strip_chars().is_in(_WITHDRAWN).fill_null(False).to_numpy()
    return np.where(withdrawn, 0, np.where(known, np.nan_to_num(counts, nan=1), np.nan))


def _check_none_waits(table: Table, known: NDArray[np.bool_]) -> None:
    """Results that overtook a pending trial may be the quick successes. Only their study can hold them back."""
    pending = (table.frame[table.column("status")].str.strip_chars() == "pending").fill_null(False).to_numpy() & ~known
    ids = table.frame[table.column("id")].str.strip_chars().cast(float, strict=False).to_numpy()
    if pending.any() and known.any() and not ids[known].max() < ids[pending].min():
        raise InputError(
            f"{table.at(int(pending.argmax()))} is a trial still pending, and results that overtook it can mislead. "
            "Use the study's own verdict, or close its pending trials and export it again."
        )


def check_no_frequencies(table: Table, arms: list[str], source: str, unused: list[str], free: list[str]) -> None:
    """Refuse a table that lists an arm's results once under each label, beside a `free` column of whole numbers."""
    at = table.frame[source].head(_MOST_ROWS).is_not_null().arg_true()
    cells = {name: table.frame[name].gather(at) for name in unused[:_MOST_COLUMNS] if name in free}
    if not (whole := [name for name in cells if _are_counts(cells[name])]):
        return
    results = table.frame[source].gather(at)
    labels = sorted(unused, key=lambda name: (name in free, name in whole))
    groups = _lists(_grouped(table, arms, source, labels, at.to_numpy()), codes(results))
    if groups is None or (groups.max() == 0 and not _is_scale(results)):
        return
    if counts := [name for name in whole if _vary(cells[name], groups)]:
        ways = {
            f"{quote(name)} counts the results": {"value_column": source, "total_column": name} for name in counts[:3]
        }
        raise ChoiceError(
            f"{table.place} lists each {quote(source)} of an arm in turn, so {quote(counts[0])} may say how often it "
            "occurred.",
            {**ways, "Each row is one result": {"ignore": counts}},
        )


def _are_counts(cells: pl.Series) -> bool:
    fits = cells.str.contains(_COUNT)
    return not cells.filter(fits).is_in(["0", "1"]).all() and spelling.is_missing(cells.filter(~fits).head(HEAD)).all()


def joins_results(table: Table, source: str, name: str) -> bool:
    """Say whether a column's cells can be labels. In a table of frequencies, a row's number only tells its result."""
    return table.frame.n_unique([name, source]) > table.frame[name].n_unique()


def first_rows(table: Table, arms: list[str], source: str, labels: list[str], at: Ints) -> Ints:
    """Return the row at which the list of each of the rows `at` begins. Its counts make sense only together."""
    _, firsts, groups = np.unique(_grouped(table, arms, source, labels, at), return_index=True, return_inverse=True)
    return table.rows[at[firsts[groups]]]


def _grouped(table: Table, arms: list[str], source: str, labels: list[str], at: Ints) -> Ints:
    """Group the rows `at` by arm, and then by one label after another until no group has a result twice."""
    groups = codes(*(table.labels(name).forward_fill().gather(at) for name in arms))
    results = codes(table.frame[source].gather(at))
    for name in labels[:_MOST_COLUMNS]:
        if _distinct(groups, results) == len(at):
            break
        finer = groups * len(at) + codes(table.labels(name).forward_fill().gather(at))
        finer = np.unique(finer, return_inverse=True)[1]
        # An id or a count parts the results of one list, and a day or a region does not.
        if _distinct(finer, results) >= 1.5 * (finer.max() + 1):
            groups = finer
    return groups


def _lists(groups: Ints, results: Ints) -> Ints | None:
    """Return each row's list, if the groups go through much the same results without a repeat."""
    if (levels := int(results.max()) + 1) < 2:
        return None
    if _distinct(groups, results) < (rows := len(results)):  # lists without labels may still follow each other
        order = np.argsort(groups, kind="stable")
        if rows % levels or rows < 4 * levels or (results[order].reshape(-1, levels) != results[order[:levels]]).any():
            return None
        return np.argsort(order) // levels
    sizes, often = np.bincount(groups), np.bincount(results)
    repeats = (sizes @ (sizes - 1) / 2) * (often @ (often - 1)) / (rows * (rows - 1))
    return groups if rows >= 0.75 * len(sizes) * levels or repeats >= _REPEATS else None


def _distinct(groups: Ints, results: Ints) -> int:
    return pl.Series(groups * len(results) + results).n_unique()


def _is_scale(results: pl.Series) -> bool:
    """Say whether results are words, or numbers that go up or down by 1."""
    steps = {*results.cast(pl.Float64, strict=False).diff()[1:]}
    return steps in ({1}, {-1}) or not results.str.contains(r"\d").any()


def _vary(cells: pl.Series, groups: Ints) -> bool:
    """Say whether numbers differ within the groups, and not by small even steps as those of rows or repeats do."""
    numbers = cells.str.replace_all(r"\.0\s*$|\D", "").cast(pl.Float64, strict=False)
    rows = pl.DataFrame({"group": groups, "n": numbers}).select(pl.col("n").diff().over("group"))
    steps = {*rows["n"].drop_nulls()} - {0}
    return len(steps) > 1 or any(abs(step) > groups.max() + 1 for step in steps)
