"""Inspect's logs: one JSON object, or an .eval archive."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from goodarm.errors import InputError
from goodarm.tables.logs.eval_archive import unpacked
from goodarm.tables.logs.log import ERROR, Figure, ScoredRow, Tool, ToolFile, digest, json_object, short_labels
from goodarm.tables.sources import File
from goodarm.wording import counted, quote

ARM = "goodarm_arm"  # in a log's metadata, the name of its arm
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
# The reasons that Inspect gives for a score: those that blame the scorer, and those that leave the score standing.
_UNGRADED = ("grader_failed", "scoring_failed", "timeout")
_GRADED = ("invalid_response_format", "refusal", "no_response", "zeroed")
_NO_GRADE = "Grade not found in model output"  # earlier versions score this as incorrect
_MOST_UNRUN, _MOST_A_SAMPLE = 100_000, 20  # rows, beyond what the file spells out


def _read(file: File, _: Sequence[File]) -> ToolFile | None:
    log = unpacked(file) if file.is_zip else json_object(file, "eval", "task", "model", "dataset")
    if not isinstance(spec := log.get("eval"), dict):
        return None
    config, status, notes = spec.get("config", {}), log.get("status", "started"), []
    # A sample that was run again is there twice, and the later one stands.
    samples = {(sample["id"], sample["epoch"]): sample for sample in log.get("samples") or ()}
    if not samples:
        raise InputError(f"{file.place} is an Inspect log without samples. Let it finish, with log_samples on.")
    ids, epochs = spec["dataset"].get("sample_ids"), config.get("epochs") or 1
    if ids is None and status != "success":
        raise InputError(
            f"{file.place} is an unfinished Inspect log ({quote(status)}), which does not list the samples that it "
            "lacks. The quick ones may be the easy ones: finish it with inspect eval-retry."
        )
    ids, reducers = ids or (), list(dict.fromkeys(config.get("epochs_reducer") or ["mean"]))
    if max(len(ids) * epochs, len(samples)) * len(reducers) > max(_MOST_UNRUN, _MOST_A_SAMPLE * len(samples)):
        raise InputError(
            f"{file.place} declares {counted(epochs, 'epoch')} of {counted(len(ids), 'item')}, and "
            f"{counted(len(reducers), 'reducer')}, but holds only {counted(len(samples), 'sample')}. Let it finish."
        )
    run = {"task": spec["task"], "solver": spec.get("solver"), **short_labels("task_args", spec.get("task_args"))}
    run["arm"] = (spec.get("metadata") or {}).get(ARM)
    rows, wanted = [], dict.fromkeys([*samples, *(product(ids, range(1, epochs + 1)) if ids else ())])
    for id_, epoch in wanted:
        sample = samples.get((id_, epoch), {})
        labels = {"model": spec["model"], "item": id_, "epoch": epoch, "content": _content(sample), **run}
        labels |= short_labels("metadata", sample.get("metadata"))
        stands = not sample.get("invalidation")
        # A sample that ended in an error may have been scored all the same, on the part that had run.
        row = ScoredRow(
            labels, scores_of(sample) if stands else {}, stands and bool(sample.get("error")), usage_of(sample)
        )
        rows += [row._replace(labels={**labels, "reducer": name}) for name in reducers]
    if status != "success" or len(samples) < len(wanted):
        notes.append(
            f"The log's status is {quote(status)}, and it has {len(samples):,} of its {len(wanted):,} samples."
        )
    if invalid := sum(bool(sample.get("invalidation")) for sample in samples.values()):
        notes.append(f"Left out {counted(invalid, 'invalidated sample')}, which Inspect's own figure still counts.")
    results = log.get("results") if status == "success" else None
    return ToolFile(rows, notes, _figures(results or {}, samples.values(), reducers[0]))


def _figures(results: dict[str, Any], samples: Iterable[dict[str, Any]], usual: str) -> list[Figure]:
    written: dict[str, dict[Any, list[Any]]] = {}
    for sample in sorted(samples, key=lambda sample: sample["epoch"]):
        for scorer, score in (sample.get("scores") or {}).items():
            for name, value in values_of(scorer, score).items():
                written.setdefault(name, {}).setdefault(sample["id"], []).append(value)
    figures = []
    for score in results.get("scores") or ():
        name = score["name"] if score["name"] in written else f"{score.get('scorer')}.{score['name']}"
        metric = score["metrics"].get("accuracy") or score["metrics"].get("mean") or {}
        if name in written and isinstance(stated := metric.get("value"), int | float) and stated == stated:
            labels = {"reducer": score.get("reducer") or usual}
            figures.append(Figure(name, labels, stated, list(written[name].values())))
    return figures


def _content(sample: dict[str, Any]) -> str | None:
    if not (asked := sample.get("input")):
        return None
    contents = [asked] if isinstance(asked, str) else [message["content"] for message in asked]
    parts = [part for content in contents for part in ([content] if isinstance(content, str) else content)]
    texts = (part if isinstance(part, str) else str(part.get(part.get("type", "text"))) for part in parts)
    return digest(" ".join(word for text in texts for word in text.split()))


def usage_of(sample: dict[str, Any]) -> dict[str, float | None]:
    """Add up all the models that a sample called, its graders too."""

    def total(key: str) -> float | None:
        amounts = [used.get(key) for used in (sample.get("model_usage") or {}).values()]
        return sum(amounts) if amounts and None not in amounts else None

    return {"time": sample.get("total_time"), "tokens": total("total_tokens"), "cost": total("total_cost")}


def values_of(scorer: str, score: dict[str, Any]) -> dict[str, Any]:
    """A scorer with several values gives a column for each."""
    value = score.get("value")
    return {f"{scorer}.{key}": value[key] for key in value} if isinstance(value, dict) else {scorer: value}


def scores_of(sample: dict[str, Any]) -> dict[str, Any]:
    """An unknown reason for a failing grade stands in its place, for the user to say what it means."""
    scores = dict[str, Any]()
    for scorer, score in (sample.get("scores") or {}).items():
        values, reason = values_of(scorer, score), score.get("reason")
        if reason in _UNGRADED or (score.get("explanation") or "").startswith(_NO_GRADE):
            values = dict.fromkeys(values, ERROR)
        elif reason and reason not in _GRADED and score.get("value") in ("I", "N", 0):
            values = {scorer: reason}
        scores |= values
    return scores


def _grades(words: Collection[str]) -> dict[str, float]:
    """Beside other letters, such as A and B, a C is not Inspect's "correct"."""
    are_its_own = all(word in _GRADES for word in words if len(word) == 1 and word.isalpha())
    grades = {word: _GRADES[word] for word in words if word in _GRADES and are_its_own}
    return grades | {word: _WORDS[word.lower()] for word in words if word.lower() in _WORDS}


def number_of(value: Any) -> float | None:
    """Return the number that Inspect takes a score for, or None where it would warn and count 0."""
    with suppress(TypeError, ValueError):
        return float(_grades([value]).get(value, value) if isinstance(value, str) else value)
    return None


INSPECT = Tool("Inspect", ("arm", "model"), _read, fields={"id": "item"}, grades=_grades)
