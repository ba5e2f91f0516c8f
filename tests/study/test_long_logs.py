"""A long log is read a page at a time, and no writer waits while another replays it."""

import threading

import pytest

import goodarm as ga
from goodarm.cli.app import main
from goodarm.storage.sql import SqlLog
from goodarm.study.log import journal, reading, replay
from tests.support.postgres import postgres_study, run_sql
from tests.support.storage import new_study, play, told, value_of


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path, monkeypatch):
    """A study of 30 results, which is long beside the pages and the gaps between snapshots."""
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 20)
    monkeypatch.setattr(reading, "PAGE", 8)
    if request.param == "sqlite":
        yield grown(tmp_path / "study.db")
    else:
        with postgres_study() as url:
            yield grown(url)


def grown(storage):
    with new_study(storage) as study, study._journal.together():
        play(study, 30)
    return storage


@pytest.fixture
def replays(monkeypatch):
    """For each replay from the log's start, whether its lock was held meanwhile."""
    seen, advance = [], replay.Replay.advance

    def noting(self, *stop, **how):
        if self.length == 1:
            seen.append(self.events.log._is_writing)
        return advance(self, *stop, **how)

    monkeypatch.setattr(replay.Replay, "advance", noting)
    return seen


def test_an_amendment_is_replayed_once_for_all_workers_and_never_under_the_lock(database, replays):
    amender, *workers = (ga.Study.open(database) for _ in range(4))
    amender.amend(1, 0.5)
    for worker in workers:
        play(worker, 1)
    assert replays == [False]
    run_sql(database, "DELETE FROM {snapshot}")
    assert all(worker.result().to_dict() == ga.Study.open(database).result().to_dict() for worker in workers)


def test_a_worker_that_must_replay_for_itself_does_so_without_the_lock(database, replays):
    worker = ga.Study.open(database)
    ga.Study.open(database).amend(1, 0.5)
    run_sql(database, "DELETE FROM {snapshot}")
    play(worker, 1)
    assert replays == [False, False]
    assert told(database)[1] == 0.5


@pytest.mark.parametrize("amends_too", [False, True])
def test_what_others_write_while_an_amendment_is_replayed_counts(database, monkeypatch, amends_too):
    amender, other, advance = ga.Study.open(database), ga.Study.open(database), replay.Replay.advance

    def meanwhile(self, *stop, **how):
        monkeypatch.setattr(replay.Replay, "advance", advance)
        writer = threading.Thread(target=lambda: (play(other, 6), amends_too and other.amend(2, 0.25)), daemon=True)
        writer.start()
        writer.join(60)
        assert not writer.is_alive()
        return advance(self, *stop, **how)

    monkeypatch.setattr(replay.Replay, "advance", meanwhile)
    amender.amend(1, 0.5)
    expected = {id_: value_of(id_) for id_ in range(1, 37)} | {1: 0.5} | ({2: 0.25} if amends_too else {})
    assert told(database) == expected
    run_sql(database, "DELETE FROM {snapshot}")
    assert amender.result().to_dict() == other.result().to_dict() == ga.Study.open(database).result().to_dict()


def test_status_saves_a_snapshot_so_that_only_the_first_one_replays(database, replays, capsys):
    run_sql(database, "UPDATE {snapshot} SET tag = 'of an earlier release'")
    assert main(["status", str(database)]) == 0
    first = capsys.readouterr().out
    assert main(["status", str(database)]) == 0
    assert (capsys.readouterr().out, len(replays)) == (first, 1)


def test_a_replay_holds_one_page_of_the_log_at_a_time(database, monkeypatch):
    run_sql(database, "DELETE FROM {snapshot}")
    sizes, run = [], SqlLog._run
    monkeypatch.setattr(SqlLog, "_run", lambda *arguments: sizes.append(len(rows := run(*arguments))) or rows)
    assert ga.Study.open(database).result().trials == 30
    assert max(sizes) == reading.PAGE + 1  # with the row before it
