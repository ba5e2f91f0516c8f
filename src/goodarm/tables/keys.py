"""What tells a result from the others, when its file grows or is sorted."""

import json

import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import InputError
from goodarm.tables.table import Table
from goodarm.wording import quote, setting


def keys_of(table: Table, columns: list[str], at: Ints, tails: list[list[str]], *, shared: bool) -> list[str]:
    """Join each result's key cells to its tail, which begins with its arm. A row's results may have a `shared` key."""
    cells = pl.DataFrame([table.labels(name).gather(at).str.strip_chars().replace("", None) for name in columns])
    for column in cells:
        if column.has_nulls():
            row = at[column.is_null().arg_true()[0]]
            raise InputError(f"{table.at(row)}: the key {quote(column.name)} is empty. Fill it in.")
    # Sorted by name, so that neither the order of the keys nor the headers' case changes an identity.
    parts = cells.select(pl.nth(sorted(range(len(columns)), key=lambda index: columns[index].casefold()))).iter_rows()
    encode = json.JSONEncoder(ensure_ascii=False).encode
    keys = [encode([*key, *tail]) for key, tail in zip(parts, tails, strict=True)]
    first: dict[str, int] = {}
    for index, key in enumerate(keys):
        if (earlier := first.setdefault(key, index)) != index and not (shared and at[earlier] == at[index]):
            raise InputError(
                f"{table.place}, rows {table.rows[at[earlier]]} and {table.rows[at[index]]}: {quote(tails[index][0])} "
                f"has the key {quote(', '.join(cells.row(index)))} twice. "
                f"Delete one, or add a column to {setting('key_column')}."
            )
    return keys
