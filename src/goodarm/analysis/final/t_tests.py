"""Tests for normal results: in the linear model for a pooled or a known spread, and Banerjee's for each arm's own."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from goodarm.analysis.final import dunnett
from goodarm.analysis.final.base import Claim, Family, FinalTest, Margin
from goodarm.analysis.final.fieller import least_ratio
from goodarm.analysis.final.linear_model import LinearModel
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.wording import counted, quote, setting

_MUCH_WIDER = 1.5


class _Studentised(FinalTest):
    @abstractmethod
    def _reaches(self, higher: int, lower: int, level: float) -> tuple[float, float, float]:
        """Return two means' variances and their covariance, each times a squared critical value. NaN if unknown."""

    def _lead(self, claim: Claim, level: float) -> float:
        """Return the lower bound on μ_higher − ratio·μ_lower."""
        higher, lower, ratio, _ = claim
        (above, below), (own, other, both) = self.pair_means(higher, lower), self._reaches(higher, lower, level)
        return above - ratio * below - math.sqrt(max(own - 2 * ratio * both + ratio**2 * other, 0.0))

    def proves(self, claim: Claim, level: float) -> bool:
        return self._lead(claim, level) > claim.offset

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        higher, lower, *_ = claim
        if kind == "offset":
            return self._lead(Claim(higher, lower), level)
        reaches = self._reaches(higher, lower, level)
        return 0.0 if math.isnan(sum(reaches)) else float(least_ratio(*self.pair_means(higher, lower), *reaches))


def _squared_critical_value(level: float, freedom: float) -> float:
    """A level above one half is met by asking no more than that the estimate passes."""
    critical = max(dunnett.critical_value(level, freedom), 0.0)
    return critical * critical


class PooledSpread(_Studentised):
    """Dunnett's test, with the spread estimated from all the residuals."""

    name = "Dunnett's test"

    @cached_property
    def _noise(self) -> tuple[float, float]:
        """The factor of the model's variances, and its degrees of freedom."""
        model = self.model
        if model.freedom < 1 or model.residual <= self.cells.rounding(slice(None)):
            return math.nan, math.inf
        return model.residual / model.freedom, model.freedom

    def _reaches(self, higher: int, lower: int, level: float) -> tuple[float, float, float]:
        factor = self._noise[0] * _squared_critical_value(level, self._noise[1])
        own, other = (0.0 if arm == NO_ARM else float(self.model.variances[arm]) for arm in (higher, lower))
        both = self.model.covariance(higher, lower) if self.cells.is_blocked and NO_ARM not in (higher, lower) else 0.0
        return factor * own, factor * other, factor * both

    def levels(self, family: Family, delta: float) -> tuple[float, Floats]:
        arms, shared, ratio = family
        if len(usable := self.model.linked(arms, shared)) < 2:
            return super().levels(family, delta)
        variances, least = self.model.differences(arms[usable], shared, ratio)
        if least < -1e-12 * variances.min():
            return super().levels(family, delta)
        loadings = np.zeros(len(arms))  # no product of two exceeds the correlation of their statistics
        loadings[usable] = np.sqrt(max(least, 0) / variances)
        return dunnett.levels(loadings, self._noise[1], delta)

    def cautions(self) -> list[str]:
        if not math.isnan(self._noise[0]):
            return []
        if self.model.freedom < 1:
            return ["No replicate is left over to estimate the spread, so nothing can be tested. Give sigma, if known."]
        return ["The results show no noise, so nothing can be tested. Use Binary(), Bounded(low, high) or a sigma."]


class KnownSpread(PooledSpread):
    """Dunnett's test on infinitely many degrees of freedom, with each result weighted by its arm's 1/σ²."""

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel(self.cells, self.outcome.sigmas(self.names) ** 2)

    @cached_property
    def _noise(self) -> tuple[float, float]:
        return 1.0, math.inf

    @property
    def assumptions(self) -> tuple[str, ...]:
        return ("For this test, the noise does follow that bell curve (a normal distribution).",)


class OneSample(_Studentised):
    """Student's test of each arm, on its own spread."""

    name = "Student's t test"
    _untestable = (
        "Without two different results, {} cannot be tested. "
        f"Use {setting('pooled', True)}, {setting('sigma', ...)} or {setting('bounded', ...)}."
    )

    @cached_property
    def _variances(self) -> Floats:
        """The estimated variance of each arm's mean, or NaN."""
        counts, squares = self.cells.trials, self.cells.by_arm(self.cells.squares)
        varies = squares > [self.cells.rounding(self.cells.own(arm)) for arm in range(len(counts))]
        return np.where(varies, squares / np.maximum(counts * (counts - 1), 1), math.nan)

    def _reach(self, arm: int, level: float) -> float:
        if arm == NO_ARM:
            return 0.0
        return float(self._variances[arm]) * _squared_critical_value(level, max(self.cells.trials[arm] - 1, 1))

    def _reaches(self, higher: int, lower: int, level: float) -> tuple[float, float, float]:
        return self._reach(higher, level), self._reach(lower, level), 0.0

    def cautions(self) -> list[str]:
        if not len(flat := np.flatnonzero(np.isnan(self._variances))):
            return []
        which = quote(self.names[flat[0]]) + f" and {counted(len(flat) - 1, 'more arm')}" * (len(flat) > 1)
        return [self._untestable.format(which)]


class OnBlockMeans(OneSample):
    """Student's test of each arm, where a result is its mean in one block."""

    name = "Student's t test on the blocks' means"
    _untestable = "Without different means in two blocks, {} cannot be tested. Run each arm in several blocks."

    @property
    def assumptions(self) -> tuple[str, ...]:
        return ("For this test, an arm's means in its blocks follow one bell curve (a normal distribution).",)


class Banerjee(OneSample):
    """Two arms' own spreads, each with the critical value of its own degrees of freedom (Banerjee, 1961)."""

    name = "Banerjee's t test"

    def cautions(self) -> list[str]:
        notes, freedoms = super().cautions(), self.cells.trials[~np.isnan(self._variances)] - 1
        if len(freedoms) < 2:
            return notes
        own, pooled = (dunnett.critical_value(self.aim, freedom) for freedom in (freedoms.min(), freedoms.sum()))
        if own > _MUCH_WIDER * pooled > 0:
            notes.append(
                f"An arm's own spread is hardly known from {freedoms.min() + 1:,.0f} results, so only a very large "
                f"effect of it can be proven. If all arms share one spread, use {setting('pooled', True)}."
            )
        return notes
