"""Whether the arms can have affected their covariates."""

import math

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import quote

_MEND = "Give one that was known before the arm was chosen, or leave out the covariate."


def affected_by_arms(sample: Sample, covariates: Floats) -> list[Doubt]:
    """Compare each arm's covariates with the rest by rank, and notice a covariate that is the result itself."""
    kinds, which = np.unique(covariates, return_inverse=True)
    counts, size = sample.counts, float(sample.counts.sum())
    if len(kinds) < 2 or (heard := np.count_nonzero(counts)) < 2:
        return []
    if len(kinds) > 10 and (covariates == sample.values).all():
        return [Doubt(0.0, f"Each covariate equals its result, so it would hide any difference. {_MEND}")]
    often = np.bincount(which, sample.times)
    ranks = (np.cumsum(often) - often / 2) / size - 0.5
    sums, shares = sample.by_arm(ranks[which]), counts / size
    variances = float(often @ ranks**2) * shares * (1 - shares) * size / (size - 1)
    # Bernstein's term keeps a few rare covariates in a small arm from passing for a difference.
    reach = abs(sums) * np.abs(ranks).max() * abs(1 - 2 * shares) / 3
    scores = abs(sums) / np.sqrt(np.maximum(variances + reach, 1e-300))
    is_own = sample.arms == (arm := int(scores.argmax()))
    own, rest = (np.average(covariates[rows], weights=sample.times[rows]) for rows in (is_own, ~is_own))
    cause = (
        f"The covariates of {quote(sample.names[arm])} differ from the other arms' (mean {own:.4g} against "
        f"{rest:.4g}), so the arm affected them, or the arms were not assigned at random."
    )
    return [Doubt((heard if heard > 2 else 1) * math.erfc(scores[arm] / math.sqrt(2)), f"{cause} {_MEND}")]
