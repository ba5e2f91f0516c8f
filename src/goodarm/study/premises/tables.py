"""The checks of a finished table."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from goodarm.core.answers import Answer
from goodarm.core.arrays import Ints
from goodarm.designs import Items
from goodarm.premises.counts import ANY, Split, checked_split, uneven_split
from goodarm.premises.sample import Sample
from goodarm.question import Question
from goodarm.study.premises.review import CLEAR, Tallies, of_the_counts, of_the_order, of_the_outcome, worst
from goodarm.tables import Observations
from goodarm.tables.grid import fold
from goodarm.tables.periods import ranks_in_time
from goodarm.wording import setting

OF_BLANKS = (
    f"Give the value that an empty result counts as, such as the time limit or 0: {setting('blanks', ...)}. "
    f"Or, if being empty has nothing to do with the result, give {setting('blanks', 'skip')}."
)


def is_export(seen: Observations) -> bool:
    """Say whether a table is a study's export, whose trials its method chose."""
    return {"asked_at", "told_at", "study"} <= set(seen.header)


def table_split(split: Split, seen: Observations, names: list[str]) -> dict[str, float] | str | None:
    """Read a split. Shares without names follow the arms as the result lists them, or else as the table does."""
    counts = np.bincount(seen.arms, seen.times, len(seen.names)).astype(float)
    readings = [checked_split(split, order) for order in (names, seen.names)]
    fitting = max(readings, key=lambda shares: worst(uneven_split(seen.names, counts, shares)).chance)
    return ANY if fitting is None and is_export(seen) else fitting


def withheld(
    question: Question, seen: Observations, answer: Answer, split: dict[str, float] | str | None
) -> str | None:
    """Say why a table contradicts a premise of its verdict, if it does."""
    sds = np.full(len(seen.arms), math.nan) if seen.sds is None else seen.sds
    blocks = np.zeros_like(seen.arms) if seen.blocks is None else seen.blocks
    sample, design = Sample(seen.names, seen.arms, seen.values, seen.times, sds, blocks, seen.columns), question.design
    if isinstance(design, Items):
        if not design.generalize:  # counting allows for any missing score
            return None
        split = ANY
    doubts = of_the_outcome(question, sample, answer)
    doubts += of_the_counts(question, sample, answer, Tallies(sample.counts, seen.blanks, split, OF_BLANKS))
    for column, periods in periods_of(seen).items() if not (design.blocked or seen.wide) else ():
        doubts += of_the_order(question, replace(sample, batches=periods), answer, column)
    return doubt.text if (doubt := worst(doubts)).chance < CLEAR else None


def batches_of(seen: Observations) -> Ints | None:
    """Return each row's batch, by the finest of the columns that tell when it was collected and hold several rows."""
    if seen.wide:  # its columns are arms, or else the user has dismissed them
        return None
    columns = [periods for periods in periods_of(seen).values() if 2 * (periods.max() + 1) <= seen.times.sum()]
    if not columns and seen.timing and not periods_of(seen):
        return np.zeros_like(seen.arms)
    return max(columns or periods_of(seen).values(), key=np.max, default=None)


def periods_of(seen: Observations) -> Mapping[str, Ints]:
    """Return each row's rank in time, by each column that shows one."""
    found = {}
    for name, cells in seen.timing.items():
        if name not in seen.block_columns and cells.drop_nulls().n_unique() > 1:
            periods = ranks_in_time(cells.forward_fill().backward_fill())
            if not (fold(name).startswith("run") and _count_repeats(seen, periods)):
                found[name] = periods
    return found


def _count_repeats(seen: Observations, periods: Ints) -> bool:
    """Say whether each arm has one result for each of the first few numbers, as when they count its own runs."""
    rows = pl.DataFrame({"arm": seen.arms, "period": periods})
    return len(rows) == rows.n_unique() and rows.group_by("arm").min()["period"].median() == 0
