"""The samples that lm-evaluation-harness writes with --log_samples: a line for each document and filter."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from goodarm.tables.grid import listed
from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile, json_object, json_values, mean_of_runs, short_labels
from goodarm.tables.sources import File, opened
from goodarm.wording import setting

_NAME = re.compile(r"samples_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)")
# Early versions do not list their metrics, which are all the other keys.
_NO_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}


def _read(file: File, given: Sequence[File]) -> ToolFile | None:
    if "configs" in json_object(file, "results", "configs", "n-shot"):
        return ToolFile([])
    samples = json_values(file, "filtered_resps", "doc_id")
    if not samples or not isinstance(samples[0], dict) or not {"filtered_resps", "doc_id"} <= samples[0].keys():
        return None
    path = Path(file.name)
    task, model, results = None, path.stem, {}
    if named := _NAME.fullmatch(path.stem):
        task, results = named["task"], _results(file, path.with_name(f"results_{named['date']}.json"), given)
        model = results.get("model_name") or (path.absolute().parent.name if file.on_disk else named["date"])
    declared = results.get("configs", {}).get(task, {}).get("metric_list") or ()
    ways = {"perplexity": "perplexity"} | {
        str(each["metric"]): each["aggregation"] for each in declared if "aggregation" in each
    }
    stated = results.get("results", {}).get(task, {})
    rows, met, unfit, found = [], Counter[Any](), dict[str, str](), dict[tuple[str, str, str], list[Any]]()
    for sample in samples:
        met[item := sample["doc_id"]] += 1
        labels = {"model": model, "item": item, "task": task, "filter": sample.get("filter", met[item])}
        labels |= {"content": sample.get("doc_hash"), **short_labels("doc", sample.get("doc"))}
        scores = {}
        for metric in sample.get("metrics") or [key for key in sample if key not in _NO_METRICS and "hash" not in key]:
            name, value, way = metric, sample.get(metric), ways.get(metric, "mean")
            if isinstance(value, list | dict):
                unfit[metric] = "is no single score for each document. Choose another"
                continue
            if way == "perplexity":
                name, value = f"log_{metric}", None if value is None else -float(value)
                unfit[metric] = (
                    "is no mean over documents, and what each holds under that name is a log-likelihood. "
                    f"Give {setting('value_column', name)}: its mean is the perplexity's logarithm, so lower is better"
                )
            elif way not in ("mean", "nanmean") and f"{metric},{labels['filter']}" not in stated:
                unfit[metric] = "is no mean over documents in this task. Choose another"
                continue
            scores[name] = value
            found.setdefault((name, metric, str(labels["filter"])), []).append(value)
        rows.append(ScoredRow(labels, scores))
    figures = []
    for (name, metric, filter_), values in found.items():
        if isinstance(figure := stated.get(f"{metric},{filter_}"), int | float):
            figures += mean_of_runs(name, {"filter": filter_}, figure if name == metric else math.log(figure), values)
    passed = [metric for metric in unfit if ways.get(metric) != "perplexity"]
    notes = [f"Passed over {listed(passed)}, which is no mean of one score for each document."] * bool(passed)
    if len(met) < (expected := results.get("n-samples", {}).get(task, {}).get("effective", 0)):
        notes.append(f"It has {len(met):,} documents, and its run had {expected:,}.")
    return ToolFile(rows, notes, figures, unfit)


def _results(file: File, path: Path, given: Sequence[File]) -> dict[str, Any]:
    """Return the summary of the same run, which alone names the model."""
    found = next((other for other in given if Path(other.name) == path), None)
    if found is None and file.on_disk and path.is_file():
        found = opened(path, None)
    return {} if found is None else json_object(found)


HARNESS = Tool(
    "lm-evaluation-harness",
    ("model",),
    _read,
    fields={"doc_id": "item"},
    rerun="Run it with --log_samples, and give the samples_*.jsonl files",
)
