"""One file of a tool, and what the readers of such files share."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from goodarm.tables.sources import File

ERROR = "error"  # in place of the score of a sample that ended in one
SUMMARY = "own_summary"  # a column that is there to be ignored, by one who knows why a figure differs
_LONGEST_LABEL = 100


class Measured(NamedTuple):
    """A score whose unit, such as ms or ops/s, may differ from row to row."""

    value: float
    unit: str


class ScoredRow(NamedTuple):
    """One sample or run. The labels `item`, `content`, `task`, `filter`, `mode` and `reducer` mean the same everywhere.

    `content` is a hash of what the item asks. A row that `failed` has ERROR for every score. `usage` is what the sample
    took: its `time` in seconds, `tokens` and `cost`.
    """

    labels: dict[str, Any]
    scores: Mapping[str, Any]
    failed: bool = False
    usage: Mapping[str, float | None] = {}


class Figure(NamedTuple):
    """A mean that the tool itself reports, beside what it should be the mean of.

    Attributes:
        score: The score that it bears on, or None for all.
        labels: The rows that it bears on.
        items: Each item's or run's repeats, as the tool counts them: with any score that it gave to an error.
    """

    score: str | None
    labels: Mapping[str, str]
    stated: float
    items: Sequence[Sequence[Any]]


class ToolFile(NamedTuple):
    """A file's rows. One that only describes other files has none. `unfit` says why a field is no score."""

    rows: list[ScoredRow]
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    unfit: Mapping[str, str] = {}


class Tool(NamedTuple):
    """A tool whose output can be read.

    Attributes:
        arms: The labels that may name the arm.
        read: Takes a file and all that were given, and returns None unless the file is this tool's.
        usual: The scores to take for a binary outcome and for any other, if the user need not choose.
        fields: The columns that stand for some of the tool's own fields.
        grades: Takes the words in a column of scores, and returns the numbers that the tool gives them.
        rerun: How to get a file with single results.
    """

    name: str
    arms: tuple[str, ...]
    read: Callable[[File, Sequence[File]], ToolFile | None]
    usual: tuple[str, str] | None = None
    fields: Mapping[str, str] = {}
    grades: Callable[[Collection[str]], Mapping[str, float]] = lambda _: {}
    rerun: str = "Run it again"


def json_values(file: File, *keys: str) -> list[Any]:
    """Return a file's one JSON value, or that of each line, if these keys occur in it. Other files are not parsed."""
    text = file.decoded[0] if file.is_text else b""
    if not text[:100].lstrip().startswith((b"{", b"[")) or not all(f'"{key}"'.encode() in text for key in keys):
        return []
    with suppress(ValueError, RecursionError):
        return [json.loads(text)]
    with suppress(ValueError, RecursionError):  # the reader of plain JSON says where
        return [json.loads(line) for line in text.splitlines() if line.strip()]
    return []


def json_object(file: File, *keys: str) -> dict[str, Any]:
    """Return a file's one object if these keys occur in it, and else an empty one."""
    values = json_values(file, *keys)
    return values[0] if len(values) == 1 and isinstance(values[0], dict) else {}


def mean_of_runs(score: str, labels: Mapping[str, str], stated: object, runs: Iterable[Any]) -> list[Figure]:
    """Return the figure of results that have no repeats, if the tool states one."""
    return [Figure(score, labels, stated, [[run] for run in runs])] if isinstance(stated, int | float) else []


def with_parameters(name: str, parameters: Mapping[str, Any]) -> str:
    return f"{name} ({', '.join(f'{key}={value}' for key, value in parameters.items())})" if parameters else name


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
