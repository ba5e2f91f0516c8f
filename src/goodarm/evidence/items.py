"""Evidence on a set of items, which weighs each score as soon as it is told. A stratum is a place in their order."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import BAD, GOOD, NO_ARM, UNDECIDED, UNLABELLED, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem, to_core
from goodarm.core.records import NO_RECORDS, Records
from goodarm.core.scans import At, Each, entry, fill, larger, place_of_largest, reduced, sifted, where
from goodarm.core.states import copied
from goodarm.core.step import count_asked
from goodarm.core.tally import UNHEARD, Tally, keep_top
from goodarm.designs import Design, scores
from goodarm.designs.scores import LOST, Scores, luck, paired, shared
from goodarm.evidence import bets, many_claims, over_items
from goodarm.evidence.base import Evidence, Metric, Updates
from goodarm.evidence.over_items import ItemClaim, Weighing
from goodarm.evidence.rule import OURS, Rule, Rules, Stopping, no_state
from goodarm.goals import Goal
from goodarm.goals.base import Test
from goodarm.outcomes import Outcome
from goodarm.premises.batches import each_drifts
from goodarm.premises.sample import Doubt, Sample

_RULES = Rules(over_items.ARM, over_items.PAIR, bets.lows)
_GRAIN = 1e12  # means are rounded, so that the order of a sum cannot break a tie


def rules_by(proves: Callable[[Weighing, ItemClaim, float], bool]) -> Rules:
    """Return the rules of evidence that has another test of a claim at a level. They do not compile."""

    def label(state: Weighing, problem: Problem, tally: Tally, arm: int) -> int:
        if proves(state, over_items.is_good(problem, arm), arm_level(problem)):
            return GOOD
        return BAD if proves(state, over_items.is_bad(problem, arm), arm_level(problem)) else UNLABELLED

    def beats(state: Weighing, problem: Problem, tally: Tally, *pair: Any, **weights: Any) -> bool:
        return proves(state, over_items.is_ahead(problem, *pair, **weights), pair_level(problem))

    return Rules(Rule(no_state, label), Rule(no_state, beats), bets.lows)


def _note(state: Weighing, problem: Problem, tally: Tally, arm: int, value: float, place: int) -> None:
    scores.count_score(state.scores, arm, value)
    scores.extend_run(state.scores, arm, value)


def _look(observe: Any, state: Weighing, problem: Problem, tally: Tally, arms: Ints | Sequence[int]) -> int:
    """Bring the tally up to date with these arms' new scores."""
    held, has_control = state.scores, problem.control >= 0
    is_compared = problem.ranks or has_control
    moves_all = is_compared and held.marks[1] in arms
    control_grew = has_control and _rounded(held.reached[CONTROL]) > max(state.lengths[CONTROL], 1)
    for arm in arms:
        known, total, is_new = held.known[arm], held.sums[arm], held.known[arm] > 0 and not tally.results[arm]
        tally.heard[0] += is_new
        tally.residuals[1] += known - tally.results[arm] - is_new
        tally.results[arm], tally.failures[arm] = known, held.lost[arm]
        if known:
            if not moves_all:
                tally.means[arm] = _mean(arm, held, is_compared, True)
            variance = _spread(state, arm) if has_control else held.squares[arm] / known - (total / known) ** 2
            _set_squares(tally, arm, known * max(variance, 0.0))
    if moves_all:
        fill(tally.means, _mean, (held, True, tally.heard[0] == problem.arms))
    for arm in sifted(entry, 0, problem.arms if control_grew else 0, (tally.results,)):
        if tally.results[arm]:
            _set_squares(tally, arm, held.known[arm] * _spread(state, arm))
    if problem.ranks:
        tally.is_top[tally.leader[0]] &= problem.wanted > 1
        tally.leader[0] = place_of_largest(tally.means)
        if problem.wanted == 1:
            tally.is_top[tally.leader[0]] = True
        else:
            keep_top(problem, tally)
    elif state.of_the_set and not state.answered[0] and not (has_control and held.known[CONTROL] < held.items):
        for arm in arms:
            end = problem.arms if has_control and arm == CONTROL else arm + 1
            for other in sifted(entry, arm, end, (tally.results,)):
                _forget_label_if_run_out(held, tally, other)
    return len(arms)


def _mean(at: At, held: Scores, is_compared: bool, is_heard: bool) -> Each:
    """Where arms are compared, a mean allows for how the arm with the longest run found its items."""
    total = held.sums[at] - luck(at, held, held.table) if is_compared else held.sums[at]
    mean = np.rint(total / (held.known[at] if is_heard else larger(held.known[at], 1)) * _GRAIN) / _GRAIN
    return mean if is_heard else where(held.known[at] > 0, mean, UNHEARD)


def _set_squares(tally: Tally, arm: int, squares: float) -> None:
    tally.residuals[0] = max(tally.residuals[0] + squares - tally.squares[arm], 0.0)
    tally.squares[arm] = squares


def _rounded(length: int) -> int:
    """Round down to three binary digits."""
    dropped = max(math.frexp(length)[1] - 3, 0)
    return length >> dropped << dropped


def _difference(at: At, ours: Floats, theirs: Floats, mean: float, squared: bool) -> Each:
    difference = ours[at] - theirs[at]
    deviation = where(difference == difference, difference, 0.0) - mean
    return deviation * deviation if squared else deviation


def _spread(state: Weighing, arm: int) -> float:
    """Return the variance of an arm's differences from the control, measured again as its items grow."""
    length = _rounded(shared(state.scores, state.scores.table, arm, CONTROL))
    if length < 2:
        return 0.25
    if state.lengths[arm] != length:
        ours, theirs = paired(state.scores, state.scores.table, arm, CONTROL)
        mean = reduced(np.add, length, _difference, (ours, theirs, 0.0, False)) / length
        state.spreads[arm] = reduced(np.add, length, _difference, (ours, theirs, mean, True)) / length
        state.lengths[arm] = length
    return float(state.spreads[arm])


def _forget_label_if_run_out(held: Scores, tally: Tally, arm: int) -> None:
    """Once all of a claim's items are scored, the count takes the place of what bets had shown."""
    if held.known[arm] == held.items:
        tally.labelled[tally.labels[arm]] -= 1
        tally.labelled[UNLABELLED] += 1
        tally.labels[arm] = UNLABELLED


def _is_crowded(state: Weighing, size: int) -> bool:
    return scores.is_crowded(state.scores, size)


def _grown(state: Weighing, size: int) -> Weighing:
    return state._replace(scores=scores.grown(state.scores, size))


class OverItems(Evidence):
    """The bets follow each arm's unbroken run of items, so no order of arrival can bias them."""

    compiles, moves_late, has_histograms, effort = True, True, False, 4
    updates = Updates(_note, _look, _is_crowded, _grown)
    shared = ("means", "results", "squares", "heard", "residuals", "leader", "is_top")
    state: Weighing

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        return _RULES if design.has_items and outcome.evidence in ("binary", "bounded") and name in OURS else None

    @classmethod
    def joins_arms(cls, metric: Metric) -> bool:
        return False  # an item's place in the order is fixed, so no arm waits for another

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return each_drifts(sample, suspects) if metric.design.generalize else []

    @staticmethod
    def start(metric: Metric, parts: Stopping, problem: Problem) -> Weighing:
        return over_items.new_weighing(problem, metric.priors, metric.design)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self._changed: set[int] = set()

    @property
    def arrays(self) -> tuple[object, ...]:
        state = self.state
        held = state.scores._replace(runs=(), before=())  # type: ignore[arg-type]
        return self.proof, self.steering, held, state.debuts, state.spreads, state.lengths, state.answered

    def saved(self) -> Sequence[NDArray[Any]]:
        held = self.state.scores
        ahead = np.array([(*cell, score) for cell, score in (held.ahead or {}).items()]).reshape(-1, 3)
        return held.runs[: held.marks[0]], held.before[: held.marks[0]], ahead

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        ahead = {(int(arm), int(place)): score for arm, place, score in saved[2].tolist()}
        held = self.state.scores._replace(runs=saved[0].copy(), before=saved[1].copy(), ahead=ahead)
        self.state = self.state._replace(scores=held)

    def copy(self) -> Self:
        """A run only grows, so the runs are shared."""
        twin, held = copy.copy(self), self.state.scores
        own = self.state._replace(scores=held._replace(runs=(), before=()), work=())  # type: ignore[arg-type]
        twin.proof, twin.steering, own = copied((self.proof, self.steering, own))
        held = own.scores._replace(runs=held.runs, before=held.before, ahead=copy.copy(held.ahead))
        twin.state = own._replace(scores=held, work=over_items.new_work(self.problem.arms, held.items, len(own.odds)))
        twin.refresh()
        return twin

    def admit(self, slot: int, shown: int) -> None:
        self.state.debuts[slot] = shown

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        (problem, steering, _, state), value = self.views, to_core(self.scale, value)
        if self._changed or state.scores.ahead or stratum != state.scores.reached[slot] or _is_crowded(state, 1):
            self._score(slot, [stratum], [value])
            return self.weigh(NO_RECORDS)
        _note(state, problem, steering, slot, value, stratum)
        _look(None, state, problem, steering, slots := (slot,))
        return slots

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        known = self.views.state.scores.known
        for slot, values, _, places in results.groups():
            before = known[slot]
            self._score(slot, places.tolist(), to_core(self.scale, values).tolist())
            if not asked:
                count_asked(self.views.problem, self.views.steering, slot, known[slot] - before)
        return ()

    def lose(self, slot: int, stratum: int) -> bool:
        """A failed trial's item is lost to its arm."""
        self._score(slot, [stratum], [LOST])
        return True

    def _score(self, slot: int, places: list[int], values: list[float]) -> None:
        state: Any = over_items.with_scores(self.views.state, slot, places, values)
        if state is not self.views.state:
            self.state, self.views = state.obj, self.views._replace(state=state)
        self._changed.add(slot)

    def weigh(self, results: Records) -> Sequence[int]:
        """Weigh all that was told, whatever the ledger's queues hold back."""
        (problem, steering, _, state), slots = self.views, sorted(self._changed)
        self._changed.clear()
        _look(None, state, problem, steering, slots)
        return slots

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def decide(self) -> Answer:
        answer = super().decide()
        if answer.status != UNDECIDED:
            self.state.answered[0] = True
        return answer

    def bounds(self) -> tuple[Floats, Floats]:
        return many_claims.bounds(self.views.state, self.problem)

    def test_at_once(self) -> Test | None:
        return None if self.state.scores.table else partial(many_claims.beats, self.views.state, self.problem)

    def means(self) -> Floats:
        held = self.state.scores
        return np.where(held.known, held.sums / np.maximum(held.known, 1), math.nan)[: self.problem.arms]

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        ours, theirs = paired(self.state.scores, self.state.scores.table, first, second)
        both = ~np.isnan(ours + theirs)
        return (float(ours[both].mean()), float(theirs[both].mean())) if both.any() else (math.nan, math.nan)

    def is_certain(self, answer: Answer) -> bool:
        if not self.state.of_the_set or self.state.only_counts:
            return self.state.of_the_set
        twin = self.copy()
        twin.state = twin.state._replace(only_counts=True)
        twin.refresh()
        problem, _, proof, state = twin.views
        twin.proof.labels[:], twin.proof.labelled[:] = UNLABELLED, (problem.arms, 0, 0)
        twin.proof.beaten_by[:] = NO_ARM
        for slot in np.flatnonzero(self.proof.results).tolist():
            self.parts.review(self.test, state, problem, proof, slot)
        is_same = twin.decide() == answer
        return is_same and (not problem.label_all or np.array_equal(twin.proof.labels, self.proof.labels))
