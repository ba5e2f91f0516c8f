import pytest

import goodarm as ga
from goodarm.outcomes.typed import read_typed
from goodarm.runners import command
from goodarm.runners.attempts import Raised
from goodarm.runners.retries import CannotRunError
from goodarm.settings import RunSettings

NORMAL = ga.Normal(1)


def run(words, *, arm="a", outcome=NORMAL, **settings):
    """Return a trial, and the command's outcome for it or its error."""
    trial = ga.Study([arm], goal=ga.Above(0), outcome=ga.Normal(1), seed=0).ask()
    with command.Command(words, outcome, RunSettings(**settings)).pool() as pool:
        value = pool.submit(trial).result(timeout=60)
    return trial, value.error if isinstance(value, Raised) else value


def shell(script, **settings):
    return run(["sh", "-c", script], **settings)[1]


def test_placeholders_are_filled_in_one_pass_and_other_braces_are_left(tmp_path):
    arm = "{seed} $HOME; \\1 *"
    script = 'printf "%s\\n" "$@" > "$0"; echo 1'
    words = ["sh", "-c", script, str(tmp_path / "words"), "{arm}", "{trial}-{index}-{seed}", '{"a": {x}} {}']
    trial, _ = run(words, arm=arm)
    expected = [arm, f"{trial.id}-{trial.index}-{trial.seed}", '{"a": {x}} {}']
    assert (tmp_path / "words").read_text().splitlines() == expected


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("echo 1; echo ' -2.5e1 '; echo; echo 3 >&2", -25),
        (r"printf '50%%\r7\r\n'", 7),
        (r"printf '\377\376\n4'", 4),
        ("yes 1 | head -c 20000000; yes | head -c 20000000 >&2; echo 5", 5),
        ("cat; echo 6", 6),
        ("sleep 600 & echo 8", 8),
        ("yes >&2 & echo 9", 9),
    ],
)
def test_the_last_line_printed_is_the_outcome(script, value):
    assert shell(script) == value


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("true", "printed nothing"),
        ("echo 1; echo done", '"done" as its last line'),
        ("printf x; head -c 200000 /dev/zero | tr '\\0' 0", "not a number"),
        ("echo 1; echo first >&2; echo 'no licence' >&2; exit 3", 'status 3, and .* "no licence"'),
        ("echo 1; kill -9 $$", "signal 9"),
    ],
)
def test_a_failure_names_its_cause(script, cause):
    with pytest.raises(ga.GoodarmError, match=cause):
        raise shell(script)


def test_exit_codes_are_a_pass_a_fail_or_a_failed_trial():
    assert shell("echo 0", exit_code=True) == 1
    assert shell("exit 1", exit_code=True) == 0
    assert "status 2" in str(shell("exit 2", exit_code=True))


@pytest.mark.parametrize(
    "script", ["trap 'exit 0' TERM; sleep 600 & wait", "trap '' TERM; sleep 600", "exec >&- 2>&-; sleep 600", "yes"]
)
def test_a_timeout_is_a_failure_whatever_the_command_does_about_it(script):
    assert "timed out" in str(shell(script, exit_code=True, timeout=0.2))


def test_a_file_that_is_not_executable_cannot_run(tmp_path):
    (tmp_path / "script").write_text("echo 1")
    assert isinstance(run([str(tmp_path / "script")])[1], CannotRunError)


def test_a_slow_trial_without_a_timeout_is_mentioned_once(monkeypatch):
    monkeypatch.setattr(command, "SLOW_SECONDS", 0.0)
    with pytest.warns(ga.GoodarmWarning, match="set timeout") as caught:
        assert shell("sleep 0.5; echo 1") == 1
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("word", "outcome", "value"),
    [
        ("pass", ga.Binary(), 1),
        ("No", ga.Binary(), 0),
        ("True", ga.Binary(), 1),
        ("1_0", NORMAL, 10),
        ("−2.5", NORMAL, -2.5),
    ],
)
def test_a_printed_result_reads_as_a_typed_one(word, outcome, value):
    assert run(["echo", word], outcome=outcome)[1] == read_typed(word, outcome) == value


def test_a_printed_true_is_a_score_of_one_only_where_scores_run_from_0_to_1():
    assert run(["echo", "True"], outcome=ga.Bounded(0, 1))[1] == 1
    assert "not a number" in str(run(["echo", "True"], outcome=ga.Bounded(0, 100))[1])
