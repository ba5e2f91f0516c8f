"""Many processes on one study, some of which die."""

import gc
import os
import random
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress

import pytest

import goodarm as ga
from goodarm.study.log import journal
from tests.support.ci import IN_CI
from tests.support.storage import FORK, SETTINGS, Child, new_study, play, told, value_of

SEARCH = {**SETTINGS, "stopping": "none", "budget": 20, "resume": True, "progress": False}


@pytest.mark.slow
def test_eight_processes_lose_no_result_and_share_no_id(database):
    each = 1250 if IN_CI else 50
    new_study(database, stopping="none").close()

    def work():
        study, ids = ga.Study.open(database), []
        for _ in range(each):
            ids.append(study.ask().id)
            study.tell(ids[-1], value_of(ids[-1]))
        return ids

    ids = [id_ for child in [Child(work) for _ in range(8)] for id_ in child.result(timeout=900)]
    assert sorted(ids) == list(range(1, 8 * each + 1))
    assert told(database) == {id_: value_of(id_) for id_ in ids}


@pytest.mark.slow
@pytest.mark.parametrize(("place", "kills"), [("sqlite", 200), ("postgres", 40)])
def test_killed_writers_lose_no_acknowledged_result_and_leave_no_half_batch(request, monkeypatch, place, kills):
    monkeypatch.setattr(journal, "_SNAPSHOT_EVERY", 60)  # so that some die while they save one
    database, rng, acknowledged = request.getfixturevalue(place), random.Random(0), set()
    new_study(database, stopping="none").close()

    def write(pipe):
        study = ga.Study.open(database)
        pipe.send(None)
        while True:
            batch = study.ask_batch(5)
            study.tell_batch((trial, value_of(trial.id)) for trial in batch)
            pipe.send([trial.id for trial in batch])

    for _ in range(kills // 2 if IN_CI else 15):
        writers = []
        for _ in range(2):
            receiver, sender = FORK.Pipe(duplex=False)
            writers.append((Child(write, sender), receiver))
            sender.close()
        for _, receiver in writers:
            receiver.recv()
        for writer, receiver in writers:
            time.sleep(rng.uniform(0, 0.01))
            writer.kill()
            with receiver, suppress(EOFError):
                while True:
                    acknowledged.update(receiver.recv())
        with ga.Study.open(database) as study:
            assert not acknowledged & {trial.id for trial in study.pending()}
            assert study.result().trials >= len(acknowledged)
    stored = told(database)
    assert acknowledged
    assert acknowledged <= stored.keys()
    batches = {(id_ - 1) // 5 for id_ in stored}
    assert stored == {id_: value_of(id_) for batch in batches for id_ in range(5 * batch + 1, 5 * batch + 6)}
    assert (len(stored) + ga.Study.open(database).result().pending) % 5 == 0


@pytest.mark.parametrize("resume", [False, True])
def test_a_race_to_create_makes_one_study(database, resume):
    start = FORK.Barrier(6)

    def create():
        start.wait()
        try:
            return new_study(database, seed=None, resume=resume).ask().id
        except ga.InputError as error:
            return "already holds a study" in str(error) and -1

    ids = sorted(child.result() for child in [Child(create) for _ in range(6)])
    assert ids == ([1, 2, 3, 4, 5, 6] if resume else [-1] * 5 + [1])


def test_a_study_can_be_used_on_both_sides_of_a_fork(database):
    study = play(new_study(database, stopping="none"), 2)
    children = [Child(lambda: play(study, 10).close()) for _ in range(3)]
    play(study, 10)
    for child in children:
        child.result()
    assert told(database) == {id_: value_of(id_) for id_ in range(1, 43)}


def test_a_child_that_drops_its_copy_leaves_the_parents_worker_alive(database):
    studies = [new_study(database)]

    def drop():
        studies.pop()._journal.log.close()
        gc.collect()

    with studies[0]._journal.log.working("ab12"):
        Child(drop).result()
        time.sleep(0.1)
        assert not ga.Study.open(database)._journal.log.is_dead("ab12")


def search(database, **settings):
    """Run `find` to its end, and return the trials that it ran."""
    ran = []
    ga.find(lambda trial: ran.append(trial) or value_of(trial.id), list("abc"), storage=database, **SEARCH | settings)
    return ran


def wait_for_pending(database, count, trials):
    """Return the pending trials, once there are that many of them and of results."""
    deadline = time.monotonic() + 30
    with ga.Study.open(database) as study:
        while (study.result().pending, study.result().trials) != (count, trials):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return study.pending()


def wait_for_death(database, trial):
    """Wait until a trial's worker counts as dead. A server takes a moment to see that a connection has ended."""
    deadline = time.monotonic() + 30
    with ga.Study.open(database) as study:
        while not study._journal.log.is_dead(study._journal.known().workers[trial.id - 1]):
            assert time.monotonic() < deadline
            time.sleep(0.01)


def hang_after_four(trial):
    if trial.id > 4:
        time.sleep(120)
    return value_of(trial.id)


def test_a_killed_search_resumes_with_exactly_its_own_trials(database):
    with new_study(database, stopping="none", budget=20) as study:
        by_hand = study.ask()
    doomed = Child(lambda: ga.find(hang_after_four, list("abc"), storage=database, jobs=3, **SEARCH))
    in_flight = wait_for_pending(database, 4, 3)[1:]
    slow = Child(lambda: ga.find(hang_after_four, list("abc"), storage=database, jobs=2, **SEARCH))
    try:
        still_running = wait_for_pending(database, 6, 3)[4:]
        doomed.kill()
        wait_for_death(database, in_flight[0])
        ran = search(database)
    finally:
        slow.kill()
    assert ran[:3] == in_flight
    assert [trial.id for trial in ran] == [5, 6, 7, *range(10, 21)]
    assert ga.Study.open(database).pending() == [by_hand, *still_running]
    wait_for_death(database, still_running[0])
    assert search(database) == still_running


def test_a_killed_search_is_dead_even_if_its_pool_of_processes_lives_on(database):
    new_study(database, stopping="none", budget=20).close()
    pids = FORK.SimpleQueue()

    def run():
        pool = ProcessPoolExecutor(2, FORK, initializer=lambda: pids.put(os.getpid()))
        ga.find(hang_after_four, list("abc"), storage=database, jobs=2, executor=pool, **SEARCH)

    doomed = Child(run)
    orphans = [pids.get(), pids.get()]
    try:
        in_flight = wait_for_pending(database, 2, 4)
        doomed.kill()
        wait_for_death(database, in_flight[0])
        assert [trial.id for trial in search(database)] == list(range(5, 21))
    finally:
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)


def test_searches_in_one_process_leave_each_others_trials_alone(database):
    started, finish = threading.Event(), threading.Event()

    def slow(trial):
        started.set()
        return finish.wait(60)

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(ga.find, slow, list("abc"), storage=database, **SEARCH)
        assert started.wait(60)
        try:
            assert [trial.id for trial in search(database)] == list(range(2, 21))
            assert Child(lambda: len(search(database))).result() == 0
        finally:
            finish.set()
    assert first.result().trials == 20
