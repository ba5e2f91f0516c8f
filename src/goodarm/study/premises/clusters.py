"""A verdict as claims about means, for the check that it does not hang on how batches differ."""

import math
from dataclasses import replace

import numpy as np

from goodarm.core.answers import NONE, Answer
from goodarm.core.arrays import Ints
from goodarm.core.records import Records
from goodarm.goals.labels import Labelling
from goodarm.premises.clusters import Claims
from goodarm.premises.sample import Sample
from goodarm.question import Question


def claims_of(
    question: Question, sample: Sample, answer: Answer, suspects: Ints, control: int | None
) -> tuple[Sample, Claims] | None:
    """Return what a verdict says of one metric, with results whose means that is about. `suspects` are its arms."""
    goal, outcome, base = question.goal, question.outcome, None
    if outcome.sums_units:
        sample = sample.linearised(outcome.columns[0])
    if isinstance(goal, Labelling):
        base = None if goal.control_name is None else control
        slope, offset = goal.boundary(eased=answer.status != NONE)
        arms = suspects[suspects != control]
    elif answer.arms:
        base = min(answer.arms, key=lambda arm: goal.sign * _statistic(question, sample, arm))
        margin = goal.sign * goal.tolerance
        slope, offset = (1 + margin, 0.0) if goal.is_relative else (1.0, margin)
        arms = suspects[~np.isin(suspects, answer.arms)]
    else:
        return None
    if base is not None and not sample.counts[base]:
        return None
    if outcome.quantile is not None:  # an arm's quantile is beyond a cut if enough of its results are
        level = 0.0 if base is None else _statistic(question, sample, base)
        cuts = np.where(sample.arms == base, level, slope * level + offset)
        sample = replace(sample, values=(sample.values > cuts).astype(float))
        slope, offset = 1.0, (1 - outcome.quantile) * (base is None)
    rivals = 1 if answer.status == NONE else max(1, len(sample.names) - (base is not None))
    # The other half of δ is for batches that differ unnoticed.
    return sample, Claims(arms, base, slope, offset, question.delta / 2 / rivals)


def _statistic(question: Question, sample: Sample, arm: int) -> float:
    if not len(rows := np.flatnonzero(sample.arms == arm)):
        return math.nan
    if question.outcome.quantile is None:
        return float(np.average(sample.values[rows], weights=sample.times[rows]))
    return question.outcome.truth(Records(rows, sample.values[rows], sample.times[rows], rows))
