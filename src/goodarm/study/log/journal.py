"""Keeps a study's state in step with its log, which other processes may be writing too."""

import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol, TypeVar, overload

from goodarm.core.arrays import Ints
from goodarm.errors import InputError, StorageError
from goodarm.storage import Log
from goodarm.storage.log import damage_at
from goodarm.storage.request import has_written
from goodarm.study.log import reading, snapshot
from goodarm.study.log.applying import apply
from goodarm.study.log.asking import ask
from goodarm.study.log.events import Amended, Ask, Asked, Event, Recorded, Undone
from goodarm.study.log.formats import event_entry
from goodarm.study.log.replay import Replay, revised
from goodarm.study.log.revisions import Placed, is_same_revision, revisions_among
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState
from goodarm.wording import action, quote

if TYPE_CHECKING:
    from goodarm.storage.sql import SqlLog

# A checkpoint is due after this many entries and rows. So is a stored snapshot, or after one for each 50 that it holds.
# So opening stays quick, and the cost of snapshots for each trial does not grow.
_SNAPSHOT_EVERY = 1000
_SNAPSHOT_SHARE = 50

_Written = TypeVar("_Written", bound=Event)


class Write(Protocol):
    """`Journal.write`, or what stands in for it to look at an event first."""

    def __call__(self, make: Callable[[StudyState], _Written | None], /) -> _Written | None: ...


def _check_items(before: StudyState, after: StudyState) -> None:
    """Refuse a revision that would bring back a trial whose item another has taken since."""
    pairs = set(after.ledger.doubled() if after.question.design.has_items else ())
    if pairs and (pairs := pairs - set(before.ledger.doubled())):
        first, second = min(pairs)
        arm, item = after.ledger.arms[first], after.question.design.trial_fields(after.ledger.strata[first])["item_id"]
        raise InputError(
            f"Trials {first + 1} and {second + 1} would both be {quote(after.names[arm])} on the item {quote(item)}, "
            f"and no arm meets one twice. Give the result of the one that has it now, or correct it {action('amend')}. "
            "Nothing was changed."
        )


class Journal:
    """The replay is set aside while it changes, so an error or an interrupt leaves it to be rebuilt from the log.

    The log is replayed without the log's lock, so that other writers go on. Those who read hold `lock`.
    """

    def __init__(self, stored: "SqlLog | None", settings: Settings) -> None:
        self.stored, self.log, self.settings = stored, stored or Log(), settings
        self.lock = threading.RLock()
        self._events = reading.Events(stored, settings)
        self._replay: Replay | None = None
        self._has_turn = False  # whether it holds the log's lock, so that there can be no news

    def current(self) -> StudyState:
        """Return the state, with every event so far."""
        return self._current().state

    def known(self) -> StudyState:
        """Return the state as it was last seen, without asking the log for news."""
        return (self._replay or self._current()).state

    def _current(self) -> Replay:
        if self._replay is not None and (self.stored is None or self._has_turn or has_written(self.log)):
            return self._replay
        return self._refreshed()

    def _refreshed(self) -> Replay:
        return self._replay if self._replay and self._caught_up(self._replay) else self._keep(self._restored())

    def _caught_up(self, replay: Replay) -> bool:
        """Take in others' events, unless one of them revises or they are so many that a snapshot is the quicker way."""
        if (news := self._plain_news(replay)) is None:
            return False
        self._replay = None
        for event in news:
            replay.take(event)
        self._replay = replay
        return True

    def _plain_news(self, replay: Replay) -> list[Event] | None:
        news = self._events.page(replay.length)
        return None if len(news) == reading.PAGE or any(event.revises for event in news) else news

    def _restored(self) -> Replay:
        """Return a replay of the whole log, from the stored snapshot if that has got further than its own."""
        replay, self._replay, stuck_at = self._replay, None, None
        while True:
            if self.stored and (saved := self.stored.snapshot(snapshot.tag(), replay.length if replay else 0)):
                replay = snapshot.load(saved, self._events, _SNAPSHOT_EVERY) or replay
            news = self._events.revising(replay.length if replay else 1)
            if replay is None or any(event.revises for _, event in news):
                replay = revised(self._events, _SNAPSHOT_EVERY, replay, news)
            if replay.advance():
                return replay
            if replay.length == stuck_at:
                raise damage_at(self.log.name, replay.length, "is a revision that cannot be found again")
            stuck_at = replay.length

    def forget(self) -> None:
        """Free the state's memory. Using the journal again rebuilds it from the log."""
        with self.lock:
            self._replay = None

    def revision(self) -> int:
        """Return a number that grows with every change to the study, whoever makes it."""
        with self.lock:
            return self._current().length

    def events(self, start: int = 1, stop: int = sys.maxsize) -> list[Event]:
        """Return the events from that position of the log on, and before `stop`."""
        return [event for _, event in self._events.between(start, stop)]

    def history(self) -> tuple[StudyState, list[Event]]:
        """Return the current state, and the events that made it. That reads the whole log."""
        replay = self._current()
        return replay.state, self.events(1, replay.length)

    def follow(self, read: Callable[[], int], take: Callable[[list[Event]], None]) -> None:
        """Give `take` the events after the `read()` first, a page at a time so that other threads get their turns."""
        while True:
            with self.lock:
                if (start := read() + 1) >= (stop := self.revision()):
                    return
                take(self._events.page(start, stop))

    def positions(self, *kinds: type[Event]) -> Ints:
        """Return where the known state's events of these kinds lie, without reading the log."""
        return (self._replay or self._current()).positions(*kinds)

    def placed(self, *kinds: type[Event], start: int = 1, stop: int = sys.maxsize) -> list[Placed]:
        """Return those events from `start` and before `stop`, with their positions, and read no other."""
        positions = self.positions(*kinds)
        if not len(positions := positions[(positions >= start) & (positions < stop)]):
            return []
        return self._events.picked([kind.kind for kind in kinds], positions.item(0), positions.item(-1) + 1)

    def having(self, field: str, start: int, stop: int) -> list[Placed]:
        """Return the events from `start` and before `stop` that have a field, and read few others."""
        return [(at, event) for at, event in self._events.picked((), start, stop, field) if getattr(event, field, None)]

    def first_rows(self) -> dict[int, int]:
        """Return the ledger's row at which each of the known state's records begins, by its position."""
        replay = self._replay or self._current()
        return dict(zip(replay.positions(Recorded).tolist(), replay.first_rows, strict=True))

    def undone(self) -> Collection[int]:
        """Return the positions that the known state's events have taken back."""
        return revisions_among(self.placed(Amended, Undone), self._events.at).undone

    @contextmanager
    def _turn(self) -> Iterator[Replay]:
        """Hold the log's lock, with the current replay. If that must be restored, let others write meanwhile."""
        if self._has_turn or self.stored is None:
            yield self._current()
            return
        replay = self._replay or self._current()
        while True:
            with self.stored.writing():
                if self._caught_up(replay):
                    self._has_turn = True
                    try:
                        yield replay
                    finally:
                        self._has_turn = False
                    return
            replay = self._refreshed()

    @overload
    def write(self, make: Callable[[StudyState], Ask | None]) -> Asked | None: ...
    @overload
    def write(self, make: Callable[[StudyState], _Written | None]) -> _Written | None: ...
    def write(self, make: Callable[[StudyState], Event | Ask | None]) -> Event | None:
        """Log and apply what `make` returns for the current state, which it must leave as it is.

        For a revision it is called again, if others have written while the log was replayed.
        """
        with self.lock:
            if self.stored is None:  # there are no other writers, and taking turns would cost a tenth of the speed
                event = self._take_in(replay := self._replay or self._current(), make(replay.state))
                self._replay = replay
            else:
                with self._turn() as replay:
                    event = self._take_in(replay, make(replay.state))
                self._keep(replay)
            return self._revise(replay, make, event) if event is not None and event.revises else event

    def _take_in(self, replay: Replay, request: Event | Ask | None) -> Event | None:
        """Apply and append an event, unless it revises. The replay then stays set aside until it is committed."""
        if request is None or (not isinstance(request, Ask) and request.revises):
            return request
        self._replay, state, answer = None, replay.state, replay.state.answer
        event = ask(state, request) if isinstance(request, Ask) else request
        if event is request:
            apply(state, event)
        if event is not None:
            if state.answer is not answer and state.answer != answer:
                event.answer = state.answer
            replay.count(event)
            self._append(replay, event)
        return event

    def _append(self, replay: Replay, event: Event) -> None:
        if self.stored:
            self.stored.append(replay.length - 1, event_entry(event))
        else:
            event.time = time.time()
            self._events.kept.append(event)

    def _revise(self, replay: Replay, make: Callable[[StudyState], Event | Ask | None], request: Event) -> Event | None:
        """Replay the log as a revision would have it. Only then take the lock, to log it."""
        while True:
            length = replay.length
            ahead = revised(self._events, _SNAPSHOT_EVERY, replay, [(length, request)])
            ahead.last -= 1  # another's revision may yet take that position
            ahead.advance(length, weigh=True)
            ahead.advance(self._current().length, weigh=True)
            with self._turn() as replay:
                event = request if replay.length == length else self._take_in(replay, make(replay.state))
                if event is None or not event.revises:
                    break
                if is_same_revision(event, request) and ahead.advance(replay.length, weigh=True):
                    _check_items(replay.state, ahead.state)
                    self._take_in_revision(replay := ahead, event)
                    break
                request = event
        self._keep(replay)
        return event

    def _take_in_revision(self, replay: Replay, event: Event) -> None:
        """After a long replay, a snapshot goes with it, so that other workers need not repeat that."""
        self._replay, replay.last = None, replay.length
        replay.take(event)
        event.answer = replay.state.answer
        self._append(replay, event)
        if self.stored and self._is_due(replay):
            replay.saved = replay.size
            self.stored.keep_snapshot(snapshot.tag(), snapshot.dump(replay))

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the block's writes one transaction, with one sync. None may revise, and no error may be caught in it."""
        with self.lock:
            try:
                with self._turn():
                    yield
            except BaseException:
                self._replay = None  # it has taken in what the log has rolled back
                raise
            self._keep(self._replay or self._current())

    def _is_due(self, replay: Replay) -> bool:
        gap = max(_SNAPSHOT_EVERY, replay.size // _SNAPSHOT_SHARE, len(replay.state.names) // 4)
        return replay.can_save and replay.size - replay.saved >= gap

    def _keep(self, replay: Replay) -> Replay:
        """Go on with a replay whose events are all in the log, and store a snapshot if one is due."""
        self._replay = replay
        if self.stored and not self._has_turn and self._is_due(replay):
            replay.saved, saved = replay.size, snapshot.dump(replay)
            with suppress(StorageError), self.stored.writing():  # it is only a cache, which a reader may not write
                if self._plain_news(replay) is not None:  # or it would oust a better one
                    self.stored.keep_snapshot(snapshot.tag(), saved)
        return replay
