"""An arm within a tolerance of the best. The leader is the answer once it has beaten every other arm."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.answers import FOUND, NO_ARM, UNDECIDED, Answer
from goodarm.core.arrays import Floats
from goodarm.core.problem import Problem, Scale
from goodarm.core.scans import place_of_largest
from goodarm.core.standing import control_line
from goodarm.core.tally import Tally, keep_top
from goodarm.errors import InputError
from goodarm.goals.base import ANY_PAIR, LEADER, NEAR_BEST, TOP, Goal, Line, Proof, Steps, Test, led_by, misses
from goodarm.outcomes import Outcome
from goodarm.wording import counted, named, plain

_FIRST_RIVALS = 8  # tested one by one for a gap, before the rest are screened


def _is_near(test: Test, state: Any, problem: Problem, tally: Tally, arm: int, rival: int) -> bool:
    """Say whether an arm is proven to be within the tolerance of a rival, by a test that takes weights."""
    if tally.results[arm] == 0 or tally.results[rival] == 0:
        return False
    ratio, offset = control_line(problem, problem.threshold - problem.tolerance)
    return bool(test(state, problem, tally, arm, rival, -offset, 1.0, ratio))


def _falls_short(mean: float, best: float, problem: Problem) -> bool:
    """Say whether a true mean is further from the best than the tolerance allows."""
    if not problem.relative:
        return misses(mean, best, problem.tolerance)
    return misses(mean, best, abs(problem.threshold * (best - problem.zero)))


def review_win(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
    """Note if the leader has beaten an arm, so that the method can leave it alone. A win stays."""
    leader = int(tally.leader[0])
    if arm != leader and tally.beaten_by[arm] != leader and _is_near(test, state, problem, tally, leader, arm):
        tally.beaten_by[arm] = leader


def decide_by_wins(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """The leader is the answer once it has beaten every other arm, now or before. The last failure goes first."""
    leader, arm = int(tally.leader[0]), int(tally.rival[0])
    for _ in range(problem.arms):
        review_win(test, state, problem, tally, arm)
        if arm != leader and tally.beaten_by[arm] != leader:
            tally.rival[0] = arm
            return UNDECIDED
        arm = arm + 1 if arm + 1 < problem.arms else 0
    tally.selected[0] = leader
    return FOUND


def _decide_top(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """The arms of the largest means are the answer once each has beaten all the rest. The last failure goes first."""
    keep_top(problem, tally)
    rival, member = int(tally.rival[0]), int(tally.rival[1])
    for _ in range(problem.arms):
        for _ in range(problem.arms if tally.is_top[member] else 0):
            if not tally.is_top[rival] and not _is_near(test, state, problem, tally, member, rival):
                tally.rival[0], tally.rival[1] = rival, member
                return UNDECIDED
            rival = rival + 1 if rival + 1 < problem.arms else 0
        member = member + 1 if member + 1 < problem.arms else 0
    found = 0
    for arm in range(problem.arms):  # sorted by insertion
        if tally.is_top[arm]:
            place = found
            while place > 0 and tally.means[tally.selected[place - 1]] < tally.means[arm]:
                tally.selected[place] = tally.selected[place - 1]
                place -= 1
            tally.selected[place] = arm
            found += 1
    return FOUND


def _top_is_wrong(means: Floats, problem: Problem, tally: Tally, status: int, arm: int) -> bool:
    keep_top(problem, tally)
    weakest, strongest = math.inf, -math.inf
    for other in range(problem.arms):
        if tally.is_top[other]:
            weakest = min(weakest, means[other])
        else:
            strongest = max(strongest, means[other])
    return _falls_short(weakest, strongest, problem)


def _least_tolerance(passes: Callable[[float], bool], gap: float, problem: Problem) -> float:
    """Return about the smallest tolerance from `gap` on that passes a test, and never one that fails."""
    if passes(gap):
        return gap
    low, gap = gap, 1.0 if problem.bounded else max(2 * gap, problem.tolerance, 1e-30)
    while not passes(gap):
        if gap > 1e60:
            return math.inf
        low, gap = gap, 16 * gap
    while gap - low > 1e-5 * gap + 1e-40:
        middle = (low + gap) / 2
        low, gap = (low, middle) if passes(middle) else (middle, gap)
    return gap


@dataclass(frozen=True)
class NearBest(Goal):
    """Find an arm whose mean is within `tolerance` of the best.

    Args:
        tolerance: The largest loss that does not matter. With 0, two arms that tie for best never give a verdict.
        minimize: Whether the lowest mean is the best.
        top: Find this many arms, such that no arm left out exceeds any of them by more than the tolerance.
        relative: Whether the tolerance is a share of the best, as 0.02 is 2%. It is meant for results above 0.

    >>> import goodarm as ga
    >>> yields = {"a": [41, 43, 40], "b": [62, 60, 63], "c": [58, 61, 60]}
    >>> ga.analyze(yields, goal=ga.NearBest(2, top=2), outcome=ga.Normal(2)).good
    ['b', 'c']
    """

    tolerance: float
    _: KW_ONLY
    minimize: bool = False
    top: int = 1
    relative: bool = False

    tie = "arms that tie for best"
    usage = "NearBest(tolerance)"
    ranks, label_all = True, False
    assumptions = ("No arm was designed from the results of the others.",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tolerance", checks.positive(self.tolerance, "The tolerance", or_zero=True))
        object.__setattr__(self, "minimize", checks.flag(self.minimize, "minimize"))
        object.__setattr__(self, "top", checks.whole(self.top, "top", most=checks.MOST_ARMS))
        object.__setattr__(self, "relative", checks.flag(self.relative, "relative"))
        if self.relative and not self.minimize and self.tolerance >= 1:
            cause = f"A tolerance of {self._tolerance_text} takes away all of the best"
            raise InputError(f"{cause}. Give a smaller one: 2% is a share of 0.02.")

    @property
    def _tolerance_text(self) -> str:
        return f"{plain(round(100 * self.tolerance, 10))}%" if self.relative else plain(self.tolerance)

    @property
    def is_relative(self) -> bool:
        return self.relative

    def translated(self, scale: Scale) -> dict[str, Any]:
        """A share is no distance that a method could use, so it goes where the margin of a control would."""
        if not self.relative:
            return super().translated(scale)
        return {"threshold": -self.tolerance, "tolerance": 0.0, "relative": self.sign}

    @property
    def kind(self) -> str:
        return TOP if self.top > 1 else NEAR_BEST

    @property
    def claims(self) -> str:
        return ANY_PAIR if self.top > 1 or self.relative else LEADER

    @property
    def steps(self) -> Steps:
        if self.top > 1:
            return Steps(self.review, _decide_top, _top_is_wrong)
        return Steps(review_win, decide_by_wins, self.is_wrong) if self.relative else super().steps

    @property
    def wanted(self) -> int:
        return self.top

    def pairs(self, arms: int, retired: int) -> int:
        """A wrong answer ranks one of the true top below one of the rest. Any retired arm may have been of the top."""
        return sum(arms - 1 - place for place in range(self.top + retired)) - self.top * (self.top - 1) // 2

    def bounds(self, arms: int, retired: int) -> int:
        return arms + retired

    def example_arms(self) -> list[str]:
        return [str(arm) for arm in range(self.top + 1)] if self.top > 1 else []

    def check_arms(self, names: Sequence[str]) -> None:
        if self.top > 1 and len(names) <= self.top:
            raise InputError(f"The top {self.top:,} of {counted(len(names), 'arm')} leaves none out. Ask for fewer.")

    @property
    def sign(self) -> int:
        return -1 if self.minimize else 1

    def check(self, outcome: Outcome, problem: Problem) -> None:
        mend = "Give a tolerance in the outcome's own units"
        if self.relative and problem.blocked:
            cause = "Blocks and paired units have levels of their own, so the best has no one size to take a share of"
            raise InputError(f"{cause}. {mend}.")
        if self.relative and outcome.is_bounded and outcome.low < 0:
            raise InputError(f"In a range of {outcome.span} the best may be 0 or less, and has no share. {mend}.")
        if outcome.is_bounded and problem.tolerance >= 1:
            span = f"the outcome's range of {outcome.span}"
            raise InputError(f"The tolerance of {plain(self.tolerance)} covers {span}. Give a smaller one.")

    @staticmethod
    def decide(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
        """The arm that failed last is tested first. It mostly fails again, so a look seldom costs more than a test."""
        leader, arm = int(tally.leader[0]), int(tally.rival[0])
        for _ in range(problem.arms):
            if arm != leader and not (
                tally.results[arm] > 0 and test(state, problem, tally, leader, arm, problem.tolerance)
            ):
                tally.rival[0] = arm
                return UNDECIDED
            arm = arm + 1 if arm + 1 < problem.arms else 0
        tally.selected[0] = leader
        return FOUND

    @staticmethod
    def is_wrong(means: Floats, problem: Problem, tally: Tally, status: int, arm: int) -> bool:
        return arm == NO_ARM or _falls_short(means[arm], means[place_of_largest(means)], problem)

    def outlasts_new_arm(self, answer: Answer) -> bool:
        return False

    def is_contradicted(self, proof: Proof, answer: Answer) -> bool:
        """Say whether an arm is now shown to be better than the answer by more than the tolerance."""
        problem, tally, lows, highs, beats, *_ = proof
        rest = ~np.isin(np.arange(problem.arms), answer.arms)
        margin = problem.tolerance + 1e-11 * problem.bounded  # a set of items can tie exactly, but for rounding
        ratio, offset = control_line(problem, problem.threshold)
        claim = (offset - margin, ratio, 1.0) if self.relative else (-margin,)
        for arm in answer.arms:
            ahead = np.flatnonzero(rest & (ratio * tally.means + offset > tally.means[arm] + margin)).tolist()
            is_apart = (ratio * lows[rest] + offset > highs[arm] + margin).any()
            if is_apart or any(beats(other, arm, *claim) for other in ahead):
                return True
        return False

    def gap(self, proof: Proof, guess: int) -> float:
        """Return the smallest tolerance at which `guess` passes the rule against every other arm.

        One event of probability 1 − δ makes the rule right at every tolerance, so the answer may depend on the data.
        """
        problem, tally, _, highs, beats, *_ = proof
        if problem.arms > 1 and not tally.results.all():
            return math.inf
        rest = np.argsort(-highs, kind="stable")  # the hardest arms first, so that few need a search
        rest, gap, screened, batch = rest[rest != guess], 0.0, 0.0, _FIRST_RIVALS
        shortcuts, seen = proof.shortcuts, set()
        while len(rest):
            for arm in rest[:batch].tolist():
                if (kind := shortcuts.signature(arm) if shortcuts else arm) not in seen:
                    seen.add(kind)
                    gap = _least_tolerance(partial(beats, guess, arm), gap, problem)
                if gap == math.inf or (shortcuts and gap >= 1):
                    return gap
            rest, batch = rest[batch:], 2 * batch
            if shortcuts and len(rest) > _FIRST_RIVALS and (gap > screened or batch == 2 * _FIRST_RIVALS):
                rest, screened = rest[~shortcuts.screen(guess, rest, gap)], gap
        return gap

    @property
    def what_is_good(self) -> str:
        best = ("the lowest" if self.minimize else "the best") + f" {self.top:,}" * (self.top > 1)
        if self.top > 1:
            return best + f", to within {self._tolerance_text}" * bool(self.tolerance)
        return f"within {self._tolerance_text} of {best}" if self.tolerance else best

    @property
    def question(self) -> str:
        return f"Which {'arms are' if self.top > 1 else 'arm is'} {self.what_is_good}?"

    def claim(self, found: Sequence[str], good: Sequence[str], bad: Sequence[str]) -> str:
        if self.top == 1:
            return super().claim(found, good, bad)
        return f"{named(found)} are {self.what_is_good}"

    def task(self, arms: int) -> str:
        return f"Among {counted(arms, 'arm')}, find {'one that is ' * (self.top == 1)}{self.what_is_good}"

    def lines(self, leader: float | None) -> list[Line]:
        if leader is None:
            return []
        best = leader / (1 - self.sign * self.tolerance) if self.relative else leader + self.sign * self.tolerance
        eased = Line(best, "better than it by", self._tolerance_text)
        return [Line(leader, "leader's mean" if self.top == 1 else "last leader's mean"), eased]

    @property
    def against(self) -> str:  # type: ignore[override]
        return "leader" if self.top == 1 else f"top {self.top:,}"

    @property
    def how_to_read(self) -> str:
        weighs = f"A verdict weighs each arm directly against the {self.against}"
        return f"{weighs}, so it can come while the bars still overlap."

    def scenarios(self, arms: int, centre: float, step: float) -> dict[str, Floats]:
        leaders = {"one best" if self.top == 1 else "a clear top": self.top}
        leaders |= {"several best": max(self.top + 1, arms // 4)} if arms > self.top + 1 else {}
        step *= centre if self.relative else 1
        means = {name: led_by(count, arms, centre + step / 2, centre - step / 2) for name, count in leaders.items()}
        return means | ({"all tied": np.full(arms, centre)} if arms > 1 else {})

    def distances(self, means: Floats) -> Floats:
        best = abs(float((self.sign * means).max()))
        return super().distances(means) / (best if self.relative and best else 1)

    def is_endless(self, means: Floats) -> bool:
        ranked = np.sort(-self.sign * means)
        return len(means) > self.top and bool(ranked[self.top - 1] == ranked[self.top])
