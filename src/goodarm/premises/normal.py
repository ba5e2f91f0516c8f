"""All the checks of a normal outcome."""

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.premises.sample import Doubt, Sample
from goodarm.premises.shape import coarse, skewed
from goodarm.premises.spreads import unequal_spreads, wider_than_stated

_NEARLY_INDEPENDENT = 0.7  # the share of the degrees of freedom left, above which arms' residuals can be taken together


def normal_doubts(sample: Sample, sigmas: Floats, suspects: Ints, *, pooled: bool, blocked: bool) -> list[Doubt]:
    """Check stated sigmas. Where they are NaN, check the shape, and that spreads which are `pooled` are alike."""
    is_stated, left = not np.isnan(sigmas[0]), 1.0
    doubts = [] if is_stated else coarse(sample)
    if blocked:
        sample, left = sample.levelled()
    if is_stated:
        return wider_than_stated(sample, sigmas, left)
    doubts += skewed(sample, together=left > _NEARLY_INDEPENDENT)
    return doubts + (unequal_spreads(sample, suspects, left) if pooled else [])
