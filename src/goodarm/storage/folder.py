"""The studies in a folder. A name is looked up in the folder's listing, so none can lead out of it."""

import hashlib
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from goodarm.errors import StorageError
from goodarm.storage.bin import Bin
from goodarm.storage.file_names import SUFFIX, composed, file_for, folded, name_of
from goodarm.storage.moving import SIDE_FILES, move, taken
from goodarm.storage.notes import Note, drop_stale_notes, read_note, write_note
from goodarm.storage.signs import Signs, signs_of
from goodarm.storage.site import ConflictError, Place, Removed, Site
from goodarm.wording import quote

_AS_FILE = "sqlite:///"  # so that no file's name is taken for a mistyped URL
_AGAIN = "~"  # follows a name that another file has a better right to
_MEND = "Put a backup in its place, or remove it."
_HEADLESS = f"is damaged: its first page is lost, and the rest cannot be read without it. {_MEND}"
_DAMAGE = {
    "nothing": f"is damaged: it is empty, so its study was cut to nothing or never began. {_MEND}",
    "remains": _HEADLESS,
    "anything": _HEADLESS,
}


class Folder(Site):
    """A study is known by what its file holds, or held when it was last seen, and is named after that file."""

    kind = "folder"

    def __init__(self, path: str) -> None:
        self._path = Path(os.path.realpath(os.path.expanduser(path)))
        self._bin = Bin(self._path)
        self._noting = threading.Lock()  # so that no file is seen apart from its note

    def places(self) -> dict[str, Place]:
        with self._noting:
            drop_stale_notes(self._path)
        return self._among(self._files())

    def place(self, name: str) -> Place | None:
        name = composed(name)
        rivals = (file for file in self._files() if name_of(file).rstrip(_AGAIN) == name.rstrip(_AGAIN))
        return self._among(rivals).get(name)

    def _files(self) -> list[str]:
        try:
            return os.listdir(self._path)
        except OSError as error:
            raise StorageError(
                f"The folder {quote(str(self._path))} cannot be read: {error.strerror}. Check that it is still there."
            ) from None

    def _among(self, files: Iterable[str]) -> dict[str, Place]:
        places: dict[str, Place] = {}
        for file in sorted(files, key=lambda file: (not file.endswith(SUFFIX), len(file), file)):
            with self._noting, suppress(FileNotFoundError):
                if place := self._place_at(self._path / file):
                    name = name_of(file)
                    while name in places:
                        name += _AGAIN
                    places[name] = place
        return places

    def _place_at(self, path: Path) -> Place | None:
        """Return a study's place, and take note of it. Return None for anyone else's file."""
        if (status := self._status(path)) is None:
            return None
        signs, note = _remembered_signs(path, status), read_note(path)
        if signs.holds == "study":
            if signs.birth is not None and (note is None or note.birth != signs.birth):
                note = note._replace(birth=signs.birth) if note and note.birth is None else Note(signs.birth)
                with suppress(OSError):  # a folder that is read-only is served all the same
                    write_note(path, note)
        else:
            is_ours = note is not None or (signs.holds != "anything" and path.name.endswith(SUFFIX))
            is_starting = os.path.exists(f"{path}-new")
            if signs.holds == "another database" or is_starting or not is_ours:
                return None
        note = note or Note()
        id = hashlib.sha256(f"{path.lstat().st_ino} {signs.birth or note.birth}".encode()).hexdigest()[:16]
        damage = _DAMAGE.get(signs.holds)
        damage = damage and f"The file {quote(path.name)} {damage}"
        return Place(f"{_AS_FILE}{path}", signs.birth, id, note.archived, note.former_names, damage)

    def _status(self, path: Path) -> tuple[int, ...] | None:
        """Return what the file system notes of a plain file within the folder, and None for anything else."""
        with suppress(OSError):
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(self._path):
                return None
            if stat.S_ISREG((status := path.stat()).st_mode):
                return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return None

    def stamp(self, place: Place) -> object:
        status = self._status(path := _path_of(place))
        return status, status and signs_of(path)  # two writes can fall within one tick of a file system's clock

    def new_storage(self, name: str) -> str:
        wanted, files = file_for(name), self._files()
        for file in files:
            # Case is folded everywhere, so that the folder can be copied to a system that folds it.
            is_starting = file == wanted and f"{file}-new" in files and self._status(self._path / file)
            if folded(file) == folded(wanted) and not is_starting:
                raise taken(file)
        return f"{_AS_FILE}{self._path / wanted}"

    def rename(self, place: Place, name: str) -> str:
        source = _path_of(place)
        target = self._free(file_for(name), source)
        if target != source:
            self._move(source, target)
        return name_of(target.name)

    def archive(self, place: Place, *, archived: bool) -> None:
        path = _path_of(place)
        with self._noting, self._writing():
            write_note(path, (read_note(path) or Note())._replace(archived=archived))

    def remove(self, place: Place) -> Removed:
        source = _path_of(place)
        removed, target = self._bin.room_for(source.name, str(place.id))
        with self._noting, self._writing():
            target.parent.mkdir(parents=True)
        try:
            self._move(source, target)
        finally:
            _drop_if_empty(target.parent)
        return removed

    def removed(self) -> list[Removed]:
        return list(self._bin.files())

    def restore(self, removed: Removed, name: str | None) -> str:
        if (source := self._bin.files().get(removed)) is None:
            raise ConflictError(f"{quote(removed.name)} has just left the bin. Look for it among the studies.")
        target = self._free(source.name if name in (None, removed.name) else file_for(str(name)), source)
        self._move(source, target)
        _drop_if_empty(source.parent)
        return name_of(target.name)

    def _free(self, wanted: str, source: Path) -> Path:
        """Return the path of that name, unless a study or a file other than the source has it in any case."""
        for name, place in self.places().items():
            if folded(name) == folded(name_of(wanted)) and _path_of(place) != source:
                raise ConflictError(f"There is already a study called {quote(name)}. Choose another name.")
        own = [f"{source}{side}" for side in ("", *SIDE_FILES)]
        needed = [folded(wanted + side) for side in ("", "-new", *SIDE_FILES)]
        for file in self._files():
            if folded(file) in needed and str(self._path / file) not in own:
                raise taken(file)
        return self._path / wanted

    def _move(self, source: Path, target: Path) -> None:
        for path in (self._path / file for file in self._files()):
            if path.is_symlink() and path != source and _leads_through(path, source):
                raise ConflictError(
                    f"{quote(path.name)} is a symbolic link to {quote(source.name)}, and would be left dangling. "
                    "Remove the link first. Nothing was changed."
                )
        move(source, target, self._carrying_note(source, target))

    @contextmanager
    def _carrying_note(self, source: Path, target: Path) -> Iterator[None]:
        with self._noting:
            note, old, new = read_note(source) or Note(), name_of(source.name), name_of(target.name)
            names = tuple(name for name in dict.fromkeys([*note.former_names, old]) if name != new)
            yield
            with suppress(OSError):  # the study has moved, and the answer must say so
                write_note(target, note._replace(former_names=names))
            drop_stale_notes(source.parent)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"The folder {quote(str(self._path))} cannot be written: {error.strerror}. Check that it is writable "
                "and its disk has room. Nothing was changed."
            ) from None


def _path_of(place: Place) -> Path:
    return Path(place.storage.removeprefix(_AS_FILE))


def _leads_through(link: Path, file: Path) -> bool:
    """Say whether a link points straight at a file, or by way of other links ends there."""
    return file in (Path(os.path.normpath(link.parent / link.readlink())), Path(os.path.realpath(link)))


def _drop_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@lru_cache(maxsize=20_000)
def _remembered_signs(path: Path, _status: object) -> Signs:
    return signs_of(path)
