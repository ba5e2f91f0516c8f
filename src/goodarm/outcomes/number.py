"""Numbers of any shape, of which the mean matters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.outcomes.base import Outcome
from goodarm.outcomes.normal import Normal

_UNBOUNDED = Normal()


@dataclass(frozen=True)
class Number(Outcome):
    """Any number, such as revenue or a cost. The goal speaks of its mean, and the verdict is a large-sample one.

    An arm needs at least 100 results, and more if they are skewed. No sample shows a value too rare to be in it.

    >>> import goodarm as ga
    >>> spent = {"old": [0, 0, 0, 20] * 200, "new": [0, 0, 10, 30] * 200}
    >>> ga.analyze(spent, goal=ga.Beats("old"), outcome=ga.Number()).arm
    'new'
    """

    low, high = -math.inf, math.inf
    usage = "Number()"
    evidence = "number"
    description = "numbers of any shape"
    assumption = (
        "The samples are large enough for their means to follow a bell curve. "
        "No value that is too rare to have been seen yet is large enough to move a mean."
    )
    caveat = "It is a large-sample verdict, which a rare, huge result not seen yet could overturn."

    def accepts(self, values: Any) -> Any:
        return _UNBOUNDED.accepts(values)

    def complaint(self) -> str:
        return _UNBOUNDED.complaint()

    def scale(self, sign: int, centre: float) -> Scale:
        return _UNBOUNDED.scale(sign, centre)

    def sigmas(self, names: Sequence[str]) -> Floats:
        return np.full(len(names), math.nan)

    def planned_spread(self, guess: object) -> float | None:
        return _UNBOUNDED.planned_spread(guess)
