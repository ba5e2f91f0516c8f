"""What `tell`, `record` and `amend` share: reading a typed result, and saying what a change did."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

from goodarm.cli.options import option
from goodarm.cli.output import print_json, show_notes
from goodarm.cli.wording import COMMAND
from goodarm.errors import InputError
from goodarm.settings import refuse_without
from goodarm.wording import counted, quote

if TYPE_CHECKING:
    from goodarm.study import Study
    from goodarm.study.files.receipt import Receipt

FurtherColumns = Annotated[
    list[str] | None, option("--column", "NAME=X", "A further number that the study reads. Give it for each result.")
]


def columns_of(pairs: Sequence[str] | None, results: int = 1) -> list[dict[str, str]]:
    """Return each result's further columns, as they were typed."""
    cells: dict[str, list[str]] = {}
    for name, _, cell in (pair.rpartition("=") for pair in pairs or ()):
        if not name or not cell.strip():
            raise InputError("--column takes a column's name and its number, as in --column seconds=1.3.")
        cells.setdefault(name, []).append(cell)
    for name in (name for name in cells if len(cells[name]) != results):
        given = f"{counted(len(cells[name]), 'number')} for {counted(results, 'result')}"
        raise InputError(f"--column gives {quote(name)} {given}. Give it once for each, in their order.")
    return [{name: cells[name][at] for name in cells} for at in range(results)]


def change(storage: str, make: "Callable[[Study], str | Receipt]", *, as_json: bool, short: bool) -> None:
    """Change a stored study with `make`, which returns its confirmation, and say what became of the verdict."""
    from goodarm.storage.request import one_request
    from goodarm.study import Study
    from goodarm.views.news import verdict_news

    if not as_json:
        refuse_without("--json", {"--short": short})
    with one_request(), Study.open(storage) as study:
        before = study.result()
        confirmation = make(study)
        after = study.result().worded(COMMAND)
    news = verdict_news(before, after)
    notes = after.notes if news else []
    if not isinstance(confirmation, str):  # a file is worth a word on where the study stands, verdict or not
        notes, news = [*confirmation.notes, *notes], [*dict.fromkeys([*news, after.sentence])]
        news += filter(None, [confirmation.read])
    show_notes(dict.fromkeys(notes))
    if as_json:
        print_json(after.to_dict(short=short))
    else:
        print(*map(COMMAND, [confirmation, *news]), sep="\n")
