"""A command whose result is its wall time, and what its failure does to a search."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from goodarm.checks import whole
from goodarm.errors import TrialError
from goodarm.outcomes import Outcome
from goodarm.runners.attempts import describe
from goodarm.runners.command import Command
from goodarm.runners.failures import FailurePolicy
from goodarm.runners.pools import Pool
from goodarm.runners.process import time_process
from goodarm.settings import RunSettings
from goodarm.wording import quote, setting

if TYPE_CHECKING:
    from distributed import Client

    from goodarm.study import Study, Trial

_WARMUP = 1
_TICK_SECONDS = 0.1  # on Windows, Ctrl-C ends no wait


class TimedCommand(Command):
    """Times one run at a time. `own` has the words of each arm that is a whole command, in which nothing is filled."""

    def __init__(
        self, words: Sequence[str], outcome: Outcome, running: RunSettings, own: Mapping[str, Sequence[str]]
    ) -> None:
        super().__init__(words or next(iter(own.values()), []), outcome, running)
        self._own = own
        self._warmup = _WARMUP if running.warmup is None else whole(running.warmup, setting("warmup"), least=0)
        self._warm: set[str] = set()

    @contextmanager
    def pool(self, cluster: Client | None = None) -> Iterator[Pool]:
        """The search waits for each run, or its own work would compete with the command and delay the clock."""
        with super().pool() as pool:

            def run(trial: Trial) -> Future[object]:
                done: SimpleQueue[Future[object]] = SimpleQueue()
                pool.submit(trial).add_done_callback(done.put)
                while True:
                    with suppress(Empty):
                        return done.get(timeout=_TICK_SECONDS)

            yield replace(pool, submit=run)

    def _run(self, trial: Trial) -> float:
        for _ in range(0 if trial.arm in self._warm else self._warmup):
            self._seconds(trial)
        self._warm.add(trial.arm)
        return self._seconds(trial)

    def _seconds(self, trial: Trial) -> float:
        words = self._own.get(trial.arm) or self._filled(trial)
        finished, seconds = time_process(words, partial(self._should_stop, trial))
        is_late = self._timeout is not None and seconds >= self._timeout  # it may end between two looks at the clock
        self._check_ending(replace(finished, stopped=finished.stopped or is_late))
        return seconds


class TimedFailures(FailurePolicy):
    """A command that fails never wins: the search stops, or under "skip" it retires that arm and goes on."""

    def __init__(self, study: Study, on_failure: str | float) -> None:
        super().__init__(study, on_failure)
        self._reports: list[str] = []

    def failed(self, trial: Trial, error: Exception) -> None:
        report = f"{quote(trial.arm)} failed: {describe(error)}."
        known = self._study.result()
        goal, left = known.question.goal, len(known.outlines) - len(known.retired) - 1
        can_go_on = trial.arm != goal.control_name and left >= goal.wanted + (goal.centre is None)
        if not (self._skip and can_go_on):
            instead = f", or go on without it: {setting('on_failure', 'skip')}" * can_go_on
            raise TrialError(f"{report} A run that fails has no time. Mend the command{instead}.") from error
        self._study.retire(trial.arm)
        self._study.cancel(trial)  # the other arms have lost nothing, so the verdict on them needs no caution
        self._reports.append(f"{report} It was retired, since a command that fails never wins.")

    def cautions(self) -> list[str]:
        return list(self._reports)
