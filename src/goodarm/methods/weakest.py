"""Several metrics as one, for a method: each arm stands where its weakest unproven metric does. For steering only."""

from collections.abc import Sequence

import numpy as np

from goodarm.core.answers import GOOD
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.standing import shared_variance, target
from goodarm.core.tally import Tally

_ALL = slice(None)


def without_control(problem: Problem) -> Problem:
    """Return the problem that the method gets. It leaves labelled arms alone, and the control is not its concern."""
    if problem.control >= 0:
        problem = problem._replace(control=-1, relative=0, threshold=0.5 * problem.bounded, tolerance=0.0)
    return problem._replace(label_all=not problem.ranks)


def leads(problem: Problem, tally: Tally) -> tuple[Floats, Floats]:
    """Return how far each arm's mean lies on the good side of its line, and the spread of one result about that."""
    has_control = problem.control >= 0
    is_known = (tally.results > 0) & (not has_control or tally.results[CONTROL] > 0)
    lead = np.where(is_known, tally.means - target(problem, tally.means[CONTROL]), 0.0)
    variance = shared_variance(_ALL, problem, tally) + (not problem.spread_known) * lead * lead / (tally.results + 1)
    return lead, np.sqrt(variance * (1 + has_control))


def weakest(metrics: Sequence[tuple[Floats, Floats]], labels: Ints) -> Floats:
    """Return each arm's least lead in spreads, over the metrics that it has yet to pass. With none left, infinity."""
    margins = np.array([lead / spread for lead, spread in metrics])
    least: Floats = np.where(labels == GOOD, np.inf, margins).min(axis=0)
    return least
