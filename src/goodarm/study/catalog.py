"""The studies in a folder or a database, by name."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from goodarm.errors import GoodarmError, InputError
from goodarm.storage import open_site
from goodarm.storage.log import DamageError
from goodarm.storage.site import ConflictError, Place, Removed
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
        if place.damage or place.storage != self.place.storage or len({place.birth, self.place.birth} - {None}) > 1:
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


def _open(place: Place) -> Study:
    try:
        return Study.open(place.storage)  # a crash's journal may yet mend a file that looks damaged
    except GoodarmError:
        if place.damage:
            raise DamageError(place.damage) from None
        raise


class Catalog:
    """Finds studies by name, and keeps the last few open. One that is slow holds up only those who want it.

    A change that is given the study's `id` is safe to repeat, and never falls on another that has taken the name.
    """

    def __init__(self, place: str | os.PathLike[str]) -> None:
        self.site = open_site(os.fspath(place))
        self._lock, self._moving = threading.Lock(), threading.Lock()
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

    def place(self, name: str, id: str | None = None) -> Place:
        """Return where a study is now."""
        if (place := self.site.place(name)) is None:
            self._close([name])
            raise NoStudyError(f"There is no study called {quote(name)}. {self._whereabouts(name)}")
        if id not in (None, place.id):
            raise ConflictError(f"Another study has taken the name {quote(name)}. Look again. Nothing was changed.")
        return place

    def _whereabouts(self, name: str) -> str:
        places = self.site.places().items()
        fates = [f"is now called {quote(other)}" for other, place in places if name in place.former_names]
        fates += ["is in the bin"] * any(removed.name == name for removed in self.site.removed())
        if not fates:
            return "It may have been renamed or removed."
        return f"One of that name {', and another '.join(fates)}. Find it in the list of studies."

    def rename(self, name: str, new_name: str, id: str | None = None) -> str:
        """Give a study another name, and return that as it is listed."""
        with self._moving:
            if id and (place := self.site.place(new_name)) and place.id == id:
                return self._name_with(id) or new_name
            return self.site.rename(self._released(name, id), new_name)

    def archive(self, name: str, id: str | None = None, *, archived: bool) -> None:
        """Put a study away, or bring it back."""
        with self._moving:
            self.site.archive(self.place(name, id), archived=archived)

    def remove(self, name: str, id: str | None = None) -> Removed:
        """Move a study to the bin."""
        with self._moving:
            return self._binned(id) or self.site.remove(self._released(name, id))

    def restore(self, id: str, name: str | None = None) -> str:
        """Take a study out of the bin, and return its name."""
        with self._moving:
            if removed := self._binned(id):
                return self.site.restore(removed, name)
            if (restored := self._name_with(id)) is None:
                raise NoStudyError(f"The bin has no study with the id {quote(id)}. Look at what it holds now.")
            return restored

    def _binned(self, id: str | None) -> Removed | None:
        return next((removed for removed in self.site.removed() if removed.id == id), None)

    def _name_with(self, id: str) -> str | None:
        return next((name for name, place in self.places().items() if place.id == id), None)

    def _released(self, name: str, id: str | None) -> Place:
        """Return a study's place, and let go of its file. A request under way is refused if it writes too late."""
        place = self.place(name, id)
        self._close([name])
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
                    slot.opened = Opened(_open(place), place)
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
