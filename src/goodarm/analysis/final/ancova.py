"""The analysis of covariance: the test that the results alone would have, on what a fitted line leaves of them."""

import math

import numpy as np

from goodarm.analysis.final import dunnett
from goodarm.analysis.final.base import Claim, FinalTest, Margin
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.errors import InputError
from goodarm.evidence.slopes import Line, add_pairs, fitted_line, new_sums, widening
from goodarm.goals.differences import largest_proven
from goodarm.outcomes.base import COVARIATE, Outcome
from goodarm.tables import Observations
from goodarm.wording import setting

_LEAST_RATIO = 1e-9


def adjusted(outcome: Outcome, seen: Observations) -> tuple[Line, Floats]:
    """Return a table's line, and its results less that. The order of the rows changes no bit of them."""
    if outcome.is_bounded:
        raise InputError(
            f"A final look adjusts for a covariate by a line, whose proof needs a large sample. Give "
            f"{setting('number', True)} for that, or leave out {setting('final')}."
        )
    sums, covariates = new_sums(len(seen.names)), seen.columns[COVARIATE]
    order = np.lexsort((seen.values, covariates))
    add_pairs(sums, seen.arms[order], covariates[order], seen.values[order], seen.times[order])
    line = fitted_line(sums, 2)
    return line, line.residuals(covariates, seen.values)


class Ancova(FinalTest):
    """Widens each bound of the wrapped test by the line's own errors, and by the degree of freedom that it took."""

    approximate = True

    def __init__(self, inner: FinalTest, line: Line) -> None:
        super().__init__(inner.cells, inner.outcome, inner.names, inner.aim)
        self._inner, self._line, self.name = inner, line, "an analysis of covariance"

    def _widening(self, higher: int, lower: int, ratio: float, level: float) -> float:
        line, weights = self._line, (float(higher != NO_ARM), ratio * (lower != NO_ARM))
        pair = max(higher, 0), max(lower, 0)
        if not line.slope:
            return 1.0
        first, second = (float(line.squares[arm] / max(line.results[arm] - 1, 1)) for arm in pair)
        freedom = line.freedom
        if self.outcome.pooled:
            first = second = float(line.squares.sum()) / freedom
        level = min(level, 0.25)
        lost = dunnett.critical_value(level, freedom - 1) / dunnett.critical_value(level, freedom)
        factor = widening(line.drift, line.levers, line.results, (first, second), pair, *weights)
        return factor * lost * math.sqrt(freedom / (freedom - 1))

    def proves(self, claim: Claim, level: float) -> bool:
        higher, lower, ratio, offset = claim
        above, below = self.pair_means(higher, lower)
        if not (distance := above - ratio * below - offset) > 0:
            return False
        spare = distance * (1 - 1 / self._widening(higher, lower, ratio, level))
        return self._inner.proves(claim._replace(offset=offset + spare), level)

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        higher, lower, *_ = claim
        above, below = self.pair_means(higher, lower)
        if math.isnan(lead := above - below):
            return math.nan if kind == "offset" else 0.0
        if kind == "offset":
            reach = lead - self._inner.largest(claim, kind, level)
            return lead - reach * self._widening(higher, lower, 1.0, level)
        if not self.proves(Claim(higher, lower, 0.0), level):
            return 0.0
        start = above / below if below > 0 else 1 / _LEAST_RATIO
        return largest_proven(lambda ratio: self.proves(Claim(higher, lower, ratio), level), start, start / 8, 0.0)

    def cautions(self) -> list[str]:
        return self._inner.cautions()

    def waiting(self, base: int | None) -> list[str]:
        return self._inner.waiting(base)
