"""Evidence on items that count unequally. docs/weights.md has the proofs."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self, cast

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level
from goodarm.core.problem import Problem, to_core
from goodarm.core.records import NO_RECORDS, Records
from goodarm.core.tally import UNHEARD, keep_top
from goodarm.designs import Design, Items
from goodarm.designs.schedule import Schedule
from goodarm.designs.scores import Scores, luck, paired, shared
from goodarm.errors import InputError
from goodarm.evidence import over_items, weighted_bets
from goodarm.evidence.items import OverItems, rules_by
from goodarm.evidence.over_items import ItemClaim, Weighing
from goodarm.evidence.rule import Rules
from goodarm.goals import Goal
from goodarm.goals.differences import largest_proven
from goodarm.outcomes import Outcome

_ALL = slice(None)
_DIGITS = 12  # means are rounded, so that the order of a sum cannot break a tie
_MOST_CLAIMS, _MOST_PLANS = 2**16, 8
_FEW_OF_THE_ITEMS = 0.1
_NOTHING = 0, np.zeros(3)


class Weighted:
    """The weights by the items' places, and what was worked out from them. It holds no evidence of its own."""

    def __init__(self, design: Items, order: Ints) -> None:
        weights = np.array(design.weights)[order]
        self.shares = weights / math.fsum(weights)
        self.left = np.cumsum(self.shares[::-1])[::-1]
        kinds = weights if design.subjects is None else np.array(design.subjects)[order]
        self.classes = np.unique(kinds, return_inverse=True)[1]
        self.of_classes = np.bincount(self.classes, self.shares).astype(float)
        # The order is that of a race, in which each item arrives at its own rate.
        rates = np.ones(len(order)) if design.generalize else self.shares
        self._rates, self._clock = np.bincount(self.classes, rates), np.cumsum(1 / np.cumsum(rates[::-1])[::-1])
        self._forget()

    def _forget(self) -> None:
        self._sums: dict[int, tuple[int, Floats]] = {}
        self._of_runs: dict[int, tuple[int, Floats]] = {}
        self._plans: dict[object, weighted_bets.ByClass | weighted_bets.ByLooks] = {}
        self.tested: dict[tuple[ItemClaim, float], tuple[int, bool]] = {}

    def fresh(self) -> Self:
        """Return the same weights, for a copy of the scores."""
        twin = copy.copy(self)
        twin._forget()
        return twin

    def sums(self, scores: Scores, arm: int) -> Floats:
        """Return the weighted sum of an arm's scores, and the shares of its known and of its lost items."""
        done, sums = self._sums.get(arm, _NOTHING)
        met, reached = scores.known[arm] + scores.lost[arm], scores.reached[arm]
        if done == met:
            return sums
        if scores.table is not None or met == scores.items:  # summed afresh, since these decide ties
            sums = self._summed(*scored(scores, arm))
        else:
            done, sums = self._of_runs.get(arm, _NOTHING)
            sums = sums + self._summed(slice(done, reached), paired(scores, None, arm, arm)[0][done:])
            self._of_runs[arm] = reached, sums
            sums = sums if met == reached else sums + self._summed(*_ahead(scores, arm))
        self._sums[arm] = met, sums
        return sums

    def _summed(self, places: Ints | slice, values: Floats) -> Floats:
        shares, is_lost = self.shares[places], np.isnan(values)
        return np.array([(shares * np.fmax(values, 0.0)).sum(), shares[~is_lost].sum(), shares[is_lost].sum()])

    def mean(self, places: Ints, values: Floats, *, is_table: bool) -> float:
        """Estimate the set's mean from its classes' means. A class that was likely to be met stands for no others."""
        is_known = ~np.isnan(values)
        classes = self.classes[places[is_known]]
        sizes, sums = np.bincount(classes), np.bincount(classes, values[is_known])
        if not len(met := np.flatnonzero(sizes)):
            return math.nan
        shares = self.of_classes[met]
        if not is_table and len(places) < len(self.shares):
            shares = shares / -np.expm1(-self._rates[met] * self._clock[len(places) - 1])
        return round(float(shares @ (sums[met] / sizes[met]) / shares.sum()), _DIGITS)

    def plan(self, places: Ints | slice, key: object, *, is_table: bool) -> Any:
        """Return the bets on the items at these places, which `key` names."""
        if key not in self._plans:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            self._plans[key] = weighted_bets.plan(self.classes[places], self.of_classes, is_table=is_table)
        return self._plans[key]


def _ahead(scores: Scores, arm: int) -> tuple[Ints, Floats]:
    own = sorted((place, score) for (owner, place), score in (scores.ahead or {}).items() if owner == arm)
    return np.array([place for place, _ in own], np.int64), np.array([score for _, score in own], float)


def scored(scores: Scores, arm: int) -> tuple[Ints, Floats]:
    """Return the places and the scores of all the items that an arm has met."""
    if scores.table is not None:
        return scores.table.get(arm, (np.zeros(0, np.int64), np.zeros(0)))
    run, (places, ahead) = paired(scores, None, arm, arm)[0], _ahead(scores, arm)
    return np.append(np.arange(len(run)), places), np.append(run, ahead)


def _shared_places(scores: Scores, first: int, second: int) -> Ints:
    if scores.table is None:
        return np.arange(shared(scores, None, first, second))
    return np.intersect1d(scored(scores, first)[0], scored(scores, second)[0], assume_unique=True)


def _weights(state: Weighing) -> Weighted:
    return cast(Weighted, state.work)


def proves(state: Weighing, claim: ItemClaim, level: float) -> bool:
    """Say whether a claim is certain, or its bets have won and it can still be true."""
    (first, second, own, other, least, strict), scores, weights = claim, state.scores, _weights(state)
    if (needed := least + (state.tie if strict else -state.tie) * (own + other)) < 0:
        return True
    if state.of_the_set:
        (ours, known, lost), (theirs, also_known, also_lost) = weights.sums(scores, first), weights.sums(scores, second)
        certain = own * ours + other * (also_known - theirs)
        to_come = own * (1 - known - lost) + other * (1 - also_known - also_lost)
        if certain > needed or state.only_counts or certain + to_come <= needed:
            return bool(certain > needed)
    if scores.table is not None:
        return _on_a_table(state, claim, level)
    debut = int(max(state.debuts[first], state.debuts[second]))
    length = debut + weighted_bets.due(max(shared(scores, None, first, second) - debut, 0), int(scores.items - debut))
    tested, has_won = weights.tested.get((claim, level), (0, False))
    if has_won or length <= max(tested, debut):
        return has_won
    ours, theirs = (run[:length] for run in paired(scores, None, first, second))
    if state.of_the_set:
        values, shares, left = over_items.value_of(_ALL, claim, ours, theirs), weights.shares, weights.left
        has_won = weighted_bets.on_the_set(state, shares[:length], left[:length], values, least, debut) >= level
    else:
        bets = weights.plan(slice(debut, None), debut, is_table=False)
        has_won = weighted_bets.on_a_sample(state, bets, claim, ours[debut:], theirs[debut:], level)
    if len(weights.tested) >= _MOST_CLAIMS:
        weights.tested.clear()
    weights.tested[claim, level] = length, has_won
    return has_won


def _on_a_table(state: Weighing, claim: ItemClaim, level: float) -> bool:
    scores, weights = state.scores, _weights(state)
    ours, theirs = paired(scores, scores.table, claim.first, claim.second)
    is_whole = len(ours) == scores.items
    places = np.arange(len(ours)) if is_whole else _shared_places(scores, claim.first, claim.second)
    if not weights.mean(places, over_items.value_of(_ALL, claim, ours, theirs), is_table=True) > claim.least:
        return False  # a lucky stretch proves nothing that the whole table denies
    bets = weights.plan(places, is_whole or frozenset(claim[:2]), is_table=True)
    return weighted_bets.on_a_sample(state, bets, claim, ours, theirs, level)


_RULES = rules_by(proves)


def _exceeds(state: Weighing, arm: int, side: int, level: float, least: float) -> bool:
    return proves(state, ItemClaim(arm, arm, 1.0 - side, float(side), least, True), level)


class WeightedItems(OverItems):
    """Scores are kept as for any items. The claims, the estimates and the bounds are of weighted means."""

    compiles = False

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not design.is_weighted:
            return None
        if outcome.quantile is not None:
            raise InputError("A quantile has no proof on items that count unequally. Use a mean, or equal weights.")
        return OverItems.rules(goal, outcome, design, name) and _RULES

    @classmethod
    def adapted(cls, problem: Problem) -> Problem:
        return problem._replace(stagger=0)  # an order by weight is that only from its first item

    def meet(self, names: Sequence[str], schedule: Schedule) -> None:
        design = cast(Items, self.metric.design)
        order = np.argsort(schedule.places(0, np.arange(design.count)))
        self.state = self.state._replace(work=Weighted(design, order))  # type: ignore[arg-type]

    def copy(self) -> Self:
        twin = super().copy()
        twin.state = twin.state._replace(work=_weights(self.state).fresh())  # type: ignore[arg-type]
        twin.refresh()
        return twin

    def load(self, saved: Sequence[Any]) -> None:
        super().load(saved)
        self.state = self.state._replace(work=_weights(self.state).fresh())  # type: ignore[arg-type]

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        self._score(slot, [stratum], [to_core(self.scale, value)])
        return self.weigh(NO_RECORDS)

    def weigh(self, results: Records) -> Sequence[int]:
        problem, tally, _, state = self.views
        means, held = self.steering.means.copy(), state.scores
        is_compared = problem.ranks or problem.control >= 0
        if not (slots := super().weigh(results)):
            return slots
        for arm in np.flatnonzero(held.known).tolist() if is_compared and held.marks[1] in slots else slots:
            means[arm] = self._steering_mean(arm, is_compared) if held.known[arm] else UNHEARD
        self.steering.means[:] = means
        if problem.ranks:
            tally.leader[0] = leader = int(means.argmax())
            if problem.wanted == 1:
                self.steering.is_top[:] = np.arange(problem.arms) == leader
            else:
                keep_top(problem, tally)
        return slots

    def _steering_mean(self, arm: int, is_compared: bool) -> float:
        """A quicker estimate than the one shown. Where the order is by weight, the plain mean stands for the rest."""
        state = self.views.state
        held, weights = state.scores, _weights(state)
        if held.table is not None:
            return weights.mean(*scored(held, arm), is_table=True)
        total, known, _ = weights.sums(held, arm).tolist()
        easy = luck(arm, held, None) / held.known[arm] if is_compared else 0.0
        mean = total + (1 - known) * held.sums[arm] / held.known[arm] if state.of_the_set else total / known
        return round(float(mean - easy), _DIGITS)

    def means(self) -> Floats:
        held, weights = self.state.scores, _weights(self.state)
        is_table = held.table is not None
        return np.array([weights.mean(*scored(held, arm), is_table=is_table) for arm in range(self.problem.arms)])

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        held = self.state.scores
        ours, theirs = paired(held, held.table, first, second)
        mean = partial(_weights(self.state).mean, _shared_places(held, first, second), is_table=held.table is not None)
        return mean(ours + 0 * theirs), mean(theirs + 0 * ours)

    def bounds(self) -> tuple[Floats, Floats]:
        state, means, sides = self.views.state, self.means(), np.zeros((2, self.problem.arms))
        for arm in np.flatnonzero(~np.isnan(means)).tolist():
            total, known, _ = _weights(state).sums(state.scores, arm)
            for side, (mean, sure) in enumerate(((means[arm], total), (1 - means[arm], known - total))):
                sides[side, arm] = sure = sure * state.of_the_set
                if mean > sure + over_items.TIE:
                    is_proven = partial(_exceeds, state, arm, side, arm_level(self.problem))
                    sides[side, arm] = largest_proven(is_proven, mean, 2 / state.scores.known[arm] ** 0.5, sure)
        return sides[0].round(_DIGITS), (1 - sides[1]).round(_DIGITS)

    def test_at_once(self) -> None:
        return None

    def notes(self) -> list[str]:
        shares = _weights(self.state).shares
        if self.state.of_the_set or (worth := 1 / (shares @ shares)) >= _FEW_OF_THE_ITEMS * len(shares):
            return []
        return [f"The weights are so uneven that the {len(shares):,} items tell as much as {worth:,.0f} equal ones."]
