"""Bets on a weighted mean of items, each worked out from the first item on. docs/weights.md has the proofs.

A *class* is a subject, or else the items of one weight. Shares of the weight sum to 1 over the whole set.
"""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.evidence import closing_bet, over_items
from goodarm.evidence.over_items import ItemClaim, Weighing

_ALL = slice(None)
# Bets go item by item if, with this chance, no class runs out within that share of the items.
_LASTS, _LEAST_REACH = 0.9, 0.5
# A look mixes the stakes that suit these spreads of the values, in these shares.
_SPREADS, _MIXTURE = (0.55, 0.33, 0.18, 0.08, 0.03), (0.35, 0.35, 0.15, 0.1, 0.05)
_LARGEST_BET, _OF_THE_LAST_LOOK, _SHORTEST_LOOK = 0.98, 0.8, 16


class ByClass(NamedTuple):
    """Before each item until a class runs out: the part of a stake that it gets, and that part's mean square."""

    covered: float  # the share of the classes that have items here
    parts: Floats
    squares: Floats
    horizon: int


class ByLooks(NamedTuple):
    """Each item's weight as a part of the largest, and after how many items each look comes, with its share of δ."""

    covered: float
    parts: Floats
    looks: list[tuple[int, float]]


def due(length: int, count: int) -> int:
    """Return on how many of its items a claim is tested: five binary digits of their number, or all that there are."""
    dropped = max(length.bit_length() - 5, 0)
    return length if length == count else length >> dropped << dropped


def plan(classes: Ints, shares: Floats, *, is_table: bool) -> ByClass | ByLooks:
    """Choose the bets on a sample, given its items' `classes` in their order. The choice rests on their sizes alone."""
    present, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    covered = 1.0 if len(present) == len(shares) else float(shares[present].sum())
    count, shares = len(classes), shares[present]
    if (reach := _reach(sizes)) < _LEAST_REACH:
        weights = (shares / sizes)[classes]
        early = [] if is_table else [count >> half for half in range(1, (count // _SHORTEST_LOOK).bit_length())]
        looks = [(due(length, count), (1 - _OF_THE_LAST_LOOK) / len(early)) for length in early]
        return ByLooks(covered, weights / weights.max(), [*looks, (count, _OF_THE_LAST_LOOK if early else 1.0)])
    by_class, left = np.argsort(classes, kind="stable"), np.empty(count)
    left[by_class] = np.cumsum(sizes)[classes[by_class]] - np.arange(count)  # of its class, before an item is drawn
    horizon = math.ceil(reach * count)
    length = min(horizon, int(np.argmax(left == 1)) + 1)
    own, left = shares[classes[:length]], left[:length]
    drawn, after = own / left, own[:-1] / (left[:-1] - 1)
    most = np.maximum.accumulate(np.append((shares / sizes).max(), after))
    squares = np.cumsum(np.append(shares @ (shares / sizes), own[:-1] * (after - drawn[:-1])))
    return ByClass(covered, drawn / most, squares / (count - np.arange(length)) / most**2, horizon)


def _reach(sizes: Ints) -> float:
    """Return about the share of a random order within which no class is likely to run out."""
    kinds, often = np.unique(sizes, return_counts=True)
    low, high = 0.0, 1.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if often @ np.log1p(-(middle**kinds)) >= math.log(_LASTS) else (low, middle)
    return low


def on_a_sample(
    state: Weighing, bets: ByClass | ByLooks, claim: ItemClaim, ours: Floats, theirs: Floats, level: float
) -> bool:
    """Say whether the bets have won on these first scores. A class without items counts as the worst."""
    ours, theirs = ours[: len(bets.parts)], theirs[: len(bets.parts)]
    if bets.covered < 1:
        ours, theirs = bets.covered * ours, 1 - bets.covered * (1 - theirs)
    least = max(claim.least, state.tie)
    gains = (over_items.value_of(_ALL, claim, ours, theirs) - least) * bets.parts[: len(ours)]
    if isinstance(bets, ByLooks):
        looks = ((length, level - math.log(share)) for length, share in bets.looks if length <= len(gains))
        return any(_look(gains[:length], bets.parts, least, needed) for length, needed in looks)
    handover, wealth = bets.horizon - int(state.closing * bets.horizon), math.exp(-level)
    early, evidence = gains[:handover] / least, np.zeros(len(gains))
    for odds, weight in zip(state.odds, state.weights, strict=True):
        logs = np.cumsum(np.log1p(odds / (1 + odds) * early))
        evidence[:handover] += np.exp(np.minimum(logs + (math.log(weight) - level), 0.0))
    if evidence.max() >= 1:
        return True
    bet, seen = over_items.closing_bet_on(state, claim), np.arange(len(gains), dtype=float)
    variances = closing_bet.variances_of_many(bet, over_items.gauge_of(_ALL, bet, claim, ours, theirs), seen)
    to_come = closing_bet.to_come(_ALL, bet, gains, *variances, bets.horizon, seen) * bets.squares[: len(gains)]
    steps = np.array([gains, to_come, 1 - evidence])
    wealth = closing_bet.settled(bet, wealth * (1 - sum(state.weights)), level, *steps[:, :handover].tolist())
    if len(gains) > handover and (wealth := wealth + evidence[handover - 1]) < math.inf and wealth:
        wealth = closing_bet.settled(bet, wealth, level, *steps[:, handover:].tolist())
    return wealth == math.inf


def _look(gains: Floats, parts: Floats, least: float, level: float) -> bool:
    suited = math.sqrt(2 * level / (len(gains) * np.mean(parts**2)))
    logs = [np.log1p(min(suited / spread, _LARGEST_BET / least) * gains).sum() for spread in _SPREADS]
    return bool(np.logaddexp.reduce(logs + np.log(_MIXTURE)) >= level)


def on_the_set(state: Weighing, shares: Floats, left: Floats, values: Floats, least: float, debut: int) -> float:
    """Return the log of the most that the bets have held, given the share of the weight `left` before each item."""
    before = np.cumsum(np.append(0.0, (shares * values)[:-1]))
    # With the tie added, rounding cannot lower the mean of a light remainder.
    ratios = (values / np.maximum((least + state.tie - before) / left, state.tie))[debut:]
    left, total = left[debut:], np.zeros(len(ratios))
    with np.errstate(over="ignore"):
        for odds, weight in zip(state.odds, state.weights, strict=True):
            total += weight * np.exp(np.cumsum(np.log((left + odds * ratios) / (left + odds))))
    return math.log(total.max(initial=1.0))
