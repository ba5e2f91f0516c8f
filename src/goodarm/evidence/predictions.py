"""Predictions of an arm's scores from a history, fitted to its own earlier scores alone."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.designs.history import History

# The priors' spreads, in those of the noise: of the slope on the sources' mean, and of all their own slopes together.
_COMMON, _EACH = 3.0, 1.0
SPARE = 3  # on a sample of items, how many that are not run stand in for the population beside each that is
_REACH = SPARE / (SPARE + 1)  # their own noise makes a smaller hedge the best


class Stretch(NamedTuple):
    """What one fit says of the places up to the next.

    Attributes:
        ease: How far each item's prediction is above what could be expected before it was drawn. Its mean is 0.
        most, least: The range that `ease` could have had.
        mean: The arm's mean before the stretch, drawn a little towards a half.
    """

    ease: Floats
    most: Floats
    least: Floats
    mean: float


def predicted(history: History, own: tuple[int, bool] | None, numbers: Ints, scores: Floats) -> Floats:
    """Return a prediction for each item by its number, from an arm's `scores` on the items with those `numbers`.

    It is a ridge regression on the sources and their mean. Where the arm's `own` row, flipped or not, has a score,
    that is the prediction. The items that it lacks may be unlike the rest, so only those are fitted.
    """
    fitted = ~np.isnan(scores) if own is None else ~np.isnan(scores) & ~history.known[own[0], numbers]
    scores, sources = scores[fitted], history.scores[:, numbers[fitted]]
    guesses = np.full(history.scores.shape[1], (scores.sum() + 0.5) / (len(scores) + 1))
    if len(scores) > 1 and (varies := np.ptp(sources, axis=1) > 0).any():
        scales = np.divide(1, np.ptp(sources, axis=1), out=np.zeros(len(sources)), where=varies)
        mixes = np.vstack((_COMMON / varies.sum() * scales, np.diag(_EACH / math.sqrt(varies.sum()) * scales)))
        centres = sources.mean(axis=1)
        terms = mixes @ (sources - centres[:, None])
        slopes = np.linalg.solve(terms @ terms.T + np.eye(len(terms)), terms @ scores) @ mixes
        guesses = np.clip(guesses + slopes @ history.scores - slopes @ centres, 0, 1)
    if own is None:
        return guesses
    row, is_flipped = own
    return np.where(history.known[row], 1 - history.scores[row] if is_flipped else history.scores[row], guesses)


def stretch(guesses: Floats, scores: Floats, end: int, *, of_the_set: bool) -> Stretch:
    """Return the stretch from the end of an arm's `scores` to a place, given the predictions in its items' order."""
    start, mean = len(scores), (np.nansum(scores) + 0.5) / (np.count_nonzero(~np.isnan(scores)) + 1)
    backwards = guesses[start:][::-1]
    if not of_the_set:
        spare, reach = backwards[SPARE * start : SPARE * end].reshape(-1, SPARE), np.full(end - start, _REACH)
        return Stretch((guesses[start:end] - spare.mean(axis=1)) * _REACH, reach, -reach, mean)
    to_come = (backwards.cumsum() / np.arange(1, len(backwards) + 1))[::-1][: end - start]
    return Stretch(guesses[start:end] - to_come, backwards.max() - to_come, backwards.min() - to_come, mean)
