"""What a claim is, and a test of one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.linear_model import LinearModel
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats, Ints
from goodarm.outcomes import Outcome

# The share of a level that is kept back from a label, so that an interval can hold beside it.
RESERVE = 0.001

Margin: TypeAlias = Literal["offset", "ratio"]


class Claim(NamedTuple):
    """μ_higher > ratio·μ_lower + offset, in the user's units. Either arm may be NO_ARM, whose mean is 0."""

    higher: int
    lower: int
    ratio: float = 1.0
    offset: float = 0.0

    @property
    def opposite(self) -> "Claim":
        """The same inequality, the other way."""
        return Claim(self.lower, self.higher, 1 / self.ratio, -self.offset / self.ratio)

    def margin(self, kind: Margin) -> float | None:
        """Return its offset or its ratio, if it says no more than that."""
        if kind == "offset":
            return self.offset if self.ratio == 1 else None
        return self.ratio if self.offset == 0 else None


class Family(NamedTuple):
    """The claims that set each of some arms against the same multiple of one other, or of NO_ARM, in one direction."""

    arms: Ints
    shared: int
    ratio: float = 1.0


class FinalTest(ABC):
    """One-sided tests of claims about a table's arms.

    Args:
        cells: The table.
        outcome: What its results are.
        names: Its arms.
        aim: About the level at which claims will be tested. A test may tune itself to that, and is valid at any.
    """

    name: str
    balanced = False  # whether, well away from the margin, an interval has half of its risk at each end
    approximate = False  # whether its level holds only for large samples

    def __init__(self, cells: CellMatrix, outcome: Outcome, names: Sequence[str], aim: float) -> None:
        self.cells, self.outcome, self.names, self.aim = cells, outcome, names, aim

    @cached_property
    def model(self) -> LinearModel:
        """The arms' means, adjusted for the blocks' levels."""
        return LinearModel(self.cells, np.ones(len(self.names)))

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What it takes for granted, beyond the outcome's and the design's own assumptions."""
        return ()

    @abstractmethod
    def proves(self, claim: Claim, level: float) -> bool:
        """Test a claim. A false one passes with probability at most `level`, and an untestable one never."""

    @abstractmethod
    def largest(self, claim: Claim, kind: Margin, level: float, *, tested: bool = False) -> float:
        """Return the largest offset or ratio that is proven of a claim's arms. Without one, NaN or a ratio of 0.

        It exceeds the true one with probability at most `level`. If the claim itself was `tested` at that level and
        is false, that probability also covers its passing.
        """

    def levels(self, family: Family, delta: float) -> tuple[float, Floats]:
        """Return the level at which a family errs with probability δ, and the part of δ that each claim frees.

        A claim frees it by being tested at half that level.
        """
        size = len(family.arms)
        return delta / size, np.full(size, delta / size / 2)

    def cautions(self) -> list[str]:
        """Say why some claims cannot be tested, or hardly, whatever the means."""
        return []

    def waiting(self, base: int | None) -> list[str]:
        """Say which arms have too few results to be tested, alone or against a `base`."""
        return []

    def pair_means(self, arm: int, other: int) -> tuple[float, float]:
        """Return two arms' means on the results that compare them, or NaN if none do."""
        if not self.model.connects(arm, other):
            return math.nan, math.nan
        first, second = (0.0 if each == NO_ARM else float(self.model.means[each]) for each in (arm, other))
        return first, second
