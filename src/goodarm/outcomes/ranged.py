"""Outcomes that cannot leave a range."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.errors import InputError
from goodarm.outcomes.base import Adjustable
from goodarm.wording import plain, setting


class _Ranged(Adjustable):
    def scale(self, sign: int, centre: float) -> Scale:
        """Map the range to [0, 1], with the good end at 1."""
        return Scale(self.low if sign > 0 else self.high, sign * (self.high - self.low))

    def sigmas(self, names: Sequence[str]) -> Floats:
        """Return each arm's sub-Gaussian spread: half the range (Hoeffding's lemma)."""
        return np.full(len(names), (self.high - self.low) / 2)


@dataclass(frozen=True, repr=False)
class Binary(_Ranged):
    """A pass or a fail: 1 or 0, True or False. An arm's mean is its pass rate.

    Args:
        covariate: Each result comes with a prediction of it, from 0 to 1, that its arm cannot have affected.

    >>> import goodarm as ga
    >>> ga.analyze({"new": [True] * 19 + [False]}, goal=ga.Above(0.5), outcome=ga.Binary()).arms[0].mean
    0.95
    """

    low = 0.0
    high = 1.0
    usage = "Binary()"
    is_binary = True
    evidence = "binary"
    description = "binary results"
    assumption = "Each result is a pass or a fail. An arm's mean is its pass rate."

    def accepts(self, values: Any) -> Any:
        return (values == 0) | (values == 1)

    def worded(self, value: float, number: Callable[[float], str] = plain) -> str:
        return {1.0: "pass", 0.0: "fail"}.get(value) or number(value)

    def complaint(self) -> str:
        return "but a binary outcome is 0 or 1. Correct it, or ask anew with a bounded outcome."

    def planned_spread(self, guess: object) -> None:
        if guess is not None:
            raise InputError(f"A pass rate already fixes the spread. Leave out {setting('spread')}.")


@dataclass(frozen=True, repr=False)
class Bounded(_Ranged):
    """Any number from `low` to `high`, with any distribution: a yield, a score, a rating.

    Args:
        low, high: The least and the most that a trial can return, and not merely those seen so far.
        covariate: Each result comes with a prediction of it, in that range, that its arm cannot have affected.

    >>> import goodarm as ga
    >>> ga.analyze({"XPhos": [71.5, 80.2, 76.0] * 5}, goal=ga.Above(40), outcome=ga.Bounded(0, 100)).verdict
    'found'
    """

    low: float
    high: float

    usage = "Bounded(low, high)"
    evidence = "bounded"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "low", checks.number(self.low, "The low end of the range"))
        object.__setattr__(self, "high", checks.number(self.high, "The high end of the range"))
        if not 0 < self.high - self.low < math.inf:
            raise InputError(f"The range is {self.span}. Give a low end, then a higher end.")

    def accepts(self, values: Any) -> Any:
        return (values >= self.low) & (values <= self.high)

    def complaint(self) -> str:
        return f"outside the range of {self.span}. Correct it, or ask anew with a wider range."

    def planned_spread(self, guess: object) -> float | None:
        return None if guess is None else checks.positive(guess, "The spread")

    @property
    def description(self) -> str:
        return f"results from {self.span}"

    @property
    def assumption(self) -> str:
        return f"No result can fall outside {self.span}. Any shape within that will do."
