"""Passes over a whole array: NumPy here, and loops in `simulation.overloads`.

A formula takes `at` and indexes its arrays with it. NumPy hands it a slice and the compiled loop one index at a time,
so one text serves both.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints

At: TypeAlias = Any  # an index, or a slice
Each: TypeAlias = Any  # a number for each index in `at`
Formula: TypeAlias = Callable[..., Each]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_COLUMN = slice(None), None
COSTLY: set[Callable[..., Any]] = set()


def costly(function: _Function) -> _Function:
    """Have the simulator call a long function, where a copy for each caller would double the time to compile."""
    COSTLY.add(function)
    return function


_FEW = 32  # so many are sooner looked at one by one


def _arrays(args: tuple[Any, ...]) -> list[Any]:
    """Undo `states.viewed`."""
    return [getattr(arg, "obj", arg) for arg in args]


def argmax(formula: Formula, size: int, skip: int, args: tuple[Any, ...]) -> int:
    """Return the first index below `size`, other than `skip`, at which `formula(at, *args)` is largest."""
    values = formula(slice(size), *_arrays(args))
    if skip < 0:
        return int(values.argmax())
    values = values.astype(float)
    values[skip] = -np.inf
    best = int(values.argmax())
    return best if best != skip else 1  # all are −∞, and the first is skipped


def sifted(formula: Formula, first: int, end: int, args: tuple[Any, ...]) -> Iterable[int]:
    """Return the indices of a range at which a formula holds, perhaps with others: a loop over them must test each."""
    if end - first <= _FEW:
        return range(first, end)
    found: list[int] = (np.flatnonzero(formula(slice(first, end), *_arrays(args))) + first).tolist()
    return found


def place_of_largest(values: Floats) -> int:
    """Return the first index of the largest value."""
    return int(getattr(values, "obj", values).argmax())


def log_sum_exp(logs: Floats) -> float:
    """Return log Σ exp(logs) without overflow."""
    terms = logs.tolist()
    largest, total = max(terms), 0.0
    for term in terms:
        total += math.exp(term - largest)
    return float(largest + math.log(total))


def entry(at: At, values: Floats | Ints) -> Each:
    """The formula of an array's own entries."""
    return values[at]


def reduced(operation: np.ufunc, size: int, formula: Formula, args: tuple[Any, ...]) -> Any:
    """Return the sum, the largest or the like of `formula(at, *args)` at the indices below `size`, which is not 0."""
    return operation.reduce(formula(slice(size), *_arrays(args))).item()


def running(operation: np.ufunc, out: Floats, first: float, formula: Formula, args: tuple[Any, ...]) -> None:
    """Set `out` to `first`, and then to the sum or the like of that and each `formula(at, *args)` so far."""
    array = np.asarray(out)
    array[0], array[1:] = first, formula(slice(len(out) - 1), *_arrays(args))
    operation.accumulate(array, out=array)


def add_up(sums: Floats, size: int, formula: Formula, args: tuple[Any, ...]) -> None:
    """Add to the `sums` the tuple that a formula gives at each index below `size`, strictly in turn."""
    terms = np.array(formula(slice(size), *_arrays(args)))
    terms[:, 0] += sums
    np.asarray(sums)[:] = terms.cumsum(axis=1)[:, -1]


def add_by(out: Floats, groups: Ints, formula: Formula, args: tuple[Any, ...]) -> None:
    """Add each `formula(at, *args)` to `out[groups[at]]`."""
    np.add.at(np.asarray(out), groups, formula(slice(len(groups)), *_arrays(args)))


def sort_by(order: Ints, ends: Ints, groups: Ints) -> None:
    """Put the indices of `groups` in a stable `order` of their group, and note where in that each group ends."""
    np.asarray(order)[: len(groups)] = np.argsort(groups, kind="stable")
    np.bincount(groups, minlength=len(ends)).cumsum(out=np.asarray(ends))


def compound(wealth: Floats, sums: Floats, formula: Formula, args: tuple[Any, ...]) -> None:
    """Multiply each bet's wealth by `formula(at, bet, *args)` for each `at` in turn, and note their sum after it."""
    factors, held = formula(slice(len(sums)), _COLUMN, *_arrays(args)), np.asarray(wealth)
    factors[:, 0] *= held
    with np.errstate(over="ignore"):
        np.multiply.accumulate(factors, axis=1, out=factors).sum(axis=0, out=np.asarray(sums))
    held[:] = factors[:, -1]


def fill(out: NDArray[Any], formula: Formula, args: tuple[Any, ...]) -> None:
    """Set each entry of `out` to `formula(at, *args)`."""
    np.asarray(out)[...] = formula(slice(len(out)), *_arrays(args))


def add_to(out: Floats, values: Floats, times: int) -> None:
    """Add one array to another so many times."""
    array, added = getattr(out, "obj", out), getattr(values, "obj", values)
    array += added if times == 1 else float(times) * added


def weigh_rows(out: Floats, weights: Floats, rows: Floats) -> None:
    """Set `out` to the weighted sum of the rows, which lie end to end in one flat array."""
    table = getattr(rows, "obj", rows).reshape(-1, len(out))
    np.dot(getattr(weights, "obj", weights), table, out=getattr(out, "obj", out))


def smaller(first: Each, second: Each) -> Each:
    """Return the smaller of two values within a formula. On plain numbers, NumPy would take ten times as long."""
    if isinstance(first, np.ndarray):
        return np.minimum(first, second)
    return first if first < second else second


def larger(first: Each, second: Each) -> Each:
    """Return the larger of two values within a formula."""
    if isinstance(first, np.ndarray):
        return np.maximum(first, second)
    return first if first > second else second


def where(condition: Each, then: Each, otherwise: Each) -> Each:
    """Choose between two values within a formula."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


def root(value: Each) -> Each:
    """Return a square root within a formula. NumPy's kind of number would slow every later step."""
    return math.sqrt(value) if type(value) is float else np.sqrt(value)
