"""Which job is paying for which score just now.

A claim is a small file that names its job, in a folder beside the cache. Each job holds a lock on a file there, so
its claims die with its process. The cache's own lock orders all of this, and none of it need outlast a power cut.
"""

import os
import secrets
from contextlib import closing, suppress

from goodarm.errors import GoodarmError
from goodarm.storage.locks import FileLock
from goodarm.storage.scores import Key, ScoreFile

_JOB, _CLAIM = ".job", ".claim"


class Claims:
    """One job's. `take` and `release` must be called while the file is held for writing."""

    def __init__(self, file: ScoreFile) -> None:
        self._file, self._folder = file, file.path.with_name(f"{file.path.name}-claims")
        self._job = secrets.token_hex(8)
        self._life: FileLock | None = None

    def take(self, key: Key) -> bool:
        """Claim a score, unless another job that is alive has. Say whether it is now this job's."""
        if self._life is None:
            self._folder.mkdir(exist_ok=True)
            self._life = FileLock(self._folder / (self._job + _JOB), 0, os.O_RDWR | os.O_CREAT)
            self._life.acquire()
        if (job := self._holder("".join(key))) != self._job and self._is_alive(job):
            return False
        (self._folder / ("".join(key) + _CLAIM)).write_text(self._job, "ascii")
        return True

    def release(self, key: Key) -> None:
        if self._holder("".join(key)) == self._job:
            (self._folder / ("".join(key) + _CLAIM)).unlink()

    def _holder(self, name: str) -> str:
        try:
            return (self._folder / (name + _CLAIM)).read_text("ascii", "ignore")
        except FileNotFoundError:
            return ""

    def _is_alive(self, job: str) -> bool:
        if not job.isalnum():
            return False
        try:
            with closing(FileLock(self._folder / (job + _JOB), 0, os.O_RDONLY)) as life:
                return not life.acquire(shared=True)
        except FileNotFoundError:
            return False

    def close(self) -> None:
        """Give up all claims, and clear away those of dead jobs. The last job removes the folder."""
        if self._life is not None:
            self._life.close()
        with suppress(OSError, GoodarmError):
            if self._folder.exists():
                with self._file.writing():
                    for path in list(self._folder.iterdir()):
                        job = self._holder(path.stem) if path.suffix == _CLAIM else path.stem
                        if path.suffix in (_JOB, _CLAIM) and not self._is_alive(job):
                            path.unlink()
                    self._folder.rmdir()
