"""Fills the templates. Each part of the page is a fragment, and every value in them is escaped."""

from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from goodarm.results import Result
from goodarm.views import premises
from goodarm.views.arms import how_to_read, labels, leading, pictured, shares, short_names, span, table, the_rest
from goodarm.views.guards import full_question
from goodarm.views.items import full_run
from goodarm.views.numbers import money
from goodarm.views.paid import after, paid_cost, paid_trials, unpaid
from goodarm.views.words import words
from goodarm.wording import counted, printable

_REPORT_ROWS = 50
_NOTEBOOK_ROWS = 20
_NAME_LETTERS = 80


class _ArmLine(NamedTuple):
    name: str
    whole_name: str
    figures: list[str]
    label: str
    shares: tuple[float, float, float] | None  # how far along the picture its low, mean and high lie


def page_html(result: Result, *, name: str | None = None) -> str:
    """Return the report: one dated page that needs no script and no other file. `name` is the study's."""
    body = Markup(summary_html(result) + evidence_html(result))
    return _render(
        "page.html",
        title=full_question(result.question, result.question.text),
        name=name and printable(name),
        now=datetime.now().astimezone(),
        body=body,
        version=version("goodarm"),
    )


def summary_html(result: Result, *, folded: bool = False, advice: str = "") -> str:
    """Return the top of the report: the question, the verdict with any `advice`, and notes that may be `folded`."""
    question = full_question(result.question, result.question.text)
    return _render(
        "summary.html", question=question, folded=folded, advice=advice, words=words(result), **_verdict(result)
    )


def evidence_html(result: Result, *, with_arms: bool = True) -> str:
    """Return the rest of the report, whose plots take a moment to draw."""
    from goodarm.views.plots.frame import svg_of
    from goodarm.views.plots.result import result_plots

    plots = {name: make() for name, make in result_plots(result).items()} if result.trials else {}
    return _render(
        "evidence.html",
        **(_table(result, _REPORT_ROWS) if with_arms else {}),
        with_arms=with_arms,
        plots=[(name, plot, Markup(svg_of(plot, f"goodarm-{name}"))) for name, plot in plots.items()],
        promise=premises.promise(result),
        assumptions=premises.assumptions(result),
        settings=premises.settings(result),
    )


def notebook_html(result: Result) -> str:
    """Return the verdict and the table, with their style. It draws no plot, so it shows at once."""
    return _render("notebook.html", folded=False, advice="", **_verdict(result), **_table(result, _NOTEBOOK_ROWS))


def style_css() -> str:
    """Return the style sheet, which touches nothing outside these fragments."""
    return _render("style.css")


def _verdict(result: Result) -> dict[str, Any]:
    counts = {"full run": full_run(result) or 0, "untried arms": result.untried if result.trials else 0}
    counts |= {"pending": result.pending, "waiting": result.waiting}
    counts |= {"no result": result.failed, "missing": result.missing}
    counts |= {"good": len(result.good), "bad": len(result.bad), "retired": len(result.retired)}
    free = unpaid(result)
    trials = {"paid trials" if free else "trials": paid_trials(result) - result.failed, **free}
    counts = {"arms": len(result.outlines), **trials} | {name: n for name, n in counts.items() if n}
    spent = {} if (cost := paid_cost(result)) is None else {"cost": money(cost)}
    when = after(result) if free else f"after {counted(result.trials, 'trial')}"
    withheld = f"Withheld: there is no verdict {when}."
    is_doubtful = result.withheld or result.contradicted
    return {
        "sentence": withheld if result.withheld else result.sentence,
        "cause": result.withheld,
        "read": result.read,
        "tone": "doubtful" if is_doubtful else result.verdict if result.proven else "undecided",
        "counts": {name: f"{count:,}" for name, count in counts.items()} | spent,
        "next": [] if result.withheld else short_names(result, result.next, _NAME_LETTERS),
        "notes": [printable(note) for note in result.notes],
    }


def _table(result: Result, most: int) -> dict[str, Any]:
    arms, label_of, rows = leading(result, most), labels(result), []
    (bars, marks), (headings, *figures) = pictured(result, arms), table(result, arms)
    shown, names = span(bars, marks), short_names(result, [arm.arm for arm in arms], _NAME_LETTERS)
    for bar, name, cells in zip(bars, names, figures, strict=True):
        rows.append(_ArmLine(name, printable(bar.arm), cells, label_of.get(bar.arm, ""), shares(bar, shown)))
    line = marks[0] if marks else None
    return {
        "headings": headings,
        "rows": rows,
        "rest": the_rest(result, arms),
        "line": line,
        "line_at": line and shown.share(line.value),
        "how_to_read": how_to_read(result),
    }


@cache
def _environment() -> Environment:
    loader = PackageLoader("goodarm.views.page")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = "{:.1%}".format
    return environment


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
