"""What `go test -bench` prints: a line for each run, with a name, a number of iterations, and values with units."""

import re
from collections.abc import Sequence

from goodarm.errors import InputError
from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile
from goodarm.tables.sources import File

_NAME = r"Benchmark(?![a-z])\S*"
_RESULT = re.compile(rf"({_NAME})\s+(\d+)((?:\s+[-+\d.e]+ [^\s\d]\S*)+)")
_FAILED = re.compile(rf"--- FAIL: ({_NAME})")
_TIMED = re.compile(r"\d\s+[\d.]+ ns/op\b")
_SETTINGS = ("pkg", "goos", "goarch", "cpu")


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    text = file.decoded[0] if file.is_text else b""
    if b"Benchmark" not in text or not re.search(rb"(?m)^(?:Benchmark\S*\s+\d+\s+\S+ \S+/op\b|goos: )", text):
        return None
    rows, settings = [], dict[str, str]()
    for number, line in enumerate(map(str.strip, text.decode().splitlines()), 1):
        key, _colon, value = line.partition(": ")
        if key in _SETTINGS:
            settings[key] = value
        elif found := _RESULT.fullmatch(line):
            words = found[3].split()
            labels = {"name": found[1], **settings, "iterations": found[2]}
            rows.append(ScoredRow(labels, dict(zip(words[1::2], map(float, words[::2]), strict=True))))
        elif found := _FAILED.search(line):
            rows.append(ScoredRow({"name": found[1], **settings}, {}, failed=True))
        elif _TIMED.search(line):
            raise InputError(
                f"{file.place}, line {number}: other output has cut this result of go test from its name. "
                "Let the benchmark print nothing, or mend the line."
            )
    # A benchmark fails with any that it runs, and has no result of its own.
    parents = {row.labels["name"].rpartition("/")[0] for row in rows}
    return ToolFile([row for row in rows if not (row.failed and row.labels["name"] in parents)])


GO_BENCH = Tool("go test -bench", ("name", *_SETTINGS), _read, ("ns/op", "ns/op"))
