"""Rows that sum up other rows, wherever they stand.

A row is passed over if its label and its numbers both say so. If only one of them does, the user must settle it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.tables.layout import MEAN, SUMMARY, TOTAL
from goodarm.tables.roles import codes, rough_numbers, spread_sample
from goodarm.tables.table import Table
from goodarm.wording import quote

Mask = NDArray[np.bool_]

_TOTAL = rf"(?:{TOTAL})(?::.*)?"
_PLAIN = rf"{_TOTAL}|(?:{SUMMARY}):?"
_HINT = rf"(?i)\b(?:{TOTAL}|{MEAN}|sum|all|overall|median)\b"
_MOST_COLUMNS = 20
_MOST_LABELS = 200
_LONGEST_LABEL = 60
# A row without a label is looked for only in tables that a person could have put together.
_MOST_ROWS = 50_000


class SummaryRows(NamedTuple):
    """The rows that surely sum up others, and those that may."""

    sure: Mask
    doubtful: Mask


def labelled(table: Table, arms: list[str], sources: list[str], others: list[str], chosen: list[str]) -> SummaryRows:
    """Find the rows that are labelled as a total or a mean. Labels in the `chosen` columns were asked for."""
    height = table.frame.height
    sure, doubtful = np.zeros(height, bool), np.zeros(height, bool)
    columns = [*arms, *others][:_MOST_COLUMNS]
    hinted = [name for name in columns if name not in chosen and _has_hint(table.frame[name])]
    if not hinted:
        return SummaryRows(sure, doubtful)
    numbers, steps = rough_numbers(table, sources[:_MOST_LABELS])
    for name in hinted:
        cells = table.frame[name].fill_null("").str.strip_chars().str.to_lowercase()
        # A spreadsheet labels the subtotal of "north" as "north Total".
        subtotal = cells.str.ends_with(" total") & cells.str.strip_suffix(" total").is_in(cells.unique().implode())
        cells = pl.select(pl.when(subtotal).then(pl.lit("subtotal")).otherwise(cells)).to_series()
        plain = cells.str.contains(f"^(?:{_PLAIN})$").to_numpy()
        labels = cells.filter(cells.str.contains(_HINT) & (cells.str.len_chars() <= _LONGEST_LABEL)).unique()
        if len(labels) > _MOST_LABELS:
            continue
        groups = list(_groupings(table, [other for other in columns if other != name], plain))
        for label in labels:
            rows = (cells == label).to_numpy() & ~np.isnan(numbers).all(axis=1)
            if not rows.any() or not (parts := ~plain & ~rows).any():
                continue
            is_total, is_plain = bool(re.fullmatch(_TOTAL, label)), bool(plain[rows].all())
            is_mean = bool(re.search(rf"\b(?:{MEAN})\b", label))
            shown = numbers[rows]
            agreed = any(_agree(numbers, steps, rows, parts, each, mean=is_mean, alone=is_total) for each in groups)
            # One number may agree by chance, and "mean" is also a way to fill gaps that an arm can be named for.
            weak = np.isfinite(shown).sum() < 2 or (is_mean and name in arms)
            if agreed and is_plain and not weak:
                sure |= _with_neighbours(rows, plain & (name not in arms) | _is_total(cells))
            elif agreed and (is_plain or not weak):
                doubtful |= rows
            elif is_total:
                # A total may cover rows that the file lacks, but it is no smaller than its parts.
                doubtful |= rows & any(_exceed(numbers, rows, parts, each) for each in groups)
            elif is_plain and not arms and rows.sum() == 1 and label != "all":
                doubtful |= rows
    return SummaryRows(sure, doubtful & ~sure)


def _is_total(cells: pl.Series) -> Mask:
    return cells.str.contains(f"^{_TOTAL}$").to_numpy()


def _has_hint(cells: pl.Series) -> bool:
    if len(cells) > _MOST_ROWS:
        cells = pl.concat([cells.head(_MOST_ROWS // 2), spread_sample(cells), cells.tail(_MOST_ROWS // 2)])
    return cells.str.contains(_HINT).any()


def _groupings(table: Table, columns: list[str], plain: Mask) -> Iterator[Ints]:
    """Yield the ways in which a row may cover others: all, those above, those below, or those with its labels."""
    yield np.zeros(len(plain), np.int64)
    yield np.cumsum(~plain & np.append(False, plain[:-1]))
    yield np.cumsum(plain & np.append(True, ~plain[:-1]))
    yield from (codes(table.labels(name)) for name in columns)
    if len(columns) > 1:
        yield codes(*map(table.labels, columns))


def _sums(values: Floats | Mask, groups: Ints) -> Floats:
    """Return, beside each row, the sum of each column over its group."""
    return np.column_stack([np.bincount(groups, column) for column in values.T]).astype(float)[groups]


def _agree(numbers: Floats, steps: Floats, rows: Mask, parts: Mask, groups: Ints, *, mean: bool, alone: bool) -> bool:
    """Say whether the rows show their groups' sums or means. With `alone`, a group may have one part."""
    known = np.isfinite(numbers) & parts[:, None]
    values = np.where(known, numbers, 0)
    truth, shown, step = _sums(values, groups)[rows], numbers[rows], steps[rows]
    if _sums(values != 0, groups)[rows].max() < (1 if alone else 2):
        return False
    if mean:
        truth = truth / np.maximum(_sums(known, groups)[rows], 1)
    # A small whole number is too coarse to be told from a result.
    slack = np.where((step < 1) | (mean & (np.abs(shown) >= 10)), step / 2, 0)
    return bool((np.isnan(shown) | (np.abs(shown - truth) <= slack + 1e-9 * np.abs(truth))).all())


def _exceed(numbers: Floats, rows: Mask, parts: Mask, groups: Ints) -> bool:
    largest = np.full((groups.max() + 1, numbers.shape[1]), np.nan)
    np.fmax.at(largest, groups[parts], numbers[parts])
    shown, largest = numbers[rows], largest[groups[rows]]
    return bool((shown > largest).any(axis=1).all() and not (shown < largest).any())


def _with_neighbours(rows: Mask, alike: Mask) -> Mask:
    """Add the rows that stand in one run with these, as "SD" does under "Mean"."""
    runs = np.cumsum(~(alike | rows))
    return (alike | rows) & np.isin(runs, runs[rows])


def unlabelled(table: Table, arms: list[str], sources: list[str], others: list[str], *, counts: bool) -> Mask:
    """Find a row that is the sum of all others, or one in each group that is the sum of the group's others."""
    height = table.frame.height
    if not 3 <= height <= _MOST_ROWS:
        return np.zeros(height, bool)
    numbers = np.nan_to_num(rough_numbers(table, sources[:_MOST_LABELS])[0])
    keys = [arms, *([name] for name in others[:_MOST_COLUMNS])] if arms else []
    for groups in (np.zeros(height, np.int64), *(codes(*map(table.labels, key)) for key in keys)):
        rows: Mask = np.isclose(2 * numbers, _sums(numbers, groups), rtol=1e-9, atol=0).all(axis=1).astype(bool)
        # Small counts of two rows add up to those of a third by chance.
        parts = _sums(numbers != 0, groups).max(axis=1) - 1
        rows &= (parts >= 3) | (counts & (parts == 2) & (numbers.min(axis=1) >= 20))
        if rows.sum() * numbers.shape[1] >= 2 and (np.bincount(groups, rows) == 1).all():
            return rows
    return np.zeros(height, bool)


def refusal(table: Table, rows: Mask, columns: list[str]) -> InputError:
    first = int(rows.argmax())
    labels = [cell for name in columns[:_MOST_COLUMNS] if (cell := table.frame[name][first])]
    label = next((cell for cell in labels if re.search(_HINT, cell)), labels[0] if labels else None)
    return ChoiceError(
        f"{table.at(first)}{f' ({quote(label)})' if label else ''} may be the sum or the mean of other rows.",
        {"Leave out such rows": {"summary_rows": "skip"}, "They hold results": {"summary_rows": "keep"}},
    )
