"""A chunk of runs: the unit that is seeded, and that a thread or a worker takes on."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from goodarm.core.answers import CROWDED
from goodarm.core.seeds import generators
from goodarm.core.states import packed
from goodarm.core.tally import new_tally
from goodarm.errors import InputError
from goodarm.methods.base import impossible_choice
from goodarm.simulation.compiler import compiled_loop
from goodarm.simulation.live import LivePlayer
from goodarm.simulation.loop import FINISHED, NO_SUCH_ARM, Job, Run
from goodarm.simulation.record import RunResults, new_run_results
from goodarm.simulation.task import Player, Task
from goodarm.simulation.world import World
from goodarm.wording import quote

# Compiled code cannot be interrupted, so it is given about this many seconds of work at a time.
_SLICE = 0.05
_opening = threading.Lock()


class Simulator:
    """The compiled loop and its memory, on which one thread runs chunk after chunk."""

    def __init__(self, task: Task, on_compile: Callable[[], None] = lambda: None) -> None:
        self._task = task
        question, arms = task.question, len(task.names)
        problem, rule = question.problem(task.names, np.arange(arms)), question.parts.rule
        tally = new_tally(arms, question.priors.points if rule.needs_histogram else 0, problem.wanted)
        self._fresh = Run(
            tally,
            question.method.start(problem),
            rule.start(problem, question.priors),
            np.zeros(1, np.int64),
            np.array([0.0, problem.costs.max()]),
        )
        world = World(
            task.source, question.scale, np.stack((problem.sigmas, problem.costs, problem.tiers)), *np.zeros((3, arms))
        )
        run, memory = packed(self._fresh)
        self.job = Job(
            world, problem, run, memory, memory.copy(), task.checkpoints, new_run_results(0, 0), np.zeros(2, np.int64)
        )
        self._loop = compiled_loop(question, (self.job, 0, *generators(0)), on_compile)
        self._allowance = max(10, 100_000 // arms)

    @property
    def record(self) -> RunResults:
        return self.job.record

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        self.job = self.job._replace(
            record=new_run_results(runs, len(self.job.checkpoints)), cursor=np.zeros(2, np.int64)
        )
        rngs = generators(self._task.seed, chunk)
        while True:
            began = time.perf_counter()
            status = self._loop(self.job, self._allowance, *rngs)
            took = time.perf_counter() - began
            if status == NO_SUCH_ARM:
                raise impossible_choice(self._task.question.method, self.job.problem)
            if status == CROWDED:
                self._grow()
            elif status != FINISHED or took > _SLICE:
                self._allowance = max(1, int(self._allowance * min(4, _SLICE / max(took, 1e-6))))
            yield int(self.job.cursor[0])
            if status == FINISHED:
                return

    def _grow(self) -> None:
        grow = self._task.question.method.grow
        self._fresh = self._fresh._replace(method=grow(self._fresh.method))
        run, memory = packed(self.job.run._replace(method=grow(self.job.run.method)))
        self.job = self.job._replace(run=run, memory=memory, fresh=packed(self._fresh)[1])


def new_player(task: Task, on_compile: Callable[[], None] = lambda: None) -> Player:
    """Return what can play a task."""
    if task.world is None:
        return Simulator(task, on_compile)
    return LivePlayer(task, task.world)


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
