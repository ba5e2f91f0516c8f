"""What one request has stored so far, so that its answer never calls a stored change refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from goodarm.wording import action

_LOOK = f"Before you repeat it, look for it {action('history')}, or for its trials among the pending ones."
UNKNOWN = f"This change may have been stored. {_LOOK}"
_written: ContextVar[set[object] | None] = ContextVar("written", default=None)


@contextmanager
def one_request() -> Iterator[None]:
    """Once the block has written to a study, it reads the state that it left there, and needs the storage no more."""
    token = _written.set(set() if (outer := _written.get()) is None else outer)
    try:
        yield
    finally:
        _written.reset(token)


def note_write(log: object) -> None:
    """Take note of a commit."""
    if (written := _written.get()) is not None:
        written.add(log)


def has_written(log: object) -> bool:
    """Say whether this request has committed to a log."""
    return log in (_written.get() or ())


def aftermath() -> str:
    """Return the end of the message of a failure that stored nothing itself."""
    return f"By then this change was stored, at least in part. {_LOOK}" if _written.get() else "Nothing was changed."
