"""A study's state, as a function of its log."""

import dataclasses
import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from goodarm.core.answers import UNDECIDED, WAIT, Answer
from goodarm.core.arrays import Flags
from goodarm.core.groups import NO_STRATUM, Group
from goodarm.goals.base import ONE_ARM
from goodarm.evidence.summaries import grouped_with
from goodarm.evidence.table import AUTO
from goodarm.study.engine import Engine
from goodarm.study.engines import new_engine
from goodarm.study.ledger import CANCELLED, DROPPED, PENDING, RECORDED, REPLACED, STATUS_NAMES, TOLD, UNDONE, Ledger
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
from goodarm.study.log.revisions import Revisions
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
        design = self.question.design  # an item's place in the order is fixed, so there no arm waits for another
        joins_arms = self.question.goal.claims != ONE_ARM or self.question.outcome.pooled or design.blocked
        one_queue = joins_arms and not design.most_trials
        self.ledger = Ledger(one_queue=one_queue, blocks=design.blocked)
        self._engine = new_engine(self.question, self.names, self.seed)
        self.answer = self._engine.look([])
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
        engine, ledger, design = self.engine, self.ledger, self.question.design
        first, arms = len(ledger.arms), self._choose(request.most)
        if not arms:
            return None
        if design.blocked:
            arms = np.random.default_rng([self.seed, ledger.batches]).permutation(arms).tolist()
        batch = ledger.next_batch
        for arm in arms:
            self._open(arm, engine.stratum(ledger.next_index[arm], ledger.batches), batch, request.worker)
        ledger.batches += 1
        strata = None if ledger.strata[first] == NO_STRATUM else tuple(ledger.strata[first:])
        return Asked(
            first + 1, tuple(arms), engine.rng_state, request.worker, strata, request.sheet or None, request.key
        )

    def _choose(self, most: int) -> list[int]:
        engine, spending, limit = self.engine, self.spending, self.question.max_cost
        arms: list[int] = []
        while len(arms) < most and spending.allows(limit) and (arm := engine.choose(arms, most)) != WAIT:
            if self.watch.replicated is not None and self.ledger.pending_count + len(arms) < _REPLICATES:
                arm = self.watch.replicated
            engine.count(arm)
            spending.commit(arm, 1)
            arms.append(arm)
        return arms

    def _open_logged(self, event: Asked) -> None:
        """Open trials that were chosen earlier."""
        engine, strata, batch = self.engine, event.strata, self.ledger.next_batch
        is_counted = self.question.design.blocked and not self.retired and self._chooses_again(event.arms)
        for place, arm in enumerate(event.arms):
            stratum = strata[place] if strata else NO_STRATUM
            if not is_counted:
                engine.recount(arm, stratum)
                self.spending.commit(arm, 1)
            self._open(arm, stratum, batch, event.worker)
        engine.rng_state = event.rng
        self.ledger.batches += 1

    def _chooses_again(self, arms: Sequence[int]) -> bool:
        """Count a block's trials if the method chooses the same. They were shuffled, so the log has not their order."""
        chosen = self._choose(len(arms))
        if sorted(chosen) == sorted(arms):
            return True
        for arm in chosen:
            self.engine.withdraw(arm, NO_STRATUM, failed=False)
            self.spending.commit(arm, -1)
        return False

    def _open(self, arm: int, stratum: int, batch: int, worker: str | None) -> None:
        is_alone = worker is not None and not self.question.design.blocked  # a runner's jobs only start together
        row = self.ledger.open(arm, stratum, self.ledger.next_batch if is_alone else batch)
        if worker is not None:
            self.workers[row] = worker

    def apply(self, event: Event, revisions: Revisions = _UNREVISED) -> None:
        """Take in one event. What it says of earlier ones takes effect through `revisions`."""
        if type(event) is Told:  # these two make up nearly all of a long log, and a pattern takes longer to match
            self._settle(event, revisions.corrections)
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
                if self.watch.has_doubt:
                    self._conclude(self.answer, at_once=True)
            case BudgetSet():
                budget, max_cost = event.budget or self.question.budget, event.max_cost or self.question.max_cost
                self.question = dataclasses.replace(self.question, budget=budget, max_cost=max_cost)
                self._engine.question = self.question
                if self.question.method.needs_budget:
                    self.engine.restart_method(self.question)

    def _settle(self, event: Told, corrections: Mapping[int, Disposition]) -> None:
        ledger, engine, costs, arms, told = self.ledger, self.engine, event.costs, [], []
        for place, id_ in enumerate(event.ids):
            row, disposition = id_ - 1, corrections.get(id_, event.dispositions[place])
            self.workers.pop(row, None)
            arms.append(arm := ledger.arms[row])
            self.spending.settle(arm, was_run=disposition != "cancelled", paid=costs[place] if costs else None)
            if isinstance(disposition, str):
                ledger.settle(row, STATUS_NAMES.index(disposition), 0.0)
                engine.withdraw(arm, ledger.strata[row], failed=disposition != "cancelled")
            else:
                ledger.settle(row, TOLD, disposition)
                told.append(row)
        if event.substituted:
            self.substituted.update(id_ - 1 for id_ in event.substituted if id_ not in corrections)
        released = ledger.release(arms)
        is_whole = released == told
        if is_whole and len(told) == 1:
            row = told[0]
            if (answer := engine.take_alone(ledger.arms[row], ledger.values[row], ledger.strata[row])) is not None:
                self._conclude(answer, alone=True)
                return
        groups = ledger.groups(told)
        engine.steer(groups, asked=True)
        while len(released) > 1 and (end := ledger.cut(released, engine.until_due)) < len(released):
            engine.look(ledger.groups(released[:end]))
            released, is_whole = released[end:], False
        self._look(groups if is_whole else ledger.groups(released), alone=len(event.ids) == 1)

    def _record(self, event: Recorded, revisions: Revisions, status: int) -> None:
        arms, values = np.asarray(event.arms, np.int64), np.array(event.values, np.float64)
        times = np.ones(len(arms), np.int64) if event.times is None else np.asarray(event.times, np.int64)
        strata = np.broadcast_to(NO_STRATUM if event.strata is None else event.strata, len(arms))
        batches = np.broadcast_to(0 if event.batches is None else event.batches, len(arms))
        if self.question.design.blocked:  # a file numbers its own blocks from 0
            batches, strata = strata, strata + self.ledger.batches
            self.ledger.batches = int(strata.max(initial=self.ledger.batches - 1)) + 1
        statuses, rows = np.full(len(arms), status), np.asarray(() if event.rows is None else event.rows)
        first, corrections, replaced = len(self.ledger) + 1, revisions.corrections, revisions.replaced
        for offset, value in event.amended or ():
            values[offset] = value
        for id_, disposition in corrections.items() if status == RECORDED else ():
            if 0 <= (offset := id_ - first) < len(arms):
                # Counts come and go by the row: a day's successes without its failures would prove anything.
                whole = rows == rows[offset] if len(rows) else offset
                statuses[whole] = DROPPED if isinstance(disposition, str) else RECORDED
                if not isinstance(disposition, str):
                    values[offset] = disposition
        if replaced and status == RECORDED:
            ids = replaced[bisect_left(replaced, first) : bisect_left(replaced, first + len(arms))]
            statuses[np.array(ids, np.int64) - first] = REPLACED
        kept, waits = (
            statuses == RECORDED,
            self.ledger.record(arms, values, times, strata, batches, statuses, counts=len(rows) > 0),
        )
        if kept.any():
            self.ledger.blanks.update(dict(event.blanks or ()))
        sds = None if event.sds is None else np.array(event.sds, float)
        if sds is not None:
            self.ledger.sds.update((row, sd) for row, sd in enumerate(sds.tolist(), first - 1) if not math.isnan(sd))

        def groups_of(some: Flags) -> list[Group]:
            return grouped_with(None if sds is None else sds[some], arms[some], values[some], times[some], strata[some])

        groups = groups_of(kept)
        self.engine.steer(groups, asked=False)
        self.spending.record(groups)
        self._look(groups_of(kept & ~waits) if waits.any() else groups, at_once=True)

    def _look(self, groups: Sequence[Group], *, alone: bool = False, at_once: bool = False) -> None:
        if groups or self.engine.has_news:
            self._conclude(self.engine.look(groups), alone=alone, at_once=at_once)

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
            may_delay = not at_once and not self.question.design.most_trials and self.room > 0
            watch.take(gravest_doubt(self, answer), results, has_answer=has_answer, may_delay=may_delay, papers=papers)
            if has_answer and may_delay and not (papers or watch.withheld) and needs_replicates(self, answer):
                watch.replicate(
                    answer.arms[0] if answer.arms else self.engine.arm_of(int(self.engine.proof.means.argmax()))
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
        self.answer = self._engine.look([])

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

    def disposition_of(self, row: int) -> Disposition | None:
        """Return what became of a trial, or None while it is pending."""
        status = self.ledger.statuses[row]
        if status in (TOLD, RECORDED):
            return self.ledger.values[row]
        return None if status == PENDING else STATUS_NAMES[status]
