"""Ways to make one score of an item's repeats."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from math import comb, nan
from typing import NamedTuple


class Reducer(NamedTuple):
    """Takes the repeats' scores in the order in which they ran. It means nothing for fewer than `fewest` of them."""

    reduce: Callable[[Sequence[float]], float]
    fewest: int = 1


def _majority(scores: Sequence[float]) -> float:
    score, often = Counter(scores).most_common(1)[0]
    return score if 2 * often > len(scores) else nan


def _passes(scores: Sequence[float]) -> int:
    return sum(score >= 1 for score in scores)


def _at_least(k: int, scores: Sequence[float]) -> float:
    return float(_passes(scores) >= k)


def _any_of(k: int, scores: Sequence[float]) -> float:
    return 1 - comb(len(scores) - _passes(scores), k) / comb(len(scores), k)


def _all_of(k: int, scores: Sequence[float]) -> float:
    return comb(_passes(scores), k) / comb(len(scores), k)


_PLAIN: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "majority": _majority,
    "max": max,
    "min": min,
}
_COUNTING = {"at_least": _at_least, "pass_at": _any_of, "pass_k": _all_of}


def reducer(name: str) -> Reducer | None:
    """Return the reducer of this name, if there is one. A repeat passes with a score of 1 or more.

    `pass_at_K` is the chance that any of K repeats, drawn from those given, passes, and `pass_k_K` that all do.

    >>> [reducer(name).reduce([0, 1, 0, 0]) for name in ("mean", "max", "at_least_2", "pass_at_2")]
    [0.25, 1, 0.0, 0.5]
    """
    if name in _PLAIN:
        return Reducer(_PLAIN[name])
    if found := re.fullmatch(rf"({'|'.join(_COUNTING)})_([1-9][0-9]{{0,8}})", name):
        return Reducer(partial(_COUNTING[found[1]], int(found[2])), int(found[2]))
    return None
