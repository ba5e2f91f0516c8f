"""Arms' names, from the cells of a table or from a list."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.settings.reading import Names
from goodarm.tables.grid import looks
from goodarm.tables.prices import read_costs
from goodarm.tables.shapes import check_one_job
from goodarm.tables.sources import Source, grids
from goodarm.tables.table import Table, expected, load_table
from goodarm.wording import counted, marked, quote, setting

NO_NAME = -1
_SPREADSHEET_ERROR = re.compile(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|N/A|UNCALCULATED)")
# Dashes, quotation marks, and the Cyrillic letters that look like Latin ones.
_LOOK_ALIKES = str.maketrans("‐‑‒–—−‘’´`“”。авекмнорстух", "------''''\"\".abekmhopctyx")
# What a terminal, a web page or Markdown leaves around a name that was copied from it.
_MARKUP = re.compile(r"\x1b\[[\d;]*m|</?(?:b|i|em|strong)>|&nbsp;|^\*\*(.+)\*\*$")
# What parts two words, or a word from its number. Between digits, or as a sign, it changes the number.
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-](?=[^\W_])|(?<=\d)[ _-](?=[^\W\d_])|(?<=[^\w ]) | (?=[^\w ])")


def arms_by_row(table: Table, columns: Sequence[str], similar: str | None) -> tuple[list[str], Ints, list[str]]:
    """Return the names in order of appearance, each row's index into them (or NO_NAME), and notes."""
    parts = [table.labels(column) for column in columns]
    if len(parts) > 1:
        tidy = [part if similar == "keep" else part.str.strip_chars().replace("", None) for part in parts]
        cells = pl.select(pl.concat_str(tidy, separator=" / ")).to_series()
        if cells.drop_nulls().n_unique() < pl.DataFrame(tidy).drop_nulls().n_unique():
            raise InputError(f'{table.place}: different arms join into one name. Take " / " out of their cells.')
    else:
        cells = parts[0]
    distinct = cells.drop_nulls().unique(maintain_order=True)
    distinct = distinct.filter(distinct.str.contains(r"\S"))
    if len(distinct) > checks.MOST_ARMS:
        raise InputError(
            f"{table.place} names {len(distinct):,} arms. "
            f"Give at most {checks.MOST_ARMS:,}, or check {setting('arm_column')}."
        )
    codes = cells.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.Int64).fill_null(NO_NAME).to_numpy()
    names, merged, notes = settle_names(
        distinct.to_list(), similar, lambda index: table.at(int(np.argmax(codes == index)))
    )
    return names, np.append(merged, NO_NAME)[codes], notes


def parts_of_names(table: Table, columns: Sequence[str], names: list[str], by_row: Ints) -> dict[str, dict[str, str]]:
    """Return each arm's cells in the columns that name it, as its first row has them."""
    arms, firsts = np.unique(by_row, return_index=True)
    cells = pl.DataFrame({column: table.labels(column).gather(firsts).str.strip_chars() for column in columns})
    return {names[arm]: row for arm, row in zip(arms.tolist(), cells.to_dicts(), strict=True) if arm != NO_NAME}


def settle_names(
    written: Sequence[str], similar: str | None, where: Callable[[int], str]
) -> tuple[list[str], Ints, list[str]]:
    """Return the arms that some spellings mean, each spelling's index into them, and notes."""
    names: list[str] = []
    seen: dict[str, tuple[int, str]] = {}
    indices: list[int] = []
    notes: list[str] = []
    for position, text in enumerate(written):
        name = text if similar == "keep" else text.strip()
        try:
            checks.arm_name(name)
        except InputError as error:
            raise InputError(f"{where(position)}: {marked(error)}") from None
        if _SPREADSHEET_ERROR.fullmatch(name):
            raise InputError(f"{where(position)}: the arm is {quote(name)}, a formula without a result. Type its name.")
        shown = name if similar == "keep" else looks(name)
        index, first = seen.setdefault(name if similar == "keep" else gist_of(shown), (len(names), shown))
        if index == len(names):
            names.append(name)
        elif shown != first and similar is None:
            how = "case" if shown.casefold() == first.casefold() else "punctuation, spacing or the form of a letter"
            raise ChoiceError(
                f"{where(position)}: {quote(name)} and {quote(names[index])} differ only in {how}.",
                {"They are one arm": {"similar_names": "merge"}, "They are two arms": {"similar_names": "keep"}},
            )
        elif len(notes) < 3:
            notes.append(f"Read {quote(text)} as the arm {quote(names[index])}.")
        indices.append(index)
    if more := len(written) - len(names) - len(notes):
        notes.append(f"Joined {counted(more, 'more spelling')} to similar names.")
    return names, np.array(indices, np.int64), notes


def gist_of(name: str) -> str:
    """Return what is left of a name when slips of typing do not count. Signs, as in C++ or 1.5, do count."""
    gist = _MARKUP.sub(r"\1", name.casefold()).strip() or name.casefold()
    if not gist.isascii():
        # A raised digit after another is a power: 10² is not 102.
        gist = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", "^", gist)
        gist = unicodedata.normalize("NFKD", gist).casefold()
        # In a very short name, an accent may be all that tells it from the next.
        if len(name) > 3:
            gist = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", gist)
        gist = gist.translate(_LOOK_ALIKES)
    if len(gist) > 2 and gist[0] == gist[-1] in "'\"":
        gist = gist[1:-1]
    if len(gist) > 1 and gist[-1] in ".,;:" and gist[-2] not in ".,;:":
        gist = gist[:-1].rstrip()
    return _JOINT.sub("", gist)


def unnamed(table: Table, index: int, columns: Sequence[str]) -> tuple[str, str]:
    """Say that a row names no arm, and return the column that is empty too."""
    empty = next((column for column in columns if not (table.labels(column)[index] or "").strip()), columns[0])
    return f"{table.at(index)}: the arm has no name in {quote(empty)}.", empty


def read_arms(
    source: Source, *, arm_column: Names = None, cost_column: str | None = None, sheet: str | None = None
) -> tuple[dict[str, Any], dict[str, float] | None]:
    """Read one name a line, or a table whose columns become each arm's config. Return any costs too."""
    if arm_column is None:
        if cost_column is not None:
            cause = f"{setting('cost_column')} needs a table with a header"
            raise InputError(f"{cause}. Name its column of arms with {setting('arm_column')}.")
        place, rows, names = _one_a_line(source, sheet)
        return _by_name(place, rows, names, [None] * len(names)), None
    table = load_table(source, sheet=sheet, expect=expected(arm_column), summaries=False)
    if not (columns := table.columns(arm_column)):
        raise InputError(f"{setting('arm_column')} is empty. Name the column that holds the arms.")
    parts = [table.labels(column).str.strip_chars().replace("", None) for column in columns]
    joined = pl.select(pl.concat_str(parts, separator=" / ")).to_series()
    for row in joined.is_null().arg_true().head(1):
        raise InputError(f"{unnamed(table, row, columns)[0]} Fill it in, or delete the row.")
    checks.arm_count(len(joined))
    configs = pl.DataFrame([table.labels(column) for column in table.headers]).to_dicts()
    arms = _by_name(table.place, table.rows.tolist(), joined.to_list(), configs)
    if cost_column is None:
        return arms, None
    check_one_job(table, [*columns, priced := table.column(cost_column)])
    return arms, read_costs(table, priced, list(arms), np.arange(len(arms)), None)


def _by_name(place: str, rows: list[int], names: list[str], configs: Sequence[Any]) -> dict[str, Any]:
    arms: dict[str, Any] = {}
    for row, name, config in zip(rows, names, configs, strict=True):
        if name in arms:
            raise InputError(f"{place}, row {row}: the arm {quote(name)} is listed twice. Give each a name of its own.")
        arms[name] = config
    return arms


def _one_a_line(source: Source, sheet: str | None) -> tuple[str, list[int], list[str]]:
    found = [
        (grid.place, column)
        for grid in grids(source, sheet=sheet, expect=(), lines=True)
        for column in grid.cells
        if column.null_count() < len(column)
    ]
    if not found:
        raise InputError("There are no arms. Give a file with one name a line.")
    place, column = found[0]
    if len(found) > 1:
        raise InputError(f"{place} is not a single list of names. Read it as a table, with {setting('arm_column')}.")
    names = column.str.strip_chars().replace("", None)
    checks.arm_count(len(names) - names.null_count())
    return place, (names.is_not_null().arg_true() + 1).to_list(), names.drop_nulls().to_list()
