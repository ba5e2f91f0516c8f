"""What an item or a config holds, as a text that is the same in every process."""

import dataclasses
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

OPAQUE = "an object that does not show its contents"


def written(thing: object, plainer: Callable[[Any], Any] | None = None) -> str:
    """Write data, arrays, sets, dataclasses and objects with a `repr` of their own. Stored studies hold its hashes."""
    try:
        return json.dumps(thing, sort_keys=True, default=plainer or _plainer)
    except (TypeError, ValueError, RecursionError):  # keys that cannot be sorted, or a circle
        return OPAQUE


def _plainer(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(written, value))
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return [getattr(value, each.name) for each in dataclasses.fields(value) if each.compare]
    return OPAQUE if " at 0x" in (text := repr(value)) else text


def fingerprint(config: object) -> str:
    """Return a hash of a config. A function goes by its source, and a plain object by its public attributes."""
    return hashlib.sha256(written(config, _opened).encode()).hexdigest()[:32]


def _opened(value: Any) -> Any:
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.isroutine(value) or inspect.isclass(value):
        try:
            return [value.__qualname__, inspect.getsource(value)]
        except (OSError, TypeError):  # typed at a prompt, or built in
            return value.__qualname__
    if isinstance(plain := _plainer(value), str) and plain == OPAQUE:
        plain = {name: part for name, part in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return [type(value).__qualname__, plain]
