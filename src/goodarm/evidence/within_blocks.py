"""Evidence from comparisons within blocks, in which a block's level cancels. Nothing here is compiled."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import NO_CELLS, Cells
from goodarm.core.levels import pair_level
from goodarm.core.problem import Problem
from goodarm.core.special import log_sum_exp
from goodarm.core.tally import Tally, rounding
from goodarm.evidence import bets
from goodarm.evidence.pooled_spread import holds_at_every_spread, spread_bets
from goodarm.evidence.rule import Priors, Rule


class _Pair(NamedTuple):
    """Two arms over the blocks that held both, each with a weight. Averages are weighted, and sums are not."""

    weight: float
    mean: float
    other_mean: float
    noise: float  # the variance of the weighted sum of one arm's cell means: in units of σ², or for a range as observed
    other_noise: float
    scatter: Floats  # the weighted sums of squares and products of the cell means about their averages


class Comparisons:
    """The cells of the blocks that are complete, and what a test needs of them."""

    def __init__(self, problem: Problem, priors: Priors) -> None:
        self.cells, self._problem, self._bounded = NO_CELLS, problem, problem.bounded
        self.level, self.rho = pair_level(problem), priors.effect_precision if problem.pooled else priors.pair_rho
        self.fractions, self.log_weights = bets.fractions(priors), bets.log_weights(priors)
        self.spread = spread_bets()
        self.residuals = self.freedom = 0.0
        self._seen, self._effects = np.zeros((2, problem.max_arms))
        self._pairs: dict[tuple[int, int], _Pair | None] = {}
        self._by_arm: list[Ints] = []

    def saved(self) -> tuple[NDArray[Any], ...]:
        """Return all that it has taken in, for `load`."""
        return self._seen, self._effects, np.array([self.residuals, self.freedom]), *self.cells

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        """Take over what others have saved."""
        self._seen, self._effects, (self.residuals, self.freedom) = saved[0], saved[1], saved[2].tolist()
        self._index(Cells(*saved[3:]))
        self._count_freedom()

    def _count_freedom(self) -> None:
        self.spread = self.spread._replace(gains=self.spread.log_weights + self.freedom * self.spread.log_rates / 2)

    def _index(self, cells: Cells) -> None:
        self.cells, self._pairs = cells, {}
        order = np.argsort(self.cells.arms, kind="stable")
        self._by_arm = np.split(order, np.cumsum(np.bincount(self.cells.arms))[:-1])

    def add(self, cells: Cells) -> None:
        """Take in whole blocks. Arrays are replaced, never changed, so a shallow copy stays as it was."""
        self._index(self.cells.then(cells))
        if self._problem.pooled:
            self._seen, self._effects = self._seen.copy(), self._effects.copy()
            for first, end in pairwise([0, *np.flatnonzero(np.diff(cells.blocks)) + 1, len(cells.blocks)]):
                self._add_residuals(cells.only(slice(first, end)))
            self._count_freedom()

    def _add_residuals(self, block: Cells) -> None:
        """Count the spread within cells in full, and each cell's miss of what earlier blocks foretold in part."""
        seen, misses = self._seen[block.arms], block.means - self._effects[block.arms]
        shares = seen / (seen + block.counts)
        weights = block.counts * shares
        level = np.average(misses, weights=weights if weights.any() else block.counts)
        self.residuals += float(block.squares.sum() + weights @ (misses - level) ** 2)
        self.freedom += float(
            (block.counts - 1).sum() + (shares @ (1 - weights / weights.sum()) if weights.any() else 0)
        )
        self._effects[block.arms] += (1 - shares) * (misses - level)
        self._seen[block.arms] += block.counts

    def pair(self, first: int, second: int) -> _Pair | None:
        """Return the comparison of two arms, if any block held both."""
        if (first, second) not in self._pairs:
            self._pairs[first, second] = self._compared(first, second)
        return self._pairs[first, second]

    def means(self, first: int, second: int) -> tuple[float, float]:
        """Return two arms' means over the blocks that held both, weighted as the test weighs them."""
        pair = self.pair(first, second)
        return (math.nan, math.nan) if pair is None else (pair.mean, pair.other_mean)

    def _compared(self, first: int, second: int) -> _Pair | None:
        if max(first, second) >= len(self._by_arm):
            return None
        rows, other_rows = self._by_arm[first], self._by_arm[second]
        _, own, other = np.intersect1d(self.cells.blocks[rows], self.cells.blocks[other_rows], True, True)
        if not len(own):
            return None
        one, two = self.cells.only(rows[own]), self.cells.only(other_rows[other])
        if self._bounded:
            weights = np.minimum(one.counts, two.counts)
            noises = [weights @ _noise_of_parts(cells, weights) for cells in (one, two)]
        else:
            weights = one.counts * two.counts / (one.counts + two.counts)
            noises = [weights**2 @ (1 / cells.counts) for cells in (one, two)]
        both, weight = np.stack((one.means, two.means)), float(weights.sum())
        means = both @ weights / weight
        deviations = both - means[:, None]
        return _Pair(
            weight, means[0], means[1], float(noises[0]), float(noises[1]), (deviations * weights) @ deviations.T
        )


def _noise_of_parts(cells: Cells, parts: Floats) -> Floats:
    """Return the mean squared deviation of a part's mean, when each cell is dealt at random into that many parts."""
    size, larger = np.divmod(cells.counts, parts)
    per_part = ((parts - larger) / size + larger / (size + 1)) / parts - 1 / cells.counts
    noise: Floats = np.maximum(per_part, 0) * cells.squares / np.maximum(cells.counts - 1, 1)
    return noise


def beats(
    state: Comparisons,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the weighted sum of the blocks' differences rejects other·μ_arm ≥ own·μ_leader + ε."""
    if problem.bounded and tolerance >= other:
        return True
    if (pair := state.pair(leader, arm)) is None:
        return False
    distance = own * pair.mean - other * pair.other_mean + tolerance
    if distance <= 0:
        return False
    total, noises = pair.weight * distance, (own * own * pair.noise, other * other * pair.other_noise)
    if problem.bounded:
        weights = np.array([own, -other])
        squares = sum(noises) + max(0.0, weights @ pair.scatter @ weights) + total * distance
        return _bets_win(state, total / (other - tolerance), squares / (other - tolerance) ** 2)
    if not problem.pooled:
        variances = problem.sigmas[leader] ** 2, problem.sigmas[arm] ** 2
        noise, prior = noises[0] * variances[0] + noises[1] * variances[1], state.rho * sum(variances) / 4
        return bool(total * total / (noise + prior) >= 2 * state.level + math.log1p(noise / prior))
    square, level = (
        total * total / (sum(noises) + state.rho / 2),
        state.level + math.log1p(2 * sum(noises) / state.rho) / 2,
    )
    if square * state.freedom < 2 * level * state.residuals:
        return False
    varies = state.residuals > (state.freedom + 1) * (100 * rounding(leader, problem, tally)) ** 2
    return varies and holds_at_every_spread(state.spread, state.residuals / square, level)


def _bets_win(state: Comparisons, total: float, squares: float) -> bool:
    """For y ≥ −1, log(1 + f y) ≥ f y + (log(1 − f) + f) y², so two moments bound each bet's wealth from below."""
    fractions = state.fractions
    return (
        log_sum_exp(state.log_weights + fractions * total + (np.log1p(-fractions) + fractions) * squares) >= state.level
    )


PAIR = Rule(lambda problem, priors: (), beats)
