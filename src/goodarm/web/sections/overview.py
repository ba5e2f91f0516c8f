"""The study as it stands, its plots and its report, and what releases a verdict that is withheld."""

import json
from functools import partial
from typing import Any

from fastapi import Response

from goodarm.results import Result
from goodarm.study.commands import Commands
from goodarm.study.diagnostics.noise import noise_of
from goodarm.study.queries import Queries
from goodarm.views.next_step import next_step
from goodarm.views.page import evidence_html, page_html, summary_html
from goodarm.web.documents import Declare
from goodarm.web.downloads import download, drawn
from goodarm.web.latest import Latest
from goodarm.web.questions import split_among
from goodarm.web.sections.routes import PageRoutes
from goodarm.web.sections.trials import trials_state
from goodarm.web.wording import PAGE
from goodarm.wording import counted, printable, settings_named


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the routes of the verdict. Its plots are drawn once for all who wait, and outside the study's lock."""
    overview = Latest(queries, lambda: json.dumps(_overview(queries)), "application/json")
    view = partial(evidence_html, with_arms=False)
    plots = Latest(queries, lambda: drawn(view, queries.shared_result().worded(PAGE)), "text/html")

    @page.get("/state")
    def state(seen: str = "") -> Response:
        return Response(status_code=204) if seen == f"{queries.mark}-{queries.revision()}" else overview.response()

    @page.get("/evidence")
    def evidence() -> Response:
        return plots.response()

    @page.get("/report.html")
    def report() -> Response:
        html = drawn(partial(page_html, name=queries.title), queries.shared_result().worded(PAGE))
        return download(html.encode(), f"{queries.title}-report", "html")

    @page.post("/declare", dependencies=page.same_study)
    def declare(body: Declare) -> dict[str, list[str]]:
        commands.declare(body.split, body.blanks)
        still = ["The verdict is still withheld, for the cause above."] * bool(queries.shared_result().withheld)
        return {"said": ["Declared. The History tab can undo that.", *still]}


def _overview(queries: Queries) -> dict[str, Any]:
    revision, result = queries.revision(), queries.shared_result().worded(PAGE)
    good = sorted(result.good) if result.arm else []
    wanted = next((name for name in settings_named(result.withheld) if name in ("split", "blanks")), None)
    headline = _headline(result)
    return {
        "study": queries.mark,
        "name": queries.title,
        "revision": revision,
        "version": f"{queries.mark}-{revision}",
        "summary": summary_html(result, folded=True, advice=advice_for(queries, result)),
        "verdict": f"{headline['word']} {result.arm} {len(result.retired)} {good}",
        "headline": headline,
        "proven": result.proven,
        "withheld": result.withheld is not None,
        "to_declare": wanted,
        "split_among": split_among([arm.arm for arm in result.outlines]) if wanted == "split" else [],
        "stop": _when_to_stop(result),
        **trials_state(queries),
    }


def advice_for(queries: Queries, result: Result) -> str:
    """Return what to do next, in the page's words."""
    with queries.index.reading() as state:
        has_room, noise = state.room > 0, noise_of(state.ledger)
    return printable(PAGE(next_step(result, has_room=has_room, noise=noise)))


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
    return f"The answer is proven.{pending * bool(result.pending)}{waiting * bool(result.blocking)}"
