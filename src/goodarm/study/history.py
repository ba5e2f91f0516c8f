"""A study's changes as people count them, and taking one back."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from goodarm import checks
from goodarm.errors import InputError
from goodarm.study.log.events import (
    Adopted,
    Amended,
    ArmAdded,
    Asked,
    BudgetSet,
    Declared,
    Event,
    Pinned,
    Recorded,
    Retired,
    Told,
    Undone,
)
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.state import StudyState
from goodarm.wording import counted, plain, quote, shorten


class Change(NamedTuple):
    """One tell, upload or amendment.

    Attributes:
        change: Its number, from 1, which `undo` takes.
        time: When it was made, in UTC, as ISO 8601 text.
        kind: "tell", "record", "amend", "add", "retire", "budget", "declare" or "undo".
        source: The file that it came from, if any.
        results: How many results it gave or changed.
        summary: What it did, in words.
        undone: Whether it has been taken back.
    """

    change: int
    time: str
    kind: str
    source: str | None
    results: int
    summary: str
    undone: bool


class Timeline:
    """Where a log's changes lie, which is all that the rules of undoing need beside the change itself."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.length = 0  # how many events it has taken in
        self.positions: list[int] = []  # of change 1, change 2 and so on
        self._files: list[int] = []
        self._added: list[int] = []
        self.extend(events)
        self.undone: Collection[int] = revisions_in(events).undone

    def extend(self, events: Iterable[Event]) -> None:
        """Take in the log's next events. If one revises, `undone` is then out of date."""
        for event in events:
            self.length += 1
            if is_change(event):
                self.positions.append(self.length)
            if isinstance(event, ArmAdded):
                self._added.append(self.length)
            elif isinstance(event, Recorded) and source_of(event):
                self._files.append(self.length)

    def number_at(self, position: int) -> int:
        """Return the number of the change at a position of the log."""
        return bisect_left(self.positions, position) + 1

    def position_of(self, change: object) -> int:
        """Return the position in the log of a change, or of its number."""
        number = change.change if isinstance(change, Change) else checks.whole(change, "The change", least=0)
        if not 1 <= number <= (count := len(self.positions)):
            known = f"They run from 1 to {count:,}, as history shows." if count else "None has been made yet."
            raise InputError(f"There is no change {number}. {known}")
        return self.positions[number - 1]

    def obstacle(self, state: StudyState, position: int, event: Event) -> str | None:
        """Say what stands in the way of taking a change back, if anything does."""
        number = self.number_at(position)
        if position in self.undone:
            return f"Change {number} was already taken back."
        if isinstance(event, Undone) and position < self.length:
            return f"The study has gone on since change {number} took back another. Make that one anew."
        if isinstance(event, Recorded) and event.replaces and (later := self._last_after(position, self._files)):
            cause = f"The results that change {number} replaced would come back, and could count twice"
            return f"{cause} beside a later file's. Undo change {later} first."
        if isinstance(event, ArmAdded):
            if state.numbers[event.name] in state.ledger.next_index or event.name in state.retired:
                return f"The arm {quote(event.name)} has trials or is retired, so it stays in the study."
            if later := self._last_after(position, self._added):
                return f"Arms are taken back from the last one added. Undo change {later} first."
        return None

    def undoing(self, state: StudyState, position: int, event: Event) -> Undone:
        """Return the event that takes a change back, or refuse."""
        if obstacle := self.obstacle(state, position, event):
            raise InputError(obstacle)
        return Undone(position)

    def _last_after(self, position: int, among: Sequence[int]) -> int | None:
        last = next((at for at in reversed(among) if at not in self.undone), 0)
        return self.number_at(last) if last > position else None


def is_change(event: Event) -> bool:
    """Say whether people count an event as a change. Asking for trials is none."""
    return not isinstance(event, Asked | Adopted | Pinned)


def numbered(events: Sequence[Event]) -> dict[int, int]:
    """Return each change's number by its position in the log."""
    positions = (position for position, event in enumerate(events, 1) if is_change(event))
    return {position: number for number, position in enumerate(positions, 1)}


def source_of(event: Event) -> str | None:
    """Return the name of an event's file, which is stored as messages show it."""
    place = getattr(event, "file", None)
    return place and place.partition('", sheet ')[0].strip('"')


def changes(state: StudyState, events: Sequence[Event]) -> Iterator[Change]:
    """Yield the changes in a whole log, oldest first."""
    numbers, undone = numbered(events), revisions_in(events).undone
    for position, number in numbers.items():
        event = events[position - 1]
        time = datetime.fromtimestamp(event.time or 0, UTC).isoformat(timespec="seconds")
        results, summary = _described(state, event, numbers)
        yield Change(number, time, event.kind, source_of(event), results, summary, position in undone)


def _described(state: StudyState, event: Event, numbers: dict[int, int]) -> tuple[int, str]:
    match event:
        case Told(ids=[id_], dispositions=[given]) | Amended(id=id_, disposition=given):
            what = given if isinstance(given, str) else plain(given)
            results = int(isinstance(event, Amended) or not isinstance(given, str))
            return results, f"trial {id_}, of {quote(state.names[state.ledger.arms[id_ - 1]])}: {what}"
        case Told():
            results = sum(not isinstance(given, str) for given in event.dispositions)
            closed = f", and {len(event.ids) - results:,} closed with none" * (results < len(event.ids))
            return results, counted(results, "result") + closed if event.ids else "notes"
        case Recorded():
            replaced = sum(state.ledger.times[id_ - 1] for id_ in event.replaces or ())
            return event.results, counted(event.results, "result") + f", in place of {replaced:,}" * bool(replaced)
        case ArmAdded():
            return 0, f"the arm {quote(event.name)}"
        case Retired():
            return 0, f"retired the arm {quote(event.name)}"
        case Declared():
            return 0, declared(event)
        case BudgetSet():
            limits = [
                event.budget and f"a budget of {event.budget:,}",
                event.max_cost and f"a max_cost of {plain(event.max_cost)}",
            ]
            return 0, " and ".join(limit for limit in limits if isinstance(limit, str))
    assert isinstance(event, Undone)
    return 0, f"took back change {numbers[event.position]}"


def declared(event: Declared) -> str:
    """Say what was declared."""
    parts = ["that trials without a result are like the rest"] * bool(event.blanks)
    if isinstance(event.split, Mapping):
        parts.append(f"a split of {shorten(', '.join(map(plain, event.split.values())), 60)}")
    return " and ".join([*parts, *["that the split was free"] * isinstance(event.split, str)])


def undoing(state: StudyState, events: Sequence[Event], change: object) -> Undone:
    """Return the event that takes a change back, or say what stands in its way."""
    timeline = Timeline(events)
    position = timeline.position_of(change)
    return timeline.undoing(state, position, events[position - 1])
