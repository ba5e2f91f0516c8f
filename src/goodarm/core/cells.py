"""Results gathered by arm and block."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group
from goodarm.core.scans import At, Each, add_by, entry, fill, larger, reduced

_SWEEPS = 200


class Cells(NamedTuple):
    """An entry for each arm in each block that it was in, sorted by block."""

    arms: Ints
    blocks: Ints
    counts: Floats
    means: Floats
    squares: Floats  # the sum of squared deviations from the cell's mean


def new_cells(size: int) -> Cells:
    """Allocate that many cells."""
    return Cells(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size), np.zeros(size), np.zeros(size))


def cells_between(cells: Cells, first: int, end: int) -> Cells:
    """Return a stretch of the cells."""
    arms, blocks, counts, means, squares = cells
    return Cells(
        np.asarray(arms)[first:end],
        np.asarray(blocks)[first:end],
        np.asarray(counts)[first:end],
        np.asarray(means)[first:end],
        np.asarray(squares)[first:end],
    )


def cells_of(groups: Sequence[Group]) -> Cells:
    """Return the cells of some arms' results."""
    if not groups:
        return new_cells(0)
    arms = np.repeat([group.arm for group in groups], [len(group.values) for group in groups])
    values = np.concatenate([group.values for group in groups])
    times = np.concatenate([group.times for group in groups]).astype(float)
    blocks = np.concatenate([group.strata for group in groups]).astype(np.int64)
    begins = np.append(True, (arms[1:] != arms[:-1]) | (blocks[1:] != blocks[:-1]))
    firsts, cell = np.flatnonzero(begins), np.cumsum(begins) - 1
    counts, offsets = np.bincount(cell, times), values - values[firsts][cell]  # equal results then give exactly 0
    shifts = np.bincount(cell, times * offsets) / counts
    squares = np.bincount(cell, times * (offsets - shifts[cell]) ** 2)
    columns = arms[firsts], blocks[firsts], counts.astype(float), values[firsts] + shifts, squares.astype(float)
    order = np.argsort(blocks[firsts], kind="stable")
    return Cells._make(column[order] for column in columns)


def add_to_cell(block: Floats, arm: int, value: float) -> None:
    """Take in a result of a simulated block, which has a row for each arm: its count, sum and squared deviations."""
    count, total = block[arm, 0], block[arm, 1]
    block[arm, 0], block[arm, 1] = count + 1, total + value
    block[arm, 2] = block[arm, 2] + (value - total / count) ** 2 * count / (count + 1) if count else 0.0


class Fit(NamedTuple):
    """The model of an effect for each arm and a level for each block. `means` are the arms' at the average level."""

    counts: Floats
    means: Floats
    residuals: float  # their sum of squares
    freedom: float


def fitted(cells: Cells, arms: int) -> Fit:
    """Fit the model to blocks with any numbers."""
    numbers, blocks = np.unique(cells.blocks, return_inverse=True)
    return fit(cells._replace(blocks=blocks), np.zeros((3, arms)), np.zeros(2 * len(numbers)))


def fit(cells: Cells, by_arm: Floats, by_block: Floats) -> Fit:
    """Fit the model by least squares, alternating between arms and blocks, which are numbered without a gap.

    It works in three rows with an entry for each arm, and in an array with two for each block.
    """
    size, blocks = len(cells.arms), cells.blocks[-1] + 1
    counts, means, sums, sizes, levels = by_arm[0], by_arm[1], by_arm[2], by_block[:blocks], by_block[-blocks:]
    counts[:], means[:], sizes[:] = 0.0, 0.0, 0.0
    add_by(counts, cells.arms, entry, (cells.counts,))
    add_by(sizes, cells.blocks, entry, (cells.counts,))
    results = reduced(np.add, blocks, entry, (sizes,))
    scale = reduced(np.maximum, size, entry, (cells.means,)) - reduced(np.minimum, size, entry, (cells.means,))
    for _ in range(_SWEEPS):
        levels[:], sums[:] = 0.0, 0.0
        add_by(levels, cells.blocks, _sum_less, (cells, means, cells.arms))
        fill(levels, _average, (levels, sizes))
        fill(levels, _less, (levels, reduced(np.add, blocks, _product, (levels, sizes)) / results))
        add_by(sums, cells.arms, _sum_less, (cells, levels, cells.blocks))
        change = reduced(np.maximum, len(means), _change, (sums, counts, means))
        fill(means, _average, (sums, counts))
        if change <= 1e-7 * scale:
            break
    freedom = results - reduced(np.add, len(counts), is_met, (counts,)) - blocks + 1
    return Fit(counts, means, reduced(np.add, size, _residual, (cells, means, levels)), max(0.0, float(freedom)))


def is_met(at: At, counts: Floats) -> Each:
    """Return 1 for an arm that has results, and else 0."""
    return 1 * (counts[at] > 0)


def _sum_less(at: At, cells: Cells, effects: Floats, which: Ints) -> Each:
    return cells.counts[at] * (cells.means[at] - effects[which[at]])


def _average(at: At, sums: Floats, counts: Floats) -> Each:
    return sums[at] / larger(counts[at], 1.0)


def _less(at: At, levels: Floats, level: float) -> Each:
    return levels[at] - level


def _product(at: At, levels: Floats, sizes: Floats) -> Each:
    return levels[at] * sizes[at]


def _change(at: At, sums: Floats, counts: Floats, means: Floats) -> Each:
    return abs(_average(at, sums, counts) - means[at])


def _residual(at: At, cells: Cells, means: Floats, levels: Floats) -> Each:
    miss = cells.means[at] - means[cells.arms[at]] - levels[cells.blocks[at]]
    return cells.squares[at] + cells.counts[at] * miss * miss
