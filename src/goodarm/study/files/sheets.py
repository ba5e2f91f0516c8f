"""The round trip of a plate: a sheet of trials with an empty result column, and that sheet filled in."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm.designs import Items
from goodarm.errors import ChoiceError, InputError, nothing_recorded
from goodarm.outcomes.typed import CLOSINGS
from goodarm.settings import Reading
from goodarm.study import requests
from goodarm.study.files import sheet_checks
from goodarm.study.files.export import arm_columns, design_columns
from goodarm.study.files.receipt import Receipt
from goodarm.study.log.events import Disposition, Event, Told
from goodarm.study.log.journal import Journal, Write
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.state import StudyState
from goodarm.tables import Source, Table, load_table, read_values
from goodarm.tables.grid import listed
from goodarm.tables.sources import is_file
from goodarm.tables.trace import Trace
from goodarm.tables.write import with_columns_beside
from goodarm.wording import quote


def sheet_of(journal: Journal, ids: Sequence[int]) -> pl.DataFrame:
    """Return a row for each trial: its id, arm, block or item, the arm's own columns, an empty result and the study."""
    with journal.lock:
        state = journal.known()
        arms = np.array([state.ledger.arms[id_ - 1] for id_ in ids], np.int64)
        ours = pl.DataFrame({"id": pl.Series(ids, dtype=pl.Int64), "arm": pl.Series(state.names).gather(arms)})
        ours = ours.with_columns(result=pl.lit(None, pl.String), study=pl.lit(journal.settings.mark))
        ours = ours.with_columns(design_columns(state.question.design, [state.ledger.strata[id_ - 1] for id_ in ids]))
        table = with_columns_beside(ours, arm_columns(state.configs, arms))
    return table[["id", "arm", *table.columns[4:], "result", "study"]]


class _Row(NamedTuple):
    place: str
    at: int
    id: str | None
    arm: str | None
    item: str | None
    disposition: Disposition | None


def tell_sheet(
    journal: Journal,
    source: Source,
    value_column: str | None,
    loading: dict[str, Any],
    reading: dict[str, Any],
    write: Write | None = None,
    trace: Trace | None = None,
) -> Receipt:
    """Tell a sheet's filled rows as one batch, with any new notes. What was told before changes nothing."""
    outcome, words = journal.settings.question.outcome, list(CLOSINGS)
    trace = trace or Trace()
    with nothing_recorded():
        table = load_table(source, expect=("id",), summaries=False, trace=trace, **loading)
        id_column, result_column = _columns(table, value_column)
        trace.employ(trial=[id_column], result=[result_column])
        is_marked = sheet_checks.check_study(table, journal.settings.mark)
        if outcome.is_binary:
            sheet_checks.check_failed(table, result_column)
        values = read_values(table, [result_column], Reading(**reading), outcome=outcome, words=words)
    ids, names, items = table.frame[id_column].to_list(), _cells(table, "arm"), _cells(table, "item")
    given: list[Disposition | None] = [
        CLOSINGS[words[word]] if word >= 0 else None if math.isnan(number) else number
        for number, word in zip(values.numbers.tolist(), values.words.tolist(), strict=True)
    ]
    # A row without a result is checked too, if it is a trial's: it may show that the sheet is another study's.
    rows = [
        _Row(f"{table.place}, row {table.rows[at]}", at, ids[at], names[at], items[at], given[at])
        for at in range(len(ids))
        if given[at] is not None or (ids[at] or "").strip().isdecimal()
    ]
    ours = {*(table.find(name) for name in sheet_of(journal, []).columns), result_column}
    extra = [column for column in table.frame if column.name not in ours]
    filled, notes = sum(row.disposition is not None for row in rows), list[str]()
    trace.jobs = {column.name: "note" for column in extra} | trace.jobs
    trace.employ(**{name: [column] for name in ("arm", "item") if (column := table.find(name))})
    trace.sources, trace.rows, trace.numbers = [result_column], table.rows, values.numbers[:, None]
    trace.fates |= {"empty": table.rows, "used": table.rows[[row.at for row in rows if row.disposition is not None]]}

    def telling(state: StudyState) -> Told | None:
        found, events = {row: _ledger_row(state, row) for row in rows}, journal.history()[1]
        with nothing_recorded():
            if not is_marked and is_file(source) and table.find("arm") and table.find("result"):
                sheet_checks.check_unmarked(table, journal.settings.mark, events, found.values())
            empty = {row.at: at for row, at in found.items() if row.disposition is state.disposition_of(at) is None}
            issued = sheet_of(journal, [at + 1 for at in empty.values()])
            sheet_checks.check_beside(table, result_column, outcome, list(empty), issued, is_blank=not filled)
        tells = _standing_tells(events)
        outdated = _outdated(tells, state, found)
        notes.extend(_amended_since(sorted(found[row] + 1 for row in outdated)))
        told = _telling(state, found, outdated, _new_notes(tells, found, extra), table.place)
        news = set(told.ids if told else ())
        new = [row.at for row, at in found.items() if at + 1 in news and row.disposition is not None]
        trace.fates["new"] = table.rows[new]
        return told

    event = (write or journal.write)(telling) or Told((), ())
    closed = sum(isinstance(disposition, str) for disposition in event.dispositions)
    return Receipt(
        added=len(event.ids) - closed,
        closed=closed,
        known=filled - len(event.ids),
        empty=sum(id_ is not None for id_ in ids) - filled,
        noted=len({*(event.extra_ids or ())} - {*event.ids}),
        notes=[*table.notes, *values.notes, *notes],
    )


def _cells(table: Table, name: str) -> list[str | None]:
    column = table.find(name)
    return [None] * table.frame.height if column is None else table.frame[column].to_list()


def _columns(table: Table, value_column: str | None) -> tuple[str, str]:
    if (id_column := table.find("id")) is None:
        raise InputError(f'{table.place} has no column "id". Give a sheet from ask, or use record for other results.')
    result_column = table.find(value_column) if value_column else table.find("result") or table.find("value")
    if result_column is None:
        name = quote(value_column or "result")
        others = [column for column in table.headers if column not in (id_column, "arm", "study")]
        raise ChoiceError(
            f"{table.place} has no column {name}. Name the column of results with --value-column.",
            {f"{quote(name)} holds the results": {"value_column": name} for name in others[:8]},
        )
    return id_column, result_column


def _standing_tells(events: Sequence[Event]) -> list[Told]:
    undone = revisions_in(events).undone
    return [event for position, event in enumerate(events, 1) if isinstance(event, Told) and position not in undone]


def _outdated(tells: Sequence[Told], state: StudyState, found: dict[_Row, int]) -> set[_Row]:
    """Return the rows that still show what was first told, though that was amended since."""
    first = {id_: given for event in tells for id_, given in zip(event.ids, event.dispositions, strict=True)}
    return {
        row
        for row, at in found.items()
        if row.disposition is not None and at + 1 in first
        if requests.is_same(first[at + 1], row.disposition, rounded=True) and first[at + 1] != state.disposition_of(at)
    }


def _new_notes(tells: Sequence[Told], found: dict[_Row, int], extra: Sequence[pl.Series]) -> dict[str, dict[int, str]]:
    """Return the cells of the user's own columns that the study does not have yet, by column and id."""
    known = {
        (name, id_): cell
        for event in tells
        for name, cells in (event.extra or {}).items()
        for id_, cell in zip(event.extra_ids or event.ids, cells, strict=True)
        if cell
    }
    columns = {column.name: {at + 1: column[row.at] for row, at in found.items()} for column in extra}
    return {
        name: news
        for name, cells in columns.items()
        if (news := {id_: cell for id_, cell in cells.items() if cell and cell != known.get((name, id_))})
    }


def _amended_since(ids: Sequence[int]) -> list[str]:
    trials = f"{'trial' if len(ids) == 1 else 'trials'} {listed(ids)}"
    return [f"The study keeps its correction of {trials}, where this sheet has the earlier entry."] * bool(ids)


def _telling(
    state: StudyState, found: dict[_Row, int], outdated: set[_Row], notes: dict[str, dict[int, str]], place: str
) -> Told | None:
    news: dict[int, Disposition] = {}
    for row, at in found.items():
        if row.disposition is not None and row not in outdated:
            with nothing_recorded(f"{row.place}: "):
                requests.add_disposition(state, news, at, row.disposition, rounded=True)
    ids = sorted({id_ for cells in notes.values() for id_ in cells})
    extra = {name: [cells.get(id_) for id_ in ids] for name, cells in notes.items()}
    return Told(tuple(news), tuple(news.values()), extra or None, ids or None, place) if news or ids else None


def _ledger_row(state: StudyState, row: _Row) -> int:
    with nothing_recorded(f"{row.place}: "):
        try:
            id_ = float((row.id or "").replace(",", "."))
        except ValueError:
            raise InputError(f"The id is {quote(row.id or '')}. Put back the trial's id, or clear the row.") from None
        found = requests.row_of(state, id_)
        name = state.names[state.ledger.arms[found]]
        if row.arm is not None and not sheet_checks.may_be(row.arm, name, state.numbers):
            mend = "Put back the name; or if another arm was run, mark the trial cancelled and record that result."
            raise InputError(f"Trial {found + 1} is of {quote(name)}, not {quote(row.arm)}. {mend}")
        if row.item is not None and isinstance(design := state.question.design, Items):
            item = design.id_of(state.ledger.strata[found])
            if not sheet_checks.may_be(row.item, str(item), ()):
                raise InputError(
                    f"Trial {found + 1} is on the item {quote(item)}, not {quote(row.item)}. Put back the item; or "
                    "if another was run, mark the trial cancelled and record that result."
                )
    return found
