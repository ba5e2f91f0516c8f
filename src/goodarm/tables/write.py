"""Tables for people to open. Text stays text, and no file is overwritten."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from goodarm.errors import InputError, StorageError
from goodarm.wording import quote

# A spreadsheet would run a CSV cell that begins like this. An apostrophe in front stops it; reading takes that off.
FORMULA = r"'*\s*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")


def text_columns(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """Return columns of anything that JSON can hold, as text."""

    def text(cell: Any) -> str | None:
        return cell if cell is None or isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)

    return pl.DataFrame([pl.Series(name, [text(cell) for cell in cells], pl.String) for name, cells in columns.items()])


def with_columns_beside(table: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """Add a user's columns to a table. A repeat of a column is left out; another of its name gets a number."""
    for column in more:
        taken = {name.casefold(): name for name in table.columns}
        if (twin := taken.get(column.name.casefold())) is not None and table[twin].equals(column):
            continue
        name, number = column.name, 1
        while name.casefold() in taken:
            number += 1
            name = f"{column.name} {number}"
        table = table.hstack([column.alias(name)])
    return table


def _defused(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(f"^{FORMULA}") & ~cells.str.contains(_NUMBER)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).alias(cells.name)


def csv_text(table: pl.DataFrame, separator: str = ",") -> str:
    """Return a table as CSV in which no cell is a formula."""
    columns = [_defused(column) if column.dtype == pl.String else column for column in table]
    names = _defused(pl.Series(table.columns, dtype=pl.String))
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)]).write_csv(
        separator=separator
    )


def table_bytes(table: pl.DataFrame, suffix: str) -> bytes:
    """Return a table in the format of a suffix, or CSV. That gets the byte-order mark that Excel needs for UTF-8."""
    if "json" in suffix:
        return (table.write_json() if suffix == ".json" else table.write_ndjson()).encode()
    if suffix == ".xlsx":
        from goodarm.tables.workbook_writer import workbook_bytes

        return workbook_bytes(table)
    text = csv_text(table, "\t" if suffix == ".tsv" else ",")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def check_new_table(path: str | os.PathLike[str]) -> None:
    """Refuse a place where `write_table` would not write."""
    place = quote(os.fspath(path))
    if os.path.lexists(path):
        raise _taken(place)
    if Path(path).suffix.lower() not in ("", *_SUFFIXES):
        raise InputError(f"{place} would hold CSV, unlike what its name says. End it in one of {', '.join(_SUFFIXES)}.")
    if not os.path.isdir(Path(path).parent):
        raise InputError(f"{place} is in no folder that exists. Check the path.")


def _taken(place: str) -> InputError:
    return InputError(f"{place} already exists, and is never overwritten. Give another name.")


def write_table(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a new file, in the format that its name says."""
    check_new_table(path)
    write_new(path, table_bytes(table, Path(path).suffix.lower()))


def write_new(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file that does not exist yet, whole or not at all."""
    place = quote(os.fspath(path))
    try:
        file = Path(path).open("xb")  # noqa: SIM115
    except FileExistsError:
        raise _taken(place) from None
    except OSError as error:
        raise InputError(f"{place} cannot be created: {error.strerror}. Check its folder.") from None
    try:
        with file:
            file.write(content)
    except OSError as error:
        Path(path).unlink(missing_ok=True)
        raise StorageError(f"{place} cannot be written: {error.strerror}. Check the disk and try again.") from None
