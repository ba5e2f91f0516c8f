"""Which row is the header, and which rows under it are not data."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Flags, Ints
from goodarm.errors import InputError
from goodarm.tables import spelling
from goodarm.tables.delimited import SPACES
from goodarm.tables.grid import HEAD, Grid, fold, listed
from goodarm.wording import quote

_TAIL = 8


class Header(NamedTuple):
    """The columns' names, the index of the first row under them, and how much this looks like the wanted table."""

    names: list[str]
    start: int
    merit: tuple[int, bool]
    row_names: bool = False


class Body(NamedTuple):
    """The rows of data, their numbers, notes, the indices of the rows `passed` over, and any stacked tables' titles."""

    cells: pl.DataFrame
    rows: Ints
    notes: list[str]
    passed: Ints
    titles: pl.Series | None


def header(grid: Grid, expect: Sequence[str]) -> Header | None:
    """Find the header below any titles. An empty grid has none."""
    if grid.header is not None:
        return Header([name.strip() for name in grid.header], 0, (0, True)) if grid.header else None
    if grid.cells.is_empty():
        return None
    indices = np.flatnonzero(_filled(grid.cells.head(20 * HEAD)))[:HEAD].tolist()
    rows = [[(cell or "").strip() for cell in row] for row in grid.cells[indices].rows()] if indices else []
    if not rows:
        return None
    wanted = {fold(name) for name in expect}
    hits = [len(wanted.intersection(map(fold, row))) if wanted else 0 for row in rows]
    found = _likeliest(rows, indices)
    if hits[found] < max(hits):
        found = hits.index(max(hits))
    below = pl.Series([cell for row in rows[found + 1 :] for cell in row[:50]], dtype=pl.String)
    tabular = sum(map(bool, rows[found])) > 1 and spelling.is_value(below).any()
    if _lacks_row_names(grid, rows[found], indices[found]):
        return Header(["", *rows[found][:-1]], indices[found] + 1, (hits[found], tabular), row_names=True)
    return Header(rows[found], indices[found] + 1, (hits[found], tabular))


def _lacks_row_names(grid: Grid, names: list[str], index: int) -> bool:
    """Say whether the header is one cell short because each row begins with its number, as R writes a table.

    With commas, or a first name that suits such numbers, the extra cell may as well be anywhere else.
    """
    widths = {width for width in grid.fields[index + 1 :] if width > 1}
    if grid.separator == "," or widths != {len(names)} or grid.fields[index] != len(names) - 1:
        return False
    numbers = grid.cells[index + 1 : index + HEAD, 0].drop_nulls().cast(pl.Int64, strict=False)
    named = re.search(r"(?i)id$|^(?:#|n[or]?\b|index|row|rep|run|trial|sample|item|day)", names[0])
    return len(numbers) > 2 and not named and not numbers.has_nulls() and (numbers.diff() > 0).all()


def is_plate_header(row: Sequence[str]) -> bool:
    """Say whether a row numbers the columns of a plate, after a corner that has no name."""
    numbers = [cell for cell in row[1:] if cell]
    return row[0] in ("", "<>") and len(numbers) >= 6 and numbers == [str(at + 1) for at in range(len(numbers))]


def _likeliest(rows: list[list[str]], indices: list[int]) -> int:
    reach = [max((position for position, cell in enumerate(row, 1) if cell), default=0) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual_reach, usual_filled = statistics.median_high(reach), statistics.median_high(filled)
    full = [
        at
        for at, row in enumerate(rows)
        if reach[at] >= usual_reach
        and filled[at] >= min(2, max(filled)) - (not row[0] and reach[at] == 2 == len(row))
        and 2 * filled[at] >= usual_filled
        and not row[0].startswith("# ")
    ]
    first = full[0] if full else 0
    if first and is_plate_header(rows[first - 1]):
        return first - 1
    # Lines such as "Operator, Kim" are as wide as a narrow table. A gap and then a row of words gives them away.
    # Numbers before the gap may be results, though, and the row of words a slip among them.
    for at in full[1:]:
        if _has_number(rows[at - 1]) and at - 1 > first:
            break
        if at < min(10, len(rows) - 1) and indices[at] > indices[at - 1] + 1 and rows[at] != rows[first]:
            above, below = {row[0] for row in rows[: at + 1]}, {row[0] for row in rows[at + 1 :]}
            if _heads(rows[at], rows[at + 1]) and not above & below:
                return at
    # Names of groups of columns may stand right above the header.
    if filled[first] < usual_filled and first + 2 < len(rows) and filled[first + 1] >= usual_filled:
        return first + _heads(rows[first + 1], rows[first + 2])
    # A header that is shorter than its rows is still the header, and the rows are at fault.
    if first and filled[first - 1] > 1 and indices[first] == indices[first - 1] + 1:
        return first - _heads(rows[first - 1], rows[first])
    return first


def _has_number(row: Sequence[str]) -> bool:
    return spelling.is_number(pl.Series(row, dtype=pl.String)).any()


def _heads(row: Sequence[str], below: Sequence[str]) -> bool:
    """Say whether a row of names stands above a row of results. Above numbers, "y" and "pass" are names."""
    names = pl.Series([cell for cell in row if cell], dtype=pl.String)
    if _has_number(row) or spelling.is_missing(names).any():
        return False
    values = spelling.is_value(pl.Series(below, dtype=pl.String))
    return _has_number(below) or (values.any() and not spelling.is_value(names).any())


def _filled(cells: pl.DataFrame) -> np.ndarray:
    """Say of each row whether it holds more than spaces."""
    filled = np.zeros(cells.height, bool)
    for column in cells:
        if not len(rest := np.flatnonzero(~filled)):
            break
        some = column if len(rest) == len(column) else column.gather(rest)
        filled[rest] = (some.str.strip_chars_start().str.len_bytes() > 0).fill_null(False).to_numpy()
    return filled


def body(grid: Grid, header: Header, *, summaries: bool) -> Body:
    """Return what lies under the header."""
    cells = grid.cells.slice(header.start)
    rows = np.arange(cells.height) + header.start + grid.first_row
    keep, notes = _filled(cells), []
    filled, titles = keep.copy(), None
    width = grid.fields[header.start - 1] + header.row_names if 0 < header.start <= len(grid.fields) else None
    if header.row_names:
        notes.append("The header is one cell short, so the first column was taken for row names.")

    def pass_over(indices: Sequence[int], reason: str) -> None:
        if len(indices):
            keep[indices] = False
            notes.append(f"Passed over row{'s' * (len(indices) > 1)} {listed(rows[indices].tolist())}: {reason}.")

    if grid.header is None and cells.height:
        if len(above(grid, header)):
            notes.append(f"Took row {header.start} as the header, and passed over the rows above it.")
        if not _has_number(header.names):
            pass_over(_repeats(cells, header.names), "the header again")
        again = filled & ~keep
        if grid.separator is not None and cells.width > 1:
            comments = cells[:, 0].str.starts_with("# ") & cells[:, 1].is_null()
            pass_over(comments.arg_true().to_list(), "a comment")
        if summaries and (stacked := _titles(grid, header, filled, keep, again)):
            pass_over([index for index in stacked if index >= 0], "a table's title")
            starts = np.searchsorted(list(stacked), np.arange(cells.height), side="right") - 1
            titles = pl.Series(list(stacked.values())).gather(starts)
        first = np.flatnonzero(keep)[:1].tolist()
        if first and _is_units(cells.row(first[0])):
            pass_over(first, "units or a rule under the header")
    if grid.header is None and summaries:
        pass_over(_footnotes(cells, keep), "a note under the table")
        if width is not None and cells.width > width:
            labelled = cells[:, width].str.contains(rf"(?i)^\s*(?:{spelling.TOTAL})\s*$") & cells[:, 0].is_null()
            pass_over(labelled.arg_true().to_list(), "a total")
    if not keep.all():
        cells, rows = cells.filter(keep), rows[keep]
    if width is not None:
        _check_widths(grid, cells, rows, width)
    passed = np.flatnonzero(filled & ~keep) + header.start
    return Body(cells, rows, notes, passed, None if titles is None else titles.filter(keep))


def _titles(grid: Grid, header: Header, filled: Flags, keep: Flags, again: Flags) -> dict[int, str]:
    """Return the titles of stacked tables by their index under the header, where the first table's is -1.

    A title is a row of words that is like no other, above more rows. It follows a gap, or the names recur after it.
    """

    def texts(index: int) -> list[str]:
        cells = grid.cells.row(index + header.start) if index + header.start >= 0 else ()
        return [cell.strip() for cell in cells if cell and cell.strip()]

    cells = grid.cells.slice(header.start)
    first = next((words[0] for words in (texts(-2), texts(-3)) if len(words) == 1), None)
    counts = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    after_gap, titles = np.append(False, ~filled[:-1]), {}
    if not len(full := np.flatnonzero(keep & (counts > 1))):
        return {}
    indices = np.flatnonzero(keep & (after_gap | (counts == 1)))
    for index in indices[(indices > full[0]) & (indices < full[-1])][:HEAD].tolist():
        words, names = pl.Series(texts(index)), cells[:, 0]
        if (spelling.is_value(words) | spelling.is_missing(words)).any():
            continue
        if len(words) > 1:
            is_title = words[0] == header.names[0]
        elif again[index + 1 : index + 3].any():
            is_title = bool(first or after_gap[index])
        else:
            afresh = names[:index].drop_nulls().unique().is_in(names[index + 1 :].implode()).sum() > 1
            is_title = (names == words[0]).sum() <= 1 and (after_gap[index] or (afresh and names[index] is not None))
        if is_title:
            titles[index] = ", ".join(words)
    return {-1: first or "first", **titles} if titles else {}


def _repeats(cells: pl.DataFrame, names: list[str]) -> list[int]:
    named = [(index, name) for index, name in enumerate(names) if name][:20]
    if len(named) < 2:
        return []
    ends = [pl.nth(index).str.contains(name, literal=True) for index, name in (named[0], named[-1])]
    found = cells.select(pl.all_horizontal(ends)).to_series().arg_true()
    if found.is_empty():
        return []
    for index, name in named:
        found = found.filter(cells[:, index].gather(found).str.strip_chars(" \t\ufeff") == name)
    return found.to_list()


def _is_units(row: Sequence[str | None]) -> bool:
    cells = [cell.strip() for cell in row if cell and cell.strip()]
    return all(re.fullmatch(r"\(\D*\)|\[\D*\]|%|[-=]{3,}", cell) for cell in cells) and (len(cells) > 1 or not row[0])


def _footnotes(cells: pl.DataFrame, keep: np.ndarray) -> list[int]:
    """Return the last rows if they come after a gap and each holds only a remark of several words."""
    indices = np.flatnonzero(keep)[-_TAIL:].tolist() if cells.width > 1 else []
    for at in range(len(indices) - 1, 0, -1):
        remark, *others = cells.row(indices[at])
        if any(others) or not re.search(r"[^\W\d].*(?:: | \S+ )", remark) or (cells[:, 0] == remark).sum() > 1:
            break
        if indices[at] > indices[at - 1] + 1:
            return list(indices[at:])
    return []


def _check_widths(grid: Grid, cells: pl.DataFrame, rows: Ints, width: int) -> None:
    """Refuse a row whose cells may have slipped into other columns."""
    if cells.width > width and len(long := np.flatnonzero(_filled(cells[:, width:]))):
        stray = next(cell for cell in cells.row(int(long[0]))[width:] if cell)
        raise InputError(
            f"{grid.place}, row {rows[long[0]]}: {quote(stray)} lies beyond the header's last column. "
            f"Name that column (or the first, if it holds row names), or put quotation marks around a cell that holds "
            f"{quote(grid.separator)}." + " If the table has no header, add one." * (len(long) == len(rows))
        )
    if grid.separator == SPACES and len(short := cells[:, width - 1].is_null().arg_true()):
        raise InputError(
            f"{grid.place}, row {rows[short[0]]} has fewer cells than the header, and spaces do not show which is "
            "empty. Write NA in it."
        )


def above(grid: Grid, header: Header) -> Ints:
    """Return the indices of the rows above the header that hold anything."""
    return np.flatnonzero(_filled(grid.cells.head(max(header.start - 1, 0))))
