"""What one trial returns. The proof rests on it."""

from goodarm.outcomes.base import Outcome
from goodarm.outcomes.normal import Normal
from goodarm.outcomes.number import Number, Ratio
from goodarm.outcomes.quantile import Quantile
from goodarm.outcomes.ranged import Binary, Bounded

__all__ = ["OUTCOMES", "Binary", "Bounded", "Normal", "Number", "Outcome", "Quantile", "Ratio"]

OUTCOMES: list[type[Outcome]] = [Binary, Bounded, Normal, Number, Ratio, Quantile]
