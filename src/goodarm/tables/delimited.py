"""Text whose cells are parted by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from goodarm.errors import InputError
from goodarm.tables.grid import HEAD, MOST_BYTES, Grid, check_area, check_rows, fold, text_frame
from goodarm.tables.write import FORMULA

SPACES = " "
# In order of preference: a decimal comma makes commas look regular in a file that has other separators.
_SEPARATORS = ("\t", ";", ",", "|")
_SAMPLE = 2_000_000
_SPACED_CELL = r'"(?:[^"]|"")*"|[^ \t]+'


class _Fit(NamedTuple):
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
    sample = text[:_SAMPLE].decode(errors="ignore")
    separator = stated[1].decode() if stated else _separator(sample, expect)
    fields = [len(row) for row in _first_rows(sample, separator)]
    if separator == SPACES:
        cells = _spaced(place, text)
    else:
        width = max([1, *fields])
        check_area(place, height, width, len(text))
        quick = _regular(text, separator, width)
        cells = _irregular(place, text, separator) if quick is None else quick
    if b"'" in text:
        cells = cells.select(pl.all().str.replace(f"^'({FORMULA})", "${1}"))
    return Grid(place, cells, separator=separator, fields=fields, notes=notes)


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


def _records(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(sample: str, separator: str) -> list[list[str]]:
    if separator == SPACES:
        return [re.findall(_SPACED_CELL, line) for line in sample.split("\n", HEAD)[:HEAD]]
    return list(islice(_records(sample, separator), HEAD))


def _fit(sample: str, separator: str, expect: set[str]) -> _Fit:
    rows = [row for row in _first_rows(sample, separator) if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    columns, often = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    expected = max((len(expect.intersection(map(fold, row))) for row in rows), default=0) if expect else 0
    # Rows that leave off their empty last cells are less regular, but still speak for the separator.
    return _Fit(expected, (often + widths.total()) / max(2 * len(rows), 1), columns)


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


def _regular(text: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """Read at Polars' speed, unless a quote is out of place or a late row is longer than the first ones."""
    quoted = b'"' in text
    if quoted:
        mark = f"\\x{ord(separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"\\n\\r{mark}]*)'
        if not pl.Series([text]).cast(pl.String).str.contains(f"\\A{cell}(?:[{mark}\\n]{cell})*\\z").item():
            return None
    header = separator.join(map(str, range(width))).encode()
    try:
        cells = pl.read_csv(b"%b\n%b" % (header, text), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    return cells.select(pl.when(pl.all() != "").then(pl.all())) if quoted and b'""' in text else cells


def _irregular(place: str, text: bytes, separator: str) -> pl.DataFrame:
    # Spaces after a closing quote are harmless. Anything else there shows a quote that swallowed other rows.
    tidy = re.sub(f'" +(?=[\\n{re.escape(separator)}]|\\Z)', '"', text.decode())
    rows: list[list[str]] = []
    try:
        for row in _records(tidy, separator, strict=True):
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{place}, row {len(rows) + 1}: a quotation mark opens a cell and does not close at its end. "
            "Close it or remove it."
        ) from None
    width = max(map(len, rows))
    check_area(place, len(rows), width, len(text))
    return text_frame([(row[index] or None) if index < len(row) else None for row in rows] for index in range(width))


def _spaced(place: str, text: bytes) -> pl.DataFrame:
    rows = pl.Series([text]).cast(pl.String).str.split("\n").explode().str.extract_all(_SPACED_CELL)
    width = int(rows.list.len().to_numpy().max())
    check_area(place, len(rows), width, len(text))
    cells = text_frame(rows.list.get(index, null_on_oob=True) for index in range(width))
    if b'"' not in text:
        return cells
    return cells.select(pl.all().str.replace('^"(.*)"$', "${1}").str.replace_all('""', '"').replace("", None))
