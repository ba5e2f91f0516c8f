"""From a study's state to its `Result`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goodarm.core.answers import BAD, GOOD, NO_ARM, NONE, STATUS_WORDS
from goodarm.core.arrays import Ints
from goodarm.goals.base import ONE_ARM
from goodarm.level_effects import Rows
from goodarm.results import ArmResult, GuardResult, Result
from goodarm.results.trials import ItemScores, Paid
from goodarm.study.diagnostics.cautions import substituted_trials
from goodarm.study.diagnostics.traces import replay_of
from goodarm.study.engine import Engine
from goodarm.study.gaps import gaps, refills
from goodarm.study.ledger import DROPPED, FAILED, RECORDED, TOLD
from goodarm.study.log.state import StudyState
from goodarm.study.log.watching import overturned
from goodarm.study.workings import GuardedWorkings, StudyWorkings
from goodarm.views.guards import guarded_claim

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
    kind = GuardedWorkings if state.question.guards else StudyWorkings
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
        _limit=state.limit,
        withheld=state.watch.withheld,
        prices=costs and dict(zip(names, state.spending.measured()[0].tolist(), strict=True)),
        batches=_batches(state) if ordered else None,
    )
    if isinstance(workings, GuardedWorkings):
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


def _labelled(engine: Engine, labels: Ints, label: int) -> list[int]:
    return list(np.sort(engine.problem.positions[labels == label]).tolist())


def _guards(state: StudyState, result: Result, workings: GuardedWorkings) -> dict[str, GuardResult]:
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
