"""Finding a result, and correcting it."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response

from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.study.commands import Commands
from goodarm.study.queries import Queries, StudyRow
from goodarm.study.score import Closing, Given, Score, stamp, typed_result, worded
from goodarm.study.search import Field, ResultSearch
from goodarm.web.documents import Id, Strict
from goodarm.web.downloads import table_download
from goodarm.web.lists import PAGE_SIZE, Column, ListCell, ListQuery, arm_cell
from goodarm.web.sections.routes import PageRoutes, TypedColumns, in_words
from goodarm.wording import counted, plain, printable, quote

_Action = Literal["save", "failed", "cancelled", "drop", "restore"]
_Status = Literal["any", "counted", "failed", "cancelled", "dropped", "gone"]
_STATUSES = {"counted": ("told", "recorded"), "gone": ("replaced", "undone")}
_CLOSED = ("failed", "cancelled", "dropped", *_STATUSES["gone"])


class _ResultQuery(ListQuery):
    within: Field | Literal["any"] = "any"
    arm: str = ""
    status: _Status = "any"
    by: Field = "id"


class _Correction(Strict):
    id: Id
    seen: str  # a row's `stands`
    action: _Action = "save"
    value: str = ""
    columns: TypedColumns


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes that list and correct results."""
    question = queries.question
    fields = question.design.trial_fields(0)
    stratum = "Block" if "block" in fields else "Item" if "item_id" in fields else None
    columns = [Column("Id", "id"), Column("Arm", "arm", "arm"), Column("Result", "value", "value")]
    columns[2:2] = [Column(stratum, "stratum", "stratum")] if stratum else []
    columns += [Column(printable(name), None, "value") for name in question.columns]

    said: dict[str | float, str] = {status: _worded(Closing(status), question) for status in _CLOSED}
    said |= {value: question.outcome.worded(value) for value in (0.0, 1.0) if question.outcome.is_binary}

    @page.get("/results")
    def results(wanted: Annotated[_ResultQuery, Query()]) -> dict[str, Any]:
        statuses = None if wanted.status == "any" else _STATUSES.get(wanted.status, [wanted.status])
        order = wanted.by, wanted.reverse, wanted.closest
        ids = queries.search(ResultSearch(wanted.search, wanted.within, wanted.arm or None, statuses, *order, said))
        keys = ids[wanted.start_among(len(ids)) :][:PAGE_SIZE].tolist()
        rows = [_row(row, question, has_stratum=stratum is not None) for row in queries.rows(wanted.keep or keys)]
        return wanted.page(columns, rows, keys, len(ids)) | {"stratum": stratum}

    @page.get("/results.{kind}")
    def table(kind: Literal["xlsx", "csv"]) -> Response:
        return table_download(queries.export(), f"{queries.title}-results", kind)

    @page.change("/correct")
    def correct(body: _Correction) -> str:
        (before,) = queries.rows([body.id])
        now: Given = Closing("dropped" if body.action == "drop" else body.action)
        if before.is_count and body.action not in ("drop", "restore"):
            raise InputError(f"Result {body.id} has no single value to correct. {_note(before)}")
        if body.action == "save":
            now = typed_result(
                body.value, body.columns, question, f"The result of trial {body.id}", before.result, comma=True
            )
        elif body.action == "restore":
            now = queries.last_score(body.id)
        commands.amend(body.id, now, body.seen)
        return _confirmation(before, now, question)


def _worded(given: Given | None, question: Question) -> str:
    return "taken back" if given == "undone" else in_words(given, question)


def _row(row: StudyRow, question: Question, *, has_stratum: bool) -> dict[str, Any]:
    value, further = worded(row.held, plain, question)
    result, has_value = _worded(row.result, question), isinstance(row.result, Score)
    aside = "in place of a failure" if row.is_substituted else ""
    if row.sd is not None:
        aside = f"mean of {row.times:,}, sd {row.sd:.4g}"
    elif row.is_count:
        aside = f"{value}, " * (not has_value) + counted(row.times, "time")
    cells = [ListCell(str(row.id)), arm_cell(row.arm, row.config), ListCell(value if has_value else result, aside)]
    cells[2:2] = [ListCell(printable(str(row.block or "" if row.item is None else row.item)))] * has_stratum
    return {
        "key": row.id,
        "cells": cells + [ListCell(further[name] if has_value else "") for name in question.columns],
        "kind": "" if has_value else "void",
        "result": result,
        "stands": stamp(row.result),
        "actions": _actions(row),
        "note": _note(row),
    }


def _actions(row: StudyRow) -> list[str]:
    if row.result in (None, *_STATUSES["gone"]):
        return []
    actions = {
        "save": not row.is_count,
        "failed": row.is_trial and row.result != "failed",
        "cancelled": row.is_trial and row.result != "cancelled",
        "drop": isinstance(row.result, Score),
        "restore": row.result == "dropped",
    }
    return [action for action, is_open in actions.items() if is_open]


def _note(row: StudyRow) -> str:
    if row.is_count:
        what = "a file's row of counts" if row.sd is None else "a file's summary of many results"
        return f"It comes from {what}, which counts or is dropped as a whole. To change it, upload the right numbers."
    return "Correct mistakes only. Leaving a result out because of how it turned out misleads the verdict."


def _confirmation(before: StudyRow, now: Given, question: Question) -> str:
    result = f"{before.id}, of {quote(before.arm)},"
    if before.is_count:
        return f"The whole row that holds result {result} {'is dropped' if now == 'dropped' else 'counts again'}."
    was, new = _worded(before.result, question), _worded(now, question)
    return f"Result {result} is now {new}." + f" It was {was}." * (was != new)
