"""How people spell numbers, gaps, passes and fails."""

import polars as pl

from goodarm.outcomes.typed import TRUTHS

MISSING = (
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "-nan",
    "none",
    "null",
    "missing",
    "\\n",
    "-",
    "--",
    "—",
    ".",
)
TOTAL = r"(?:grand |sub-?)?totals?|gesamt|summe"
_ENDING = r"(?:e[+-]?\d+)?$"
WITH_POINT = rf"^[+-]?(?:\d+\.?\d*|\.\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d*)?){_ENDING}"
WITH_COMMA = rf"^[+-]?(?:\d+,?\d*|,\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d*)?){_ENDING}"
DATE = r"^\s*(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:[T ]\d\d?:\d\d.*|\s*)$"


def normalised(cells: pl.Series) -> pl.Series:
    """Return cells trimmed and in lower case, with ordinary digits, spaces and minus signs."""
    if (cells.str.len_bytes() > cells.str.len_chars()).any():  # folding takes milliseconds to set up
        cells = cells.str.replace_all(r"[\u200b-\u200f\u2060\ufeff]", "").str.replace_all("[−–‐‑]", "-")
        # Only full-width forms are folded: folding 10³ would make it 103.
        wide = [chr(code) for code in range(0xFF01, 0xFF5F)]
        cells = cells.str.replace_many(wide, [chr(ord(char) - 0xFEE0) for char in wide])
    return cells.str.replace_all(r"\s", " ").str.strip_chars().str.to_lowercase()


def bare(cells: pl.Series) -> pl.Series:
    """Return `normalised` cells without a percent sign, or the spaces and apostrophes that group thousands."""
    cells = cells.str.replace(r" ?%$", "").str.replace(r"^'", "")
    grouped = cells.str.contains(r"^[+-]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?$").fill_null(False)
    return cells.str.replace_all("[ '’]", "").zip_with(grouped, cells)


def is_number(cells: pl.Series) -> pl.Series:
    """Say of each cell whether it is a number, in either convention."""
    return bare(normalised(cells)).str.contains(f"{WITH_POINT}|{WITH_COMMA}").fill_null(False)


def is_value(cells: pl.Series) -> pl.Series:
    return is_number(cells) | normalised(cells).is_in(list(TRUTHS)).fill_null(False)


def is_missing(cells: pl.Series) -> pl.Series:
    return normalised(cells).is_in(MISSING).fill_null(True)
