"""`goodarm analyze`."""

from dataclasses import asdict
from typing import Annotated

import typer

from goodarm.cli.options import (
    Check,
    CheckAll,
    Costs,
    Generalize,
    GoalOptions,
    Json,
    MaxArms,
    OutcomeOptions,
    ProofOptions,
    Split,
    TableOptions,
    option,
    prices,
    shares,
)
from goodarm.cli.output import checked_status, print_result, say, show_notes
from goodarm.errors import InputError
from goodarm.wording import quote


def analyze(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="CSV, TSV, text, xlsx, JSON, Parquet or an evaluation's logs; - for standard input."
        ),
    ],
    *,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    columns: TableOptions,
    proof: ProofOptions,
    costs: Costs = None,
    max_arms: MaxArms = None,
    final: Annotated[
        bool,
        typer.Option("--final", help="The trials were fixed beforehand and this is the only look: classical tests."),
    ] = False,
    generalize: Generalize = None,
    split: Split = None,
    report: Annotated[str | None, option("--report", "FILE", "Also write a page to show others.")] = None,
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

    if isinstance(by_arm := prices(costs), list):
        raise InputError("--costs has no names, and a file's arms have no order. Give them as in small=0.03,large=0.5.")
    settings = {"goal": goal.required(), "outcome": outcome.required(), "max_arms": max_arms, **asdict(proof)}
    result = analysis(
        files, asdict(columns), final=final, generalize=generalize, split=shares(split), costs=by_arm, **settings
    )
    show_notes(result.notes)
    print_result(result, as_json=as_json)
    if report is not None:
        result.report(report)
        say(f"Wrote {quote(report)}.")
    return checked_status(result, check=check, check_all=check_all)
