"""The arms that a plan supposes: where their means lie, and how noisy they are."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.outcomes import Outcome
from goodarm.question import Question
from goodarm.simulation.instance import Instance
from goodarm.simulation.world import Population
from goodarm.wording import plain, quote, setting

_SLICES = 64


def supposed_means(names: list[str], question: Question, margin: float, baseline: object) -> dict[str, Floats]:
    """Return each scenario's means. A mean that the margin puts past the range stays at its edge.

    The best arms come first or, where the cheapest is sought, are the dearest: all others must then be ruled out.
    """
    goal, outcome, prices = question.goal, question.outcome, question.costs or {}
    if margin > outcome.high - outcome.low and not goal.is_relative:
        raise InputError(
            f"The margin of {plain(margin)} is wider than the range of {outcome.span}. "
            "Give one in the outcome's own units."
        )
    centre = _centre(goal, outcome, baseline)
    if centre + goal.sign * margin * (centre if goal.is_relative else 1) / 2 == centre:
        raise InputError(f"The margin of {margin:g} is lost in rounding beside {plain(centre)}. Give a larger one.")
    order = sorted(range(len(names)), key=lambda arm: -prices[names[arm]] if goal.cheapest else 0)
    places = np.argsort(sorted(order, key=lambda arm: names[arm] != goal.control_name))
    scenarios = goal.scenarios(len(names), centre, goal.sign * margin)
    return {name: np.clip(means, outcome.low, outcome.high)[places] for name, means in scenarios.items()}


def _centre(goal: Goal, outcome: Outcome, baseline: object) -> float:
    if goal.centre is not None:
        if baseline is not None:
            raise InputError(f"The threshold already says where the means lie. Leave out {setting('baseline')}.")
        return goal.centre
    if baseline is None:
        if goal.is_relative:
            base = "best arm's" if goal.ranks else "control's"
            raise InputError(f"A relative margin depends on the {base} mean. Give {setting('baseline')}, a guess.")
        return (outcome.low + outcome.high) / 2 if outcome.is_bounded else 0.0  # where results can be noisiest
    centre = checks.number(baseline, setting("baseline"))
    _check_mean(centre, setting("baseline"), outcome, is_base=goal.is_relative)
    return centre


def _check_mean(mean: float, what: str, outcome: Outcome, *, is_base: bool) -> None:
    if not outcome.low <= mean <= outcome.high:
        raise InputError(f"{what} is {plain(mean)}, outside the range of {outcome.span}. Correct it.")
    if is_base and mean <= 0:
        raise InputError(f"{what} is {plain(mean)}, and a share of it is no margin. Give one in the outcome's units.")


def control_first(means: Floats, names: list[str], goal: Goal) -> Floats:
    """Return the means in the order in which a goal reads them."""
    return means[np.argsort([name != goal.control_name for name in names], kind="stable")]


def instance_with(means: Floats, outcome: Outcome, spread: float | None, names: list[str] | None = None) -> Instance:
    """Return arms of these means. Without a spread, those in a range return only its ends: the noisiest case."""
    if outcome.quantile is not None and spread:  # the `means` are then the arms' quantiles
        means = means - spread * NormalDist().inv_cdf(outcome.quantile)
    if not outcome.is_bounded:
        arms = means if names is None else dict(zip(names, means.tolist(), strict=True))
        return Instance.normal(arms, spread or outcome.sigmas([""] * len(means)).tolist())
    width = outcome.high - outcome.low
    shapes = {mean: _shape((mean - outcome.low) / width, (spread or math.inf) / width) for mean in set(means)}
    values, chances = (np.concatenate([shapes[mean][part] for mean in means]) for part in (0, 1))
    starts = np.cumsum([0, *(len(shapes[mean][0]) for mean in means)])
    values = np.clip(outcome.low + width * values, outcome.low, outcome.high)
    return Instance(Population(means, means, np.zeros(len(means)), starts, values, chances), outcome, names)


def _shape(mean: float, spread: float) -> tuple[Floats, Floats]:
    """Return the values in [0, 1] and cumulative chances of a Beta distribution, each slice of it at its own mean."""
    size = mean * (1 - mean) / max(spread, 1e-4) ** 2 - 1
    if size < 0.01:
        return np.array([1.0, 0.0]), np.array([mean, 1.0])
    from scipy.special import betainc, betaincinv

    a, b = mean * size, (1 - mean) * size
    edges = np.unique([0.0, *betaincinv(a, b, np.arange(1, _SLICES) / _SLICES), 1.0])
    chances = betainc(a, b, edges)
    masses, moments = np.diff(chances), mean * np.diff(betainc(a + 1, b, edges))
    return moments[masses > 0] / masses[masses > 0], chances[1:][masses > 0]


class Guess(NamedTuple):
    """Means to simulate under each scenario's name, and the distance that decides the cost."""

    scenarios: dict[str, Floats]
    margin: float


def guessed(means: Floats, names: list[str], goal: Goal, outcome: Outcome) -> Guess:
    """Check a user's own means. Their margin is the best one's distance from what it is compared with."""
    for name, mean in zip(names, means.tolist(), strict=True):
        what = f"The mean of arm {name if name.isdecimal() else quote(name)}"
        _check_mean(mean, what, outcome, is_base=goal.is_relative and name == goal.control_name)
    gaps = goal.distances(control_first(means, names, goal))
    return Guess({"your guess": means}, float(next(iter(gaps[gaps > 0]), 0.0)))
