"""Rounds, in which each arm that is still in question runs once, in a random order. docs/timing.md has the proofs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goodarm.core.answers import UNLABELLED, WAIT
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.designs.base import Design


def _once_each(
    steps: object, state: object, problem: Problem, tally: Tally, rng: object, block: tuple[Sequence[int], int, Ints]
) -> int:
    """Lay out a round. It leaves out the arms that have a label or that the leader has beaten, until all are so."""
    is_open = (np.asarray(tally.labels) == UNLABELLED) & (np.asarray(tally.beaten_by) != tally.leader[0])
    is_open[tally.leader[0]] |= problem.ranks
    is_over = is_open.sum() <= (problem.ranks or problem.control >= 0)
    arms, place = np.flatnonzero(is_open | is_over), len(block[0])
    return int(arms[place]) if place < len(arms) else WAIT


class Rounds(Design):
    """Under a threshold, a claim is about the conditions that the rounds met, taken together."""

    name, blocked = "rounds", True
    description = "rounds, each in a random order"
    layout = staticmethod(_once_each)
    scope = " over these rounds"
    without_evidence = "Rounds have a proof for a median or another quantile only."
    assumptions: tuple[str, ...] = (
        "The verdict is about the conditions that the rounds met. Those may have drifted in any way.",
    )

    def batch_size(self, arms: int) -> int:
        return max(arms, 2)  # no block of fewer can be asked for

    @staticmethod
    def stratum(index: int, batch: int) -> int:
        return batch

    def trial_fields(self, stratum: int, contents: Sequence[Any] | None = None) -> dict[str, Any]:
        return {"block": stratum + 1}


class PairedRounds(Rounds):
    """Two arms are compared within each round, and a claim is about the median of those comparisons."""

    cancels_levels = True
    scope = ", round by round"
    assumptions = (
        *Rounds.assumptions,
        "The median is that of two arms' ratio or difference within a round. It says what holds in most rounds.",
    )


class PooledRounds(Rounds):
    """Two arms' own quantiles are compared, over the rounds that held both."""

    cancels_levels = True
    assumptions = (*Rounds.assumptions, "The conditions did not depend on the results, and given them, nor did a run.")


def rounds_for(quantile: float, *, compares: bool) -> Rounds:
    """Return the rounds for a goal that `compares` arms or not."""
    return Rounds() if not compares else PairedRounds() if quantile == 0.5 else PooledRounds()
