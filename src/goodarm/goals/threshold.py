"""An arm whose mean is above a number, or below it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from goodarm import checks
from goodarm.core.answers import BAD, GOOD, Answer
from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.errors import InputError
from goodarm.goals.base import CHEAPEST, ONE_ARM, THRESHOLD, Line, Proof, Test, led_by, misses
from goodarm.goals.labels import Labelling, affected, give_label, implied_label, is_open
from goodarm.outcomes import Outcome
from goodarm.wording import plain, term

_EDGE = 1e-12  # what rounding can leave of a threshold that is meant to be at the edge of the range


@dataclass(frozen=True)
class Threshold(Labelling):
    """A goal that compares each arm's mean with a fixed number."""

    threshold: float
    _: KW_ONLY
    tolerance: float = 0.0
    label_all: bool = False
    cheapest: bool = False

    claims, against, tie = ONE_ARM, "threshold", "an arm exactly on the threshold"
    side: ClassVar[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", checks.number(self.threshold, "The threshold"))
        self._check_options()

    @property
    def kind(self) -> str:
        return CHEAPEST if self.cheapest else THRESHOLD

    @property
    def accepted(self) -> float:
        """The mean that a good arm is proven to reach: the threshold, eased by the tolerance."""
        return self.threshold - self.sign * self.tolerance

    @property
    def centre(self) -> float:
        return self.threshold

    def boundary(self, *, eased: bool) -> tuple[float, float]:
        return 1.0, self.accepted if eased else self.threshold

    def check(self, outcome: Outcome, problem: Problem) -> None:
        span, stated = f"the outcome's range of {outcome.span}", f"The {term('threshold')} of {plain(self.threshold)}"
        if not outcome.is_bounded:
            outcome.check(self.threshold, "The threshold")
        elif not outcome.low < self.threshold < outcome.high:
            raise InputError(f"{stated} is not inside {span}. Give one strictly between.")
        elif not _EDGE < problem.threshold < 1 - _EDGE:
            raise InputError(
                f"{stated} is so near an end of {span} that rounding could "
                f"decide the verdict. Give one more than {plain(_EDGE * problem.unit)} from both ends."
            )
        elif problem.threshold - problem.tolerance <= _EDGE:
            raise InputError(
                f"With a tolerance of {plain(self.tolerance)}, every mean in {span} is good. Give a smaller one."
            )

    @staticmethod
    def review(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
        for other in affected(problem, tally, arm):
            if is_open(other, tally):
                give_label(tally, other, test(state, problem, tally, other))

    @staticmethod
    def is_wrong(means: Floats, problem: Problem, tally: Tally, status: int, arm: int) -> bool:
        """Within the tolerance, either label is right. A set of items can tie with the threshold, and is not above."""
        for other in range(problem.arms):
            label = implied_label(problem, tally, status, arm, other)
            if label == GOOD and misses(means[other], problem.threshold, problem.tolerance):
                return True
            if label == BAD and means[other] >= problem.threshold + (_EDGE if problem.most_trials else 0.0):
                return True
        return False

    def is_contradicted(self, proof: Proof, answer: Answer) -> bool:
        problem, tally, lows, highs, *_ = proof
        threshold, edge = problem.threshold, _EDGE * problem.bounded
        wrong = np.where(tally.labels == GOOD, highs < threshold - problem.tolerance - edge, lows > threshold + edge)
        return bool(wrong[self._claimed(problem, answer)].any())

    def tightened(self, proof: Proof) -> tuple[Floats, Floats]:
        problem, tally, lows, highs, *_ = proof
        threshold, accepted = problem.threshold, problem.threshold - problem.tolerance
        all_proven = proof.bad_is_proven or tally.labelled[BAD] == problem.arms
        return (
            np.where((tally.labels == GOOD) & (highs >= accepted), np.maximum(lows, accepted), lows),
            np.where((tally.labels == BAD) & (lows <= threshold) & all_proven, np.minimum(highs, threshold), highs),
        )

    @property
    def what_is_good(self) -> str:
        return f"{self.side} {plain(self.accepted)}"

    @property
    def what_is_strictly_good(self) -> str:
        return f"{self.side} {plain(self.threshold)}"

    def lines(self, leader: float | None) -> list[Line]:
        return [
            Line(self.threshold, "threshold", plain(self.threshold)),
            Line(self.accepted, "good enough at", plain(self.accepted)),
        ]

    @property
    def how_to_read(self) -> str:
        return (
            f"An arm is good once its whole bar is {self.what_is_good}, "
            f"and bad once none of it is {self.what_is_strictly_good}."
        )

    def scenarios(self, arms: int, centre: float, step: float) -> dict[str, Floats]:
        leaders = {"one good": 1} | ({"several good": max(2, arms // 4)} if arms > 2 else {}) | {"none good": 0}
        means = {name: led_by(count, arms, centre + step, centre - step) for name, count in leaders.items()}
        return means | {"on the threshold": led_by(1, arms, centre, centre - step)}

    def is_endless(self, means: Floats) -> bool:
        margins = self.sign * (means - self.threshold)
        return bool((margins == 0).any() if self.label_all or self.cheapest else margins.max() == 0)


class Above(Threshold):
    """Find an arm whose mean is above `threshold`, or show that none is.

    Args:
        threshold: The mean to beat.
        tolerance: Accept an arm that misses the threshold by at most this much, so that an arm sitting on it cannot
            keep a study running for ever.
        label_all: Go on until every arm is labelled good or bad.
        cheapest: Find the good arm of least cost, and show that every cheaper one is not good. It needs `costs`.

    >>> import goodarm as ga
    >>> results = {"old": [0, 1] * 30, "new": [1] * 57 + [0] * 3}
    >>> ga.analyze(results, goal=ga.Above(0.7, tolerance=0.02), outcome=ga.Binary()).arm
    'new'
    """

    sign = 1
    side = "above"
    usage = "Above(threshold)"


class Below(Threshold):
    """Find an arm whose mean is below `threshold`, or show that none is.

    Args:
        threshold: The mean to stay under.
        tolerance, label_all, cheapest: As for `Above`.

    >>> import goodarm as ga
    >>> seconds = {"slow": [9.8, 20, 10.1] * 10, "fast": [2.1, 1.7, 4.3] * 10}  # capped by a timeout of 20
    >>> ga.analyze(seconds, goal=ga.Below(8), outcome=ga.Bounded(0, 20)).arm
    'fast'
    """

    sign = -1
    side = "below"
    usage = "Below(threshold)"
