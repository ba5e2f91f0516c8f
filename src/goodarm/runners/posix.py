"""A child process on Linux or macOS, in a process group of its own."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

assert sys.platform != "win32"


class ProcessGroup:
    """A running command and its descendants. Their output and their errors each go to a function or into a file."""

    def __init__(self, words: Sequence[str], *sinks: Callable[[bytes], None] | IO[bytes]) -> None:
        self._pipes = selectors.PollSelector()
        out, err = (subprocess.PIPE if callable(sink) else sink for sink in sinks)
        self.child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True)
        for pipe, sink in zip((self.child.stdout, self.child.stderr), sinks, strict=True):
            if pipe is not None:
                self._pipes.register(pipe, selectors.EVENT_READ, sink)

    def is_printing(self) -> bool:
        return bool(self._pipes.get_map())

    def read(self, seconds: float) -> None:
        """Wait up to that long for output, and pass it on."""
        for key, _ in self._pipes.select(seconds):
            if chunk := os.read(key.fd, 1 << 20):
                key.data(chunk)
            else:
                self._pipes.unregister(key.fileobj)

    def terminate(self) -> None:
        self._signal(signal.SIGTERM)

    def close(self) -> None:
        with self.child, self._pipes:
            self._signal(signal.SIGKILL)

    def _signal(self, number: signal.Signals) -> None:
        # macOS refuses a signal to a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.child.pid, number)
