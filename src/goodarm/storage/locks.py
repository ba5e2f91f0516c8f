"""Locks on a file that last until they are released or their process dies.

SQLite's own are POSIX record locks, and a process loses all of those on a file when it closes any descriptor of it,
as it does in copying the file. These belong to one descriptor.
"""

import os
import struct
import sys
import threading
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    def _set(descriptor: int, byte: int, kind: str) -> None:
        os.lseek(descriptor, byte, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK if kind == "none" else msvcrt.LK_NBLCK, 1)

elif sys.platform == "linux":
    import fcntl

    _F_OFD_SETLK = 37  # a Python that was built for an old glibc lacks the name
    _KINDS = {"shared": fcntl.F_RDLCK, "exclusive": fcntl.F_WRLCK, "none": fcntl.F_UNLCK}

    def _set(descriptor: int, byte: int, kind: str) -> None:
        fcntl.fcntl(descriptor, _F_OFD_SETLK, struct.pack("hhqqi0q", _KINDS[kind], os.SEEK_SET, byte, 1, 0))

else:
    import fcntl

    _KINDS = {"shared": fcntl.LOCK_SH, "exclusive": fcntl.LOCK_EX, "none": fcntl.LOCK_UN}

    def _set(descriptor: int, byte: int, kind: str) -> None:
        fcntl.flock(descriptor, _KINDS[kind] | fcntl.LOCK_NB)


_mutex = threading.RLock()
_open: set["FileLock"] = set()
_closing: set["FileLock"] = set()


class FileLock:
    """A lock on one byte (on macOS, the whole file), which conflicts with SQLite's own. A fork does not get it."""

    def __init__(self, path: Path, byte: int, flags: int) -> None:
        self._byte, self.is_held = byte, False
        with _mutex:
            self._descriptor = os.open(path, flags, 0o644)
            status = os.fstat(self._descriptor)
            self._file = status.st_dev, status.st_ino
            _open.add(self)

    def acquire(self, *, shared: bool = False) -> bool:
        """Take the lock if it is free, and say whether it was. On Windows, no two can share it."""
        with _mutex:
            try:
                _set(self._descriptor, self._byte, "shared" if shared else "exclusive")
            except (BlockingIOError, PermissionError):
                return False
            self.is_held = True
            return True

    def is_on(self, path: Path) -> bool:
        """Say whether a path still leads to this lock's file."""
        try:
            status = path.stat()
        except OSError:
            return False
        return (status.st_dev, status.st_ino) == self._file

    def release(self) -> None:
        with _mutex:
            if self.is_held:
                _set(self._descriptor, self._byte, "none")
                self.is_held = False
            # Closing would cost another thread's transaction on the same file its SQLite locks, so it waits for that.
            for lock in list(_closing):
                if lock in _open and not any(other.is_held and other._file == lock._file for other in list(_open)):
                    lock._forget()

    def close(self) -> None:
        with _mutex:
            if self in _open:
                _closing.add(self)
                self.release()

    def _forget(self) -> None:
        _open.discard(self)
        _closing.discard(self)
        descriptor, self._descriptor, self.is_held = self._descriptor, -1, False
        os.close(descriptor)


def _leave_to_parent() -> None:
    """A forked child's copy of a descriptor would keep the lock after the parent's death."""
    try:
        while _open:
            _open.pop()._forget()
    finally:
        _mutex.release()


if sys.platform != "win32":
    os.register_at_fork(before=_mutex.acquire, after_in_parent=_mutex.release, after_in_child=_leave_to_parent)
