"""Whether a file's arms were tried in such different shares over time that pooling could mislead."""

from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError
from goodarm.goals.base import ONE_ARM, Goal
from goodarm.study.premises.tables import periods_of
from goodarm.tables import Observations
from goodarm.wording import action, quote, setting

_STRETCHES = 8
_FEWEST = 20  # results of an arm, below which its timing says little
_LARGEST_SHIFT = 0.2  # the share of an arm's results that would have to move in time to match the others'
_LARGEST_BIAS = 0.5  # in standard errors
_ODDS = 10_000  # against arms that were assigned at random being taken for biased


class Pooled(NamedTuple):
    """Results that have left their file."""

    names: list[str]
    arms: Ints
    values: Floats
    times: Ints
    sds: Floats
    blocks: None = None


class _Shares(NamedTuple):
    """The results' cells: one for each arm in each block. A file without blocks is one block."""

    cells: Ints  # each result's
    arms: Ints
    blocks: Ints
    counts: Floats
    weights: Floats  # n n′/(n + n′) for each arm's n results and the others' n′, summed over the blocks

    @classmethod
    def of(cls, seen: Observations | Pooled) -> "_Shares":
        size = len(seen.names)
        codes, cells = np.arange(size), seen.arms
        if seen.blocks is not None:
            codes, cells = np.unique(seen.blocks * size + seen.arms, return_inverse=True)
        blocks, arms = np.divmod(codes, size)
        counts = np.bincount(cells, seen.times, len(codes)).astype(float)
        weights = np.bincount(arms, counts * (1 - counts / np.bincount(blocks, counts)[blocks]), size)
        return cls(cells, arms, blocks, counts, np.maximum(weights, 1e-9))

    def excess(self, sums: Floats) -> Floats:
        """Return by how much an arm's average exceeds that of the others in its blocks, from each cell's sum."""
        averages = np.bincount(self.blocks, sums) / np.bincount(self.blocks, self.counts)
        return np.bincount(self.arms, sums - self.counts * averages[self.blocks], len(self.weights)) / self.weights


def uneven_shares(seen: Observations) -> list[str]:
    """Return a caution if the file has a column of time, and some arm's results crowd into part of it."""
    if seen.periods is None or not len(seen.periods):
        return []
    if (name := _most(seen, _crowding(seen, _Shares.of(seen), seen.periods))) is None:
        return []
    return [
        f"The arms were tried in very different shares over time, {quote(name)} most of all. If results drift, "
        "pooling can mislead: check a period in which the shares stayed the same."
    ]


def check_shares(seen: Observations, goal: Goal, *, study: bool = False) -> None:
    """Refuse to compare arms across periods in which their shares differ. The better period would take the credit."""
    if goal.claims == ONE_ARM or not len(seen.arms):
        return
    for column, periods in periods_of(seen).items():
        if name := shifted_arm(seen, periods):
            cause = (
                f"{seen.place}: the arms' shares differ from one {quote(column)} to another, most of all that of "
                f"{quote(name)}, so a change over time could pass for a difference between arms."
            )
            within, ways = [*seen.block_columns, column], {}
            if study and seen.blocks is None:
                cause += (
                    f" To compare within each, weigh the file {action('analyze')} or in a study made with "
                    f"{setting('blocks', True)}, under {setting('block_column', within)}."
                )
            else:
                ways[f"Compare arms within each {quote(column)}"] = {"block_column": within}
            if seen.wide:
                cause += " If results cannot depend on it, delete that column."
            else:
                ways[f"Results cannot depend on {quote(column)}"] = {"ignore": [column]}
            raise ChoiceError(cause, ways)


def shifted_arm(seen: Observations | Pooled, periods: Ints) -> str | None:
    """Return the arm whose share differs most between periods, if that could mislead a comparison."""
    shares = _Shares.of(seen)
    return _most(seen, _crowding(seen, shares, periods)) or _most(seen, _bias(seen, shares, periods))


def _most(seen: Observations | Pooled, sizes: Floats) -> str | None:
    """Return the arm with the largest of these, unless all are 0."""
    return min(((-sizes[arm].round(9), seen.names[arm]) for arm in np.flatnonzero(sizes)), default=(0, None))[1]


def _fewer(seen: Observations | Pooled) -> Floats:
    counts = np.bincount(seen.arms, seen.times, len(seen.names))
    fewer: Floats = np.maximum(np.minimum(counts, counts.sum() - counts), 1)
    return fewer


def _crowding(seen: Observations | Pooled, shares: _Shares, periods: Ints) -> Floats:
    """Return the share of each arm's results that lies at other times than the rest's, where it is large."""
    sizes = np.bincount(periods, seen.times)
    stretch = ((np.cumsum(sizes) - sizes / 2) * _STRETCHES / sizes.sum()).astype(np.int64).clip(0, _STRETCHES - 1)
    sums = np.bincount(shares.cells * _STRETCHES + stretch[periods], seen.times, len(shares.arms) * _STRETCHES)
    sums = sums.reshape(-1, _STRETCHES)
    shifts = np.abs([shares.excess(column) for column in sums.T.astype(float)]).sum(axis=0) / 2
    # Assigning arms at random gives shifts of up to about this much.
    chance = np.sqrt((np.count_nonzero(sums.sum(axis=0)) + np.log(len(seen.names))) / (fewer := _fewer(seen)))
    return np.where((fewer >= _FEWEST) & (shifts > np.maximum(_LARGEST_SHIFT, np.minimum(chance, 0.9))), shifts, 0)


def _bias(seen: Observations | Pooled, shares: _Shares, periods: Ints) -> Floats:
    """Return how far the periods' levels move each arm against the rest, where that matters and is no accident.

    With many results, a small change of shares is enough.
    """
    means = np.bincount(shares.cells, seen.times * seen.values, len(shares.arms)) / np.maximum(shares.counts, 1)
    misses = seen.values - means[shares.cells]
    levels = (np.bincount(periods, seen.times * misses) / np.maximum(np.bincount(periods, seen.times), 1))[periods]
    biases = np.abs(shares.excess(np.bincount(shares.cells, seen.times * levels, len(shares.arms)).astype(float)))
    noise, drift = (np.average(each**2, weights=seen.times) / shares.weights for each in (misses, levels))
    if seen.sds is not None:
        noise += np.average(np.nan_to_num(seen.sds) ** 2, weights=seen.times) / shares.weights
    least = np.maximum(_LARGEST_BIAS**2 * noise, 2 * np.log(_ODDS * len(seen.names)) * drift)
    return np.where((_fewer(seen) >= _FEWEST) & (biases**2 > least), biases, 0)
