"""What later events say of earlier ones. Replay gathers that first, and then goes through the log once."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.records import Records
from goodarm.study.ledger import DROPPED, RECORDED, REPLACED, UNDONE
from goodarm.study.log.events import Amended, ArmAdded, Disposition, Event, Recorded, Retired, Told, Undone, ids_in

Placed: TypeAlias = tuple[int, Event]  # with its position in the log

# The events from which revisions are gathered are of these kinds, or have this key.
KINDS, KEY = (Amended.kind, Undone.kind, Retired.kind, ArmAdded.kind), "replaces"


class Revisions(NamedTuple):
    """The positions of the events that were taken back, amended dispositions by id, replaced ids and retired arms."""

    undone: Collection[int] = ()
    corrections: Mapping[int, Disposition] = {}
    replaced: Sequence[int] = ()
    retired: Sequence[str] = ()
    added: Sequence[ArmAdded] = ()  # if any arm is retired, since the rules then get all the others at once
    columns: Mapping[int, Mapping[str, float]] = {}  # amended with the dispositions
    kept: Sequence[int] = ()  # the ids of undone files' results that another file holds


UNREVISED = Revisions()


def revisions_in(events: Sequence[Event]) -> Revisions:
    """Return the revisions that stand at the end of a whole log."""
    picked = [(at, event) for at, event in enumerate(events, 1) if event.revises or isinstance(event, ArmAdded)]
    return revisions_among(picked, lambda position: events[position - 1])


def revisions_among(picked: Sequence[Placed], event_at: Callable[[int], Event]) -> Revisions:
    """Return them from the events that revise or add an arm. Those from a position on say all of the log from there."""
    undone: set[int] = set()
    undos: list[int] = []  # what is taken back later than the event in hand, and has not been read yet
    untold: dict[int, int] = {}  # by id, the position of its first tell that is taken back later
    for position, event in reversed(picked):
        if isinstance(event, Undone) and position not in undone:
            undone.add(event.position)
            undos.append(event.position)
        elif isinstance(event, Amended):
            while undos:
                if isinstance(target := event_at(at := undos.pop()), Told):
                    untold |= {id_: min(at, untold.get(id_, at)) for id_ in target.ids}
            if untold.get(event.id, position) < position:
                undone.add(position)  # a correction goes with the result that it corrected
    standing = [event for position, event in picked if position not in undone]
    corrections: dict[int, Disposition] = {}
    columns: dict[int, Mapping[str, float]] = {}
    for amended in (event for event in standing if isinstance(event, Amended)):
        corrections.pop(amended.id, None)  # the latest comes last, which settles a row of counts
        corrections[amended.id] = amended.disposition
        columns |= {amended.id: amended.columns} if amended.columns else {}
    replaced = sorted(id_ for event in standing if isinstance(event, Recorded) for id_ in event.replaces or ())
    retired = [event.name for event in standing if isinstance(event, Retired)]
    added = [event for event in standing if retired and isinstance(event, ArmAdded)]
    kept: set[int] = set()
    for undo in (event for event in standing if isinstance(event, Undone) and (event.keeps or event.drops)):
        kept = kept.union(ids_in(undo.keeps).tolist()).difference(ids_in(undo.drops).tolist())
    return Revisions(undone, corrections, replaced, retired, added, columns, sorted(kept))


def reach_of(events: Iterable[Event], event_at: Callable[[int], Event], *, has_retired: bool) -> tuple[float, Ints]:
    """Return the first position of which these new events change the meaning, and the ids whose results they change."""
    first, ids = math.inf, list[int]()
    for event in events:
        while isinstance(event, Undone):
            ids += ids_in(event.drops).tolist()
            first, event = min(first, event.position), event_at(event.position)
        if isinstance(event, Retired) or (has_retired and isinstance(event, ArmAdded)):
            first = 0  # the rules begin with other arms
        elif isinstance(event, Amended):
            ids.append(event.id)
        elif isinstance(event, Recorded):
            ids += event.replaces or ()
    return first, np.array(ids, np.int64)


def is_same_revision(one: Event, other: Event) -> bool:
    """Say whether two events say the same of earlier ones."""
    if isinstance(one, Recorded) and isinstance(other, Recorded):
        return one.replaces == other.replaces
    return replace(one, answer=None) == replace(other, answer=None)


def revise(
    results: Records, statuses: Ints, rows: Sequence[int] | Ints | None, first: int, revisions: Revisions
) -> None:
    """Correct, drop and replace recorded results, whose ids begin at `first`, as later events say."""
    for id_, disposition in revisions.corrections.items():
        if 0 <= (offset := id_ - first) < len(statuses):
            # Counts come and go by the row: a day's successes without its failures would prove anything.
            whole = offset if rows is None else np.equal(rows, rows[offset])
            statuses[whole] = DROPPED if isinstance(disposition, str) else RECORDED
            if not isinstance(disposition, str):
                results.values[offset] = disposition
            for name, cell in revisions.columns.get(id_, {}).items():
                results.columns[name][offset] = cell
    statuses[_offsets(revisions.replaced, first, len(statuses))] = REPLACED


def take_back(statuses: Ints, first: int, revisions: Revisions) -> None:
    """Undo recorded results, whose ids begin at `first`, but for those that another file holds."""
    statuses[np.setdiff1d(np.arange(len(statuses)), _offsets(revisions.kept, first, len(statuses)))] = UNDONE


def _offsets(ids: Sequence[int], first: int, size: int) -> Ints:
    return np.array(ids[bisect_left(ids, first) : bisect_left(ids, first + size)], np.int64) - first
