"""Inspect's logs: one JSON object, or an .eval archive with a header and a summary of each sample."""

import io
import json
import re
import sys
import zlib
from collections.abc import Sequence
from itertools import product
from typing import Any

from goodarm.errors import InputError
from goodarm.tables.grid import MOST_ROWS, check_bytes, listed
from goodarm.tables.logs.log import ERROR, ScoredRow, Tool, ToolFile, digest, json_object, short_labels
from goodarm.tables.sources import File
from goodarm.wording import quote

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_UNGRADED = ("grader_failed", "scoring_failed")
_NO_GRADE = "Grade not found in model output"  # earlier versions score this as incorrect
_HEADER, _START = "header.json", "_journal/start.json"
_COMPARED = 800  # characters of an input: an archive's summaries cut long ones short


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    log = _unpacked(file) if file.is_zip else json_object(file, "eval", "task", "model", "dataset")
    if not isinstance(spec := log.get("eval"), dict):
        return None
    config, status, notes = spec.get("config", {}), log.get("status", "started"), []
    # A sample that was run again is there twice, and the later one stands.
    samples = {(sample["id"], sample["epoch"]): sample for sample in log.get("samples") or ()}
    if not samples:
        raise InputError(f"{file.place} is an Inspect log without samples. Let it finish, with log_samples on.")
    ids, epochs = spec["dataset"].get("sample_ids"), range(1, min(config.get("epochs") or 1, MOST_ROWS) + 1)
    if ids is None and status != "success":
        raise InputError(
            f"{file.place} is an unfinished Inspect log ({quote(status)}), which does not list the samples that it "
            "lacks. The quick ones may be the easy ones: finish it with inspect eval-retry."
        )
    run = {"task": spec["task"], "solver": spec.get("solver"), **short_labels("task_args", spec.get("task_args"))}
    rows, ran = [], len(samples)
    for id_, epoch in dict.fromkeys([*samples, *product(ids or (), epochs)]):
        sample = samples.get((id_, epoch), {})
        labels = {"model": spec["model"], "item": id_, "epoch": epoch, "content": _content(sample), **run}
        scores = {} if sample.get("invalidation") else _scores(sample)
        # A sample that ended in an error may have been scored all the same, on the part that had run.
        rows.append(
            ScoredRow(labels | short_labels("metadata", sample.get("metadata")), scores, bool(sample.get("error")))
        )
    if status != "success" or ran < len(rows):
        notes.append(f"The log's status is {quote(status)}, and it has {ran:,} of its {len(rows):,} samples.")
    if len(epochs) > 1 and (others := [name for name in config.get("epochs_reducer") or () if name != "mean"]):
        notes.append(f"Epochs are averaged here, where the log reduces them with {listed(others)}.")
    return ToolFile(rows, notes)


def _unpacked(file: File) -> dict[str, Any]:
    """Return an archive as the JSON log would hold it. Until a run ends, all is in its journal."""
    if _START.encode() not in file.content and _HEADER.encode() not in file.content:
        return {}
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        names = set(archive.namelist())
        if (header := _HEADER if _HEADER in names else _START) not in names:
            return {}
        journal = [name for name in names if re.fullmatch(r"_journal/summaries/\d+\.json", name)]
        parts = ["summaries.json"] if "summaries.json" in names else sorted(journal, key=lambda name: (len(name), name))
        check_bytes(file.place, sum(archive.getinfo(name).file_size for name in (header, *parts)), "unpacks to")
        log, *batches = (json.loads(archive.read(name)) for name in (header, *parts))
    except (zipfile.BadZipFile, zlib.error, ZstdError, json.JSONDecodeError, EOFError, RuntimeError):
        raise InputError(f"{file.place} is a damaged Inspect log. Copy it again once its run has ended.") from None
    return {**log, "samples": [sample for batch in batches for sample in batch]}


def _content(sample: dict[str, Any]) -> str | None:
    if not (asked := sample.get("input")):
        return None
    if not isinstance(asked, str):
        parts = asked[-1]["content"]
        asked = parts if isinstance(parts, str) else " ".join(part.get("text", "") for part in parts)
    return digest(" ".join(asked.split())[:_COMPARED])


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    """Return each scorer's value as Inspect's own metrics take it. One with several values gives a column for each."""
    scores = dict[str, Any]()
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value")
        values = {f"{scorer}.{key}": value[key] for key in value} if isinstance(value, dict) else {scorer: value}
        failed = score.get("reason") in _UNGRADED or (score.get("explanation") or "").startswith(_NO_GRADE)
        scores |= dict.fromkeys(values, ERROR) if failed else values
    return {
        name: _GRADES.get(value, _WORDS.get(value.lower(), value)) if isinstance(value, str) else value
        for name, value in scores.items()
    }


INSPECT = Tool("Inspect", ("model",), _read)
