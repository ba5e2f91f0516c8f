"""A study's changes as people count them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from goodarm.study.log.events import (
    Amended,
    ArmAdded,
    BudgetSet,
    Declared,
    Event,
    Recorded,
    Retired,
    Told,
    Undone,
)
from goodarm.study.score import Closing, Given, Score, shown
from goodarm.wording import PYTHON, counted, plain, quote, shorten

CHANGES = Told, Recorded, Amended, Undone, ArmAdded, Retired, BudgetSet, Declared  # asking for trials is none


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


class LoggedChange(NamedTuple):
    """A change with its event. `arm` is that of its results, if they have but one, and `target` what it took back."""

    number: int
    event: Event
    arm: str | None
    replaced: int  # how many results
    target: "LoggedChange | None"
    undone: bool
    obstacle: str | None  # to taking it back

    def summed_up(self) -> Change:
        """Return it as `Study.changes` lists it."""
        time = datetime.fromtimestamp((event := self.event).time or 0, UTC).isoformat(timespec="seconds")
        return Change(self.number, time, event.kind, source_of(event), *_described(self), self.undone)


def given_by(event: Event) -> dict[int, Given]:
    """Return what a tell or an amendment says became of each id."""
    if isinstance(event, Amended):
        given = event.disposition
        return {event.id: Closing(given) if isinstance(given, str) else Score(given, columns=event.columns or {})}
    if isinstance(event, Told):
        pairs = enumerate(zip(event.ids, event.dispositions, strict=True))
        return {id_: Closing(given) if isinstance(given, str) else score_at(event, at) for at, (id_, given) in pairs}
    return {}


def score_at(event: Told | Recorded, at: int) -> Score:
    """Return one of an event's results, as it was first given."""
    value = event.dispositions[at] if isinstance(event, Told) else event.values[at]
    return Score(float(value), columns={name: float(cells[at]) for name, cells in (event.columns or {}).items()})


def source_of(event: Event) -> str | None:
    """Return the name of an event's file, which is stored as messages show it."""
    place = getattr(event, "file", None)
    return place and place.partition('", sheet ')[0].strip('"')


def _described(change: LoggedChange) -> tuple[int, str]:
    match event := change.event:
        case Told(ids=[id_]) | Amended(id=id_):
            results = int(isinstance(given := given_by(event)[id_], Score) or isinstance(event, Amended))
            return results, f"trial {id_}, of {quote(change.arm)}: {PYTHON(shown(given, plain))}"
        case Told():
            results = sum(not isinstance(given, str) for given in event.dispositions)
            closed = f", and {len(event.ids) - results:,} closed with none" * (results < len(event.ids))
            return results, counted(results, "result") + closed if event.ids else "notes"
        case Recorded():
            replaced = f", in place of {change.replaced:,}" * bool(change.replaced)
            return event.results, counted(event.results, "result") + replaced
        case ArmAdded():
            return 0, f"the arm {quote(event.name)}"
        case Retired():
            return 0, f"retired the arm {quote(event.name)}"
        case Declared():
            return 0, declared(event)
        case BudgetSet():
            limits = [
                event.budget and f"a budget of {event.budget:,}",
                event.max_cost and f"a spending limit of {plain(event.max_cost)}",
            ]
            return 0, " and ".join(limit for limit in limits if isinstance(limit, str))
    assert change.target is not None
    return 0, f"took back change {change.target.number}"


def declared(event: Declared) -> str:
    """Say what was declared."""
    parts = ["that trials without a result are like the rest"] * bool(event.blanks)
    if isinstance(event.split, Mapping):
        parts.append(f"a split of {shorten(', '.join(map(plain, event.split.values())), 60)}")
    return " and ".join([*parts, *["that the split was free"] * isinstance(event.split, str)])
