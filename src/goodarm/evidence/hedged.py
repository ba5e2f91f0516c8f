"""Evidence on items whose bets are hedged by how easy a history says each item is. docs/items.md has the proof."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from goodarm.core.arrays import Flags, Floats
from goodarm.core.problem import CONTROL
from goodarm.designs import Design, Items
from goodarm.designs.history import History, unpacked
from goodarm.designs.schedule import Schedule
from goodarm.designs.scores import paired
from goodarm.evidence import many_claims, over_items
from goodarm.evidence.items import OverItems, rules_by
from goodarm.evidence.over_items import ItemClaim, Weighing
from goodarm.evidence.predictions import SPARE, Stretch, predicted, stretch
from goodarm.evidence.rule import Rules
from goodarm.goals import Goal
from goodarm.outcomes import Outcome

_FIRST_FIT, _GROWTH = 8, 1.5  # predictions are fitted again as the items grow by half
_MOST_AT_RISK = 0.95  # of what a bet does not stake, the share that its hedge may lose
_FALL = 0.55  # bet j has weight ∝ (j + ½)·0.55ʲ
_HALF = math.log(2)


def _history(design: Design) -> History | None:
    """Return what may predict. On a sample, the study's own arms alone are not worth half of δ."""
    if not isinstance(design, Items) or design.history is None or design.is_weighted:
        return None
    history = unpacked(design.history)
    return None if design.generalize and len(history.scores) == len(history.arms) else history


class _Bets(NamedTuple):
    claim: ItemClaim
    done: int  # the places that they have been settled on, or may not be placed on
    total: float  # of the claim's values there
    wealth: Floats  # as shares of the level


class _Hedges:
    """The fits and the bets so far. All of it follows from the arms' runs, so none of it is saved."""

    def __init__(self, history: History, names: Sequence[str], schedule: Schedule, *, is_flipped: bool) -> None:
        self._history, self._schedule = history, schedule
        rows = {name: (row, is_flipped) for row, name in enumerate(history.arms)}
        self._own = [rows.get(name) for name in names]
        self._stretches: dict[tuple[int, int], Stretch] = {}
        self._bets: dict[tuple[int, int, bool], _Bets] = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._stretches, twin._bets = dict(self._stretches), dict(self._bets)
        return twin

    def win(self, state: Weighing, claim: ItemClaim, level: float) -> bool:
        """Say whether the hedged bets on a claim have reached the level at some item."""
        ours, theirs = paired(state.scores, None, claim.first, claim.second)
        if (debut := int(max(state.debuts[claim.first], state.debuts[claim.second]))) >= len(ours):
            return False
        key = claim.first, claim.second, not claim.own
        if (held := self._bets.get(key)) is None or held.claim != claim:
            weights = (np.arange(len(state.odds)) + 0.5) * _FALL ** np.arange(len(state.odds))
            total = float(np.sum(over_items.value_of(slice(debut), claim, ours, theirs)))
            held = _Bets(claim, debut, total, weights / weights.sum() * math.exp(-level))
        _, done, total, wealth = held
        last = state.scores.items if state.of_the_set else state.scores.items // (SPARE + 1)
        start, end = 0, min(_FIRST_FIT, last)
        while done < min(len(ours), last) and wealth.sum() < 1:
            while end <= done:
                start, end = end, min(int(_GROWTH * end), last)
            these = slice(done, min(end, len(ours)))
            values, seen = np.asarray(over_items.value_of(these, claim, ours, theirs)), np.arange(done, these.stop)
            odds, before = np.asarray(state.odds)[:, None], total + values.cumsum() - values
            factors = np.asarray(over_items.factor(state, odds, values, claim.least, seen, before))
            if start:
                kept = np.asarray(over_items.factor(state, odds, 0.0, claim.least, seen, before))
                factors = factors - self._hedge(state, claim, kept, these, (start, end))
            with np.errstate(over="ignore"):
                paths = wealth[:, None] * factors.cumprod(axis=1)
                wins = paths.sum(axis=0) >= 1
            done, total, wealth = these.stop, total + values.sum(), paths[:, wins.argmax() if wins.any() else -1]
        self._bets[key] = _Bets(claim, done, total, wealth)
        return bool(wealth.sum() >= 1)

    def _hedge(self, state: Weighing, claim: ItemClaim, kept: Floats, these: slice, fit: tuple[int, int]) -> Floats:
        """Return what each bet pays for easy items at these places, given the share of its wealth that it has `kept`.

        It is the same at every margin and lift, or a wider claim could fail where a narrower one holds.
        """
        own, other = (state.ratio if arm == CONTROL else 1.0 for arm in (claim.first, claim.second))
        if claim.first == claim.second:
            own, other = claim.own, claim.other
        start, end = fit
        first, second = (self._stretch(state, arm, start, end) for arm in (claim.first, claim.second))
        within = slice(these.start - start, these.stop - start)
        ease = own * first.ease[within] - other * second.ease[within]
        most = own * first.most[within] - other * second.least[within]
        usual = own * first.mean + other * (1 - second.mean)
        sizes: Floats = np.minimum((1 - kept) / usual, _MOST_AT_RISK * kept / np.maximum(most, state.tie))
        return sizes * ease

    def _stretch(self, state: Weighing, arm: int, start: int, end: int) -> Stretch:
        if (known := self._stretches.get((arm, start))) is None:
            numbers = np.argsort(self._schedule.places(arm, np.arange(state.scores.items)))
            scores = paired(state.scores, None, arm, arm)[0][:start]
            guesses = predicted(self._history, self._own[arm], numbers[:start], scores)[numbers]
            known = self._stretches[arm, start] = stretch(guesses, scores, end, of_the_set=state.of_the_set)
        return known


def _proves(state: Weighing, claim: ItemClaim, level: float) -> bool:
    """On a sample the hedged bets use up the later items, so the plain ones keep half of δ for a close search."""
    is_certain, is_possible = over_items.counted(state, claim)
    if is_certain or not is_possible:
        return bool(is_certain)
    hedges: _Hedges = state.hedges
    if state.of_the_set:
        return hedges.win(state, claim, level)
    return hedges.win(state, claim, level + _HALF) or over_items.proves(state, claim, level + _HALF)


_RULES = rules_by(_proves)


class HedgedItems(OverItems):
    """A poor prediction costs trials, and never validity. No earlier score counts as a result."""

    compiles = False

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        return _RULES if super().rules(goal, outcome, design, name) and _history(design) else None

    def meet(self, names: Sequence[str], schedule: Schedule) -> None:
        history = _history(self.metric.design)
        assert history is not None
        self.state = self.state._replace(hedges=_Hedges(history, names, schedule, is_flipped=self.scale.unit < 0))

    def copy(self) -> Self:
        twin = super().copy()
        twin.state = twin.state._replace(hedges=self.state.hedges.copy())
        twin.refresh()
        return twin

    def bounds(self) -> tuple[Floats, Floats]:
        def prove_each(state: Weighing, claims: ItemClaim, level: float) -> Flags:
            each: Any = zip(*(part.tolist() for part in np.broadcast_arrays(*claims)), strict=True)
            return np.array([_proves(state, ItemClaim._make(claim), level) for claim in each], bool)

        return many_claims.bounds(self.views.state, self.problem, prove_each)

    def test_at_once(self) -> None:
        return None
