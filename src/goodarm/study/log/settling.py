"""Taking in results, told or recorded, as later events have corrected them."""

import numpy as np

from goodarm.core.records import NO_COLUMNS, Records
from goodarm.study.ledger import RECORDED, STATUS_NAMES, TOLD
from goodarm.study.log.events import Recorded, Told
from goodarm.study.log.revisions import Revisions, revise, take_back
from goodarm.study.log.state import StudyState
from goodarm.study.log.watching import conclude


def settle(state: StudyState, event: Told, revisions: Revisions) -> None:
    """Close pending trials, and weigh the results that no longer wait."""
    ledger, engine, costs, corrections = state.ledger, state.engine, event.costs, revisions.corrections
    arms, told, cached = [], [], set(event.cached or ())
    for place, id_ in enumerate(event.ids):
        row, disposition = id_ - 1, corrections[id_] if id_ in corrections else event.dispositions[place]
        if state.workers:
            state.workers.pop(row, None)
        arms.append(arm := ledger.arms[row])
        if costs or state.spending.is_known:
            paid = costs[place] if costs else None
            state.spending.settle(arm, was_run=disposition != "cancelled", paid=paid, is_free=id_ in cached)
        if isinstance(disposition, str):
            ledger.settle(row, STATUS_NAMES.index(disposition), 0.0)
            engine.withdraw(arm, ledger.strata[row], failed=disposition != "cancelled")
            continue
        ledger.settle(row, TOLD, disposition)
        told.append(row)
        if id_ in cached:
            state.cached.add(row)
        for name in ledger.columns:
            amended = revisions.columns.get(id_)
            ledger.columns[name][row] = amended[name] if amended else (event.columns or {})[name][place]
    if event.substituted:
        state.substituted.update(id_ - 1 for id_ in set(event.substituted).difference(corrections))
    released = ledger.release(arms)
    if len(told) == 1 and released == told:
        row = told[0]
        columns = ledger.columns_of(row) if ledger.columns else NO_COLUMNS
        conclude(state, engine.take(ledger.arms[row], ledger.values[row], ledger.strata[row], columns), alone=True)
        return
    engine.steer(ledger.records(told), asked=True)
    while len(released) > 1 and (end := ledger.cut(released, engine.evidence.until_due)) < len(released):
        engine.look(ledger.records(released[:end]))
        released = released[end:]
    _look(state, ledger.records(released), alone=len(event.ids) == 1)


def record(state: StudyState, event: Recorded, revisions: Revisions, *, is_undone: bool = False) -> None:
    """Add results that nobody asked for, and weigh those that need not wait."""
    ledger, results = state.ledger, event.records()
    batches = np.broadcast_to(0 if event.batches is None else event.batches, event.size)
    if state.question.design.blocked:  # a file numbers its own blocks from 0
        batches, results = results.strata, results._replace(strata=results.strata + ledger.batches)
        ledger.batches = int(results.strata.max(initial=ledger.batches - 1)) + 1
    statuses = np.full(event.size, RECORDED)
    revise(results, statuses, event.rows, len(ledger) + 1, revisions)
    if is_undone:
        take_back(statuses, len(ledger) + 1, revisions)
    else:
        state.cautions = list(event.cautions or state.cautions)
    kept, waits = statuses == RECORDED, ledger.record(results, batches, statuses, counts=event.rows is not None)
    if kept.any():
        ledger.blanks.update(dict(event.blanks or ()))
    counting = results if kept.all() else results.only(kept)
    state.engine.steer(counting, asked=False)
    state.spending.record(counting, None if event.costs is None else np.array(event.costs, float)[kept])
    _look(state, results.only(kept & ~waits) if waits.any() else counting, at_once=True)


def _look(state: StudyState, results: Records, *, alone: bool = False, at_once: bool = False) -> None:
    if len(results.arms) or state.engine.evidence.has_news:
        conclude(state, state.engine.look(results), alone=alone, at_once=at_once)
