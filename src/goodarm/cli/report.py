"""`goodarm report`."""

from typing import Annotated

from goodarm.cli.options import Storage, option
from goodarm.cli.output import say
from goodarm.cli.wording import COMMAND
from goodarm.wording import quote


def report(
    storage: Storage,
    *,
    out: Annotated[
        str, option("--out", "FILE", "The page to write. It may replace an earlier report, and no other file.")
    ],
) -> None:
    """Write one self-contained HTML page: the verdict, plots, assumptions and settings.

    Example:

    goodarm report screen.db --out report.html
    """
    from goodarm.study import Study
    from goodarm.study.study import commands_of
    from goodarm.views.page import save_report

    with Study.open(storage) as study:
        result, name = study.result().worded(COMMAND), commands_of(study).queries.title
    save_report(result, out, name)
    say(f"Wrote the report to {quote(out)}.")
