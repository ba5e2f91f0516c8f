"""Simulated arms, and drawing their outcomes."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem, Scale
from goodarm.core.seeds import shuffle


class Population(NamedTuple):
    """Where outcomes come from, in the user's order and units.

    An arm is normal, or draws from `values[starts[arm]:starts[arm + 1]]` with the cumulative chances in `chances`.
    Its mean is new in each run, uniform from `lowest` to `highest`, where those differ.
    """

    lowest: Floats
    highest: Floats
    noise: Floats
    starts: Ints
    values: Floats
    chances: Floats


class World(NamedTuple):
    """A source, and the truth of the current run in the rules' order and the user's units."""

    source: Population
    scale: Scale
    stated: Floats  # the arms' sigmas, costs and tiers, a row of each in the user's order
    means: Floats
    noise: Floats
    strata: Any  # what is kept of the run's items or blocks


def new_world(source: Population, scale: Scale, problem: Problem, strata: Any) -> World:
    """Allocate the world of a problem whose arms are still in the user's order."""
    stated = np.stack((problem.sigmas, problem.costs, problem.tiers))
    return World(source, scale, stated, np.zeros(problem.arms), np.zeros(problem.arms), strata)


def renew(world: World, problem: Problem, rng: np.random.Generator, outcomes: np.random.Generator) -> None:
    """Draw a new order of the arms, and new means where they vary."""
    source = world.source
    shuffle(problem.positions, rng, problem.control)
    for arm in range(problem.arms):
        place = problem.positions[arm]
        width = source.highest[place] - source.lowest[place]
        world.means[arm] = source.lowest[place] + (width * outcomes.random() if width > 0 else 0.0)
        world.noise[arm] = source.noise[place]
        problem.sigmas[arm] = world.stated[0, place]
        problem.costs[arm], problem.tiers[arm] = world.stated[1, place], world.stated[2, place]


def draw(world: World, problem: Problem, arm: int, stratum: int, outcomes: np.random.Generator) -> float:
    """Return one outcome of an arm, whatever its stratum."""
    source = world.source
    if len(source.values) == 0:
        return float(world.means[arm] + world.noise[arm] * outcomes.standard_normal())
    return float(source.values[listed(source.starts, source.chances, problem.positions[arm], outcomes.random())])


def listed(starts: Ints, chances: Floats, place: int, chance: float) -> int:
    """Return where the value of an arm, in the user's order, at a cumulative chance is listed."""
    low, high = starts[place], starts[place + 1] - 1
    while low < high:
        middle = (low + high) // 2
        if chance < chances[middle]:
            high = middle
        else:
            low = middle + 1
    return int(low)


def quantiles_of(world: World, problem: Problem, share: float) -> Floats:
    """Return each arm's true quantile in the current run. Not for compiled code."""
    source = world.source
    if len(source.values) == 0:
        return world.means + world.noise * NormalDist().inv_cdf(share)
    return source.values[[listed(source.starts, source.chances, place, share - 1e-13) for place in problem.positions]]


def draw_lot(world: World, problem: Problem, arm: int, size: int, outcomes: np.random.Generator) -> int:
    """Draw so many outcomes of an arm at once. Put the distinct ones and their numbers in `strata`, and count them.

    Two values stand in for normal ones, with their mean and their spread, which is all that any rule reads.
    """
    source, (values, times) = world.source, world.strata
    if len(source.values) == 0:
        mean, upper = world.means[arm] + world.noise[arm] * outcomes.standard_normal() / math.sqrt(size), size // 2
        squares = outcomes.chisquare(size - 1) / (size * upper * (size - upper)) if upper else 0.0
        step = world.noise[arm] * math.sqrt(squares)
        values[0], values[1], times[0], times[1] = (
            mean - step * upper,
            mean + step * (size - upper),
            size - upper,
            upper,
        )
        return 2 if upper else 1
    place, found, below = problem.positions[arm], 0, 0.0
    last = source.starts[place + 1] - 1
    for at in range(source.starts[place], last + 1):
        chance = min((source.chances[at] - below) / (1 - below), 1.0)
        often = size if at == last else outcomes.binomial(size, chance)
        if often:
            values[found], times[found], found = source.values[at], often, found + 1
        size, below = size - often, source.chances[at]
        if not size:
            break
    return found
