"""Reading a log's events, a page at a time."""

import sys
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from goodarm.storage import Entry
from goodarm.storage.log import DamageError, damage_at
from goodarm.study.log import revisions
from goodarm.study.log.events import ArmAdded, Event
from goodarm.study.log.formats import NONSENSE, read_event
from goodarm.study.log.revisions import Placed
from goodarm.study.log.settings import Settings
from goodarm.study.log.soundness import check_alone
from goodarm.wording import printable

if TYPE_CHECKING:
    from goodarm.storage.sql import SqlLog

PAGE = 2000  # entries


class Events:
    """A study's events, wherever they are kept. One that makes no sense is reported with its place."""

    def __init__(self, log: "SqlLog | None", settings: Settings) -> None:
        self.log, self.settings = log, settings
        self.are_unchecked = log is not None and not log.has_checksums
        self.kept: list[Event] = []  # a study in memory has no need to encode its events

    def page(self, start: int, stop: int = sys.maxsize) -> list[Event]:
        """Return the events from `start` and before `stop`, or the first `PAGE` of them."""
        most = min(PAGE, stop - start)
        if self.log is None:
            return self.kept[start - 1 : start - 1 + most]
        return [self._read(position, entry) for position, entry in enumerate(self.log.entries(start, most), start)]

    def at(self, position: int) -> Event:
        """Return one event."""
        return self.page(position, position + 1)[0]

    def between(self, start: int, stop: int = sys.maxsize) -> Iterator[Placed]:
        """Yield the events from `start` and before `stop`."""
        while start < stop:
            page = self.page(start, stop)
            yield from enumerate(page, start)
            start = start + PAGE if len(page) == PAGE else stop

    def picked(self, kinds: Collection[str], start: int, stop: int, key: str | None = None) -> list[Placed]:
        """Return those that are of these kinds, or have the key. The database picks them, so no other is decoded."""
        if self.log is not None:
            return [(at, self._read(at, entry)) for at, entry in self.log.picked(kinds, start, stop, key)]
        kept = enumerate(self.kept[start - 1 : stop - 1], start)
        return [(at, event) for at, event in kept if event.kind in kinds or (key and getattr(event, key, None))]

    def revising(self, start: int, stop: int = sys.maxsize) -> list[Placed]:
        """Return those that revise or add an arm."""
        picked = self.picked(revisions.KINDS, start, stop, revisions.KEY)
        return [(position, event) for position, event in picked if event.revises or isinstance(event, ArmAdded)]

    def _read(self, position: int, entry: Entry) -> Event:
        try:
            event = read_event(entry)
            if self.are_unchecked:
                check_alone(position, event, self.settings.question.outcome)
        except NONSENSE as error:
            raise self.nonsense(position, error) from error
        return event

    def nonsense(self, position: int, error: Exception) -> DamageError:
        """Return the error for an entry that cannot have been written."""
        cause = f"makes no sense, unless a newer release wrote it ({printable(str(error))[:200]})"
        assert self.log is not None
        return damage_at(self.log.name, position, cause)
