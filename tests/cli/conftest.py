import json
import shlex
from dataclasses import dataclass

import pytest

from goodarm.cli import main


@dataclass
class Printed:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one line on standard error."""
        (line,) = self.err.splitlines()
        assert line.startswith("Error: ")
        return line


@pytest.fixture
def goodarm(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: Printed(main(shlex.split(line)), *capsys.readouterr())
