"""A verdict on a file, which is not stored."""

from collections import Counter
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Json

from goodarm.analysis.tables import analysis, read_for
from goodarm.errors import InputError
from goodarm.goals.guards import checked_guards
from goodarm.settings import LookSettings, Reading, declared
from goodarm.tables import Upload
from goodarm.tables.trace import ReadingTrace
from goodarm.views.page import page_html
from goodarm.web.documents import Strict
from goodarm.web.downloads import drawn
from goodarm.web.home.faults import part_of_question
from goodarm.web.preview.reading import ReadingForm, Several, Window
from goodarm.web.preview.view import view_of
from goodarm.web.questions import QuestionBody, split_among, with_fields
from goodarm.web.shells import shell
from goodarm.web.wording import PAGE
from goodarm.wording import counted, quote


class _Look(with_fields(*declared(LookSettings), "max_arms")):  # type: ignore[misc]
    """What `analyze` asks beyond the question."""


class _Asked(Strict):
    """The question, once it is complete. Only a request with a `look` gets a verdict."""

    question: QuestionBody | None = None
    look: _Look | None = None


def _check_names(files: list[Upload]) -> None:
    """A browser does not say which folder a file is from, and a file's name may be that of its arm."""
    for name, times in Counter(file.name for file in files).most_common(1):
        if times > 1:
            raise InputError(f"Two files are named {quote(name)}. Remove one, or rename it and add it again.")


def router() -> APIRouter:
    """Return the page, and the route that reads and weighs its files."""
    routes = APIRouter(include_in_schema=False)

    @routes.get("/file")
    def page() -> Response:
        return shell("file")

    @routes.post("/page/file")
    def read(
        files: Several,
        how: Annotated[Json[ReadingForm], Query()],
        asked: Annotated[Json[_Asked], Query()],
        window: Annotated[Window, Depends()],
    ) -> dict[str, Any]:
        trace, error, report = ReadingTrace(), None, None
        try:
            _check_names(files)
            question = asked.question.keywords() if asked.question else {}
            reading = Reading(**how.keywords())
            if question and asked.look:
                settings = {**question, **asked.look.model_dump(), "split": how.split}
                result = analysis(files, reading, trace=trace, stopping="auto", delta=None, **settings)
                title = files[0].name + f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1)
                report = drawn(partial(page_html, name=title), result.worded(PAGE))
            else:
                guards = checked_guards(question.get("guards"))
                read_for(question.get("goal"), question.get("outcome"), files, reading, trace, guards)
        except InputError as refusal:
            error = refusal
        takes = {"blocks": True, "items": True, "costs": True, "range": bool(asked.question and asked.question.bounded)}
        takes["covariate"] = bool(asked.question and asked.question.covariate)
        view = view_of(files, how, window, trace, error)
        beside = part_of_question(asked.question, trace.arms, error) if error and asked.question else None
        return view | {"report": report, "beside": beside, "takes": takes, "split_among": split_among(trace.arms)}

    return routes
