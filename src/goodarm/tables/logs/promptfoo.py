"""What `promptfoo eval --output` writes, as JSON or CSV: each test's result under each provider and prompt."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from goodarm.tables import delimited
from goodarm.tables.grid import fold
from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile, digest, json_object, short_labels, told_apart
from goodarm.tables.sources import File

_ERRORED = 2  # a failureReason; a failed assertion has an error message too
# promptfoo counts a grader that broke as a failed assertion, and often only the reason tells them apart.
_UNGRADED = re.compile(
    r"API (?:call |response )?error|No output$|Could not (?:extract JSON|perform remote grading)|Rate limit exceeded"
)
_LONGEST_PROMPT = 60
_MOST_TITLES = 20  # rows that someone may have put above the header
_AFTER_OUTPUT = ["status", "score", "namedscores"]
_CSV = re.compile(rb'(?i:Status[" ,;\t]+Score[" ,;\t]+Named Scores)|[,;\t]"?\[(?:PASS|FAIL|ERROR)\] ')
_TITLE = re.compile(r"\[(?P<provider>.*?)\] (?P<prompt>.*)", re.DOTALL)
_EARLY_CELL = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \((-?[\d.]+)[,)])?")


class _Test(NamedTuple):
    """A row of promptfoo's table. `outputs` has the scores in each column, or None for an error."""

    variables: Mapping[str, Any]
    description: str | None
    assertions: object
    outputs: dict[Any, Mapping[str, Any] | None]


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    if document := json_object(file, "results", "provider", "namedScores"):
        summary = document["results"] if isinstance(document.get("results"), dict) else document
        return _from_json(summary["results"]) if {"version", "stats", "results"} <= summary.keys() else None
    if file.is_text and _CSV.search(file.decoded[0], 0, 1_000_000) and file.decoded[0][:1] != b"{":
        grid = delimited.parse(file.place, file.decoded[0], expect=(), notes=(), lines=False)
        rows = [cells for row in grid.cells.rows() if any(cells := [(cell or "").strip() for cell in row])]
        top = next((at for at, row in enumerate(rows[:_MOST_TITLES]) if _outputs(row)), 0)
        return _from_csv(rows[top], rows[top + 1 :])
    return None


def _from_json(results: list[dict[str, Any]]) -> ToolFile:
    columns, tests = dict[Any, tuple[str, str]](), dict[int, _Test]()
    met = Counter[Any]()
    for result in sorted(results, key=lambda result: result.get("promptIdx", 0)):
        provider, prompt, case = result["provider"], result["prompt"], result.get("testCase") or {}
        names = provider.get("label") or provider["id"], prompt.get("label") or prompt["raw"]
        columns[column := result.get("promptIdx", names)] = names
        test = _Test(case.get("vars") or result.get("vars") or {}, case.get("description"), case.get("assert"), {})
        grading = result.get("gradingResult")
        errored = result.get("failureReason") == _ERRORED or (_is_ungraded(grading) if grading else result.get("error"))
        scores = {**(result.get("namedScores") or {}), "pass": result["success"], "score": result["score"]}
        tests.setdefault(result.get("testIdx", met[column]), test).outputs[column] = None if errored else scores
        met[column] += 1
    return _log(columns, [tests[index] for index in sorted(tests)])


def _is_ungraded(grading: Mapping[str, Any]) -> bool:
    """Say whether the grader of any assertion failed to give a grade."""
    return bool(
        (grading.get("metadata") or {}).get("graderError")
        or (not grading.get("pass") and _UNGRADED.match(grading.get("reason") or ""))
        or any(_is_ungraded(part) for part in grading.get("componentResults") or () if part)
    )


def _outputs(header: list[str]) -> list[int]:
    titles = [*map(fold, header)]
    return [at for at in range(len(titles)) if titles[at + 1 : at + 4] == _AFTER_OUTPUT]


def _from_csv(header: list[str], rows: list[list[str]]) -> ToolFile | None:
    """An output's status and scores follow it in columns of their own. Earlier versions put them in front of it."""
    outputs = _outputs(header)
    if is_early := not outputs:
        titled = (at for at, title in enumerate(header) if _TITLE.match(title))
        outputs = [at for at in titled if all(_EARLY_CELL.match(row[at]) for row in rows if row[at])]
    if not outputs:
        return None
    titles = {at: _TITLE.match(header[at]) for at in outputs}
    columns = {at: (title["provider"], title["prompt"]) if title else ("", header[at]) for at, title in titles.items()}
    tests, reasons = [], [at for at, title in enumerate(header) if fold(title) == "graderreason"]
    for row in rows:
        variables = dict(zip(header[: outputs[0]], row, strict=False))
        tests.append(test := _Test(variables, variables.pop("Description", None), None, {}))
        for at in outputs:
            status, score, named = _early_cell(row[at]) if is_early else row[at + 1 : at + 4]
            reason = next((row[to] for to in reasons if to > at), "")
            if status == "ERROR" or (status == "FAIL" and _UNGRADED.match(reason)):
                test.outputs[at] = None
            elif status:
                passed = {"PASS": 1, "FAIL": 0}.get(status, status)
                test.outputs[at] = {**json.loads(named or "{}"), "pass": passed, "score": score}
    return _log(columns, tests)


def _early_cell(cell: str) -> tuple[str, str, str]:
    """Return the status and the score that stand in front of an output, and no named scores."""
    return (found[1], found[2], "") if (found := _EARLY_CELL.match(cell)) else ("", "", "")


def _log(columns: Mapping[Any, tuple[str, str]], tests: Sequence[_Test]) -> ToolFile:
    """Number the distinct tests from 0. Under --repeat, each is there several times."""
    prompts = told_apart(f"{provider}\n{_shortened(prompt)}" for provider, prompt in columns.values())
    arms = {column: prompt.rpartition("\n") for column, prompt in zip(columns, prompts, strict=True)}
    numbers, rows, met = dict[str, int](), [], Counter[int]()
    for test in tests:
        given = {key: value for key, value in test.variables.items() if value != "" and not key.startswith("__")}
        content = digest([{key: str(value) for key, value in given.items()}, test.description or None])
        met[item := numbers.setdefault(digest([content, test.assertions]), len(numbers))] += 1
        labels = {"item": item, "epoch": met[item], "content": content, "description": test.description or None}
        for column, (provider, _, prompt) in arms.items():
            scores = test.outputs.get(column, {})
            all_labels = {"provider": provider, "prompt": prompt, **labels, **short_labels("vars", given)}
            rows.append(ScoredRow(all_labels, scores or {}, failed=scores is None))
    return ToolFile(rows)


def _shortened(prompt: str) -> str:
    """A prompt without a label goes by its whole text, and two may differ only at the end."""
    line = " ".join(prompt.split())
    return line if len(line) <= _LONGEST_PROMPT else f"{line[: _LONGEST_PROMPT - 10]}… {digest(prompt)[:6]}"


PROMPTFOO = Tool("promptfoo", ("provider", "prompt"), _read, ("pass", "score"))
