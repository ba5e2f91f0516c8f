"""What the evidence says besides a verdict: bounds on each mean."""

import math

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally, rounding
from goodarm.evidence.rule import LowerBounds, Priors


def mean_bounds(lows: LowerBounds, problem: Problem, priors: Priors, tally: Tally) -> tuple[Floats, Floats]:
    """Return each arm's one-sided bounds. An upper bound is the lower bound of the mirrored results."""
    floor, top = (0.0, 1.0) if problem.bounded else (-math.inf, 0.0)
    mirrored = tally._replace(means=top - tally.means, histogram=tally.histogram[:, ::-1])
    error = 0.0 if problem.bounded else rounding(slice(None), problem, tally)
    low, mirrored_low = (
        np.where(tally.results > 0, np.maximum(lows(problem, priors, side) - error, floor), floor)
        for side in (tally, mirrored)
    )
    return low, top - mirrored_low


def alike(rows: Floats) -> tuple[Ints, Ints]:
    """Return the first of each kind of equal rows, and each row's kind. Rarely, equal rows are given two kinds."""
    _, firsts, kinds = np.unique(rows @ np.sqrt(np.arange(rows.shape[1]) + math.pi), True, True)
    shared = np.flatnonzero(firsts[kinds] != np.arange(len(rows)))
    odd = shared[(rows[shared] != rows[firsts[kinds[shared]]]).any(axis=1)]
    kinds[odd] = len(firsts) + np.arange(len(odd))
    return np.concatenate((firsts, odd)), kinds


class KnownBounds:
    """Bounds that rest on histograms alone. Only those that changed since the last call are worked out, each once.

    The copies of one study share it, from any thread and in any order, so what it holds is replaced and never changed.
    """

    def __init__(self) -> None:
        self._last: tuple[Floats, Floats] | None = None

    def of(self, lows: LowerBounds, problem: Problem, priors: Priors, tally: Tally) -> tuple[Floats, Floats]:
        """Return `mean_bounds`. The tally is kept, and must get no more results."""
        if (last := self._last) is None:
            changed, bounds = np.flatnonzero(tally.results), np.repeat([[0.0], [1.0]], problem.arms, axis=1)
        else:
            changed, bounds = np.flatnonzero((tally.histogram != last[0]).any(axis=1)), last[1].copy()
        firsts, kinds = alike(tally.histogram if len(changed) == problem.arms else tally.histogram[changed])
        some = changed[firsts]
        few = tally._replace(results=tally.results[some], means=tally.means[some], histogram=tally.histogram[some])
        bounds[:, changed] = np.array(mean_bounds(lows, problem, priors, few))[:, kinds]
        self._last = tally.histogram, bounds
        return bounds[0], bounds[1]
