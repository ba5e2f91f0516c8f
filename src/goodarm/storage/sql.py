"""A log in two SQL tables. What differs between databases is in the subclasses."""

import os
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from goodarm.errors import StorageError
from goodarm.storage.log import DamageError, Entry, Log, Snapshot, damage_at
from goodarm.storage.request import UNKNOWN, aftermath, note_write
from goodarm.storage.rows import body_of, entry_of, has_checksum
from goodarm.wording import marked

# How long to wait for a writer that makes no progress, in seconds.
PATIENCE = 120

# How many rows to ask for at once when saving what is left of a log, and how many unreadable ones in a row end it:
# past its noted length, and short of that, which may itself be damaged.
_SALVAGED = 256
_LONGEST_GAP = 20_000

LOST = "has lost entries of its log, or was replaced. Restore it from a backup, or open it again."


class SqlLog(Log, ABC):
    """Entries that are only ever appended, from the study's header on. Each is a row, so a batch is whole or absent."""

    has_checksums = True  # on every entry; known once the header has been read

    def __init__(self, name: str, engine: sa.Engine, prefix: str = "goodarm") -> None:
        super().__init__()
        self.name, self._engine = name, engine
        self._connection: sa.Connection | None = None
        self._process = os.getpid()
        self._closer: Callable[[], object] = lambda: None
        self._farewells: list[Callable[[sa.Connection], None]] = []  # what to do with the connection as it closes
        self._is_writing = False
        # The position and time of the last entry seen, which tell this log from another that takes its place.
        self._newest: tuple[int, float] | None = None
        self._appended: tuple[int, float] | None = None
        self._least_length = 0
        self._options: dict[str, Any] = {}  # for SQLAlchemy, with each statement
        self._tables = sa.MetaData()
        log = self._log = sa.Table(
            f"{prefix}_log",
            self._tables,
            sa.Column(
                "position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
            ),
            sa.Column("time", sa.Double, nullable=False),
            sa.Column("kind", sa.Text, nullable=False),
            sa.Column("body", sa.Text, nullable=False),
        )
        self._snapshots = sa.Table(
            f"{prefix}_snapshot",
            self._tables,
            sa.Column("tag", sa.Text, nullable=False),
            sa.Column("length", sa.BigInteger, nullable=False),
            sa.Column("data", sa.LargeBinary, nullable=False),
        )
        last = sa.bindparam("last", type_=sa.BigInteger)
        body = sa.case((log.c.position > last, log.c.body))
        self._select = (
            sa.select(log.c.position, log.c.time, log.c.kind, body)
            .where(log.c.position >= last)
            .order_by(log.c.position)
            .limit(sa.bindparam("most", type_=sa.Integer))
        )
        self._insert = log.insert()

    @abstractmethod
    def _set_up(self, connection: sa.Connection) -> None:
        """Prepare a new connection."""

    @abstractmethod
    def _lock(self) -> None:
        """Begin a transaction that no other writer can enter."""

    @abstractmethod
    def _has_tables(self) -> bool:
        """Say whether the log's table exists."""

    @abstractmethod
    def _explain(self, error: BaseException) -> tuple[type[StorageError], str]:
        """Return the kind of an error of SQLAlchemy's, and a cause and a mend to follow the log's name."""

    @abstractmethod
    def _may_retry(self, error: BaseException, attempt: int) -> bool:
        """Say whether to repeat a statement that failed outside a transaction."""

    def is_emptied(self) -> bool:
        """Say, while `writing`, whether this place with no header may have held a study that was cut to nothing."""
        return False

    def abandon(self) -> None:
        """Remove what a failed start has left, unless a study is there or is being started by someone else."""

    def _bear_with_damage(self) -> None:
        """Let later statements read what they can of a database that fails its own checks."""

    def _note_length(self, length: int) -> None:
        """Note the log's length apart from its rows, where damage can hide the last of them with no other sign."""

    def _noted_length(self) -> int:
        return 0

    def _connected(self) -> sa.Connection:
        if self._process != os.getpid():
            self.close()
            self._process, self._workers = os.getpid(), set()
        if self._connection is None:
            self._connection = self._engine.connect()
            self._farewells = []
            self._closer = weakref.finalize(self, _close_own, self._connection, self._process, self._farewells)
            try:
                self._set_up(self._connection)
            except BaseException:
                self.close()
                raise
        return self._connection

    def _run(self, statement: str | sa.Executable, parameters: dict[str, Any] | None = None) -> Sequence[Any]:
        """Run one statement and return its rows."""
        attempt = 0
        while True:
            try:
                connection = self._connected()
                if isinstance(statement, str):
                    result = connection.exec_driver_sql(statement)
                else:
                    result = connection.execute(statement, parameters, execution_options=self._options)
                return result.all() if result.returns_rows else ()
            except (SQLAlchemyError, UnicodeDecodeError) as error:  # the driver may quote a damaged schema
                attempt += 1
                if self._is_writing or not self._may_retry(error, attempt):
                    self.close()
                    kind, cause = self._explain(error)
                    # The driver's own error can hold the password, so it is left out of the traceback.
                    raise kind(f"{self.name} {cause} {aftermath()}") from None
            except KeyboardInterrupt:
                self.close()
                raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out. What is appended meanwhile is on disk when the block ends, or not there at all."""
        try:
            self._lock()
            self._is_writing = True
            yield
            if self._appended is None:
                self._run("COMMIT")
            else:
                self._commit(self._appended)
        except BaseException:
            if self._connection is not None:
                self._is_writing = True  # a rollback is never worth a second try
                with suppress(StorageError):
                    self._run("ROLLBACK")
            raise
        finally:
            self._is_writing, self._appended = False, None

    def _commit(self, last: tuple[int, float]) -> None:
        """A commit that fails may have got through, as when only its answer was lost. So look for its last entry."""
        self._note_length(last[0] + 1)
        try:
            self._run("COMMIT")
        except StorageError as error:
            is_stored, self._is_writing = None, False
            with suppress(StorageError):
                self._lock()  # which waits for a commit that is still under way
                if self._has_tables() and self._holds(last):
                    is_stored = True
                elif self._holds(self._newest):  # or this is another log
                    is_stored = False
                self._run("ROLLBACK")
            if is_stored is None:
                raise type(error)(marked(error).removesuffix(aftermath()) + UNKNOWN) from None
            if not is_stored:
                raise
        self._newest = last
        note_write(self)

    def header(self) -> Entry | None:
        """Return the first entry, or None if there is no study here."""
        if not self._has_tables():
            return None
        if not (rows := self._rows_from(0, sa.select(self._log).where(self._log.c.position == 0))):
            raise DamageError(f"{self.name} {LOST} {aftermath()}")
        self._newest = self._newest or (0, rows[0][1])
        self.has_checksums, self._least_length = has_checksum(rows[0][3]), self._noted_length()
        return self._decoded(rows[0])

    def entries(self, start: int, most: int) -> list[Entry]:
        """Return up to `most` entries from that position on, which is at least 1. Fewer means that the log ends."""
        last = start - 1  # its own row comes first, to show that it is still there
        rows = self._rows_from(last, self._select, {"last": last, "most": most + 1})
        if not rows or rows[0][0] != last or not self._holds(self._newest, rows):
            raise DamageError(f"{self.name} {LOST} {aftermath()}")
        for position, row in enumerate(rows, last):
            if row[0] != position:
                raise damage_at(self.name, position, "is missing")
        if len(rows) <= most and last + len(rows) < self._least_length:
            raise damage_at(self.name, last + len(rows), "is missing")
        if self._newest is None or self._newest[0] < rows[-1][0]:
            self._newest = rows[-1][0], rows[-1][1]
        return list(map(self._decoded, rows[1:]))

    def _rows_from(self, start: int, query: sa.Executable, parameters: dict[str, Any] | None = None) -> Sequence[Any]:
        """Run a query of the log. If the database finds damage, say which is the first entry that it cannot read."""
        try:
            return self._run(query, parameters)
        except DamageError:
            if self._is_writing:
                raise
            for position, row in enumerate(self._each_row(start), start):
                if row is None:
                    raise damage_at(self.name, position, "cannot be read") from None
            raise

    def _holds(self, entry: tuple[int, float] | None, rows: Sequence[Any] = ()) -> bool:
        """Say whether the log, which has these rows, has the entry with this position and time."""
        if entry is None:
            return True
        position, when = entry
        if not any(row[0] == position for row in rows):
            rows = self._run(sa.select(self._log.c.position, self._log.c.time).where(self._log.c.position == position))
        return any(row[0] == position and row[1] == when for row in rows)

    def _decoded(self, row: Sequence[Any]) -> Entry:
        position, when, kind, body = row
        try:
            return entry_of(position, when, kind, body, needs_checksum=self.has_checksums)
        except ValueError as error:
            raise damage_at(self.name, position, str(error)) from None

    def picked(self, kinds: Collection[str], start: int, stop: int, key: str | None) -> Iterator[tuple[int, Entry]]:
        """Yield, in order, at least those entries from `start` and before `stop` that have the kinds or the key."""
        log = self._log
        is_wanted = log.c.kind.in_(kinds) | (log.c.body.contains(f'"{key}":', autoescape=True) if key else sa.false())
        query = sa.select(log).where(log.c.position.between(start, stop - 1), is_wanted).order_by(log.c.position)
        rows = self._rows_from(start, query)
        return ((row[0], self._decoded(row)) for row in rows)

    def remains(self) -> Iterator[Entry | str | None]:
        """Yield every entry, from the header on. For a damaged one, yield what is left of its kind, or None."""
        self._bear_with_damage()
        with suppress(DamageError):
            self._least_length = self._noted_length()
        self.has_checksums = False  # unless the header is left to say so
        for position, row in enumerate(self._each_row(0)):
            if row is None:
                yield None
                continue
            if position == 0:
                self.has_checksums = has_checksum(row[3])
            try:
                yield self._decoded(row)
            except DamageError:
                yield row[2] if isinstance(row[2], str) else None

    def _each_row(self, start: int) -> Iterator[Sequence[Any] | None]:
        """Yield the row at each position from this one on, or None for one that is missing or cannot be read."""
        unyielded, has_failed = start, False
        while start - unyielded < (_LONGEST_GAP if start < self._least_length else _SALVAGED):
            rows, is_whole = self._readable(start, start + _SALVAGED)
            has_failed |= not is_whole
            for row in sorted(rows, key=lambda row: row[0]):
                if unyielded <= row[0] < start + _SALVAGED:
                    yield from [None] * (row[0] - unyielded)
                    yield row
                    unyielded = row[0] + 1
            start += _SALVAGED
        yield from [None] * min(self._least_length - unyielded if self._least_length else has_failed, _LONGEST_GAP)

    def _readable(self, start: int, stop: int) -> tuple[Sequence[Any], bool]:
        """Return the rows at these positions that the database can read, and whether it could read all."""
        try:
            return self._run(sa.select(self._log).where(self._log.c.position.between(start, stop - 1))), True
        except DamageError:
            if (middle := (start + stop) // 2) == start:
                return (), False
            return [*self._readable(start, middle)[0], *self._readable(middle, stop)[0]], False

    def append(self, position: int, entry: Entry) -> None:
        """Add the next entry, while `writing`."""
        if position == 0:
            for table in self._tables.sorted_tables:
                self._run(sa.schema.CreateTable(table))
        now = entry.get("time") or time.time()  # a copy's entries keep theirs
        body = body_of(position, now, entry)
        self._run(self._insert, {"position": position, "time": now, "kind": entry["kind"], "body": body})
        self._appended = position, now

    def snapshot(self, tag: str, beyond: int) -> Snapshot | None:
        """Return the snapshot, if there is one with this tag and of more than that many entries."""
        table = self._snapshots
        query = sa.select(table.c.length, sa.cast(table.c.data, sa.LargeBinary)).where(table.c.tag == tag)
        try:
            rows = self._run(query.where(table.c.length > beyond))
        except DamageError:  # it is only a cache
            return None
        return Snapshot(*rows[0]) if rows and isinstance(rows[0][0], int) else None

    def keep_snapshot(self, tag: str, snapshot: Snapshot) -> None:
        """Replace the snapshot, while `writing`."""
        self._run(self._snapshots.delete())
        self._run(self._snapshots.insert(), {"tag": tag, **snapshot._asdict()})

    def close(self) -> None:
        self._connection = None
        self._closer()


# A parent's connections, which a forked child must neither use nor close, nor leave to the garbage collector.
_inherited: list[sa.Connection] = []


def _close_own(connection: sa.Connection, process: int, farewells: list[Callable[[sa.Connection], None]]) -> None:
    if process != os.getpid():
        _inherited.append(connection)
        return
    for farewell in farewells:
        with suppress(SQLAlchemyError):
            farewell(connection)
    with suppress(SQLAlchemyError):
        connection.close()
