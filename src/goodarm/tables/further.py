"""The further columns of a result, in a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import InputError
from goodarm.outcomes.base import COVARIATE, Outcome
from goodarm.settings import Reading
from goodarm.tables.frequencies import is_from_a_study
from goodarm.tables.grid import fold
from goodarm.tables.table import Table
from goodarm.tables.values import read_values
from goodarm.wording import quote, setting

# The columns of a study's sheet and of its export, folded.
_OWN = {"id", "arm", "block", "item", "result", "study", "status", "value", "mean", "sd", "count", "amendedfrom"}
_OWN |= {"askedat", "toldat", "cost", "substituted", "cached", "change", "source"}


def heading_of(name: str) -> str:
    """Return what heads a further column in a study's sheet and export, which keep their own columns' names.

    >>> heading_of("seconds"), heading_of("Cost")
    ('seconds', 'result.Cost')
    """
    return f"result.{name}" if fold(name) in _OWN else name


def further_columns(table: Table, how: Reading, outcome: Outcome | None, guards: Iterable[str]) -> dict[str, str]:
    """Return the column of each further number that is read, by its name."""
    headed, names = heading_of if is_from_a_study(table) else str, () if outcome is None else outcome.columns
    headings = {name: headed(name) for name in (*names, *guards)}
    if how.covariate_column is not None:
        if outcome is not None and not outcome.covariate:
            mend = f"Leave out {setting('covariate_column')}, or start a study with {setting('covariate', True)}."
            raise InputError(f"This study was made without a covariate. {mend}")
        headings[COVARIATE] = how.covariate_column
    elif outcome is not None and outcome.covariate and not table.find(COVARIATE):
        raise InputError(f"Each result needs its covariate. Name its column with {setting('covariate_column')}.")
    return {name: table.column(heading) for name, heading in headings.items()}


def further_numbers(
    table: Table, column: str, rows: Ints, how: Reading, words: Sequence[str] = (), outcome: Outcome | None = None
) -> Floats:
    """Return a column's numbers in the rows that have a result. Each must have one, which any `outcome` allows."""
    spelling = Reading(percent=how.percent, decimal=how.decimal)
    kind = outcome if outcome and outcome.is_binary else None  # which takes words such as "pass"
    read = read_values(table, [column], spelling, outcome=kind, words=words, mend="Correct it.", are_results=False)
    numbers = read.numbers[rows]
    for row in rows[np.isnan(numbers)][:1].tolist():
        raise InputError(f"{table.at(row)} has a result and no {quote(column)}. Fill it in, or empty the result.")
    if outcome is not None:
        for at in np.flatnonzero(~outcome.accepts(numbers))[:1].tolist():
            outcome.check(numbers[at], f"{table.at(rows[at])}: {quote(column)}")
    return numbers
