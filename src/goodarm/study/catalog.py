"""The studies in a folder or a database, by name."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from goodarm.errors import InputError
from goodarm.storage import open_site
from goodarm.storage.log import DamageError
from goodarm.storage.site import Place
from goodarm.study.study import Study
from goodarm.wording import quote

MOST_OPEN = 16


class NoStudyError(InputError):
    """No study has this name."""


@dataclass(eq=False)
class Opened:
    """A study from when it is opened until it is closed. What is kept for it can hang on this by a weak reference."""

    study: Study
    place: Place

    def is_outdated(self, place: Place) -> bool:
        """Say whether the storage now holds another study, or an earlier copy of this one."""
        if place.storage != self.place.storage or len({place.birth, self.place.birth} - {None}) > 1:
            return True
        try:
            self.study._queries.revision()
        except DamageError:
            return True
        return False


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)  # held while its study is checked or opened
    opened: Opened | None = None
    users: int = 0

    def empty(self) -> None:
        opened, self.opened = self.opened, None
        if opened is not None:
            opened.study.close()
            opened.study._queries.forget()  # FastAPI's caches keep routes, and so their study, long after its app


class Catalog:
    """Finds studies by name, and keeps the last few open. One that is slow holds up only those who want it."""

    def __init__(self, place: str | os.PathLike[str]) -> None:
        self.site = open_site(os.fspath(place))
        self._lock = threading.Lock()
        self._slots: dict[str, _Slot] = {}  # the least recently used comes first

    def places(self) -> dict[str, Place]:
        """Return where each study is, in the order of their names, and close those that have gone."""
        places = self.site.places()
        self._close([name for name in list(self._slots) if name not in places])
        return {name: places[name] for name in sorted(places, key=lambda name: (name.casefold(), name))}

    def names(self) -> list[str]:
        """Return the names of the studies."""
        return list(self.places())

    def storage(self, name: str) -> str:
        """Return where the study of that name is, or would be. A name that a new study cannot have is refused."""
        place = self.site.place(name)
        return self.site.new_storage(name) if place is None else place.storage

    def place(self, name: str) -> Place:
        """Return where a study is now."""
        if (place := self.site.place(name)) is None:
            self._close([name])
            raise NoStudyError(f"There is no study called {quote(name)}. It may have been renamed or removed.")
        return place

    @contextmanager
    def using(self, name: str, place: Place) -> Iterator[Opened]:
        """Keep a study open during the block."""
        with self._lock:
            slot = self._slots[name] = self._slots.pop(name, _Slot())
            slot.users += 1
        try:
            with slot.lock:
                if slot.opened is None or slot.opened.is_outdated(place):
                    slot.empty()
                    slot.opened = Opened(Study.open(place.storage), place)
                opened = slot.opened
            yield opened
        finally:
            with self._lock:
                slot.users -= 1
            self._close(list(self._slots)[:-MOST_OPEN])

    def _close(self, names: list[str]) -> None:
        """Close those of these studies that nobody is using."""
        with self._lock:
            idle = [self._slots.pop(name) for name in names if name in self._slots and not self._slots[name].users]
        for slot in idle:
            slot.empty()

    def close(self) -> None:
        """Let go of every connection that is not in use."""
        self._close(list(self._slots))
        self.site.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
