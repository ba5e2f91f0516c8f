"""Numbers of any shape, of which the mean matters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.core.records import Records
from goodarm.errors import InputError
from goodarm.outcomes.base import Adjustable
from goodarm.outcomes.normal import Normal
from goodarm.wording import plain, quote

_UNBOUNDED = Normal()


@dataclass(frozen=True, repr=False)
class Number(Adjustable):
    """Any number, such as revenue or a cost. The goal speaks of its mean, and the verdict is a large-sample one.

    An arm needs at least 100 results, and more if they are skewed. No sample shows a value too rare to be in it.

    Args:
        covariate: Each result comes with a number that predicts it, and that its arm cannot have affected.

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


@dataclass(frozen=True)
class Ratio(Number):
    """A ratio of sums over users or other units, such as clicks per session. Each result is one unit's numerator.

    Args:
        per: The name of the denominator: a table's column, or one of a `Score`'s `columns`.
        covariate: Leave it False. A covariate has no proof for a ratio, and is refused.

    >>> import goodarm as ga
    >>> study = ga.Study(["new"], goal=ga.Above(0.2), outcome=ga.Ratio("sessions"))
    >>> for clicks, sessions in [(1, 1), (2, 9)]:
    ...     _ = study.tell(study.ask(), ga.Score(clicks, columns={"sessions": sessions}))
    >>> round(study.result().arms[0].mean, 3)
    0.3
    """

    per: str

    usage = "Ratio(per)"
    evidence = "ratio"
    sums_units = True

    def __post_init__(self) -> None:
        if self.covariate:
            raise InputError(
                "A covariate has no proof for a ratio. Leave it out, or ask about each unit's sum instead."
            )
        if not isinstance(self.per, str) or not self.per.strip():
            raise InputError(f'The denominator is {quote(self.per)}. Give the name of its column, such as "sessions".')
        object.__setattr__(self, "columns", (self.per,))
        object.__setattr__(self, "description", f"a ratio of sums, per {quote(self.per)}")

    @property
    def statistic(self) -> str:
        return "ratio"

    @property
    def scope(self) -> str:
        return f", as a ratio to {quote(self.per)}"

    def truth(self, results: Records) -> float:
        if (below := float(results.times @ results.columns[self.per])) <= 0:
            raise InputError(f"An arm's {quote(self.per)} add up to {plain(below)}, so it has no ratio. Leave it out.")
        return float(results.times @ results.values) / below
