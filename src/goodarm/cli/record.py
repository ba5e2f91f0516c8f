"""`goodarm record`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from goodarm.cli.changes import FurtherColumns, change, columns_of
from goodarm.cli.options import Json, Short, Storage, option
from goodarm.errors import InputError
from goodarm.settings import Reading, UploadSettings, given, only_one, refuse_without
from goodarm.settings.search import Shares
from goodarm.wording import counted, quote

if TYPE_CHECKING:
    from goodarm.study import Study


def record(
    storage: Storage,
    arm: Annotated[str | None, typer.Argument(metavar="ARM", help="The arm's name.")] = None,
    results: Annotated[list[str] | None, typer.Argument(metavar="VALUE...", help="Its results.")] = None,
    *,
    item: Annotated[list[str] | None, option("--item", "ID", "The item of each result, in a study with items.")] = None,
    column: FurtherColumns = None,
    file: Annotated[str | None, option("--file", "FILE", "A table of results; - for standard input.")] = None,
    upload: UploadSettings,
    split: Shares,
    reading: Reading,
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
    only_one({"--column": column, "--file": file})
    if file is not None:
        how = {**asdict(upload), "split": split, **asdict(reading)}
        change(storage, lambda study: study.record_file(file, **how), as_json=as_json, short=short)
        return
    refuse_without("--file", {**given(reading), **given(upload), "--split": split})
    if arm is None or not results:
        raise InputError("There is nothing to record. Give an arm and its results, or --file.")

    def recording(study: "Study") -> str:
        from goodarm.study.score import typed_result
        from goodarm.study.study import commands_of

        typed = enumerate(zip(results, columns_of(column, len(results)), strict=True), 1)
        scores = [typed_result(*words, study.question, f"Result {at} of {quote(arm)}") for at, words in typed]
        commands_of(study).record(arm, scores, item or ())
        return f"Recorded {counted(len(results), 'result')} of {quote(arm)}."

    change(storage, recording, as_json=as_json, short=short)
