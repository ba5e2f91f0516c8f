import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_demo_finds_a_setting_that_solves_puzzles():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["sh", "examples/demo.sh", "--seed", "0", "--jobs", "1"],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PATH": path},
        text=True,
        timeout=300,
    )
    # Run on their own, lower settings solve at most about 80% of the puzzles.
    assert printed.startswith(('Found: "noise=0.5"', 'Found: "noise=0.8"'))
