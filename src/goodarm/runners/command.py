"""A command as the way to run a trial: its placeholders, its time limit and how its outcome is read."""

from __future__ import annotations

import json
import re
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from goodarm.checks import positive, whole
from goodarm.errors import GoodarmError, GoodarmWarning, InputError
from goodarm.outcomes import Outcome
from goodarm.outcomes.typed import parse_result
from goodarm.runners.attempts import attempt
from goodarm.runners.pools import Pool, pool_for
from goodarm.runners.process import Finished, run_process
from goodarm.runners.retries import Patience, TimedOutError
from goodarm.settings import RunSettings
from goodarm.study.score import Score
from goodarm.wording import printable, quote, setting, shorten

if TYPE_CHECKING:
    from distributed import Client

    from goodarm.study import Trial

SLOW_SECONDS = 60.0
_LONGEST_ERROR = 240  # characters: a path and an exception's name come before the cause

OWN_PLACEHOLDERS = ("arm", "trial", "index", "seed", "block", "item", "item_id")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def placeholders(words: Sequence[str]) -> set[str]:
    """Return all that a command has in braces."""
    return {name for word in words for name in _PLACEHOLDER.findall(word)}


def filled(word: str, fields: Mapping[str, object]) -> str:
    """Fill in the placeholders that these fields have, and leave the others."""
    return _PLACEHOLDER.sub(lambda match: str(fields.get(match[1], match[0])), word)


def _score_in(line: str, keys: Sequence[str]) -> Score | None:
    """Return the numbers of a JSON object that has all these keys, the value's first. Other keys are kept as info."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(fields, dict) and all(isinstance(fields.get(key), int | float) for key in keys)):
        return None
    numbers = {key: fields.pop(key) for key in keys}
    return Score(numbers.pop("value"), info=fields, columns=numbers)


class Command:
    """A command line that is run once for each trial, without a shell."""

    def __init__(
        self, words: Sequence[str], outcome: Outcome, running: RunSettings, guards: Sequence[str] = ()
    ) -> None:
        if not words:
            raise InputError("There is no command to run. Put it after --, as in: -- python evaluate.py {arm}")
        self._words, self._outcome, self._running = list(words), outcome, running
        self._guards, self._keys = list(guards), ["value", *outcome.columns, *guards]
        if guards and running.exit_code:
            raise InputError(
                f"An exit status says nothing of a guard. Leave out {setting('exit_code')}, and print JSON."
            )
        self._timeout = None if running.timeout is None else positive(running.timeout, setting("timeout"))
        self._jobs = None if running.jobs is None else whole(running.jobs, setting("jobs"))
        # The time limit is not left to this, since a process can be ended.
        retried = (Exception, TimeoutError) if running.retry_timeouts else (Exception,)
        self._patience = Patience(whole(running.retries, setting("retries"), least=0), retried)
        self._closing = threading.Event()
        self._slow_notice = threading.Lock()

    @contextmanager
    def pool(self, cluster: Client | None = None) -> Iterator[Pool]:
        """Yield a pool that runs this command. On the way out, every process that it started here is ended."""
        if cluster is not None:
            run = partial(self._run_on_worker, self._words, self._outcome, self._running, self._guards)
            with pool_for(run, self._patience, jobs=self._jobs, executor=cluster) as pool:
                yield pool
            return
        jobs = self._jobs or 1
        # Even one job gets a thread: signals interrupt only the main one, so none can fall between starting a child
        # and taking charge of it.
        self._closing.clear()
        with ThreadPoolExecutor(jobs, thread_name_prefix="goodarm") as threads:
            try:
                yield Pool(lambda trial: threads.submit(attempt, self._run, trial, self._patience, self._closing), jobs)
            finally:
                self._closing.set()

    def _run(self, trial: Trial) -> float | Score:
        return self._outcome_of(run_process(self._filled(trial), partial(self._should_stop, trial)))

    def _filled(self, trial: Trial) -> list[str]:
        fields = {"arm": trial.arm, "trial": trial.id, "index": trial.index, "seed": trial.seed, "block": trial.block}
        if trial.item_id is not None:
            fields |= {"item": trial.item, "item_id": trial.item_id}
        for name, cell in (trial.config if isinstance(trial.config, dict) else {}).items():
            if name not in OWN_PLACEHOLDERS:
                fields[name] = "" if cell is None else cell
        return [filled(word, fields) for word in self._words]

    @classmethod
    def _run_on_worker(
        cls, words: Sequence[str], outcome: Outcome, running: RunSettings, guards: Sequence[str], trial: Trial
    ) -> float | Score:
        return cls._run(cls(words, outcome, running, guards), trial)

    def _should_stop(self, trial: Trial, seconds: float) -> bool:
        if self._closing.is_set():
            return True
        if self._timeout is not None:
            return seconds >= self._timeout
        if seconds >= SLOW_SECONDS and self._slow_notice.acquire(blocking=False):
            mend = f"If it may hang, set {setting('timeout')}."
            notice = f"Trial {trial.id} of {quote(trial.arm)} has run for a minute. {mend}"
            warnings.warn(notice, GoodarmWarning, stacklevel=1)
        return False

    def _outcome_of(self, finished: Finished) -> float | Score:
        if self._running.exit_code and finished.status in (0, 1) and not finished.stopped:
            return float(finished.status == 0)
        self._check_ending(finished)
        if len(self._keys) > 1:
            if (score := _score_in(finished.output, self._keys)) is not None:
                return score
            example = printable(json.dumps(dict.fromkeys(self._keys, 1), ensure_ascii=False))
            problem = f"printed {quote(finished.output)} as its last line, which must be JSON such as {example}"
        elif not finished.output:
            problem = f"printed nothing, but its last line must be a number (or use {setting('exit_code')})"
        elif (value := parse_result(finished.output, self._outcome)) is not None:
            return value
        else:
            problem = f"printed {quote(finished.output)} as its last line, which is not a number"
        raise _failure(finished, problem)

    def _check_ending(self, finished: Finished) -> None:
        """Raise unless the command ended by itself, and with success."""
        if finished.stopped and self._timeout is not None and not self._closing.is_set():
            raise _failure(finished, f"timed out after {self._timeout:g} s ({setting('timeout')})")
        if finished.stopped:
            raise _failure(finished, "was stopped")
        if finished.status < 0:
            raise _failure(finished, f"was ended by signal {-finished.status}, {signal.strsignal(-finished.status)}")
        if finished.status:
            raise _failure(finished, f"exited with status {finished.status}")


def _failure(finished: Finished, problem: str) -> GoodarmError:
    if finished.error:
        problem += f', and its standard error ended with "{shorten(printable(finished.error), _LONGEST_ERROR)}"'
    return (TimedOutError if finished.stopped else GoodarmError)(f"the command {problem}")
