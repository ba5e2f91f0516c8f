import csv
import io
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from statistics import NormalDist

import pytest

import goodarm as ga

NORMAL = "new s.db --arms a,b --above 0 --sigma 1 --seed 0"
BINARY = "new s.db --arms a,b --above 0.5 --binary --seed 0"
COMMAND = [sys.executable, "-m", "goodarm"]


@pytest.fixture
def rows(goodarm):
    return lambda column: [row[column] for row in csv.DictReader(io.StringIO(goodarm("export s.db").out))]


def test_a_study_by_hand_reaches_its_verdict_and_says_so_once(goodarm):
    goodarm(BINARY)
    for _ in range(100):
        id_, arm = goodarm("ask s.db").out.split()
        if "Found" in (told := goodarm(f"tell s.db {id_} {'pass' if arm == 'b' else 'fail'}").out):
            break
    assert 'Found: "b" is above 0.5' in told
    assert goodarm("record s.db b yes").out == 'Recorded 1 result of "b".\n'
    assert goodarm("status s.db --check").status == 0
    assert "has its verdict" in goodarm("ask s.db").err


def test_the_commands_ask_what_python_asks_with_the_same_seed(goodarm):
    goodarm(NORMAL)
    twin = ga.Study(["a", "b"], goal=ga.Above(0), outcome=ga.Normal(1), seed=0)
    assert goodarm("ask s.db -n 5 --json").json == {"trials": [{"id": t.id, "arm": t.arm} for t in twin.ask_batch(5)]}
    twin.tell(1, 0.5)
    assert goodarm("tell s.db 1 0.5 --json").json == goodarm("status s.db --json").json == twin.result().to_dict()


def test_negative_numbers_are_values(goodarm, rows):
    goodarm(NORMAL)
    goodarm("ask s.db -n 2")
    for line in ("tell s.db 1 -1.5", "tell s.db --json 2 -7", "record s.db a -1 -2e-3 -.5", "amend s.db 2 -3E1"):
        assert goodarm(line).status == 0
    assert list(map(float, rows("value"))) == [-1.5, -30, -1, -0.002, -0.5]


def test_a_binary_study_takes_words(goodarm, rows):
    goodarm(BINARY)
    goodarm("record s.db a true FALSE Pass fail yes no")
    assert list(map(float, rows("value"))) == [1, 0] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tell s.db 2 --faild", "--failed"),
        ("record s.db a -1 --jsno", "--json"),
        ("record s.db a -1 -x", "No such option: -x"),
        ("record s.db a 1 -inf", "Result 2"),
        ("record s.db a 1 -1,5", '"-1,5"'),
        ("record s.db aa 1", 'Did you mean "a"'),
        ("tell s.db 2", "--cancel"),
        ("tell s.db 2 0 --failed", "together"),
        ("tell s.db 2 pass", "a number"),
        ("tell s.db 2 nan", "Nothing was recorded"),
        ("tell s.db 9 1", "no trial 9"),
        ("tell s.db 1 2", "amend"),
        ("amend s.db", "ID --drop"),
        ("amend s.db 1", "ID --drop"),
        ("amend s.db --drop --budget 9", "ID --drop"),
        ("amend s.db 1 2 --budget 9", "together"),
        ("amend s.db 2 1", "pending"),
        ("amend s.db --add-arm c", "--max-arms"),
        ("ask s.db -n 0", "batch"),
        ("export s.db --out s.db", "never overwritten"),
        (NORMAL, "already holds"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(goodarm, line, cause):
    for step in (NORMAL, "ask s.db -n 2", "tell s.db 1 1"):
        goodarm(step)
    before = Path("s.db").read_bytes()
    printed = goodarm(line)
    assert (printed.status, printed.out) == (2, "")
    assert cause in printed.error
    assert Path("s.db").read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "new s.db --arms a,b --above 0.5",
        "new s.db --arms a,b --above 0 --sigma 1,2,3",
        *(f"{BINARY} {slip}" for slip in ("--method nope", "--max-arms 1", "--budget 0", "--seed -1", "--stopping x")),
        *(
            f"run --study s.db --arms 0,1 --above 0.5 --binary {rest}"
            for rest in ("--jobs 0 -- echo", "--timeout 0 -- echo", "--on-failure x -- echo", "-- no-such-program", "")
        ),
        "run --resume --arms 0,1 --above 0.5 --binary -- echo {arm}",
        *("ask s.db", "tell s.db 1 1", "record s.db a 1", "amend s.db --budget 9", "status s.db", "export s.db"),
    ],
)
def test_a_bad_command_line_leaves_no_file(goodarm, line):
    assert goodarm(line).status == 2
    assert not os.listdir()


@pytest.mark.parametrize("line", ["ask s.db", "tell s.db 1 1", "status s.db", "export s.db", BINARY])
def test_a_storage_failure_exits_with_1(goodarm, line):
    Path("s.db").write_text("Not a database. " * 100)
    printed = goodarm(line)
    assert printed.status == 1
    assert "not a goodarm study" in printed.error


@pytest.mark.slow
@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@db/lab", f"postgresql://me:hunter2'\\@{'d' * 99}/x", "x://db/?password=hunter2"]
)
@pytest.mark.parametrize(
    "line",
    [
        *("{}", "ask s.db {}", "tell 1 {}", "tell s.db 1 {}", "record s.db {} 1", "ask s.db -n {}"),
        *("export s.db --out={}", "new t.db --arms-file {}", "run --arms a --above 0.5 --binary {}"),
    ],
)
def test_a_url_in_the_wrong_place_never_shows_its_password(goodarm, line, url):
    goodarm(NORMAL)
    printed = goodarm(line.format(f'"{url}"'))
    assert printed.status == 2
    assert printed.error
    assert "hunter2" not in printed.out + printed.err


def test_a_correction_withdraws_a_verdict(goodarm):
    goodarm(NORMAL)
    assert 'Found: "a"' in goodarm("record s.db a 50").out
    confirmation, news = goodarm("amend s.db 1 0.5").out.splitlines()
    assert confirmation == 'Trial 1, of "a", now has the result 0.5. It was 50.'
    assert news == 'The verdict for "a" is withdrawn.'
    assert goodarm("status s.db --check").status == 4
    assert goodarm("amend s.db 1 --drop --json").json["trials"] == 0


def test_a_new_arm_reopens_a_verdict_of_none(goodarm):
    for line in (f"{NORMAL} --max-arms 3", "record s.db a -50", "record s.db b -50"):
        goodarm(line)
    assert goodarm("status s.db --check").status == 3
    assert "no arm is good is withdrawn" in goodarm("amend s.db --add-arm c").out


def test_a_budget_is_refunded_by_cancelling_and_can_be_raised(goodarm, rows):
    goodarm(f"{NORMAL} --budget 2")
    assert "2 of the 5" in goodarm("ask s.db -n 5").err
    goodarm("tell s.db 1 --failed")
    assert "used up" in goodarm("ask s.db").error
    for line in ("tell s.db 2 --cancel", "amend s.db --budget 3", "ask s.db -n 5"):
        goodarm(line)
    assert rows("status") == ["failed", "cancelled", "pending", "pending"]


def test_a_confirmation_skips_the_slow_parts_of_a_result(goodarm, monkeypatch):
    goodarm(NORMAL)
    for part in ("_evidence", "outlines", "notes", "next", "gap"):
        monkeypatch.setattr(f"goodarm.study.workings.StudyWorkings.{part}", property(pytest.fail))
    assert goodarm("record s.db a 0.1").status == 0


def test_trials_that_could_not_be_printed_are_pending_in_the_status(goodarm):
    goodarm("new s.db --arms a --below 40 --tolerance 2 --bounded 0 100 --budget 9 --confidence 0.9")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        child = subprocess.run([*COMMAND, "ask", "s.db", "-n", "3"], stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert child.returncode == 1
    assert "goodarm status" in child.stderr
    shown = goodarm("status s.db").out
    for part in ('"a": 1, 2, 3\n', "below 40, tolerance 2", "from 0 to 100", "90% confidence", "budget 9"):
        assert part in shown


def test_run_resumes_only_when_told_to_and_with_the_same_settings(goodarm, rows):
    line = "run --study s.db --arms 0,1 --binary --json --above {} -- echo {{arm}}".format
    assert goodarm(line("0.5 --budget 3")).json["trials"] == 3
    first = rows("told_at")
    assert "--resume" in goodarm(line("0.5 --budget 99")).error
    assert "the goal" in goodarm(line("0.6 --budget 99 --resume")).error
    assert goodarm(line("0.5 --budget 99 --resume")).json["arm"] == "1"
    assert rows("told_at")[:3] == first


@pytest.mark.slow
def test_export_keeps_names_in_a_pipe_and_disarms_them_on_a_terminal(goodarm):
    name = "é\x1b[31m\x9b\r"
    ga.Study([name], goal=ga.Above(0), outcome=ga.Normal(1), storage="s.db").ask()
    piped = subprocess.check_output([*COMMAND, "export", "s.db"], env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert name.encode() in piped
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "export", "s.db"], stdout=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux says that the terminal is closed
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert rb"\x1b[31m\x9b\r" in shown
    assert b"\x1b" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["--above 0.5", "--near-best 0.3"])
@pytest.mark.parametrize("outcome", ["--binary", "--bounded 0 1", "--sigma 1", "--normal"])
def test_ask_and_tell_load_nothing_heavy_up_to_the_verdict(goodarm, goal, outcome):
    goodarm(f"new s.db --arms a,b {goal} {outcome} --seed 0")
    results = [0] * 200 + [1]
    if outcome == "--normal":
        results = [NormalDist(0, 0.5).inv_cdf(rank / 202) for rank in range(1, 202)]
    code = """if True:
        import sys
        from goodarm.cli import main
        lines = ["ask s.db", f"record s.db a {sys.argv[1]}", f"record s.db b {sys.argv[2]}"]
        lines += ["tell s.db 1 1", "ask s.db", "tell s.db 404 1 --json"]
        assert not any(main(line.split()) for line in lines)
        print({"scipy", "numba", "polars", "matplotlib"} & set(sys.modules))
    """
    low, high = " ".join(map(str, results)), " ".join(str(1 - result) for result in results)
    printed = subprocess.check_output([sys.executable, "-c", code, low, high], text=True)
    assert "Found" in printed
    assert printed.splitlines()[-1] == "set()"


def test_a_verdict_comes_with_its_cautions(goodarm):
    for line in ("new n.db --arms a --above 0.5 --binary", "ask n.db", "tell n.db 1 --failed"):
        goodarm(line)
    recorded = goodarm("record n.db a" + " 1 1 1 0" * 20)
    assert "Found" in recorded.out
    assert "Note: 1 trial gave no result" in recorded.err
    assert goodarm("status n.db").err == recorded.err


def test_the_change_that_withholds_a_verdict_says_why(goodarm):
    goodarm("new n.db --arms a --above 0 --normal")
    recorded = goodarm("record n.db a" + " 1 1 1 0" * 20)
    assert "not normal" in goodarm("status n.db").out
    assert "withheld" in recorded.out


def test_history_lists_each_change_and_amend_takes_one_back(goodarm, rows):
    goodarm(BINARY)
    goodarm("ask s.db -n 2")
    assert "spoiled" in goodarm("tell s.db 1 failed").error
    for line in ("tell s.db 1 spoiled", "tell s.db 2 pass", "amend s.db 1 --cancel"):
        assert goodarm(line).status == 0
    assert rows("status") == ["cancelled", "told"]
    assert "pending again" in goodarm("amend s.db --undo 2").out
    assert rows("status") == ["cancelled", "pending"]
    changes = goodarm("history s.db --json").json["changes"]
    assert [(change["kind"], change["results"]) for change in changes] == [
        ("tell", 0),
        ("tell", 1),
        ("amend", 1),
        ("undo", 0),
    ]
    assert ": 1 (undone)" in goodarm("history s.db").out.splitlines()[2]
