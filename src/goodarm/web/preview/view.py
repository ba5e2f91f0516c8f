"""A reading's trace as JSON: some rows with their marks, what was said of it, and what there is to choose from."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.tables import Table, Upload, load_table, spelling
from goodarm.tables.grid import Grid
from goodarm.tables.trace import ReadingTrace
from goodarm.web.preview.reading import ReadingForm, Window
from goodarm.web.wording import PAGE
from goodarm.wording import plain, printable, shorten

_ROWS = 100
_MOST_COLUMNS = 60
_MOST_NAMES = 1000
_MOST_LEVELS = 300
_MOST_WORDS = 50
_LONGEST_CELL = 60
_SAMPLE = 100_000
_USED = ("used", "new", "known")
_LABELS = ("arm", "block", "item", "unit", "key", "cost", "weight", "subject", "ignored", "trial", "note")


def view_of(
    files: Sequence[Upload], how: ReadingForm, window: Window, whole: ReadingTrace, error: InputError | None
) -> dict[str, Any]:
    """Return what the page shows of a reading, which ended in `error` if it was refused.

    Of several tables it shows one: at first the one that was refused, if any was.
    """
    by_name = {file.name: file for file in files}
    refused = [name for name, own in whole.files.items() if own.account is None]
    file = by_name.get(window.file) or (by_name[refused[0]] if refused else files[0])
    trace = whole.files.get(file.name, ReadingTrace()) if whole.files else whole
    if trace.table is None and trace.grid is None:
        with suppress(InputError):  # refused before it was opened, so this table gets no marks
            load_table(file, sheet=how.sheet, encoding=how.encoding, trace=trace)
    table = trace.table or (trace.grid and _as_it_lies(trace.grid))
    row = re.match(rf"{re.escape(table.place)}, row (\d+)", str(error)) if table else None
    # The buttons are the mend.
    cause, choices = (error.cause, error.choices) if isinstance(error, ChoiceError) else (error, {})
    return {
        "how": how.model_dump(exclude_defaults=True),
        "tables": list(by_name) if whole.files else [],
        "file": file.name,
        "account": whole.account and PAGE(whole.account),
        "notes": [printable(PAGE(note)) for note in whole.notes or trace.notes or (table.notes if table else ())],
        "arms": whole.arms,
        "refusal": error and printable(PAGE(cause)),
        "choices": list(choices.items()),
        "table": table and _shown(table, trace, window, int(row[1]) if row else None, is_refused=error is not None),
        "offers": _offers(file, trace),
    }


def _as_it_lies(grid: Grid) -> Table:
    frame = grid.cells.rename(lambda name: f"Column {int(name) + 1}")
    return Table(grid.place, frame, np.arange(frame.height) + grid.first_row, [], dict.fromkeys(frame.columns, ""))


def _columns(table: Table, trace: ReadingTrace) -> list[str]:
    """Return the columns to show. Of very many, those with a job come first, and results after the others."""
    sources = set(trace.sources)
    kept = {*sorted(table.headers, key=lambda name: (name not in trace.jobs, name in sources))[:_MOST_COLUMNS]}
    return [name for name in table.headers if name in kept]


def _fates(numbers: Ints, passed: Ints, trace: ReadingTrace, *, is_refused: bool) -> "np.typing.NDArray[Any]":
    """Return a word for each row, or "" where the reading did not get as far as deciding."""
    marks = {"passed": passed, **trace.fates}
    if "used" not in marks:
        marks.pop("empty", None)
    if is_refused:
        marks.pop("new", None)
    fates = np.full(len(numbers), "", "U8")
    for fate, rows in marks.items():
        fates[np.isin(numbers, rows)] = "known" if fate == "used" and "new" in marks else fate
    return fates


def _shown(
    table: Table, trace: ReadingTrace, window: Window, trouble: int | None, *, is_refused: bool
) -> dict[str, Any]:
    names = _columns(table, trace)
    passed, aside = table.aside or (table.rows[:0], table.frame.clear())
    frame = pl.concat([table.frame, aside], how="diagonal")
    order = np.argsort(numbers := np.append(table.rows, passed), kind="stable")
    numbers = numbers[order]
    fates = _fates(numbers, passed, trace, is_refused=is_refused)
    altered = np.isin(numbers, _altered(table, trace, names)) & np.isin(fates, _USED)
    wanted = altered if window.show == "altered" else fates == window.show
    show = window.show if window.show and wanted.any() else ""
    some = np.flatnonzero(wanted) if show else np.arange(len(numbers))
    start = window.start if window.start is not None else int(np.searchsorted(numbers[some], trouble or 0))
    start = max(0, min(start, len(some) - 1)) // _ROWS * _ROWS
    page = some[start : start + _ROWS]
    cells = zip(*(frame[name].gather(order[page]) for name in names), strict=True)
    rows = [
        {
            "number": int(numbers[at]),
            "fate": str(fates[at]),
            "cells": [shorten(printable(cell or ""), _LONGEST_CELL) for cell in row],
            "read": _read_as(trace, int(numbers[at]), names, row) if fates[at] in _USED else {},
        }
        for at, row in zip(page, cells, strict=True)
    ]
    counts = {str(fate): int(count) for fate, count in zip(*np.unique(fates, return_counts=True), strict=True) if fate}
    return {
        "columns": [{"name": name, "job": trace.jobs.get(name)} for name in names],
        "hidden": len(table.headers) - len(names),
        "rows": rows,
        "fates": counts | ({"altered": int(altered.sum())} if altered.any() else {}),
        "all": len(numbers),
        "show": show,
        "start": start,
        "page": _ROWS,
        "count": len(some),
        "trouble": trouble,
    }


def _at_sight(cells: pl.Series) -> "np.typing.NDArray[np.float64]":
    """Return the number that a person would take each cell for, or NaN where that is not plain."""
    text = cells.str.strip_chars().str.replace(r"^(-?\d+),(\d\d?|\d{4,})$", "${1}.${2}")
    return text.cast(pl.Float64, strict=False).to_numpy()


def _altered(table: Table, trace: ReadingTrace, names: list[str]) -> Ints:
    """Return the rows in which a cell was taken for another number than it plainly shows."""
    if trace.rows is None or trace.numbers is None:
        return table.rows[:0]
    at, found = np.searchsorted(table.rows, trace.rows), np.zeros(len(trace.rows), bool)
    for name, numbers in zip(trace.sources, trace.numbers.T, strict=True):
        if name in names:
            found |= ~np.isnan(numbers) & (numbers != _at_sight(table.frame[name].gather(at)))
    return trace.rows[found]


def _read_as(trace: ReadingTrace, number: int, names: list[str], cells: tuple[str | None, ...]) -> dict[int, str]:
    """Return by their position what a row's cells were taken for, where they show something else."""
    if trace.rows is None or trace.numbers is None:
        return {}
    at, read = int(np.searchsorted(trace.rows, number)), {}
    numbers = dict(zip(trace.sources, trace.numbers[at].tolist(), strict=True))
    for position, (name, seen) in enumerate(zip(names, _at_sight(pl.Series(cells, dtype=pl.String)), strict=True)):
        if name in numbers and numbers[name] != seen:
            if not math.isnan(numbers[name]):
                read[position] = plain(numbers[name])
            elif len(numbers) > 1:
                read[position] = "no result"
    arms = [position for position, name in enumerate(names) if trace.jobs.get(name) == "arm"]
    if trace.by_row is not None and arms and trace.arms:
        arm = trace.arms[trace.by_row[at]]
        if sorted(arm.split(" / ")) != sorted(" / ".join((cells[each] or "").strip() for each in arms).split(" / ")):
            read[arms[-1]] = shorten(printable(arm), _LONGEST_CELL)
    return read


def _offers(file: Upload, trace: ReadingTrace) -> dict[str, Any]:
    """Return the file's own sheets, columns and values, and which of the reader's options bear on it."""
    grid, table = trace.grid, trace.table
    sources = [name for name in trace.sources or trace.jobs if trace.jobs[name] not in _LABELS][:_MOST_COLUMNS]
    cells = pl.Series(dtype=pl.String)
    levels = {}
    if table is not None:
        cells = pl.concat([cells, *(table.frame[name].head(_SAMPLE) for name in sources)]).drop_nulls()
        cells = cells.str.strip_chars().unique(maintain_order=True)
        for name in (name for name in _columns(table, trace) if name not in sources):  # never choose rows by results
            distinct = table.frame[name].fill_null("").str.strip_chars().unique(maintain_order=True)
            if len(distinct) <= _MOST_LEVELS and distinct.str.len_chars().le(_MOST_NAMES).all():
                levels[name] = distinct.to_list()
    numbers = cells.cast(pl.Float64, strict=False)
    codes = cells.filter((numbers == numbers.min()) | (numbers == numbers.max())) if numbers.count() else cells.clear()
    words = cells.filter(~spelling.is_number(cells) & (cells != "")).head(_MOST_WORDS)
    return {
        "names": list(table.headers)[:_MOST_NAMES] if table else [],
        "jobs": dict(list(trace.jobs.items())[:_MOST_NAMES]),
        "levels": list(levels.items()),
        "words": [*words, *codes],
        "sheets": list(grid.sheets) if grid else [],
        "sheet": grid.sheet if grid and table else None,
        "encoding": not file.content.isascii() and (grid is None or grid.separator is not None),
        "decimal": cells.str.contains(r"\d[.,]\d").any(),
        "percent": cells.str.ends_with("%").any(),
    }
