"""Files that are full, read-only, cut short, gone or someone else's."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.storage import open_log, sql
from tests.support.storage import SETTINGS, Child, new_study, play, posix_only, refused, told, value_of

OPENINGS = (ga.Study.open, new_study, lambda path: new_study(path, resume=True))
NOBODY = 65534


@pytest.fixture
def small_disk(tmp_path):
    """A path on a tmpfs of 512 kB, where one may be mounted."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("This user may not mount a small disk. The test with a limit on file size still runs.")
    yield tmp_path / "study.db"
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextmanager
def filled(path, spare=0):
    with pytest.raises(OSError, match="No space"):
        (filler := path.with_name("filler")).write_bytes(bytes(1 << 20))
    os.truncate(filler, filler.stat().st_size - spare)
    yield
    filler.unlink()


@contextmanager
def limited(path, spare):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + spare, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("spare", [0, 5000, 40_000])
@pytest.mark.parametrize(("place", "full"), [("small_disk", filled), ("sqlite", limited)])
def test_a_full_disk_changes_nothing_and_the_study_goes_on_once_there_is_room(request, place, full, spare):
    path = request.getfixturevalue(place)

    def run():
        study = play(new_study(path), 3)
        before = path.read_bytes()
        with full(path, spare):
            with refused("disk is full.*Nothing was changed"):
                study.record("a", [1 / 3] * 3000)
            assert study.result().trials == ga.Study.open(path).result().trials == 3
            assert path.read_bytes() == before
        play(study, 2)

    Child(run).result()
    assert told(path) == {id_: value_of(id_) for id_ in range(1, 6)}


@pytest.mark.parametrize("spare", [0, 5000])
@pytest.mark.parametrize("was_there", [False, True])
def test_a_start_on_a_full_disk_leaves_the_folder_as_it_was(tmp_path, spare, was_there):
    path = tmp_path / "study.db"
    (empty := path if was_there else tmp_path / "other").touch()

    def run():
        with limited(empty, spare), refused("disk is full"):
            new_study(path)

    Child(run).result()
    assert list(tmp_path.iterdir()) == [empty]


def test_a_failed_start_leaves_the_file_of_one_that_is_under_way(tmp_path):
    starting, failed = (open_log(tmp_path / "study.db", create=True) for _ in range(2))
    with starting.writing():
        failed.abandon()
        starting.append(0, {"kind": "study"})
    failed.abandon()
    assert failed.header()["kind"] == "study"


def test_a_search_names_the_result_that_a_full_disk_could_not_take(small_disk):
    disk, tried = filled(small_disk), []

    def evaluate(trial):
        tried.append(trial.id)
        if trial.id == 3:
            disk.__enter__()
        return 0.25

    with refused("disk is full") as error:
        ga.find(evaluate, list("abc"), storage=small_disk, **SETTINGS)
    disk.__exit__(None, None, None)
    # The file's last page has room for some more entries, and an ask may be the one that no longer fits.
    named = [int(id_) for id_ in re.findall(r"not stored yet: trial (\d+) gave 0\.25", str(error.value))]
    assert [*told(small_disk), *named] == tried


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o755), (0o444, 0o555), (0o644, 0o555)])
def test_a_read_only_study_gives_its_result_and_refuses_changes(file_mode, folder_mode):
    def run(folder):
        expected = play(new_study(folder / "warm-up.db"), 4).result().to_dict()  # loads what nobody may not read
        if os.geteuid() == 0:  # root may write anything
            os.chown(folder, NOBODY, NOBODY)
            os.setuid(NOBODY)
        play(new_study(path := folder / "study.db"), 4).close()
        before = path.read_bytes()
        path.chmod(file_mode)
        folder.chmod(folder_mode)
        for study in (ga.Study.open(path), new_study(path, resume=True)):
            with refused("writable"):
                study.ask()
            assert study.result().to_dict() == expected
        assert path.read_bytes() == before
        path.chmod(0o644)
        folder.chmod(0o755)
        assert study.ask().id == 5

    with tempfile.TemporaryDirectory() as folder:  # another user cannot enter pytest's own
        Child(run, Path(folder)).result()


def test_a_file_cut_short_anywhere_is_refused_and_left_as_it_is(sqlite):
    study = play(new_study(sqlite), 30)
    study.record("a", [1 / 3, 2 / 3] * 600)
    play(study, 2).close()
    whole = sqlite.read_bytes()
    for size in [1, 15, 99, *range(2048, len(whole), 2048), len(whole) - 1]:
        sqlite.write_bytes(whole[:size])
        for opening in OPENINGS:
            with refused("damaged"):
                opening(sqlite)
        assert sqlite.read_bytes() == whole[:size]


@pytest.mark.parametrize("lost", [1, 2000, 4096, 10**6])
def test_a_file_cut_short_while_it_is_open_takes_no_more(sqlite, lost):
    study = play(new_study(sqlite), 30)
    whole = sqlite.read_bytes()
    os.truncate(sqlite, len(whole[:-lost]))
    with refused("(?i)restore it"):
        study.ask()
    assert sqlite.read_bytes() == whole[:-lost]
    sqlite.write_bytes(whole)
    assert study.ask().id == 31


@pytest.mark.parametrize("kind", ["DELETE", "WAL", "text"])
def test_someone_elses_file_is_left_as_it_is(sqlite, kind):
    if kind == "text":
        sqlite.write_text("arm,yield\n" * 50)
    else:
        with closing(sqlite3.connect(sqlite)) as other:
            other.executescript(f"PRAGMA journal_mode = {kind}; CREATE TABLE trials (x); INSERT INTO trials VALUES (1)")
    before = sqlite.read_bytes()
    for opening in OPENINGS:
        with refused("Give another path"):
            opening(sqlite)
    assert (sqlite.read_bytes(), os.listdir(sqlite.parent)) == (before, [sqlite.name])


@posix_only
def test_a_deleted_file_is_noticed_and_the_study_goes_on_once_it_is_back(sqlite):
    study = play(new_study(sqlite), 3)
    backup = sqlite.read_bytes()
    sqlite.unlink()
    for use in (study.result, study.ask, study.ask):
        with refused("exist"):
            use()
    assert not sqlite.exists()
    sqlite.write_bytes(backup)
    play(study, 1)
    assert len(told(sqlite)) == 4


@pytest.mark.parametrize("replace", [pytest.param(os.replace, marks=posix_only), shutil.copyfile])
@pytest.mark.parametrize("by", ["another study", "an old backup"])
def test_a_replaced_file_is_noticed_and_left_as_it_is(sqlite, replace, by):
    study, other = play(new_study(sqlite), 1), sqlite.with_name("other.db")
    shutil.copyfile(sqlite, other) if by == "an old backup" else play(new_study(other), 9).close()
    play(study, 2)
    before = other.read_bytes()
    replace(other, sqlite)
    for use in (study.ask, study.ask, study.result):
        with refused("replaced"):
            use()
    assert sqlite.read_bytes() == before


def test_a_study_of_the_same_size_that_is_copied_over_the_file_takes_no_writes(sqlite):
    study = play(new_study(sqlite), 3)
    play(new_study(other := sqlite.with_name("other.db"), seed=1), 3).close()
    shutil.copyfile(other, sqlite)
    with refused("replaced"):
        study.ask()
    assert sqlite.read_bytes() == other.read_bytes()


@posix_only
def test_a_lock_is_waited_for_without_using_up_file_descriptors(sqlite, monkeypatch):
    new_study(sqlite).close()
    with closing(sqlite3.connect(sqlite, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with monkeypatch.context() as patch:
            patch.setattr(sql, "PATIENCE", 0.1)
            with refused("locked by another program"):
                ga.Study.open(sqlite).ask()
        before = len(os.listdir("/dev/fd"))
        threading.Timer(0.5, other.rollback).start()
        study = ga.Study.open(sqlite)
        assert study.ask().id == 1
        assert len(os.listdir("/dev/fd")) <= before + 3


@pytest.mark.parametrize("name", [pytest.param("a?mode=ro.db", marks=posix_only), "a b#%41.db", "run@lab.db", "Ω.db"])
def test_a_path_is_taken_as_it_is_written(tmp_path, name):
    play(new_study(tmp_path / name), 1).close()
    assert os.listdir(tmp_path) == [name]
