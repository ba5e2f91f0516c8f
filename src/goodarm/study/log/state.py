"""What a study holds at one place in its log."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from numpy.typing import NDArray

from goodarm.core.answers import NO_ARM, UNDECIDED, Answer
from goodarm.factors import extended, telling
from goodarm.study.engine import Engine
from goodarm.study.guarded import new_engine
from goodarm.study.ledger import CANCELLED, PENDING, RECORDED, STATUS_NAMES, TOLD, Ledger
from goodarm.study.log.events import ArmAdded, BudgetSet, Disposition
from goodarm.study.log.revisions import UNREVISED, Revisions
from goodarm.study.log.settings import Settings
from goodarm.study.premises.watch import Watch
from goodarm.study.spending import Spending

_PLAIN = ("cautions", "contents", "split", "skips_blanks", "has_diverged")  # which JSON gives back as they were


class StudyState:
    """The same events always give the same state. If there are revisions, it must begin with them."""

    def __init__(self, settings: Settings, revisions: Revisions = UNREVISED, *, watched: bool = True) -> None:
        self.watch, self.is_watched = Watch(), watched and settings.question.stopping != "none"
        self.split: Mapping[str, float] | str | None = None
        self.skips_blanks = False
        self.has_diverged = False  # whether it may differ from what a replay that weighs every look again would give
        self.overturning: tuple[object, str | None] = None, None  # what was last checked after a verdict, and found
        self.contents: dict[str, str] = {}
        self.question, self.seed = settings.question, settings.seed
        self.inherited = settings.origin.results if settings.origin else 0
        self.names, self.configs = list(settings.names), list(settings.configs)
        self._fields, self._first_arms = settings.fields, len(settings.names)
        self.workers: dict[int, str] = {}  # the runner that has each pending row, unless it was asked for by hand
        self.cautions: list[str] = []  # of the last recorded file that gave any
        self.numbers = {name: arm for arm, name in enumerate(self.names)}
        self.retired: list[str] = []
        self.substituted: set[int] = set()  # the rows whose values stand in for failures
        self.cached: set[int] = set()  # the rows whose results came from a cache
        self.spending = Spending(self.question, self.names)
        joins_arms = any(each.evidence.joins_arms(each.metric) for each in self.question.metrics)
        self.ledger = Ledger(self.question.columns, one_queue=joins_arms, blocks=self.question.design.blocked)
        self._engine = new_engine(self.question, self.names, self.seed)
        self._added: list[ArmAdded] = []
        self._foreseen = revisions.added
        if revisions.retired:
            self._retire(revisions.retired)
        self.answer = self._engine.look(self.ledger.records(()))

    def saved(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        """Return notes for JSON and arrays, which hold all but the ledger's rows."""
        notes = {
            **{name: getattr(self, name) for name in _PLAIN},
            "retired": self.retired,
            "arms": [
                [(arm.name, arm.config, arm.cost, arm.levels) for arm in arms] for arms in (self._foreseen, self._added)
            ],
            "limits": (self.question.budget, self.question.max_cost),
            "answer": self.answer,
            "workers": list(self.workers.items()),
            "substituted": sorted(self.substituted),
            "cached": sorted(self.cached),
            "parts": [part.saved() for part in (self.ledger, self.spending, self.watch)],
        }
        return notes, self.engine.saved()

    @classmethod
    def loaded(cls, settings: Settings, notes: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> Self:
        """Return the state that was saved, with its ledger's rows yet to be filled in."""
        foreseen, added = ([ArmAdded(*arm) for arm in arms] for arms in notes["arms"])
        state = cls(settings, Revisions(retired=notes["retired"], added=foreseen))
        for arm in added:
            state.add_arm(arm)
        state.set_limits(BudgetSet(*notes["limits"]))
        state.engine.load(iter(arrays))
        state.ledger.load(notes["parts"][0])
        state.spending.load(notes["parts"][1])
        state.watch.load(notes["parts"][2])
        vars(state).update({name: notes[name] for name in _PLAIN})
        state.answer = Answer(notes["answer"][0], tuple(notes["answer"][1]))
        state.workers, state.substituted = dict(notes["workers"]), set(notes["substituted"])
        state.cached = set(notes["cached"])
        return state

    @property
    def engine(self) -> Engine:
        """The rules' arrays, widened only now so that adding many arms in a row is cheap."""
        if len(self._engine.slots) < len(self.names):
            self._extend_factors(self._added)
            self._engine.widen(self.question, self.names)
        return self._engine

    def _extend_factors(self, added: Sequence[ArmAdded]) -> None:
        fields = extended(self._fields, self._first_arms, [arm.levels or arm.config for arm in added])
        self.question = dataclasses.replace(self.question, factors=telling(fields))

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
        question = self.question
        if question.design.most_trials and self.engine.is_exhausted:
            return 0
        if question.budget is None and question.max_cost is None:
            return math.inf
        return 0 if self.limit else math.inf if question.budget is None else question.budget - self.spent

    @property
    def limit(self) -> Literal["budget", "max_cost"] | None:
        """The setting that allows no more trials, if one does."""
        question, fewest = self.question, 1 + self.question.design.blocked
        if not self.spending.allows(question.max_cost, fewest):
            return "max_cost"
        return "budget" if question.budget is not None and question.budget - self.spent < fewest else None

    @property
    def spent(self) -> int:
        """How much of the budget is used. A cancelled trial was never run, and is refunded."""
        return self.ledger.asked - self.ledger.trials_with[CANCELLED]

    def _retire(self, names: Sequence[str]) -> None:
        """Leave these arms out of the rules, before any trial. The rules get the arms that are to come at once."""
        if self._foreseen:
            self._extend_factors(self._foreseen)
        arms, question = [*self.names, *(added.name for added in self._foreseen)], self.question
        if question.costs is not None:
            question = dataclasses.replace(
                question, costs={**question.costs, **{new.name: new.cost or 0.0 for new in self._foreseen}}
            )
        self.retired = [name for name in names if name in arms]
        self.spending.leave_out(self.retired, question.costs)
        self._engine.leave_out(question, arms, {arms.index(name) for name in self.retired})

    def add_arm(self, added: ArmAdded) -> None:
        """Add an arm, which reopens a verdict that speaks of all arms."""
        self._engine.admit(len(self.names))
        self._added.append(added)
        self.configs.append(added.config)
        self.numbers[added.name] = len(self.names)
        self.names.append(added.name)
        if (costs := self.question.costs) is not None:
            self.question = dataclasses.replace(self.question, costs={**costs, added.name: added.cost or 0.0})
            self.spending.add_arm(added.cost or 0.0, is_retired=added.name in self.retired)
        if not self.question.goal.outlasts_new_arm(self.answer):
            self.answer = Answer()

    def set_limits(self, limits: BudgetSet) -> None:
        """Change the budget, the most to spend, or both."""
        budget, max_cost = limits.budget or self.question.budget, limits.max_cost or self.question.max_cost
        self._engine.question = self.question = dataclasses.replace(self.question, budget=budget, max_cost=max_cost)
        if self.question.method.needs_budget:
            self.engine.restart_method(self.question)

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
