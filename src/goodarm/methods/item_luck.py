"""How easy the first items are, so that a hard one does not condemn the arms that begin with it. For steering only.

It is kept in rows with a column for each place in the common order.
"""

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.scans import Each, smaller

_PLACES = 96  # an arm that gets further has met so many items that their luck evens out
_PRIOR_RESULTS = 3.0
# What results exceeded their arms' expected means by, and their number. Then the items' effects, summed up to each
# place, which run on past the end of a short set.
_EXCESS, _COUNT, _BEFORE = range(3)


def new_luck() -> Floats:
    """Allocate it, with nothing seen."""
    return np.zeros((3, _PLACES + 1))


def note(luck: Floats, items: int, first: int, end: int, excess: float) -> None:
    """Take note of results at some places, and of what they exceeded their arm's expected mean by on average."""
    for place in range(first, min(end, _PLACES)):
        luck[_EXCESS, place % items] += excess
        luck[_COUNT, place % items] += 1


def refit(luck: Floats, items: int) -> None:
    """Estimate the items' effects, about their common mean."""
    total, trusted = 0.0, 1e-9
    for place in range(min(items, _PLACES)):
        share = 1 / (luck[_COUNT, place] + _PRIOR_RESULTS)
        total, trusted = total + share * luck[_EXCESS, place], trusted + share * luck[_COUNT, place]
    for place in range(_PLACES):
        excess, count = luck[_EXCESS, place % items], luck[_COUNT, place % items]
        luck[_BEFORE, place + 1] = luck[_BEFORE, place] + (excess - count * total / trusted) / (count + _PRIOR_RESULTS)


def of_run(luck: Floats, first: Each, results: Each) -> Each:
    """Return the mean effect of so many items from a place on."""
    before = luck[_BEFORE]
    return (before[smaller(first + results, _PLACES)] - before[first]) / (results + 1e-9)
