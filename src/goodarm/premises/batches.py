"""Whether results depend on their batch or their time, given their arms."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import fitted
from goodarm.premises.sample import Doubt, Sample, ratio_tail

_STRETCHES = 8  # of time, between which a step is looked for
_MOST_ALONE = 8  # arms that are tested one by one
_PLAIN = 2.0  # how many times their share of the variance batches must take
LUCK = 2.0  # squared standard errors that steering may add to the batches' sum of squares, for each arm
_LARGEST_BIAS = 0.5  # of a comparison, in standard errors


def batches_differ(sample: Sample, compared: Sequence[int], mend: str, *, steered: bool = False) -> list[Doubt]:
    """Test for a level of each batch, and for a step in time.

    If arms are `compared` with the first of them, a level that they all share alike cancels, and is no doubt.
    Where a method has `steered`, it went on with the arms that began well. So each arm's luck is allowed for.
    """
    if (
        not len(sample.arms)
        or sample.batches.min() == sample.batches.max()
        or not (size := float(np.abs(sample.values).max()))
    ):
        return []
    sample = replace(sample, values=sample.values / size, sds=sample.sds / size)  # or squares might overflow
    if _freedom(sample) < 4 or not sample.squares.sum() > 1e-24:
        return []
    common = sample.squares.sum() / _freedom(sample)
    spreads = np.sqrt((sample.squares + 4 * common) / (sample.counts + 3))[sample.arms]
    batches = np.unique(sample.batches, return_inverse=True)[1]
    scaled = replace(sample, values=sample.deviations / spreads, sds=sample.sds / spreads, batches=batches)
    sizes = np.bincount(batches, sample.times).astype(float)
    stretches = ((np.cumsum(sizes) - sizes / 2) * _STRETCHES / sizes.sum()).astype(np.int64)[batches]
    luck = LUCK * float(np.count_nonzero(sample.counts > 1)) * steered
    return [
        Doubt(chance, f"{cause} {mend}")
        for chance, shifts, cause in (*_levels(scaled, sizes, luck), *_step(scaled, stretches, luck / 2))
        if not compared or _is_biased(scaled, shifts, compared)
    ]


def _freedom(sample: Sample) -> float:
    return float(np.maximum(sample.counts - 1, 0).sum())


def _excess_kurtosis(sample: Sample) -> float:
    """Rare events make a small batch's mean stray much further than a bell curve would."""
    fourth = sample.times @ (sample.values * sample.values) ** 2
    return max(0.0, float(fourth * sample.counts.sum() / sample.squares.sum() ** 2) - 3)


def _levels(sample: Sample, sizes: Floats, luck: float) -> list[tuple[float, Floats, str]]:
    """The score test of the batches in the additive model. Return its chance, and how far the levels shift each arm."""
    if sizes.sum() < 2 * len(sizes):
        return []
    fit, between = fitted(sample.cells, len(sample.names)), len(sizes) - 1
    if fit.freedom < 2:
        return []
    ratio = ((1 - fit.residuals / sample.squares.sum()) * _freedom(sample) - luck) / between
    freedom = between / (1 + _excess_kurtosis(sample) * float(np.mean(1 / sizes)) / 2)  # Satterthwaite
    cause = "The results differ from batch to batch by more than chance, so they are not independent."
    return [(ratio_tail(ratio, freedom), -fit.means, cause)] if ratio > _PLAIN else []


def _step(sample: Sample, stretches: Ints, luck: float) -> list[tuple[float, Floats, str]]:
    """The score test of before against after, at the cut where it is largest."""
    cells = sample.arms * _STRETCHES + stretches
    before = np.bincount(cells, sample.times, len(sample.names) * _STRETCHES).reshape(-1, _STRETCHES).cumsum(axis=1)
    shares = before / np.maximum(sample.counts, 1)[:, None]
    weights = (before * (1 - shares)).sum(axis=0)
    sums = np.bincount(stretches, sample.times * sample.values, _STRETCHES).cumsum()
    explained = np.where(weights > 0, sums * sums / np.maximum(weights, 1e-9), 0.0)
    if not explained[cut := explained.argmax()]:
        return []
    ratio = explained[cut] / sample.squares.sum() * _freedom(sample) - luck
    freedom = 1 / (1 + _excess_kurtosis(sample) / weights[cut] / 2)
    chance = np.count_nonzero(np.diff(weights)) * ratio_tail(ratio, freedom)
    cause = "The results changed over time by more than chance, so an arm has no one mean."
    return [(chance, shares[:, cut] * sums[cut] / weights[cut], cause)]


def _is_biased(sample: Sample, shifts: Floats, compared: Sequence[int]) -> bool:
    base, *others = compared
    counts = sample.counts
    return counts[base] > 0 and any(
        abs(shifts[arm] - shifts[base]) > _LARGEST_BIAS * math.sqrt(1 / counts[arm] + 1 / counts[base])
        for arm in others
        if counts[arm]
    )


def each_drifts(sample: Sample, suspects: Ints) -> list[Doubt]:
    """Test the most tried of some arms one by one, since all arms share their items or their blocks' levels."""
    arms = suspects[np.argsort(-sample.counts[suspects], kind="stable")[:_MOST_ALONE]].tolist()
    mend = "Find out what changed, and start a new study."
    each = (batches_differ(sample.only(sample.arms == arm), (), mend) for arm in arms)
    return [Doubt(len(arms) * chance, text) for doubts in each for chance, text in doubts]
