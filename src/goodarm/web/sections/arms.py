"""Finding an arm, adding one and retiring one."""

from typing import Annotated, Any, Literal

from fastapi import Query

from goodarm.outcomes import Normal
from goodarm.outcomes.typed import read_typed
from goodarm.results import ArmResult, Result
from goodarm.study.commands import Commands
from goodarm.study.queries import Queries
from goodarm.study.requests import VerdictEffect
from goodarm.views.arms import how_to_read, labels, pictured, shares, span, table
from goodarm.web.documents import Strict
from goodarm.web.lists import PAGE_SIZE, Column, ListCell, ListQuery, arm_cell
from goodarm.web.sections.routes import WITHHELD, PageRoutes
from goodarm.wording import counted, printable, quote

_SORTABLE = ("trials", "mean", "low", "high", "difference")
_ADDING: dict[VerdictEffect, str] = {
    "undecided": "The verdict will speak of the new arm too, so it may take more trials.",
    "stands": "The verdict stands: a new arm cannot change it.",
    "reopens": "This withdraws the verdict, which speaks of all arms, until the new one has been tried enough.",
}
_RETIRING: dict[VerdictEffect, str] = {
    "undecided": "The verdict will speak of the other arms only, and may come at once.",
    "stands": "The verdict stands, and will speak of the other arms only.",
    "reopens": "The verdict names this arm, so it is withdrawn, and the other arms are weighed again without it.",
}


class _ArmQuery(ListQuery):
    by: Literal["rank", "arm", "trials", "mean", "low", "high", "difference"] = "rank"


class _RetireForm(Strict):
    name: str
    effect: VerdictEffect


class _AddForm(_RetireForm):
    cost: str = ""


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes that list, add and retire arms."""

    @page.get("/arms")
    def arms(wanted: Annotated[_ArmQuery, Query()]) -> dict[str, Any]:
        result = queries.shared_result()
        numbers = {arm.arm: number for number, arm in enumerate(result.outlines)}
        names, found = (
            list(numbers),
            queries.found_arms(wanted.search, labels(result)) if wanted.search.strip() else None,
        )
        order = result.order(by=wanted.by, reverse=wanted.reverse, among=found)
        if found and wanted.closest:
            order.sort(key=found.__getitem__, reverse=True)
        keys = [numbers[name] for name in order[wanted.start_among(len(order)) :][:PAGE_SIZE]]
        shown = [key for key in wanted.keep if key < len(names)] or keys
        arms = [result.row(names[key]) for key in shown]
        columns, rows = _listed(result, arms, queries.configs([arm.arm for arm in arms]))
        rows = [{"key": key, **row} for key, row in zip(shown, rows, strict=True)]
        more = {"how_to_read": printable(how_to_read(result)), "adding": _adding(result, queries.effect_of(None))}
        return wanted.page(columns, rows, keys, len(order)) | more | {"terms": _terms(result, columns)}

    @page.get("/retiring")
    def retiring(name: str) -> dict[str, str]:
        effect = queries.effect_of(name)
        follows = WITHHELD if queries.shared_result().withheld else _RETIRING[effect]
        meaning = f"Retire {quote(name)}? It gets no more trials, and its results stay. {follows}"
        return {"effect": effect, "meaning": printable(meaning)}

    @page.change("/retire")
    def retire(body: _RetireForm) -> str:
        commands.retire(body.name, body.effect)
        return f"Retired {quote(body.name)}."

    @page.change("/add-arm")
    def add(body: _AddForm) -> str:
        cost = read_typed(body.cost, Normal(), "The cost", comma=True) if body.cost.strip() else None
        commands.add_arm(name := body.name.strip(), None, cost, body.effect)
        return f"Added {quote(name)}."


def _terms(result: Result, columns: list[Column]) -> list[tuple[str, str]]:
    """Return the table's words that a newcomer may not know, with their meanings."""
    titles, control = {column.title for column in columns}, result.question.goal.control_name
    figure = _statistic(result)
    doubt = "where the true value may lie, given the results so far. More trials narrow it. A dash is an open end"
    terms = {
        "Control": control is not None and f"{quote(control)}, the arm that the others are compared with",
        "Difference": "Difference" in titles and f"an arm's {figure} minus the control's",
        "Lift": "Lift" in titles and f"the gain as a share of the control's {figure}: from 0.4 to 0.5 is +25%",
        "Range in brackets": control is not None and doubt,
        "Low to high": "Low" in titles and doubt,
    }
    return [(term, f"{meaning}.") for term, meaning in terms.items() if meaning]


def _statistic(result: Result) -> str:
    outcome = result.question.outcome
    return "pass rate" if outcome.is_binary else outcome.statistic


def _adding(result: Result, effect: VerdictEffect) -> dict[str, Any]:
    question = result.question
    if (room := question.max_arms - len(result.outlines)) <= 0:
        meaning = (
            "This study's proof leaves no room for another arm. To try more, start a new study with room for them."
        )
    else:
        meaning = f"There is room for {counted(room, 'more arm')}. {WITHHELD if result.withheld else _ADDING[effect]}"
        meaning += " For the proof to hold, it must not be designed from the results so far." * question.goal.ranks
    return {"room": room, "has_costs": question.costs is not None, "effect": effect, "meaning": meaning}


def _listed(
    result: Result, arms: list[ArmResult], own: list[dict[str, str]]
) -> tuple[list[Column], list[dict[str, Any]]]:
    """Return the report's table of these arms. The bounds on an effect stand beneath it."""
    (headings, *figures), (bars, marks), label_of = table(result, arms), pictured(result, arms), labels(result)
    effects = [at for at, heading in enumerate(headings) if heading in ("difference", "lift")]
    places = [at for at in range(len(headings)) if at - 1 not in effects and at - 2 not in effects]
    columns = [Column("Arm", "arm", "arm")]
    keys = {key: key for key in _SORTABLE} | {result.question.outcome.statistic: "mean"}
    titles = {result.question.outcome.statistic: _statistic(result)}
    columns += [Column(titles.get(headings[at], headings[at]).capitalize(), keys.get(headings[at])) for at in places]
    columns += [Column("Label", "rank", "label")]
    columns += [Column(f"{line.name.capitalize()} {line.text}", None, "strip") for line in marks[:1]]
    shown, rows = span(bars, marks), []

    def cell(texts: list[str], at: int) -> ListCell:
        is_bounded = at in effects and any(text.strip("–") for text in texts[at + 1 : at + 3])
        return ListCell(texts[at], f"({texts[at + 1]} to {texts[at + 2]})" if is_bounded else "")

    for arm, bar, texts, cells in zip(arms, bars, figures, own, strict=True):
        label = label_of.get(arm.arm, "")
        rows.append(
            {
                "name": arm.arm,
                "kind": label,
                "cells": [arm_cell(arm.arm, cells), *(cell(texts, at) for at in places), ListCell(label)],
                "strip": {"line": shown.share(marks[0].value), "shares": shares(bar, shown)} if marks else None,
            }
        )
    return columns, rows
