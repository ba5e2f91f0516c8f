"""Asking for trials, and taking their results as they were typed."""

from typing import Any, Literal

from fastapi import Response
from pydantic import Field

from goodarm.errors import InputError
from goodarm.study.commands import Commands
from goodarm.study.queries import Queries
from goodarm.study.score import Given, Score, shown, typed_result
from goodarm.views.news import IS_WITHHELD, NEEDS_NO_MORE, short_batch
from goodarm.web.documents import AskBody, Id, Key, Strict
from goodarm.web.downloads import table_download
from goodarm.web.sections.routes import PageRoutes, TypedColumns, in_words
from goodarm.web.wording import PAGE
from goodarm.wording import counted, quote

_MOST_NAMES = 50


class _Typed(Strict):
    value: str
    columns: TypedColumns


class _TypedTrial(_Typed):
    id: Id


class _TellForm(Strict):
    results: list[_TypedTrial] = Field(min_length=1, fail_fast=True)


class _RecordForm(_Typed):
    arm: str
    key: Key
    item: str | None = None


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes that ask, tell and record."""

    def read(typed: _Typed, what: str) -> Given:
        return typed_result(typed.value, typed.columns, queries.question, what, comma=True)

    @page.post("/ask", dependencies=page.same_study)
    def ask(body: AskBody) -> dict[str, Any]:
        trials = commands.ask(wanted := body.n or queries.batch_size(), key=body.key)
        first, last = trials[0].id, trials[-1].id
        which = f"trial {first}" if first == last else f"trials {first} to {last}"
        if queries.question.design.blocked:
            which += f", as block {trials[0].block}. Lay them out in this order, which is random"
        said = [f"Asked for {which}.", *short_batch(len(trials), wanted)]
        if queries.is_done():
            result = queries.shared_result()
            said += [NEEDS_NO_MORE] * result.proven + [IS_WITHHELD] * bool(result.withheld)
        return {"said": [*map(PAGE, said)], "first": first, "last": last}

    @page.get("/sheet.{kind}")
    def sheet(kind: Literal["xlsx", "csv"]) -> Response:
        if not (ids := queries.pending()):
            raise InputError("No trial is pending, so the sheet would be empty. Ask for a batch first.")
        return table_download(queries.sheet(ids), f"trials-{ids[0]}-{ids[-1]}", kind)

    @page.change("/tell")
    def tell(body: _TellForm) -> str:
        commands.tell(results := [(typed.id, read(typed, f"The result of trial {typed.id}")) for typed in body.results])
        if len(results) == 1:
            id_, words = results[0][0], shown(given := results[0][1], "{:.15g}".format)
            return f"Saved {words} for trial {id_}." if isinstance(given, Score) else f"Saved trial {id_} as {words}."
        not_run = sum(given == "cancelled" for _, given in results)
        way_back = f", {not_run:,} as not run. The History tab can undo that" * bool(not_run)
        return f"Saved {counted(len(results), 'trial')}{way_back}."

    @page.get("/names", dependencies=page.same_study)
    def names(having: str = "") -> list[str]:
        return [name for name in queries.names() if having.casefold() in name.casefold()][:_MOST_NAMES]

    @page.change("/record")
    def record(body: _RecordForm) -> str:
        commands.record(body.arm, [given := read(body, "The result")], [body.item] if body.item else (), body.key)
        return f"Recorded {in_words(given)} for {quote(body.arm)}{f' on item {quote(body.item)}' * bool(body.item)}."
