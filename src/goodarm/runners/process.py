"""One child process, in a group of its own, of which nothing outlives the trial."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO

from goodarm.runners.retries import CannotRunError
from goodarm.wording import quote

if sys.platform == "win32":
    from goodarm.runners.windows import ProcessGroup

    _MEND = "Check its path. Put a script's interpreter before it, and give a batch file's .bat or .cmd."
else:
    from goodarm.runners.posix import ProcessGroup

    _MEND = "Check its path, that it is executable and, for a script, its #! line."

_TAIL_BYTES = 1 << 16
_MOST_ERROR_BYTES = 1 << 26  # in the file of a timed command, which is then emptied
_POLL_SECONDS = 0.05
# A filter such as `tee` may still be passing on the last line when the command exits.
_FLUSH_SECONDS = 0.25
_TERMINATE_SECONDS = 1.0


@dataclass(frozen=True)
class Finished:
    """A child's exit status (negative for a signal) and the last line that is not blank of each stream."""

    status: int
    output: str
    error: str
    stopped: bool


def run_process(words: Sequence[str], should_stop: Callable[[float], bool]) -> Finished:
    """Run a command until it exits, or until `should_stop(seconds so far)`, then end its whole group."""
    output, errors = _Tail(), _Tail()
    group = _started(words, output.add, errors.add)
    started, child, stopped = time.monotonic(), group.child, False
    with closing(group):
        while child.poll() is None and not (stopped := should_stop(time.monotonic() - started)):
            if group.is_printing():
                group.read(_POLL_SECONDS)
            else:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
        if stopped:
            group.terminate()
        deadline = time.monotonic() + (_TERMINATE_SECONDS if stopped else _FLUSH_SECONDS)
        while group.is_printing():
            # The clock is read first, so that a starved thread still makes a last read after the deadline.
            late = time.monotonic() > deadline
            group.read(_POLL_SECONDS)
            if late:
                break
    return Finished(child.returncode, output.last_line(), errors.last_line(), stopped)


def time_process(words: Sequence[str], should_stop: Callable[[float], bool]) -> tuple[Finished, float]:
    """Do as `run_process`, and also return the seconds from the command's start to its exit.

    Nothing reads the command's streams while it runs, and this thread sleeps until the system says that it has ended.
    """
    groups: list[ProcessGroup] = []
    ended, stopped, tail = threading.Event(), threading.Event(), _Tail()
    with open(os.devnull, "wb") as output, tempfile.TemporaryFile("a+b", buffering=0) as errors:

        def watch(since: float) -> None:
            while not ended.wait(_POLL_SECONDS):
                if groups and should_stop(time.monotonic() - since):
                    stopped.set()
                    groups[0].terminate()
                    if not ended.wait(_TERMINATE_SECONDS):
                        groups[0].child.kill()
                    return
                if os.fstat(errors.fileno()).st_size > _MOST_ERROR_BYTES:
                    errors.truncate(errors.seek(0))

        watcher = threading.Thread(target=watch, args=(time.monotonic(),), name="goodarm-watch", daemon=True)
        watcher.start()
        try:
            started = time.perf_counter()
            groups.append(_started(words, output, errors))
            status = groups[0].child.wait()
            seconds = time.perf_counter() - started
        finally:
            ended.set()
            watcher.join()
            for group in groups:
                group.close()
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - _TAIL_BYTES - 1))
        tail.add(errors.read(_TAIL_BYTES + 1))
    return Finished(status, "", tail.last_line(), stopped.is_set()), seconds


def _started(words: Sequence[str], *sinks: Callable[[bytes], None] | IO[bytes]) -> ProcessGroup:
    try:
        return ProcessGroup(words, *sinks)
    except (OSError, ValueError) as error:
        cause = str(error.strerror if isinstance(error, OSError) else error).rstrip(".")
        raise CannotRunError(f"The command {quote(words[0])} could not be started: {cause}. {_MEND}") from error


class _Tail:
    """The end of a stream, in bounded memory."""

    def __init__(self) -> None:
        self._data = b""
        self._cut = False

    def add(self, chunk: bytes) -> None:
        data = self._data + chunk
        self._cut = self._cut or len(data) > _TAIL_BYTES
        self._data = data[-_TAIL_BYTES:]

    def last_line(self) -> str:
        lines = self._data.rstrip().splitlines()
        if not lines:
            return ""
        line = lines[-1].decode(errors="replace").strip()
        # The end of an overlong line must not pass for a number.
        return f"…{line}" if self._cut and len(lines) == 1 else line
