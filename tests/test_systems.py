"""What differs between systems, through real processes. It needs neither a shell nor fork, so it runs on Windows."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.cli.output import Status
from goodarm.runners.process import run_process
from goodarm.runners.retries import CannotRunError
from goodarm.storage import sql

WINDOWS = sys.platform == "win32"
on_windows = pytest.mark.skipif(not WINDOWS, reason="This is Windows' own.")
SETTINGS = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "stopping": "none", "budget": 4}
RUN = "run --arms a,b --above 0.5 --binary --stopping none --budget 4 --study study.db --resume --json".split()  # noqa: SIM905

# It starts a grandchild, which lives as long as its connection to the test. An heir's trial ends at once.
HANG = """
import os, subprocess, sys
if "HEIR" in os.environ:
    sys.exit(print(0))
code = f"import socket; socket.create_connection(('127.0.0.1', {sys.argv[1]})).recv(1)"
subprocess.run([sys.executable, "-c", code])
"""

# Windows cannot send a signal to one process of a console, so this command raises it once a file appears.
QUIT = signal.SIGBREAK if WINDOWS else signal.SIGQUIT
STOPPABLE = f"""
import os, signal, sys, threading, time
from goodarm.cli import main
def interrupt():
    while not os.path.exists("stop"):
        time.sleep(0.05)
    signal.raise_signal({int(QUIT)})
threading.Thread(target=interrupt, daemon=True).start()
sys.exit(main())
"""

COPYING_SEARCH = """
import goodarm as ga, shutil, time
def evaluate(trial):
    shutil.copytree("lab", "backup")
    print(flush=True)
    time.sleep(600)
settings = dict(goal=ga.Above(0.5), outcome=ga.Binary(), stopping="none", budget=4)
ga.find(evaluate, ["a", "b"], storage="lab/study.db", **settings)
"""


@pytest.fixture
def start(tmp_path):
    """Return a function that starts Python in the test's folder."""
    with ExitStack() as stack:

        def started(*words, **environment):
            process = subprocess.Popen(
                [sys.executable, *words],
                cwd=tmp_path,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def hang(listener):
    return [sys.executable, "-c", HANG, str(listener.getsockname()[1])]


def has_ended(connection):
    with connection:
        connection.settimeout(30)
        try:
            return connection.recv(1) == b""
        except ConnectionError:
            return True


def test_a_commands_words_arrive_as_they_are_and_its_last_lines_come_back():
    words = ['a "b" & c', "%PATH% $HOME", "Ω\\", "", "*"]
    code = "import json, sys; print('1\\n' * 10**5); print(json.dumps(sys.argv[1:])); sys.exit('no licence')"
    finished = run_process([sys.executable, "-c", code, *words], lambda _: False)
    assert (json.loads(finished.output), finished.error, finished.status) == (words, "no licence", 1)


def test_a_stopped_command_leaves_no_process(listener):
    connections = []
    finished = run_process(hang(listener), lambda _: not connections.append(listener.accept()[0]))
    assert finished.stopped
    assert has_ended(connections[0])


def test_a_missing_program_cannot_run():
    with pytest.raises(CannotRunError, match="Check its path"):
        run_process(["no-such-program-here"], lambda _: False)


def test_two_writers_take_turns_and_leave_one_file(tmp_path, start):
    with ga.Study(["a", "b"], storage=tmp_path / "Ω #%.db", **SETTINGS | {"budget": 1000}) as study:
        study.tell(study.ask(), 1)
        code = "import goodarm; s = goodarm.Study.open('Ω #%.db')\nfor _ in range(40): s.tell(s.ask(), 1)"
        other, mine = start("-c", code), 1
        while other.poll() is None and mine < 900:
            study.tell(study.ask(), 0)
            mine += 1
            time.sleep(0.05)
        assert other.wait(60) == 0
        assert study.result().trials == mine + 40
    assert os.listdir(tmp_path) == ["Ω #%.db"]


def test_a_runs_trial_is_taken_over_only_once_it_is_killed(tmp_path, start, listener):
    doomed = start("-m", "goodarm", *RUN, "--", *hang(listener))
    connection, _ = listener.accept()
    with connection:
        assert ga.find(lambda _: 1, ["a", "b"], storage=tmp_path / "study.db", resume=True, **SETTINGS).pending == 1
        doomed.kill()
        doomed.wait()
        assert not WINDOWS or has_ended(connection)
    heir = start("-m", "goodarm", *RUN, "--", *hang(listener), HEIR="1")
    result = json.loads(heir.communicate(timeout=60)[0])
    assert (result["trials"], result["pending"]) == (4, 0)
    assert os.listdir(tmp_path) == ["study.db"]


def test_a_trial_that_copies_the_folder_stays_its_workers(tmp_path, start):
    (tmp_path / "lab").mkdir()
    assert start("-c", COPYING_SEARCH).stdout.readline()
    assert ga.find(lambda _: 1, ["a", "b"], storage=tmp_path / "lab/study.db", resume=True, **SETTINGS).pending == 1


def test_a_run_ends_its_trial_at_a_signal_and_says_what_it_knows(tmp_path, start, listener):
    run = start("-c", STOPPABLE, *RUN, "--", *hang(listener))
    connection, _ = listener.accept()
    (tmp_path / "stop").touch()
    assert has_ended(connection)
    assert json.loads(run.communicate(timeout=60)[0])["pending"] == 1
    assert run.returncode == 128 + QUIT


def test_a_run_ends_the_trials_that_time_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
    assert main([*RUN, "--timeout", "0.2", "--", *sleep]) == Status.FAILED
    assert "timed out after 0.2 s" in capsys.readouterr().err


def test_a_write_keeps_others_out_after_a_copy_and_is_undone_after_a_kill(tmp_path, start, monkeypatch):
    with ga.Study(["a"], storage=tmp_path / "study.db", **SETTINGS) as study:
        study.record("a", [1])
    size = (tmp_path / "study.db").stat().st_size
    code = """
import shutil, time
from goodarm.storage import open_log
log = open_log("study.db", create=False)
with log.writing():
    log._run("CREATE TABLE spilt AS SELECT zeroblob(5000000)")  # more than SQLite's cache holds
    shutil.copyfile("study.db", "copy.db")
    print(flush=True)
    time.sleep(600)
"""
    writer = start("-c", code)
    assert writer.stdout.readline()
    assert (tmp_path / "study.db").stat().st_size > size
    if sys.platform != "darwin":
        with monkeypatch.context() as patch, pytest.raises(ga.StorageError, match="locked by another"):  # noqa: PT012
            patch.setattr(sql, "PATIENCE", 0.1)
            ga.Study.open(tmp_path / "study.db")
    writer.kill()
    writer.wait()
    with ga.Study.open(tmp_path / "study.db") as study:
        assert study.result().trials == 1
    assert (tmp_path / "study.db").stat().st_size == size


@pytest.mark.slow
def test_serve_answers_and_stops_at_a_signal(tmp_path, start):
    ga.Study(["a", "b"], storage=tmp_path / "study.db", **SETTINGS).close()
    server = start("-c", STOPPABLE, "serve", "study.db", "--port", "0")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(server.stdout.readline().decode().strip(), timeout=60) as page:
        assert b"<html" in page.read()
    (tmp_path / "stop").touch()
    assert server.wait(60) == 128 + QUIT


def test_a_port_in_use_is_named(listener):
    from goodarm.web.server import listen

    with pytest.raises(ga.InputError, match="is in use"):
        listen(*listener.getsockname())


def test_a_code_page_that_lacks_a_name_does_not_cost_the_result(tmp_path, start):
    with ga.Study(["é", "試"], storage=tmp_path / "study.db", **SETTINGS) as study:
        study.record("試", [1])
    status = start("-m", "goodarm", "status", "study.db", PYTHONIOENCODING="cp1252")
    assert "\\u8a66" in status.communicate(timeout=60)[0].decode("cp1252")
    assert status.returncode == 0


@on_windows
@pytest.mark.parametrize("place", [r"\\localhost\lab\a.db", "//localhost/lab/a.db", r"\\?\UNC\localhost\lab\a.db"])
def test_a_network_share_gets_advice(place):
    with pytest.raises(ga.InputError, match=r"network share.*local disk"):
        ga.Study.open(place)


@on_windows
def test_a_long_paths_prefix_is_no_network_share(tmp_path):
    ga.Study(["a"], storage=rf"\\?\{tmp_path}\study.db", **SETTINGS).close()
    assert os.listdir(tmp_path) == ["study.db"]


@on_windows
def test_a_batch_file_gets_no_word_that_it_would_run(tmp_path):
    (script := tmp_path / "try.bat").write_text("@echo %1\n")
    assert run_process([str(script), "7"], lambda _: False).output == "7"
    with pytest.raises(CannotRunError, match="as code"):
        run_process([str(script), "a&echo 1"], lambda _: False)
