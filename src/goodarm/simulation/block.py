"""A block of runs: the unit that is seeded, and that a thread or a worker takes on."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.problem import CROWDED, Ints, generators
from goodarm.core.states import packed
from goodarm.core.tally import new_tally
from goodarm.errors import InputError, quote
from goodarm.methods.base import impossible_choice
from goodarm.question import Question
from goodarm.simulation.compiler import compiled_loop
from goodarm.simulation.loop import FINISHED, NO_SUCH_ARM, Job, Record, Run
from goodarm.simulation.world import Source, World

# Compiled code cannot be interrupted, so it is given about this many seconds of work at a time.
_SLICE = 0.05
_opening = threading.Lock()


class Experiment(NamedTuple):
    """Plain settings, from which any process can build its own loop."""

    question: Question
    source: Source
    names: list[str]
    checkpoints: Ints
    seed: int


class Bench:
    """The compiled loop and its memory, on which one thread runs block after block."""

    def __init__(self, experiment: Experiment, on_compile: Callable[[], None] = lambda: None) -> None:
        self._experiment = experiment
        question, arms = experiment.question, len(experiment.names)
        problem, rule = question.problem(experiment.names, np.arange(arms)), question.parts.rule
        tally = new_tally(arms, question.priors.points if rule.needs_histogram else 0)
        self._fresh = Run(
            tally, question.method.start(problem), rule.start(problem, question.priors), np.zeros(1, np.int64)
        )
        world = World(experiment.source, question.scale, problem.sigmas.copy(), np.zeros(arms), np.zeros(arms))
        run, memory = packed(self._fresh)
        self.job = Job(
            world, problem, run, memory, memory.copy(), experiment.checkpoints, self._record(0), np.zeros(2, np.int64)
        )
        self._loop = compiled_loop(question, (self.job, 0, *generators(0)), on_compile)
        self._allowance = max(10, 100_000 // arms)

    def _record(self, runs: int) -> Record:
        def zeros(size: int, *kinds: Any) -> list[Any]:
            return [np.zeros(size, kind) for kind in kinds]

        checkpoints = len(self._experiment.checkpoints)
        return Record(*zeros(runs, np.int64, np.int64, np.int64, float), *zeros(checkpoints, np.int64, float, float))

    def play(self, block: int, runs: int) -> Iterator[int]:
        """Run a block into `job.record`. Between slices of work, yield how many of its runs have ended."""
        self.job = self.job._replace(record=self._record(runs), cursor=np.zeros(2, np.int64))
        rngs = generators(self._experiment.seed, block)
        while True:
            began = time.perf_counter()
            status = self._loop(self.job, self._allowance, *rngs)
            took = time.perf_counter() - began
            if status == NO_SUCH_ARM:
                raise impossible_choice(self._experiment.question.method, self.job.problem)
            if status == CROWDED:
                self._grow()
            elif status != FINISHED or took > _SLICE:
                self._allowance = max(1, int(self._allowance * min(4, _SLICE / max(took, 1e-6))))
            yield int(self.job.cursor[0])
            if status == FINISHED:
                return

    def _grow(self) -> None:
        grow = self._experiment.question.method.grow
        self._fresh = self._fresh._replace(method=grow(self._fresh.method))
        run, memory = packed(self.job.run._replace(method=grow(self.job.run.method)))
        self.job = self.job._replace(run=run, memory=memory, fresh=packed(self._fresh)[1])


@dataclass(frozen=True)
class Parcel:
    """An experiment on its way to a worker, which unpickles it once however many blocks bring it.

    A method that travels by value has new functions each time it is unpickled, and they would be compiled again.
    """

    token: str
    pickled: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, experiment: Experiment) -> "Parcel":
        try:
            from cloudpickle import dumps  # comes with Dask, and can send a class from a script or a notebook
        except ImportError:
            dumps = pickle.dumps
        try:
            return cls(uuid.uuid4().hex, dumps(experiment))
        except Exception as error:
            raise InputError(
                f"The method {quote(str(experiment.question.method))} cannot be pickled for the workers: "
                f"{quote(error)}. Define it at the top of a module, with plain settings, or leave the executor out."
            ) from error


def play_block(parcel: Parcel, block: int, runs: int) -> Record:
    """Run one block on a worker."""
    with _opening:
        experiment, idle = _opened(parcel)
        bench = idle.pop() if idle else None
    bench = bench or Bench(experiment)
    for _ in bench.play(block, runs):
        pass
    record = bench.job.record
    idle.append(bench)
    return record


@lru_cache(maxsize=4)  # a worker may serve several simulations at once, and is never told that one is over
def _opened(parcel: Parcel) -> tuple[Experiment, list[Bench]]:
    """Return the experiment, and the benches for it that no thread is using."""
    return pickle.loads(parcel.pickled), []
