"""Keeps a study's state in step with its log, which other processes may be writing too."""

import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Protocol, TypeVar, overload

from goodarm.errors import InputError, StorageError
from goodarm.methods.registry import is_built_in
from goodarm.storage import Log
from goodarm.study.log import replay, snapshot
from goodarm.study.log.events import Ask, Asked, Event
from goodarm.study.log.formats import event_entry
from goodarm.study.log.replay import Events, Replay, replayed, revisions_with
from goodarm.study.log.revisions import revisions_among
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState
from goodarm.wording import quote

# A snapshot is due after this many entries and rows, or one for each 50 that it holds. So opening stays quick, and
# the cost of snapshots for each trial does not grow.
_SNAPSHOT_EVERY = 1000
_SNAPSHOT_SHARE = 50

Change = TypeVar("Change", bound=Event)


class Write(Protocol):
    """`Journal.write`, or what stands in for it to look at an event first."""

    def __call__(self, make: Callable[[StudyState], Change | None], /) -> Change | None: ...


def _check_items(before: StudyState, after: StudyState) -> None:
    """Refuse a revision that would bring back a trial whose item another has taken since."""
    if after.question.design.has_items and (pairs := set(after.ledger.doubled()) - set(before.ledger.doubled())):
        first, second = min(pairs)
        arm, item = after.ledger.arms[first], after.question.design.trial_fields(after.ledger.strata[first])["item_id"]
        raise InputError(
            f"Trials {first + 1} and {second + 1} would both be {quote(after.names[arm])} on the item {quote(item)}, "
            "and no arm meets one twice. Tell or amend the one that has it now. Nothing was changed."
        )


class Journal:
    """The state is set aside while it changes, so an error or an interrupt leaves it to be rebuilt from the log.

    The log is replayed without the log's lock, so that other writers go on.
    """

    def __init__(self, log: Log, settings: Settings) -> None:
        self.log, self.settings = log, settings
        self.lock = threading.RLock()
        self._events = Events(log, settings)
        self._state: StudyState | None = None
        self._length = 1  # how many entries the state has taken in, with the first
        self._saved = 0  # the size of the study at the last snapshot that this process knows of
        self._has_turn = False  # whether it holds the log's lock, so that there can be no news
        self._snapshots = log.durable and is_built_in(settings.question.method)

    def current(self) -> StudyState:
        """Return the state, with every event so far. The caller holds `lock`."""
        if self._state is not None and (self._has_turn or self._caught_up()):
            return self._state
        state = self._state = self._restored()
        self._save_if_due(state)
        return state

    def _caught_up(self) -> bool:
        """Take in others' events, unless one of them revises or they are so many that a snapshot is the quicker way."""
        if (state := self._state) is None or not self.log.durable:
            return state is not None
        events = self._events.page(self._length)
        if len(events) == replay.PAGE or any(event.revises for event in events):
            return False
        self._state = None
        for position, event in enumerate(events, self._length):
            self._events.replay(state, position, event)
        self._state, self._length = state, self._length + len(events)
        return True

    def revision(self) -> int:
        """Return a number that grows with every change to the study, whoever makes it."""
        with self.lock:
            self.current()
            return self._length

    def events(self, start: int = 1, stop: int = sys.maxsize) -> list[Event]:
        """Return the events from that position of the log on, and before `stop`."""
        return [event for _, event in self._events.between(start, stop)]

    def follow(self, read: Callable[[], int], take: Callable[[list[Event]], None]) -> None:
        """Give `take` the events after the `read()` first, a page at a time so that other threads get their turns."""
        while True:
            with self.lock:
                if (start := read() + 1) >= (stop := self.revision()):
                    return
                take(self._events.page(start, stop))

    def undone(self, stop: int) -> Collection[int]:
        """Return the positions that the events before `stop` have taken back, reading as few of them as it can."""
        picked = [(position, event) for position, event in self._events.revising() if position < stop]
        return revisions_among(picked, lambda start: self._events.between(start, stop)).undone

    def known(self) -> StudyState:
        """Return the state as it was last seen, without asking the log for news."""
        return self._state or self.current()

    def forget(self) -> None:
        """Free the state's memory. Using the journal again rebuilds it from the log."""
        with self.lock:
            self._state = None

    def history(self) -> tuple[StudyState, list[Event]]:
        """Return the current state, and the events that made it."""
        return self.current(), [event for _, event in self._events.between(1, self._length)]

    def _restored(self) -> StudyState:
        """Return the current state, from the latest one that no revision has outdated."""
        state, self._state = self._state, None
        while self._snapshots and (saved := self.log.snapshot(snapshot.tag())) is not None:
            is_newer = state is None or saved.length > self._length
            if not is_newer or (loaded := snapshot.load(saved, self.settings)) is None:
                break
            state, self._length, self._saved = loaded, saved.length, saved.length + len(loaded.ledger)
            if self._advanced(state):
                return state
        if state is not None and self._advanced(state):
            return state
        whole = replayed(self._events)
        self._length, self._saved = whole.length, 0
        return whole.state

    def _advanced(self, state: StudyState) -> bool:
        """Bring a state up to the end of the log, or return False at a revision."""
        for position, event in self._events.between(self._length):
            if event.revises:
                return False
            self._events.replay(state, position, event)
            self._length = position + 1
        return True

    @contextmanager
    def _turn(self) -> Iterator[StudyState]:
        """Hold the log's lock, with the current state. If that must be restored, let others write meanwhile."""
        if self._has_turn:
            yield self.current()
            return
        self.known()
        while True:
            with self.log.writing():
                if self._caught_up():
                    self._has_turn = True
                    try:
                        yield self.known()
                    finally:
                        self._has_turn = False
                    return
            self.current()

    @overload
    def write(self, make: Callable[[StudyState], Ask | None]) -> Asked | None: ...
    @overload
    def write(self, make: Callable[[StudyState], Change | None]) -> Change | None: ...
    def write(self, make: Callable[[StudyState], Event | Ask | None]) -> Event | None:
        """Log and apply what `make` returns for the current state, which it must leave as it is.

        For a revision it is called again, if others have written while the log was replayed.
        """
        with self.lock:
            # A log in memory has no other writers, and taking turns would cost it a tenth of its speed.
            with self._turn() if self.log.durable else nullcontext(self.known()) as state:
                if (request := make(state)) is None:
                    return None
                if isinstance(request, Ask) or not request.revises:
                    event = self._take_in(state, request)
                    request = None
            if request is not None:
                return self._revise(make, request)
            self._keep(state, event)
            return event

    def _take_in(self, state: StudyState, request: Event | Ask) -> Event | None:
        """Apply and append an event that revises nothing. The state stays set aside until `_keep`."""
        self._state, answer = None, state.answer
        event = state.ask(request) if isinstance(request, Ask) else request
        if event is request:
            state.apply(event)
        if event is not None:
            if state.answer != answer:
                event.answer = state.answer
            self._append(event)
        return event

    def _append(self, event: Event) -> None:
        if self.log.durable:
            self.log.append(self._length, event_entry(event))
        else:
            event.time = time.time()
            self._events.kept.append(event)

    def _keep(self, state: StudyState, event: Event | None) -> None:
        """Go on with a state whose last event is safely in the log."""
        self._length += event is not None
        self._state = state
        if event is not None:
            self._save_if_due(state)

    def _revise(self, make: Callable[[StudyState], Event | Ask | None], request: Event) -> Event | None:
        """Replay the log as a revision would have it. Only then take the lock, to log it with its snapshot."""
        while True:
            length = self._length
            ahead = Replay(self._events, revisions_with(self._events, length, request), length)
            ahead.advance(length)
            self.current()
            ahead.follow(self._length)
            with self._turn() as state:
                if (again := request if self._length == length else make(state)) is None:
                    return None
                if isinstance(again, Ask) or not again.revises:
                    event = self._take_in(state, again)
                    break
                is_alike = (
                    self._length == length or revisions_with(self._events, self._length, again) == ahead.revisions
                )
                if is_alike and ahead.follow(self._length):
                    _check_items(state, ahead.state)
                    state, event = ahead.state, again
                    self._take_in_revision(ahead, event)
                    break
                request = again
        self._keep(state, event)
        return event

    def _take_in_revision(self, ahead: Replay, event: Event) -> None:
        state, length = ahead.state, self._length + 1
        self._state, self._saved = None, 0
        state.replay(self._length, event, ahead.revisions)
        event.answer = state.answer
        self._append(event)
        if self._is_due(state, length):
            self._saved = length + len(state.ledger)
            self.log.keep_snapshot(snapshot.tag(), snapshot.dump(state, self.settings, length))

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the block's writes one transaction, with one sync. None may revise, and no error may be caught in it."""
        with self.lock:
            try:
                with self._turn():
                    yield
            except BaseException:
                self._state = None  # it has taken in what the log has rolled back
                raise
            self._save_if_due(self.known())

    def _is_due(self, state: StudyState, length: int) -> bool:
        size = length + len(state.ledger.arms)
        gap = max(_SNAPSHOT_EVERY, size // _SNAPSHOT_SHARE, len(state.names) // 4)
        if not self._snapshots or size - self._saved < gap:
            return False
        # Of an item's two results, the one told first counts, and only the log knows which that was.
        self._snapshots = not (state.question.design.has_items and state.ledger.doubled())
        return self._snapshots

    def _save_if_due(self, state: StudyState) -> None:
        if not self._snapshots or self._has_turn or not self._is_due(state, self._length):
            return
        self._saved = self._length + len(state.ledger)
        saved = snapshot.dump(state, self.settings, self._length)
        with suppress(StorageError), self.log.writing():  # a snapshot is only a cache, and a reader may lack the right
            news = self._events.page(self._length)
            if len(news) < replay.PAGE and not any(event.revises for event in news):  # or it would oust a better one
                self.log.keep_snapshot(snapshot.tag(), saved)
