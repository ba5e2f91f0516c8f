"""One result from all the rows of a user, a plot or another unit."""

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Outcome
from goodarm.settings import Reading, only_one
from goodarm.tables.items import ItemNumbers
from goodarm.tables.roles import codes
from goodarm.tables.table import Table
from goodarm.wording import counted, plain, quote, setting

WAYS = {"mean": "each unit's mean", "sum": "each unit's sum", "any": "whether any row of a unit is not 0"}


def check_unit_settings(how: Reading, outcome: Outcome | None) -> None:
    """Refuse settings that units have no use for."""
    if not how.unit_column:
        if how.per_unit is not None:
            raise InputError(f"{setting('per_unit')} needs units. Name their column with {setting('unit_column')}.")
        return
    only_one({setting("unit_column"): True, setting("cumulative"): bool(how.cumulative)})
    if outcome is not None and outcome.sums_units:
        if how.per_unit not in (None, "sum"):
            raise InputError(f"A ratio is made of each unit's sums. Leave out {setting('per_unit')}.")
    elif outcome is not None and outcome.columns and not outcome.covariate:
        raise InputError(f"Each result needs its own {quote(next(iter(outcome.columns)))}. Give one row for each unit.")


def first_of_units(table: Table, units: ItemNumbers, columns: list[str], at: Ints, blocks: list[str], of: Ints) -> Ints:
    """Return, for each result in the rows `at`, the index of its unit's first in the same arm. `of` is that arm."""
    _, firsts, cells = np.unique(of * len(units.ids) + units.numbers, return_index=True, return_inverse=True)
    firsts = firsts[cells]
    for name in blocks:
        block = codes(table.labels(name).gather(at))
        for stray in np.flatnonzero(block != block[firsts])[:1].tolist():
            raise ChoiceError(
                f"{table.at(at[stray])}: the unit {quote(units.ids[units.numbers[stray]])} is in two blocks. If it is "
                f"one unit, leave out {setting('block_column')}.",
                {"Each block has its own, named alike": {"unit_column": [*blocks, *columns]}},
            )
    return firsts


def are_paired(place: str, units: ItemNumbers, columns: list[str], arm_columns: list[str]) -> bool:
    """Say whether every unit meets several arms, given one result for each unit and arm. Refuse if only some do."""
    is_shared = np.bincount(units.numbers) > 1
    if is_shared.all() or not is_shared.any():
        return bool(is_shared.any())
    shared, single = (quote(units.ids[int(flags.argmax())]) for flags in (is_shared, ~is_shared))
    ways = {"Pair the arms within each": {"unit_column": [], "item_column": columns}}
    if arm_columns:
        ways["Each arm has its own, named alike"] = {"arm_column": arm_columns, "unit_column": [*arm_columns, *columns]}
    raise ChoiceError(
        f"{place}: the unit {shared} is in two arms ({is_shared.sum():,} of {len(is_shared):,} are), and {single} in "
        "one only. If each was meant for one arm, give all its rows the arm that it was first assigned.",
        ways,
    )


def uneven_items(units: ItemNumbers, firsts: Ints) -> list[str]:
    """Say in how many units the arms have different numbers of rows, so that their means are of different items."""
    starts, sizes = np.unique(firsts, return_counts=True)
    kinds = np.unique(np.column_stack((units.numbers[starts], sizes)), axis=0)
    if not (count := int((np.bincount(kinds[:, 0]) > 1).sum())):
        return []
    return [
        f"In {counted(count, 'unit')} the arms have different numbers of results. That biases the answer, unless "
        "what is missing is unrelated to what it would have been."
    ]


def check_one_covariate(table: Table, at: Ints, firsts: Ints, covariates: Floats) -> None:
    """Refuse a unit whose rows differ in their covariate: the arm may have affected which rows there are."""
    for stray in np.flatnonzero(covariates != covariates[firsts])[:1].tolist():
        own, first = plain(covariates[stray]), plain(covariates[firsts[stray]])
        raise InputError(
            f"{table.at(at[stray])} has the covariate {own}, and an earlier row of its unit {first}. Give each unit "
            "one, from before its arm was chosen."
        )


def quantile_of_means(place: str, outcome: Outcome, noun: str, choice: dict[str, object]) -> ChoiceError:
    """Return the refusal of a quantile of means that nobody asked for. A mean hides the slow rows."""
    return ChoiceError(
        f"{place} has several rows for one {noun}, and the {outcome.statistic} of the {noun}s' means is not the "
        f"{outcome.statistic} of the rows. For that, give one row of each {noun}, drawn at random.",
        {f"The {outcome.statistic} of the {noun}s' means": choice},
    )


def of_guard(how: str | None, outcome: Outcome) -> str:
    """Return how a unit's rows of a guard make one. "any" would turn every time or price into 1."""
    return "mean" if how is None or (how == "any" and not outcome.is_binary) else how


def sums(firsts: Ints, numbers: Floats) -> Floats:
    """Return each unit's sum, in the order of the rows."""
    return np.bincount(np.unique(firsts, return_inverse=True)[1], numbers).astype(float)


def per_unit(
    table: Table, at: Ints, firsts: Ints, values: Floats, times: Ints, how: str | None, outcome: Outcome | None
) -> Floats:
    """Return each unit's mean, its sum, or whether any of its results is other than 0, in the order of the rows."""
    starts, units = np.unique(firsts, return_inverse=True)
    if how == "any":
        results = (np.bincount(units, values != 0) > 0).astype(float)
    elif how == "sum":
        results = sums(firsts, times * values)
    else:  # measured from the first, so that equal results have exactly that mean
        results = values[starts] + np.bincount(units, times * (values - values[firsts])) / np.bincount(units, times)
        results = results.clip(values.min(initial=np.inf), values.max(initial=-np.inf))
    for unit in () if outcome is None else np.flatnonzero(~outcome.accepts(results))[:1]:
        cause = f"{table.at(at[starts[unit]])}: this unit's {how or 'mean'} is {plain(results[unit])}"
        mend = f"To weigh that, give {setting('bounded', ...)} with its range{'' if how == 'sum' else ', 0 to 1'}."
        ways = {"A unit succeeds if any of its rows does": {"per_unit": "any"}} if outcome and outcome.is_binary else {}
        raise ChoiceError(f"{cause}, which the outcome cannot be. {mend}", ways)
    return results
