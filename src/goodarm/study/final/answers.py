"""From a goal's claims and a test of them to an answer, with bounds that agree with it."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import FOUND, NO_ARM, NONE, Answer
from goodarm.core.arrays import Floats
from goodarm.goals.differences import COLUMNS
from goodarm.goals.labels import Labelling
from goodarm.question import Question
from goodarm.study.final.base import Claim, FinalTest


class Bounds(NamedTuple):
    """What is proven of the arms' means, in the user's units. What is not known is NaN."""

    lows: Floats
    highs: Floats
    more: Mapping[str, Floats]
    gap: float = math.nan


class Finding(NamedTuple):
    """An answer, the labels, the best guess or NO_ARM, and a way to work out the bounds."""

    answer: Answer
    good: list[int]
    bad: list[int]
    guess: int
    bounds: Callable[[], Bounds]
    lacks_base: bool = False  # whether the margin is a share of a mean that may be 0 or less


class _Tested(NamedTuple):
    """A claim, the level at which it was tested, and whether it was made. None if that was left open."""

    claim: Claim
    level: float
    made: bool | None


def _better(sign: int, arm: int, other: int, ratio: float, offset: float) -> Claim:
    """Return the claim that an arm's mean lies on the good side of ratio·μ_other + offset."""
    claim = Claim(arm, other, ratio, offset)
    return claim if sign > 0 else claim.opposite


def _best_first(test: FinalTest, sign: int, arms: Sequence[int]) -> list[int]:
    return sorted(arms, key=lambda arm: (math.isnan(mean := test.model.means[arm]), -sign * np.nan_to_num(mean)))


def by_labels(test: FinalTest, question: Question, goal: Labelling) -> Finding:
    """Label each arm against a number or a control. The labels share one δ."""
    names, delta = test.names, question.delta
    control = NO_ARM if goal.control_name is None else names.index(goal.control_name)
    arms = _best_first(test, goal.sign, [arm for arm in range(len(names)) if arm != control])
    wins = {arm: _better(goal.sign, arm, control, *goal.boundary(eased=True)) for arm in arms}
    losses = {arm: _better(goal.sign, arm, control, *goal.boundary(eased=False)).opposite for arm in arms}
    level = test.level(list(wins.values()), control, delta)
    spare = dict(zip(arms, test.spare_levels(list(wins.values()), control, level).tolist(), strict=True))
    # A share of the control's mean is a margin only if that mean is above 0. Asking for both proofs costs no δ.
    has_shares = control != NO_ARM and (question.outcome.low >= 0 or _is_positive(test, control, level))
    judged = arms if has_shares or not goal.relative else []
    p_values = {arm: test.p_value(wins[arm]) for arm in judged}
    good = [arm for arm in judged if p_values[arm] <= level]
    bad = [arm for arm in judged if p_values[arm] > level and test.p_value(losses[arm]) <= spare[arm]]
    winners, losers = set(good), set(bad)

    prices = [question.costs[name] if goal.cheapest and question.costs else 0 for name in names]
    unlabelled = [arm for arm in arms if arm not in winners and arm not in losers]
    hopeful = good or [arm for arm in unlabelled if _seems_true(test, wins[arm])]
    guess = min(hopeful, key=prices.__getitem__, default=NO_ARM)
    answer = Answer(NONE) if len(bad) == len(arms) else Answer()
    if good and not any(goal.label_all or prices[arm] < prices[guess] for arm in unlabelled):
        answer = Answer(FOUND, (guess,))

    tested = {
        arm: (
            _Tested(wins[arm], level, arm in winners if judged else None),
            _Tested(losses[arm], spare[arm], arm in losers if judged and arm not in winners else None),
        )[:: goal.sign]
        for arm in arms
    }
    bounds = partial(_label_bounds, test, question, tested, control, has_shares)
    return Finding(answer, good, bad, guess, bounds, lacks_base=not judged)


def _is_positive(test: FinalTest, arm: int, level: float) -> bool:
    return not test.outcome.is_bounded and test.p_value(Claim(arm, NO_ARM)) <= level


def _seems_true(test: FinalTest, claim: Claim) -> bool:
    above, below = test.pair_means(claim.higher, claim.lower)
    return above > claim.ratio * below + claim.offset


def _agreeing(bound: float, tested: _Tested, claimed: float, *, applies: bool) -> float:
    """Move a bound to the margin, if a sharper test or a coarse search left it on the other side than the label."""
    if not applies or tested.made is None:
        return bound
    return float(np.fmax(bound, claimed) if tested.made else np.minimum(bound, claimed))


def _offset_bound(test: FinalTest, tested: _Tested) -> float:
    higher, lower, ratio, offset = tested.claim
    return _agreeing(test.largest_offset(higher, lower, tested.level), tested, offset, applies=ratio == 1)


def _ratio_bound(test: FinalTest, tested: _Tested) -> float:
    higher, lower, ratio, offset = tested.claim
    return _agreeing(test.largest_ratio(higher, lower, tested.level), tested, ratio, applies=offset == 0)


def _label_bounds(
    test: FinalTest, question: Question, tested: Mapping[int, Sequence[_Tested]], control: int, has_shares: bool
) -> Bounds:
    """`tested` has each arm's claim that it lies higher, and then that it lies lower."""
    table = np.full((len(test.names), len(COLUMNS)), math.nan)
    for arm, (up, down) in tested.items():
        mean, base = test.pair_means(arm, control)
        if math.isnan(mean):
            continue
        table[arm, :4] = mean - base, _offset_bound(test, up), -_offset_bound(test, down), math.nan
        table[arm, 3] = mean / base - 1 if base > 0 else math.nan
        if has_shares:
            least, inverse = _ratio_bound(test, up), _ratio_bound(test, down)
            table[arm, 4] = least - 1 if least or question.outcome.low >= 0 else math.nan
            table[arm, 5] = 1 / inverse - 1 if inverse else math.nan
    if control == NO_ARM:
        return Bounds(table[:, 1], table[:, 2], {})
    return _own_bounds(test, question)._replace(more=dict(zip(COLUMNS, table.T, strict=True)))


def _own_bounds(test: FinalTest, question: Question) -> Bounds:
    """Bound each arm's own mean, which has no meaning in blocks."""
    size = len(test.names)
    lows, highs, level = np.full(size, math.nan), np.full(size, math.nan), question.delta / size
    for arm in () if question.design.blocked else range(size):
        lows[arm], highs[arm] = test.largest_offset(arm, NO_ARM, level), -test.largest_offset(NO_ARM, arm, level)
    return Bounds(lows, highs, {})


def by_rank(test: FinalTest, question: Question) -> Finding:
    """Select the arms of the best means, if each is proven to be within the tolerance of every arm left out."""
    goal, size, delta = question.goal, len(test.names), question.delta
    ranked = _best_first(test, goal.sign, range(size))
    top, rest = ranked[: goal.wanted], ranked[goal.wanted :]
    bonferroni = delta / max(1, goal.pairs(size, 0))

    def near(arm: int, rival: int) -> Claim:
        return _better(goal.sign, arm, rival, 1.0, -goal.sign * goal.tolerance)

    def holds(arm: int, rival: int) -> bool:
        p_value = test.p_value(near(arm, rival))
        if len(top) > 1 or not bonferroni < p_value <= delta:
            return p_value <= bonferroni
        # Were the rival the best arm, the wrong answers would be a family with it as their control (Hsu).
        return p_value <= test.level([near(each, rival) for each in ranked if each != rival], rival, delta)

    found = all(holds(arm, rival) for rival in rest for arm in reversed(top))
    guess = top[0] if test.model.connects(top[0]) else NO_ARM

    def bounds() -> Bounds:
        leads = [test.largest_offset(*near(top[0], rival)[:2], bonferroni) for rival in ranked[1:]]
        gap = -float(np.min(leads, initial=0.0)) + 0.0 if len(top) == 1 else math.nan
        return _own_bounds(test, question)._replace(gap=min(gap, goal.tolerance) if found else gap)

    if not found or guess == NO_ARM:
        return Finding(Answer(), [], [], guess, bounds)
    return Finding(Answer(FOUND, tuple(top)), top, [], guess, bounds)
