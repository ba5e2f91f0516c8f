"""`find` with `batch`: one call for many trials."""

import asyncio
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import goodarm as ga
from goodarm.runners import retries
from goodarm.runners.batches import Batches
from goodarm.runners.failures import FailurePolicy
from goodarm.runners.loop import drive
from goodarm.runners.pools import pool_for
from goodarm.study.score import Cached

ARMS = ["old", "new"]
ENDLESS = {"goal": ga.Beats("old"), "outcome": ga.Bounded(0, 1000), "stopping": "none", "seed": 0}


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0)


def ids(trials):
    return [trial.id for trial in trials]


def told(path):
    with ga.Study.open(path) as study:
        return dict(study.export().drop_nulls("value").select("id", "value").iter_rows())


def noting(calls, answer=ids):
    def evaluate(trials):
        calls.append(trials)
        return answer(trials)

    return evaluate


@pytest.mark.parametrize(
    "answer",
    [
        ids,
        lambda trials: (trial.id for trial in trials),
        lambda trials: np.array(ids(trials)),
        lambda trials: {str(trial.id): trial.id for trial in reversed(trials)},
        lambda trials: {trial: trial.id for trial in reversed(trials)},
    ],
)
def test_batches_are_full_until_the_budget_ends_and_each_result_reaches_its_trial(answer, tmp_path):
    calls = []
    result = ga.find(noting(calls, answer), ARMS, batch=10, budget=25, storage=tmp_path / "s.db", **ENDLESS)
    assert ([*map(len, calls)], result.ran) == ([10, 10, 5], 25)
    assert told(tmp_path / "s.db") == {id_: id_ for id_ in range(1, 26)}


@pytest.mark.parametrize("is_async", [False, True])
def test_a_search_takes_the_trials_of_asking_and_telling_by_hand(is_async):
    scores = np.random.default_rng(0).random((3, 400)) < [[0.5], [0.6], [0.8]]
    call = {"goal": ga.NearBest(0.05), "outcome": ga.Binary(), "items": 400, "seed": 0}
    calls, by_hand, study = [], [], ga.Study([*"012"], **call)
    evaluate = noting(calls, lambda trials: [scores[int(trial.arm), trial.item] for trial in trials])
    while not study.done:
        by_hand.append(trials := study.ask_batch(30))
        study.tell_batch(zip(trials, evaluate(trials), strict=True))
    calls.clear()

    async def later(trials):
        return evaluate(trials)

    if is_async:
        assert asyncio.run(ga.afind(later, [*"012"], batch=30, **call)).arm == "2"
    else:
        assert ga.find(evaluate, [*"012"], batch=30, **call).arm == "2"
    assert calls == by_hand


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda trials: ids(trials)[1:], "returned 3 results for 4 trials"),
        (lambda trials: 1, "returned 1 for 4 trials"),
        (lambda trials: dict(enumerate(ids(trials))), "the key 0 is no id"),
    ],
)
def test_an_answer_of_the_wrong_shape_is_not_used_and_not_lost(answer, cause):
    calls = []
    evaluate = noting(calls, lambda trials: ids(trials) if len(calls) == 1 else answer(trials))
    with pytest.raises(ga.TrialError, match=cause) as raised:
        ga.find(evaluate, ARMS, batch=4, budget=20, retries=3, on_failure=0, **ENDLESS)
    assert (len(calls), raised.value.result.trials, raised.value.returned) == (2, 4, answer(calls[1]))


def test_only_the_entries_that_failed_are_tried_again():
    calls = []
    errors = {2: OSError(), 3: ValueError()}
    evaluate = noting(calls, lambda trials: [errors.pop(trial.id, 1) for trial in trials])
    with pytest.warns(ga.GoodarmWarning, match="Trial 3 .* ValueError"):
        result = ga.find(evaluate, ARMS, batch=4, budget=4, retries=2, retry_on=OSError, on_failure="skip", **ENDLESS)
    assert ([*map(ids, calls)], result.trials, result.failed) == ([[1, 2, 3, 4], [2]], 3, 1)


def test_a_failed_entry_stops_the_search_with_the_others_kept_and_a_resume_runs_it_alone(tmp_path):
    call, calls = {"batch": 6, "budget": 6, "storage": tmp_path / "s.db", "resume": True, "items": 50, **ENDLESS}, []
    with pytest.raises(ga.TrialError, match=r"Trial 2 .* no result for it"):
        ga.find(lambda trials: {trial.id: 1 for trial in trials if trial.id != 2}, ARMS, **call)
    assert list(told(tmp_path / "s.db")) == [1, 3, 4, 5, 6]
    assert ga.find(noting(calls), ARMS, **call).trials == 6
    assert [*map(ids, calls)] == [[2]]


@pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
def test_scattered_failures_in_a_large_batch_are_no_run_of_failures():
    def evaluate(trials):
        return [OSError() if trial.index % 3 == 0 else 1 for trial in trials]

    assert ga.find(evaluate, ARMS, batch=180, budget=180, on_failure="skip", **ENDLESS).failed == 60


@pytest.mark.parametrize("on_failure", ["stop", "skip", 0])
def test_a_call_that_fails_as_a_whole_counts_against_no_arm(on_failure):
    calls = []
    with pytest.raises(ga.TrialError, match="batch of 4 trials failed: ZeroDivisionError") as raised:
        ga.find(noting(calls, lambda _: 1 / 0), ARMS, batch=4, budget=8, retries=1, on_failure=on_failure, **ENDLESS)
    assert (len(calls), raised.value.result.trials, raised.value.result.failed) == (2, 0, 0)


def test_the_time_limit_is_that_of_a_call():
    over = threading.Event()
    with pytest.raises(ga.TrialError, match="batch of 4 trials failed: it timed out"):
        ga.find(lambda _: over.wait(), ARMS, batch=4, budget=8, timeout=0.01, **ENDLESS)
    over.set()


def test_ctrl_c_during_a_retry_keeps_what_the_first_call_gave():
    def evaluate(trials):
        if len(trials) == 1:
            raise KeyboardInterrupt
        return [OSError(), 1, 1, 1]

    with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
        result = ga.find(evaluate, ARMS, batch=4, budget=8, retries=1, **ENDLESS)
    assert (result.trials + result.waiting >= 3, result.pending, result.failed) == (True, 1, 0)


def test_jobs_are_calls():
    calls, both = [], threading.Barrier(2, timeout=60)
    evaluate = noting(calls, lambda trials: (both.wait(), ids(trials))[1])
    assert ga.find(evaluate, ARMS, batch=5, jobs=2, budget=10, **ENDLESS).trials == 10
    assert sorted(map(ids, calls)) == [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]


def repeats(trials):
    return [[0, trial.id] for trial in trials]


@pytest.mark.slow
def test_batches_of_repeats_run_in_other_processes(tmp_path):
    with ProcessPoolExecutor(2) as pool:
        ga.find(repeats, ARMS, batch=5, reduce="max", executor=pool, budget=22, storage=tmp_path / "s.db", **ENDLESS)
    assert told(tmp_path / "s.db") == {id_: id_ for id_ in range(1, 23)}


@pytest.mark.parametrize(("blocks", "size"), [(True, 10), (4, 4)])
def test_with_blocks_each_call_is_one_block(blocks, size):
    calls = []
    ga.find(noting(calls), ARMS, batch=10, blocks=blocks, budget=20, **ENDLESS)
    assert [[trial.block for trial in call] for call in calls] == [[1 + at] * size for at in range(20 // size)]


@pytest.mark.parametrize("wrong", [{"batch": 0}, {"batch": True}, {"batch": 4, "blocks": 6}])
def test_a_size_that_cannot_be_is_refused(wrong):
    with pytest.raises(ga.InputError, match="batch"):
        ga.find(ids, ARMS, budget=8, **wrong, **ENDLESS)


def test_results_that_need_no_call_take_no_place_in_a_batch():
    calls, study = [], ga.Study(ARMS, items=1000, budget=600, **ENDLESS)

    def submit(trial):
        if trial.id % 10 == 0:
            return batches.pool.submit(trial)
        (future := Future()).set_result(Cached(1))
        return future

    with pool_for(noting(calls), retries.Patience(), batched=True) as pool:
        batches = Batches(pool, 20)
        ending = drive(study, replace(batches.pool, submit=submit), FailurePolicy(study, "stop"), batches=batches)
    assert ([*map(len, calls)], ending.result.ran, ending.result.trials) == ([20, 20, 20], 60, 600)


def test_a_large_batch_does_not_stake_everything_on_a_lead_that_few_items_show():
    scores = {"a": [1, 1, 1, 0], "b": [1, 1, 0, 1], "c": [1, 0, 1, 0], "d": [0, 1, 0, 1]}
    study = ga.Study(list(scores), items=5000, goal=ga.NearBest(0.02), outcome=ga.Binary(), seed=0)
    study.tell_batch([(trial, scores[trial.arm][trial.index % 4]) for trial in study.ask_batch(64)])
    arms = [trial.arm for trial in study.ask_batch(400)]
    assert min(map(arms.count, "cd")) > 80
    assert min(map(arms.count, "ab")) >= max(map(arms.count, "cd"))
