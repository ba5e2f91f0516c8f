"""What `hyperfine --export-json` writes: each command's runs, in seconds."""

from collections.abc import Sequence
from typing import Any

from goodarm.tables.logs.log import (
    ScoredRow,
    Tool,
    ToolFile,
    json_object,
    mean_of_runs,
    short_labels,
    told_apart,
    with_parameters,
)
from goodarm.tables.sources import File

_RUNNING_PEAK = (
    "is the highest peak of all runs so far, those of earlier commands too, and not a run's own. "
    "Measure each run in a process of its own, as /usr/bin/time does"
)


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    results = json_object(file, "results", "command", "median").get("results")
    if not isinstance(results, list) or not results or not all(map(_has_runs, results)):
        return None
    names = [result.get("name") or result["command"] for result in results]
    # Commands that do not show their parameters differ by nothing else.
    names = [
        with_parameters(name, _parameters(result)) if names.count(name) > 1 else name
        for name, result in zip(names, results, strict=True)
    ]
    rows, figures = [], []
    for name, result in zip(told_apart(" ".join(name.split()) for name in names), results, strict=True):
        for code, scores in (runs := _runs(result)):
            labels = {"command": name, "exit_code": "signal" if code is None else code}
            rows.append(ScoredRow(labels | short_labels("parameters", _parameters(result)), scores))
        stated = result.get("summary", {}).get("time_wall_clock", result).get("mean")
        figures += mean_of_runs("time", {"command": name}, stated, (scores["time"] for _, scores in runs))
    has_peaks = any("memory_usage_byte" in result for result in results)
    return ToolFile(rows, (), figures, dict.fromkeys(["memory", "memory_usage_byte"] * has_peaks, _RUNNING_PEAK))


def _has_runs(result: object) -> bool:
    return isinstance(result, dict) and "command" in result and ("times" in result or "measurements" in result)


def _parameters(result: dict[str, Any]) -> dict[str, Any]:
    given = result.get("parameters") or {}
    return {key: value.get("value") if isinstance(value, dict) else value for key, value in given.items()}


def _runs(result: dict[str, Any]) -> list[tuple[int | None, dict[str, Any]]]:
    """Return each run's exit code and measurements. Version 1 has a list for each, and version 2 an object a run."""
    if "times" in result:
        times = result["times"]
        codes = result.get("exit_codes") or [0] * len(times)
        return [(code, {"time": time}) for code, time in zip(codes, times, strict=True)]
    ours = {"time_wall_clock": "time", "memory_peak_resident": "memory"}
    return [
        (run.get("exit_code", 0), {ours.get(key, key): run[key]["value"] for key in run if isinstance(run[key], dict)})
        for run in result["measurements"]
    ]


HYPERFINE = Tool("hyperfine", ("command",), _read, ("time", "time"), {"times": "time"})
