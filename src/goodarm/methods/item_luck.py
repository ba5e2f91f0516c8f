"""How easy the first items are, so that a hard one does not condemn the arms that begin with it. For steering only."""

from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem, first_place
from goodarm.core.scans import At, Each, reduced, smaller
from goodarm.core.tally import Tally

_PLACES = 96  # an arm that gets further has met so many items that their luck evens out
_PRIOR_RESULTS = 3.0


class ItemLuck(NamedTuple):
    """Sums of what results exceeded their arms' expected means by, for each of the first places in the order."""

    excess: Floats
    counts: Floats
    before: Floats  # the items' effects, summed up to each place. It runs on past the end of a short set
    results: Ints  # of each arm, when it was last seen
    sums: Floats


def new_luck(arms: int) -> ItemLuck:
    """Allocate it, with nothing seen."""
    return ItemLuck(*np.zeros((2, _PLACES)), np.zeros(_PLACES + 1), np.zeros(arms, np.int64), np.zeros(arms))


def note(luck: ItemLuck, problem: Problem, tally: Tally, arm: int, expected: float) -> None:
    """Take note of an arm's new results. Several that came together count as their mean."""
    seen, results = luck.results[arm], tally.results[arm]
    if results > seen:
        total, first = results * tally.means[arm], first_place(problem, problem.positions[arm])
        for place in range(first + seen, min(first + results, _PLACES)):
            luck.excess[place % problem.most_trials] += (total - luck.sums[arm]) / (results - seen) - expected
            luck.counts[place % problem.most_trials] += 1
        luck.results[arm], luck.sums[arm] = results, total


def _share(at: At, luck: ItemLuck, top: Floats) -> Each:
    return top[at] / (luck.counts[at] + _PRIOR_RESULTS)


def refit(luck: ItemLuck, problem: Problem) -> None:
    """Estimate the items' effects, about their common mean."""
    trusted = reduced(np.add, _PLACES, _share, (luck, luck.counts))
    centre = reduced(np.add, _PLACES, _share, (luck, luck.excess)) / max(trusted, 1e-9)
    for place in range(_PLACES):
        item = place % problem.most_trials
        effect = (luck.excess[item] - centre * luck.counts[item]) / (luck.counts[item] + _PRIOR_RESULTS)
        luck.before[place + 1] = luck.before[place] + effect


def of_arm(at: At, luck: ItemLuck, problem: Problem) -> Each:
    """Return the mean effect of the items that an arm has met."""
    first, results = first_place(problem, problem.positions[at]), luck.results[at]
    return (luck.before[smaller(first + results, _PLACES)] - luck.before[first]) / (results + 1e-9)
