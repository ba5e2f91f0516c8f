"""An entry as a row of a table, with a checksum that covers the whole row."""

import json
import struct
import zlib
from collections.abc import Callable

from goodarm.storage.log import Entry

_OPENING = '{"crc":"'
_REST = len(_OPENING) + 9  # where the body goes on, after eight digits and a quotation mark
_pack = struct.Struct(">qd").pack
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=lambda array: array.tolist()).encode
_decode: Callable[[str], tuple[Entry, int]] = json.JSONDecoder().raw_decode


def _checksum(position: int, time: float, kind: str, rest: str) -> str:
    return zlib.crc32(_pack(position, time) + (kind + rest).encode()).to_bytes(4).hex()


def has_checksum(body: object) -> bool:
    """Say whether a body begins with a checksum, as none of format 1 does."""
    return isinstance(body, str) and body.startswith(_OPENING)


def body_of(position: int, time: float, entry: Entry) -> str:
    """Return the JSON object to store for an entry."""
    fields = {key: value for key, value in entry.items() if key not in ("kind", "time")}
    rest = "," * bool(fields) + _encode(fields)[1:]
    return f'{_OPENING}{_checksum(position, time, entry["kind"], rest)}"{rest}'


def entry_of(position: int, time: float, kind: str, body: str, *, needs_checksum: bool) -> Entry:
    """Return the entry in a row, or raise a `ValueError` that says what is wrong with it."""
    try:
        entry, end = _decode(body)
        stored = entry.pop("crc", None)
        is_sound = not needs_checksum if stored is None else stored == _checksum(position, time, kind, body[_REST:])
        entry["kind"], entry["time"] = kind, time
    except (ValueError, TypeError, AttributeError, RecursionError, struct.error):
        raise ValueError("cannot be read") from None
    if not is_sound or end != len(body):
        raise ValueError("does not match its checksum")
    return entry
