"""Evidence between two bounded arms: the product of their bets, settled on their histograms."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, add_to, costly, fill, log_sum_exp, place_of_largest, weigh_rows
from goodarm.core.tally import Tally
from goodarm.evidence import bets
from goodarm.evidence.convex import stay_above, stays_above
from goodarm.evidence.rough_pairs import rough_test
from goodarm.evidence.rule import Priors, Rule


class Gains(NamedTuple):
    """Each bet's log gain at each point of a histogram, for the mean that was last asked about."""

    mean: Floats
    values: Floats  # flat, like `fractions` and `table`
    fractions: Floats
    table: Floats


class _State(NamedTuple):
    level: float
    log_weights: Floats
    fractions: Floats
    wealth: Floats
    above: Gains
    below: Gains
    at_zero: Floats  # each bet's log gain from a result of 0, whatever the mean


def _start(problem: Problem, priors: Priors) -> _State:
    points = np.linspace(0, 1, priors.points)
    sides = new_gains(points, priors), new_gains(1 - points, priors)
    fractions, wealth = bets.fractions(priors), np.zeros(priors.bets)
    return _State(pair_level(problem), bets.log_weights(priors), fractions, wealth, *sides, np.log1p(-fractions))


def new_gains(points: Floats, priors: Priors) -> Gains:
    """Allocate the gains at these points."""
    values = np.repeat(points, priors.bets)
    return Gains(np.zeros(1), values, np.tile(bets.fractions(priors), len(points)), np.zeros(len(values)))


def _gain(at: At, gains: Gains, mean: float) -> Each:
    return bets.log_gain(gains.fractions[at], gains.values[at], mean)


def gains_at(gains: Gains, mean: float) -> None:
    """Work out the gains against a mean."""
    if gains.mean[0] != mean:
        gains.mean[0] = mean
        fill(gains.table, _gain, (gains, mean))


def _log_evidence(state: _State, gains: Gains, histogram: Floats, mean: float) -> float:
    gains_at(gains, mean)
    weigh_rows(state.wealth, histogram, gains.table)
    add_to(state.wealth, state.log_weights, 1)
    return log_sum_exp(state.wealth)


def _wealth_from_ends(at: At, state: _State, ones: float, zeros: float, mean: float) -> Each:
    return state.log_weights[at] + zeros * state.at_zero[at] + ones * bets.log_gain(state.fractions[at], 1.0, mean)


def _log_evidence_from_ends(state: _State, ones: float, zeros: float, mean: float) -> float:
    """Do as `_log_evidence` does for results that are all 0 or 1, without its table."""
    fill(state.wealth, _wealth_from_ends, (state, ones, zeros, mean))
    return log_sum_exp(state.wealth)


def _wealth_ceiling_from_ends(at: At, state: _State, ones: float, zeros: float, odds: float) -> Each:
    """For u ≥ 0, log(1 + u) ≤ u(6 + u)/(6 + 4u)."""
    gain = state.fractions[at] * odds
    return state.log_weights[at] + zeros * state.at_zero[at] + ones * gain * (6 + gain) / (6 + 4 * gain)


def _ceiling_from_ends(state: _State, ones: float, zeros: float, mean: float) -> float:
    """Return a little more than `_log_evidence_from_ends`, with one logarithm. A series of exp is cut off below it."""
    fill(state.wealth, _wealth_ceiling_from_ends, (state, ones, zeros, (1 - mean) / mean))
    most, total = state.wealth[place_of_largest(state.wealth)], 0.0
    for bet in range(len(state.wealth)):
        lack = most - state.wealth[bet]
        total += 6 / (6 + lack * (6 + lack * (3 + lack * (1 + 0.25 * lack))))
    return float(most + math.log(total))


class _Pair(NamedTuple):
    state: _State
    leader: Floats
    arm: Floats
    top: float  # the largest mean that the leader can have if the arm is ε better: 1 − ε, without weights
    slope: float  # how far the arm's mean rises with the leader's


@costly
def _leader_is_above(mean: float, pair: _Pair) -> float:
    return _log_evidence(pair.state, pair.state.above, pair.leader, mean)


@costly
def _arm_is_below(mean: float, pair: _Pair) -> float:
    return _log_evidence(pair.state, pair.state.below, pair.arm, (pair.top - mean) * pair.slope)


def _leader_passes_more(mean: float, pair: _Pair) -> float:
    return _log_evidence_from_ends(pair.state, pair.leader[-1], pair.leader[0], mean)


def _arm_passes_less(mean: float, pair: _Pair) -> float:
    return _log_evidence_from_ends(pair.state, pair.arm[0], pair.arm[-1], (pair.top - mean) * pair.slope)


def beats(state: _State, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether the product of two arms' evidence rejects every pair of means with μ_arm ≥ μ_leader + ε."""
    if tolerance >= 1:
        return True
    pair = _Pair(state, tally.histogram[leader], tally.histogram[arm], 1 - tolerance, 1.0)
    # The mean at which the last test failed mostly fails again, and its gains are at hand.
    last = state.above.mean[0]
    if 0 < last < pair.top and _leader_is_above(last, pair) + _arm_is_below(last, pair) < state.level:
        return False
    return stays_above(_leader_is_above, _arm_is_below, 0.0, pair.top, state.level, pair)


def _log_wealth_ceiling(at: At, state: _State, total: float, squares: float, reach: float) -> Each:
    """Bound each bet's log wealth from above: for u ≤ U, log(1 + u) ≤ u − u²(U − log(1 + U))/U²."""
    largest = state.fractions[at] * reach
    return (
        state.log_weights[at] + state.fractions[at] * total - squares * (largest - np.log1p(largest)) / (reach * reach)
    )


def _ceiling(state: _State, tally: Tally, arm: int, average: float, mean: float) -> float:
    """Return at least the log evidence against a mean, from the results' first two moments."""
    excess = (average - mean) / mean
    squares = tally.squares[arm] / (mean * mean) + tally.results[arm] * excess * excess
    fill(state.wealth, _log_wealth_ceiling, (state, tally.results[arm] * excess, squares, max((1 - mean) / mean, 1e-3)))
    return log_sum_exp(state.wealth)


def beats_by_weights(
    state: _State,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Do as `beats` does for any pair and weights. It also asks for a z² of twice the level, which seldom delays it."""
    top = (other - tolerance) / own
    if top <= 0:
        return True
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    first, second = float(tally.results[leader]), float(tally.results[arm])
    noise, other_noise = own * own * tally.squares[leader] / first**2, other * other * tally.squares[arm] / second**2
    if distance <= 0 or distance * distance < 2 * state.level * (noise + other_noise):
        return False
    low, high = max(0.0, -tolerance / own), min(top, 1.0)
    if low >= high:
        return False
    pair = _Pair(state, tally.histogram[leader], tally.histogram[arm], top, own / other)
    share = (noise + (own / first) ** 2 / 4) / (noise + other_noise + ((own / first) ** 2 + (other / second) ** 2) / 4)
    edge = 1e-6 * (high - low)
    likely = min(max(tally.means[leader] - share * distance / own, low + edge), high - edge)
    if pair.leader[0] + pair.leader[-1] == first and pair.arm[0] + pair.arm[-1] == second:
        most = _ceiling_from_ends(state, pair.leader[-1], pair.leader[0], likely)
        if most + _ceiling_from_ends(state, pair.arm[0], pair.arm[-1], (top - likely) * pair.slope) < state.level:
            return False
        if _leader_passes_more(likely, pair) + _arm_passes_less(likely, pair) < state.level:
            return False
        return stays_above(_leader_passes_more, _arm_passes_less, low, high, state.level, pair)
    most = _ceiling(state, tally, leader, tally.means[leader], likely)
    if most + _ceiling(state, tally, arm, 1 - tally.means[arm], (top - likely) * pair.slope) < state.level:
        return False
    if _leader_is_above(likely, pair) + _arm_is_below(likely, pair) < state.level:
        return False
    return stays_above(_leader_is_above, _arm_is_below, low, high, state.level, pair)


def all_below(
    leader_is_above: Callable[[float], float], below: Gains, weights: Floats, histograms: Floats, tolerance: float
) -> Flags:
    """Say which arms' log evidence, with the leader's less the level, is surely above 0 wherever they are ε better."""

    def are_below(mean: float, some: Ints) -> Floats:
        gains_at(below, 1 - tolerance - mean)
        wealth = np.reshape(below.table, (-1, len(weights))).T @ histograms[some].T + np.reshape(weights, (-1, 1))
        most = wealth.max(axis=0)
        logs: Floats = most + np.log(np.exp(wealth - most).sum(axis=0))
        return logs

    return stay_above(leader_is_above, are_below, 0.0, 1 - tolerance, len(histograms))


def stand_apart(tally: Tally, leader: int, arms: Ints, tolerance: float, least: float) -> Flags:
    """Say which arms lie below the leader's mean plus the tolerance by a z² of more than `least`."""
    means, noises = np.asarray(tally.means), np.asarray(tally.squares) / np.asarray(tally.results, float) ** 2
    distances = means[leader] - means[arms] + tolerance
    apart: Flags = (distances > 0) & (distances**2 > (1 + 1e-9) * least * (noises[leader] + noises[arms]))
    return apart


def _screen(state: _State, tally: Tally, leader: int, arms: Ints, tolerance: float) -> Flags:
    pair = _Pair(state, tally.histogram[leader], tally.histogram[leader], 1 - tolerance, 1.0)
    return all_below(
        lambda mean: _leader_is_above(mean, pair) - state.level,
        state.below,
        state.log_weights,
        tally.histogram[arms],
        tolerance,
    )


def _screen_any(state: _State, tally: Tally, leader: int, arms: Ints, tolerance: float) -> Flags:
    return _screen(state, tally, leader, arms, tolerance) & stand_apart(tally, leader, arms, tolerance, 2 * state.level)


def _rough(state: _State, tally: Tally) -> Callable[..., bool]:
    return rough_test(state.level, np.asarray(state.fractions), np.asarray(state.log_weights), tally)


PAIR = Rule(_start, beats, needs_histogram=True, screen=_screen, effort=1)
ANY_PAIR = Rule(_start, beats_by_weights, needs_histogram=True, screen=_screen_any, rough=_rough, effort=1)
