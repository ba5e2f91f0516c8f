"""`goodarm run --cache` and `goodarm cache`."""

import os
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for sh")

RUN = "run --above 0.5 --bounded 0 1 --stopping none --method uniform --budget 4 --cache ci/scores.db --json"
FILES = {
    "score.sh": "echo 0.5",
    "items.txt": "x\ny",
    "records.jsonl": '{"id": "x", "image": "cases/cx"}\n{"id": "y", "image": "cases/cy"}',
    **dict.fromkeys(["prompts/a-1.txt", "prompts/b-1.txt", "a b.txt", "pkg/mod.py"], "one"),
    **dict.fromkeys([f"cases/c{item}" for item in "xy01"], "one"),
    "results.csv": "arm,id,score\na,x,1\na,y,0\njudge,x,1\njudge,y,0\n",
}


@pytest.fixture
def paid(goodarm):
    """Run both arms on both items, and return how many calls that took."""
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)

    def run(command, options="", arms="--arms a,b", items="items.txt"):
        printed = goodarm(f"{RUN} {arms} --items {items} {options} -- {command}")
        assert printed.status == 0, printed.err
        return printed.json["trials"] - printed.json["cached"]

    return run


def edit(name):
    Path(name).write_text(Path(name).read_text() + " ")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "options", "changed", "calls"),
    [
        ("{arm} {item} {seed} {trial} {index}", "", "score.sh", 4),
        ("prompts/{arm}-1.txt {item}", "", "prompts/a-1.txt", 2),
        ("--prompt=prompts/{arm}-1.txt {item}", "", "prompts/b-1.txt", 2),
        ("{arm} cases/c{item_id}", "", "cases/cx", 2),
        ("{arm} {item} cases", "", "cases/cx", 4),
        ("{arm} {item} 'a b.txt'", "", "a b.txt", 4),
        ("{arm} {item} -m pkg.mod", "", "pkg/mod.py", 4),
        ("{arm} {item} pkg/mod.py::test", "", "pkg/mod.py", 4),
        ("{arm} {item} -fpkg/mod.py", "", "pkg/mod.py", 4),
        ("{arm} {item}", "--depends prompts/{arm}-1.txt", "prompts/a-1.txt", 2),
        ("{arm} {item}", "--depends cases/c{item} --depends pkg", "cases/cy", 2),
        ("{arm} {item}", "--depends prompts", "prompts/a-1.txt", 4),
    ],
)
def test_a_changed_file_voids_just_the_scores_that_depend_on_it(paid, words, options, changed, calls):
    command = f"sh score.sh {words}"
    assert [paid(command, options), paid(command, options)] == [4, 0]
    edit(changed)
    assert paid(command, options) == calls


def test_a_script_for_the_shell_counts_what_it_reads_and_not_what_it_writes(paid):
    command = "sh -c 'echo {arm} {item} >> calls.log; sh score.sh'"
    assert [paid(command), paid(command)] == [4, 0]
    edit("score.sh")
    assert paid(command) == 4


def test_a_program_on_the_path_counts(paid, monkeypatch):
    Path("pkg/grade").write_text("#!/bin/sh\necho 0.5")
    Path("pkg/grade").chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("pkg"), prepend=os.pathsep)
    assert [paid("grade {arm} {item}"), paid("grade {arm} {item}")] == [4, 0]
    edit("pkg/grade")
    assert paid("grade {arm} {item}") == 4


def test_the_command_counts_as_it_is_filled_in(paid):
    assert paid("sh score.sh {heat} {item}", arms="--grid heat=1,2") == 4
    assert paid("sh score.sh {heat} {item}", arms="--grid heat=2,3") == 2
    assert paid("sh score.sh {heat} {item} -v", arms="--grid heat=2,3") == 4


def test_a_records_files_and_its_id_count(paid):
    assert paid("sh score.sh {arm} {item_id}", items="records.jsonl") == 4
    edit("cases/cx")
    assert paid("sh score.sh {arm} {item_id}", items="records.jsonl") == 2
    assert paid("sh score.sh {arm} {item_id}", "--item-column id", items="records.jsonl") == 4


def test_counted_items_need_a_file_and_a_dependency_must_exist(paid, goodarm):
    run = f"{RUN} --arms a,b --items 2"
    assert "name what holds them in --depends" in goodarm(f"{run} -- sh score.sh {{arm}} {{item}}").error
    assert paid("sh score.sh {arm} cases/c{item}", items="2") == 4
    assert paid("sh score.sh {arm} {item}", "--depends cases", items="2") == 4
    for lost in ("lost", "lost/{arm}", "lost/{item}"):
        assert '--depends names "lost' in goodarm(f"{run} --depends {lost} -- sh score.sh {{item}}").error


def test_a_table_fills_it_for_a_command_and_it_is_listed_and_pruned(paid, goodarm):
    fill, command = "cache fill ci/scores.db --from results.csv --item-column id", "sh score.sh {arm} {item}"
    assert "Give both" in goodarm(f"{fill} --items items.txt --arms a").error
    assert goodarm(f"{fill} --items records.jsonl --arms a -- {command}").out.startswith(
        "Kept 2 scores to serve, and 2"
    )
    assert paid(command, "--item-column id", items="records.jsonl") == 2
    listed = goodarm("cache list ci/scores.db --json").json["arms"]
    assert [(arm["arm"], arm["scores"], arm["key"] is None) for arm in listed] == [
        ("a", 2, False),
        ("b", 2, False),
        ("judge", 2, True),
    ]
    assert goodarm("cache prune ci/scores.db --arm a --item y --json").json == {"removed": 1}
    assert "--arm, --item or --older-than" in goodarm("cache prune ci/scores.db").error
    assert goodarm("cache prune ci/scores.db --older-than 0").out == "Removed 5 scores.\n"
    assert goodarm("cache list ci/scores.db").out == "The cache is empty.\n"


@pytest.mark.parametrize(
    ("file", "arms", "word", "mend"),
    [
        ("a.txt", "--arms a,b", "{arm}", "{arm}.txt"),
        ("prompts/b/system.md", "--arms a,b", "{arm}", "prompts/{arm}"),
        ("prompts/terse.v2.txt", "--grid style=terse.v2,long", "{style}", "prompts/{style}.txt"),
        ("cases/y.json", "--arms a,b", "{arm}", "cases/{item}.json"),
    ],
)
def test_a_name_that_may_stand_for_a_file_is_refused_until_the_files_are_named(paid, goodarm, file, arms, word, mend):
    command = f"sh score.sh {word} {{item}}"
    assert paid(command, arms=arms) == 4
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("one")
    assert mend in goodarm(f"{RUN} {arms} --items items.txt -- {command}").error
    assert paid(command, "--depends score.sh", arms=arms) == 0
    assert paid(command, f"--depends {file}", arms=arms) == 4


def test_a_namesake_that_the_command_names_needs_no_flag(paid):
    for name in ("prompts/a.txt", "prompts/b.txt"):
        Path(name).write_text("one")
    for command in ("sh score.sh {arm} {item} prompts", "sh -c 'sh score.sh {arm} {item} 2>> prompts/{arm}.txt'"):
        assert [paid(command), paid(command)] == [4, 0]


@pytest.mark.parametrize("changed", ["main", "grader.py", "pkg/mod.py", "pkg/deep/__init__.py", "src/app.py"])
def test_the_scripts_and_modules_behind_a_script_count(paid, changed):
    for name, text in {
        "score.sh": "echo 0.5 | tee -a calls.log\n: ./main",
        "main": "#!/usr/bin/env python3\nimport os, grader",
        "grader.py": "from pkg import mod",
        "pkg/mod.py": "from .deep import x",
        "pkg/deep/__init__.py": "import grader, app",
        "src/app.py": "",
        "other.py": "",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert paid(command := "sh score.sh {arm} {item}") == 4
    edit("other.py")
    assert paid(command) == 0
    edit(changed)
    assert paid(command) == 4


def test_the_modules_that_an_items_own_script_imports_count(paid):
    for name, text in {"cases/cx.py": "import helper", "cases/cy.py": "", "helper.py": ""}.items():
        Path(name).write_text(text)
    assert paid(command := "sh score.sh {arm} cases/c{item}.py") == 4
    edit("helper.py")
    assert paid(command) == 2
