"""Every combination of some factors' levels, as arms."""

import itertools
import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.errors import GoodarmWarning, InputError
from goodarm.factors import NamedLevels, name_of, number_in
from goodarm.wording import quote

_JOINT = " / "
_NAME_THEM = 'Name the levels with a mapping, as in {"short": ..., "long": ...}.'
_TWICE = "The grid has the factor {} twice. Give it once, with all its levels."
_LAST_ZERO = re.compile(r"\.\d+0$")  # the version 3.10 is not 3.1


def grid(factors: Mapping[str, Iterable[Any]] | None = None, /, **more: Iterable[Any]) -> dict[str, dict[str, Any]]:
    """Return an arm for each combination of the factors' levels, as a mapping from its name to its config.

    Args:
        factors, more: Each factor's levels, in a mapping or as keywords. They are a list, or a mapping from their
            names to their values, which suits long prompts and functions.

    >>> import goodarm as ga
    >>> arms = ga.grid(ligand=["XPhos", "SPhos"], celsius=[60, 80, 100])
    >>> len(arms), arms["XPhos / 80"]
    (6, {'ligand': 'XPhos', 'celsius': 80})
    """
    if not isinstance(factors, Mapping | None) or not (factors or more):
        raise InputError("A grid needs factors. Give at least one, by its name and with a list of its levels.")
    if (twice := _repeated([*(factors or ()), *more])) is not None:
        raise InputError(_TWICE.format(quote(twice)))
    given = {**(factors or {}), **more}
    named = [name for name, levels in given.items() if isinstance(levels, Mapping)]
    return _crossed({name: _levels(name, levels) for name, levels in given.items()}, named)


def typed_grid(lines: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return the grid whose factors were typed as `name=a,b`. A factor of numbers has numbers in the configs."""
    factors: dict[str, dict[str, Any]] = {}
    for line in lines:
        name, equals, rest = map(str.strip, line.partition("="))
        if not equals:
            raise InputError(f"{quote(line)} is no factor. Give its name and its levels, as in base=MTBD,BTMG.")
        if name in factors:
            raise InputError(_TWICE.format(quote(name)))
        pairs = re.findall(r'\s*(?:"([^"]*)"\s*|([^,]*)),', f"{rest},") if rest else []
        factors[name] = levels = _levels(name, [quoted or bare.strip() for quoted, bare in pairs])
        numbers = [None if _LAST_ZERO.search(text) else number_in(text) for text in levels]
        if None not in numbers and not any(quoted for quoted, _ in pairs):
            factors[name] = _levels(name, dict(zip(levels, numbers, strict=True)))
    if not factors:
        raise InputError("A grid needs factors. Give each with its levels, as in base=MTBD,BTMG.")
    return _crossed(factors, ())


def warn_of_lists(configs: Mapping[str, Any]) -> None:
    """Point to `grid` if every config could be a factor's levels. It could be an honest config too, so it stands."""

    def could_be_levels(config: Any) -> bool:
        if not isinstance(config, list | range | np.ndarray) or getattr(config, "ndim", 1) != 1:
            return False
        is_plain = all(isinstance(cell, str | int | float | np.generic | None) for cell in config)
        return is_plain and 0 < len(set(config)) == len(config)

    if configs and all(map(could_be_levels, configs.values())):
        combinations = math.prod(map(len, configs.values()))
        if 1 < combinations <= checks.MOST_ARMS:
            note = (
                f"Each key, such as {quote(next(iter(configs)))}, is taken as one arm, with its list as its config. "
                f"For the {combinations:,} combinations of the lists, give goodarm.grid(arms). If the lists are "
                "configs, make them tuples to silence this."
            )
            warnings.warn(note, GoodarmWarning, stacklevel=3)


def _levels(factor: object, given: Any) -> dict[str, Any]:
    """Return a factor's levels by name."""
    if not isinstance(factor, str) or not factor.strip():
        raise InputError(f"A factor is called {quote(factor)}. Give each a name, such as base.")
    whose = f"The factor {quote(factor)}"
    if isinstance(given, set | frozenset):
        raise InputError(f"{whose} is a set, whose order changes from run to run. Give a list.")
    if not checks.is_many(given):
        raise InputError(f"{whose} is {quote(given)}. Give a list of its levels, even if it has only one.")
    keys = list(itertools.islice(given, checks.MOST_ARMS + 1))
    values = [given[key] for key in keys] if isinstance(given, Mapping) else keys
    if not keys:
        raise InputError(f"{whose} has no levels. Give at least one, or leave it out.")
    names = []
    for key in keys:
        if (name := name_of(key)) is None or name == "<lambda>" or len(name) > checks.LONGEST_NAME:
            raise InputError(f"{whose} has a level that cannot be part of an arm's name. {_NAME_THEM}")
        if not name.strip():
            raise InputError(f'{whose} has an empty level. Leave it out, or give it a name such as "none".')
        names.append(name)
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    for some in (names, (value for value in values if type(value) in (int, float))):
        if (twice := _repeated(some)) is not None:
            raise InputError(f"{whose} has the level {quote(twice)} twice. Give each once.")
    return dict(zip(names, values, strict=True))


def _crossed(factors: Mapping[str, Mapping[str, Any]], named: Collection[str]) -> dict[str, dict[str, Any]]:
    sizes = [len(levels) for levels in factors.values()]
    if math.prod(sizes) > checks.MOST_ARMS:
        raise InputError(
            f"The grid has {' × '.join(f'{size:,}' for size in sizes)} levels, and so more than {checks.MOST_ARMS:,} "
            "arms. Leave out some levels, or a factor."
        )
    checks.arm_name(_JOINT.join(max(levels, key=len) for levels in factors.values()))
    names = list(map(_JOINT.join, itertools.product(*factors.values())))
    if (twice := _repeated(names)) is not None:
        raise InputError(f'Two arms of the grid would be called {quote(twice)}. Take "{_JOINT}" out of their levels.')
    rows = itertools.product(*(levels.values() for levels in factors.values()))
    if not named:
        return {name: dict(zip(factors, row, strict=True)) for name, row in zip(names, rows, strict=True)}
    arms: dict[str, dict[str, Any]] = {}
    for name, row, labels in zip(names, rows, itertools.product(*factors.values()), strict=True):
        arms[name] = config = NamedLevels(zip(factors, row, strict=True))
        config.names = {factor: label for factor, label in zip(factors, labels, strict=True) if factor in named}
    return arms


def _repeated(things: Iterable[Any]) -> Any:
    return next((thing for thing, count in Counter(things).items() if count > 1), None)
