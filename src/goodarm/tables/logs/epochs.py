"""One score for each item of a log that reduces its epochs otherwise than by their mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from goodarm.core.arrays import Flags
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.settings import Reading
from goodarm.tables.blanks import value_of_blanks
from goodarm.tables.reducers import reducer
from goodarm.tables.table import Table
from goodarm.tables.values import read_values
from goodarm.wording import quote, setting

_AVERAGE = {"Average the epochs instead": {"ignore": ["reducer"]}}


def reduced(
    table: Table, kept: Flags, usage: Sequence[str], how: Reading, outcome: Outcome | None
) -> tuple[Table, Reading]:
    """Return a row for each item among the `kept` rows, with its epochs' mean `usage`. Any epoch's gap is a gap."""
    table, score = table.only(kept), str(how.value_column)
    read = read_values(table, [score], how)
    filler = value_of_blanks(how.blanks, outcome)
    numbers = read.numbers if filler is None else np.where(np.isnan(read.numbers), filler, read.numbers)
    keys = dict.fromkeys(["reducer", "file", "item", *table.columns(how.arm_column), *table.columns(how.item_column)])
    frame = table.frame.select(key=pl.struct(*keys), epoch=pl.col("epoch").cast(pl.Int64)).with_row_index("row")
    items = frame.group_by("key", maintain_order=True).agg(pl.col("row").sort_by("epoch"))
    scores, first = np.full(len(numbers), np.nan), np.zeros(len(numbers), bool)
    for key, rows in items.iter_rows():
        cause = f"{table.place} reduces each item's epochs with {quote(key['reducer'])}"
        if (way := reducer(key["reducer"])) is None:
            raise ChoiceError(f"{cause}, which is not known here.", _AVERAGE)
        if len(rows) < way.fewest:
            raise ChoiceError(f"{cause}, which needs {way.fewest:,} of them, and has {len(rows):,}.", _AVERAGE)
        first[rows[0]] = True
        if not np.isnan(numbers[rows]).any():
            scores[rows[0]] = value = way.reduce(numbers[rows].tolist())
            if outcome is not None and outcome.is_binary and 0 < value < 1:
                raise InputError(f"{cause}, which gives scores between 0 and 1. Give {setting('bounded', (0, 1))}.")
    means = table.frame.select(pl.col(name).cast(pl.Float64).mean().over(*keys).cast(pl.String) for name in usage)
    for column in (pl.Series(score, scores).fill_nan(None).cast(pl.String), *means):
        table = table.with_cells(column)
    names = ", ".join(table.frame["reducer"].unique(maintain_order=True))
    table.notes.extend([*read.notes, f"Reduced each item's epochs with {names}, as the log does."])
    return table.only(first), replace(how, values=None, missing=None, where=None)
