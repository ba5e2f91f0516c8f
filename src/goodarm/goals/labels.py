"""Goals under which each arm earns a label, good or bad, and the labels make the answer."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from goodarm import checks
from goodarm.core.answers import BAD, FOUND, GOOD, NO_ARM, NONE, UNDECIDED, UNLABELLED, Answer
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, sifted, where
from goodarm.core.standing import moderated_strength, strength
from goodarm.core.tally import Tally
from goodarm.errors import InputError
from goodarm.goals.base import Goal, Test
from goodarm.wording import plain, quote, setting


def give_label(tally: Tally, arm: int, label: int) -> None:
    """Give an unlabelled arm the label that it has earned, if any. Labels stay."""
    if label != UNLABELLED:
        tally.labels[arm] = label
        tally.labelled[UNLABELLED] -= 1
        tally.labelled[label] += 1


def is_open(at: At, tally: Tally) -> Each:
    """Say whether an arm has results and no label."""
    return (tally.labels[at] == UNLABELLED) & (tally.results[at] > 0)


def affected(problem: Problem, tally: Tally, arm: int) -> Iterable[int]:
    """Return the arms whose evidence an arm's results change: all, if it is the control or spreads are pooled.

    A look has taken in all its results before its first review, so one pass over all arms will do.
    """
    first = 1 if problem.control >= 0 else 0
    if arm < first or (problem.pooled and tally.reviewed[0] != tally.total[0]):
        tally.reviewed[0] = tally.total[0]
        return sifted(is_open, first, problem.arms, (tally,))
    return range(arm, arm + 1)


def _strength_if_good(at: At, problem: Problem, tally: Tally) -> Each:
    z = (
        moderated_strength(at, problem, tally)
        if problem.control >= 0 or problem.pooled
        else strength(at, problem, tally)
    )
    return where(tally.labels[at] == GOOD, z, -math.inf)


def _cheapest_good(problem: Problem, tally: Tally, first: int) -> int:
    """Return the strongest of the cheapest good arms, or NO_ARM while a cheaper one has no label."""
    best, open_cost = NO_ARM, math.inf
    for arm in range(first, problem.arms):
        if tally.labels[arm] == UNLABELLED:
            open_cost = min(open_cost, problem.costs[arm])
        elif tally.labels[arm] == GOOD:
            saving = math.inf if best == NO_ARM else problem.costs[best] - problem.costs[arm]
            if saving > 0 or (saving == 0 and tally.means[arm] > tally.means[best]):
                best = arm
    return best if problem.costs[best] <= open_cost else NO_ARM


def implied_label(problem: Problem, tally: Tally, status: int, arm: int, other: int) -> int:
    """Return what an answer that `arm`, or NO_ARM, leads says of another arm."""
    if problem.label_all and status != UNDECIDED:
        return int(tally.labels[other])
    passed_over = arm == NO_ARM or (problem.cheapest and problem.costs[other] < problem.costs[arm])
    return BAD if passed_over else GOOD if other == arm else UNLABELLED


class Labelling(Goal):
    """A subclass says how an arm earns its label, and how the label is worded."""

    relative: bool = False  # whether the margin is a share of the control's mean

    @abstractmethod
    def boundary(self, *, eased: bool) -> tuple[float, float]:
        """Return r and b such that a good arm's mean lies beyond r·μ_control + b, with or without the tolerance."""

    def _check_options(self) -> None:
        object.__setattr__(self, "tolerance", checks.positive(self.tolerance, "The tolerance", or_zero=True))
        object.__setattr__(self, "label_all", checks.flag(self.label_all, "label_all"))
        object.__setattr__(self, "cheapest", checks.flag(self.cheapest, "cheapest"))
        if self.label_all and self.cheapest:
            cause = f"{setting('cheapest')} stops at the first good arm by cost, and {setting('label_all')} goes on"
            raise InputError(f"{cause}. Give one of them.")

    @staticmethod
    def decide(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
        """Select the strongest or the cheapest good arm, or none once every arm is bad. A control has no label."""
        first = 1 if problem.control >= 0 else 0
        if tally.labelled[UNLABELLED] > first and (problem.label_all or tally.labelled[GOOD] == 0):
            return UNDECIDED
        if tally.labelled[GOOD] == 0:
            return NONE
        if problem.cheapest:
            arm = _cheapest_good(problem, tally, first)
            if arm == NO_ARM:
                return UNDECIDED
            tally.selected[0] = arm
        else:
            tally.selected[0] = argmax(_strength_if_good, problem.arms, NO_ARM, (problem, tally))
        return FOUND

    def outlasts_new_arm(self, answer: Answer) -> bool:
        return answer.status == FOUND and not (self.label_all or self.cheapest)

    def _claimed(self, problem: Problem, answer: Answer) -> list[int]:
        """Return the arms whose labels an answer rests on."""
        if self.label_all or not answer.arms:
            return list(range(problem.arms))
        cheaper = (problem.costs < problem.costs[answer.arms[0]]) & self.cheapest
        return [*answer.arms, *cheaper.nonzero()[0].tolist()]

    @property
    @abstractmethod
    def what_is_strictly_good(self) -> str:
        """What a bad arm is proven not to be."""

    @property
    def what_is_bad(self) -> str:
        """What a bad arm is proven to be."""
        return f"not {self.what_is_strictly_good}"

    @property
    def _none_is_good(self) -> str:
        return f"no arm is {self.what_is_strictly_good}"

    @property
    def _tolerance_text(self) -> str:
        return plain(self.tolerance)

    @property
    def description(self) -> str:
        eased = f", tolerance {self._tolerance_text}" * bool(self.tolerance)
        return self.what_is_strictly_good + eased + ", label all" * self.label_all + ", cheapest" * self.cheapest

    @property
    def question(self) -> str:
        eased = f", with a tolerance of {self._tolerance_text}" * bool(self.tolerance)
        which = "Which is the cheapest arm that is" if self.cheapest else "Is any arm"
        return f"{'Which arms are' if self.label_all else which} {self.what_is_strictly_good}{eased}?"

    def task(self, arms: int) -> str:
        good, strictly = self.what_is_good, self.what_is_strictly_good
        arms -= self.control_name is not None
        if arms == 1:
            return f"Show that the arm is {good}, or that it is {self.what_is_bad}"
        if self.label_all:
            return f"Label each of {arms:,} arms as {good}, or {self.what_is_bad}"
        which = "the cheapest" if self.cheapest else "one"
        return f"Among {arms:,} arms, find {which} {good} or show that none is {strictly}"

    def claim(self, found: Sequence[str], good: Sequence[str], bad: Sequence[str]) -> str:
        if not found:
            return self._none_is_good
        claim = super().claim(found, good, bad)
        if self.cheapest:
            return f"{claim}, and no cheaper arm is" + f" {self.what_is_strictly_good}" * bool(self.tolerance)
        if self.label_all and len(good) > 1:
            claim = f"{len(good):,} arms, led by {quote(found[0])}, are {self.what_is_good}"
        if self.label_all and bad:
            others = "the other is" if len(bad) == 1 else f"the other {len(bad):,} are"
            claim += f", and {others} {self.what_is_bad}"
        return claim
