"""A database that goes away, and passwords that must never be shown."""

import time
import traceback
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

import goodarm as ga
from tests.support.storage import SETTINGS, new_study, play, refused, told


def shown(caught):
    return "".join(traceback.format_exception(caught.value)) + repr(caught.value)


def test_a_database_that_goes_away_changes_nothing_and_the_study_goes_on_once_it_is_back(postgres, relay):
    study = new_study(relay.url)
    trial = study.ask()
    relay.cut()
    for use in (lambda: study.tell(trial, 1), study.ask, study.result, lambda: ga.Study.open(relay.url)):
        with refused("127.0.0.1.*Check the server") as caught:
            use()
        assert sa.make_url(postgres).password not in shown(caught)
    assert told(postgres) == {}
    relay.is_up = True
    study.tell(trial, 1)
    assert (told(postgres), study.ask().id) == ({1: 1}, 2)


def test_a_connection_that_was_dropped_while_idle_is_replaced(postgres, relay):
    study = play(new_study(relay.url), 1)
    relay.cut()
    relay.is_up = True
    play(study, 1)
    assert len(told(postgres)) == 2


def test_a_connection_lost_before_the_commit_changes_nothing(relay):
    study = new_study(relay.url)
    relay.loses_answer_to = b"INSERT"
    with refused("Nothing was changed"):
        study.record("a", [0, 1])
    assert study.result().trials == 0


def test_a_commit_whose_answer_is_lost_is_found_to_be_stored(relay):
    relay.loses_answer_to = b"COMMIT"
    study = new_study(relay.url)
    assert relay.loses_answer_to is None
    relay.loses_answer_to = b"COMMIT"
    study.record("a", [0, 1])
    assert (relay.loses_answer_to, study.result().trials) == (None, 2)


def test_a_commit_that_never_arrives_is_found_not_to_be_stored(relay):
    study = new_study(relay.url)
    relay.loses = b"COMMIT"
    with refused("Nothing was changed"):
        study.record("a", [0, 1])
    assert study.result().trials == 0


def test_a_lost_answer_from_a_server_that_stays_away_is_unknown_and_says_how_to_find_out(postgres, relay):
    study = new_study(relay.url)
    relay.loses_answer_to, relay.stays_down = b"COMMIT", True
    with refused(r"may have been stored.*study\.changes") as caught:
        study.record("a", [0, 1])
    assert "Nothing was changed" not in str(caught.value)
    assert [change.results for change in ga.Study.open(postgres).changes()] == [2]


def test_a_search_names_the_result_in_hand_when_the_database_stays_away(postgres, relay, monkeypatch):
    monkeypatch.setattr("goodarm.study.worker._OUTAGE_SECONDS", 0.1)

    def evaluate(trial):
        if trial.id == 3:
            relay.cut()
        return 0.25

    with refused(r"not stored yet: trial 3 gave 0\.25"):
        ga.find(evaluate, list("abc"), storage=relay.url, **SETTINGS)
    assert told(postgres) == {1: 0.25, 2: 0.25}


def test_a_worker_shows_life_again_if_its_connection_drops_during_a_long_trial(postgres, relay):
    seen = []

    def evaluate(trial):
        log = ga.Study.open(postgres)._journal.log
        worker, deadline = log.entries(1, 1)[0]["worker"], time.monotonic() + 10
        relay.cut()
        for dead in (True, False):
            while log.is_dead(worker) != dead and time.monotonic() < deadline:
                time.sleep(0.01)
            seen.append(log.is_dead(worker))
            relay.is_up = True
        return 1

    assert ga.find(evaluate, ["a"], storage=relay.url, budget=1, **SETTINGS).trials == 1
    assert seen == [True, False]


def test_a_read_only_database_gives_its_result_and_refuses_changes(postgres):
    play(new_study(postgres), 2)
    study = ga.Study.open(f"{postgres}&options=-c%20default_transaction_read_only%3Don")
    with refused("read-only"):
        study.ask()
    assert (study.result().trials, study.result().pending) == (2, 0)


def test_neither_the_right_password_nor_a_wrong_one_is_shown(postgres):
    url, wrong = sa.make_url(postgres), "hunter2"
    study = new_study(postgres)
    assert url.password not in repr([study, vars(study), vars(study._journal.log)["name"], study.result()])
    with refused("already holds", ga.InputError) as caught:
        new_study(postgres)
    assert url.password not in shown(caught)
    with refused("authentication failed") as caught:
        ga.Study.open(url.set(password=wrong).render_as_string(hide_password=False))
    assert wrong not in shown(caught)


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@db.invalid/lab",
        " Postgres+psycopg2://me:hunter2@db.invalid/lab\n",
        "postgresql://me:hunter%402@db.invalid/lab",
        "postgresql://me:x/hunter#2?@db.invalid/lab",
        "postgresql://me:x@hunter2@db.invalid/lab",
        "postgresql://me:x@hunter/2@db.invalid/lab",
        "postgresql://me:x@hunter?2@db.invalid/lab",
        "postgresql://me:hunter2/lab",
        "postgresql://me:hunter2,db.invalid/lab",
        "postgresql://me:hunter2@a.invalid:1,b.invalid:2/lab",
        "postgresql://me:hunter2@[db.invalid/lab%zz",
        "postgresql://db.invalid/lab?password=x&hunter2=y",
        "postgresql://me:hunter2@db.invalid:port/lab",
        "postgresql://me:hunter2@db.invalid/lab?port=x",
        "postgresql://me:hunter2@db.invalid/lab?study=A-1",
        "postgresql://me:hunter2@db.invalid/lab\0",
        "postgresql://me:hunter2\udcff@db.invalid/lab",
        "postgresql://db.invalid/lab?password=hunter2",
        "postgresql://db.invalid/lab?password=hunter2&password=hunter3",
        "postgresql://db.invalid/lab?sslpassword=hunter2",
        "postgresql://db.invalid/lab&password=hunter2",
        "postgresql://db.invalid/lab?study=a?password=hunter2",
        "postgresql://db.invalid:5432/lab?password=x@hunter2",
        "postgresql:/me:hunter2@db.invalid/lab",
        "postgresql:me:hunter2@db.invalid/lab",
        "postgresql//me:hunter2@db.invalid/lab",
        "'postgresql://me:hunter2@db.invalid/lab'",
        "jdbc:postgresql://me:x/hunter2@db.invalid/lab",
        "me:hunter2@db.invalid",
        "mysql://me:hunter2@db.invalid/lab",
        "host=db.invalid password=hunter2",
        "Host=db.invalid;Password = hunter2",
    ],
)
def test_no_url_shows_its_password_or_becomes_a_file(url, kind, tmp_path, monkeypatch):
    def connect(*_, **settings):
        """Reach for no server, and repeat every setting as the most careless driver might."""
        raise psycopg.OperationalError(" ".join(map(str, settings.values())).encode().decode())

    monkeypatch.setattr(psycopg, "connect", connect)
    monkeypatch.chdir(tmp_path)
    with refused(None, ga.GoodarmError) as caught:
        new_study(kind(url))
    assert "hunter" not in shown(caught)
    assert not any(tmp_path.iterdir())
