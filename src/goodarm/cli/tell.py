"""`goodarm tell`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goodarm.cli.changes import FurtherColumns, change, columns_of
from goodarm.cli.options import Json, Short, Storage, option
from goodarm.errors import InputError
from goodarm.settings import CellReading, given, only_one, refuse_without

if TYPE_CHECKING:
    from goodarm.study import Study


def tell(
    storage: Storage,
    trial: Annotated[int | None, typer.Argument(metavar="ID", help="The trial's id, from ask.")] = None,
    value: Annotated[str | None, typer.Argument(metavar="VALUE", help="Its result.")] = None,
    *,
    column: FurtherColumns = None,
    failed: Annotated[bool, option("--failed", "", "The trial ran and gave no result.")] = False,
    cancel: Annotated[bool, option("--cancel", "", "The trial was never run. It goes back into the budget.")] = False,
    file: Annotated[str | None, option("--file", "FILE", "A filled sheet from ask --out, or a tool's log.")] = None,
    arm: Annotated[str | None, option("--arm", "NAME", "The arm that a log is of, if it does not name it.")] = None,
    where: Annotated[list[str] | None, option("--where", "COL=VALUE", "Keep only these rows of a log.")] = None,
    cells: CellReading,
    as_json: Json = False,
    short: Short = False,
) -> None:
    """Give the result of a trial, or a sheet or a tool's log of them. Telling the same value twice is safe.

    Example:

    goodarm tell screen.db 3 52.8

    goodarm tell screen.db --file plate.xlsx
    """
    only_one({"ID": trial, "--file": file})
    what = only_one({"VALUE": value, "--failed": failed, "--cancel": cancel, "--file": file})
    if value is None:
        refuse_without("VALUE", {"--column": column})
    if file is not None:
        reading: dict[str, Any] = asdict(cells) | {"arm": arm, "where": where}
        change(storage, lambda study: study.tell_file(file, **reading), as_json=as_json, short=short)
        return
    refuse_without("--file", {**given(cells), "--arm": arm, "--where": where})
    if trial is None:
        raise InputError("There is nothing to tell. Give a trial's id and its result, or --file.")
    if what is None:
        raise InputError(f"Trial {trial} needs a result. Give its value, --failed or --cancel.")

    def telling(study: "Study") -> str:
        from goodarm.study.score import Score, shown, typed_result
        from goodarm.study.study import commands_of

        word = value if value is not None else "spoiled" if failed else "cancelled"
        result = typed_result(word, columns_of(column)[0], study.question, f"The result of trial {trial}")
        commands_of(study).tell([(trial, result)])
        if isinstance(result, Score):
            return f"Trial {trial} has the result {shown(result, '{:.15g}'.format)}."
        return f"Trial {trial} is closed, with no result."

    change(storage, telling, as_json=as_json, short=short)
