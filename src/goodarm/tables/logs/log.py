"""One file of a tool, and what the readers of such files share."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from goodarm.tables.sources import File

ERROR = "error"  # in place of the score of a sample that ended in one
_LONGEST_LABEL = 100


class ScoredRow(NamedTuple):
    """One sample or run. The labels `item`, `content`, `task` and `filter` mean the same for every tool.

    `content` is a hash of what the item asks. A row that `failed` has ERROR for every score.
    """

    labels: dict[str, Any]
    scores: Mapping[str, Any]
    failed: bool = False


class ToolFile(NamedTuple):
    """A file's rows. One that only describes other files has none."""

    rows: list[ScoredRow]
    notes: Sequence[str] = ()


class Tool(NamedTuple):
    """A tool whose output can be read.

    Attributes:
        arms: The labels that may name the arm.
        read: Takes a file and all that were given, and returns None unless the file is this tool's.
        usual: The scores to take for a binary outcome and for any other, if the user need not choose.
    """

    name: str
    arms: tuple[str, ...]
    read: Callable[[File, Sequence[File]], ToolFile | None]
    usual: tuple[str, str] | None = None


def json_object(file: File, *keys: str) -> dict[str, Any]:
    """Return a file's one object if these keys occur in it, and else an empty one. Other files are not parsed."""
    text = file.decoded[0] if file.is_text else b""
    if not text[:100].lstrip().startswith(b"{") or not all(f'"{key}"'.encode() in text for key in keys):
        return {}
    try:
        return dict(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def short_labels(prefix: str, fields: object) -> dict[str, Any]:
    """Return the fields that may serve as labels, such as a question's subject. What is too long for one is `...`."""
    return {
        f"{prefix}.{key}": ... if isinstance(value, list | dict) or len(str(value)) > _LONGEST_LABEL else value
        for key, value in (fields.items() if isinstance(fields, dict) else ())
    }


def told_apart(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name.

    >>> told_apart("aba")
    ['a', 'b', 'a #2']
    """
    seen, apart = Counter[str](), []
    for name in names:
        seen[name] += 1
        apart.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return apart
