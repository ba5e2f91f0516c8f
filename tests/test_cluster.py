"""`simulate`, `find` and the command line on one real cluster, which is too slow to start for each of them."""

import itertools
import json
import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

import goodarm as ga
from goodarm.cli import main
from tests.support import cluster
from tests.support.cluster import die_once, local_cluster, wait_until

pytestmark = pytest.mark.slow

ARMS = ga.Instance.normal([0.9, 0.4, 0.1], sigma=1)
SIMULATION = {"goal": ga.Above(0.5), "runs": 200, "checkpoints": [10, 50], "seed": 3, "progress": False}
SEARCH = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}


@pytest.fixture(scope="module")
def client():
    cloudpickle.register_pickle_by_value(cluster)
    with local_cluster() as client:
        yield client


@pytest.fixture
def goodarm(client, capsys):
    def run(line, *command):
        status = main([*line.split(), "--json", "--cluster", client.scheduler.address, *command])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else None, err

    return run


@pytest.fixture(params=["client", "its executor"])
def executor(request, client):
    return client if request.param == "client" else client.get_executor()


def test_a_simulation_is_unchanged_by_a_worker_killed_midway(client, tmp_path, monkeypatch):
    marker, submit, submitted = tmp_path / "killed", client.submit, itertools.count(1)

    def submit_one_that_kills(work, **options):
        deadly = next(submitted) == 30
        return submit(lambda: (deadly and die_once(marker)) or work(), **options)

    monkeypatch.setattr(client, "submit", submit_one_that_kills)
    here, there = ga.simulate(ARMS, **SIMULATION), ga.simulate(ARMS, executor=client, **SIMULATION)
    assert marker.exists()
    assert np.array_equal(there.trials, here.trials)
    assert there.to_dict() == here.to_dict()


def test_a_result_counts_if_its_worker_dies_just_after_sending_it(client, executor, monkeypatch):
    gather, lost = client._gather, []

    async def gather_and_hear_of_the_death(futures, **options):
        results = await gather(futures, **options)
        for future in futures if isinstance(futures, list) else [futures]:
            client._handle_lost_data(future.key)
            lost.append(future.status)
        return results

    monkeypatch.setattr(client, "_gather", gather_and_hear_of_the_death)
    result = ga.find(lambda trial: 1, ["a"], executor=executor, jobs=1, **SEARCH)
    assert (result.arm, lost) == ("a", ["lost"] * result.trials)
    settings = SIMULATION | {"runs": 4}
    assert ga.simulate(ARMS, executor=executor, **settings).to_dict() == ga.simulate(ARMS, **settings).to_dict()


def test_a_result_that_cannot_be_fetched_is_an_error_and_no_endless_wait(client, executor, monkeypatch):
    async def gather(futures, **options):
        raise OSError("the scheduler went away")

    monkeypatch.setattr(client, "_gather", gather)
    with pytest.raises(ga.TrialError, match="the scheduler went away"):
        ga.find(lambda trial: 1, ["a"], executor=executor, **SEARCH)
    with pytest.raises(ga.GoodarmError, match="the scheduler went away"):
        ga.simulate(ARMS, executor=executor, **SIMULATION)


def test_a_search_that_ends_early_leaves_nothing_queued_on_the_cluster(client, tmp_path):
    def evaluate(trial):
        if not list(tmp_path.iterdir()):
            (tmp_path / "failed").touch()
            raise RuntimeError("spoiled")
        wait_until((tmp_path / "over").exists)
        (tmp_path / f"{trial.id}.ran").touch()

    client.wait_for_workers(2, timeout=120)
    one_worker = client.get_executor(workers=[min(client.nthreads())])
    with pytest.raises(ga.TrialError, match="spoiled"):
        ga.find(evaluate, ["a"], executor=one_worker, jobs=20, **SEARCH)
    try:
        wait_until(lambda: not client.cluster.scheduler.tasks)
    finally:
        (tmp_path / "over").touch()
    one_worker.submit(time.time).result()
    assert len(list(tmp_path.glob("*.ran"))) < 10


def test_a_method_of_ones_own_compiles_once_on_each_worker(client):
    class InTurn(ga.methods.Method):
        def start(self, problem):
            return (np.zeros(1),)

        @staticmethod
        def choose(state, problem, tally, rng):
            return tally.total[0] % problem.arms

    def loops():
        from goodarm.simulation.compiler import _dispatcher

        return _dispatcher.cache_info().misses

    client.wait_for_workers(2, timeout=120)
    worker = min(client.nthreads())
    before = client.run(loops, workers=[worker])[worker]
    executor = client.get_executor(workers=[worker])
    runs = ga.simulate(ARMS, goal=ga.Above(0.5), method=InTurn(), stopping="none", budget=900, executor=executor)
    assert runs.trials.tolist() == [900] * 1000
    assert client.run(loops, workers=[worker])[worker] == before + 1


def test_simulate_prints_the_same_on_a_cluster(goodarm, capsys):
    line = "simulate --means 0.9,0.4,0.1 --above 0.5 --runs 20 --seed 1"
    status, there, _ = goodarm(line)
    assert main([*line.split(), "--json"]) == status == 0
    assert there == json.loads(capsys.readouterr().out)


def test_a_stored_search_loses_nothing_to_a_killed_worker(client, tmp_path):
    def evaluate(trial):
        (tmp_path / f"{trial.id}.began").touch()
        if trial.id == 5:
            die_once(tmp_path / "killed")
        return trial.config

    result = ga.find(evaluate, {"a": 0, "b": 1}, storage=tmp_path / "s.db", executor=client, jobs=4, **SEARCH)
    assert (tmp_path / "killed").exists()
    assert (result.arm, result.pending, result.failed) == ("b", 0, 0)
    with ga.Study.open(tmp_path / "s.db") as study:
        assert study.result().trials == len(list(tmp_path.glob("*.began")))


def test_trials_under_way_at_the_verdict_are_waited_for(client, tmp_path):
    def evaluate(trial):
        (tmp_path / f"{trial.id}.began").touch()
        time.sleep(0.05)
        return 1

    result = ga.find(evaluate, ["a"], executor=client.get_executor(), jobs=6, **SEARCH)
    began = sorted(int(path.stem) for path in tmp_path.glob("*.began"))
    assert (result.arm, result.pending) == ("a", 0)
    assert began == list(range(1, result.trials + 1))
    assert result.trials > ga.find(lambda trial: 1, ["a"], **SEARCH).trials


def test_the_default_jobs_follow_a_cluster_that_grows(tmp_path):
    def began():
        return len(list(tmp_path.iterdir()))

    def evaluate(trial):
        (tmp_path / str(trial.id)).touch()
        wait_until(lambda: began() >= 12)
        return 1

    with local_cluster(workers=1, threads=3, processes=False) as client, ThreadPoolExecutor() as beside:
        beside.submit(lambda: wait_until(lambda: began() == 3) or client.cluster.scale(4))
        result = ga.find(evaluate, ["a"], executor=client, **SEARCH)
    assert (result.arm, result.failed, result.pending) == ("a", 0, 0)


def test_an_executor_of_dask_still_serves_without_its_private_parts(client):
    class Renamed:
        __module__ = "distributed.cfexecutor"
        submit = staticmethod(client.get_executor(pure=False).submit)

    assert ga.find(lambda trial: 1, ["a"], executor=Renamed(), **SEARCH).arm == "a"


def test_ctrl_c_leaves_a_started_trial_pending(client, tmp_path):
    searcher = os.getpid()

    def evaluate(trial):
        if trial.id == 3:
            time.sleep(0.2)
            os.kill(searcher, signal.SIGINT)
            wait_until((tmp_path / "over").exists)
        return 1

    with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
        result = ga.find(evaluate, ["a"], executor=client, jobs=1, **SEARCH)
    (tmp_path / "over").touch()
    assert (result.trials, result.pending) == (2, 1)


def test_run_starts_the_command_on_the_workers(goodarm):
    command = ["sh", "-c", f'test "$PPID" != {os.getpid()} && test "$0" = b', "{arm}"]
    status, result, _ = goodarm("run --arms a,b --above 0.5 --exit-code", "--", *command)
    assert (status, result["arm"]) == (0, "b")


def test_workers_enforce_the_timeout(goodarm):
    status, _, err = goodarm("run --arms a --above 0.5 --binary --timeout 0.1 --jobs 1", "--", "sleep", "600")
    assert status == 1
    assert "timed out after 0.1 s" in err


@pytest.mark.parametrize("listening", [False, True])
@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonsense://127.0.0.1:{port}", ""])
def test_an_unreachable_cluster_is_one_line_and_stores_nothing(address, listening, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("goodarm.cli.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listening:
            deaf.listen()
        where = ["--study", str(tmp_path / "s.db"), "--cluster", address.format(port=deaf.getsockname()[1])]
        assert main(["run", "--arms", "a", "--above", "0.5", "--binary", *where, "--", "true"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "running Dask scheduler" in line
    assert not list(tmp_path.iterdir())


def test_a_cluster_needs_the_extra(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["simulate", "--instance", "thr1", "--cluster", "unused"]) == 2
    assert "dask extra" in capsys.readouterr().err
