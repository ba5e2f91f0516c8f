"""`over_items.proves` for many arms at once, as the search for their bounds needs it. Arrays have a column for each."""

import math
from collections.abc import Callable

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.evidence import closing_bet, over_items
from goodarm.evidence.over_items import ItemClaim, Weighing
from goodarm.goals.differences import largest_proven_each

_ALL = slice(None)
_FEWEST, _MOST_CELLS = 8, 2**15  # the claims that are worth a pass, and the scores that the processor's cache holds
_LONGEST = 256  # beyond so many items, one claim at a time is as fast


def proves(state: Weighing, claims: ItemClaim, level: float) -> Flags:
    """Say which claims are proven. They are all of single arms, or have the control on one and the same side."""
    scores, firsts, seconds = state.scores, np.asarray(claims.first), np.asarray(claims.second)
    proven = np.zeros(len(firsts), bool)
    is_left = ~proven
    if scores.table is None and len(firsts) >= _FEWEST:
        own: Weighing = getattr(state, "obj", state)
        lengths = np.minimum(own.scores.reached[firsts], own.scores.reached[seconds])
        is_plain = (lengths > 0) & (lengths <= _LONGEST) & (own.debuts[firsts] + own.debuts[seconds] == 0)
        sizes = np.frexp(lengths)[1] * is_plain
        for size in np.flatnonzero(np.bincount(sizes)[1:] >= _FEWEST) + 1:
            alike = np.flatnonzero(sizes == size)
            for rows in np.array_split(alike, math.ceil(lengths[alike].sum() / _MOST_CELLS)):
                some = ItemClaim._make(part[rows] if np.ndim(part) else part for part in claims)  # type: ignore[index]
                proven[rows], is_left[rows] = _proves(own, some, lengths[rows], level), False
    rows = np.flatnonzero(is_left)
    parts = (part[rows].tolist() if np.ndim(part) else [part] * len(rows) for part in claims)  # type: ignore[index]
    proven[rows] = [over_items.proves(state, ItemClaim._make(claim), level) for claim in zip(*parts, strict=True)]
    return proven


@np.errstate(all="ignore")  # a claim that counting has settled, or that has won, may overflow
def _proves(state: Weighing, claims: ItemClaim, lengths: Ints, level: float) -> Flags:
    scores, count, seen = state.scores, state.scores.items, np.arange(lengths.max())[:, None]
    is_certain, is_possible = over_items.counted(state, claims)
    places = np.minimum(seen, lengths - 1)
    ours, theirs = (scores.runs[scores.starts[arms] + places] for arms in claims[:2])
    values, handover = over_items.value_of(_ALL, claims, ours, theirs), count - int(state.closing * count)
    before, evidence = np.zeros_like(values), np.zeros_like(values)
    np.cumsum(values[:-1], axis=0, out=before[1:])
    for odds, weight in zip(state.odds, state.weights, strict=True):
        wealth = over_items.factor(state, odds, values, claims.least, seen, before)
        wealth[0] *= math.exp(-level) * weight
        for place in range(1, len(wealth)):  # NumPy accumulates slowly along this axis
            wealth[place] *= wealth[place - 1]
        evidence += wealth
    evidence[handover:] = 0.0
    wins = evidence >= 1
    if state.closing:
        bet = over_items.closing_bet_on(state, claims._replace(first=claims.first[0], second=claims.second[0]))
        gains, wealth = values - bet.least, np.full(len(lengths), math.exp(-level) * (1 - state.weights.sum()))
        least, most = closing_bet.variances_of_many(bet, over_items.gauge_of(_ALL, bet, claims, ours, theirs), seen)
        to_come = closing_bet.to_come(_ALL, bet, gains, least, most, count, seen)
        for place in range(len(values)):
            wealth = closing_bet.settled_each(bet, wealth, level, gains[place], to_come[place], 1 - evidence[place])
            wins[place] |= wealth == math.inf
            if place + 1 == handover:
                wealth += evidence[place]
    proven: Flags = is_certain | (is_possible & (wins & (seen < lengths)).any(axis=0))
    return proven


def beats(
    state: Weighing, problem: Problem, leaders: Ints, arms: Ints, tolerance: Floats, own: Floats, other: Floats
) -> Flags:
    """Do as `over_items.beats` for pairs that all have the control on one side."""
    claims = ItemClaim(leaders, arms, own, other, other - tolerance, bool(arms[0] == CONTROL))
    return proves(state, claims, pair_level(problem))


def bounds(
    state: Weighing, problem: Problem, proves: Callable[[Weighing, ItemClaim, float], Flags] = proves
) -> tuple[Floats, Floats]:
    """Return each arm's one-sided bounds. On a set, they close on its mean as the items run out."""
    scores, level, sides = state.scores, arm_level(problem), np.zeros((2, problem.arms))
    heard = np.flatnonzero(scores.known)
    known, sums = np.asarray(scores.known)[heard], np.asarray(scores.sums)[heard]
    for side, totals in enumerate((sums, known - sums)):
        sides[side, heard] = certain = totals / scores.items * state.of_the_set
        is_open = totals / known > certain + over_items.TIE
        arms = heard[is_open]

        def is_proven(rows: Ints, least: Floats, arms: Ints = arms, side: int = side) -> Flags:
            return proves(state, ItemClaim(arms[rows], arms[rows], 1.0 - side, float(side), least, True), level)

        span = totals / known, 2 / known**0.5, certain
        sides[side, arms] = largest_proven_each(is_proven, *(part[is_open] for part in span))
    return sides[0].round(12), (1 - sides[1]).round(12)
