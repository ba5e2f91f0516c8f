"""What runs leave behind, and how their answers are scored. The compiled loop and the plain runner share it."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.scans import place_of_largest


class RunResults(NamedTuple):
    """What a chunk of runs leaves behind: an entry for each run, then sums over runs for each checkpoint."""

    trials: Ints
    rounds: Ints  # the batches or blocks, if there are any
    statuses: Ints
    wrong: Ints  # the verdict, or else the last recommendation
    regrets: Floats
    costs: Floats
    wrong_at: Ints
    regret_at: Floats
    squared_regret_at: Floats


def new_run_results(runs: int, checkpoints: int) -> RunResults:
    """Allocate an empty record."""
    own = (np.zeros(runs, kind) for kind in (np.int64, np.int64, np.int64, np.int64, float, float))
    return RunResults._make((*own, *(np.zeros(checkpoints, kind) for kind in (np.int64, float, float))))


def regret(means: Floats, arm: int, unit: float) -> float:
    """Return how far an arm is from the best, in the user's units. NO_ARM has no regret."""
    return float((means[place_of_largest(means)] - means[arm]) * unit) if arm >= 0 else math.nan


def score_checkpoints(record: RunResults, checkpoints: Ints, place: Ints, until: int, wrong: bool, loss: float) -> None:
    """Let an answer stand at the checkpoints from `place[0]` up to that many trials, and move `place` past them."""
    while place[0] < len(checkpoints) and checkpoints[place[0]] <= until:
        record.wrong_at[place[0]] += wrong
        record.regret_at[place[0]] += loss
        record.squared_regret_at[place[0]] += loss * loss
        place[0] += 1


def score_run(
    record: RunResults, run: int, took: tuple[int, int, float], status: int, wrong: bool, loss: float
) -> None:
    """Note how a run ended, and what it `took` in trials, rounds and cost."""
    record.trials[run], record.rounds[run], record.costs[run] = took
    record.statuses[run], record.wrong[run], record.regrets[run] = status, wrong, loss
