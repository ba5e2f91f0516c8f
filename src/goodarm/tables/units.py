"""One result from all the rows of a user, a plot or another unit."""

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.settings import Reading, only_one
from goodarm.tables.items import item_cells, numbered_items
from goodarm.tables.roles import codes
from goodarm.tables.table import Table
from goodarm.wording import plain, quote, setting


def check_unit_settings(how: Reading, outcome: Outcome | None) -> None:
    """Refuse settings that units have no use for."""
    if not how.unit_column:
        if how.per_unit is not None:
            raise InputError(f"{setting('per_unit')} needs units. Name their column with {setting('unit_column')}.")
        return
    others = {setting("item_column"): how.item_column is not None, setting("cumulative"): bool(how.cumulative)}
    only_one({setting("unit_column"): True, **others})
    if outcome is not None and outcome.columns:
        raise InputError(f"Each result needs its own {quote(next(iter(outcome.columns)))}. Give one row for each unit.")


def first_of_units(table: Table, columns: list[str], at: Ints, arms: list[str], blocks: list[str], of: Ints) -> Ints:
    """Return, for each result in the rows `at`, the index of its unit's first. `of` is each one's arm."""
    ids = item_cells(table, columns, at, "unit")
    _, firsts, units = np.unique(numbered_items(ids).numbers, return_index=True, return_inverse=True)
    firsts = firsts[units]
    for stray in np.flatnonzero(of != of[firsts])[:1].tolist():
        ways = {"Pair the arms within each": {"unit_column": [], "item_column": columns}}
        ways |= (
            {"Each arm has its own, named alike": {"arm_column": arms, "unit_column": [*arms, *columns]}}
            if arms
            else {}
        )
        raise ChoiceError(f"{table.at(at[stray])}: the unit {quote(ids[stray])} is in two arms.", ways)
    for name in blocks:
        block = codes(table.labels(name).gather(at))
        for stray in np.flatnonzero(block != block[firsts])[:1].tolist():
            raise ChoiceError(
                f"{table.at(at[stray])}: the unit {quote(ids[stray])} is in two blocks. If it is one unit, leave out "
                f"{setting('block_column')}.",
                {"Each block has its own, named alike": {"unit_column": [*blocks, *columns]}},
            )
    return firsts


def per_unit(
    table: Table, at: Ints, firsts: Ints, values: Floats, times: Ints, how: str | None, outcome: Outcome | None
) -> Floats:
    """Return each unit's mean, its sum, or whether any of its results is other than 0, in the order of the rows."""
    starts, units = np.unique(firsts, return_inverse=True)
    if how == "any":
        results = (np.bincount(units, values != 0) > 0).astype(float)
    elif how == "sum":
        results = np.bincount(units, times * values)
    else:  # measured from the first, so that equal results have exactly that mean
        results = values[starts] + np.bincount(units, times * (values - values[firsts])) / np.bincount(units, times)
        results = results.clip(values.min(initial=np.inf), values.max(initial=-np.inf))
    for unit in () if outcome is None else np.flatnonzero(~outcome.accepts(results))[:1]:
        cause = f"{table.at(at[starts[unit]])}: this unit's {how or 'mean'} is {plain(results[unit])}"
        mend = f"To weigh that, give {setting('bounded', ...)} with its range{'' if how == 'sum' else ', 0 to 1'}."
        ways = {"A unit succeeds if any of its rows does": {"per_unit": "any"}} if outcome and outcome.is_binary else {}
        raise ChoiceError(f"{cause}, which the outcome cannot be. {mend}", ways)
    return results
