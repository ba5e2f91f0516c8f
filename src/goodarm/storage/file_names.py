"""A study's name and its file's."""

import re
import sys
import unicodedata

from goodarm.errors import InputError
from goodarm.wording import printable, quote

SUFFIX = ".db"
_MOST_BYTES = 200  # a worker's file adds 27, and file systems allow 255
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)  # Windows has these everywhere
# Many a study is named as a question, so its mark is refused only where it must be.
_RESERVED = re.compile(r'[/\\:*"<>|?]' if sys.platform == "win32" else r'[/\\:*"<>|]')
# Controls, breaks, overrides of direction, surrogates and noncharacters. Some scripts need joiners and other spaces.
_NO_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")


def composed(text: str) -> str:
    """Return text with each accent on its letter, since macOS may store them apart."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return what two names share if some file system takes them for one."""
    return composed(text).casefold()


def name_of(file: str) -> str:
    """Return the name of the study in a file."""
    stem = file.removesuffix(SUFFIX)
    return as_text(composed(stem if stem.strip(".") else file))  # a browser takes . and .. out of an address


def as_text(name: str) -> str:
    """Return a name with whatever is no text spelled out."""
    return _NO_TEXT.sub(lambda found: printable(found[0]), name)


def file_for(name: str) -> str:
    """Return the file for a study's new name, or refuse the name."""
    name = composed(name)
    if found := _NO_TEXT.search(name):
        mend = f"It holds the control character {quote(found[0])}: take that out."
    elif found := _RESERVED.search(name):
        systems = "no system allows" if found[0] == "/" else "Windows does not allow"
        mend = f"It is also a file's name, in which {systems} the sign {found[0]}. Use another, such as a hyphen."
    elif all(char.isspace() or char == "." or unicodedata.category(char) == "Cf" for char in name):
        mend = "It is blank, or only dots: add a word."
    elif name != name.strip():
        mend = "It begins or ends with a space: take that off."
    elif len(name.encode()) > _MOST_BYTES:
        mend = f"It is too long for a file's name: shorten it to {_MOST_BYTES} letters, or fewer in other scripts."
    elif _DEVICE.fullmatch(name):
        mend = "Windows keeps it for a device: choose another."
    else:
        return name + SUFFIX
    raise InputError(f"The name {quote(name)} cannot be a study's. {mend}")
