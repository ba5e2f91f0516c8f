"""The arms in a list or a table that came with no word on how to read it.

Each line of a text is one arm, whatever its words. It is parted only at tabs, as a spreadsheet pastes them, or if it is
the only line, or a grid's. A CSV file or a workbook keeps its columns. Only several columns have a row of headings.
"""

import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal

from goodarm.errors import InputError
from goodarm.grids import typed_grid
from goodarm.tables import spelling
from goodarm.tables.arms import read_arms
from goodarm.tables.delimited import SPACES
from goodarm.tables.grid import fold
from goodarm.tables.sources import File, Upload, grids, opened
from goodarm.tables.table import Table, load_table
from goodarm.wording import Message, quote

# One name a line; names with commas on one line; columns under headings; a factor and its levels on each line.
ListShape = Literal["list", "line", "table", "grid"]

_ARM_HEADINGS = {"arm", "arms", "name", "names", "option", "options", "variant", "treatment"}
_COST_HEADING = re.compile(r"(?<![a-z])(cost|price)s?(?![a-z])", re.IGNORECASE)
_NUMBER = re.compile(r"\W?\d[\d.,]* ?\W?")
_MOST_NAMING_COLUMNS = 4


@dataclass
class ArmList:
    """How a file was read, and its arms. If they were refused, the choices are still there, so as to be changed.

    Attributes:
        heading: The first line of a list, if it was left out as one.
        has_headings: Whether the first line was left out, of a list or of a table.
        is_text: Whether it can be read in another shape.
        could_be_table: Whether a separator parts each line of a list into the same number of cells.
    """

    shape: ListShape = "list"
    heading: str | None = None
    has_headings: bool = False
    is_text: bool = False
    could_be_table: bool = False
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    columns: list[str] = field(default_factory=list)
    arm_columns: list[str] = field(default_factory=list)
    cost_column: str = ""
    arms: dict[str, Any] = field(default_factory=dict)
    costs: dict[str, float] | None = None
    notes: list[str] = field(default_factory=list)
    refusal: str | None = None


def read_arm_list(
    upload: Upload,
    *,
    shape: ListShape | None = None,
    heading: bool | None = None,
    sheet: str | None = None,
    arm_columns: list[str] | None = None,
    cost_column: str | None = None,
) -> ArmList:
    """Read arms as `goodarm new` does. A choice that is None follows the rule. An empty `cost_column` means none."""
    file, read = opened(upload, None), ArmList()
    try:
        read.sheets, read.notes = _sheets(file), file.decoded[1] if file.is_text else []
        read.sheet = sheet or next(iter(read.sheets), None)
        read.is_text = file.is_text and not file.decoded[0].lstrip().startswith((b"[{", b"{"))
        read.shape = shape or _usual_shape(file, read)
        if read.shape == "table":
            read.has_headings = heading is not False or not read.is_text
            headed = file if read.has_headings else _with_headings(file)
            _read_table(headed, read, arm_columns, cost_column, is_told=heading is not None)
        elif read.shape == "grid" and file.is_text:
            read.arms = typed_grid(_lines(file))
            names = next(iter(read.arms.values()))
            sizes = (f"{len({config[name] for config in read.arms.values()}):,} of {quote(name)}" for name in names)
            read.notes = [*read.notes, f"They are every combination of {' × '.join(sizes)}."]
        elif read.shape == "line" and file.is_text:
            read.arms, _ = read_arms(Upload(upload.name, _one_a_line(file.decoded[0].strip())))
        else:
            read.could_be_table = read.is_text and _separator(_lines(file)) is not None
            read.arms, _ = read_arms(_unquoted(file) if read.is_text else file, sheet=read.sheet)
            if heading and len(read.arms) > 1:
                read.heading, read.has_headings = next(iter(read.arms)), True
                del read.arms[read.heading]
    except InputError as error:
        read.arms, read.refusal = {}, Message(error)
    return read


def _one_a_line(text: bytes) -> bytes:
    """Part names at commas, semicolons and tabs. They may be in quotes, and then also in a list's brackets."""
    inner = text[1:-1] if re.fullmatch(rb"""\[\s*["'].*\]""", text, re.DOTALL) else text
    names = re.findall(rb"""\s*(?:"([^"]*)"|'([^']*)'|([^,;\t\n]+))""", inner)
    return b"\n".join(b"".join(name) for name in names)


def _unquoted(file: File) -> File | Upload:
    """Take off the quotes in which a CSV file of one column holds a name with a comma."""
    if PurePath(file.name).suffix.lower() != ".csv":
        return file
    quoted = re.compile(rb'^"((?:[^"\n]|"")*)"(?=\r?$)', re.MULTILINE)
    return Upload(file.name, quoted.sub(lambda name: name[1].replace(b'""', b'"'), file.decoded[0]))


def _sheets(file: File) -> list[str]:
    """Return the names of a workbook's sheets that hold anything, unless it has only one sheet."""
    found = grids(file, sheet=None, expect=()) if file.is_zip else ()
    return [grid.sheet for grid in found if grid.sheet and grid.cells.height and len(grid.sheets) > 1]


def _lines(file: File) -> list[str]:
    return [line for line in file.decoded[0].decode(errors="replace").splitlines() if line.strip()]


def _is_grid(lines: list[str]) -> bool:
    """Say whether each line gives levels to a name of its own. Arms such as "lr=0.1, depth=3" share theirs."""
    names = {line.partition("=")[0].strip() for line in lines if line.count("=") == 1}
    return len(names) == len(lines) and any("," in line.partition("=")[2] for line in lines)


def _usual_shape(file: File, read: ArmList) -> ListShape:
    if read.is_text:
        lines = _lines(file)
        if _is_grid(lines):
            return "grid"
        if len(lines) == 1:
            return "line" if re.search("[,;\t]", lines[0]) else "list"
        if PurePath(file.name).suffix.lower() in ("", ".txt"):
            return "table" if any("\t" in line.strip() for line in lines) else "list"
    try:
        table = load_table(file, sheet=read.sheet, summaries=False)
    except InputError:
        return "list"
    is_records = file.is_text and not read.is_text
    return "table" if is_records or (table.frame.width > 1 and table.separator != SPACES) else "list"


def _separator(lines: list[str]) -> str | None:
    """Return what parts each of several lines into the same number of cells, if anything does."""
    for separator in "\t;,|" if len(lines) > 1 else "":
        widths = {_width(line, separator) for line in lines}
        if len(widths) == 1 and widths != {1}:
            return separator
    return None


def _width(line: str, separator: str) -> int:
    return re.sub('"[^"]*"', "", line).count(separator) + 1


def _with_headings(file: File) -> File:
    """Return a text whose first row is an arm, under headings that number its columns."""
    lines = _lines(file)
    separator = _separator(lines) or "\t"
    width = max((_width(line, separator) for line in lines), default=1)
    headings = separator.join(f"column {at + 1}" for at in range(width))
    return opened(Upload(file.name, "\n".join([headings, *lines]).encode()), None)


def _read_table(
    file: File, read: ArmList, arm_columns: list[str] | None, cost_column: str | None, *, is_told: bool
) -> None:
    table = load_table(file, sheet=read.sheet, summaries=False)
    read.columns, read.notes = table.frame.columns, table.notes
    headings = table.headers.values()
    numbers = [heading for heading in headings if _NUMBER.fullmatch(heading)]
    if numbers and not arm_columns and not is_told:
        raise InputError(
            f"The first row has the number {quote(numbers[0])}, so it looks like an arm. "
            "Put a row of headings above it, such as name and cost, or say which it is."
        )
    prices = (column for column in read.columns if _COST_HEADING.search(column) and column not in (arm_columns or ()))
    read.cost_column = next(prices, "") if cost_column is None else cost_column
    read.arm_columns = arm_columns or _naming_columns(table, read.cost_column)
    priced = read.cost_column or None
    read.arms, read.costs = read_arms(file, arm_column=read.arm_columns, cost_column=priced, sheet=read.sheet)


def _naming_columns(table: Table, cost_column: str) -> list[str]:
    """Return the first columns that tell all rows apart: one with a heading such as arm, then words, then any."""
    others = [column for column in table.frame.columns if column != cost_column]
    worded = [column for column in others if not spelling.is_value(table.frame[column].drop_nulls()).all()]
    options = [[column] for column in others if fold(column) in _ARM_HEADINGS]
    options += [columns[:count] for columns in (worded, others) for count in range(1, _MOST_NAMING_COLUMNS + 1)]
    options = [option for option in options if option] or [table.frame.columns[:1]]
    return next((option for option in options if table.frame[option].is_unique().all()), options[0])
