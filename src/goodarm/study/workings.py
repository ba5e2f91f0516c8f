"""The slow parts of a `Result`, each worked out when it is first read."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from goodarm.core.answers import FOUND, GOOD, NO_ARM, NONE, UNDECIDED, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import split_levels
from goodarm.core.tally import UNHEARD
from goodarm.goals.base import Proof
from goodarm.goals.differences import difference
from goodarm.results import ArmResult
from goodarm.study.diagnostics.cautions import cautions, run_out
from goodarm.study.diagnostics.replicates import too_few
from goodarm.study.engine import Engine
from goodarm.study.gaps import PairMeans
from goodarm.study.guarded import GuardedEngine
from goodarm.views.items import only_counts
from goodarm.wording import quote

_MOST_NEXT = 5
_ASKS_AHEAD = 20


@dataclass
class StudyWorkings:
    """A result's `Details`."""

    engine: Engine
    names: list[str]
    retired: list[ArmResult]
    answer: Answer
    guess: int
    failed: int
    first_notes: Sequence[str]
    first_arms: Sequence[int] = ()  # those that are asked for before the method's choice

    def __post_init__(self) -> None:
        self._lock = threading.RLock()  # a rule's test has working arrays, which one thread may use at a time
        self._compared: dict[int, ArmResult] = {}

    def itself(self) -> Self:
        return self

    @property
    def has_weak_labels(self) -> bool:
        """Whether the bad labels hold only for a verdict of none, and not each by itself."""
        return self.engine.evidence.parts.rule.splits_levels and len(set(split_levels(self.engine.problem))) > 1

    def surely_bad(self, arms: list[int]) -> list[int]:
        """Return those arms whose bounds prove them bad."""
        highs, engine = self._evidence.highs, self.engine
        return [arm for arm in arms if highs[engine.slots[arm]] <= engine.problem.threshold]

    @cached_property
    def _evidence(self) -> Proof:
        evidence, is_proven = self.engine.evidence, not self.has_weak_labels
        tests = evidence.proven_test(), PairMeans(evidence, is_decided=self.answer.status != UNDECIDED)
        quicker = evidence.shortcuts(), evidence.test_at_once()
        return Proof(evidence.problem, evidence.proof, *evidence.bounds(), *tests, is_proven, *quicker)

    @cached_property
    def contradicted(self) -> bool:
        with self._lock:
            return self.engine.question.goal.is_contradicted(self._evidence, self._in_slots)

    @property
    def _in_slots(self) -> Answer:
        return Answer(self.answer.status, tuple(self.engine.slots[arm] for arm in self.answer.arms))

    @cached_property
    def gap(self) -> float | None:
        engine, goal = self.engine, self.engine.question.goal
        with self._lock:
            gap = goal.gap(self._evidence, engine.slots[self.guess]) if self.guess >= 0 else math.inf
        is_bound = goal.ranks and not goal.is_relative and len(self.answer.arms) == 1  # by the tolerance
        if is_bound and engine.evidence.parts.proven and not self.contradicted:
            gap = min(gap, engine.problem.tolerance)
        return gap * engine.problem.unit if math.isfinite(gap) else None

    @cached_property
    def certain(self) -> bool:
        with self._lock:
            return self.answer.status != UNDECIDED and self.engine.evidence.is_certain(self._in_slots)

    @cached_property
    def notes(self) -> list[str]:
        engine = self.engine
        with self._lock:
            stuck = self._stuck() if self.answer.status == UNDECIDED else []
        return [*self.first_notes, *cautions(engine, self.names, self.failed), *stuck]

    def _stuck(self) -> list[str]:
        engine = self.engine
        names = [self.names[arm] for arm in engine.problem.positions.tolist()]
        return [*too_few(engine), *engine.evidence.waiting(names), *run_out(engine)]

    @cached_property
    def next(self) -> list[str]:
        with self._lock:
            arms = [*self.first_arms, *_next_arms(self.engine.copy())] if self.answer.status == UNDECIDED else []
        return [self.names[arm] for arm in dict.fromkeys(arms)][:_MOST_NEXT]

    @cached_property
    def outlines(self) -> list[ArmResult]:
        engine, goal, scale = self.engine, self.engine.question.goal, self.engine.evidence.scale
        with self._lock:
            evidence = self._evidence
        bounds = goal.tightened(evidence) if engine.evidence.parts.proven else (evidence.lows, evidence.highs)
        scaled, slots = (engine.evidence.means(), *(bounds if scale.unit > 0 else bounds[::-1])), np.array(engine.slots)
        columns = (_known(scale.origin + scale.unit * values[slots]) for values in scaled)
        rows = list(
            map(ArmResult._make, zip(self.names, engine.evidence.told()[slots].tolist(), *columns, strict=True))
        )
        retired = {row.arm: row for row in self.retired}
        for arm in np.flatnonzero(slots == NO_ARM).tolist():
            rows[arm] = retired[self.names[arm]]
        if goal.control_name is not None:
            for slot in np.flatnonzero(evidence.tally.results).tolist():
                rows[engine.arm_of(slot)].compared(difference=_finite(difference(evidence, scale, slot)))
        return rows

    @cached_property
    def arms(self) -> list[ArmResult]:
        return self.rows(range(len(self.names)))

    def rows(self, arms: Sequence[int]) -> list[ArmResult]:
        outlines = self.outlines
        if self.engine.question.goal.control_name is None:
            return list(map(outlines.__getitem__, arms))
        with self._lock:
            self._compare([arm for arm in arms if arm not in self._compared])
        return [self._compared[arm] for arm in arms]

    def _compare(self, arms: list[int]) -> None:
        engine = self.engine
        slots = np.array([engine.slots[arm] for arm in arms if engine.slots[arm] != NO_ARM], np.int64)
        more = engine.question.goal.comparisons(
            self._evidence, engine.evidence.scale, slots, labelled=engine.evidence.parts.proven
        )
        cells = zip(*map(_known, more.values()), strict=True)
        for arm in arms:
            columns = dict.fromkeys(more) if engine.slots[arm] == NO_ARM else dict(zip(more, next(cells), strict=True))
            self._compared[arm] = ArmResult(*self.outlines[arm]).compared(**columns)


class _GuardWorkings(StudyWorkings):
    """Those of one metric among several, which chooses no trials."""

    @cached_property
    def next(self) -> list[str]:
        return []

    @cached_property
    def notes(self) -> list[str]:
        with self._lock:
            waiting = self.engine.evidence.waiting([self.names[arm] for arm in self.engine.problem.positions.tolist()])
        return [*cautions(self.engine, self.names, 0), *waiting]

    def refutes(self, slots: Ints) -> bool:
        """Say whether the evidence now proves the label of any of these arms wrong."""
        goal = replace(self.engine.question.goal, label_all=False, cheapest=False)  # type: ignore[type-var]
        with self._lock:
            return bool(len(slots)) and goal.is_contradicted(self._evidence, Answer(FOUND, tuple(slots.tolist())))


class GuardedWorkings(StudyWorkings):
    """The table is the goal's, and the verdict rests on every metric."""

    engine: GuardedEngine

    def __post_init__(self) -> None:
        super().__post_init__()
        self.metrics = [_GuardWorkings(each, self.names, [], Answer(), NO_ARM, 0, ()) for each in self.engine.metrics()]
        for metric in self.metrics:
            metric._lock = self._lock

    @property
    def has_weak_labels(self) -> bool:
        return self.metrics[0].has_weak_labels

    def surely_bad(self, arms: list[int]) -> list[int]:
        """Each metric's bounds would be wrong as often as a verdict may be, so only the goal's are asked."""
        return self.metrics[0].surely_bad(arms)

    @cached_property
    def contradicted(self) -> bool:
        engine, goal, answer = self.engine, self.engine.question.goal, self._in_slots
        is_claimed = np.full(
            engine.problem.arms, answer.status == NONE or goal.ranks or goal.label_all or goal.cheapest
        )
        is_claimed[list(answer.arms)] = True
        for metric, marks in list(zip(self.metrics, engine.marks, strict=True))[goal.ranks :]:
            if metric.refutes(np.flatnonzero(is_claimed & (marks == engine.labels) & (marks != UNLABELLED))):
                return True
        if not (goal.ranks and answer.arms):
            return False
        if any(metric.refutes(np.array(answer.arms)) for metric in self.metrics[1:]):
            return True
        with self._lock:
            proof, passes = self._evidence, (engine.marks[1:] == GOOD).all(axis=0)
            passes[: engine.question.control_name is not None] = False
            tally = proof.tally._replace(means=np.where(passes, proof.tally.means, UNHEARD))
            return goal.is_contradicted(proof._replace(tally=tally, lows=np.where(passes, proof.lows, UNHEARD)), answer)

    @cached_property
    def gap(self) -> float | None:
        goal = self.engine.question.goal
        return goal.tolerance if goal.ranks and self.answer.arms and not goal.is_relative else None

    @cached_property
    def certain(self) -> bool:
        return self.answer.status != UNDECIDED and only_counts(self.engine.question)

    def _stuck(self) -> list[str]:
        notes = [
            f"On the guard {quote(guard.name)}: {note}"
            for guard, metric in zip(self.engine.question.guards, self.metrics[1:], strict=True)
            for note in metric.notes
        ]
        waiting = self.engine.evidence.waiting([self.names[arm] for arm in self.engine.problem.positions.tolist()])
        return [*too_few(self.metrics[0].engine), *waiting, *notes, *run_out(self.engine)]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _known(values: Floats) -> list[float | None]:
    known: list[float | None] = values.tolist()
    for place in np.flatnonzero(~np.isfinite(values)).tolist():
        known[place] = None
    return known


def _next_arms(engine: Engine) -> list[int]:
    """Return the first few arms that a batch would hold."""
    batch: list[int] = []
    while len(batch) < _ASKS_AHEAD and len(set(batch)) < _MOST_NEXT:
        if (arm := engine.choose(batch, _ASKS_AHEAD)) == WAIT:
            break
        batch.append(arm)
        engine.open(arm, 0)
    return list(dict.fromkeys(batch))
