"""Whether a verdict would stand if each batch, and not each result, were an independent draw."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.premises.batches import LUCK
from goodarm.premises.sample import Sample, ratio_tail, upper_tail

_LEAST_EFFECT = 1.2  # the factor by which batches must raise a claim's variance


class Claims(NamedTuple):
    """That each arm's mean lies on one side of `offset`, plus `slope` times the mean of any `base`."""

    arms: Ints
    base: int | None
    slope: float
    offset: float
    risk: float  # each one's share of δ


class _Totals(NamedTuple):
    """What each batch adds to the error of some estimates, summed over the batches."""

    squares: Floats  # the estimates' variances, with batches for draws (Liang and Zeger)
    expected: Floats  # what `squares` would be, were the results independent
    freedom: Floats  # of `squares`, by Satterthwaite
    tails: Floats  # the factor by which rare, large results take from that freedom

    def chance(self, at: int, luck: float) -> float:
        """Return about how often independent results give squares so large."""
        ratio = self.squares[at] / self.expected[at] - luck / self.freedom[at]
        return ratio_tail(max(ratio, 0.0), self.freedom[at] / self.tails[at])


def chance_of_clusters(sample: Sample, batches: Ints, claims: Claims, *, steered: bool = False) -> float:
    """Return about how often independent results differ this much between batches. It is 1 if no claim hangs on that.

    A claim hangs on it if it fails a t test with batches for draws. A level that two arms share cancels in their
    comparison, and one that each has of its own does not.
    """
    size = float(np.abs(sample.values).max()) or 1.0
    sample = replace(sample, values=sample.values / size, sds=sample.sds / size)  # or squares might overflow
    counts = np.maximum(sample.counts, 1)
    if (variances := sample.squares / np.maximum(counts - 1, 1)).max() < 1e-24:
        return 1.0
    width, deviations = int(batches.max()) + 1, sample.deviations
    codes, cell = np.unique(sample.arms * width + batches, return_inverse=True)
    arms, within, shares = codes // width, codes % width, np.bincount(cell, sample.times) / counts[codes // width]
    errors = np.bincount(cell, sample.times * deviations) / counts[arms]
    expected = shares * (1 - shares) * (variances / counts)[arms]
    cumulants = np.maximum(sample.by_arm(deviations**4) / counts - 3 * variances**2, 0) / counts**3

    def squares(terms: Floats, of_base: float) -> Floats:
        """Return each arm's sum over the batches of (its term + `of_base` times the base's)²."""
        base = of_base * np.bincount(within, terms * (arms == claims.base), width)
        return np.asarray(np.bincount(arms, terms * (terms + 2 * base[within]), len(counts)) + base @ base)

    def with_base(terms: Floats, power: int) -> Floats:
        return terms if claims.base is None else terms + claims.slope**power * terms[claims.base]

    sums = with_base(np.bincount(arms, expected, len(counts)).astype(float), 2)
    own = _totals(squares(errors, -claims.slope), sums, squares(expected, claims.slope**2), with_base(cumulants, 4))
    means = sample.by_arm(sample.values) / counts
    gaps = means - claims.offset / size - (0 if claims.base is None else claims.slope * means[claims.base])
    tested = [arm for arm in claims.arms.tolist() if sums[arm] > 0 and sample.counts[arm]]
    hanging = [arm for arm in tested if _t_tail(gaps[arm], own.squares[arm], own.freedom[arm]) > claims.risk]
    luck = LUCK * steered * (1 + (claims.base is not None))
    chances = [len(tested) * own.chance(arm, luck) for arm in hanging if own.squares[arm] > _LEAST_EFFECT * sums[arm]]
    if claims.base is None and hanging and not steered:  # all arms together show a shared level best
        weights = counts / np.sqrt(np.where(variances > 0, variances, math.inf))
        levels, parts = np.bincount(within, errors * weights[arms]), np.bincount(within, expected * weights[arms] ** 2)
        shared = _totals(*np.array([[levels @ levels], [parts.sum()], [parts @ parts], [cumulants @ weights**4]]))
        if (shared.squares[0] / shared.expected[0] - 1) * counts[hanging].max() > (_LEAST_EFFECT - 1) * counts.sum():
            chances.append(shared.chance(0, 0.0))
    return min(1.0, 2 * min(chances, default=1.0))


def _totals(squares: Floats, expected: Floats, expected_squares: Floats, cumulants: Floats) -> _Totals:
    divisor = np.maximum(expected_squares, 1e-300)
    return _Totals(squares, expected, np.maximum(expected**2 / divisor - 1, 1.0), 1 + cumulants / divisor / 2)


def _t_tail(gap: float, squares: float, freedom: float) -> float:
    """Return about the chance that Student's t is as far out on one side (Wallace), without waiting for SciPy."""
    spread = math.sqrt(max(squares, 1e-200) * (freedom + 1))
    z = math.sqrt(2 * freedom * math.log(math.hypot(1, float(gap) / spread)))
    return upper_tail(z * (8 * freedom + 1) / (8 * freedom + 3))
