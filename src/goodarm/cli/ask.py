"""`goodarm ask`."""

from typing import Annotated

from goodarm.cli.options import Json, Storage, option
from goodarm.cli.output import print_json, say, show_warning
from goodarm.settings import only_one
from goodarm.wording import counted, printable, quote


def ask(
    storage: Storage,
    *,
    count: Annotated[int | None, option("-n", "N", "Ask for this many trials, to run together: 1, or a block.")] = None,
    out: Annotated[str | None, option("--out", "FILE", "Write a new .xlsx, .csv or .jsonl sheet.")] = None,
    pending: Annotated[bool, option("--pending", "", "Ask for nothing new: give the pending trials again.")] = False,
    as_json: Json = False,
) -> None:
    """Say what to try next: a line for each trial, with its id, its arm and any item or block.

    Example:

    goodarm ask screen.db -n 24 --out plate.xlsx
    """
    from goodarm.study import Study
    from goodarm.study.study import commands_of
    from goodarm.views.news import short_batch

    only_one({"-n": count not in (None, 1), "--pending": pending})
    with Study.open(storage) as study:
        count = commands_of(study).queries.batch_size() if count is None else count
        trials = study.pending(out=out) if pending else study.ask_batch(count, out=out)
    try:
        if as_json:
            print_json({"trials": [trial.to_dict() for trial in trials]})
        elif out is not None:
            print(f"Wrote {counted(len(trials), 'trial')} to {quote(out)}. Fill in its results, then use tell --file.")
        elif trials:
            print(
                "\n".join("\t".join(printable(str(cell)) for cell in t.to_dict().values()) for t in trials), flush=True
            )
    except OSError:
        show_warning("The trials could not be printed, but they are pending. `goodarm status` lists them.")
        raise
    for line in [] if pending else short_batch(len(trials), count):
        say(line)
