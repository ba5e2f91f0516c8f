"""Simulated arms whose results depend on a trial's stratum."""

import math
from collections.abc import Callable, Mapping
from typing import Protocol, TypeAlias

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.records import NO_COLUMNS, Records
from goodarm.question import Question
from goodarm.simulation.world import Source, listed_value

_LEAST_LEFT = 0.05  # under a relative margin, a block leaves the means this share of themselves


Drawn: TypeAlias = tuple[float, Mapping[str, float]]  # a value, and its further columns


class StratifiedWorld(Protocol):
    """The truth of one run, in the user's order and units."""

    means: Floats  # what an answer is judged by

    def result(self, arm: int, stratum: int) -> Drawn:
        """Return the result of one trial."""
        ...


# Makes the world of a new run. It travels to workers, so it must pickle.
WorldMaker: TypeAlias = Callable[[Source, Question, list[str], np.random.Generator], StratifiedWorld]


class RealRows:
    """Draws whole rows of a table, so that a value keeps its further columns."""

    def __init__(
        self, source: Source, question: Question, names: list[str], rng: np.random.Generator, *, rows: Records
    ) -> None:
        self._rng, self._rows = rng, [rows.only(rows.arms == arm) for arm in range(len(names))]
        self.means = np.array([question.outcome.truth(own) for own in self._rows])

    def result(self, arm: int, stratum: int) -> Drawn:
        own = self._rows[arm]
        row = int(self._rng.random() * len(own.values))
        return own.values.item(row), {name: column.item(row) for name, column in own.columns.items()}


class ShiftedBlocks:
    """Each block has a normal level, which moves all arms' means alike: by one share, if the margin is relative.

    So the true answer is the same in every block. Levels are cut off where a mean would leave the outcome's range.
    """

    def __init__(
        self, source: Source, question: Question, names: list[str], rng: np.random.Generator, *, spread: float
    ) -> None:
        self._source, self._outcome, self._rng, self._spread = source, question.outcome, rng, spread
        self.means = rng.uniform(source.lowest, source.highest)
        self._levels: dict[int, float] = {}
        self._gains, self._limit = np.ones(len(names)), math.inf
        if question.goal.is_relative:
            control = abs(self.means[names.index(str(question.goal.control_name))])
            self._gains, self._limit = self.means / (control or 1.0), (1 - _LEAST_LEFT) * control
        room, moved = np.minimum(self.means - self._outcome.low, self._outcome.high - self.means), self._gains != 0
        self._limit = float((room[moved] / abs(self._gains[moved])).min(initial=self._limit))

    def result(self, arm: int, stratum: int) -> Drawn:
        return self._value(arm, stratum), NO_COLUMNS

    def _value(self, arm: int, stratum: int) -> float:
        source, outcome, rng, mean = self._source, self._outcome, self._rng, float(self.means[arm])
        if stratum not in self._levels:
            self._levels[stratum] = min(max(self._spread * rng.standard_normal(), -self._limit), self._limit)
        shift = self._levels[stratum] * float(self._gains[arm])
        if not len(source.values):
            return mean + shift + float(source.noise[arm]) * rng.standard_normal()
        value = listed_value(source, arm, rng.random())
        if not outcome.is_bounded or not shift:
            return value + shift
        # Going this share of the way to the end of the range, or all of it this often, moves the mean by the shift.
        end = outcome.high if shift > 0 else outcome.low
        share = min(1.0, shift / (end - mean))
        return value + (end - value) * (rng.random() < share if outcome.is_binary else share)
