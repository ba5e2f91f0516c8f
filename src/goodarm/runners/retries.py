"""How long a call may take, and when it is tried again."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Self

import tenacity

from goodarm import checks
from goodarm.errors import GoodarmError, InputError
from goodarm.wording import quote

RetryOn = type[Exception] | Iterable[type[Exception]] | None

# The first wait is from one to two times this, and each later one twice that, up to a minute.
FIRST_WAIT_SECONDS = 0.25
_HALF_LONGEST_WAIT_SECONDS = 30.0


class CannotRunError(InputError):
    """The trial could not be run at all. That says nothing of the arm, so it ends the search under any policy."""


class TimedOutError(GoodarmError, TimeoutError):
    """A call outran the search's time limit."""


@dataclass(frozen=True)
class Patience:
    """A trial's retries, and the time limit of each of its calls. It travels to the worker that runs the trial."""

    retries: int = 0
    retry_on: tuple[type[Exception], ...] = (Exception,)
    timeout: float | None = None

    @classmethod
    def checked(cls, retries: int, retry_on: RetryOn, timeout: float | None) -> Self:
        """Return what `find` was given, or refuse it."""
        retries = checks.whole(retries, "retries", least=0)
        limit = None if timeout is None else min(checks.positive(timeout, "timeout"), threading.TIMEOUT_MAX)
        if retry_on is None:
            return cls(retries, timeout=limit)
        kinds = tuple(retry_on) if isinstance(retry_on, Iterable) else (retry_on,)
        if not kinds or not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise InputError(
                f"retry_on is {quote(retry_on)}. Give exception classes, as in (ConnectionError, OSError)."
            )
        if not retries:
            raise InputError("retry_on says what to retry, but retries is 0. Set retries too.")
        return cls(retries, kinds, limit)

    def call(self, function: Callable[[], object], closing: threading.Event | None = None) -> object:
        """Return the function's value, or raise its last exception. No retry starts once `closing` is set."""
        if not self.retries:
            return self._limited(function)
        over = closing or threading.Event()

        def sleep(seconds: float) -> None:
            if over.wait(seconds):
                raise GoodarmError("the search ended before it could be tried again")

        return tenacity.Retrying(sleep=sleep, **self._rules())(self._limited, function)

    async def call_async(self, function: Callable[[], Awaitable[object]]) -> object:
        """Do as `call` does, on an event loop. A call that outruns the limit is cancelled."""
        if not self.retries:
            return await self._limited_async(function)
        return await tenacity.AsyncRetrying(**self._rules())(self._limited_async, function)

    def _rules(self) -> dict[str, Any]:
        growth = {"multiplier": FIRST_WAIT_SECONDS, "max": _HALF_LONGEST_WAIT_SECONDS}
        return {
            "stop": tenacity.stop_after_attempt(self.retries + 1),
            "wait": tenacity.wait_exponential(**growth) + tenacity.wait_random_exponential(**growth),
            "retry": tenacity.retry_if_exception(self.is_retried),
            "reraise": True,
        }

    def is_retried(self, error: BaseException) -> bool:
        """Say whether an error is of a kind to try again after."""
        if isinstance(error, TimedOutError):  # slowness may go with a bad score, which a quick retry would hide
            return TimeoutError in self.retry_on
        return isinstance(error, self.retry_on) and not isinstance(error, CannotRunError)

    def _limited(self, function: Callable[[], object]) -> object:
        if self.timeout is None:
            return function()
        future: Future[object] = Future()

        def run() -> None:
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

        # A thread cannot be stopped. A daemon can be left behind, and holds up neither a job nor the exit.
        threading.Thread(target=contextvars.copy_context().run, args=(run,), name="goodarm-call", daemon=True).start()
        if not wait([future], self.timeout).done:
            raise self._timed_out()
        return future.result()

    async def _limited_async(self, function: Callable[[], Awaitable[object]]) -> object:
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                return await function()
        except Exception:
            if limit.expired():
                raise self._timed_out() from None
            raise

    def _timed_out(self) -> TimedOutError:
        return TimedOutError(f"it timed out after {self.timeout:g} s")
