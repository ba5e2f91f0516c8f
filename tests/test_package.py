"""The package as its users get it."""

import inspect
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import typer

import goodarm as ga
from goodarm.cli.app import app

ROOT = Path(__file__).parents[1]


def run(*command, **settings):
    return subprocess.run(command, check=True, capture_output=True, text=True, **settings).stdout


def test_the_public_names_are_these_and_each_is_documented():
    assert set(ga.__all__) == {
        *(
            "Above",
            "Below",
            "NearBest",
            "Binary",
            "Bounded",
            "Cache",
            "Normal",
            "Number",
            "Quantile",
            "Ratio",
            "methods",
            "theory",
        ),
        *("Study", "Trial", "Result", "find", "analyze", "Instance", "Simulation", "simulate", "Plan", "plan"),
        *("Beats", "Score", "afind", "find_with_inspect", "grid"),
        *("GoodarmError", "InputError", "BudgetError", "WaitError", "TrialError", "StorageError", "GoodarmWarning"),
    }
    things = [getattr(module, name) for module in (ga, ga.methods, ga.theory) for name in module.__all__]
    for kind in (ga.Study, ga.Result, ga.Instance, ga.Simulation, ga.Plan):
        names = {name for name in vars(kind) if not name.startswith("_")}
        fields = names & vars(kind).get("__dataclass_fields__", {}).keys()  # those with a default
        assert [name for name in fields if f"{name}:" not in kind.__doc__] == []
        things += [getattr(kind, name) for name in names - fields]
    assert [thing for thing in things if not inspect.getdoc(thing)] == []


def test_every_commands_help_has_an_example():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"goodarm {name}" in command.help.partition("Example")[2], name


def test_a_shell_completes_commands_and_flags():
    def completions(words):
        line = {"_GOODARM_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return run(sys.executable, "-m", "goodarm", env={**os.environ, **line}).split()

    assert completions("goodarm ana") == ["analyze"]
    assert completions("goodarm new --near") == ["--near-best"]


@pytest.mark.slow
def test_the_wheel_holds_every_file_and_runs_the_readmes_first_example(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    sources = [path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert {path.relative_to(ROOT / "src").as_posix() for path in sources} <= packed
    assert "goodarm/py.typed" in packed
    assert any(name.endswith("LICENSE") for name in packed)

    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = run(sys.executable, "-c", f"{example}\nprint(ga.__file__)", cwd=tmp_path, env=environment)
    assert printed.startswith("Found")
    assert str(tmp_path) in printed
