"""The line that predicts a result from its covariate, fitted within arms. docs/covariates.md derives it."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints

_LARGEST = 1e40  # a covariate is moved in to this, so that no cube overflows
_ROUNDING = 1e-12  # the share of a sum of squares that may be left of it by rounding alone


def new_sums(arms: int) -> Floats:
    """Allocate each arm's first covariate and result, and its sums of their powers up to the third, from there."""
    return np.zeros((arms, 12))


def add_pairs(sums: Floats, arms: Ints, covariates: Floats, values: Floats, times: Ints) -> None:
    """Take in results with their covariates."""
    covariates = covariates.clip(-_LARGEST, _LARGEST)
    if (is_new := sums[arms, 2] == 0).any():
        sums[arms[is_new], 0], sums[arms[is_new], 1] = covariates[is_new], values[is_new]
    x, y = covariates - sums[arms, 0], values - sums[arms, 1]
    xx, yy = x * x, y * y
    powers = np.array([np.ones(len(x)), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y])
    np.add.at(sums[:, 2:], arms, (powers * times).T)


class Line(NamedTuple):
    """One slope for all arms, and what it leaves of each arm's results.

    Attributes:
        centre: The mean of all covariates.
        drift: The standard error that comes to every arm's mean alike, since that is not the covariate's true mean.
        levers: Each arm's mean covariate less the centre, over the root of the covariates' squares within arms.
        means: Each arm's mean result, were its covariates at the centre.
        squares, cubes: The sums of the powers of its residuals.
    """

    slope: float
    centre: float
    drift: float
    results: Floats
    levers: Floats
    means: Floats
    squares: Floats
    cubes: Floats

    @property
    def freedom(self) -> float:
        """The degrees of freedom within arms, of which the slope takes one."""
        return float(self.results.sum() - np.count_nonzero(self.results))

    def residuals(self, covariates: Floats, values: Floats) -> Floats:
        """Return results as they would be, were their covariates at the centre."""
        left: Floats = values - self.slope * (covariates.clip(-_LARGEST, _LARGEST) - self.centre)
        return left


def fitted_line(sums: Floats, least_freedom: float) -> Line:
    """Fit by least squares. With fewer degrees of freedom, or covariates that do not vary, the slope is 0."""
    first_x, first_y, results, sum_x, sum_y, xx, xy, yy, xxx, xxy, xyy, yyy = sums.T
    counts, size = np.maximum(results, 1), max(float(results.sum()), 1.0)
    mean_x, mean_y = sum_x / counts, sum_y / counts
    centre, within = float(results @ (first_x + mean_x)) / size, float(xx.sum() - sum_x @ mean_x)
    is_fitted = size - np.count_nonzero(results) >= least_freedom and within > size * (_ROUNDING * centre) ** 2 + 1e-80
    slope = float(xy.sum() - sum_x @ mean_y) / within if is_fitted else 0.0
    mean, offsets = mean_y - slope * mean_x, first_x + mean_x - centre
    second, third = yy - slope * (2 * xy - slope * xx), yyy - slope * (3 * xyy - slope * (3 * xxy - slope * xxx))
    return Line(
        slope,
        centre,
        abs(slope) * math.sqrt(max(within + results @ offsets**2, 0.0)) / size,
        results,
        offsets * (within**-0.5 if is_fitted else 0.0),
        first_y + mean_y - slope * offsets,
        np.maximum(second - results * mean * mean, _ROUNDING * yy),
        third - mean * (3 * second - 2 * results * mean * mean),
    )


def widening(
    drift: float,
    levers: Floats,
    results: Floats | Ints,
    variances: tuple[float, float],
    pair: tuple[int, int],
    own: float,
    other: float,
) -> float:
    """Return by what factor the slope's and the centre's errors widen the bound on own·μ_first − other·μ_second.

    The `variances` are those of one residual of each arm. A weight of 0 goes with any arm.
    """
    first, second = pair
    above = own * own * variances[0] / results[first] if own else 0.0
    below = other * other * variances[1] / results[second] if other else 0.0
    if not above + below > 0:
        return 1.0
    lever = own * levers[first] - other * levers[second]
    tilt = lever * lever * max(variances[0] if own else 0.0, variances[1] if other else 0.0)
    return (math.sqrt(above + below + tilt) + abs(own - other) * drift) / math.sqrt(above + below)
