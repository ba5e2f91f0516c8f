"""Which plate, day or site each result belongs to."""

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError
from goodarm.tables.arms import gist_of
from goodarm.tables.grid import looks
from goodarm.tables.periods import holds_dates, named_for_time, ranks_in_time
from goodarm.tables.table import Table
from goodarm.wording import quote


def block_cells(table: Table, columns: list[str], at: Ints) -> list[pl.Series]:
    """Return the cells that name the blocks of the rows `at`. Each of these rows must have one."""
    cells = [table.labels(name).gather(at) for name in columns]
    for column in cells:
        for blank in (~column.str.contains(r"\S")).fill_null(True).arg_true().head(1):
            raise ChoiceError(
                f"{table.at(int(at[blank]))}: the block has no name in {quote(column.name)}.",
                {"It is the block above": {"fill_down": True}},
            )
    return cells


def numbered_blocks(cells: list[pl.Series], size: int, place: str, similar: str | None) -> Ints:
    """Number blocks from 0: by time, then by any numbers, then as they first appear. With no cells there is one."""
    if not cells or not size:
        return np.zeros(size, np.int64)
    in_turn = sorted(cells, key=lambda column: not (holds_dates(column) or named_for_time(column.name)))
    keys = []
    for column in in_turn:
        names = _settled(column, place, similar)
        distinct = names.unique(maintain_order=True)
        order = np.argsort(ranks_in_time(distinct), kind="stable")
        keys.append(names.replace_strict(distinct, np.argsort(order)).to_numpy())
    blocks = pl.DataFrame({str(at): key for at, key in enumerate(keys)}).to_struct().rank("dense")
    return (blocks.cast(pl.Int64) - 1).to_numpy()


def _settled(cells: pl.Series, place: str, similar: str | None) -> pl.Series:
    """Return one spelling for each block. Spaces do not count, nor does the ".0" that a number gains in a file."""
    distinct, first, names = cells.unique(maintain_order=True), dict[str, str](), []
    for name in map(looks, distinct.str.strip_chars().str.replace(r"^(\d+)\.0+$", "${1}")):
        known = name if similar == "keep" else first.setdefault(gist_of(name), name)
        if known != name and similar is None:
            raise ChoiceError(
                f"{place}: the blocks {quote(known)} and {quote(name)} are spelled nearly alike.",
                {"They are one block": {"similar_names": "merge"}, "They are two blocks": {"similar_names": "keep"}},
            )
        names.append(known)
    return cells.replace_strict(distinct, names)
