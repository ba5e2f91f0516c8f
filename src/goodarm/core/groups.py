"""Rows of results, gathered by arm."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints

# A stratum is what a trial shares with others: its item or its block.
NO_STRATUM = -1


class Group(NamedTuple):
    """An arm's distinct results, sorted by stratum and then by value, and how often each occurred."""

    arm: int
    values: Floats
    times: Ints
    strata: Ints


def grouped(arms: Ints, values: Floats, times: Ints, strata: Ints | None = None) -> list[Group]:
    """Return each arm's results: the same whatever the order of the rows. Equal ones merge within a stratum only."""
    if not len(arms):
        return []
    order = np.argsort(arms.astype(np.min_scalar_type(arms.max())), kind="stable")  # a radix sort, for small types
    sizes, values = np.bincount(arms), values[order]
    is_plain = times.max() == 1 and (strata is None or strata.max() == NO_STRATUM)
    present, groups = np.flatnonzero(sizes), []
    for arm, (start, end) in zip(present.tolist(), pairwise([0, *np.cumsum(sizes[present]).tolist()]), strict=True):
        if is_plain:
            distinct, often = np.unique(values[start:end], return_counts=True)
            groups.append(Group(arm, distinct, often, np.broadcast_to(NO_STRATUM, len(often))))
        else:
            rows = order[start:end]
            own = np.full(len(rows), NO_STRATUM) if strata is None else strata[rows]
            groups.append(_merged(arm, values[start:end], times[rows], own))
    return groups


def _merged(arm: int, values: Floats, times: Ints, strata: Ints) -> Group:
    order = np.lexsort((values, strata))
    values, strata = values[order], strata[order]
    firsts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]) | (strata[1:] != strata[:-1])))
    return Group(arm, values[firsts], np.add.reduceat(times[order], firsts), strata[firsts])


class Summaries(Group):
    """An arm's values, of which only each stratum's count, mean and spread are true. They may leave the range."""

    __slots__ = ()

    @property
    def sums(self) -> Floats:
        """The count, the sum and the sum of squares."""
        return np.array([self.times @ self.values**power for power in range(3)], float)


def stand_ins(values: Floats, times: Ints, sds: Floats) -> tuple[Ints, Floats, Ints]:
    """Split each row that has a spread into two values with its moments. Return each one's row, value and count."""
    split = np.flatnonzero((sds > 0) & (times > 1))
    sizes, values, times = times[split].astype(float), values.copy(), times.copy()
    upper = sizes // 2
    step = sds[split] * np.sqrt((sizes - 1) / (sizes * upper * (sizes - upper)))
    highs = values[split] + step * (sizes - upper)
    values[split] -= step * upper
    times[split] -= upper.astype(np.int64)
    return np.append(np.arange(len(values)), split), np.append(values, highs), np.append(times, upper.astype(np.int64))


def grouped_with(sds: Floats | None, arms: Ints, values: Floats, times: Ints, strata: Ints) -> list[Group]:
    """Return each arm's results, where a row with a standard deviation has its mean for a value."""
    if sds is None:
        return grouped(arms, values, times, strata)
    rows, values, times = stand_ins(values, times, sds)
    summed_up = set(arms[rows[len(arms) :]].tolist())
    groups = grouped(arms[rows], values, times, strata[rows])
    return [Summaries(*group) if group.arm in summed_up else group for group in groups]
