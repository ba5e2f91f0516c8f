"""Files for the browser to save."""

import re
import threading
from collections.abc import Callable
from urllib.parse import quote

import polars as pl
from fastapi import Response

from goodarm.results import Result
from goodarm.tables.write import table_bytes
from goodarm.wording import shorten

_MEDIA_TYPES = {
    "html": "text/html",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_LONGEST_NAME = 60  # letters of up to four bytes, where a file's name has 255
_DRAWING = threading.Lock()  # Matplotlib is not safe in threads


def drawn(view: Callable[[Result], str], result: Result) -> str:
    """Return a view that has plots."""
    with _DRAWING:
        return view(result)


def table_download(table: pl.DataFrame, name: str, kind: str) -> Response:
    """Return a table as "csv" or "xlsx"."""
    return download(table_bytes(table, f".{kind}"), name, kind)


def download(content: bytes, name: str, kind: str) -> Response:
    """Return a file. Its name may be any text: what a file system or a header cannot hold is replaced (RFC 6266)."""
    letters = (letter if letter.isprintable() and letter not in '\\/:*?"<>|' else "_" for letter in name)
    name = f"{shorten(''.join(letters).lstrip('. '), _LONGEST_NAME)}.{kind}"
    plain = re.sub(r"[^A-Za-z0-9 .()+-]", "_", name)
    headers = {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[kind])
