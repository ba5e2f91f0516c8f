"""Results from a file: a preview of what it would do, and then just that."""

from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import Json

from goodarm.errors import ChoiceError, InputError
from goodarm.premises.counts import checked_split
from goodarm.study.commands import Commands
from goodarm.study.files.recording import recalled_reading
from goodarm.study.files.sheet_checks import is_sheet
from goodarm.study.files.submission import Preview, Submission
from goodarm.study.files.tool_logs import is_log_of_trials
from goodarm.study.queries import Queries
from goodarm.tables import Upload
from goodarm.tables.trace import ReadingTrace
from goodarm.web.documents import Key
from goodarm.web.preview.reading import Sent, UploadReading, Window
from goodarm.web.preview.view import view_of
from goodarm.web.questions import split_among
from goodarm.web.sections.routes import PageRoutes, in_words
from goodarm.wording import action, marked, printable, quote, setting

_MOST_REPLACED = 100
_MOST_ARMS = 1000
_MOST_BUTTONS = 12
_How = Annotated[Json[UploadReading], Query()]
_KINDS = {
    "Yes, its ids are this study's trials": {"holds": "trials"},
    "No, these are other results": {"holds": "others"},
}


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes that take a file."""

    @page.post("/upload/preview", dependencies=page.same_study)
    def preview(file: Sent, how: _How, window: Annotated[Window, Depends()]) -> dict[str, Any]:
        trace, error, effect, arms = ReadingTrace(), None, None, queries.names()
        try:
            if how.holds is None and not how.sheet and is_log_of_trials(queries.index, file, how.encoding):
                how.holds = "log"
            if how.holds is None:
                if (has_trials := is_sheet(queries.index, file, how.keywords())) is None:
                    raise ChoiceError(
                        "This file has ids like those of this study's trials. Is it a sheet of them?", _KINDS
                    )
                how.holds = "trials" if has_trials else "others"
            if how.holds == "others" and how.recalled is None:
                how = how.recalling(recalled_reading(queries.index, file, how.keywords()), file)
            checked_split(how.split, arms)
            found = _submission(file, how).preview(queries.index, trace)
            effect, trace.notes = _effect(found, queries), found.receipt.notes
        except InputError as refusal:
            error = _with_choices(refusal, arms) if how.holds == "log" else refusal
        question = queries.question
        takes = {
            "covariate": question.outcome.covariate,
            "blocks": question.design.blocked,
            "items": question.design.has_items,
            "costs": question.costs is not None,
            "range": question.outcome.is_bounded and not question.outcome.is_binary,
        }
        view = view_of([file], how, window, trace, error)
        view["offers"]["arms"] = arms[:_MOST_ARMS] if how.holds == "log" else []
        return view | {"effect": effect, "takes": takes, "split_among": split_among(arms)}

    @page.change("/upload")
    def upload(file: Sent, how: _How, seal: Key) -> str:
        return marked(commands.upload(_submission(file, how), how.split, seal))


def _with_choices(refusal: InputError, arms: list[str]) -> InputError:
    """Offer as buttons the mends that the refusal of a log names."""
    text, ways = marked(refusal), dict[str, dict[str, Any]]()
    if setting("arm") in text and len(arms) <= _MOST_BUTTONS:
        ways = {f"It is a log of {quote(arm)}": {"arm": arm} for arm in arms}
    elif action("record_file") in text:
        ways = {"Record it as results that nobody asked for": {"holds": "others"}}
    return ChoiceError(text, ways) if ways else refusal


def _submission(file: Upload, how: UploadReading) -> Submission:
    said = how.model_dump(include={"replace", "replaces", "update", "new"}, exclude_defaults=True)
    said |= {"arm": how.arm} if how.holds == "log" else {}
    return Submission(file, how.holds in ("trials", "log"), how.keywords() | said)


def _effect(found: Preview, queries: Queries) -> dict[str, Any]:
    replaced = queries.rows(found.replaced[:_MOST_REPLACED])
    counts = ("added", "closed", "known", "replaced", "noted", "empty")
    return {
        "seal": found.key,
        "counts": {key: getattr(found.receipt, key) for key in counts},
        "replaced": [[row.id, printable(row.arm), in_words(row.held, queries.question), row.times] for row in replaced],
    }
