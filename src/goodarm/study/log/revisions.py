"""What later events say of earlier ones. Replay gathers that first, and then goes through the log once."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.records import Records
from goodarm.study.ledger import DROPPED, RECORDED, REPLACED
from goodarm.study.log.events import Amended, ArmAdded, Disposition, Event, Recorded, Retired, Told, Undone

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


def revisions_in(events: Sequence[Event]) -> Revisions:
    """Return the revisions that stand at the end of a whole log."""
    picked = [(at, event) for at, event in enumerate(events, 1) if event.revises or isinstance(event, ArmAdded)]
    return revisions_among(picked, lambda start: islice(enumerate(events, 1), start - 1, None))


def revisions_among(picked: Sequence[Placed], since: Callable[[int], Iterable[Placed]]) -> Revisions:
    """Return them from the events that revise or add an arm. `since` gives all events from a position on."""
    undone: set[int] = set()
    for position, event in reversed(picked):
        if isinstance(event, Undone) and position not in undone:
            undone.add(event.position)
    events: Iterable[Placed] = picked
    first = min(undone, default=0)
    if undone and any(position > first and isinstance(event, Amended) for position, event in picked):
        events = chain((placed for placed in picked if placed[0] < first), since(first))  # tells matter from here on
    corrections: dict[int, Disposition] = {}
    columns: dict[int, Mapping[str, float]] = {}
    untold: set[int] = set()
    replaced: list[int] = []
    for position, event in events:
        if isinstance(event, Told):
            (untold.update if position in undone else untold.difference_update)(event.ids)
        elif isinstance(event, Amended) and event.id in untold:
            undone.add(position)  # a correction goes with the result that it corrected
        elif isinstance(event, Amended) and position not in undone:
            corrections.pop(event.id, None)  # the latest comes last, which settles a row of counts
            corrections[event.id] = event.disposition
            columns |= {event.id: event.columns} if event.columns else {}
        elif isinstance(event, Recorded) and position not in undone:
            replaced += event.replaces or ()
    standing = [event for position, event in picked if position not in undone]
    retired = [event.name for event in standing if isinstance(event, Retired)]
    added = [event for event in standing if retired and isinstance(event, ArmAdded)]
    return Revisions(undone, corrections, sorted(replaced), retired, added, columns)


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
    replaced = revisions.replaced
    ids = replaced[bisect_left(replaced, first) : bisect_left(replaced, first + len(statuses))]
    statuses[np.array(ids, np.int64) - first] = REPLACED
