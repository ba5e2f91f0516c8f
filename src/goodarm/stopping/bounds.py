"""What the evidence says besides a verdict: bounds on each mean, and how near the best an arm is."""

import math

import numpy as np

from goodarm.core.problem import Floats, Problem
from goodarm.core.tally import Tally, rounding
from goodarm.stopping.rule import Bounds, Priors, Rule


def mean_bounds(lows: Bounds, problem: Problem, priors: Priors, tally: Tally) -> tuple[Floats, Floats]:
    """Return each arm's one-sided bounds. An upper bound is the lower bound of the mirrored results."""
    floor, top = (0.0, 1.0) if problem.bounded else (-math.inf, 0.0)
    mirrored = tally._replace(means=top - tally.means, histogram=tally.histogram[:, ::-1])
    error = 0.0 if problem.bounded else rounding(slice(None), problem, tally)
    low, mirrored_low = (
        np.where(tally.results > 0, np.maximum(lows(problem, priors, side) - error, floor), floor)
        for side in (tally, mirrored)
    )
    return low, top - mirrored_low


def proven_gap(rule: Rule, problem: Problem, priors: Priors, tally: Tally, guess: int, highs: Floats) -> float:
    """Return the smallest tolerance at which `guess` passes a near-best rule against every other arm.

    One event of probability 1 − δ makes the rule right at every tolerance, so the answer may depend on the data.
    """
    if problem.arms > 1 and not tally.results.all():
        return math.inf
    state, gap = rule.start(problem, priors), 0.0
    for arm in np.argsort(-highs, kind="stable").tolist():  # the hardest arms first, so that few need a search
        if arm == guess or rule.test(state, problem, tally, guess, arm, gap):
            continue
        low, gap = gap, 1.0 if problem.bounded else max(2 * gap, problem.tolerance, 1e-30)
        while not rule.test(state, problem, tally, guess, arm, gap):
            if gap > 1e60:
                return math.inf
            low, gap = gap, 16 * gap
        while gap - low > 1e-5 * gap + 1e-40:
            middle = (low + gap) / 2
            low, gap = (low, middle) if rule.test(state, problem, tally, guess, arm, middle) else (middle, gap)
    return gap
