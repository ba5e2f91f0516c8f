"""A table with named columns, from any source."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.settings.reading import Names
from goodarm.tables import layout, spelling
from goodarm.tables.grid import HEAD, Grid, check_rows, fold, listed
from goodarm.tables.sources import Source, grids
from goodarm.wording import quote, setting, suggest


@dataclass(frozen=True)
class Table:
    """Named columns of text, in which an empty cell is null.

    Attributes:
        place: The file, as messages show it.
        rows: The number that a person sees beside each row.
        notes: What was guessed or passed over.
        headers: Each column's name as written. In `frame`, an empty or repeated one is told apart by its position.
        separator: What parts the cells of a text file. It is None where numbers are stored as numbers.
        merged: The column, first row and last row of each merged run of cells.
        passed: How many rows under the header were passed over, empty ones aside.
        titles: Where tables are stacked, the added column that holds the title of each row's table.
        aside: The rows that were passed over, above the header too: their numbers and their cells.
    """

    place: str
    frame: pl.DataFrame
    rows: Ints
    notes: list[str]
    headers: dict[str, str]
    separator: str | None = None
    merged: Sequence[tuple[str, int, int]] = ()
    passed: int = 0
    titles: str | None = None
    aside: tuple[Ints, pl.DataFrame] | None = None

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for name, header in self.headers.items():
            columns.setdefault(fold(header or name), []).append(name)
        return columns

    def find(self, name: str) -> str | None:
        """Return the column of this name, ignoring case and spaces. Several of them are refused."""
        near = self._folded.get(fold(name), [])
        found = [column for column in near if self.headers[column] == name.strip()] or near
        if len(found) > 1:
            raise InputError(f"{self.place} has {len(found)} columns named {quote(name)}. Rename all but one.")
        return found[0] if found else name if name in self.headers else None

    def column(self, name: str) -> str:
        """Return the column of this name, or refuse."""
        if (found := self.find(str(name))) is None:
            self.check_header()
            raise InputError(f"{self.place} has no column {quote(name)}. {suggest(str(name), self.headers)}")
        return found

    def check_header(self) -> None:
        """Refuse a header that is a row like the others: it has a number, and a name that recurs in its own column."""
        names = pl.Series(list(self.headers.values())[:HEAD], dtype=pl.String)
        recurs = any(
            (self.frame[name].head(HEAD) == name).any()
            for name in names.filter(~spelling.is_value(names))
            if name in self.headers
        )
        if recurs and names.str.contains(r"^[+-]?\d").any():
            raise self.headless()

    def headless(self) -> InputError:
        return InputError(f"{self.place} seems to have no header. Add a first row that names the columns.")

    def columns(self, names: Names) -> list[str]:
        """Return the columns of a list, or of "a,b". A column whose own name holds the comma wins."""
        if not isinstance(names, str):
            return list(dict.fromkeys(self.column(name) for name in names or ()))
        parts, found = names.split(",") if names else [], []
        while parts:
            ends = range(min(len(parts), 20), 1, -1)
            end = next((end for end in ends if self.find(",".join(parts[:end]))), 1)
            found.append(self.column(",".join(parts[:end]).strip()))
            del parts[:end]
        return list(dict.fromkeys(found))

    def labels(self, column: str) -> pl.Series:
        """Return a column in which a merged cell's text stands in every row that it covers."""
        runs = [np.searchsorted(self.rows, (top, bottom + 1)) for name, top, bottom in self.merged if name == column]
        if not runs:
            return self.frame[column]
        source = np.arange(self.frame.height)
        for start, end in runs:
            source[start:end] = start
        return self.frame[column].gather(source)

    def only(self, keep: NDArray[np.bool_]) -> "Table":
        """Return some of the rows."""
        if keep.all():
            return self
        frame = self.frame.with_columns(self.labels(name) for name in {name for name, _, _ in self.merged})
        return replace(self, frame=frame.filter(keep), rows=self.rows[keep], merged=())

    def filled_down(self, columns: Collection[str]) -> "Table":
        """Return the table with each blank cell of these columns repeating the one above."""
        filled = (self.frame[name].set(self.frame[name].str.strip_chars() == "", None) for name in columns)
        return replace(self, frame=self.frame.with_columns(cells.forward_fill() for cells in filled))

    def with_cells(self, column: pl.Series) -> "Table":
        """Return the table with other cells in one column."""
        return replace(self, frame=self.frame.with_columns(column))

    def beside(self, name: str, cells: str | pl.Series) -> "Table":
        """Return the table with one more column, under a name that is not taken."""
        while fold(name) in self._folded:
            name += "'"
        frame = self.frame.with_columns(pl.lit(cells).alias(name))
        return replace(self, frame=frame, headers={**self.headers, name: name})

    def at(self, index: int) -> str:
        """Return the start of a message about one row."""
        return f"{self.place}, row {self.rows[index]}"


@dataclass
class Loaded:
    """How far loading got: the cells as they lie in the file, and then the table that was made of them."""

    grid: Grid | None = None
    table: Table | None = None


def load_table(
    source: Source,
    *,
    sheet: str | None = None,
    expect: Sequence[str] = (),
    summaries: bool = True,
    encoding: str | None = None,
    trace: Loaded | None = None,
    spare: Sequence[str] = (),
) -> Table:
    """Read a table as text.

    `expect` names columns by which its header row and its sheet are known. With `summaries`, notes at the
    bottom and the titles of stacked tables are looked for.
    """
    sheets = grids(source, sheet=sheet, expect=expect, encoding=encoding, spare=spare)
    found = [(grid, layout.header(grid, expect)) for grid in sheets]
    filled = [(grid, header) for grid, header in found if header is not None]
    if not filled:
        raise InputError(f"{found[0][0].place if found else 'The workbook'} is empty. Give a file with a table.")
    best = max(header.merit for _, header in filled)
    rivals = [(grid, header) for grid, header in filled if header.merit == best]
    trace = trace or Loaded()
    trace.grid = rivals[0][0]
    if len(rivals) > 1:
        file = rivals[0][0].place.partition(", sheet ")[0]
        names = ", ".join(grid.place.partition(", sheet ")[2] for grid, _ in rivals[:12])
        raise ChoiceError(
            f"{file} has tables on several sheets: {names}.",
            {f"Read the sheet {quote(grid.sheet)}": {"sheet": grid.sheet} for grid, _ in rivals[:12]},
        )
    table = trace.table = _table(*rivals[0], summaries=summaries)
    if len(filled) > 1:
        table.notes.insert(0, f"Read {table.place}. Choose another with {setting('sheet')}.")
    return table


def table_of(grid: Grid) -> Table:
    """Return a table of cells that have names, and are all data."""
    return _table(grid, layout.Header([*(grid.header or ())], 0, (0, True)), summaries=False)


def _table(grid: Grid, header: layout.Header, *, summaries: bool) -> Table:
    cells, rows, notes, passed, titles = layout.body(grid, header, summaries=summaries)
    check_rows(grid.place, cells.height)
    often = Counter(header.names)
    kept: dict[str, str] = {}
    headers: dict[str, str] = {}
    for position, (column, written) in enumerate(zip(cells, header.names, strict=True), 1):
        if written or column.null_count() < len(column):
            # Polars takes a name such as * or ^a$ for a pattern.
            usable = often[written] == 1 and not re.fullmatch(r"|\*|\^.*\$", written, re.DOTALL)
            name = written if usable else f"{written} (column {position})".strip()
            while name in headers:
                name += "'"
            kept[column.name], headers[name] = name, written
    frame = pl.DataFrame([column.alias(kept[column.name]) for column in cells if column.name in kept])
    merged = [(kept[str(index)], top + 1, bottom + 1) for index, top, bottom in grid.merged if str(index) in kept]
    others = np.append(layout.above(grid, header), passed)
    aside = others + grid.first_row, pl.DataFrame([grid.cells[old].gather(others).alias(kept[old]) for old in kept])
    notes = [*grid.notes, *notes]
    table = Table(grid.place, frame, rows, notes, headers, grid.separator, merged, len(passed), aside=aside)
    if titles is None:
        return table
    table = table.beside("table", titles)
    return replace(table, titles=table.frame.columns[-1])


def expected(*lists: Names) -> list[str]:
    """Return every name that some lists of columns may mean."""
    names: list[str] = []
    for some in lists:
        names += [some, *some.split(",")] if isinstance(some, str) else map(str, some or ())
    return [name for name in dict.fromkeys(names) if name.strip()]


def choices(table: Table) -> str:
    return f"Its columns are {listed(table.frame.columns, 12)}."
