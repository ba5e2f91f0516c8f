"""How δ is spread over a goal and its guards. docs/guards.md has the proof."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.levels import good_share
from goodarm.goals.base import ONE_ARM
from goodarm.question import Question


def judges(question: Question, names: Sequence[str], order: Ints) -> list[list[Question]]:
    """Return for the goal and each guard the question that passes arms, then any other that fails them."""
    metrics, delta = question.metrics, question.delta
    share = delta / len(metrics)
    if question.goal.ranks or not all(_claims_stand_alone(each, names) for each in metrics):
        return [[_of_every_arm(each, share)] for each in metrics]
    problem = question.problem(names, order)
    if not (question.parts.rule.splits_levels and (for_good := good_share(problem))):
        return [[_of_every_arm(each, delta), _of_every_arm(each, share)] for each in metrics]
    # Only "none" rests on the failures, so each need hold only for one arm.
    fixed = delta * for_good * (1 - problem.reserve)
    passing = [metrics[0], *(_of_every_arm(each, fixed) for each in metrics[1:])]
    return [[first, replace(each, delta=share)] for first, each in zip(passing, metrics, strict=True)]


def _claims_stand_alone(question: Question, names: Sequence[str]) -> bool:
    """Say whether each arm's claim has a level of its own, and rests on no bound that other arms' claims share."""
    outcome = question.outcome
    if question.goal.claims == ONE_ARM:
        return not outcome.pooled
    return outcome.is_bounded or not np.isnan(outcome.sigmas(names)).any()


def _of_every_arm(question: Question, delta: float) -> Question:
    """Return the question at a δ that covers all its labels together."""
    if question.goal.ranks:
        return replace(question, delta=delta)
    goal = replace(question.goal, label_all=True, cheapest=False)  # type: ignore[type-var]
    return replace(question, goal=goal, delta=delta, priors=question.priors._replace(following=0.0))
