"""The steps that choose the next trial and review its arm, in a live study and in the simulator."""

from collections.abc import Callable
from typing import Any

import numpy as np

from goodarm.core.answers import NO_ARM, UNLABELLED, WAIT
from goodarm.core.problem import Problem
from goodarm.core.scans import At, Each, argmax, entry, reduced, sifted, where
from goodarm.core.tally import Tally, count_trials

_BARRED = -(2**62)


def next_arm(
    choose: Callable[..., int], state: Any, problem: Problem, tally: Tally, rng: np.random.Generator, waits: bool
) -> int:
    """Return an eligible arm to try next, or WAIT or CROWDED. A method that `waits` looks after unheard arms itself.

    The method chooses while its model steers, and else once every arm has been tried. If it names an arm that is not
    eligible, the least tried one takes its place.
    """
    if tally.heard[0] < problem.arms and tally.total[0] >= problem.modelled:
        arm = _opening(problem, tally, waits)
        if arm != NO_ARM:
            return arm
    if problem.arms > 1 and tally.labelled[UNLABELLED] > 0:
        arm = choose(state, problem, tally, rng)
        if arm == WAIT:  # nothing will come of waiting for an arm whose trials have all failed
            arm = argmax(_is_idle, problem.arms, NO_ARM, (tally,))
            return arm if _is_idle(arm, tally) else WAIT
        if not 0 <= arm < problem.arms or tally.eligible[arm]:
            return arm
    arm = argmax(_fewness, problem.arms, NO_ARM, (tally,))
    return arm if tally.eligible[arm] else WAIT


def review_arm(
    observe: Callable[..., None],
    method: Any,
    steering: Tally,
    review: Callable[..., None],
    test: Callable[..., Any],
    rule: Any,
    problem: Problem,
    tally: Tally,
    arm: int,
    moved: bool,
) -> None:
    """Test the claims that an arm's new results bear on. Show the method the arms labelled, and this if it `moved`."""
    unlabelled, label = tally.labelled[UNLABELLED], tally.labels[arm]
    review(test, rule, problem, tally, arm)
    if unlabelled - tally.labelled[UNLABELLED] > (tally.labels[arm] != label):
        for other in sifted(is_labelled, 0, problem.arms, (tally,)):
            if is_labelled(other, tally):
                observe(method, problem, steering, other)
    if moved or tally.labels[arm] != label:
        observe(method, problem, steering, arm)


def observe_tried(observe: Callable[..., None], method: Any, problem: Problem, tally: Tally) -> None:
    """Show the method every arm that has been asked for."""
    for arm in sifted(entry, 0, problem.arms, (tally.counts,)):
        if tally.counts[arm]:
            observe(method, problem, tally, arm)


def is_labelled(at: At, tally: Tally) -> Each:
    """Say whether an arm has a label."""
    return tally.labels[at] != UNLABELLED


def count_asked(problem: Problem, tally: Tally, arm: int, trials: int) -> None:
    """Count trials that were asked for, or take them back, and keep the arm within what its design allows."""
    count_trials(tally, arm, trials)
    if problem.most_trials:
        tally.eligible[arm] = tally.counts[arm] < problem.most_trials


def affordable(limit: float, cost: float) -> bool:
    """Say whether a cost is within a limit. A sum of prices is not exact, so a hair over is let through."""
    return cost <= limit * (1 + 1e-9)


def _opening(problem: Problem, tally: Tally, waits: bool) -> int:
    """Try each arm once, and give an arm that has no result yet its even share of all trials, and of a batch."""
    while tally.tried[0] < problem.arms:
        arm = int(tally.tried[0])
        if tally.counts[arm] == 0 and tally.eligible[arm]:
            return arm
        tally.tried[0] += 1
    if waits:
        return NO_ARM
    pending = reduced(np.add, problem.arms, pending_trials, (tally,))
    arm = argmax(_fewness_if_due, problem.arms, NO_ARM, (problem, tally, pending))
    return arm if _fewness_if_due(arm, problem, tally, pending) > _BARRED else NO_ARM


def pending_trials(at: At, tally: Tally) -> Each:
    """Return how many of an arm's trials have yet to end."""
    return tally.counts[at] - tally.results[at] - tally.failures[at]


def _fewness(at: At, tally: Tally) -> Each:
    return where(tally.eligible[at], -tally.counts[at], _BARRED)


def _fewness_if_due(at: At, problem: Problem, tally: Tally, pending: int) -> Each:
    counts = tally.counts[at]
    due = (counts * problem.arms <= tally.total[0]) & ((counts - tally.failures[at]) * problem.arms <= pending)
    return where(due & (tally.results[at] == 0), _fewness(at, tally), _BARRED)


def _is_idle(at: At, tally: Tally) -> Each:
    return 1 * (tally.eligible[at] & (tally.results[at] == 0) & (tally.counts[at] == tally.failures[at]))
