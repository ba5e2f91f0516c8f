"""Asking for trials, and taking their results as they were typed."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from goodarm.outcomes.typed import CLOSINGS
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.study.log.events import Disposition
from goodarm.study.worklist import Worklist
from goodarm.views.news import IS_WITHHELD, NEEDS_NO_MORE, short_batch
from goodarm.web.documents import Ask, Id, Key, Strict
from goodarm.web.forms import CLOSING_WORDS, Said, change, changing, typed_result
from goodarm.wording import counted, plain, quote

_MOST_NAMES = 50


class _Ask(Ask):
    key: Key | None = None
    since: Id = 1


class _Typed(Strict):
    id: Id
    value: str


class _Tell(Strict):
    results: list[_Typed] = Field(min_length=1, fail_fast=True)


class _Record(Strict):
    arm: str
    value: str
    key: Key
    since: Id = 1
    item: str | None = None


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the routes that ask, tell and record."""
    routes, worklist = changing(desk), Worklist(study)
    closings = {word: disposition for disposition, word in CLOSING_WORDS.items()} | CLOSINGS
    if study.question.outcome.is_binary:
        del closings["failed"]

    def disposition(typed: _Typed) -> Disposition:
        return closings.get(typed.value.strip().lower()) or typed_result(
            study, typed.value, f"The result of trial {typed.id}"
        )

    @routes.post("/ask")
    def ask(body: _Ask) -> dict[str, Any]:
        ids, block = worklist.ask(wanted := body.n or desk.batch_size, body.key, body.since)
        which = f"trial {ids[0]}" if len(ids) == 1 else f"trials {ids[0]} to {ids[-1]}"
        if block is not None:
            which += f", as block {block}. Lay them out in this order, which is random"
        said = [f"Asked for {which}.", *short_batch(len(ids), wanted)]
        if study.done:
            result = study.result()
            said += [NEEDS_NO_MORE] * result.proven + [IS_WITHHELD] * bool(result.withheld)
        return {"said": said, "first": ids[0], "last": ids[-1]}

    @routes.post("/tell")
    def tell(body: _Tell) -> Said:
        def telling() -> list[str]:
            dispositions = [(typed.id, disposition(typed)) for typed in body.results]
            desk.tell(dispositions)
            return [_saved(dispositions)]

        return change(study, telling)

    @routes.get("/names")
    def names(having: str = "") -> list[str]:
        return worklist.names_with(having, _MOST_NAMES)

    @routes.post("/record")
    def record(body: _Record) -> Said:
        def recording() -> list[str]:
            value = typed_result(study, body.value, "The result")
            worklist.record(body.arm, value, body.item, body.key, body.since)
            return [
                f"Recorded {plain(value)} for {quote(body.arm)}{f' on item {quote(body.item)}' if body.item else ''}."
            ]

        return change(study, recording)

    return routes


def _saved(dispositions: list[tuple[int, Disposition]]) -> str:
    (id_, first), *others = dispositions
    if not others:
        what = f"trial {id_} as {CLOSING_WORDS[first]}" if isinstance(first, str) else f"{first:.15g} for trial {id_}"
        return f"Saved {what}."
    not_run = sum(given == "cancelled" for _, given in dispositions)
    way_back = f", {not_run:,} as not run. The History tab can undo that" * bool(not_run)
    return f"Saved {counted(len(dispositions), 'trial')}{way_back}."
