"""Where a table comes from, and which format it is in."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from goodarm.errors import InputError
from goodarm.tables import delimited, records
from goodarm.tables.grid import MOST_BYTES, Grid, check_bytes
from goodarm.wording import quote, setting

_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{\]]|\[\s*"|```json)')
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1\x15"


class Upload(NamedTuple):
    """A file that is already in memory."""

    name: str
    content: bytes


@dataclass(frozen=True)
class File:
    """A file that has been read, as a pipe can be only once. `place` is its name as messages show it."""

    name: str
    place: str
    content: bytes
    encoding: str | None
    on_disk: bool

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(_ZIP)

    @property
    def is_text(self) -> bool:
        return not self.content.startswith((*_ZIP, _OLD_OFFICE, _PARQUET))

    @cached_property
    def decoded(self) -> tuple[bytes, list[str]]:
        """Its text as UTF-8, and any note on how that was guessed."""
        from goodarm.tables.encoding import as_utf8

        return as_utf8(self.place, self.content, self.encoding)


class Frame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


# What else can be gone through is a cursor, or rows with names.
Source: TypeAlias = str | os.PathLike[str] | Upload | File | Grid | Frame | Mapping[str, Iterable[Any]] | Iterable[Any]


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | Upload | File)


def fetch(source: Any) -> tuple[str, bytes]:
    """Return a file's name as messages show it, and its content."""
    if isinstance(source, Upload):
        place, content = quote(source.name), source.content
    elif os.fspath(source) == "-":
        place, content = "Standard input", sys.stdin.buffer.read(MOST_BYTES + 1)
    else:
        place = quote(os.fspath(source))
        try:
            with Path(source).open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                check_bytes(place, size)
                content = file.read() if size else file.read(MOST_BYTES + 1)  # a pipe has no size
        except OSError as error:
            raise InputError(f"{place} cannot be read: {error.strerror}. Check the path.") from None
    check_bytes(place, len(content))
    return place, content


def opened(source: Any, encoding: str | None) -> File:
    """Read a file, unless that has been done."""
    if isinstance(source, File):
        return source
    if isinstance(source, Upload):
        return File(source.name, *fetch(source), encoding, on_disk=False)
    return File(os.fspath(source), *fetch(source), encoding, on_disk=os.fspath(source) != "-")


def rereadable(source: Source) -> Source:
    """Return a source that can be read twice, which a cursor or a generator cannot."""
    is_spent = isinstance(source, Iterator) or hasattr(source, "fetchone")
    return records.from_python("The table", source) if is_spent else source


def grids(
    source: Source,
    *,
    sheet: str | None,
    expect: Sequence[str],
    lines: bool = False,
    encoding: str | None = None,
    spare: Sequence[str] = (),
) -> Iterator[Grid]:
    """Yield a source's cells: a grid for each sheet that may be meant. With `lines`, text has one cell a line."""
    file = opened(source, encoding) if is_file(source) else None
    place = "The table" if file is None else file.place
    if file is not None and file.is_zip:
        from goodarm.tables import workbook

        yield from workbook.sheets(place, file.content, sheet)
        return
    if sheet is not None:
        raise InputError(f"{place} is not a workbook, so it has no sheets. Leave out {setting('sheet')}.")
    if file is None:
        yield source if isinstance(source, Grid) else records.from_python(place, source)
        return
    if file.content.startswith(_PARQUET):
        from goodarm.tables import parquet

        yield parquet.read(place, file.content, spare)
        return
    if file.content.startswith(_OLD_OFFICE):
        raise InputError(f"{place} is an old or password-protected workbook. Save the table as CSV or xlsx.")
    text, notes = file.decoded
    if not text or text.isspace():
        raise InputError(f"{place} is empty. Give a file with a table.")
    if _JSON.match(text):
        yield records.from_json(place, text.decode())
    else:
        yield delimited.parse(place, text, expect=expect, notes=notes, lines=lines)
