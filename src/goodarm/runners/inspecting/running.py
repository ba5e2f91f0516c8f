"""A batch of trials as one call of Inspect, and the results in its logs."""

from __future__ import annotations

import copy
import math
import os
import secrets
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import inspect_ai
from inspect_ai import Task, task_with
from inspect_ai.dataset import MemoryDataset
from inspect_ai.log import EvalLog, EvalSample, list_eval_logs, read_eval_log

from goodarm.errors import GoodarmError, InputError
from goodarm.runners.batch_attempts import BatchError
from goodarm.runners.inspecting.arms import Setup
from goodarm.study.score import Score
from goodarm.tables.grid import listed
from goodarm.tables.logs.inspect_ai import ARM, number_of, scores_of, usage_of, values_of
from goodarm.tables.logs.log import ERROR
from goodarm.wording import printable, quote, shorten

if TYPE_CHECKING:
    from goodarm.study import Trial

_BATCH = "goodarm_batch"  # in a log's metadata, by which it is found again after an interrupt
_USAGE = ("time", "tokens", "cost")


class SampleError(GoodarmError):
    """A sample has no score."""


class Evaluation:
    """The `evaluate` of a search through Inspect."""

    def __init__(
        self, setup: Setup, scorer: str | None, guards: Sequence[str], log_dir: str | os.PathLike[str] | None
    ) -> None:
        for name, task in setup.tasks.items():
            if not task.scorer:
                raise InputError(f"The task of {quote(name)} has no scorer. Give it one.")
            if scorer is None and len(task.scorer) > 1:
                raise InputError(f"The task of {quote(name)} has several scorers. Name one with scorer=.")
        self._setup, self._scorer, self._guards = setup, scorer, guards
        self._log_dir = os.environ.get("INSPECT_LOG_DIR", "logs") if log_dir is None else os.fspath(log_dir)

    def __call__(self, trials: list[Trial]) -> dict[int, Score | BaseException]:
        """Return each trial's score, or why it has none."""
        by_arm: dict[str, list[Trial]] = {}
        for trial in trials:
            by_arm.setdefault(trial.arm, []).append(trial)
        mark, interrupt = secrets.token_hex(8), KeyboardInterrupt()
        tasks = [self._task(arm, own, mark) for arm, own in by_arm.items()]
        options = {"display": "none", **self._setup.options, "fail_on_error": False}
        try:
            logs = inspect_ai.eval(tasks, model=None, log_dir=self._log_dir, **options)
        except KeyboardInterrupt:
            logs = []
        # Inspect takes Ctrl-C for itself, and then returns too few logs, though it has written what had finished.
        is_cut = len(logs) < len(tasks) or any(log.status == "cancelled" for log in logs)
        results: dict[int, Score | BaseException] = {trial.id: interrupt for trial in trials}
        for log in self._written(mark, len(tasks)) if is_cut else logs:
            arm, epochs = log.eval.metadata[ARM], dict[str, list[EvalSample]]()
            for sample in sorted(log.samples or (), key=lambda sample: sample.epoch):
                epochs.setdefault(str(sample.id), []).append(sample)
            for trial in by_arm[arm]:
                try:
                    results[trial.id] = self._score(self._setup.tasks[arm], log, epochs.get(str(trial.item_id), []))
                except GoodarmError as error:
                    results[trial.id] = interrupt if is_cut else error
        if is_cut and interrupt not in results.values():  # the search must hear of it
            results[trials[-1].id] = interrupt
        return results

    def _task(self, arm: str, trials: list[Trial], mark: str) -> Task:
        task, samples = self._setup.tasks[arm], self._setup.samples[arm]
        chosen = [samples[trial.item_id].model_copy(update={"id": trial.item_id}) for trial in trials]  # type: ignore[index]
        dataset = MemoryDataset(chosen, task.dataset.name, task.dataset.location)
        return task_with(copy.copy(task), dataset=dataset, metadata={**(task.metadata or {}), ARM: arm, _BATCH: mark})

    def _written(self, mark: str, most: int) -> list[EvalLog]:
        """Return a batch's logs, which are among the newest."""
        newest = list_eval_logs(self._log_dir, recursive=False)[: 4 * most]
        heads = ((file, read_eval_log(file, header_only=True).eval.metadata or {}) for file in newest)
        return [read_eval_log(file) for file, metadata in heads if metadata.get(_BATCH) == mark]

    def _score(self, task: Task, log: EvalLog, epochs: list[EvalSample]) -> Score:
        """Errors may strike the epochs that would have scored badly, so a sample needs them all."""
        if len(epochs) < (task.epochs or 1) or (log.status == "error" and any(sample.error for sample in epochs)):
            cause = "it ended early" if log.error is None else _line(log.error.message)
            raise BatchError(f"Inspect could not run {quote(log.eval.metadata[ARM])}: {cause}. See {log.location}.")
        where = f"sample {quote(epochs[0].id)} of {printable(log.location)}"
        for sample in (sample for sample in epochs if sample.error and not (sample.scores and task.score_on_error)):
            raise SampleError(f"{where} ended in {_line(sample.error.message)}")
        plain = [sample.model_dump(include={"scores", "model_usage", "total_time"}) for sample in epochs]
        names = list(dict.fromkeys(name for sample in plain for name in scores_of(sample)))
        if not names:
            raise SampleError(f"{where} was not scored")
        usage = [usage_of(sample) | ({} if sample["model_usage"] else {"tokens": 0}) for sample in plain]
        amounts = {name: [own[name] for own in usage] for name in _USAGE}
        further = {
            name: _mean_usage(name, amounts[name], where)
            if name in _USAGE and name not in names
            else _reduced(task, epochs, plain, _among(name, names, "A guard"), where)
            for name in self._guards
        }
        if self._scorer is None and len(names) > 1:
            raise BatchError(f"The task has the scores {listed(names)}. Name one with scorer=.")
        value = _reduced(task, epochs, plain, _among(self._scorer or names[0], names, "scorer="), where)
        cost = None if None in amounts["cost"] else math.fsum(filter(None, amounts["cost"]))
        return Score(value, cost, {"log": log.location}, guards=further)


def _line(message: str) -> str:
    return shorten(printable(message), 300).removesuffix(".")


def _among(name: str, names: Sequence[str], what: str) -> str:
    if name not in names:
        raise BatchError(f"{what} names {quote(name)}, and the task's scores are {listed(names)}. Give one of those.")
    return name


def _mean_usage(name: str, amounts: Sequence[float | None], where: str) -> float:
    known = [amount for amount in amounts if amount is not None]
    if len(known) < len(amounts):
        mend = "Give Inspect the models' prices, with set_model_cost()" if name == "cost" else "Leave out that guard"
        raise BatchError(f"A guard needs the {name} of {where}, which Inspect does not know. {mend}.")
    return statistics.fmean(known)


def _reduced(task: Task, epochs: list[EvalSample], plain: list[dict[str, Any]], name: str, where: str) -> float:
    """Return a sample's score under the task's first reducer, which is the one of its headline figure."""
    values = [scores_of(sample).get(name) for sample in plain]
    scorer = next((key for key, score in (plain[0]["scores"] or {}).items() if name in values_of(key, score)), None)
    # A grader that failed has left a grade that looks like any other, and a reducer passes over a missing one.
    if scorer is None or any(
        value in (None, ERROR) or value != values_of(scorer, sample["scores"][scorer]).get(name) or value != value
        for value, sample in zip(values, plain, strict=True)
    ):
        raise SampleError(f"the scorer gave {where} no grade for {quote(name)}")
    if task.epochs_reducer:
        reduced = task.epochs_reducer[0]([sample.scores[scorer] for sample in epochs])
        values = [values_of(scorer, {"value": reduced.value}).get(name)]
    for value in (value for value in values if number_of(value) is None):
        raise SampleError(
            f"{where} has the score {quote(value)}, which is neither a number nor one of Inspect's grades"
        )
    return statistics.fmean(number_of(value) or 0 for value in values)
