"""Whole states at once. A state is a tuple of numbers, arrays and such tuples."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Nested = TypeVar("Nested")
_NESTED = np.ndarray, tuple


def arrays_of(state: Any) -> Iterator[NDArray[Any]]:
    """Yield a state's arrays in a fixed order."""
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple):
        for part in state:
            yield from arrays_of(part)


def with_arrays(state: Nested, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Nested:
    """Return the same state with each array passed through `change`, in the order of `arrays_of`."""
    if isinstance(state, np.ndarray):
        return change(state)  # type: ignore[return-value]
    if not isinstance(state, tuple):
        return state
    parts = [with_arrays(part, change) if isinstance(part, _NESTED) else part for part in state]
    return tuple.__new__(type(state), parts)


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
        parts = [viewed(part) if isinstance(part, _NESTED) else part for part in state]
        view = tuple.__new__(_with_attributes(type(state)), parts)
        view.obj = state
    return view  # type: ignore[no-any-return]


@cache
def _with_attributes(kind: type) -> type:
    return type(kind.__name__, (kind,), {})


def packed(state: Nested) -> tuple[Nested, NDArray[np.uint64]]:
    """Return a state as `copied` does, but with all its arrays in one buffer, and that buffer."""
    arrays = {id(array): array for array in arrays_of(state)}
    memory, used = np.zeros(sum(-(-array.nbytes // 8) for array in arrays.values()), np.uint64), 0
    for key, array in arrays.items():
        arrays[key] = np.ndarray(array.shape, array.dtype, memory, used * 8)
        arrays[key][...] = array
        used += -(-array.nbytes // 8)
    return with_arrays(state, lambda array: arrays[id(array)]), memory


def lengthened(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return a new array of that length which begins with this one."""
    longer = np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer
