"""A verdict on a file, which is not stored."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Json

from goodarm.analysis.tables import analysis, read_for
from goodarm.errors import InputError
from goodarm.tables.trace import Trace
from goodarm.views.page import page_html
from goodarm.web.documents import Strict
from goodarm.web.downloads import drawn
from goodarm.web.forms import split_among
from goodarm.web.preview.reading import Reading, Sent, Window
from goodarm.web.preview.view import view_of
from goodarm.web.preview.words import plainly
from goodarm.web.questions import Question
from goodarm.web.shells import shell


class _Look(Strict):
    """What `analyze` asks beyond the question."""

    final: bool = False
    generalize: bool | None = None
    max_arms: int | None = None


class _Asked(Strict):
    """The question, once it is complete. Only a request with a `look` gets a verdict."""

    question: Question | None = None
    look: _Look | None = None


def router() -> APIRouter:
    """Return the page, and the route that reads and weighs its file."""
    routes = APIRouter(include_in_schema=False)

    @routes.get("/file")
    def page() -> Response:
        return shell("file")

    @routes.post("/page/file")
    def read(
        file: Sent,
        how: Annotated[Json[Reading], Query()],
        asked: Annotated[Json[_Asked], Query()],
        window: Annotated[Window, Depends()],
    ) -> dict[str, Any]:
        trace, error, report = Trace(), None, None
        try:
            question = asked.question.keywords() if asked.question else {}
            columns = {**how.keywords(), "trace": trace}
            if question and asked.look:
                settings = {**question, **asked.look.model_dump(), "split": how.split}
                result = analysis(file, columns, stopping="auto", delta=None, **settings)
                report = drawn(partial(page_html, name=file.name, reword=plainly), result)
            else:
                read_for(question.get("goal"), question.get("outcome"), file, columns)
        except InputError as refusal:
            error = refusal
        takes = {"blocks": True, "items": True, "costs": True, "range": bool(asked.question and asked.question.bounded)}
        view = view_of(file, how, window, trace, error)
        return view | {"report": report, "takes": takes, "split_among": split_among(trace.arms)}

    return routes
