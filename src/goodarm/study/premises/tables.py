"""The checks of a finished table."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from goodarm.core.answers import UNDECIDED, Answer
from goodarm.core.arrays import Ints
from goodarm.designs import Items
from goodarm.goals.base import ONE_ARM
from goodarm.premises.counts import ANY, Split, checked_split, uneven_split
from goodarm.premises.sample import Doubt, Sample
from goodarm.question import Question
from goodarm.settings.reading import Names
from goodarm.study.premises.review import (
    CLEAR,
    Tallies,
    of_the_clusters,
    of_the_counts,
    of_the_order,
    of_the_outcome,
    worst,
)
from goodarm.tables import Observations
from goodarm.tables.grid import fold
from goodarm.tables.periods import days_of, holds_dates, ranks_in_time
from goodarm.tables.roles import codes, kind
from goodarm.wording import quote, setting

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
    question: Question, seen: Observations, answer: Answer, split: dict[str, float] | str | None, ignored: Names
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
    if not (design.blocked or seen.wide):
        doubts += _of_the_columns(question, seen, sample, answer, ignored)
    return doubt.text if (doubt := worst(doubts)).chance < CLEAR else None


def _of_the_columns(
    question: Question, seen: Observations, sample: Sample, answer: Answer, ignored: Names
) -> list[Doubt]:
    """Check every column that could name batches. One flag dismisses all that are in doubt, and those `ignored`."""
    of_time = [
        (name, doubt)
        for name, periods in periods_of(seen).items()
        for doubt in of_the_order(question, replace(sample, batches=periods), answer, name)
    ]
    found = list(groupings(seen)) if answer.status != UNDECIDED and question.design.is_independent else []
    texts = [(batches, _cause(question, name, by_day=by_day)) for name, by_day, batches in found]
    of_any = list(zip((name for name, _, _ in found), of_the_clusters(question, sample, answer, texts), strict=True))
    names = [*dict.fromkeys(name for name, doubt in of_time + of_any if doubt.chance < CLEAR)]
    flag = ",".join([ignored, *names]) if ignored and isinstance(ignored, str) else [*(ignored or ()), *names]
    way = f"give {setting('ignore', flag)}."
    return [
        *(Doubt(chance, f"{text} For a verdict on these batches alone, {way}") for _, (chance, text) in of_time),
        *(Doubt(chance * len(found), f"{text} If not, as with regions, {way}") for _, (chance, text) in of_any),
    ]


def groupings(seen: Observations) -> Iterator[tuple[str, bool, Ints]]:
    """Yield each column without a role that forms groups, whether those are its days, and each row's group."""
    for name, column in (seen.left_out.cells | seen.timing).items():
        cells = column.forward_fill().backward_fill()
        for by_day in (False, True) if holds_dates(cells) and cells.head(1).str.contains(":").all() else (False,):
            labels = days_of(cells) if by_day else cells
            if 2 <= labels.n_unique() <= seen.times.sum() / 2 and _may_be_batches(
                seen, labels, groups := codes(labels)
            ):
                yield name, by_day, groups


def _may_be_batches(seen: Observations, labels: pl.Series, groups: Ints) -> bool:
    """Rule out a column that gives the result away, and amounts: numbers that lie scattered, in unequal groups."""
    sizes, some = np.bincount(groups, seen.times), np.zeros(groups.max() + 1)
    some[groups] = seen.values
    if seen.sds is None and (seen.values == some[groups]).all():
        return False
    if sizes.std() <= sizes.mean() / 2 or kind(labels) != "values":
        return True
    cells = (seen.arms * len(sizes) + groups)[np.argsort(seen.arms, kind="stable")]
    return bool(np.count_nonzero(np.diff(cells)) < 2 * len(np.unique(cells)))


def _cause(question: Question, column: str, *, by_day: bool) -> str:
    """Word how the batches of a column differ, and how to allow for that."""
    batch, is_alone = f"{'day of ' * by_day}{quote(column)}", question.goal.claims == ONE_ARM
    what = "The results differ" if is_alone else "The gap between the arms differs"
    cause = f"{what} from one {batch} to another by more than chance, and the verdict hangs on that."
    if by_day or question.outcome.columns or question.outcome.quantile is not None:
        return f"{cause} If those are batches, give a table with one result for each arm and {batch}."
    if is_alone:
        return f"{cause} If those are batches, as plates or days are, give {setting('block_column', column)}."
    return (
        f"{cause} If those are batches, make one result of each arm in each: give {setting('unit_column', column)}, "
        f"with {setting('pooled', True)} as the outcome."
    )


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
