"""From the bytes of a text file to UTF-8."""

import codecs

import chardet

from goodarm.errors import InputError
from goodarm.wording import quote, setting

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WINDOWS = (*(f"cp{page}" for page in range(1250, 1258)), "cp932", "gb18030", "cp949", "cp950")
_MEND = f"it as UTF-8 CSV, or give {setting('encoding')}."
_KINDS = {
    "image/": "a picture",
    "audio/": "a recording",
    "video/": "a video",
    "application/pdf": "a PDF file",
    "application/gzip": "compressed",
    "application/x-sqlite3": "a database",
}


def as_utf8(place: str, content: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """Return a text as UTF-8 without a byte-order mark, and a note if its encoding was a guess."""
    notes = []
    if encoding is None:
        found = chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_UNICODE + _WINDOWS, compat_names=False
        )
        for start, kind in _KINDS.items():
            if (found["mime_type"] or "").startswith(start):
                raise InputError(f"{place} is {kind}. Save the table as CSV or xlsx.")
        # Chardet names no encoding for text with control characters, such as a terminal's colours.
        encoding = found["encoding"] or "utf-8"
        if encoding not in _UNICODE:
            notes.append(f"The file is not UTF-8: {encoding} was guessed. If names look wrong, save {_MEND}")
    try:
        text = content.decode(encoding).encode()
    except UnicodeError:
        raise InputError(f"{place} is not {quote(encoding)} text. Save {_MEND}") from None
    except (LookupError, TypeError, ValueError):
        raise InputError(f"The encoding {quote(encoding)} is not known. Give one such as utf-8 or cp1250.") from None
    if b"\0" in text:
        row = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise InputError(f"{place}, row {row}: a NUL byte shows that this is not text. Save it as CSV or xlsx.")
    while text.startswith(codecs.BOM_UTF8):
        text = text[3:]
    return text, notes
