"""Outcomes with bell-shaped noise."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.problem import Scale
from goodarm.errors import InputError
from goodarm.outcomes.base import Adjustable
from goodarm.wording import plain, quote, setting


@dataclass(frozen=True, repr=False)
class Normal(Adjustable):
    """A number with bell-shaped noise.

    Args:
        sigma: The standard deviation of one result: one number, one for each arm in order, or a mapping from each
            arm's name. The proof then covers any σ-sub-Gaussian noise. Without it the spread is estimated, and the
            proof holds for normal noise only.
        pooled: All arms share one unknown spread. A few replicates of each arm are then enough to estimate it.
        covariate: Each result comes with a number that predicts it, and that its arm cannot have affected.

    >>> import goodarm as ga
    >>> yields = {"a": [41, 43, 40, 42], "b": [62, 60, 63, 61], "c": [44, 41, 42, 45]}
    >>> ga.analyze(yields, goal=ga.Beats("a"), outcome=ga.Normal(pooled=True)).arm
    'b'
    """

    sigma: float | Sequence[float] | Mapping[str, float] | None = None
    _: KW_ONLY
    pooled: bool = False

    low, high = -math.inf, math.inf
    usage = "Normal(sigma)"
    caveat = "It assumes normal results."

    def __post_init__(self) -> None:
        super().__post_init__()
        sigma: Any = self.sigma
        if isinstance(sigma, Mapping):
            sigma = {checks.arm_name(name): self._checked(one) for name, one in sigma.items()}
        elif checks.is_many(sigma):
            sigma = tuple(self._checked(one) for one in sigma)
        elif sigma is not None:
            sigma = self._checked(sigma)
        object.__setattr__(self, "sigma", sigma)
        if sigma in ((), {}):
            raise InputError("sigma is empty. Give one number, or one for each arm.")
        object.__setattr__(self, "pooled", checks.flag(self.pooled, "pooled"))
        if self.pooled and sigma is not None:
            raise InputError("A pooled spread is estimated from the results. Give sigma or pooled, not both.")

    @staticmethod
    def _checked(sigma: object) -> float:
        checked = checks.positive(sigma, "The standard deviation")
        if not 1e-20 <= checked <= 1e20:
            raise InputError(f"The standard deviation is {checked:g}. Use a unit in which it is from 1e-20 to 1e20.")
        return checked

    def accepts(self, values: Any) -> Any:
        return abs(values) <= 1e40

    def complaint(self) -> str:
        return "too large to compute with. Use a unit in which results stay within ±1e40."

    def scale(self, sign: int, centre: float) -> Scale:
        """Centre results on the threshold, which keeps sums accurate far from zero."""
        return Scale(centre, float(sign))

    def sigmas(self, names: Sequence[str]) -> Floats:
        """Return each arm's stated spread, or NaN if it is unknown."""
        if isinstance(self.sigma, Mapping):
            if missing := [name for name in names if name not in self.sigma]:
                raise InputError(f"sigma has no entry for the arm {quote(missing[0])}. Give one for each arm.")
            return np.array([self.sigma[name] for name in names])
        if isinstance(self.sigma, Sequence):
            if len(self.sigma) != len(names):
                raise InputError(
                    f"sigma has {len(self.sigma)} numbers for {len(names)} arms. Give one number, or one for each "
                    "arm (by name, if arms will be added)."
                )
            return np.array(self.sigma)
        return np.full(len(names), math.nan if self.sigma is None else self.sigma)

    def check_new_arm(self, names: Sequence[str], name: str) -> None:
        if isinstance(self.sigma, Iterable):
            self.sigmas([*names, name])

    def example_arms(self) -> list[str]:
        if isinstance(self.sigma, Sequence):
            raise InputError(
                "A table's arms have no order to match a list of sigmas to. Give one, or a mapping by name."
            )
        return list(self.sigma) if isinstance(self.sigma, Mapping) else super().example_arms()

    def for_numbered_arms(self) -> "Normal":
        return Normal(list(self.sigma.values())) if isinstance(self.sigma, Mapping) else self

    def planned_spread(self, guess: object) -> float | None:
        if self.sigma is not None and guess is not None:
            raise InputError(f"{setting('sigma')} already fixes the spread. Leave out {setting('spread')}.")
        if self.sigma is None and guess is None:
            raise InputError(
                f"The trials needed depend on the noise. Give {setting('spread')}: its standard deviation."
            )
        return None if guess is None else checks.positive(guess, "The spread")

    @property
    def evidence(self) -> str:
        return "pooled" if self.pooled else "unknown" if self.sigma is None else "known"

    @property
    def description(self) -> str:
        if self.pooled:
            return "normal results, one unknown spread for all arms"
        if isinstance(self.sigma, float):
            return f"normal results, sigma {plain(self.sigma)}"
        return f"normal results, {'spread unknown' if self.sigma is None else 'a sigma for each arm'}"

    @property
    def assumption(self) -> str:
        if self.pooled:
            return "Results follow a bell curve (a normal distribution) of the same spread in every arm."
        if self.sigma is None:
            return (
                "An arm's results follow a bell curve (a normal distribution). Skewed or discrete results can mislead."
            )
        sigma = plain(self.sigma) if isinstance(self.sigma, float) else "the sigma given for it"
        return f"An arm's noise is no wider, and its tails no heavier, than a bell curve of standard deviation {sigma}."
