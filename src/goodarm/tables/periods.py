"""When each row was collected, where a table shows it."""

import re
from collections.abc import Sequence

import polars as pl

from goodarm.core.arrays import Ints
from goodarm.tables import spelling
from goodarm.tables.table import Table

_TIME_NAME = re.compile(
    r"(?i)(?:date|day|week|month|year|batch|plate|run|timestamp|datetime)(?:[\s_]*(?:id|no\.?|number))?|.*[\s_]date"
)
_SAMPLE = 200
_MOST_TIMES = 4


def named_for_time(name: str) -> bool:
    return _TIME_NAME.fullmatch(name) is not None


def time_column(table: Table, columns: Sequence[str]) -> str | None:
    """Return the first column of dates, or else the first that is named for a time."""
    dated = [name for name in columns[:_SAMPLE] if holds_dates(table.frame[name])]
    names = dated or filter(named_for_time, columns)
    return next((name for name in names if table.frame[name].null_count() < table.frame.height), None)


def timing_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """Return the first few columns that may tell when, or in which block, a row was collected."""
    named = {name for name in columns if named_for_time(name) or name.casefold() in ("block", "period")}
    return [name for name in columns[:_SAMPLE] if name in named or holds_dates(table.frame[name])][:_MOST_TIMES]


def periods_by_row(table: Table, columns: Sequence[str]) -> Ints | None:
    """Return each row's rank in time from 0, if a column shows it."""
    if (name := time_column(table, columns)) is None:
        return None
    return ranks_in_time(table.labels(name).forward_fill().backward_fill())


def ranks_in_time(cells: pl.Series) -> Ints:
    """Return each cell's rank from 0, as a date, as a number, or else by where it first appears."""
    distinct = cells.unique(maintain_order=True)
    ranks = _order(distinct.str.strip_chars(), dated=holds_dates(cells)).rank("dense").cast(pl.Int64) - 1
    return cells.replace_strict(distinct, ranks).to_numpy()


def days_of(cells: pl.Series) -> pl.Series:
    """Return dates without their time of day."""
    return cells.str.extract(r"^\s*([\d./-]+)")


def holds_dates(column: pl.Series) -> bool:
    cells = column.head(_SAMPLE).drop_nulls()
    return not cells.is_empty() and cells.str.contains(spelling.DATE).all()


def _order(cells: pl.Series, *, dated: bool) -> pl.Series:
    """Return something that sorts as the cells do in time. Failing all else, that is their order in the file."""
    if dated:
        day = days_of(cells).str.replace_all("[./]", "-")
        clock = cells.str.extract(r"[T ](\d\d?:[\d:.]+)").fill_null("").str.replace(r"^(\d:)", "0${1}")
        forms = ("%Y-%m-%d",) if day.str.contains(r"^\d{4}").any() else ("%d-%m-%Y", "%m-%d-%Y")
        readings = [read for form in forms if not (read := day.str.to_date(form, strict=False)).has_nulls()]
        if readings:
            # Where day and month could be either way round, the shorter span is the likelier.
            closest = min(readings, key=lambda dates: dates.to_physical().to_numpy().std())
            return closest.cast(pl.String) + clock
    for numbers in (cells, cells.str.extract(r"^\D*(\d+)$")):
        if not (read := numbers.cast(pl.Float64, strict=False)).has_nulls():
            return read
    return pl.int_range(len(cells), eager=True)
