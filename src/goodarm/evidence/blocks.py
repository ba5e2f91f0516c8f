"""Evidence on comparisons in blocks. It weighs whole blocks, and its tallies hold means adjusted for their levels."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import Cells, Fit, add_to_cell, cells_between, cells_of, fit, is_met
from goodarm.core.problem import CONTROL, Problem, to_core
from goodarm.core.records import Records
from goodarm.core.scans import At, Each, entry, fill, larger, place_of_largest, reduced, smaller, sort_by, where
from goodarm.core.states import lengthened
from goodarm.core.tally import UNHEARD, Tally
from goodarm.designs import Design
from goodarm.evidence import within_blocks
from goodarm.evidence.base import Evidence, Metric, Updates
from goodarm.evidence.rule import OURS, Rules, Stopping
from goodarm.evidence.within_blocks import Comparisons, add_residuals
from goodarm.goals import Goal
from goodarm.goals.base import Test
from goodarm.outcomes import Outcome
from goodarm.premises.normal import normal_doubts
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import counted

_RULES = Rules(None, within_blocks.PAIR, None)


def _note(state: Comparisons, problem: Problem, tally: Tally, arm: int, value: float, place: int) -> None:
    add_to_cell(state.block, arm, value)


def _look(observe: Any, state: Comparisons, problem: Problem, tally: Tally, arms: Ints) -> int:
    cells, block, first = state.cells, state.block, state.size[0]
    end, number = first, cells.blocks[first - 1] + 1 if first else 0
    for arm in range(problem.arms):
        count = block[arm, 0]
        if count:
            cells.arms[end], cells.blocks[end], cells.counts[end] = arm, number, count
            cells.means[end], cells.squares[end] = block[arm, 1] / count, block[arm, 2]
            block[arm, 0], block[arm, 1], end = 0.0, 0.0, end + 1
    if problem.pooled:
        add_residuals(state, cells_between(cells, first, end))
    _estimate(state, problem, tally, cells_between(cells, 0, end))
    arms[0] = CONTROL  # its review is that of every arm
    return 1


def _estimate(state: Comparisons, problem: Problem, tally: Tally, cells: Cells) -> None:
    """Index all the cells so far, and fit the tally's means to them."""
    state.size[0], model = len(cells.arms), fit(cells, state.by_arm, np.asarray(state.by_block))
    sort_by(state.order, state.ends, cells.arms)
    fill(tally.results, entry, (model.counts,))
    fill(tally.means, _mean, (model, problem.bounded))
    fill(tally.squares, _squares, (model,))
    tally.residuals[0], tally.residuals[1] = model.residuals, model.freedom
    tally.heard[0] = reduced(np.add, problem.arms, is_met, (model.counts,))
    tally.leader[0] = place_of_largest(tally.means)


def _mean(at: At, model: Fit, bounded: bool) -> Each:
    mean = model.means[at]
    return where(model.counts[at] > 0, smaller(larger(mean, 0.0), 1.0) if bounded else mean, UNHEARD)


def _squares(at: At, model: Fit) -> Each:
    return larger(model.counts[at] - 1, 0.0) * model.residuals / max(model.freedom, 1.0)


def _is_crowded(state: Comparisons, size: int) -> bool:
    return bool(state.size[0] + size > len(state.order))


def _grown(state: Comparisons, size: int) -> Comparisons:
    """Return the state with room for that many more cells, and for half as many again as before."""
    used, room = state.size[0], 3 * len(state.cells.arms) // 2 + size
    cells = Cells._make(lengthened(column[:used], room) for column in state.cells)
    return state._replace(cells=cells, order=lengthened(state.order[:used], room), by_block=np.zeros(2 * room))


class WithinBlocks(Evidence):
    """Two arms are compared in the blocks that held both, so that a block's level cancels."""

    compiles, moves_all, effort = True, True, 3
    updates = Updates(_note, _look, _is_crowded, _grown)
    shared = ("results", "residuals", "means", "squares", "heard", "leader")
    state: Comparisons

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

    @staticmethod
    def start(metric: Metric, parts: Stopping, problem: Problem) -> Comparisons:
        return within_blocks.new_comparisons(problem, metric.priors)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self._told = np.zeros(problem.arms, np.int64)

    @property
    def arrays(self) -> tuple[object, ...]:
        state = self.state
        fixed = state.size, state.seen, state.effects, state.residuals, state.spread
        return self.proof, self.steering, *fixed, self._told

    def saved(self) -> Sequence[NDArray[Any]]:
        return cells_between(self.state.cells, 0, self.state.size[0])

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        self.state = _grown(self.state._replace(cells=Cells(*saved)), 0)
        sort_by(self.state.order, self.state.ends, saved[0])

    def copy(self) -> Self:
        twin = super().copy()
        twin._told = self._told.copy()
        return twin

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        """The method sees results as pending until their block is complete."""
        self._told += self.count_each(results, asked=asked)
        return ()

    def weigh(self, results: Records) -> Sequence[int]:
        if not len(results.arms):
            return ()
        new = cells_of([group._replace(values=to_core(self.scale, group.values)) for group in results.groups()])
        if _is_crowded(self.state, len(new.arms)):
            self.state = _grown(self.state, len(new.arms))
            self.refresh()
        (problem, _, proof, state), cells, first = self.views, self.state.cells, self.state.size.item()
        begins = np.diff(new.blocks, prepend=new.blocks[0] - 1) > 0
        numbered = new._replace(blocks=begins.cumsum() + (cells.blocks[first - 1] if first else -1))
        for column, added in zip(cells, numbered, strict=True):
            column[first : first + len(added)] = added
        for start, end in pairwise([*np.flatnonzero(begins), len(begins)]) if problem.pooled else ():
            add_residuals(state, cells_between(new, start, end))
        _estimate(state, problem, proof, cells_between(cells, 0, first + len(begins)))
        self.proof.counts[:], self.proof.total[0] = self.proof.results, self.proof.results.sum()
        return (CONTROL,)

    def bounds(self) -> tuple[Floats, Floats]:
        """An arm has no mean of its own to bound, since a block's level may be anything."""
        low, high = (0.0, 1.0) if self.problem.bounded else (-math.inf, math.inf)
        return np.where(self.proof.results, math.nan, low), np.where(self.proof.results, math.nan, high)

    def test_at_once(self) -> Test | None:
        is_served = self.problem.control >= 0 and not self.problem.pooled
        return within_blocks.against_the_control(self.views.state, self.problem) if is_served else None

    def told(self) -> Ints:
        return self._told

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        return within_blocks.pair_means(self.views.state, self.problem, first, second)

    def notes(self) -> list[str]:
        cells = Cells(*self.saved())
        usable = np.bincount(cells.blocks)[cells.blocks] > 1
        if self.problem.control >= 0:
            usable &= np.isin(cells.blocks, cells.blocks[cells.arms == CONTROL])
        lacking = "with one arm only" if self.problem.control < 0 else "without the control, or with nothing else"
        idle = int(cells.counts[~usable].sum())
        return [f"{counted(idle, 'result')} cannot be compared, being in blocks {lacking}."] * bool(idle)
