"""What one trial returns. The proof rests on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from goodarm import checks
from goodarm.core.problem import Floats, Scale
from goodarm.errors import InputError, quote

# How people write a pass and a fail. "failed" is not among them: it marks a trial with no result.
TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "success", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "no", "n", "fail", "failure", "falsch", "faux", "falso"), 0.0),
}


def plain(value: float) -> str:
    """Write a setting as a user would: 0.78, not 0.7800000000000001."""
    return f"{value + 0.0:.14g}"


class _Kind:
    """What all outcomes share."""

    def accepts(self, values: Any) -> Any:
        """Say, of a number or of each in an array, whether a trial can return it."""
        raise NotImplementedError

    def complaint(self) -> str:
        """Say what is wrong with a number that `accepts` refuses."""
        raise NotImplementedError

    def check(self, value: object, what: str = "The result") -> float:
        """Return one result as a float, or raise `InputError`."""
        checked = checks.number(value, what)
        if not self.accepts(checked):
            raise InputError(f"{what} is {checked!r}, {self.complaint()}")
        return checked


class _Ranged(_Kind):
    low: float
    high: float

    def scale(self, sign: int, centre: float) -> Scale:
        """Map the range to [0, 1], with the good end at 1."""
        return Scale(self.low if sign > 0 else self.high, sign * (self.high - self.low))

    def sigmas(self, names: Sequence[str]) -> Floats:
        """Return each arm's sub-Gaussian spread: half the range (Hoeffding's lemma)."""
        return np.full(len(names), (self.high - self.low) / 2)


@dataclass(frozen=True)
class Binary(_Ranged):
    """A pass or a fail: 1 or 0, True or False. An arm's mean is its pass rate."""

    low = 0.0
    high = 1.0

    def accepts(self, values: Any) -> Any:
        return (values == 0) | (values == 1)

    def complaint(self) -> str:
        return "but a binary outcome is 0 or 1. Correct it, or use a bounded outcome."


@dataclass(frozen=True)
class Bounded(_Ranged):
    """Any number from `low` to `high`, with any distribution: a yield, a score, a rating."""

    low: float
    high: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", checks.number(self.low, "The low end of the range"))
        object.__setattr__(self, "high", checks.number(self.high, "The high end of the range"))
        if not 0 < self.high - self.low < math.inf:
            raise InputError(
                f"The range is {plain(self.low)} to {plain(self.high)}. Give a low end, then a higher end."
            )

    def accepts(self, values: Any) -> Any:
        return (values >= self.low) & (values <= self.high)

    def complaint(self) -> str:
        return f"outside the range of {plain(self.low)} to {plain(self.high)}. Correct it, or use a wider range."


@dataclass(frozen=True)
class Normal(_Kind):
    """A number with bell-shaped noise.

    Args:
        sigma: The standard deviation of one result: one number, one for each arm in order, or a mapping from each
            arm's name. The proof then covers any σ-sub-Gaussian noise. Without it the spread is estimated, and the
            proof holds for normal noise only.
    """

    sigma: float | Sequence[float] | Mapping[str, float] | None = None

    def __post_init__(self) -> None:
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

    @staticmethod
    def _checked(sigma: object) -> float:
        checked = checks.positive(sigma, "sigma")
        if not 1e-20 <= checked <= 1e20:
            raise InputError(f"sigma is {checked:g}. Use a unit in which it lies between 1e-20 and 1e20.")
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


Outcome: TypeAlias = Binary | Bounded | Normal
