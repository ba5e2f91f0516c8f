"""The rules' arrays for one live study. Arms are in the user's order outside, and in the seeded order inside."""

import copy
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Self, cast

import numpy as np

from goodarm.core.answers import CROWDED, FOUND, NO_ARM, UNDECIDED, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group
from goodarm.core.problem import to_core
from goodarm.core.seeds import generators, shuffle
from goodarm.core.states import arrays_of, viewed, with_arrays
from goodarm.core.step import count_asked, next_arm
from goodarm.core.tally import Tally, add_result, add_results, count_trials, new_tally
from goodarm.goals.base import ONE_ARM, Shortcuts
from goodarm.methods.base import impossible_choice
from goodarm.methods.registry import is_built_in
from goodarm.question import Question
from goodarm.evidence.bets import FROM_HISTOGRAMS
from goodarm.evidence.bounds import KnownBounds, mean_bounds
from goodarm.evidence.summaries import Summaries, as_bets_see, with_summaries
from goodarm.study.ledger import Ledger

_WHOLE = (int, np.integer)
_NO_ANSWER = Answer()


class Engine:
    """A steering tally for the method, which sees every trial at once, and a proof tally for the stopping rule.

    A retired arm has no slot among the rules' arms, and its trials pass them by.
    """

    def __init__(self, question: Question, names: Sequence[str], seed: int) -> None:
        self.rng, _ = generators(seed)
        self._rng_state: Sequence[int] = ()
        order = np.zeros(len(names), np.int64)
        control = question.goal.control_name
        shuffle(order, self.rng, -1 if control is None else names.index(control))
        self._set_up(question, names, order)
        self.restart_method(question)

    def _set_up(self, question: Question, names: Sequence[str], order: Ints) -> None:
        self.question, self.scale, self.parts = question, question.scale, question.parts
        self.problem = question.problem(names, order)
        slots, wanted = np.full(len(names), NO_ARM), self.problem.wanted
        slots[order] = np.arange(len(order))
        self.slots: list[int] = slots.tolist()
        self.proof = new_tally(len(order), question.priors.points if self.problem.bounded else 0, wanted)
        self.steering = new_tally(len(order), 0, wanted)._replace(
            labels=self.proof.labels,
            labelled=self.proof.labelled,
            beaten_by=self.proof.beaten_by,
            rival=self.proof.rival,
        )
        self.rule_state = self.parts.rule.start(self.problem, question.priors)
        self.summaries = np.zeros((len(order), 3))  # the sums of the bounded results that no histogram can hold
        self._known_bounds = KnownBounds()  # copies share these two
        self._known_comparisons: dict[Hashable, list[float]] = {}
        self._unseen = NO_ARM

    def restart_method(self, question: Question) -> None:
        """Start the method afresh on the tally so far, after the arms or the budget have changed."""
        self.question, self.method = question, question.method
        self.problem = self.problem._replace(budget=question.budget or 0)
        self.method_state = self.method.start(self.problem)
        self.refresh()
        for slot in np.flatnonzero(self.steering.counts).tolist():
            self._observe(slot)

    def leave_out(self, question: Question, names: Sequence[str], retired: Collection[int]) -> None:
        """Start afresh with all these arms but the retired ones, before any trial."""
        order = [*self.problem.positions.tolist(), *range(len(self.slots), len(names))]
        self._set_up(question, names, np.array([arm for arm in order if arm not in retired]))
        self.restart_method(question)

    def widen(self, question: Question, names: Sequence[str]) -> None:
        """Make room for arms that were added at the end. All evidence is kept."""
        old, known = copy.copy(self), len(self.slots)
        self._set_up(question, names, np.concatenate((self.problem.positions, np.arange(known, len(names)))))
        for before, after in zip(arrays_of(old.evidence()), arrays_of(self.evidence()), strict=True):
            after[: len(before)] = before
        self.proof.labelled[UNLABELLED] += len(names) - known
        self.restart_method(question)

    def admit(self, arm: int) -> None:
        """Take note of the moment at which an arm is added. There may be no room for it yet."""

    def evidence(self) -> tuple[object, ...]:
        """Return every array but the method's. Where one has an entry for each arm, that is its first axis."""
        return self.proof, self.steering, self.rule_state, self.summaries

    def refresh(self) -> None:
        """Derive the shortcuts, after arrays were replaced or filled from outside."""
        parts = self.problem, self.steering, self.proof, self.rule_state
        self._problem, self._steering, self._proof, self._rule_state = (cast(Any, viewed(part)) for part in parts)
        self._for_method = viewed(self.method_state), self._problem, self._steering
        self._has_summaries = bool(self.summaries.any())
        if not is_built_in(self.method):  # a user's method is promised NumPy arrays
            self._for_method = self.method_state, self.problem, self.steering

    def copy(self) -> Self:
        """Return an engine that later results leave alone."""
        twin = copy.copy(self)
        twin.proof, twin.steering, twin.method_state = with_arrays(
            (self.proof, self.steering, self.method_state), np.copy
        )
        twin.rule_state, twin.summaries = self._copied_rule_state(), self.summaries.copy()
        twin.refresh()
        twin.catch_up()
        twin.rng = np.random.Generator(np.random.PCG64(0))
        twin.rng.bit_generator.state = self.rng.bit_generator.state
        return twin

    def _copied_rule_state(self) -> Any:
        """Return what a copy needs of the rule's state. But for stakes, the tally holds all the evidence."""
        return with_arrays(self.rule_state, np.copy) if self.parts.rule.due else None

    def restore(self, ledger: Ledger, answer: Answer) -> None:
        """Rebuild what a snapshot's arrays do not hold."""

    def means(self) -> Floats:
        """Return each arm's mean as it is shown, or NaN."""
        return np.where(self.steering.results > 0, self.steering.means, np.nan)

    @property
    def until_due(self) -> float:
        """How many more results the next look may take in, where the rule needs one to end at a fixed place."""
        due = self.parts.rule.due
        return math.inf if due is None else due(self._rule_state) - self._proof.total[0]

    def is_taken(self, arm: int, item: int) -> bool:
        """Say whether an arm has met an item, or is meeting it now."""
        return False

    def is_certain(self, answer: Answer) -> bool:
        """Say whether counting alone gives this answer, whatever the results to come."""
        return False

    @property
    def is_exhausted(self) -> bool:
        """Whether the design has no trial left that could be of use."""
        return False

    @property
    def has_news(self) -> bool:
        """Whether a look is due, even if it brings no results."""
        return False

    def proven_test(self) -> Callable[..., Any]:
        """Return a proven rule's test of the evidence so far, which takes the arm or arms onwards."""
        return partial(self._of_all(self.parts.proven_rule.test), self._proven_state(), self._problem, self._proof)

    def _proven_state(self) -> Any:
        rule = self.parts.proven_rule
        return self._rule_state if rule.due else viewed(rule.start(self.problem, self.question.priors))

    def shortcuts(self) -> Shortcuts | None:
        """Return what saves calls of the proven test, if its rule has that."""
        if (screen := self.parts.proven_rule.screen) is None or self._has_summaries:
            return None
        proof = self._proof

        def signature(slot: int) -> Hashable:
            return proof.results[slot], proof.means[slot], proof.squares[slot], proof.histogram[slot].tobytes()

        state, rough = self._proven_state(), self.parts.proven_rule.rough
        return Shortcuts(partial(screen, state, proof), signature, self._known_comparisons, rough and rough(state, proof))

    def _of_all(self, test: Callable[..., Any]) -> Callable[..., Any]:
        """Return a test that also weighs any summaries."""
        return (
            with_summaries(test, self.summaries)
            if self._has_summaries and self.question.goal.claims != ONE_ARM
            else test
        )

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the proven bounds on each arm's mean. Ask a copy, which gets no more results."""
        rule = self.parts.lows, self.problem, self.question.priors
        of = partial(mean_bounds, *rule)
        if not self._has_summaries:
            return self._known_bounds.of(*rule, self.proof) if self.parts.lows in FROM_HISTOGRAMS else of(self.proof)
        up, down = (as_bets_see(self.problem, self.proof, self.summaries, upward=side) for side in (True, False))
        return of(up)[0], of(down)[1]

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        """Return two arms' means on the results that compare them, in the rules' order and units."""
        return self._proof.means[first], self._proof.means[second]

    def told(self) -> Ints:
        """Return how many results each of the rules' arms has, with those that wait."""
        return self.steering.results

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
        return int(self._problem.positions[slot]) if slot >= 0 else slot

    def choose(self, batch: Sequence[int] = (), size: int = 1) -> int:
        """Return the arm to try next, or WAIT. It joins those of a `batch` that is to have that size."""
        self.catch_up()
        while (slot := next_arm(self._choose, *self._for_method, self.rng, self.method.waits)) == CROWDED:
            self.method_state = self.method.grow(self.method_state)
            self.refresh()
        return self.arm_of(slot)

    def _choose(self, *arguments: Any) -> int:
        slot = self.method.choose(*arguments)
        if not isinstance(slot, _WHOLE) or not (0 <= slot < self.problem.arms or slot in (WAIT, CROWDED)):
            raise impossible_choice(self.method, self.problem)
        return int(slot)

    def count(self, arm: int) -> None:
        """Count a trial that was asked for, right after `choose`."""
        self._unseen = self.slots[arm]
        if self._unseen != NO_ARM:
            count_asked(self._problem, self._steering, self._unseen, 1)

    def recount(self, arm: int, stratum: int) -> None:
        """Count a trial that was chosen earlier. The method chooses again, only to move its own counters."""
        self.choose((arm,))
        self.count(arm)

    def stratum(self, index: int, batch: int) -> int:
        """Return the stratum of the next trial to be opened, given its number within its arm and its batch's."""
        return self.question.design.stratum(index, batch)

    def catch_up(self) -> None:
        """Show the method the last trial counted. That is put off, since its result often comes first and does it."""
        if self._unseen != NO_ARM:
            self._observe(self._unseen)

    def withdraw(self, arm: int, stratum: int, *, failed: bool) -> None:
        """Take back a trial that will have no result."""
        if (slot := self.slots[arm]) == NO_ARM:
            return
        if failed and self._steering.results[slot] == 0:
            self._steering.failures[slot] += 1
            return
        count_asked(self._problem, self._steering, slot, -1)
        self._steering.tried[0] = min(self._steering.tried[0], slot)
        self._observe(slot)

    def steer(self, groups: Iterable[Group], *, asked: bool) -> None:
        """Show results to the method."""
        steering = self._steering
        for group in groups:
            if (slot := self.slots[group.arm]) == NO_ARM:
                continue
            if steering.failures[slot]:
                count_asked(self._problem, steering, slot, -steering.failures[slot])
                steering.failures[slot] = 0
            added = self._add(steering, slot, group)
            if not asked:
                count_asked(self._problem, steering, slot, added)
            self._observe(slot)

    def look(self, groups: Sequence[Group]) -> Answer:
        """Weigh results as one look. Return the answer that the evidence gives now."""
        return self._judge(self._weigh(groups))

    def look_again(self) -> Answer:
        """Forget what earlier looks proved, and return the answer that all the results give now."""
        proof = self.proof
        labelled = np.flatnonzero(proof.labels).tolist()
        proof.labels[:], proof.beaten_by[:], proof.reviewed[0] = UNLABELLED, NO_ARM, -1
        proof.labelled[:] = self.problem.arms, 0, 0
        for slot in labelled:
            self._observe(slot)
        return self._judge(np.flatnonzero(proof.results).tolist())

    def take_alone(self, arm: int, value: float, stratum: int) -> Answer | None:
        """Do as `steer` and `look` for one trial's result, in fewer steps. Return None if it needs the two of them."""
        slot, steering = self.slots[arm], self._steering
        if type(self) is not Engine or slot == NO_ARM or steering.failures[slot]:
            return None
        value = to_core(self.scale, float(value))
        add_result(self._problem, steering, slot, value)
        self._observe(slot)
        add_result(self._problem, self._proof, slot, value)
        self.parts.rule.observe(self._rule_state, slot, value, stratum)
        count_trials(self._proof, slot, 1)
        return self._judge((slot,))

    def _judge(self, slots: Sequence[int]) -> Answer:
        parts, test, proof = self.parts, self._of_all(self.parts.rule.test), self._proof
        for slot in slots:
            unlabelled, label = proof.labelled[UNLABELLED], proof.labels[slot]
            parts.review(test, self._rule_state, self._problem, proof, slot)
            if unlabelled - proof.labelled[UNLABELLED] > (proof.labels[slot] != label):  # others were labelled
                for other in np.flatnonzero(self.proof.labels).tolist():
                    self._observe(other)
            elif proof.labels[slot] != label:
                self._observe(slot)
        if (status := parts.decide(test, self._rule_state, self._problem, proof)) == UNDECIDED:
            return _NO_ANSWER
        return Answer(status, tuple(map(self.arm_of, proof.selected)) if status == FOUND else ())

    def _weigh(self, groups: Sequence[Group]) -> list[int]:
        """Add results to the proof, and return the slots whose evidence they changed."""
        slots = []
        for group in groups:
            if (slot := self.slots[group.arm]) != NO_ARM:
                count_trials(self._proof, slot, self._add(self._proof, slot, group))
                slots.append(slot)
        return slots

    def _add(self, tally: Tally, slot: int, group: Group) -> int:
        """Add an arm's results to a tally, and return their number. One result takes the simulator's very steps."""
        _, values, times, strata = group
        if len(values) == 1 and times[0] == 1:
            value = to_core(self.scale, float(values[0]))
            add_result(self._problem, tally, slot, value)
            if tally is self._proof:
                self.parts.rule.observe(self._rule_state, slot, value, int(strata[0]))
            return 1
        scaled = type(group)(slot, to_core(self.scale, np.asarray(values)), np.asarray(times), np.asarray(strata))
        if isinstance(scaled, Summaries) and tally.histogram.shape[1]:
            self.summaries[slot] += scaled.sums
            self._has_summaries, moments = True, viewed(self.proof._replace(histogram=self.proof.histogram[:, :0]))
            add_results(self._problem, moments, slot, scaled.values, scaled.times)
        else:
            add_results(self._problem, tally, slot, scaled.values, scaled.times)
        if tally is self._proof:
            self.parts.rule.observe_many(self.rule_state, scaled)
        return int(scaled.times.sum())

    def _observe(self, slot: int) -> None:
        if slot == self._unseen:
            self._unseen = NO_ARM
        self.method.observe(*self._for_method, slot)
