"""What counts as good."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, TypeAlias

from goodarm import checks


@dataclass(frozen=True)
class Threshold:
    """A goal that compares each arm's mean with a fixed number."""

    threshold: float
    _: KW_ONLY
    tolerance: float = 0.0
    label_all: bool = False

    sign: ClassVar[int]
    side: ClassVar[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", checks.number(self.threshold, "The threshold"))
        object.__setattr__(self, "tolerance", checks.positive(self.tolerance, "The tolerance", or_zero=True))
        object.__setattr__(self, "label_all", checks.flag(self.label_all, "label_all"))

    @property
    def accepted(self) -> float:
        """The mean that a good arm is proven to reach: the threshold, eased by the tolerance."""
        return self.threshold - self.sign * self.tolerance


class Above(Threshold):
    """Find an arm whose mean is above `threshold`, or show that none is.

    Args:
        threshold: The mean to beat.
        tolerance: Accept an arm that misses the threshold by at most this much, so that an arm sitting on it cannot
            keep a study running for ever.
        label_all: Go on until every arm is labelled good or bad.
    """

    sign = 1
    side = "above"


class Below(Threshold):
    """Find an arm whose mean is below `threshold`, or show that none is. The arguments are those of `Above`."""

    sign = -1
    side = "below"


@dataclass(frozen=True)
class NearBest:
    """Find an arm whose mean is within `tolerance` of the best.

    Args:
        tolerance: The largest loss that does not matter. With 0, two arms that tie for best never give a verdict.
        minimize: Whether the lowest mean is the best.
    """

    tolerance: float
    _: KW_ONLY
    minimize: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "tolerance", checks.positive(self.tolerance, "The tolerance", or_zero=True))
        object.__setattr__(self, "minimize", checks.flag(self.minimize, "minimize"))

    @property
    def sign(self) -> int:
        """1 where larger is better, and −1 where smaller is."""
        return -1 if self.minimize else 1


Goal: TypeAlias = Threshold | NearBest
