"""Layouts in which a column without a job shows that the rows may not be pooled."""

from typing import Any

import numpy as np
import polars as pl

from goodarm.errors import ChoiceError
from goodarm.tables import spelling
from goodarm.tables.grid import listed
from goodarm.tables.left_out import own_units
from goodarm.tables.roles import SAMPLE, are_numbered, codes, kind, named_as_index, spread_sample
from goodarm.tables.shapes import Shape
from goodarm.tables.table import Table
from goodarm.tables.where import keeping, leaving_out
from goodarm.wording import quote

_MOST_LEVELS = 50
_MOST_COLUMNS = 50
_FEW_TOTALS = 10
_MOST_PLANNED = 2
_CHANCE = 0.05


def check_pooling(table: Table, shape: Shape, free: list[str], total: str | None) -> None:
    """Refuse rows that one of the `free` columns shows to be of different kinds.

    `total` counts a row's trials.
    """
    arms, sources = shape.arms, shape.sources
    if table.titles in free and table.frame[table.titles].n_unique() > 1:
        titles = table.frame[table.titles]
        second = (titles != titles[0]).arg_true()[0]
        raise ChoiceError(
            f"{table.at(second)} begins another table, {quote(titles[second])}.",
            {**keeping(titles.name, titles), "Pool the tables": {"ignore": [titles.name]}},
        )
    free = free[:_MOST_COLUMNS]
    _check_units(table, arms, sources, free)
    for name in free:
        cells = table.labels(name)
        if arms and cells.has_nulls() and cells[0] is not None:
            _check_units_named_once(table, cells, shape)
            _check_outer_labels(table, cells, arms)
        if total is None:
            continue
        levels = spread_sample(cells).drop_nulls().unique(maintain_order=True)
        if not 1 < len(levels) <= min(_MOST_LEVELS, len(cells) - (len(arms) > 0)):
            continue
        # Numbers may count repeats, of a size that was planned for each arm.
        words = kind(levels) == "text" and not are_numbered(levels) and not named_as_index(name)
        if _same_totals(table, arms, total, name, len(levels)) and (
            words or _distinct(table, [*arms, total]) > _MOST_PLANNED * _distinct(table, arms)
        ):
            raise ChoiceError(
                f"{table.place}: {quote(name)} is {listed(levels.to_list(), 3)}, and the same {quote(total)} are "
                "counted once for each.",
                {**keeping(name, levels), "Pool them: every row is a separate trial": {"ignore": [name]}},
            )


def _distinct(table: Table, names: list[str], *more: pl.Series) -> int:
    columns = [*map(table.labels, names), *more]
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)}).n_unique() if columns else 1


def _sharing_first(table: Table, column: str, rows: int) -> Table:
    """Return all the rows that have one of a column's first few values, however far apart they lie."""
    cells = table.labels(column)
    return table.only(cells.is_in(cells.head(rows).implode()).fill_null(False).to_numpy())


def _same_totals(table: Table, arms: list[str], total: str, name: str, levels: int) -> bool:
    """Say whether nearly each total of an arm comes equally often with most of a column's `levels`.

    One total for all is a design, such as 50 seeds a dish, and not the same visitors again.
    """
    some = _sharing_first(table, total, _FEW_TOTALS)
    rows = pl.DataFrame({"group": codes(*map(some.labels, [*arms, total])), "level": some.labels(name)})
    often = rows.group_by("group", "level").len().group_by("group").agg("len")["len"]
    again = (often.list.len() >= max(2, levels / 2)) & (often.list.min() == often.list.max())
    return some.frame[total].n_unique() > 1 and again.sum() >= 0.8 * len(again)


def _check_units_named_once(table: Table, cells: pl.Series, shape: Shape) -> None:
    """Refuse labels that each begin a run of one arm's rows, where an arm has several such runs."""
    named, order = cells.is_not_null().to_numpy(), table.frame.columns
    if (share := float(named.mean())) > 2 / 3:
        return
    names = [table.labels(name).forward_fill() for name in shape.arms]
    starts = np.diff(arms := codes(*names), prepend=-1) != 0
    if not named[starts].all() or (arms.max() == 0 and order.index(cells.name) > order.index(shape.sources[0])):
        return
    # Remarks and measurements with gaps seldom fall on each arm's first row, and often on two rows running.
    chance = share ** starts.sum() * (1 if (named[1:] & named[:-1]).any() else (1 - share) ** named.sum())
    units, labels = int(codes(*names, cells.forward_fill()).max()) + 1, cells.n_unique() - 1
    if chance > _CHANCE or units <= arms.max() + 1:
        return
    column, filled = cells.name, {"fill_down": True}
    ways: dict[str, dict[str, Any]] = {f"Make one result of each {quote(column)}": {**filled, "unit_column": [column]}}
    if units > labels:
        ways = {
            **{words: filled | way for words, way in own_units(column, shape.arms).items()},
            f"Compare arms within each {quote(column)}": {**filled, "block_column": [column]},
        }
    raise ChoiceError(
        f"{table.place}: {quote(column)} seems to label runs of an arm's rows, which may not be independent trials.",
        {**ways, "Pool the rows: each is a separate trial of the same kind": {"ignore": [column]}},
    )


def _check_outer_labels(table: Table, cells: pl.Series, arms: list[str]) -> None:
    """Refuse a pivot table's outer labels, each written once, where the same inner label comes under several."""
    order = table.frame.columns
    if order.index(cells.name) > order.index(arms[0]):
        return
    labels = cells.drop_nulls()
    if not 1 < len(labels) <= len(cells) / 2 + 0.5 or named_as_index(cells.name) or kind(labels) == "dates":
        return
    inner = codes(*map(table.labels, arms))
    if labels.n_unique() > 1 and _distinct(table, arms, cells.forward_fill()) >= 1.5 * (inner.max() + 1):
        raise ChoiceError(
            f"{table.place}: {quote(cells.name)} seems to label groups of rows, which would be pooled.",
            {
                "Keep the groups apart, as different arms": {"fill_down": True, "arm_column": [cells.name, *arms]},
                "Compare arms within each group": {"fill_down": True, "block_column": [cells.name]},
                "Pool the groups": {"ignore": [cells.name]},
            },
        )


def _check_units(table: Table, arms: list[str], sources: list[str], free: list[str]) -> None:
    """Refuse a first row that has no result, an arm of its own, and a word above a column of numbers."""
    if not arms or table.frame.height < 3:
        return
    results = pl.Series([table.frame[name][0] for name in sources[:_MOST_COLUMNS]], dtype=pl.String)
    names = table.frame[arms[0]]
    if spelling.is_value(results).any() or (names[0] is not None and names[0] in names[1:]):
        return
    for name in free:
        cells = table.frame[name].head(SAMPLE)
        below = cells[1:].drop_nulls()
        is_word = not (spelling.is_value(cells[:1]) | spelling.is_missing(cells[:1])).any()
        if is_word and len(below) and spelling.is_number(below).all():
            raise ChoiceError(
                f"{table.at(0)} seems to hold units, such as {quote(cells[0])}.",
                {"Leave out this row": leaving_out(arms[0], names[0]), "It is an arm's row": {"ignore": [name]}},
            )
