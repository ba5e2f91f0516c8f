"""Which levels matter: an additive fit to the arms' means. It proves nothing.

An arm's mean is the sum of its levels' effects, a part of its own, and noise that falls with its number of results.
The part of its own keeps a much-tried arm from speaking for all that share its levels. The effects are posterior
means, which do not depend on the rule that chose the trials. The variances are fitted by variational EM.
"""

from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.factors import Factors

MOST_NUMBERS, _RANGES = 20, 10  # a number with more levels is fitted in ranges
_NOISES = np.array([0.25, 1, 4, 16, 64])[:, None]  # a result's variance, over that of an arm's own part
_MOST_ROUNDS, _SETTLED = 200, 1e-4


class LevelEffect(NamedTuple):
    """One level of a factor.

    Attributes:
        effect: How much it seems to add to an arm's mean, against the factor's average level. None if it is untried.
        arms: How many arms have it.
        tried: How many of those have a result.
    """

    level: Any
    effect: float | None
    arms: int
    tried: int


class Rows(NamedTuple):
    """Results, each with its arm and its weight and, if the design has them, its item or block."""

    arms: Ints
    values: Floats
    times: Ints
    strata: Ints | None = None


def level_effects(factors: Factors, arms: int, rows: Rows) -> dict[str, list[LevelEffect]]:
    """Return each factor's levels, in their own order, given the results of some of so many arms."""
    tried, places = np.unique(rows.arms, return_inverse=True)
    codes, groups = factors.codes[:, :arms], []
    for factor, size in enumerate(map(len, factors.levels)):
        is_ranged = size > MOST_NUMBERS and factors.is_numeric(factor)
        groups.append(np.arange(size) * _RANGES // size if is_ranged else np.arange(size))
    fitted = _fitted([group[row[tried]] for group, row in zip(groups, codes, strict=True)], rows._replace(arms=places))
    found = {}
    for name, levels, row, group, effects in zip(factors.names, factors.levels, codes, groups, fitted, strict=True):
        counts = (np.bincount(some, minlength=len(levels)).tolist() for some in (row, row[tried]))
        found[name] = [
            LevelEffect(level, effects.get(own), *numbers)
            for level, own, *numbers in zip(levels, group.tolist(), *counts, strict=True)
        ]
    return found


def _fitted(groups: list[Ints], rows: Rows) -> list[dict[int, float]]:
    """Return the effects of each factor's groups. `groups` has each arm's, and every arm has a row."""
    if not len(rows.arms):
        return [{} for _ in groups]
    seen, places = zip(*(np.unique(group, return_inverse=True) for group in groups), strict=True)
    largest = float(np.abs(rows.values).max()) or 1.0
    values = rows.values / largest - rows.values[0] / largest
    unit = float(values.std())
    effects = _backfitted(places, rows._replace(values=values / unit)) if unit else [np.zeros(len(s)) for s in seen]
    return [
        {
            group: float(f"{effect * unit * largest:.6g}")
            for group, effect in zip(some.tolist(), own.tolist(), strict=True)
        }
        for some, own in zip(seen, (each - each.mean() for each in effects), strict=True)
    ]


def _backfitted(places: tuple[Ints, ...], rows: Rows) -> list[Floats]:
    counts = np.bincount(rows.arms, rows.times)
    means = np.bincount(rows.arms, rows.times * rows.values) / counts
    sizes, size_of, alike = np.unique(counts, return_inverse=True, return_counts=True)
    shapes = 1 + _NOISES / sizes  # of a mean's variance about the fit
    guess = max(float(means.var()), 1e-12) / (len(places) + 1)
    effects, spreads = [np.zeros(place.max() + 1) for place in places], [guess] * len(places)
    fit, noise, scale = np.zeros(len(counts)), len(_NOISES) // 2, guess
    within, repeats = 0.0, 0  # the sum of squares among each arm's own results, and its degrees of freedom
    for _ in range(_MOST_ROUNDS):
        shape = shapes[noise, size_of]
        weights, doubts, moved = 1 / (scale * shape), np.zeros(len(counts)), 0.0
        fit += np.average(means - fit, weights=weights)
        for factor, place in enumerate(places):
            others = fit - effects[factor][place]
            variances = 1 / (np.bincount(place, weights) + 1 / spreads[factor])
            new = variances * np.bincount(place, weights * (means - others))
            moved = max(moved, float(np.abs(new - effects[factor]).max()))
            fit, effects[factor] = others + new[place], new - new.mean()
            spreads[factor] = (guess + float(np.sum(effects[factor] ** 2 + variances))) / (len(new) + 1)
            doubts += variances[place]
        squares = np.bincount(size_of, (means - fit) ** 2 + doubts)
        total = len(counts) + repeats
        scales = np.maximum(((squares / shapes).sum(axis=1) + within / _NOISES[:, 0]) / total, 1e-9 * guess)
        noise = int(np.argmin(total * np.log(scales) + np.log(shapes) @ alike + repeats * np.log(_NOISES[:, 0])))
        scale = scales[noise]
        if rows.strata is not None:  # arms that met easy items or high plates get no credit for it
            beyond = rows.times * (rows.values - (fit + (means - fit) / shape)[rows.arms])
            levels = np.bincount(rows.strata, beyond) / (np.bincount(rows.strata, rows.times) + 1)
            before, means = means, np.bincount(rows.arms, rows.times * (rows.values - levels[rows.strata])) / counts
            moved = max(moved, float(np.ptp(means - before)))
            within = float(rows.times @ (rows.values - levels[rows.strata] - means[rows.arms]) ** 2)
            repeats = max(0, len(rows.arms) - len(counts) - len(np.unique(rows.strata)) + 1)
        if moved < _SETTLED * guess**0.5:
            break
    return effects
