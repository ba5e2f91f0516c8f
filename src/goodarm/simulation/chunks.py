"""A chunk of runs: the unit that is seeded, and that a thread or a worker takes on."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from goodarm.core.answers import CROWDED
from goodarm.core.problem import Problem
from goodarm.core.seeds import generators
from goodarm.core.states import packed, viewed
from goodarm.core.tally import new_tally
from goodarm.errors import InputError
from goodarm.evidence.base import LABELS
from goodarm.methods.base import impossible_choice
from goodarm.methods.registry import is_built_in
from goodarm.simulation.batches import new_batch
from goodarm.simulation.loop import FINISHED, FULL, NO_SUCH_ARM, Job, Parts, Run, loop_over
from goodarm.simulation.record import RunResults, new_run_results
from goodarm.simulation.task import Player, Task
from goodarm.wording import quote

# Compiled code cannot be interrupted, so it is given about this many seconds of work at a time.
_SLICE = 0.05
_INTERPRETED_SLICE = 500
_opening = threading.Lock()


def _fresh_run(task: Task, problem: Problem) -> Run:
    question, arms, updates = task.question, problem.arms, task.question.evidence.updates
    tally = new_tally(arms, question.priors.points if question.parts.rule.needs_histogram else 0, problem.wanted)
    evidence = question.evidence.start(question.metric, question.parts, problem)
    if wrapped := updates.wrapped if updates else partial(new_batch, size=task.size) if task.batch > 1 else None:
        evidence = wrapped(evidence, tally)
        tally = new_tally(arms, 0, problem.wanted)._replace(**{key: getattr(tally, key) for key in LABELS})
    batch, spending = np.zeros(2 * task.size + arms, np.int64), np.array([0, problem.costs.max()])
    return Run(tally, question.steering(problem).start(problem), evidence, np.zeros(3, np.int64), batch, spending)


class Simulator:
    """The loop and its memory, on which one thread runs chunk after chunk."""

    def __init__(self, task: Task, on_compile: Callable[[], None] = lambda: None) -> None:
        (world, problem), question, arms = task.staged(), task.question, len(task.names)
        self._task, self._parts, self._on_compile = task, Parts.of(task, question.steering(problem)), on_compile
        self._fresh, self.record = _fresh_run(task, problem), new_run_results(0, 0)
        (run, memory), size = packed(self._fresh), task.size * task.lot
        scoring = np.zeros(arms), task.checkpoints, self.record, np.zeros(3, np.int64)
        self.job = Job(world, problem, run, memory, memory.copy(), size, *scoring)
        self._plain, self._allowance = np.errstate(all="ignore")(loop_over(self._parts)), max(10, 100_000 // arms)
        self._compiled = None if task.interpreted else self._compile()

    def _compile(self) -> Callable[..., int]:
        from goodarm.simulation.compiler import compiled_loop  # Numba is slow to load

        return compiled_loop(self._parts, self._task.question.method, (self.job, 0, *generators(0)), self._on_compile)

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        task, rngs, cursor, status = self._task, generators(self._task.seed, chunk), self.job.cursor, 0
        self.record, cursor[:] = new_run_results(runs, len(task.checkpoints)), 0
        self.job = self.job._replace(record=self.record)
        while status != FINISHED:
            if (done := cursor.item(2)) < task.interpreted:
                # A user's method is promised NumPy arrays.
                job = viewed(self.job)._replace(record=self.record) if is_built_in(task.question.method) else self.job
                status = self._plain(job, min(done + _INTERPRETED_SLICE * task.lot, task.interpreted), *rngs)
            else:
                self._compiled = self._compiled or self._compile()
                began = time.perf_counter()
                status = self._compiled(self.job, done + self._allowance, *rngs)
                if (took := time.perf_counter() - began) > _SLICE or cursor[2] >= done + self._allowance:
                    self._allowance = max(1, int(self._allowance * min(4, _SLICE / max(took, 1e-6))))
            if status == NO_SUCH_ARM:
                raise impossible_choice(task.question.method, self.job.problem)
            if status in (CROWDED, FULL):
                self._fresh = self._grown(self._fresh, status)
                run, memory = packed(self._grown(self.job.run, status))
                self.job = self.job._replace(run=run, memory=memory, fresh=packed(self._fresh)[1])
            yield int(cursor[0])

    def _grown(self, run: Run, status: int) -> Run:
        question = self._task.question
        if status == CROWDED:
            return run._replace(method=question.method.grow(run.method))
        return run._replace(evidence=question.evidence.updates.grown(run.evidence, self.job.size))  # type: ignore[union-attr,misc]


def new_player(task: Task, on_compile: Callable[[], None] = lambda: None) -> Player:
    """Return what can play a task."""
    if not task.is_live:
        return Simulator(task, on_compile)
    from goodarm.simulation.live import LivePlayer

    return LivePlayer(task)


@dataclass(frozen=True)
class PickledTask:
    """A task on its way to a worker, which unpickles it once however many chunks bring it.

    A method that travels by value has new functions each time it is unpickled, and they would be compiled again.
    """

    token: str
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, task: Task) -> "PickledTask":
        try:
            from cloudpickle import dumps  # comes with Dask, and can send a class from a script or a notebook
        except ImportError:
            dumps = pickle.dumps
        try:
            return cls(uuid.uuid4().hex, dumps(task))
        except Exception as error:
            raise InputError(
                f"The method {quote(str(task.question.method))} cannot be pickled for the workers: "
                f"{quote(error)}. Define it at the top of a module, with plain settings, or leave the executor out."
            ) from error


def play_chunk(pickled: PickledTask, chunk: int, runs: int) -> RunResults:
    """Run one chunk on a worker."""
    with _opening:
        task, idle = _opened(pickled)
        simulator = idle.pop() if idle else None
    simulator = simulator or new_player(task)
    for _ in simulator.play(chunk, runs):
        pass
    record = simulator.record
    idle.append(simulator)
    return record


@lru_cache(maxsize=4)  # a worker may serve several simulations at once, and is never told that one is over
def _opened(pickled: PickledTask) -> tuple[Task, list[Player]]:
    """Return the task, and the simulators for it that no thread is using."""
    return pickle.loads(pickled.content), []
