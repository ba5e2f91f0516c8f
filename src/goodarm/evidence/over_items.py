"""Evidence about a set of items: bets for sampling without replacement (Waudby-Smith and Ramdas), and plain counting.

Every claim is that the items' mean of own·x + other·(1 − y) exceeds a number, where x and y are two arms' scores. A
lost score counts as whatever is worst for the claim. On a sample of items, a closing bet takes over from the mixture of
constant bets.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.pairs import PairCache, new_cache, row_of
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, compound, costly, fill, larger, place_of_largest, running
from goodarm.core.standing import control_line
from goodarm.core.states import viewed
from goodarm.core.tally import Tally
from goodarm.designs import Design
from goodarm.designs.scores import Scores, ScoreTable, add_scores, grown, is_crowded, new_scores, paired
from goodarm.evidence import closing_bet
from goodarm.evidence.closing_bet import ClosingBet
from goodarm.evidence.rule import Priors, Rule, no_state

# Bets fall by a ratio from the largest fraction to about 0.3/√n, and bet j has weight ∝ 1/((j + 3)(j + 4)).
_LARGEST_BET, _RATIO, _SMALLEST_BET, _OFFSET = 0.8, 1.6, 0.3, 3
# Beside a closing bet they keep this share of their weights, and it gets the rest and all of the smallest ones'.
_KEPT, _KEPT_IN_A_TABLE, _REPLACED = 0.85, 0.1, 3
TIE = 1e-12  # means that differ by less are equal, but for rounding
_ROUNDING = 1e-15  # of a score, as a share of its distance from 0
_CHUNK, _MOST_GAUGED = 2048, 2**16  # items at a time, so that working arrays stay small
_MOST_SKIPPED, _CHORDS = 64, 3
# A claim's row. Its bets cannot win before _DUE items, and have been settled on the first _DONE. Wealth is a share of
# the level: the closing bet's, and after its gauge's four sums, that of each constant bet.
_DUE, _OWN, _OTHER, _LEAST, _DONE, _TOTAL, _WON, _CLOSING, _SUMS = range(9)
_WEALTH = _SUMS + 4


class ItemClaim(NamedTuple):
    """That the mean of own·x_first + other·(1 − x_second) is above `least`, or if it is not `strict`, at it."""

    first: Each
    second: Each
    own: Each
    other: Each
    least: Each
    strict: bool


class _Work(NamedTuple):
    """The bets on the claims that were tested of late, and room to settle them. What it forgets is worked out again."""

    claims: PairCache
    gauge: Floats
    measured: Ints  # the arms, the side and the items that the gauge holds. The search for a bound asks for one often
    seen: Floats  # how many items come before each of those
    gains: Floats
    to_come: Floats
    goals: Floats


class Weighing(NamedTuple):
    """The scores, the bets on them, and what `evidence.items` keeps for its estimates."""

    scores: Scores
    debuts: Ints  # how many items had been shown when each arm was added. It may be fitted to them, so they get no bets
    spreads: Floats  # the variance of each arm's differences from the control
    lengths: Ints  # on how many items that was measured
    answered: Ints  # [whether there has been an answer]
    of_the_set: bool
    only_counts: bool
    tie: float
    closing: float  # the last share of the items, which the closing bet has to itself
    ratio: float  # that of a relative margin
    odds: Floats
    weights: Floats
    work: _Work
    hedges: Any = None  # those of `evidence.hedged`


def new_weighing(problem: Problem, priors: Priors, items: Design) -> Weighing:
    """Allocate the evidence on a set of items."""
    count, arms, closing = items.most_trials, problem.max_arms, priors.closing if items.generalize else 0.0
    places = np.arange(math.ceil(math.log(_LARGEST_BET * math.sqrt(count) / _SMALLEST_BET, _RATIO)))
    fractions, weights = _LARGEST_BET / _RATIO**places, 1 / ((places + _OFFSET) * (places + _OFFSET + 1))
    weights /= weights.sum()
    if closing:
        weights = weights[:-_REPLACED] * (_KEPT_IN_A_TABLE if items.is_table else _KEPT)
    return Weighing(
        scores=new_scores(arms, count, is_table=items.is_table),
        debuts=np.zeros(arms, np.int64),
        spreads=np.zeros(arms),
        lengths=np.zeros(arms, np.int64),
        answered=np.zeros(1, np.int64),
        of_the_set=not items.generalize,
        only_counts=items.is_table and not items.generalize,
        tie=TIE + _ROUNDING * problem.origin,
        closing=closing,
        ratio=control_line(problem, problem.threshold)[0],
        odds=(fractions / (1 - fractions))[: len(weights)],
        weights=weights,
        work=new_work(problem.arms, min(count, _CHUNK), len(weights)),
    )


def new_work(arms: int, items: int, bets: int) -> _Work:
    """Allocate what holds no evidence of its own, with a gauge of up to that many items."""
    gauge, chunk = np.empty((closing_bet.GAUGE_ROWS, min(items, _MOST_GAUGED) + 1)), min(items, _CHUNK) + 1
    rows = np.empty(gauge.shape[1]), np.empty(chunk), np.empty(chunk), np.empty(chunk)
    return _Work(new_cache(arms, _WEALTH + bets), gauge, np.zeros(5, np.int64), *rows)


def with_scores(state: Weighing, arm: int, places: Sequence[int], values: Sequence[float]) -> Weighing:
    """Take in an arm's scores. Return the state, as `states.viewed` gives it, which is a new one if it had to grow."""
    more = len(places) + len(state.scores.ahead or ()) if state.scores.table is None else 0
    while state.scores.ahead is None or is_crowded(state.scores, more):
        own: Any = getattr(state, "obj", state)
        state = viewed(own._replace(scores=grown(own.scores, more)._replace(ahead=own.scores.ahead or {})))
    add_scores(state.scores, arm, places, values)
    return state


def counted(state: Weighing, claim: ItemClaim) -> tuple[Each, Each]:
    """Say whether counting alone proves a claim, and whether it leaves the bets anything to prove."""
    first, second, own, other, least, strict = claim
    scores, needed = state.scores, least + (state.tie if strict else -state.tie) * (own + other)
    if not state.of_the_set:
        return needed < 0, True
    count, known, sums, lost = scores.items, scores.known, scores.sums, scores.lost
    certain = own * sums[first] + other * (known[second] - sums[second])
    to_come = own * (count - known[first] - lost[first]) + other * (count - known[second] - lost[second])
    return (needed < 0) | (certain > needed * count), not state.only_counts and certain + to_come > needed * count


@costly
def proves(state: Weighing, claim: ItemClaim, level: float) -> bool:
    """Say whether a claim is certain, or its bets have reached the level at some item and it can still be true."""
    (first, second, own, other, least, _), scores = claim, state.scores
    is_certain, is_possible = counted(state, claim)
    if is_certain or not is_possible:
        return bool(is_certain)
    claims = state.work.claims
    bets = claims.rows[row_of(claims, first, 2 * second + (not own)) :]
    if not bets[_DUE] or bets[_LEAST] != least or bets[_OWN] != own or bets[_OTHER] != other:
        _open(state, bets, claim, math.exp(-level))
    if not bets[_WON] and (scores.table is not None or scores.reached[first] >= bets[_DUE] <= scores.reached[second]):
        _catch_up(state, scores.table, bets, claim, level)
    return bool(bets[_WON])


def _open(state: Weighing, bets: Floats, claim: ItemClaim, wealth: float) -> None:
    for place in range(_DONE, _WEALTH):
        bets[place] = 0.0
    bets[_DUE], bets[_OWN], bets[_OTHER], bets[_LEAST], rest = 1.0, claim.own, claim.other, claim.least, 1.0
    for bet in range(len(state.weights)):
        bets[_WEALTH + bet], rest = wealth * state.weights[bet], rest - state.weights[bet]
    bets[_CLOSING] = wealth * rest if state.closing else 0.0


def closing_bet_on(state: Weighing, claim: ItemClaim) -> ClosingBet:
    """A pair's gauge weighs their scores the same at every margin and every lift."""
    if claim.first == claim.second:
        return ClosingBet(larger(claim.least, state.tie), 0.0, 1.0, 1.0)
    own, other = state.ratio if claim.first == CONTROL else 1.0, state.ratio if claim.second == CONTROL else 1.0
    return ClosingBet(larger(claim.least, state.tie), -other, own, claim.own * claim.other / (own * other))


def value_of(at: At, claim: ItemClaim, ours: Floats, theirs: Floats) -> Each:
    """Return an item's value for a claim, with the worst in the place of a lost score."""
    return claim.own * np.fmax(ours[at], 0.0) + claim.other * np.fmax(1 - theirs[at], 0.0)


def _gain(at: At, these: tuple[ItemClaim, Floats, Floats], least: float) -> Each:
    return value_of(at, *these) - least


def gauge_of(at: At, bet: ClosingBet, claim: ItemClaim, ours: Floats, theirs: Floats) -> Each:
    """Return an item's value in a closing bet's gauge, which is NaN if a score is lost."""
    return bet.high * ours[at] + bet.low * theirs[at] if bet.low or claim.own else 1 - theirs[at]


def _catch_up(state: Weighing, table: ScoreTable, bets: Floats, claim: ItemClaim, level: float) -> None:
    """Settle the bets on all the items that both arms have, or until they win."""
    (ours, theirs), work, count = paired(state.scores, table, claim.first, claim.second), state.work, state.scores.items
    bets[_DUE], is_followed = len(ours) + 1, bets[_DONE] > 0  # the search for a bound tests each claim once
    if table is not None:
        count = len(ours)
        if not count or claim.own * ours.mean() + claim.other * (1 - theirs.mean()) <= claim.least:
            return  # a lucky stretch proves nothing that the whole table denies
    debut, closing = max(state.debuts[claim.first], state.debuts[claim.second]), closing_bet_on(state, claim)
    handover, start, last = count - int(state.closing * (count - debut)), 0, 0
    while not bets[_WON] and bets[_DONE] < len(ours):
        done = int(bets[_DONE])
        if done >= last:
            start, last = done, min(len(ours), done + len(work.seen) - 1)
            _measure(work, bets, claim, closing, ours[start:last], theirs[start:last], state.closing > 0)
        end = min(last, done + _CHUNK, debut if done < debut else handover if done < handover else count)
        these, seen = (claim, ours[done:end], theirs[done:end]), np.asarray(work.seen)[done - start : end - start]
        goals = np.asarray(work.goals)[: end - done]
        if state.of_the_set:
            running(np.add, work.to_come[: end - done + 1], bets[_TOTAL], value_of, these)
            bets[_TOTAL] = work.to_come[end - done]
        goals[:], evidence = 0.0, 0.0
        if debut <= done < handover:
            compound(bets[_WEALTH : _WEALTH + len(state.odds)], goals, _factor, (state, seen, these))
            bets[_WON], evidence = 1.0 * (goals[place_of_largest(goals)] >= 1), goals[-1]
        if done >= debut and bets[_CLOSING] and not bets[_WON]:
            least, most = closing_bet.variances(work.gauge, done - start, seen)
            gains, to_come = work.gains[: end - done], work.to_come[: end - done]
            fill(goals, _lacking, (goals,))
            fill(gains, _gain, (these, closing.least))
            fill(to_come, closing_bet.to_come, (closing, work.gains, least, most, count, seen))
            bets[_CLOSING] = closing_bet.settled(closing, bets[_CLOSING], level, gains, to_come, work.goals)
            bets[_WON] = 1.0 * (bets[_CLOSING] == math.inf)
        if state.closing and end == handover:
            bets[_CLOSING] += evidence
        bets[_DONE] = end
    if is_followed and not bets[_WON] and len(ours) < count:
        bets[_DUE] += _hopeless(state, bets, claim, closing, handover)


def _lacking(at: At, evidence: Floats) -> Each:
    return 1 - evidence[at]


def _measure(
    work: _Work, bets: Floats, claim: ItemClaim, closing: ClosingBet, ours: Floats, theirs: Floats, gauged: bool
) -> None:
    """Make ready for the next chunk of a claim's items, and carry its gauge's sums to the end of it."""
    done, size, sums = int(bets[_DONE]), len(ours), bets[_SUMS:_WEALTH]
    key, is_known = (claim.first, claim.second, int(not claim.own), done, size), True
    for part in range(len(key)):
        is_known, work.measured[part] = is_known and work.measured[part] == key[part], key[part]
    if not is_known:
        seen = np.asarray(work.seen)[:size]
        running(np.add, seen, done, _one, ())
        if gauged:
            fill(work.gauge[closing_bet.VALUES][:size], gauge_of, (closing, claim, ours, theirs))
            closing_bet.measure(closing, work.gauge, sums, seen)
    closing_bet.carry(work.gauge, sums, size)


def _one(at: At) -> Each:
    return 1.0


def _factor(at: At, bet: At, state: Weighing, seen: Floats, these: tuple[ItemClaim, Floats, Floats]) -> Each:
    before = state.work.to_come[at]
    return factor(state, state.odds[bet], value_of(at, *these), these[0].least, seen[at], before)


def factor(state: Weighing, odds: Each, value: Each, least: Each, seen: Each, before: Each) -> Each:
    """Return what an item multiplies a constant bet's wealth by, given the count and the sum of those before it."""
    if not state.of_the_set:
        return (1 + odds * (value / larger(least, state.tie))) / (1 + odds)
    # If the set's mean is `least`, this is that of the items left. Bets grow as they run out.
    count, left = state.scores.items, state.scores.items - seen
    mean, raised = (count * least - before) / left, odds * (count / left)
    return (1 + raised * (value / larger(mean, state.tie))) / (1 + raised)


def _hopeless(state: Weighing, bets: Floats, claim: ItemClaim, closing: ClosingBet, handover: int) -> int:
    """Return a number of items within which the bets cannot win, even if each is at its best.

    The log of their wealth is then convex in the number of items, and so lies below each of its chords.
    """
    count, done, span, mean = state.scores.items, int(bets[_DONE]), claim.own + claim.other, claim.least
    left, boost = count - done, 1.0
    most = min(_MOST_SKIPPED, left // 8, handover - done if done < handover else left)
    if state.of_the_set and most:
        mean, boost = (count * mean - bets[_TOTAL] - most * span) / left, count / (left - most)
    if mean <= 1e-4 * span or not most:  # the powers below would overflow
        return 0
    wealth, rise, skipped, last = bets[_CLOSING], 1.0, 0, 0.0
    if wealth:
        rise = closing_bet.growth(closing, wealth, bets[_SUMS:_WEALTH], span, done + most, left - most)
    for chord in range(_CHORDS + 1):
        items = skipped if chord else most
        at_best = wealth * rise**items + 1e-300
        for bet in range(len(state.odds) if done < handover else 0):
            odds = boost * state.odds[bet]
            at_best += bets[_WEALTH + bet] * ((1 + odds * max(span / mean, 1.0)) / (1 + odds)) ** items
        log = math.log(at_best) + 1e-3
        if not chord:
            last = log
        if last < 0 or (chord and log >= 0):
            return items
        if chord:
            skipped += int((most - skipped) * log / (log - last))
    return skipped


def is_good(problem: Problem, arm: int) -> ItemClaim:
    """Return the claim that an arm is good. One whose mean is exactly the threshold is not above it."""
    return ItemClaim(arm, arm, 1.0, 0.0, problem.threshold - problem.tolerance, True)


def is_bad(problem: Problem, arm: int) -> ItemClaim:
    """Return the claim that an arm is not above the threshold."""
    return ItemClaim(arm, arm, 0.0, 1.0, 1 - problem.threshold, False)


def is_ahead(
    problem: Problem, leader: int, arm: int, tolerance: float, own: float = 1.0, other: float = 1.0
) -> ItemClaim:
    """Return the claim that other·μ_arm ≤ own·μ_leader + ε. A tie does not beat a control."""
    return ItemClaim(leader, arm, own, other, other - tolerance, problem.control >= 0 and arm == CONTROL)


def label(state: Weighing, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm."""
    if proves(state, is_good(problem, arm), arm_level(problem)):
        return GOOD
    return BAD if proves(state, is_bad(problem, arm), arm_level(problem)) else UNLABELLED


def beats(
    state: Weighing,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the leader is shown to be ahead of an arm."""
    return proves(state, is_ahead(problem, leader, arm, tolerance, own, other), pair_level(problem))


ARM, PAIR = Rule(no_state, label), Rule(no_state, beats)
