"""Keeps a study's state in step with its log, which other processes may be writing too."""

import threading
from collections.abc import Callable
from contextlib import suppress

from goodarm.errors import GoodarmError, StorageError, quote
from goodarm.methods.registry import is_built_in
from goodarm.storage import Entry, Log
from goodarm.storage.log import Snapshot
from goodarm.study import snapshot
from goodarm.study.header import Header
from goodarm.study.state import State

# A snapshot is due after this many entries and rows, or one for each 50 that it holds. So opening stays quick, and
# the cost of snapshots for each trial does not grow.
_SNAPSHOT_EVERY = 1000
_SNAPSHOT_SHARE = 50


class Journal:
    """The state is set aside while it changes, so an error or an interrupt leaves it to be rebuilt from the log."""

    def __init__(self, log: Log, header: Header) -> None:
        self.log, self.header = log, header
        self.lock = threading.RLock()
        self._state: State | None = None
        self._length = 1  # how many entries the state has taken in, with the header
        self._saved = 0  # the size of the study at the last snapshot that this process knows of
        self._snapshots = log.durable and is_built_in(header.question.method)

    def current(self) -> State:
        """Return the state, with every entry so far. The caller holds `lock`."""
        if self._state is not None and not self.log.durable:
            return self._state
        entries = [] if self._state is None else self.log.entries(self._length)
        state, self._state = self._state, None
        try:
            if state is None or any(entry["kind"] == "amend" for entry in entries):
                state, entries = self._restored()
            state.replay(entries)
        except (LookupError, TypeError, ValueError) as error:
            if isinstance(error, GoodarmError) or not self._snapshots:
                raise
            cause = f"its log makes no sense ({quote(error)})"
            raise StorageError(
                f"{self.log.name} is damaged or from a newer release: {cause}. Upgrade goodarm, or restore it."
            ) from error
        self._length += len(entries)
        self._state = state
        return state

    def known(self) -> State:
        """Return the state as it was last seen, without asking the log for news."""
        return self._state or self.current()

    def history(self) -> tuple[State, list[Entry]]:
        """Return the current state, and the entries after the header that made it."""
        return self.current(), self.log.entries(1)[: self._length - 1]

    def _restored(self) -> tuple[State, list[Entry]]:
        """Return the latest state that no correction has outdated, and the entries after it."""
        if self._snapshots and (saved := self.log.snapshot(snapshot.tag())) is not None:
            entries = self.log.entries(saved.length)
            if all(entry["kind"] != "amend" for entry in entries) and (state := snapshot.load(saved.data, self.header)):
                self._length, self._saved = saved.length, saved.length + len(state.ledger)
                return state, entries
        self._length, self._saved = 1, 0
        return State(self.header), self.log.entries(1)

    def write(self, make: Callable[[State], Entry | None]) -> Entry | None:
        """Log and apply the entry that `make` returns for the current state, which it must leave as it is."""
        with self.lock:
            self.known()  # the slow part, before other writers are kept waiting
            with self.log.writing():
                state = self.current()
                if (entry := make(state)) is None:
                    return None
                self._state, verdict = None, state.verdict
                if entry["kind"] == "amend":
                    state, self._saved = State(self.header), 0
                    state.replay([*self.log.entries(1), entry])
                elif not state.enact(entry):
                    self._state = state
                    return None
                if state.verdict != verdict or entry["kind"] == "amend":
                    entry["verdict"] = state.verdict
                self.log.append(self._length, entry)
            self._length += 1
            self._state = state
            if self._snapshots:
                self._save_if_due(state)
            return entry

    def _save_if_due(self, state: State) -> None:
        size = self._length + len(state.ledger)
        if size - self._saved >= max(_SNAPSHOT_EVERY, size // _SNAPSHOT_SHARE, len(state.names) // 4):
            self._saved = size
            saved = Snapshot(self._length, snapshot.dump(state, self.header))
            with suppress(StorageError), self.log.writing():  # the entry is safe, and a snapshot is only a cache
                self.log.keep_snapshot(snapshot.tag(), saved)
