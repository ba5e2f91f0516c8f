"""Evidence about a set of items: bets for sampling without replacement (Waudby-Smith and Ramdas), and plain counting.

Every claim is that the items' mean of own·x + other·(1 − y) exceeds a number, where x and y are two arms' scores. A
lost score counts as whatever is worst for the claim. Nothing here is compiled.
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
from goodarm.core.tally import Tally
from goodarm.designs.items import Items
from goodarm.designs.scores import Scores, TableScores
from goodarm.goals.differences import largest_proven
from goodarm.stopping.rule import Priors, Rule

# Bets fall by a ratio from the largest fraction to about 0.3/√n, and bet j has weight ∝ 1/((j + 3)(j + 4)).
_LARGEST_BET, _RATIO, _SMALLEST_BET, _OFFSET = 0.8, 1.6, 0.3, 3
_TIE = 1e-12  # means that differ by less are equal, but for rounding
_ROUNDING = 1e-15  # of a score, as a share of its distance from 0
_CHUNK = 2048
_SKIPS = np.array([1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64])


class Claim(NamedTuple):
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

    wealth: Floats  # in logs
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
        self._odds, self._start = fractions / (1 - fractions), np.log(weights / weights.sum())
        self._bets: dict[Claim, _Bets] = {}
        self._most_kept = 4 * problem.max_arms + 16

    def copy(self) -> Self:
        """Return evidence that later scores leave alone."""
        twin = copy.copy(self)
        twin.scores, twin._bets = self.scores.copy(), {}
        return twin

    def proves(self, claim: Claim, level: float) -> bool:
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
            bets = _Bets(self._start)
            if len(self._bets) >= self._most_kept:
                del self._bets[next(iter(self._bets))]
        self._bets[claim], shared = bets, scores.shared(first, second)
        while not bets.won and shared >= bets.due:
            self._settle(bets, claim, level, shared if self._is_table else min(shared, bets.done + _CHUNK))
        return bets.won

    def _settle(self, bets: _Bets, claim: Claim, level: float, end: int) -> None:
        """Settle the bets up to that item. A table has no order, so only its last wealth counts."""
        ours, theirs = self.scores.paired(claim.first, claim.second, bets.done, end)
        values = claim.own * np.fmax(ours, 0) + claim.other * np.fmax(1 - theirs, 0)
        totals, count = bets.total + values.cumsum(), self.scores.items
        if self.of_the_set:
            # If the set's mean is `least`, this is that of the items left. Bets grow as they run out.
            left = np.arange(count - bets.done, count - end, -1)
            means, odds = (count * claim.least - (totals - values)) / left, self._odds * (count / left)[:, None]
        else:
            means, odds = np.array(claim.least), self._odds
        gains = np.log((1 + odds * (values / np.maximum(means, self._tie))[:, None]) / (1 + odds))
        gains[: max(0, self.debuts[claim.first] - bets.done, self.debuts[claim.second] - bets.done)] = 0
        wealth = bets.wealth + (gains.sum(axis=0, keepdims=True) if self._is_table else gains.cumsum(axis=0))
        evidence = np.exp(np.minimum(wealth - level, 1)).sum(axis=1)
        bets.wealth, bets.done, bets.total = wealth[-1].copy(), end, float(totals[-1])
        bets.won, bets.due = bool(evidence.max() >= 1), end + 1 + self._hopeless(bets, claim, level)

    def _hopeless(self, bets: _Bets, claim: Claim, level: float) -> int:
        """Return a number of items within which the bets cannot win, even if each is the best there can be."""
        count, span, mean, odds = self.scores.items, claim.own + claim.other, claim.least, self._odds
        left = count - bets.done
        most = min(_SKIPS.item(-1), left // 8)
        if self.of_the_set and most:
            mean, odds = (count * mean - bets.total - most * span) / left, odds * (count / (left - most))
        if mean <= self._tie or not most:
            return 0
        growth = np.log((1 + odds * max(span / mean, 1)) / (1 + odds))
        at_best = np.exp(np.minimum(bets.wealth - level + _SKIPS[:, None] * growth, 1)).sum(axis=1)
        safe = at_best.searchsorted(0.999)
        return min(_SKIPS.item(safe - 1), most) if safe else 0


def label(state: Weighing, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm. One whose mean is exactly the threshold is not above it."""
    level = arm_level(problem)
    if state.proves(Claim(arm, arm, 1.0, 0.0, problem.threshold - problem.tolerance, True), level):
        return GOOD
    return BAD if state.proves(Claim(arm, arm, 0.0, 1.0, 1 - problem.threshold, False), level) else UNLABELLED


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
    return state.proves(Claim(leader, arm, own, other, other - tolerance, strict), pair_level(problem))


def bounds(state: Weighing, problem: Problem) -> tuple[Floats, Floats]:
    """Return each arm's one-sided bounds. On a set, they close on its mean as the items run out."""
    scores, level, sides = state.scores, arm_level(problem), np.zeros((2, problem.arms))
    for arm in np.flatnonzero(scores.known).tolist():
        known = scores.known[arm]
        for side, total in enumerate((scores.sums[arm], known - scores.sums[arm])):

            def is_proven(least: float, arm: int = arm, side: int = side) -> bool:
                return state.proves(Claim(arm, arm, 1.0 - side, float(side), least, True), level)

            certain = total / scores.items if state.of_the_set else 0.0
            is_open = total / known > certain + _TIE
            sides[side, arm] = largest_proven(is_proven, total / known, 2 / known**0.5, certain) if is_open else certain
    return sides[0].round(12), (1 - sides[1]).round(12)


ARM, PAIR = Rule(lambda problem, priors: (), label), Rule(lambda problem, priors: (), beats)
