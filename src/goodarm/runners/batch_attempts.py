"""One call of the user's function on a list of trials, and its retries, which repeat only the trials that failed."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from goodarm.errors import TrialError
from goodarm.runners.attempts import COROUTINE, Evaluate, Raised, describe, is_ordered
from goodarm.runners.retries import CannotRunError, Patience
from goodarm.wording import counted, quote, setting

if TYPE_CHECKING:
    from goodarm.study import Trial

_SHAPE = "Return one result for each trial, in their order, or a mapping from their ids to their results."


class BatchError(TrialError):
    """A call failed as a whole. That says nothing of any arm, so it ends the search under any policy.

    If its answer could not be matched to its trials, `returned` holds that answer.
    """

    returned: Any = None


@dataclass
class Batch:
    """The trials of one call. A result is `settled` at once, where the search can take it during the retries."""

    trials: list[Trial]
    settled: dict[int, object] = field(default_factory=dict)  # by id: a value, or what was `Raised`
    _errors: dict[int, Exception] = field(default_factory=dict)  # the last of each trial that may be tried again

    @property
    def open(self) -> list[Trial]:
        """The trials that are still to be run."""
        return [trial for trial in self.trials if trial.id not in self.settled]

    def take(self, returned: object, patience: Patience) -> None:
        """Settle what a call returned for the open trials. Raise what calls for a retry, or an interrupt among it."""
        entries = _by_id(returned, self.open)
        raised = {id_: entry for id_, entry in entries.items() if isinstance(entry, BaseException)}
        errors = {id_: error for id_, error in raised.items() if isinstance(error, Exception)}
        self._errors = {id_: error for id_, error in errors.items() if patience.retries and patience.is_retried(error)}
        final = {id_: Raised(error) for id_, error in errors.items() if id_ not in self._errors}
        self.settled.update({id_: entry for id_, entry in entries.items() if id_ not in raised} | final)
        for error in (*(raised[id_] for id_ in raised if id_ not in errors), *self._errors.values()):
            raise error

    def give_up(self, error: Exception) -> None:
        """Settle the open trials as failed, after the last call ended in this error."""
        if any(error is own for own in self._errors.values()):
            self.settled.update({id_: Raised(own) for id_, own in self._errors.items()})
            return
        if isinstance(error, _UnmatchedError):
            whole = BatchError(f"{describe(error)}. {_SHAPE} What it gave is in this error's `returned`.")
            whole.returned = error.returned
        else:
            mend = f"For a passing fault, set or raise {setting('retries')}. To fail one trial, return its exception."
            whole = BatchError(f"The batch of {counted(len(self.open), 'trial')} failed: {describe(error)}. {mend}")
            whole.__cause__ = error
        failure = Raised(error if type(error) is CannotRunError else whole)
        self.settled.update({trial.id: failure for trial in self.open})


class _UnmatchedError(CannotRunError):
    def __init__(self, cause: str, returned: object) -> None:
        super().__init__(f"evaluate {cause}")
        self.returned = returned


def _by_id(returned: object, trials: list[Trial]) -> dict[int, object]:
    """One result out of place would be another arm's, so an answer of the wrong shape is not used at all."""
    if isinstance(returned, Mapping):
        ids = {key: trial.id for trial in trials for key in (trial, str(trial.id))}
        given: dict[int, object] = {}
        for key, entry in returned.items():
            if (id_ := ids.get(key, ids.get(str(key)))) is None or id_ in given:
                cause = "is there twice" if id_ else "is no id of a trial in its batch"
                raise _UnmatchedError(f"returned a mapping in which the key {quote(key)} {cause}", returned)
            given[id_] = entry
        return {trial.id: given.get(trial.id, LookupError("evaluate returned no result for it")) for trial in trials}
    if not isinstance(returned, list) or len(returned) != len(trials):
        what = counted(len(returned), "result") if isinstance(returned, list) else quote(returned)
        raise _UnmatchedError(f"returned {what} for {counted(len(trials), 'trial')}", returned)
    return {trial.id: entry for trial, entry in zip(trials, returned, strict=True)}


def _gathered(returned: object) -> object:
    """Run a generator to its end, which is the call's own work and falls under its time limit."""
    if inspect.iscoroutine(returned):
        returned.close()
        raise CannotRunError(COROUTINE)
    return list(returned) if is_ordered(returned) else returned


def attempt_batch(
    evaluate: Evaluate, batch: Batch, patience: Patience, closing: threading.Event | None = None
) -> dict[int, object]:
    """Return each trial's value, or what it raised, by id."""

    def call() -> None:  # a call that outran the limit must not settle anything later
        trials = batch.open
        batch.take(replace(patience, retries=0).call(lambda: _gathered(evaluate(trials))), patience)

    try:
        replace(patience, timeout=None).call(call, closing)
    except Exception as error:
        batch.give_up(error)
    return batch.settled


async def attempt_batch_async(evaluate: Evaluate, batch: Batch, patience: Patience) -> dict[int, object]:
    """Do as `attempt_batch` does, on an event loop."""

    async def call() -> None:
        batch.take(_gathered(await replace(patience, retries=0).call_async(partial(evaluate, batch.open))), patience)

    try:
        await replace(patience, timeout=None).call_async(call)
    except Exception as error:
        batch.give_up(error)
    return batch.settled
