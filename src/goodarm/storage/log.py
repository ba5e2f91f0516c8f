"""What a log is, and the one in memory."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple, TypeAlias

from goodarm.errors import StorageError

# JSON, apart from tuples and arrays, stored as lists. "kind" says what it is; the log adds "time", in Unix seconds.
Entry: TypeAlias = dict[str, Any]


class DamageError(StorageError):
    """What is stored is not what was written."""


def damage_at(name: str, position: int, cause: str) -> DamageError:
    """Return the error for one entry of a log."""
    mend = "Restore it from a backup. `goodarm export` saves all that is sound."
    return DamageError(f"{name} is damaged: entry {position} of its log {cause}. {mend}")


class Snapshot(NamedTuple):
    """A study's state after its first `length` entries. It is only a cache."""

    length: int
    data: bytes


class Log(ABC):
    """Entries that are only ever appended. The first is the study's header."""

    name: str  # for messages, so without a password
    title = "Study"  # for a heading
    durable = True
    has_checksums = True  # on every entry; known once the header has been read

    def __init__(self) -> None:
        self._workers: set[str] = set()

    @abstractmethod
    def writing(self) -> AbstractContextManager[object]:
        """Keep other writers out. What is appended meanwhile is on disk when the block ends, or not there at all."""

    @abstractmethod
    def header(self) -> Entry | None:
        """Return the first entry, or None if there is no study here."""

    @abstractmethod
    def entries(self, start: int, most: int) -> list[Entry]:
        """Return up to `most` entries from that position on, which is at least 1. Fewer means that the log ends."""

    def picked(self, kinds: Collection[str], start: int, stop: int, key: str | None) -> Iterator[tuple[int, Entry]]:
        """Yield, in order, at least those entries from `start` and before `stop` that have the kinds or the key."""
        return iter(())

    def remains(self) -> Iterator[Entry | str | None]:
        """Yield every entry, from the header on. For a damaged one, yield what is left of its kind, or None."""
        return iter(())

    def is_emptied(self) -> bool:
        """Say, while `writing`, whether this place with no header may have held a study that was cut to nothing."""
        return False

    def abandon(self) -> None:  # noqa: B027
        """Remove what a failed start has left, unless a study is there or is being started by someone else."""

    @abstractmethod
    def append(self, position: int, entry: Entry) -> None:
        """Add the next entry, while `writing`."""

    def snapshot(self, tag: str, beyond: int) -> Snapshot | None:
        """Return the snapshot, if there is one with this tag and of more than that many entries."""
        return None

    def keep_snapshot(self, tag: str, snapshot: Snapshot) -> None:  # noqa: B027
        """Replace the snapshot, while `writing`."""

    @contextmanager
    def working(self, worker: str) -> Iterator[None]:
        """Show a worker as alive until the block ends or its process dies."""
        with self._sign_of_life(worker):
            self._workers.add(worker)
            try:
                yield
            finally:
                self._workers.discard(worker)

    def is_dead(self, worker: str) -> bool:
        """Say whether a worker is known to be gone. A slow one is not."""
        return worker not in self._workers and not self._shows_life(worker)

    def _sign_of_life(self, worker: str) -> AbstractContextManager[object]:
        return nullcontext()

    def _shows_life(self, worker: str) -> bool:
        return False

    def close(self) -> None:  # noqa: B027
        """Let go of the connection. Using the log again opens a new one."""


class MemoryLog(Log):
    """A log that ends with its process. Its journal keeps the events, so it holds the header alone."""

    name = "The study in memory"
    durable = False

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._no_lock = nullcontext()

    def writing(self) -> AbstractContextManager[object]:
        return self._no_lock

    def header(self) -> Entry | None:
        return self._entries[0] if self._entries else None

    def entries(self, start: int, most: int) -> list[Entry]:
        return self._entries[start : start + most]

    def append(self, position: int, entry: Entry) -> None:
        self._entries.append(entry)
