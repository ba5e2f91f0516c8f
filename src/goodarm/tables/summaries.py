"""Rows that give the mean, the standard deviation and the number of some results."""

import re
from dataclasses import replace

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.outcomes.spreads import cannot_spread
from goodarm.settings import Reading
from goodarm.tables.counts import Matrix
from goodarm.tables.frequencies import exported_summaries
from goodarm.tables.roles import rough_numbers
from goodarm.tables.shapes import ignored
from goodarm.tables.table import Table
from goodarm.tables.values import read_counts, read_values
from goodarm.wording import plain, quote

_PERCENT_BY_RANGE: dict[tuple[float, float], str] = {(0, 100): "points", (0, 1): "fraction"}
# No numbers tell a standard deviation from an error or an interval, so a column that does not say which is asked about.
_DEVIATION = r"(?i)(?<![^\W_])(?:sd|s|s\.d|std|σ|sigma)(?![^\W_])|dev"
_MORE = r"(?i)err|9[059]"


def of_summaries(table: Table, sources: list[str], how: Reading, outcome: Outcome | None) -> Matrix:
    """Read the columns of means, standard deviations and counts, in that order."""
    if outcome is not None and outcome.is_binary:
        raise ChoiceError(
            "Passes and fails need no standard deviation.",
            {"Read successes in some trials": {"successes_column": "", "total_column": ""}},
        )
    already, vouched = ignored(table, how.ignore)
    if not vouched and (re.search(_MORE, sources[1]) or not re.search(_DEVIATION, sources[1])):
        raise ChoiceError(
            f"{table.place}: {quote(sources[1])} does not say that it is a standard deviation. A standard error, a "
            'variance, a share of the mean or half an interval must be turned into one, in a column named "sd".',
            {"It is the standard deviation of single results": {"ignore": [*already, ""]}},
        )
    # A spread need not lie in the outcome's range, but its percentages are read as the means' are.
    implied = _PERCENT_BY_RANGE.get((outcome.low, outcome.high)) if outcome is not None else None
    read = read_values(table, sources[:2], replace(how, percent=how.percent or implied), are_results=False)
    counted = read_counts(table, sources[2:], how)
    (means, sds), times = read.numbers.reshape(2, -1), counted.numbers
    sds = np.where(times <= 1, np.nan_to_num(sds), sds)
    known = ~np.isnan([means, sds, times])
    for row in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0) & (times != 0))[:1]:
        raise InputError(
            f"{table.at(row)} has no {quote(sources[known[:, row].argmin()])}. Fill it in, or delete the row."
        )
    _check_spreads(table, sources, means, sds, times, outcome)
    _check_digits(table, sources, times)
    return Matrix(means[:, None], times[:, None], [*read.notes, *counted.notes], sds)


def with_exported(table: Table, source: str, matrix: Matrix, outcome: Outcome | None) -> Matrix:
    """Add the summaries in a study's export to its results."""
    if not (rows := exported_summaries(table, source)).any():
        return matrix
    if outcome is not None and outcome.is_binary:
        raise InputError(f"{table.at(int(rows.argmax()))} is a summary, and no pass or fail. Give its study's outcome.")
    part, sources = table.only(rows), [table.column(name) for name in ("mean", "sd", "count")]
    means, sds, times = (read_values(part, [name], Reading()).numbers for name in sources)
    _check_spreads(part, sources, means, sds, times, outcome)
    matrix = Matrix(matrix.values.copy(), matrix.times, matrix.notes, spreads := np.full(len(rows), np.nan))
    matrix.values[rows, 0], spreads[rows] = means, sds
    matrix.times[rows, 0] = np.where(np.isnan(means + sds), np.nan, times)
    return matrix


def _check_spreads(
    table: Table, sources: list[str], means: Floats, sds: Floats, times: Floats, outcome: Outcome | None
) -> None:
    for row in np.flatnonzero((sds < 0) | (sds > 1e30) | ((times == 1) & (sds > 0)))[:1]:
        cause = "one result has no spread" if times[row] == 1 else "no standard deviation can be"
        raise InputError(f"{table.at(row)}: {quote(sources[1])} is {plain(sds[row])}, and {cause}. Correct the row.")
    if outcome is None:
        return
    if outcome.quantile is not None:
        raise InputError(f"{table.place} has summaries, which show no {outcome.statistic}. Give the single results.")
    for row in np.flatnonzero(~outcome.accepts(means) & (times > 0) & ~np.isnan(means))[:1]:
        raise InputError(f"{table.at(row)}: {quote(sources[0])} is {plain(means[row])}, {outcome.complaint()}")
    if outcome.is_bounded:
        for row in np.flatnonzero(cannot_spread(outcome, means, sds, times))[:1]:
            raise InputError(
                f"{table.at(row)}: no results in the range of {outcome.span} have the mean {plain(means[row])} and the "
                f"standard deviation {plain(sds[row])}. Check the columns and the range."
            )


def _check_digits(table: Table, sources: list[str], times: Floats) -> None:
    """Refuse means whose rounding exceeds their standard error, since it could decide the verdict."""
    numbers, steps = rough_numbers(table, sources[:2])
    sds, step = numbers[:, 1], steps[:, 0].min()
    shown = table.frame[sources[0]].str.contains("[eE]").any()  # an exponent hides the last digit's place
    for row in np.flatnonzero((sds > 0) & (times * (step / 2) ** 2 > sds**2) & (not shown))[:1]:
        raise InputError(
            f"{table.at(row)}: {quote(sources[0])} is rounded to {step:g}, which is coarse beside its standard error "
            f"of {sds[row] / np.sqrt(times[row]):.2g}. Give the means with more digits, as 5.000 if one is exactly 5."
        )
