"""A user's settings, checked against each other and translated for the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from goodarm import checks
from goodarm.core.problem import Ints, Problem, Scale, to_core
from goodarm.errors import InputError, quote
from goodarm.goals import Above, Below, Goal, NearBest, Threshold
from goodarm.methods.base import NEAR_BEST, THRESHOLD, Method
from goodarm.methods.registry import resolve
from goodarm.outcomes import Binary, Bounded, Normal, Outcome, plain
from goodarm.stopping.rule import Priors
from goodarm.stopping.table import Stopping, stopping_for


@dataclass(frozen=True)
class Question:
    """What is asked and how it is to be answered. It is plain data, so it can be stored or sent to a worker."""

    goal: Goal
    outcome: Outcome
    method: Method
    stopping: str
    delta: float
    budget: int | None
    max_arms: int
    priors: Priors = field(default_factory=Priors)

    @property
    def scale(self) -> Scale:
        """The map from the user's outcomes to the rules' outcomes."""
        return self.outcome.scale(self.goal.sign, self.goal.threshold if isinstance(self.goal, Threshold) else 0.0)

    @property
    def parts(self) -> Stopping:
        """The parts of the stopping rule."""
        return stopping_for(self.stopping, self.goal, self.outcome, by_bounds=self.method.stops_by_bounds)

    def problem(self, names: Sequence[str], order: Ints) -> Problem:
        """Return the question as the rules see it, where their arm i is `names[order[i]]`."""
        goal, scale = self.goal, self.scale
        sigmas = self.outcome.sigmas(names)[order] / abs(scale.unit)
        return Problem(
            arms=len(names),
            max_arms=self.max_arms,
            budget=self.budget or 0,
            delta=self.delta,
            threshold=to_core(scale, goal.threshold) if isinstance(goal, Threshold) else 0.0,
            tolerance=goal.tolerance / abs(scale.unit),
            origin=abs(scale.origin / scale.unit),
            unit=abs(scale.unit),
            near_best=isinstance(goal, NearBest),
            label_all=isinstance(goal, Threshold) and goal.label_all,
            bounded=not isinstance(self.outcome, Normal),
            spread_known=not np.isnan(sigmas[0]),
            heuristic=self.stopping == "heuristic",
            sigmas=sigmas,
            positions=order,
        )


def kind_of(goal: Goal) -> str:
    """Return the kind of goal, as methods name those that they fit."""
    return NEAR_BEST if isinstance(goal, NearBest) else THRESHOLD


def pose(
    names: Sequence[str],
    *,
    goal: object,
    outcome: object,
    method: object,
    stopping: str,
    confidence: float | None,
    delta: float | None,
    budget: int | None,
    max_arms: int | None = None,
) -> Question:
    """Check settings, alone and against each other."""
    if not isinstance(goal, Above | Below | NearBest):
        raise InputError(f"The goal is {quote(goal)}. Give Above(threshold), Below(threshold) or NearBest(tolerance).")
    if not isinstance(outcome, Binary | Bounded | Normal):
        raise InputError(f"The outcome is {quote(outcome)}. Give Binary(), Bounded(low, high) or Normal(sigma).")
    arms = checks.arm_count(len(names))
    question = Question(
        goal=goal,
        outcome=outcome,
        method=resolve(method, kind_of(goal)),
        stopping=stopping,
        delta=checks.risk(confidence, delta),
        budget=None if budget is None else checks.whole(budget, "The budget"),
        max_arms=arms if max_arms is None else checks.whole(max_arms, "max_arms", least=arms, most=checks.MOST_ARMS),
    )
    if isinstance(goal, NearBest) and outcome == Normal() and question.max_arms > arms:
        # An arm that is the best may later be outdone by an added one, so each of its bounds may come to matter.
        question = replace(question, priors=Priors(sides=2))
    stopping_for(stopping, goal, outcome)
    problem = question.problem(names, np.arange(arms))
    _check_range(goal, outcome, problem)
    name = quote(str(question.method))
    if problem.label_all and not question.method.labels_all:
        raise InputError(f'The method {name} cannot label every arm. Use "auto", or leave out label_all.')
    if question.method.needs_budget and budget is None:
        raise InputError(f'The method {name} plans for a fixed number of trials. Give a budget, or use "auto".')
    return question


def _check_range(goal: Goal, outcome: Outcome, problem: Problem) -> None:
    if isinstance(outcome, Normal):
        outcome.check(goal.tolerance, "The tolerance")
        if isinstance(goal, Threshold):
            outcome.check(goal.threshold, "The threshold")
        return
    span = f"the outcome's range of {plain(outcome.low)} to {plain(outcome.high)}"
    edge = 1e-12  # what rounding can leave of a threshold that is meant to be at the edge
    if isinstance(goal, NearBest):
        if problem.tolerance >= 1:
            raise InputError(f"The tolerance of {plain(goal.tolerance)} covers {span}. Give a smaller one.")
    elif not edge < problem.threshold < 1 - edge:
        raise InputError(f"The threshold of {plain(goal.threshold)} is not inside {span}. Give one strictly between.")
    elif problem.threshold - problem.tolerance <= edge:
        raise InputError(
            f"With a tolerance of {plain(goal.tolerance)}, every mean in {span} is good. Give a smaller one."
        )
