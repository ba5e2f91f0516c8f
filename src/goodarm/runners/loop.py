"""The one loop that asks a study for trials, keeps the workers busy and tells the results."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from goodarm.errors import InputError, StorageError, TrialError, WaitError
from goodarm.goals.guards import checked_guards
from goodarm.outcomes import Outcome
from goodarm.runners.attempts import Raised, describe
from goodarm.runners.batch_attempts import BatchError
from goodarm.runners.failures import FailurePolicy, stand_in
from goodarm.runners.retries import CannotRunError
from goodarm.study.diagnostics.cautions import dropped_trials, substituted_trials
from goodarm.study.diagnostics.replicates import TOO_FEW
from goodarm.study.score import Cached, Score, checked_score
from goodarm.study.worker import Worker
from goodarm.views.paid import paid_trials, progress_note
from goodarm.views.progress import progress_bar
from goodarm.wording import action, marked, quote, setting

if TYPE_CHECKING:
    from goodarm.results import Result
    from goodarm.runners.batches import Batches
    from goodarm.runners.pools import Pool
    from goodarm.study import Study, Trial

_TICK_SECONDS = 0.1
_MOST_TICKS = 10  # between looks at the study, while no trial of this search finishes
_SEARCH_SECONDS = 1.0  # between searches for dead workers' trials
_LONG_PAUSE_SECONDS = 3.0


@dataclass(frozen=True)
class Ending:
    """How a search ended: what is known, what to warn of, and whether Ctrl-C cut it short."""

    result: Result
    cautions: list[str]
    interrupted: bool


def check_settings(on_failure: str | float, study: Mapping[str, Any]) -> None:
    """Refuse what a search cannot run with, given the keywords of its study, before that is stored."""
    if isinstance(study["outcome"], Outcome):
        stand_in(on_failure, study["outcome"], [guard.name for guard in checked_guards(study.get("guards"))])
    if study["stopping"] == "none" and study["budget"] is None and study["max_cost"] is None:
        cause = f"With {setting('stopping', 'none')} and no budget, the search would never end"
        raise InputError(f"{cause}. Set {setting('budget')}.")


def drive(
    study: Study,
    pool: Pool,
    failures: FailurePolicy,
    *,
    progress: bool | None = None,
    stop: threading.Event | None = None,
    batches: Batches | None = None,
) -> Ending:
    """Run the study's trials until it is done, interrupted or told to `stop`. A `TrialError` has the result so far.

    `batches` is what gathers the trials that reach the end of the pool, if they are not run one by one.
    """
    worker, interrupted = Worker(study, pool.jobs), False
    loop, stop = _Loop(study, worker, pool, failures, batches), stop or threading.Event()
    try:
        with worker.begun():
            try:
                with progress_bar("Trials", total=study.question.budget, show=progress) as update:
                    loop.run(update, stop)
            finally:
                loop.salvage()
    except KeyboardInterrupt:
        interrupted = True
    except TrialError as error:
        error.result = study.result()
        raise
    result = study.result() if interrupted else worker.patiently(study.result, stop)
    result, cautions = replace(result, ran=loop.started), failures.cautions()
    # The policy's caution names the first failure, so it takes the place of the result's own.
    said = (dropped_trials(result.failed, result.question), substituted_trials(result.substituted)) if cautions else ()
    cautions += [note for note in map(marked, result.notes) if note not in said]
    if worker.stall and result.verdict == "undecided" and worker.stall not in cautions:
        cautions.append(worker.stall)
    if interrupted:
        cautions = [note for note in cautions if not note.startswith(TOO_FEW)]  # the reason is plain
        cautions.append("Interrupted. The result holds every trial that had finished.")
    return Ending(result, cautions, interrupted)


class _Loop:
    """A trial leaves `_in_flight` only once the study has been told, so that an interrupt finds it there."""

    def __init__(
        self, study: Study, worker: Worker, pool: Pool, failures: FailurePolicy, batches: Batches | None
    ) -> None:
        self._batches = batches
        self._study = study
        self._question = study.question
        self._pool = pool
        self._jobs = pool.jobs
        self._failures = failures
        self._in_flight: dict[Future[object], Trial] = {}
        # Unlike concurrent.futures.wait, this queue holds no lock that a KeyboardInterrupt could strand.
        self._finished: SimpleQueue[Future[object]] = SimpleQueue()
        self._worker = worker
        self._ready: list[Trial] = []  # ours, and not started yet
        self._next_search, self.started = 0.0, 0
        self._last_unpaused = time.monotonic()  # or infinite, once a pause has been reported

    def run(self, update: Callable[[int, str], None], stop: threading.Event) -> None:
        next_update, ticks = 0.0, 1
        finished: list[Future[object]] = []
        while not stop.is_set() and self._worker.patiently(partial(self._turn, finished), stop):
            if (now := time.monotonic()) >= next_update:
                next_update = now + _TICK_SECONDS
                result = self._worker.patiently(self._study.result, stop)
                update(paid_trials(result), progress_note(result, self._note(result)))
                self._report_long_pause(now, result)
            # A cache's results leave room for more trials, and may settle the question before any is paid for.
            if self._batches is not None and self._finished.empty():
                self._batches.send(self._finished.put)
            finished = self._wait(ticks, stop)
            # Each look at a stored study is a query, and an idle job's takes its lock: a waiting fleet would jam it.
            ticks = 1 if finished else min(2 * ticks, _MOST_TICKS)

    def _wait(self, ticks: int, stop: threading.Event) -> list[Future[object]]:
        """Return the trials that have finished, once there are any, or none after that many ticks."""
        finished: list[Future[object]] = []
        for _ in range(ticks):
            with suppress(Empty):
                finished.append(self._finished.get(timeout=_TICK_SECONDS))
            if self._batches is not None:
                self._batches.deliver()
            while not self._finished.empty():
                finished.append(self._finished.get())
            if finished or stop.is_set():
                break
        return finished

    def _note(self, result: Result) -> str:
        """Say what the search waits for if it has idle jobs, and else what it would guess."""
        if self._batches is None and self._in_flight and len(self._in_flight) < self._jobs:
            oldest = next(iter(self._in_flight.values()))
            slow = next((trial for trial in self._in_flight.values() if trial.id == self._worker.awaited), oldest)
            if self._worker.awaited in (None, slow.id):
                return f"waiting for trial {slow.id} of {quote(slow.arm)}"
        if self._worker.awaited:
            return f"waiting for trial {self._worker.awaited}"
        return "" if result.best_guess is None else f"best guess {quote(result.best_guess)}"

    def _report_long_pause(self, now: float, result: Result) -> None:
        """Explain the first long pause, even where there is no bar. A warning could be set to end the search."""
        if self._worker.awaited is None:
            self._last_unpaused = max(self._last_unpaused, now)
        elif now - self._last_unpaused >= _LONG_PAUSE_SECONDS:
            self._last_unpaused = math.inf
            logging.getLogger("goodarm").warning(
                "The search has paused, %s. Later results cannot count before it, and more calls might be wasted.",
                self._note(result),
            )

    def salvage(self) -> None:
        """Tell every finished result and cancel what has not started.

        The rest stay pending, failures included: the interrupt itself may have caused them.
        """
        if self._batches is not None:
            self._batches.deliver()
            self._batches.cancel()
        unsaved: dict[Trial, Score] = {}
        for future, trial in self._in_flight.items():
            if future.done() and not future.cancelled() and future.exception() is None:
                with suppress(InputError):
                    unsaved[trial] = checked_score(future.result(), self._question, "its result")
        try:
            for trial, value in list(unsaved.items()):
                with suppress(InputError), self._worker.together():
                    self._worker.tell([(trial, value)])
                del unsaved[trial]
            self._cancel_unstarted()
        except StorageError as error:
            results = ", ".join(f"trial {trial.id} gave {score.value!r}" for trial, score in unsaved.items())
            raise StorageError(
                f"{marked(error)} These results are not stored yet: {results}." if results else error
            ) from None
        finally:
            # This spares a cluster what it has queued. The study is not told, since any of them may have started.
            for future in self._in_flight:
                future.cancel()

    def _turn(self, finished: list[Future[object]]) -> bool:
        """Tell what has finished, give a trial to each idle job, and return whether there is anything to wait for."""
        worker = self._worker
        if self._pool.recount is not None:
            self._jobs = worker.jobs = self._pool.recount()
        outcomes = {future: self._outcome_of(future) for future in finished if future in self._in_flight}
        scores = {future: outcome for future, outcome in outcomes.items() if isinstance(outcome, Score)}
        if len(scores) < len(outcomes):  # a failure may end the search, so nothing is asked for before it is known
            trials = {future: self._in_flight[future] for future in scores}
            self._exchange(scores, idle=0)
            for future, outcome in outcomes.items():
                if isinstance(outcome, Score):  # a batch's scattered failures are no run of them
                    self._failures.succeeded(trials[future])
                else:
                    self._fail(future, outcome)
            scores = {}
        asked = self._exchange(scores, idle=self._jobs - len(self._in_flight) + len(scores))
        self._start(asked)
        if len(self._in_flight) >= self._jobs:
            return True
        # A spent budget is no reason to cancel: its last trials are still wanted.
        if worker.decided or worker.stall:
            self._cancel_unstarted()
        elif not (self._in_flight or worker.spent or worker.awaited or worker.others_at_work()):
            raise WaitError(
                "The method needs the results of trials that were asked for by hand. "
                f"Give them {action('tell')}, then resume."
            )
        return bool(self._in_flight) or not (worker.decided or worker.stall or worker.spent)

    def _exchange(self, scores: dict[Future[object], Score], *, idle: int) -> list[Trial]:
        """Tell these results and get trials ready for the idle jobs, with one sync. Return those that are new."""
        if not scores and idle <= len(self._ready):
            return []
        asked: list[Trial] = []
        held = [*self._in_flight.values(), *self._ready]
        with self._worker.together():
            self._worker.tell((self._in_flight[future], score) for future, score in scores.items())
            adopted = self._worker.strays(held)
            # A dead worker's trials come first, since later results wait for them.
            if idle > len(self._ready) and (now := time.monotonic()) >= self._next_search:
                self._next_search = now + _SEARCH_SECONDS
                running = {trial.id for trial in held}  # a worker that took them from this one may have died
                adopted += [trial for trial in self._worker.adopt() if trial.id not in running]
            wanted = idle - len(self._ready) - len(adopted)
            while len(asked) < wanted and (more := self._worker.ask(wanted - len(asked))):
                asked += more
        self._ready += adopted + asked
        for future in scores:
            self._failures.succeeded(self._in_flight.pop(future))
        return asked

    def _start(self, asked: list[Trial]) -> None:
        while self._ready and len(self._in_flight) < self._jobs:
            trial = self._ready.pop(0)
            try:
                future = self._pool.submit(trial)
            except Exception as error:
                for unstarted in (trial, *(other for other in self._ready if other in asked)):
                    self._study.cancel(unstarted)
                raise _executor_error(trial, error) from error
            self._in_flight[future] = trial
            self.started += 1
            future.add_done_callback(self._finish)

    def _finish(self, future: Future[object]) -> None:
        if _is_cached(future):  # at once or, once another job has paid, later; but always on the loop's thread
            self.started -= 1
        self._finished.put(future)

    def _outcome_of(self, future: Future[object]) -> Score | Exception:
        try:
            value = future.result()
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            raise _executor_error(self._in_flight[future], error) from error
        try:
            return value.error if isinstance(value, Raised) else checked_score(value, self._question, "its result")
        except InputError as error:
            return error

    def _fail(self, future: Future[object], error: Exception) -> None:
        if isinstance(error, CannotRunError):
            self._study.cancel(self._in_flight[future])
            raise error
        if isinstance(error, BatchError) and self._study.result().verdict == "undecided":
            raise error
        trial = self._in_flight[future]
        if (score := self._failures.stand_in) is not None:
            with self._worker.together():
                self._worker.tell([(trial, score)])
        self._failures.failed(trial, error)
        del self._in_flight[future]

    def _cancel_unstarted(self) -> None:
        if not self._pool.reports_starts:
            return
        for future in list(self._in_flight):
            if future.cancel():
                self.started -= 1
                with suppress(InputError):  # someone has closed it by hand
                    self._study.cancel(self._in_flight.pop(future))


def _is_cached(future: Future[object]) -> bool:
    return future.done() and not future.cancelled() and not future.exception() and isinstance(future.result(), Cached)


def _executor_error(trial: Trial, error: BaseException) -> TrialError:
    return TrialError(
        f"The executor could not run trial {trial.id} of {quote(trial.arm)}: {describe(error)}. "
        "Check that it is alive and, if it uses processes, that evaluate and the configs can be pickled."
    )
