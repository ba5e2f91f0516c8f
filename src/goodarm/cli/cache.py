"""`goodarm cache list`, `prune` and `fill`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from goodarm.cli.groups import with_settings
from goodarm.cli.guards import GuardOptions, guards_of
from goodarm.cli.options import Json, option
from goodarm.cli.output import print_json, show_notes
from goodarm.errors import InputError
from goodarm.settings import OutcomeSettings, Reading, only_one, refuse_without
from goodarm.wording import counted, printable

cache = typer.Typer(
    name="cache",
    help="List, prune or fill the scores that `run --cache` keeps.\n\nExample: goodarm cache list scores.db",
)

_File = Annotated[str, typer.Argument(metavar="CACHE", help="The cache's file.")]
_AS_RUN = "As goodarm run will have them"


def _list(path: _File, *, as_json: Json = False) -> None:
    """List each version of each arm, with how many scores it has.

    Example:

    goodarm cache list scores.db
    """
    from goodarm.runners.cache.cache import Cache
    from goodarm.views.text import columns

    arms = Cache(path).list()
    if as_json:
        print_json({"arms": [arm._asdict() for arm in arms]})
        return
    rows = [
        [printable(name), key or "(predicts)", f"{count:,}", f"{mean:.4g}", *(at[:16].replace("T", " ") for at in ends)]
        for name, key, count, mean, *ends in arms
    ]
    heading = ["arm", "key", "scores", "mean", "first (UTC)", "last"]
    print(columns([heading, *rows], "<<>><<") if rows else "The cache is empty.")


def _prune(
    path: _File,
    *,
    arm: Annotated[str | None, option("--arm", "NAME|KEY", "Only this arm, or this version of it.")] = None,
    item: Annotated[str | None, option("--item", "ID", "Only this item.")] = None,
    older_than: Annotated[float | None, option("--older-than", "DAYS", "Only scores that are older.")] = None,
    as_json: Json = False,
) -> None:
    """Remove the scores that meet all that is given.

    Example:

    goodarm cache prune scores.db --older-than 30
    """
    from goodarm.runners.cache.cache import Cache

    removed = Cache(path).prune(arm, item=item, older_than=older_than)
    if as_json:
        print_json({"removed": removed})
    else:
        print(f"Removed {counted(removed, 'score')}.")


def _fill(
    path: _File,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="-- COMMAND", help="The command that gave the scores. It is not run.")
    ] = None,
    *,
    tables: Annotated[list[str], option("--from", "FILE", "A table or a tool's log. Repeat it.")],
    items: Annotated[str, option("--items", "FILE|N", "The items.", _AS_RUN)],
    id_column: Annotated[
        str | None, option("--id-column", "COL", "The items' ids, if not in a column like the table's.", _AS_RUN)
    ] = None,
    arms: Annotated[str | None, option("--arms", "A,B,C", "The arms that the command ran.", _AS_RUN)] = None,
    arms_file: Annotated[Path | None, option("--arms-file", "FILE", "The same, from a file.", _AS_RUN)] = None,
    name_column: Annotated[str | None, option("--name-column", "COL", "That file's column of names.", _AS_RUN)] = None,
    grid: Annotated[list[str] | None, option("--grid", "NAME=A,B", "The same, as a grid.", _AS_RUN)] = None,
    depends: list[str] | None,
    exit_code: bool,
    outcome: OutcomeSettings,
    guards: GuardOptions = None,
    reading: Reading,
    as_json: Json = False,
) -> None:
    """Keep the scores of a finished table or of a tool's logs.

    Those of the arms that you name are served to runs of the same command. All others only predict.
    Example:

    goodarm cache fill scores.db --from results.csv --item-column id --items cases.jsonl --arms old -- python test.py {arm} {item}
    """  # noqa: E501
    from goodarm.grids import typed_grid
    from goodarm.runners.cache.filling import fill
    from goodarm.runners.cache.keys import Scoring
    from goodarm.study.study import CommandArms
    from goodarm.tables import read_arms

    ways = {"--arms": arms, "--arms-file": arms_file, "--grid": grid}
    only_one(ways)
    if arms_file is None:
        refuse_without("--arms-file", {"--name-column": name_column})
    if bool(words) != any(ways.values()):
        raise InputError(
            "Give both the arms and, after --, the command that gave their scores. Or neither, to predict."
        )
    names: Any = [name.strip() for name in arms.split(",")] if arms else typed_grid(grid) if grid else None
    if arms_file is not None:
        names = read_arms(arms_file, arm_column=name_column)[0]
    filled = fill(
        path,
        tables,
        reading,
        CommandArms(names, [words, exit_code]) if words else None,
        items=_items(items, id_column, reading),
        scoring=Scoring(depends=depends),
        outcome=None if outcome == OutcomeSettings() else outcome.required(),
        guards=guards_of(guards),
    )
    show_notes(filled.notes)
    if as_json:
        print_json(filled._asdict())
    else:
        print(f"Kept {counted(filled.served, 'score')} to serve, and {filled.predicting:,} that only predict.")


def _items(items: str, id_column: str | None, reading: Reading) -> Any:
    from goodarm.tables import read_items
    from goodarm.tables.item_files import has_records

    if items.isdecimal():
        return int(items)
    if id_column is None and has_records(items) and isinstance(reading.item_column, str):
        id_column = reading.item_column
    found, notes = read_items(items, item_column=id_column or None)
    show_notes(notes)
    return found


for _command in (_list, _prune, _fill):
    cache.command(_command.__name__.removeprefix("_"))(with_settings(_command))
