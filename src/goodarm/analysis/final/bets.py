"""Tests for results in a range: bets that are sized for the known number of results."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from goodarm.analysis.final.base import Claim, FinalTest, Margin
from goodarm.analysis.final.cells import CellMatrix
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.goals.differences import largest_proven
from goodarm.outcomes import Outcome

# The spreads for which the bets are sized, as shares of the widest possible. The last six serve rare values.
_HALVINGS = np.append(np.arange(8), np.arange(9, 20, 2))
_SPREADS = 0.5**_HALVINGS
_WEIGHTS = np.where(_HALVINGS < 8, 1, 0.15) / (_HALVINGS + 2)
_WEIGHTS /= _WEIGHTS.sum()
_LARGEST_FRACTIONS = 1 - _SPREADS / 2  # of its wealth that a bet may lose on one result
_FEW_PAIRS, _STRETCHES = 100, 256
_EVEN_ENDS = np.linspace(0, 1, _STRETCHES + 1)
_LOGISTIC_ENDS = np.concatenate([[0], 1 / (1 + np.exp(np.linspace(16, -16, _STRETCHES - 1))), [1]])
_STAKE_ALONE = 0.1
_PRICE_OF_MIXING = 1.5  # about the log of a bet's weight
_WIDEST_LOG_RATIO = 20.0


class _Pairs(NamedTuple):
    """The moments of two arms' values over their pairs, averaged over all ways to form those. NO_ARM's values are 0."""

    size: float
    above: float = math.nan
    below: float = math.nan
    own: float = 0.0  # the variance of the first arm's values
    other: float = 0.0
    both: float = 0.0

    def moments(self, ratio: float) -> tuple[float, float]:
        """Return the mean and the variance of x_higher − ratio·x_lower."""
        return self.above - ratio * self.below, max(self.own - 2 * ratio * self.both + ratio**2 * self.other, 0.0)


def _paired(cells: CellMatrix, higher: int, lower: int) -> _Pairs:
    places = cells.shared(higher if higher != NO_ARM else lower, lower if lower != NO_ARM else higher)
    pairs = np.minimum(*(cells.counts[at] for at in places))
    if not (total := float(pairs.sum())):
        return _Pairs(0)
    means, within = np.zeros((2, len(pairs))), [0.0, 0.0]
    for side, (arm, at) in enumerate(zip((higher, lower), places, strict=True)):
        if arm != NO_ARM:
            counts = cells.counts[at]
            size, larger = np.divmod(counts, pairs)
            # An arm with more results than pairs is dealt into parts, whose means vary as in sampling from an urn.
            urn = (pairs - larger) / size + larger / (size + 1) - pairs / counts
            means[side], within[side] = cells.means[at], cells.squares[at] / np.maximum(counts - 1, 1) @ urn / total
    centres = means @ (pairs / total)
    means -= centres[:, None]
    (own, both), (_, other) = (means * (pairs / total) @ means.T + np.diag(within)).tolist()
    above, below = centres.tolist()
    return _Pairs(total, above, below, own, other, both)


def _worst(mean: float, variance: float) -> tuple[float, float]:
    """Return the worst values of at least 0 for a bet, given their moments: a share at 0, and where the rest lie."""
    return (variance / (variance + mean**2), mean + variance / mean) if mean > 0 and mean**2 > 0 else (1.0, 0.0)


def _mean_log(bets: Floats, lost: Floats | float, rest: Floats | float, lines: Floats | float) -> Floats:
    return np.asarray(lost * np.log1p(bets * -lines) + (1 - lost) * np.log1p(bets * (rest - lines)))


def _mixed(logs: Floats) -> Floats:
    """Return the log wealth of all the bets together, which lie along the last axis."""
    largest = logs.max(axis=-1)
    return np.asarray(largest + np.log(np.exp(logs.T - largest).T @ _WEIGHTS))


class Bets(FinalTest):
    """Bet on each result of one arm, or on each pair of results that two arms form within a block."""

    name = "a test by betting"

    def __init__(self, cells: CellMatrix, outcome: Outcome, names: Sequence[str], aim: float) -> None:
        super().__init__(cells, outcome, names, aim)
        self._pairs = lru_cache(maxsize=4)(lambda higher, lower: _paired(cells, higher, lower))
        self._low, self._high = outcome.low, outcome.high
        self._sizes = math.sqrt(2 * (_PRICE_OF_MIXING - math.log(aim))) / ((self._high - self._low) / 2 * _SPREADS)

    def pair_means(self, arm: int, other: int) -> tuple[float, float]:
        pairs = self._pairs(arm, other)
        return pairs.above, pairs.below

    def _least(self, claim: Claim) -> float:
        """Return the least value that x_higher − ratio·x_lower can take."""
        return self._low * (claim.higher != NO_ARM) - claim.ratio * self._high * (claim.lower != NO_ARM)

    def proves(self, claim: Claim, level: float) -> bool:
        return self._wins(claim, level)

    def _wins(self, claim: Claim, level: float) -> bool:
        pairs, least = self._pairs(claim.higher, claim.lower), self._least(claim)
        (mean, variance), worst_loss = pairs.moments(claim.ratio), claim.offset - least
        if not mean > max(claim.offset, least):
            return False
        if worst_loss <= 0:
            return True
        needed = -math.log(level)
        if NO_ARM in (claim.higher, claim.lower):
            return float(self._alone(pairs.size, mean - least, variance, worst_loss)) >= needed
        if self.cells.is_blocked:
            return self._on_pairs(pairs, claim) >= needed
        if pairs.size <= _FEW_PAIRS:
            return self._least_product(claim, _EVEN_ENDS) >= needed
        if self.cells.trials[[claim.higher, claim.lower]].max() < 2 * pairs.size:
            return self._on_pairs(pairs, claim) >= needed
        # Pairs are as few as the smaller arm's results, and would waste what the larger one shows of rare values.
        if self._on_pairs(pairs, claim) >= needed - math.log1p(-_STAKE_ALONE):
            return True
        return self._least_product(claim, _LOGISTIC_ENDS) >= needed - math.log(_STAKE_ALONE)

    def _on_pairs(self, pairs: _Pairs, claim: Claim) -> float:
        """Return the least log wealth from betting on the pairs, by their moments or by each arm's."""
        (mean, variance), least, width = pairs.moments(claim.ratio), self._least(claim), self._high - self._low
        line = claim.offset - least
        bets = np.minimum(self._sizes / math.sqrt(2 * pairs.size), _LARGEST_FRACTIONS / line)
        # A pair's value is its least plus two parts of at least 0. With rare values, one is near 0 and the other full.
        parts = [
            (pairs.above - self._low, pairs.own, width),
            (claim.ratio * (self._high - pairs.below), claim.ratio**2 * pairs.other, claim.ratio * width),
        ]
        small, full = parts if pairs.above + pairs.below < self._low + self._high else parts[::-1]
        worst = np.array([_worst(mean - least, variance), _worst(*full[:2]), _worst(*small[:2]), (1, 0)])
        lines = np.array([[line], [line], [line - full[2]], [line - full[2]]])
        whole, of_full, of_small, usual = _mean_log(bets, worst[:, :1], worst[:, 1:], lines)
        return float(_mixed(pairs.size * np.maximum(whole, of_full + of_small - usual)))

    def _least_product(self, claim: Claim, shares: Floats) -> float:
        """Let each arm bet alone, which wins up to twice as much on a result. Return the least log along the margin."""
        low, high, (higher, lower, ratio, offset) = self._low, self._high, claim
        first = max(low, (low - offset) / ratio)  # if the lower arm's mean is less, the range makes the claim true
        ends, logs = first + (high - first) * shares[:, None], np.zeros(_STRETCHES)
        for arm, edge, line in ((higher, low, ratio * ends[1:] + offset - low), (lower, high, high - ends[:-1])):
            at, cells = self.cells.own(arm).start, self.cells
            count, mean, squares = (float(each[at]) for each in (cells.counts, cells.means, cells.squares))
            logs += self._alone(count, abs(mean - edge), squares / count, line.clip(1e-12 * (high - low), high - low))
        return float(logs.min())

    def _alone(self, count: float, mean: float, variance: float, lines: Floats | float) -> Floats:
        """Return the least log wealth from betting that one arm's values, of at least 0, exceed a line or a column."""
        bets = np.minimum(self._sizes / math.sqrt(count), _LARGEST_FRACTIONS / lines)
        return _mixed(count * _mean_log(bets, *_worst(mean, variance), lines))

    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        return self._search(claim, kind, lambda each: self._wins(each, level))

    def _search(self, claim: Claim, kind: Margin, proven: Callable[[Claim], bool]) -> float:
        """Return about the largest offset or ratio of a claim's arms that passes a test, and never one that fails."""
        higher, lower, *_ = claim
        if not (pairs := self._pairs(higher, lower)).size:
            return math.nan if kind == "offset" else 0.0
        mean, variance = pairs.moments(1)
        step = 4 * math.sqrt(variance / pairs.size) + (self._high - self._low) / pairs.size
        if kind == "offset":
            least = self._least(Claim(higher, lower))
            return largest_proven(lambda offset: proven(Claim(higher, lower, 1.0, offset)), mean, step, least)
        if pairs.above <= 0:
            return 0.0
        start = math.log(pairs.above / pairs.below) if pairs.below > 0 else _WIDEST_LOG_RATIO
        step, floor = min(1.0, max(1e-12, step / max(pairs.above, pairs.below))), min(start, 0) - _WIDEST_LOG_RATIO
        found = largest_proven(lambda log: proven(Claim(higher, lower, math.exp(log))), start, step, floor)
        return math.exp(found) if found > floor else 0.0
