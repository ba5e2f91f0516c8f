"""Among many arms, δ follows the search: a reserve is staked on the later results of the arms that it returns to.

A stake is placed as a trial is asked for, while none of that arm's is out. So it bets only on trials asked after it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import GOOD, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group
from goodarm.core.levels import good_share
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, fill, log_sum_exp, place_of_largest
from goodarm.core.tally import Tally
from goodarm.evidence import bets, staked_normal
from goodarm.evidence.rule import Priors, Rule

# An arm is on rung k from 3 · 3ᵏ results. Each rung has an equal part of the reserve, and the j-th arm to be staked on
# there gets 2/((j + 2)(j + 3)) of it.
_RUNGS, _RATIO, _OFFSET, _MOST_ON_A_RUNG = 7, 3, 2, 32
_LEAST_Z = 1.0
_BETS, _CAUTION, _WIDTH = 16, 0.6, 0.8  # a stake's bets lie about this share of Kelly's, in a bell of this log width
_NOTHING = -1e300
_MOST_RESERVE, _FEWEST_ARMS = 0.7, 100


class _State(NamedTuple):
    own: Any  # that of the rule for the arms' fixed shares
    part: float  # the log of a rung's part of the reserve, with δ
    mean: float  # that the bets are against
    bounded: bool
    bets: Floats
    rungs: Ints  # the next that each arm can be staked on at
    rows: Ints  # each arm's in `wealth`, or 0
    staked: Ints  # how many arms have been on each rung, and last in all
    sigmas: Floats
    wealth: Floats  # in logs. An arm is good once its row adds up to 1


def reserve_for(arms: int) -> float:
    """Return the share of the good labels' δ to keep back. It costs few arms more than they gain."""
    return _MOST_RESERVE * max(1 - _FEWEST_ARMS / arms, 0.0)


def _start(problem: Problem, priors: Priors) -> _State:
    own = (bets.SPLIT_ARM if problem.bounded else staked_normal.ARM).start(problem, priors)
    reserve, rows = problem.reserve * good_share(problem), _RUNGS * _MOST_ON_A_RUNG + 1
    part = math.log(reserve / _RUNGS) + math.log(problem.delta) if reserve else _NOTHING
    sizes = (priors.largest_bet if problem.bounded else 3.0) * 0.6 ** np.arange(_BETS)
    counters = np.zeros(problem.arms, np.int64), np.zeros(problem.arms, np.int64), np.zeros(_RUNGS + 1, np.int64)
    wealth = np.ones(rows), np.full((rows, _BETS), _NOTHING)
    return _State(own, part, problem.threshold - problem.tolerance, problem.bounded, sizes, *counters, *wealth)


def _closeness(at: At, sizes: Floats, size: float) -> Each:
    return -0.5 * (np.log(sizes[at] / size) / _WIDTH) ** 2


def _with_stake(at: At, wealth: Floats, sizes: Floats, size: float, stake: float) -> Each:
    return np.logaddexp(wealth[at], stake + _closeness(at, sizes, size))


def stake(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
    """Stake on an arm that is asked for again and looks good, once on each rung. `tally` must hold all its trials."""
    count, rung = tally.results[arm], state.rungs[arm]
    if rung >= _RUNGS or count < _RATIO ** (rung + 1):
        return
    while rung + 1 < _RUNGS and count >= _RATIO ** (rung + 2):
        rung += 1
    lead, sigma = tally.means[arm] - state.mean, problem.sigmas[arm]
    variance = (tally.squares[arm] + state.mean * (1 - state.mean)) / count if state.bounded else sigma * sigma
    place = state.staked[rung]
    if lead * math.sqrt(count / variance) < _LEAST_Z or place >= _MOST_ON_A_RUNG:
        return
    if not state.rows[arm]:
        state.rows[arm] = state.staked[_RUNGS] = state.staked[_RUNGS] + 1
    state.rungs[arm], state.staked[rung], state.sigmas[state.rows[arm]] = rung + 1, place + 1, sigma
    size = _CAUTION * (state.mean * lead / (variance + lead * lead) if state.bounded else lead / sigma)
    size, wealth, scratch = (
        min(max(size, state.bets[-1]), state.bets[0]),
        state.wealth[state.rows[arm]],
        state.wealth[0],
    )
    fill(scratch, _closeness, (state.bets, size))
    share = state.part + math.log(_OFFSET / ((place + _OFFSET) * (place + _OFFSET + 1))) - log_sum_exp(scratch)
    fill(wealth, _with_stake, (wealth, state.bets, size, share))


def forfeit(state: _State, arm: int) -> None:
    """Give up the stakes on an arm that gets results which nobody asked for: they may have been seen before."""
    state.wealth[state.rows[arm]] = _NOTHING


def _plus_gain(at: At, wealth: Floats, state: _State, sigma: float, value: float, times: int) -> Each:
    bet = state.bets[at]
    if state.bounded:
        return wealth[at] + times * bets.log_gain(bet, value, state.mean)
    return wealth[at] + times * bet * ((value - state.mean) / sigma - 0.5 * bet)


def _settle(state: _State, arm: int, value: float, times: int) -> None:
    row = state.rows[arm]
    if row:
        fill(state.wealth[row], _plus_gain, (state.wealth[row], state, state.sigmas[row], value, times))


def _settle_many(state: _State, group: Group) -> None:
    if state.rows[group.arm] and state.wealth[state.rows[group.arm]].max() > 0.5 * _NOTHING:
        for value, times in zip(group.values.tolist(), group.times.tolist(), strict=True):
            _settle(state, group.arm, value, times)


def _or_staked(label: int, state: _State, tally: Tally, arm: int) -> int:
    if label != UNLABELLED or not state.rows[arm] or tally.means[arm] <= state.mean:
        return label
    wealth = state.wealth[state.rows[arm]]
    return GOOD if wealth[place_of_largest(wealth)] > -3 and log_sum_exp(wealth) >= 0 else UNLABELLED


def _observe_bounded(state: _State, arm: int, value: float, times: int) -> None:
    bets.observe(state.own, arm, value, times)
    _settle(state, arm, value, times)


def _observe_many_bounded(state: _State, group: Group) -> None:
    bets.observe_many(state.own, group)
    _settle_many(state, group)


def _label_bounded(state: _State, problem: Problem, tally: Tally, arm: int) -> int:
    return _or_staked(bets.label(state.own, problem, tally, arm), state, tally, arm)


def _label_normal(state: _State, problem: Problem, tally: Tally, arm: int) -> int:
    return _or_staked(staked_normal.label(state.own, problem, tally, arm), state, tally, arm)


_BOUNDED = Rule(_start, _label_bounded, _observe_bounded, _observe_many_bounded, splits_levels=True)
# Each rule for the fixed shares, with the stakes beside it.
FOLLOWING = {
    own: rule._replace(stake=stake, forfeit=forfeit)
    for own, rule in (
        (bets.SPLIT_ARM, _BOUNDED),
        (staked_normal.ARM, Rule(_start, _label_normal, _settle, _settle_many, splits_levels=True)),
    )
}
