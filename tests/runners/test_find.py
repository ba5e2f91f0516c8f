import asyncio
import functools
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from operator import attrgetter

import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("error::goodarm.errors.GoodarmWarning")

ARMS = {"bad": 0, "good": 1}
PATIENCE = 30

# Unlike a function of this file, a worker process can unpickle it.
config = attrgetter("config")


def find(evaluate, arms=ARMS, **settings):
    return ga.find(evaluate, arms, **{"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0, **settings})


def fails_on(*numbers):
    """Return an evaluate that raises on these calls, counted from 1."""
    calls = []

    def evaluate(trial):
        calls.append(trial)
        if len(calls) in numbers:
            raise ValueError("out of\nreagent")
        return trial.config

    return evaluate


def processes():
    return ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn"))


async def async_config(trial):
    await asyncio.sleep(0)
    return trial.config


class AsyncObject:
    async def __call__(self, trial):
        return trial.config


def test_one_job_runs_in_the_callers_thread():
    threads = set()
    result = find(lambda trial: threads.add(threading.current_thread()) or trial.config)
    assert (result.verdict, result.arm) == ("found", "good")
    assert threads == {threading.current_thread()}


def test_one_job_asks_for_the_same_trials_as_a_plain_loop():
    def noisy(trial):
        return trial.seed % 10 < 3 + 5 * trial.config

    study = ga.Study(ARMS, goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    expected = []
    while not study.done:
        expected.append(study.ask())
        study.tell(expected[-1], noisy(expected[-1]))
    seen = []
    find(lambda trial: seen.append(trial) or noisy(trial))
    assert seen == expected


def test_threads_run_as_many_trials_at_once_as_there_are_jobs():
    together = threading.Barrier(4, timeout=PATIENCE)
    result = find(lambda trial: together.wait() % 2, jobs=4, budget=8, stopping="none")
    assert (result.trials, result.pending) == (8, 0)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_trials_under_way_at_the_verdict_are_told(asynchronous):
    started = []

    def slow(trial):
        started.append(trial)
        time.sleep(0.003 * (trial.id % 4))
        return trial.config

    async def slow_async(trial):
        started.append(trial)
        await asyncio.sleep(0.003 * (trial.id % 4))
        return trial.config

    result = find(slow_async if asynchronous else slow, jobs=4)
    assert (result.arm, result.trials, result.pending) == ("good", len(started), 0)


def test_trials_still_queued_at_the_verdict_are_cancelled():
    class RunsOnlyThirty(ThreadPoolExecutor):
        def __init__(self):
            super().__init__()
            self.futures = []

        def submit(self, function, *arguments):
            self.futures.append(Future())
            if len(self.futures) == 40:
                for future in self.futures[:30]:
                    future.set_result(1)
            return self.futures[-1]

    executor = RunsOnlyThirty()
    result = find(config, {"good": 1}, executor=executor, jobs=40)
    assert (result.arm, result.trials, result.pending) == ("good", 30, 0)
    assert [future.cancelled() for future in executor.futures] == [False] * 30 + [True] * 10


def test_a_users_executor_runs_the_whole_budget_and_stays_open():
    with ThreadPoolExecutor(1) as executor:
        result = find(config, executor=executor, jobs=8, budget=12, stopping="none")
        assert executor.submit(abs, -1).result() == 1
    assert (result.trials, result.pending) == (12, 0)


def test_a_process_pool_runs_trials_and_sends_back_their_errors():
    with processes() as executor:
        assert find(config, executor=executor).arm == "good"
        with pytest.raises(ga.TrialError, match="AttributeError") as caught:
            find(attrgetter("missing"), executor=executor)
    assert "Traceback" in caught.value.__cause__.__notes__[0]


def test_an_executors_fault_is_never_counted_as_an_outcome():
    with processes() as executor, pytest.raises(ga.TrialError, match="pickled") as caught:
        find(lambda trial: 1, executor=executor, on_failure=0)
    assert caught.value.result.trials == 0


@pytest.mark.parametrize(
    "evaluate", [async_config, functools.partial(async_config), AsyncObject(), functools.partial(AsyncObject())]
)
def test_async_callables_work_inside_a_running_loop(evaluate):
    async def notebook():
        return find(evaluate, jobs=3)

    assert asyncio.run(notebook()).arm == "good"


def test_async_trials_are_in_flight_together_on_one_loop():
    together = asyncio.Barrier(5)

    async def evaluate(trial):
        return await asyncio.wait_for(together.wait(), PATIENCE) % 2

    assert find(evaluate, jobs=5, budget=10, stopping="none").trials == 10


def test_a_failure_stops_the_search_and_keeps_the_finished_results():
    with pytest.raises(ga.TrialError, match=r"failed: ValueError: out of\\nreagent.*on_failure") as caught:
        find(fails_on(4))
    assert isinstance(caught.value.__cause__, ValueError)
    assert (caught.value.result.trials, caught.value.result.failed) == (3, 1)


@pytest.mark.parametrize("value", [None, float("nan"), "1", 0.5, [1]])
def test_an_unusable_value_is_a_failure(value):
    with pytest.raises(ga.TrialError) as caught:
        find(lambda trial: value)
    assert (caught.value.result.trials, caught.value.result.failed) == (0, 1)


def test_skipping_warns_once_of_bias():
    with pytest.warns(ga.GoodarmWarning, match="bias") as caught:
        result = find(fails_on(1, 4), on_failure="skip")
    assert (result.arm, result.failed, len(caught)) == ("good", 2, 1)


@pytest.mark.parametrize("method", ["auto", "uniform"])
def test_skipping_gives_up_on_an_arm_that_always_fails(method):
    with pytest.raises(ga.TrialError, match=r'"broken".*in a row'):
        find(config, {"bad": 0, "broken": None}, on_failure="skip", method=method)


def test_a_number_is_told_in_place_of_a_failure():
    with pytest.warns(ga.GoodarmWarning, match="counted as 0"):
        result = find(lambda trial: 1 / 0, on_failure=0)
    assert (result.verdict, result.failed, result.substituted) == ("none", 0, result.trials)


def test_ctrl_c_returns_the_finished_results():
    calls = []

    def evaluate(trial):
        calls.append(trial)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return trial.config

    with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
        result = find(evaluate)
    assert (result.verdict, result.trials, result.pending, result.failed) == ("undecided", 3, 1, 0)


def test_ctrl_c_keeps_a_result_that_had_finished_but_was_not_yet_told(monkeypatch):
    def interrupted(study, results):
        if results:
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr("goodarm.study.commands.Commands.tell", interrupted)
    with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
        result = find(config)
    assert (result.trials, result.pending) == (1, 0)


def test_ctrl_c_does_not_wait_for_threads():
    release = threading.Event()

    def interrupt():
        # Leaves the loop time to go back to waiting.
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    together = threading.Barrier(2, action=interrupt, timeout=PATIENCE)

    def evaluate(trial):
        together.wait()
        return release.wait(PATIENCE)

    try:
        with pytest.warns(ga.GoodarmWarning, match="Interrupted"):
            result = find(evaluate, jobs=2)
    finally:
        release.set()
    assert (result.trials, result.pending) == (0, 2)


def test_a_search_that_can_never_decide_ends_with_a_warning():
    with pytest.warns(ga.GoodarmWarning) as caught:
        result = find(lambda trial: 1.0, ["constant"], outcome=ga.Normal())
    assert result.verdict == "undecided"
    assert sum("constant" in str(warning.message) for warning in caught) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"stopping": "none"}, "budget"),
        ({"on_failure": "skp"}, 'mean "skip"'),
        ({"on_failure": 2}, "on_failure"),
        ({"on_failure": None}, "on_failure"),
        ({"jobs": 0}, "jobs"),
        ({"executor": 4}, "executor"),
    ],
)
def test_bad_settings_are_refused_before_any_trial(settings, cause):
    calls = []
    with pytest.raises(ga.InputError, match=cause):
        find(calls.append, **settings)
    assert not calls


def test_a_function_that_forgets_to_await_is_refused_under_any_policy():
    with pytest.raises(ga.InputError, match="async def"):
        find(lambda trial: async_config(trial), on_failure=0)


def test_stopping_at_a_failure_releases_no_verdict():
    enough = threading.Event()

    def evaluate(trial):
        if trial.id == 1:
            enough.wait(10)
            raise RuntimeError("a slow crash")
        if trial.id == 17:
            enough.set()
        return 1

    with pytest.raises(ga.TrialError) as caught:
        ga.find(evaluate, ["a"], goal=ga.Above(0.5), outcome=ga.Binary(), jobs=2)
    assert (caught.value.result.verdict, caught.value.result.blocking) == ("undecided", [1])
