"""What a simulation found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from goodarm.core.answers import UNDECIDED
from goodarm.core.arrays import Floats, Ints
from goodarm.question import Question
from goodarm.simulation.record import RunResults
from goodarm.simulation.task import Task
from goodarm.views.runs import Curve, simulation_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Z = 1.959964  # leaves 2.5% of a normal distribution on either side


def wilson(shares: Floats, runs: int) -> tuple[Floats, Floats]:
    """Return the 95% Wilson interval of each share of the runs."""
    pull = _Z * _Z / runs
    centre, radius = shares + pull / 2, np.sqrt(pull * shares * (1 - shares) + pull * pull / 4)
    return np.clip((centre - radius) / (1 + pull), 0, shares), np.clip((centre + radius) / (1 + pull), shares, 1)


def full_run(question: Question) -> int | None:
    """Return the trials of every arm on every item, if there are items."""
    return question.max_arms * question.design.most_trials or None


def _curve(checkpoints: Ints, records: Sequence[RunResults], runs: int, ranks: bool) -> Curve:
    error, regret, square = (np.sum(column, axis=0) / runs for column in list(zip(*records, strict=True))[6:])
    spread = np.sqrt(np.maximum(square - regret * regret, 0) / max(1, runs - 1))
    return Curve(checkpoints, error, *wilson(error, runs), *((regret, spread) if ranks else (None, None)))


def _distribution(values: Floats | Ints) -> dict[str, float | None]:
    quantiles = np.quantile(values, [0.5, 0.25, 0.75, 0.95]).tolist()
    return {
        "mean": float(values.mean()),
        "sd": float(values.std(ddof=1)) if len(values) > 1 else None,
        **dict(zip(("median", "q25", "q75", "q95"), quantiles, strict=True)),
    }


class Simulation:
    """The runs of one method on one instance.

    Attributes:
        method: The method's name, with `auto` resolved.
        runs: The number of runs.
        budget: The most trials that a run could take.
        trials: How many trials each run took.
        rounds: With `batch` or in blocks, how many of those each run took. Else None.
        full_run: With items, the trials of every arm on all of them. Else None.
        costs: What each run cost, if the arms have `costs`. Else None.
        error_rate: The share of all runs that ended on a wrong verdict. Without a stopping rule, the share whose
            recommendation at the budget is wrong.
        unfinished: How many runs reached the budget, `max_cost` or the last item with no verdict.
        simple_regret: For `NearBest` without `top`, the mean distance of the last answer from the best arm. Else None.
        curve: The error and simple regret at each checkpoint, or None without checkpoints.

    >>> import goodarm as ga
    >>> runs = ga.simulate(ga.Instance.normal([0.6, 0.4, 0.3]), goal=ga.Above(0.5), runs=20, seed=0)
    >>> runs.trials.shape, runs.error_rate
    ((20,), 0.0)
    """

    def __init__(self, task: Task, records: Sequence[RunResults]) -> None:
        question, checkpoints = task.question, task.checkpoints
        trials, rounds, statuses, wrong, regrets, costs = map(np.concatenate, list(zip(*records, strict=True))[:6])
        finished = statuses != UNDECIDED
        self.method: str = str(question.method)
        self.runs: int = len(trials)
        self.budget = question.budget
        self.trials: Ints = trials
        self.rounds: Ints | None = rounds if task.size > 1 else None
        self.full_run = full_run(question)
        self.costs: Floats | None = None if question.costs is None else costs
        self.error_rate = float((wrong if question.stopping == "none" else wrong * finished).mean())
        self.unfinished: int = int((~finished).sum())
        self._decided = finished
        ranks = question.goal.ranks and question.goal.wanted == 1
        self.simple_regret = float(regrets.mean()) if ranks else None
        self.curve: Curve | None = _curve(checkpoints, records, self.runs, ranks) if len(checkpoints) else None

    def to_dict(self) -> dict[str, Any]:
        """Return this simulation's part of the command line's JSON document."""
        return {
            "method": self.method,
            "runs": self.runs,
            "trials": _distribution(self.trials),
            "rounds": None if self.rounds is None else _distribution(self.rounds),
            "full_run": self.full_run,
            "cost": None if self.costs is None else _distribution(self.costs),
            "error_rate": self.error_rate,
            "unfinished": self.unfinished,
            "simple_regret": self.simple_regret,
            "budget": self.budget,
            "curve": self.curve and self.curve.to_dict(),
        }

    def plot(self, *, which: str | None = None) -> "Figure":
        """Draw the stopping times and, with checkpoints, the curves. `which` picks "times", "error" or "regret"."""
        from goodarm.views.plots.simulation import simulation_figure

        return simulation_figure(self, which)

    def __repr__(self) -> str:
        return simulation_table([self])
