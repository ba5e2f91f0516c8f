"""A log in PostgreSQL, for workers on many machines.

A pooler may give each transaction another session, with whatever settings its last client left. So locks and settings
last for one transaction, no statement is prepared, tables are named with their schema, and rows come in binary.
"""

import hashlib
import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import OperationalError

from goodarm.errors import OutageError, StorageError
from goodarm.storage import sql
from goodarm.storage.postgres_url import PostgresUrl
from goodarm.wording import printable, quote

# Both ends must notice within a minute that the other has gone: the client to say so, and the server to free its locks.
_CLIENT = {
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
_SERVER = {"tcp_keepalives_idle": 20, "tcp_keepalives_interval": 10, "tcp_keepalives_count": 3}
_DURABLY = "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
_UNTIMED = (
    "SELECT set_config(name, '0', true) FROM pg_settings "
    "WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"
)
# A null restores what the session began with: the search path of the URL, the role or the database.
_SCHEMAS = "SELECT current_schemas(false) FROM set_config('search_path', NULL, true)"
_TABLES = "SELECT tablename, schemaname FROM pg_tables WHERE tablename ~ :pattern"
# For how long the server is known to have taken connections. Its own start time would count its recovery too.
_OPEN_FOR = (
    "SELECT coalesce(extract(epoch FROM clock_timestamp() - min(backend_start)), 0)::float8 FROM pg_stat_activity "
    "WHERE backend_type IN ('client backend', 'walwriter')"
)

# In seconds:
_HEARTBEAT = 0.5
_GRACE = 15.0  # for live workers to take their locks again after an outage; one try to connect can take 10
_POOL_WAIT = 15.0  # for a pooler to show that it has a connection to spare

_logs: "weakref.WeakSet[PostgresLog]" = weakref.WeakSet()


def _drop_inherited_sockets() -> None:
    """Keep a forked child from holding its parent's connections open, and so their locks, after the parent's death."""
    for log in list(_logs):
        if log._connection is not None:
            with suppress(Exception), open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), log._connection.connection.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_sockets)


def _lock_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(f"goodarm {text}".encode()).digest()[:8], "big") >> 1


def _in_binary(_connection: object, cursor: Any, _sql: str, _parameters: object, context: Any, _many: bool) -> None:
    """As text, a float would depend on `extra_float_digits`. Plain SQL, which reads no study's rows, keeps to text."""
    from psycopg.pq import Format

    cursor.format = Format.TEXT if context.compiled is None else Format.BINARY


def _beginning(*statements: str) -> str:
    """Return the text that begins a transaction with these statements, in one round trip."""
    settings = (
        f"SET LOCAL {name} = {value}" for name, value in {**_SERVER, "lock_timeout": sql.PATIENCE * 1000}.items()
    )
    return "; ".join(["BEGIN ISOLATION LEVEL read committed", *settings, *statements])


class PostgresLog(sql.SqlLog):
    """One study in a database, or with `?study=name` in the URL, one of many."""

    def __init__(self, text: str) -> None:
        url = self._url = PostgresUrl(text)
        self._twin: Callable[[], PostgresLog] = lambda: PostgresLog(text)
        engine = sa.create_engine(
            "postgresql+psycopg://",
            # Without an encoding of its own, a client gets bytes for text from an SQL_ASCII database.
            connect_args={**_CLIENT, **url.keywords, "client_encoding": "utf8", "prepare_threshold": None},
            poolclass=sa.NullPool,
            isolation_level="AUTOCOMMIT",
            use_native_hstore=False,
        )
        sa.event.listen(engine, "before_cursor_execute", _in_binary)
        super().__init__(quote(str(url)), engine, url.prefix)
        self.title = url.study or url.keywords.get("dbname") or self.title
        self._shown_worker: str | None = None
        self._last_outage = -math.inf
        self._beacons: list[PostgresLog] = []
        _logs.add(self)

    def query(self, statement: sa.Executable) -> Sequence[Any]:
        """Return the rows of a query that changes nothing."""
        return self._run(statement)

    def tables(self, pattern: str) -> tuple[dict[str, str], str | None]:
        """Return the schema of each table on the search path whose name matches, and the schema for a new one."""
        # Unlike to_regclass, a query of the catalogue sees a table that was made while this writer waited its turn.
        path, rows = self._run(_SCHEMAS)[0][0], self._run(sa.text(_TABLES), {"pattern": pattern})
        found = {table: schema for first in reversed(path) for table, schema in rows if schema == first}
        return found, next(iter(path), None)

    def _set_up(self, connection: sa.Connection) -> None:
        if self._shown_worker is not None:
            # Shared, so that it need not wait for a lost connection of its own that the server has yet to notice.
            lock = f"SELECT pg_advisory_xact_lock_shared({_lock_key(self._shown_worker)})"
            connection.exec_driver_sql(_beginning(_UNTIMED, lock))
        elif not self._options:
            self._has_tables()

    def _lock(self) -> None:
        self._run(_beginning(_DURABLY))
        self._is_writing = True
        self._run(f"SELECT pg_advisory_xact_lock({_lock_key(self._log.name)})")

    def _has_tables(self) -> bool:
        found, first = self.tables(f"^{self._log.name}$")
        self._options = {"schema_translate_map": {None: found.get(self._log.name, first)}}
        return bool(found)

    def _explain(self, error: BaseException) -> tuple[type[StorageError], str]:
        # A failure to connect has no SQLSTATE. Class 08 is a broken connection, and 57P a server that stops or starts.
        driver_error, kind = getattr(error, "orig", None) or error, StorageError
        code = getattr(driver_error, "sqlstate", None) or "08"
        if _was_dropped(error) or (isinstance(error, OperationalError) and code.startswith(("08", "57P"))):
            kind, self._last_outage = OutageError, time.monotonic()
        cause = self._url.masked(str(driver_error)).strip().partition("\n")[0]
        return kind, f"failed: {printable(cause).rstrip('.')}. Check the server and the URL, then try again."

    def _may_retry(self, error: BaseException, attempt: int) -> bool:
        """Replace a connection that was dropped while it lay idle."""
        if attempt > 1 or not _was_dropped(error):
            return False
        self._last_outage = time.monotonic()
        self.close()
        return True

    @contextmanager
    def _sign_of_life(self, worker: str) -> Iterator[None]:
        """Hold an advisory lock in an open transaction, which ends with its connection, through a pooler too.

        A thread keeps that connection and replaces it if it drops, so a worker deep in a long trial still shows life.
        """
        beacon, finished = self._twin(), threading.Event()
        beacon._shown_worker = worker
        beacon._run("SELECT 1")

        def beat() -> None:
            while not finished.wait(_HEARTBEAT):
                with suppress(StorageError):
                    beacon._run("SELECT 1")
            beacon._shown_worker = None
            if beacon._connection is not None:
                with suppress(StorageError):
                    beacon._run("ROLLBACK")  # closing frees the lock too, but a moment later
            beacon.close()

        thread = threading.Thread(target=beat, name="goodarm-heartbeat", daemon=True)
        thread.start()
        self._beacons.append(beacon)
        try:
            self._check_pool(finished)
            yield
        finally:
            self._beacons.remove(beacon)
            finished.set()
            thread.join(timeout=2)

    def _check_pool(self, given_up: threading.Event) -> None:
        """Refuse a worker whose sign of life has taken a pooler's last connection, which would halt every writer."""
        timer = threading.Timer(_POOL_WAIT, given_up.set)
        timer.start()
        try:
            self._run("SELECT 1")
        finally:
            timer.cancel()
            timer.join()
        if given_up.is_set():
            raise StorageError(
                f"{self.name} had no connection to spare for {_POOL_WAIT:g} s. Each search keeps one of a pooler's. "
                "Make its pool larger than the number of searches, or connect to the server itself."
            )

    def _shows_life(self, worker: str) -> bool:
        """An outage frees the locks of the living too, so a free lock means nothing until they have had time."""
        if (
            self._is_locked(worker)
            or time.monotonic() - max(log._last_outage for log in (self, *self._beacons)) < _GRACE
        ):
            return True
        # This process saw no outage, but may have begun just after one. It must not end without a dead worker's trials.
        if (wait := min(_GRACE, _GRACE - self._run(_OPEN_FOR)[0][0])) <= 0:
            return False
        logging.getLogger("goodarm").warning(
            "Waiting %.0f s to see whether a worker with pending trials is alive.", wait
        )
        time.sleep(wait)
        return self._is_locked(worker)

    def _is_locked(self, worker: str) -> bool:
        key = _lock_key(worker)  # one statement, so one session, and the lock is free again for its owner
        return not self._run(f"SELECT CASE WHEN pg_try_advisory_lock({key}) THEN pg_advisory_unlock({key}) END")[0][0]


def _was_dropped(error: BaseException) -> bool:
    return getattr(error, "connection_invalidated", False)
