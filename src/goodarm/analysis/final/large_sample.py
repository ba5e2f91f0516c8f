"""The large-sample test of numbers of any shape, which waits for their skew as a live study does."""

import math
from functools import cached_property

import numpy as np

from goodarm.analysis.final import dunnett
from goodarm.analysis.final.base import Claim, FinalTest, Margin
from goodarm.core.answers import NO_ARM
from goodarm.evidence import large_sample
from goodarm.evidence.large_sample import Mean
from goodarm.evidence.numbers import waiting_note
from goodarm.goals.differences import largest_proven

_LEAST_RATIO = 1e-9


class LargeSample(FinalTest):
    """Each arm has its own spread and skew, and a difference is bounded as one quantity."""

    name = "Welch's large-sample test, corrected for skew"
    approximate = True

    @cached_property
    def _means(self) -> list[Mean]:
        cells = self.cells
        squares, cubes, sizes = (cells.by_arm(each) for each in (cells.squares, cells.cubes, np.abs(cells.means)))
        squares *= squares > [cells.rounding(cells.own(arm)) for arm in range(len(squares))]
        columns = cells.trials, squares, cubes, sizes, cells.by_arm(cells.summed_up) > 0
        return list(map(large_sample.mean_of, *(column.tolist() for column in columns)))

    def _lead(self, claim: Claim, level: float) -> float:
        """Return the lower bound on μ_higher − ratio·μ_lower, or NaN before the start."""
        higher, lower, ratio, _ = claim
        first, second = self._means[lower if higher == NO_ARM else higher], self._means[higher if lower == NO_ARM else lower]
        if not large_sample.has_started(-math.log(self.aim), first, second):
            return math.nan
        critical = max(dunnett.critical_value(level, min(first.results, second.results) - 1), 0.0)
        above, below = self.pair_means(higher, lower)
        weights = float(higher != NO_ARM), ratio * (lower != NO_ARM)
        return above - ratio * below - large_sample.shortfall(critical, first, second, *weights)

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

    def waiting(self, base: int | None) -> list[str]:
        return waiting_note(self.names, self._means, -math.log(self.aim), base, one_look=True)
