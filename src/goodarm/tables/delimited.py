"""Text whose cells are parted by commas, semicolons, tabs, bars or runs of spaces.

Polars parses all of it. It cannot find the separator or the width, and lets a stray quotation mark swallow rows, so
those are settled first.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import InputError
from goodarm.tables.grid import HEAD, Grid, check_area, check_rows, fold, text_frame
from goodarm.tables.write import FORMULA

SPACES = " "
# In order of preference: a decimal comma makes commas look regular in a file that has other separators.
_SEPARATORS = ("\t", ";", ",", "|")
_SAMPLE = 2_000_000
_SPACED_CELL = r'"(?:[^"\n]|"")*"|[^ \t\n]+'


class _Suitability(NamedTuple):
    """How well a separator suits a file's first rows. Greater is better."""

    expected: int
    regular: float
    columns: int


def parse(place: str, text: bytes, *, expect: Sequence[str], notes: Sequence[str], lines: bool) -> Grid:
    """Return the cells of UTF-8 text. Rows are numbered as a spreadsheet would show them."""
    if b"\r" in text:
        text = _plain_line_ends(text)
    if fence := re.match(rb"```\w*(?=\n)", text):
        text = text[fence.end() :].rstrip().removesuffix(b"```")
    height = text.count(b"\n") + 1
    check_rows(place, height - HEAD)
    if lines:
        cells = text_frame([[line or None for line in text.decode().split("\n")]])
        return Grid(place, cells, separator="\n", notes=notes)
    if stated := re.match(rb'"?sep=([,;\t|:])"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        text = text[stated.end() :]
    if re.match(rb"# [^\n,;]*\n[-+.\deE \t]+\n", text):  # NumPy writes a header as a comment
        text = text[2:]
    sample = b"\n".join(text[:_SAMPLE].split(b"\n", 50 * HEAD)[: 50 * HEAD]).decode(errors="ignore")
    separator = stated[1].decode() if stated else _separator(sample, expect)
    mark = separator
    if separator == SPACES:
        text, mark = _tabbed(text), "\t"
    if b'"' in text:
        text = _well_quoted(place, text, mark)
    widths = _widths(text, mark)
    check_area(place, len(widths), int(widths.max()), len(text))
    header = mark.join(map(str, range(widths.max()))).encode()
    cells = pl.read_csv(b"%b\n%b" % (header, text), separator=mark, infer_schema=False, null_values="")
    if len(widths) <= text.count(b"\n"):
        _check_no_rows_within(place, cells, widths, mark)
    if b"'" in text:
        cells = cells.select(pl.all().str.replace(f"^'({FORMULA})", "${1}"))
    return Grid(place, cells, separator=separator, fields=widths[:HEAD].tolist(), notes=notes)


def _plain_line_ends(text: bytes) -> bytes:
    if not re.search(rb"\r(?!\n)", text):
        lines = text.count(b"\n")
        if len(plain := text.replace(b"\r", b"")) == len(text) - lines:
            return plain
    if b'"' in text:
        # Every other piece lies between quotes, where a line break belongs to the cell.
        pieces = text.split(b'"')
        pieces[::2] = _line_feeds(b'"'.join(pieces[::2])).split(b'"')
        return b'"'.join(pieces)
    return _line_feeds(text)


def _line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _first_rows(sample: str, separator: str) -> list[list[str]]:
    if separator == SPACES:
        return [re.findall(_SPACED_CELL, line) for line in sample.split("\n", HEAD)[:HEAD]]
    csv.field_size_limit(max(csv.field_size_limit(), _SAMPLE))
    return list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True), HEAD))


def _fit(sample: str, separator: str, expect: set[str]) -> _Suitability:
    rows = [row for row in _first_rows(sample, separator) if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    columns, often = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    expected = max((len(expect.intersection(map(fold, row))) for row in rows), default=0) if expect else 0
    # Rows that leave off their empty last cells are less regular, but still speak for the separator.
    return _Suitability(expected, (often + widths.total()) / max(2 * len(rows), 1), columns)


def _separator(sample: str, expect: Sequence[str]) -> str:
    if re.fullmatch(r"[^\n,;\t| ]+(?:\n-?\d+(?:,\d+)?)+\n*", sample):  # one column with decimal commas
        return ";"
    wanted = {fold(name) for name in expect}
    fits = {separator: _fit(sample, separator, wanted) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator][:2])
    fit, spaced = fits[best], _fit(sample, SPACES, wanted)
    if spaced.expected != fit.expected:
        return SPACES if spaced.expected > fit.expected else best
    if fit.expected:
        return best
    if fit.regular < 0.4:
        return SPACES if spaced.regular > 0.6 else best
    mixed = best == "\t" and spaced.columns > fit.columns
    decimal_commas = best == "," and not re.search(r"\D,|,\D", sample[:10_000])
    return SPACES if spaced.regular == 1 > fit.regular and (mixed or decimal_commas) else best


def _tabbed(text: bytes) -> bytes:
    """Put one tab in the place of each run of spaces between cells."""
    whole = pl.Series([text]).cast(pl.String)
    if b'"' in text:
        whole = whole.str.replace_all(f"({_SPACED_CELL})[ \t]*", "${1}\t")
    else:
        whole = whole.str.replace_all("[ \t]+", "\t")
    tabbed: bytes = whole.str.replace_all("(?m)^[ \t]+|\t$", "").cast(pl.Binary).item()
    return tabbed


def _well_quoted(place: str, text: bytes, separator: str) -> bytes:
    """Quote cells with a mark inside, as in 5" pipe, and drop the spaces around quoted ones."""
    mark = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"\\n\\r{mark}]*)'
    if pl.Series([text]).cast(pl.String).str.contains(f"\\A{cell}(?:[{mark}\\n]{cell})*\\z").item():
        return text
    ends = f"\\n\\r{mark}"
    quoted = f' *+(?P<quoted>"(?:[^"]++|"")*+") *+(?![^{ends}])'
    pattern = re.compile(f'\\r+\\n|\\r|(?<![^{ends}])(?:{quoted}|[^"{ends}]*+"[^{ends}]*)'.encode())

    def mended(match: re.Match[bytes]) -> bytes:
        if match["quoted"]:
            return match["quoted"]
        if match[0].startswith(b"\r"):
            return b"\n"
        if match[0].lstrip(b" ").startswith(b'"'):
            row = len(_widths(pattern.sub(mended, text[: match.start()]), separator))
            raise InputError(
                f"{place}, row {row}: a quotation mark opens a cell and does not close at its end. "
                "Close it or remove it."
            )
        return b'"%b"' % match[0].replace(b'"', b'""')

    return pattern.sub(mended, text)


def _check_no_rows_within(place: str, cells: pl.DataFrame, widths: Ints, mark: str) -> None:
    """Refuse a cell whose lines are rows of the table, which two stray quotation marks have joined."""
    for at, column in enumerate(cells):
        rows = (column.str.contains("\n", literal=True) & column.str.contains(mark, literal=True)).arg_true()
        if rows.is_empty():
            continue
        lines = column.gather(rows).str.split("\n").list
        first, last = (each.str.count_matches(mark, literal=True).to_numpy() for each in (lines.first(), lines.last()))
        alike = rows.filter(at + first + 1 == last + widths[rows.to_numpy()] - at)
        known = [set(each.head(HEAD).drop_nulls()) for each in cells] if len(alike) else []
        for row in alike:
            own = [re.sub(f"[{mark}\n]", " ", cell or "") for cell in cells.row(row)[: widths[row]]]
            joined = mark.join([*own[:at], column[row], *own[at + 1 :]])
            if _are_rows([line.split(mark) for line in joined.split("\n") if line.strip()], known):
                raise InputError(
                    f"{place}, row {row + 1}: a quotation mark opens a cell that takes in the rows below, as far as "
                    f"another in row {row + 1 + joined.count(chr(10))}. Remove both marks. If it is one cell, save "
                    "the table as xlsx or JSON."
                )


def _are_rows(lines: list[list[str]], known: list[set[str]]) -> bool:
    """Say whether most lines are no wider than the first, and have a number or a `known` cell in one column."""
    votes = Counter(
        at
        for line in lines
        if 1 < len(line) <= len(lines[0])
        for at, (cell, others) in enumerate(zip(line, known, strict=False))
        if cell in others or re.fullmatch(r" *[+-]?\d[\d.,]* *", cell)
    )
    return 2 * max(votes.values(), default=0) > len(lines)


def _widths(text: bytes, separator: str) -> Ints:
    """Count the cells in each row of well-quoted text."""
    # A pair of quotes with no mark between them hides none.
    skeleton = text.translate(None, bytes(set(range(256)) - set(f'{separator}"\n'.encode()))).replace(b'""', b"")
    marks = np.frombuffer(skeleton, np.uint8)
    if b'"' in skeleton:
        quotes = marks == ord('"')
        marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    return np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1, append=len(marks))
