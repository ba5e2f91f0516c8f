"""Sheets of an xlsx workbook, as the text that a person sees in them.

Calamine reads the values. It drops number formats, errors and formulas, and fills the whole rectangle that a sheet's
cells span, so a `SheetScan` finds those first.
"""

import datetime
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from goodarm.errors import InputError
from goodarm.tables.grid import Grid, check_bytes, fold, text_frame
from goodarm.tables.worksheet import DATE, DURATION, SheetScan
from goodarm.wording import quote, suggest

_BUILT_IN_FORMATS = {"2": "0.00", "9": "0%", "10": "0.00%", "46": "[h]:mm:ss"} | dict.fromkeys(
    map(str, (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59))), "yyyy-mm-dd"
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, ExpatError, CalamineError, pl.exceptions.PolarsError)
# A part by which each other kind of zip is known.
_OTHER_ZIPS = {
    "xl/workbook.bin": "an xlsb workbook",
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers, Pages or Keynote document",
    "content.xml": "an OpenDocument file",
}


def sheets(place: str, content: bytes, wanted: str | None) -> Iterator[Grid]:
    """Yield the wanted sheet, or else every visible one."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_kind(place, archive)
        check_bytes(place, sum(part.file_size for part in archive.infolist()), "unpacks to")
        _check_sizes(archive)
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"])[1:] for link in links}
        entries = {entry.attrib["name"]: entry.attrib for entry in book.iterfind("{*}sheets/{*}sheet")}
        names = visible = [name for name, entry in entries.items() if entry.get("state", "visible") == "visible"]
        if wanted is not None:
            names = [wanted] if wanted in entries else [name for name in entries if fold(name) == fold(str(wanted))]
            if not names:
                raise InputError(f"{place} has no sheet {quote(wanted)}. {suggest(str(wanted), entries)}")
        stale = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in book.iterfind("{*}calcPr"))
        formats = _formats(archive)
        lengths = _shared_lengths(archive)
        values = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in names:
            link = next(value for key, value in entries[name].items() if key.endswith("}id"))
            if "chartsheets/" not in parts[link]:
                where = f"{place}, sheet {quote(name)}" if len(entries) > 1 else place
                survey = SheetScan(where, formats, lengths, stale=stale)
                with archive.open(posixpath.normpath(parts[link])) as xml:
                    survey.read(xml)
                sheet = values.get_sheet_by_name(name, load_merged_cells=True)
                yield replace(_grid(where, sheet, survey), sheet=name, sheets=visible)
    except InputError:
        raise
    except (*_DAMAGE, LookupError, ValueError, OverflowError, EOFError, RuntimeError):
        raise InputError(f"{place} is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV.") from None


def _check_kind(place: str, archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        return
    kind = next((kind for part, kind in _OTHER_ZIPS.items() if part in names), None)
    if "mimetype" in names and b"opendocument.spreadsheet" in archive.open("mimetype").read(100):
        kind = "an OpenDocument spreadsheet (ods)"
    if kind is None:
        raise InputError(f"{place} is a zip archive, not an xlsx workbook. Unpack it, and give the table's own file.")
    raise InputError(f"{place} is {kind}. Save the table as CSV or xlsx.")


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """Unpack every part: zipfile stops at its stated size and fails on the checksum, where calamine would go on."""
    for part in archive.infolist():
        with archive.open(part) as file:
            while file.read(1 << 22):
                pass


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    """Return the length of each text that the workbook stores once, for any number of cells."""
    lengths = []
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            for _, element in ElementTree.iterparse(archive.open(name)):
                if element.tag.rpartition("}")[2] == "si":
                    lengths.append(sum(map(len, element.itertext())))
                    element.clear()
    return lengths


def _formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return, for each style that changes what a number says, "%", its pattern of zeros, DATE or DURATION."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        entry.attrib["numFmtId"]: entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        # A percent sign that is quoted or escaped is a mere label, and does not scale the number.
        unquoted = re.sub(r'"[^"]*"|[\\_*].', "", codes.get(style.get("numFmtId", ""), "")).lower()
        code = re.sub(r"\[[^\]]*\]", "", unquoted).split(";")[0]
        if re.search(r"\[[hms]+\]", unquoted):
            formats[str(index)] = DURATION
        elif re.search("[dmyhs]|a/p", code):
            formats[str(index)] = DATE
        elif "%" in code:
            formats[str(index)] = "%"
        elif re.fullmatch(r"00+|0+\.0+", code):
            formats[str(index)] = code
    return formats


def _grid(place: str, sheet: CalamineSheet, survey: SheetScan) -> Grid:
    columns: list[list[Any]] = [list(column) for column in zip(*sheet.to_python(skip_empty_area=False), strict=True)]
    for row, index, code in survey.formatted:
        if index < len(columns) and row < len(columns[index]) and type(columns[index][row]) in (int, float):
            columns[index][row] = _formatted(columns[index][row], code)
    for (row, index), flaw in survey.flawed.items():
        columns += [[] for _ in range(index + 1 - len(columns))]
        columns[index] += [""] * (row + 1 - len(columns[index]))
        columns[index][row] = flaw
    height = max(map(len, columns), default=0)
    frame = text_frame([*map(_text, column), *[None] * (height - len(column))] for column in columns)
    merged = [(left, top, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges or () if bottom > top]
    return Grid(place, frame, merged=merged)


def _formatted(number: float, code: str) -> str | float:
    if code == "%":
        return f"{Decimal(repr(number)).scaleb(2):f}%"
    shown = f"{number:0{len(code)}.{len(code.partition('.')[2])}f}"
    return shown if float(shown) == number else number


def _text(cell: object) -> str | None:
    if type(cell) is str:
        return cell or None
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell)
