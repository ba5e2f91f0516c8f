"""Evidence where all arms share one unknown spread σ: that about the means, times that against a large σ.

The first is the normal mixture, exp(Q/2σ²) less a cost. The second is a mixture over τ of bets that the residuals are
small, (1 + τ)^(ν/2) exp(−τ RSS/2σ²). A claim is proven if their product reaches the level at every σ.
"""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, fill, log_sum_exp
from goodarm.core.tally import Tally, rounding
from goodarm.evidence.convex import stays_above
from goodarm.evidence.rule import Priors, Rule

# The share of the wealth that counts on every arm's first 1, 2, 3 or 4 results, which then keep all their freedom.
_FIRST_STAGES = (0.2, 0.35, 0.3, 0.15)
_BETS, _UNSTAKED = 14, 0.25
_EULER = 0.5772156649015329


class SpreadBets(NamedTuple):
    """The bets against a large σ. The first has τ = 0."""

    rates: Floats  # τ
    log_rates: Floats  # log(1 + τ)
    log_weights: Floats
    gains: Floats  # each bet's log wealth if the residuals were all 0
    wealth: Floats


def spread_bets() -> SpreadBets:
    """Return bets with log(1 + τ) = 16, 8, …, weighted towards those that suit some tens of degrees of freedom."""
    places = np.arange(_BETS)
    log_rates, weights = np.append(0.0, 16 * 0.5**places), 1 / (6 + (places - 5.5) ** 2)
    log_weights = np.log(np.append(_UNSTAKED, (1 - _UNSTAKED) * weights / weights.sum()))
    return SpreadBets(np.expm1(log_rates), log_rates, log_weights, np.zeros(_BETS + 1), np.zeros(_BETS + 1))


def _log_wealth(at: At, bets: SpreadBets, scaled_residuals: float) -> Each:
    return bets.gains[at] - bets.rates[at] * scaled_residuals


def _against_spread(exponent: float, args: tuple[SpreadBets, float]) -> float:
    bets, ratio = args
    fill(bets.wealth, _log_wealth, (bets, exponent * ratio))
    return log_sum_exp(bets.wealth)


def _against_means(exponent: float, args: tuple[SpreadBets, float]) -> float:
    return exponent


def holds_at_every_spread(bets: SpreadBets, ratio: float, level: float) -> bool:
    """Say whether the product reaches the level at every σ, given RSS/Q. Its log is convex in Q/2σ²."""
    return stays_above(_against_spread, _against_means, 0.0, level - bets.log_weights[0], level, (bets, ratio))


def _harmonic(count: float) -> float:
    """Return 1 + ½ + … + 1/count, or a hair more."""
    if count == 1:
        return 1.0
    return math.log(count) + _EULER + 1 / (2 * count) - 1 / (12 * count**2) + 1 / (120 * count**4)


class _State(NamedTuple):
    rho: float
    level: float
    bets: SpreadBets
    counted: Floats  # [the degrees of freedom, and the arms, for which the gains were worked out]


def _count_freedom(state: _State, problem: Problem, tally: Tally) -> None:
    """Work out the gains. An arm's n-th result has (n − 1)/n of a degree of freedom, since a method may seek it out."""
    bets, freedom, fewest = state.bets, 0.0, math.inf
    if state.counted[0] == tally.residuals[1] and state.counted[1] == tally.heard[0] + problem.arms:
        return
    state.counted[0], state.counted[1] = tally.residuals[1], tally.heard[0] + problem.arms
    for arm in range(problem.arms):
        count = float(tally.results[arm])
        freedom, fewest = freedom + (count - _harmonic(count) if count else 0.0), min(fewest, count)
    for bet in range(len(bets.gains)):
        total, half = 0.0, bets.log_rates[bet] / 2
        stages = max(1, int(min(fewest, len(_FIRST_STAGES))))
        most, spare = 0.0, 0.0
        for stage in range(1, stages):
            most += problem.arms / (stage + 1)
        for stage in range(stages):
            total += _FIRST_STAGES[stage] * math.exp((spare - most) * half)
            spare += problem.arms / (stage + 2)
        bets.gains[bet] = bets.log_weights[bet] + (freedom + most) * half + math.log(total)


def _is_enough(state: _State, problem: Problem, tally: Tally, arm: int, square: float, cost: float) -> bool:
    """Say whether a Q is enough. Residuals within rounding cannot be normal, and give no evidence."""
    residuals, freedom, level = tally.residuals[0], tally.residuals[1], state.level + cost
    error = rounding(arm, problem, tally)
    if square * freedom < 2 * level * residuals or residuals <= (freedom + 1) * error * error:
        return False
    _count_freedom(state, problem, tally)
    return holds_at_every_spread(state.bets, residuals / square, level)


def _noise(state: _State, count: float) -> float:
    return (count + state.rho) / (count * count)


def _clears(state: _State, problem: Problem, tally: Tally, arm: int, distance: float) -> bool:
    count = float(tally.results[arm])
    square, cost = distance * distance / _noise(state, count), 0.5 * math.log1p(count / state.rho)
    return distance > 0 and _is_enough(state, problem, tally, arm, square, cost)


def label(state: _State, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose evidence on either side has reached K/δ at every σ."""
    distance = tally.means[arm] - problem.threshold
    if _clears(state, problem, tally, arm, distance + problem.tolerance):
        return GOOD
    return BAD if _clears(state, problem, tally, arm, -distance) else UNLABELLED


def beats(
    state: _State,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the two arms' evidence rejects every pair of means with μ_arm ≥ μ_leader + ε, at every σ."""
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    first, second = float(tally.results[leader]), float(tally.results[arm])
    square = distance * distance / (own * own * _noise(state, first) + other * other * _noise(state, second))
    if distance <= 0 or square * tally.residuals[1] < 2 * state.level * tally.residuals[0]:
        return False
    cost = 0.5 * math.log((1 + first / state.rho) * (1 + second / state.rho))
    return _is_enough(state, problem, tally, leader, square, cost)


def _start_arm(problem: Problem, priors: Priors) -> _State:
    return _State(priors.effect_precision, arm_level(problem), spread_bets(), np.zeros(2))


def _start_pair(problem: Problem, priors: Priors) -> _State:
    return _start_arm(problem, priors)._replace(level=pair_level(problem))


def lows(problem: Problem, priors: Priors, tally: Tally) -> Floats:
    """Return the largest mean that each arm's evidence rejects."""
    state = _start_arm(problem, priors)

    def radius(arm: int) -> float:
        if not tally.results[arm] or not tally.residuals[1]:
            return math.inf
        low = math.sqrt(tally.residuals[0] / tally.residuals[1] / tally.results[arm])
        high = 1e9 * low
        if not _clears(state, problem, tally, arm, high):
            return math.inf
        while high > 1.0001 * low:
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (low, middle) if _clears(state, problem, tally, arm, middle) else (middle, high)
        return high

    _, firsts, which = np.unique(tally.results, return_index=True, return_inverse=True)
    bounds: Floats = tally.means - np.array([radius(arm) for arm in firsts.tolist()])[which]
    return bounds


ARM = Rule(_start_arm, label)
PAIR = Rule(_start_pair, beats)
