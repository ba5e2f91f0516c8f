"""From a rule's tests to labels and a verdict: an arm, NO_ARM for "none", or UNDECIDED."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from goodarm.core.problem import GOOD, NO_ARM, UNDECIDED, UNLABELLED, Problem
from goodarm.core.scans import At, Each, argmax, where
from goodarm.core.standing import strength
from goodarm.core.tally import Tally

Test = Callable[..., Any]


class Look(NamedTuple):
    """One look at the evidence: `review` each arm that has new results, then `decide` once."""

    review: Callable[[Test, Any, Problem, Tally, int], None]
    decide: Callable[[Test, Any, Problem, Tally], int]


def label_arm(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
    """Give an arm the first label that it earns. Labels stay."""
    if tally.labels[arm] == UNLABELLED:
        label = test(state, problem, tally, arm)
        if label != UNLABELLED:
            tally.labels[arm] = label
            tally.labelled[UNLABELLED] -= 1
            tally.labelled[label] += 1


def _strength_if_good(at: At, problem: Problem, tally: Tally) -> Each:
    return where(tally.labels[at] == GOOD, strength(at, problem, tally), -math.inf)


def threshold_verdict(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """Name the strongest good arm, or none once every arm is bad."""
    if tally.labelled[UNLABELLED] > 0 and (problem.label_all or tally.labelled[GOOD] == 0):
        return UNDECIDED
    if tally.labelled[GOOD] == 0:
        return NO_ARM
    return argmax(_strength_if_good, problem.arms, NO_ARM, (problem, tally))


def near_best_verdict(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """Name the leader once it passes the test against every other arm.

    The arm that failed last is tested first. It mostly fails again, so a look seldom costs more than one test.
    """
    leader, arm = int(tally.leader[0]), int(tally.rival[0])
    for _ in range(problem.arms):
        if arm != leader and not (
            tally.results[arm] > 0 and test(state, problem, tally, leader, arm, problem.tolerance)
        ):
            tally.rival[0] = arm
            return UNDECIDED
        arm = arm + 1 if arm + 1 < problem.arms else 0
    return leader


def no_label(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
    """Leave the arm unlabelled."""


def no_verdict(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    """Never stop."""
    return UNDECIDED


BY_LABELS = Look(label_arm, threshold_verdict)
BY_PAIRS = Look(no_label, near_best_verdict)
NEVER = Look(no_label, no_verdict)
