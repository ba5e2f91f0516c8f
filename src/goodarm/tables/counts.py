"""Rows that count results: successes in some trials, or how often each rating or result occurred."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.tables.table import Table
from goodarm.tables.values import Values
from goodarm.tables.where import leaving_out
from goodarm.wording import counted, plain, quote


class Matrix(NamedTuple):
    """A value and a count for each row and source. A count is NaN where its cell is missing."""

    values: Floats
    times: Floats
    notes: list[str]
    sds: Floats | None = None  # for each row that is a summary, whose value is then a mean

    def as_written(self, job: str) -> Floats:
        """Return the number that each source's cell was taken for, where the first source has this job."""
        if job == "successes":
            return self.times.cumsum(axis=1)
        if job == "mean" and self.sds is not None:
            return np.column_stack((self.values, self.sds, self.times))
        if job == "listed":
            return np.column_stack((self.values, self.times))
        return self.times if job == "count" else self.values


def _counted(values: Sequence[float], times: Floats, outcome: Outcome | None, notes: list[str]) -> Matrix:
    for value in values:
        if outcome is not None and not outcome.accepts(value):
            raise InputError(f"The table counts results of {plain(value)}, {outcome.complaint()}")
    return Matrix(np.broadcast_to(np.array(values), times.shape), times, notes)


def of_ratings(table: Table, sources: list[str], read: Values, values: list[float], outcome: Outcome | None) -> Matrix:
    times = read.numbers.reshape(len(values), -1).T
    known = ~np.isnan(times).all(axis=1, keepdims=True)
    # A pivot table leaves a count of 0 empty. A count that is not known would bend the mean if it were left out.
    gaps = np.isnan(times) & known
    for column in np.flatnonzero(gaps.any(axis=0)):
        cells = table.frame[sources[column]]
        if len(wrong := (cells.str.contains(r"\S") & pl.Series(gaps[:, column])).arg_true()):
            raise InputError(
                f"{table.at(wrong[0])}: {quote(cells.name)} is {quote(cells[wrong[0]])}, and without that count the "
                "others mislead. Give the count, or delete the row."
            )
    if gaps.any():
        first = table.rows[gaps.any(axis=1).argmax()]
        read.notes.append(f"Read {counted(int(gaps.sum()), 'empty count')} as 0, first in row {first}.")
    return _counted(values, np.where(gaps, 0, times), outcome, read.notes)


def of_frequencies(table: Table, sources: list[str], results: Values, counts: Values) -> Matrix:
    """Take each row for one result, which occurred some number of times."""
    values, times = results.numbers, counts.numbers
    for row in np.flatnonzero(np.isnan(times) & ~np.isnan(values))[:1].tolist():
        raise InputError(f"{table.at(row)} has no {quote(sources[1])}. Fill it in, with 0 if there were none.")
    for row in np.flatnonzero(np.isnan(values) & (times > 0))[:1].tolist():
        way = leaving_out(sources[0], table.frame[sources[0]][row])
        raise ChoiceError(
            f"{table.at(row)} counts {counted(int(times[row]), 'trial')} without a result.",
            {"Leave out such rows, though that may flatter an arm": way},
        )
    return Matrix(values[:, None], np.where(np.isnan(values), np.nan, times)[:, None], [*results.notes, *counts.notes])


def of_successes(table: Table, read: Values, outcome: Outcome | None) -> Matrix:
    successes, totals = read.numbers.reshape(2, -1)
    if len(wrong := np.flatnonzero(successes > totals)):
        raise InputError(
            f"{table.at(wrong[0])}: {plain(successes[wrong[0]])} successes are more than the total of "
            f"{plain(totals[wrong[0]])}. Correct one, or swap the columns."
        )
    # An empty cell beside a total may mean "none" or "not known", and the two give different rates.
    if len(wrong := np.flatnonzero((np.isnan(successes) & (totals > 0)) | (np.isnan(totals) & (successes >= 0)))):
        raise InputError(f"{table.at(wrong[0])} has only one of successes and total. Fill in both, or empty both.")
    return _counted([1.0, 0.0], np.column_stack((successes, totals - successes)), outcome, read.notes)
