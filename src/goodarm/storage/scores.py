"""The file of a cache: scores under the keys of their arm and their item.

Like a study's, it has a rollback journal and not WAL, so the one file is whole after every write.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from goodarm.errors import InputError, StorageError
from goodarm.storage.sqlite_connection import connect
from goodarm.wording import printable, quote, setting

# Starts the key of an arm that has only a name. Its scores predict, and no search can ask for them.
NAME_ONLY = "name:"

_APPLICATION, _FORMAT = int.from_bytes(b"gaCa"), 1
_PATIENCE = 60.0  # seconds for which a lock is waited for
_SCHEMA = (
    "CREATE TABLE arms (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL)",
    "CREATE TABLE items (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL)",
    "CREATE TABLE scores (arm INTEGER, item INTEGER, detail TEXT, columns TEXT, value REAL NOT NULL, rest TEXT,"
    " at REAL NOT NULL, PRIMARY KEY (arm, item, detail, columns)) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {_FORMAT}",
)
_DAMAGED = "is damaged or cut short. Restore it, or delete it to pay for its scores again."
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing. Check it.",
    sqlite3.SQLITE_READONLY: "is read-only, or was moved. Make it and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened or written. Check that it and its folder exist and are writable.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: "is not a goodarm cache, or is damaged. Give another path. Nothing was changed.",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that and try again.",
}
_ARM, _ITEM = "(SELECT id FROM arms WHERE key = ?)", "(SELECT id FROM items WHERE key = ?)"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Key(NamedTuple):
    """Hashes of an arm, of an item, and of what a command depends on for just that pair."""

    arm: str
    item: str
    detail: str = ""


class Kept(NamedTuple):
    """A score as it is stored."""

    value: float
    cost: float | None = None
    info: Mapping[str, str] | None = None
    columns: Mapping[str, float] | None = None


class ScoreFile:
    """For any number of threads, and of processes on one machine. It opens again if it is used after `close`."""

    def __init__(self, place: object) -> None:
        text = os.fspath(place) if isinstance(place, str | os.PathLike) else None
        if not isinstance(text, str) or not text.strip() or "\0" in text or ":/" in text[2:] or text == ":memory:":
            raise InputError(f"{setting('cache')} must be the path of a file, such as scores.db.")
        self.path, self.name = Path(os.path.realpath(os.path.expanduser(text))), f"The cache {quote(text)}"
        if os.path.isdir(self.path):
            raise InputError(f"{self.name} is a folder. Give the path of a file, such as scores.db.")
        self._mutex = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def create(self) -> None:
        """Make the file and its folder, unless they are there."""
        with self._session(create=True):
            pass

    def close(self) -> None:
        with self._mutex:
            if (connection := self._connection) is not None:
                self._connection = None
                connection.close()

    @contextmanager
    def _session(self, *, create: bool = False) -> Iterator[None]:
        with self._mutex:
            try:
                if self._connection is None:
                    self._open(create=create)
                yield
            except sqlite3.Error as error:
                cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
                raise StorageError(f"{self.name} {cause or f'{_DAMAGED} ({printable(str(error))})'}") from None
            except OSError as error:
                raise StorageError(f"{self.name} cannot be written: {error.strerror}. Check its folder.") from None

    def _open(self, *, create: bool) -> None:
        if create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        elif not self.path.exists():
            raise InputError(f"{self.name} does not exist. Check the path.")
        self._connection = connect(self.path, "rwc" if create else "rw")
        try:
            # Without spilling, the file is untouched until the moment of the commit.
            for pragma in ("synchronous = FULL", "fullfsync = ON", "cache_spill = OFF"):
                self._run(f"PRAGMA {pragma}")
            if self._is_blank():
                with self.writing():
                    for statement in _SCHEMA if self._is_blank() else ():
                        self._run(statement)
            if self._run("PRAGMA application_id") != [(_APPLICATION,)]:
                raise StorageError(
                    f"{self.name} is a study or another program's database. Give the cache a file of its own. "
                    "Nothing was changed."
                )
            if self._run("PRAGMA user_version") != [(_FORMAT,)]:
                raise StorageError(f"{self.name} was written by a newer goodarm. Upgrade, or give another path.")
            # SQLite reads the rest of a page that was cut short as zeros.
            is_cut = self.path.stat().st_size % self._run("PRAGMA page_size")[0][0]
            if is_cut or self._run("PRAGMA quick_check(1)") != [("ok",)]:
                raise StorageError(f"{self.name} {_DAMAGED}")
        except BaseException:
            self.close()
            raise

    def _is_blank(self) -> bool:
        """SQLite takes a file of one byte for an empty one."""
        return not self._run("SELECT 1 FROM sqlite_master LIMIT 1") and not self.path.stat().st_size

    def _run(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        assert self._connection is not None
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                with closing(self._connection.cursor()) as cursor:
                    return cursor.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise

    def _run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> int:
        assert self._connection is not None
        with closing(self._connection.cursor()) as cursor:
            return cursor.executemany(statement, rows).rowcount

    @contextmanager
    def writing(self, lock: str = "EXCLUSIVE") -> Iterator[None]:
        """Keep other writers out. What is written within is on disk at the end, or none of it is."""
        with self._session():
            connection = self._connection
            assert connection is not None
            if connection.in_transaction:
                yield
                return
            try:
                self._run(f"BEGIN {lock}")
                yield
                self._run("COMMIT")
            finally:
                if connection.in_transaction:
                    self._run("ROLLBACK")

    def get(self, key: Key) -> list[Kept]:
        """Return the scores under a key, oldest first. There is one for each set of columns that was paid for."""
        with self._session():
            where = f"arm = {_ARM} AND item = {_ITEM} AND detail = ?"
            rows = self._run(f"SELECT value, rest FROM scores WHERE {where} ORDER BY at", key)
        try:
            return [Kept(value, *json.loads(rest)) if rest else Kept(value) for value, rest in rows]
        except (TypeError, ValueError):
            raise StorageError(f"{self.name} {_DAMAGED}") from None

    def put(
        self, scores: Iterable[tuple[Key, Kept]], arms: Mapping[str, str], items: Mapping[str, str], *, replace: bool
    ) -> int:
        """Keep scores, whose arms and items have these names by key. Return how many were written."""
        now = time.time()
        with self.writing():
            arm_ids, item_ids = self._ids("arms", arms), self._ids("items", items)
            rows = (
                (arm_ids[arm], item_ids[item], detail, *_written(kept), now) for (arm, item, detail), kept in scores
            )
            verb = "REPLACE" if replace else "IGNORE"
            return self._run_many(f"INSERT OR {verb} INTO scores VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _ids(self, table: str, names: Mapping[str, str]) -> dict[str, int]:
        rename = "DO UPDATE SET name = excluded.name WHERE name != excluded.name"
        self._run_many(f"INSERT INTO {table} (key, name) VALUES (?, ?) ON CONFLICT (key) {rename}", names.items())
        return dict(self._run(f"SELECT key, id FROM {table} WHERE key {_AMONG}", [json.dumps([*names])]))

    def rename(self, arms: Mapping[str, str], items: Mapping[str, str]) -> None:
        """Give the arms and items that have scores their latest names, by which they are listed and pruned."""
        with self.writing():
            for table, names in (("arms", arms), ("items", items)):
                self._run_many(f"UPDATE {table} SET name = ?2 WHERE key = ?1 AND name != ?2", names.items())

    def on_items(self, items: Sequence[str], own: Iterable[str], most: int) -> dict[str, list[tuple[int, float]]]:
        """Return by each arm's key its items' positions and its values, the newest last.

        It gives the `most` fullest of the `own` arms, and then as many of the others.
        """
        positions, wanted = {key: at for at, key in enumerate(items)}, set(own)
        with self.writing("DEFERRED"):  # a prune must not give the ids to others meanwhile
            known = self._run(f"SELECT id, key FROM items WHERE key {_AMONG}", [json.dumps(items)])
            at = {id_: positions[key] for id_, key in known}
            ids = json.dumps([*at])
            counts = f"SELECT arm, count(DISTINCT item) AS n FROM scores WHERE +item {_AMONG} GROUP BY arm"
            arms = self._run(f"SELECT id, key FROM ({counts}) JOIN arms ON id = arm ORDER BY n DESC, id DESC", [ids])
            chosen = [[arm for arm in arms if (arm[1] in wanted) == is_own][:most] for is_own in (True, False)]
            values = "SELECT item, value FROM scores WHERE arm = ? ORDER BY at"
            return {
                key: [(at[item], value) for item, value in self._run(values, [id_]) if item in at]
                for id_, key in chosen[0] + chosen[1]
            }

    def arms(self) -> list[tuple[str, str, int, float, float, float]]:
        """Return each arm's name and key, its number of scores and their mean, and the times of its first and last."""
        with self._session():
            summary = "SELECT name, key, count(*), avg(value), min(at), max(at) FROM scores JOIN arms ON id = arm"
            return self._run(f"{summary} GROUP BY arm ORDER BY name, max(at)")

    def remove(self, arms: Sequence[str] | None, item: str | None, before: float | None) -> int:
        """Remove the scores that meet all that is given: arms' keys, an item's name and a time. Return how many."""
        conditions = {
            f"arm IN (SELECT id FROM arms WHERE key {_AMONG})": None if arms is None else json.dumps(arms),
            "item IN (SELECT id FROM items WHERE name = ?)": item,
            "at < ?": before,
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        with self._session():
            with self.writing():
                removed = self._run_many(f"DELETE FROM scores WHERE {' AND '.join(given)}", [[*given.values()]])
                self._run("DELETE FROM arms WHERE id NOT IN (SELECT arm FROM scores)")
                self._run("DELETE FROM items WHERE id NOT IN (SELECT item FROM scores)")
            if removed:
                self._run("VACUUM")
        return removed


def _written(kept: Kept) -> tuple[str, float, str | None]:
    if kept.cost is None and not kept.info and not kept.columns:
        return "", kept.value, None
    return json.dumps(sorted(kept.columns)) if kept.columns else "", kept.value, json.dumps(kept[1:])
