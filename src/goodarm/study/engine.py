"""The rules' arrays for one live study. Arms are in the user's order outside, and in the seeded order inside."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np

from goodarm.core.groups import Group
from goodarm.core.problem import CROWDED, NO_ARM, UNLABELLED, WAIT, Floats, Ints, generators, shuffle, to_core
from goodarm.core.states import arrays_of, viewed, with_arrays
from goodarm.core.tally import Tally, add_result, add_results, count_trials, new_tally
from goodarm.methods.base import impossible_choice
from goodarm.methods.registry import is_built_in
from goodarm.question import Question

_WHOLE = (int, np.integer)


class Engine:
    """A steering tally for the method, which sees every trial at once, and a proof tally for the stopping rule."""

    def __init__(self, question: Question, names: Sequence[str], seed: int) -> None:
        self.rng, _ = generators(seed)
        self._rng_state: Sequence[int] = ()
        order = np.zeros(len(names), np.int64)
        shuffle(order, self.rng)
        self._set_up(question, names, order)
        self.restart_method(question)

    def _set_up(self, question: Question, names: Sequence[str], order: Ints) -> None:
        self.question, self.scale, self.parts = question, question.scale, question.parts
        self.problem = question.problem(names, order)
        self.slots: list[int] = np.argsort(order).tolist()
        self.proof = new_tally(len(names), question.priors.points if self.problem.bounded else 0)
        self.steering = new_tally(len(names))._replace(labels=self.proof.labels, labelled=self.proof.labelled)
        self.rule_state = self.parts.rule.start(self.problem, question.priors)
        # Failed trials stay counted until their arm has a result, or an arm that always fails would take every trial.
        self.failures = np.zeros(len(names), np.int64)
        self._unseen = NO_ARM

    def restart_method(self, question: Question) -> None:
        """Start the method afresh on the tally so far, after the arms or the budget have changed."""
        self.question, self.method = question, question.method
        self.problem = self.problem._replace(budget=question.budget or 0)
        self.method_state = self.method.start(self.problem)
        self.refresh()
        for slot in np.flatnonzero(self.steering.counts).tolist():
            self._observe(slot)

    def widen(self, names: Sequence[str]) -> None:
        """Make room for arms that were added at the end. All evidence is kept."""
        old, known = copy.copy(self), self.problem.arms
        self._set_up(self.question, names, np.concatenate((self.problem.positions, np.arange(known, len(names)))))
        for before, after in zip(arrays_of(old.evidence()), arrays_of(self.evidence()), strict=True):
            after[: len(before)] = before
        self.proof.labelled[UNLABELLED] += len(names) - known
        self.restart_method(self.question)

    def evidence(self) -> tuple[object, ...]:
        """Return every array but the method's. Where one has an entry for each arm, that is its first axis."""
        return self.proof, self.steering, self.rule_state, self.failures

    def refresh(self) -> None:
        """Derive the shortcuts, after arrays were replaced or filled from outside."""
        parts = self.problem, self.steering, self.proof, self.rule_state
        self._problem, self._steering, self._proof, self._rule_state = (cast(Any, viewed(part)) for part in parts)
        self._for_method = viewed(self.method_state), self._problem, self._steering
        if not is_built_in(self.method):  # a user's method is promised NumPy arrays
            self._for_method = self.method_state, self.problem, self.steering
        self._unheard = int(np.count_nonzero(self.steering.results == 0))
        self._untried = 0  # every arm before this one has been tried

    def copy(self) -> "Engine":
        """Return an engine that later results leave alone."""
        twin = copy.copy(self)
        twin.proof, twin.steering, twin.method_state = with_arrays(
            (self.proof, self.steering, self.method_state), np.copy
        )
        twin.rule_state = None
        twin.refresh()
        twin.catch_up()
        twin.rng = np.random.Generator(np.random.PCG64(0))
        twin.rng.bit_generator.state = self.rng.bit_generator.state
        return twin

    @property
    def rng_state(self) -> Sequence[int]:
        """Where the method's generator stands, as numbers for the log."""
        if self.method.draws or not self._rng_state:
            state = self.rng.bit_generator.state
            self._rng_state = state["state"]["state"], state["has_uint32"], state["uinteger"]
        return self._rng_state

    @rng_state.setter
    def rng_state(self, numbers: Sequence[int]) -> None:
        self._rng_state = numbers
        state = dict(self.rng.bit_generator.state)
        state["state"]["state"], state["has_uint32"], state["uinteger"] = numbers
        self.rng.bit_generator.state = state

    def arm_of(self, slot: int) -> int:
        """Return the user's number for an arm of the rules. Answers that are no arm pass through."""
        return int(self._problem.positions[slot]) if slot >= 0 else slot

    def choose(self) -> int:
        """Return the arm to try next, or WAIT."""
        self.catch_up()
        problem, steering = self._problem, self._steering
        slot = self._opening() if self._unheard else NO_ARM
        if slot != NO_ARM:
            return self.arm_of(slot)
        if problem.arms == 1 or steering.labelled[UNLABELLED] == 0:
            return self.arm_of(int(self.steering.counts.argmin()))
        while (slot := self.method.choose(*self._for_method, self.rng)) == CROWDED:
            self.method_state = self.method.grow(self.method_state)
            self.refresh()
        if not isinstance(slot, _WHOLE) or not (0 <= slot < problem.arms or slot == WAIT):
            raise impossible_choice(self.method, self.problem)
        if slot == WAIT and self._unheard:
            # Nothing will come of waiting for an arm whose trials have all failed.
            idle = np.flatnonzero((self.steering.results == 0) & (self.steering.counts == self.failures))
            slot = idle[0] if len(idle) else WAIT
        return self.arm_of(int(slot))

    def _opening(self) -> int:
        """Try each arm once, and give an arm that has no result yet its even share of all trials, and of a batch."""
        counts, arms = self.steering.counts, self.problem.arms
        while self._untried < arms and counts[self._untried] > 0:
            self._untried += 1
        if self._untried < arms:
            return self._untried
        if self.method.waits:
            return NO_ARM
        results, total = self.steering.results, self.steering.total[0]
        unheard = np.flatnonzero(results == 0)
        pending = counts[unheard] - self.failures[unheard]
        all_pending = total - results.sum() - self.failures[unheard].sum()
        due = unheard[(counts[unheard] * arms <= total) & (pending * arms <= all_pending)]
        return int(due[counts[due].argmin()]) if len(due) else NO_ARM

    def count(self, arm: int) -> None:
        """Count a trial that was asked for, right after `choose`."""
        self._unseen = self.slots[arm]
        count_trials(self._steering, self._unseen, 1)

    def catch_up(self) -> None:
        """Show the method the last trial counted. That is put off, since its result often comes first and does it."""
        if self._unseen != NO_ARM:
            self._observe(self._unseen)

    def withdraw(self, arm: int, *, failed: bool) -> None:
        """Take back a trial that will have no result."""
        slot = self.slots[arm]
        if failed and self._steering.results[slot] == 0:
            self.failures[slot] += 1
            return
        count_trials(self._steering, slot, -1)
        self._untried = min(self._untried, slot)
        self._observe(slot)

    def steer(self, groups: Iterable[Group], *, asked: bool) -> None:
        """Show results to the method."""
        steering = self._steering
        for arm, values, times in groups:
            slot = self.slots[arm]
            if steering.results[slot] == 0:
                self._unheard -= 1
                count_trials(steering, slot, -int(self.failures[slot]))
            added = self._add(steering, slot, values, times)
            if not asked:
                count_trials(steering, slot, added)
            self._observe(slot)

    def look(self, groups: Sequence[Group]) -> int:
        """Weigh results as one look. Return the verdict that the evidence gives now."""
        test, (review, decide), proof = self.parts.rule.test, self.parts.look, self._proof
        for arm, values, times in groups:
            slot = self.slots[arm]
            count_trials(proof, slot, self._add(proof, slot, values, times))
        for arm, _, _ in groups:
            slot = self.slots[arm]
            label = proof.labels[slot]
            review(test, self._rule_state, self._problem, proof, slot)
            if proof.labels[slot] != label:
                self._observe(slot)
        return self.arm_of(decide(test, self._rule_state, self._problem, proof))

    def _add(self, tally: Tally, slot: int, values: Floats, times: Ints) -> int:
        """Add an arm's results to a tally, and return their number. One result takes the simulator's very steps."""
        if len(values) == 1 and times[0] == 1:
            value = to_core(self.scale, float(values[0]))
            add_result(self._problem, tally, slot, value)
            if tally is self._proof:
                self.parts.rule.observe(self._rule_state, slot, value)
            return 1
        scaled, times = to_core(self.scale, np.asarray(values)), np.asarray(times)
        add_results(self._problem, tally, slot, scaled, times)
        if tally is self._proof:
            self.parts.rule.observe_many(self.rule_state, slot, scaled, times)
        return int(times.sum())

    def _observe(self, slot: int) -> None:
        if slot == self._unseen:
            self._unseen = NO_ARM
        self.method.observe(*self._for_method, slot)
