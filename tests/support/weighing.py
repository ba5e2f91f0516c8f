"""Feeds results to a stopping rule without a study."""

import numpy as np

from goodarm.core.problem import Problem
from goodarm.core.tally import add_result, count_trials, new_tally
from goodarm.evidence.rule import PRIORS


def problem_of(arms=1, *, sigmas=1.0, **settings):
    """Return a problem in the rules' own units. K is 10 whatever the number of arms, so a level must use `max_arms`."""
    defaults = {
        "max_arms": 10,
        "pairs": settings.get("max_arms", 10) - 1,
        "bounds": settings.get("max_arms", 10),
        "wanted": 1,
        "budget": 0,
        "most_trials": 0,
        "delta": 0.05,
        "threshold": 0.0,
        "tolerance": 0.0,
        "origin": 0.0,
        "heuristic": False,
        "unit": 1.0,
    }
    flags = {"ranks": False, "label_all": False, "bounded": False, "spread_known": True}
    fields = defaults | flags | settings
    return Problem(
        arms=arms,
        sigmas=np.ones(arms) * sigmas,
        positions=np.arange(arms),
        costs=np.ones(arms),
        tiers=np.zeros(arms),
        **fields,
    )


def tell(problem, tally, arm, value):
    count_trials(tally, arm, 1)
    add_result(problem, tally, arm, float(value), 1)


def tally_of(problem, *arms):
    """Return the tally of each arm's results."""
    tally = new_tally(problem.arms, PRIORS.points if problem.bounded else 0)
    for arm, values in enumerate(arms):
        for value in values:
            tell(problem, tally, arm, value)
    return tally


def labels_along(rule, problem, values):
    """Return the label that one arm earns after each result, from one state, so with its shortcuts in play."""
    state, tally, labels = rule.start(problem, PRIORS), tally_of(problem), []
    for value in values:
        tell(problem, tally, 0, value)
        rule.observe(state, 0, float(value), 1)
        labels.append(rule.test(state, problem, tally, 0))
    return labels


def beats(rule, problem, tally):
    """Say whether arm 0 passes a near-best rule against arm 1, from a fresh state."""
    return rule.test(rule.start(problem, PRIORS), problem, tally, 0, 1, problem.tolerance)
