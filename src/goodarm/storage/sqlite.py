"""A log in an SQLite file.

It uses a rollback journal and not WAL. So the one file is whole after every write and can be copied or mailed, it
opens where it is read-only, and a write to a file that was moved or deleted is refused.
"""

import os
import re
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from goodarm.errors import InputError, StorageError
from goodarm.storage import sql
from goodarm.storage.file_names import as_text
from goodarm.storage.locks import FileLock
from goodarm.storage.log import DamageError, Entry
from goodarm.storage.sqlite_connection import PENDING_BYTE, connect
from goodarm.wording import printable, quote

_LONGEST_REST = 0.5  # seconds between tries for a lock

_GONE = "no longer exists: it was renamed, moved or removed. Open it where it is now, or put it back."
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing. Check it.",
    sqlite3.SQLITE_READONLY: "is read-only, or was moved. Make it and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened or written. Check that it and its folder exist and are writable.",
    sqlite3.SQLITE_CORRUPT: "is damaged or cut short. Restore it from a backup. `goodarm export` saves what is sound.",
    sqlite3.SQLITE_NOTADB: "is not a goodarm study, or is damaged. Give another path.",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that and try again.",
}


def _code(error: object) -> int:
    return getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) & 0xFF


def _file_at(path: Path) -> object:
    """Return what tells a file from one that takes its place, and whether it may be written."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino, os.access(path, os.W_OK)
    return None


def _drop_journal(path: Path, opened: object, connection: sa.Connection) -> None:
    if _file_at(path) == opened:  # or the journal of that name is another study's
        connection.exec_driver_sql("PRAGMA journal_mode = DELETE")


def _refuse_network_share(path: Path, place: str) -> None:
    """Only Windows has drives. It resolves a mapped one to its share."""
    if path.drive and not re.fullmatch(r"(\\\\[?.]\\)?([A-Za-z]:|Volume\{.*\})", path.drive):
        raise InputError(
            f"{quote(place)} is on a network share, where SQLite's locks cannot be trusted. Keep the study on a local "
            "disk and copy it there afterwards, or give a postgresql:// URL."
        )


class SqliteLog(sql.SqlLog):
    """For any number of processes on one machine."""

    def __init__(self, place: str, *, create: bool) -> None:
        try:
            _refuse_network_share(Path(place), place)
            path = self._path = Path(place).expanduser().resolve()
            _refuse_network_share(path, place)
            is_folder, exists, has_folder = path.is_dir(), path.exists(), path.parent.is_dir()
        except (OSError, RuntimeError) as error:
            raise StorageError(f"{quote(place)} cannot be reached: {printable(str(error))}. Check the path.") from None
        if is_folder or not has_folder or place == ":memory:":
            raise InputError(f"{quote(place)} is no file in a folder that exists. Give a path such as study.db.")
        if not (create or exists):
            raise InputError(f"There is no study at {quote(place)}. Check the path, or start one there.")
        # A new file is empty until its first write. This tells it from one that was cut to nothing.
        self._sign_of_birth = path.with_name(f"{path.name}-new")
        if not exists:
            with suppress(OSError):
                self._sign_of_birth.touch()
        modes = ["rwc" if create else "rw"]
        engine = sa.create_engine(
            "sqlite://",
            creator=lambda: connect(path, modes.pop() if modes else "rw"),
            poolclass=sa.NullPool,
            isolation_level="AUTOCOMMIT",
        )
        super().__init__(quote(place), engine)
        self.title = as_text(Path(place).stem)
        self._waiting_since, self._bears_damage = 0.0, False
        self._opened: object = None
        self._written_at: object = None
        self._page_size = 512  # the smallest, until the file's own is read

    def _connected(self) -> sa.Connection:
        # A connection goes on reading a file that was deleted or replaced, and stays read-only if it began so.
        if self._connection is not None and not self._is_writing and _file_at(self._path) != self._opened:
            self.close()
        return super()._connected()

    def _set_up(self, connection: sa.Connection) -> None:
        self._opened = _file_at(self._path)
        if self._bears_damage:  # the first has SQLite read a file that is shorter than its header says
            connection.exec_driver_sql("PRAGMA writable_schema = ON")
            connection.exec_driver_sql("PRAGMA query_only = ON")
            return
        connection.exec_driver_sql("PRAGMA synchronous = EXTRA")
        connection.exec_driver_sql("PRAGMA fullfsync = ON")  # on macOS, fsync alone leaves data in the drive's cache

    def _changed_at(self) -> object:
        with suppress(OSError):
            status = self._path.stat()
            return status.st_ctime_ns, status.st_mtime_ns  # on Windows, the first is when it was made
        return None

    @contextmanager
    def writing(self) -> Iterator[None]:
        # SQLite trusts its cache while the file's count of writes is the same, as it can be in a file copied over it.
        if self._changed_at() != self._written_at:
            self._run("PRAGMA shrink_memory")
        with super().writing():
            yield
        self._written_at = self._changed_at()
        # Windows would hold a kept journal open, and no other writer could then remove it.
        if not self._farewells and sys.platform != "win32":
            # Keeping the journal's file from one write to the next is as safe as making it anew, and a third faster.
            self._farewells.append(partial(_drop_journal, self._path, self._opened))
            with suppress(StorageError):
                self._run("PRAGMA journal_mode = PERSIST")

    def _lock(self) -> None:
        self._run("BEGIN EXCLUSIVE")
        self._check_size()

    def _check_size(self) -> None:
        """SQLite notices missing pages, but reads the rest of a page that was cut short as zeros."""
        with suppress(OSError):
            if self._path.stat().st_size % self._page_size:
                raise DamageError(f"{self.name} {_CAUSES[sqlite3.SQLITE_CORRUPT]}")

    def _has_tables(self) -> bool:
        tables = {name for (name,) in self._run("SELECT name FROM sqlite_master")}
        self._page_size = self._run("PRAGMA page_size")[0][0]
        self._check_size()
        if tables and self._log.name not in tables:
            self.close()
            raise StorageError(f"{self.name} is another program's database. Give another path. Nothing was changed.")
        return bool(tables)

    def header(self) -> Entry | None:
        if (entry := super().header()) is not None:
            with suppress(OSError):
                self._sign_of_birth.unlink()
        return entry

    def is_emptied(self) -> bool:
        return not self._path.stat().st_size and not self._sign_of_birth.exists()

    def abandon(self) -> None:
        self.close()
        with suppress(OSError):
            if self._path.exists():
                with closing(FileLock(self._path, PENDING_BYTE, os.O_RDWR)) as lock:
                    if not lock.acquire() or self._path.stat().st_size or self.is_emptied():
                        return
                    self._path.unlink()  # Windows refuses, and there the next start takes the file over
            self._sign_of_birth.unlink()

    def _bear_with_damage(self) -> None:
        self.close()
        self._bears_damage = True

    def _note_length(self, length: int) -> None:
        self._run(f"PRAGMA user_version = {length}")  # on the page that every commit writes anyway

    def _noted_length(self) -> int:
        return int(self._run("PRAGMA user_version")[0][0])

    def _explain(self, error: BaseException) -> tuple[type[StorageError], str]:
        cause, code = str(getattr(error, "orig", None) or error), _code(error)
        if isinstance(error, UnicodeDecodeError) or cause.startswith("Could not decode to UTF-8"):
            code = sqlite3.SQLITE_CORRUPT
        if self._newest is not None and _file_at(self._path) is None:
            return StorageError, _GONE
        otherwise = sql.LOST if cause.startswith("no such table") else f"failed: {printable(cause)}."
        return DamageError if code == sqlite3.SQLITE_CORRUPT else StorageError, _CAUSES.get(code, otherwise)

    def _may_retry(self, error: BaseException, attempt: int) -> bool:
        """Wait for a lock as long as its holders keep writing, and look again for a file that has just moved."""
        if has_moved := getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_DBMOVED:
            self.close()
        if attempt == 1:
            self._waiting_since = time.time()
        with suppress(OSError):
            self._waiting_since = max(self._waiting_since, min(self._path.stat().st_mtime, time.time()))
        stalled = time.time() - self._waiting_since
        if not (has_moved or _code(error) == sqlite3.SQLITE_BUSY) or stalled >= sql.PATIENCE:
            return False
        # A slow holder may be short of the processor, which a crowd of eager waiters would take from it.
        time.sleep(min(8 * abs(stalled), _LONGEST_REST))
        return True

    def _token(self, worker: str) -> Path:
        return self._path.with_name(f"{self._path.name}-worker-{re.sub(r'[^0-9a-f]', '', worker)}")

    @contextmanager
    def _sign_of_life(self, worker: str) -> Iterator[None]:
        """Lock an empty file beside the study."""
        with ExitStack() as stack:
            with self.writing():  # or another's sweep could find the file before it is locked
                self.sweep()
                try:
                    token = FileLock(self._token(worker), PENDING_BYTE, os.O_RDWR | os.O_CREAT)
                    stack.callback(self._remove_token, worker, os.getpid())
                    stack.callback(token.close)
                    if not token.acquire():
                        raise StorageError(f"{self.name} {_CAUSES[sqlite3.SQLITE_BUSY]}")
                except OSError as error:
                    raise StorageError(
                        f"{self.name} cannot have a worker's file beside it: {error.strerror}. "
                        "Check that its folder is writable and its disk has room."
                    ) from None
            yield
        with suppress(StorageError), self.writing():
            self.sweep()

    def _remove_token(self, worker: str, process: int) -> None:
        if process == os.getpid():  # a forked child may leave by way of its parent's blocks
            with suppress(OSError):
                self._token(worker).unlink()

    def _shows_life(self, worker: str) -> bool:
        try:
            with closing(FileLock(self._token(worker), PENDING_BYTE, os.O_RDONLY)) as token:
                if not token.acquire(shared=True):
                    return True
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        self._remove_token(worker, os.getpid())
        return False

    def sweep(self) -> int:
        """Count live workers, and remove the files of the dead. Nobody asks after one that left no trial."""
        prefix, living = self._token("").name, 0
        with suppress(OSError):
            for name in os.listdir(self._path.parent):
                if name.startswith(prefix) and re.fullmatch("[0-9a-f]{16}", worker := name.removeprefix(prefix)):
                    with suppress(OSError):
                        if not self._token(worker).stat().st_size:
                            living += self._shows_life(worker)
        return living
