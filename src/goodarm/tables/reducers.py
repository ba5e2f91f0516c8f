"""Ways to make one score of an item's repeats."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from math import comb, nan
from typing import NamedTuple

from goodarm.errors import InputError
from goodarm.wording import quote, setting

_K = "[1-9][0-9]{0,8}"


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


def pass_at(k: int, repeats: int, passes: int) -> float:
    """Return the chance that any of k repeats, drawn from these, is a pass."""
    return 1 - comb(repeats - passes, k) / comb(repeats, k)


def _any_of(k: int, scores: Sequence[float]) -> float:
    return pass_at(k, len(scores), _passes(scores))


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

    `pass_at_K` or `pass@K` is the chance that any of K repeats, drawn from those given, passes, and `pass_k_K` that
    all do.

    >>> [reducer(name).reduce([0, 1, 0, 0]) for name in ("mean", "max", "at_least_2", "pass_at_2")]
    [0.25, 1, 0.0, 0.5]
    """
    if name in _PLAIN:
        return Reducer(_PLAIN[name])
    if found := re.fullmatch(rf"({'|'.join(_COUNTING)})_({_K})", name.replace("pass@", "pass_at_")):
        return Reducer(partial(_COUNTING[found[1]], int(found[2])), int(found[2]))
    return None


def repeats_needed(name: object) -> int:
    """Check what a user gave as `reduce`, and return how many repeats of an item it needs."""
    if not isinstance(name, str) or not (found := re.fullmatch(rf"mean|max|min|pass@({_K})", name)):
        raise InputError(f"{setting('reduce')} is {quote(name)}. Give mean, max, min or pass@K, as in pass@5.")
    return int(found[1] or 1)
