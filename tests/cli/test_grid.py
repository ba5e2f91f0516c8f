"""Arms from --grid, and their fields in a command."""

import shlex
import sys
from pathlib import Path

import pytest

GRID = "--grid ligand=XPhos,SPhos --grid celsius=80,60 --above 0.5 --binary"
NOTE = shlex.join([sys.executable, "-c", "import sys; print(*sys.argv[1:], file=open('ran', 'a')); print(0)"])


def ran():
    return set(Path("ran").read_text().splitlines())


def test_new_takes_a_grid(goodarm):
    assert goodarm(f"new s.db {GRID}").status == 0
    document = goodarm("status s.db --json").json
    assert [arm["arm"] for arm in document["arms"]] == ["XPhos / 80", "XPhos / 60", "SPhos / 80", "SPhos / 60"]
    assert [level["level"] for level in document["factors"]["celsius"]] == [60, 80]


@pytest.mark.parametrize(("more", "cause"), [("--arms a,b", "--grid"), ("--grid base", "no factor")])
def test_a_slip_makes_no_study(goodarm, more, cause):
    assert cause in goodarm(f"new s.db {GRID} {more}").error
    assert not Path("s.db").exists()


def test_a_command_gets_the_factors_and_other_braces_stay(goodarm):
    printed = goodarm(f"run {GRID} --budget 4 --method uniform -- {NOTE} {{ligand}}@{{celsius}} {{other}}")
    assert ran() == {f"{ligand}@{celsius} {{other}}" for ligand in ("XPhos", "SPhos") for celsius in (60, 80)}
    assert "same thing" not in printed.err


def test_a_command_gets_a_files_columns_but_for_those_named_as_its_own(goodarm):
    Path("arms.csv").write_text("name,dose,trial\na,1,x\nb,,y\n")
    arms = "--arms-file arms.csv --arm-column name --above 0.5 --binary --method uniform"
    goodarm(f"run {arms} --budget 2 -- {NOTE} {{name}}:{{dose}} {{trial}}")
    assert {line.split()[0] for line in ran()} == {"a:1", "b:"}
    assert {line.split()[1] for line in ran()} == {"1", "2"}


def test_a_factor_that_the_command_lacks_or_cannot_have_is_named(goodarm):
    assert "neither {arm} nor {celsius}" in goodarm(f"run {GRID} --budget 1 -- {NOTE} {{ligand}}").err
    assert "another name" in goodarm(f"run {GRID} --grid seed=1,2 -- {NOTE} {{seed}}").error
