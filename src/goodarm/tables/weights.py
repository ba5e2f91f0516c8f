"""Each item's weight or subject, from a table."""

from collections.abc import Sequence

import polars as pl

from goodarm.errors import InputError
from goodarm.settings import Reading, given, only_one
from goodarm.tables import spelling
from goodarm.tables.further import further_numbers
from goodarm.tables.items import ids_in, item_cells, rows_with_ids
from goodarm.tables.table import Table
from goodarm.wording import plain, quote, setting


def check_settings(how: Reading) -> None:
    """Refuse what speaks of items, in a reading that has none."""
    only_one(given(how, "weight_column", "macro"))
    for name in ("weight_column", "macro", "reduce"):
        if getattr(how, name) is not None:
            only_one({setting(name): True, setting("unit_column"): how.unit_column or None})
            if how.item_column is None:
                raise InputError(f"{setting(name)} needs items. Name their column with {setting('item_column')}.")


def stated(table: Table, column: str, item_columns: list[str], how: Reading) -> pl.DataFrame:
    """Return each `id` with each `cell` that it has in the column. Some of an item's rows may leave it empty."""
    cells, rows = ids_in(table, column).fill_null(""), rows_with_ids(table, item_columns)
    is_empty = cells == "" if how.macro is not None else (cells == "") | spelling.is_missing(cells)
    rows = rows[~is_empty.to_numpy()[rows]]
    own = cells.gather(rows) if how.macro is not None else further_numbers(table, column, rows, how)
    return pl.DataFrame({"id": item_cells(table, item_columns, rows), "cell": own}).unique(maintain_order=True)


def of_items(cells: pl.DataFrame, ids: Sequence[str]) -> list[object]:
    """Return each item's one weight or subject, or None."""
    cells = cells.unique(maintain_order=True).filter(pl.col("id").is_in(pl.Series(ids, dtype=pl.String).implode()))
    for id_ in cells.filter(pl.col("id").is_duplicated())["id"].head(1):
        what, word = ("subject", quote) if cells["cell"].dtype == pl.String else ("weight", plain)
        first, second = map(word, cells.filter(id=id_)["cell"].head(2))
        raise InputError(
            f"The item {quote(id_)} has the {what} {first} in one row and {second} in another. Give it one, for all "
            f"arms. If these are two items, add the column that tells them apart to {setting('item_column')}."
        )
    return list(map(dict(cells.iter_rows()).get, ids))
