"""Evidence on a quantile from a sample of items. docs/quantiles.md has the proof."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import Answer
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.records import NO_RECORDS, Records
from goodarm.core.step import count_asked
from goodarm.designs import Design
from goodarm.evidence.base import Metric
from goodarm.evidence.quantiles import Quantiles, sides
from goodarm.evidence.rule import Stopping
from goodarm.premises.batches import each_drifts
from goodarm.premises.sample import Doubt, Sample


class QuantilesOverItems(Quantiles):
    """The proof follows each arm's unbroken run of items, so no order of arrival can bias it."""

    shared = ("is_top",)

    @staticmethod
    def serves(design: Design) -> bool:
        return design.has_items and design.generalize

    @classmethod
    def joins_arms(cls, metric: Metric) -> bool:
        return False

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return cls.reworded(metric, each_drifts(sides(metric.outcome, sample), suspects))

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        # How far each arm's run reaches, where its bets begin, and how many of its items since then were lost.
        self._runs = np.zeros((problem.max_arms, 3), np.int64)
        self._ahead: dict[tuple[int, int], float] = {}
        self._changed: set[int] = set()

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self._runs

    @property
    def runs(self) -> tuple[Ints, Mapping[tuple[int, int], float]]:
        """How far each slot's run reaches, and the results beyond the runs by slot and place."""
        return self._runs[:, 0], self._ahead

    def saved(self) -> Sequence[NDArray[Any]]:
        return *super().saved(), np.array([(*cell, value) for cell, value in self._ahead.items()]).reshape(-1, 3)

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        super().load(saved[:-1])
        self._ahead = {(int(slot), int(place)): value for slot, place, value in saved[-1].tolist()}
        for ranks, lost in zip(self.state.arms, self._runs[:, 2].tolist(), strict=False):
            ranks.lost = lost

    def copy(self) -> Self:
        twin = super().copy()
        twin._runs, twin._ahead, twin._changed = self._runs.copy(), dict(self._ahead), set(self._changed)
        return twin

    def admit(self, slot: int, shown: int) -> None:
        self._runs[slot, 1] = shown

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        self._score(slot, [stratum], [value * self.scale.unit])
        return self.weigh(NO_RECORDS)

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        groups = results.groups()
        for slot, values, _, places in groups:
            new = self._score(slot, places.tolist(), (values * self.scale.unit).tolist())
            count_asked(self.views.problem, self.views.steering, slot, new * (not asked))
        return [group.arm for group in groups]

    def lose(self, slot: int, stratum: int) -> bool:
        """A failed trial's item is lost to its arm, and counts against every claim."""
        self.views.steering.failures[slot] += self._score(slot, [stratum], [math.nan])
        return True

    def _score(self, slot: int, places: list[int], values: list[float]) -> int:
        """Take in an arm's results, of which only an item's first counts. Return how many did."""
        (reached, debut, _), ranks, new = self._runs[slot].tolist(), self.state.arms[slot], 0
        for place, value in zip(places, values, strict=True):
            if place >= reached and (slot, place) not in self._ahead:
                self._ahead[slot, place], new = value, new + 1
                if not math.isnan(value):
                    self._told[slot].add(value)
        if self.metric.design.is_table:  # nothing is to come, so its gaps hold nothing up
            run = [self._ahead.pop((slot, place)) for place in set(places)]
        else:
            run = []
            while (slot, reached) in self._ahead:
                value, reached = self._ahead.pop((slot, reached)), reached + 1
                run += [value] * (reached > debut)
        for value in run:
            if math.isnan(value):
                ranks.lost += 1
            else:
                ranks.add(value)
        self._runs[slot] = reached, debut, ranks.lost
        if self._told[slot].count:
            self._show(slot)
        if ranks.count:
            self._prove(slot)
        self._changed.add(slot)
        return new

    def weigh(self, results: Records) -> Sequence[int]:
        """Weigh all that was told, whatever the ledger's queues hold back."""
        slots, self._changed = sorted(self._changed), set()
        return slots

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def decide(self) -> Answer:
        if self.problem.ranks and self.problem.wanted == 1:  # the method reads the leader there
            self.proof.is_top[:] = np.arange(self.problem.arms) == self.proof.leader[0]
        return super().decide()
