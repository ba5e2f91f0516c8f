"""For a set of items: try the arm whose claim is most in doubt, or its opponent if that one is not ahead of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import GOOD, UNLABELLED, WAIT
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.standing import shared_variance, target
from goodarm.core.tally import Tally
from goodarm.designs.item_order import ItemOrder
from goodarm.designs.schedule import Schedule
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.base import Method


class Progress(NamedTuple):
    """What the method is told of the items. The tally's means allow for how easy each arm's items were."""

    fronts: Ints  # the place in the seeded order of each arm's next item
    has_beaten: Callable[[int, int], bool]
    barred: dict[int, Floats]  # for each of the top arms: ∞ for the rivals that are known to be settled, else 0


def _unlabelled(state: Progress, problem: Problem, tally: Tally) -> int:
    """Return the open arm of the largest MOSS index, within the lowest price if the cheapest is wanted."""
    fronts, is_open = state.fronts, tally.labels == UNLABELLED
    if problem.control >= 0:
        fronts, is_open[CONTROL] = np.minimum(fronts, fronts[CONTROL]), False
    is_open &= fronts < problem.most_trials
    if problem.cheapest:
        is_open &= problem.tiers < problem.tiers[tally.labels == GOOD].min(initial=math.inf)
    if not is_open.any():
        return WAIT
    counts, distance = np.maximum(fronts, 1.0), tally.means - target(problem, tally.means.item(CONTROL))
    noise = shared_variance(slice(None), problem, tally) / counts
    contenders = math.sqrt(problem.arms)  # MOSS has K, which explores too little where most arms are soon ruled out
    lag = np.maximum(np.log(counts.sum() / contenders / counts), 0.0)
    index = distance + np.sqrt(lag * noise)
    is_pending = tally.counts > tally.results + tally.failures
    if problem.cheapest or is_pending.any():
        index = np.clip(index, -4, 4) - 10 * problem.tiers
    if is_pending.any():
        # Where pending trials should settle an arm, the rest of a batch goes elsewhere.
        settled = is_pending & (distance * distance > (2 * pair_level(problem) + 16) * noise)
        index = np.where(settled, -10.0 * problem.arms - counts, index)
    arm = int(np.where(is_open, index, -math.inf).argmax())
    return CONTROL if problem.control >= 0 and state.fronts[CONTROL] <= state.fronts[arm] else arm


def _unbeaten(state: Progress, problem: Problem, tally: Tally) -> int:
    """Take the pair of a top arm and an unbeaten rival with the least (difference + ε)√N, as EB-TC does."""
    fronts, members = state.fronts, tally.is_top.nonzero()[0].tolist()
    for former in state.barred.keys() - members:
        del state.barred[former]
    costs = np.empty((len(members), problem.arms))
    for row, member in enumerate(members):
        if member not in state.barred:
            state.barred[member] = np.zeros(problem.arms)
        shared = np.minimum(fronts, float(fronts.item(member)))
        # An item's worth of slack keeps tied arms from taking every trial.
        lead = np.minimum(tally.means[member] - tally.means, 1.0) + problem.tolerance + 0.5 / (shared + 1.0)
        own = np.add(lead * np.sqrt(shared), state.barred[member], out=costs[row])
        own[tally.is_top] = math.inf
        if fronts.item(member) >= problem.most_trials:
            own[shared >= problem.most_trials] = math.inf
    while costs.item(hardest := int(costs.argmin())) < math.inf:
        member, rival = members[hardest // problem.arms], hardest % problem.arms
        if not state.has_beaten(member, rival):
            return member if fronts.item(member) <= fronts.item(rival) else rival
        state.barred[member][rival] = costs.flat[hardest] = math.inf
    return WAIT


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

    def seeing(self, state: Any, schedule: Schedule, proven_test: Callable[[], Callable[..., Any]]) -> Progress:
        assert isinstance(schedule, ItemOrder)
        return Progress(schedule.fronts, partial(proven_test(), tolerance=schedule.problem.tolerance), {})

    @staticmethod
    def choose(state: Progress, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        state, problem, tally = (getattr(each, "obj", each) for each in (state, problem, tally))  # type: ignore[assignment]
        if not problem.ranks:
            return _unlabelled(state, problem, tally)
        if (arm := _unbeaten(state, problem, tally)) == WAIT:
            state.barred.clear()  # later items may have shown that a claim which the bets won is false
            return _unbeaten(state, problem, tally)
        return arm
