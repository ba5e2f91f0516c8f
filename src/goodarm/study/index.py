"""Where things lie in a study's log, so that no question about its past reads all of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from goodarm import checks
from goodarm.errors import InputError
from goodarm.study.history import CHANGES
from goodarm.study.log.events import Amended, ArmAdded, Asked, Event, Recorded, Told, Undone, ids_in, spans_of
from goodarm.study.log.journal import Journal
from goodarm.study.log.revisions import Placed
from goodarm.study.log.state import StudyState
from goodarm.study.plates import Plate, plates_of
from goodarm.wording import action, quote


class RecordedFile(NamedTuple):
    """A file of results: its change's number, its first row in the ledger, its event, and its series' first change."""

    change: int
    first: int
    event: Recorded
    series: int


class LogIndex:
    """Adds keys, files and plates to the kinds that the journal knows. Each event is read once, when it is needed.

    All but `plates` must be used within `reading`.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal, self._length = journal, 1
        self.changes: list[int] = []  # the positions of change 1, change 2 and so on
        self.undone: Collection[int] = ()
        self._read = {"key": 1, "file": 1, "plates": 1}  # the position that each part has got to
        self._keys: dict[tuple[str, int | None], int] = {}
        self._files: dict[int, RecordedFile] = {}  # by position
        self._plates: list[Plate] = []
        self._batches = 0

    @contextmanager
    def reading(self) -> Iterator[StudyState]:
        """Hold the study's lock, with the index level with the state."""
        with (journal := self.journal).lock:
            if (length := journal.revision()) > self._length:
                if journal.positions(Undone).max(initial=0) >= self._length:
                    self.undone = journal.undone()
                changes = journal.positions(*CHANGES)
                self.changes += changes[changes >= self._length].tolist()
                self._length = length
            yield journal.known()

    def _new_with(self, field: str) -> list[Placed]:
        placed, self._read[field] = self.journal.having(field, self._read[field], self._length), self._length
        return placed

    def event_at(self, position: int) -> Event:
        """Return the event at a position."""
        return self.journal.events(position, position + 1)[0]

    def keyed(self, key: str, arm: int | None = None) -> Event | None:
        """Return what a retry key wrote, unless that was taken back. Each arm's recorded values have their own keys."""
        for at, event in self._new_with("key"):
            is_of_an_arm = isinstance(event, Recorded) and not event.file
            self._keys[vars(event)["key"], vars(event)["arms"][0] if is_of_an_arm else None] = at
        position = self._keys.get((key, arm))
        return None if position is None or position in self.undone else self.event_at(position)

    def since(self, row: int) -> list[Event]:
        """Return the asks, tells and amendments that stand, from the last ask that begins at a row or before."""
        asks = self.journal.positions(Asked).tolist()
        before = bisect_right(asks, row + 1, key=lambda position: vars(self.event_at(position))["first"])
        placed = self.journal.placed(Asked, Told, Amended, start=asks[before - 1] if before else 1)
        return [event for position, event in placed if position not in self.undone]

    def files(self, *, undone: bool = False) -> list[RecordedFile]:
        """Return the recorded files in their order, perhaps with those that are `undone`."""
        return [file for position, file in self._files_by_position().items() if undone or position not in self.undone]

    def _files_by_position(self) -> dict[int, RecordedFile]:
        if news := [(position, event) for position, event in self._new_with("file") if isinstance(event, Recorded)]:
            first_rows = self.journal.first_rows()
            for position, event in news:
                change = self.number_at(position)
                series = event.series if event.holds is not None else self._older_series(event)
                self._files[position] = RecordedFile(change, first_rows[position], event, series or change)
        return self._files

    def _older_series(self, event: Recorded) -> int | None:
        """Return the series of a file whose format did not store it."""
        from goodarm.study.log.format_2 import continues

        files = reversed(self._files.values())
        if event.replaces:
            return next((file.series for file in files if file.first < event.replaces[-1]), None)
        return next((file.series for file in files if continues(event, file.event)), None)

    def undoing(self, position: int) -> Undone:
        """Return the event that takes back a change. The results that a standing file holds stay."""
        if (file := self._files_by_position().get(position)) is None:
            return Undone(position)
        others = [other for other in self.files() if other is not file]
        spans = [[(other.first + 1, other.first + other.event.size), *(other.event.holds or ())] for other in others]
        held, own = ids_in([span for some in spans for span in some]), file.first + 1 + np.arange(file.event.size)
        keeps, drops = np.intersect1d(own, held), np.setdiff1d(ids_in(file.event.holds), held)
        return Undone(position, spans_of(keeps) or None, spans_of(drops) or None)

    def plates(self) -> list[Plate]:
        """Return every plate, oldest first. A lone trial is none, and results from a file have no known wells."""
        self.journal.follow(lambda: self._read["plates"] - 1, self._lay_out)
        return self._plates[:]

    def _lay_out(self, events: list[Event]) -> None:
        design = self.journal.settings.question.design
        for event in events:
            if isinstance(event, Asked) and (event.size > 1 or design.blocked):
                self._batches += 1
                block = design.trial_fields(event.strata[0]).get("block") if event.strata else None
                self._plates += plates_of(block or self._batches, event.ids, event.time)
        self._read["plates"] += len(events)

    def number_at(self, position: int) -> int:
        """Return the number of the change at a position."""
        return bisect_left(self.changes, position) + 1

    def position_of(self, change: object) -> int:
        """Return the position of the change that has this number."""
        if not 1 <= (number := checks.whole(change, "The change", least=0)) <= (count := len(self.changes)):
            known = f"They run from 1 to {count:,}: see them {action('history')}."
            raise InputError(f"There is no change {number}. {known if count else 'None has been made yet.'}")
        return self.changes[number - 1]

    def obstacle(self, state: StudyState, position: int, event: Event) -> str | None:
        """Say what stands in the way of taking a change back, if anything does."""
        number = self.number_at(position)
        if position in self.undone:
            return f"Change {number} was already taken back."
        if isinstance(event, Undone) and position < self._length - 1:
            return f"The study has gone on since change {number} took back another. Make that one anew."
        replaces = isinstance(event, Recorded) and event.replaces
        if replaces and (later := self._last_after(position, [*self._files_by_position()])):
            cause = f"The results that change {number} replaced would come back, and could count twice"
            return f"{cause} beside a later file's. Undo change {later} first."
        if isinstance(event, ArmAdded):
            if state.numbers[event.name] in state.ledger.next_index or event.name in state.retired:
                return f"The arm {quote(event.name)} has trials or is retired, so it stays in the study."
            if later := self._last_after(position, self.journal.positions(ArmAdded).tolist()):
                return f"Arms are taken back from the last one added. Undo change {later} first."
        return None

    def _last_after(self, position: int, among: Sequence[int]) -> int | None:
        last = next((at for at in reversed(among) if at not in self.undone), 0)
        return self.number_at(last) if last > position else None
