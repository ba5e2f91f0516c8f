"""The parts of a result: each arm's row and history, and what is worked out only when it is read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from goodarm.core.arrays import Floats, Ints


class _Arm(NamedTuple):
    arm: str
    trials: int
    mean: float | None
    low: float | None
    high: float | None


class ArmResult(_Arm):
    """One arm's results. `low` and `high` are one-sided bounds on its true mean, valid however often one looks.

    Under `Quantile`, `mean` holds the sample's quantile, and all the other figures are about that quantile too.
    Under `Beats`, `difference` is its mean less the control's, and `lift` is that as a share of the control's. Each has
    such bounds too. In blocks, `mean` is adjusted for their levels. What is not known or not bounded is None.
    """

    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    lift: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None

    def compared(self, **columns: float | None) -> Self:
        """Take on a goal's own columns."""
        vars(self).update(columns)
        return self

    def to_dict(self) -> dict[str, Any]:
        """Return its part of the command line's JSON document."""
        arm, trials, mean, low, high = self
        return {"arm": arm, "trials": trials, "mean": mean, "low": low, "high": high, **vars(self)}

    def __repr__(self) -> str:
        return f"ArmResult({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


class Trace(NamedTuple):
    """One arm's mean and bounds at some moments, when the study had `trials` results and the arm had `own` of them."""

    trials: Ints
    own: Ints
    means: Floats
    lows: Floats
    highs: Floats


class FinalLook(NamedTuple):
    """The test behind a result that allows one look, whether its level is only approximate, and what it assumes."""

    test: str
    approximate: bool
    assumptions: tuple[str, ...]


class Details(NamedTuple):
    """The parts of a result that take time to work out."""

    arms: list[ArmResult]
    gap: float | None
    next: list[str]
    contradicted: bool
    notes: list[str]
    certain: bool = False

    @property
    def outlines(self) -> list[ArmResult]:
        """The arms, for sorting. They may lack the lift and the bounds against a control, which are slow."""
        return self.arms

    def rows(self, arms: Sequence[int]) -> list[ArmResult]:
        """Return the whole rows of the arms with these numbers."""
        return [self.arms[arm] for arm in arms]


class Workings(Protocol):
    """Anything with the members of `Details`. It may work each out only when it is read."""

    @property
    def arms(self) -> list[ArmResult]: ...
    @property
    def outlines(self) -> list[ArmResult]: ...
    @property
    def gap(self) -> float | None: ...
    @property
    def next(self) -> list[str]: ...
    @property
    def contradicted(self) -> bool: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def certain(self) -> bool: ...
    def rows(self, arms: Sequence[int]) -> list[ArmResult]: ...
