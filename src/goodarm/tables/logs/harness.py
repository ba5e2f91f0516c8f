"""The samples that lm-evaluation-harness writes with --log_samples: a line for each document and filter."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from goodarm.tables.grid import listed
from goodarm.tables.logs.log import ScoredRow, Tool, ToolFile, json_object, short_labels
from goodarm.tables.sources import File, opened

_NAME = re.compile(r"samples_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)")
# Early versions do not list their metrics, which are all the other keys.
_NO_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}


def _read(file: File, given: Sequence[File]) -> ToolFile | None:
    if "configs" in json_object(file, "results", "configs", "n-shot"):
        return ToolFile([])
    if not (samples := _samples(file)):
        return None
    path = Path(file.name)
    task, model, expected = None, path.stem, 0
    if named := _NAME.fullmatch(path.stem):
        task, results = named["task"], _results(file, path.with_name(f"results_{named['date']}.json"), given)
        model = results.get("model_name") or (path.absolute().parent.name if file.on_disk else named["date"])
        expected = results.get("n-samples", {}).get(task, {}).get("effective", 0)
    rows, met, lists = [], Counter[Any](), dict[str, None]()
    for sample in samples:
        met[item := sample["doc_id"]] += 1
        metrics = sample.get("metrics") or [key for key in sample if key not in _NO_METRICS and "hash" not in key]
        lists |= {name: None for name in metrics if isinstance(sample.get(name), list | dict)}
        labels = {"model": model, "item": item, "task": task, "filter": sample.get("filter", met[item])}
        labels |= {"content": sample.get("doc_hash"), **short_labels("doc", sample.get("doc"))}
        rows.append(ScoredRow(labels, {name: sample.get(name) for name in metrics if name not in lists}))
    notes = [f"Passed over {listed(list(lists))}, which is no single score for each document."] * bool(lists)
    if len(met) < expected:
        notes.append(f"It has {len(met):,} documents, and its run had {expected:,}.")
    return ToolFile(rows, notes)


def _samples(file: File) -> list[dict[str, Any]]:
    text = file.decoded[0].strip() if file.is_text else b""
    if not text.startswith(b"{") or b'"filtered_resps"' not in text.partition(b"\n")[0]:
        return []
    try:
        samples = [json.loads(line) for line in text.splitlines() if line.strip()]
    except (ValueError, RecursionError):  # the reader of plain JSON says where
        return []
    return samples if "doc_id" in samples[0] else []


def _results(file: File, path: Path, given: Sequence[File]) -> dict[str, Any]:
    """Return the summary of the same run, which alone names the model."""
    found = next((other for other in given if Path(other.name) == path), None)
    if found is None and file.on_disk and path.is_file():
        found = opened(path, None)
    return {} if found is None else json_object(found)


HARNESS = Tool("lm-evaluation-harness", ("model",), _read)
