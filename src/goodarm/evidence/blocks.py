"""Evidence on comparisons in blocks. It weighs whole blocks, and its tallies hold means adjusted for their levels."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import cells_of, fitted
from goodarm.core.problem import CONTROL, Problem, to_core
from goodarm.core.records import Records
from goodarm.core.tally import UNHEARD
from goodarm.designs import Design
from goodarm.evidence import within_blocks
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.rule import OURS, Rules, Stopping
from goodarm.goals import Goal
from goodarm.outcomes import Outcome
from goodarm.premises.normal import normal_doubts
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import counted

_RULES = Rules(None, within_blocks.PAIR, None)


class WithinBlocks(Evidence):
    """Two arms are compared in the blocks that held both, so that a block's level cancels."""

    moves_all = True
    state: within_blocks.Comparisons

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        serves = design.cancels_levels and outcome.evidence in ("binary", "bounded", "known", "pooled")
        return _RULES if serves and name in OURS else None

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        outcome = metric.outcome
        if outcome.is_bounded:
            return []
        return normal_doubts(sample, outcome.sigmas(sample.names), suspects, pooled=outcome.pooled, blocked=True)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self.state, self._told = within_blocks.Comparisons(problem, metric.priors), np.zeros(problem.arms, np.int64)

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self._told

    def saved(self) -> Sequence[NDArray[Any]]:
        return self.state.saved()

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        self.state.load(saved)

    def copy(self) -> Self:
        twin = super().copy()
        twin.state, twin._told = copy.copy(self.state), self._told.copy()
        twin.refresh()
        return twin

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        """The method sees results as pending until their block is complete."""
        sizes = np.bincount(results.arms, results.times, self.problem.arms).astype(np.int64)
        self._told += sizes
        for slot in np.flatnonzero(sizes).tolist():
            self.count_results(slot, 0 if asked else sizes.item(slot))
        return ()

    def weigh(self, results: Records) -> Sequence[int]:
        if not len(results.arms):
            return ()
        scaled = [group._replace(values=to_core(self.scale, group.values)) for group in results.groups()]
        self.state.add(cells_of(scaled))
        counts, means, residuals, freedom = fitted(self.state.cells, self.problem.arms)
        for tally in (self.proof, self.steering):
            tally.results[:], tally.residuals[:] = counts, (residuals, freedom)
            tally.means[:] = np.where(counts > 0, means.clip(0, 1) if self.problem.bounded else means, UNHEARD)
            tally.squares[:] = np.maximum(counts - 1, 0) * residuals / max(freedom, 1)
            tally.heard[0], tally.leader[0] = np.count_nonzero(counts), tally.means.argmax()
        self.proof.counts[:], self.proof.total[0] = counts, counts.sum()
        return (CONTROL,)  # its review is that of every arm

    def bounds(self) -> tuple[Floats, Floats]:
        """An arm has no mean of its own to bound, since a block's level may be anything."""
        low, high = (0.0, 1.0) if self.problem.bounded else (-math.inf, math.inf)
        return np.where(self.proof.results, math.nan, low), np.where(self.proof.results, math.nan, high)

    def told(self) -> Ints:
        return self._told

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        return self.state.means(first, second)

    def notes(self) -> list[str]:
        cells = self.state.cells
        usable = np.bincount(cells.blocks)[cells.blocks] > 1
        if self.problem.control >= 0:
            usable &= np.isin(cells.blocks, cells.blocks[cells.arms == CONTROL])
        lacking = "with one arm only" if self.problem.control < 0 else "without the control, or with nothing else"
        idle = int(cells.counts[~usable].sum())
        return [f"{counted(idle, 'result')} cannot be compared, being in blocks {lacking}."] * bool(idle)
