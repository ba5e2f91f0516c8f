"""A study's state, as a function of its log."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from goodarm.core.groups import Group, grouped
from goodarm.core.problem import NO_ARM, UNDECIDED, WAIT
from goodarm.goals import NearBest
from goodarm.storage import Entry
from goodarm.study.engine import Engine
from goodarm.study.header import Header
from goodarm.study.ledger import CANCELLED, PENDING, RECORDED, STATUS_NAMES, TOLD, Ledger

# What became of a trial: its value, or "failed", "cancelled" or "dropped".
Fate: TypeAlias = float | str


class State:
    """Applies entries, which are already checked. The same entries always give the same state."""

    def __init__(self, header: Header) -> None:
        self.question, self.seed = header.question, header.seed
        self.names, self.configs = list(header.names), list(header.configs)
        self.workers: dict[int, str] = {}  # the runner that has each pending row, unless it was asked for by hand
        self.cautions: list[str] = []  # of the last recorded file that gave any
        self.numbers = {name: arm for arm, name in enumerate(self.names)}
        self.ledger = Ledger(one_lane=isinstance(self.question.goal, NearBest))
        self._engine = Engine(self.question, self.names, self.seed)
        self.verdict = self._engine.look([])

    @property
    def engine(self) -> Engine:
        """The rules' arrays, widened only now so that adding many arms in a row is cheap."""
        if len(self._engine.slots) < len(self.names):
            self._engine.widen(self.names)
        return self._engine

    @property
    def room(self) -> float:
        """How many more trials the budget allows."""
        return math.inf if self.question.budget is None else self.question.budget - self.spent

    @property
    def spent(self) -> int:
        """How much of the budget is used. A cancelled trial was never run, and is refunded."""
        return self.ledger.asked - self.ledger.trials_with[CANCELLED]

    def replay(self, entries: Sequence[Entry]) -> None:
        """Take in logged entries, as if each corrected result had been told rightly in the first place.

        Logged arms and verdicts are facts, and win over what this release would choose or conclude. Only a correction
        has the looks before it weighed again.
        """
        amendments = {place: entry for place, entry in enumerate(entries) if entry["kind"] == "amend"}
        corrections: dict[int, Fate] = {}
        for entry in amendments.values():  # the latest comes last, which settles a row of counts
            corrections.pop(entry["id"], None)
            corrections[entry["id"]] = entry["fate"]
        last = max(amendments, default=0)
        for place, entry in enumerate(entries):
            self._apply(entry, corrections)
            if place >= last:
                self.verdict = entry.get("verdict", self.verdict)

    def enact(self, entry: Entry) -> bool:
        """Take in a new entry. An ask gets its arms filled in, and comes to nothing if the method must wait."""
        if entry["kind"] != "ask":
            self._apply(entry, {})
            return True
        engine, count = self.engine, entry.pop("count")
        arms: list[int] = []
        while len(arms) < count and (arm := engine.choose()) != WAIT:
            self._open(arm, entry.get("worker"))
            arms.append(arm)
        entry["arms"], entry["rng"] = tuple(arms), engine.rng_state
        return bool(arms)

    def _open(self, arm: int, worker: str | None) -> None:
        self.engine.count(arm)
        row = self.ledger.open(arm)
        if worker is not None:
            self.workers[row] = worker

    def _apply(self, entry: Entry, corrections: Mapping[int, Fate]) -> None:
        match entry["kind"]:
            case "ask":
                for arm in entry["arms"]:
                    self.engine.choose()  # moves the method's own counters
                    self._open(arm, entry.get("worker"))
                self.engine.rng_state = entry["rng"]
            case "tell":
                self._settle(entry["ids"], map(corrections.get, entry["ids"], entry["fates"]))
            case "record":
                self._record(entry, corrections)
                self.cautions = list(entry.get("cautions", self.cautions))
            case "adopt":
                self.workers.update((id_ - 1, entry["worker"]) for id_ in entry["ids"])
            case "add":
                self.add_arm(entry["name"], entry["config"])
            case "budget":
                self.question = self._engine.question = dataclasses.replace(self.question, budget=entry["budget"])
                if self.question.method.needs_budget:
                    self.engine.restart_method(self.question)
            case "amend":
                pass  # it took effect through `corrections`
            case kind:
                raise ValueError(f"an entry of the unknown kind {kind}")

    def _settle(self, ids: Sequence[int], fates: Iterable[Fate]) -> None:
        ledger, engine, arms, told = self.ledger, self.engine, [], []
        for id_, fate in zip(ids, fates, strict=True):
            row = id_ - 1
            self.workers.pop(row, None)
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
        kept, rows = np.ones(len(arms), bool), np.asarray(entry.get("rows", ()))
        for id_, fate in corrections.items():
            if 0 <= (offset := id_ - 1 - len(self.ledger)) < len(arms):
                # Counts come and go by the row: a day's successes without its failures would prove anything.
                kept[rows == rows[offset] if len(rows) else offset] = not isinstance(fate, str)
                if not isinstance(fate, str):
                    values[offset] = fate
        waits = self.ledger.record(arms, values, times, kept, counts=len(rows) > 0)
        groups = grouped(arms[kept], values[kept], times[kept])
        self.engine.steer(groups, asked=False)
        free = kept & ~waits
        self._look(grouped(arms[free], values[free], times[free]) if waits.any() else groups)

    def _look(self, groups: Sequence[Group]) -> None:
        if groups:
            verdict = self.engine.look(groups)
            if self.verdict == UNDECIDED:
                self.verdict = verdict

    def add_arm(self, name: str, config: object) -> None:
        """Add an arm, which reopens a verdict that speaks of all arms."""
        self.configs.append(config)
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
