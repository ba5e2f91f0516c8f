"""Evidence on ratios of sums, by the delta method: a unit's residual y − Rx, over the mean of x, acts as its result."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.core.tally import Tally, count_trials
from goodarm.evidence.base import Metric
from goodarm.evidence.numbers import Numbers
from goodarm.evidence.rule import Stopping
from goodarm.premises.sample import Doubt, Sample

# Each arm has a table of Σ eⁱxʲ for i + j ≤ 3, where e = y − Rx. The corner that is left holds R.
SHAPE, _RATIO = (4, 4), (3, 3)


class Linearised(NamedTuple):
    """An arm's ratio, the squares and cubes of what acts as its results, and the skewness of its denominators."""

    results: float
    ratio: float
    squares: float
    cubes: float
    supposed: float


def add_units(sums: Floats, above: Floats, below: Floats, times: Ints) -> None:
    """Add units to an arm's table, and centre it on the new ratio. The order of the rows makes no difference."""
    order = np.lexsort((times, below, above))
    above, below, times = above[order], below[order], times[order]
    old, total = float(sums[_RATIO]), sums[0, 1] + (times * below).sum()
    step = (sums[1, 0] + (times * (above - old * below)).sum()) / total if total > 0 else 0.0
    errors, before = above - (old + step) * below, sums.tolist()
    weights = times.astype(float)
    for i in range(4):
        terms, weights = weights, weights * errors
        for j in range(4 - i):
            moved = sum(math.comb(i, k) * (-step) ** k * before[i - k][j + k] for k in range(i + 1))
            sums[i, j], terms = moved + terms.sum(), terms * below
    sums[_RATIO] = old + step


def linearised(sums: Floats) -> Linearised:
    """Read an arm's table. Until its denominators add up to more than 0, it shows no spread."""
    size, total, squares, cubes = sums[0].tolist()
    if total <= 1e-40:
        return Linearised(size, 0.0, 0.0, 0.0, 0.0)
    mean = total / size
    variance, third = squares / size / mean**2 - 1, (cubes / mean - 3 * squares) / size / mean**2 + 2  # of x/mean
    variation = math.sqrt(max(variance, 0.0))
    # Heavy units draw the ratio to themselves, which hides their residuals. They cannot where x hardly varies.
    skew = abs(third) / variance / max(variation, 1.0) if variance > 1e-6 else 0.0
    noise = max(float(sums[2, 0]), 0.0) / mean**2, float(sums[3, 0]) / mean**3
    return Linearised(size, float(sums[_RATIO]), *noise, max(skew, variation))


def tables_of(arms: int, results: Records, per: str) -> Floats:
    """Return each arm's table of these results."""
    tables = np.zeros((arms, *SHAPE))
    for arm in np.unique(results.arms).tolist():
        own = results.only(results.arms == arm)
        add_units(tables[arm], own.values, own.columns[per], own.times)
    return tables


class Ratios(Numbers):
    """Both tallies hold an arm's ratio as its mean, and the delta method's spread."""

    serves, compiles, replays = "ratio", False, False

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        linear = sample.linearised(metric.outcome.columns[0])
        return super().order_doubts(metric, linear, suspects, mend, steered=steered)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self.tables = np.zeros((problem.arms, 2, *SHAPE))  # for the proof, and for steering

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self.tables

    def copy(self) -> Self:
        twin = super().copy()
        twin.tables = self.tables.copy()
        return twin

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        added = self._add_units(self.steering, results)
        for slot, size in added.items():
            self.count_results(slot, size * (not asked))
        return list(added)

    def weigh(self, results: Records) -> Sequence[int]:
        added = self._add_units(self.proof, results)
        for slot, size in added.items():
            count_trials(self.proof, slot, size)
            _, _, _, self.state.moments[slot, 3], self.state.supposed[slot] = linearised(self.tables[slot, 0])
        return list(added)

    def _add_units(self, tally: Tally, results: Records) -> dict[int, int]:
        """Bring a tally up to date, and return how many units each arm gained."""
        added = {}
        for slot in np.unique(results.arms).tolist():
            own, table = results.only(results.arms == slot), self.tables[slot, int(tally is self.steering)]
            below = own.columns[self.metric.outcome.columns[0]]
            add_units(table, (own.values - self.scale.origin * below) / self.scale.unit, below, own.times)
            size, ratio, squares, _, _ = linearised(table)
            added[slot] = int(own.times.sum())
            tally.results[slot], tally.means[slot], tally.squares[slot] = size, ratio, squares
            tally.sums[slot] = size * ratio
        tally.heard[0], tally.leader[0] = np.count_nonzero(tally.results), tally.means.argmax()
        tally.residuals[:] = tally.squares.sum(), tally.results.sum() - tally.heard[0]
        return added

    def means(self) -> Floats:
        return np.where(self.tables[:, 1, 0, 1] > 0, self.steering.means, math.nan)
