"""`goodarm ask`."""

from typing import Annotated

from goodarm.cli.options import Json, Storage, option
from goodarm.cli.output import print_json, say, show_warning
from goodarm.errors import printable


def ask(
    storage: Storage,
    *,
    count: Annotated[int, option("-n", "N", "Ask for this many trials, to run together.")] = 1,
    as_json: Json = False,
) -> None:
    """Say what to try next: a line for each trial, with its id and its arm.

    Example:

    goodarm ask screen.db -n 24
    """
    from goodarm.study import Study

    with Study.open(storage) as study:
        trials = study.ask_batch(count)
    try:
        if as_json:
            print_json({"trials": [{"id": trial.id, "arm": trial.arm} for trial in trials]})
        else:
            print("\n".join(f"{trial.id}\t{printable(trial.arm)}" for trial in trials), flush=True)
    except OSError:
        show_warning("The trials could not be printed, but they are pending. `goodarm status` lists them.")
        raise
    if len(trials) < count:
        say(f"That is {len(trials):,} of the {count:,} trials: the budget or the method allows no more for now.")
