"""The `stakes` rule between two bounded arms: their bets, and the leader's stakes, settled on their histograms."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, add_to, costly, entry, fill, log_sum_exp, weigh_rows
from goodarm.core.tally import Tally
from goodarm.evidence import bets, stakes
from goodarm.evidence.bounded_pairs import Gains, all_below, gains_at, new_gains, stand_apart
from goodarm.evidence.convex import stays_above
from goodarm.evidence.rule import Priors, Rule
from goodarm.evidence.stakes import Stakes, new_stakes

# A stake after N results puts a weight on each bet that falls by this power of its ratio to 0.8/√N spreads.
_STAKE_BET, _STAKE_POWER = 0.8, 3


class _State(NamedTuple):
    stakes: Stakes
    least: float  # log(1/δ)
    stride: int  # between the histogram's points that can hold a result
    log_weights: Floats
    fractions: Floats
    wealth: Floats
    shares: Floats  # the leader's log weights on the bets: a row for its fixed share, and one for each of its stakes
    counts: Floats  # the histograms that those rows count, and in the last row, the other arm's
    above: Gains
    below: Gains


def _start(problem: Problem, priors: Priors, *, binary: bool) -> _State:
    points = np.linspace(0, 1, 2 if binary else priors.points)
    return _State(
        new_stakes(problem, priors, priors.points),
        -math.log(problem.delta),
        priors.points - 1 if binary else 1,
        bets.log_weights(priors),
        bets.fractions(priors),
        np.zeros(priors.bets),
        np.zeros((stakes.MOST_STAKES + 1, priors.bets)),
        np.zeros((stakes.MOST_STAKES + 2, len(points))),
        new_gains(points, priors),
        new_gains(1 - points, priors),
    )


class _StakedPair(NamedTuple):
    state: _State
    rows: int  # how many the leader has
    top: float  # the largest mean that the leader can have if the arm is ε better


def _since(at: At, now: Floats, before: Floats) -> Each:
    return np.maximum(now[at] - before[at], 0.0)


def _closeness(at: At, fractions: Floats, aim: float) -> Each:
    return -_STAKE_POWER * np.abs(np.log(fractions[at] / aim))


def _raised(at: At, logs: Floats, by: float) -> Each:
    return logs[at] + by


@costly
def _pair_of(state: _State, histograms: Floats, leader: int, arm: int, tolerance: float) -> _StakedPair:
    """Work out what does not depend on the two arms' means."""
    held, now, rows = state.stakes, histograms[leader][:: state.stride], 1
    fill(state.counts[-1], entry, (histograms[arm][:: state.stride],))
    fill(state.counts[0], entry, (now,))
    fill(state.shares[0], _raised, (state.log_weights, held.fixed))
    for stake in range(held.due[1]):
        if held.arms[stake] == leader:
            aim = _STAKE_BET * max(held.means[stake], 0.5 / held.counts[stake]) / math.sqrt(held.squares[stake] + 0.25)
            shares, rows = state.shares[rows], rows + 1
            fill(shares, _closeness, (state.fractions, aim))
            fill(shares, _raised, (shares, held.weights[stake] - log_sum_exp(shares)))
            fill(state.counts[rows - 1], _since, (now, held.histograms[stake, :: state.stride]))
    return _StakedPair(state, rows, 1 - tolerance)


def _log_wealth(wealth: Floats, gains: Gains, counts: Floats, weights: Floats) -> float:
    weigh_rows(wealth, counts, gains.table)
    add_to(wealth, weights, 1)
    return log_sum_exp(wealth)


@costly
def _leader_is_above(mean: float, pair: _StakedPair) -> float:
    state, log = pair.state, -math.inf
    gains_at(state.above, mean)
    for row in range(pair.rows):
        part = _log_wealth(state.wealth, state.above, state.counts[row], state.shares[row])
        log = max(log, part) + math.log1p(math.exp(-abs(log - part)))
    return log


@costly
def _arm_is_below(mean: float, pair: _StakedPair) -> float:
    state = pair.state
    gains_at(state.below, pair.top - mean)
    return _log_wealth(state.wealth, state.below, state.counts[-1], state.log_weights)


@costly
def beats(state: _State, problem: Problem, tally: Tally, leader: int, arm: int, tolerance: float) -> bool:
    """Say whether the product of two arms' evidence rejects every pair of means with μ_arm ≥ μ_leader + ε."""
    if tolerance >= 1:
        return True
    distance = tally.means[leader] - tally.means[arm] + tolerance
    first, second = float(tally.results[leader]), float(tally.results[arm])
    noise, other_noise = tally.squares[leader] / first**2, tally.squares[arm] / second**2
    low, high = max(0.0, -tolerance), min(1 - tolerance, 1.0)
    if distance <= 0 or distance * distance < state.least * (noise + other_noise) or low >= high:
        return False
    pair = _pair_of(state, tally.histogram, leader, arm, tolerance)
    share = (noise + 0.25 / first**2) / (noise + other_noise + 0.25 / first**2 + 0.25 / second**2)
    edge = 1e-6 * (high - low)
    likely = min(max(tally.means[leader] - share * distance, low + edge), high - edge)
    if _leader_is_above(likely, pair) + _arm_is_below(likely, pair) < 0:
        return False
    return stays_above(_leader_is_above, _arm_is_below, low, high, 0.0, pair)


def _screen(state: _State, tally: Tally, leader: int, arms: Ints, tolerance: float) -> Flags:
    pair = _pair_of(state, tally.histogram, leader, leader, tolerance)
    histograms = tally.histogram[arms, :: state.stride]
    below = all_below(partial(_leader_is_above, pair=pair), state.below, state.log_weights, histograms, tolerance)
    return below & stand_apart(tally, leader, arms, tolerance, state.least)


BINARY, BOUNDED = (
    stakes.on_the_leader(Rule(partial(_start, binary=binary), beats, needs_histogram=True, screen=_screen, effort=3))
    for binary in (True, False)
)
