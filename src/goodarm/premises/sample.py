"""The results that a check reads, and what it may find."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.cells import Cells, fitted
from goodarm.core.groups import stand_ins


class Doubt(NamedTuple):
    """About how often data look this bad if a premise holds, and the cause and the mend in words."""

    chance: float
    text: str


@dataclass(frozen=True)
class Sample:
    """Rows of results, in the user's order of arms and units.

    Attributes:
        times: How many results each row stands for.
        sds: For a row that is a summary, whose value is a mean, its standard deviation. The others have NaN.
        batches: Each row's batch or block, numbered in the order of time.
    """

    names: Sequence[str]
    arms: Ints
    values: Floats
    times: Ints
    sds: Floats
    batches: Ints
    columns: Mapping[str, Floats] = field(default_factory=dict)

    def only(self, rows: Flags) -> Self:
        """Return some of the rows."""
        fields = (each[rows] for each in (self.arms, self.values, self.times, self.sds, self.batches))
        return type(self)(self.names, *fields, {name: cells[rows] for name, cells in self.columns.items()})  # type: ignore[call-arg,arg-type]

    def linearised(self, per: str) -> Self:
        """Return results whose mean in each arm is its ratio, and whose spread is the ratio's, by the delta method."""
        below = self.columns[per]
        totals = np.where((totals := self.by_arm(below)) > 0, totals, math.inf)
        ratios, weights = (self.by_arm(self.values) / totals)[self.arms], (self.counts / totals)[self.arms]
        return replace(self, values=ratios + (self.values - ratios * below) * weights)

    def by_arm(self, terms: Floats | Ints | float) -> Floats:
        """Return each arm's sum of a term for each of its results."""
        return np.bincount(self.arms, self.times * terms, len(self.names)).astype(float)

    @cached_property
    def counts(self) -> Floats:
        return self.by_arm(1.0)

    @cached_property
    def deviations(self) -> Floats:
        """Each row's distance from its arm's mean."""
        centres = np.zeros(len(self.names))
        centres[self.arms] = self.values  # equal results then deviate by exactly 0
        offsets = self.values - centres[self.arms]
        deviations: Floats = offsets - (self.by_arm(offsets) / np.maximum(self.counts, 1))[self.arms]
        return deviations

    @cached_property
    def squares(self) -> Floats:
        """Each arm's sum of squared deviations."""
        return self.by_arm(self.deviations**2 + np.nan_to_num(self.sds) ** 2 * (1 - 1 / self.times))

    @cached_property
    def cells(self) -> Cells:
        """An entry for each arm in each batch."""
        rows, values, times = stand_ins(self.values, self.times, self.sds)
        codes, cell = np.unique((self.batches * len(self.names) + self.arms)[rows], return_inverse=True)
        counts = np.bincount(cell, times).astype(float)
        means = np.bincount(cell, times * values) / counts
        squares = np.bincount(cell, times * (values - means[cell]) ** 2).astype(float)
        return Cells(codes % len(self.names), codes // len(self.names), counts, means, squares)

    def block_means(self) -> Self:
        """Return one result for each arm in each block."""
        arms, blocks, _, means, _ = self.cells
        return type(self)(self.names, arms, means, np.ones_like(arms), np.full(len(arms), math.nan), blocks)

    def levelled(self) -> tuple[Self, float]:
        """Return the results less their blocks' levels, and the share of the degrees of freedom that this leaves."""
        fit = fitted(self.cells, len(self.names))
        sizes = np.bincount(self.batches, self.times)
        levels = np.bincount(self.batches, self.times * (self.values - fit.means[self.arms])) / np.maximum(sizes, 1)
        left = fit.freedom / max(np.maximum(self.counts - 1, 0).sum(), 1)
        return replace(self, values=self.values - levels[self.batches]), float(left)


def upper_tail(z: float) -> float:
    """Return the chance that a standard normal number exceeds z."""
    return 0.5 * math.erfc(z / math.sqrt(2))


def ratio_tail(ratio: float, freedom: float, other_freedom: float = math.inf) -> float:
    """Return about the chance that a ratio of two variances is this large (Paulson), without waiting for SciPy."""
    above, below, root = 2 / (9 * freedom), 2 / (9 * other_freedom), math.cbrt(min(ratio, 1e100))
    return upper_tail(((1 - below) * root - (1 - above)) / math.sqrt(above + below * root * root))
