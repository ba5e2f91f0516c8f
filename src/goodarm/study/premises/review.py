"""Which checks a question's proof calls for, and how a table is judged by them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM, NONE, UNDECIDED, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.goals.base import ONE_ARM
from goodarm.premises.clusters import chance_of_clusters
from goodarm.premises.counts import uneven_blanks, uneven_split
from goodarm.premises.sample import Doubt, Sample
from goodarm.question import Question
from goodarm.study.premises.clusters import claims_of
from goodarm.wording import marked, quote, setting

CLEAR = 0.006  # the chance below which a check that is made once withholds a verdict


class Tallies(NamedTuple):
    """Each arm's trials that goodarm did not choose, and those without a result, with what is said of both."""

    unasked: Floats
    blanks: Floats | Ints
    split: Mapping[str, float] | str | None
    of_blanks: str  # the mend


def worst(doubts: Sequence[Doubt]) -> Doubt:
    """Return the gravest doubt. Of those that are beyond question, the first is the root of the others."""
    return min(doubts, key=lambda doubt: max(doubt.chance, 1e-7), default=Doubt(1.0, ""))


def of_the_outcome(question: Question, sample: Sample, answer: Answer) -> list[Doubt]:
    """Check what the evidence supposes of the noise."""
    return _of_each_metric(question, sample, answer, lambda own, *data: own.evidence.noise_doubts(own.metric, *data))


def _of_each_metric(
    question: Question, sample: Sample, answer: Answer, check: Callable[[Question, Sample, Ints], list[Doubt]]
) -> list[Doubt]:
    """Run a check on the goal's results and on each guard's. More checks must not withhold more sound verdicts."""
    if not len(sample.arms):
        return []
    (own, *others), suspects = question.metrics, _rested_on(question, sample, answer)
    doubts = check(own, sample, suspects)
    for guard, other in zip(question.guards, others, strict=True):
        found = check(other, replace(sample, values=sample.columns[guard.name], columns={}), suspects)
        doubts += [Doubt(chance, f"On the guard {quote(guard.name)}: {marked(text)}") for chance, text in found]
    return [Doubt(chance * (1 + len(others)), text) for chance, text in doubts]


def of_the_order(
    question: Question, sample: Sample, answer: Answer, column: str | None = None, *, steered: bool = False
) -> list[Doubt]:
    """Check that batches are alike and that nothing drifts, as far as the design does not allow for it."""
    how = f"{setting('blocks', True)}, in a new study" if column is None else setting("block_column", column)
    mend = f"Take each plate, day or batch as a block: give {how}."
    return _of_each_metric(
        question, sample, answer, lambda own, *data: own.evidence.order_doubts(own.metric, *data, mend, steered=steered)
    )


def of_the_clusters(
    question: Question,
    sample: Sample,
    answer: Answer,
    groupings: Sequence[tuple[Ints, str]],
    *,
    steered: bool = False,
) -> list[Doubt]:
    """Check that a verdict does not hang on how some batches differ. Each grouping has its text, and gets one doubt."""
    doubts = [Doubt(1.0, text) for _, text in groupings]
    if answer.status == UNDECIDED or not (question.design.is_independent and groupings and len(sample.arms)):
        return doubts
    suspects, metrics = _rested_on(question, sample, answer), question.metrics
    control = None if question.control_name is None else sample.names.index(question.control_name)
    for name, metric in zip((None, *(guard.name for guard in question.guards)), metrics, strict=True):
        own = sample if name is None else replace(sample, values=sample.columns[name], columns={})
        if (claimed := claims_of(metric, own, answer, suspects, control)) is None:
            continue
        for at, (batches, text) in enumerate(groupings):
            chance = len(metrics) * chance_of_clusters(claimed[0], batches, claimed[1], steered=steered)
            if chance < doubts[at].chance:
                doubts[at] = Doubt(chance, text if name is None else f"On the guard {quote(name)}: {text}")
    return doubts


def of_the_counts(question: Question, sample: Sample, answer: Answer, tallies: Tallies) -> list[Doubt]:
    """Check that no arm has lost more trials than another."""
    doubts, arms = [], _rested_on(question, sample, answer)
    if question.goal.claims != ONE_ARM or question.control_name is not None or tallies.split is not None:
        doubts += uneven_split(sample.names, tallies.unasked, tallies.split)
    doubts += uneven_blanks(sample.names, sample.counts, tallies.blanks, arms, tallies.of_blanks)
    return doubts + _fails_as_blanks(question, sample, answer, tallies)


def _fails_as_blanks(question: Question, sample: Sample, answer: Answer, tallies: Tallies) -> list[Doubt]:
    """Notice passes with nothing but blanks beside them, where the verdict would fall if those are the fails."""
    goal = question.goal
    if not (question.outcome.is_binary and answer.status != UNDECIDED and goal.centre and sample.values.all()):
        return []
    arms = list(answer.arms) or slice(None)
    passes, blanks = sample.counts[arms], tallies.blanks[arms]
    cause = f"No result is 0, and {tallies.blanks.sum():,.0f} trials have none. One that did not pass has the result 0."
    return [Doubt(0.0, f"{cause} {tallies.of_blanks}")] if (passes < goal.centre * (passes + blanks)).any() else []


def _rested_on(question: Question, sample: Sample, answer: Answer) -> Ints:
    """Return the arms that an answer speaks of, led by any that the others are compared with."""
    goal = question.goal
    control = NO_ARM if question.control_name is None else sample.names.index(question.control_name)
    first = np.array([arm for arm in dict.fromkeys([control, *answer.arms]) if arm != NO_ARM], np.int64)
    if answer.status in (UNDECIDED, NONE) or goal.ranks or goal.label_all or goal.cheapest:
        arms = np.argsort(-sample.counts, kind="stable")
        return np.concatenate((first, arms[~np.isin(arms, first)]))
    return first
