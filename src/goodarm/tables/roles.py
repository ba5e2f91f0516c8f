"""What a column seems to be for, by its name and by a lenient look at its cells. Only doubts rest on this."""

import re

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats, Ints
from goodarm.tables import spelling
from goodarm.tables.grid import fold
from goodarm.tables.periods import named_for_time
from goodarm.tables.table import Table

SAMPLE = 1000
_INDEX = r"#|id|index|idx|no\.?|nr\.?|row|rep|repeat|replicate|trial|seed|sample|question|item|block|unnamed:\d+"


def named_as_index(name: str) -> bool:
    return bool(re.fullmatch(_INDEX, fold(name)) or re.search(r"[\s_]id$", name.lower())) or named_for_time(name)


def stem(name: str) -> str | None:
    """Return what stands around a name's number, if it has one: "Rep 1" and "rep2" have the same."""
    pattern, numbers = re.subn(r"\d+(?:[.,]\d+)?", "#", fold(name))
    return pattern if numbers else None


def are_numbered(levels: pl.Series) -> bool:
    """Say whether labels are such as P1 and P2, or A and B, which tell repeats apart."""
    stems = {stem(level) for level in levels}
    return (len(stems) == 1 and None not in stems) or (levels.str.len_chars() == 1).all()


def spread_sample(cells: pl.Series) -> pl.Series:
    """Return some cells from all over a column, and its first ones: rows may take turns in step with any stride."""
    if len(cells) <= 2 * SAMPLE:
        return cells
    return pl.concat([cells.head(SAMPLE), cells.gather_every(len(cells) // SAMPLE)])


def kind(column: pl.Series) -> str:
    """Return "empty", "values", "dates" or "text"."""
    cells = column.drop_nulls()
    cells = cells.gather_every(len(cells) // SAMPLE + 1)
    if cells.is_empty():
        return "empty"
    cells = cells.filter(~spelling.is_missing(cells))
    if 2 * spelling.is_value(cells).sum() > len(cells):
        return "values"
    return "dates" if 2 * cells.str.contains(spelling.DATE).sum() > len(cells) else "text"


def codes(*columns: pl.Series) -> Ints:
    """Number the distinct rows of some columns from 0."""
    rows = pl.DataFrame({str(at): column.fill_null("") for at, column in enumerate(columns)}).to_struct()
    return (rows.rank("dense").cast(pl.Int64) - 1).to_numpy()


def rough_numbers(table: Table, columns: list[str], rows: int | None = None) -> tuple[Floats, Floats]:
    """Return the numbers in the first rows of some columns, or NaN, and the step of each one's last digit."""
    cells = pl.concat([table.frame[name][:rows] for name in columns])
    if table.separator == ";" or cells.cast(pl.Float64, strict=False).null_count() > cells.null_count():
        cells = spelling.bare(spelling.normalised(cells))
        point, comma = cells.str.contains(spelling.WITH_POINT), cells.str.contains(spelling.WITH_COMMA)
        if (comma & ~point).any() or (table.separator == ";" and not (point & ~comma).any()):
            cells = cells.str.replace_all(".", "", literal=True).str.replace(",", ".")
        cells = cells.str.replace_all(",", "")
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    steps = 0.1 ** cells.str.extract(r"\.(\d+)$").str.len_bytes().fill_null(0).to_numpy()
    numbers = np.where(np.abs(numbers) < 1e100, numbers, np.nan)
    return numbers.reshape(len(columns), -1).T, steps.reshape(len(columns), -1).T
