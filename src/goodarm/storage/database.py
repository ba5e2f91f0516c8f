"""The studies in a PostgreSQL database."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs

import sqlalchemy as sa

from goodarm.errors import InputError
from goodarm.storage.postgres import PostgresLog
from goodarm.storage.postgres_url import STUDY_NAME, PostgresUrl
from goodarm.storage.site import Place, Removed, Site
from goodarm.wording import quote

_LOG = re.compile(rf"goodarm(?:_({STUDY_NAME}))?_log")
_MOST_SPARE = 2
_ONLY_IN_FOLDERS = (
    "A study in a PostgreSQL database cannot be renamed, archived or removed here: only one in a folder can. Export "
    "its results, and have the database's owner drop its two tables. Nothing was changed."
)


def names_study(url: str) -> bool:
    """Say whether a URL has `study=`. With nothing after it, that is the default study."""
    return "study" in parse_qs(PostgresUrl(url).query, keep_blank_values=True)


class Database(Site):
    """A study is known by its tables, and goes by the name in its URL."""

    kind = "database"
    default = "default-study"  # no other can have a hyphen

    def __init__(self, url: str) -> None:
        self._url = url
        self._spare: deque[PostgresLog] = deque()
        self._schemas: dict[str, str] = {}  # of each table, when they were last listed

    def places(self) -> dict[str, Place]:
        with self._connection() as server:
            tables = self._schemas = server.tables("^goodarm_")[0]
        logs = (_LOG.fullmatch(table) for table in tables if f"{table.removesuffix('log')}snapshot" in tables)
        return {log[1] or self.default: Place(self._url_of(log[1])) for log in logs if log}

    def new_storage(self, name: str) -> str:
        if not re.fullmatch(STUDY_NAME, name):
            raise InputError(
                f"The name {quote(name)} cannot be a study's in a database. "
                "Use up to 40 small letters a-z, digits and _, with no spaces."
            )
        return self._url_of(name)

    def _url_of(self, name: str | None) -> str:
        query = PostgresUrl(self._url).query
        joint = "&" if query else "" if self._url.endswith("?") else "?"
        return self._url if name is None else f"{self._url}{joint}study={name}"

    def stamp(self, place: Place) -> object:
        name = f"{PostgresUrl(place.storage).prefix}_log"
        log = sa.table(name, sa.column("position"), sa.column("time"), schema=self._schemas.get(name))
        with self._connection() as server:
            return server.query(sa.select(log).order_by(log.c.position.desc()).limit(1))

    def rename(self, place: Place, name: str) -> str:
        raise InputError(_ONLY_IN_FOLDERS)

    def archive(self, place: Place, *, archived: bool) -> None:
        raise InputError(_ONLY_IN_FOLDERS)

    def remove(self, place: Place) -> Removed:
        raise InputError(_ONLY_IN_FOLDERS)

    def removed(self) -> list[Removed]:
        return []

    def restore(self, removed: Removed, name: str | None) -> str:
        raise InputError(_ONLY_IN_FOLDERS)

    @contextmanager
    def _connection(self) -> Iterator[PostgresLog]:
        """Lend one that nobody else is using, since another may be waiting for a locked table."""
        try:
            log = self._spare.pop()
        except IndexError:
            log = PostgresLog(self._url)
        yield log
        if len(self._spare) < _MOST_SPARE:
            self._spare.append(log)
        else:
            log.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._spare.pop().close()
