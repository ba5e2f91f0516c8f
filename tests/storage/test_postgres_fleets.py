"""Searches through a pooler, a restart and a cut link, and the ways to name a server."""

import logging
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext

import pytest

import goodarm as ga
from goodarm.storage import open_site
from goodarm.storage import postgres as postgres_log
from goodarm.storage.postgres_url import PostgresUrl
from goodarm.study import worker
from goodarm.study.files.salvage import salvaged
from goodarm.study.log import journal, snapshot
from tests.support.postgres import run_sql
from tests.support.servers import Server, pooled, servers_folder
from tests.support.storage import SETTINGS, Child, new_study, play, refused, told, value_of

SEARCH = {**SETTINGS, "stopping": "none", "resume": True, "progress": False}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(worker, "_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(worker, "_OUTAGE_SECONDS", 30)


@pytest.fixture(scope="module")
def server():
    with servers_folder() as folder:
        server = Server(folder)
        server.start()
        yield server
        server.stop()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def search(url, budget, evaluate=lambda trial: value_of(trial.id), **settings):
    """Run `find` to its end, and return the ids that it ran."""
    ran = []
    ga.find(
        lambda trial: ran.append(trial.id) or evaluate(trial),
        list("abc"),
        storage=url,
        budget=budget,
        **SEARCH | settings,
    )
    return ran


@contextmanager
def slow_search(url, budget, value):
    """Keep a search within its first trial until the block ends."""
    started, finish = threading.Event(), threading.Event()

    def slow(_):
        started.set()
        finish.wait(60)
        return value

    with ThreadPoolExecutor(1) as pool:
        ending = pool.submit(search, url, budget, slow)
        try:
            assert started.wait(30)
            yield
        finally:
            finish.set()
        assert len(ending.result()) == 1


def first_worker_is_dead(url):
    with ga.Study.open(url) as study:
        return study._journal.log.is_dead(study._journal.known().workers[0])


def test_through_a_pooler_a_live_workers_trial_is_left_alone(postgres):
    with pooled(postgres, 3) as url, slow_search(url, 15, 0):
        assert search(url, 15) == list(range(2, 16))
        holders = "SELECT backend_xmin FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory'"
        assert (None,) in run_sql(postgres, f"{holders} AND mode = 'ShareLock'")  # so vacuum is not held back
    assert told(postgres) == {1: 0} | {id_: value_of(id_) for id_ in range(2, 16)}


def test_through_a_pooler_a_killed_workers_trial_is_run_again(postgres):
    new_study(postgres, stopping="none", budget=3).close()
    with pooled(postgres, 3) as url, ga.Study.open(url) as study:
        doomed = Child(search, url, 3, lambda _: time.sleep(60))
        until(study.pending)
        doomed.kill()
        until(lambda: first_worker_is_dead(url))
        assert search(url, 3) == [1, 2, 3]


def test_a_search_that_would_take_a_poolers_last_connection_is_refused(postgres, monkeypatch):
    with pooled(postgres, 2) as url, slow_search(url, 1, 0):
        monkeypatch.setattr(postgres_log, "_POOL_WAIT", 0.2)
        with refused("Make its pool larger"):
            search(url, 1)
    assert told(postgres) == {1: 0}


@pytest.mark.parametrize(
    "setting",
    [
        "extra_float_digits = 0",
        "extra_float_digits = -15",
        "bytea_output = escape",
        "client_encoding = LATIN1",
        "standard_conforming_strings = off",
        "TimeZone = 'Asia/Kolkata'",
        "DateStyle = German",
        "default_transaction_isolation = serializable",
        "search_path = information_schema",
        "search_path = ''",
    ],
)
def test_through_a_pooler_a_study_is_the_same_whatever_its_sessions_are_set_to(postgres, setting, monkeypatch):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 5)
    arms = {"é": "\\", "日本": "'"}
    play(new_study(postgres, arms), 3).close()
    with pooled(postgres, 2, f"SET {setting}") as url:
        study = play(new_study(url, arms, resume=True), 3)
        study.amend(5, 0.1 + 0.2)
        assert zlib.decompress(study._journal.log.snapshot(snapshot.tag(), 0).data)
        assert ga.Study.open(url).result().to_dict() == study.result().to_dict()
        with closing(open_site(url.partition("?")[0])) as site:
            assert site.stamp(site.place(PostgresUrl(url).study))
        assert salvaged(url).lost == []
    assert told(postgres) == {id_: value_of(id_) for id_ in range(1, 7)} | {5: 0.1 + 0.2}


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "is_pooled"), [("immediate", False), ("fast", False), ("fast", True)])
def test_workers_outlast_a_restart_and_leave_each_others_trials_alone(server, mode, is_pooled, monkeypatch, caplog):
    url = f"{server.url}?study={mode}_{is_pooled:d}"

    def restarting(trial):
        if trial.id == 3:
            server.stop(mode)
            threading.Timer(0.1, server.start).start()
        return value_of(trial.id)

    monkeypatch.setattr("goodarm.runners.loop._SEARCH_SECONDS", 0)
    # The slow worker is late to take its lock again. But a pooler can hide the outage, and then the other waits.
    monkeypatch.setattr(postgres_log, "_HEARTBEAT", 0.05 if is_pooled else 60)
    monkeypatch.setattr(postgres_log, "_GRACE", 2 if is_pooled else 60)
    with pooled(url, 4) if is_pooled else nullcontext(url) as way, slow_search(way, 6, 0):
        assert search(way, 6, restarting) == [2, 3, 4, 5, 6]
    assert told(url) == {1: 0} | {id_: value_of(id_) for id_ in range(2, 7)}
    assert is_pooled or "waits up to 30 s" in caplog.text


def test_a_search_that_starts_just_after_a_restart_gives_the_others_time_to_come_back(server, monkeypatch):
    monkeypatch.setattr(postgres_log, "_GRACE", 2)
    monkeypatch.setattr(postgres_log, "_HEARTBEAT", 0.2)
    url = f"{server.url}?study=newcomer"
    with slow_search(url, 3, 0):
        server.stop()
        server.start()
        assert search(url, 3) == [2, 3]


@pytest.mark.parametrize(("statement", "stays_down"), [(b"INSERT", False), (b"COMMIT", False), (b"COMMIT", True)])
def test_a_search_that_loses_an_answer_runs_and_counts_each_trial_once(
    postgres, relay, statement, stays_down, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("goodarm"), "warning", lambda *_: setattr(relay, "is_up", True))

    def evaluate(trial):
        if trial.id in (2, 4):
            relay.loses_answer_to, relay.stays_down = statement, stays_down
        return value_of(trial.id)

    assert search(relay.url, 6, evaluate) == [1, 2, 3, 4, 5, 6]
    assert told(postgres) == {id_: value_of(id_) for id_ in range(1, 7)}


@pytest.mark.parametrize("retry_ends_first", [True, False])
def test_the_first_run_counts_if_a_worker_that_was_cut_off_is_taken_for_dead(postgres, relay, retry_ends_first):
    first, retry = slow_search(relay.url, 1, 0), slow_search(postgres, 1, 1)
    first.__enter__()
    relay.cut()
    until(lambda: first_worker_is_dead(postgres))
    retry.__enter__()
    relay.is_up = True
    for ending in (retry, first) if retry_ends_first else (first, retry):
        ending.__exit__(None, None, None)
    assert told(postgres) == {1: 0}


def test_an_sql_ascii_database_on_a_socket_in_a_list_of_hosts(server):
    url = f"postgresql://goodarm@{server.host}:1,{server.host}:5432/postgres?study=listed"
    play(new_study(url, arms=["é", "日本"]), 2)
    assert set(ga.Study.open(f"{server.url}?study=listed").export()["arm"]) == {"é", "日本"}


@pytest.mark.parametrize(
    ("url", "keywords", "shown"),
    [
        ("a:1,[::1]:2/d", {"host": "a,::1", "port": "1,2", "dbname": "d"}, "a:1,[::1]:2/d"),
        ("/d?host=a,b&port=1,2", {"host": "a,b", "port": "1,2", "dbname": "d"}, "a:1,b:2/d"),
        ("?host=/run/db&study=s", {"host": "/run/db"}, "%2Frun%2Fdb?study=s"),
        ("me@lab:p/?#%40%@a", {"user": "me@lab", "password": "p/?#@%", "host": "a"}, "me@lab@a"),
    ],
)
def test_what_a_url_means(url, keywords, shown):
    read = PostgresUrl(f"postgresql://{url}")
    assert (read.keywords, str(read)) == (keywords, f"postgresql://{shown}")
