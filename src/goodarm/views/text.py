"""Results as plain text that is safe for a terminal."""

import sys
import textwrap
from collections.abc import Callable, Sequence

from rich.cells import cell_len

from goodarm.results import Result
from goodarm.views.arms import guard_table, labels, leading, pictured, short_names, span, table, the_rest
from goodarm.views.effects import effects
from goodarm.views.guards import asked
from goodarm.views.strips import can_draw, heading, strip
from goodarm.wording import printable, quote

_MOST_ROWS = 20
_NEXT_NAME = 30
_WIDTH = 79
_NARROWEST_NAME = 12
_NARROWEST_STRIP, _WIDEST_STRIP = 15, 27
_ASCII = str.maketrans({"…": "...", "–": "-"})


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """Lay rows out in columns, each aligned as "<" or ">" says."""
    widths = [max(cell_len(row[place]) for row in rows) for place in range(len(align))]

    def pad(cell: str, width: int, side: str) -> str:
        space = " " * (width - cell_len(cell))
        return cell + space if side == "<" else space + cell

    return "\n".join("  ".join(map(pad, row, widths, align)).rstrip() for row in rows)


def result_text(result: Result, *, encoding: str | None = None) -> str:
    """Return the sentence, and a table of the leading arms, in what the encoding (by default the output's) can show."""
    shown = writer(encoding)[0]
    text = [shown(result.sentence), "", arms_text(result, _MOST_ROWS, _WIDTH, encoding=encoding)]
    if result.next and result.trials:
        worth = ", ".join(f'"{name}"' for name in short_names(result, result.next, _NEXT_NAME, write=shown))
        text += ["", *textwrap.wrap(f"Worth trying next: {worth}.", _WIDTH, break_on_hyphens=False)]
    if result.read:
        text += ["", *textwrap.wrap(shown(result.read), _WIDTH, break_on_hyphens=False)]
    return "\n".join(text)


def arms_text(result: Result, most: int, page: int, *, with_guards: bool = True, encoding: str | None = None) -> str:
    """Return a table of at most that many arms and one for each guard, which fit a `page` of that many characters."""
    shown, ascii_only = writer(encoding)
    arms, label_of = leading(result, most), labels(result)
    bars, marks = pictured(result, arms)
    numbers = [[*map(shown, row)] for row in table(result, arms, brief=True)]
    words = ["", *(label_of.get(arm.arm, "") for arm in arms)]
    if _room(numbers, words, page) < _NARROWEST_NAME:
        numbers = [[cell.replace(",", "") for cell in row] for row in numbers]
    if _room(numbers, words, page) < _NARROWEST_NAME and len(effects(result)) > 1:
        numbers = [row[:-1] for row in numbers]  # the effect that the margin is not stated in
    room = _room(numbers, words, page)
    # Names come first: the picture shrinks for them, and goes where the numbers leave no room for both.
    longest = max(len("arm"), *(cell_len(shown(printable(arm.arm))) for arm in arms))
    width = min(_WIDEST_STRIP, max(_NARROWEST_STRIP, room - 2 - longest))
    pictures: list[list[str]] = [[] for _ in words]
    if marks and result.trials and room - 2 - width >= min(longest, _NARROWEST_NAME):
        room, across = room - 2 - width, span(bars, marks[:1])
        strips = (strip(bar, marks[0], across, width, ascii_only=ascii_only) for bar in bars)
        pictures = [[picture] for picture in (heading(marks[0], across, width), *strips)]
    names = short_names(result, [arm.arm for arm in arms], max(room, _NARROWEST_NAME), write=shown, measure=cell_len)
    parts = zip(["arm", *names], numbers, pictures, words, strict=True)
    rows = [[name, *cells, *picture, word] for name, cells, picture, word in parts]
    text = [columns(rows, ("<" + ">" * len(numbers[0])).ljust(len(rows[0]), "<"))]
    if rest := the_rest(result, arms):
        text += textwrap.wrap(shown(f"… and {rest}"), page)
    for name, wanted in asked(result.question).items() if result.trials and with_guards else ():
        figures = guard_table(result.guards[name], arms)
        rows = [[arm, *map(shown, cells)] for arm, cells in zip(["arm", *names], figures, strict=True)]
        title = textwrap.wrap(shown(f"Guard {quote(name)}: {wanted}"), page)
        text += ["", *title, columns(rows, f"<{'>' * (len(rows[0]) - 2)}<")]
    return "\n".join(text)


def note_text(note: str) -> str:
    """Return a caution as a paragraph."""
    return textwrap.fill(writer()[0](f"Note: {printable(note)}"), _WIDTH)


def writer(encoding: str | None = None) -> tuple[Callable[[str], str], bool]:
    """Return a function that fits text to an encoding, and whether that lacks the line-drawing characters."""
    encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
    ascii_only = not can_draw(encoding)

    def shown(text: str) -> str:
        text = text.translate(_ASCII) if ascii_only else text
        return text.encode(encoding, "backslashreplace").decode(encoding)

    return shown, ascii_only


def _room(numbers: Sequence[Sequence[str]], words: Sequence[str], page: int) -> int:
    return page - sum(2 + max(map(len, column)) for column in (*zip(*numbers, strict=True), words))
