"""The `stakes` rule for σ-sub-Gaussian outcomes: mixtures of normal priors on the bet λ, at several scales."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import split_levels
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.evidence import stakes
from goodarm.evidence.known_spread import log_evidence
from goodarm.evidence.rule import Priors, Rule
from goodarm.evidence.stakes import Stakes, new_stakes

# One arm: half-normal priors of these precisions and weights.
_RHOS, _RHO_WEIGHTS = (3.0, 40.0, 600.0), (0.6, 0.28, 0.12)
# Two arms: priors about bets that fall by a ratio. Those under a share of ε are of no use, and pass on their weight.
_LARGEST_BET, _RATIO, _WIDTH, _LEAST_OF_TOLERANCE = 1.2, 2.5, 0.45, 0.45
_WEIGHTS = (0.2, 0.29, 0.22, 0.12, 0.07, 0.045, 0.03, 0.015, 0.01)
# A stake after N results bets about 0.8/√N, with a precision of 2N.
_STAKE_BET, _STAKE_PRECISION = 0.8, 2.0
_LEAST_COST = 1.8  # a pair is weighed once z²/2 is this far above the leader's level, which all but never delays it
_MOST_STEPS = 12


class _Levels(NamedTuple):
    good: float  # the level of each label
    bad: float
    cost: float  # the least by which the log of any mixture falls short of z²/2, once that is at a level


def _start_arm(problem: Problem, priors: Priors) -> _Levels:
    good, bad = split_levels(problem)
    return _Levels(good, bad, max(0.0, 0.5 * math.log(math.e * bad / 2)))


def _log_mixture(total: float, count: float) -> float:
    first = log_evidence(total, count, _RHOS[0])
    rest = 0.0
    for scale in range(1, len(_RHOS)):
        rest += _RHO_WEIGHTS[scale] * math.exp(log_evidence(total, count, _RHOS[scale]) - first)
    return first + math.log(_RHO_WEIGHTS[0] + rest)


def label(state: _Levels, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose evidence on either side has reached that side's level."""
    count, distance = float(tally.results[arm]), tally.means[arm] - problem.threshold
    rate = count / problem.sigmas[arm]
    above, below = rate * (distance + problem.tolerance), -rate * distance
    for side in range(2):
        total, level = (below, state.bad) if side else (above, state.good)
        if total > 0 and total * total >= 2 * count * (level + state.cost) and _log_mixture(total, count) >= level:
            return BAD if side else GOOD
    return UNLABELLED


def lows(problem: Problem, priors: Priors, tally: Tally) -> Floats:
    """Return the largest mean that each arm's evidence rejects."""
    counts, which = np.unique(tally.results, return_inverse=True)
    radii = [_boundary(count, split_levels(problem)[0]) / count if count else math.inf for count in counts.tolist()]
    bounds: Floats = tally.means - problem.sigmas * np.array(radii)[which]
    return bounds


def _boundary(count: float, level: float) -> float:
    """Return the S at which the evidence reaches the level. It is convex in S, so secants from above stay above."""
    root = math.sqrt((count + _RHOS[0]) * (2 * level + math.log1p(count / _RHOS[0]) + 2))
    far, far_excess = 1.1 * root, _log_mixture(1.1 * root, count) - level
    while (excess := _log_mixture(root, count) - level) > 1e-9 and far_excess > excess:
        far, far_excess, root = root, excess, root - excess * (far - root) / (far_excess - excess)
    return root


class _PairBets(NamedTuple):
    stakes: Stakes
    bets: Floats
    precisions: Floats
    log_weights: Floats


def _start_pair(problem: Problem, priors: Priors) -> _PairBets:
    bets, weights = _LARGEST_BET / _RATIO ** np.arange(len(_WEIGHTS)), np.array(_WEIGHTS)
    least = _LEAST_OF_TOLERANCE * problem.tolerance / float(problem.sigmas.max()) * (not problem.relative)
    kept = max(2, int((bets >= least).sum()))
    weights[kept - 1] += weights[kept:].sum()
    bets = bets[:kept]
    return _PairBets(new_stakes(problem, priors), bets, (_WIDTH * bets) ** -2, np.log(weights[:kept]))


_Sums = tuple[float, float, float, float]


def _with_prior(sums: _Sums, log_weight: float, total: float, count: float, bet: float, precision: float) -> _Sums:
    """Add one prior's evidence to a log scale and, in that scale, the evidence and its two derivatives' bounds."""
    scale, evidence, slope, curvature = sums
    share = 1 / (count + precision)
    best = (total + precision * bet) * share
    log = log_weight + 0.5 * (best * (total + precision * bet) - precision * bet * bet)
    factor, part = math.exp(-abs(log - scale)), math.sqrt(precision * share)
    old, new = (factor, part) if log > scale else (1.0, factor * part)
    slope, curvature = old * slope + new * count * best, old * curvature + new * count * count * share
    return max(log, scale), old * evidence + new, slope, curvature


def _parabola(state: _PairBets, tally: Tally, arm: int, shift: float, unit: float, staked: bool) -> _Sums:
    """Weigh an arm against a mean `shift` spreads from its own, in the direction that the claim denies.

    Return the log evidence, and a parabola that touches it there and lies below it (Jensen): its least value, where
    that is, and the inverse of its curvature.
    """
    count, held, sums = float(tally.results[arm]), state.stakes, (-1e300, 0.0, 0.0, 0.0)
    for scale in range(len(state.bets)):
        weight = state.log_weights[scale] + (held.fixed if staked else 0.0)
        sums = _with_prior(sums, weight, count * shift, count, state.bets[scale], state.precisions[scale])
    for stake in range(held.due[1] if staked else 0):
        if held.arms[stake] == arm:
            before = held.counts[stake]
            total = count * shift - before * (shift + (held.means[stake] - tally.means[arm]) / unit)
            bet = _STAKE_BET / math.sqrt(before)
            sums = _with_prior(sums, held.weights[stake], total, count - before, bet, _STAKE_PRECISION * before)
    log, slope, spread = sums[0] + math.log(sums[1]), sums[2] / sums[1], sums[1] / max(sums[3], 1e-12 * sums[1])
    return log, log - 0.5 * slope * slope * spread, shift - slope * spread, spread


def beats(
    state: _PairBets,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the product of two arms' evidence rejects every pair of means with μ_arm ≥ μ_leader + ε.

    A pair of means that it does not reject gives a no, and two parabolas that stay above the level a yes.
    """
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    first, second = own * problem.sigmas[leader], other * problem.sigmas[arm]
    spread, other_spread, centre, other_centre = 1 / tally.results[leader], 1 / tally.results[arm], 0.0, 0.0
    noise = first * first * spread + second * second * other_spread
    if distance <= 0 or distance * distance < 2 * (_LEAST_COST - state.stakes.held[leader]) * noise:
        return False
    rest = distance
    for _ in range(_MOST_STEPS):
        shift = centre + rest * first * spread / noise
        other_shift = other_centre + rest * second * other_spread / noise
        log, least, centre, spread = _parabola(state, tally, leader, shift, problem.sigmas[leader], True)
        other_log, other_least, other_centre, other_spread = _parabola(state, tally, arm, other_shift, 1.0, False)
        if log + other_log < 0:
            return False
        rest = max(0.0, distance - first * centre - second * other_centre)
        noise = first * first * spread + second * second * other_spread
        if least + other_least + 0.5 * rest * rest / noise >= 0:
            return True
    return False


ARM = Rule(_start_arm, label, splits_levels=True)
ANY_PAIR = Rule(_start_pair, beats)
PAIR = stakes.on_the_leader(ANY_PAIR)
