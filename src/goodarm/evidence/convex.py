"""A certificate that a convex sum of two arms' log evidence stays above a level."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.scans import costly

_GOLDEN = (math.sqrt(5) - 1) / 2
_CLEAR = 1e-4  # so far above the level that `stays_above` could not fail to tell
_HALVINGS, _FEW = 12, 2

LogEvidence = Callable[[float, Any], float]


@costly
def stays_above(falling: LogEvidence, rising: LogEvidence, low: float, high: float, level: float, args: Any) -> bool:
    """Say whether falling(x) + rising(x) ≥ level for every x from `low` to `high`.

    Golden section narrows the interval that holds the minimum. Within it the sum is at least falling(high) +
    rising(low), so a yes is certain. A minimum too near the level to tell gives a no.
    """
    fall, rise = falling(high, args), rising(low, args)
    kept = low + _GOLDEN * (high - low)
    kept_fall, kept_rise = falling(kept, args), rising(kept, args)
    for _ in range(45):
        if kept_fall + kept_rise < level:
            return False
        if fall + rise >= level:
            return True
        x = kept + (1 - _GOLDEN) * (high - kept if high - kept > kept - low else low - kept)
        x_fall, x_rise = falling(x, args), rising(x, args)
        if x_fall + x_rise < kept_fall + kept_rise:
            x, x_fall, x_rise, kept, kept_fall, kept_rise = kept, kept_fall, kept_rise, x, x_fall, x_rise
        if x > kept:
            high, fall = x, x_fall
        else:
            low, rise = x, x_rise
    return False


def stay_above(
    falling: Callable[[float], float], rising: Callable[[float, Ints], Floats], low: float, high: float, size: int
) -> Flags:
    """Say which of `size` rising functions surely keep their sum with one falling function above 0. Not compiled.

    It is the certificate of `stays_above`, on intervals that are halved for those functions that have none yet.
    """
    is_sure, every = np.ones(size, bool), np.arange(size)
    todo = [(low, high, falling(high), rising(low, every), every, _HALVINGS)]
    while todo:
        low, high, fall, rises, some, halvings = todo.pop()
        lacking = ~(fall + rises >= _CLEAR) & is_sure[some]
        rises, some, middle = rises[lacking], some[lacking], (low + high) / 2
        if not halvings or len(some) < _FEW:
            is_sure[some] = False
            continue
        middle_fall, middle_rises = falling(middle), rising(middle, some)
        is_sure[some] = middle_fall + middle_rises >= _CLEAR
        todo.append((low, middle, middle_fall, rises, some, halvings - 1))
        todo.append((middle, high, fall, middle_rises, some, halvings - 1))
    return is_sure
