"""Which item of a test set each result belongs to."""

from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError
from goodarm.tables.table import Table
from goodarm.wording import counted, quote


class ItemNumbers(NamedTuple):
    """The items' ids, sorted as text, and each result's index into them."""

    ids: list[str]
    numbers: Ints


def ids_in(table: Table, column: str) -> pl.Series:
    """Return a column of ids. Outer spaces do not count, nor does the ".0" that a number gains."""
    return table.labels(column).str.strip_chars().str.replace(r"^(\d+)\.0$", "${1}")


def item_cells(table: Table, columns: list[str], at: Ints, what: str = "item") -> pl.Series:
    """Return the id in each of the rows `at`."""
    if not columns:
        return pl.Series(table.rows[at]).cast(pl.String)
    parts = [ids_in(table, name) for name in columns]
    for cells in parts:
        for blank in (cells.fill_null("") == "").gather(at).arg_true().head(1):
            raise ChoiceError(
                f"{table.at(int(at[blank]))}: the {what} has no name in {quote(cells.name)}.",
                {f"It is the {what} above": {"fill_down": True}},
            )
    if len(parts) == 1:
        return parts[0].gather(at)
    escaped = pl.DataFrame(parts).select(pl.concat_str(pl.all().str.replace_all(r"[/\\]", r"\$0"), separator="/"))
    return escaped.to_series().gather(at)


def numbered_items(cells: pl.Series, unscored: pl.Series | None = None) -> ItemNumbers:
    """Number results by their items' sorted ids, so that the order of the rows is of no account.

    `unscored` are further ids that belong to the set, though they may have no result.
    """
    ids = (cells if unscored is None else pl.concat([cells, unscored])).unique().sort()
    return ItemNumbers(ids.to_list(), cells.cast(pl.Enum(ids)).to_physical().to_numpy().astype(np.int64))


def rows_with_ids(table: Table, columns: list[str]) -> Ints:
    """Return the rows that name an item."""
    named = np.ones(table.frame.height, bool)
    for name in columns:
        named &= table.labels(name).str.contains(r"\S").fill_null(False).to_numpy()
    return np.flatnonzero(named)


def unscored_items(table: Table, columns: list[str], scored: ItemNumbers) -> pl.Series:
    """Return the ids that stand in the table, and have no result."""
    ids = item_cells(table, columns, rows_with_ids(table, columns)).unique()
    return ids.filter(~ids.is_in(pl.Series(scored.ids, dtype=pl.String).implode()))


def left_out_of_the_set(unscored: pl.Series) -> list[str]:
    """Return a note on items that no arm has a result for."""
    if unscored.is_empty():
        return []
    return [f"Left out {counted(len(unscored), 'item')} without any result, such as {quote(unscored.min())}."]
