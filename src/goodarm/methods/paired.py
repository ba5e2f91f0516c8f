"""For a set of items: try the arm whose claim is most in doubt, or its opponent if that one is not ahead of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import GOOD, NO_ARM, UNLABELLED, WAIT
from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, argmax, entry, fill, larger, place_of_largest, reduced, root, smaller, where
from goodarm.core.standing import control_line, shared_variance, target
from goodarm.core.step import pending_trials
from goodarm.core.tally import Tally
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.base import Method

# How many standard deviations a pair's index loses when pending trials double its items. On real test sets, large
# batches take fewer rounds as this grows from 0 to about 6.
_CAUTION = 6.0


class _State(NamedTuple):
    indices: Floats  # each arm's, or a row of the rivals' for each of the top arms
    barred: Floats  # in such rows, −∞ for the rivals that are known to be settled, and else 0
    members: Ints  # whose each row is
    has_row: Flags


class Progress(NamedTuple):
    """What the method is told of the items. The tally's means allow for how easy each arm's items were."""

    own: _State
    fronts: Ints  # the place in the seeded order of each arm's next item
    test: Callable[..., bool]  # the proven rule's, and what it takes as its state
    evidence: Any


def _count(at: At, fronts: Ints, limit: float) -> Each:
    """Return on how many items an arm's claim can be tested, but at least one."""
    return larger(smaller(fronts[at], limit), 1.0) if limit < math.inf else larger(fronts[at], 1.0)


def _lacks_results(tally: Tally) -> bool:
    return bool(tally.total[0] != tally.residuals[1] + tally.heard[0])


def _tier_if_good(at: At, problem: Problem, tally: Tally) -> Each:
    return where(tally.labels[at] == GOOD, problem.tiers[at], math.inf)


def _index(
    at: At, fronts: Ints, problem: Problem, tally: Tally, terms: tuple[Floats, float, float, float, bool]
) -> Each:
    counts, limit, share, tier, is_waiting = terms
    count, distance = counts[at], tally.means[at] - target(problem, tally.means[CONTROL])
    noise = shared_variance(at, problem, tally) / count
    index = distance + root(np.log(larger(share / count, 1.0)) * noise)
    if problem.cheapest or is_waiting:
        index = where(problem.tiers[at] < tier, smaller(larger(index, -4.0), 4.0) - 10 * problem.tiers[at], -math.inf)
    if is_waiting:
        # Where pending trials should settle an arm, the rest of a batch goes elsewhere.
        settled = (pending_trials(at, tally) > 0) & (distance * distance > (2 * pair_level(problem) + 16) * noise)
        index = where(settled & (index > -math.inf), -10.0 * problem.arms - count, index)
    is_open = tally.labels[at] == UNLABELLED
    if limit >= problem.most_trials:
        is_open &= fronts[at] < problem.most_trials
    return where(is_open, index, -math.inf)


def _unlabelled(indices: Floats, fronts: Ints, problem: Problem, tally: Tally) -> int:
    """Return the open arm of the largest MOSS index, within the lowest price if the cheapest is wanted."""
    tier = reduced(np.minimum, problem.arms, _tier_if_good, (problem, tally)) if problem.cheapest else math.inf
    limit = float(fronts[CONTROL]) if problem.control >= 0 else math.inf
    fill(indices, _count, (fronts, limit))
    contenders = math.sqrt(problem.arms)  # MOSS has K, which explores too little where most arms are soon ruled out
    share = reduced(np.add, problem.arms, entry, (indices,)) / contenders
    is_waiting = _lacks_results(tally) and reduced(np.maximum, problem.arms, pending_trials, (tally,)) > 0
    fill(indices, _index, (fronts, problem, tally, (indices, limit, share, tier, is_waiting)))
    if problem.control >= 0:
        indices[CONTROL] = -math.inf
    arm = place_of_largest(indices)
    if indices[arm] == -math.inf:
        return WAIT
    return CONTROL if problem.control >= 0 and fronts[CONTROL] <= fronts[arm] else arm


def _lacks_row(at: At, state: _State, tally: Tally) -> Each:
    return 1 * (tally.is_top[at] > state.has_row[at])


def _closeness(at: At, barred: Floats, fronts: Ints, problem: Problem, tally: Tally, member: int) -> Each:
    shared = smaller(fronts[at], float(fronts[member]))
    # An item's worth of slack keeps tied arms from taking every trial.
    lead = smaller(tally.means[member] - tally.means[at], 1.0) + problem.tolerance + 0.5 / (shared + 1.0)
    is_out = (
        tally.is_top[at] | (shared >= problem.most_trials)
        if fronts[member] >= problem.most_trials
        else tally.is_top[at]
    )
    return where(is_out, -math.inf, barred[at] - lead * root(shared))


def _cautious(at: At, indices: Floats, fronts: Ints, tally: Tally, member: int, caution: float) -> Each:
    """A lead rests on the items that are scored, so a batch must not stake many times that number on it."""
    shared = smaller(fronts[at], float(fronts[member]))
    scored = smaller(fronts[at] - pending_trials(at, tally), float(fronts[member] - pending_trials(member, tally)))
    return indices[at] - caution * (shared - scored) / larger(scored, 1.0)


def _unbeaten(state: Progress, problem: Problem, tally: Tally) -> int:
    """Take the pair of a top arm and an unbeaten rival with the least (difference + ε)√N, as EB-TC does."""
    own, fronts, members = state.own, state.fronts, state.own.members
    for row in range(len(members)):
        if members[row] == NO_ARM or not tally.is_top[members[row]]:
            own.has_row[members[row]] &= members[row] == NO_ARM
            members[row] = argmax(_lacks_row, problem.arms, NO_ARM, (own, tally))
            own.has_row[members[row]], own.barred[row][:] = True, 0.0
        fill(own.indices[row], _closeness, (own.barred[row], fronts, problem, tally, members[row]))
        if _lacks_results(tally):
            caution = _CAUTION * math.sqrt(tally.residuals[0] / max(tally.residuals[1], 1.0))
            fill(own.indices[row], _cautious, (own.indices[row], fronts, tally, members[row], caution))
    while True:
        hardest, rival, most = 0, 0, -math.inf
        for row in range(len(members)):
            arm = place_of_largest(own.indices[row])
            closeness = own.indices[row, arm]
            if closeness > most or (closeness == most and members[row] < members[hardest]):
                hardest, rival, most = row, arm, closeness
        if most == -math.inf:
            return WAIT
        member = members[hardest]
        ratio, offset = control_line(problem, problem.threshold - problem.tolerance)
        if not state.test(state.evidence, problem, tally, member, rival, -offset, 1.0, ratio):
            return int(member if fronts[member] <= fronts[rival] else rival)
        own.barred[hardest, rival] = own.indices[hardest, rival] = -math.inf


@dataclass(frozen=True)
class Paired(Method):
    """Keep the arms that are compared on the same items, and ask for nothing that a verdict cannot use.

    This method is goodarm's own. It is for a study with `items` only.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Beats("a"), "outcome": ga.Binary(), "items": 100, "seed": 0}
    >>> method = ga.methods.Paired()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [8, 8, 1])
    """

    name = "paired"
    goals = (THRESHOLD, NEAR_BEST, AGAINST_CONTROL, TOP, CHEAPEST)
    designs = ("items",)
    labels_all = True
    draws, frugal = False, True

    def start(self, problem: Problem) -> _State:
        rows = min(problem.wanted, problem.arms)
        indices, barred = np.zeros((2, rows, problem.arms))
        return _State(indices, barred, np.full(rows, NO_ARM), np.zeros(problem.arms, bool))

    @staticmethod
    def seeing(state: _State, fronts: Ints, test: Callable[..., bool], evidence: Any) -> Progress:
        return Progress(state, fronts, test, evidence)

    @staticmethod
    def choose(state: Progress, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        if not problem.ranks:
            return _unlabelled(state.own.indices[0], state.fronts, problem, tally)
        for _ in range(2):
            arm = _unbeaten(state, problem, tally)
            if arm != WAIT:
                break
            state.own.barred[:] = 0.0  # later items may have shown that a claim which the bets won is false
        return arm
