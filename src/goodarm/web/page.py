"""What the page reads: its own files, the study as it stands, and downloads."""

import json
import threading
from collections.abc import Callable
from importlib.resources import files
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter, HTTPException, Response

from goodarm.errors import InputError, counted, printable, shorten
from goodarm.outcomes import Binary, Bounded, Outcome, plain
from goodarm.results import Result
from goodarm.study import Study, listing
from goodarm.study.sheets import sheet_of
from goodarm.tables.write import table_bytes
from goodarm.views.page import evidence_html, page_html, style_css, summary_html
from goodarm.web.forms import FATE_WORDS
from goodarm.web.latest import Latest

_MOST_PENDING = 400  # a 384-well plate is listed whole
_MOST_CLOSED = 100
_LONGEST_CELL = 200
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_DRAWING = threading.Lock()  # Matplotlib is not safe in threads


def router(study: Study) -> APIRouter:
    """Return the routes that change nothing."""
    routes = APIRouter()
    static = {file.name: file.read_text("utf-8") for file in (files("goodarm.web") / "static").iterdir()}
    static["report.css"] = style_css()
    overview = Latest(study, lambda: json.dumps(_overview(study)), "application/json")
    plots = Latest(study, lambda: _drawn(evidence_html, study), "text/html")

    @routes.get("/")
    def shell() -> Response:
        return static_file("index.html")

    @routes.get("/static/{name}")
    def static_file(name: str) -> Response:
        if name not in static:
            raise HTTPException(404)
        return Response(static[name], media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    @routes.get("/page/state")
    def state(seen: str = "") -> Response:
        return Response(status_code=204) if seen == _version(study) else overview.response()

    @routes.get("/page/evidence")
    def evidence() -> Response:
        return plots.response()

    @routes.get("/page/trial")
    def trial(id: int) -> dict[str, Any]:
        return _row(listing.by_id(study._journal, id))

    @routes.get("/page/report.html")
    def report() -> Response:
        return _download(_drawn(page_html, study).encode(), "report", "html")

    @routes.get("/page/sheet.{kind}")
    def sheet(kind: Literal["xlsx", "csv"]) -> Response:
        if not (ids := [trial.id for trial in study.pending()]):
            raise InputError("No trial is pending, so the sheet would be empty. Ask for a batch first.")
        return _table(sheet_of(study._journal, ids), f"trials-{ids[0]}-{ids[-1]}", kind)

    @routes.get("/page/results.{kind}")
    def results(kind: Literal["xlsx", "csv"]) -> Response:
        return _table(study.export(), "results", kind)

    return routes


def _version(study: Study) -> str:
    return f"{study._journal.header.mark}-{study._revision()}"


def _drawn(view: Callable[[Result], str], study: Study) -> str:
    with _DRAWING:
        return view(study.result())


def _table(table: pl.DataFrame, name: str, kind: str) -> Response:
    return _download(table_bytes(table, f".{kind}"), name, kind)


def _download(content: bytes, name: str, kind: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[kind])


def _overview(study: Study) -> dict[str, Any]:
    version, result = _version(study), study.result()
    pending = listing.oldest_pending(study._journal, _MOST_PENDING)
    outcome = result._question.outcome
    return {
        "study": study._journal.header.mark,
        "name": study._journal.log.name,
        "version": version,
        "summary": summary_html(result),
        "verdict": f"{result.verdict} {result.arm} {result.contradicted}",
        "binary": isinstance(outcome, Binary),
        "range": _hint(outcome),
        "signed": not isinstance(outcome, Binary | Bounded) or outcome.low < 0,
        "arms": [arm.arm for arm in result._ranked[:_MOST_PENDING]],
        "pending": [_row(listed) for listed in pending],
        "unlisted": max(0, result.pending - _MOST_PENDING),
        "closed": [_row(listed) for listed in listing.newest_closed(study._journal, _MOST_CLOSED)],
    }


def _hint(outcome: Outcome) -> str:
    if isinstance(outcome, Binary):
        return "1 or 0"
    return f"{plain(outcome.low)} to {plain(outcome.high)}" if isinstance(outcome, Bounded) else ""


def _row(listed: listing.Listed) -> dict[str, Any]:
    fate = listed.fate
    words = "pending" if fate is None else FATE_WORDS.get(fate, fate) if isinstance(fate, str) else plain(fate)
    columns = [f"{name}: {shorten(cell, _LONGEST_CELL)}" for name, cell in listed.columns.items()]
    return {
        "id": listed.id,
        "arm": printable(listed.arm),
        "columns": printable(" · ".join(columns)),
        "result": words if listed.times == 1 else f"{words} ({counted(listed.times, 'time')})",
    }
