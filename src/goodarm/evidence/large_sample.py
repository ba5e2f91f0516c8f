"""An asymptotic confidence sequence for a mean or a difference, which starts late. docs/numbers.md derives it."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Flags, Floats
from goodarm.core.groups import Group, Summaries
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.evidence.rule import Priors, Rule
from goodarm.evidence.unknown_spread import all_equal

_FEWEST = 100
_SURELY_SEEN = 0.03  # by the start, a value this frequent has been missed with no more than a claim's share of δ
_PER_SQUARED_SKEW = 10
_COCHRAN = 25  # the estimate's own skewness, against a claim, must be down to 1/5
_PRIOR_RESULTS = 100  # the mixture is tightest at some eight times as many
_LEAST_SUPPOSED, _SUPPOSED_PER_VARIATION = 10.0, 5.0


class Mean(NamedTuple):
    """An arm's mean, with what says how far it may be off."""

    results: float
    variance: float  # of one result, or 0 if all are equal
    skew: float
    supposed: float  # a skewness of either sign, where the results' own may mislead; else 0


# What stands in for the second arm of a claim about one.
NO_MEAN = Mean(math.inf, 1.0, 0.0, 0.0)


def mean_of(results: float, squares: float, cubes: float, size: float, summed_up: bool, supposed: float = 0.0) -> Mean:
    """Describe results by their sums of squared and cubed deviations. `size` is their mean's distance from 0."""
    if squares <= 0 or results < 2:
        return Mean(results, 0.0, 0.0, 0.0)
    variance = squares / (results - 1)
    if summed_up:
        variation = math.sqrt(variance) / max(size, 1e-6 * math.sqrt(variance))
        supposed = max(_LEAST_SUPPOSED, _SUPPOSED_PER_VARIATION * variation)
    return Mean(results, variance, cubes / squares / math.sqrt(squares / results), supposed)


def fewest(level: float) -> float:
    """Return how many results an arm needs even if it shows no skew."""
    return max(float(_FEWEST), level / _SURELY_SEEN)


def _estimate(first: Mean, second: Mean, own: float, other: float) -> tuple[float, float, float]:
    """Return the standard error of own·m_first − other·m_second, its skewness, and how much more may be hidden."""
    above, below = own * math.sqrt(first.variance / first.results), other * math.sqrt(second.variance / second.results)
    error = math.hypot(above, below)
    above, below = (above / error) ** 3 / math.sqrt(first.results), (below / error) ** 3 / math.sqrt(second.results)
    return error, above * first.skew - below * second.skew, abs(above * first.supposed - below * second.supposed)


def needed(level: float, first: Mean, second: Mean) -> float:
    """Return how many results each arm needs to show that the first exceeds the second.

    Either may yet show the skew that the other has shown. A long tail that works against the claim takes more.
    """
    skew = max(abs(first.skew), abs(second.skew), first.supposed, second.supposed)
    enough = max(fewest(level), _PER_SQUARED_SKEW * skew * skew)
    if first.variance <= 0 or second.variance <= 0:
        return enough
    _, seen, hidden = _estimate(first, second, 1.0, 1.0)
    return max(enough, _COCHRAN * max(-seen, hidden) ** 2 * min(first.results, second.results))


def has_started(level: float, first: Mean, second: Mean) -> bool:
    """Say whether two arms can be compared. For a claim about one arm, the other is NO_MEAN."""
    both_vary = first.variance > 0 and second.variance > 0
    return both_vary and min(first.results, second.results) >= needed(level, first, second)


def shortfall(critical: float, first: Mean, second: Mean, own: float, other: float) -> float:
    """Return how far own·μ_first − other·μ_second may lie below its estimate, given a normal critical value.

    A sample that lacks its share of a long tail has a small spread too. So the bound on that side is moved out by the
    first term of the Cornish–Fisher expansion of Student's statistic. The other is never moved in.
    """
    error, seen, hidden = _estimate(first, second, own, other)
    return error * (critical + max(hidden - seen, 0.0) * (2 * critical * critical + 1) / 6)


def anytime_shortfall(level: float, first: Mean, second: Mean, own: float, other: float) -> float:
    """Return `shortfall` at the boundary of a normal mixture, whose clock is the estimate's precision."""
    first, second = first if own else NO_MEAN, second if other else NO_MEAN
    if not has_started(level, first, second):
        return math.inf
    above, below = own * own * first.variance, other * other * second.variance
    clock = (above + below) / (above / first.results + below / second.results) / _PRIOR_RESULTS
    return shortfall(math.sqrt((1 + 1 / clock) * (2 * level + math.log1p(clock))), first, second, own, other)


class State(NamedTuple):
    """The log evidence that a claim needs, and each arm's count, mean, and sums of squared and cubed deviations."""

    level: float
    moments: Floats
    summed_up: Flags
    supposed: Floats


def _start_arm(problem: Problem, priors: Priors) -> State:
    return State(arm_level(problem), np.zeros((problem.arms, 4)), np.zeros(problem.arms, bool), np.zeros(problem.arms))


def _start_pair(problem: Problem, priors: Priors) -> State:
    return _start_arm(problem, priors)._replace(level=pair_level(problem))


def _merge(state: State, arm: int, size: float, mean: float, squares: float, cubes: float) -> None:
    """Join a group's moments to an arm's, by the update that stays accurate far from zero."""
    moments = state.moments
    before, step, old = float(moments[arm, 0]), mean - float(moments[arm, 1]), float(moments[arm, 2])
    share = size / (before + size)
    between = step * step * before * share
    moments[arm, 0] = before + size
    moments[arm, 1] += step * share
    moments[arm, 2] += squares + between
    moments[arm, 3] += cubes + step * (between * (1 - 2 * share) + 3 * ((1 - share) * squares - share * old))


def _observe(state: State, arm: int, value: float, times: int) -> None:
    _merge(state, arm, float(times), value, 0.0, 0.0)


def _observe_many(state: State, group: Group) -> None:
    size = float(group.times.sum())
    mean = float((group.times * group.values).sum()) / size
    deviations = group.values - mean
    squares = group.times * deviations * deviations
    _merge(state, group.arm, size, mean, float(squares.sum()), float((squares * deviations).sum()))
    state.summed_up[group.arm] |= isinstance(group, Summaries)


def arm_mean(state: State, problem: Problem, tally: Tally, arm: int) -> Mean:
    """Describe an arm's results. Those that differ by no more than rounding have no spread."""
    squares = 0.0 if all_equal(arm, problem, tally) else tally.squares[arm]
    results, size = float(tally.results[arm]), abs(tally.means[arm] - problem.zero)
    return mean_of(results, squares, float(state.moments[arm, 3]), size, state.summed_up[arm], state.supposed[arm])


def label(state: State, problem: Problem, tally: Tally, arm: int) -> int:
    """Label an arm whose interval has left the threshold."""
    if tally.results[arm] < _FEWEST:
        return UNLABELLED
    mean, distance = arm_mean(state, problem, tally, arm), tally.means[arm] - problem.threshold
    if distance + problem.tolerance >= anytime_shortfall(state.level, mean, mean, 1.0, 0.0):
        return GOOD
    return BAD if -distance >= anytime_shortfall(state.level, mean, mean, 0.0, 1.0) else UNLABELLED


def beats(
    state: State,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the lower bound on own·μ_leader − other·μ_arm, as one quantity, reaches −ε."""
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    if distance <= 0 or tally.results[leader if own else arm] < _FEWEST:
        return False
    first, second = arm_mean(state, problem, tally, leader), arm_mean(state, problem, tally, arm)
    return bool(distance >= anytime_shortfall(state.level, first, second, own, other))


def bounds(state: State, problem: Problem, tally: Tally) -> tuple[Floats, Floats]:
    """Return each arm's own interval."""
    means, level = [arm_mean(state, problem, tally, arm) for arm in range(problem.arms)], arm_level(problem)
    below, above = np.array([[anytime_shortfall(level, m, m, own, 1 - own) for m in means] for own in (1.0, 0.0)])
    return tally.means - below, tally.means + above


ARM = Rule(_start_arm, label, _observe, _observe_many, effort=1)
PAIR = Rule(_start_pair, beats, _observe, _observe_many, effort=1)
