"""What `tell`, `record` and `amend` share: reading a typed result, and saying what a change did."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from goodarm.cli.output import print_json, show_notes
from goodarm.errors import InputError, quote

if TYPE_CHECKING:
    from goodarm.study import Study
    from goodarm.study.receipt import Receipt

_BINARY_WORDS = {"true": 1.0, "pass": 1.0, "yes": 1.0, "false": 0.0, "fail": 0.0, "no": 0.0}


def read_value(word: str, study: "Study") -> float:
    """Read one result. Whether the study can take that number is for the study to say."""
    from goodarm.outcomes import Binary

    binary = isinstance(study._question.outcome, Binary)
    if binary and word.strip().lower() in _BINARY_WORDS:
        return _BINARY_WORDS[word.strip().lower()]
    try:
        return float(word)
    except ValueError:
        wanted = "1 or 0, true or false, pass or fail, or yes or no" if binary else "a number, such as 52.8"
        raise InputError(f"The result {quote(word)} cannot be read. Give {wanted}. Nothing was recorded.") from None


def confirmation_of(receipt: "Receipt") -> str:
    """Say what came of a file."""
    from goodarm.views.numbers import counted

    show_notes(receipt.notes)
    rest = [
        f"{count:,} {what}" for count, what in ((receipt.known, "already known"), (receipt.empty, "empty")) if count
    ]
    return f"Took {counted(receipt.added, 'new result')}" + (f" ({', '.join(rest)})." if rest else ".")


def change(storage: str, make: Callable[["Study"], str], *, as_json: bool) -> None:
    """Change a stored study with `make`, which returns its confirmation, and say what became of the verdict."""
    from goodarm.study import Study

    with Study.open(storage) as study:
        before = study.result()
        confirmation = make(study)
        after = study.result()
    if as_json:
        print_json(after.to_dict())
        return
    print(confirmation)
    if (before.verdict, before.arm) != (after.verdict, after.arm):
        if before.verdict != "undecided":
            earlier = "that no arm is good" if before.arm is None else f"for {quote(before.arm)}"
            print(f"The verdict {earlier} is withdrawn.")
        if after.verdict != "undecided":
            print(after.sentence)
