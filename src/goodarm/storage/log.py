"""What every study's log has, stored or not."""

from collections.abc import Iterator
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


class Log:
    """Where a study lives, and which of its workers are alive. In memory, its journal keeps the events."""

    name = "The study in memory"  # for messages, so without a password
    title = "Study"  # for a heading

    def __init__(self) -> None:
        self._workers: set[str] = set()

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

    def close(self) -> None:
        """Let go of the connection. Using the log again opens a new one."""
