"""Evidence between two pass rates: a product of Beta mixtures of likelihood ratios."""

import math
from typing import NamedTuple

from goodarm.core.levels import pair_level
from goodarm.core.problem import Problem
from goodarm.core.special import x_log_y
from goodarm.core.tally import Tally
from goodarm.evidence.convex import stays_above
from goodarm.evidence.rule import Priors, Rule


class _State(NamedTuple):
    beta: float
    log_beta: float  # log B(β, β)
    level: float


class _Counts(NamedTuple):
    leader_passes: float
    leader_fails: float
    passes: float
    fails: float
    tolerance: float


def _start(problem: Problem, priors: Priors) -> _State:
    return _State(priors.beta, 2 * math.lgamma(priors.beta) - math.lgamma(2 * priors.beta), pair_level(problem))


def _log_marginal(state: _State, passes: float, fails: float) -> float:
    both = math.lgamma(passes + state.beta) + math.lgamma(fails + state.beta)
    return both - math.lgamma(passes + fails + 2 * state.beta) - state.log_beta


def _leader_surprise(rate: float, pair: _Counts) -> float:
    return -x_log_y(pair.leader_passes, rate) - x_log_y(pair.leader_fails, 1 - rate)


def _arm_surprise(rate: float, pair: _Counts) -> float:
    return -x_log_y(pair.passes, rate + pair.tolerance) - x_log_y(pair.fails, 1 - rate - pair.tolerance)


def _surely_short(state: _State, pair: _Counts, rate: float) -> bool:
    """Say, without a logarithm, that the rates (x, x + ε) cannot be rejected yet. That is so in most looks.

    A mixture never exceeds the likeliest rate's likelihood, and N kl(m, x) is at most N (m − x)²/(x (1 − x)).
    """
    other = rate + pair.tolerance
    first, second = pair.leader_passes + pair.leader_fails, pair.passes + pair.fails
    miss, other_miss = pair.leader_passes - first * rate, pair.passes - second * other
    noise, other_noise = first * rate * (1 - rate), second * other * (1 - other)
    return miss * miss * other_noise + other_miss * other_miss * noise < state.level * noise * other_noise


def beats(state: _State, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether the product of two arms' evidence rejects every pair of rates with μ_arm ≥ μ_leader + ε.

    The likeliest such pair is (x, x + ε), with x below the leader's mean and x + ε above the arm's.
    """
    if tolerance >= 1:
        return True
    low, high = max(0.0, tally.means[arm] - tolerance), min(tally.means[leader], 1 - tolerance)
    if low > high:
        return False
    wins, passes = tally.sums[leader], tally.sums[arm]
    pair = _Counts(wins, tally.results[leader] - wins, passes, tally.results[arm] - passes, tolerance)
    pooled = (wins + passes - tolerance * tally.results[arm]) / (tally.results[leader] + tally.results[arm])
    likely = min(max(pooled, low), high)
    if _surely_short(state, pair, likely):
        return False
    level = state.level - _log_marginal(state, wins, pair.leader_fails) - _log_marginal(state, passes, pair.fails)
    if _leader_surprise(likely, pair) + _arm_surprise(likely, pair) < level:
        return False
    return stays_above(_leader_surprise, _arm_surprise, low, high, level, pair)


PAIR = Rule(_start, beats)
