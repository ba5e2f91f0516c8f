"""A gate that did not pass, in one screen of plain text."""

import textwrap

from rich.cells import cell_len, set_cell_size

from goodarm.results import Result
from goodarm.views.arms import short_names
from goodarm.views.gate.examples import Examples
from goodarm.views.gate.findings import EXAMPLES, findings, next_step
from goodarm.views.text import arms_text, columns, writer
from goodarm.wording import marked, printable, shorten

_WIDTH = 71  # pytest puts 8 characters before each line
_MOST_ROWS, _NAME, _ID, _LONE_ID = 4, 14, 24, 36


def failure_text(result: Result, *, of_all: bool = False) -> str:
    """Return the sentence, the leading arms, the reasons and any cautions."""
    step = next_step(result, of_all=of_all)
    notes = [_paragraph(result, f"Note: {note}") for note in map(marked, result.notes) if note != step]
    table = arms_text(result, _MOST_ROWS, _WIDTH, with_guards=False)
    return "\n\n".join([writer()[0](result.sentence), table, *notes, *_reasons(result, of_all=of_all)])


def reasons_text(result: Result, *, of_all: bool) -> str:
    """Return what follows the whole table, which may have pushed the sentence off the screen."""
    cause = [_paragraph(result, f"The verdict is withheld. {marked(result.withheld)}")] if result.withheld else []
    return "\n\n".join([*cause, *_reasons(result, of_all=of_all)])


def _reasons(result: Result, *, of_all: bool) -> list[str]:
    """Say what fell short, by how much and on which items, and what to do next."""
    parts = []
    for text, items in findings(result, of_all=of_all):
        if items is None or not items.worst:
            parts.append(_paragraph(result, text if items is None else f"{text} {items.counts}"))
        else:
            parts.append(f"{_paragraph(result, f'{text} {items.counts} {EXAMPLES}')}\n{_table(result, items)}")
    return [*parts, _paragraph(result, f"Next: {next_step(result, of_all=of_all)}")]


def _paragraph(result: Result, text: str) -> str:
    text = writer()[0](printable(result._wording(text)))  # noqa: SLF001
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def _table(result: Result, items: Examples) -> str:
    shown, longest = writer()[0], _ID if any(each.excerpt for each in items.worst) else _LONE_ID
    rows = [["item", *short_names(result, items.arms, _NAME, write=shown, measure=cell_len)]]
    rows += [[shown(shorten(each.item, longest)), *each.scores] for each in items.worst]
    heading, *lines = (f"  {line}" for line in columns(rows, "<" + ">" * len(items.arms)).split("\n"))
    room, dots = _WIDTH - 2 - cell_len(heading), shown("…")

    def fitted(text: str) -> str:
        return text if cell_len(text) <= room else set_cell_size(text, max(room - len(dots), 0)).rstrip() + dots

    lines = [f"{line}  {fitted(shown(each.excerpt))}".rstrip() for line, each in zip(lines, items.worst, strict=True)]
    return "\n".join([heading, *lines])
