"""What a study is likely to take. A plan may compile for half a minute, so it runs in a process of its own."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from goodarm.errors import GoodarmError
from goodarm.wording import marked

if TYPE_CHECKING:
    from goodarm.simulation.estimate import Estimate

_MOST_SECONDS = 300
_SECONDS_UNWANTED = 45  # long enough to finish compiling, which the next plan will need too
_REMEMBERED = 64
_GAVE_UP = "The simulation took too long, and was stopped. You can still create the study."


class Forecasts:
    """Works on one plan at a time, and keeps no queue: a page asks again until it has its answer or loses interest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[str, dict[str, Any]] = {}
        self._under_way: str | None = None
        self._asked_at = 0.0

    def of(self, key: str, estimate: "Estimate") -> dict[str, Any]:
        """Return at once the `state` of this estimate's simulation: ready, refused, working or waiting."""
        with self._lock:
            if key in self._answers:
                return self._answers[key] if self._answers[key]["state"] == "ready" else self._answers.pop(key)
            if self._under_way is None:
                self._under_way, self._asked_at = key, time.monotonic()
                threading.Thread(target=self._work, args=(key, estimate), daemon=True).start()
            if self._under_way != key:
                return {"state": "waiting"}
            self._asked_at = time.monotonic()
            return {"state": "working"}

    def _is_wanted(self) -> bool:
        return time.monotonic() - self._asked_at < _SECONDS_UNWANTED

    def _work(self, key: str, estimate: "Estimate") -> None:
        answer = {"state": "refused", "refusal": _GAVE_UP}
        try:
            answer = _in_a_process(estimate, self._is_wanted) or answer
        finally:
            with self._lock:
                if answer["state"] == "ready" or self._is_wanted():
                    self._answers = dict([*self._answers.items(), (key, answer)][-_REMEMBERED:])
                self._under_way = None


def _in_a_process(estimate: "Estimate", is_wanted: Callable[[], bool]) -> dict[str, Any] | None:
    """Return the answer, or None if the process ended without one, or nobody waits for it any more."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_plan, args=(estimate, sender), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            while not receiver.poll(1):
                if not is_wanted():
                    return None
            return dict(receiver.recv())
        except EOFError:
            return None
        finally:
            process.kill()
            process.join()


def _plan(estimate: "Estimate", sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is meant for the server
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    sender.send(_answer(estimate))


def _answer(estimate: "Estimate") -> dict[str, Any]:
    from goodarm.web.home.estimates import simulated_figures

    try:
        return {"state": "ready", **simulated_figures(estimate)}
    except GoodarmError as error:
        return {"state": "refused", "refusal": marked(error)}


def _end_with_the_server() -> None:
    """End this process when the server's ends, however that happens, or when its time is up."""
    server = multiprocessing.parent_process()
    assert server is not None
    server.join(_MOST_SECONDS)
    os._exit(1)
