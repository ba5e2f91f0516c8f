"""What `promptfoo eval --output` writes, as JSON, JSON Lines or CSV: each test's result for each arm."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from goodarm.tables import delimited
from goodarm.tables.grid import fold
from goodarm.tables.logs.log import Figure, ScoredRow, Tool, ToolFile, digest, json_values, short_labels, told_apart
from goodarm.tables.sources import File

_ERRORED = 2  # a failureReason; a failed assertion has an error message too
# promptfoo counts a grader that broke as a failed assertion, and often only the reason tells them apart.
_UNGRADED = re.compile(
    r"(?:(?:Moderation )?API(?: call| response)? error|\w+ code execution failed|Custom function threw error"
    r"|Webhook error|Search rubric evaluation failed|Error parsing output)(?::|$)"
    r"|No output$|Could not (?:extract JSON|perform remote grading)|Rate limit exceeded"
)
# These graders pass on a provider's error in its own words, so it is a real grade that is known by its reason.
_GRADED = {
    "similar": "Similarity |Distance |None of the provided values",
    "classifier": "Classification |Maximum classification ",
    "answer-relevance": "Relevance ",
    "context-recall": "Recall ",
    "context-relevance": "Context relevance ",
    "context-faithfulness": "Faithfulness ",
    "model-graded-closedqa": "The submission ",
}
_REDACTED = "[REDACTED]"
_LONGEST_PROMPT = 60
_MOST_TITLES = 20  # rows that someone may have put above the header
_AFTER_OUTPUT = ["status", "score", "namedscores"]
_CSV = re.compile(rb'(?i:Status[" ,;\t]+Score[" ,;\t]+Named Scores)|[,;\t]"?\[(?:PASS|FAIL|ERROR)\] ')
_TITLE = re.compile(r"\[(?P<provider>.*?)\] (?P<prompt>.*)", re.DOTALL)
_EARLY_CELL = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \((-?[\d.]+)[,)])?")


class _Test(NamedTuple):
    """A row of promptfoo's table, with its result in each column. `details` tell it from tests that look the same."""

    variables: Mapping[str, Any]
    description: str | None
    affixes: list[str]
    details: object
    outputs: dict[Any, ScoredRow]


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    if (values := json_values(file, "provider", "namedScores")) and isinstance(document := values[0], dict):
        if {"provider", "prompt", "success", "score", "testIdx"} <= document.keys():
            return _from_json(values, (), None)
        summary = document["results"] if isinstance(document.get("results"), dict) else document
        if len(values) > 1 or not {"version", "stats", "results"} <= summary.keys():
            return None
        repeat = (document.get("runtimeOptions") or {}).get("repeat")
        return _from_json(summary["results"], summary.get("prompts") or (), repeat)
    if file.is_text and _CSV.search(file.decoded[0], 0, 1_000_000) and file.decoded[0][:1] != b"{":
        grid = delimited.parse(file.place, file.decoded[0], expect=(), notes=(), lines=False)
        rows = [cells for row in grid.cells.rows() if any(cells := [(cell or "").strip() for cell in row])]
        top = next((at for at, row in enumerate(rows[:_MOST_TITLES]) if _outputs(row)), 0)
        return _from_csv(rows[top], rows[top + 1 :])
    return None


def _from_json(results: list[dict[str, Any]], prompts: Sequence[dict[str, Any]], repeat: int | None) -> ToolFile:
    columns, tests = dict[Any, tuple[str, str]](), dict[int, _Test]()
    met = Counter[Any]()
    for result in sorted(results, key=lambda result: result.get("promptIdx", 0)):
        provider, prompt = result["provider"], result["prompt"]
        names = provider.get("label") or provider["id"], prompt.get("label") or prompt["raw"]
        columns[column := result.get("promptIdx", names)] = names
        if (index := result.get("testIdx", met[column])) not in tests:
            tests[index] = _test(result, index, repeat)
        tests[index].outputs[column] = _output(result)
        met[column] += 1
    rates = {}
    for column, prompt in enumerate(prompts):
        counts = [(prompt.get("metrics") or {}).get(f"test{kind}Count", 0) for kind in ("Pass", "Fail", "Error")]
        if sum(counts):
            rates[column] = counts[0] / sum(counts)
    return _log(columns, [tests[index] for index in sorted(tests)], rates)


def _test(result: dict[str, Any], index: int, repeat: int | None) -> _Test:
    case = result.get("testCase") or {}
    variables, options = case.get("vars") or result.get("vars") or {}, case.get("options") or {}
    details = [{key: value for key, value in case.items() if key not in ("vars", "metadata")}]
    if _REDACTED in json.dumps([variables, details]):
        is_single = options.get("repeat", repeat) == 1
        details.append({"test": index if is_single else result["prompt"].get("raw")})
    affixes = [f"{key}={options[key]}" for key in ("prefix", "suffix") if options.get(key)]
    return _Test(variables, case.get("description"), affixes, details, {})


def _output(result: dict[str, Any]) -> ScoredRow:
    grading, response = result.get("gradingResult"), result.get("response") or {}
    errored = result.get("failureReason") == _ERRORED or (_is_ungraded(grading) if grading else result.get("error"))
    scores = {**(result.get("namedScores") or {}), "pass": result["success"], "score": result["score"]}
    latency = None if response.get("cached") else result.get("latencyMs")
    usage = {
        "time": None if latency is None else latency / 1000,
        "tokens": (response.get("tokenUsage") or result.get("tokenUsage") or {}).get("total"),
        "cost": result.get("cost"),
    }
    return ScoredRow({"provider.id": result["provider"].get("id")}, scores, bool(errored), usage)


def _is_ungraded(grading: Mapping[str, Any]) -> bool:
    """Say whether the grader of any assertion failed to give a grade."""
    metadata, reason = grading.get("metadata") or {}, grading.get("reason") or ""
    if metadata.get("graderError"):
        return True
    if parts := grading.get("componentResults"):
        return any(_is_ungraded(part) for part in parts if part)
    if grading.get("pass") or grading.get("score") or "renderedGradingPrompt" in metadata:
        return False
    kind = (grading.get("assertion") or {}).get("type", "").removeprefix("not-").partition(":")[0]
    return not re.match(_GRADED[kind], reason) if kind in _GRADED else bool(_UNGRADED.match(reason))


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
        tests.append(test := _Test(variables, variables.pop("Description", None), [], None, {}))
        for at in outputs:
            status, score, named = _early_cell(row[at]) if is_early else row[at + 1 : at + 4]
            reason = next((row[to] for to in reasons if to > at), "")
            if status:
                passed = {"PASS": 1, "FAIL": 0, "ERROR": 0}.get(status, status)
                errored = status == "ERROR" or (status == "FAIL" and bool(_UNGRADED.match(reason)))
                test.outputs[at] = ScoredRow({}, {**json.loads(named or "{}"), "pass": passed, "score": score}, errored)
    return _log(columns, tests, {})


def _early_cell(cell: str) -> tuple[str, str, str]:
    """Return the status and the score that stand in front of an output, and no named scores."""
    return (found[1], found[2], "") if (found := _EARLY_CELL.match(cell)) else ("", "", "")


def _log(columns: Mapping[Any, tuple[str, str]], tests: Sequence[_Test], rates: Mapping[Any, float]) -> ToolFile:
    """Number the distinct tests from 0. Under --repeat, each is there several times.

    A column's pass rate is among the `rates`, or else is what promptfoo would show: the share of its rows that passed.
    """
    prompts = told_apart(f"{provider}\n{_shortened(prompt)}" for provider, prompt in columns.values())
    arms = {
        column: dict(zip(("provider", "prompt"), prompt.rsplit("\n", 1), strict=True))
        for column, prompt in zip(columns, prompts, strict=True)
    }
    numbers, rows, met, alike = dict[str, int](), [], Counter[int](), dict[str, dict[str, int]]()
    passes: dict[Any, dict[int, list[bool]]] = {column: {} for column in columns}
    for test in tests:
        given = {key: value for key, value in test.variables.items() if value != "" and not key.startswith("__")}
        shown = digest([{key: str(value) for key, value in given.items()}, test.description or None, *test.affixes])
        kinds = alike.setdefault(shown, {})
        kind = kinds.setdefault(digest(test.details), len(kinds))
        content = digest([shown, kind]) if kind else shown
        met[item := numbers.setdefault(content, len(numbers))] += 1
        labels = {"item": item, "epoch": met[item], "content": content, "description": test.description or None}
        for column, arm in arms.items():
            row = test.outputs.get(column, ScoredRow({}, {}))
            rows.append(row._replace(labels={**arm, **row.labels, **labels, **short_labels("vars", given)}))
            if row.scores:
                passes[column].setdefault(item, []).append(row.scores["pass"] == 1)
    figures = []
    for column, by_item in passes.items():
        if items := list(by_item.values()):
            rate = rates.get(column, sum(map(sum, items)) / sum(map(len, items)))
            figures.append(Figure(None, arms[column], rate, items))
    return ToolFile(rows, (), figures)


def _shortened(prompt: str) -> str:
    """A prompt without a label goes by its whole text, and two may differ only at the end."""
    line = " ".join(prompt.split())
    return line if len(line) <= _LONGEST_PROMPT else f"{line[: _LONGEST_PROMPT - 10]}… {digest(prompt)[:6]}"


_FIELDS = {"success": "pass", "testIdx": "item", "provider.label": "provider", "prompt.label": "prompt"}
PROMPTFOO = Tool("promptfoo", ("provider", "prompt"), _read, ("pass", "score"), _FIELDS)
