import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import pytest

import goodarm as ga
from goodarm.runners import retries

from .test_find import PATIENCE, find, processes

pytestmark = pytest.mark.filterwarnings("error::goodarm.errors.GoodarmWarning")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 1e-4)


def flaky(calls, error=ConnectionError, failures=2):
    def evaluate(trial):
        calls[trial] += 1
        if calls[trial] <= failures:
            raise error("429")
        return trial.config

    return evaluate


def awaitable(function):
    async def evaluate(trial):
        return function(trial)

    return evaluate


@pytest.mark.parametrize("mode", ["inline", "threads", "async", "executor", "limited"])
def test_a_retry_is_the_same_trial(mode):
    calls = Counter()
    evaluate = awaitable(flaky(calls)) if mode == "async" else flaky(calls)
    with ThreadPoolExecutor(2) as executor:
        settings = {"threads": {"jobs": 3}, "executor": {"executor": executor}, "limited": {"timeout": PATIENCE}}
        result = find(evaluate, retries=2, **settings.get(mode, {}))
    assert (result.arm, result.trials, result.failed, result.substituted) == ("good", len(calls), 0, 0)
    assert set(calls.values()) == {3}


def test_retries_and_limits_reach_another_process():
    with processes() as executor:
        assert find(attrgetter("config"), executor=executor, retries=1, timeout=PATIENCE).arm == "good"


@pytest.mark.parametrize(("retry_on", "expected"), [(None, 3), (OSError, 3), ([KeyError, ValueError], 1)])
def test_the_last_failure_ends_the_search(retry_on, expected):
    calls = Counter()
    with pytest.raises(ga.TrialError, match=r"ConnectionError: 429.*retries"):
        find(flaky(calls, failures=9), retries=2, retry_on=retry_on)
    assert calls.total() == expected


def test_waits_grow_and_differ():
    class Clock(threading.Event):
        def wait(self, seconds):
            waits.append(seconds / retries.FIRST_WAIT_SECONDS)

    waits = []
    with pytest.raises(ZeroDivisionError):
        retries.Patience(6).call(lambda: 1 / 0, Clock())
    shares = [wait / 2**number for number, wait in enumerate(waits)]
    assert len(set(shares)) == 6
    assert all(1 <= share <= 2 for share in shares)


def test_no_retry_starts_after_the_search():
    calls, closing = [], threading.Event()
    closing.set()
    with pytest.raises(ga.GoodarmError):
        retries.Patience(5).call(lambda: calls.append(1) or 1 / 0, closing)
    assert calls == [1]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("retry_on", [None, Exception, TimeoutError])
def test_a_timeout_is_retried_only_on_request(asynchronous, retry_on):
    calls, release = [], threading.Event()

    def hangs_once(trial):
        calls.append(trial)
        return len(calls) > 1 or release.wait(PATIENCE)

    async def hangs_once_async(trial):
        calls.append(trial)
        return len(calls) > 1 or await asyncio.sleep(PATIENCE)

    evaluate = hangs_once_async if asynchronous else hangs_once
    settings = {"timeout": 0.2, "retries": 3, "retry_on": retry_on, "budget": 1}
    try:
        if retry_on is TimeoutError:
            assert (find(evaluate, **settings).trials, calls[0]) == (1, calls[1])
        else:
            with pytest.raises(ga.TrialError, match=r"timed out after 0\.2 s"):
                find(evaluate, **settings)
            assert len(calls) == 1
    finally:
        release.set()


@pytest.mark.parametrize(
    "settings",
    [{"retries": -1}, {"timeout": 0}, {"retry_on": OSError}, {"retry_on": "OSError", "retries": 1}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ga.InputError, match=next(iter(settings))):
        find(pytest.fail, **settings)


def test_an_item_whose_failure_stopped_the_search_is_run_on_resuming(tmp_path):
    settings = {"items": 5, "generalize": False, "storage": tmp_path / "s.db", "resume": True}
    with pytest.raises(ga.TrialError):
        find(lambda trial: 1 / 0, **settings)
    result = find(attrgetter("config"), **settings)
    assert (result.arm, result.failed, result.pending) == ("good", 0, 0)
