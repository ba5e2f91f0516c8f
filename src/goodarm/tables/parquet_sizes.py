"""How large a Parquet file's columns are once unpacked, which Polars does not tell before it unpacks them.

The footer and the pages' headers are in Thrift's compact protocol, and their fields go by their numbers in the format.
"""

import io
from collections.abc import Iterator
from typing import Any

_SCHEMA, _GROUPS, _CHUNKS, _ABOUT_CHUNK = 2, 4, 1, 3
# What a page costs at the least, so that millions of empty ones are past the limit too.
_PAGE = 1_000


def pages(content: bytes) -> Iterator[tuple[str, int, int, bool]]:
    """Yield each page's column, values and unpacked bytes, and whether its texts share their beginnings."""
    file = io.BytesIO(content)
    file.seek(len(content) - 8 - int.from_bytes(content[-8:-4], "little"))
    footer = _struct(file)
    widths = [abs(leaf.get(2, 0)) * (leaf[1] == 7) for leaf in footer[_SCHEMA][1:] if 1 in leaf]  # of fixed-size bytes
    for group in footer.get(_GROUPS, ()):
        for chunk, width in zip((each[_ABOUT_CHUNK] for each in group[_CHUNKS]), widths, strict=True):
            column, start = chunk[3][0].decode(), min(chunk[9], chunk.get(11) or chunk[9]) or chunk.get(11, 0)
            file.seek(start)
            while file.tell() < start + chunk[7]:
                page = _struct(file)
                file.seek(abs(page[3]), io.SEEK_CUR)
                values = abs((about := page.get(5, page.get(8, {}))).get(1, 0))
                yield column, values, max(page[2], values * width, _PAGE), about.get(2 if 5 in page else 4) == 7


def _struct(file: io.BytesIO) -> dict[int, Any]:
    fields, number = {}, 0
    while head := file.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _value(file, 4)
        fields[number] = None if head & 15 < 3 else _value(file, head & 15)  # a flag has no bytes of its own
    return fields


def _value(file: io.BytesIO, kind: int) -> Any:
    if kind in (4, 5, 6):
        return (number := _unsigned(file)) >> 1 ^ -(number & 1)
    if kind in (9, 10):
        head = file.read(1)[0]
        return [_value(file, head & 15) for _ in range(head >> 4 if head < 240 else _unsigned(file))]
    if kind == 12:
        return _struct(file)
    return file.read(_unsigned(file)) if kind == 8 else file.read({1: 1, 2: 1, 3: 1, 7: 8}[kind])[0]


def _unsigned(file: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        number |= ((byte := file.read(1)[0]) & 127) << shift
        if byte < 128:
            break
    return number
