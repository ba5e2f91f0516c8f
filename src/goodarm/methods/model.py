"""A normal model across arms, for steering only: a common level, the terms' effects, and each arm's own effect.

It is fitted by backfitting, with each variance estimated from the results (MacKay's update). The work grows with the
arms that were tried and with the terms' groups, and never with pairs of arms.
"""

from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, add_by, entry, fill, reduced, where
from goodarm.core.standing import TINY, target
from goodarm.core.tally import Tally
from goodarm.methods.terms import Terms

# Places in `Fit.numbers`: the common level, the variance of one result, the mean to exceed, and the unit of results.
LEVEL, NOISE, LINE, SPREAD = range(4)
_PRIOR_GROUPS = 3.0  # how many groups the supposed share of a variance counts for
# The arms' variance is taken to be at least this share of the noise, which falls once most arms could have been tried,
# and enough for the line to lie within so many of their spreads.
_LEAST_SHARE, _WITHIN = 0.15, 2.5
_LEAST_OWN = 0.1


class Tried(NamedTuple):
    """The arms that have been asked for, but for a control."""

    arms: Ints
    count: Ints
    is_listed: Ints
    luck: Floats  # how much of each arm's mean is owed to the items that it met


class Fit(NamedTuple):
    """Each arm's expected mean before its own effect, and the variance of that. The rest is the fit's own."""

    expected: Floats
    doubts: Floats
    numbers: Floats
    variances: Floats  # of each term's effects, and last of an arm's own
    effects: Floats
    effect_doubts: Floats
    pulls: Floats
    weights: Floats  # these three have an entry for each arm that was tried, in that order
    residuals: Floats
    groups: Ints


def new_tried(arms: int) -> Tried:
    """Allocate an empty list."""
    return Tried(np.zeros(arms, np.int64), np.zeros(1, np.int64), np.zeros(arms, np.int64), np.zeros(arms))


def new_fit(terms: Terms, arms: int) -> Fit:
    """Allocate a fit to no results."""
    by_arm, by_group = np.zeros((4, arms)), np.zeros((3, terms.starts[-1]))
    own = np.zeros(4), np.zeros(len(terms.shares))
    return Fit(by_arm[0], by_arm[1], *own, *by_group, by_arm[2], by_arm[3], np.zeros(arms, np.int64))


def noise_of(at: At, fit: Fit, problem: Problem) -> Each:
    """Return the variance of one result of an arm."""
    if problem.spread_known and not problem.bounded:
        return problem.sigmas[at] * problem.sigmas[at]
    return fit.numbers[NOISE] + 0.0 * fit.doubts[at]


def _trust(at: At, fit: Fit, problem: Problem, trials: Each) -> Each:
    own = fit.variances[-1] * trials
    return own / (own + noise_of(at, fit, problem))


def mean_of(at: At, fit: Fit, tried: Tried, problem: Problem, tally: Tally) -> Each:
    """Return an arm's posterior mean."""
    trust = _trust(at, fit, problem, tally.results[at])
    return fit.expected[at] + trust * (tally.means[at] - tried.luck[at] - fit.expected[at])


def doubt_of(at: At, fit: Fit, problem: Problem, tally: Tally) -> Each:
    """Return the posterior variance of an arm's mean, once its pending trials are in."""
    rest = 1 - _trust(at, fit, problem, tally.counts[at])
    return rest * (fit.variances[-1] + rest * fit.doubts[at])


def _moment(at: At, tried: Tried, tally: Tally, centre: float, power: int) -> Each:
    arms = tried.arms[at]
    return where(tally.results[arms] > 0, (tally.means[arms] - centre) ** power, 0.0)


def _room(at: At, tried: Tried, tally: Tally) -> Each:
    """Return the squared deviations that an arm's results would have if each were 0 or 1."""
    arms = tried.arms[at]
    return where(tally.results[arms] > 1, tally.results[arms] * tally.means[arms] * (1 - tally.means[arms]), 0.0)


def _own_squares(at: At, tried: Tried, tally: Tally) -> Each:
    return tally.squares[tried.arms[at]]


def _set_scale(fit: Fit, tried: Tried, problem: Problem, tally: Tally) -> None:
    """Estimate the noise near the line, where it matters. Without a threshold or a control, that is the leader."""
    size, numbers = max(int(tried.count[0]), 1), fit.numbers
    heard = reduced(np.add, size, _moment, (tried, tally, 0.0, 0))
    centre = reduced(np.add, size, _moment, (tried, tally, 0.0, 1)) / max(heard, 1.0)
    scatter = reduced(np.add, size, _moment, (tried, tally, centre, 2)) / max(heard - 1, 1.0)
    line = centre if problem.ranks else target(problem, tally.means[CONTROL] if tally.results[CONTROL] else centre)
    if problem.bounded:
        edge = 1 / (tally.results[CONTROL] + 3) if problem.control >= 0 else 1 / (heard + 3) if problem.ranks else 0.0
        rate = min(max(line, edge), 1 - edge)
        squares = reduced(np.add, size, _own_squares, (tried, tally))
        noise = rate * (1 - rate) * (squares + 0.1) / (reduced(np.add, size, _room, (tried, tally)) + 0.1)
    elif problem.spread_known:
        noise = problem.sigmas[0] * problem.sigmas[0]
    else:
        noise = (tally.residuals[0] + 0.5 * scatter) / (tally.residuals[1] + 1) + TINY
    numbers[LINE], numbers[NOISE], numbers[SPREAD] = line, noise, scatter
    if not fit.variances[-1]:
        numbers[LEVEL] = line


def _weight(at: At, fit: Fit, tried: Tried, problem: Problem, trials: Ints) -> Each:
    arms = tried.arms[at]
    return _trust(arms, fit, problem, trials[arms]) / fit.variances[-1]


def _group(at: At, groups: Ints, tried: Tried, problem: Problem) -> Each:
    return groups[problem.positions[tried.arms[at]]]


def _residual(at: At, fit: Fit, tried: Tried, tally: Tally) -> Each:
    arms = tried.arms[at]
    return where(tally.results[arms] > 0, tally.means[arms] - tried.luck[arms] - fit.numbers[LEVEL], 0.0)


def _plus_effect(at: At, fit: Fit, effects: Floats, sign: float) -> Each:
    return fit.residuals[at] + sign * effects[fit.groups[at]]


def _shifted(at: At, values: Floats, shift: float) -> Each:
    return values[at] + shift


def _pull(at: At, fit: Fit) -> Each:
    return fit.weights[at] * fit.residuals[at]


def _square(at: At, values: Floats) -> Each:
    return values[at] * values[at]


def _pull_squared(at: At, fit: Fit) -> Each:
    return _pull(at, fit) ** 2


def _ratio(at: At, top: Floats, bottom: Floats) -> Each:
    return top[at] / bottom[at]


def _inverse(at: At, values: Floats) -> Each:
    return 1 / values[at]


def _constant(at: At, value: float) -> Each:
    return value


def _plus_group(at: At, values: Floats, of_groups: Floats, groups: Ints, problem: Problem) -> Each:
    return values[at] + of_groups[groups[problem.positions[at]]]


def _precisions(fit: Fit, terms: Terms, tried: Tried, problem: Problem, term: int) -> None:
    """List the tried arms' groups in a term, and put each group's precision in the place of its doubt."""
    groups = np.asarray(fit.groups)[: tried.count[0]]
    precisions = fit.effect_doubts[terms.starts[term] : terms.starts[term + 1]]
    fill(groups, _group, (terms.groups[term], tried, problem))
    fill(precisions, _constant, (1 / fit.variances[term],))
    add_by(precisions, groups, entry, (fit.weights,))


def _sweep(fit: Fit, terms: Terms, tried: Tried, problem: Problem, tally: Tally, least: float) -> None:
    """Fit each term to what the others leave, and then estimate the variances again."""
    size, variances, numbers = int(tried.count[0]), fit.variances, fit.numbers
    residuals, groups = np.asarray(fit.residuals)[:size], np.asarray(fit.groups)[:size]
    total = max(reduced(np.add, len(variances), entry, (variances,)), least)
    fill(np.asarray(fit.weights)[:size], _weight, (fit, tried, problem, tally.results))
    weight, prior = reduced(np.add, size, entry, (fit.weights,)), 0.25 / total
    shift = (reduced(np.add, size, _pull, (fit,)) + prior * (numbers[LINE] - numbers[LEVEL])) / (weight + prior)
    numbers[LEVEL] += shift
    fill(residuals, _shifted, (residuals, -shift))
    fitted = 1.0
    for term in range(len(variances) - 1):
        start, end = terms.starts[term], terms.starts[term + 1]
        effects, precisions = np.asarray(fit.effects)[start:end], np.asarray(fit.effect_doubts)[start:end]
        pulls = np.asarray(fit.pulls)[start:end]
        _precisions(fit, terms, tried, problem, term)
        fill(residuals, _plus_effect, (fit, effects, 1.0))
        fill(pulls, _constant, (0.0,))
        add_by(pulls, groups, _pull, (fit,))
        fill(effects, _ratio, (pulls, precisions))
        fill(residuals, _plus_effect, (fit, effects, -1.0))
        known = end - start - reduced(np.add, end - start, _inverse, (precisions,)) / variances[term]
        squares = reduced(np.add, end - start, _square, (effects,))
        variances[term] = (squares + _PRIOR_GROUPS * terms.shares[term] * total) / (known + _PRIOR_GROUPS)
        fitted += known
    own = variances[-1]
    known = own * weight * max(1 - fitted / size, 0.25)
    squares = own * own * reduced(np.add, size, _pull_squared, (fit,))
    own = (squares + _PRIOR_GROUPS * terms.shares[-1] * total) / (known + _PRIOR_GROUPS)
    rest = reduced(np.add, len(variances), entry, (variances,)) - variances[-1]
    variances[-1] = max(own, least - rest, _LEAST_OWN * total)


def refit(fit: Fit, terms: Terms, tried: Tried, problem: Problem, tally: Tally, sweeps: int) -> None:
    """Carry a fit on with the results so far, and let pending trials narrow its doubts."""
    size, variances, numbers = int(tried.count[0]), fit.variances, fit.numbers
    _set_scale(fit, tried, problem, tally)
    short = 0.0 if problem.ranks else max(numbers[LINE] - numbers[LEVEL], 0.0) / _WITHIN
    least = max(_LEAST_SHARE * numbers[NOISE] * min(problem.arms / (tally.total[0] + 1), 1.0), short * short)
    if tally.heard[0] < 8 or not variances[-1]:  # too few to estimate anything, or no fit to carry on
        for term in range(len(variances)):
            variances[term] = terms.shares[term] * max(numbers[NOISE], numbers[SPREAD], least)
    if size:
        residuals, groups = np.asarray(fit.residuals)[:size], np.asarray(fit.groups)[:size]
        fill(residuals, _residual, (fit, tried, tally))
        for term in range(len(variances) - 1):
            fill(groups, _group, (terms.groups[term], tried, problem))
            fill(residuals, _plus_effect, (fit, np.asarray(fit.effects)[terms.starts[term] :], -1.0))
        for _ in range(sweeps):
            _sweep(fit, terms, tried, problem, tally, least)
        fill(np.asarray(fit.weights)[:size], _weight, (fit, tried, problem, tally.counts))
    fill(fit.expected, _constant, (numbers[LEVEL],))
    fill(fit.doubts, _constant, (0.0,))
    for term in range(len(variances) - 1):
        start, end = terms.starts[term], terms.starts[term + 1]
        doubts = np.asarray(fit.effect_doubts)[start:end]
        _precisions(fit, terms, tried, problem, term)
        fill(doubts, _inverse, (doubts,))
        fill(fit.expected, _plus_group, (fit.expected, np.asarray(fit.effects)[start:], terms.groups[term], problem))
        fill(fit.doubts, _plus_group, (fit.doubts, doubts, terms.groups[term], problem))
