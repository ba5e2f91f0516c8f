"""Results from a file: a preview of what it would do, and then just that."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Json

from goodarm.checks import MOST_ARMS
from goodarm.errors import ChoiceError, InputError
from goodarm.premises.counts import checked_split
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.study.intake import Intake, Plan, Preview
from goodarm.study.worklist import Worklist
from goodarm.tables import Upload
from goodarm.tables.trace import Trace
from goodarm.web.forms import Said, change, changing, split_among
from goodarm.web.preview.reading import Sent, UploadReading, Window
from goodarm.web.preview.view import view_of
from goodarm.wording import plain, printable

_How = Annotated[Json[UploadReading], Query()]
_KINDS = {
    "Yes, its ids are this study's trials": {"holds": "trials"},
    "No, these are other results": {"holds": "others"},
}


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the routes that take a file."""
    routes, intake = changing(desk), Intake(study)

    def names() -> list[str]:
        return Worklist(study).names_with("", MOST_ARMS)

    @routes.post("/upload/preview")
    def preview(file: Sent, how: _How, window: Annotated[Window, Depends()]) -> dict[str, Any]:
        trace, error, effect, arms = Trace(), None, None, names()
        try:
            if how.holds is None:
                how.holds = _kind(intake, file, how)
            if how.holds == "others" and how.recalled is None:
                how = how.recalling(intake.recalled(file, how.keywords()), file)
            checked_split(how.split, arms)
            found = intake.preview(_plan(file, how), trace)
            effect, trace.notes = _effect(found), found.receipt.notes
        except InputError as refusal:
            error = refusal
        question = study.question
        takes = {
            "blocks": question.design.blocked,
            "items": question.design.has_items,
            "costs": question.costs is not None,
            "range": question.outcome.is_bounded and not question.outcome.is_binary,
        }
        view = view_of(file, how, window, trace, error)
        return view | {"effect": effect, "takes": takes, "split_among": split_among(arms)}

    @routes.post("/upload")
    def upload(file: Sent, how: _How, seal: Annotated[str, Query(pattern=r"^[1-9]\d{0,14}-\w+$")]) -> Said:
        def storing() -> list[str]:
            checked_split(how.split, names())
            receipt = intake.store(_plan(file, how), seal)
            study.declare(split=how.split)
            return ["This file is saved."] if receipt is None else [str(receipt)]

        return change(study, storing)

    return routes


def _kind(intake: Intake, file: Upload, how: UploadReading) -> Any:
    if (is_sheet := intake.is_sheet(file, how.keywords())) is None:
        raise ChoiceError("This file has ids like those of this study's trials. Is it a sheet of them?", _KINDS)
    return "trials" if is_sheet else "others"


def _plan(file: Upload, how: UploadReading) -> Plan:
    if how.replace and how.new:
        raise InputError("A file either replaces earlier results or holds new ones. Remove one of the two choices.")
    return Plan(file, how.holds == "trials", how.keywords(), bool(how.replace), bool(how.new))


def _effect(found: Preview) -> dict[str, Any]:
    receipt = found.receipt
    return {
        "seal": found.seal,
        "counts": {key: getattr(receipt, key) for key in ("added", "closed", "known", "replaced", "noted", "empty")},
        "replaced": [[each.id, printable(each.arm), plain(each.value), each.times] for each in found.replaced],
    }
