"""Simulated arms whose results depend on a trial's item or block. Items are numbered as they are first met."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem, first_place
from goodarm.core.scans import entry, fill
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.simulation.world import Population, World, draw, draw_lot, listed
from goodarm.wording import setting

_LEAST_LEFT = 0.05  # under a relative margin, a block leaves the means this share of themselves


class Strata(NamedTuple):
    """How results are drawn. Each player has its own copy of what is `kept`, which `renew` resets for each run."""

    draw: Callable[..., Any] = draw
    renew: Callable[[World, Problem, Generator], None] | None = None
    kept: Any = ()


class _RealItems(NamedTuple):
    table: Floats  # a row for each arm
    items: Ints
    drawn: Ints
    generalize: bool


def _draw_items(real: _RealItems, count: int, outcomes: Generator) -> None:
    """Draw the first so many items: with replacement, or by steps of Fisher and Yates's shuffle."""
    items, whole = real.items, real.table.shape[1]
    for place in range(real.drawn[0], count):
        if real.generalize:
            items[place] = int(outcomes.random() * whole)
        else:
            pick = place + int(outcomes.random() * (whole - place))
            items[place], items[pick] = items[pick], items[place]
        real.drawn[0] = place + 1


def _renew_real(world: World, problem: Problem, outcomes: Generator) -> None:
    """Under `generalize`, the table is the population of a new set. Else a part of it has means of its own."""
    real, whole = world.strata, world.strata.table.shape[1]
    real.drawn[0] = 0
    for place in range(0 if real.generalize else whole):
        real.items[place] = place
    if not real.generalize and problem.most_trials < whole:
        _draw_items(real, problem.most_trials, outcomes)
        for arm in range(problem.arms):
            total, surplus, scores = 0.0, 0.0, real.table[problem.positions[arm]]
            for place in range(problem.most_trials):
                added = scores[real.items[place]] - surplus
                total, surplus = total + added, (total + added - total) - added
            world.means[arm] = total / problem.most_trials


def _real_score(world: World, problem: Problem, arm: int, place: int, outcomes: Generator) -> float:
    place = (place + first_place(problem.stagger, problem.positions[arm])) % problem.most_trials
    _draw_items(world.strata, place + 1, outcomes)
    return float(world.strata.table[problem.positions[arm], world.strata.items[place]])


class _MadeUpItems(NamedTuple):
    """An arm's scores are evenly spaced quantiles of its results, in an order of its own."""

    counts: Floats  # how many of them are at most each listed value
    left: Floats


def _renew_made_up(world: World, problem: Problem, outcomes: Generator) -> None:
    (counts, left), source = world.strata, world.source
    fill(left, entry, (counts,))
    for arm in range(problem.arms):
        total, below = 0.0, 0.0
        for at in range(source.starts[problem.positions[arm]], source.starts[problem.positions[arm] + 1]):
            total, below = total + (counts[at] - below) * source.values[at], counts[at]
        world.means[arm] = total / problem.most_trials


def _made_up_score(world: World, problem: Problem, arm: int, place: int, outcomes: Generator) -> float:
    source, left = world.source, world.strata.left
    end = source.starts[problem.positions[arm] + 1]
    pick = listed(source.starts, left, problem.positions[arm], outcomes.random() * left[end - 1])
    for at in range(pick, end):
        left[at] -= 1
    return float(source.values[pick])


def on_items(design: Design, source: Population, table: Floats | None) -> Strata:
    """Return the items of a table of real scores if there is one. On others, arms agree only by chance."""
    count = design.most_trials
    if table is None and design.generalize:
        return Strata()
    if table is None:
        counts = np.searchsorted((np.arange(count) + 0.5) / count, source.chances).astype(float)
        return Strata(_made_up_score, _renew_made_up, _MadeUpItems(counts, counts.copy()))
    if count > table.shape[1] and not design.generalize:
        raise InputError(
            f"The table has {table.shape[1]:,} items, and {count:,} are asked for. Give no more than it has, "
            f"or leave out {setting('generalize', False)}, and a larger set of items like them is drawn."
        )
    items = np.zeros(max(count, table.shape[1]), np.int64)
    return Strata(_real_score, _renew_real, _RealItems(table, items, np.zeros(1, np.int64), design.generalize))


class _Levels(NamedTuple):
    """Each block has a normal level, which moves all arms' means alike: by one share, if the margin is relative.

    So the true answer is the same in every block. Levels are cut off where a mean would leave the outcome's range.
    """

    spread: float
    low: float
    high: float
    is_binary: bool
    current: Floats  # [the block, its level, the largest that a level may be]


def _gain(world: World, problem: Problem, arm: int) -> float:
    return float(world.means[arm] / (abs(world.means[CONTROL]) or 1.0)) if problem.relative else 1.0


def _renew_levels(world: World, problem: Problem, outcomes: Generator) -> None:
    levels, limit = world.strata, (1 - _LEAST_LEFT) * abs(world.means[CONTROL]) if problem.relative else math.inf
    for arm in range(problem.arms):
        gain = abs(_gain(world, problem, arm))
        if gain > 0:
            limit = min(limit, min(world.means[arm] - levels.low, levels.high - world.means[arm]) / gain)
    levels.current[0], levels.current[2] = -1.0, limit


def _shifted(world: World, problem: Problem, arm: int, block: int, outcomes: Generator) -> float:
    levels, current = world.strata, world.strata.current
    if current[0] != block:
        current[0], current[1] = block, min(max(levels.spread * outcomes.standard_normal(), -current[2]), current[2])
    value, shift = draw(world, problem, arm, block, outcomes), float(current[1]) * _gain(world, problem, arm)
    if not problem.bounded or not shift:
        return value + shift
    # Going this share of the way to the end of the range, or all of it this often, moves the mean by the shift.
    end = levels.high if shift > 0 else levels.low
    share = min(1.0, shift / (end - world.means[arm]))
    return float(value + (end - value) * (1.0 * (outcomes.random() < share) if levels.is_binary else share))


def in_lots(source: Population) -> Strata:
    """Return trials that share nothing, and are drawn many at once."""
    most = int(np.diff(source.starts).max(initial=2))
    return Strata(draw_lot, None, (np.zeros(most), np.zeros(most, np.int64)))


def in_blocks(outcome: Outcome, spread: float) -> Strata:
    """Return blocks whose levels have that standard deviation."""
    levels = _Levels(float(spread), float(outcome.low), float(outcome.high), outcome.is_binary, np.zeros(3))
    return Strata(_shifted, _renew_levels, levels)
