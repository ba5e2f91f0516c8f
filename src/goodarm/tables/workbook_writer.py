"""A table as an Excel workbook, in which text is never a formula or a link, and a name never a number."""

import io

import polars as pl
import xlsxwriter

from goodarm.errors import InputError
from goodarm.wording import shorten

_MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767


def workbook_bytes(table: pl.DataFrame) -> bytes:
    """Return a workbook with one sheet. A column without any value is shaded, as the one to fill in."""
    if len(table) > _MOST_ROWS:
        raise InputError(f"A workbook holds {_MOST_ROWS:,} rows, and there are {len(table):,}. End the name in .csv.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet("trials")
        heading, text = book.add_format({"bold": True, "bottom": 1}), book.add_format({"num_format": "@"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        blank = book.add_format({"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D0D0"})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(map(_typed, table)):
            sheet.write_string(0, place, column.name, heading)
            longest = column.head(1000).cast(pl.String).str.len_chars().to_list()
            sheet.set_column(place, place, min(50, max(10, len(column.name), *filter(None, longest)) + 2))
            to_fill = column.dtype == pl.String and column.null_count() == len(column)
            for row, cell in enumerate(column, 1):
                if isinstance(cell, str):
                    _write_text(sheet, row, place, shorten(cell, _LONGEST_CELL), text)
                elif cell is not None:
                    sheet.write(row, place, cell, moment if column.dtype.is_temporal() else None)
                elif to_fill:
                    sheet.write_blank(row, place, None, blank)
    return file.getvalue()


def _typed(column: pl.Series) -> pl.Series:
    """Return a user's column as numbers, if none of its cells would lose a digit, as 007, 2.10 or a long id would."""
    if column.dtype != pl.String or column.name in ("arm", "item") or column.null_count() == len(column):
        return column
    is_number = column.str.contains(r"^-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?$") & (column.str.len_chars() <= 15)
    numbers = column.cast(pl.Float64, strict=False)
    return numbers if is_number.all() and numbers.n_unique() == column.n_unique() else column


def _write_text(sheet: "xlsxwriter.worksheet.Worksheet", row: int, place: int, cell: str, style: object) -> None:
    # XlsxWriter would take a string of this form for its own markup, and write it out unescaped.
    if cell.startswith("<r>") and cell.endswith("</r>"):
        sheet.write_rich_string(row, place, cell[:1], cell[1:2], cell[2:], style)
    else:
        sheet.write_string(row, place, cell, style)
