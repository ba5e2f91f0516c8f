"""What a failed trial does to a search: stop it, drop out of it, or count as a set value."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from goodarm.errors import InputError, TrialError
from goodarm.runners.attempts import describe
from goodarm.study.score import Substitute
from goodarm.wording import quote, setting, suggest

if TYPE_CHECKING:
    from collections.abc import Iterable

    from goodarm.outcomes import Outcome
    from goodarm.study import Study, Trial

# A skipped trial teaches the method nothing, so it would ask for a broken arm for ever.
_LONGEST_RUN = 50
_ON_FAILURE, _RETRIES = setting("on_failure"), setting("retries")


def stand_in(on_failure: str | float, outcome: Outcome, guards: Iterable[str] = ()) -> float | None:
    """Check `on_failure`, and return the value that it counts for a failed trial, if any."""
    if not isinstance(on_failure, str):
        for name in (*outcome.columns, *guards):
            raise InputError(f"{_ON_FAILURE} is a number, and each result needs its {quote(name)}. Give stop or skip.")
        return outcome.check(on_failure, _ON_FAILURE)
    if on_failure not in ("stop", "skip"):
        raise InputError(
            f"{_ON_FAILURE} is {quote(on_failure)}, not stop, skip or a number. {suggest(on_failure, ['stop', 'skip'])}"
        )
    return None


class FailurePolicy:
    """Apply `on_failure` to a study's failed trials."""

    def __init__(self, study: Study, on_failure: str | float) -> None:
        self._study = study
        self._skip = on_failure == "skip"
        value = stand_in(on_failure, study.question.outcome, study.question.columns)
        self.stand_in = None if value is None else Substitute(value)  # the score to tell for a failed trial
        self._has_items = study.question.design.has_items
        self._failed: set[int] = set()  # by id, since one may be noted again after an outage
        self._first = ""
        self._run = 0
        self._run_of_arm: Counter[str] = Counter()

    def succeeded(self, trial: Trial) -> None:
        """Note a usable result, which breaks a run of failures."""
        self._run = 0
        self._run_of_arm.pop(trial.arm, None)

    def failed(self, trial: Trial, error: Exception) -> None:
        """Note a failure, close its trial unless it has a `stand_in`, and raise `TrialError` if it ends the search."""
        report = f"Trial {trial.id} of {quote(trial.arm)} failed: {describe(error)}."
        self._failed.add(trial.id)
        self._first = self._first or report
        if self.stand_in is not None:
            return
        known = self._study.result()
        decided = known.verdict != "undecided" or known.withheld is not None
        # Failing a trial lets later results count. Under "stop", no verdict may rest on that, so it stays pending.
        # So it does with items, where the arm would lose that item for good. Resuming then runs it again.
        is_alone = known.pending == 1 and not known.waiting and not self._has_items
        if decided or self._skip or is_alone:
            with suppress(InputError):  # someone has closed it by hand
                self._study.fail(trial)
        if decided:
            return
        if not self._skip:
            mend = (
                f"For a passing fault, such as a rate limit, set or raise {_RETRIES}. "
                f"Only if failing is the arm's own doing, set {_ON_FAILURE} to the score that it deserves."
            )
            raise TrialError(f"{report} {mend}") from error
        self._run += 1
        self._run_of_arm[trial.arm] += 1
        if max(self._run, self._run_of_arm[trial.arm]) >= _LONGEST_RUN:
            mend = f"Fix that, or set {_RETRIES} if the fault passes."
            raise TrialError(f"{report} That makes {_LONGEST_RUN} failures in a row. {mend}") from error

    def cautions(self) -> list[str]:
        """Return what the user should know of the failures that did not stop the search."""
        if not (count := len(self._failed)):
            return []
        trials = "1 failed trial was" if count == 1 else f"{count:,} failed trials were"
        if self.stand_in is not None:
            value = self.stand_in.value
            return [f"{trials} counted as {value:g}, which misleads unless the fault was the arm's. {self._first}"]
        if self._skip and self._has_items:
            return [f"{trials} skipped. A verdict holds whatever the missing scores would have been. {self._first}"]
        if self._skip:
            return [f"{trials} skipped, and dropping failures can bias the answer. {self._first}"]
        return [f"{trials} left out, after the verdict was reached. {self._first}"]
