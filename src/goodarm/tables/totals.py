"""Rows that are the sum, the mean or the spread of other rows, wherever they stand and whatever they are called.

A match counts by the odds against its being chance. The few words known here are only a second witness: with one, a row
that matches is passed over unasked, and a total is doubted even if the file lacks some of its parts.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.tables.roles import codes, rough_numbers, spread_sample
from goodarm.tables.spelling import TOTAL
from goodarm.tables.table import Table

SUMMARY = rf"{TOTAL}|sum|all|overall|mean|average|avg|median|sd|sem?|std|st\.? ?dev|min|max|count|n"
_ODDS = np.log(3000)
# What each of `_statistics` costs in odds. The rarer ones must match more digits.
_COSTS = np.log([1, 4, 30, 10, 40, 30, 40, 40, 40])
_MOST_IN_A_RUN = 6
_MOST_COLUMNS = 8
_FIRST_GROUPS = 50
_MOST_LEVELS = 3
# In a longer table, only rows with a known word are looked at.
_MOST_ROWS = 50_000


class SummaryRows(NamedTuple):
    """The rows that surely sum up others, those that may, and those whose label says so."""

    sure: Flags
    doubtful: Flags
    named: Flags


def summary_rows(table: Table, arms: list[str], sources: list[str], others: list[str]) -> SummaryRows:
    """Find the rows whose `sources` sum up others. The `arms` and `others` are the columns that may label them."""
    height = table.frame.height
    labels = [table.labels(name) for name in [*arms, *others][:_MOST_COLUMNS]]
    named, total = _named(labels, SUMMARY, height), _named(labels, rf"(?:{TOTAL})(?::.*)?", height)
    subtotal = _subtotals(labels, height)
    named, total, found = named | total | subtotal, total | subtotal, np.zeros(height, bool)
    if height < 3 or (height > _MOST_ROWS and not named.any()):
        return SummaryRows(found, found, found)
    numbers, steps = rough_numbers(table, sources[:_MOST_COLUMNS])
    steps = np.minimum(steps, _last_digits(numbers))
    filled = np.isfinite(numbers).any(axis=1)
    named, total = named & filled, total & filled
    own = codes(*map(table.labels, arms)) if arms else np.zeros(height, np.int64)
    groupings = [np.zeros(height, np.int64), own, *map(codes, labels)]
    # A name that stands alone after an arm's rows, or before them, may sum them up.
    starts = np.append(True, own[1:] != own[:-1])
    alone = starts & np.append(starts[1:], True)
    groupings += [np.cumsum(starts & ~alone), np.cumsum(starts & ~np.append(False, alone[:-1]))]
    groupings += [codes(*labels[:at], *labels[at + 1 :]) for at in range(len(labels)) if 2 < len(labels) < 5]
    # "mean" is also a way to fill gaps, which an arm can be named for.
    is_arm = _named(labels[: len(arms)], r"mean|average|avg|median|min|max", height)
    odd, hinted = _stand_out(labels, height), _named(labels, rf".*\b(?:{SUMMARY})\b.*", height)
    # Rows share what a word is worth: "N" or "max" may be an ordinary label of hundreds, some of which match by chance.
    worded = np.array([named & ~is_arm, *[named] * (len(_COSTS) - 1)]) * 2 * _ODDS / max(2, named.sum())
    witness = np.log(30) * (odd | hinted & ~named) + worded
    witness[1:, total] = 0

    def among(at: Ints, groups: Ints, *, by_name: bool) -> Flags:
        groups = np.unique(groups[at], return_inverse=True)[1]
        if len(at) < 3 or np.bincount(groups).max() < 3:
            return np.zeros(len(at), bool)
        ways = [named[at].astype(int)] if by_name else _places(groups, numbers[at])
        return _likeliest(numbers[at], steps[at], groups, witness[:, at], ways)

    def search(groups: Ints, *, by_name: bool) -> None:
        at = np.flatnonzero(filled & ~found)
        # Of very many groups, a few show whether the rest are worth a look.
        some = at[np.isin(groups[at], np.unique(groups[at])[:_FIRST_GROUPS])]
        if by_name or len(some) == len(at) or among(some, groups, by_name=False).any():
            found[at] = among(at, groups, by_name=by_name)

    if named.any():
        below, above = np.cumsum(~named & np.append(False, named[:-1])), np.cumsum(named & np.append(True, ~named[:-1]))
        for groups in (*groupings, below, above):
            search(groups, by_name=True)
    if 5 * (found | total).sum() < 3 * named.sum():
        found[:], witness[:, named] = False, 0
    runs = np.cumsum(~named)
    found |= named & ~is_arm & np.isin(runs, runs[found])  # as "n" stands under "Mean"
    sure = (found | total) & ((found & ~is_arm).any() and np.isfinite(numbers[found]).sum() > 1)
    sure[-1] |= total[-1] and total.sum() == 1 and not subtotal[-1]
    # Once subtotals are out of the way, their total shows, and the other way round.
    for _ in range(_MOST_LEVELS if height <= _MOST_ROWS else 0):
        before = found.sum()
        for groups in {each.tobytes(): each for each in groupings[::-1]}.values():
            search(groups, by_name=False)
        if found.sum() == before:
            break
    if total.any() and (parts := filled & ~named).any():
        usual = np.median(np.nan_to_num(numbers[parts]), axis=0)
        found |= subtotal | total & (not (numbers[total] < usual).any() and (numbers[total] > usual).any())
    ends = np.flatnonzero(filled)[-_MOST_IN_A_RUN:]
    if (named[ends] & ~is_arm[ends]).sum() == named.sum() and (not arms or odd[named].all()):
        found |= named & np.flip(np.minimum.accumulate(np.flip(named | ~filled)))
    return SummaryRows(sure, found & ~sure, named)


def _named(labels: list[pl.Series], words: str, height: int) -> Flags:
    """Say which rows have one of some words for a label."""
    named = np.zeros(height, bool)
    for cells in labels:
        if pl.concat([spread_sample(cells), cells.tail(1000)]).str.contains(rf"(?i)\b(?:{words})\b").any():
            rows = cells.str.contains(rf"(?i)^\s*(?:{words}):?\s*$").fill_null(False).to_numpy()
            named |= rows & (3 * rows.sum() <= 2 * height)  # a word that most rows have is an ordinary label
    return named


def _subtotals(labels: list[pl.Series], height: int) -> Flags:
    """Say which rows are labelled as a spreadsheet labels the subtotal of "north": "north Total"."""
    found = np.zeros(height, bool)
    for cells in labels:
        if (rows := cells.str.ends_with(" Total")).any():
            found |= (
                (rows & cells.str.strip_suffix(" Total").is_in(cells.unique().implode())).fill_null(False).to_numpy()
            )
    return found


def _stand_out(labels: list[pl.Series], height: int) -> Flags:
    """Say which rows lack a label that most have, or have a word where most have a number."""
    odd = np.zeros(height, bool)
    for cells in labels:
        for rows in (cells.is_null(), cells.cast(pl.Float64, strict=False).is_null()):
            odd |= rows.to_numpy() & (2 * rows.sum() < height)
    return odd


def _last_digits(numbers: Floats) -> Floats:
    """Return the step of each number's last digit that is not 0, which an exponent may hide."""
    steps = np.abs(numbers) * 1e-9
    for digits in range(12, -1, -1):
        steps = np.where(np.round(numbers, digits) == numbers, 0.1**digits, steps)
    return steps


def _places(groups: Ints, numbers: Floats) -> Iterator[Ints]:
    """Yield the rows that may sum up each group: its largest, or its last or first few, numbered outwards from 1."""
    rows = pl.DataFrame({"group": groups, "size": np.nansum(np.abs(numbers), axis=1)})
    order = pl.int_range(pl.len()).over("group")
    yield rows.select(order == pl.col("size").arg_max().over("group")).to_series().to_numpy().astype(int)
    before, sizes = rows.select(order).to_series().to_numpy(), np.bincount(groups)[groups]
    for depth in range(1, min(_MOST_IN_A_RUN, sizes.max() - 2) + 1):
        yield np.maximum(before + depth + 1 - sizes, 0)
        yield np.maximum(depth - before, 0)


def _statistics(numbers: Floats, groups: Ints, parts: Flags) -> tuple[Floats, Floats]:
    """Return each group's sum, mean, median and spreads in one column, and the number of its parts."""
    size = groups.max() + 1
    values, groups = numbers[parts], groups[parts]
    count, total = np.bincount(groups, minlength=size), np.bincount(groups, values, size)
    mean = total / count
    variance = np.bincount(groups, (values - mean[groups]) ** 2, size) / (count - 1)
    ranked, start, sd = np.append(values, np.nan), np.cumsum(count) - count, np.sqrt(variance)
    median = (ranked[start + (count - 1) // 2] + ranked[start + count // 2]) / 2
    spreads = sd, sd * np.sqrt(1 - 1 / count), sd / np.sqrt(count), variance, sd / mean, 100 * sd / mean
    return np.array([total, mean, median, *spreads]), np.where(count > 1, count, np.nan)


@np.errstate(all="ignore")
def _likeliest(numbers: Floats, steps: Floats, groups: Ints, witness: Floats, ways: Iterable[Ints]) -> Flags:
    """Return the rows of the way that is hardest to put down to chance, if it is hard enough."""
    columns = []
    for column, step in zip(numbers.T, steps.T, strict=True):
        order = np.lexsort((column, groups))
        order = order[np.isfinite(column[order])]
        values, within = column[order], groups[order]
        if len(order):
            # A value that other rows have too, as with ratings or passes, is no surprise.
            tied = np.cumsum(np.append(True, (np.diff(values) != 0) | (np.diff(within) != 0)))
            usual = (np.bincount(tied)[tied] - 1) / np.maximum(np.bincount(within)[within] - 1, 1)
            _, alike, often = np.unique(values, return_inverse=True, return_counts=True)
            usual = np.maximum(usual, (often[alike] - 1) / len(values))
            unit = np.gcd.reduce(values.astype(np.int64)) if (values % 1 == 0).all() else 0
            columns.append((order, values, within, step[order], usual, unit, np.median(step[order])))
    best, found = _ODDS, np.zeros(len(groups), bool)
    for places in ways:
        rows = places > 0
        odds = np.zeros((len(_COSTS), rows.sum()))
        for order, values, within, step, usual, unit, rounding in columns:
            mine = rows[order]
            truths, count = _statistics(values, within, ~mine)
            truths, count, shown, last = truths[:, within[mine]], count[within[mine]], values[mine], step[mine]
            # The parts may have been rounded after they were summed up.
            slack = np.tile(0.6 * rounding * (unit == 0) / np.sqrt(count), (len(_COSTS), 1))
            slack[0] *= count
            slack[-2:] *= np.abs(truths[-2:] / truths[3])
            miss, sd = np.abs(shown - truths), truths[3]
            width = np.maximum(np.maximum(last, unit), 2 * miss)
            # Results are taken to scatter as widely as a Cauchy distribution does.
            chance = width / (width + np.pi * (sd + (shown - truths[1]) ** 2 / np.maximum(sd, width)))
            matched = miss <= last / 2 + np.nan_to_num(slack) + 1e-9 * np.abs(shown)
            # A failed run's 0 or 1 is no spread just because a spread would be rounded to it.
            chance[3:, np.abs(shown) <= last] = 1
            gain = np.where(matched & (count > 1), -np.log(np.maximum(chance, usual[mine])), -np.inf)
            # One statistic accounts for one row, and not for a run of equal results.
            again = np.append(False, (np.diff(shown) == 0) & (np.diff(within[mine]) == 0))[: len(shown)]
            gain[:, again] = np.minimum(gain[:, again], 0.0)
            odds[:, np.searchsorted(np.flatnonzero(rows), order[mine])] += gain
            if np.isneginf(odds).all():
                break
        odds -= _COSTS[:, None]
        by_row = np.where(odds > np.log(2), odds + witness[:, rows], -np.log(10)).max(axis=0)
        scores = np.bincount(groups[rows], by_row)
        tried = (np.bincount(groups[rows]) > 0).sum()
        chosen = scores > 0
        if 3 * chosen.sum() < 2 * tried:
            chosen = scores > _ODDS + np.log(30 * tried**2)
        if (score := scores[chosen].sum() - np.log(tried) * min(tried - chosen.sum(), chosen.sum())) > best:
            matches, within, inmost = by_row > 0, groups[rows], np.full(len(scores), np.inf)
            np.minimum.at(inmost, within[matches], places[rows][matches])
            # Beyond a mean or a spread may stand a row or two that match nothing here, such as an interval.
            few = np.bincount(within, 2 * (odds[1:] > 0).any(axis=0) - 1) >= 0
            beyond = few[within] & (places[rows] > inmost[within])
            best, found = score, np.zeros(len(groups), bool)
            found[rows] = chosen[within] & (matches | beyond)
    return found
