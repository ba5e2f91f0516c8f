"""Intervals that hold together at 1 − δ, and lie on the side of the margin that their labels say."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from goodarm.analysis.final.base import RESERVE, Claim, FinalTest, Margin
from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Floats
from goodarm.goals.differences import COLUMNS
from goodarm.question import Question

_FAR = 0.05  # of the reserve. A test at that level rejects the means near the margin too, which have no more to spare


class Bounds(NamedTuple):
    """What is proven of the arms' means, in the user's units. What is not known is NaN."""

    lows: Floats
    highs: Floats
    more: Mapping[str, Floats]
    gap: float = math.nan


class Tested(NamedTuple):
    """A claim, the level at which it was tested, and whether it passed."""

    claim: Claim
    level: float
    passed: bool


def own_bounds(test: FinalTest, question: Question) -> Bounds:
    """Bound each arm's own mean, which has no meaning where arms are compared within blocks."""
    size = len(test.names)
    ends, level = np.full((2, size), math.nan), question.delta / size / 2
    for arm in () if question.design.cancels_levels else range(size):
        ends[:, arm] = [test.largest(claim, "offset", level) for claim in (Claim(arm, NO_ARM), Claim(NO_ARM, arm))]
    return Bounds(ends[0], -ends[1], {})


def label_bounds(
    test: FinalTest, question: Question, tested: Mapping[int, tuple[Tested, Tested]], control: int, *, has_lifts: bool
) -> Bounds:
    """Bound the arms against a number or a control. `tested` has the claims that each is good, and that it is bad."""
    goal, share = question.goal, question.delta / len(tested)
    table = np.full((len(test.names), len(COLUMNS)), math.nan)

    def ends(arm: int, kind: Margin) -> tuple[float, float]:
        good, bad = tested[arm]
        both = _towards_good(test, good, kind, share), _towards_bad(test, good, bad, kind, share)
        return both if goal.sign > 0 else (both[1], both[0])

    for arm in tested:
        mean, base = test.pair_means(arm, control)
        if math.isnan(mean):
            continue
        low, negated = ends(arm, "offset")
        table[arm, :4] = mean - base, low, -negated, mean / base - 1 if base > 0 else math.nan
        if has_lifts:
            least, inverse = ends(arm, "ratio")
            table[arm, 4] = least - 1 if least or question.outcome.low >= 0 else math.nan
            table[arm, 5] = 1 / inverse - 1 if inverse else math.nan
    if control == NO_ARM:
        return Bounds(table[:, 1], table[:, 2], {})
    table[:, 4:] = table[:, 4:].round(14)  # a bound on the margin is the margin, and not 1.1 − 1
    stated, other = (table[:, 1:3], table[:, 4:])[:: -1 if goal.is_relative else 1]
    _agree_in_sign(stated, other)
    return own_bounds(test, question)._replace(more=dict(zip(COLUMNS, table.T, strict=True)))


def _towards_good(test: FinalTest, good: Tested, kind: Margin, share: float) -> float:
    """Return the bound that shows how good an arm is at least. `share` is the arm's part of δ."""
    if (margin := good.claim.margin(kind)) is None:
        return test.largest(good.claim, kind, share / 2)
    if good.passed:
        return max(test.largest(good.claim, kind, good.level / 2), margin)
    return min(test.largest(good.claim, kind, good.level / (1 + test.balanced), tested=True), margin)


def _towards_bad(test: FinalTest, good: Tested, bad: Tested, kind: Margin, share: float) -> float:
    """Return the other bound. Where "good" is false, its test has taken all of δ but the reserve."""
    margin, eased = bad.claim.margin(kind), good.claim.opposite.margin(kind)
    if margin is not None and not bad.passed:
        return min(test.largest(bad.claim, kind, bad.level, tested=True), margin)
    if eased is None or eased != margin:
        bound = test.largest(bad.claim, kind, bad.level)
        bound = bound if margin is None else max(bound, margin)
        if eased is None or not bound >= eased:
            return bound
    elif test.balanced and test.proves(bad.claim, _FAR * RESERVE * share):
        return max(test.largest(bad.claim, kind, bad.level), eased)
    return max(test.largest(bad.claim, kind, RESERVE * share), eased)


def _agree_in_sign(stated: Floats, other: Floats) -> None:
    """Widen the bounds of the effect that the margin is not stated in, or drop them, where they give another sign."""
    stated, inwards = stated * [1, -1], other * [1, -1]
    other[(stated <= 0) & (inwards > 0)] = 0.0
    other[(stated > 0) & (inwards < 0)] = math.nan
