"""`goodarm analyze`."""

from dataclasses import asdict
from typing import Annotated

import typer

from goodarm.cli.guards import GuardOptions, guards_of
from goodarm.cli.options import Check, CheckAll, Json, Summary, option
from goodarm.cli.output import checked_status, print_result, say, show_notes
from goodarm.cli.wording import COMMAND
from goodarm.errors import InputError
from goodarm.settings import GoalSettings, LookSettings, OutcomeSettings, ProofSettings, Reading
from goodarm.settings.search import PerArm
from goodarm.wording import quote


def analyze(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="CSV, TSV, text, xlsx, JSON, Parquet or an evaluation's logs; - for standard input."
        ),
    ],
    *,
    goal: GoalSettings,
    outcome: OutcomeSettings,
    guards: GuardOptions = None,
    reading: Reading,
    proof: ProofSettings,
    costs: PerArm,
    max_arms: int | None,
    look: LookSettings,
    report: Annotated[str | None, option("--report", "FILE", "Also write a page to show others.")] = None,
    summary: Summary = None,
    check: Check = False,
    check_all: CheckAll = False,
    as_json: Json = False,
) -> int:
    """Give a verdict on results that were collected elsewhere.

    The file must hold every arm that was tried, with all of its rows. If more arms may follow, give --max-arms.
    Of several files without a column of arms, each is one arm.
    Example:

    goodarm analyze yields.xlsx --above 40 --bounded 0 100 --value-column yield
    """
    from goodarm.analysis.tables import analysis

    if isinstance(costs, list):
        raise InputError("--costs has no names, and a file's arms have no order. Give them as in small=0.03,large=0.5.")
    settings = {"goal": goal.required(), "outcome": outcome.required(), "max_arms": max_arms, **asdict(proof)}
    result = analysis(files, reading, costs=costs, guards=guards_of(guards), **asdict(look), **settings)
    show_notes(result.notes)
    print_result(result, as_json=as_json, summary=summary)
    if report is not None:
        result.worded(COMMAND).report(report)
        say(f"Wrote {quote(report)}.")
    return checked_status(result, check=check, check_all=check_all)
