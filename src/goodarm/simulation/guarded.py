"""Whether an answer is wrong, where an arm must pass guards too."""

import numpy as np

from goodarm.core.answers import BAD, GOOD, NO_ARM
from goodarm.core.arrays import Flags, Floats
from goodarm.core.problem import CONTROL, Problem, to_core
from goodarm.core.standing import control_line
from goodarm.goals.labels import implied_label
from goodarm.simulation.record import regret
from goodarm.study.engine import Engine

_ROUNDING = 1e-12


def judged(engine: Engine, truths: Floats, status: int, slot: int) -> tuple[bool, float]:
    """Return whether an answer or a guess is wrong, and its regret. `truths` has a row for the goal and each guard."""
    problem, metrics = engine.problem, engine.metrics()
    means = [to_core(each.evidence.scale, row[problem.positions]) for each, row in zip(metrics, truths, strict=True)]
    labelling = list(zip(metrics, means, strict=True))[problem.ranks :]
    is_good, will_do = (
        np.logical_and.reduce([_passes(each.problem, own, eased=eased) for each, own in labelling])
        for eased in (False, True)
    )
    is_good[: engine.question.control_name is not None] = False
    # An arm that is not good is no better than any other.
    rivals = np.where(is_good | (np.arange(problem.arms) == slot), means[0], means[0].min())
    loss = regret(rivals, slot, problem.unit)
    if problem.ranks:
        if slot == NO_ARM:
            return bool(is_good.any()), loss
        falls_short = engine.question.goal.steps.is_wrong(rivals, problem, engine.evidence.proof, status, slot)
        return bool(falls_short or not will_do[slot]), loss
    tally = engine.evidence.proof._replace(labels=engine.labels)
    labels = np.array([implied_label(problem, tally, status, slot, arm) for arm in range(problem.arms)])
    return bool((((labels == GOOD) & ~will_do) | ((labels == BAD) & is_good)).any()), loss


def _passes(problem: Problem, means: Floats, *, eased: bool) -> Flags:
    """An arm exactly on a threshold may get either label, and one on a control's margin does not beat it."""
    margin = problem.threshold - problem.tolerance * eased
    if problem.control < 0:
        return means > margin + (-_ROUNDING if eased else _ROUNDING)
    ratio, offset = control_line(problem, margin)
    passes: Flags = means > ratio * means[CONTROL] + offset + _ROUNDING
    return passes
