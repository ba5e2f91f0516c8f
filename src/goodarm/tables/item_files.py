"""The items of a test set, from a file. Each stays a text, for a command to read."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from goodarm.errors import InputError
from goodarm.tables.grid import MOST_ROWS
from goodarm.tables.items import item_cells
from goodarm.tables.sources import fetch
from goodarm.tables.table import expected, load_table
from goodarm.wording import printable, quote, setting

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_JSON = (".json", ".jsonl", ".ndjson")

Texts = list[str] | dict[str, str]


def has_records(path: str | os.PathLike[str]) -> bool:
    """Say whether a file of items has columns or keys, and not plain lines."""
    return Path(path).suffix.lower() in _TABLES + _JSON


def read_items(path: str | os.PathLike[str], *, item_column: str | None = None) -> tuple[Texts, list[str]]:
    """Return a file's items, by id if they have any, and notes.

    A line of text is an item and its own id. A record of a table or of JSON is an item as JSON, and `item_column`
    has its id.
    """
    from goodarm.tables.encoding import as_utf8

    suffix = Path(path).suffix.lower()
    if suffix in _TABLES or (item_column is not None and suffix not in _JSON):
        return _of_table(path, item_column)
    place, content = fetch(path)
    content, notes = as_utf8(place, content)
    if content.count(b"\n") > MOST_ROWS:
        raise InputError(f"{place} has more than {MOST_ROWS:,} lines. Give fewer items.")
    lines = {row: line.decode().strip() for row, line in enumerate(content.splitlines(), 1) if line.decode().strip()}
    if not lines:
        raise InputError(f"{place} is empty. Give a file with one item a line.")
    if suffix not in _JSON:
        return _by_id(place, lines, map(printable, lines.values()), lines.values()), notes
    if suffix == ".json":
        if not isinstance(whole := _parsed(place, content.decode(), float), list):
            raise InputError(f"{place} is not a list. Give a JSON list of items, or a .jsonl file with one a line.")
        lines = {row: json.dumps(record, ensure_ascii=False) for row, record in enumerate(whole, 1)}
        records = dict(enumerate(cast("list[object]", _parsed(place, content.decode())), 1))
    else:
        records = {row: _parsed(f"{place}, row {row}", line) for row, line in lines.items()}
    if item_column is None:
        return list(lines.values()), notes
    ids = [_id_in(record, item_column, f"{place}, row {row}") for row, record in records.items()]
    return _by_id(place, lines, ids, lines.values()), notes


def _of_table(path: str | os.PathLike[str], item_column: str | None) -> tuple[Texts, list[str]]:
    table = load_table(path, expect=expected(item_column), summaries=False)
    if not table.frame.height:
        raise InputError(f"{table.place} has a header and no items. Give a row for each item.")
    if table.frame.width == 1:
        texts: Sequence[str] = table.frame.to_series().fill_null("").to_list()
    else:
        texts = [json.dumps(row, ensure_ascii=False) for row in table.frame.fill_null("").iter_rows(named=True)]
    if item_column is None:
        return list(texts), table.notes
    ids = item_cells(table, table.columns(item_column), np.arange(len(texts)))
    return _by_id(table.place, table.rows.tolist(), map(printable, ids), texts), table.notes


def _parsed(place: str, text: str, number: Callable[[str], object] = str) -> object:
    """Parse JSON. Unless told otherwise a decimal keeps its spelling, since 2.10 and 2.1 are two ids."""
    try:
        return json.loads(text, parse_float=number)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not JSON ({error}). Mend it, or name the file .txt for plain lines.") from None


def _id_in(record: object, key: str, place: str) -> str:
    if not isinstance(record, dict) or record.get(key) in (None, ""):
        raise InputError(f"{place}: the item has no {quote(key)}. Give it one, or check {setting('item_column')}.")
    return printable(str(record[key]))


def _by_id(place: str, rows: Iterable[int], ids: Iterable[str], texts: Iterable[str]) -> dict[str, str]:
    items: dict[str, str] = {}
    for row, id_, text in zip(rows, ids, texts, strict=True):
        if id_ in items:
            raise InputError(f"{place}, row {row}: the item {quote(id_)} is listed twice. Give each once.")
        items[id_] = text
    return items
