"""A log in PostgreSQL, for workers on many machines."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote as percent_encoded

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from goodarm.errors import InputError, StorageError, missing_extra, printable, quote
from goodarm.storage import sql

# Both ends must notice within a minute that the other has gone: the client to say so, and the server to free its locks.
_CLIENT = {
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
_SERVER = {
    "tcp_keepalives_idle": 20,
    "tcp_keepalives_interval": 10,
    "tcp_keepalives_count": 3,
    "default_transaction_isolation": "'read committed'",
}


def _lock_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(f"goodarm {text}".encode()).digest()[:8], "big") >> 1


def _parsed(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (SQLAlchemyError, ValueError):
        url = None
    # An @ that is not escaped puts a piece of the password into the host or the database, which messages show.
    if url is None or "@" in f"{url.host}{url.database}":
        raise InputError(
            "The database URL cannot be read. Write postgresql://user:password@host:port/database, "
            "with an @ in the password as %40."
        )
    return url


class PostgresLog(sql.SqlLog):
    """One study in a database, or with `?study=name` in the URL, one of many."""

    def __init__(self, text: str) -> None:
        url = _parsed(text)
        study = url.query.get("study")
        if study is not None and not (isinstance(study, str) and re.fullmatch(r"[a-z0-9_]{1,40}", study)):
            raise InputError(f"The URL names the study {quote(study)}. Use up to 40 of a-z, 0-9 and _.")
        secrets = [url.password, *(value for key, value in url.query.items() if "password" in key.lower())]
        self._secrets = [form for secret in secrets if secret for form in (str(secret), percent_encoded(str(secret)))]
        shown = sa.URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database, {"study": study} if study else {}
        )
        query = {**_CLIENT, **url.difference_update_query(["study"]).query}
        try:
            engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg", query=query),
                poolclass=sa.NullPool,
                isolation_level="AUTOCOMMIT",
            )
        except ImportError:
            raise missing_extra("postgres", "A PostgreSQL URL") from None
        super().__init__(quote(shown.render_as_string()), engine, f"goodarm_{study}" if study else "goodarm")

    def _set_up(self, connection: sa.Connection) -> None:
        settings = {**_SERVER, "lock_timeout": sql.PATIENCE * 1000}
        if connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "off":
            settings["synchronous_commit"] = "on"
        connection.exec_driver_sql("; ".join(f"SET {name} = {value}" for name, value in settings.items()))
        for worker in self._workers:  # their locks went with the last connection
            connection.exec_driver_sql(f"SELECT pg_advisory_lock({_lock_key(worker)})")

    def _lock(self) -> None:
        self._run("BEGIN")
        self._is_writing = True
        self._run(f"SELECT pg_advisory_xact_lock({_lock_key(self._log.name)})")

    def _has_tables(self) -> bool:
        # Unlike to_regclass, a query of the catalogue sees a table that was made while this writer waited its turn.
        found = sa.text("SELECT 1 FROM pg_tables WHERE tablename = :name AND schemaname = ANY(current_schemas(false))")
        return bool(self._run(found, {"name": self._log.name}))

    def _explain(self, error: BaseException) -> str:
        cause = str(error).strip().partition("\n")[0]
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        mend = "Check the server and the URL, then try again: telling twice is safe."
        return f"failed: {printable(cause).rstrip('.')}. {mend}"

    def _may_retry(self, error: SQLAlchemyError, attempt: int) -> bool:
        """Replace a connection that was dropped while it lay idle."""
        if attempt > 1 or not getattr(error, "connection_invalidated", False):
            return False
        self.close()
        return True

    @contextmanager
    def _sign_of_life(self, worker: str) -> Iterator[None]:
        """Hold an advisory lock, which the server frees when the connection ends."""
        self._run(f"SELECT pg_advisory_lock({_lock_key(worker)})")
        try:
            yield
        finally:
            if self._connection is not None:
                with suppress(StorageError):
                    self._run(f"SELECT pg_advisory_unlock({_lock_key(worker)})")

    def _shows_life(self, worker: str) -> bool:
        return not self._run(f"SELECT pg_try_advisory_xact_lock({_lock_key(worker)})")[0][0]
