"""Rows that differ in a way that forbids pooling them, as shown by a column that the user gave no job."""

import re

import polars as pl

from goodarm.errors import ChoiceError
from goodarm.tables import spelling
from goodarm.tables.grid import fold, listed
from goodarm.tables.roles import SAMPLE, codes, kind, named_as_index, named_as_item, spread_sample, stem
from goodarm.tables.shapes import Shape
from goodarm.tables.table import Table
from goodarm.tables.where import keeping, leaving_out
from goodarm.wording import quote

_MEASURE = r"(?:metric|measure|variable|statistic|kpi|goal|event|analyte|trait|scorer)(?:name|id)?|units?"
_REPEAT = r"epoch|attempt|round|rater|judge|annotator|operator"
_FINISHED = r"(?i)^\s*(?:completed?|finished|done)\s*$"
_UNFINISHED = r"(?i)^\s*(?:pruned|running|stopped|killed|crashed|aborted|cancell?ed|incomplete|fail(?:ed)?)\s*$"
_MOST_LEVELS = 50
_MOST_COLUMNS = 50
_FEW_TOTALS = 10


def check_pooling(table: Table, shape: Shape, free: list[str], items: list[str], total: str | None) -> None:
    """Refuse rows that one of the `free` columns shows to be of different kinds.

    `items` are the columns that are known to name the item, and `total` counts a row's trials.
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
    namings = [items] if items else [[name] for name in free if named_as_item(name)]
    for name in free:
        cells = table.labels(name)
        _check_finished(table, cells, sources)
        _check_outer_labels(table, cells, arms)
        levels = spread_sample(cells).drop_nulls().unique(maintain_order=True)
        if not 1 < len(levels) <= min(_MOST_LEVELS, len(cells) - (len(arms) > 0)):
            continue
        words = kind(levels) == "text" and not _are_numbered(levels)
        cause = None
        if re.fullmatch(_MEASURE, fold(name)) and (words or _may_be_numbered(name, levels)):
            cause = "each arm has results of several kinds" if _varies_within(table, arms, cells) else None
        elif words and not named_as_index(name) and not re.fullmatch(_REPEAT, fold(name)):
            if total is not None and _same_totals(table, arms, total, name):
                cause = f"the same {quote(total)} are counted once for each"
            elif item := next(
                (each for each in namings if name not in each and _once_each(table, arms, each, cells)), None
            ):
                cause = f"every {quote(item[-1])} is counted once for each"
        if cause:
            raise ChoiceError(
                f"{table.place}: {quote(name)} is {listed(levels.to_list(), 3)}, and {cause}.",
                {**keeping(name, levels), "Pool them: every row is a separate trial": {"ignore": [name]}},
            )


def _may_be_numbered(name: str, levels: pl.Series) -> bool:
    """Metric 1 and "Goal 2" are measures. Unit 1 is a repeat, and a goal of 0 or 1 is an outcome."""
    return fold(name).startswith("metric") or (not fold(name).startswith("unit") and kind(levels) == "text")


def _are_numbered(levels: pl.Series) -> bool:
    """Say whether labels are such as P1 and P2, or A and B, which tell repeats apart."""
    stems = {stem(level) for level in levels}
    return (len(stems) == 1 and None not in stems) or (levels.str.len_chars() == 1).all()


def _distinct(table: Table, names: list[str], *more: pl.Series) -> int:
    columns = [*map(table.labels, names), *more]
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)}).n_unique() if columns else 1


def _varies_within(table: Table, arms: list[str], cells: pl.Series) -> bool:
    return _distinct(table, arms, cells.forward_fill().backward_fill()) > _distinct(table, arms)


def _sharing_first(table: Table, column: str, rows: int) -> Table:
    """Return all the rows that have one of a column's first few values, however far apart they lie."""
    cells = table.labels(column)
    return table.only(cells.is_in(cells.head(rows).implode()).fill_null(False).to_numpy())


def _same_totals(table: Table, arms: list[str], total: str, name: str) -> bool:
    """Say whether nearly each total of an arm comes equally often with several values of a column.

    One total for all is a design, such as 50 seeds a dish, and not the same visitors again.
    """
    some = _sharing_first(table, total, _FEW_TOTALS)
    rows = pl.DataFrame({"group": codes(*map(some.labels, [*arms, total])), "level": some.labels(name)})
    often = rows.group_by("group", "level").len().group_by("group").agg("len")["len"]
    again = (often.list.len() > 1) & (often.list.min() == often.list.max())
    return some.frame[total].n_unique() > 1 and again.sum() >= 0.8 * len(again)


def _once_each(table: Table, arms: list[str], item: list[str], cells: pl.Series) -> bool:
    """Say whether an arm's items repeat, and these cells are what tells the repeats apart."""
    some = _sharing_first(table, item[-1], SAMPLE)
    cells, items = some.labels(cells.name), _distinct(some, [*arms, *item])
    pairs = _distinct(some, [*arms, *item], cells)
    # Free text, such as a model's answer, differs between repeats too, but is not the same few words for each item.
    return some.frame[item[-1]].n_unique() > 1 and pairs >= 0.9 * max(2, cells.n_unique()) * items


def _check_finished(table: Table, states: pl.Series, sources: list[str]) -> None:
    """Refuse the interim value of a trial that was cut short. A 0 there is a score that someone gave it."""
    if not spread_sample(states).str.contains(_FINISHED).any():
        return
    cut = states.str.contains(_UNFINISHED).arg_true()
    values = table.frame[sources[0]].gather(cut)
    cut = cut.filter(spelling.is_number(values) & values.str.contains("[1-9]"))
    if len(cut):
        raise ChoiceError(
            f"{table.at(cut[0])}: {quote(states.name)} is {quote(states[cut[0]])}, so its value may not be final.",
            {
                "Leave out such rows, though that may flatter an arm": leaving_out(states.name, states[cut[0]]),
                "Count their values": {"ignore": [states.name]},
            },
        )


def _check_outer_labels(table: Table, cells: pl.Series, arms: list[str]) -> None:
    """Refuse a pivot table's outer labels, each written once, where the same inner label comes under several."""
    order = table.frame.columns
    if not arms or not cells.has_nulls() or cells[0] is None or order.index(cells.name) > order.index(arms[0]):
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
