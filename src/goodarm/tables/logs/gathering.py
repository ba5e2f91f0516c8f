"""One table from all of a tool's files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from goodarm.errors import InputError
from goodarm.tables.grid import check_rows
from goodarm.tables.logs.go_bench import GO_BENCH
from goodarm.tables.logs.google_benchmark import GOOGLE_BENCHMARK
from goodarm.tables.logs.harness import HARNESS
from goodarm.tables.logs.hyperfine import HYPERFINE
from goodarm.tables.logs.inspect_ai import INSPECT
from goodarm.tables.logs.jmh import JMH
from goodarm.tables.logs.log import ERROR, SUMMARY, Tool, ToolFile
from goodarm.tables.logs.promptfoo import PROMPTFOO
from goodarm.tables.logs.pytest_benchmark import PYTEST_BENCHMARK
from goodarm.tables.logs.units import in_one_unit
from goodarm.tables.records import from_python
from goodarm.tables.sources import File
from goodarm.tables.table import Table, table_of
from goodarm.wording import counted

TOOLS = (HARNESS, INSPECT, PROMPTFOO, HYPERFINE, GOOGLE_BENCHMARK, PYTEST_BENCHMARK, JMH, GO_BENCH)


class Logs(NamedTuple):
    """A tool's rows, and the columns that hold scores and usage, which rows `failed`, and each file with its log."""

    tool: Tool
    table: Table
    scores: list[str]
    usage: list[str]
    failed: list[bool]
    files: list[tuple[File, ToolFile]]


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
        raise InputError(f"{first.place} is from {tool.name}, and has no result of a single sample. {tool.rerun}.")
    place = filled[0][0].place + f" with {counted(len(filled) - 1, 'more file')}" * (len(filled) > 1)
    rows = [
        row._replace(labels={**row.labels, "file": file.name, SUMMARY: "yes" if log.figures else None})
        for file, log in filled
        for row in log.rows
    ]
    check_rows(place, len(rows))
    labels, usage = _filled(_columns(row.labels for row in rows)), _filled(_columns(row.usage for row in rows))
    scores, notes = {}, []
    given = _columns(row.scores for row in rows) or {name: [None] * len(rows) for name in tool.usual or ["score"]}
    for name, cells in given.items():
        cells, converted = in_one_unit(name, cells)
        notes += converted
        scores[name if name not in labels else f"scores.{name}"] = [
            ERROR if row.failed else int(cell) if isinstance(cell, bool) else cell
            for row, cell in zip(rows, cells, strict=True)
        ]
    usage = {name if name not in scores else f"usage.{name}": cells for name, cells in usage.items()}
    table = table_of(from_python(place, scores | labels | usage))
    table.notes.extend([*(f"{file.place}: {note}" for file, log in filled for note in log.notes), *notes])
    return Logs(tool, table, list(scores), list(usage), [row.failed for row in rows], filled)


def _columns(records: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    rows = list(records)
    return {name: [row.get(name) for row in rows] for name in {key: None for row in rows for key in row}}


def _filled(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {name: cells for name, cells in columns.items() if ... not in cells and cells.count(None) < len(cells)}


def _read(file: File, files: Sequence[File]) -> tuple[Tool, ToolFile] | None:
    for tool in TOOLS:
        try:
            if (log := tool.read(file, files)) is not None:
                return tool, log
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
            raise InputError(
                f"{file.place} looks like the output of {tool.name}, but is not laid out as that is. Give it as the "
                "tool wrote it, or give a table with columns for the arm, the item and the score."
            ) from None
    return None
