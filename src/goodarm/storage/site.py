"""What a folder and a database have in common: each holds many logs, by name."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import NamedTuple

from goodarm.errors import InputError


class ConflictError(InputError):
    """A name is taken, or a study is in use."""


class Place(NamedTuple):
    """Where a study is. `birth`, if it is known, tells the study from another that takes its place."""

    storage: str
    birth: object = None
    id: str | None = None  # stays with the study when it is renamed, removed or restored
    archived: bool = False
    former_names: tuple[str, ...] = ()
    damage: str | None = None  # why nothing of it can be read, and what to do


class Removed(NamedTuple):
    """A study in the bin."""

    id: str
    name: str
    removed: datetime


class Site(ABC):
    """Finds studies without changing them. Threads may share one."""

    kind: str  # for messages
    default: str | None = None  # the name of the study that the site's own address stands for

    @abstractmethod
    def places(self) -> dict[str, Place]:
        """Return every study's place, by name."""

    def place(self, name: str) -> Place | None:
        """Return the place of the study with that name, if there is one."""
        return self.places().get(name)

    @abstractmethod
    def new_storage(self, name: str) -> str:
        """Return where to start a study, or refuse its name."""

    @abstractmethod
    def stamp(self, place: Place) -> object:
        """Return something that changes whenever the study does, and takes far less work than opening it."""

    @abstractmethod
    def rename(self, place: Place, name: str) -> str:
        """Give a study a name that is free, and return that as it will be listed."""

    @abstractmethod
    def archive(self, place: Place, *, archived: bool) -> None:
        """Mark a study as put away, or take that mark off. It stays where it is."""

    @abstractmethod
    def remove(self, place: Place) -> Removed:
        """Move a study to the bin."""

    @abstractmethod
    def removed(self) -> list[Removed]:
        """Return what is in the bin, the latest first."""

    @abstractmethod
    def restore(self, removed: Removed, name: str | None) -> str:
        """Take a study out of the bin, under its own name or another, and return that as it will be listed."""

    def close(self) -> None:  # noqa: B027
        """Let go of any connections."""
