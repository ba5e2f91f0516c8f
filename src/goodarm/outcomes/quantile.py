"""Any numbers, judged by one of their quantiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.core.records import Records
from goodarm.errors import InputError
from goodarm.outcomes.base import Outcome
from goodarm.outcomes.normal import Normal
from goodarm.wording import plain

_UNBOUNDED = Normal()
_RAREST = 1e-6


@dataclass(frozen=True)
class Quantile(Outcome):
    """Any number, such as a time. The goal speaks of a quantile and not of the mean, and the proof assumes no shape.

    An arm's quantile is the least value that at least that share of its results do not exceed. A result's `mean`,
    `low`, `high`, `difference` and `lift` are then all about that quantile.

    Args:
        q: Which quantile: 0.5 for the median, or 0.95 for p95. It counts from the lowest result under every goal.

    >>> import goodarm as ga
    >>> seconds = {"old": [2.1, 2.0, 2.2, 2.3] * 5, "new": [1.1, 1.0, 1.2, 1.3] * 5 + [60]}
    >>> result = ga.analyze(seconds, goal=ga.Beats("old", minimize=True), outcome=ga.Quantile(0.5))
    >>> result.arm, result.row("new").mean
    ('new', 1.2)
    """

    q: float

    low, high = -math.inf, math.inf
    usage = "Quantile(q)"

    def __post_init__(self) -> None:
        object.__setattr__(self, "q", checks.number(self.q, "The quantile"))
        if not _RAREST <= self.q <= 1 - _RAREST:
            raise InputError(
                f"The quantile is {plain(self.q)}. Give a share from 0.000001 to 0.999999, such as 0.5 for the median "
                "or 0.95 for p95."
            )

    @property
    def quantile(self) -> float:
        return self.q

    @property
    def statistic(self) -> str:
        return "median" if self.q == 0.5 else f"p{plain(round(100 * self.q, 10))}"

    @property
    def scope(self) -> str:
        return f" at {'the ' * (self.q == 0.5)}{self.statistic}"

    @cached_property
    def _share(self) -> tuple[int, int]:
        return Fraction(repr(self.q)).as_integer_ratio()  # 0.07 × 100 is more than 7 in floating point

    def rank(self, count: int) -> int:
        """Return which of so many results is their quantile, from 1 for the lowest."""
        return -(-count * self._share[0] // self._share[1])

    def truth(self, results: Records) -> float:
        order = np.argsort(results.values)
        counts = np.cumsum(results.times[order])
        return float(results.values[order[np.searchsorted(counts, self.rank(int(counts[-1])))]])

    def accepts(self, values: Any) -> Any:
        return _UNBOUNDED.accepts(values)

    def complaint(self) -> str:
        return _UNBOUNDED.complaint()

    def scale(self, sign: int, centre: float) -> Scale:
        """Results are not centred, since rounding would then make ties of its own."""
        return Scale(0.0, float(sign))

    def sigmas(self, names: Sequence[str]) -> Floats:
        return _UNBOUNDED.sigmas(names)

    def planned_spread(self, guess: object) -> float | None:
        return _UNBOUNDED.planned_spread(guess)

    @property
    def evidence(self) -> str:
        return "quantile"

    @property
    def description(self) -> str:
        return f"any numbers, judged{self.scope}"

    @property
    def assumption(self) -> str:
        return f"Results may have any shape. The verdict is about their {self.statistic}, and not about their mean."
