"""Spreads chunks of runs over threads, processes or machines. A chunk's results depend on its number alone."""

import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from goodarm.errors import GoodarmError
from goodarm.simulation.chunks import PickledTask, new_player, play_chunk
from goodarm.simulation.record import RunResults
from goodarm.simulation.task import Player, Task
from goodarm.wording import printable, shorten

_FEWEST_CHUNKS = 64  # enough to keep a large machine busy
_LARGEST_CHUNK = 512
_HANDED_OUT = 256
_TICK_SECONDS = 0.1


def chunk_sizes(runs: int) -> list[int]:
    """Split runs into chunks, in a way that depends on nothing but their number."""
    size = min(math.ceil(runs / _FEWEST_CHUNKS), _LARGEST_CHUNK)
    return [min(size, runs - first) for first in range(0, runs, size)]


def on_threads(
    task: Task,
    runs: int,
    jobs: int,
    pool: ThreadPoolExecutor | None,
    on_progress: Callable[[int], None],
    on_compile: Callable[[], None],
) -> list[RunResults]:
    """Run every chunk on the threads of this pool, or else of a new one, and return their records in order."""
    sizes = chunk_sizes(runs)
    todo, ended, stop = deque(enumerate(sizes)), [0] * len(sizes), threading.Event()
    records: dict[int, RunResults] = {}

    def work(simulator: Player) -> None:
        while not stop.is_set():
            try:
                chunk, size = todo.popleft()
            except IndexError:
                return
            for ended[chunk] in simulator.play(chunk, size):  # noqa: B020
                if stop.is_set():
                    return
            records[chunk] = simulator.record

    simulators = [new_player(task, on_compile) for _ in range(min(jobs, len(sizes)))]
    with ExitStack() as own:
        pool = pool or own.enter_context(ThreadPoolExecutor(len(simulators)))
        try:
            running = {_submit(pool, partial(work, simulator)) for simulator in simulators}
            while running:
                done, running = wait(running, timeout=_TICK_SECONDS, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
                on_progress(sum(ended))
        finally:
            stop.set()
    return [records[chunk] for chunk in range(len(sizes))]


def on_workers(
    task: Task, runs: int, jobs: int | None, executor: Executor, on_progress: Callable[[int], None]
) -> list[RunResults]:
    """Run every chunk wherever the executor sends it, and return their records in order."""
    sizes, pickled = chunk_sizes(runs), PickledTask.of(task)
    todo, ended = enumerate(sizes), 0
    records: dict[int, RunResults] = {}
    handed_out: dict[Future[RunResults], int] = {}
    finished: SimpleQueue[Future[RunResults]] = SimpleQueue()
    try:
        while len(records) < len(sizes):
            for chunk, size in islice(todo, (jobs or _HANDED_OUT) - len(handed_out)):
                future = _submit(executor, partial(play_chunk, pickled, chunk, size))
                handed_out[future] = chunk
                future.add_done_callback(finished.put)
            with suppress(Empty):
                future = finished.get(timeout=_TICK_SECONDS)
                chunk = handed_out.pop(future)
                records[chunk] = _record_of(future)
                ended += sizes[chunk]
            on_progress(ended)
    finally:
        for future in reversed(handed_out):
            future.cancel()
    return [records[chunk] for chunk in range(len(sizes))]


def _submit(executor: Executor, work: Callable[[], Any]) -> Future[Any]:
    try:
        return executor.submit(work)
    except Exception as error:
        raise _executor_error(error) from error


def _record_of(future: Future[RunResults]) -> RunResults:
    try:
        return future.result()
    except GoodarmError:
        raise
    except Exception as error:
        raise _executor_error(error) from error


def _executor_error(error: Exception) -> GoodarmError:
    cause = shorten(printable(f"{type(error).__name__}: {error}"), 400).rstrip(".: ")
    return GoodarmError(
        f"The executor could not run the simulation: {cause}. "
        "Check that it is alive, and that its workers can import goodarm and any method of your own."
    )
