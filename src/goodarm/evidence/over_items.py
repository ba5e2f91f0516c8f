"""Evidence about a set of items: bets for sampling without replacement (Waudby-Smith and Ramdas), and plain counting.

Every claim is that the items' mean of own·x + other·(1 − y) exceeds a number, where x and y are two arms' scores. A
lost score counts as whatever is worst for the claim. On a sample of items, a closing bet takes over from the mixture of
constant bets. Nothing here is compiled.
"""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.standing import control_line
from goodarm.core.tally import Tally
from goodarm.designs.items import Items
from goodarm.designs.scores import Scores, TableScores
from goodarm.evidence.closing_bet import ClosingBet, Spread, Variances
from goodarm.evidence.rule import Priors, Rule
from goodarm.goals.differences import largest_proven

# Bets fall by a ratio from the largest fraction to about 0.3/√n, and bet j has weight ∝ 1/((j + 3)(j + 4)).
_LARGEST_BET, _RATIO, _SMALLEST_BET, _OFFSET = 0.8, 1.6, 0.3, 3
# Beside a closing bet they keep this share of their weights, and it gets the rest and all of the smallest ones'.
_KEPT, _KEPT_IN_A_TABLE, _REPLACED = 0.85, 0.1, 3
_TIE = 1e-12  # means that differ by less are equal, but for rounding
_ROUNDING = 1e-15  # of a score, as a share of its distance from 0
_CHUNK = 2048
_SKIPS = np.array([1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64])


class ItemClaim(NamedTuple):
    """That the mean of own·x_first + other·(1 − x_second) is above `least`, or if it is not `strict`, at it."""

    first: int
    second: int
    own: float
    other: float
    least: float
    strict: bool


@dataclass(slots=True)
class _Bets:
    """The bets against one claim's opposite, on the first `done` items."""

    wealth: Floats  # of the constant bets, in logs
    closing: ClosingBet | None
    done: int = 0
    total: float = 0.0
    due: int = 1  # they cannot win before that many items
    won: bool = False


class Weighing:
    """The scores, and the bets on the claims that were tested of late. Bets that are forgotten are worked out again.

    Attributes:
        debuts: How many items had been shown when each arm was added. It may be fitted to them, so they get no bets.
    """

    def __init__(self, problem: Problem, priors: Priors, items: Items) -> None:
        self.scores = (TableScores if items.is_table else Scores)(problem.max_arms, items.count)
        self.of_the_set, self._is_table = not items.generalize, items.is_table
        self.only_counts = self.of_the_set and items.is_table
        self.debuts, self._tie = np.zeros(problem.max_arms, np.int64), _TIE + _ROUNDING * problem.origin
        places = np.arange(math.ceil(math.log(_LARGEST_BET * math.sqrt(items.count) / _SMALLEST_BET, _RATIO)))
        fractions, weights = _LARGEST_BET / _RATIO**places, 1 / ((places + _OFFSET) * (places + _OFFSET + 1))
        weights, self._closing = weights / weights.sum(), priors.closing if items.generalize else 0.0
        if self._closing:
            weights = weights[:-_REPLACED] * (_KEPT_IN_A_TABLE if items.is_table else _KEPT)
        self._odds, self._start = (fractions / (1 - fractions))[: len(weights)], np.log(weights)
        self._closing_share, self._ratio = 1 - float(weights.sum()), control_line(problem, problem.threshold)[0]
        self._bets: dict[ItemClaim, _Bets] = {}
        self._measured: tuple[object, Variances] | None = None
        self._most_kept = 4 * problem.max_arms + 16

    def copy(self) -> Self:
        """Return evidence that later scores leave alone."""
        twin = copy.copy(self)
        twin.scores, twin._bets = self.scores.copy(), {}
        return twin

    def proves(self, claim: ItemClaim, level: float) -> bool:
        """Say whether a claim is certain, or its bets have reached the level at some item and it can still be true."""
        first, second, own, other, least, strict = claim
        scores, needed = self.scores, least + (self._tie if strict else -self._tie) * (own + other)
        if needed < 0:
            return True
        if self.of_the_set:
            count, known, sums, lost = scores.items, scores.known, scores.sums, scores.lost
            certain = own * sums[first] + other * (known[second] - sums[second])
            if certain > needed * count:
                return True
            to_come = own * (count - known[first] - lost[first]) + other * (count - known[second] - lost[second])
            if self.only_counts or certain + to_come <= needed * count:
                return False
        if (bets := self._bets.pop(claim, None)) is None:
            bets = _Bets(self._start, self._closing_bet(claim, level) if self._closing else None)
            if len(self._bets) >= self._most_kept:
                del self._bets[next(iter(self._bets))]
        self._bets[claim] = bets
        if not bets.won and scores.shared(first, second) >= bets.due:
            self._catch_up(bets, claim, level)
        return bets.won

    def _gauge_weights(self, claim: ItemClaim) -> tuple[float, float]:
        """Return what a pair's scores are weighted by in its gauge. It is the same at every margin and every lift."""
        return self._ratio if claim.first == CONTROL else 1.0, self._ratio if claim.second == CONTROL else 1.0

    def _closing_bet(self, claim: ItemClaim, level: float) -> ClosingBet:
        spread, weight = Spread(0.0, 1.0), 1.0
        if claim.first != claim.second:
            own, other = self._gauge_weights(claim)
            spread, weight = Spread(-other, own), claim.own * claim.other / (own * other)
        return ClosingBet(max(claim.least, self._tie), spread, weight, self._closing_share, level)

    def _variances(self, claim: ItemClaim, spread: Spread, ours: Floats, theirs: Floats) -> Variances:
        """Follow the gauge on from a spread. The search for a bound asks for the same ones many times in a row."""
        key = claim.first, claim.second, not claim.own, spread.seen, len(ours)
        if self._measured is None or self._measured[0] != key:
            if claim.first == claim.second:
                gauge = ours if claim.own else 1 - theirs
            else:
                own, other = self._gauge_weights(claim)
                gauge = own * ours - other * theirs
            self._measured = key, spread.after(gauge)
        return self._measured[1]

    def _catch_up(self, bets: _Bets, claim: ItemClaim, level: float) -> None:
        """Settle the bets on all the items that both arms have, or until they win."""
        start, closing = bets.done, bets.closing
        ours, theirs = self.scores.paired(claim.first, claim.second, start)
        shared, debut = start + len(ours), max(self.debuts.item(claim.first), self.debuts.item(claim.second))
        count, bets.due = shared if self._is_table else self.scores.items, shared + 1
        if self._is_table and claim.own * ours.mean() + claim.other * (1 - theirs.mean()) <= claim.least:
            return  # a lucky stretch proves nothing that the whole table denies
        handover = count - int(self._closing * (count - debut))
        if closing:
            variances = self._variances(claim, closing.spread, ours, theirs)
            closing.spread = variances.spread
        while not bets.won and (done := bets.done) < shared:
            end = min(shared, done + _CHUNK, debut if done < debut else handover if done < handover else count)
            items = slice(done - start, end - start)
            values = claim.own * np.fmax(ours[items], 0) + claim.other * np.fmax(1 - theirs[items], 0)
            if done >= debut:
                evidence = self._settle(bets, claim, level, values) if len(bets.wealth) else None
                if closing:
                    bets.won = closing.wins(values, variances, items, count - done, evidence)
                elif evidence is not None:
                    bets.won = bool(evidence.max() >= 1)
                if closing and evidence is not None and end == handover:
                    closing.wealth, bets.wealth = closing.wealth + evidence.item(-1), bets.wealth[:0]
            bets.done, bets.total = end, bets.total + float(values.sum()) if self.of_the_set else 0.0
        if not bets.won and shared < count:
            bets.due += self._hopeless(bets, claim, level, (handover if shared < handover else count) - shared)

    def _settle(self, bets: _Bets, claim: ItemClaim, level: float, values: Floats) -> Floats:
        """Settle the constant bets on the next items. Return their wealth after each, as a share of the level."""
        if self.of_the_set:
            # If the set's mean is `least`, this is that of the items left. Bets grow as they run out.
            count, totals = self.scores.items, bets.total + values.cumsum()
            left = np.arange(count - bets.done, count - bets.done - len(values), -1)
            means, odds = (count * claim.least - (totals - values)) / left, self._odds * (count / left)[:, None]
        else:
            means, odds = np.array(claim.least), self._odds
        gains = np.log((1 + odds * (values / np.maximum(means, self._tie))[:, None]) / (1 + odds))
        wealth = bets.wealth + gains.cumsum(axis=0)
        bets.wealth = wealth[-1].copy()
        evidence: Floats = np.exp(np.minimum(wealth - level, 1)).sum(axis=1)
        return evidence

    def _hopeless(self, bets: _Bets, claim: ItemClaim, level: float, limit: int) -> int:
        """Return a number of items, up to a limit, within which the bets cannot win even if each is at its best."""
        count, span, mean, odds = self.scores.items, claim.own + claim.other, claim.least, self._odds
        left = count - bets.done
        most = min(_SKIPS.item(-1), left // 8, limit)
        if self.of_the_set and most:
            mean, odds = (count * mean - bets.total - most * span) / left, odds * (count / (left - most))
        if mean <= self._tie or not most:
            return 0
        at_best = np.zeros(len(_SKIPS))
        if len(bets.wealth):
            growth = np.log((1 + odds * max(span / mean, 1)) / (1 + odds))
            at_best = np.exp(np.minimum(bets.wealth - level + _SKIPS[:, None] * growth, 1)).sum(axis=1)
        if bets.closing and bets.closing.wealth:
            rises = _SKIPS * bets.closing.growth(span, most, left)
            at_best += np.exp(np.minimum(math.log(bets.closing.wealth) + rises, 1))
        safe = at_best.searchsorted(0.999)
        return min(_SKIPS.item(safe - 1), most) if safe else 0


def label(state: Weighing, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm. One whose mean is exactly the threshold is not above it."""
    level = arm_level(problem)
    if state.proves(ItemClaim(arm, arm, 1.0, 0.0, problem.threshold - problem.tolerance, True), level):
        return GOOD
    return BAD if state.proves(ItemClaim(arm, arm, 0.0, 1.0, 1 - problem.threshold, False), level) else UNLABELLED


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
    """Say whether other·μ_arm ≤ own·μ_leader + ε is shown. A tie does not beat a control."""
    strict = problem.control >= 0 and arm == CONTROL
    return state.proves(ItemClaim(leader, arm, own, other, other - tolerance, strict), pair_level(problem))


def bounds(state: Weighing, problem: Problem) -> tuple[Floats, Floats]:
    """Return each arm's one-sided bounds. On a set, they close on its mean as the items run out."""
    scores, level, sides = state.scores, arm_level(problem), np.zeros((2, problem.arms))
    for arm in np.flatnonzero(scores.known).tolist():
        known = scores.known[arm]
        for side, total in enumerate((scores.sums[arm], known - scores.sums[arm])):

            def is_proven(least: float, arm: int = arm, side: int = side) -> bool:
                return state.proves(ItemClaim(arm, arm, 1.0 - side, float(side), least, True), level)

            certain = total / scores.items if state.of_the_set else 0.0
            is_open = total / known > certain + _TIE
            sides[side, arm] = largest_proven(is_proven, total / known, 2 / known**0.5, certain) if is_open else certain
    return sides[0].round(12), (1 - sides[1]).round(12)


ARM, PAIR = Rule(lambda problem, priors: (), label), Rule(lambda problem, priors: (), beats)
