"""Whether the noise is as wide as a stated sigma, or of one width in all arms."""

import math

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.premises.sample import Doubt, Sample, ratio_tail
from goodarm.wording import counted, quote, setting

# With very many results any difference is clear. Ratios of variances below these change no verdict much.
_WIDER_THAN_STATED, _WIDER_THAN_OTHERS = 1.2, 2.0
_SLIGHT = 1.5  # the noisiest of many arms stand out by chance, and must do so by this much more
_GROUP_SIZES = sorted({round(1.5**power) for power in range(29)})
_SHARE_OF_ARMS, _TWICE_AS_WIDE = 0.05, 4.0
_ENOUGH, _UNLIKELY = 10, 0.08  # degrees of freedom, and the chance of such small residuals at twice the spread
_RESTATE = (
    f"Ask anew with a sigma that is no smaller than the spread, or let it be estimated: {setting('normal', True)}."
)


def wider_than_stated(sample: Sample, sigmas: Floats, left: float = 1.0) -> list[Doubt]:
    """Test the residuals against σ: all together, the worst arm's, and the largest one.

    `left` is the share of their degrees of freedom that the blocks' levels have left.
    """
    freedoms, scaled = np.maximum(sample.counts - 1, 0) * left, sample.squares / sigmas**2
    if not (arms := np.count_nonzero(freedoms)):
        return []
    ratios, doubts = scaled / np.maximum(freedoms, 1e-9), []
    if (ratio := scaled.sum() / freedoms.sum()) > _WIDER_THAN_STATED:
        cause = f"The results' spread is {math.sqrt(ratio):.2g} times the stated sigma."
        doubts.append(Doubt(ratio_tail(ratio, freedoms.sum()), f"{cause} {_RESTATE}"))
    arm = int(np.argmax((np.cbrt(ratios) - 1) * np.sqrt(freedoms)))
    if ratios[arm] > _WIDER_THAN_STATED and freedoms[arm]:
        spread = f"{sigmas[arm] * math.sqrt(ratios[arm]):.3g}, and its stated sigma is {sigmas[arm]:.3g}"
        cause = f"The spread of {quote(sample.names[arm])} is {spread}."
        doubts.append(Doubt(2 * arms * ratio_tail(ratios[arm], freedoms[arm]), f"{cause} {_RESTATE}"))
    distances = np.abs(sample.deviations) / sigmas[sample.arms]
    far, name = float(distances.max()), quote(sample.names[sample.arms[distances.argmax()]])
    cause = f"A result of {name} lies {far:.3g} sigmas from its mean, which a bell curve does not allow."
    others = f"{setting('number', True)}, {setting('quantile', ...)} or, with a cap, {setting('bounded', ...)}"
    mend = f"Correct it if it is a slip. Otherwise ask anew with {others}."
    return [*doubts, Doubt(2 * sample.counts.sum() * math.exp(-far * far / 2), f"{cause} {mend}")]


def is_confirmed(squares: float, freedom: float) -> bool:
    """Say whether residuals, in stated sigmas, are enough to have shown a spread of twice that."""
    return freedom >= _ENOUGH or (freedom > 0 and ratio_tail(squares / freedom / 4, freedom) > 1 - _UNLIKELY)


def unequal_spreads(sample: Sample, suspects: Ints, left: float = 1.0) -> list[Doubt]:
    """Test the noisiest few arms against the rest, allowing for every way to pick them (Cochran, for one arm).

    A pooled spread misleads about a few noisy arms among many, and Bartlett's test misses those twice as often. A
    handful among many matter only if they are far noisier, and one is among the `suspects` that the verdict rests on.
    """
    arms = np.flatnonzero(sample.counts > 1)
    if len(arms) < 2 or not left or not sample.squares.any():
        return []
    freedoms, squares = (sample.counts[arms] - 1) * left, sample.squares[arms]
    order = np.argsort((1 - np.cbrt(squares / freedoms * (freedoms.sum() / squares.sum()))) * np.sqrt(freedoms))
    freedoms, squares, doubts = np.cumsum(freedoms[order]), np.cumsum(squares[order]), []
    for size in (size for size in _GROUP_SIZES if size < len(arms)):
        own, others = freedoms[size - 1], freedoms[-1] - freedoms[size - 1]
        ratio = squares[size - 1] / own / max((squares[-1] - squares[size - 1]) / others, 1e-12 * squares[-1] / own)
        log_ways = math.lgamma(len(arms) + 1) - math.lgamma(size + 1) - math.lgamma(len(arms) - size + 1)
        has_suspect = np.isin(arms[order[:size]], suspects).any()
        matters = size >= _SHARE_OF_ARMS * len(arms) or (ratio > _TWICE_AS_WIDE and has_suspect)
        if log_ways > 600:
            break
        ways = math.exp(log_ways) * (min(1.0, size * len(suspects) / len(arms)) if has_suspect else 1.0)
        if ratio > _WIDER_THAN_OTHERS and matters and ways * ratio_tail(ratio / _SLIGHT, own, others) < 1:
            which = quote(sample.names[arms[order[0]]]) + f" and {counted(size - 1, 'more arm')}" * (size > 1)
            cause = f"The spread of {which} is {math.sqrt(ratio):.2g} times that of the rest, so it cannot be pooled."
            mend = f"Give each arm a spread of its own, with more replicates: ask anew without {setting('pooled')}."
            doubts.append(Doubt(ways * ratio_tail(ratio, own, others), f"{cause} {mend}"))
    return doubts
