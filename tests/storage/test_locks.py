"""An SQLite study's locks outlast a copy of its folder, and end with their process."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import goodarm as ga
from goodarm.storage import open_log, sql
from tests.support.storage import FORK, SETTINGS, Child, new_study, play, posix_only, refused, told

WORKER = "0123456789abcdef"
SEARCH = {**SETTINGS, "stopping": "none", "budget": 3, "resume": True, "progress": False}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "lab").mkdir()
    new_study(path := tmp_path / "lab" / "study.db", stopping="none", budget=3).close()
    return path


def copy_folder(path):
    shutil.copytree(path.parent, path.parent.with_name("backup"), dirs_exist_ok=True)


def token(path, worker=WORKER):
    return path.with_name(f"{path.name}-worker-{worker}")


def is_dead(path):
    return Child(lambda: open_log(path, create=False).is_dead(WORKER)).result()


@contextmanager
def elsewhere(holding):
    """Have another process stay inside `holding()`, and kill it afterwards."""
    inside = FORK.Event()

    def hold():
        with holding():
            inside.set()
            time.sleep(120)

    child = Child(hold)
    try:
        assert inside.wait(30)
        yield
    finally:
        child.kill()


def test_a_trial_that_copies_the_folder_is_not_taken_over(path):
    def evaluate(trial):
        copy_folder(path)
        assert Child(lambda: ga.find(lambda _: 1, list("abc"), storage=path, **SEARCH).trials).result() == 2
        return 0

    ga.find(evaluate, list("abc"), storage=path, **SEARCH)
    assert told(path) == {1: 0, 2: 1, 3: 1}


def test_a_forked_child_that_leaves_the_workers_block_leaves_it_alive(path):
    working = open_log(path, create=False).working(WORKER)
    with working:
        Child(working.__exit__, None, None, None).result()
        assert not is_dead(path)
    assert is_dead(path)


def test_a_new_worker_removes_the_files_of_dead_ones_and_no_others(path):
    with elsewhere(lambda: open_log(path, create=False).working("d" * 16)):
        pass
    with elsewhere(lambda: open_log(path, create=False).working(WORKER)):
        token(path, "notes").touch()
        token(path, "e" * 16).write_text("not ours")
        ga.find(lambda _: 1, list("abc"), storage=path, **SEARCH)
        left = {file.name.rpartition("-")[2] for file in path.parent.glob("*-worker-*")}
    assert left == {WORKER, "notes", "e" * 16}


def test_a_worker_that_ends_removes_the_files_of_those_that_died_meanwhile(path):
    with open_log(path, create=False).working(WORKER):
        token(path, "d" * 16).touch()
    assert not list(path.parent.glob("*-worker-*"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the second lock.")
def test_a_copy_in_the_middle_of_a_write_lets_nobody_in(path, monkeypatch):
    monkeypatch.setattr(sql, "PATIENCE", 0.1)

    @contextmanager
    def writing():
        with open_log(path, create=False).writing():
            copy_folder(path)
            yield

    study = ga.Study.open(path)
    with elsewhere(writing):
        for use in (study.ask, study.result):
            with refused("locked by another program"):
                use()
    assert play(study, 1).result().trials == 1


@posix_only
def test_closing_one_study_leaves_anothers_write_locked_for_other_programs(path):
    before = len(os.listdir("/dev/fd"))
    reader, writer = ga.Study.open(path), open_log(path, create=False)
    with writer.writing():
        reader.close()
        code = f"import sqlite3; sqlite3.connect({str(path)!r}, timeout=0).execute('BEGIN EXCLUSIVE')"
        assert "locked" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    writer.close()
    assert len(os.listdir("/dev/fd")) <= before
