"""Whole states at once. A state is a tuple of numbers, arrays and such tuples."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Nested = TypeVar("Nested")


def arrays_of(state: Any) -> Iterator[NDArray[Any]]:
    """Yield a state's arrays in a fixed order."""
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple):
        for part in state:
            yield from arrays_of(part)


def with_arrays(state: Nested, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Nested:
    """Return the same state with each array passed through `change`, in the order of `arrays_of`."""
    changed: Any = state
    if isinstance(state, np.ndarray):
        changed = change(state)
    elif isinstance(state, tuple):
        parts = [with_arrays(part, change) for part in state]
        changed = type(state)(*parts) if hasattr(state, "_fields") else tuple(parts)
    return changed  # type: ignore[no-any-return]


def copied(state: Nested) -> Nested:
    """Return a state with arrays of its own. Those that were one array still are."""
    copies: dict[int, NDArray[Any]] = {}
    return with_arrays(
        state, lambda array: copies[key] if (key := id(array)) in copies else copies.setdefault(key, array.copy())
    )


def viewed(state: Nested) -> Nested:
    """Return a state that shares its memory with this one, and that plain Python reads several times as fast.

    Flat arrays become memoryviews, which give Python's own numbers. Like a memoryview, each named tuple has its
    original as `obj`, which is what a scan works on.
    """
    view: Any = state
    if isinstance(state, np.ndarray) and state.ndim == 1:
        view = state.data
    elif isinstance(state, tuple) and hasattr(state, "_fields"):
        view = _with_attributes(type(state))(*map(viewed, state))
        view.obj = state
    return view  # type: ignore[no-any-return]


@cache
def _with_attributes(kind: type) -> type:
    return type(kind.__name__, (kind,), {})


def packed(state: Nested) -> tuple[Nested, NDArray[np.uint64]]:
    """Return a copy of a state whose arrays all lie in one buffer, and that buffer."""
    memory = np.zeros(sum(-(-array.nbytes // 8) for array in arrays_of(state)), np.uint64)
    used = 0

    def move(array: NDArray[Any]) -> NDArray[Any]:
        nonlocal used
        home = np.ndarray(array.shape, array.dtype, memory, used * 8)
        home[...] = array
        used += -(-array.nbytes // 8)
        return home

    return with_arrays(state, move), memory
