"""How a block is laid out. Each function is `core.step.next_arm`, for a trial that joins the arms of a `batch`.

The batch is to have `size` trials, and `held` is room for a number for each arm. In blocks, every arm is eligible.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from goodarm.core.answers import UNLABELLED
from goodarm.core.arrays import Ints
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.scans import At, Each, entry, fill, reduced, sifted
from goodarm.core.step import is_labelled, next_arm
from goodarm.core.tally import Tally

_MethodSteps = tuple[Callable[..., int], Callable[..., None]]  # a method's `choose` and `observe`


def comparing(
    steps: _MethodSteps,
    state: Any,
    problem: Problem,
    tally: Tally,
    rng: np.random.Generator,
    block: tuple[Ints, int, Ints],
) -> int:
    """A block begins with the control or the leader, and always has a second arm."""
    batch, size, _ = block
    if not len(batch) and (problem.control >= 0 or tally.heard[0]):
        return CONTROL if problem.control >= 0 else int(tally.leader[0])
    is_alone = len(batch) >= max(size - 1, 1) and problem.arms > 1
    for place in range(len(batch) if is_alone else 0):
        is_alone &= batch[place] == batch[0]
    if is_alone:
        tally.eligible[batch[0]] = False
    arm = next_arm(steps[0], state, problem, tally, rng, False)
    if is_alone:
        tally.eligible[batch[0]] = True
    return arm


def _if_labelled(at: At, tally: Tally, trials: int) -> Each:
    return trials * is_labelled(at, tally)


def _exceeds(at: At, held: Ints, fewest: int) -> Each:
    return held[at] > fewest


def even(
    steps: _MethodSteps,
    state: Any,
    problem: Problem,
    tally: Tally,
    rng: np.random.Generator,
    block: tuple[Ints, int, Ints],
) -> int:
    """No open arm gets another trial in a block before all have as many: a further block tells far more."""
    (choose, observe), batch, held = steps, block[0], np.asarray(block[2])
    fill(held, _if_labelled, (tally, len(batch) + 1 if tally.labelled[UNLABELLED] else 0))
    for arm in batch:
        held[arm] += arm >= 0  # a retired arm has no slot
    fewest, chosen = reduced(np.minimum, problem.arms, entry, (held,)), 0
    for is_eligible in (False, True):
        for arm in sifted(_exceeds, 0, problem.arms, (held, fewest)):
            if held[arm] > fewest:
                tally.eligible[arm], tally.tried[0] = is_eligible, min(tally.tried[0], arm)
                observe(state, problem, tally, arm)
        if not is_eligible:
            chosen = next_arm(choose, state, problem, tally, rng, False)
    return chosen
