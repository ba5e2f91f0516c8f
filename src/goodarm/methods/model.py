"""A normal model across arms, for steering only: a common level, the terms' effects, and each arm's own effect.

It is fitted by backfitting, with each variance estimated from the results (MacKay's update). The work grows with the
arms and with the terms' groups, and never with pairs of arms. Its functions take few arrays, which compile quickly.
"""

from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.scans import At, Each, add_by, costly, entry, fill, reduced
from goodarm.methods.terms import Terms

# Places in `Fit.numbers`: the common level, the variance of one result, the mean to exceed, and an arm's own variance.
LEVEL, NOISE, LINE, OWN = range(4)
# Rows of `Fit.tried`, which has a column for each arm that was tried. The caller fills in the first three: its mean,
# and the precision that its results give that, without and with its pending trials.
MEAN, HEARD, ASKED, _WEIGHT, _RESIDUAL = range(5)
_PRIOR_GROUPS = 3.0  # how many groups the supposed share of a variance counts for
_PRIOR_ARMS = 2.0  # at the line, by which the level is drawn towards it
_LEAST_OWN = 0.1  # of the arms' variance


class Fit(NamedTuple):
    """Each arm's expected mean before its own effect, and the variance of that. The rest is the fit's own."""

    expected: Floats
    doubts: Floats
    numbers: Floats
    variances: Floats  # of each term's effects
    groups: Floats  # rows of each group's effect, precision and pull
    tried: Floats
    places: Ints  # rows of each tried arm's place in the user's list, and its group in the term at hand


def new_fit(terms: Terms, arms: int) -> Fit:
    """Allocate a fit to no results."""
    own = np.zeros(4), np.zeros(len(terms.groups)), np.zeros((3, terms.starts[-1])), np.zeros((5, arms))
    return Fit(np.zeros(arms), np.zeros(arms), *own, np.zeros((2, arms), np.int64))


def taken(at: At, values: Floats | Ints, places: Ints) -> Each:
    """The formula of an array's entries at some places."""
    return values[places[at]]


def _product(at: At, first: Floats, second: Floats) -> Each:
    return first[at] * second[at]


def _ratio(at: At, top: Floats, bottom: Floats) -> Each:
    return top[at] / bottom[at]


def _inverse(at: At, values: Floats) -> Each:
    return 1 / values[at]


def _shifted(at: At, values: Floats, shift: float) -> Each:
    return values[at] + shift


def _weight(at: At, precisions: Floats, own: float) -> Each:
    return precisions[at] / (1 + own * precisions[at])


def _plus(at: At, values: Floats, effects: Floats, groups: Ints, sign: float) -> Each:
    return values[at] + sign * effects[groups[at]]


def _plus_own(at: At, values: Floats, effects: Floats, groups: Ints, positions: Ints) -> Each:
    return values[at] + effects[groups[positions[at]]]


def _pull_squared(at: At, weights: Floats, residuals: Floats) -> Each:
    return (weights[at] * residuals[at]) ** 2


@costly
def _open(fit: Fit, terms: Terms, size: int, term: int) -> tuple[Floats, Floats, Floats]:
    """List the tried arms' groups in a term. Return its groups' effects and precisions, and room for their pulls."""
    start, end, groups = terms.starts[term], terms.starts[term + 1], fit.places[1][:size]
    own = fit.groups[0][start:end], fit.groups[1][start:end], fit.groups[2][start:end]
    fill(groups, taken, (terms.groups[term], fit.places[0]))
    own[1][:], own[2][:] = 1 / fit.variances[term], 0.0
    add_by(own[1], groups, entry, (fit.tried[_WEIGHT],))
    return own


def _sweep(fit: Fit, terms: Terms, size: int, least: float) -> None:
    """Fit each term to what the others leave, and then estimate the variances again."""
    weights, residuals, groups = fit.tried[_WEIGHT][:size], fit.tried[_RESIDUAL][:size], fit.places[1][:size]
    numbers, own, shared, fitted = fit.numbers, fit.numbers[OWN], 0.0, 1.0
    total = max(own + sum(fit.variances), least)
    fill(weights, _weight, (fit.tried[HEARD], own))
    weight, prior = reduced(np.add, size, entry, (weights,)), _PRIOR_ARMS / total
    pull = reduced(np.add, size, _product, (weights, residuals)) + prior * (numbers[LINE] - numbers[LEVEL])
    numbers[LEVEL] += pull / (weight + prior)
    fill(residuals, _shifted, (residuals, -pull / (weight + prior)))
    for term in range(len(fit.variances)):
        columns = _open(fit, terms, size, term)
        effects, count = columns[0], len(columns[0])
        fill(residuals, _plus, (residuals, effects, groups, 1.0))
        add_by(columns[2], groups, _product, (weights, residuals))
        fill(effects, _ratio, (columns[2], columns[1]))
        fill(residuals, _plus, (residuals, effects, groups, -1.0))
        known = count - reduced(np.add, count, _inverse, (columns[1],)) / fit.variances[term]
        squares = reduced(np.add, count, _product, (effects, effects))
        fit.variances[term] = (squares + _PRIOR_GROUPS * terms.shares[term] * total) / (known + _PRIOR_GROUPS)
        shared, fitted = shared + fit.variances[term], fitted + known
    known = own * weight * max(1 - fitted / size, 0.25)
    squares = own * own * reduced(np.add, size, _pull_squared, (weights, residuals))
    own = (squares + _PRIOR_GROUPS * terms.shares[-1] * total) / (known + _PRIOR_GROUPS)
    numbers[OWN] = max(own, least - shared, _LEAST_OWN * total)


def suppose(fit: Fit, shares: Floats, variance: float) -> None:
    """Part a variance among the terms and the arms' own effects, as is supposed before the results."""
    for term in range(len(fit.variances)):
        fit.variances[term] = shares[term] * variance
    fit.numbers[OWN] = shares[-1] * variance


@costly
def refit(fit: Fit, terms: Terms, positions: Ints, size: int, least: float, sweeps: int) -> None:
    """Carry a fit on over the first so many tried arms. The variance of the arms' means is to be at `least` that."""
    residuals = fit.tried[_RESIDUAL][:size]
    fill(residuals, _shifted, (fit.tried[MEAN], -fit.numbers[LEVEL]))
    for term in range(len(fit.variances)):
        fill(residuals, _plus, (residuals, _open(fit, terms, size, term)[0], fit.places[1][:size], -1.0))
    for _ in range(sweeps if size else 0):
        _sweep(fit, terms, size, least)
    fill(fit.tried[_WEIGHT][:size], _weight, (fit.tried[ASKED], fit.numbers[OWN]))
    expected, doubts = np.asarray(fit.expected), np.asarray(fit.doubts)
    expected[:], doubts[:] = fit.numbers[LEVEL], 0.0
    for term in range(len(fit.variances)):
        columns = _open(fit, terms, size, term)
        fill(columns[1], _inverse, (columns[1],))
        fill(expected, _plus_own, (expected, columns[0], terms.groups[term], positions))
        fill(doubts, _plus_own, (doubts, columns[1], terms.groups[term], positions))


def posterior_mean(expected: Each, own: float, mean: Each, precision: Each) -> Each:
    """Return an arm's posterior mean, given the mean of its results and the precision of that."""
    return expected + (mean - expected) * (own * precision / (1 + own * precision))


def posterior_variance(doubt: Each, own: float, precision: Each) -> Each:
    """Return the variance of that."""
    rest = 1 / (1 + own * precision)
    return rest * (own + rest * doubt)
