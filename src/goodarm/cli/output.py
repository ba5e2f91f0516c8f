"""What commands print, and their exit statuses. Results go to standard output and all else to standard error."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING

from goodarm.cli.wording import COMMAND
from goodarm.wording import marked, printable

if TYPE_CHECKING:
    from goodarm.results import Result


class Status(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    NONE_IS_GOOD = 3
    UNPROVEN = 4
    INTERRUPTED = 130


def checked_status(result: "Result", *, check: bool, check_all: bool) -> Status:
    """Return the exit status, which only --check and --check-all take from the verdict. Say why a gate fails."""
    status = _status(result, check_all=check_all) if check or check_all else Status.OK
    if status != Status.OK:
        from goodarm.views.gate.text import reasons_text

        for line in ["", *reasons_text(result.worded(COMMAND), of_all=check_all).split("\n")]:
            say(line)
    return status


def _status(result: "Result", *, check_all: bool) -> Status:
    if not result.proven:
        return Status.UNPROVEN
    if check_all and not result.all_good:
        return Status.NONE_IS_GOOD if result.bad else Status.UNPROVEN
    if result.question.goal.ranks:
        say("Note: --check gives 0 whichever arm is the best. To pass only if the current one is beaten, use --beats.")
    return Status.NONE_IS_GOOD if result.verdict == "none" else Status.OK


def print_json(document: object) -> None:
    print(json.dumps(COMMAND.within(document), allow_nan=False, indent=2), flush=True)


def print_result(result: "Result", *, as_json: bool, short: bool = False, summary: str | None = None) -> None:
    """Print a result, and add it in Markdown to the file `summary`."""
    result = result.worded(COMMAND)
    if as_json:
        print_json(result.to_dict(short=short))
    else:
        from goodarm.views.text import result_text

        print(result_text(result), flush=True)
    if summary is not None:
        result.summary(summary)


def say(line: str) -> None:
    """Print one line on standard error, if anything is still there to read it."""
    with suppress(OSError):
        print(printable(COMMAND(line)), file=sys.stderr, flush=True)


def show_notes(notes: Iterable[str]) -> None:
    """Print what was picked or passed over in a file, and what looks wrong."""
    for note in notes:
        say(f"Note: {marked(note)}")


def show_warning(message: Warning | str, *_where: object, **_how: object) -> None:
    """Print a warning as one line. It can stand in for `warnings.showwarning`."""
    say(f"Warning: {marked(message)}")
