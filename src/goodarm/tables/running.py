"""Counts that are running totals, so that each row holds the earlier ones again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError
from goodarm.tables import spelling
from goodarm.tables.periods import periods_by_row, time_column
from goodarm.tables.roles import codes, spread_sample
from goodarm.tables.table import Table
from goodarm.tables.where import keeping
from goodarm.wording import quote, setting

# Real running totals dip now and then, when a few users are struck out.
_DIPS, _DEEP_DIPS, _DEEP = 0.1, 0.02, 0.1
_LONG = 5
_NEW_TRIALS = {"Each row counts new trials": {"cumulative": False}}
_MOST_ROWS, _MOST_COLUMNS = 20_000, 10


class _Steps(NamedTuple):
    """Pairs of rows that follow each other in one series, and the first and last row of each series."""

    before: Ints
    after: Ints
    first: Ints
    last: Ints


def _steps(series: Ints, times: Ints, known: Ints) -> _Steps:
    order = known[np.lexsort((times[known], series[known]))]
    same = series[order[1:]] == series[order[:-1]]
    return _Steps(order[:-1][same], order[1:][same], order[np.append(True, ~same)], order[np.append(~same, True)])


def _falls(counts: Floats, steps: _Steps) -> tuple[Ints, Ints]:
    """Return the rows at which a count falls, and those at which it falls far."""
    before, after = counts[steps.before], counts[steps.after]
    return steps.after[(after < before).any(axis=1)], steps.after[(after < (1 - _DEEP) * before - 1).any(axis=1)]


def _run_on(counts: Floats, steps: _Steps, *, timed: bool) -> bool:
    """Say whether the counts hardly ever fall, and the totals grow more steadily or further than by chance."""
    number, totals = len(steps.after), counts[:, -1]
    dips, deep = _falls(counts, steps)
    if not number or len(dips) > _DIPS * number or len(deep) > _DEEP_DIPS * number:
        return False
    longer = steps.first != steps.last
    first, last = totals[steps.first[longer]], totals[steps.last[longer]]
    rises = int((totals[steps.after] > totals[steps.before]).sum())
    if 2 * rises <= number:
        return False
    if not timed:
        # A few rows are enough if each adds about as much as the first holds.
        added = totals[steps.after] - totals[steps.before]
        is_steady = bool((np.abs(added - first.mean()) < first.mean() / 4).all())
        return rises >= max(0 if is_steady else _LONG + 1, 2 * len(first))
    return rises >= _LONG * len(first) or (number > 1 and np.mean(last - first > 3 * np.sqrt(first + last)) > 0.75)


def _orders(table: Table, others: list[str]) -> list[Ints]:
    """Return the rows' possible ranks in time. The file's own order, and dates in words, may run either way."""
    periods = periods_by_row(table, others)
    if periods is None:
        return [np.arange(table.frame.height), -np.arange(table.frame.height)]
    cells = table.frame[time_column(table, others) or ""].drop_nulls().head(1)
    return [periods] if (cells.str.contains(spelling.DATE) | spelling.is_number(cells)).all() else [periods, -periods]


def _splits(table: Table, others: list[str]) -> Iterator[list[str]]:
    """Yield the sets of columns that may part an arm's rows into several series, as a device or an experiment does."""
    time = time_column(table, others)
    samples = {name: spread_sample(table.labels(name)) for name in others[:_MOST_COLUMNS] if name != time}
    names = [name for name, cells in samples.items() if 1 < cells.n_unique() <= len(cells) / 3]
    yield from ([name] for name in names)
    if len(names) > 1:
        yield names


def counted_rows(table: Table, arms: Ints, counts: Floats, others: list[str], cumulative: bool | None) -> Ints | None:
    """Return each arm's last row if the counts are `cumulative`. If that is not stated, refuse counts that may be.

    The last column of `counts` is each row's total, and `others` are the columns that hold neither arms nor counts.
    """
    known = np.flatnonzero(~np.isnan(counts).any(axis=1))
    if cumulative is False or np.bincount(arms[known] + 1, minlength=1).max() < 2:
        return None
    if cumulative is None and len(known) > _MOST_ROWS:
        # Any part of some running totals is running totals too.
        first = np.arange(len(arms)) <= known[_MOST_ROWS - 1]
        return counted_rows(table.only(first), arms[first], counts[first], others, None)
    orders, timed = _orders(table, others), time_column(table, others) is not None
    if cumulative:
        return _last_rows(table, arms, counts, known, orders, others)
    for split in ([], *_splits(table, others)):
        series = arms + (arms.max() + 2) * codes(*map(table.labels, split)) if split else arms
        if any(_run_on(counts, _steps(series, times, known), timed=timed) for times in orders):
            within = f" within each {quote(split[0])}" if split else ""
            raise ChoiceError(
                f"{table.place}: each arm's counts keep growing{within}, as running totals do.",
                {"Each row includes the earlier ones": {"cumulative": True}, **_NEW_TRIALS},
            )
    return None


def _last_rows(table: Table, arms: Ints, counts: Floats, known: Ints, orders: list[Ints], others: list[str]) -> Ints:
    times = min(orders, key=lambda times: len(_falls(counts, _steps(arms, times, known))[0]))
    steps = _steps(arms, times, known)
    dips, deep = _falls(counts, steps)
    twice = steps.after[
        (times[steps.after] == times[steps.before]) & (counts[steps.after] != counts[steps.before]).any(1)
    ]
    if not len(twice) and not len(deep) and len(dips) <= max(1, 2 * _DIPS * len(steps.after)):
        return np.sort(steps.last)
    for split in _splits(table, others):
        series = arms + (arms.max() + 2) * codes(*map(table.labels, split))
        if _run_on(counts, _steps(series, times, known), timed=True):
            raise ChoiceError(
                f"{table.place} has running totals for each {quote(split[0])}. "
                f"To keep them all, add that column to {setting('arm_column')}.",
                keeping(split[0], table.labels(split[0])),
            )
    cause = "its arm has another row for the same time" if len(twice) else "a count falls, as no running total does"
    raise ChoiceError(
        f"{table.at(int((twice if len(twice) else deep if len(deep) else dips).min()))}: {cause}. "
        f"Running totals need one series in order of time, which {setting('where')} can pick.",
        _NEW_TRIALS,
    )
