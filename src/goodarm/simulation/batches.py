"""Takes in a batch of results by a live study's very steps: arm by arm, first for the method and then for the proof."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import UNDECIDED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.step import review_arm
from goodarm.core.tally import Tally, add_sorted, count_trials


class Batch(NamedTuple):
    """A rule for independent trials with a tally of its own, and the results that it has yet to weigh."""

    rule: Any
    proof: Tally
    told: Floats  # in the order of asking
    arms: Ints  # these two are sorted
    values: Floats


def new_batch(rule: Any, proof: Tally, size: int) -> Batch:
    """Allocate room for that many results."""
    return Batch(rule, proof, np.zeros(size), np.zeros(size, np.int64), np.zeros(size))


def proof_of(batch: Batch) -> tuple[Any, Tally]:
    """Return what the stopping rule sees."""
    return batch.rule, batch.proof


def never_due(state: Any) -> int:
    """Stand in for `Rule.due`, where a look may end anywhere."""
    return 2**62


def sort_trials(arms: Ints, keys: Any) -> None:
    """Sort trials by their arms, and each arm's by their keys. Shell's sort needs no memory."""
    gap = 1
    while 3 * gap + 1 < len(arms):
        gap = 3 * gap + 1
    while gap:
        for last in range(gap, len(arms)):
            arm, key, at = arms[last], keys[last], last
            while at >= gap and (arms[at - gap] > arm or (arms[at - gap] == arm and keys[at - gap] > key)):
                arms[at], keys[at], at = arms[at - gap], keys[at - gap], at - gap
            arms[at], keys[at] = arm, key
        gap //= 3


def distinct(arms: Ints) -> int:
    """Move each of these sorted arms to the front once, and return how many they are."""
    found = 1
    for place in range(1, len(arms)):
        if arms[place] != arms[found - 1]:
            arms[found], found = arms[place], found + 1
    return found


def _add(problem: Problem, tally: Tally, batch: Batch, asked: Ints, start: int, end: int) -> None:
    """Add those of the results to a tally, and leave them sorted in the batch."""
    arms, values, first = batch.arms[: end - start], batch.values[: end - start], 0
    for place in range(len(arms)):
        arms[place], values[place] = asked[start + place], batch.told[start + place]
    sort_trials(arms, values)
    for place in range(1, len(arms) + 1):
        if place == len(arms) or arms[place] != arms[first]:
            add_sorted(problem, tally, arms[first], values[first:place])
            first = place


def take_batch(
    steps: tuple[Callable[..., Any], ...], method: Any, batch: Batch, problem: Problem, tally: Tally, asked: Ints
) -> int:
    """Show the results to the method, weigh them in as many looks as the rule needs, and return the status."""
    observe, weigh, review, test, decide, due = steps
    state, proof, size, start, status = batch.rule, batch.proof, len(asked), 0, UNDECIDED
    _add(problem, tally, batch, asked, 0, size)
    for place in range(distinct(batch.arms[:size]) if size > 1 else 0):
        observe(method, problem, tally, batch.arms[place])
    while start < size:
        end = min(size, start + max(due(state) - proof.total[0], 1))
        _add(problem, proof, batch, asked, start, end)
        for place in range(end - start):
            count_trials(proof, batch.arms[place], 1)
            weigh(state, batch.arms[place], batch.values[place], 1)
        for place in range(distinct(batch.arms[: end - start])):
            review_arm(observe, method, tally, review, test, state, problem, proof, batch.arms[place], size == 1)
        status, start = decide(test, state, problem, proof), end
    return status
