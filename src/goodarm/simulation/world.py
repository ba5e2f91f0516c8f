"""Simulated arms: drawing their outcomes, and judging an answer by their true means."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.problem import BAD, GOOD, NO_ARM, Floats, Ints, Problem, Scale, shuffle, to_core
from goodarm.core.tally import Tally

# An arm that misses by less than this sits on the boundary, and only rounding has moved it off.
_ROUNDING = 1e-12


class Source(NamedTuple):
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
    """A source, and the truth of the current run in the rules' order."""

    source: Source
    scale: Scale
    stated_sigmas: Floats  # in the user's order
    means: Floats
    noise: Floats


def renew(world: World, problem: Problem, rng: np.random.Generator, outcomes: np.random.Generator) -> None:
    """Draw a new order of the arms, and new means where they vary."""
    source = world.source
    shuffle(problem.positions, rng)
    for arm in range(problem.arms):
        place = problem.positions[arm]
        width = source.highest[place] - source.lowest[place]
        world.means[arm] = source.lowest[place] + (width * outcomes.random() if width > 0 else 0.0)
        world.noise[arm] = source.noise[place]
        problem.sigmas[arm] = world.stated_sigmas[place]


def draw(world: World, problem: Problem, arm: int, outcomes: np.random.Generator) -> float:
    """Return one scaled outcome of an arm."""
    source = world.source
    if len(source.values) == 0:
        return to_core(world.scale, float(world.means[arm] + world.noise[arm] * outcomes.standard_normal()))
    chance, place = outcomes.random(), problem.positions[arm]
    low, high = source.starts[place], source.starts[place + 1] - 1
    while low < high:
        middle = (low + high) // 2
        if chance < source.chances[middle]:
            high = middle
        else:
            low = middle + 1
    return to_core(world.scale, float(source.values[low]))


def _truth(world: World, arm: int) -> float:
    return to_core(world.scale, float(world.means[arm]))


def best_mean(world: World) -> float:
    """Return the largest true mean, scaled."""
    best = -math.inf
    for arm in range(len(world.means)):
        best = max(best, _truth(world, arm))
    return best


def regret(world: World, problem: Problem, best: float, answer: int) -> float:
    """Return how far an arm's true mean is from the best, in the user's units. NaN for an answer that is no arm."""
    return (best - _truth(world, answer)) * problem.unit if answer >= 0 else math.nan


def _misses(mean: float, target: float, tolerance: float) -> bool:
    return mean < target - tolerance * (1 + _ROUNDING)


def is_wrong(world: World, problem: Problem, best: float, answer: int) -> bool:
    """Say whether an arm, or NO_ARM, is a wrong answer. Within the tolerance, either answer is right."""
    if answer == NO_ARM:
        return problem.near_best or best >= problem.threshold
    return _misses(_truth(world, answer), best if problem.near_best else problem.threshold, problem.tolerance)


def any_label_is_wrong(world: World, problem: Problem, tally: Tally) -> bool:
    """Say whether any arm has the wrong label."""
    for arm in range(problem.arms):
        label, mean = tally.labels[arm], _truth(world, arm)
        if label == GOOD and _misses(mean, problem.threshold, problem.tolerance):
            return True
        if label == BAD and mean >= problem.threshold:
            return True
    return False
