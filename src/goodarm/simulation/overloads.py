"""The compiled bodies of `core.scans`."""

import math
from typing import Any

from numba.extending import overload

from goodarm.core import scans

# Without Numba's runtime there is no reference counting, which would cost more than the rules themselves.
OPTIONS = {"forceinline": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _argmax(formula: Any, size: Any, skip: Any, args: Any) -> Any:
    best = 1 if skip == 0 else 0
    largest = formula(best, *args)
    for at in range(1, size):
        value = formula(at, *args)
        value = -math.inf if at == skip else value
        best, largest = at if value > largest else best, max(largest, value)
    return best


def _sifted(formula: Any, first: Any, end: Any, args: Any) -> Any:
    return range(first, end)


def _place_of_largest(values: Any) -> Any:
    best, largest = 0, values[0]
    for at in range(1, len(values)):
        best, largest = at if values[at] > largest else best, max(largest, values[at])
    return best


def _log_sum_exp(logs: Any) -> Any:
    largest, total = logs[scans.place_of_largest(logs)], 0.0
    for term in logs:
        total += math.exp(term - largest)
    return largest + math.log(total)


def _reduced(operation: Any, size: Any, formula: Any, args: Any) -> Any:
    total = formula(0, *args)
    for at in range(1, size):
        total = operation(total, formula(at, *args))
    return total


def _running(operation: Any, out: Any, first: Any, formula: Any, args: Any) -> Any:
    out[0] = first
    for at in range(len(out) - 1):
        out[at + 1] = operation(out[at], formula(at, *args))


def _add_up(sums: Any, size: Any, formula: Any, args: Any) -> Any:
    for at in range(size):
        for which, term in enumerate(formula(at, *args)):
            sums[which] += term


def _add_by(out: Any, groups: Any, formula: Any, args: Any) -> Any:
    for at in range(len(groups)):
        out[groups[at]] += formula(at, *args)


def _sort_by(order: Any, ends: Any, groups: Any) -> Any:
    ends[:], start = 0, 0
    for group in groups:
        ends[group] += 1
    for group in range(len(ends)):
        ends[group], start = start, start + ends[group]
    for at in range(len(groups)):
        order[ends[groups[at]]] = at
        ends[groups[at]] += 1


def _compound(wealth: Any, sums: Any, formula: Any, args: Any) -> Any:
    for at in range(len(sums)):
        total = 0.0
        for bet in range(len(wealth)):
            wealth[bet] *= formula(at, bet, *args)
            total += wealth[bet]
        sums[at] = total


def _fill(out: Any, formula: Any, args: Any) -> Any:
    for at in range(len(out)):
        out[at] = formula(at, *args)


def _add_to(out: Any, values: Any, times: Any) -> Any:
    for at in range(len(out)):
        out[at] += times * values[at]


def _weigh_rows(out: Any, weights: Any, rows: Any) -> Any:
    for at in range(len(out)):
        out[at] = 0.0
    for row in range(len(weights)):
        weight = weights[row]
        if weight != 0:
            values = rows[row * len(out) :]
            for at in range(len(out)):
                out[at] += weight * values[at]


def _smaller(first: Any, second: Any) -> Any:
    return min(first, second)


def _larger(first: Any, second: Any) -> Any:
    return max(first, second)


def _root(value: Any) -> Any:
    return math.sqrt(value)


def _where(condition: Any, then: Any, otherwise: Any) -> Any:
    return then if condition else otherwise


# Each function here is the body of the scan of its name.
BODIES: dict[Any, Any] = {
    getattr(scans, name[1:]): body for name, body in globals().items() if name[0] == "_" != name[1]
}


def _compile_as(scan: Any, body: Any) -> None:
    overload(scan, jit_options=OPTIONS, strict=False)(lambda *types: body)


for _scan, _body in BODIES.items():
    _compile_as(_scan, _body)
