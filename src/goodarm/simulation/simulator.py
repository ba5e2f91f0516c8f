"""The public face of the simulator."""

import dataclasses
import math
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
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
from goodarm.goals.base import ONE_ARM
from goodarm.goals.guards import Guards
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.simulation.instance import Instance
from goodarm.simulation.runs import Simulation, full_run
from goodarm.simulation.spread import chunk_sizes, on_threads, on_workers
from goodarm.simulation.strata import Strata, in_blocks, on_items
from goodarm.simulation.suppositions import control_first
from goodarm.simulation.task import Task
from goodarm.views.progress import progress_bar
from goodarm.wording import quote, setting

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_BUDGET = 10_000_000
INTERPRETED = 200_000  # of the plainest trials, which plain Python runs sooner than Numba compiles them
COMPILING = "This can take a minute or two, once."
_MOST_BLOCKS = 1000
_MOST_RUNS = 100_000_000
_GOALS = f"{setting('above', ...)}, {setting('below', ...)}, {setting('beats', ...)} or {setting('near_best', ...)}"


def simulate(
    instance: Instance,
    *,
    goal: Goal | None = None,
    outcome: Outcome | None = None,
    guards: Guards = None,
    items: int | None = None,
    generalize: bool | None = None,
    blocks: bool | int = False,
    block_spread: float = 0,
    batch: int = 1,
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
        instance: The arms. It supplies the outcome, and any goal, guards or costs that it has, unless they are given.
        goal, outcome, guards, generalize, blocks, costs, max_cost, method, stopping, confidence, delta: As for `Study`.
        items: The size of a fixed test set. For a table with items, all of them by default, or else that many, drawn
            anew in each run. Other arms get made-up items, on which they agree only by chance.
        block_spread: The standard deviation of the blocks' levels, in the outcome's units.
        batch: How many trials are asked for before their results come, as by `ask_batch`. Not with `blocks`.
        budget: The most trials in a run. So that a simulation always ends, it is ten million by default, 1,000
            blocks, or every arm on every item.
        runs: How many studies to run.
        checkpoints: Numbers of trials at which to score the answer, for `curve`. With `stopping="none"` the last
            one is the default budget.
        seed: The same seed gives the same result, with any number of jobs and on any executor.
        jobs: How many threads to use. By default one for each core, or one for work that is not compiled.
            On processes or a cluster, how many chunks of runs are handed out at once; 256 by default.
        executor: Any `concurrent.futures.Executor`, or a Dask `Client`. It is left open.
        progress: Whether to show progress. By default, only in a terminal or a notebook.

    >>> import goodarm as ga
    >>> runs = ga.simulate(ga.Instance.normal([0.6, 0.4, 0.3]), goal=ga.Above(0.5), runs=20, seed=0)
    >>> runs.method, runs.unfinished
    ('shortfall', 0)
    """
    if not isinstance(instance, Instance):
        raise InputError(f"The instance is {quote(instance)}. Give one such as Instance.normal([0.6, 0.4], sigma=1).")
    if (goal := instance.goal if goal is None else goal) is None:
        raise InputError(f"This instance has no goal of its own. Give {_GOALS}.")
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
        factors=instance.factors,
        guards=instance.guards if guards is None else guards,
        max_cost=max_cost,
    )
    question = dataclasses.replace(question, budget=question.budget or usual_budget(question, _MOST_BLOCKS))
    task = task_of(instance, question, checks.seed_or_random(seed), block_spread, batch)._replace(checkpoints=stops)
    if len(stops):
        limit = "the budget" if budget or full_run(question) is None else "the full run"
        checks.whole(stops[-1], f"The last checkpoint, which must be within {limit},", most=question.budget or 0)
    runs, jobs = checked_work(runs, jobs)
    pool = None if executor is None else as_executor(executor)
    is_small = runs * _rough_trials(question, instance) * effort(question) <= INTERPRETED

    def announce() -> None:
        if progress is not False:
            print(f"Compiling {question.method} with {question.stopping} stopping. {COMPILING}", file=sys.stderr)

    with progress_bar(f"Simulating {question.method}", total=runs, show=progress) as update:
        return played(task, runs, jobs, is_small, pool, update, announce)


def played(
    task: Task,
    runs: int,
    jobs: int | None,
    interpreted: bool,
    pool: Executor | None = None,
    on_progress: Callable[[int], None] = lambda ended: None,
    on_compile: Callable[[], None] = lambda: None,
) -> Simulation:
    """Play a task's runs. If they are `interpreted`, a chunk that takes many times its share is compiled after all."""
    allowance = int(2 * INTERPRETED / effort(task.question) / math.sqrt(len(chunk_sizes(runs))))
    task = task._replace(interpreted=interpreted * allowance * task.lot)
    if pool is None or type(pool) is ThreadPoolExecutor:
        jobs = jobs or (1 if interpreted or task.is_live else cores())
        return Simulation(task, on_threads(task, runs, jobs, pool, on_progress, on_compile))
    return Simulation(task, on_workers(task, runs, jobs, pool, on_progress))


def checked_work(runs: object, jobs: object) -> tuple[int, int | None]:
    """Return the numbers of runs and of jobs."""
    runs = checks.whole(runs, "The number of runs", most=_MOST_RUNS)
    return runs, None if jobs is None else checks.whole(jobs, "The number of jobs")


def effort(question: Question) -> float:
    """Return about how many of the plainest trials one of this question's costs, when it is interpreted."""
    return question.evidence.effort + question.method.effort + question.parts.rule.effort


def _rough_trials(question: Question, instance: Instance) -> float:
    """Return what a run would take, if every arm needed the trials of the one that decides it."""
    goal, means = question.goal, control_first(instance.means, instance.names, question.goal)
    gaps = goal.distances(means)[: None if goal.label_all or goal.cheapest else 1].min(initial=np.inf) + goal.tolerance
    gap = float(gaps * (abs(means[0]) if goal.is_relative else 1))
    sigma = float(np.fmax(question.outcome.sigmas(instance.names), instance._source.noise).max())
    level = 3 + math.log(question.max_arms) - math.log(question.delta)
    z = math.inf if not gap or question.stopping == "none" else sigma / gap
    each = 2 * level * z * z * (1 if goal.claims == ONE_ARM else 2)
    return min(question.budget or math.inf, question.max_arms * (1 + each)) + question.max_arms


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


def checked_batch(batch: object, question: Question) -> int:
    """Return how many trials are asked for at a time."""
    size = checks.whole(batch, "The size of a batch", most=checks.LARGEST_BATCH)
    if size > 1 and question.design.blocked:
        mend = f"Give its size as {setting('blocks', size)}, and leave out {setting('batch')}."
        raise InputError(f"Each block is a batch already. {mend}")
    return size


def task_of(instance: Instance, question: Question, seed: int, block_spread: object = 0, batch: object = 1) -> Task:
    """Return what is to be played. That is a live study if the arms break a premise, since the loop checks none."""
    design, outcome, source = question.design, question.outcome, instance._source
    spread = checks.positive(block_spread, setting("block_spread"), or_zero=True)
    if not outcome.is_bounded:
        outcome.check(100 * spread, f"A block's level at this {setting('block_spread')}")
    if spread and not design.blocked:
        mend = f"Give {setting('blocks', True)}, or leave it out."
        raise InputError(f"{setting('block_spread')} applies only to a study in blocks. {mend}")
    if question.columns and (not instance._rows or set(question.columns) - instance._rows.columns.keys() or spread):
        raise InputError(
            f"Each result needs its {quote(question.columns[0])}. Draw them from a table that has that column, "
            "read with the same outcome and guards."
        )
    if question.guards:
        _check_guards(instance, question)
    instance._check_fits(outcome)
    strata = in_blocks(outcome, spread) if design.blocked else Strata()
    if design.has_items:
        strata = on_items(design, source, instance._table)
    problem = question.problem(instance.names, np.arange(len(instance.names)))
    is_met = question.evidence.any_shape or instance._meets(problem)
    is_live = not question.evidence.compiles or (question.stopping in AUTO and not is_met)
    is_live |= bool(question.guards)
    rows = instance._rows if question.columns else None
    task = Task(question, source, instance.names, _checked_stops(None), seed, strata, is_live=is_live, rows=rows)
    return task._replace(batch=checked_batch(batch, question))


def _check_guards(instance: Instance, question: Question) -> None:
    assert instance._rows is not None
    if question.design.most_trials != (instance.items or 0):
        mend = f"Give a table with {setting('item_column')}, and leave out {setting('items')}."
        raise InputError(f"With guards, a simulation runs on just the items of its table. {mend}")
    for name, _, outcome in question.guards:
        cells = instance._rows.columns[name]
        for cell in cells[~outcome.accepts(cells)][:1] if instance.items is None or not outcome.is_binary else ():
            outcome.check(cell, f"A result of the guard {quote(name)}")


def _checked_stops(checkpoints: Any) -> Ints:
    if checkpoints is not None and not checks.is_many(checkpoints):
        raise InputError(f"The checkpoints are {quote(checkpoints)}. Give a list of numbers of trials.")
    stops = [] if checkpoints is None else [checks.whole(stop, "A checkpoint") for stop in checkpoints]
    return np.unique(np.array(stops, np.int64))
