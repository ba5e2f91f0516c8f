"""The large-sample test of numbers of any shape, which waits for their skew as a live study does."""

import math
from functools import cached_property

import numpy as np

from goodarm.analysis.final import dunnett
from goodarm.analysis.final.base import Claim, FinalTest, Margin
from goodarm.analysis.final.cells import CellMatrix
from goodarm.core.answers import NO_ARM
from goodarm.core.records import Records
from goodarm.evidence import large_sample, ratios
from goodarm.evidence.large_sample import NO_MEAN, Mean
from goodarm.evidence.numbers import waiting_note
from goodarm.goals.differences import largest_proven
from goodarm.wording import quote, setting

_LEAST_RATIO = 1e-9


def ratio_cells(arms: int, results: Records, per: str) -> CellMatrix:
    """Return the table in which each arm's ratio of sums stands for its mean. An arm without one is left out."""
    tables = ratios.tables_of(arms, results, per)
    present = np.flatnonzero(tables[:, 0, 1] > 0)
    counts, means, squares, cubes, supposed = np.reshape([ratios.linearised(tables[arm]) for arm in present], (-1, 5)).T
    none = np.zeros_like(counts)
    return CellMatrix((arms, 1), present, np.zeros_like(present), counts, means, squares, cubes, none, supposed)


class LargeSample(FinalTest):
    """Each arm has its own spread and skew, and a difference is bounded as one quantity."""

    name = "Welch's large-sample test, corrected for skew"
    approximate = balanced = True

    @cached_property
    def _means(self) -> list[Mean]:
        cells = self.cells
        squares, cubes, sizes = (cells.by_arm(each) for each in (cells.squares, cells.cubes, np.abs(cells.means)))
        squares *= squares > [cells.rounding(cells.own(arm)) for arm in range(len(squares))]
        columns = cells.trials, squares, cubes, sizes, cells.by_arm(cells.summed_up) > 0, cells.by_arm(cells.supposed)
        return list(map(large_sample.mean_of, *(column.tolist() for column in columns)))

    def _lead(self, claim: Claim, level: float) -> float:
        """Return the lower bound on μ_higher − ratio·μ_lower, or NaN before the start."""
        higher, lower, ratio, _ = claim
        first, second = (NO_MEAN if arm == NO_ARM else self._means[arm] for arm in (higher, lower))
        if not large_sample.has_started(-math.log(self.aim), first, second):
            return math.nan
        critical = max(dunnett.critical_value(level, min(first.results, second.results) - 1), 0.0)
        above, below = self.pair_means(higher, lower)
        return above - ratio * below - large_sample.shortfall(critical, first, second, 1.0, ratio)

    def proves(self, claim: Claim, level: float) -> bool:
        return self._lead(claim, level) > claim.offset

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        higher, lower, *_ = claim
        if kind == "offset":
            return self._lead(Claim(higher, lower), level)
        above, below = self.pair_means(higher, lower)
        if not self._lead(Claim(higher, lower, 0.0), level) > 0:
            return 0.0
        start = above / below if below > 0 else 1 / _LEAST_RATIO
        return largest_proven(lambda ratio: self.proves(Claim(higher, lower, ratio), level), start, start / 8, 0.0)

    def cautions(self) -> list[str]:
        equal = [(name, mean.results) for name, mean in zip(self.names, self._means, strict=True) if not mean.variance]
        return [
            f"All {results:,.0f} results of {quote(name)} are equal, so it cannot be tested. "
            f"Give {setting('bounded', ...)}, with a cap if there is no limit."
            for name, results in equal
            if results > 1
        ][:1]

    def waiting(self, base: int | None) -> list[str]:
        return waiting_note(self.outcome, self.names, self._means, -math.log(self.aim), base)
