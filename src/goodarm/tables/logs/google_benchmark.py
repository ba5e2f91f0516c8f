"""The JSON of Google Benchmark: a row for each repetition, and then rows that sum them up."""

import re
from collections.abc import Sequence
from typing import Any

from goodarm.errors import InputError
from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile, json_object, mean_of_runs
from goodarm.tables.logs.units import measured
from goodarm.tables.sources import File
from goodarm.wording import quote

_TIMES = ("real_time", "cpu_time")
_LABELS = ("run_name", "run_type", "repetition_index", "threads", "iterations", "label")
_NO_COUNTERS = {*_TIMES, *_LABELS, "family_index", "per_family_instance_index", "repetitions"}
_AGGREGATE = re.compile(r"_(mean|median|stddev|cv|BigO|RMS)$")  # early versions have no run_type
_RERUN = "Run it with --benchmark_repetitions, and without reporting only aggregates"


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    document = json_object(file, "benchmarks", "real_time", "time_unit")
    if not isinstance(document.get("benchmarks"), list):
        return None
    rows, ran, means = [], dict[str, list[dict[str, Any]]](), dict[str, dict[str, Any]]()
    for run in document["benchmarks"]:
        suffix = _AGGREGATE.search(name := run["name"])
        if run.get("run_type", "aggregate" if suffix else "iteration") == "aggregate":
            if name.endswith("_mean"):
                means[name.removesuffix("_mean")] = run
            continue
        failed, runs = bool(run.get("error_occurred") or run.get("skipped")), ran.setdefault(name, [])
        scores: dict[str, Any] = {}
        if not failed:
            runs.append(run)
            scores = {key: measured(run[key], run["time_unit"]) for key in _TIMES if key in run}
            scores |= {key: run[key] for key in run if key not in _NO_COUNTERS and type(run[key]) in (int, float)}
        rows.append(ScoredRow({"name": name, **{key: run.get(key) for key in _LABELS}}, scores, failed))
    figures = []
    for name, mean in means.items():
        if name not in ran:
            raise InputError(f"{file.place} has only the mean and other aggregates of {quote(name)}. {_RERUN}.")
        for key in _TIMES:
            figures += mean_of_runs(key, {"name": name}, mean.get(key), (run.get(key) for run in ran[name]))
    return ToolFile(rows, (), figures)


GOOGLE_BENCHMARK = Tool("Google Benchmark", ("name",), _read, ("real_time", "real_time"), rerun=_RERUN)
