"""What calamine does not tell of a worksheet: its cells' number formats, errors and formulas, and its true size."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from string import ascii_uppercase, digits
from typing import IO
from xml.parsers import expat

import polars as pl

from goodarm.errors import InputError
from goodarm.tables.grid import UNCALCULATED, check_area, check_bytes
from goodarm.wording import plain

DATE, DURATION = TIMES = ("date", "duration")
# Calamine overflows on a duration of more days than this, and panics on a date far before its calendar.
_MOST_DAYS = 999_999_999


class SheetScan:
    """One pass over a sheet's XML, which refuses a sheet that calamine cannot safely load.

    Attributes:
        formatted: The row and column, from 0, and the format of each cell whose format changes what it says.
        flawed: The text to show in each cell that holds an error, or a formula without a result.
    """

    def __init__(self, place: str, formats: Mapping[str, str], lengths: Sequence[int], *, stale: bool) -> None:
        """Take each style's format, each shared text's length, and whether the workbook asks to be recalculated."""
        self.formatted: list[tuple[int, int, str]] = []
        self.flawed: dict[tuple[int, int], str] = {}
        self._place, self._formats, self._lengths, self._stale = place, formats, lengths, stale
        # Calamine copies a shared text into every cell that uses it, which matters only if one is long.
        self._watched = {"e", "s"} if max(lengths, default=0) > 200 else {"e"}
        self._shared = self._row = 0
        self._addresses: list[str] = []
        self._cell: dict[str, str] = {}
        self._formula = False
        self._text: list[str] = []
        self._parser = expat.ParserCreate(intern=None)
        self._parser.StartElementHandler = self._start

    def read(self, xml: IO[bytes]) -> None:
        while chunk := xml.read(1 << 20):
            self._parser.Parse(chunk)
        self._parser.Parse(b"", True)
        addresses = pl.Series(self._addresses, dtype=pl.String).str.to_uppercase()
        rows = addresses.str.strip_chars_start(ascii_uppercase).cast(pl.Int64).to_numpy()
        columns = map(_column, addresses.str.strip_chars_end(digits).unique())
        check_area(self._place, int(rows.max(initial=0)), max(columns, default=0) + 1, len(addresses))
        check_bytes(self._place, self._shared, "unpacks to")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            if "r" not in attributes:  # a cell without an address follows the one before it
                row, column = _spot(self._cell["r"]) if self._cell else (self._row - 1, -1)
                attributes["r"] = f"{_letters(column + 1)}{row + 1}"
            self._cell, self._formula = attributes, False
        elif tag in ("v", "is") and (cell := self._cell):
            self._addresses.append(cell["r"])
            if self._formula or cell.get("t") in self._watched or cell.get("s", "0") in self._formats:
                self._look_closer(tag)
        elif tag == "row":
            self._row, self._cell = int(attributes.get("r") or self._row + 1), {}
        elif tag == "f" and self._cell:
            self._addresses.append(self._cell["r"])
            self._formula = self._cell.get("t") not in ("str", "inlineStr")
            if self._formula:
                self.flawed[_spot(self._cell["r"])] = UNCALCULATED
        elif tag == "extLst":  # rules of validation have formulas too
            self._cell = {}
        elif ":" in tag:
            self._start(tag.partition(":")[2], attributes)

    def _look_closer(self, tag: str) -> None:
        code = self._formats.get(self._cell.get("s", "0"))
        if code and code not in TIMES:
            self.formatted.append((*_spot(self._cell["r"]), code))
        # Listening to only these values spares two calls for every other cell.
        if tag == "v" and (self._formula or code in TIMES or self._cell.get("t") in self._watched):
            self._parser.CharacterDataHandler, self._parser.EndElementHandler = self._text.append, self._value

    def _value(self, _: str) -> None:
        text, kind, spot = "".join(self._text).strip(), self._cell.get("t", "n"), _spot(self._cell["r"])
        self._text.clear()
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None
        # Programs that write formulas without working them out store nothing, or a 0 and a request to recalculate.
        if not text or (self._formula and self._stale and text == "0"):
            return
        self.flawed.pop(spot, None)
        if kind == "e":
            self.flawed[spot] = text
        elif kind == "s":
            self._shared += self._lengths[int(text)]
        elif kind == "n" and _is_no_time(float(text), self._formats.get(self._cell.get("s", "0"))):
            raise InputError(
                f"{self._place}, row {spot[0] + 1}: column {_letters(spot[1])} shows {plain(float(text))} as a date "
                "or time, which it cannot be. Format that cell as a number, or empty it."
            )


def _is_no_time(days: float, code: str | None) -> bool:
    return (code in TIMES and days < -_MOST_DAYS) or (code == DURATION and days > _MOST_DAYS)


def _spot(address: str) -> tuple[int, int]:
    letters = address.rstrip(digits)
    return int(address[len(letters) :]) - 1, _column(letters)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + ascii_uppercase[column % 26]


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()[:8]))) - 1
