"""Evidence from comparisons within blocks, in which a block's level cancels."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.cells import Cells, new_cells
from goodarm.core.levels import pair_level
from goodarm.core.pairs import PairCache, new_cache, row_of
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, add_by, add_up, costly, entry, fill, larger, log_sum_exp, smaller
from goodarm.core.tally import Tally, rounding
from goodarm.evidence import bets
from goodarm.evidence.pooled_spread import SpreadBets, holds_at_every_spread, spread_bets
from goodarm.evidence.rule import Priors, Rule, no_state

# A pair's row: how many cells it has taken in, the blocks' weights, and the weighted sum of the products of the two
# arms' cell means. For each arm there follow the weighted sums of those means and of their squares, and the variance
# of the first: in units of σ², or for a range as observed.
_DONE, _WEIGHT, _PRODUCTS, _MEANS, _SQUARES, _NOISES, _WIDTH = 0, 1, 2, 3, 5, 7, 9


class Comparisons(NamedTuple):
    """The cells of the blocks that are complete, and what a test needs of them. Those up to `size` never change."""

    size: Ints
    cells: Cells
    order: Ints  # the cells by arm, and then by block
    ends: Ints  # where in that order each arm's cells end
    seen: Floats  # each arm's results, and its effect as they foretell it
    effects: Floats
    residuals: Floats  # [their sum of squares, its degrees of freedom], for a pooled spread
    spread: SpreadBets
    level: float
    rho: float
    fractions: Floats
    penalties: Floats
    log_weights: Floats
    wealth: Floats
    pairs: PairCache
    by_arm: Floats  # room for the fit, and for a simulated block
    by_block: Floats
    block: Floats


def new_comparisons(problem: Problem, priors: Priors) -> Comparisons:
    """Allocate the evidence, with no room for a cell."""
    return Comparisons(
        size=np.zeros(1, np.int64),
        cells=new_cells(0),
        order=np.zeros(0, np.int64),
        ends=np.zeros(problem.arms, np.int64),
        seen=np.zeros(problem.arms),
        effects=np.zeros(problem.arms),
        residuals=np.zeros(2),
        spread=spread_bets(),
        level=pair_level(problem),
        rho=priors.effect_precision if problem.pooled else priors.pair_rho,
        fractions=(fractions := bets.fractions(priors)),
        penalties=np.log1p(-fractions) + fractions,
        log_weights=bets.log_weights(priors),
        wealth=np.zeros(priors.bets),
        pairs=new_cache(problem.arms, _WIDTH),
        by_arm=np.zeros((3, problem.arms)),
        by_block=np.zeros(0),
        block=np.zeros((problem.arms, 3)),
    )


def _foretold(at: At, state: Comparisons, block: Cells) -> tuple[Each, Each]:
    """Return a cell's miss of what earlier blocks foretold, and the share of it that counts."""
    seen = state.seen[block.arms[at]]
    return block.means[at] - state.effects[block.arms[at]], seen / (seen + block.counts[at])


def _level_terms(at: At, state: Comparisons, block: Cells) -> tuple[Each, ...]:
    (miss, share), count = _foretold(at, state, block), block.counts[at]
    return count * share, count * share * miss, count, count * miss


def _residual_terms(at: At, state: Comparisons, block: Cells, level: float, weight: float) -> tuple[Each, Each]:
    (miss, share), count = _foretold(at, state, block), block.counts[at]
    return block.squares[at] + count * share * (miss - level) ** 2, count - 1 + share * (1 - count * share / weight)


def _correction(at: At, state: Comparisons, block: Cells, level: float) -> Each:
    miss, share = _foretold(at, state, block)
    return (1 - share) * (miss - level)


def _spread_gain(at: At, spread: SpreadBets, freedom: float) -> Each:
    return spread.log_weights[at] + freedom * spread.log_rates[at] / 2


def add_residuals(state: Comparisons, block: Cells) -> None:
    """Count the spread within a block's cells in full, and each cell's miss of what earlier blocks foretold in part."""
    sums = np.asarray(state.wealth)[:4]
    sums[:] = 0.0
    add_up(sums, len(block.arms), _level_terms, (state, block))
    level = sums[1] / sums[0] if sums[0] else sums[3] / sums[2]
    add_up(state.residuals, len(block.arms), _residual_terms, (state, block, level, sums[0] or 1.0))
    add_by(state.effects, block.arms, _correction, (state, block, level))
    add_by(state.seen, block.arms, entry, (block.counts,))
    fill(state.spread.gains, _spread_gain, (state.spread, state.residuals[1]))


def _noise_of_parts(cells: Cells, cell: Each, parts: Each) -> Each:
    """Return the mean squared deviation of a part's mean, when a cell is dealt at random into that many parts."""
    count = cells.counts[cell]
    size, more = count // parts, count % parts
    per_part = ((parts - more) / size + more / (size + 1)) / parts - 1 / count
    return larger(per_part, 0.0) * cells.squares[cell] / larger(count - 1, 1.0)


def _pair_terms(at: At, cells: Cells, few: Ints, many: Ints, is_first: bool, bounded: bool) -> tuple[Each, ...]:
    """Within a block cells go by arm, so the other arm's is the next or the last that it has, if it is there at all."""
    own = few[at]
    other = many[larger(smaller(np.searchsorted(many, own) - (not is_first), len(many) - 1), 0)]
    one, two = (own, other) if is_first else (other, own)
    count, other_count, x, y = cells.counts[one], cells.counts[two], cells.means[one], cells.means[two]
    is_shared = cells.blocks[one] == cells.blocks[two]
    if bounded:
        parts = smaller(count, other_count)
        weight = is_shared * parts
        noise, other_noise = _noise_of_parts(cells, one, parts), _noise_of_parts(cells, two, parts)
    else:
        weight = is_shared * count * other_count / (count + other_count)
        noise, other_noise = weight / count, weight / other_count
    x_sum, y_sum = weight * x, weight * y
    return weight, x_sum * y, x_sum, y_sum, x_sum * x, y_sum * y, weight * noise, weight * other_noise


@costly
def _sums_of(state: Comparisons, bounded: bool, first: int, second: int) -> int:
    """Bring the row of a pair up to date, and return where it starts. The first arm is the lower."""
    start = row_of(state.pairs, first, second)
    row = state.pairs.rows[start : start + _WIDTH]
    if row[_DONE] < state.size[0] or not row[_DONE]:
        order, ends, sums = np.asarray(state.order), state.ends, np.asarray(row)[_WEIGHT:]
        ones, twos = order[ends[first - 1] if first else 0 : ends[first]], order[ends[second - 1] : ends[second]]
        ones, twos = ones[np.searchsorted(ones, int(row[_DONE])) :], twos[np.searchsorted(twos, int(row[_DONE])) :]
        few, many = (ones, twos) if len(ones) <= len(twos) else (twos, ones)
        if not row[_DONE]:
            sums[:] = 0.0
        if len(few):
            add_up(sums, len(few), _pair_terms, (state.cells, few, many, len(ones) <= len(twos), bounded))
        row[_DONE] = state.size[0]
    return start


def pair_means(state: Comparisons, problem: Problem, first: int, second: int) -> tuple[float, float]:
    """Return two arms' means over the blocks that held both, weighted as the test weighs them."""
    row = state.pairs.rows[_sums_of(state, problem.bounded, min(first, second), max(first, second)) :]
    weight, side = row[_WEIGHT] or math.nan, first > second
    return row[_MEANS + side] / weight, row[_MEANS + (not side)] / weight


def _least_wealth(at: At, state: Comparisons, total: float, squares: float) -> Each:
    """For y ≥ −1, log(1 + f y) ≥ f y + (log(1 − f) + f) y², so two moments bound each bet's wealth from below."""
    return state.log_weights[at] + state.fractions[at] * total + state.penalties[at] * squares


def _moments(row: Floats, ours: int, theirs: int, tolerance: Each, own: Each, other: Each) -> tuple[Each, ...]:
    """Return the weighted sum of a pair's leads with the tolerance, that of their squares, and each arm's noise."""
    weight = row[_WEIGHT]
    lead = own * (row[_MEANS + ours] / weight) - other * (row[_MEANS + theirs] / weight)
    total = weight * (lead + tolerance)
    noise, other_noise = own * own * row[_NOISES + ours], other * other * row[_NOISES + theirs]
    squares = own * own * row[_SQUARES + ours] + other * other * row[_SQUARES + theirs]
    scatter = squares - 2 * own * other * row[_PRODUCTS] - weight * lead * lead
    return total, noise + other_noise + larger(scatter, 0.0) + total * (lead + tolerance), noise, other_noise


def _is_clear(state: Comparisons, total: Each, noise: Each, other_noise: Each, sigma: Each, other_sigma: Each) -> Each:
    """Say whether the normal mixture has reached the level, where both spreads are known."""
    variance, other_variance = sigma**2, other_sigma**2
    noise, prior = noise * variance + other_noise * other_variance, state.rho * (variance + other_variance) / 4
    return total * total / (noise + prior) >= 2 * state.level + np.log1p(noise / prior)


@costly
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
    first, second, ours, theirs = (leader, arm, 0, 1) if leader < arm else (arm, leader, 1, 0)
    row = state.pairs.rows[_sums_of(state, problem.bounded, first, second) :]
    if not row[_WEIGHT]:
        return False
    total, squares, noise, other_noise = _moments(row, ours, theirs, tolerance, own, other)
    if total <= 0:
        return False
    if problem.bounded:
        fill(state.wealth, _least_wealth, (state, total / (other - tolerance), squares / (other - tolerance) ** 2))
        return log_sum_exp(state.wealth) >= state.level
    if not problem.pooled:
        return bool(_is_clear(state, total, noise, other_noise, problem.sigmas[leader], problem.sigmas[arm]))
    noise, residuals, freedom = noise + other_noise, state.residuals[0], state.residuals[1]
    square, level = total * total / (noise + state.rho / 2), state.level + math.log1p(2 * noise / state.rho) / 2
    if square * freedom < 2 * level * residuals:
        return False
    varies = residuals > (freedom + 1) * (100 * rounding(leader, problem, tally)) ** 2
    return bool(varies) and holds_at_every_spread(state.spread, residuals / square, level)


def against_the_control(state: Comparisons, problem: Problem) -> Callable[..., Flags]:
    """Return `beats` for many pairs that have the control on one side, unless spreads are pooled."""
    sums, is_summed = np.zeros((_WIDTH, problem.arms)), np.zeros(problem.arms, bool)

    @np.errstate(all="ignore")  # of pairs that share no block, or whose claim is settled without bets
    def test(leaders: Ints, arms: Ints, tolerance: Floats, own: Each, other: Each) -> Flags:
        rivals, ours = np.maximum(leaders, arms), int(leaders[0] > arms[0])
        for arm in rivals[~is_summed[rivals]].tolist():
            sums[:, arm] = state.pairs.rows[_sums_of(state, problem.bounded, CONTROL, arm) :][:_WIDTH]
        is_summed[rivals] = True
        total, squares, noise, other_noise = _moments(sums[:, rivals], ours, 1 - ours, tolerance, own, other)
        if problem.bounded:
            reach, whole = other - tolerance, getattr(state, "obj", state)
            wealth = _least_wealth((slice(None), None), whole, total / reach, squares / reach**2)
            proven = (reach <= 0) | (total > 0) & (np.exp(wealth - state.level).sum(axis=0) >= 1)
        else:
            sigmas = problem.sigmas[leaders], problem.sigmas[arms]
            proven = (total > 0) & _is_clear(state, total, noise, other_noise, *sigmas)
        return np.asarray(proven)

    return test


PAIR = Rule(no_state, beats)
