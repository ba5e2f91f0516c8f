"""What people and spreadsheets do to a sheet of trials, and which of it can be forgiven."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.outcomes.typed import parse_result
from goodarm.study.index import LogIndex
from goodarm.study.log.events import Asked, Event
from goodarm.study.log.settings import Settings
from goodarm.tables import Source, Table, load_table
from goodarm.tables.grid import fold, looks
from goodarm.tables.trace import ReadingTrace
from goodarm.wording import action, quote

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"


def is_sheet(index: LogIndex, file: Source, reading: Mapping[str, Any]) -> bool | None:
    """Say whether a file is a sheet of a study's trials, or None if only its user can know."""
    with index.reading() as state:
        asked = np.flatnonzero(np.array(state.ledger.indices) >= 0) + 1
    with suppress(InputError):  # reading it in earnest will say what is wrong
        table = loaded(file, reading)
        if (ids := table.find("id")) is None or is_export(table.headers):
            return False
        marks = [index.journal.settings.mark, *index.journal.settings.inherited_sheets]
        if any(cells.str.strip_chars().str.to_lowercase().is_in(marks).any() for cells in table.frame):
            return True
        return None if np.isin(_ids(table, ids).to_numpy(), asked).any() else False
    return False


def _ids(table: Table, column: str) -> pl.Series:
    return table.frame[column].str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)


def is_export(header: Iterable[str]) -> bool:
    """Say whether these are the columns of a study's export, which shows results and brings none."""
    return {*map(fold, header)} >= {*map(fold, ("id", "status", "asked_at", "told_at"))}


def loaded(file: Source, reading: Mapping[str, Any], trace: ReadingTrace | None = None) -> Table:
    """Return a sheet's cells."""
    sheet, encoding = reading.get("sheet"), reading.get("encoding")
    return load_table(file, expect=("id",), summaries=False, sheet=sheet, encoding=encoding, trace=trace)


def check_study(table: Table, settings: Settings, id_column: str) -> bool:
    """Refuse another study's sheet, and say whether this one bears the study's mark.

    A copy takes its original's sheets too, for the trials that they share. Later ones have the same ids by chance.
    """
    mark, ids = settings.mark, _ids(table, id_column)
    if is_export(table.headers):
        raise InputError(f"{table.place} is a study's export, and no sheet. Get one of the trials {action('ask')}.")
    is_marked = False
    for column in table.frame:  # the column may have been renamed
        cells = column.str.strip_chars().str.to_lowercase()
        for earlier, last in settings.inherited_sheets.items():
            cells = cells.set(((cells == earlier) & (ids <= last).fill_null(True)).fill_null(False), mark)
        is_marked |= mark in cells
        foreign = cells.str.contains("^goodarm-[0-9a-f]{12}$") & (cells != mark)
        for at in foreign.arg_true().head(int(column.name == table.find("study") or not table.find("study"))):
            cause = f"it belongs to the study {quote(column[at])}, and this is {quote(mark)}"
            raise InputError(f"{table.at(at)}: {cause}. Tell the study that it came from.")
    return is_marked


def check_unmarked(table: Table, mark: str, events: Iterable[Event], rows: Iterable[int]) -> None:
    """Refuse a sheet that has lost its mark, if its trials went out on one that had it. Two studies' can be alike."""
    ids = {row + 1 for row in rows}
    for event in events:
        if isinstance(event, Asked) and event.sheet and ids.intersection(event.ids):
            raise InputError(
                f'{table.place} has lost its column "study", so it could be another study\'s sheet. If it is this '
                f"one's, put the column back, with {mark} in it."
            )


def check_failed(table: Table, column: str) -> None:
    """Where a trial passes or fails, "failed" may be meant as a result, and dropping those would flatter every arm."""
    for at in (table.frame[column].str.strip_chars().str.to_lowercase() == "failed").arg_true().head(1):
        raise InputError(
            f'{table.at(at)}: "failed" could be a result or a trial with none. Write fail for a result of 0, and '
            "spoiled for a trial that gave no result."
        )


def check_beside(
    table: Table, ours: Sequence[str], outcome: Outcome, empty: Sequence[int], issued: pl.DataFrame, *, is_blank: bool
) -> None:
    """Refuse results that were typed into another column, in the `empty` rows, which went out as `issued`.

    `ours` are the column of results and its further ones.
    A column that the user named may hold other measurements, so it is doubted only if the sheet `is_blank`.
    """
    results, before = ours[0], {table.find(column.name): column for column in issued}
    for name in table.headers.keys() - {*ours, table.find("id"), table.find("arm")}:
        if name not in before and table.headers[name] and not is_blank:
            continue
        for place, at in enumerate(empty):
            cell = table.frame[name][at]
            value = parse_result((cell or "").replace(",", ".").rstrip("% "), outcome)
            if value is None or not outcome.accepts(value):
                continue
            if name not in before or not may_be(cell, before[name].cast(pl.String)[place] or "", ()):
                raise ChoiceError(
                    f"{table.at(at)}: {quote(results)} is empty, and {quote(name)} holds {quote(cell)}. If that is "
                    "no result, fill one in first.",
                    {f"{quote(name)} holds the results": {"value_column": name}},
                )


def may_be(cell: str, name: str, names: Container[str]) -> bool:
    """Say whether a cell is a name, or what a spreadsheet makes of it and none of the other `names`.

    >>> [may_be(*pair, ()) for pair in [("7", "007"), ("10.00%", "10%"), ("2-Jan", "1/2"), ("01/03/26", "1/2")]]
    [True, True, True, False]
    """
    if looks(cell.lstrip("'")) == looks(name.lstrip("'")):
        return True
    cell, name, is_other = cell.strip().lower(), name.strip().lower(), cell in names
    if name in ("true", "false"):
        return cell == name or (cell in ("wahr", "vrai") if name == "true" else cell in ("falsch", "faux"))
    if (number := _number(name)) is not None and number == _number(cell):
        return not is_other or "/" not in name
    parts, seen = _date_parts(name), _date_parts(cell)
    return len(parts) > 1 and not is_other and all(seen.count(part) >= parts.count(part) for part in parts)


def _number(text: str) -> Fraction | None:
    if re.fullmatch(r"[-+]?[\d.,/]{1,40}(e[-+]?\d{1,3})? ?%?", text):
        with suppress(ValueError, ZeroDivisionError):
            return Fraction(text.rstrip("% ").replace(",", ".")) / (100 if text.endswith("%") else 1)
    return None


def _date_parts(text: str) -> list[int]:
    """Return the numbers in what could be a date or a time."""
    text = re.sub(_MONTH, lambda month: f" {_MONTHS.index(month[1]) + 1} ", re.sub(r" ?[ap]m$", "", text))
    is_date = re.fullmatch(r"\s*\d{1,4}([-/.: ]+\d{1,4})+[.\s]*", text)
    return [int(part) % 100 for part in re.findall(r"\d+", text)] if is_date else []
