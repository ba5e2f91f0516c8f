"""No process outlives `goodarm run`, however it ends."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

# The first three trials finish. Each later one starts a grandchild, notes both ids, and hangs, deaf to SIGTERM.
SCRIPT = """
for n in 1 2 3; do mkdir done$n 2>/dev/null && echo 1 && exit; done
trap '' TERM
sleep 120 &
echo $$ $! >> pids
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(pid):
    try:
        os.kill(pid, 0)
        # An orphan stays a zombie where nothing reaps it, as in many containers.
        with suppress(FileNotFoundError), open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except ProcessLookupError:
        return False
    return True


class Search:
    def __init__(self, folder):
        self.folder = folder
        self.process = None
        (folder / "pids").touch()

    def start(self, options, ending="wait"):
        line = f"-m goodarm run --arms a,b --above 0.5 --binary --json {options} -- sh -c"
        self.process = subprocess.Popen(
            [sys.executable, *line.split(), SCRIPT + ending, "{arm}"],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def pids(self):
        return [int(word) for word in (self.folder / "pids").read_text().split()]

    def finish(self):
        out, err = self.process.communicate(timeout=60)
        assert self.pids()
        assert eventually(lambda: not any(map(is_running, self.pids())))
        assert len(err.splitlines()) <= 1
        return self.process.returncode, json.loads(out)


@pytest.fixture
def search(tmp_path):
    search = Search(tmp_path)
    yield search
    search.process.kill()
    search.process.communicate()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "jobs", "status"),
    [(signal.SIGINT, 1, 130), (signal.SIGINT, 3, 130), (signal.SIGTERM, 2, 143), (signal.SIGHUP, 2, 129)],
)
def test_a_signal_prints_what_is_known_and_leaves_no_process(search, number, jobs, status):
    search.start(f"--jobs {jobs} --on-failure 0")
    assert eventually(lambda: len(search.pids()) == 2 * jobs)
    search.process.send_signal(number)
    time.sleep(0.1)
    search.process.send_signal(number)
    ended, result = search.finish()
    assert (ended, result["trials"], result["pending"], result["failed"]) == (status, 3, jobs, 0)


@pytest.mark.slow
def test_a_timeout_leaves_no_process(search):
    search.start("--timeout 2")
    status, result = search.finish()
    assert (status, result["trials"], result["failed"]) == (1, 3, 1)


def test_a_trial_that_finishes_leaves_no_process(search):
    search.start("--budget 4", ending="echo 1")
    status, result = search.finish()
    assert (status, result["trials"]) == (0, 4)
