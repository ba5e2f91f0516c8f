"""Whether results that are taken to be normal look it. Skew is what misleads an estimated spread."""

import math

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.premises.sample import Doubt, Sample, upper_tail
from goodarm.wording import setting

_LEAST_SKEW = 0.5  # with very many results any skew is clear, and one below this does no harm
_FEWEST, _COARSE = 10, 0.6  # results, and the share of their spread by which a few distinct values lie apart
_MEND = (
    f"Ask anew with {setting('binary', True)} or {setting('bounded', ...)}, which hold for any shape. Without a range, "
    f"give {setting('number', True)} for the mean of a large sample, or {setting('quantile', ...)} for a median."
)


def skewed(sample: Sample, *, together: bool) -> list[Doubt]:
    """Test the skewness of the worst arm, and of all `together` if their noise is independent."""
    if not np.isnan(sample.sds).all():  # a summary shows no shape
        sample = sample.only(np.isnan(sample.sds))
    spreads = np.sqrt(sample.squares / np.maximum(sample.counts, 1))
    usable = (sample.counts >= 3) & (spreads > 1e-12 * np.abs(sample.values).max(initial=0))
    if not usable.any():
        return []
    scaled, sizes = sample.deviations / np.where(usable, spreads, 1e300)[sample.arms], sample.counts[usable]
    skews = sample.by_arm(scaled * scaled * scaled)[usable] / sizes
    scores, weights = _normal_scores(skews, sizes), np.sqrt(sizes - 2)
    skews *= np.sqrt(sizes * (sizes - 1)) / (sizes - 2)  # few results understate it
    worst = np.abs(scores).argmax()
    tests = [(skews[worst], scores[worst], len(sizes))]
    if together and len(sizes) > 1:
        tests = [(skews[worst], scores[worst], 2 * len(sizes))]
        tests.append((np.average(skews, weights=sizes), weights @ scores / math.sqrt(weights @ weights), 1))
    return [
        Doubt(2 * looks * upper_tail(abs(z)), f"The results are skewed (skewness {skew:.1f}), and not normal. {_MEND}")
        for skew, z, looks in tests
        if abs(skew) > _LEAST_SKEW
    ]


def _normal_scores(skews: Floats, sizes: Floats) -> Floats:
    """Return skewnesses as standard normal scores (D'Agostino). Below eight results, their tails are light already."""
    plain, n = skews * np.sqrt((sizes + 1) * (sizes + 3) / (6 * (sizes - 2))), np.clip(sizes, 8, 1e6)
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w = np.sqrt(2 * (kurtosis - 1)) - 1
    return np.where(sizes < 8, plain, np.arcsinh(plain * np.sqrt((w - 1) / 2)) / np.sqrt(np.log(w) / 2))


def coarse(sample: Sample) -> list[Doubt]:
    """Notice passes and fails, ratings and small counts: a few values, about as far apart as the noise is wide."""
    size, freedom = sample.counts.sum(), np.maximum(sample.counts - 1, 0).sum()
    distinct = np.unique(sample.values)
    if size < _FEWEST or not 1 < len(distinct) <= size / 3 or not np.isnan(sample.sds).all():
        return []
    if (
        not 1e-12 * np.abs(distinct).max()
        < math.sqrt(sample.squares.sum() / max(freedom, 1))
        < (np.diff(distinct).min() / _COARSE)
    ):
        return []
    return [Doubt(0.0, f"The results take only {len(distinct):,} different values, so they are not normal. {_MEND}")]
