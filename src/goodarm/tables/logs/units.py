"""Times and rates in one unit."""

import re
from typing import Any

from goodarm.tables.logs.log import Measured
from goodarm.wording import quote

_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "min": 60 * 10**9,
    "hr": 3600 * 10**9,
    "day": 86400 * 10**9,
}
_UNIT = re.compile(rf"(ops/)?({'|'.join(_NANOSECONDS)})(/op)?")


def in_one_unit(name: str, cells: list[Any]) -> tuple[list[Any], list[str]]:
    """Return plain numbers, in the shortest unit of time that occurs among the times, or among the rates, and notes."""
    units = {cell.unit for cell in cells if isinstance(cell, Measured)}
    factors, notes = dict[str, float](), []
    for are_rates in (False, True):
        lengths = {
            unit: _NANOSECONDS[found[2]]
            for unit in units
            if (found := _UNIT.fullmatch(unit)) and bool(found[1]) == are_rates
        }
        shortest = min(lengths, key=lengths.__getitem__, default="")
        factors |= {unit: (length / lengths[shortest]) ** (-1 if are_rates else 1) for unit, length in lengths.items()}
        notes += [f"{quote(name)} came in several units, and is now all in {shortest}."] * (len(lengths) > 1)
    return [cell.value * factors[cell.unit] if isinstance(cell, Measured) else cell for cell in cells], notes


def measured(value: Any, unit: str) -> Measured:
    """Raises ValueError for what is no time or rate."""
    if not _UNIT.fullmatch(unit):
        raise ValueError(unit)
    return Measured(float(value), unit)
