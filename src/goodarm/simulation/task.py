"""What is to be simulated, and what can play it."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from goodarm.core.arrays import Ints
from goodarm.question import Question
from goodarm.simulation.record import RunResults
from goodarm.simulation.strata import WorldMaker
from goodarm.simulation.world import Source


class Task(NamedTuple):
    """Plain settings, from which any process can build its own player. With a `world`, that is the live engine."""

    question: Question
    source: Source
    names: list[str]
    checkpoints: Ints
    seed: int
    world: WorldMaker | None = None


class Player(Protocol):
    """Runs chunk after chunk, on one thread."""

    @property
    def record(self) -> RunResults:
        """What the last chunk left behind."""
        ...

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        """Run a chunk into `record`. Between slices of work, yield how many of its runs have ended."""
        ...
