"""Whether a question can take the results and the arms of a log that was written under another."""

from collections.abc import Iterator, Sequence

import numpy as np

from goodarm.core.records import SD, Records
from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.outcomes.spreads import cannot_spread
from goodarm.question import Question
from goodarm.study.history import given_by, source_of
from goodarm.study.ledger import RECORDED
from goodarm.study.log.events import ArmAdded, Asked, Event, Recorded, Told
from goodarm.study.log.revisions import Revisions, revise, revisions_in, take_back
from goodarm.study.score import Score
from goodarm.wording import plain, quote


def check_fit(question: Question, first_arms: Sequence[str], events: Sequence[Event]) -> None:
    """Refuse the first result that counts and that the question cannot take, or a retirement that it cannot."""
    revisions = revisions_in(events)
    standing = (event for position, event in enumerate(events, 1) if position not in revisions.undone)
    names = [*first_arms, *(event.name for event in standing if isinstance(event, ArmAdded))]
    if question.control_name in revisions.retired:
        raise InputError(f"{quote(question.control_name)} is retired, and every comparison needs the control.")
    if revisions.retired and len(names) - len(revisions.retired) < question.goal.wanted + bool(question.control_name):
        raise InputError("Without the retired arms, too few are left for an answer.")
    for name in names[len(first_arms) :]:
        question.outcome.check_new_arm(names, name)
    metrics = [(None, question.outcome), *((guard.name, guard.outcome) for guard in question.guards)]
    for ids, results, source in _counting(events, revisions):
        for column, outcome in metrics:
            for row, fault in _faults(results, column, outcome):
                place = f"Result {ids[row]}, of {quote(names[results.arms[row]])}"
                raise InputError(f"{place}{f' from {quote(source)}' if source else ''}, {fault}.")


def _faults(results: Records, column: str | None, outcome: Outcome) -> Iterator[tuple[int, str]]:
    values = results.values if column is None else results.columns[column]
    sds = results.columns.get(SD, np.full(len(values), np.nan))
    for row in np.flatnonzero(~np.isnan(sds) & (outcome.is_binary or outcome.quantile is not None)).tolist():
        yield row, f"is a summary, which shows no {'passes and fails' if outcome.is_binary else outcome.statistic}"
    what = "is" if column is None else f"has a {quote(column)} that is"
    cannot = "no pass or fail" if outcome.is_binary else f"outside the range of {outcome.span}"
    for row in np.flatnonzero(~outcome.accepts(values)).tolist():
        yield row, f"{what} {plain(values[row])}, {cannot}"
    if outcome.is_bounded:
        for row in np.flatnonzero(cannot_spread(outcome, values, sds, results.times)).tolist():
            yield row, f"has a standard deviation of {plain(sds[row])}, too large for the range of {outcome.span}"


def _counting(events: Sequence[Event], revisions: Revisions) -> Iterator[tuple[Sequence[int], Records, str | None]]:
    """Yield the results that count, as they were corrected, with their ids and their file."""
    arms: list[int] = []
    told: dict[int, Score] = {}
    for position, event in enumerate(events, 1):
        if isinstance(event, Recorded):
            results, statuses, first = event.records(), np.full(event.size, RECORDED), len(arms) + 1
            revise(results, statuses, event.rows, first, revisions)
            if position in revisions.undone:
                take_back(statuses, first, revisions)
            kept = np.flatnonzero(statuses == RECORDED)
            yield (first + kept).tolist(), results.only(kept), source_of(event)
        elif isinstance(event, Told) and position not in revisions.undone:
            for id_, given in given_by(event).items():
                first_value, cells = (given.value, given.columns) if isinstance(given, Score) else (given, {})
                if not isinstance(value := revisions.corrections.get(id_, first_value), str):
                    told[id_] = Score(value, columns=revisions.columns.get(id_) or cells)
        if isinstance(event, Asked | Recorded):
            arms += list(event.arms)
    if ids := sorted(told):
        columns = {name: [told[id_].columns[name] for id_ in ids] for name in told[ids[0]].columns}
        yield ids, Records.of([arms[id_ - 1] for id_ in ids], [told[id_].value for id_ in ids], 1, 0, columns), None
