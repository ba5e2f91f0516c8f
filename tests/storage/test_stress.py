"""The stress script, small: it passes on the product, and fails on one with faults put in."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "stress.py"
FAULTS = """
from goodarm.storage import Log
from goodarm.study.commands import Commands

def tell_wrongly(commands, results, tell=Commands.tell):
    tell(commands, [(trial, score.value / 2) for trial, score in results])
    for trial, score in results:
        commands.record(trial.arm, score.value)

Commands.tell = tell_wrongly
Log.is_dead = lambda log, worker: worker not in log._workers
"""


def stress(faults=""):
    """Return the exit status, and the counts by name."""
    program = f"{faults}\nimport runpy\nrunpy.run_path({str(SCRIPT)!r}, run_name='__main__')"
    options = ["--workers=4", "--kills=8", "--pause=0.01"]
    ended = subprocess.run([sys.executable, "-c", program, *options], capture_output=True, text=True, check=False)
    assert ended.stdout, ended.stderr
    return ended.returncode, {name: int(count) for count, name in re.findall(r"(\d+) ([a-z ]+),", ended.stdout)}


@pytest.mark.slow
def test_kills_and_amendments_lose_nothing():
    status, counts = stress()
    assert status == 0
    assert all(counts[name] for name in ("acknowledged", "run again", "amendments"))


@pytest.mark.slow
def test_the_check_finds_faults_that_are_put_in():
    status, counts = stress(FAULTS)
    assert status == 1
    assert all(counts[name] for name in ("lost", "miscounted", "from no run", "taken from the living"))
