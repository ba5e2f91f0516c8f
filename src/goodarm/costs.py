"""The price of a trial of each arm."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from goodarm import checks
from goodarm.errors import InputError
from goodarm.wording import counted, plain, quote, setting, suggest

Costs: TypeAlias = Mapping[str, float] | Sequence[float] | None
_DEAREST = 1e30
_LIMIT = setting("max_cost")


def checked_cost(cost: object, name: str) -> float:
    """Return one arm's price."""
    price = checks.positive(cost, f"The cost of {quote(name)}", or_zero=True)
    if price > _DEAREST:
        raise InputError(f"The cost of {quote(name)} is {price:g}. Use a unit in which it stays under {_DEAREST:g}.")
    return price


def checked_costs(costs: Any, names: Sequence[str]) -> dict[str, float] | None:
    """Return each arm's price by name, from a mapping or from a list in the arms' order."""
    if costs is None:
        return None
    if not isinstance(costs, Mapping):
        if not checks.is_many(costs):
            raise InputError(f"The costs are {quote(costs)}. Give a mapping from each arm to the price of one trial.")
        if len(costs := list(costs)) != len(names):
            raise InputError(
                f"There are {counted(len(costs), 'cost')} for {counted(len(names), 'arm')}. Give one for each."
            )
        costs = dict(zip(names, costs, strict=True))
    known = set(names)
    for name in costs:
        if name not in known:
            raise InputError(f"There is a cost for {quote(name)}, which is no arm. {suggest(str(name), names)}")
    for name in names:
        if costs.get(name) is None:
            raise InputError(f"The arm {quote(name)} has no cost. Give one for each arm; 0 if it is free.")
    return {name: checked_cost(costs[name], name) for name in names}


def checked_limit(max_cost: object, costs: Mapping[str, float] | None) -> float | None:
    """Return the most to spend, which must pay for any one trial."""
    if max_cost is None:
        return None
    if costs is None:
        raise InputError(
            f"{_LIMIT} needs the price of a trial. Give {setting('costs')}, or {setting('budget')} instead."
        )
    limit, dearest = checks.positive(max_cost, _LIMIT), max(costs, key=costs.__getitem__)
    if limit < costs[dearest]:
        cause = f"{_LIMIT} is {plain(limit)}, and one trial of {quote(dearest)} costs {plain(costs[dearest])}"
        raise InputError(f"{cause}. Raise it, or leave that arm out.")
    return limit
