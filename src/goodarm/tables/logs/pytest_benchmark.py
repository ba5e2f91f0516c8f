"""The JSON of pytest-benchmark: each test's rounds, in seconds a call."""

from collections import Counter
from collections.abc import Sequence

from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile, json_object, mean_of_runs, short_labels, told_apart
from goodarm.tables.sources import File


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    tests = json_object(file, "benchmarks", "fullname", "stats", "rounds").get("benchmarks")
    if not isinstance(tests, list):
        return None
    if not all("data" in test["stats"] for test in tests):
        return ToolFile([])
    often = Counter(test["name"] for test in tests)
    names = told_apart(test["name" if often[test["name"]] == 1 else "fullname"] for test in tests)
    rows, figures = [], []
    for name, test in zip(names, tests, strict=True):
        labels = {"name": name, "fullname": test["fullname"], "group": test.get("group")}
        labels |= short_labels("params", test.get("params"))
        rows += [ScoredRow(labels, {"time": time}) for time in test["stats"]["data"]]
        figures += mean_of_runs("time", {"name": name}, test["stats"].get("mean"), test["stats"]["data"])
    return ToolFile(rows, (), figures)


_RERUN = "Run it with --benchmark-json, or add --benchmark-save-data"
PYTEST_BENCHMARK = Tool("pytest-benchmark", ("name",), _read, ("time", "time"), {"stats.data": "time"}, rerun=_RERUN)
