"""The round trip of a plate: a sheet of trials with an empty result column, and that sheet filled in."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm.designs import Items
from goodarm.errors import ChoiceError, InputError, nothing_recorded
from goodarm.outcomes.typed import CLOSINGS
from goodarm.question import Question
from goodarm.settings import CellReading, Reading, declared
from goodarm.study import requests
from goodarm.study.files import sheet_checks
from goodarm.study.files.export import arm_columns, design_columns
from goodarm.study.files.receipt import Receipt
from goodarm.study.history import given_by
from goodarm.study.index import LogIndex
from goodarm.study.log.events import Told
from goodarm.study.log.journal import Write
from goodarm.study.log.state import StudyState
from goodarm.study.score import Closing, Given, Score, is_same
from goodarm.tables import Source, Table, read_values
from goodarm.tables.further import further_numbers, heading_of
from goodarm.tables.grid import listed
from goodarm.tables.shapes import check_one_job
from goodarm.tables.sources import is_file
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.values import Values
from goodarm.tables.write import check_new_table, with_columns_beside, write_new, write_table
from goodarm.wording import action, quote, term

_RECORD = f"mark the trial as {term('cancelled')} and record that result."


def sheet_of(state: StudyState, mark: str, ids: Sequence[int]) -> pl.DataFrame:
    """Return a row for each trial: its id, arm, block or item, the arm's own columns, an empty result and the study."""
    arms = np.array([state.ledger.arms[id_ - 1] for id_ in ids], np.int64)
    empty = ["result", *map(heading_of, state.question.columns)]
    ours = pl.DataFrame({"id": pl.Series(ids, dtype=pl.Int64), "arm": pl.Series(state.names).gather(arms)})
    ours = ours.with_columns(*(pl.lit(None, pl.String).alias(name) for name in empty), study=pl.lit(mark))
    ours = ours.with_columns(design_columns(state.question.design, [state.ledger.strata[id_ - 1] for id_ in ids]))
    table = with_columns_beside(ours, arm_columns(state.configs, arms))
    return table[["id", "arm", *table.columns[3 + len(empty) :], *empty, "study"]]


def write_sheet(index: LogIndex, ids: Sequence[int], path: str | os.PathLike[str]) -> None:
    """Write these trials to a new file. JSON Lines are for programs, so ids and configs keep their types there."""
    with index.reading() as state:
        sheet, design = sheet_of(state, index.journal.settings.mark, ids), state.question.design
        fields = [(state.configs[state.ledger.arms[id_ - 1]], state.ledger.strata[id_ - 1]) for id_ in ids]
    if Path(path).suffix.lower() not in (".jsonl", ".ndjson"):
        write_table(sheet, path)
        return
    lines, own = [], {"id", "arm", "item", "block", "result", "study"}
    for row, (config, stratum) in zip(sheet.iter_rows(named=True), fields, strict=True):
        config = config if isinstance(config, Mapping) else {"config": config}
        row |= {key: value for key, value in config.items() if row.get(key) is not None and key not in own}
        row |= {"item": design.id_of(stratum)} if isinstance(design, Items) else {}
        lines.append(json.dumps(row, separators=(",", ":")) + "\n")
    check_new_table(path)
    write_new(path, "".join(lines).encode())


class _SheetRow(NamedTuple):
    place: str
    at: int
    id: str | None
    arm: str | None
    item: str | None
    given: Given | None


def tell_sheet(
    index: LogIndex, source: Source, reading: Mapping[str, Any], write: Write, trace: ReadingTrace
) -> Receipt:
    """Hand a sheet's filled rows to `write` as one batch, with any new notes. What was told before changes nothing."""
    question, mark = index.journal.settings.question, index.journal.settings.mark
    table = sheet_checks.loaded(source, reading, trace)
    id_column, result_column = _columns(table, reading.get("value_column"))
    trace.employ(trial=[id_column], result=[result_column])
    is_marked = sheet_checks.check_study(table, index.journal.settings, id_column)
    further = {name: table.column(heading_of(name)) for name in question.columns}
    check_one_job(table, results := [result_column, *further.values()])
    values, given = _results(table, result_column, further, question, reading)
    ids, names, items = table.frame[id_column].to_list(), _cells(table, "arm"), _cells(table, "item")
    # A row without a result is checked too, if it is a trial's: it may show that the sheet is another study's.
    rows = [
        _SheetRow(table.at(at), at, ids[at], names[at], items[at], given[at])
        for at in range(len(ids))
        if given[at] is not None or (ids[at] or "").strip().isdecimal()
    ]
    with index.reading() as state:
        ours = {*(table.find(name) for name in sheet_of(state, mark, []).columns), result_column}
    extra = [column for column in table.frame if column.name not in ours]
    filled, notes = [row.at for row in rows if row.given is not None], list[str]()
    trace.jobs = {column.name: "note" for column in extra} | trace.jobs
    trace.employ(result=results, **{name: [column] for name in ("arm", "item") if (column := table.find(name))})
    trace.sources, trace.rows, trace.numbers = [result_column], table.rows, values.numbers[:, None]
    trace.fates |= {"empty": table.rows, "used": table.rows[filled]}

    def telling(state: StudyState) -> Told | None:
        found = {row: _ledger_row(state, row) for row in rows}
        with index.reading():
            events = index.since(min(found.values(), default=len(state.ledger)))
            if not is_marked and is_file(source) and table.find("arm") and table.find("result"):
                sheet_checks.check_unmarked(table, mark, events, found.values())
            empty = {row.at: at for row, at in found.items() if row.given is state.disposition_of(at) is None}
            issued = sheet_of(state, mark, [at + 1 for at in empty.values()])
            sheet_checks.check_beside(table, results, question.outcome, list(empty), issued, is_blank=not filled)
        tells = [event for event in events if isinstance(event, Told)]
        outdated, news = _outdated(tells, state, found), dict[int, Given]()
        notes.extend(_amended_since(sorted(found[row] + 1 for row in outdated)))
        for row, at in found.items():
            if row.given is not None and row not in outdated:
                with nothing_recorded(f"{row.place}: "):
                    requests.add_result(state, news, at, row.given, rounded=True)
        trace.fates["new"] = table.rows[[row.at for row, at in found.items() if at + 1 in news and row.given]]
        told, noted = requests.telling(news), _new_notes(tells, found, extra)
        told.file, told.extra_ids = table.place, sorted({id_ for cells in noted.values() for id_ in cells}) or None
        told.extra = {name: [cells.get(id_) for id_ in told.extra_ids or ()] for name, cells in noted.items()} or None
        return told if news or noted else None

    event = write(telling) or Told((), ())
    closed = sum(isinstance(disposition, str) for disposition in event.dispositions)
    return Receipt(
        added=len(event.ids) - closed,
        closed=closed,
        known=len(filled) - len(event.ids),
        empty=sum(id_ is not None for id_ in ids) - len(filled),
        noted=len({*(event.extra_ids or ())} - {*event.ids}),
        notes=[*table.notes, *values.notes, *notes],
    )


def _results(
    table: Table, column: str, further: Mapping[str, str], question: Question, reading: Mapping[str, Any]
) -> tuple[Values, list[Given | None]]:
    """Return a column's values, and what each row says became of its trial."""
    outcome, kinds = question.outcome, {guard.name: guard.outcome for guard in question.guards}
    if outcome.is_binary:
        sheet_checks.check_failed(table, column)
    words, how = list(CLOSINGS), Reading(**{key: reading[key] for key in reading.keys() & declared(CellReading)})
    values = read_values(table, [column], how, outcome=outcome, words=words)
    given: list[Given | None] = [
        Closing(CLOSINGS[words[word]]) if word >= 0 else None for word in values.words.tolist()
    ]
    rows = np.flatnonzero(~np.isnan(values.numbers))
    cells = [further_numbers(table, further[name], rows, how, words, kinds.get(name)).tolist() for name in further]
    for at, value, *numbers in zip(rows.tolist(), values.numbers[rows].tolist(), *cells, strict=True):
        given[at] = Score(value, columns=dict(zip(further, numbers, strict=True)))
    return values, given


def _cells(table: Table, name: str) -> list[str | None]:
    column = table.find(name)
    return [None] * table.frame.height if column is None else table.frame[column].to_list()


def _columns(table: Table, value_column: str | None) -> tuple[str, str]:
    # A batch API hands a request's id back as "custom_id", beside an id of its own.
    if (id_column := table.find("custom_id") or table.find("id")) is None:
        raise InputError(
            f'{table.place} has no column "id". Give a sheet of the study\'s trials, or record other results '
            f"{action('record_file')}."
        )
    result_column = table.find(value_column) if value_column else table.find("result") or table.find("value")
    if result_column is None:
        name = quote(value_column or "result")
        others = [column for column in table.headers if column not in (id_column, "arm", "study")]
        raise ChoiceError(
            f"{table.place} has no column {name}.",
            {f"{quote(name)} holds the results": {"value_column": name} for name in others[:8]},
        )
    return id_column, result_column


def _outdated(tells: Sequence[Told], state: StudyState, found: dict[_SheetRow, int]) -> set[_SheetRow]:
    """Return the rows that still show what was first told, though that was amended since."""
    first = {id_: given for event in tells for id_, given in given_by(event).items()}
    return {
        row
        for row, at in found.items()
        if row.given is not None and is_same(first.get(at + 1), row.given, rounded=True)
        if first[at + 1] != requests.result_of(state, at)
    }


def _new_notes(
    tells: Sequence[Told], found: dict[_SheetRow, int], extra: Sequence[pl.Series]
) -> dict[str, dict[int, str]]:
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


def _ledger_row(state: StudyState, row: _SheetRow) -> int:
    with nothing_recorded(f"{row.place}: "):
        try:
            id_ = float((row.id or "").replace(",", "."))
        except ValueError:
            raise InputError(f"The id is {quote(row.id or '')}. Put back the trial's id, or clear the row.") from None
        found = requests.row_of(state, id_)
        name = state.names[state.ledger.arms[found]]
        if row.arm is not None and not sheet_checks.may_be(row.arm, name, state.numbers):
            mend = f"Put back the name; or if another arm was run, {_RECORD}"
            raise InputError(f"Trial {found + 1} is of {quote(name)}, not {quote(row.arm)}. {mend}")
        if row.item is not None and isinstance(design := state.question.design, Items):
            item = design.id_of(state.ledger.strata[found])
            if not sheet_checks.may_be(row.item, str(item), ()):
                raise InputError(
                    f"Trial {found + 1} is on the item {quote(item)}, not {quote(row.item)}. Put back the item; or "
                    f"if another was run, {_RECORD}"
                )
    return found
