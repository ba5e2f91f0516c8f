"""What `tell`, `record` and `amend` share: reading a typed result, and saying what a change did."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from goodarm.cli.output import print_json, show_notes
from goodarm.errors import InputError
from goodarm.settings import refuse_without

if TYPE_CHECKING:
    from goodarm.study import Study
    from goodarm.study.files.receipt import Receipt


def read_value(word: str, study: "Study", what: str) -> float:
    """Read one result. A comma is refused, since on a command line it may part two of them."""
    from goodarm.outcomes.typed import read_typed

    return read_typed(word, study.question.outcome, what)


def read_disposition(word: str, study: "Study", what: str) -> float | str:
    """Read one result, or a word that closes its trial with none."""
    from goodarm.outcomes.typed import CLOSINGS

    typed = " ".join(word.lower().split())
    if typed == "failed" and study.question.outcome.is_binary:
        raise InputError(f'{what} is "failed". Write fail for a result of 0, or spoiled for a trial with no result.')
    return CLOSINGS.get(typed) or read_value(word, study, what)


def change(storage: str, make: "Callable[[Study], str | Receipt]", *, as_json: bool, short: bool) -> None:
    """Change a stored study with `make`, which returns its confirmation, and say what became of the verdict."""
    from goodarm.study import Study
    from goodarm.views.news import verdict_news

    if not as_json:
        refuse_without("--json", {"--short": short})
    with Study.open(storage) as study:
        before = study.result()
        confirmation = make(study)
        after = study.result()
    news = verdict_news(before, after)
    notes = after.notes if news else []
    if not isinstance(confirmation, str):  # a file is worth a word on where the study stands, verdict or not
        notes, news = [*confirmation.notes, *notes], [*dict.fromkeys([*news, after.sentence])]
        news += filter(None, [confirmation.read])
    show_notes(dict.fromkeys(notes))
    if as_json:
        print_json(after.to_dict(short=short))
    else:
        print(confirmation, *news, sep="\n")
