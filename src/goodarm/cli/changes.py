"""What `tell`, `record` and `amend` share: reading a typed result, and saying what a change did."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from goodarm.cli.output import print_json, show_notes

if TYPE_CHECKING:
    from goodarm.study import Study
    from goodarm.study.receipt import Receipt


def read_value(word: str, study: "Study", what: str) -> float:
    """Read one result. A comma is refused, since on a command line it may part two of them."""
    from goodarm.study.typed import read_typed

    return read_typed(word, study._question.outcome, what)


def confirmation_of(receipt: "Receipt") -> str:
    """Say what came of a file."""
    show_notes(receipt.notes)
    return str(receipt)


def change(storage: str, make: Callable[["Study"], str], *, as_json: bool) -> None:
    """Change a stored study with `make`, which returns its confirmation, and say what became of the verdict."""
    from goodarm.study import Study
    from goodarm.views.news import verdict_news

    with Study.open(storage) as study:
        before = study.result()
        confirmation = make(study)
        after = study.result()
    if as_json:
        print_json(after.to_dict())
    else:
        print(confirmation, *verdict_news(before, after), sep="\n")
