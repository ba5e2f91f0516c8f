"""Finding a result, and correcting it."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.study.edits import Edits, stamp
from goodarm.study.listing import FIELDS, Entry, Field, Listing
from goodarm.study.log.events import Disposition
from goodarm.web.documents import Id, Strict
from goodarm.web.downloads import table_download
from goodarm.web.forms import CLOSING_WORDS, Said, change, changing, typed_result
from goodarm.web.lists import PAGE, Cell, Column, Wanted, arm_cell
from goodarm.wording import counted, plain, printable, quote

_Action = Literal["save", "failed", "cancelled", "drop", "restore"]
_Status = Literal["any", "counted", "failed", "cancelled", "dropped", "gone"]
_STATUSES = {"counted": ("told", "recorded"), "gone": ("replaced", "undone")}
_WORDS = CLOSING_WORDS | {"undone": "taken back"}


class _Wanted(Wanted):
    within: Field | Literal["any"] = "any"
    arm: str = ""
    status: _Status = "any"
    by: Field = "id"


class _Correction(Strict):
    id: Id
    seen: str  # a row's `stands`
    action: _Action = "save"
    value: str = ""


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the routes that list and correct results."""
    routes, changes, listing, edits = APIRouter(), changing(desk), Listing(study), Edits(study)
    design, outcome = study.question.design, study.question.outcome
    stratum = "Block" if design.blocked else "Item" if design.has_items else None
    columns = [Column("Id", "id"), Column("Arm", "arm", "arm"), Column("Result", "value", "value")]
    columns[2:2] = [Column(stratum, "stratum", "stratum")] if stratum else []

    @routes.get("/page/results")
    def results(wanted: Annotated[_Wanted, Query()]) -> dict[str, Any]:
        only: Any = {} if wanted.status == "any" else {"statuses": _STATUSES.get(wanted.status, [wanted.status])}
        fields = FIELDS if wanted.within == "any" else [wanted.within]
        ids = listing.results(
            wanted.search, fields=fields, arm=wanted.arm or None, by=wanted.by, reverse=wanted.reverse, **only
        )
        keys = ids[wanted.start_among(len(ids)) :][:PAGE].tolist()
        entries = listing.entries(wanted.keep or keys)
        own = listing.columns([entry.arm for entry in entries])
        rows = [_row(entry, cells, outcome) for entry, cells in zip(entries, own, strict=True)]
        return wanted.page(columns, rows, keys, len(ids)) | {"stratum": stratum}

    @routes.get("/page/results.{kind}")
    def table(kind: Literal["xlsx", "csv"]) -> Response:
        return table_download(study.export(), "results", kind)

    def corrected(body: _Correction, entry: Entry) -> Disposition | None:
        if entry.is_count and body.action not in ("drop", "restore"):
            raise InputError(f"Result {body.id} has no single value to correct. {_note(entry)}")
        if body.action == "save":
            return typed_result(study, body.value, f"The result of trial {body.id}")
        if body.action == "restore":
            return entry.value if entry.is_count else edits.last_value(body.id)
        return None if body.action == "drop" else body.action

    @changes.post("/correct")
    def correct(body: _Correction) -> Said:
        def correcting() -> list[str]:
            (before,) = listing.entries([body.id])
            now = corrected(body, before)
            edits.correct(body.id, body.seen, now)
            return [_confirmation(before, now, outcome)]

        return change(study, correcting)

    routes.include_router(changes)
    return routes


def _worded(disposition: Disposition | None, outcome: Outcome) -> str:
    if disposition is None or isinstance(disposition, str):
        return _WORDS.get(disposition or "", disposition or "pending")
    return ("pass" if disposition else "fail") if outcome.is_binary and disposition in (0, 1) else plain(disposition)


def _row(entry: Entry, columns: dict[str, str], outcome: Outcome) -> dict[str, Any]:
    result, has_value = _worded(entry.disposition, outcome), isinstance(entry.disposition, float)
    aside = "in place of a failure" if entry.is_substituted else ""
    if entry.sd is not None:
        aside = f"mean of {entry.times:,}, sd {entry.sd:.4g}"
    elif entry.is_count:
        aside = f"{_worded(entry.value, outcome)}, " * (not has_value) + counted(entry.times, "time")
    cells = [Cell(str(entry.id)), arm_cell(entry.arm, columns), Cell(result, aside)]
    cells[2:2] = [] if entry.stratum is None else [Cell(printable(str(entry.stratum)))]
    return {
        "key": entry.id,
        "cells": cells,
        "kind": "" if has_value else "void",
        "result": result,
        "stands": stamp(entry.disposition),
        "actions": _actions(entry),
        "note": _note(entry),
    }


def _actions(entry: Entry) -> list[str]:
    if entry.disposition in (None, *_STATUSES["gone"]):
        return []
    actions = {
        "save": not entry.is_count,
        "failed": entry.is_trial and entry.disposition != "failed",
        "cancelled": entry.is_trial and entry.disposition != "cancelled",
        "drop": isinstance(entry.disposition, float),
        "restore": entry.disposition == "dropped",
    }
    return [action for action, is_open in actions.items() if is_open]


def _note(entry: Entry) -> str:
    if entry.is_count:
        what = "a file's row of counts" if entry.sd is None else "a file's summary of many results"
        return f"It comes from {what}, which counts or is dropped as a whole. To change it, upload the right numbers."
    return "Correct mistakes only. Leaving a result out because of how it turned out misleads the verdict."


def _confirmation(before: Entry, now: Disposition | None, outcome: Outcome) -> str:
    result = f"{before.id}, of {quote(before.arm)},"
    if before.is_count:
        return f"The whole row that holds result {result} {'is dropped' if now is None else 'counts again'}."
    was, new = _worded(before.disposition, outcome), _worded("dropped" if now is None else now, outcome)
    return f"Result {result} is now {new}." + f" It was {was}." * (was != new)
