"""The engine of a study on a set of items. It hands out the items, and weighs each result as soon as it is told."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from goodarm.core.answers import NO_ARM, UNDECIDED, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group
from goodarm.core.problem import CONTROL, to_core
from goodarm.core.tally import count_trials, keep_top
from goodarm.designs.items import Items
from goodarm.designs.scores import LOST
from goodarm.methods.paired import Paired, Progress
from goodarm.question import Question
from goodarm.evidence import over_items
from goodarm.study.engine import Engine
from goodarm.study.ledger import DROPPED, FAILED, PENDING, RECORDED, TOLD, Ledger

_SHARED = ("means", "results", "squares", "heard", "residuals", "leader", "is_top")  # by the two tallies
_GRAIN = 1e12  # means are rounded, so that the order of a sum cannot break a tie


class ItemEngine(Engine):
    """The bets follow each arm's unbroken run of items, so no order of arrival can bias them.

    All that steers is a function of the ledger and the labels. So a snapshot needs no more than those.
    """

    rule_state: over_items.Weighing

    def __init__(self, question: Question, names: Sequence[str], seed: int) -> None:
        assert isinstance(question.design, Items)
        self._design, self._order = question.design, question.design.order(seed)
        self._places = np.argsort(self._order)
        super().__init__(question, names, seed)

    def _set_up(self, question: Question, names: Sequence[str], order: Ints) -> None:
        super()._set_up(question, names, order)
        self.proof = self.proof._replace(**{name: getattr(self.steering, name) for name in _SHARED})
        self.rule_state = over_items.Weighing(self.problem, question.priors, self._design)
        self._shown = np.zeros(1, np.int64)  # how much of the order has been given away
        self._fronts = np.zeros(self.problem.max_arms, np.int64)
        self._measured: dict[int, tuple[int, float]] = {}  # on how many items, and the spread of the differences
        self._pending: set[tuple[int, int]] = set()
        self._issued: deque[int] = deque()
        self._changed: set[int] = set()
        self._has_answer = False

    def widen(self, question: Question, names: Sequence[str]) -> None:
        kept = self.rule_state, self._fronts, self._measured, self._pending
        super().widen(question, names)
        self.rule_state, self._fronts, self._measured, self._pending = kept
        self.refresh()

    def admit(self, arm: int) -> None:
        slot = self.slots[arm] if arm < len(self.slots) else self.problem.arms + arm - len(self.slots)
        if slot != NO_ARM:
            self.rule_state.debuts[slot] = self._shown[0]

    def evidence(self) -> tuple[object, ...]:
        return *super().evidence(), self.rule_state.debuts, self._shown

    def refresh(self) -> None:
        super().refresh()
        self._choice: int | None = None
        self._is_paired = isinstance(self.method, Paired)
        if self._is_paired:
            has_beaten = partial(self.proven_test(), tolerance=self.problem.tolerance)
            progress = Progress(self._fronts[: self.problem.arms], self._pending, has_beaten, {})
            self._for_method = progress, self.problem, self.steering

    def copy(self) -> Self:
        twin = super().copy()
        twin._fronts, twin._pending, twin._issued = self._fronts.copy(), set(self._pending), deque()
        twin.refresh()
        return twin

    def _copied_rule_state(self) -> over_items.Weighing:
        return self.rule_state.copy()

    def restore(self, ledger: Ledger, answer: Answer) -> None:
        arms, statuses, values, _, _, strata, _ = map(np.array, ledger.columns)
        scaled = np.where(np.isin(statuses, (TOLD, RECORDED)), to_core(self.scale, values), LOST)
        lost = (statuses == FAILED) | ((statuses == DROPPED) & (np.array(ledger.indices) >= 0))
        rows = np.flatnonzero(~np.isnan(scaled) | lost)
        rows = rows[np.argsort(arms[rows], kind="stable")]
        for own in np.split(rows, np.flatnonzero(np.diff(arms[rows])) + 1) if len(rows) else ():
            if (slot := self.slots[arms[own[0]]]) != NO_ARM:
                self.rule_state.scores.add(slot, self._places[strata[own]].tolist(), scaled[own].tolist())
        for row in np.flatnonzero(statuses == PENDING).tolist():
            if (slot := self.slots[arms[row]]) != NO_ARM:
                self._pending.add((slot, int(self._places[strata[row]])))
        for slot in range(self.problem.arms):
            self._advance(slot)
        self._has_answer = answer.status != UNDECIDED

    def proven_test(self) -> Callable[..., Any]:
        return partial(self.parts.proven_rule.test, self.rule_state, self._problem, self._proof)

    def bounds(self) -> tuple[Floats, Floats]:
        return over_items.bounds(self.rule_state, self.problem)

    def means(self) -> Floats:
        scores, arms = self.rule_state.scores, self.problem.arms
        return np.where(scores.known, np.array(scores.sums) / np.maximum(scores.known, 1), math.nan)[:arms]

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        ours, theirs = self.rule_state.scores.paired(first, second)
        both = ~np.isnan(ours + theirs)
        return (float(ours[both].mean()), float(theirs[both].mean())) if both.any() else (math.nan, math.nan)

    def is_taken(self, arm: int, item: int) -> bool:
        slot, place = self.slots[arm], int(self._places[item])
        return slot != NO_ARM and ((slot, place) in self._pending or self.rule_state.scores.has(slot, place))

    def is_certain(self, answer: Answer) -> bool:
        if not self.rule_state.of_the_set or self.rule_state.only_counts:
            return self.rule_state.of_the_set
        twin = self.copy()
        twin.rule_state.only_counts, twin._changed = True, set(range(self.problem.arms))
        twin.proof.labels[:], twin.proof.labelled[:] = UNLABELLED, 0
        twin.proof.labelled[UNLABELLED] = self.proof.labelled.sum()
        if self.problem.control >= 0:
            twin.proof.labels[CONTROL] = self.proof.labels[CONTROL]
        is_same = twin.look([]) == answer
        return is_same and (not self.problem.label_all or np.array_equal(twin.proof.labels, self.proof.labels))

    @property
    def is_exhausted(self) -> bool:
        if self._is_paired and not self._pending:
            return self.choose() == WAIT
        return not self.steering.eligible.any()

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def choose(self, batch: Sequence[int] = (), size: int = 1) -> int:
        """After a verdict nothing is of use, and the arm that is furthest behind goes on."""
        if self._choice is None or not self._is_paired:
            self._choice = super().choose()
            if self._choice == WAIT and self._has_answer and self.steering.eligible.any():
                self._choice = self.arm_of(int(self._fronts[: self.problem.arms].argmin()))
        return self._choice

    def count(self, arm: int) -> None:
        place = self._fronts.item(self.slots[arm])
        self._issued.append(self._order.item(place))
        self._show(place)
        self._take(self.slots[arm], place)

    def recount(self, arm: int, stratum: int) -> None:
        if not self._is_paired:
            self.choose()
        self._show(place := self._places.item(stratum))
        if (slot := self.slots[arm]) != NO_ARM and not self.is_taken(arm, stratum):
            self._take(slot, place)

    def _show(self, place: int) -> None:
        if place >= self._shown.item():
            self._shown[0] = place + 1

    def stratum(self, index: int, batch: int) -> int:
        return self._issued.popleft()

    def _take(self, slot: int, place: int) -> None:
        self._pending.add((slot, place))
        count_trials(self._steering, slot, 1)
        self._advance(slot)
        self._unseen = slot

    def _advance(self, slot: int) -> None:
        """Move an arm's front to its first item that is neither settled nor pending."""
        scores = self.rule_state.scores
        place = max(self._fronts.item(slot), scores.reached[slot])
        while (slot, place) in self._pending or scores.has(slot, place):
            place += 1
        self._fronts[slot], self._steering.eligible[slot], self._choice = place, place < scores.items, None

    def withdraw(self, arm: int, stratum: int, *, failed: bool) -> None:
        """A failed trial's item is lost to its arm. A cancelled one's is asked for again."""
        if (slot := self.slots[arm]) == NO_ARM:
            return
        place = int(self._places[stratum])
        if failed:
            self._score(slot, [place], [LOST])
        elif (slot, place) in self._pending:
            self._pending.remove((slot, place))
            count_trials(self._steering, slot, -1)
            self._fronts[slot], self._steering.tried[0] = min(self._fronts[slot], place), 0
            self._advance(slot)
            self._observe(slot)

    def steer(self, groups: Iterable[Group], *, asked: bool) -> None:
        for arm, values, _, strata in groups:
            if (slot := self.slots[arm]) == NO_ARM:
                continue
            if len(values) == 1:
                self._score(slot, [self._places.item(strata[0])], [to_core(self.scale, float(values[0]))])
            else:
                self._score(slot, self._places[strata].tolist(), to_core(self.scale, values).tolist())

    def _score(self, slot: int, places: list[int], values: list[float]) -> None:
        scores, pending = self.rule_state.scores, len(self._pending)
        before = scores.known[slot] + scores.lost[slot]
        scores.add(slot, places, values)
        for place in places if pending else ():
            self._pending.discard((slot, place))
        if unasked := scores.known[slot] + scores.lost[slot] - before - (pending - len(self._pending)):
            count_trials(self._steering, slot, unasked)
            self._advance(slot)
        self._changed.add(slot)
        self._choice = None

    def look(self, groups: Sequence[Group]) -> Answer:
        answer = super().look(groups)
        self._has_answer |= answer.status != UNDECIDED
        self._choice = None
        return answer

    def _weigh(self, groups: Sequence[Group]) -> list[int]:
        """Bring the tallies up to date with all that was told, whatever the ledger's queues hold back."""
        problem, scores, tally = self._problem, self.rule_state.scores, self._steering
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
        for slot in slots:
            self._observe(slot)
        if not self._has_answer and not problem.ranks:
            self._forget_labels_if_run_out(slots)
        return slots

    def _allow_for_luck(self) -> None:
        """Judge every arm's mean again by how the arm with the longest run found its items."""
        scores, tally, arms = self.rule_state.scores, self.steering, self.problem.arms
        totals, is_heard = np.frombuffer(scores.sums, float, arms) - scores.lucks(arms), tally.heard.item() == arms
        means = np.rint(totals / (tally.results if is_heard else np.maximum(tally.results, 1)) * _GRAIN)
        np.divide(means, _GRAIN, out=tally.means, where=is_heard or tally.results > 0)

    def _set_squares(self, slot: int, squares: float) -> None:
        tally = self._steering
        tally.residuals[0] = max(tally.residuals[0] + squares - tally.squares[slot], 0.0)
        tally.squares[slot] = squares

    @staticmethod
    def _rounded(length: int) -> int:
        """Round down to three binary digits."""
        dropped = max(length.bit_length() - 3, 0)
        return length >> dropped << dropped

    def _spread(self, slot: int) -> float:
        """Return the variance of an arm's differences from the control, measured again as its items grow."""
        scores = self.rule_state.scores
        if (length := self._rounded(scores.shared(slot, CONTROL))) < 2:
            return 0.25
        if self._measured.get(slot, (0,))[0] != length:
            ours, theirs = scores.paired(slot, CONTROL, 0, length)
            self._measured[slot] = length, float(np.nan_to_num(ours - theirs).var())
        return self._measured[slot][1]

    def _forget_labels_if_run_out(self, slots: Sequence[int]) -> None:
        """Once all of a claim's items are scored, the count takes the place of what bets had shown."""
        scores, proof, has_control = self.rule_state.scores, self._proof, self.problem.control >= 0
        if not self.rule_state.of_the_set or (has_control and scores.known[CONTROL] < scores.items):
            return
        for slot in range(self.problem.arms) if has_control and CONTROL in slots else slots:
            if scores.known[slot] == scores.items and proof.labels[slot] != UNLABELLED:
                proof.labelled[proof.labels[slot]] -= 1
                proof.labelled[UNLABELLED] += 1
                proof.labels[slot] = UNLABELLED
