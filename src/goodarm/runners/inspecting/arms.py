"""Each arm as an Inspect task of its own."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import inspect_ai
from dotenv import find_dotenv, load_dotenv
from inspect_ai import Task, task_with
from inspect_ai.model import GenerateConfig, Model

from goodarm.errors import InputError
from goodarm.study.requests import named_arms
from goodarm.wording import quote, setting, suggest

_OF_TASK = set(inspect.signature(task_with).parameters) - {"task"}
_OF_EVAL = set(inspect.signature(inspect_ai.eval).parameters) - {"tasks", "kwargs"}
_CHOOSES = "The search chooses the samples. To have fewer, give the task a smaller dataset"
_READS = "The search reads each sample's score from its log. Leave it out"
_REFUSED = {
    **dict.fromkeys(["limit", "sample_id", "sample_shuffle"], _CHOOSES),
    **dict.fromkeys(["score", "run_samples", "log_samples", "log_header_only"], _READS),
    **dict.fromkeys(["model_args", "model_base_url"], "Give the model as get_model() makes it"),
    **dict.fromkeys(["fail_on_error", "continue_on_fail"], f"Give {setting('on_failure')} instead"),
    "task_args": "Give each argument under its own name",
    "log_dir": "Give it as log_dir=",
}


@dataclass(frozen=True)
class Setup:
    """Each arm's task, its samples by id, and the options that are left for `eval`."""

    tasks: dict[str, Task]
    samples: dict[str, dict[int | str, Any]]
    options: dict[str, Any]

    @classmethod
    def of(cls, task: Any, arms: Iterable[Any] | Mapping[str, Any], model: Any, options: Mapping[str, Any]) -> Self:
        """Return what `find_with_inspect` was given, or refuse it before anything is paid for."""
        if not (isinstance(task, Task) or callable(task)):
            raise InputError(f"The task is {quote(task)}. Give an Inspect Task, or a function that returns one.")
        load_dotenv(find_dotenv(usecwd=True))  # as `eval` does, though too late for models that are made here
        maker = _Maker(task)
        for name in (name for name in options if name in _REFUSED and name not in maker.parameters):
            raise InputError(f"options= has {quote(name)}. {_REFUSED[name]}.")
        maker.check(options, "options=", _OF_EVAL)
        shared = {name: value for name, value in options.items() if name in maker.known}
        shared |= {} if model is None else {"model": model}
        tasks = {name: maker.task(name, arm, shared) for name, arm in _named(arms).items()}
        samples = {name: _by_id(name, own) for name, own in tasks.items()}
        first = next(iter(samples), "")
        for name, own in samples.items():
            for id_ in sorted(own.keys() ^ samples[first].keys(), key=str)[:1]:
                cause = f"Only one of the arms {quote(first)} and {quote(name)} has the sample {quote(id_)}"
                raise InputError(f"{cause}. Arms are compared sample by sample, so give them the same ids.")
        return cls(tasks, samples, {name: value for name, value in options.items() if name not in shared})


def _named(arms: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(arms, Mapping | str) or not isinstance(arms, Iterable):
        given = named_arms(arms)
    else:
        models = list(arms)
        names = named_arms([str(each) if isinstance(each, Model) else each for each in models])
        given = dict(zip(names, models, strict=True))
    if not given:
        raise InputError("There are no arms. Give models, or a mapping from each arm's name to its settings.")
    return given


class _Maker:
    """Arms with the same arguments share one call of the task's function, which may load or shuffle a dataset."""

    def __init__(self, task: Task | Callable[..., Task]) -> None:
        self._task, self._made = task, list[tuple[dict[str, Any], Task]]()
        found = () if isinstance(task, Task) else inspect.signature(task).parameters.values()
        self.parameters = {each.name for each in found if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in found)
        self.known = self.parameters | _OF_TASK | set(GenerateConfig.model_fields)

    def check(self, settings: Mapping[str, Any], whose: str, further: Iterable[str] = ()) -> None:
        known = self.known.union(further)
        for name in (name for name in settings if name not in known):
            if further or not self._takes_any:
                cause = f"{whose} has {quote(name)}, which is no setting of the task, its function or its model"
                raise InputError(f"{cause}. {suggest(str(name), sorted(known))}")

    def task(self, name: str, arm: Any, shared: Mapping[str, Any]) -> Task:
        own = _settings(name, arm)
        self.check(own, f"The arm {quote(name)}")
        settings = {**shared, **own}
        keys = [key for key in settings if key in self.parameters or key not in self.known]
        arguments = {key: settings.pop(key) for key in keys}
        task = copy.copy(arm if isinstance(arm, Task) else self._called(arguments))
        if isinstance(arm, Task) and arm.model is not None:
            settings.pop("model", None)
        generating = {key: settings.pop(key) for key in settings.keys() - _OF_TASK}
        if task.model is None and settings.setdefault("model", os.environ.get("INSPECT_EVAL_MODEL")) is None:
            raise InputError(f"The arm {quote(name)} has no model. Give model=.")
        task = task_with(task, **settings)
        return task_with(task, config=task.config.merge(GenerateConfig(**generating)), early_stopping=None)

    def _called(self, arguments: dict[str, Any]) -> Task:
        if isinstance(self._task, Task):
            return self._task
        for earlier, task in self._made:
            if earlier == arguments:
                return task
        if not isinstance(task := self._task(**arguments), Task):
            raise InputError(f"The task's function returned {quote(task)}. Have it return an Inspect Task.")
        self._made.append((arguments, task))
        return task


def _settings(name: str, arm: Any) -> Mapping[str, Any]:
    if isinstance(arm, Mapping):
        return arm
    if arm is None or isinstance(arm, Task):
        return {}
    if isinstance(arm, str | Model):
        return {"model": arm}
    if callable(arm) or (isinstance(arm, list | tuple) and all(map(callable, arm))):
        return {"solver": arm}
    raise InputError(f"The arm {quote(name)} is {quote(arm)}. Give a model, a solver, a Task or a mapping of settings.")


def _by_id(name: str, task: Task) -> dict[int | str, Any]:
    """A sample without an id goes by its place, from 1, as it does in a run of the whole task."""
    if task.sample_source is not None:
        raise InputError(f"The task of {quote(name)} makes its samples as it runs. Give it a fixed dataset.")
    samples: dict[int | str, Any] = {}
    for place, sample in enumerate(task.dataset, 1):
        if (id_ := place if sample.id is None else sample.id) in samples:
            raise InputError(f"The task of {quote(name)} has two samples with the id {quote(id_)}. Give each its own.")
        samples[id_] = sample
    return samples
