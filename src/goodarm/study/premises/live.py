"""The checks of a live study, on its ledger."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from goodarm.core.answers import BAD, UNDECIDED, Answer
from goodarm.designs import Items
from goodarm.outcomes import Normal, Outcome
from goodarm.premises.sample import Doubt, Sample
from goodarm.premises.spreads import is_confirmed
from goodarm.question import Question
from goodarm.study.engine import Engine
from goodarm.study.guarded import new_engine
from goodarm.study.ledger import DROPPED, FAILED, RECORDED, TOLD, Ledger
from goodarm.study.premises.review import Tallies, of_the_clusters, of_the_counts, of_the_order, of_the_outcome, worst
from goodarm.study.spending import Spending
from goodarm.wording import action, quote, setting

_MOST_FOLLOWED = 8  # arms whose results are followed over time
_DEARER = 1.1  # a measured price within this factor of another is no cause to start anew
_SAFETY = 2.5  # an answer that would hold at this many times the stated sigma does not wait for replicates
_OF_FAILURES = (
    f"Give those trials the results that they deserve, {action('amend')}. Or, if failing had nothing to do with the "
    f"result, say so {action('declare')}: {setting('blanks', 'skip')}."
)
_OF_BATCHES = (
    "An arm's results differ from batch to batch by more than chance, and the verdict hangs on that. In a new study, "
    f"record one result for each arm and batch, such as its mean, under {setting('pooled', True)}."
)


class Live(Protocol):
    """What the checks read of a study's state."""

    question: Question
    names: list[str]
    numbers: dict[str, int]
    retired: list[str]
    ledger: Ledger
    spending: Spending
    split: Mapping[str, float] | str | None
    skips_blanks: bool

    @property
    def engine(self) -> Engine: ...


def gravest_doubt(state: Live, answer: Answer) -> Doubt:
    """Check all that an answer rests on, or without one, all that any answer would."""
    question, ledger = state.question, state.ledger
    arms, statuses, values, times, batches = (
        np.array(column) for column in (ledger.arms, ledger.statuses, ledger.values, ledger.times, ledger.batch_of)
    )
    sds, columns = np.full(len(arms), math.nan), {name: np.array(cells) for name, cells in ledger.columns.items()}
    sds[list(ledger.sds)] = list(ledger.sds.values())
    rows = Sample(state.names, arms.astype(np.int64), values, times, sds, batches.astype(np.int64), columns)
    counts = (statuses == TOLD) | (statuses == RECORDED)
    if state.retired:
        counts &= ~np.isin(arms, [state.numbers.get(name, -1) for name in state.retired])
    for queue in ledger.queues.values():  # results that overtook a pending trial are no fair sample
        counts[list(queue)] = False
    sample = rows if counts.all() else rows.only(counts)
    if isinstance(question.design, Items):  # a verdict allows for failures there
        in_random_order = rows.only(counts & (statuses == TOLD))
        return worst([*of_the_order(question, in_random_order, answer), *_prices(state, answer)])
    blanks = np.zeros(len(state.names))
    if answer.status != UNDECIDED and not state.skips_blanks:
        blanks = rows.by_arm((statuses == FAILED) | (statuses == DROPPED))
        blanks[list(ledger.blanks)] += list(ledger.blanks.values())
    tallies = Tallies(rows.by_arm(counts & (statuses == RECORDED)), blanks, state.split, _OF_FAILURES)
    followed = _followed(state, sample, answer) if ledger.asked else sample
    steered, sizes = ledger.asked > 0, np.bincount(sample.batches, sample.times)
    groupings = [(sample.batches, _OF_BATCHES)] * bool(2 * np.count_nonzero(sizes) <= sizes.sum())
    return worst(
        [
            *of_the_outcome(question, sample, answer),
            *of_the_counts(question, sample, answer, tallies),
            *of_the_order(question, followed, answer, steered=steered),
            *of_the_clusters(question, sample, answer, groupings, steered=steered),
            *_prices(state, answer),
        ]
    )


def needs_replicates(state: Live, answer: Answer) -> bool:
    """Say whether an answer hangs on a stated sigma that too few replicates have tested."""
    question = state.question
    own, *others = (_cautious_outcome(metric, state.names) for metric in state.engine.metrics())
    guards = tuple(guard._replace(outcome=outcome) for guard, outcome in zip(question.guards, others, strict=True))
    if (wider := replace(question, outcome=own, guards=guards)) == question:
        return False
    cautious, ledger = new_engine(wider, state.names, 0), state.ledger
    rows = np.flatnonzero(np.isin(ledger.statuses, (TOLD, RECORDED))).tolist()
    return cautious.look(ledger.records(rows)).status != answer.status


def _cautious_outcome(engine: Engine, names: list[str]) -> Outcome:
    """Return the outcome, with a wider sigma if it states one that is still untested."""
    tally, problem, outcome = engine.evidence.proof, engine.problem, engine.question.outcome
    if problem.bounded or not problem.spread_known or problem.blocked or tally.residuals[1] > 100:
        return outcome
    if is_confirmed(float((tally.squares / problem.sigmas**2).sum()), tally.residuals[1]):
        return outcome
    return Normal((_SAFETY * outcome.sigmas(names)).tolist())


def _followed(state: Live, sample: Sample, answer: Answer) -> Sample:
    """Return the results of the arms that were tried most.

    A method keeps arms that begin well and drops them when they do badly, which in many arms would pass for a decline.
    """
    if len(sample.names) <= _MOST_FOLLOWED:
        return sample
    is_followed = np.zeros(len(sample.names), bool)
    is_followed[[*np.argsort(-sample.counts, kind="stable")[:_MOST_FOLLOWED], *answer.arms]] = True
    if (control := state.question.control_name) is not None:
        is_followed[state.numbers[control]] = True
    return sample.only(is_followed[sample.arms])


def _prices(state: Live, answer: Answer) -> list[Doubt]:
    """Check that the cheapest arm by the stated costs is also the cheapest by those that its trials reported."""
    if not (state.question.goal.cheapest and answer.arms and state.spending.paid):
        return []
    found, engine = answer.arms[0], state.engine
    prices, errors = state.spending.measured()
    slots = np.array(engine.slots[: len(prices)])
    is_open = (slots >= 0) & (engine.labels[slots] != BAD)
    if (control := state.question.control_name) is not None:
        is_open[state.numbers[control]] = False
    savings = np.where(is_open, prices[found] / _DEARER - prices - 3 * np.hypot(errors, errors[found]), 0.0)
    if savings[other := int(savings.argmax())] <= 0:
        return []
    cause = (
        f"A trial of {quote(state.names[found])} really cost {prices[found]:.3g}, and one of "
        f"{quote(state.names[other])} {prices[other]:.3g}, so the stated costs do not show which is the cheapest."
    )
    return [Doubt(0.0, f"{cause} Start a new study with the real costs.")]
