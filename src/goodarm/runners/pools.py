"""Where trials run. Every mode hands back concurrent futures, so that one loop drives them all."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from goodarm import checks
from goodarm.errors import InputError
from goodarm.executors import as_executor, capacity
from goodarm.runners.attempts import Evaluate, Raised, attempt, attempt_async, is_async
from goodarm.runners.batch_attempts import attempt_batch, attempt_batch_async
from goodarm.runners.retries import Patience
from goodarm.wording import quote

if TYPE_CHECKING:
    from distributed import Client

Submit = Callable[[Any], Future[object]]  # of a trial, or of a batch

_CLEAN_UP_SECONDS = 2.0


@dataclass(frozen=True)
class Pool:
    """A way to start a trial, and how many may be in flight."""

    submit: Submit
    jobs: int
    reports_starts: bool = True  # whether a future that can be cancelled is sure not to have started
    recount: Callable[[], int] | None = None  # says what `jobs` should be now, unless the user has fixed it


class Tasks:
    """Runs trials as tasks of an event loop, in the context in which it was made. Any thread may submit."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._context = loop, contextvars.copy_context()
        self._running: set[asyncio.Task[None]] = set()  # The loop holds its tasks only weakly.
        self._is_closed = False

    def submit(self, work: Callable[[], Awaitable[object]]) -> Future[object]:
        """Have the loop start an attempt."""
        future: Future[object] = Future()

        async def run() -> None:
            # run_coroutine_threadsafe never marks its future as running, so a verdict would cancel trials under way.
            if not self._is_closed and future.set_running_or_notify_cancel():
                try:
                    value = await work()
                    if not (self._is_closed and isinstance(value, Raised)):  # closing is no failure of the trial
                        future.set_result(value)
                except BaseException as error:
                    if not self._is_closed:
                        future.set_exception(error)

        def start() -> None:
            task = self._loop.create_task(run(), context=self._context.copy())
            self._running.add(task)
            task.add_done_callback(self._running.discard)

        self._loop.call_soon_threadsafe(start)
        return future

    async def close(self) -> None:
        """Start no more trials, cancel those under way, and give them a moment to clean up."""
        self._is_closed = True
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=_CLEAN_UP_SECONDS)


@contextmanager
def pool_for(
    evaluate: Evaluate,
    patience: Patience,
    *,
    jobs: int | None = None,
    executor: Executor | Client | None = None,
    tasks: Tasks | None = None,
    batched: bool = False,
) -> Iterator[Pool]:
    """Yield the pool that suits `evaluate`. A user's executor is left open, and `tasks` are on the user's loop.

    If it is `batched`, the pool takes a `Batch` in place of a trial.
    """
    if not callable(evaluate):
        raise InputError(f"evaluate is {quote(evaluate)}, which cannot be called. Give a function that takes a trial.")
    given = None if executor is None else as_executor(executor)
    recount = capacity(given) if jobs is None and given is not None else None
    if jobs is None:
        jobs = 1 if recount is None else recount()
    jobs = checks.whole(jobs, "jobs", least=1)
    run: Callable[..., object] = attempt_batch if batched else attempt
    run_async: Callable[..., Awaitable[object]] = attempt_batch_async if batched else attempt_async

    with ExitStack() as stack:
        if is_async(evaluate):
            if given is not None:
                raise InputError("An async evaluate runs on an event loop, not an executor. Leave it out and set jobs.")
            loop = tasks or stack.enter_context(_own_loop())
            yield Pool(lambda trial: loop.submit(partial(run_async, evaluate, trial, patience)), jobs)
        elif given is None and jobs == 1 and tasks is None:
            yield Pool(lambda trial: _finished(run(evaluate, trial, patience)), jobs)
        else:
            workers = given or ThreadPoolExecutor(jobs, thread_name_prefix="goodarm")
            if given is None:  # A thread cannot be stopped, and Ctrl-C must not wait for a slow trial.
                stack.callback(workers.shutdown, wait=False, cancel_futures=True)
            closing = threading.Event()
            stack.callback(closing.set)
            shared = closing if isinstance(workers, ThreadPoolExecutor) else None  # no event reaches another process
            standard = isinstance(workers, ThreadPoolExecutor | ProcessPoolExecutor)
            yield Pool(lambda trial: workers.submit(run, evaluate, trial, patience, shared), jobs, standard, recount)


def _finished(value: object) -> Future[object]:
    future: Future[object] = Future()
    future.set_result(value)
    return future


@contextmanager
def _own_loop() -> Iterator[Tasks]:
    """Run trials on one loop in its own thread, which also works when the caller's thread has a running loop."""
    loop = asyncio.new_event_loop()
    closing = asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(closing.wait())

    thread = threading.Thread(target=serve, name="goodarm-loop", daemon=True)
    thread.start()
    try:
        yield Tasks(loop)
    finally:
        loop.call_soon_threadsafe(closing.set)
        thread.join(_CLEAN_UP_SECONDS)
