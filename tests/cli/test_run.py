from pathlib import Path

import pytest

BINARY = "run --arms 0,1 --above 0.5 --binary --seed 0"


def test_the_verdict_goes_to_standard_output(goodarm):
    printed = goodarm(f"{BINARY} -- echo {{arm}}")
    assert (printed.status, printed.err) == (0, "")
    assert printed.out.startswith('Found: "1"')


def test_json_has_the_promised_keys(goodarm):
    document = goodarm(f"{BINARY} --json --jobs 3 -- echo {{arm}}").json
    keys = "verdict proven arm best_guess good bad gap next trials pending waiting failed contradicted arms"
    assert set(keys.split()) <= document.keys()
    assert (document["arm"], document["pending"]) == ("1", 0)


@pytest.mark.parametrize(
    ("options", "arm"),
    [
        ("--above -10 --bounded -25 0", "-1"),
        ("--below -10 --sigma 1,2", "-20"),
        ("--near-best 1 --sigma 1", "-1"),
        ("--near-best 1 --minimize --sigma 1", "-20"),
        ("--above -0.5 --tolerance 5 --label-all --sigma 1", "-1"),
    ],
)
def test_goals_and_outcomes_take_negative_numbers(goodarm, options, arm):
    assert goodarm(f"run --arms -1,-20 {options} --json -- echo {{arm}}").json["arm"] == arm


def test_arms_can_come_from_a_file(goodarm):
    Path("arms.csv").write_text("name,cost\n0,3\n1,4\n")
    line = "run --arms-file arms.csv --arm-column name --above 0.5 --binary --json -- echo {arm}"
    assert goodarm(line).json["arm"] == "1"


def test_exit_codes_can_be_the_outcome(goodarm):
    assert goodarm("run --arms true,false --above 0.5 --exit-code --json -- {arm}").json["arm"] == "true"


def test_the_commands_own_flags_are_left_to_it(goodarm):
    assert goodarm(f"{BINARY} --json sh -c 'echo $0' {{arm}} --budget 1").json["arm"] == "1"


@pytest.mark.parametrize(
    ("options", "status"),
    [("--arms 0,1", 0), ("--arms 0", 3), ("--arms 1 --budget 2", 4), ("--arms 0 --stopping heuristic", 4)],
)
def test_check_puts_the_verdict_in_the_exit_status(goodarm, options, status):
    line = f"run {options} --above 0.5 --sigma 1"
    assert goodarm(f"{line} --check -- echo {{arm}}").status == status
    assert goodarm(f"{line} -- echo {{arm}}").status == 0


@pytest.mark.parametrize(("policy", "failed", "warning"), [("skip", 1, "bias"), ("-1", 0, "counted as -1")])
def test_a_failure_can_be_skipped_or_counted(goodarm, policy, failed, warning):
    fails_once = "sh -c 'mkdir seen && exit 9; echo {arm}'"
    printed = goodarm(f"run --arms 1 --above 0 --bounded -1 1 --on-failure {policy} --json -- {fails_once}")
    assert (printed.status, printed.json["arm"], printed.json["failed"]) == (0, "1", failed)
    (line,) = printed.err.splitlines()
    assert warning in line


def test_a_command_that_ignores_the_arm_gets_a_warning(goodarm):
    assert "no {arm}" in goodarm(f"{BINARY} -- echo 1").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --above 0.5 --binary -- echo 1", "no arms"),
        ("run --arms a,a --above 0.5 --binary -- echo 1", '"a"'),
        ("run --arms-file nowhere.txt --above 0.5 --binary -- echo 1", "nowhere.txt"),
        ("run --arms a --binary -- echo 1", "no goal"),
        ("run --arms a --above 0.5 -- echo 1", "no outcome"),
        ("run --arms a --above 2 --binary -- echo 1", "threshold"),
        ("run --arms a --above nan --binary -- echo 1", "NaN"),
        ("run --arms a,b --near-best 0.1 --binary --method apgai -- echo 1", "apgai"),
        ("run --arms a,b --near-best 0.1 --tolerance 0 --binary -- echo 1", "--tolerance"),
        (f"{BINARY} --below 0 -- echo 1", "--above and --below"),
        (f"{BINARY} --minimize -- echo 1", "--minimize"),
        (f"{BINARY} --normal -- echo 1", "--binary and --normal"),
        (f"{BINARY} --confidence 0.9 --delta 0.1 -- echo 1", "delta"),
        (f"{BINARY} --stopping none -- echo 1", "budget"),
        (f"{BINARY} --timeout 0 -- echo 1", "--timeout"),
        (f"{BINARY} --jobs 0 -- echo 1", "--jobs"),
        (f"{BINARY} --on-failure 7 -- echo 1", "--on-failure"),
        ("run --arms a --above 0.5 --normal --exit-code -- true", "--exit-code"),
        (BINARY, "no command"),
        (f"{BINARY} -- ./missing", "./missing"),
        (f"{BINARY} --on-failure 0 -- ./missing", "./missing"),
        (f"{BINARY} --on-failure skip --jobs 3 -- ./missing", "./missing"),
    ],
)
def test_bad_input_is_one_line_and_status_2(goodarm, line, cause):
    printed = goodarm(line)
    assert (printed.status, printed.out) == (2, "")
    assert cause in printed.error


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("--timeout 0.1 -- sleep 600", "timed out"),
        ("-- sh -c 'echo no licence >&2; exit 3'", "no licence"),
        ("-- echo hello", "not a number"),
        ("-- echo nan", "NaN"),
        ("-- echo 2", "2"),
    ],
)
def test_a_failed_trial_is_one_line_and_status_1_with_what_is_known(goodarm, rest, cause):
    printed = goodarm(f"{BINARY} --json {rest}")
    assert (printed.status, printed.json["failed"]) == (1, 1)
    assert cause in printed.error.partition("failed")[2]
    assert "--on-failure" in printed.error


def test_a_command_that_goes_missing_midway_loses_no_result(goodarm):
    Path("once").write_text("#!/bin/sh\nrm once; echo 1\n")
    Path("once").chmod(0o755)
    printed = goodarm(f"{BINARY} --json -- ./once")
    assert (printed.status, printed.json["trials"]) == (2, 1)
