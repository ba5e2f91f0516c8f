"""A connection to an SQLite file whose transactions stay apart when another thread closes that file.

Such a close frees SQLite's locks. Another process would then write at the same time, or take the live journal for a
crashed writer's and roll it back. So on Linux each statement also holds a `FileLock`. Windows does not have the fault,
and on macOS that lock would shut SQLite itself out.
"""

import os
import sqlite3
import sys
import time
import urllib.parse
import weakref
from pathlib import Path
from typing import Any, Self

from goodarm.storage.locks import FileLock

# SQLite locks the 512 bytes from here, and the first of them on its way to any lock.
PENDING_BYTE = 1 << 30
_GUARD_BYTE = PENDING_BYTE + 512

# SQLite's own wait for a lock cannot be interrupted, and backs off until it starves, so it is short and repeated.
_WAIT = 0.02
_PAUSES = (0.001, 0.002, 0.005, 0.012)


def uri_of(path: Path, mode: str) -> str:
    """Return SQLite's URI for a file in one of its modes."""
    return f"file:{urllib.parse.quote(os.fsencode(path), safe='')}?mode={mode}"


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """Open a file in one of SQLite's modes, such as "rw". Its statements must go through cursors that get closed."""
    factory = _Guarded if sys.platform == "linux" else sqlite3.Connection
    connection = sqlite3.connect(
        uri_of(path, mode), uri=True, timeout=_WAIT, isolation_level=None, check_same_thread=False, factory=factory
    )
    if isinstance(connection, _Guarded):
        try:
            connection.guard(path)
        except OSError as error:
            sqlite3.Connection.close(connection)
            raise _failure(sqlite3.SQLITE_CANTOPEN, error) from None
    return connection


def _failure(code: int, cause: object) -> sqlite3.Error:
    error = sqlite3.OperationalError(str(cause))
    error.sqlite_errorcode = code
    return error


class _Guarded(sqlite3.Connection):
    """Holds its lock from a statement's start until its cursor is closed and no transaction is open."""

    def guard(self, path: Path) -> None:
        self._path = path
        self._reading: weakref.WeakSet[sqlite3.Cursor] = weakref.WeakSet()
        try:
            self._lock, self._is_writable = FileLock(path, _GUARD_BYTE, os.O_RDWR), True
        except OSError:
            self._lock, self._is_writable = FileLock(path, _GUARD_BYTE, os.O_RDONLY), False

    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(_Cursor)

    def enter(self, cursor: sqlite3.Cursor, *, writes: bool) -> None:
        self._reading.add(cursor)
        if self._lock.is_held and not writes:
            return
        for pause in _PAUSES:
            try:
                if self._lock.acquire(shared=not (writes and self._is_writable)):
                    break
            except OSError as error:
                raise _failure(sqlite3.SQLITE_NOLFS, f"it cannot be locked ({error.strerror})") from None
            time.sleep(pause)
        else:
            raise _failure(sqlite3.SQLITE_BUSY, "database is locked")
        # SQLite finds a journal by its name, and would roll that of the name's next holder back into this file.
        if not self._lock.is_on(self._path):
            self._lock.release()
            raise _failure(sqlite3.SQLITE_READONLY_DBMOVED, "the file was moved")

    def leave(self, cursor: sqlite3.Cursor) -> None:
        self._reading.discard(cursor)
        if self._lock.is_held and not self._reading and not self.in_transaction:
            self._lock.release()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._lock.close()


class _Cursor(sqlite3.Cursor):
    connection: _Guarded

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        self.connection.enter(self, writes=sql.startswith("BEGIN"))
        return super().execute(sql, parameters)

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.connection.leave(self)
