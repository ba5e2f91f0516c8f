"""All that the tests need of a table: the count, mean and squared deviations of each arm in each block."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class CellMatrix:
    """One entry for each arm in each block that holds it, by arm and then by block. Without blocks there is one block.

    Attributes:
        shape: How many arms there are, with results or without, and how many blocks.
    """

    shape: tuple[int, int]
    arms: Ints
    blocks: Ints
    counts: Floats
    means: Floats
    squares: Floats
    cubes: Floats
    summed_up: Floats  # how many of its rows stand in for a summary, which shows no shape
    supposed: Floats  # a skewness of either sign that is to be allowed for besides its own

    @classmethod
    def of(
        cls, size: int, arms: Ints, values: Floats, times: Ints, blocks: Ints | None, summed_up: Flags | None = None
    ) -> Self:
        """Sum up results, each of which occurred some number of times, for `size` arms."""
        blocks = np.zeros_like(arms) if blocks is None else blocks
        # Sums in a fixed order make the result the same, to the last bit, in whatever order the rows came.
        order = np.lexsort((times, values, blocks, arms))
        order = order[times[order] > 0]
        values, weights = values[order], times[order].astype(float)
        used, blocks = np.unique(blocks[order], return_inverse=True)
        width = max(len(used), 1)
        places, at = np.unique(arms[order].astype(np.int64) * width + blocks, return_inverse=True)
        counts = np.bincount(at, weights).astype(float)
        means = np.bincount(at, weights * values) / counts
        means += np.bincount(at, weights * (values - means[at])) / counts
        deviations = values - means[at]
        squares = np.bincount(at, weights * deviations**2).astype(float)
        with np.errstate(over="ignore"):  # only tests that never read them allow such large results
            cubes = np.bincount(at, weights * deviations**2 * deviations).astype(float)
        hidden = np.zeros(len(counts)) if summed_up is None else np.bincount(at, summed_up[order]).astype(float)
        shape = cubes, hidden, np.zeros(len(counts))
        return cls((size, width), places // width, places % width, counts, means, squares, *shape)

    def block_means(self) -> Self:
        """Return the table without blocks in which an arm's mean in each block is one result."""
        return self.of(self.shape[0], self.arms, self.means, np.ones_like(self.arms), None)

    @property
    def is_blocked(self) -> bool:
        """Whether there are two blocks or more."""
        return self.shape[1] > 1

    @cached_property
    def trials(self) -> Floats:
        """Each arm's number of results."""
        return self.by_arm(self.counts)

    def by_arm(self, values: Floats) -> Floats:
        """Add up a number of each cell's over each arm's cells."""
        return np.bincount(self.arms, values, self.shape[0]).astype(float)

    @cached_property
    def _starts(self) -> list[int]:
        return list(np.searchsorted(self.arms, np.arange(self.shape[0] + 1)).tolist())

    def own(self, arm: int) -> slice:
        """Return the places of an arm's cells."""
        return slice(self._starts[arm], self._starts[arm + 1])

    def shared(self, arm: int, other: int) -> tuple[Ints, Ints]:
        """Return the places of two arms' cells in the blocks that hold both."""
        first, second = self.own(arm), self.own(other)
        _, here, there = np.intersect1d(self.blocks[first], self.blocks[second], True, True)
        return first.start + here, second.start + there

    def rounding(self, places: slice) -> float:
        """Return the largest sum of squares that rounding could leave of some cells' results, if they had no noise."""
        return 1e-28 * float(self.counts[places] @ self.means[places] ** 2)
