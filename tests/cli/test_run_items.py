import os
import shlex
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import goodarm as ga

RUN = "run --arms a --above 0.5 --binary --seed 0"
LOG = """sh -c 'printf "%s|%s\\n" "$1" "$2" >> calls; echo 1' sh {item_id} {item}"""


@pytest.mark.parametrize(
    ("name", "content", "options", "call"),
    [
        ("set.txt", '\ufeff$(touch x); {arm}, "é"\r\n\r\n', "", '$(touch x); {arm}, "é"|$(touch x); {arm}, "é"'),
        ("set.txt", "a\tb", "", "a\\tb|a\tb"),
        ("set.jsonl", '{"id": 7, "q": [1]}\n', "", '0|{"id": 7, "q": [1]}'),
        ("set.jsonl", '{"id": 7, "q": [1]}\n', "--item-column id", '7|{"id": 7, "q": [1]}'),
        ("set.json", '[\n{"q": "é"}\n]', "", '0|{"q": "é"}'),
        ("set.csv", 'id,q\n007,"x, y"\n', "--item-column id", '007|{"id": "007", "q": "x, y"}'),
        ("set.csv", "question\nwhy\n", "", "0|why"),
        ("1", "unread", "", "0|0"),
    ],
)
def test_an_item_reaches_the_command_as_text(goodarm, name, content, options, call):
    Path(name).write_bytes(content.encode())
    printed = goodarm(f"{RUN} --items {name} --no-generalize {options} -- {LOG}")
    assert (printed.status, Path("calls").read_text()) == (0, call + "\n")
    assert "on this item" in " ".join(printed.out.split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--items twice.txt -- echo {item}", "row 3"),
        ("--items broken.jsonl -- echo {item}", "row 2 is not JSON"),
        ("--items absent.txt -- echo {item}", "absent.txt"),
        ("--items 0 -- echo {item}", "number of items"),
        ("--items 3 -- echo 1", "{item}"),
        ("--generalize -- echo 1", "--items"),
        ("--no-generalize -- echo 1", "--items"),
        ("--retry-timeouts -- echo 1", "--retries"),
    ],
)
def test_bad_input_stores_no_study(goodarm, options, cause):
    Path("twice.txt").write_text("x\ny\nx\n")
    Path("broken.jsonl").write_text("{}\n{\n")
    printed = goodarm(f"{RUN} --study s.db {options}")
    assert (printed.status, cause in printed.error, Path("s.db").exists()) == (2, True, False)


def test_a_new_study_hands_out_its_items(goodarm):
    Path("set.txt").write_text("x\ny\n")
    assert goodarm("new s.db --arms a --above 0.5 --binary --items set.txt --generalize").status == 0
    assert {trial["item"] for trial in goodarm("ask s.db -n 2 --json").json["trials"]} == {"x", "y"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "options", "status"),
    [("exit 9", "", 0), ("sleep 30", "--timeout 1", 1), ("sleep 30", "--timeout 1 --retry-timeouts", 0)],
)
def test_a_command_is_retried(goodarm, fault, options, status):
    fails_once = f"sh -c 'mkdir seen && {fault}; echo 1' {{item}}"
    assert goodarm(f"{RUN} --items 1 --retries 1 {options} -- {fails_once}").status == status


def test_after_a_kill_only_the_calls_in_flight_are_repeated(goodarm):
    Path("set.txt").write_text("".join(f"{number}\n" for number in range(40)))
    Path("call.sh").write_text(
        'echo "$1 $2" >> calls\nif [ "$3" = 25 ] && mkdir killed; then kill -9 $PPID; fi\necho $(( ($1 + $2) % 2 ))\n'
    )
    line = "run --arms 0,1 --near-best 0.001 --binary --items set.txt --jobs 4 --study s.db --resume --json"
    line += " --no-generalize -- sh call.sh {arm} {item} {trial}"
    package = os.pathsep.join([str(Path(ga.__file__).parents[1]), *sys.path])
    killed = subprocess.run(
        [sys.executable, "-m", "goodarm", *shlex.split(line)], env=os.environ | {"PYTHONPATH": package}, check=False
    )
    assert killed.returncode == -signal.SIGKILL
    with ga.Study.open("s.db") as study:
        in_flight = {f"{trial.arm} {trial.item_id}" for trial in study.pending()}
    result = goodarm(line).json
    calls = Counter(Path("calls").read_text().splitlines())
    repeated = {call for call, times in calls.items() if times > 1}
    assert (result["verdict"], result["pending"], result["trials"]) == ("found", 0, len(calls))
    assert repeated
    assert repeated <= in_flight
    assert len(in_flight) <= 4

    Path("set.txt").write_text("".join(f"{number}\n" for number in range(1, 41)))
    assert '"40" is new' in goodarm(line).error


@pytest.mark.parametrize(("goal", "status", "steers"), [("--near-best 0.1", 0, True), ("--beats 1", 3, False)])
def test_a_gate_that_the_current_arm_would_pass_is_pointed_to_beats(goodarm, goal, status, steers):
    line = f"run --arms 0,1 {goal} --binary --items 2 --no-generalize --check"
    printed = goodarm(f"{line} -- sh -c 'echo $0' {{arm}} {{item}}")
    assert (printed.status, "use --beats" in printed.err) == (status, steers)
