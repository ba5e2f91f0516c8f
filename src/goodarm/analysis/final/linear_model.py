"""Least squares for a result that is its arm's mean plus its block's level plus noise.

Of arms and blocks, the more numerous are absorbed, so the only dense matrix is the square of the fewer.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from goodarm.analysis.final.cells import CellMatrix
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats, Ints

_MOST_AT_ONCE = 2**21  # covariances


class _Fit(NamedTuple):
    """The fit of value = level[row] + effect[column], where each group of linked columns' effects average 0."""

    levels: Floats
    effects: Floats
    covariance: Floats  # of the effects
    shares: sparse.csr_array  # of each row's weight, in each column


def _fit(rows: Ints, columns: Ints, weights: Floats, values: Floats, size: int, groups: Ints) -> _Fit:
    shape = size, len(groups)
    of_column = np.bincount(columns, weights, len(groups))
    of_column = np.where(of_column > 0, of_column, 1.0)
    parts = weights / np.bincount(rows, weights)[rows]
    shares, weighted = (sparse.csr_array((each, (rows, columns)), shape) for each in (parts, weights))
    of_group = (groups[:, None] == groups) / np.bincount(groups, of_column)[groups]
    information = np.diag(of_column) - (shares.T @ weighted).toarray() + of_group * np.outer(of_column, of_column)
    covariance = np.linalg.inv(information) - of_group if len(groups) > 1 else np.zeros((1, 1))
    row_means = np.bincount(rows, parts * values, size)
    effects = covariance @ np.bincount(columns, weights * (values - row_means[rows]), len(groups))
    return _Fit(row_means - shares @ effects, effects, covariance, shares)


class LinearModel:
    """The fit, where one result of an arm has the given variance. The blocks' levels average 0 over the results.

    The means' covariance is kept as diag(own) + loads · core · loadsᵀ.

    Attributes:
        means: Each arm's adjusted mean, or NaN without results.
        variances: Their variances.
        residual: The weighted sum of squared residuals.
        freedom: Its degrees of freedom.
    """

    def __init__(self, cells: CellMatrix, variances: Floats) -> None:
        (size, width), arms, blocks = cells.shape, cells.arms, cells.blocks
        weights, self._tried = cells.counts / variances[arms], cells.trials > 0
        links = sparse.coo_array((np.ones(len(arms)), (arms, size + blocks)), (size + width,) * 2)
        groups = connected_components(links, directed=False)[1]
        self._groups, of_arm = groups[:size], np.where(self._tried, cells.by_arm(weights), 1.0)
        if width <= size:
            fit = _fit(arms, blocks, weights, cells.means, size, groups[size:])
            means, fitted = fit.levels, fit.levels[arms] + fit.effects[blocks]
            self._own, self._loads, self._core = 1 / of_arm, fit.shares, fit.covariance
        else:
            fit = _fit(blocks, arms, weights, cells.means, width, self._groups)
            of_group = (self._groups[:, None] == self._groups) / np.bincount(self._groups, of_arm)[self._groups]
            means = fit.effects + of_group @ cells.by_arm(weights * cells.means)
            fitted = fit.levels[blocks] + fit.effects[arms]
            self._own, self._loads = np.zeros(size), sparse.eye_array(size, format="csr")
            self._core = fit.covariance + of_group
        self.means = np.where(self._tried, means, math.nan)
        self.variances = self._own + np.concatenate(
            [(part * (part @ self._core)).sum(axis=1) for part in _parts(self._loads, len(self._core))]
        )
        self.residual = float(cells.squares @ (1 / variances[arms]) + weights @ (cells.means - fitted) ** 2)
        self.freedom = float(cells.counts.sum() - self._tried.sum() - width + len(np.unique(groups[size:])))
        self._with = lru_cache(maxsize=1)(self._covariances)

    def connects(self, *arms: int) -> bool:
        """Say whether the arms have results, and blocks that link them."""
        real = [arm for arm in arms if arm != NO_ARM]
        return all(self._tried[arm] and self._groups[arm] == self._groups[real[0]] for arm in real)

    def linked(self, arms: Ints, other: int) -> Ints:
        """Return the places among some arms of those that it `connects` with another."""
        together = other == NO_ARM or self._tried[other] & (self._groups[arms] == self._groups[other])
        return np.flatnonzero(self._tried[arms] & together)

    def _row(self, arm: int) -> tuple[Ints, Floats]:
        """Return where an arm's loads are not 0, and what they are."""
        places = slice(*self._loads.indptr[arm : arm + 2])
        return self._loads.indices[places], self._loads.data[places]

    def _covariances(self, arm: int) -> Floats:
        """Return core · loadsᵀ for one arm."""
        columns, loads = self._row(arm)
        return loads @ self._core[columns]

    def covariance(self, arm: int, other: int) -> float:
        """Return the covariance of two different arms' means."""
        # The arm in more blocks is the dearer one, and as a rule the control that comes up again.
        arm, other = sorted((arm, other), key=lambda each: len(self._row(each)[0]))
        columns, loads = self._row(arm)
        return float(loads @ self._with(other)[columns])

    def differences(self, arms: Ints, shared: int, ratio: float) -> tuple[Floats, float]:
        """Return the variance of each mean[arm] − ratio·mean[shared], and a floor under the covariance of any two."""
        common, cross = 0.0, np.zeros(len(self.means))
        if shared != NO_ARM:
            common, cross = ratio**2 * float(self.variances[shared]), ratio * (self._loads @ self._with(shared))
        # Arms that are spread alike over the blocks have the same covariances.
        kinds = list({b"".join(each.tobytes() for each in self._row(arm)): arm for arm in arms.tolist()}.values())
        loads, least, start = self._loads[kinds], math.inf, 0
        for part in _parts(loads, max(len(kinds), len(self._core))):
            end = start + part.shape[0]
            with_later = loads[start:] @ (part @ self._core).T - cross[kinds[start:], None]
            least, start = min(least, float((with_later.min(axis=0) - cross[kinds[start:end]]).min())), end
        return self.variances[arms] - 2 * cross[arms] + common, common + least


def _parts(matrix: sparse.csr_array, width: int) -> list[sparse.csr_array]:
    """Cut a matrix into runs of rows, each of which makes a small product of that width."""
    rows = max(1, _MOST_AT_ONCE // width)
    return [matrix[start : start + rows] for start in range(0, matrix.shape[0], rows)]
