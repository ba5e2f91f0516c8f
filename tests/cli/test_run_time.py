"""`goodarm run --time`. The commands really run, and their times are made up unless the gap is beyond any load."""

import sys
from pathlib import Path

import pytest

from goodarm.runners import process, timing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh")
LOGGED = "-- sh -c 'echo $0 >> runs' {arm}"


@pytest.fixture
def clock(monkeypatch):
    """A run takes two seconds if its command has "slow" in it, and else one."""

    def made_up(words, should_stop):
        return process.time_process(words, should_stop)[0], 1.0 + ("slow" in " ".join(words))

    monkeypatch.setattr(timing, "time_process", made_up)


def runs():
    return Path("runs").read_text().split()


def test_the_time_covers_the_command_and_its_last_error_is_kept():
    script = "head -c 1000000 /dev/zero; seq 99999 >&2; sleep 0.05; exit 3"
    finished, seconds = process.time_process(["sh", "-c", script], lambda _: False)
    assert finished == process.Finished(3, "", "99999", stopped=False)
    assert seconds >= 0.05


def test_by_default_the_lowest_median_wins(goodarm, clock):
    result = goodarm("run --time --json --command 'echo slow' --command 'echo fast'").json
    assert (result["arm"], [arm["mean"] for arm in result["arms"]]) == ("echo fast", [2, 1])


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("--arms slow,fast --beats slow --by 10%", 0),
        ("--arms fast,slow --beats fast --by -2%", 3),
        ("--grid speed=fast,fast2 --beats fast --by -2%", 0),
        ("--arms fast --below 1.5", 0),
        ("--arms slow --below 1.5 --quantile 0.95", 3),
        ("--arms slow,fast --beats slow --bounded 0 2", 0),
        ("--arms slow,fast --beats slow --budget 4", 4),
    ],
)
def test_a_gate_s_status_follows_the_times(goodarm, clock, asked, status):
    assert goodarm(f"run --time --check {asked} -- true {{arm}}").status == status


def test_a_search_that_cannot_be_decided_ends(goodarm, monkeypatch):
    times = iter([1.0, 2.0] * 1000)
    monkeypatch.setattr(timing, "time_process", lambda *_: (process.Finished(0, "", "", stopped=False), next(times)))
    printed = goodarm("run --time --json --below 1.5 -- true")
    assert printed.json["verdict"] == "undecided"
    assert 999 <= printed.json["trials"] <= 1000
    assert "--budget" in printed.err


def test_warm_ups_never_count_and_are_repeated_on_resuming(goodarm, clock):
    line = "run --time --json --arms fast,slow --warmup 2 --study s.db --resume --budget {} "
    assert goodarm(line.format(4) + LOGGED).json["trials"] == len(runs()) - 4 == 4
    assert goodarm(line.format(8) + LOGGED).json["trials"] == len(runs()) - 8 == 8


def test_other_commands_cannot_resume_a_study(goodarm, clock):
    line = "run --time --arms a,b --budget 2 --study s.db --resume --command true --command "
    assert goodarm(line + "'echo 1'").status == 0
    assert "another command" in goodarm(line + "'echo 2'").error


def test_a_whole_command_s_text_stays_text(goodarm, clock):
    goodarm("""run --time --below 9 --budget 2 --command "touch '{arm}; $HOME' a#b" """)
    assert sorted(path.name for path in Path().iterdir()) == ["a#b", "{arm}; $HOME"]


def test_a_shell_reads_a_command_only_if_asked(goodarm, clock):
    line = "run --time --warmup 0 --budget 2 --command 'echo a >> runs' --command 'echo a >> runs'"
    assert "--shell sh" in goodarm(line).error
    assert "runs #2" in goodarm(line + " --shell sh").out
    assert runs() == ["a", "a"]


@pytest.mark.parametrize("warmup", [0, 1])
@pytest.mark.parametrize(
    ("script", "cause"),
    [("exit 7", "status 7"), ("kill -9 $$", "signal 9"), ("test -e once && exit 7; touch once", "status 7")],
)
def test_a_command_that_fails_stops_the_search_or_is_retired(goodarm, clock, script, cause, warmup):
    line = f"run --time --warmup {warmup} --shell sh --arms old,ok,bad --beats old --by -2% --label-all --check-all"
    line += f" --command ': slow' --command ': slow' --command 'echo oops >&2; {script}'"
    stopped = goodarm(line)
    assert (stopped.status, stopped.out) == (1, "")
    assert all(part in stopped.error for part in ('"bad" failed', cause, '"oops"', "--on-failure skip"))
    skipped = goodarm(line + " --on-failure skip --json")
    assert (skipped.status, skipped.json["good"], skipped.json["retired"]) == (3, ["ok"], ["bad"])


@pytest.mark.parametrize("asked", ["--arms bad,a", "--arms bad,a,b --beats bad", "--arms bad --below 9"])
def test_no_verdict_is_given_where_a_failure_leaves_nothing_to_ask(goodarm, clock, asked):
    printed = goodarm(f"run --time --on-failure skip {asked} -- test {{arm}} != bad")
    assert (printed.status, printed.out) == (1, "")


def test_a_run_that_outlasts_the_timeout_has_no_time(goodarm):
    assert "timed out after 0.05 s" in goodarm("run --time --below 999 --timeout 0.05 -- sleep 600").error
    assert "timed out" in goodarm("run --time --below 999 --timeout 1e-9 -- true").error


@pytest.mark.parametrize(
    "given",
    [
        "--cache c.db",
        "--exit-code",
        "--jobs 2",
        "--cluster local",
        "--retries 1",
        "--on-failure 0",
        "--items 5",
        "--blocks",
        "--method moss",
        "--normal",
        "--warmup -1",
    ],
)
def test_what_would_be_unfair_is_refused_before_anything_runs(goodarm, given):
    printed = goodarm(f"run --time --arms a,b {given} {LOGGED}")
    assert (printed.status, list(Path().iterdir())) == (2, [])
    assert given.split()[0] in printed.error


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("--time -- false", "--below"),
        ("--time --below 1 'sleep 1' 'sleep 2'", "--command"),
        ("--time --command true --command false --arms a", "Give 2 in --arms"),
        ("--time --command true --command ''", "empty"),
        ('--time --command true --command "echo \'a"', "Close it"),
        ("--time --command sleep 1", "in quotes"),
        ("--time --arms a,b --shell sh -- {arm}", "only with --command"),
        ("--arms a --above 0.5 --binary --warmup 1 -- true", "only with --time"),
    ],
)
def test_a_slip_is_told_its_mend(goodarm, line, mend):
    assert mend in goodarm(f"run {line}").error
