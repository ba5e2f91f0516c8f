"""One live study's method, schedule and evidence. Arms are in the user's order outside, and in slots inside."""

import copy
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import CROWDED, NO_ARM, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.core.seeds import generators, shuffle
from goodarm.core.states import arrays_of, copied, viewed, with_arrays
from goodarm.core.step import count_asked, next_arm, observe_tried, review_arm
from goodarm.evidence.base import Evidence
from goodarm.methods.base import impossible_choice
from goodarm.methods.registry import is_built_in
from goodarm.question import Question

_WHOLE = (int, np.integer)


class Engine:
    """Chooses trials, takes results and judges, for every design. A retired arm has no slot, and its trials pass by."""

    def __init__(self, question: Question, names: Sequence[str], seed: int) -> None:
        self.rng, self._seed = generators(seed)[0], seed
        self._rng_state: Sequence[int] = ()
        self._has_answer = np.zeros(1, bool)
        order = np.zeros(len(names), np.int64)
        control = question.control_name
        shuffle(order, self.rng, -1 if control is None else names.index(control))
        self._set_up(question, names, order)
        self.restart_method(question)

    def _set_up(self, question: Question, names: Sequence[str], order: Ints) -> None:
        self.problem = problem = question.problem(names, order)
        self._slots = np.full(len(names), NO_ARM)
        self._slots[order] = np.arange(len(order))
        self.slots: list[int] = self._slots.tolist()
        self._arms: list[int] = order.tolist()
        self.schedule = question.design.schedule(problem, self._seed)
        self._unseen = NO_ARM
        self._set_up_evidence(question, names)
        for evidence in self._all:
            evidence.meet([names[arm] for arm in self._arms], self.schedule)

    def _set_up_evidence(self, question: Question, names: Sequence[str]) -> None:
        self.evidence = question.evidence(question.metric, question.parts, self.problem)

    @property
    def _all(self) -> list[Evidence]:
        """All its evidence, the goal's first."""
        return [self.evidence]

    @property
    def labels(self) -> Ints:
        """Each slot's label."""
        return self.evidence.proof.labels

    def metrics(self) -> list["Engine"]:
        """Return the engine as the goal and each guard see it, to be read only."""
        return [self]

    def _method_problem(self) -> Problem:
        return self.problem

    def restart_method(self, question: Question) -> None:
        """Start the method afresh on the tally so far, after the arms or the budget have changed."""
        self.question, self.method = question, question.steering(self.problem)
        self.problem = self.problem._replace(budget=question.budget or 0)
        self.evidence.problem = self.evidence.problem._replace(budget=self.problem.budget)
        self.method_state = self.method.start(self._method_problem())
        self._refresh()
        observe_tried(self._notify, None, self._problem, self._steering)

    def leave_out(self, question: Question, names: Sequence[str], retired: Collection[int]) -> None:
        """Start afresh with all these arms but the retired ones, before any trial."""
        order = [*self._arms, *range(len(self.slots), len(names))]
        self._set_up(question, names, np.array([arm for arm in order if arm not in retired]))
        self.restart_method(question)

    def widen(self, question: Question, names: Sequence[str]) -> None:
        """Make room for arms that were added at the end. All evidence is kept."""
        schedule, earlier, known = self.schedule, self._all, len(self.slots)
        self._set_up(question, names, np.concatenate((self.problem.positions, np.arange(known, len(names)))))
        for old, new in zip(earlier, self._all, strict=True):
            for before, after in zip(arrays_of(old.arrays), arrays_of(new.arrays), strict=True):
                after[: len(before)] = before
            new.proof.labelled[UNLABELLED] += len(names) - known
            new.load(old.saved())
        self.schedule.load(schedule.saved())
        self.restart_method(question)

    def admit(self, arm: int) -> None:
        """Take note of the moment at which an arm is added. There may be no room for it yet."""
        slot = self.slots[arm] if arm < len(self.slots) else self.problem.arms + arm - len(self.slots)
        for evidence in self._all if slot != NO_ARM else ():
            evidence.admit(slot, self.schedule.shown)

    def _refresh(self) -> None:
        self.evidence.refresh()
        self._problem, self._steering, _, _ = self.evidence.views
        state = self.method.seeing(self.method_state, self.schedule.fronts, type(self.evidence).proves, self.evidence)
        self._for_method = viewed(state), self._problem, self._steering
        if not is_built_in(self.question.method):  # a user's method is promised NumPy arrays
            self._for_method = state, self.problem, self.evidence.steering
        self._choice: int | None = None

    def copy(self) -> Self:
        """Return an engine that later results leave alone."""
        twin = copy.copy(self)
        twin.schedule = self.schedule.copy()
        twin._copy_evidence()
        twin.method_state, twin._has_answer = copied((self.method_state, self._has_answer))
        twin._refresh()
        twin._catch_up()
        twin.rng = np.random.Generator(np.random.PCG64(0))
        twin.rng.bit_generator.state = self.rng.bit_generator.state
        return twin

    def _copy_evidence(self) -> None:
        self.evidence = self.evidence.copy()

    def saved(self) -> list[NDArray[Any]]:
        """Return all its arrays, for `load`. That changes nothing, not even when the method sees the last trial."""
        fixed = self.evidence.arrays, self._has_answer, self.method_state
        growing = self.schedule.saved(), self.evidence.saved()
        numbers = np.frombuffer(
            json.dumps([self.rng_state, self._unseen, *map(len, growing)]).encode(), np.uint8
        )  # 128 bits
        return [*arrays_of(fixed), numbers, *growing[0], *growing[1]]

    def load(self, saved: Iterator[NDArray[Any]]) -> None:
        """Take over what an engine of the same question and arms has saved."""
        for array in arrays_of((self.evidence.arrays, self._has_answer)):
            array[...] = next(saved)
        self.method_state = with_arrays(self.method_state, lambda _: next(saved))
        self.rng_state, self._unseen, *counts = json.loads(next(saved).tobytes())
        for load, count in zip((self.schedule.load, self.evidence.load), counts, strict=True):
            load([next(saved) for _ in range(count)])
        self._refresh()

    @property
    def rng_state(self) -> Sequence[int]:
        """Where the method's generator stands, as numbers for the log."""
        if self.method.draws or not self._rng_state:
            state = self.rng.bit_generator.state
            self._rng_state = state["state"]["state"], state["has_uint32"], state["uinteger"]
        return self._rng_state

    @rng_state.setter
    def rng_state(self, numbers: Sequence[int]) -> None:
        if numbers == self._rng_state and not self.method.draws:
            return
        self._rng_state = numbers
        state = dict(self.rng.bit_generator.state)
        state["state"]["state"], state["has_uint32"], state["uinteger"] = numbers
        self.rng.bit_generator.state = state

    def arm_of(self, slot: int) -> int:
        """Return the user's number for an arm of the rules. Answers that are no arm pass through."""
        return self._arms[slot] if slot >= 0 else slot

    def recommend(self) -> int:
        """Return the slot of the method's best guess, or NO_ARM."""
        self._catch_up()
        return int(self.method.recommend(self.method_state, self.problem, self.evidence.steering))

    @property
    def is_exhausted(self) -> bool:
        """Whether the design has no trial left that could be of use."""
        tally = self.evidence.steering
        if self.method.frugal and tally.total[0] == tally.results.sum() + tally.failures.sum():
            return self.choose() == WAIT
        return not tally.eligible.any()

    def choose(self, batch: Sequence[int] = (), size: int = 1) -> int:
        """Return the arm to try next, or WAIT. It joins those of a `batch` that is to have that size."""
        if (slot := self._choice) is None:
            self._catch_up()
            slot = self._pick(batch, size)
            if self.method.frugal:
                tally = self.evidence.steering
                if slot == WAIT and self._has_answer[0] and tally.eligible.any():  # no trial is of use after a verdict
                    slot = self.schedule.furthest_behind(tally)
                self._choice = slot
        return self._arms[slot] if slot >= 0 else slot

    def _pick(self, batch: Sequence[int], size: int) -> int:
        if (layout := self.question.design.layout) is None:
            slot = next_arm(self._ask_method, *self._for_method, self.rng, self.method.waits)
        else:
            block = [self.slots[arm] for arm in batch], size, np.empty(self.problem.arms, np.int64)
            slot = layout((self._ask_method, self._notify), *self._for_method, self.rng, block)
        if slot != CROWDED:
            return slot
        self.method_state = self.method.grow(self.method_state)
        self._refresh()
        return self._pick(batch, size)

    def _ask_method(self, *arguments: Any) -> int:
        slot = self.method.choose(*arguments)
        if not isinstance(slot, _WHOLE) or not (0 <= slot < self.problem.arms or slot in (WAIT, CROWDED)):
            raise impossible_choice(self.method, self.problem)
        return int(slot)

    def open(self, arm: int, batch: int) -> int:
        """Count a trial that was asked for, right after `choose`, and return its stratum."""
        slot = self.slots[arm]
        stratum = self.schedule.open(slot, self._steering.counts[slot], batch)
        self._count(slot)
        return stratum

    def reopen(self, arm: int, stratum: int) -> None:
        """Count a trial that was chosen earlier. The method chooses again, only to move its own counters."""
        if not self.method.frugal or self._steering.total[0] < self.problem.modelled:
            self.choose((arm,))
        if self.schedule.reopen(slot := self.slots[arm], stratum) and slot != NO_ARM:
            self._count(slot)

    def _count(self, slot: int) -> None:
        if self.problem.reserve:
            self.evidence.stake(slot)
        count_asked(self._problem, self._steering, slot, 1)
        self._unseen, self._choice = slot, None

    def _catch_up(self) -> None:
        """Show the method the last trial counted. That is put off, since its result often comes first and does it."""
        if self._unseen != NO_ARM:
            self._observe(self._unseen)

    def withdraw(self, arm: int, stratum: int, *, failed: bool) -> None:
        """Take back a trial that will have no result."""
        slot, self._choice = self.slots[arm], None
        if slot == NO_ARM or (failed and self.evidence.lose(slot, self.schedule.places(slot, stratum))):
            return
        count_asked(self._problem, self._steering, slot, -self.schedule.free(slot, stratum))
        self._steering.tried[0] = min(self._steering.tried[0], slot)
        self._observe(slot)

    def steer(self, results: Records, *, asked: bool) -> None:
        """Show results to the method."""
        results, self._choice = self._in_slots(results), None
        if not asked:
            self.schedule.record(results)
        for slot in self.evidence.steer(self._placed(results), asked=asked):
            self._observe(slot)

    def look(self, results: Records) -> Answer:
        """Weigh results as one look. Return the answer that the evidence gives now."""
        return self._judge(self.evidence.weigh(self._placed(self._in_slots(results))), self.evidence.moves_late)

    def take(self, arm: int, value: float, stratum: int, columns: Mapping[str, float]) -> Answer:
        """Do as `steer` and `look` for one trial's result."""
        if (slot := self.slots[arm]) == NO_ARM:
            return self._judge(())
        return self._judge(self.evidence.take(slot, value, self.schedule.places(slot, stratum), columns))

    def look_again(self) -> Answer:
        """Forget what earlier looks proved, and return the answer that all the results give now."""
        return self._judge(self._forget(self.evidence))

    def _forget(self, evidence: Evidence) -> list[int]:
        """Take back all labels and wins, and return the slots that have results."""
        proof = evidence.proof
        proof.labels[:], proof.beaten_by[:], proof.reviewed[0] = UNLABELLED, NO_ARM, -1
        proof.labelled[:] = self.problem.arms, 0, 0
        return list(np.flatnonzero(proof.results).tolist())

    def _in_slots(self, results: Records) -> Records:
        results = results._replace(arms=self._slots[results.arms])
        return results if len(self._arms) == len(self.slots) else results.only(results.arms != NO_ARM)

    def _placed(self, results: Records) -> Records:
        return results._replace(strata=self.schedule.places(results.arms, results.strata))

    def _judge(self, slots: Sequence[int], moved: bool = True) -> Answer:
        evidence, self._choice = self.evidence, None
        problem, steering, proof, state = evidence.views
        if evidence.moves_all and slots:
            observe_tried(self._notify, None, problem, steering)
        review, test = evidence.parts.review, evidence.test
        for slot in slots:
            review_arm(self._notify, None, steering, review, test, state, problem, proof, slot, moved)
        if not (answer := evidence.decide()).status:
            return answer
        self._has_answer[0] = True
        return Answer(answer.status, tuple(map(self.arm_of, answer.arms)))

    def _notify(self, method: None, problem: object, tally: object, slot: int) -> None:
        if slot == self._unseen:
            self._unseen = NO_ARM
        self.method.observe(*self._for_method, slot)

    def _observe(self, slot: int) -> None:
        self._notify(None, None, None, slot)
