"""`goodarm record`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from goodarm.choices import only_one, refuse_without
from goodarm.cli.changes import change, read_value
from goodarm.cli.options import ColumnOptions, Json, Short, Split, Storage, option, shares
from goodarm.errors import InputError
from goodarm.wording import counted, quote

if TYPE_CHECKING:
    from goodarm.study import Study


def record(
    storage: Storage,
    arm: Annotated[str | None, typer.Argument(metavar="ARM", help="The arm's name.")] = None,
    values: Annotated[list[str] | None, typer.Argument(metavar="VALUE...", help="Its results.")] = None,
    *,
    item: Annotated[list[str] | None, option("--item", "ID", "The item of each result, in a study with items.")] = None,
    file: Annotated[str | None, option("--file", "FILE", "A table of results; - for standard input.")] = None,
    key_column: Annotated[
        str | None, option("--key-column", "COL[,COL]", "What tells rows apart, so that only new ones are added.")
    ] = None,
    replace: Annotated[bool, option("--replace", "", "The file is a newer version of those that it overlaps.")] = False,
    new: Annotated[bool, option("--new", "", "The file holds other results, however like earlier ones.")] = False,
    split: Split = None,
    columns: ColumnOptions,
    as_json: Json = False,
    short: Short = False,
) -> None:
    """Give results that nobody asked for.

    They must not be picked by their values. Example:

    goodarm record screen.db XPhos 41 37.5

    goodarm record pages.db --file daily.csv --key-column day
    """
    only_one({"ARM": arm, "--file": file})
    only_one({"--item": item, "--file": file})
    if file is not None:
        reading = {"key_column": key_column, "replace": replace, "new": new, "split": shares(split), **asdict(columns)}
        change(storage, lambda study: study.record_file(file, **reading), as_json=as_json, short=short)
        return
    columns.refuse_without("--file")
    refuse_without("--file", {"--key-column": key_column, "--replace": replace, "--new": new, "--split": split})
    if arm is None or not values:
        raise InputError("There is nothing to record. Give an arm and its results, or --file.")

    def recording(study: "Study") -> str:
        from goodarm.study.desk import Desk

        numbers = [read_value(word, study, f"Result {at} of {quote(arm)}") for at, word in enumerate(values, 1)]
        Desk(study).record(arm, numbers, items=item)
        return f"Recorded {counted(len(values), 'result')} of {quote(arm)}."

    change(storage, recording, as_json=as_json, short=short)
