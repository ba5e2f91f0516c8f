"""The one loop that asks a study for trials, keeps the workers busy and tells the results."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from goodarm.errors import InputError, TrialError, WaitError, quote
from goodarm.runners.attempts import CannotRunError, Raised, describe
from goodarm.study.cautions import dropped_trials
from goodarm.views.progress import progress_bar

if TYPE_CHECKING:
    from goodarm.results import Result
    from goodarm.runners.failures import FailurePolicy
    from goodarm.runners.workers import Workers
    from goodarm.study import Study, Trial

_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Ending:
    """How a search ended: what is known, what to warn of, and whether Ctrl-C cut it short."""

    result: Result
    cautions: list[str]
    interrupted: bool


def drive(study: Study, workers: Workers, failures: FailurePolicy, *, progress: bool | None = None) -> Ending:
    """Run the study's trials until it is done or interrupted. A `TrialError` carries the result so far."""
    question = study._question
    if question.stopping == "none" and question.budget is None:
        raise InputError('With stopping "none" and no budget, the search would never end. Set a budget.')
    loop = _Loop(study, workers, failures)
    interrupted = False
    try:
        try:
            with progress_bar("Trials", total=question.budget, show=progress) as update:
                loop.run(update)
        finally:
            loop.salvage()
    except KeyboardInterrupt:
        interrupted = True
    except TrialError as error:
        error.result = study.result()
        raise
    result = study.result()
    cautions = failures.cautions()
    # The policy's caution names the first failure, so it takes the place of the result's own.
    cautions += [note for note in result.notes if not (cautions and note == dropped_trials(result.failed))]
    if loop.stall and result.verdict == "undecided" and loop.stall not in cautions:
        cautions.append(loop.stall)
    if interrupted:
        cautions.append("Interrupted. The result holds every trial that had finished.")
    return Ending(result, cautions, interrupted)


class _Loop:
    """A trial leaves `_in_flight` only once the study has been told, so that an interrupt finds it there."""

    def __init__(self, study: Study, workers: Workers, failures: FailurePolicy) -> None:
        self._study = study
        self._question = study._question
        self._workers = workers
        self._failures = failures
        self._in_flight: dict[Future[object], Trial] = {}
        # Unlike concurrent.futures.wait, this queue holds no lock that a KeyboardInterrupt could strand.
        self._finished: SimpleQueue[Future[object]] = SimpleQueue()
        self.stall: str | None = None

    def run(self, update: Callable[[int, str], None]) -> None:
        next_update = 0.0
        while self._fill():
            with suppress(Empty):
                self._settle(self._finished.get(timeout=_TICK_SECONDS))
            if (now := time.monotonic()) >= next_update:
                next_update = now + _TICK_SECONDS
                result = self._study.result()
                note = "" if result.best_guess is None else f"best guess {quote(result.best_guess)}"
                update(result.trials + result.failed, note)

    def salvage(self) -> None:
        """Tell every finished result and cancel what has not started.

        The rest stay pending, failures included: the interrupt itself may have caused them.
        """
        self._cancel_unstarted()
        for future, trial in self._in_flight.items():
            if future.done() and not future.cancelled() and future.exception() is None:
                value = future.result()
                if not isinstance(value, Raised):
                    with suppress(InputError):
                        self._study.tell(trial, self._question.outcome.check(value))

    def _fill(self) -> bool:
        """Give a trial to each idle worker, and return whether there is anything to wait for."""
        study = self._study
        if self._question.budget is None and not study.done:
            self.stall = study._stalled
        if study.done or self.stall:
            # A spent budget is no reason to cancel: its last trials are still wanted.
            if self.stall or study.result().verdict != "undecided":
                self._cancel_unstarted()
            return bool(self._in_flight)
        # Results in hand come first, since they may settle the question and save the next trial.
        while len(self._in_flight) < self._workers.jobs and not study.done:
            if self._in_flight and not self._finished.empty():
                break
            try:
                trial = study.ask()
            except WaitError:
                if not self._in_flight:
                    raise
                break
            try:
                future = self._workers.submit(trial)
            except Exception as error:
                study.cancel(trial)
                raise _executor_error(trial, error) from error
            self._in_flight[future] = trial
            future.add_done_callback(self._finished.put)
        return True

    def _settle(self, future: Future[object]) -> None:
        trial = self._in_flight.get(future)
        if trial is None:
            return
        try:
            value = future.result()
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            raise _executor_error(trial, error) from error
        if isinstance(value, Raised):
            if isinstance(value.error, CannotRunError):
                self._study.cancel(trial)
                raise value.error
            self._failures.failed(trial, value.error)
        else:
            try:
                checked = self._question.outcome.check(value, "its result")
            except InputError as error:
                self._failures.failed(trial, error)
            else:
                self._study.tell(trial, checked)
                self._failures.succeeded(trial)
        del self._in_flight[future]

    def _cancel_unstarted(self) -> None:
        for future in list(self._in_flight):
            if future.cancel():
                self._study.cancel(self._in_flight.pop(future))


def _executor_error(trial: Trial, error: BaseException) -> TrialError:
    return TrialError(
        f"The executor could not run trial {trial.id} of {quote(trial.arm)}: {describe(error)}. "
        "Check that it is alive and, if it uses processes, that evaluate and the configs can be pickled."
    )
