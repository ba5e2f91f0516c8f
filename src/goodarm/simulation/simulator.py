"""The public face of the simulator."""

import dataclasses
import sys
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Ints
from goodarm.costs import Costs
from goodarm.designs import Items
from goodarm.designs.items import item_set
from goodarm.errors import InputError
from goodarm.evidence.registry import AUTO
from goodarm.executors import as_executor, cores
from goodarm.goals import Goal
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.simulation.instance import Instance
from goodarm.simulation.item_sets import item_world
from goodarm.simulation.runs import Simulation, full_run
from goodarm.simulation.strata import RealRows, ShiftedBlocks, WorldMaker
from goodarm.simulation.task import Task
from goodarm.views.progress import progress_bar
from goodarm.wording import quote, setting

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_BUDGET = 10_000_000
_MOST_BLOCKS = 1000
_MOST_RUNS = 100_000_000


def simulate(
    instance: Instance,
    *,
    goal: Goal | None = None,
    outcome: Outcome | None = None,
    items: int | None = None,
    generalize: bool | None = None,
    blocks: bool | int = False,
    block_spread: float = 0,
    costs: Costs = None,
    max_cost: float | None = None,
    method: str | Method = "auto",
    stopping: str = "auto",
    confidence: float | None = None,
    delta: float | None = None,
    budget: int | None = None,
    runs: int = 1000,
    checkpoints: Iterable[int] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: "Executor | Client | None" = None,
    progress: bool | None = None,
) -> Simulation:
    """Run many studies on arms whose truth is known, and report their trials and errors.

    Args:
        instance: The arms. It supplies the outcome, and any goal or costs that it has, unless they are given.
        goal, outcome, generalize, blocks, costs, max_cost, method, stopping, confidence, delta: As for `Study`.
        items: The size of a fixed test set. For a table with items, all of them by default, or else that many, drawn
            anew in each run. Other arms get made-up items, on which they agree only by chance.
        block_spread: The standard deviation of the blocks' levels, in the outcome's units.
        budget: The most trials in a run. So that a simulation always ends, it is ten million by default, 1,000
            blocks, or every arm on every item.
        runs: How many studies to run.
        checkpoints: Numbers of trials at which to score the answer, for `curve`. With `stopping="none"` the last
            one is the default budget.
        seed: The same seed gives the same result, with any number of jobs and on any executor.
        jobs: How many threads to use. By default one for each core, or one for blocks and items, which are not
            compiled. On processes or a cluster, how many chunks of runs are handed out at once; 256 by default.
        executor: Any `concurrent.futures.Executor`, or a Dask `Client`. It is left open.
        progress: Whether to show progress. By default, only in a terminal or a notebook.

    >>> import goodarm as ga
    >>> runs = ga.simulate(ga.Instance.normal([0.6, 0.4, 0.3]), goal=ga.Above(0.5), runs=20, seed=0)
    >>> runs.method, runs.unfinished
    ('shortfall', 0)
    """
    from goodarm.simulation.spread import on_threads, on_workers

    if not isinstance(instance, Instance):
        raise InputError(f"The instance is {quote(instance)}. Give one such as Instance.normal([0.6, 0.4], sigma=1).")
    if (goal := instance.goal if goal is None else goal) is None:
        raise InputError("This instance has no goal of its own. Give one: above, below, beats or near-best.")
    stops = _checked_stops(checkpoints)
    if stopping == "none" and budget is None:
        if not len(stops):
            raise InputError('With the stopping rule "none", only a budget ends a run. Give one.')
        budget = int(stops[-1])
    question = pose(
        instance.names,
        goal=goal,
        outcome=instance.outcome if outcome is None else outcome,
        method=method,
        stopping=stopping,
        confidence=confidence,
        delta=delta,
        budget=budget,
        items=item_design(instance.items if items is None else items, generalize=generalize),
        blocks=blocks,
        costs=instance.costs if costs is None else costs,
        max_cost=max_cost,
    )
    question = dataclasses.replace(question, budget=question.budget or usual_budget(question, _MOST_BLOCKS))
    world = _world(question, instance, block_spread)
    if len(stops):
        limit = "the budget" if budget or full_run(question) is None else "the full run"
        checks.whole(stops[-1], f"The last checkpoint, which must be within {limit},", most=question.budget or 0)
    instance._check_fits(question.outcome)
    runs = checks.whole(runs, "The number of runs", most=_MOST_RUNS)
    jobs = None if jobs is None else checks.whole(jobs, "The number of jobs")
    pool = None if executor is None else as_executor(executor)
    task = Task(question, instance._source, instance.names, stops, checks.seed_or_random(seed), world)

    def announce() -> None:
        if progress is not False:
            print(
                f"Compiling {question.method} with {question.stopping} stopping. This takes a few seconds, once.",
                file=sys.stderr,
            )

    with progress_bar(f"Simulating {question.method}", total=runs, show=progress) as update:
        if pool is None or type(pool) is ThreadPoolExecutor:
            records = on_threads(task, runs, jobs or (1 if world else cores()), pool, update, announce)
        else:
            records = on_workers(task, runs, jobs, pool, update)
    return Simulation(question, stops, records)


def item_design(count: int | None, *, generalize: bool | None) -> Items | None:
    """Return the design for that many items, if there are any."""
    if count is not None:
        count = checks.whole(count, "The number of items to simulate")
    return item_set(count, generalize=generalize)[0]


def usual_budget(question: Question, blocks: int) -> int:
    """Return the trials at which a run is cut off: that many blocks, or the full run of a set of items."""
    design = question.design
    if (calls := full_run(question)) is not None:
        return calls
    return min(blocks * design.batch_size(question.max_arms), DEFAULT_BUDGET) if design.blocked else DEFAULT_BUDGET


def _world(question: Question, instance: Instance, block_spread: object) -> WorldMaker | None:
    """Return the world that a live study needs, or None if the compiled loop will do, which checks no premise."""
    spread = checks.positive(block_spread, "block_spread", or_zero=True)
    if not question.outcome.is_bounded:
        question.outcome.check(100 * spread, "A block's level at this block_spread")
    if spread and not question.design.blocked:
        mend = f"Give {setting('blocks', True)}, or leave it out."
        raise InputError(f"{setting('block_spread')} applies only to a study in blocks. {mend}")
    if isinstance(question.design, Items):
        return item_world(question.design, instance._table)
    if question.columns:
        if instance._rows is None or instance._rows.columns.keys() != set(question.columns) or spread:
            raise InputError(
                f"Each result needs its {quote(question.columns[0])}. Draw them from a table that has that column, "
                "read with the same outcome."
            )
        return partial(RealRows, rows=instance._rows)
    is_checked = question.stopping in AUTO and not instance._meets(question.outcome)
    return partial(ShiftedBlocks, spread=spread) if is_checked or not question.evidence.compiles else None


def _checked_stops(checkpoints: Any) -> Ints:
    if checkpoints is not None and not checks.is_many(checkpoints):
        raise InputError(f"The checkpoints are {quote(checkpoints)}. Give a list of numbers of trials.")
    stops = [] if checkpoints is None else [checks.whole(stop, "A checkpoint") for stop in checkpoints]
    return np.unique(np.array(stops, np.int64))
