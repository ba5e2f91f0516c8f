"""The files that scores depend on: what they hold, and whether they change during a search."""

import hashlib
import os
from collections.abc import Iterable, Iterator

from goodarm.errors import InputError
from goodarm.wording import quote

_LONGEST_PATH = 1024
# A cache or a study, and what SQLite and the workers put beside it.
_OWN_ENDINGS = ("-journal", "-claims", "-new", "-worker-")

Stamp = list[tuple[str, int, int, int]]


def is_file(text: str) -> bool:
    """Say whether a text names a regular file. A stream such as /dev/stdout is none, wherever it leads."""
    return len(text) <= _LONGEST_PATH and not text.startswith(("/dev/", "/proc/")) and os.path.isfile(text)


def near(path: str) -> str:
    """Return a path from the working folder if it lies within, so that each checkout has the same."""
    whole = os.path.abspath(path)
    return (whole + os.sep).removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/").removesuffix("/")


class Files:
    """Each file or folder is read once for a search. `own` are the files that the search itself writes."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self._own = {os.path.realpath(os.path.expanduser(path)) for path in own}
        self._beside = tuple(path + ending for path in self._own for ending in _OWN_ENDINGS)
        self._known: dict[str, tuple[Stamp, str]] = {}
        self.changed: set[str] = set()

    def digest(self, path: str) -> str:
        """Return a hash of what a file or a folder, given by its absolute path, held when it was first asked for."""
        if path not in self._known:
            try:
                self._known[path] = self._read(path)
            except OSError as error:
                cause = f"Scores depend on {quote(str(error.filename or path))}, which cannot be read"
                raise InputError(f"{cause}: {error.strerror}. Make it readable.") from None
        return self._known[path][1]

    def stamps(self, paths: Iterable[str]) -> list[Stamp] | None:
        """Return what differs after any write to these, or None if one has ceased to hold what it did."""
        stamps = []
        for path in paths:
            stamp, digest = self._known[path]
            try:
                if path not in self.changed and self._stamp(path) != stamp:
                    stamp, now = self._read(path)
                    self._known[path] = stamp, digest
                    if now != digest:
                        self.changed.add(path)
            except OSError:
                self.changed.add(path)
            if path in self.changed:
                return None
            stamps.append(stamp)
        return stamps

    def _read(self, path: str) -> tuple[Stamp, str]:
        stamp, whole = self._stamp(path), hashlib.sha256()
        for name, *_ in stamp:
            with open(name, "rb") as file:
                within = os.fsencode(name.removeprefix(path).replace(os.sep, "/"))
                whole.update(within + b"\0" + hashlib.file_digest(file, "sha256").digest())
        return stamp, whole.hexdigest()

    def _stamp(self, path: str) -> Stamp:
        found = ((name, os.stat(name)) for name in self._within(path, os.path.realpath(path), set()))
        return [(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in found]

    def _within(self, path: str, real: str, above: set[str]) -> Iterator[str]:
        if real in self._own or real in above or real.startswith(self._beside):
            return
        if os.path.isfile(path):
            yield path
        elif os.path.isdir(path):
            for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
                is_made = entry.name in (".git", "__pycache__") or os.path.exists(f"{entry.path}/CACHEDIR.TAG")
                if not is_made:
                    inner = os.path.realpath(entry) if entry.is_symlink() else os.path.join(real, entry.name)
                    yield from self._within(entry.path, inner, above | {real})
