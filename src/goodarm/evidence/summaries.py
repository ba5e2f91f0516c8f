"""Evidence from results of which only the count, the mean and the standard deviation are known. Not compiled.

Rules for normal outcomes, and those within blocks, read no more than that. So any values with the same moments can
stand in for the results. Bets on a bounded outcome are settled on the worst such values, which differ for each side.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally, add_results, new_tally


def worst_for_bets(sums: Floats, *, upward: bool) -> tuple[Floats, Floats]:
    """Return the values in [0, 1] with these `sums` on which bets do worst, and how often each occurs.

    For bets that the mean is high, some results are 0 and the rest are equal. The other side has its values mirrored.
    """
    size, total, squares = sums.tolist()
    if not upward:
        total, squares = size - total, size - 2 * total + squares
    if total <= 0:
        return np.zeros(1), np.array([size])
    top = min(max(squares / total, total / size), 1.0)
    at_top = min(total / top, size)
    return np.array([0.0, top]), np.array([size - at_top, at_top])


def _histogram(problem: Problem, tally: Tally, summaries: Floats, arm: int, *, upward: bool) -> Floats:
    """Return an arm's histogram with its summaries in it, as one side's bets must take them."""
    own: Floats = tally.histogram[arm]
    if not summaries[arm, 0]:
        return own
    scratch, worst = new_tally(1, len(own)), worst_for_bets(summaries[arm], upward=upward)
    add_results(problem, scratch, 0, *worst)  # type: ignore[arg-type]
    both: Floats = own + scratch.histogram[0, :: 1 if upward else -1]
    return both


def as_bets_see(problem: Problem, tally: Tally, summaries: Floats, *, upward: bool) -> Tally:
    """Return a tally for one side's bounds. `summaries` has the `sums` of what each arm's histogram lacks."""
    histogram = tally.histogram.copy()
    for arm in np.flatnonzero(summaries[:, 0]).tolist():
        histogram[arm] = _histogram(problem, tally, summaries, arm, upward=upward)
    return tally._replace(histogram=histogram)


def with_summaries(test: Callable[..., bool], summaries: Floats) -> Callable[..., bool]:
    """Return a test of two arms that bets on the first one's summaries, and against the second one's."""

    def beats(state: Any, problem: Problem, tally: Tally, leader: int, arm: int, *claim: float, **more: float) -> bool:
        both: Any = {each: _histogram(problem, tally, summaries, each, upward=each == leader) for each in (leader, arm)}
        return test(state, problem, tally._replace(histogram=both), leader, arm, *claim, **more)

    return beats
