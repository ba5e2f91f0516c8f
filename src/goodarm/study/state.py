"""A study's state, as a function of its log."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from goodarm.core.groups import Group, grouped
from goodarm.core.problem import NO_ARM, UNDECIDED, WAIT
from goodarm.goals import NearBest
from goodarm.question import Question
from goodarm.study.engine import Engine
from goodarm.study.ledger import CANCELLED, PENDING, RECORDED, STATUS_NAMES, TOLD, Ledger

Entry: TypeAlias = dict[str, Any]
# What became of a trial: its value, or "failed", "cancelled" or "dropped".
Fate: TypeAlias = float | str


class Header(NamedTuple):
    """What a study begins with."""

    question: Question
    names: Sequence[str]
    seed: int


class State:
    """Applies entries, which are already checked. The same entries always give the same state."""

    def __init__(self, header: Header) -> None:
        self.question, self.seed = header.question, header.seed
        self.names = list(header.names)
        self.numbers = {name: arm for arm, name in enumerate(self.names)}
        self.ledger = Ledger(one_lane=isinstance(self.question.goal, NearBest))
        self._engine = Engine(self.question, self.names, self.seed)
        self.verdict = self._engine.look([])

    @classmethod
    def replayed(cls, header: Header, entries: Sequence[Entry]) -> "State":
        """Rebuild a state, as if each corrected result had been told rightly in the first place."""
        state = cls(header)
        corrections = {entry["id"]: entry["fate"] for entry in entries if entry["kind"] == "amend"}
        for entry in entries:
            state.apply(entry, corrections)
        return state

    @property
    def engine(self) -> Engine:
        """The rules' arrays, widened only now so that adding many arms in a row is cheap."""
        if self._engine.problem.arms < len(self.names):
            self._engine.widen(self.names)
        return self._engine

    @property
    def room(self) -> float:
        """How many more trials the budget allows. A cancelled trial was never run, and is refunded."""
        if self.question.budget is None:
            return float("inf")
        return self.question.budget - self.ledger.asked + self.ledger.rows_with[CANCELLED]

    def ask(self, count: int) -> list[int]:
        """Choose and open up to `count` trials, and return their rows."""
        rows: list[int] = []
        while len(rows) < count and (arm := self.engine.choose()) != WAIT:
            rows.append(self._open(arm))
        return rows

    def _open(self, arm: int) -> int:
        self.engine.count(arm)
        return self.ledger.open(arm)

    def apply(self, entry: Entry, corrections: Mapping[int, Fate]) -> None:
        """Take in one entry. An amendment takes effect only through `corrections`, in a replay."""
        match entry["kind"]:
            case "ask":
                for arm in entry["arms"]:
                    self.engine.choose()  # moves the method's own counters; the logged arm wins
                    self._open(arm)
            case "tell":
                self._settle(
                    (id_, corrections.get(id_, fate)) for id_, fate in zip(entry["ids"], entry["fates"], strict=True)
                )
            case "record":
                self._record(entry, corrections)
            case "add":
                self._add_arm(entry["name"])
            case "budget":
                self.question = dataclasses.replace(self.question, budget=entry["budget"])
                self._engine.question = self.question
                if self.question.method.needs_budget:
                    self.engine.restart_method(self.question)

    def _settle(self, fates: Iterable[tuple[int, Fate]]) -> None:
        ledger, engine, arms, told = self.ledger, self.engine, [], []
        for id_, fate in fates:
            row = id_ - 1
            arms.append(ledger.arms[row])
            if isinstance(fate, str):
                ledger.settle(row, STATUS_NAMES.index(fate), 0.0)
                engine.withdraw(ledger.arms[row], failed=fate != "cancelled")
            else:
                ledger.settle(row, TOLD, fate)
                told.append(row)
        groups = ledger.groups(told)
        engine.steer(groups, asked=True)
        released = ledger.release(arms)
        self._look(groups if released == told else ledger.groups(released))

    def _record(self, entry: Entry, corrections: Mapping[int, Fate]) -> None:
        arms, values = np.asarray(entry["arms"], np.int64), np.array(entry["values"], np.float64)
        times = np.asarray(entry["times"], np.int64) if "times" in entry else np.ones(len(arms), np.int64)
        kept = np.ones(len(arms), bool)
        for id_, fate in corrections.items():
            if 0 <= (offset := id_ - 1 - len(self.ledger)) < len(arms):
                kept[offset] = not isinstance(fate, str)
                values[offset] = fate if kept[offset] else 0.0
        waits = self.ledger.record(arms, values, times, kept)
        groups = grouped(arms[kept], values[kept], times[kept])
        self.engine.steer(groups, asked=False)
        free = kept & ~waits
        self._look(grouped(arms[free], values[free], times[free]) if waits.any() else groups)

    def _look(self, groups: Sequence[Group]) -> None:
        if groups:
            verdict = self.engine.look(groups)
            if self.verdict == UNDECIDED:
                self.verdict = verdict

    def _add_arm(self, name: str) -> None:
        self.numbers[name] = len(self.names)
        self.names.append(name)
        problem = self._engine.problem
        if self.verdict == NO_ARM or problem.near_best or problem.label_all:
            self.verdict = UNDECIDED

    def fate_of(self, row: int) -> Fate | None:
        """Return what became of a trial, or None while it is pending."""
        status = self.ledger.statuses[row]
        if status in (TOLD, RECORDED):
            return self.ledger.values[row]
        return None if status == PENDING else STATUS_NAMES[status]
