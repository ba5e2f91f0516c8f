"""A study's append-only log: in memory, in an SQLite file or in PostgreSQL."""

import os
import re
from typing import TYPE_CHECKING

from goodarm.errors import InputError
from goodarm.storage.log import Entry, Log
from goodarm.storage.site import Site
from goodarm.wording import quote

if TYPE_CHECKING:
    from goodarm.storage.sql import SqlLog

__all__ = ["Entry", "Log", "address_of", "holds_many", "open_log", "open_site"]

# Taken for a path, such text would put a password into messages and into a file's name.
_MISTYPED_URL = re.compile(r"://|:[^/\\:]*@|postgres(ql)?:.*@|\bpassword\s*=", re.IGNORECASE)
# A Path made from a URL has lost a slash, and must not be taken for a file that is named after the password.
_SCHEME = re.compile(r"\s*([A-Za-z][A-Za-z0-9]+)(\+\w+)?:/")


def _is_postgres(place: str) -> bool:
    scheme = _SCHEME.match(place)
    return scheme is not None and scheme[1].lower() in ("postgres", "postgresql")


def open_log(storage: object, *, create: bool) -> "SqlLog":
    """Return the log at a path or a URL. Only with `create` may a file be made."""
    place = os.fspath(storage) if isinstance(storage, str | os.PathLike) else None
    if not isinstance(place, str):
        raise InputError(f"The storage is {quote(type(storage).__name__)}. Give a file's path or a database URL.")
    if not place.strip() or "\0" in place:
        raise InputError("The storage is blank or holds a null character. Give a file's path or a database URL.")
    if _is_postgres(place):
        from goodarm.storage.postgres import PostgresLog

        return PostgresLog(place.strip())
    if place.startswith("sqlite:///"):
        place = place.removeprefix("sqlite:///")
    elif _SCHEME.match(place) or _MISTYPED_URL.search(place):
        raise InputError("That kind of database is not supported. Give a file's path, or a postgresql:// URL.")
    from goodarm.storage.sqlite import SqliteLog

    return SqliteLog(place, create=create)


def holds_many(place: str) -> bool:
    """Say whether a place is a folder, or the URL of a database that names no study."""
    if not _is_postgres(place):
        return os.path.isdir(os.path.expanduser(place))
    from goodarm.storage.database import names_study

    return not names_study(place.strip())


def address_of(place: str) -> str:
    """Return one text for a file, a folder or a database, however its path is written, and with no password."""
    if not _is_postgres(place):
        return os.path.realpath(os.path.expanduser(place.removeprefix("sqlite:///")))
    from goodarm.storage.postgres_url import PostgresUrl

    url = PostgresUrl(place.strip())
    chosen = [url.keywords.get(key, "") for key in ("options", "service", "hostaddr")]
    return " ".join([str(url), *chosen, "all" if holds_many(place) else "one"])


def open_site(place: str) -> Site:
    """Return the studies of a place that holds many."""
    if _is_postgres(place):
        from goodarm.storage.database import Database

        return Database(place.strip())
    from goodarm.storage.folder import Folder

    return Folder(place)
