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
    order = np.argsort(arms.astype(np.min_scalar_type(arms.max())), kind="stable")  # a radix sort, for small types
    sizes, values, counted = np.bincount(arms), values[order], times.max() > 1
    present, groups = np.flatnonzero(sizes), []
    for arm, (start, end) in zip(present.tolist(), pairwise([0, *np.cumsum(sizes[present]).tolist()]), strict=True):
        if counted:
            distinct, which = np.unique(values[start:end], return_inverse=True)
            often = np.zeros(len(distinct), np.int64)
            np.add.at(often, which, times[order[start:end]])
        else:
            distinct, often = np.unique(values[start:end], return_counts=True)
        groups.append((arm, distinct, often))
    return groups
