"""Exact tests of quantiles at one look, by how many results lie on each side of a cut."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.stats import binom

from goodarm.analysis.final.base import Claim, FinalTest, Margin
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.linear_model import LinearModel
from goodarm.core.answers import NO_ARM
from goodarm.core.records import Records
from goodarm.evidence.ranks import Ranks, Score, is_less, rejects_every_cut
from goodarm.goals.differences import largest_proven
from goodarm.question import Question

_LEAST_RATIO = 1e-9
_FAR = 12  # standard deviations, below which all counts are taken together
_HALVINGS = 50


def _score(size: int, chance: float, hits: int) -> float:
    """Return z² for too few hits, and 0 for enough."""
    return max(size * chance - hits, 0.0) ** 2 / (size * chance * (1 - chance))


@lru_cache(1024)
def _critical(first: tuple[int, float], second: tuple[int, float], level: float) -> float:
    """Return a sum of two binomial counts' scores that is reached with probability at most `level`."""
    (size, chance), (other_size, other_chance) = first, second
    mean, variance = size * chance, size * chance * (1 - chance)
    hits = np.arange(max(0, int(mean - _FAR * (math.sqrt(variance) + _FAR))), math.ceil(mean) + 1)
    below = binom.cdf(np.append(hits[0] - 1, hits[:-1]), size, chance)
    chances, scores = np.diff(below, append=1.0), np.maximum(mean - hits, 0.0) ** 2 / variance
    other_mean = other_size * other_chance

    def tail(total: float) -> float:
        most = np.floor(other_mean - np.sqrt(np.maximum(total - scores, 0.0) * other_mean * (1 - other_chance)))
        return float(below[0] + chances @ np.where(scores >= total, 1.0, binom.cdf(most, other_size, other_chance)))

    low, high = 0.0, 1 + _score(*first, 0) + _score(*second, 0)
    for _ in range(_HALVINGS):
        middle = math.sqrt((low + 1) * (high + 1)) - 1
        low, high = (low, middle) if tail(middle) <= level else (middle, high)
    return high * (1 + 1e-9) + 1e-9  # clear of any score that rounding might put on either side


class Signs(FinalTest):
    """The sign test of one arm against a number. Two arms' counts must together reject every cut."""

    name = "an exact sign test"

    def __init__(self, question: Question, names: Sequence[str], cells: CellMatrix, results: Records) -> None:
        super().__init__(cells, question.outcome, names, question.delta)
        assert question.outcome.quantile is not None
        self._goal, self._q, self._arms = question.goal, question.outcome.quantile, [Ranks() for _ in names]
        self._control = NO_ARM if self._goal.control_name is None else names.index(self._goal.control_name)
        self._estimates = np.zeros(len(names))
        for arm, values, times, strata in results.only(results.times > 0).groups():
            self._arms[arm].add_many(values, times)
            self._estimates[arm] = self.outcome.truth(Records(strata, values, times, strata))

    @cached_property
    def model(self) -> LinearModel:
        """Its means are the arms' quantiles."""
        return LinearModel(replace(self.cells, means=self._estimates[self.cells.arms]), np.ones(len(self.names)))

    def _side(self, arm: int, chance: float) -> tuple[Ranks, Score]:
        return self._arms[arm], partial(_score, self._arms[arm].count, chance)

    def _bound(self, arm: int, level: float, *, is_lower: bool) -> float:
        """Return the order statistic that lies beyond the quantile with probability at most `level`."""
        if arm == NO_ARM:
            return 0.0
        ranks, chance = self._arms[arm], self._q if is_lower else 1 - self._q
        rank = int(binom.ppf(level * (1 + 1e-12), ranks.count, chance))
        return ranks.at(rank if is_lower else ranks.count + 1 - rank)

    def _is_tested(self, claim: Claim) -> bool:
        return all(arm == NO_ARM or self._arms[arm].count for arm in claim[:2])

    def proves(self, claim: Claim, level: float) -> bool:
        """A tie is near the best, and is not beyond a threshold or a control."""
        higher, lower, ratio, offset = claim
        if not self._is_tested(claim):
            return False
        is_bad = (higher if self._goal.sign > 0 else lower) == self._control
        if NO_ARM in (higher, lower):
            high, low = self._bound(lower, level, is_lower=False), self._bound(higher, level, is_lower=True)
            return is_less(ratio * high, low, -offset, or_equal=is_bad and self._control == NO_ARM)
        counts = (self._arms[higher].count, self._q), (self._arms[lower].count, 1 - self._q)
        sides, line = (self._side(higher, self._q), self._side(lower, 1 - self._q)), (1 / ratio, -offset / ratio)
        return rejects_every_cut(*sides, line, _critical(*counts, level), or_equal=is_bad or self._goal.ranks)

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        higher, lower = claim.higher, claim.lower
        if not self._is_tested(claim):
            return math.nan if kind == "offset" else 0.0
        if NO_ARM in (higher, lower):
            found = self._bound(higher, level, is_lower=True) - self._bound(lower, level, is_lower=False)
            return found if math.isfinite(found) else math.nan
        above, below = self._estimates[[higher, lower]].tolist()
        if kind == "ratio":
            if min(above, below) <= 0:
                return 0.0
            search = above / below, above / below / 100, _LEAST_RATIO
            found = largest_proven(lambda ratio: self.proves(Claim(higher, lower, ratio), level), *search)
            return found if found > _LEAST_RATIO else 0.0
        search = above - below, 1e-9 * (abs(above) + abs(below)) or 1e-30, -math.inf
        found = largest_proven(lambda offset: self.proves(Claim(higher, lower, 1.0, offset), level), *search)
        return found if math.isfinite(found) else math.nan
