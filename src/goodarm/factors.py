"""What arms have in common: the level of each factor that each one has."""

import dataclasses
import enum
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from goodarm.contents import fingerprint
from goodarm.core.arrays import Ints

Level = str | int | float | bool | None

_LONGEST_LEVEL = 80
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14}|(?=\.[0-9]))(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


class Factors(NamedTuple):
    """The arms' factors. Only steering and unproven estimates rest on them.

    Attributes:
        levels: Each factor's. If they are all numbers, they are in rising order.
        codes: A row for each factor, with each arm's place among its levels. The arms are in the user's order.
    """

    names: tuple[str, ...] = ()
    levels: tuple[tuple[Any, ...], ...] = ()
    codes: Ints = np.zeros((0, 0), np.int64)

    def is_numeric(self, factor: int) -> bool:
        """Say whether a factor's levels are numbers, so that neighbours are likely to be alike."""
        return all(isinstance(level, int | float) and not isinstance(level, bool) for level in self.levels[factor])


NO_FACTORS = Factors()


class NamedLevels(dict[str, Any]):
    """A grid's config, some of whose values go by the `names` that the user gave them."""

    names: dict[str, str]


def factors_of(configs: Sequence[object]) -> Factors:
    """Return the factors of the arms with these configs."""
    return telling(fields_of(configs))


def fields_of(configs: Sequence[object]) -> Factors:
    """Return every field of some configs, whether or not it is a factor. An arm that lacks one has the level None."""
    return _coded(_columns(configs))


def levels_of(config: object) -> dict[str, Level]:
    """Return one config's fields, as JSON can carry them."""
    return {name: cells[0] for name, cells in _columns([config]).items()}


def extended(fields: Factors, arms: int, configs: Sequence[object]) -> Factors:
    """Return the fields of so many `arms` and, after them, of those with these configs."""
    known = {
        name: [levels[code] for code in codes]
        for name, levels, codes in zip(fields.names, fields.levels, fields.codes.tolist(), strict=True)
    }
    new = _columns(configs)
    return _coded({name: known.get(name, [None] * arms) + new.get(name, [None] * len(configs)) for name in known | new})


def telling(fields: Factors) -> Factors:
    """Keep the fields by which one arm can speak for another.

    Those are not the ones that all arms share, that differ for each arm and are no numbers, or that only repeat an
    earlier one's groups, as a catalogue number does.
    """
    kept, groupings = [], set()
    for field, (levels, codes) in enumerate(zip(fields.levels, fields.codes, strict=True)):
        grouping = np.unique(codes, return_index=True)[1][codes].tobytes()
        is_telling = fields.is_numeric(field) if len(levels) == len(codes) else grouping not in groupings
        if is_telling and len(levels) > 1:
            kept.append(field)
            groupings.add(grouping)
    if not kept:
        return NO_FACTORS
    return Factors(tuple(fields.names[at] for at in kept), tuple(fields.levels[at] for at in kept), fields.codes[kept])


def number_in(text: str) -> int | float | None:
    """Return the number that a text plainly is, if it is one."""
    if not (match := _NUMBER.fullmatch(text)):
        return None
    return float(text) if match[2] or match[3] else int(text)


def name_of(value: object) -> str | None:
    """Return what a person would call a value, unless it shows only its place in memory."""
    if isinstance(value, enum.Enum):
        return value.name
    if callable(value) and isinstance(name := getattr(value, "__name__", None), str):
        return name
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(str, value)))}}}"
    return None if " at 0x" in (text := str(value)) and not isinstance(value, str) else text


def _fields(config: Any) -> Mapping[Any, Any]:
    if type(config) is dict:
        return config
    if config is None:
        return {}
    if isinstance(config, NamedLevels):
        return config | config.names
    if dataclasses.is_dataclass(config) and not isinstance(config, type):
        return {each.name: getattr(config, each.name, None) for each in dataclasses.fields(config) if each.repr}
    if isinstance(config, tuple):
        return dict(zip(getattr(config, "_fields", ()), config, strict=False))
    return config if isinstance(config, Mapping) else {}


def _columns(configs: Sequence[object]) -> dict[str, list[Level]]:
    rows, columns = list(map(_fields, configs)), {}
    for key in dict.fromkeys(key for row in rows for key in row):
        cells = [row.get(key) for row in rows]
        levels = {place: _level(cell) for place, cell in dict(zip(map(id, cells), cells, strict=True)).items()}
        columns[str(key)] = [levels[id(cell)] for cell in cells]
    return columns


def _level(value: object) -> Level:
    """Return a short plain value, or else a name and a hash that are the same in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    if isinstance(value, str) and len(value) <= _LONGEST_LEVEL:
        return str(value)
    name = name_of(value) or type(value).__name__
    is_whole = name == str(value) and len(name) <= _LONGEST_LEVEL and isinstance(value, list | tuple)
    return name if is_whole else f"{name[: _LONGEST_LEVEL - 10]} #{fingerprint(value)[:8]}"


def _coded(columns: Mapping[str, list[Level]]) -> Factors:
    if not columns:
        return NO_FACTORS
    levels, codes = zip(*map(_ranked, columns.values()), strict=True)
    return Factors(tuple(columns), levels, np.array(codes, np.int64))


def _ranked(cells: list[Level]) -> tuple[tuple[Level, ...], list[int]]:
    """Return a column's levels, and each cell's place among them. Texts that are all different numbers are those."""
    distinct = list(dict.fromkeys(cells))
    numbers: dict[Level, Any] = {cell: number_in(cell) if isinstance(cell, str) else cell for cell in distinct}
    of_texts = [numbers[cell] for cell in distinct if isinstance(cell, str)]
    if any(number is None or isinstance(number, bool) for number in numbers.values()) or len({*of_texts}) < len(
        of_texts
    ):
        places = {cell: place for place, cell in enumerate(distinct)}
        return tuple(distinct), [places[cell] for cell in cells]
    places = {number: place for place, number in enumerate(sorted(set(numbers.values())))}
    return tuple(places), [places[numbers[cell]] for cell in cells]
