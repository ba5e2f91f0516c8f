"""Tables that name their columns: JSON, JSON Lines, frames, mappings and rows."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import partial
from itertools import islice
from typing import Any
from zoneinfo import available_timezones

import polars as pl

from goodarm import checks
from goodarm.errors import InputError
from goodarm.tables.grid import MOST_ROWS, Grid, check_area, check_rows, listed, text_frame
from goodarm.wording import quote

_GAP = re.compile(r"[\s,]*")
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)$")
_MOST_DAYS = 90_000_000


def from_json(place: str, text: str) -> Grid:
    """Read a list of objects, one object a line, or an object of lists. A number keeps its spelling."""
    text = re.sub(r"\A\s*```json\w*|```\s*\Z", "", text) if text.lstrip().startswith("`") else text

    unrepeated = partial(_unrepeated, place)
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=unrepeated)
    check_rows(place, pl.Series([text]).str.count_matches(r"\}[\s,]*\{|\]\s*,\s*\[").item())
    documents: list[Any] = []
    lines, line, start, end = [], 1, 0, 0
    try:
        while (gap := _GAP.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            document, end = decoder.raw_decode(text, start)
            documents.append(document)
            lines.append(line)
        if len(documents) == 1:
            return _document(place, documents[0])
        by_line = dict(zip(lines, documents, strict=True))
        if len(by_line) == len(documents):
            documents = [by_line.get(line, {}) for line in range(1, line + 1)]
        return _rows(place, documents)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}, line {error.lineno}: this is not valid JSON ({error.msg}). Correct it.") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply. Give a list of flat objects.") from None


def _unrepeated(place: str, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    if len(record := {str(key): item for key, item in pairs}) < len(pairs):
        twice = Counter(str(key) for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"{place}: an object has the key {quote(twice)} twice. Keep one of them.")
    return record


def _document(place: str, document: Any) -> Grid:
    if isinstance(document, list):
        if all(isinstance(item, str) for item in document):
            return Grid(place, text_frame([_texts(place, document)]))
        return _rows(place, document)
    tables = [key for key, item in document.items() if isinstance(item, list) and item and isinstance(item[0], dict)]
    if len(tables) > 1:
        raise InputError(f"{place} holds several tables: {listed(tables)}. Give a file with one of them.")
    if tables:
        return _rows(place, document[tables[0]])
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _rows(place, [document["columns"], *document["data"]])
    if all(isinstance(item, list) for item in document.values()):
        return from_columns(place, document.items())
    if all(isinstance(item, dict) for item in document.values()):
        index = dict.fromkeys(key for column in document.values() for key in column)
        check_area(place, len(index), len(document), sum(map(len, document.values())))
        return from_columns(place, [(name, [column.get(key) for key in index]) for name, column in document.items()])
    return _rows(place, [document])


def _rows(place: str, rows: list[Any]) -> Grid:
    kind = list if rows and isinstance(rows[0], list) else dict
    for number, row in enumerate(rows, 1):
        if not isinstance(row, kind) and row != {}:
            raise InputError(f"{place}, row {number}: {quote(row)} is not like the other rows. Give a list of objects.")
    flat: list[dict[Any, Any]] = [dict(enumerate(row)) if kind is list else _flat(row) for row in rows]
    names = list(dict.fromkeys(name for row in flat for name in row))
    check_area(place, len(rows), len(names), sum(map(len, flat)))
    cells = text_frame(_texts(place, [row.get(name) for row in flat]) for name in names)
    return Grid(place, cells, None if kind is list else _texts(place, names).fill_null("").to_list())


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Name what is nested by its path, as in scores.exact."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, item in record.items():
        flat |= {f"{key}.{inner}": leaf for inner, leaf in _flat(item).items()} if type(item) is dict else {key: item}
    return flat


def from_python(place: str, source: Any) -> Grid:
    """Read a Polars or pandas frame, a mapping from names to columns, a database's cursor, or rows with names."""
    if isinstance(source, pl.LazyFrame):
        source = source.head(MOST_ROWS + 1).collect()
    if isinstance(source, Mapping):
        return from_columns(place, source.items())
    check_rows(place, len(source) if isinstance(source, Sized) else 0)
    if isinstance(source, pl.DataFrame):
        return from_columns(place, [(column.name, column) for column in source])
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        if any(name is not None for name in source.index.names) or source.index.dtype.kind == "O":
            source = source.reset_index(allow_duplicates=True)
        return from_columns(place, source.items())
    names = [column[0] for column in getattr(source, "description", None) or ()]
    rows = iter(source.fetchone, None) if names else iter(source if checks.is_many(source) else [source])
    parts: list[pl.DataFrame] = []
    height = 0
    while some := [_named(place, row, names) for row in islice(rows, 10_000)]:
        check_rows(place, height := height + len(some))
        part = _rows(place, some)
        parts.append(part.cells.rename(dict(zip(part.cells.columns, part.header or (), strict=True))))
    return from_columns(
        place, [(column.name, column) for column in pl.concat(parts or [pl.DataFrame()], how="diagonal")]
    )


def _named(place: str, row: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(row, Mapping):
        return _unrepeated(place, [*row.items()])
    if not (names := names or getattr(row, "_fields", ()) or (row.keys() if hasattr(row, "keys") else ())):
        mend = "Give a path, a frame, a list of dicts, a database's cursor, or a mapping of arms to values."
        raise InputError(f"{place} holds a {type(row).__name__}, which has no names for columns. {mend}")
    return _unrepeated(place, [*zip(names, row, strict=True)])


def _from_pandas(place: str, column: Any) -> pl.Series:
    # Polars' own conversion needs pyarrow.
    array = column.to_numpy()
    if array.dtype.kind in "biuf" and (array.dtype.kind != "f" or column.dtype.kind == "f"):
        return pl.Series(array)
    return _texts(place, column.astype(object).where(column.notna(), None).tolist())


def from_columns(place: str, columns: Iterable[tuple[Any, Any]]) -> Grid:
    header, texts = [], []
    for name, cells in columns:
        if not checks.is_many(cells) or isinstance(cells, Mapping):
            raise InputError(f"{place}: {quote(name)} has {quote(cells)}. Give a list of values for each name.")
        header.append(" / ".join(map(str, name)) if isinstance(name, tuple) else str(name))
        texts.append(_texts(place, _from_pandas(place, cells) if hasattr(cells, "iloc") else cells))
    height = max(map(len, texts), default=0)
    check_area(place, height, len(texts), sum(map(len, texts)))
    return Grid(place, text_frame(column.extend_constant(None, height - len(column)) for column in texts), header)


def _texts(place: str, cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        if isinstance(cells.dtype, pl.BaseExtension):
            return _texts(place, _periods(cells) if cells.dtype.ext_name() == "pandas.period" else cells.ext.storage())
        if cells.dtype in (pl.Date, pl.Datetime, pl.Duration):
            return _times(cells)
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if not (cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)):
            return cells.cast(pl.String).replace("", None)
        cells = cells.to_list()
    try:
        return pl.Series([(cell or None) if type(cell) is str else _text(cell) for cell in cells], dtype=pl.String)
    except (UnicodeError, TypeError):
        raise InputError(f"{place} has a character that text files cannot hold. Remove it.") from None


def _times(cells: pl.Series) -> pl.Series:
    """Polars panics on a zone that it does not know, and on the date that stands for "never"."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    if isinstance(cells.dtype, pl.Datetime) and (zone := cells.dtype.time_zone) and zone not in available_timezones():
        sign, hours, minutes = found.groups() if (found := _OFFSET.search(zone)) else ("+", "00", "00")
        utc = cells.to_physical().cast(pl.Datetime(cells.dtype.time_unit))
        return _times(utc.dt.offset_by(f"{sign.strip('+')}{hours}h{minutes}m")) + f"{sign}{hours}:{minutes}"
    return cells.set(cells.cast(pl.Date).to_physical().abs() > _MOST_DAYS, None).cast(pl.String)


def _periods(cells: pl.Series) -> pl.Series:
    """Pandas counts periods from 1970. Show those that are a year, a month or a day as it does."""
    unit = json.loads(cells.dtype.ext_metadata())["freq"]  # type: ignore[attr-defined]
    counts = cells.ext.storage()
    if unit not in ("Y-DEC", "M", "D"):
        return f"{unit} " + counts.cast(pl.String)
    dates = pl.Series(counts.fill_null(0).to_numpy().astype(f"datetime64[{unit[0]}]").astype(str))
    return dates.set(counts.is_null(), None)


def _text(cell: object) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, float):
        return None if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str, skipkeys=True)
    return str(cell)
