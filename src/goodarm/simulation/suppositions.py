"""The arms that a plan supposes: where their means lie, and how noisy they are."""

import math
from typing import NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.problem import Floats
from goodarm.errors import InputError
from goodarm.goals import Goal, NearBest
from goodarm.outcomes import Binary, Bounded, Normal, Outcome, plain
from goodarm.simulation.instance import Instance
from goodarm.simulation.world import Source

_SLICES = 64


def supposed_means(arms: int, goal: Goal, outcome: Outcome, margin: float) -> dict[str, Floats]:
    """Return each scenario's means, best first. A mean that the margin puts past the range stays at its edge."""
    low, high = (-math.inf, math.inf) if isinstance(outcome, Normal) else (outcome.low, outcome.high)
    if margin > high - low:
        raise InputError(
            f"The margin of {plain(margin)} is wider than the range of {plain(low)} to {plain(high)}. "
            "Give one in the outcome's own units."
        )
    if isinstance(goal, NearBest):
        # Results can be noisiest in the middle of their range.
        centre, step = 0.0 if isinstance(outcome, Normal) else (low + high) / 2, goal.sign * margin / 2
    else:
        centre, step = goal.threshold, goal.sign * margin
    if centre + step == centre:
        raise InputError(f"The margin of {margin:g} is lost in rounding beside {plain(centre)}. Give a larger one.")

    def led_by(leaders: int, mean: float = centre + step) -> Floats:
        return np.clip(np.where(np.arange(arms) < leaders, mean, centre - step), low, high)

    kind = "best" if isinstance(goal, NearBest) else "good"
    scenarios = {f"one {kind}": led_by(1)}
    if arms > 2:
        scenarios[f"several {kind}"] = led_by(max(2, arms // 4))
    if not isinstance(goal, NearBest):
        return scenarios | {"none good": led_by(0), "on the threshold": led_by(1, centre)}
    return scenarios | ({"all tied": led_by(arms, centre)} if arms > 1 else {})


def checked_spread(spread: object, outcome: Outcome) -> float | None:
    """Return a guess of the standard deviation, where the outcome leaves room for one."""
    unknown = isinstance(outcome, Normal) and outcome.sigma is None
    if spread is None:
        if unknown:
            raise InputError("The trials needed depend on the noise. Give spread, a guess of its standard deviation.")
        return None
    if not unknown and not isinstance(outcome, Bounded):
        reason = "A pass rate" if isinstance(outcome, Binary) else "sigma"
        raise InputError(f"{reason} already fixes the spread. Leave spread out.")
    return checks.positive(spread, "The spread")


def instance_with(means: Floats, outcome: Outcome, spread: float | None) -> Instance:
    """Return arms of these means. Without a spread, those in a range return only its ends: the noisiest case."""
    if isinstance(outcome, Normal):
        return Instance.normal(means, spread or outcome.sigma)  # type: ignore[arg-type]
    width = outcome.high - outcome.low
    shapes = {mean: _shape((mean - outcome.low) / width, (spread or math.inf) / width) for mean in set(means)}
    values, chances = (np.concatenate([shapes[mean][part] for mean in means]) for part in (0, 1))
    starts = np.cumsum([0, *(len(shapes[mean][0]) for mean in means)])
    values = np.clip(outcome.low + width * values, outcome.low, outcome.high)
    return Instance(Source(means, means, np.zeros(len(means)), starts, values, chances), outcome)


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


def is_endless(means: Floats, goal: Goal) -> bool:
    """Say whether the verdict hangs on an exact tie, which no number of trials can break."""
    if goal.tolerance:
        return False
    best = (goal.sign * means).max()
    if isinstance(goal, NearBest):
        return int((goal.sign * means == best).sum()) > 1
    return bool((means == goal.threshold).any() if goal.label_all else best == goal.sign * goal.threshold)


class Guess(NamedTuple):
    """Means to simulate under each scenario's name, and the distance that decides the cost."""

    scenarios: dict[str, Floats]
    margin: float


def guessed(means: Floats, goal: Goal, outcome: Outcome) -> Guess:
    """Check a user's own means. Their margin is the best one's distance from the threshold, or from the runner-up."""
    if not isinstance(outcome, Normal):
        for arm, mean in enumerate(means.tolist(), 1):
            if not outcome.low <= mean <= outcome.high:
                span = f"{plain(outcome.low)} to {plain(outcome.high)}"
                raise InputError(f"The mean of arm {arm} is {plain(mean)}, outside the range of {span}. Correct it.")
    ranked = np.sort(goal.sign * means)[::-1]
    gaps = abs(ranked - (ranked[0] if isinstance(goal, NearBest) else goal.sign * goal.threshold))
    return Guess({"your guess": means}, float(next(iter(gaps[gaps > 0]), 0.0)))
