"""Asking for trials, and taking their results as they were typed."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import Field

from goodarm.errors import InputError
from goodarm.outcomes.typed import CLOSINGS
from goodarm.study import requests
from goodarm.study.commands import Commands
from goodarm.study.log.events import Asked, spans_of
from goodarm.study.log.state import StudyState
from goodarm.study.queries import Queries
from goodarm.study.score import Given, Score, shown, typed_result
from goodarm.views.news import IS_WITHHELD, NEEDS_NO_MORE, short_batch
from goodarm.web.documents import AskBody, Id, Key, Strict
from goodarm.web.downloads import table_download
from goodarm.web.sections.routes import PageRoutes, TypedColumns, as_typed, in_words, trial_texts
from goodarm.web.wording import PAGE
from goodarm.wording import counted, printable, quote

_MOST_NAMES = 50
_MOST_PENDING = 400  # a 384-well plate is listed whole
_FEW = 4  # how many runs of ids, and how many arms that wait, are named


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
        key, wanted = _request(queries, body.key, typed := body.n or queries.batch_size())
        trials = commands.ask(wanted, key=key)
        first, last = trials[0].id, trials[-1].id
        which = f"trial {first}" if first == last else f"trials {first} to {last}"
        if queries.question.design.blocked:
            which += f", as block {trials[0].block}. Lay them out in this order, which is random"
        said = [f"Asked for {which}.", *short_batch(len(trials), wanted)]
        said += ["That is the batch whose answer was lost. For another, ask again."] * (wanted != typed)
        if queries.is_done():
            result = queries.shared_result()
            said += [NEEDS_NO_MORE] * result.proven + [IS_WITHHELD] * bool(result.withheld)
        return {"said": [*map(PAGE, said)], "first": first, "last": last}

    @page.get("/closed", dependencies=page.same_study)
    def closed(ids: Annotated[list[Id], Query(alias="id")]) -> dict[int, dict[str, Any]]:
        with queries.index.reading() as state:
            known = {id_: requests.result_of(state, id_ - 1) for id_ in ids if id_ <= len(state.ledger)}
            return {id_: as_typed(given, state.question) for id_, given in known.items() if given is not None}

    @page.get("/sheet.{kind}")
    def sheet(kind: Literal["xlsx", "csv"]) -> Response:
        if not (ids := queries.pending()):
            raise InputError("No trial is pending, so the sheet would be empty. Ask for a batch first.")
        return table_download(queries.sheet(ids), f"{queries.title}-trials-{ids[0]}-{ids[-1]}", kind)

    @page.change("/tell")
    def tell(body: _TellForm) -> str:
        commands.tell(results := [(typed.id, read(typed, f"The result of trial {typed.id}")) for typed in body.results])
        if len(results) == 1:
            id_, words = results[0][0], shown(given := results[0][1], "{:.15g}".format, queries.question)
            return f"Saved {words} for trial {id_}." if isinstance(given, Score) else f"Saved trial {id_} as {words}."
        not_run = sum(given == "cancelled" for _, given in results)
        way_back = f", {not_run:,} as not run. The History tab can undo that" * bool(not_run)
        return f"Saved {counted(len(results), 'trial')}{way_back}."

    @page.get("/names", dependencies=page.same_study)
    def names(having: str = "") -> list[str]:
        return queries.names(having)[:_MOST_NAMES]

    @page.change("/record")
    def record(body: _RecordForm) -> str:
        commands.record(body.arm, [given := read(body, "The result")], [body.item] if body.item else (), body.key)
        on_item = f" on item {quote(body.item)}" * bool(body.item)
        return f"Recorded {in_words(given, queries.question)} for {quote(body.arm)}{on_item}."


def _request(queries: Queries, key: str | None, count: int) -> tuple[str | None, int]:
    """Return the key and the size to ask with.

    A browser keeps a key until it has had the answer, however long that is, and whatever size is typed meanwhile. So a
    key stands for its batch while any of that is pending, and then for the next.
    """
    with queries.index.reading():
        while key is not None and isinstance(earlier := queries.index.keyed(key), Asked):
            if not {*earlier.ids}.isdisjoint(queries.pending()):
                return key, earlier.wanted or max(count, earlier.size)
            key += "+"
    return key, count


def trials_state(queries: Queries) -> dict[str, Any]:
    """Return what the page's state has for the Trials tab."""
    with queries.index.reading() as state:
        question, pending, held_up = state.question, queries.pending(), queries.held_up()
        return {
            "binary": question.outcome.is_binary,
            "range": "pass/fail" if question.outcome.is_binary else question.outcome.span * question.outcome.is_bounded,
            "signed": question.outcome.low < 0,
            "closings": [word for word in CLOSINGS if word != "failed"],
            "further": question.columns,
            "block_size": queries.batch_size() if question.design.blocked else None,
            "has_items": question.design.has_items,
            "pending": [
                trial_texts(row, question)
                | {"holds_up": held_up.get(row.id, 0), "batch": state.ledger.batch_of[row.id - 1]}
                | {"retired": row.arm in state.retired}
                for row in queries.rows(pending[:_MOST_PENDING])
            ],
            "unlisted": max(0, len(pending) - _MOST_PENDING),
            "waits": printable(_waits(state)),
            "limit": None if state.room > 0 else _limit(state),
        }


def _limit(state: StudyState) -> dict[str, Any]:
    name, cause = requests.limit_reached(state)
    pending = " Enter the results of the pending trials."
    pending += " Any that you save as not run leave room for others." * bool(name)
    why = cause + pending * bool(state.ledger.pending_count)
    return {"name": name, "value": name and getattr(state.question, name), "why": why}


def _waits(state: StudyState) -> str:
    """Say which results wait for which trials, and why."""
    ledger, said = state.ledger, []
    if not (waits := ledger.waits()):
        return ""
    for results, pending in waits[:_FEW]:
        of = "" if ledger.one_queue else f", of {quote(state.names[ledger.arms[results[0]]])},"
        verb = "wait" if len(results) > 1 else "waits"
        said.append(f"{_numbered('Result', results)}{of} {verb} for {_numbered('trial', pending)}.")
    if more := len(waits[_FEW:]):
        said.append(f"So do results of {counted(more, 'more arm')}.")
    if state.question.design.blocked:
        why = "A block counts once it is whole, and blocks count in the order asked"
    else:
        why = f"A result counts once all earlier trials{' of its arm' * (not ledger.one_queue)} are in"
    return f"{' '.join(said)} {why}, because those that come back first are often the best or the worst."


def _numbered(noun: str, rows: list[int]) -> str:
    """Name some rows of the ledger by their ids, as in "trials 1, 3 and 5 to 9"."""
    spans = spans_of([row + 1 for row in rows])
    parts = [part for a, b in spans[:_FEW] for part in ([f"{a} to {b}"] if b > a + 1 else map(str, range(a, b + 1)))]
    if more := sum(last - first + 1 for first, last in spans[_FEW:]):
        parts.append(f"{more:,} more")
    return (
        f"{noun}s {', '.join(parts[:-1]) + ' and ' if parts[1:] else ''}{parts[-1]}"
        if rows[1:]
        else f"{noun} {parts[0]}"
    )
