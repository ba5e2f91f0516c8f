"""Evidence on a set of items, which weighs each score as soon as it is told. A stratum is a place in their order."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import UNDECIDED, UNLABELLED, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem, to_core
from goodarm.core.records import NO_RECORDS, Records
from goodarm.core.step import count_asked
from goodarm.core.tally import keep_top
from goodarm.designs import Design, Items
from goodarm.designs.scores import LOST
from goodarm.evidence import bets, over_items
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.rule import OURS, Rules, Stopping
from goodarm.goals import Goal
from goodarm.outcomes import Outcome
from goodarm.premises.batches import each_drifts
from goodarm.premises.sample import Doubt, Sample

_RULES = Rules(over_items.ARM, over_items.PAIR, bets.lows)
_SHARED = ("means", "results", "squares", "heard", "residuals", "leader", "is_top")  # by the two tallies
_GRAIN = 1e12  # means are rounded, so that the order of a sum cannot break a tie


class OverItems(Evidence):
    """The bets follow each arm's unbroken run of items, so no order of arrival can bias them."""

    moves_late = True
    state: over_items.Weighing

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        serves = isinstance(design, Items) and outcome.evidence in ("binary", "bounded")
        return _RULES if serves and name in OURS else None

    @classmethod
    def joins_arms(cls, metric: Metric) -> bool:
        return False  # an item's place in the order is fixed, so no arm waits for another

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return each_drifts(sample, suspects) if isinstance(metric.design, Items) and metric.design.generalize else []

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        assert isinstance(metric.design, Items)
        self.proof = self.proof._replace(**{name: getattr(self.steering, name) for name in _SHARED})
        self.state = over_items.Weighing(problem, metric.priors, metric.design)
        self._answered = np.zeros(1, bool)
        self._measured: dict[int, tuple[int, float]] = {}  # on how many items, and the spread of the differences
        self._changed: set[int] = set()

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self.state.debuts, self._answered

    def saved(self) -> Sequence[NDArray[Any]]:
        measured = np.array([(slot, *pair) for slot, pair in self._measured.items()]).reshape(-1, 3)
        return *self.state.scores.saved(), measured

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        self.state.scores.load(saved[:-1])
        self._measured = {int(slot): (int(length), spread) for slot, length, spread in saved[-1].tolist()}

    def copy(self) -> Self:
        twin = super().copy()
        twin.state, twin._answered, twin._measured = self.state.copy(), self._answered.copy(), dict(self._measured)
        twin.refresh()
        return twin

    def admit(self, slot: int, shown: int) -> None:
        self.state.debuts[slot] = shown

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        self._score(slot, [stratum], [to_core(self.scale, value)])
        return self.weigh(NO_RECORDS)

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        scores = self.state.scores
        for slot, values, _, places in results.groups():
            before = scores.known[slot]
            self._score(slot, places.tolist(), to_core(self.scale, values).tolist())
            if not asked:
                count_asked(self.views.problem, self.views.steering, slot, scores.known[slot] - before)
        return ()

    def lose(self, slot: int, stratum: int) -> bool:
        """A failed trial's item is lost to its arm."""
        self._score(slot, [stratum], [LOST])
        return True

    def _score(self, slot: int, places: list[int], values: list[float]) -> None:
        self.state.scores.add(slot, places, values)
        self._changed.add(slot)

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def decide(self) -> Answer:
        answer = super().decide()
        if answer.status != UNDECIDED:
            self._answered[0] = True
        return answer

    def bounds(self) -> tuple[Floats, Floats]:
        return over_items.bounds(self.state, self.problem)

    def means(self) -> Floats:
        scores, arms = self.state.scores, self.problem.arms
        return np.where(scores.known, np.array(scores.sums) / np.maximum(scores.known, 1), math.nan)[:arms]

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        ours, theirs = self.state.scores.paired(first, second)
        both = ~np.isnan(ours + theirs)
        return (float(ours[both].mean()), float(theirs[both].mean())) if both.any() else (math.nan, math.nan)

    def is_certain(self, answer: Answer) -> bool:
        if not self.state.of_the_set or self.state.only_counts:
            return self.state.of_the_set
        twin = self.copy()
        problem, _, proof, state = twin.views
        state.only_counts, twin.proof.labels[:], twin.proof.labelled[:] = True, UNLABELLED, (problem.arms, 0, 0)
        for slot in range(problem.arms):
            self.parts.review(self.test, state, problem, proof, slot)
        is_same = twin.decide() == answer
        return is_same and (not problem.label_all or np.array_equal(twin.proof.labels, self.proof.labels))

    def weigh(self, results: Records) -> Sequence[int]:
        """Bring the tallies up to date with all that was told, whatever the ledger's queues hold back."""
        problem, scores, tally = self.views.problem, self.state.scores, self.views.steering
        slots, has_control = sorted(self._changed), problem.control >= 0
        is_compared = problem.ranks or has_control
        moves_all = is_compared and scores.longest in self._changed
        control_grew = has_control and self._rounded(scores.reached[CONTROL]) > self._measured.get(CONTROL, (1,))[0]
        self._changed.clear()
        for slot in slots:
            known, total, is_new = scores.known[slot], scores.sums[slot], not tally.results[slot]
            tally.heard[0] += is_new and known > 0
            tally.residuals[1] += known - tally.results[slot] - (is_new and known > 0)
            tally.results[slot], tally.failures[slot] = known, scores.lost[slot]
            if known:
                luck = scores.luck(slot) if is_compared else 0.0
                tally.means[slot] = round((total - luck) / known * _GRAIN) / _GRAIN
                variance = self._spread(slot) if has_control else scores.squares[slot] / known - (total / known) ** 2
                self._set_squares(slot, known * max(variance, 0.0))
        if moves_all:
            self._allow_for_luck()
        if control_grew:
            for slot in np.flatnonzero(self.steering.results).tolist():
                self._set_squares(slot, scores.known[slot] * self._spread(slot))
        if problem.ranks:
            tally.is_top[tally.leader[0]] &= problem.wanted > 1
            tally.leader[0] = int(self.steering.means.argmax())
            if problem.wanted == 1:
                tally.is_top[tally.leader[0]] = True
            else:
                keep_top(problem, tally)
        if not self._answered[0] and not problem.ranks:
            self._forget_labels_if_run_out(slots)
        return slots

    def _allow_for_luck(self) -> None:
        """Judge every arm's mean again by how the arm with the longest run found its items."""
        scores, tally, arms = self.state.scores, self.steering, self.problem.arms
        totals, is_heard = np.frombuffer(scores.sums, float, arms) - scores.lucks(arms), tally.heard.item() == arms
        means = np.rint(totals / (tally.results if is_heard else np.maximum(tally.results, 1)) * _GRAIN)
        np.divide(means, _GRAIN, out=tally.means, where=is_heard or tally.results > 0)

    def _set_squares(self, slot: int, squares: float) -> None:
        tally = self.views.steering
        tally.residuals[0] = max(tally.residuals[0] + squares - tally.squares[slot], 0.0)
        tally.squares[slot] = squares

    @staticmethod
    def _rounded(length: int) -> int:
        """Round down to three binary digits."""
        dropped = max(length.bit_length() - 3, 0)
        return length >> dropped << dropped

    def _spread(self, slot: int) -> float:
        """Return the variance of an arm's differences from the control, measured again as its items grow."""
        scores = self.state.scores
        if (length := self._rounded(scores.shared(slot, CONTROL))) < 2:
            return 0.25
        if self._measured.get(slot, (0,))[0] != length:
            ours, theirs = scores.paired(slot, CONTROL, 0, length)
            self._measured[slot] = length, float(np.nan_to_num(ours - theirs).var())
        return self._measured[slot][1]

    def _forget_labels_if_run_out(self, slots: Sequence[int]) -> None:
        """Once all of a claim's items are scored, the count takes the place of what bets had shown."""
        scores, proof, has_control = self.state.scores, self.views.proof, self.problem.control >= 0
        if not self.state.of_the_set or (has_control and scores.known[CONTROL] < scores.items):
            return
        for slot in range(self.problem.arms) if has_control and CONTROL in slots else slots:
            if scores.known[slot] == scores.items and proof.labels[slot] != UNLABELLED:
                proof.labelled[proof.labels[slot]] -= 1
                proof.labelled[UNLABELLED] += 1
                proof.labels[slot] = UNLABELLED
