"""What a file shows of being a study, at a glance that changes nothing and waits for no lock."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from goodarm.storage.file_names import SUFFIX
from goodarm.storage.sqlite_connection import uri_of

# The schema, on the first page, and the log's header, which lies soon after it.
_TRACE = re.compile(rb'CREATE TABLE goodarm_log|study\{("crc":"\w{8}",)?"format":\d+,"identity":"')
_SEARCHED = 1 << 22  # bytes


class Signs(NamedTuple):
    """What a file holds, when its study's header was written, and the length of its log, where these can be read."""

    holds: Literal["study", "another database", "nothing", "remains", "anything"]
    birth: str | None = None
    length: int | None = None


def signs_of(path: Path) -> Signs:
    """Return a file's signs. Only in a `.db` file is a study looked for where SQLite can find none.

    Told that a file is immutable, SQLite waits for no lock, and neither reads nor makes a journal. It also closes the
    file without freeing the locks that this process holds on it.
    """
    try:
        if os.path.getsize(path) <= 1:  # SQLite takes one byte for none
            return Signs("nothing")
        with closing(sqlite3.connect(f"{uri_of(path, 'ro')}&immutable=1", uri=True)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # has it read a file that was cut short
            tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]
            if "goodarm_log" in tables:
                with suppress(sqlite3.Error):
                    row = connection.execute("SELECT time FROM goodarm_log WHERE position = 0").fetchone()
                    return Signs("study", row and repr(row[0]), connection.execute("PRAGMA user_version").fetchone()[0])
                return Signs("study")
            if tables:
                return Signs("another database")
    except (sqlite3.Error, UnicodeDecodeError, OSError):
        pass
    return _searched(path) if path.name.endswith(SUFFIX) else Signs("anything")


def _searched(path: Path) -> Signs:
    try:
        with path.open("rb") as file:
            return Signs("remains" if _TRACE.search(file.read(_SEARCHED)) else "anything")
    except OSError as error:
        return Signs("study" if isinstance(error, PermissionError) else "anything")  # opening it will give the cause
