"""How far an arm stands from the threshold or the control, and which arm that recommends."""

import math

import numpy as np

from goodarm.core.answers import BAD, GOOD, NO_ARM
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, argmax, where
from goodarm.core.tally import Tally

# Keeps an estimated variance above 0 while an arm's results are all equal.
TINY = 1e-120
# How many results the other arms' spread counts for, in an estimate of one arm's.
_BORROWED = 4.0


def variance(at: At, problem: Problem, tally: Tally, distance: Each) -> Each:
    """Return the variance of one result, for steering only.

    An unknown variance is estimated about the point that the arm is compared with, `distance` from its mean. So n
    results can never put an arm more than √n standard errors from that point, and a few unlucky ones cannot starve it.
    """
    if problem.spread_known:
        return problem.sigmas[at] * problem.sigmas[at]
    return sample_variance(at, tally) + distance * distance + TINY


def sample_variance(at: At, tally: Tally) -> Each:
    """Return the mean squared deviation of an arm's results, or 0 if it has none."""
    return tally.squares[at] / where(tally.results[at] > 0, tally.results[at], 1)


def shared_variance(at: At, problem: Problem, tally: Tally) -> Each:
    """Return the variance of one result, with an estimate drawn towards that of all arms (Smyth's moderation).

    Three results that happen to lie close together then make no arm look certain. For steering only.
    """
    if problem.spread_known and not problem.bounded:
        return problem.sigmas[at] * problem.sigmas[at]
    common = tally.residuals[0] / max(tally.residuals[1], 1.0) + TINY
    if problem.pooled:
        return common + 0.0 * tally.squares[at]
    doubt = 0.25 if problem.bounded else 0.0  # one result at the far end of the range may yet turn up
    return (tally.squares[at] + _BORROWED * common + doubt) / (tally.results[at] + (_BORROWED - 1))


def control_line(problem: Problem, by: float) -> tuple[float, float]:
    """Return r and b such that an arm beats the control by that margin if its mean exceeds r·μ_control + b."""
    if problem.relative:
        return 1 + problem.relative * by, -problem.relative * by * problem.zero
    return 1.0, by


def target(problem: Problem, control_mean: float) -> float:
    """Return the mean to exceed: the threshold, or the control's with the margin."""
    if problem.control < 0:
        return problem.threshold
    ratio, offset = control_line(problem, problem.threshold)
    return ratio * control_mean + offset


def replicates(problem: Problem, tally: Tally, arm: int) -> int:
    """Return the trials that are compared with the control's: all, or those of the block that is being laid out."""
    return int(tally.counts[arm] - (tally.results[arm] + tally.failures[arm] if problem.blocked else 0))


def margin(at: At, problem: Problem, tally: Tally) -> Each:
    """Return (m − θ)/σ."""
    distance = tally.means[at] - problem.threshold
    if problem.spread_known:
        return distance / problem.sigmas[at]
    return distance / np.sqrt(variance(at, problem, tally, distance))


def score(problem: Problem, tally: Tally, arm: int) -> float:
    """Return z = √N (m − θ)/σ, with pending trials in N."""
    z: float = math.sqrt(tally.counts[arm]) * margin(arm, problem, tally)
    return z


def strength(at: At, problem: Problem, tally: Tally) -> Each:
    """Return z from the results alone."""
    return np.sqrt(tally.results[at]) * margin(at, problem, tally)


def _strength_unless_ruled_out(at: At, problem: Problem, tally: Tally) -> Each:
    return where(tally.labels[at] == BAD, -math.inf, strength(at, problem, tally))


def usual_recommendation(problem: Problem, tally: Tally) -> int:
    """Return the largest mean for a near-best goal; else the largest z if that is above 0, else NO_ARM."""
    if problem.control >= 0 or problem.cheapest or (problem.pooled and not problem.ranks):
        return moderated_recommendation(problem, tally)
    if problem.ranks:
        return int(tally.leader[0]) if tally.results[tally.leader[0]] > 0 else NO_ARM
    arm = argmax(_strength_unless_ruled_out, problem.arms, NO_ARM, (problem, tally))
    return arm if _strength_unless_ruled_out(arm, problem, tally) > 0 else NO_ARM


def moderated_strength(at: At, problem: Problem, tally: Tally) -> Each:
    """Return z from the results alone, with `shared_variance`. The control's noise is common to all, and left out."""
    distance = tally.means[at] - target(problem, tally.means[CONTROL])
    return distance * np.sqrt(tally.results[at] / shared_variance(at, problem, tally))


def _strength_if_promising(at: At, problem: Problem, tally: Tally) -> Each:
    z, label = moderated_strength(at, problem, tally), tally.labels[at]
    return where((label == GOOD) | ((z > 0) & (label != BAD)), z, -math.inf)


def moderated_recommendation(problem: Problem, tally: Tally) -> int:
    """Return the arm of largest z above 0 that is not ruled out, among the cheapest if that is the goal. Or NO_ARM."""
    if problem.control >= 0 and tally.results[CONTROL] == 0:
        return NO_ARM
    if not problem.cheapest:
        skipped = CONTROL if problem.control >= 0 else NO_ARM
        arm = argmax(_strength_if_promising, problem.arms, skipped, (problem, tally))
        return arm if arm != skipped and _strength_if_promising(arm, problem, tally) > -math.inf else NO_ARM
    best, most = NO_ARM, 0.0
    for arm in range(1 if problem.control >= 0 else 0, problem.arms):
        z = _strength_if_promising(arm, problem, tally)
        saving = problem.costs[best] - problem.costs[arm] if best != NO_ARM else 0.0
        if z > -math.inf and (best == NO_ARM or saving > 0 or (saving == 0 and z > most)):
            best, most = arm, z
    return best
