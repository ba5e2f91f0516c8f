"""A log's events as they would have been, had a study with other settings asked for the same trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from goodarm.errors import InputError
from goodarm.goals.base import ONE_ARM
from goodarm.question import Question
from goodarm.study.diagnostics.drift import Pooled, shifted_arm
from goodarm.study.ledger import RECORDED, Ledger
from goodarm.study.log.events import Amended, ArmAdded, Asked, Event, Recorded, Told
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.state import StudyState
from goodarm.wording import plain, quote, setting


def carried(
    events: Sequence[Event], state: StudyState, new: Question, prices: Mapping[str, float] | None
) -> list[Event]:
    """Return one event for each, without its verdict. So ids, positions and the numbers of changes all stay."""
    old, ledger, rows, copies = state.question, state.ledger, 0, list[Event]()
    dropped = [name for name in old.columns if name not in new.columns]
    for event in events:
        event = replace(event, answer=None)
        if isinstance(event, ArmAdded) and prices is not None:
            event.cost = prices.get(event.name, event.cost or 0.0)
        if dropped and isinstance(event, Told | Recorded | Amended):
            _demote(event, dropped, ledger, rows)
        copies.append(event)
        rows += event.size
    if new.design.blocked and not old.design.blocked:
        _into_blocks(copies, new)
    if old.design.blocked and not new.design.blocked:
        _out_of_blocks(copies)
    was_checked = old.goal.claims != ONE_ARM and not old.design.blocked
    if new.goal.claims != ONE_ARM and new.design.is_independent and not was_checked:
        _check_shares(copies, state)
    return copies


def _demote(event: Told | Recorded | Amended, dropped: Sequence[str], ledger: Ledger, first_row: int) -> None:
    """Make the columns that are read no longer into the user's own, with their corrected numbers."""
    is_kept = [name not in dropped for name in event.columns or ()]
    event.columns = {name: cells for name, cells in (event.columns or {}).items() if name not in dropped} or None  # type: ignore[assignment]
    if isinstance(event, Amended):
        return
    extra = dict(event.extra or {})
    if isinstance(event, Recorded):
        ids: Sequence[int] = range(first_row + 1, first_row + event.size + 1)
        kept = [True, True, *is_kept]
        event.amended = event.amended and [
            [cell for cell, keep in zip(row, kept, strict=False) if keep] for row in event.amended
        ]
    else:
        noted = event.extra_ids or event.ids
        ids = event.extra_ids = sorted({*event.ids, *noted})
        by_id = {name: dict(zip(noted, cells, strict=True)) for name, cells in extra.items()}
        extra = {name: [cells.get(id_) for id_ in ids] for name, cells in by_id.items()}
    for name in dropped:
        numbers = (ledger.columns[name][id_ - 1] for id_ in ids)
        extra[name] = [None if np.isnan(number) else plain(number) for number in numbers]
    event.extra = extra


def _into_blocks(events: Sequence[Event], question: Question) -> None:
    """Take each batch as a block. Its arms were fixed before its results, which is all that the proofs ask."""
    blocks, dated, undone = 0, 0, revisions_in(events).undone
    for position, event in enumerate(events, 1):
        if isinstance(event, Asked):
            if event.worker is not None:
                cause = f"A program asked for trial {event.first} by itself, in no batch that could be a block"
                raise InputError(f"{cause}. Start a new study with {setting('blocks', True)}.")
            event.strata, blocks = [blocks] * event.size, blocks + 1
        elif isinstance(event, Recorded):
            dated += event.batches is not None and position not in undone
            if dated > 1 and question.design.averages:  # within blocks, a day that is cut in two does no harm
                raise InputError(
                    "Two files have batches of their own. A day that lies in both would count as two blocks. Record "
                    f"the files in a new study with {setting('blocks', True)}, and name their column of blocks."
                )
            ranks = np.zeros(event.size) if event.batches is None else event.batches
            event.strata, event.batches = np.unique(ranks, return_inverse=True)[1], None
            blocks += int(event.strata.max(initial=-1)) + 1


def _out_of_blocks(events: Sequence[Event]) -> None:
    """Leave each block a batch, so that the check that batches are alike sees it."""
    for event in events:
        if isinstance(event, Asked):
            event.strata = event.worker = None
        elif isinstance(event, Recorded):
            event.batches, event.strata = event.strata, None
            event.reading = event.reading and {key: how for key, how in event.reading.items() if key != "block_column"}


def _check_shares(events: Sequence[Event], state: StudyState) -> None:
    """Ask of the files' batches what their upload would have, had the arms been compared across them."""
    ledger, first, dated = state.ledger, 0, np.zeros(len(state.ledger), bool)
    for event in events:
        dated[first : first + event.size] = isinstance(event, Recorded) and event.batches is not None
        first += event.size
    if not len(rows := np.flatnonzero(dated & (np.array(ledger.statuses) == RECORDED))):
        return
    arms, values, times, *_ = ledger.records(rows.tolist())
    sds = np.array([ledger.sds.get(row, np.nan) for row in rows.tolist()])
    periods = np.unique(np.array(ledger.batch_of)[rows], return_inverse=True)[1]
    if name := shifted_arm(Pooled(state.names, arms, values, times, sds), periods):
        raise InputError(
            f"In the files, the arms' shares differ from one batch to another, most of all that of {quote(name)}, so a "
            f"change over time could pass for a difference between arms. Give {setting('blocks', True)}."
        )
