"""What is to be simulated, and what can play it."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.core.states import with_arrays
from goodarm.question import Question
from goodarm.simulation.record import RunResults
from goodarm.simulation.strata import Strata
from goodarm.simulation.world import Population, World, new_world


class Task(NamedTuple):
    """Plain settings, from which any process can build its own player.

    Attributes:
        interpreted: How many of each chunk's trials are run as plain Python, before the compiled loop takes over.
        lot: How many trials of an arm each choice stands for.
        batch: How many trials are asked for before any of them is told, unless there are blocks.
        is_live: Whether each run is a live study, with its checks.
        rows: The results to draw whole, where they have further columns.
    """

    question: Question
    source: Population
    names: list[str]
    checkpoints: Ints
    seed: int
    strata: Strata = Strata()
    interpreted: int = 0
    lot: int = 1
    is_live: bool = False
    rows: Records | None = None
    batch: int = 1

    @property
    def size(self) -> int:
        """The most trials of a batch or a block."""
        return self.batch * self.question.design.batch_size(len(self.names))

    def staged(self) -> tuple[World, Problem]:
        """Return a world and a problem for one player. A table of scores is only read, and is shared."""
        problem = self.question.problem(self.names, np.arange(len(self.names)))
        kept = with_arrays(self.strata.kept, lambda array: array.copy() if array.ndim == 1 else array)
        return new_world(self.source, self.question.scale, problem, kept), problem


class Player(Protocol):
    """Runs chunk after chunk, on one thread. `record` is what the last one left behind."""

    record: RunResults

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        """Run a chunk. Between slices of work, yield how many of its runs have ended."""
        ...
