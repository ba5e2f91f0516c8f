"""`goodarm shares`."""

from typing import Annotated

from goodarm.cli.options import Json, Storage, option
from goodarm.cli.output import print_json, show_notes
from goodarm.cli.wording import COMMAND
from goodarm.wording import printable

_FLOOR = option("--floor", "SHARE", "The least share of the control, and of each arm that is not ruled out.")


def shares(storage: Storage, *, floor: Annotated[float, _FLOOR] = 0.1, as_json: Json = False) -> None:
    """Say how to split the next traffic. It changes nothing in the study.

    Example:

    goodarm shares pages.db --floor 0.05
    """
    from goodarm.study.study import Study, commands_of

    with Study.open(storage) as study:
        split, notes = commands_of(study).queries.shares(floor)
    show_notes(notes)
    if as_json:
        print_json({"shares": split, "notes": [*map(COMMAND, notes)]})
    else:
        print(*(f"{printable(name)}\t{share:.4g}" for name, share in split.items()), sep="\n")
