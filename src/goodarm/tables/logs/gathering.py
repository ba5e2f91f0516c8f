"""One table from all of a tool's files."""

from collections.abc import Sequence
from typing import NamedTuple

from goodarm.errors import InputError
from goodarm.tables.grid import check_rows
from goodarm.tables.logs.harness import HARNESS
from goodarm.tables.logs.hyperfine import HYPERFINE
from goodarm.tables.logs.inspect_ai import INSPECT
from goodarm.tables.logs.log import ERROR, Tool, ToolFile
from goodarm.tables.logs.promptfoo import PROMPTFOO
from goodarm.tables.records import from_python
from goodarm.tables.sources import File
from goodarm.tables.table import Table, table_of
from goodarm.wording import counted

TOOLS = (HARNESS, INSPECT, PROMPTFOO, HYPERFINE)


class Logs(NamedTuple):
    """A tool's rows, and the columns that hold scores."""

    tool: Tool
    table: Table
    scores: list[str]


def recognised(files: Sequence[File]) -> Logs | None:
    """Return the files as one table if a tool wrote them, and None if they are plain tables."""
    found = [_read(file, files) for file in files]
    if not (logs := [(file, *each) for file, each in zip(files, found, strict=True) if each is not None]):
        return None
    first, tool, _ = logs[0]
    for file, each in zip(files, found, strict=True):
        if each is None or each[0] is not tool:
            raise InputError(f"{first.place} is from {tool.name}, and {file.place} is not. Give one tool's files.")
    filled = [(file, log) for file, _, log in logs if log.rows]
    if not filled:
        mend = "Run it with --log_samples, and give the samples_*.jsonl files" if tool is HARNESS else "Run it again"
        raise InputError(f"{first.place} is from {tool.name}, and has no result of a single sample. {mend}.")
    place = filled[0][0].place + f" with {counted(len(filled) - 1, 'more file')}" * (len(filled) > 1)
    rows = [row._replace(labels={**row.labels, "file": file.name}) for file, log in filled for row in log.rows]
    check_rows(place, len(rows))
    labels = {
        name: [row.labels.get(name) for row in rows] for name in {key: None for row in rows for key in row.labels}
    }
    labels = {name: cells for name, cells in labels.items() if ... not in cells and cells.count(None) < len(cells)}
    scores = {
        name if name not in labels else f"scores.{name}": [
            ERROR if row.failed else int(score) if isinstance(score := row.scores.get(name), bool) else score
            for row in rows
        ]
        for name in {key: None for row in rows for key in row.scores}
    }
    table = table_of(from_python(place, scores | labels))
    table.notes.extend(f"{file.place}: {note}" for file, log in filled for note in log.notes)
    return Logs(tool, table, list(scores))


def _read(file: File, files: Sequence[File]) -> tuple[Tool, ToolFile] | None:
    for tool in TOOLS:
        try:
            if (log := tool.read(file, files)) is not None:
                return tool, log
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"{file.place} looks like the output of {tool.name}, but is not laid out as that is. Give it as the "
                "tool wrote it, or give a table with columns for the arm, the item and the score."
            ) from None
    return None
