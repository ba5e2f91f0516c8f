"""The price of a trial of each arm, from a column."""

from collections.abc import Iterable, Sequence

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.errors import InputError
from goodarm.settings import Reading
from goodarm.tables.table import Table
from goodarm.tables.values import read_values
from goodarm.wording import plain, quote


def read_costs(table: Table, column: str, names: Sequence[str], arms: Ints, decimal: str | None) -> dict[str, float]:
    """Return each arm's cost, which one of its rows must give and none may contradict. `arms` has each row's, or -1."""
    cells = table.labels(column).str.replace(r"^\s*(-?)\p{Sc}\s*|\s*\p{Sc}\s*$", "${1}")
    if len(signs := table.frame[column].str.extract(r"(\p{Sc})").drop_nulls().unique(maintain_order=True)) > 1:
        raise InputError(f"{table.place}: {quote(column)} has both {signs[0]} and {signs[1]}. Use one currency.")
    how = Reading(decimal=decimal)
    prices = read_values(table.with_cells(cells), [column], how, mend="Give a number.", are_results=False).numbers
    rows = np.flatnonzero((arms >= 0) & ~np.isnan(prices))
    for row in rows[prices[rows] < 0][:1]:
        raise InputError(f"{table.at(row)}: the cost is {plain(prices[row])}. Give 0 or more.")
    first = np.full(len(names), -1)
    first[arms[rows[::-1]]] = rows[::-1]
    for arm in np.flatnonzero(first < 0)[:1]:
        place = table.at(int(np.argmax(arms == arm)))
        raise InputError(f"{place}: {quote(names[arm])} has no cost in {quote(column)}. Give one; 0 if it is free.")
    for row in rows[~np.isclose(prices[rows], prices[first[arms[rows]]], rtol=1e-12, atol=0)][:1]:
        earlier = first[arms[row]]
        place = f"{table.place}, rows {table.rows[earlier]} and {table.rows[row]}"
        raise _conflict(place, names[arms[row]], prices[earlier], prices[row])
    return dict(zip(names, prices[first].tolist(), strict=True))


def joined_costs(given: Iterable[tuple[str, str, float]]) -> dict[str, float]:
    """Return each arm's cost from several places, as (place, arm, cost). They must agree."""
    known: dict[str, tuple[str, float]] = {}
    for place, name, cost in given:
        first, price = known.setdefault(name, (place, cost))
        if not np.isclose(price, cost, rtol=1e-12, atol=0):
            raise _conflict(f"{first} and {place}", name, price, cost)
    return {name: price for name, (_, price) in known.items()}


def _conflict(place: str, name: str, one: float, other: float) -> InputError:
    return InputError(
        f"{place}: {quote(name)} costs both {plain(one)} and {plain(other)}. Give each arm one price for a trial, "
        "such as its average."
    )
