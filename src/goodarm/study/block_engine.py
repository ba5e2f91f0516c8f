"""The engine of a study in blocks. It is shown whole blocks, and its tallies hold means adjusted for their levels."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Ints
from goodarm.core.cells import cells_of, fitted
from goodarm.core.groups import Group
from goodarm.core.problem import CONTROL, to_core
from goodarm.core.step import count_asked
from goodarm.core.tally import UNHEARD
from goodarm.question import Question
from goodarm.evidence.within_blocks import Comparisons
from goodarm.study.engine import Engine


class BlockEngine(Engine):
    """Its `rule_state` grows with the blocks, so it is no tuple of arrays, and has no snapshot."""

    rule_state: Comparisons

    def _set_up(self, question: Question, names: Sequence[str], order: Ints) -> None:
        super()._set_up(question, names, order)
        self.rule_state, self._told = Comparisons(self.problem, question.priors), np.zeros(len(order), np.int64)

    def widen(self, question: Question, names: Sequence[str]) -> None:
        comparisons, told = self.rule_state, self._told
        super().widen(question, names)
        self.rule_state, self._told[: len(told)] = comparisons, told
        self.refresh()

    def copy(self) -> Self:
        twin = super().copy()
        twin._told = self._told.copy()
        return twin

    def _copied_rule_state(self) -> Comparisons:
        return copy.copy(self.rule_state)

    def proven_test(self) -> Callable[..., Any]:
        return partial(self.parts.proven_rule.test, self.rule_state, self._problem, self._proof)

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        return self.rule_state.means(first, second)

    def told(self) -> Ints:
        return self._told

    def choose(self, batch: Sequence[int] = (), size: int = 1) -> int:
        """A block begins with the control or the leader, and always has a second arm."""
        self.catch_up()
        if not batch and (self.problem.control >= 0 or self._steering.heard[0]):
            return self.arm_of(CONTROL if self.problem.control >= 0 else self._steering.leader[0])
        if len(batch) < size - 1 or len(set(batch)) != 1 or self.problem.arms == 1:
            return super().choose()
        self._steering.eligible[self.slots[batch[0]]] = False
        try:
            return super().choose()
        finally:
            self._steering.eligible[self.slots[batch[0]]] = True

    def steer(self, groups: Iterable[Group], *, asked: bool) -> None:
        """The method sees results as pending until their block is complete."""
        for group in groups:
            if (slot := self.slots[group.arm]) != NO_ARM:
                self._told[slot] += (size := int(np.sum(group.times)))
                count_asked(self._problem, self._steering, slot, (0 if asked else size) - self._steering.failures[slot])
                self._steering.failures[slot] = 0

    def _weigh(self, groups: Sequence[Group]) -> list[int]:
        scaled = [
            group._replace(arm=self.slots[group.arm], values=to_core(self.scale, np.asarray(group.values)))
            for group in groups
            if self.slots[group.arm] != NO_ARM
        ]
        if not scaled:
            return []
        self.rule_state.add(cells_of(scaled))
        counts, means, residuals, freedom = fitted(self.rule_state.cells, self.problem.arms)
        for tally in (self.proof, self.steering):
            tally.results[:], tally.residuals[:] = counts, (residuals, freedom)
            tally.means[:] = np.where(counts > 0, means.clip(0, 1) if self.problem.bounded else means, UNHEARD)
            tally.squares[:] = np.maximum(counts - 1, 0) * residuals / max(freedom, 1)
            tally.heard[0], tally.leader[0] = np.count_nonzero(counts), tally.means.argmax()
        self.proof.counts[:], self.proof.total[0] = counts, counts.sum()
        for slot in range(self.problem.arms):
            self._observe(slot)
        return [CONTROL]  # its review is that of every arm

    def uncompared(self) -> int:
        """Return how many results lie in blocks without the control, or with no other arm."""
        cells = self.rule_state.cells
        usable = np.bincount(cells.blocks)[cells.blocks] > 1
        if self.problem.control >= 0:
            usable &= np.isin(cells.blocks, cells.blocks[cells.arms == CONTROL])
        return int(cells.counts[~usable].sum())
