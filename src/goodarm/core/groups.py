"""Rows of results, gathered by arm."""

from itertools import pairwise
from typing import TypeAlias

import numpy as np

from goodarm.core.problem import Floats, Ints

# An arm, its distinct values in order, and how often each occurred.
Group: TypeAlias = tuple[int, Floats, Ints]


def grouped(arms: Ints, values: Floats, times: Ints) -> list[Group]:
    """Return each arm's distinct values, sorted, with their counts: the same whatever the order of the rows."""
    if not len(arms):
        return []
    order = np.argsort(values)
    order = order[np.argsort(arms[order].astype(np.min_scalar_type(arms.max())), kind="stable")]
    arms, values = arms[order], values[order]
    firsts = np.flatnonzero(np.concatenate(([True], (arms[1:] != arms[:-1]) | (values[1:] != values[:-1]))))
    arms, values, times = arms[firsts], values[firsts], np.add.reduceat(times[order], firsts)
    edges = [*np.flatnonzero(np.diff(arms, prepend=-1)).tolist(), len(arms)]
    return [(int(arms[start]), values[start:end], times[start:end]) for start, end in pairwise(edges)]
