"""The study's limits, and its changes with undo."""

from typing import Annotated, Any

from fastapi import Query

from goodarm import checks
from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.study.commands import Commands
from goodarm.study.history import LoggedChange, given_by
from goodarm.study.log.events import Told
from goodarm.study.queries import Queries
from goodarm.views.numbers import money
from goodarm.web.documents import Id, Strict
from goodarm.web.lists import PAGE_SIZE
from goodarm.web.sections.changes import values_saved, what_it_did, what_undoing_does
from goodarm.web.sections.routes import PageRoutes, as_typed, trial_texts
from goodarm.web.wording import PAGE
from goodarm.wording import counted, printable


class _UndoForm(Strict):
    change: Id
    seen: Id


class _Limit(Strict):
    """What was typed, and the limit that the page showed."""

    value: float | None
    seen: float | None


class _LimitsForm(Strict):
    budget: _Limit
    max_cost: _Limit


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes that list and undo changes, and that change the limits."""

    @page.get("/history")
    def history(newest: Annotated[int | None, Query(ge=1)] = None, until: float | None = None) -> dict[str, Any]:
        top, count = queries.count_changes(until), queries.count_changes()
        top = min(count, newest or top or 1)
        changes = queries.changes(max(1, top - PAGE_SIZE + 1), top)
        rows = [_row(change, queries.question) for change in reversed(changes)]
        limits = _limits(*queries.spent(), queries.question)
        return {"count": count, "size": PAGE_SIZE, "changes": rows, "limits": limits}

    @page.change("/undo")
    def undo(body: _UndoForm) -> tuple[str, dict[str, Any]]:
        entries = [entry for change in queries.changes(body.change, body.change) for entry in _entries(change, queries)]
        said = f"Change {body.change} {'is' if commands.undo(body.change, body.seen) else 'was already'} undone."
        pending = {*queries.pending()}
        return said, {"entries": [entry for entry in entries if entry["trial"]["id"] in pending]}

    @page.change("/limits")
    def limits(body: _LimitsForm) -> str:
        budget, cost = _changed(body.budget, "budget"), _changed(body.max_cost, "spending limit")
        if budget is None and cost is None:
            return "The limits are as they were."
        commands.set_budget(budget, cost, (body.budget.seen, body.max_cost.seen))
        said = [f"The budget is now {counted(int(budget), 'trial')}."] if budget else []
        return " ".join(said + ([f"The spending limit is now {money(cost)}."] if cost else []))


def _entries(change: LoggedChange, queries: Queries) -> list[dict[str, Any]]:
    """Return the results that a change saved, as last corrected, for their fields. A file's are still in the file."""
    if not isinstance(change.event, Told) or change.event.file:
        return []
    first, question = given_by(change.event), queries.question
    results = [
        (row, first[row.id] if row.result in (None, "dropped") else row.result) for row in queries.rows([*first])
    ]
    return [
        {"trial": trial_texts(row, question)} | as_typed(given, question)
        for row, given in results
        if given is not None and given != "cancelled"
    ]


def _changed(limit: _Limit, name: str) -> float | None:
    """Return the limit that was typed, if it is a new one."""
    if limit.value == limit.seen:
        return None
    if limit.value is None:
        raise InputError(f"The {name} cannot be removed. Raise it, or undo the change that set it.")
    return checks.positive(limit.value, f"The {name}")


def _limits(trials: int, cost: float | None, limits: Question) -> dict[str, Any]:
    used = counted(trials, "trial") if limits.budget is None else f"{trials:,} of {counted(limits.budget, 'trial')}"
    shown: dict[str, Any] = {"budget": {"value": limits.budget, "use": f"{used} asked for."}, "max_cost": None}
    if cost is not None:
        of = "" if limits.max_cost is None else f" of {money(limits.max_cost)}"
        shown["max_cost"] = {"value": limits.max_cost, "use": f"{money(cost)}{of} taken by the trials asked for."}
    return shown


def _row(logged: LoggedChange, question: Question) -> dict[str, Any]:
    return {
        "change": logged.number,
        "time": logged.event.time,
        "did": printable(PAGE(what_it_did(logged, question))),
        "values": values_saved(logged, question),
        "undone": logged.undone,
        "obstacle": None if logged.undone else logged.obstacle,
        "undoing": None if logged.obstacle else what_undoing_does(logged),
    }
