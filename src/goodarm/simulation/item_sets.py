"""Simulated sets of items: the rows of a real table, or items that are made up as they are met."""

from collections import defaultdict
from functools import partial

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.records import NO_COLUMNS
from goodarm.core.scans import Each
from goodarm.designs import Items
from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.simulation.strata import Drawn, WorldMaker
from goodarm.simulation.world import Source, listed_value
from goodarm.wording import setting


class RealItems:
    """Items of a table that has a row for each arm. Under `generalize`, the table is the population of a new set."""

    def __init__(
        self, source: Source, question: Question, names: list[str], rng: np.random.Generator, *, table: Floats
    ) -> None:
        design, self._table = question.design, table
        assert isinstance(design, Items)
        self._items = rng.choice(table.shape[1], design.count, replace=design.generalize)
        is_whole = design.generalize or design.count == table.shape[1]
        self.means = source.lowest if is_whole else table.take(self._items, axis=1).mean(axis=1)

    def result(self, arm: int, stratum: int) -> Drawn:
        return float(self._table[arm, self._items[stratum]]), NO_COLUMNS


class MadeUpItems:
    """An arm's scores are evenly spaced quantiles of its results, so its mean on the set is as near its own as can be.

    Each arm's are shuffled apart, as they are met: arms agree on an item only by chance.
    """

    def __init__(self, source: Source, question: Question, names: list[str], rng: np.random.Generator) -> None:
        self._source, self._rng, self._count = source, rng, question.design.most_trials
        self._met = [0] * len(names)
        self._swapped: defaultdict[int, dict[int, int]] = defaultdict(dict)
        below = np.searchsorted(self._quantile(np.arange(self._count)), source.chances)
        times = np.diff(below, prepend=0)
        times[source.starts[:-1]] = below[source.starts[:-1]]
        self.means = np.add.reduceat(times * source.values, source.starts[:-1]) / self._count

    def _quantile(self, rank: Each) -> Each:
        return (rank + 0.5) / self._count

    def result(self, arm: int, stratum: int) -> Drawn:
        first, swapped = self._met[arm], self._swapped[arm]
        pick = first + int(self._rng.random() * (self._count - first))  # a step of Fisher and Yates's shuffle
        rank, swapped[pick] = swapped.get(pick, pick), swapped.get(first, first)
        self._met[arm] += 1
        return listed_value(self._source, arm, self._quantile(rank)), NO_COLUMNS


class MadeUpSample:
    """Under `generalize`, each score is a fresh draw, and an answer is judged by the arms' own means."""

    def __init__(self, source: Source, question: Question, names: list[str], rng: np.random.Generator) -> None:
        self._source, self._rng, self.means = source, rng, source.lowest

    def result(self, arm: int, stratum: int) -> Drawn:
        return listed_value(self._source, arm, self._rng.random()), NO_COLUMNS


def item_world(design: Items, table: Floats | None) -> WorldMaker:
    """Return what makes each run's set of items, from a table of real scores if there is one."""
    if table is None:
        return MadeUpSample if design.generalize else MadeUpItems
    if design.count > table.shape[1] and not design.generalize:
        raise InputError(
            f"The table has {table.shape[1]:,} items, and {design.count:,} are asked for. Give no more than it has, "
            f"or leave out {setting('generalize', False)}, and a larger set of items like them is drawn."
        )
    return partial(RealItems, table=table)
