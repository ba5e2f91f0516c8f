"""The JSON of JMH: each benchmark's iterations, fork by fork."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from goodarm.tables.logs.log import (
    ScoredRow,
    Tool,
    ToolFile,
    json_values,
    mean_of_runs,
    short_labels,
    told_apart,
    with_parameters,
)
from goodarm.tables.logs.units import measured
from goodarm.tables.sources import File


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    values = json_values(file, "benchmark", "primaryMetric", "scoreUnit")
    if len(values) != 1 or not isinstance(runs := values[0], list):
        return None
    names = told_apart(f"{run['mode']} {with_parameters(run['benchmark'], run.get('params') or {})}" for run in runs)
    rows, figures, numbers = [], [], count(1)
    for name, run in zip(names, runs, strict=True):
        metric, labels = run["primaryMetric"], {"benchmark": name.partition(" ")[2], "mode": run["mode"]}
        if not (forks := _forks(metric)):
            return ToolFile([])
        for scores in forks:
            more = {**labels, "fork": next(numbers), **short_labels("params", run.get("params"))}
            rows += [ScoredRow(more, {"score": measured(score, metric["scoreUnit"])}) for score in scores]
        figures += mean_of_runs("score", labels, metric.get("score"), (score for fork in forks for score in fork))
    return ToolFile(rows, (), figures)


def _forks(metric: dict[str, Any]) -> list[list[float]]:
    """In the mode `sample`, an iteration is a histogram: each time, and how often it occurred."""
    return metric.get("rawData") or [
        [sum(time * often for time, often in bins) / sum(often for _, often in bins) for bins in fork]
        for fork in metric.get("rawDataHistogram") or ()
    ]


_RERUN = "Run it with -rf json, in a recent version"
_FIELDS = {"primaryMetric.rawData": "score", "primaryMetric.score": "score"}
JMH = Tool("JMH", ("benchmark",), _read, ("score", "score"), _FIELDS, rerun=_RERUN)
