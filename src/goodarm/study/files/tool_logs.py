"""An evaluation tool's log as the results of a study's trials, matched by arm and item."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goodarm.designs import Items
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import CellReading, Reading, declared
from goodarm.study import requests
from goodarm.study.files.receipt import Receipt
from goodarm.study.index import LogIndex
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import Told
from goodarm.study.log.journal import Write
from goodarm.study.log.state import StudyState
from goodarm.study.score import Given, Score, checked_score, is_same
from goodarm.tables import Observations, Source, read_observations
from goodarm.tables.grid import listed, looks
from goodarm.tables.logs import Logs, recognised
from goodarm.tables.logs.promptfoo import PROMPTFOO
from goodarm.tables.sources import opened
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.where import conditions, kept_rows
from goodarm.wording import action, counted, quote, setting

_Cell = tuple[int, int]  # the numbers of an arm and an item
_Labels = tuple[tuple[str, str], ...]


def is_log_of_trials(index: LogIndex, file: Source, encoding: str | None) -> bool:
    """Say whether a file is a tool's log of items, and the study has asked for trials of items."""
    with index.reading() as state:
        if not isinstance(state.question.design, Items) or max(state.ledger.indices, default=-1) < 0:
            return False
    return (logs := recognised([opened(file, encoding)])) is not None and "item" in logs.table.headers


def tell_log(index: LogIndex, logs: Logs, keywords: Mapping[str, Any], write: Write, trace: ReadingTrace) -> Receipt:
    """Tell the pending trials that a log has a score for. Nothing else in it changes the study.

    So a row that nobody asked for waits for a later ask, an error leaves its trial pending, and a first result stands.
    """
    question, place = index.journal.settings.question, logs.table.place
    if not isinstance(design := question.design, Items) or "item" not in logs.table.headers:
        lacking = "it has" if isinstance(design, Items) else "this study has"
        raise InputError(
            f"{place} is from {logs.tool.name}. Its rows are matched to trials by their items, and {lacking} none. "
            f"Tell a sheet, or record it {action('record_file')}."
        )
    how = Reading(**{key: value for key, value in keywords.items() if key != "arm"})
    kept = np.flatnonzero(kept_rows(logs.table, conditions(logs.table, how.where))).tolist()
    try:
        seen = read_observations(logs, how, outcome=question.outcome, guards=question.guards, check=False, trace=trace)
    except ChoiceError as error:
        taken = {*declared(CellReading), "where"}
        ways = {words: way for words, way in error.choices.items() if way.keys() <= taken}
        raise ChoiceError(error.cause, ways) from None
    with index.reading() as state:
        arms = _arms(logs, kept, state, keywords.get("arm"))
    items = _items(logs, design)
    cells = {at: (arm, item) for at, arm in arms.items() if (item := items[at]) is not None}
    scores, notes, counts = _scores(logs, seen, cells), list[str](), dict[str, int]()
    strays = len(set(_strays(logs, kept, cells)))

    def telling(state: StudyState) -> Told | None:
        rows, ledger = state.ledger.held_items()[0].tolist(), state.ledger
        trials = {(ledger.arms[row], ledger.strata[row]): row for row in rows}
        if not (met := trials.keys() & set(cells.values())):
            raise InputError(
                f"{place} has none of the trials that this study has asked for. Run those, with their items' ids; or "
                f"record results that nobody asked for {action('record_file')}."
            )
        news, others = dict[int, Given](), list[int]()
        for cell in sorted(met & scores.keys(), key=trials.__getitem__):
            if ledger.statuses[row := trials[cell]] == PENDING:
                news[row + 1] = checked_score(scores[cell], question, f"{place}: the score of trial {row + 1}")
            elif not is_same(requests.result_of(state, row), scores[cell], rounded=True):
                others.append(row + 1)
        unscored = sorted(trials[cell] + 1 for cell in met - scores.keys() if ledger.statuses[trials[cell]] == PENDING)
        counts.update(known=len(met & scores.keys()) - len(news), empty=len(unscored))
        told_cells = {cell for cell in met if trials[cell] + 1 in news}
        trace.fates["new"] = logs.table.rows[[at for at, cell in cells.items() if cell in told_cells]]
        trace.fates["unasked"] = logs.table.rows[[at for at in kept if cells.get(at) not in met]]
        notes[:] = _notes(strays + len(set(cells.values()) - met), unscored, others)
        told = requests.telling(news)
        told.file = place
        return told if news else None

    event = write(telling)
    return Receipt(len(event.ids) if event else 0, counts["known"], counts["empty"], [*seen.notes, *notes])


def _arms(logs: Logs, kept: Sequence[int], state: StudyState, said: str | None) -> dict[int, int]:
    """Return the study's arm for each row that is of one. No two of the log's arms may be the same one."""
    frame = logs.table.frame
    names = [name for name in logs.tool.arms if name in frame.columns]
    rows = frame.select(names).rows()
    labels = {at: tuple((name, cell) for name, cell in zip(names, rows[at], strict=True) if cell) for at in kept}
    found: dict[_Labels, int] = {}
    for own in dict.fromkeys(labels.values()):
        fitting = _fitting(own, state) if said is None else [requests.arm_number(state, said)]
        if len(fitting) > 1:
            cause = f"{logs.table.place}: {_shown(own)} may be {listed([state.names[arm] for arm in fitting])}"
            raise InputError(f"{cause}. Say which arm it is with {setting('arm')}.")
        for other in (other for other, arm in found.items() if arm in fitting):
            cause = (
                f"{logs.table.place}: both {_shown(other)} and {_shown(own)} would be {quote(state.names[fitting[0]])}"
            )
            raise InputError(f"{cause}. Keep one with {setting('where')}.")
        if fitting:
            found[own] = fitting[0]
    if not found:
        cause = f"{logs.table.place} is of {listed([*dict.fromkeys(map(_name, labels.values()))])}"
        raise InputError(f"{cause}, and the study's arms are {listed(state.names)}. Say which with {setting('arm')}.")
    return {at: found[own] for at, own in labels.items() if own in found}


def _fitting(labels: _Labels, state: StudyState) -> list[int]:
    """Return the arms that these labels name, and those whose configs agree with them wherever both have a field."""
    fields = dict(labels)
    if "arm" in fields:
        return [arm for name, arm in state.numbers.items() if name == fields["arm"]]
    names = {*map(looks, fields.values()), looks(_name(labels))}

    def fits(name: str, config: object) -> bool:
        shared = fields.keys() & config.keys() if isinstance(config, Mapping) else set()
        return looks(name) in names or (bool(shared) and all(config[key] == fields[key] for key in shared))  # type: ignore[index]

    return [arm for name, arm in state.numbers.items() if fits(name, state.configs[arm])]


def _name(labels: _Labels) -> str:
    return dict(labels).get("arm") or " / ".join(cell for _, cell in labels)


def _shown(labels: _Labels) -> str:
    return quote(_name(labels))


def _items(logs: Logs, design: Items) -> list[int | None]:
    """Return the study's item for each row. promptfoo numbers a run's tests afresh, however few of them it ran."""
    frame = logs.table.frame
    column = "vars.item" if logs.tool is PROMPTFOO else "item"
    if column not in frame.columns:
        if design.ids is not None or frame["item"].n_unique() != design.count:
            raise InputError(
                f"{logs.table.place} does not say which of the study's items its tests are. Give each test its id, in "
                'a variable named "item".'
            )
        column = "item"
    return [None if id_ is None else design.number_of(id_) for id_ in frame[column]]


def _strays(logs: Logs, kept: Sequence[int], cells: Mapping[int, _Cell]) -> list[tuple[Any, ...]]:
    """Return the labels of the rows whose arm or item the study does not have."""
    frame = logs.table.frame
    rows = frame.select(name for name in (*logs.tool.arms, "item") if name in frame.columns).rows()
    return [rows[at] for at in kept if at not in cells]


def _scores(logs: Logs, seen: Observations, cells: Mapping[int, _Cell]) -> dict[_Cell, Score]:
    """Return each score, as the mean of any repeats that the log's own reducer has left."""
    repeats: dict[_Cell, list[int]] = {}
    for result, at in enumerate(np.searchsorted(logs.table.rows, seen.rows).tolist()):
        if at in cells:
            repeats.setdefault(cells[at], []).append(result)
    return {
        cell: Score(
            statistics.fmean(seen.values[own]),
            columns={name: statistics.fmean(column[own]) for name, column in seen.columns.items()},
        )
        for cell, own in repeats.items()
    }


def _notes(unasked: int, unscored: Sequence[int], others: Sequence[int]) -> list[str]:
    def trials(ids: Sequence[int]) -> str:
        return f"{'trial' if len(ids) == 1 else 'trials'} {listed(ids)}"

    again = "To use them, tell this log again after a later ask."
    return [
        *[f"Left out {counted(unasked, 'sample')} that nobody has asked for. {again}"] * bool(unasked),
        *[f"The log has no score for {trials(unscored)}, left pending to be run again."] * bool(unscored),
        *[f"The study keeps its first result of {trials(others)}, where this log has another."] * bool(others),
    ]
