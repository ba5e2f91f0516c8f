"""The arms in a list or a table that came with no word on how to read it. Each guess is shown, and can be changed."""

import re
from dataclasses import dataclass, field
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
_LOCANTS = re.compile(rb"\b(\d+|[A-Z])'?,(\d+|[A-Z])'?-")
_NUMBER = re.compile(r"\W?\d[\d.,]* ?\W?")
_MOST_NAMING_COLUMNS = 4


@dataclass
class ArmList:
    """How a file was read, and its arms. If they were refused, the choices are still there, so as to be changed."""

    shape: ListShape = "list"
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
    sheet: str | None = None,
    arm_columns: list[str] | None = None,
    cost_column: str | None = None,
) -> ArmList:
    """Read arms as `goodarm new` does, and guess each choice that is None. An empty `cost_column` means no costs."""
    file, read = opened(upload, None), ArmList()
    try:
        read.sheets, read.notes = _sheets(file), file.decoded[1] if file.is_text else []
        read.sheet = sheet or next(iter(read.sheets), None)
        read.shape = shape or _likely_shape(file, read.sheet)
        if read.shape == "table":
            _read_table(file, read, arm_columns, cost_column)
        elif read.shape == "grid" and file.is_text:
            read.arms = typed_grid(_lines(file))
            names = next(iter(read.arms.values()))
            sizes = (f"{len({config[name] for config in read.arms.values()}):,} of {quote(name)}" for name in names)
            read.notes = [*read.notes, f"They are every combination of {' × '.join(sizes)}."]
        elif read.shape == "line" and file.is_text:
            read.arms, _ = read_arms(Upload(upload.name, _one_a_line(file.decoded[0].strip())))
        else:
            read.arms, _ = read_arms(file, sheet=read.sheet)
    except InputError as error:
        read.arms, read.refusal = {}, Message(error)
    return read


def _one_a_line(text: bytes) -> bytes:
    """Part names at commas, semicolons and tabs. They may be in quotes, and then also in a list's brackets."""
    inner = text[1:-1] if re.fullmatch(rb"""\[\s*["'].*\]""", text, re.DOTALL) else text
    names = re.findall(rb"""\s*(?:"([^"]*)"|'([^']*)'|([^,;\t\n]+))""", inner)
    return b"\n".join(b"".join(name) for name in names)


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


def _likely_shape(file: File, sheet: str | None) -> ListShape:
    if file.is_text and _is_grid(_lines(file)):
        return "grid"
    text = file.decoded[0].strip() if file.is_text else b""
    if text and len(text.splitlines()) == 1 and not text.startswith((b"[{", b"{")):
        return "line" if re.search(rb"[,;\t]", text) else "list"
    try:
        table = load_table(file, sheet=sheet, summaries=False)
    except InputError:
        return "list"
    if table.frame.width == 1 or table.separator == SPACES:
        return "table" if table.frame.width == 1 and fold(table.frame.columns[0]) in _ARM_HEADINGS else "list"
    # Names such as 2,6-lutidine have commas too, but not on every line, or not between whole words.
    first = text.splitlines()[0] if text else b""
    is_name = table.rows[:1].tolist() != [2] or not all(table.headers.values()) or _LOCANTS.search(first)
    return "list" if table.separator == "," and is_name and not file.name.lower().endswith(".csv") else "table"


def _read_table(file: File, read: ArmList, arm_columns: list[str] | None, cost_column: str | None) -> None:
    table = load_table(file, sheet=read.sheet, summaries=False)
    read.columns, read.notes = table.frame.columns, table.notes
    headings = table.headers.values()
    numbers = [heading for heading in headings if _NUMBER.fullmatch(heading)]
    if numbers and not arm_columns and _ARM_HEADINGS.isdisjoint(map(fold, headings)):
        raise InputError(
            f"The first row has the number {quote(numbers[0])}, so it looks like an arm. "
            "Put a row of headings above it, such as name and cost."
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
