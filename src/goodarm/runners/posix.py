"""A child process on Linux or macOS, in a process group of its own."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

assert sys.platform != "win32"


class ProcessGroup:
    """A running command and its descendants. What they print is passed to `output` and `errors`."""

    def __init__(self, words: Sequence[str], output: Callable[[bytes], None], errors: Callable[[bytes], None]) -> None:
        self._pipes = selectors.PollSelector()
        self.child = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
        )
        for pipe, add in ((self.child.stdout, output), (self.child.stderr, errors)):
            assert pipe is not None
            self._pipes.register(pipe, selectors.EVENT_READ, add)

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
