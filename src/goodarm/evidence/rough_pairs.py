"""A quick stand-in for the test of two bounded arms, which guides a search for bounds and proves nothing.

It reads each arm's log evidence off a grid. That is convex in the mean, so it errs only towards a yes.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.tally import Tally
from goodarm.evidence import bets

_SPACING = np.linspace(-1, 1, 257)
_FARTHEST = 20.0  # in log odds
_DENSE = 4  # the standard errors within which the grid is about even


def rough_test(level: float, fractions: Floats, log_weights: Floats, tally: Tally) -> Callable[..., bool]:
    """Return a function like `bounded_pairs.beats_by_weights`, from the leader onwards."""

    @lru_cache(4)  # both sides of the control and of one arm
    def curve(arm: int, *, mirrored: bool) -> tuple[Floats, Floats]:
        histogram = np.asarray(tally.histogram[arm])
        return _log_evidence(histogram[::-1] if mirrored else histogram, fractions, log_weights)

    def test(leader: int, arm: int, tolerance: float, own: float, other: float) -> bool:
        if other <= tolerance:
            return True
        distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
        noise = sum(w * w * tally.squares[a] / float(tally.results[a]) ** 2 for a, w in ((leader, own), (arm, other)))
        if distance <= 0 or distance * distance < 2 * level * noise:
            return False
        (means, above), (mirrored, below) = curve(leader, mirrored=False), curve(arm, mirrored=True)
        both = np.concatenate((means, (other * (1 - mirrored) - tolerance) / own))  # either curve may be the steeper
        total = np.interp(both, means, above, math.inf, math.inf)
        total += np.interp(1 - (own * both + tolerance) / other, mirrored, below, math.inf, math.inf)
        return bool(total.min() >= level)

    return test


def _log_evidence(histogram: Floats, fractions: Floats, log_weights: Floats) -> tuple[Floats, Floats]:
    """Return a grid of means, which is finest a little below the results' own, and the log evidence against each."""
    points = np.flatnonzero(histogram)
    counts, values = histogram[points], points / (len(histogram) - 1)
    size = counts.sum()
    centre = (counts @ values + 0.5) / (size + 1)
    error = math.sqrt(counts @ (values - centre) ** 2 + 0.25) / size / (centre * (1 - centre))
    scale = min(_DENSE * error, 1.0)
    odds = math.log(centre / (1 - centre)) - scale / 2 + scale * np.sinh(_SPACING * math.asinh(_FARTHEST / scale))
    means = 1 / (1 + np.exp(-odds))
    wealth = bets.log_gain(fractions[:, None, None], values, means[:, None]) @ counts + log_weights[:, None]
    most = wealth.max(axis=0)
    return means, most + np.log(np.exp(wealth - most).sum(axis=0))
