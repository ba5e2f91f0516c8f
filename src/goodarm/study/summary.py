"""From a study's state to its `Result`."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from goodarm.core.answers import BAD, FOUND, GOOD, NO_ARM, NONE, STATUS_WORDS, UNDECIDED, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import split_levels
from goodarm.core.tally import UNHEARD
from goodarm.goals.base import ONE_ARM, Proof
from goodarm.goals.differences import difference
from goodarm.level_effects import Rows
from goodarm.results import ArmResult, GuardResult, Result
from goodarm.results.trials import ItemScores, Paid
from goodarm.study.diagnostics.cautions import cautions, run_out, substituted_trials
from goodarm.study.diagnostics.replicates import too_few
from goodarm.study.diagnostics.traces import replay_of
from goodarm.study.engine import Engine
from goodarm.study.gaps import PairMeans, gaps, refills
from goodarm.study.guarded import GuardedEngine
from goodarm.study.ledger import DROPPED, FAILED, RECORDED, TOLD
from goodarm.study.log.state import StudyState
from goodarm.study.log.watching import overturned
from goodarm.views.guards import guarded_claim
from goodarm.views.items import only_counts
from goodarm.wording import quote

_MOST_NEXT = 5
_ASKS_AHEAD = 20
_CONTRADICTED = (
    "Earlier results showed that {}, and later ones contradict it. Something changed, or a result is wrong. "
    "Correct any slip, or else start a new study."
)


def summarise(
    state: StudyState,
    *,
    items: Sequence[Any] | None = None,
    ids: Sequence[str] | None = None,
    ordered: bool = True,
    notes: Sequence[str] = (),
    missing: int = 0,
    read: str | None = None,
) -> Result:
    """Return what is known now. The slow parts work on a copy, when they are first read.

    Args:
        state: The study.
        items: The contents of its items, if this process has them.
        ids: Their ids, if they came from a table.
        ordered: Whether the order of its results is their order in time.
        notes: Cautions to put before the study's own.
        missing: How many missing values were left out of its data.
        read: What was read, if its data came from a table.
    """
    engine, names, answer, ledger = state.engine.copy(), list(state.names), state.answer, state.ledger
    found = [names[arm] for arm in answer.arms]
    guess = answer.arms[0] if found else NO_ARM
    if not state.is_decided and engine.evidence.steering.heard[0]:
        guess = engine.arm_of(engine.recommend())
    good, bad = (_labelled(engine, engine.labels, label) for label in (GOOD, BAD))
    failed = ledger.trials_with[FAILED] + ledger.trials_with[DROPPED]
    retired = [_retired(state, name) for name in state.retired]
    if state.watch.delayed:
        notes = (*notes, f"The verdict waits for a few more results, to settle a doubt. {state.watch.delayed}")
    if state.substituted:
        notes = (*notes, substituted_trials(len(state.substituted)))
    kind = _GuardedWorkings if state.question.guards else _StudyWorkings
    workings = kind(engine, names, retired, answer, guess, failed, (*notes, *state.cautions), refills(engine, ledger))
    if bad and answer.status != NONE and workings.has_weak_labels:
        bad = workings.surely_bad(bad)
    if state.watch.has_doubt:
        good = bad = []
    costs, has_items, held_up = state.question.costs, state.question.design.has_items, gaps(engine, ledger, names)
    blocking = (
        sorted(gap.trial for gap in held_up if gap.trial) if has_items else [row + 1 for row in ledger.blocking()]
    )
    result = Result(
        verdict=STATUS_WORDS[answer.status],
        proven=state.is_decided and engine.evidence.parts.proven,
        arm=found[0] if found else None,
        best_guess=names[guess] if guess >= 0 else None,
        good=[names[arm] for arm in good] or found,
        bad=[names[arm] for arm in bad],
        trials=ledger.results,
        pending=ledger.pending_count,
        waiting=sum(gap.waiting for gap in held_up) if has_items else ledger.waiting(),
        failed=failed,
        blocking=blocking,
        missing=missing,
        read=read,
        cost=float(f"{state.spending.cost:.12g}") if state.spending.is_known else None,
        substituted=len(state.substituted),
        cached=len(state.cached),
        inherited=state.inherited,
        retired=list(state.retired),
        question=state.question,
        seed=state.seed if ordered else None,
        _found=found,
        _replay=replay_of(state) if ordered else None,
        _work_out=lambda: workings,
        _in_strata=_in_strata(state),
        _paid=_paid(state) if ordered else None,
        _gaps=held_up,
        _scores=_scores(state, ids, items) if has_items else None,
        _limit=_limit(state),
        withheld=state.watch.withheld,
        prices=costs and dict(zip(names, state.spending.measured()[0].tolist(), strict=True)),
        batches=_batches(state) if ordered else None,
    )
    if isinstance(workings, _GuardedWorkings):
        result = replace(result, guards=_guards(state, result, workings))
    if state.is_decided and workings.contradicted:
        if result.guards:
            return result._withholding(_CONTRADICTED.format(guarded_claim(result, found)))
        return result._withholding(_CONTRADICTED.format(state.question.goal.claim(found, result.good, result.bad)))
    return result._withholding(overturned(state) if state.is_decided else None)


def _paid(state: StudyState) -> Paid | None:
    """Set apart what a cache gave and, on a set of items, what was recorded: the search had those for nothing."""
    ledger, spending, costs = state.ledger, state.spending, state.question.costs
    recorded = ledger.trials_with[RECORDED] * state.question.design.has_items
    if not (recorded or state.cached):
        return None
    cost, spared = spending.committed if recorded else spending.cost, 0.0
    if costs is not None:
        arms, is_free = np.array(ledger.arms), np.array(ledger.statuses) == RECORDED
        is_free[list(state.cached)] = True
        spared = float(spending.measured()[0][arms[is_free]].sum())
        cost -= sum(costs[state.names[arm]] for arm in arms[ledger.pending()].tolist()) if recorded else 0
    is_known = spending.is_known and (costs is not None or cost > 0)
    trials = ledger.results - recorded - len(state.cached)
    return Paid(trials, recorded, max(float(f"{cost:.12g}"), 0.0) if is_known else None, spared)


def _scores(state: StudyState, ids: Sequence[str] | None, items: Sequence[Any] | None) -> ItemScores:
    ledger = state.ledger
    values: dict[str | None, Sequence[float]] = {None: ledger.values}
    values.update(ledger.columns.items())
    columns = ledger.arms, ledger.strata, ledger.statuses, values
    return ItemScores(*columns, (TOLD, RECORDED), len(ledger), ledger.pending(), ids, items)


def _limit(state: StudyState) -> str | None:
    """Name the setting that allows no more trials."""
    question, fewest = state.question, 1 + state.question.design.blocked
    if question.budget is not None and question.budget - state.spent < fewest:
        return "budget"
    return None if state.spending.allows(question.max_cost, fewest) else "max_cost"


def _labelled(engine: Engine, labels: Ints, label: int) -> list[int]:
    return list(np.sort(engine.problem.positions[labels == label]).tolist())


def _guards(state: StudyState, result: Result, workings: "_GuardedWorkings") -> dict[str, GuardResult]:
    """Return what is known of each guard, as a result of its own without a verdict."""
    ledger, engine, guards = state.ledger, workings.engine, {}
    for guard, own, marks in zip(state.question.guards, workings.metrics[1:], engine.marks[1:], strict=True):
        for name in state.retired:
            rows = (np.array(ledger.arms) == state.numbers[name]) & np.isin(ledger.statuses, (TOLD, RECORDED))
            told = ledger.records(np.flatnonzero(rows).tolist())
            mean = guard.outcome.truth(told._replace(values=told.columns[guard.name])) if rows.any() else None
            own.retired.append(ArmResult(name, int(told.times.sum()), mean, None, None))
        good, bad = (
            [name for arm in _labelled(engine, marks, label) if (name := own.names[arm]) != state.question.control_name]
            * (not state.watch.has_doubt)
            for label in (GOOD, BAD)
        )
        alone: dict[str, Any] = {"verdict": "undecided", "proven": False, "arm": None, "best_guess": None, "_found": []}
        alone |= {"question": own.engine.question, "_replay": None, "_in_strata": None}
        guards[guard.name] = GuardResult(replace(result, good=good, bad=bad, _work_out=own.itself, **alone))
    return guards


def _retired(state: StudyState, name: str) -> ArmResult:
    ledger, outcome, arm = state.ledger, state.question.outcome, state.numbers[name]
    trials, estimate = ledger.results_of(arm)
    if trials and outcome.quantile is not None:
        rows = np.flatnonzero((np.array(ledger.arms) == arm) & np.isin(ledger.statuses, (TOLD, RECORDED)))
        estimate = outcome.truth(ledger.records(rows.tolist()))
    return ArmResult(name, trials, estimate, None, None)


def _in_strata(state: StudyState) -> Rows | None:
    """Return the results with their items or blocks, which a fit of the factors must allow for."""
    question = state.question
    if question.design.is_independent or not question.factors.names or question.outcome.quantile is not None:
        return None
    ledger = state.ledger
    rows = np.isin(ledger.statuses, (TOLD, RECORDED))
    return Rows(*(np.array(column)[rows] for column in (ledger.arms, ledger.values, ledger.times, ledger.strata)))


def _batches(state: StudyState) -> int | None:
    """Return in how many batches the results lie that a verdict on a threshold rests on, unless each stood alone."""
    question, ledger = state.question, state.ledger
    if not state.is_decided or question.goal.claims != ONE_ARM or not question.design.is_independent:
        return None
    rows = np.isin(ledger.statuses, (TOLD, RECORDED))
    batches = np.array(ledger.batch_of)
    own = np.unique(batches[rows & (np.array(ledger.arms) == state.answer.arms[0]) if state.answer.arms else rows])
    return len(own) if np.array(ledger.times)[rows & np.isin(batches, own)].sum() > len(own) else None


@dataclass
class _StudyWorkings:
    """A result's `Details`, each worked out when it is first read."""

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


class _GuardWorkings(_StudyWorkings):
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


class _GuardedWorkings(_StudyWorkings):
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
