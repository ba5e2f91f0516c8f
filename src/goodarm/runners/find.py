"""`find` and `afind`: the whole search in one call."""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
import warnings
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec

from goodarm.errors import GoodarmWarning
from goodarm.runners.attempts import Evaluate
from goodarm.runners.batches import Batches, checked_size
from goodarm.runners.caching import study_with_cache
from goodarm.runners.failures import FailurePolicy
from goodarm.runners.loop import Ending, check_settings, drive
from goodarm.runners.pools import Tasks, pool_for
from goodarm.runners.retries import Patience, RetryOn
from goodarm.study.worker import pin_reducer
from goodarm.wording import marked

if TYPE_CHECKING:
    from distributed import Client

    from goodarm.costs import Costs
    from goodarm.goals import Goal
    from goodarm.goals.guards import Guards
    from goodarm.methods import Method
    from goodarm.outcomes import Outcome
    from goodarm.results import Result

Parameters = ParamSpec("Parameters")
Awaited = Coroutine[Any, Any, "Result"]


def find(
    evaluate: Evaluate,
    arms: Iterable[str] | Mapping[str, Any],
    *,
    goal: Goal,
    outcome: Outcome,
    guards: Guards = None,
    items: Iterable[Any] | Mapping[Any, Any] | int | None = None,
    generalize: bool | None = None,
    weights: Iterable[float] | Mapping[Any, float] | None = None,
    weight_column: str | None = None,
    macro: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    depends: Any = None,
    reduce: str | None = None,
    blocks: bool | int = False,
    costs: Costs = None,
    max_cost: float | None = None,
    method: str | Method = "auto",
    stopping: str = "auto",
    confidence: float | None = None,
    delta: float | None = None,
    budget: int | None = None,
    max_arms: int | None = None,
    storage: str | os.PathLike[str] | None = None,
    resume: bool = False,
    seed: int | None = None,
    batch: int | None = None,
    jobs: int | None = None,
    executor: Executor | Client | None = None,
    retries: int = 0,
    retry_on: RetryOn = None,
    timeout: float | None = None,
    on_failure: str | float = "stop",
    progress: bool | None = None,
) -> Result:
    """Call `evaluate(trial)` until there is a verdict or the budget is spent, and return what is known.

    Trials under way at the verdict are waited for. Ctrl-C returns at once, with a warning and every finished result.
    With `storage` and `resume`, the same call carries on where it stopped, and runs again the trials that were in
    flight when its process died.

    Args:
        evaluate: Runs one trial and returns its outcome, or a `Score`. It may be an `async def`.
        arms, goal, outcome, guards, items, generalize, weights, blocks, costs, max_cost: As for `Study`.
        weight_column, macro: As for `Study`.
        cache: A file, or a `Cache`, that keeps each score under the contents of its arm's config and of its item and
            the code of `evaluate`, so that no later search pays for it again.
        depends: Whatever else a cached score depends on, such as files that `evaluate` opens, or a version.
        method, stopping, confidence, delta, budget, max_arms, storage, resume, seed: As for `Study`.
        reduce: "mean", "max", "min" or "pass@K". A trial's result is then a list of repeats, which become one score.
        batch: `evaluate` then gets a list of up to this many trials. It returns their results in order, or by their
            ids, with an exception in the place of one that failed. A call that itself fails ends the search.
        jobs: How many calls are in flight at once, on threads unless `evaluate` is async or there is an `executor`.
            By default 1, or the number of cores with an `executor` (a Dask cluster's threads). Only with 1 does
            `seed` fix the order of trials.
        executor: Any `concurrent.futures.Executor`, or a Dask `Client`. It is left open.
        retries: How often to call again for the same trial after an exception, with a growing, jittered wait.
        retry_on: The exception classes to retry; by default all. A call that outran `timeout` is retried only if
            `TimeoutError` itself is among them, since slowness may go with a bad score.
        timeout: The seconds after which a call has failed. An async one is cancelled. Any other runs on a thread of
            its own, and is left behind.
        on_failure: What to do when a trial still fails, or has no usable outcome. "stop" raises `TrialError`, whose
            `result` holds the finished trials. "skip" drops the trial, which can bias the answer. A number is
            counted in its place, which is right only if failing is the arm's own doing.
        progress: Whether to show a progress bar. By default, in a terminal or a notebook.

    >>> import random
    >>> import goodarm as ga
    >>> def passes(trial):
    ...     return random.Random(trial.seed).random() < trial.config
    >>> ga.find(passes, {"a": 0.2, "b": 0.9}, goal=ga.Above(0.6), outcome=ga.Binary(), seed=0).arm
    'b'
    """
    return concluded(search(**locals()))


def _with_parameters_of(
    model: Callable[Parameters, Result],
) -> Callable[[Callable[..., Awaited]], Callable[Parameters, Awaited]]:
    def copy(function: Any) -> Any:
        function.__signature__ = inspect.signature(model)
        return function

    return copy


@_with_parameters_of(find)
async def afind(*arguments: Any, **keywords: Any) -> Result:
    """Do as `find` does, with an async `evaluate` on the caller's event loop, which the search never blocks.

    If it is cancelled, so are the calls under way, and their trials stay pending. Every finished result is told first,
    and the `CancelledError` has the `result` so far.

    Args:
        evaluate: An `async def` that runs one trial and returns its outcome, or a `Score`.
        arms, goal, outcome, guards, items, generalize, weights, blocks, costs, max_cost: As for `Study`.
        weight_column, macro: As for `Study`.
        method, stopping, confidence, delta, budget, max_arms, storage, resume, seed: As for `Study`.
        cache, depends, reduce, batch, jobs, executor, retries, retry_on, timeout, on_failure, progress: As for `find`.

    >>> import asyncio
    >>> import goodarm as ga
    >>> async def passes(trial):
    ...     return trial.arm == "new"
    >>> asyncio.run(ga.afind(passes, ["old", "new"], goal=ga.Beats("old"), outcome=ga.Binary(), jobs=4)).arm
    'new'
    """
    call = inspect.signature(find).bind(*arguments, **keywords)
    call.apply_defaults()
    loop, stop = asyncio.get_running_loop(), threading.Event()
    tasks = Tasks(loop)
    # The study may wait for a disk or a lock. The loop's default executor is left to the trials, which may need it.
    thread = ThreadPoolExecutor(1, thread_name_prefix="goodarm-search")
    running = loop.run_in_executor(thread, partial(search, **call.arguments, tasks=tasks, stop=stop))
    thread.shutdown(wait=False)
    try:
        try:
            await asyncio.wait([running])
        finally:
            try:
                await tasks.close()
            finally:
                stop.set()
    except asyncio.CancelledError as cancelled:
        while not running.done():  # a second cancellation must not cut short the saving
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        cancelled.result = running.result().result  # type: ignore[attr-defined]
        raise
    return concluded(running.result())


def search(
    evaluate: Evaluate,
    *,
    reduce: str | None,
    batch: int | None,
    jobs: int | None,
    executor: Executor | Client | None,
    retries: int,
    retry_on: RetryOn,
    timeout: float | None,
    on_failure: str | float,
    progress: bool | None,
    tasks: Tasks | None = None,
    stop: threading.Event | None = None,
    first_batch: int | None = None,
    **settings: Any,
) -> Ending:
    """Run a search, given all of `find`'s arguments. With a `first_batch`, batches start that small, and grow."""
    check_settings(on_failure, settings)
    patience = Patience.checked(retries, retry_on, timeout)
    if batch is not None:
        batch, settings["blocks"] = checked_size(batch, settings["blocks"])
    settings["evaluate"] = evaluate
    if reduce is not None:
        from goodarm.runners.reducing import reducing

        evaluate = reducing(evaluate, reduce, settings["outcome"], batched=batch is not None)
    with (
        pool_for(evaluate, patience, jobs=jobs, executor=executor, tasks=tasks, batched=batch is not None) as pool,
        study_with_cache(reduce=reduce, **settings) as (study, through_cache),
    ):
        pin_reducer(study, reduce)
        batches = None if batch is None else Batches(pool, batch, first_batch)
        trials, failures = through_cache(pool if batches is None else batches.pool), FailurePolicy(study, on_failure)
        return drive(study, trials, failures, progress=progress, stop=stop, batches=batches)


def concluded(ending: Ending) -> Result:
    """Warn the caller of the caller of what a search has to say, and return its result."""
    withheld = [f"The verdict is withheld. {marked(ending.result.withheld)}"] * bool(ending.result.withheld)
    for caution in (*ending.cautions, *withheld):
        warnings.warn(GoodarmWarning(caution), stacklevel=3)
    return ending.result
