"""A study's state, as a function of its log."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from goodarm.core.answers import NO_ARM, UNDECIDED, WAIT, Answer
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import NO_COLUMNS, Records
from goodarm.evidence.registry import AUTO
from goodarm.study.engine import Engine
from goodarm.study.ledger import CANCELLED, PENDING, RECORDED, STATUS_NAMES, TOLD, UNDONE, Ledger
from goodarm.study.log.events import (
    Adopted,
    ArmAdded,
    Ask,
    Asked,
    BudgetSet,
    Declared,
    Disposition,
    Event,
    Pinned,
    Recorded,
    Told,
)
from goodarm.study.log.revisions import Revisions, revise
from goodarm.study.log.settings import Settings
from goodarm.study.premises.live import gravest_doubt, needs_replicates
from goodarm.study.premises.watch import Watch, overturns
from goodarm.study.spending import Spending

_UNREVISED = Revisions()
_REPLICATES = 6  # the most pending trials of an arm whose verdict waits for replicates


class StudyState:
    """Applies events, which are already checked. The same events always give the same state."""

    def __init__(self, settings: Settings, revisions: Revisions = _UNREVISED, *, watched: bool = True) -> None:
        self.watch, self._is_watched = Watch(), watched and settings.question.stopping != "none"
        self.split: Mapping[str, float] | str | None = None
        self.skips_blanks = False
        self.contents: dict[str, str] = {}
        self._overturned: tuple[object, str | None] = None, None
        self.question, self.seed = settings.question, settings.seed
        self.names, self.configs = list(settings.names), list(settings.configs)
        self.workers: dict[int, str] = {}  # the runner that has each pending row, unless it was asked for by hand
        self.cautions: list[str] = []  # of the last recorded file that gave any
        self.numbers = {name: arm for arm, name in enumerate(self.names)}
        self.retired: list[str] = []
        self.substituted: set[int] = set()  # the rows whose values stand in for failures
        self.spending = Spending(self.question, self.names)
        joins_arms = self.question.evidence.joins_arms(self.question.metric)
        self.ledger = Ledger(self.question.columns, one_queue=joins_arms, blocks=self.question.design.blocked)
        self._engine = Engine(self.question, self.names, self.seed)
        self.answer = self._engine.look(self.ledger.records(()))
        if revisions.retired:
            self.retire(revisions.retired, revisions.added)

    @property
    def engine(self) -> Engine:
        """The rules' arrays, widened only now so that adding many arms in a row is cheap."""
        if len(self._engine.slots) < len(self.names):
            self._engine.widen(self.question, self.names)
        return self._engine

    @property
    def is_decided(self) -> bool:
        """Whether there is a verdict."""
        return self.answer.status != UNDECIDED

    @property
    def is_over(self) -> bool:
        """Whether there is a verdict, or the data have shown that there can be none."""
        return self.answer.status != UNDECIDED or self.watch.withheld is not None

    @property
    def room(self) -> float:
        """How many more trials the budget allows. It is 0 at `max_cost`, or if blocks or items allow no more."""
        if self.question.design.most_trials and self.engine.is_exhausted:
            return 0
        room = math.inf if self.question.budget is None else self.question.budget - self.spent
        fewest = 2 if self.question.design.blocked else 1
        return room if room >= fewest and self.spending.allows(self.question.max_cost, fewest) else 0

    @property
    def spent(self) -> int:
        """How much of the budget is used. A cancelled trial was never run, and is refunded."""
        return self.ledger.asked - self.ledger.trials_with[CANCELLED]

    def replay(self, position: int, event: Event, revisions: Revisions = _UNREVISED, *, weigh: bool = False) -> None:
        """Take in a logged event. If there are revisions, the state must have begun with them.

        Logged arms and answers are facts, and win over what this release would choose or conclude. Only the looks
        before a revision are to `weigh` again, as if all had been told rightly in the first place.
        """
        if position not in revisions.undone:
            self.apply(event, revisions)
        elif isinstance(event, Recorded):  # its ids stay taken
            self._record(event, revisions, UNDONE)
        if event.answer is not None and not weigh:
            self.answer = event.answer
            if self.is_decided:
                self.watch.withheld = self.watch.delayed = self.watch.replicated = None

    def ask(self, request: Ask) -> Asked | None:
        """Choose and open new trials. That comes to nothing if the method must wait."""
        ledger, (arms, strata) = self.ledger, self._choose(request.most)
        if not arms:
            return None
        if self.question.design.blocked:
            arms = np.random.default_rng([self.seed, ledger.batches]).permutation(arms).tolist()
        first = len(ledger.arms) + 1
        self._open(arms, strata, request.worker)
        shared = None if strata[0] == NO_STRATUM else tuple(strata)
        return Asked(
            first, tuple(arms), self._engine.rng_state, request.worker, shared, request.sheet or None, request.key
        )

    def _choose(self, most: int) -> tuple[list[int], list[int]]:
        engine, spending, limit = self.engine, self.spending, self.question.max_cost
        arms: list[int] = []
        strata: list[int] = []
        while len(arms) < most and spending.allows(limit) and (arm := engine.choose(arms, most)) != WAIT:
            if self.watch.replicated is not None and self.ledger.pending_count + len(arms) < _REPLICATES:
                arm = self.watch.replicated
            strata.append(engine.open(arm, self.ledger.batches))
            spending.commit(arm, 1)
            arms.append(arm)
        return arms, strata

    def _open_logged(self, event: Asked) -> None:
        """Open trials that were chosen earlier."""
        engine, strata = self.engine, event.strata or (NO_STRATUM,) * len(event.arms)
        if not (self.question.design.blocked and not self.retired and self._chooses_again(event.arms)):
            for arm, stratum in zip(event.arms, strata, strict=True):
                engine.reopen(arm, stratum)
                self.spending.commit(arm, 1)
        self._open(event.arms, strata, event.worker)
        engine.rng_state = event.rng

    def _chooses_again(self, arms: Sequence[int]) -> bool:
        """Count a block's trials if the method chooses the same. They were shuffled, so the log has not their order."""
        chosen, _ = self._choose(len(arms))
        if sorted(chosen) == sorted(arms):
            return True
        for arm in chosen:
            self.engine.withdraw(arm, NO_STRATUM, failed=False)
            self.spending.commit(arm, -1)
        return False

    def _open(self, arms: Sequence[int], strata: Sequence[int], worker: str | None) -> None:
        ledger = self.ledger
        is_batch = worker is None or self.question.design.blocked  # a runner's jobs only start together
        for place, arm in enumerate(arms):
            row = ledger.open(arm, strata[place], joins=is_batch and place > 0)
            if worker is not None:
                self.workers[row] = worker
        ledger.batches += 1

    def apply(self, event: Event, revisions: Revisions = _UNREVISED) -> None:
        """Take in one event. What it says of earlier ones takes effect through `revisions`."""
        if type(event) is Told:  # these two make up nearly all of a long log, and a pattern takes longer to match
            self._settle(event, revisions)
        elif type(event) is Asked:
            self._open_logged(event)
        else:
            self._apply_other(event, revisions)

    def _apply_other(self, event: Event, revisions: Revisions) -> None:
        match event:
            case Recorded():
                self._record(event, revisions, RECORDED)
                self.cautions = list(event.cautions or self.cautions)
            case Adopted():
                self.workers.update((id_ - 1, event.worker) for id_ in event.ids)
            case ArmAdded():
                self.add_arm(event)
            case Pinned():
                self.contents |= event.contents
            case Declared():
                self.split, self.skips_blanks = event.split or self.split, self.skips_blanks or bool(event.blanks)
                self.watch.passed = None
                if self.watch.has_doubt:
                    self._conclude(self.answer, at_once=True)
            case BudgetSet():
                budget, max_cost = event.budget or self.question.budget, event.max_cost or self.question.max_cost
                self.question = dataclasses.replace(self.question, budget=budget, max_cost=max_cost)
                self._engine.question = self.question
                if self.question.method.needs_budget:
                    self.engine.restart_method(self.question)

    def _settle(self, event: Told, revisions: Revisions) -> None:
        ledger, engine, costs, corrections, arms, told = (
            self.ledger,
            self.engine,
            event.costs,
            revisions.corrections,
            [],
            [],
        )
        for place, id_ in enumerate(event.ids):
            row, disposition = id_ - 1, corrections.get(id_, event.dispositions[place])
            self.workers.pop(row, None)
            arms.append(arm := ledger.arms[row])
            self.spending.settle(arm, was_run=disposition != "cancelled", paid=costs[place] if costs else None)
            if isinstance(disposition, str):
                ledger.settle(row, STATUS_NAMES.index(disposition), 0.0)
                engine.withdraw(arm, ledger.strata[row], failed=disposition != "cancelled")
                continue
            ledger.settle(row, TOLD, disposition)
            told.append(row)
            for name, column in ledger.columns.items():
                amended = revisions.columns.get(id_)
                column[row] = amended[name] if amended else (event.columns or {})[name][place]
        if event.substituted:
            self.substituted.update(id_ - 1 for id_ in event.substituted if id_ not in corrections)
        released = ledger.release(arms)
        if len(told) == 1 and released == told:
            row = told[0]
            columns = {name: column[row] for name, column in ledger.columns.items()} if ledger.columns else NO_COLUMNS
            self._conclude(engine.take(ledger.arms[row], ledger.values[row], ledger.strata[row], columns), alone=True)
            return
        engine.steer(ledger.records(told), asked=True)
        while len(released) > 1 and (end := ledger.cut(released, engine.evidence.until_due)) < len(released):
            engine.look(ledger.records(released[:end]))
            released = released[end:]
        self._look(ledger.records(released), alone=len(event.ids) == 1)

    def _record(self, event: Recorded, revisions: Revisions, status: int) -> None:
        ledger, results = self.ledger, event.records()
        batches = np.broadcast_to(0 if event.batches is None else event.batches, event.size)
        if self.question.design.blocked:  # a file numbers its own blocks from 0
            batches, results = results.strata, results._replace(strata=results.strata + ledger.batches)
            ledger.batches = int(results.strata.max(initial=ledger.batches - 1)) + 1
        statuses = np.full(event.size, status)
        if status == RECORDED:
            revise(results, statuses, event.rows, len(ledger) + 1, revisions)
        kept, waits = statuses == RECORDED, ledger.record(results, batches, statuses, counts=event.rows is not None)
        if kept.any():
            ledger.blanks.update(dict(event.blanks or ()))
        counting = results if kept.all() else results.only(kept)
        self.engine.steer(counting, asked=False)
        self.spending.record(counting)
        self._look(results.only(kept & ~waits) if waits.any() else counting, at_once=True)

    def _look(self, results: Records, *, alone: bool = False, at_once: bool = False) -> None:
        if len(results.arms) or self.engine.evidence.has_news:
            self._conclude(self.engine.look(results), alone=alone, at_once=at_once)

    def _conclude(self, answer: Answer, *, alone: bool = False, at_once: bool = False) -> None:
        """Take a look's answer for the verdict, if it passes the checks. `at_once`, none may be delayed."""
        if self.answer.status != UNDECIDED:
            return
        watch, results = self.watch, self.ledger.results
        if self._is_watched and (
            watch.is_due(results, has_answer=answer.status != UNDECIDED, alone=alone) or (at_once and watch.has_doubt)
        ):
            if watch.has_doubt:
                answer = self.engine.look_again()
            has_answer, papers = answer.status != UNDECIDED, self.question.stopping not in AUTO
            may_delay = not at_once and not self.question.design.has_items and self.room > 0
            watch.take(gravest_doubt(self, answer), results, has_answer=has_answer, may_delay=may_delay, papers=papers)
            if has_answer and may_delay and not (papers or watch.withheld) and needs_replicates(self, answer):
                watch.replicate(
                    answer.arms[0]
                    if answer.arms
                    else self.engine.arm_of(int(self.engine.evidence.proof.means.argmax()))
                )
            watch.passed = len(self.ledger), results
        if answer.status != UNDECIDED and not watch.has_doubt:
            self.answer = answer

    def overturned(self) -> str | None:
        """Say why the results that came after the verdict contradict its premises, if they do."""
        if not self._is_watched or self.watch.passed == (size := (len(self.ledger), self.ledger.results)):
            return None
        if self._overturned[0] != (known := (size, self.ledger.pending_count, self.split, self.skips_blanks)):
            doubt = gravest_doubt(self, self.answer)
            self._overturned = known, doubt.text if overturns(doubt) else None
        return self._overturned[1]

    def retire(self, names: Sequence[str], to_come: Sequence[ArmAdded] = ()) -> None:
        """Leave these arms out of the rules, before any trial. The rules get the arms that are `to_come` at once."""
        arms, question = [*self.names, *(added.name for added in to_come)], self.question
        if question.costs is not None:
            question = dataclasses.replace(
                question, costs={**question.costs, **{new.name: new.cost or 0.0 for new in to_come}}
            )
        self.retired = [name for name in names if name in arms]
        self.spending.leave_out(self.retired, question.costs)
        self._engine.leave_out(question, arms, {arms.index(name) for name in self.retired})
        self.answer = self._engine.look(self.ledger.records(()))

    def add_arm(self, added: ArmAdded) -> None:
        """Add an arm, which reopens a verdict that speaks of all arms."""
        self._engine.admit(len(self.names))
        self.configs.append(added.config)
        self.numbers[added.name] = len(self.names)
        self.names.append(added.name)
        if (costs := self.question.costs) is not None:
            self.question = dataclasses.replace(self.question, costs={**costs, added.name: added.cost or 0.0})
            self.spending.add_arm(added.cost or 0.0, is_retired=added.name in self.retired)
        if not self.question.goal.outlasts_new_arm(self.answer):
            self.answer = Answer()

    def is_taken(self, arm: int, item: int) -> bool:
        """Say whether an arm has met an item, or is meeting it now. The engine knows nothing of a retired one."""
        if (slot := self.engine.slots[arm]) != NO_ARM:
            return self.engine.schedule.is_taken(slot, item)
        return arm << 32 | item in self.ledger.held_items()[1]

    def disposition_of(self, row: int) -> Disposition | None:
        """Return what became of a trial, or None while it is pending."""
        status = self.ledger.statuses[row]
        if status in (TOLD, RECORDED):
            return self.ledger.values[row]
        return None if status == PENDING else STATUS_NAMES[status]
