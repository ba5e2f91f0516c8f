"""Exact tests of two pass rates: given the totals, or over every plausible rate of the lower arm."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import signal, special, stats

from goodarm.analysis.final.base import Margin
from goodarm.analysis.final.fieller import least_ratio
from goodarm.core.arrays import Flags, Floats, Ints

_RATES = 128  # stretches of the unknown pass rate. Each is judged by its worse ends
_RISK = 0.01  # the share of a level that is spent on bounding that rate
_FISHER_STEPS = 128
_NEGLIGIBLE = 1e-14  # covers the tails that are cut off a block's distribution, and rounding in a convolution


class TwoByTwo(NamedTuple):
    """The counts of the arm that is claimed to be higher, and of the other."""

    passes: int
    trials: int
    other_passes: int
    other_trials: int


def conditional(passes: Ints, trials: Ints, other_passes: Ints, other_trials: Ints) -> float:
    """Return the chance of that many passes or more, given each block's total: Fisher's test, and its sum in blocks."""
    both, total = passes + other_passes, trials + other_trials
    varies = (both > 0) & (both < total)
    laws, needed = [], int(passes[varies].sum())
    for n, m, k in zip(trials[varies].tolist(), other_trials[varies].tolist(), both[varies].tolist(), strict=True):
        centre = n * k / (n + m)
        reach = _reach(min(n, m) * k * (n + m - k) / (n + m) ** 2, _NEGLIGIBLE / 10)
        support = np.arange(max(0, k - m, int(centre - reach)), min(n, k, int(centre + reach) + 1) + 1)
        logs = _log_choose(n, support) + _log_choose(m, k - support)
        law = np.exp(logs - logs.max())
        laws.append(law / law.sum())
        needed -= int(support[0])
    slack = _NEGLIGIBLE * len(laws)
    while len(laws) > 1:
        laws = [*map(signal.convolve, laws[::2], laws[1::2]), *laws[len(laws) // 2 * 2 :]]
    return min(1.0, max(0.0, float(laws[0][max(needed, 0) :].sum())) + slack) if laws else 1.0


class Unconditional:
    """Berger and Boos's test of a table, at one level, for any margin of one kind.

    Tables are ranked by a rough lower bound at the level `aim`. No margin changes that, so the tests are nested.
    `with_fisher` ranks first all that Fisher's test passes, so that one level covers both tests.
    """

    def __init__(self, table: TwoByTwo, kind: Margin, level: float, aim: float, *, with_fisher: bool = False) -> None:
        self._trials, self._level, self._risk = table.trials, level, _RISK * level
        self._rates, others, self._of_others = _plausible(table.other_passes, table.other_trials, self._risk)
        first, last = int(others[0, 0]), int(others[-1, -1])
        needed = _as_extreme(table, kind, aim, np.arange(first, last + 1))
        if with_fisher:
            needed = np.minimum(needed, _passing_fisher(table.trials, table.other_trials, first, last, level))
        self._needed = needed[others - first]

    def proves(self, ratio: float, offset: float) -> bool:
        """Say whether a table so extreme is too rare at all plausible rates at which the claim is false."""
        rates = ratio * self._rates[1:] + offset
        own, law = _binomials(self._trials, rates.clip(0, 1), self._risk / 10)
        tails = np.zeros((len(law), law.shape[1] + 1))
        tails[:, :-1] = np.cumsum(law[:, ::-1], axis=1)[:, ::-1]
        enough = np.take_along_axis(tails, np.clip(self._needed - own[:, :1], 0, law.shape[1]), axis=1)
        # No pass rate is below 0, so the claim is true wherever it asks for less.
        chance = float((self._of_others * enough).sum(axis=1)[rates >= 0].max(initial=0))
        return chance + 1.4 * self._risk <= self._level  # with the four tails that are cut off


def _as_extreme(table: TwoByTwo, kind: Margin, aim: float, others: Ints) -> Ints:
    """Return, for each count of the lower arm's, the fewest passes whose rough bound is as high as the table's.

    That is Newcombe's bound, which adds up the squared reaches of the two arms' own.
    """
    z = max(-float(special.ndtri(aim)), 0.5)

    def bound(passes: Ints, other_passes: Ints) -> Floats:
        own = _wilson_reach(passes, table.trials, z) ** 2
        other = _wilson_reach(table.other_trials - other_passes, table.other_trials, z) ** 2
        above, below = passes / table.trials, other_passes / table.other_trials
        return above - below - np.sqrt(own + other) if kind == "offset" else least_ratio(above, below, own, other)

    seen = float(bound(np.array(table.passes), np.array(table.other_passes)))
    seen -= 1e-14 * (1 + abs(seen))  # so that rounding leaves no equally extreme table out
    return _fewest(lambda passes: bound(passes, others) >= seen, table.trials, len(others))


def _wilson_reach(passes: Ints, trials: int, z: float) -> Floats:
    """Return how far Wilson's lower bound lies below the share of passes."""
    lowest = (passes + z**2 / 2 - z * np.sqrt(passes * (1 - passes / trials) + z**2 / 4)) / (trials + z**2)
    return np.asarray(passes / trials - lowest)


@lru_cache(maxsize=256)
def _passing_fisher(trials: int, other_trials: int, first: int, last: int, level: float) -> Ints:
    """Return, for each count of the lower arm's from first to last, at most the passes that Fisher's test needs."""
    step = (last - first) // _FISHER_STEPS + 1
    others = np.arange(first, last + 1, step)

    def passes_test(passes: Ints) -> Flags:
        chances = stats.hypergeom.sf(passes - 1, trials + other_trials, passes + others, trials)
        return np.asarray(chances <= level * (1 + 1e-6))

    return np.repeat(_fewest(passes_test, trials, len(others)), step)[: last - first + 1]


def _fewest(suffices: Callable[[Ints], Flags], most: int, size: int) -> Ints:
    """Bisect `size` times at once for the least count that suffices. Where none up to `most` does, it is one more."""
    low, high = np.full(size, -1), np.full(size, most + 1)
    while (is_open := high - low > 1).any():
        middle = np.maximum((low + high) // 2, 0)
        enough = suffices(middle)
        low, high = np.where(is_open & ~enough, middle, low), np.where(is_open & enough, middle, high)
    return high


@lru_cache(maxsize=4)
def _plausible(passes: int, trials: int, risk: float) -> tuple[Floats, Ints, Floats]:
    """Cut Clopper and Pearson's interval into stretches. Return their ends, and the binomial law at each low end."""
    low = stats.beta.ppf(risk / 2, passes, trials - passes + 1) if passes else 0.0
    high = stats.beta.isf(risk / 2, passes + 1, trials - passes) if passes < trials else 1.0
    rates = np.linspace(low, high, _RATES + 1)
    return rates, *_binomials(trials, rates[:-1], risk / 10)


def _binomials(trials: int, rates: Floats, tail: float) -> tuple[Ints, Floats]:
    """Return for each rate a run of counts, with at most `tail` beyond each end, and their probabilities."""
    reach = math.ceil(_reach(trials * float((rates * (1 - rates)).max()), tail))
    width = min(2 * reach + 2, trials + 1)
    firsts = np.clip((trials * rates).astype(np.int64) - reach, 0, trials + 1 - width)
    counts, start = firsts[:, None] + np.arange(width), int(firsts.min())
    ways = _log_choose(trials, np.arange(start, firsts.max() + width))[counts - start]
    with np.errstate(divide="ignore"):
        of_pass, of_fail = (np.maximum(logs, -1e3)[:, None] for logs in (np.log(rates), np.log1p(-rates)))
    return counts, np.exp(ways + counts * of_pass + (trials - counts) * of_fail)


def _reach(variance: float, tail: float) -> float:
    """Return how far from its mean a count lies with probability at most `tail` on each side (Bernstein)."""
    return math.sqrt(-2 * variance * math.log(tail)) - 2 / 3 * math.log(tail)


def _log_choose(size: int, chosen: Ints) -> Floats:
    return np.asarray(special.gammaln(size + 1) - special.gammaln(chosen + 1) - special.gammaln(size - chosen + 1))
