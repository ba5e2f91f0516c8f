"""The largest of several t statistics whose correlations are products λ_i·λ_j (Dunnett), by quadrature.

Given the noise that they share and the estimated spread, the statistics are independent. So two integrals do for any
number of arms, and no random draws are needed.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special
from scipy.optimize import brentq

from goodarm.core.arrays import Floats, Ints

_LARGEST_LOADING = 0.99
_MOST_LOADINGS = 32
_SPREADS = 160


@lru_cache(maxsize=1024)
def critical_value(level: float, freedom: float) -> float:
    """Return the value that one t statistic exceeds with that probability."""
    return -float(special.ndtri(level) if math.isinf(freedom) else special.stdtrit(freedom, level))


def levels(loadings: Floats, freedom: float, delta: float) -> tuple[float, Floats]:
    """Return the level of each statistic at which the largest passes with probability δ.

    Also return, for each, the probability that it alone passes, and would not at half that level.
    """
    kinds, places, repeats = _grouped(loadings)
    level, freed = _solved(tuple(kinds.tolist()), tuple(repeats.tolist()), freedom, delta)
    return level, freed[places]


def _grouped(loadings: Floats) -> tuple[Floats, Ints, Ints]:
    """Round the loadings down, which is on the safe side (Slepian), so that few different ones are left."""
    capped = np.minimum(loadings, _LARGEST_LOADING)
    for steps in (1e6, 1e3, 1e2, _MOST_LOADINGS):
        kinds = np.unique(np.floor(capped * steps) / steps, return_inverse=True, return_counts=True)
        if len(kinds[0]) <= _MOST_LOADINGS:
            break
    return kinds


@lru_cache(maxsize=256)
def _solved(kinds: tuple[float, ...], repeats: tuple[int, ...], freedom: float, delta: float) -> tuple[float, Floats]:
    def excess(share: float) -> float:
        weights, (logs,) = _conditional(np.array(kinds), freedom, share * delta)
        return float(-np.expm1(np.array(repeats) @ logs) @ weights) / delta - 1

    share = 1 / sum(repeats)  # Bonferroni's
    if share < 1 and excess(share) < 0:
        share = float(brentq(excess, share, 1, rtol=1e-7))
    weights, (logs, halved) = _conditional(np.array(kinds), freedom, share * delta, share * delta / 2)
    return share * delta, ((np.expm1(halved) - np.expm1(logs)) * np.exp(np.array(repeats) @ logs - logs)) @ weights


def _conditional(loadings: Floats, freedom: float, *levels: float) -> tuple[Floats, Floats]:
    """Return the trapezoid rule's weights, and by level, statistic and node the log probability of not passing."""
    tail, own = 1e-9 * levels[0], np.sqrt(1 - loadings**2)
    spreads, of_spread = np.ones(1), np.ones(1)
    if math.isfinite(freedom):
        half = freedom / 2
        ends = np.log([special.gammaincinv(half, tail), special.gammainccinv(half, tail)]) - math.log(half)
        logs = np.linspace(ends[0], ends[1], max(_SPREADS, int(6 * (ends[1] - ends[0]))))  # of s²/σ²
        spreads, of_spread = np.exp(logs / 2), np.exp(half * (logs - np.expm1(logs)))
    reach = critical_value(tail, math.inf)
    shared = np.linspace(-reach, reach, int(8 * reach / own.min()))
    weights = np.outer(of_spread, np.exp(-(shared**2) / 2)).ravel()
    critical = np.array([critical_value(level, freedom) for level in levels])
    room = critical[:, None, None, None] * spreads[:, None] - loadings[:, None, None] * shared
    return weights / weights.sum(), special.log_ndtr(room / own[:, None, None]).reshape(len(levels), len(loadings), -1)
