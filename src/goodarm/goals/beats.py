"""An arm that is better than a control, or no worse, by a margin."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.answers import BAD, GOOD, UNLABELLED, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem, Scale
from goodarm.core.standing import control_line
from goodarm.core.tally import Tally
from goodarm.errors import InputError
from goodarm.goals.base import AGAINST_CONTROL, ANY_PAIR, Line, Proof, Test, led_by
from goodarm.goals.differences import agreeing, differences
from goodarm.goals.labels import Labelling, affected, give_label, implied_label, is_open
from goodarm.outcomes import Outcome
from goodarm.wording import plain, quote, suggest


def _earned(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> int:
    """Return the label that an arm's comparison with the control proves now."""
    ratio, offset = control_line(problem, problem.threshold - problem.tolerance)
    label = UNLABELLED
    if test(state, problem, tally, arm, CONTROL, -offset, 1.0, ratio):
        label = GOOD
    else:
        ratio, offset = control_line(problem, problem.threshold)
        if test(state, problem, tally, CONTROL, arm, offset, ratio, 1.0):
            label = BAD
    if label == UNLABELLED or not problem.relative or problem.bounded:
        return label
    # A share of the control's mean is a margin only if that mean is above 0. Asking for both proofs costs no δ.
    up = 1.0 if problem.relative > 0 else 0.0
    first, second = (CONTROL, arm) if up else (arm, CONTROL)
    return label if test(state, problem, tally, first, second, 0.0, up, 1 - up) else UNLABELLED


@dataclass(frozen=True)
class Beats(Labelling):
    """Find an arm that is better than the control, or show that none is.

    Args:
        control: The arm to beat. It is tried like the others, and is never the answer.
        by: How much better an arm must be. A negative margin asks for an arm that is no worse than that.
        relative: Whether `by` and `tolerance` are shares of the control's mean, as 0.05 is 5%.
        minimize: Whether a lower mean is better.
        tolerance: Accept an arm that misses the margin by at most this much, so that an arm sitting on it cannot keep
            a study running for ever.
        label_all: Go on until every arm is labelled good or bad.
        cheapest: Find the good arm of least cost, and show that every cheaper one is not good. It needs `costs`.

    >>> import goodarm as ga
    >>> results = {"old": [0, 1] * 50, "new": [1] * 90 + [0] * 10}
    >>> result = ga.analyze(results, goal=ga.Beats("old", by=0.1), outcome=ga.Binary())
    >>> result.arm, round(result.ranked[0].difference_low, 2)
    ('new', 0.19)
    """

    control: str
    by: float = 0.0
    _: KW_ONLY
    relative: bool = False
    minimize: bool = False
    tolerance: float = 0.0
    label_all: bool = False
    cheapest: bool = False

    kind, claims, against, tie = AGAINST_CONTROL, ANY_PAIR, "control", "an arm exactly on the margin"
    usage = "Beats(control)"

    def __post_init__(self) -> None:
        object.__setattr__(self, "control", checks.arm_name(self.control))
        object.__setattr__(self, "by", checks.number(self.by, "The margin"))
        object.__setattr__(self, "relative", checks.flag(self.relative, "relative"))
        object.__setattr__(self, "minimize", checks.flag(self.minimize, "minimize"))
        self._check_options()
        for share in (self.by, self.accepted) if self.relative else ():
            if 1 + self.sign * share <= 0:
                cause = f"A margin of {plain(100 * share)}% takes away all of the control's mean"
                raise InputError(f"{cause}. Give a smaller one: 5% is a share of 0.05.")

    @property
    def sign(self) -> int:
        return -1 if self.minimize else 1

    @property
    def control_name(self) -> str:
        return self.control

    @property
    def accepted(self) -> float:
        """The margin that a good arm is proven to exceed: `by`, eased by the tolerance."""
        return self.by - self.tolerance

    def bounds(self, arms: int, retired: int) -> int:
        return arms + 1  # the control's count on both sides

    def translated(self, scale: Scale) -> dict[str, Any]:
        unit = 1.0 if self.relative else abs(scale.unit)
        return {"threshold": self.by / unit, "tolerance": self.tolerance / unit, "relative": self.sign * self.relative}

    def example_arms(self) -> list[str]:
        return [self.control, f"not {self.control}"[:100]]

    def check_arms(self, names: Sequence[str]) -> None:
        if self.control not in names:
            raise InputError(f"The control {quote(self.control)} is none of the arms. {suggest(self.control, names)}")
        if len(names) < 2:
            raise InputError(f"The control {quote(self.control)} is the only arm. Give another to compare it with.")

    def check(self, outcome: Outcome, problem: Problem) -> None:
        if not outcome.is_bounded:
            outcome.check(self.by, "The margin")
        elif self.relative and outcome.low < 0:
            raise InputError(
                f"In a range of {outcome.span} the control's mean may be 0 or less, and a share of it is then no "
                "margin. Give one in the outcome's own units."
            )
        elif not self.relative and not (problem.threshold < 1 and problem.threshold - problem.tolerance > -1):
            wide = plain(self.by if problem.threshold >= 1 else self.accepted)
            raise InputError(
                f"A margin of {wide} covers the outcome's range of {outcome.span}. Give a smaller or a relative one."
            )

    @staticmethod
    def review(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
        if tally.results[CONTROL] > 0:
            for other in affected(problem, tally, arm):
                if is_open(other, tally):
                    give_label(tally, other, _earned(test, state, problem, tally, other))

    @staticmethod
    def is_wrong(means: Floats, problem: Problem, tally: Tally, status: int, arm: int) -> bool:
        """An arm exactly on the margin does not beat it. Within the tolerance, either label is right."""
        ratio, offset = control_line(problem, problem.threshold)
        eased_ratio, eased_offset = control_line(problem, problem.threshold - problem.tolerance)
        strict, accepted = ratio * means[CONTROL] + offset, eased_ratio * means[CONTROL] + eased_offset
        rounding = 1e-12 * (abs(strict) + abs(offset))
        for other in range(1, problem.arms):
            label = implied_label(problem, tally, status, arm, other)
            if (label == GOOD and means[other] <= accepted + rounding) or (
                label == BAD and means[other] > strict + rounding
            ):
                return True
        return False

    def is_contradicted(self, proof: Proof, answer: Answer) -> bool:
        problem, tally, test = proof.problem, proof.tally, proof.test
        ratio, offset = control_line(problem, problem.threshold)
        eased_ratio, eased_offset = control_line(problem, problem.threshold - problem.tolerance)
        return any(
            test(CONTROL, arm, eased_offset, eased_ratio, 1.0)
            if tally.labels[arm] == GOOD
            else test(arm, CONTROL, -offset, 1.0, ratio)
            for arm in self._claimed(problem, answer)
            if tally.labels[arm] != UNLABELLED
        )

    def comparisons(self, proof: Proof, scale: Scale, arms: Ints, *, labelled: bool) -> dict[str, Floats]:
        """Return the differences and lifts. Their bounds include what labels proved at earlier looks."""
        columns, labels = differences(proof, scale, arms), proof.tally.labels[arms] * labelled
        for name in ("difference", "lift"):
            is_own = (name == "lift") == self.relative  # a margin of 0 is the same in the other's terms
            worst, best = (f"{name}_low", f"{name}_high")[:: self.sign]
            lows, highs = self.sign * columns[worst], self.sign * columns[best]
            is_good = (labels == GOOD) & ~(highs < self.accepted) & (is_own | (~np.isnan(lows) & (not self.accepted)))
            is_bad = (labels == BAD) & ~(lows > self.by) & (is_own | (~np.isnan(highs) & (not self.by)))
            columns[worst] = self.sign * np.where(is_good, np.fmax(lows, self.accepted), lows) + 0.0
            columns[best] = self.sign * np.where(is_bad, np.fmin(highs, self.by), highs) + 0.0
        return agreeing(columns, "lift" if self.relative else "difference")

    def amount(self, margin: float) -> str:
        """Write a margin as it was given: as a percentage, or in the outcome's units."""
        return f"{plain(round(100 * margin, 10))}%" if self.relative else plain(margin)

    def _worded(self, margin: float) -> str:
        better = "lower" if self.minimize else "better"
        if margin < 0:
            return f"at most {self.amount(-margin)} worse than {quote(self.control)}"
        return f"{better} than {quote(self.control)}" + f" by more than {self.amount(margin)}" * bool(margin)

    @property
    def what_is_good(self) -> str:
        return self._worded(self.accepted)

    @property
    def what_is_strictly_good(self) -> str:
        return self._worded(self.by)

    @property
    def what_is_bad(self) -> str:
        if self.by < 0:
            return f"at least {self.amount(-self.by)} worse than {quote(self.control)}"
        return super().what_is_bad

    @property
    def _none_is_good(self) -> str:
        return f"every other arm is {self.what_is_bad}" if self.by < 0 else super()._none_is_good

    @property
    def _tolerance_text(self) -> str:
        return self.amount(self.tolerance)

    def mean_to_beat(self, control: float, margin: float) -> float:
        """Return the mean that lies a margin beyond the control's."""
        return control + self.sign * margin * (control if self.relative else 1)

    def boundary(self, *, eased: bool) -> tuple[float, float]:
        margin = self.sign * (self.accepted if eased else self.by)
        return (1 + margin, 0.0) if self.relative else (1.0, margin)

    def lines(self, leader: float | None) -> list[Line]:
        """`leader` is the control's mean."""
        if leader is None:
            return []
        margin = Line(self.mean_to_beat(leader, self.accepted), "margin", self.amount(self.accepted))
        return [Line(leader, "control's mean"), margin]

    @property
    def how_to_read(self) -> str:
        return "A verdict weighs each arm directly against the control, so it can come while the bars still overlap."

    def scenarios(self, arms: int, centre: float, step: float) -> dict[str, Floats]:
        """The control comes first, at `centre`. Arms that are not good are a step short of the margin."""
        line, step = self.mean_to_beat(centre, self.by), step * (centre if self.relative else 1)
        leaders = {"one good": 1} | ({"several good": max(2, arms // 4)} if arms > 3 else {}) | {"none good": 0}
        means = {name: led_by(count, arms - 1, line + step, line - step) for name, count in leaders.items()}
        means["on the margin"] = led_by(1, arms - 1, line, line - step)
        return {name: np.append(centre, others) for name, others in means.items()}

    def distances(self, means: Floats) -> Floats:
        """The control comes first."""
        gaps = np.sort(self.sign * (means[1:] - self.mean_to_beat(means[0], self.by)))[::-1]
        return abs(gaps / (means[0] if self.relative else 1))

    @property
    def is_relative(self) -> bool:
        return self.relative

    def is_endless(self, means: Floats) -> bool:
        """The control comes first."""
        margins = self.sign * (means[1:] - self.mean_to_beat(means[0], self.by))
        return bool((margins == 0).any() if self.label_all or self.cheapest else margins.max() == 0)
