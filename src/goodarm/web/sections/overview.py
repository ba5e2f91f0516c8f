"""What the page reads: the study as it stands, and downloads."""

import json
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Response

from goodarm.errors import InputError
from goodarm.outcomes.typed import TRUTHS
from goodarm.results import Result
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.study.worklist import Worklist
from goodarm.views.page import page_html, summary_html
from goodarm.web.downloads import download, drawn, table_download
from goodarm.web.forms import CLOSING_WORDS, split_among
from goodarm.web.latest import Latest
from goodarm.web.rows import row_of
from goodarm.web.sections.declare import to_declare
from goodarm.web.wording import PAGE
from goodarm.wording import counted, printable

_MOST_PENDING = 400  # a 384-well plate is listed whole


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the routes that change nothing."""
    routes = APIRouter()
    overview = Latest(desk, lambda: json.dumps(_overview(study, desk)), "application/json")

    @routes.get("/page/state")
    def state(seen: str = "") -> Response:
        return Response(status_code=204) if seen == _version(desk, desk.revision()) else overview.response()

    @routes.get("/page/report.html")
    def report() -> Response:
        html = drawn(partial(page_html, name=desk.title), study.result().worded(PAGE))
        return download(html.encode(), "report", "html")

    @routes.get("/page/sheet.{kind}")
    def sheet(kind: Literal["xlsx", "csv"]) -> Response:
        if not (ids := [trial.id for trial in study.pending()]):
            raise InputError("No trial is pending, so the sheet would be empty. Ask for a batch first.")
        return table_download(desk.sheet(ids), f"trials-{ids[0]}-{ids[-1]}", kind)

    return routes


def _version(desk: Desk, revision: int) -> str:
    return f"{desk.mark}-{revision}"


def _overview(study: Study, desk: Desk) -> dict[str, Any]:
    revision, result = desk.revision(), study.result()
    pending, held_up = desk.oldest_pending(_MOST_PENDING), Worklist(study).held_up()
    outcome, good = result.question.outcome, sorted(result.good) if result.arm else []
    wanted, headline = to_declare(result), _headline(result)
    return {
        "study": desk.mark,
        "name": printable(desk.title),
        "revision": revision,
        "version": _version(desk, revision),
        "summary": summary_html(result.worded(PAGE), folded=True),
        "verdict": f"{headline['word']} {result.arm} {len(result.retired)} {good}",
        "headline": headline,
        "proven": result.proven,
        "withheld": result.withheld is not None,
        "to_declare": wanted,
        "split_among": split_among([arm.arm for arm in result.outlines]) if wanted == "split" else [],
        "stop": _when_to_stop(result),
        "binary": outcome.is_binary,
        "range": "1 or 0" if outcome.is_binary else outcome.span if outcome.is_bounded else "",
        "bounds": [outcome.low, outcome.high] if outcome.is_bounded else None,
        "words": [*CLOSING_WORDS.values(), *(TRUTHS if outcome.is_binary else ())],
        "block_size": desk.batch_size if result.question.design.blocked else None,
        "has_items": result.question.design.has_items,
        "signed": outcome.low < 0,
        "pending": [row_of(listed) | {"holds_up": held_up.get(listed.id, 0)} for listed in pending],
        "unlisted": max(0, result.pending - _MOST_PENDING),
    }


def _headline(result: Result) -> dict[str, str]:
    """Return the verdict in a word or two, and its arm if it is of one."""
    arm = printable(result.arm) if result.arm and len(result.good) == 1 else ""
    if result.withheld or result.contradicted:
        return {"tone": "doubtful", "word": "Withheld" if result.withheld else "In doubt", "arm": ""}
    if result.proven:
        return {"tone": result.verdict, "word": "Found" if result.arm else "None is good", "arm": arm}
    return {"tone": "undecided", "word": "Undecided" if result.verdict == "undecided" else "Not proven", "arm": arm}


def _when_to_stop(result: Result) -> str | None:
    """Say why the study has stopped and, after a proof, what becomes of pending trials."""
    if result.withheld:
        kept = " Still enter any result that you have." * bool(result.pending)
        return f"More trials like these will not help. The cause and the mend are above.{kept}"
    if result.verdict == "undecided":
        return None
    if not result.proven:
        return (
            "This study's rule of thumb is met. That is no proof: it can be wrong more often than the confidence says."
        )
    pending = (
        f" The {counted(result.pending, 'pending trial')} need not be run: mark what you skip as not run, "
        "and still enter any result that you have."
    )
    waiting = f" Until then it leaves out {counted(result.waiting, 'later result')}."
    return f"The answer is proven.{pending * bool(result.pending)}{waiting * bool(result.waiting)}"
