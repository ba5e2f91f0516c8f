"""A Parquet file, which is measured before it is unpacked."""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import polars as pl

from goodarm.errors import InputError
from goodarm.tables.grid import MOST_BYTES, Grid, check_area, check_rows, fold, listed
from goodarm.tables.parquet_sizes import pages
from goodarm.tables.records import from_columns
from goodarm.wording import setting

MOST_CELLS = 50_000_000
_DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, LookupError, TypeError, ValueError)
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ONE_AT_A_TIME = threading.Lock()


class _ColumnsError(InputError):
    """A refusal that leaving out some columns may lift."""


def read(place: str, content: bytes, spare: Collection[str]) -> Grid:
    """Read every column, or all but the `spare` ones if it cannot be read whole. A struct's fields are columns."""
    try:
        with _any_zone():
            try:
                return _read(place, content, set())
            except _ColumnsError:
                return _read(place, content, {*map(fold, spare)})
            except pl.exceptions.PanicException:  # at an Arrow type that it lacks, where Parquet's own will do
                return _read(place, b"ARROW:unused".join(content.rsplit(b"ARROW:schema", 1)), set())
    except InputError:
        raise
    except (*_DAMAGE, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{place} is a damaged Parquet file. Write it again.") from None


@contextmanager
def _any_zone() -> Iterator[None]:
    """Polars panics on a zone such as +05:30, unless the environment says otherwise."""
    with _ONE_AT_A_TIME:
        before, os.environ[_ANY_ZONE] = os.environ.get(_ANY_ZONE), "1"
        try:
            yield
        finally:
            if before != "1":
                del os.environ[_ANY_ZONE]


def _read(place: str, content: bytes, spare: set[str]) -> Grid:
    scan = pl.scan_parquet(content)
    names, rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
    check_area(place, 0, len(names), 0)
    check_rows(place, rows)
    unread = dict.fromkeys(name for name in names if fold(name) in spare)
    _check(place, rows * (len(names) - len(unread)), 0)
    if wide := [name for name, kind in names.items() if getattr(kind, "precision", 0) > 38 and name not in unread]:
        raise _ColumnsError(f"{place}: {listed(wide)} has over 38 digits. Round it, or list it in {setting('ignore')}.")
    cells = size = 0
    growing: dict[str, int] = {}
    for name, values, unpacked, grows in pages(content):
        if name not in unread:
            _check(place, cells := cells + values, size := size + unpacked)
            if grows:
                growing[name] = max(unpacked, growing.get(name, 0))
    # Texts that share their beginnings may each be as long as their page, so they are measured a few at a time.
    for name, page in growing.items():
        column, step = scan.select(pl.nth([*names].index(name))), MOST_BYTES // 3 // page or 1
        for start in range(0, rows, step):
            _check(place, 0, size := size + _text_bytes(column.slice(start, step).collect().to_series()))
    frame = scan.select(pl.nth([at for at, name in enumerate(names) if name not in unread])).collect()
    # Cells share a dictionary's text so far, and whatever touches them would copy it for each.
    _check(place, 0, sum(map(_text_bytes, frame)))
    grid = from_columns(place, [leaf for column in frame for leaf in _leaves(column.name, column)])
    notes = [f"The file cannot be read whole, so {listed([*unread])} went unread."] * bool(unread)
    return Grid(place, grid.cells, grid.header, notes=notes, unread=[*unread])


def _check(place: str, cells: int, size: int) -> None:
    if cells > MOST_CELLS or size > MOST_BYTES:
        limit = f"{MOST_CELLS:,} cells" if cells > MOST_CELLS else f"{MOST_BYTES // 10**6} MB"
        mend = f"List the columns that do not matter in {setting('ignore')}, or give counts."
        raise _ColumnsError(f"{place} unpacks to more than {limit}. {mend}")


def _text_bytes(cells: pl.Series) -> int:
    if isinstance(cells.dtype, pl.BaseExtension):
        return _text_bytes(cells.ext.storage())
    if cells.dtype == pl.Map:
        return _text_bytes(cells.map.entries())
    if cells.dtype.is_nested():
        return sum(map(_text_bytes, cells.struct.unnest() if cells.dtype == pl.Struct else [cells.explode()]))
    if cells.dtype in (pl.Categorical, pl.Enum):
        texts, often = cells.alias("").value_counts()
        return int((texts.cast(pl.String).str.len_bytes().cast(pl.Int64) * often).sum())
    return int(cells.cast(pl.Binary).bin.size().cast(pl.Int64).sum()) if cells.dtype in (pl.String, pl.Binary) else 0


def _leaves(name: str, column: pl.Series) -> list[tuple[str, pl.Series]]:
    if column.dtype != pl.Struct:
        return [(name, column)]
    return [leaf for field in column.struct.unnest() for leaf in _leaves(f"{name}.{field.name}", field)]
