"""`goodarm record`."""

from typing import TYPE_CHECKING, Annotated

import typer

from goodarm.cli.changes import change, read_value
from goodarm.cli.options import Json, Storage
from goodarm.errors import quote

if TYPE_CHECKING:
    from goodarm.study import Study


def record(
    storage: Storage,
    arm: Annotated[str, typer.Argument(metavar="ARM", help="The arm's name.")],
    values: Annotated[list[str], typer.Argument(metavar="VALUE...", help="Its results.")],
    *,
    as_json: Json = False,
) -> None:
    """Give an arm's results that nobody asked for.

    They must not be picked by their values, and each call adds them anew. Example:

    goodarm record screen.db XPhos 41 37.5
    """
    from goodarm.views.numbers import counted

    def recording(study: "Study") -> str:
        study.record(arm, [read_value(value, study) for value in values])
        return f"Recorded {counted(len(values), 'result')} of {quote(arm)}."

    change(storage, recording, as_json=as_json)
