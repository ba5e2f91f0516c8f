"""From a goal's claims and a test of them to an answer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from goodarm.analysis.final.base import RESERVE, Claim, Family, FinalTest
from goodarm.analysis.final.intervals import Bounds, Tested, label_bounds, own_bounds
from goodarm.core.answers import FOUND, NO_ARM, NONE, Answer
from goodarm.goals.labels import Labelling
from goodarm.question import Question


class Finding(NamedTuple):
    """An answer, the labels, the best guess or NO_ARM, and a way to work out the bounds."""

    answer: Answer
    good: list[int]
    bad: list[int]
    guess: int
    bounds: Callable[[], Bounds]
    lacks_base: bool = False  # whether the margin is a share of a mean that may be 0 or less


class Screen(NamedTuple):
    """The arms that have passed their guards, and those that no guard has ruled out."""

    passed: set[int]
    rivals: set[int]


def _better(sign: int, arm: int, other: int, ratio: float, offset: float) -> Claim:
    """Return the claim that an arm's mean lies on the good side of ratio·μ_other + offset."""
    claim = Claim(arm, other, ratio, offset)
    return claim if sign > 0 else claim.opposite


def _best_first(test: FinalTest, sign: int) -> list[int]:
    return list(np.argsort(-sign * test.model.means, kind="stable").tolist())  # NaN comes last


def by_labels(test: FinalTest, question: Question, goal: Labelling) -> Finding:
    """Label each arm against a number or a control. The labels share one δ."""
    names, eased, strict = test.names, goal.boundary(eased=True), goal.boundary(eased=False)
    control = NO_ARM if goal.control_name is None else names.index(goal.control_name)
    arms, delta = [arm for arm in _best_first(test, goal.sign) if arm != control], (1 - RESERVE) * question.delta
    level, freed = test.levels(Family(np.array(arms), control, eased[0]), delta)
    tested = {}
    for arm, spare in zip(arms, np.minimum(freed, delta / len(arms) / 2).tolist(), strict=True):
        win, loss = _better(goal.sign, arm, control, *eased), _better(goal.sign, arm, control, *strict).opposite
        tested[arm] = Tested(win, level, test.proves(win, level)), Tested(loss, spare, test.proves(loss, spare))
    # A share of the control's mean is a margin only if that mean is above 0. Asking for both proofs costs no δ.
    has_lifts = control != NO_ARM and (question.outcome.low >= 0 or _is_positive(test, control, level))
    judged = arms if has_lifts or not goal.relative else []
    good = [arm for arm in judged if tested[arm][0].passed]
    bad = [arm for arm in judged if tested[arm][1].passed and not tested[arm][0].passed]

    prices = [question.costs[name] if goal.cheapest and question.costs else 0 for name in names]
    labelled = {*good, *bad}
    unlabelled = [arm for arm in arms if arm not in labelled]
    hopeful = good or [arm for arm in unlabelled if _seems_true(test, tested[arm][0].claim)]
    guess = min(hopeful, key=prices.__getitem__, default=NO_ARM)
    answer = Answer(NONE) if len(bad) == len(arms) else Answer()
    if good and not any(goal.label_all or prices[arm] < prices[guess] for arm in unlabelled):
        answer = Answer(FOUND, (guess,))
    bounds = partial(label_bounds, test, question, tested, control, has_lifts=has_lifts)
    return Finding(answer, good, bad, guess, bounds, lacks_base=not judged)


def _is_positive(test: FinalTest, arm: int, level: float) -> bool:
    return not test.outcome.is_bounded and test.proves(Claim(arm, NO_ARM), level)


def _seems_true(test: FinalTest, claim: Claim) -> bool:
    above, below = test.pair_means(claim.higher, claim.lower)
    return above > claim.ratio * below + claim.offset


def by_rank(test: FinalTest, question: Question, screen: Screen | None = None) -> Finding:
    """Select the arms of the best means, if each is proven to be within the tolerance of every arm left out."""
    goal, size, delta = question.goal, len(test.names), question.delta
    ranked = _best_first(test, goal.sign)
    if screen is not None:
        ranked = [arm for arm in ranked if arm in screen.rivals]
        ranked.sort(key=lambda arm: arm not in screen.passed)
    top, rest = ranked[: goal.wanted], ranked[goal.wanted :]
    bonferroni = delta / max(1, goal.pairs(size, 0))

    slack = -goal.sign * goal.tolerance
    ratio, offset = (1 + slack, 0.0) if goal.is_relative else (1.0, slack)

    def near(arm: int, rival: int) -> Claim:
        return _better(goal.sign, arm, rival, ratio, offset)

    def holds(arm: int, rival: int) -> bool:
        if test.proves(claim := near(arm, rival), bonferroni):
            return True
        if len(top) > 1 or not test.proves(claim, delta):
            return False
        # Were the rival the best arm, the wrong answers would be a family with it as their control (Hsu).
        return test.proves(claim, test.levels(Family(np.delete(np.arange(size), rival), rival, ratio), delta)[0])

    found = all(holds(arm, rival) for rival in rest for arm in reversed(top))
    guess = top[0] if test.model.connects(top[0]) else NO_ARM

    def bounds() -> Bounds:
        if len(top) > 1 or goal.is_relative:
            return own_bounds(test, question)
        leads = [test.largest(near(top[0], rival), "offset", bonferroni, tested=not found) for rival in rest]
        gap = -float(np.min(leads, initial=0.0)) + 0.0
        return own_bounds(test, question)._replace(gap=(min if found else max)(gap, goal.tolerance))

    if not found or guess == NO_ARM:
        return Finding(Answer(), [], [], guess, bounds)
    return Finding(Answer(FOUND, tuple(top)), top, [], guess, bounds)
