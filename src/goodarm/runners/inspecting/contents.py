"""All that an Inspect score depends on, as the configs and the items that a stored study and a cache know it by."""

from __future__ import annotations

import inspect
import os
from collections import Counter
from pathlib import Path
from typing import Any

from inspect_ai import Task
from inspect_ai.model import ChatMessageBase, GenerateConfig, Model
from inspect_ai.util import SandboxEnvironmentSpec
from pydantic import BaseModel

from goodarm.contents import fingerprint, written
from goodarm.runners.cache.code import release
from goodarm.runners.cache.digest import Digester
from goodarm.runners.cache.files import Files
from goodarm.runners.inspecting.arms import Setup
from goodarm.wording import quote

# What is not listed here counts, so a setting that Inspect gains later can cost a call but never serve a stale score.
_NO_BEARING = {
    *("dataset", "metrics", "headline_metric", "viewer", "tags", "description", "_display_name", "_name"),
    *("__registry_info__", "__registry_params__", "__task_all_params__", "__task_file__", "__task_run_dir__"),
    *("max_connections", "adaptive_connections", "max_retries", "max_samples", "max_tasks", "max_subprocesses"),
    *("max_sandboxes", "display", "score_display", "log_format", "log_level", "log_images", "log_realtime"),
}


def described(setup: Setup, scorer: str | None, *, is_cached: bool) -> tuple[dict[str, Any], dict[Any, Any]]:
    """Return each arm's config, and the first arm's samples as items. An arm with other samples has them in its config.

    For a cache, code is read with all that it refers to, and refused if that cannot be done. A stored study must
    resume whatever clients and counters the code holds, so it goes by source and arguments.
    """
    contents = {name: _items(setup.tasks[name], samples) for name, samples in setup.samples.items()}
    items, digest = next(iter(contents.values())), Digester(Files(), _plain)
    configs = {}
    for name, task in setup.tasks.items():
        parts = _bearing(vars(task)) | {"options": _bearing(setup.options), "score": scorer}
        if contents[name] != items:
            parts["samples"] = [[items[id_], contents[name][id_]] for id_ in items]
        if is_cached:
            parts |= {"sandbox files": _sandbox_files(task, task.sandbox), "inspect": release("inspect_ai")}
        content = digest(parts, f"The arm {quote(name)}").digest if is_cached else fingerprint(_outline(parts))
        configs[name] = {"model": str(task.model), "content": content}
    return configs, items


def _bearing(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in sorted(settings) if key not in _NO_BEARING and settings[key] is not None}


def _plain(value: Any) -> Any:
    """Return Inspect's objects without their clients, and the ids that each process draws anew."""
    if isinstance(value, Model):
        return {"model": str(value), "at": value.api.base_url, "config": value.config, "arguments": value.model_args}
    if isinstance(value, GenerateConfig):
        return _bearing(dict(value))
    if isinstance(value, ChatMessageBase):
        return value.model_dump(exclude={"id"}, exclude_none=True)
    return value


def _outline(value: Any) -> Any:
    """Return a value with each solver, scorer or tool as its source, its arguments and those that it is made of."""
    value = _plain(value)
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict):
        return {str(key): _outline(part) for key, part in value.items()}
    if (arguments := getattr(value, "__registry_params__", None)) is not None and not isinstance(value, Task):
        own = (
            value if inspect.isroutine(value) else [*map(_outline, value)] if hasattr(value, "__len__") else type(value)
        )
        return [own, _outline(_without_ids(arguments))]
    return [*map(_outline, value)] if isinstance(value, list | tuple) else value


def _without_ids(arguments: Any) -> Any:
    """Inspect keeps a message among a solver's arguments as plain data, with its random id."""
    if isinstance(arguments, dict):
        return {key: _without_ids(part) for key, part in arguments.items() if key != "id" or "role" not in arguments}
    return [*map(_without_ids, arguments)] if isinstance(arguments, list | tuple) else arguments


def _items(task: Task, samples: dict[int | str, Any]) -> dict[Any, Any]:
    """A sample's place is no part of it, unless only that tells it from another."""
    items = {}
    for id_, sample in samples.items():
        item = {key: _outline(part) for key, part in dict(sample).items() if part is not None}
        named = [*(sample.files or {}).values(), *filter(None, [sample.setup])]
        paths = [*_existing(task, named), *_sandbox_files(task, sample.sandbox)]
        items[id_] = item | ({"paths": paths} if paths else {})
    texts = {id_: written(item) for id_, item in items.items() if "id" not in item}
    copies = Counter(texts.values())
    return items | {id_: items[id_] | {"id": id_} for id_, text in texts.items() if copies[text] > 1}


def _sandbox_files(task: Task, sandbox: SandboxEnvironmentSpec | None) -> list[Path]:
    """Return a sandbox's configuration, and the files that Docker's falls back on."""
    if sandbox is None:
        return []
    usual = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml", "Dockerfile"]
    return _existing(task, [*[sandbox.config] * isinstance(sandbox.config, str), *usual])


def _existing(task: Task, texts: list[str]) -> list[Path]:
    """Return the files and folders that these name, from the folder in which the task runs. Others are contents."""
    folder = getattr(task, "__task_run_dir__", "")
    return [Path(folder, text) for text in texts if text and os.path.exists(os.path.join(folder, text))]
