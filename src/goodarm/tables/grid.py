"""Cells as they lie in a file, before anything is known of their meaning, and the limits on their number."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from goodarm.errors import InputError
from goodarm.wording import quote, setting, shorten

MOST_ROWS = 10_000_000
MOST_BYTES = 500_000_000
# Room for the most arms, with columns to spare.
MOST_COLUMNS = 101_000
# The header, and any titles above it, lie within this many rows.
HEAD = 100
# What stands in the cell of a formula whose result was never stored.
UNCALCULATED = "#UNCALCULATED"
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


@dataclass(frozen=True)
class Grid:
    """Columns of text in which an empty cell is null.

    Attributes:
        header: The columns' names, where the format holds them apart from the cells.
        first_row: The number that a person sees beside the first row.
        separator: What parts the cells of a text file. It is None where numbers are stored as numbers.
        fields: How many cells each of a text file's first rows spells out, empty ones included.
        merged: The column, first row and last row of each merged run of cells, from 0.
        sheet, sheets: In a workbook, the name of its sheet, and of all that are visible.
        unread: The ignored columns that were left in the file, to keep it within the limits.
    """

    place: str
    cells: pl.DataFrame
    header: Sequence[str] | None = None
    first_row: int = 1
    separator: str | None = None
    fields: Sequence[int] = ()
    merged: Sequence[tuple[int, int, int]] = ()
    notes: Sequence[str] = ()
    sheet: str | None = None
    sheets: Sequence[str] = ()
    unread: Sequence[str] = ()


def fold(name: str) -> str:
    """Return what is left of a column's name when case, spaces and underscores do not count."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def looks(name: str) -> str:
    """Return what a reader sees of an arm's name: not its spacing, invisible marks or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


def listed(things: Sequence[object], most: int = 6) -> str:
    """Show the first few of some names or numbers."""
    return ", ".join(shorten(quote(thing), 42) for thing in things[:most]) + (", …" if len(things) > most else "")


def text_frame(columns: Iterable[Sequence[str | None] | pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)])


def check_bytes(place: str, size: int, verb: str = "holds") -> None:
    if size > MOST_BYTES:
        raise InputError(f"{place} {verb} more than {MOST_BYTES // 10**6} MB. Leave out columns, or give counts.")


def check_rows(place: str, rows: int) -> None:
    if rows > MOST_ROWS:
        mend = f"Give counts, with {setting('counts')} or {setting('successes_column')}."
        raise InputError(f"{place} has more than {MOST_ROWS:,} rows. {mend}")


def check_area(place: str, rows: int, columns: int, stored: int) -> None:
    """Refuse a table that would take far more memory than the `stored` cells that its file spells out."""
    check_rows(place, rows - HEAD)
    if columns > MOST_COLUMNS:
        raise InputError(f"{place} has {columns:,} columns. Give at most {MOST_COLUMNS:,}.")
    if rows * columns > max(5_000_000, 20 * stored):
        raise InputError(
            f"{place} spans {rows:,} rows and {columns:,} columns, nearly all empty. "
            "Delete the stray cells far from the table."
        )
