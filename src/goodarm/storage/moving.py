"""Moves a study's file between two writes, and never onto another file."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from goodarm.errors import StorageError
from goodarm.storage.site import ConflictError
from goodarm.storage.sqlite import SqliteLog
from goodarm.storage.sqlite_connection import connect
from goodarm.wording import quote

PATIENCE = 10.0  # seconds to wait for a write under way
SIDE_FILES = ("-journal", "-wal", "-shm")  # SQLite applies these to whichever file has the name


def taken(file: str) -> ConflictError:
    """Return the refusal of a name that a file has."""
    return ConflictError(f"The folder already has a file called {quote(file)}. Choose another name.")


def move(source: Path, target: Path, meanwhile: AbstractContextManager[object]) -> None:
    """Move a study, or a link to one, within `meanwhile`. A process that has it open is refused its next write."""
    try:
        with ExitStack() as stack:
            is_whole, sides = False, []
            if not source.is_symlink():
                is_whole = stack.enter_context(_locked(source))
                if SqliteLog(str(source), create=False).sweep():
                    raise ConflictError(
                        f"A search is running on {quote(source.name)}, and would lose the trials that it has under "
                        "way. Stop it first. Nothing was changed."
                    )
                sides = [side for side in SIDE_FILES if os.path.lexists(f"{source}{side}")]
            if sys.platform == "win32":
                stack.close()  # it moves no file that anyone has open, which serves as the lock
            with meanwhile:
                _rename(source, target)
                for side in sides:
                    with suppress(FileNotFoundError):
                        if is_whole:
                            os.unlink(f"{source}{side}")
                        else:  # it may be what mends the file
                            os.replace(f"{source}{side}", f"{target}{side}")
    except FileExistsError:
        raise taken(target.name) from None
    except OSError as error:
        raise StorageError(
            f"{quote(source.name)} cannot be moved: {error.strerror}. Check that its folder is writable, and that no "
            "other program has it open."
        ) from None


@contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Keep all others out, and say whether the file is now whole without its side files.

    The lock rolls back what a crash has left, and leaving WAL mode, which another program may have set, takes in that
    log. A file that is damaged or read-only gives no lock, and takes no writes either.
    """
    deadline = time.monotonic() + PATIENCE
    while path.stat().st_size:
        with ExitStack() as stack:
            try:
                cursor = stack.enter_context(closing(stack.enter_context(closing(connect(path, "rw"))).cursor()))
                cursor.execute("PRAGMA journal_mode = DELETE")
                cursor.execute("BEGIN EXCLUSIVE")
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                    break
            else:
                yield True
                return
        if time.monotonic() >= deadline:
            raise ConflictError(
                f"{quote(path.name)} is in use by another program. Close that and try again. Nothing was changed."
            )
    yield False


def _rename(source: Path, target: Path) -> None:
    """A rename on POSIX would replace a file that has just taken the name, whereas a link fails."""
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):  # also where there are no hard links, or where only the case changes
        if os.path.lexists(target) and not os.path.samestat(source.lstat(), target.lstat()):
            raise FileExistsError from None
        source.rename(target)
        return
    try:
        source.unlink()
    except OSError:
        if os.path.lexists(source):
            target.unlink()
        raise
