"""What a simulation found."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goodarm.core.problem import UNDECIDED, Ints
from goodarm.goals import NearBest
from goodarm.question import Question
from goodarm.simulation.loop import Record


class Simulation:
    """The runs of one method on one instance.

    Attributes:
        method: The method's name, with `auto` resolved.
        runs: The number of runs.
        budget: The most trials that a run could take.
        trials: How many trials each run took.
        error_rate: The share of all runs that ended on a wrong verdict. Without a stopping rule, the share whose
            recommendation at the budget is wrong.
        unfinished: How many runs reached the budget with no verdict.
        simple_regret: For `NearBest`, the mean distance of the last answer from the best arm. Else None.
    """

    def __init__(self, question: Question, records: Sequence[Record]) -> None:
        trials, verdicts, wrong, regrets = (np.concatenate(column) for column in list(zip(*records, strict=True))[:4])
        finished = verdicts != UNDECIDED
        self.method = str(question.method)
        self.runs = len(trials)
        self.budget = question.budget
        self.trials: Ints = trials
        self.error_rate = float((wrong if question.stopping == "none" else wrong * finished).mean())
        self.unfinished = int((~finished).sum())
        self.simple_regret = float(regrets.mean()) if isinstance(question.goal, NearBest) else None

    def to_dict(self) -> dict[str, Any]:
        """Return this simulation's part of the command line's JSON document."""
        quantiles = np.quantile(self.trials, [0.5, 0.25, 0.75, 0.95]).tolist()
        return {
            "method": self.method,
            "runs": self.runs,
            "trials": {
                "mean": float(self.trials.mean()),
                "sd": float(self.trials.std(ddof=1)) if self.runs > 1 else None,
                **dict(zip(("median", "q25", "q75", "q95"), quantiles, strict=True)),
            },
            "error_rate": self.error_rate,
            "unfinished": self.unfinished,
            "simple_regret": self.simple_regret,
            "budget": self.budget,
        }

    def __repr__(self) -> str:
        from goodarm.views.text import simulation_table

        return simulation_table([self])
