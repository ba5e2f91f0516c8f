"""A runner's turn at a study: which trials are its own, and which it takes over from runners that have died."""

import logging
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from goodarm.errors import InputError, OutageError
from goodarm.study import requests
from goodarm.study.diagnostics import cautions
from goodarm.study.ledger import TOLD
from goodarm.study.log.events import Adopted, Amended, Ask, Asked, Pinned
from goodarm.study.log.state import StudyState
from goodarm.study.score import Score, is_same
from goodarm.study.study import Study
from goodarm.study.trial import Trial
from goodarm.wording import action, quote, setting

# How many results may wait for a trial that no runner is working on, before running more is a waste.
_MOST_WAITING = 100
# Results that wait for a slow trial may all turn out needless. So a search pauses once they are this share of those
# that count, though never for so few as come out of order by chance.
_SHARE_WAITING = 0.25
_FEW_WAITING = 16
_OUTAGE_SECONDS = 300.0  # how long to wait for a server to come back
_RETRY_SECONDS = 0.5
# Among the pinned contents, where no arm's name starts with a space.
_REDUCER, _INPUTS = " ", " inputs of "

_Returned = TypeVar("_Returned")


class Worker:
    """A trial is run again only if its worker is dead: a retry's fast success must never replace a slow failure."""

    def __init__(self, study: Study, jobs: int = 1) -> None:
        self.jobs = jobs
        self._commands, self._queries, self._journal = study._commands, study._queries, study._journal
        self._name = secrets.token_hex(8)
        self._may_have_strays = False
        self._overdue: list[tuple[Trial, Score]] = []  # first results that a retry's have got ahead of
        self.decided = False  # as of the last `ask`
        self.spent = False
        self.stall: str | None = None
        self.awaited: int | None = None  # the id of the slow trial for which the search has paused

    @contextmanager
    def begun(self) -> Iterator["Worker"]:
        """Show this worker as alive while the block runs."""
        stack = ExitStack()
        try:
            with self._journal.lock:
                stack.enter_context(self._journal.log.working(self._name))
            yield self
        finally:
            with self._journal.lock:
                stack.close()

    def patiently(self, step: Callable[[], _Returned], stop: threading.Event) -> _Returned:
        """Repeat a step until its server is back. It must be safe to repeat, since its commit may have got through."""
        deadline = math.inf
        while True:
            try:
                return step()
            except OutageError as error:
                self._may_have_strays = True
                if deadline == math.inf:
                    deadline = time.monotonic() + _OUTAGE_SECONDS
                    logging.getLogger("goodarm").warning(
                        "%s is out of reach. The search keeps its results, and waits up to %g s for it.",
                        self._journal.log.name,
                        _OUTAGE_SECONDS,
                    )
                if time.monotonic() >= deadline or stop.wait(_RETRY_SECONDS):
                    raise error

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the block's tells and asks one transaction."""
        self._overdue = []
        with self._journal.together():
            yield
        for trial, score in self._overdue:
            self._commands.amend(trial, Score(score.value, columns=score.columns, guards=score.guards))

    def tell(self, results: Iterable[tuple[Trial, Score]]) -> None:
        """Tell results, within `together`.

        A worker that was cut off may have been taken for dead, so that its trial ran twice. Then the first run's
        result counts, whichever ends sooner.
        """
        state, news = self._journal.known(), []
        for trial, score in results:
            if (known := requests.result_of(state, trial.id - 1)) is None or is_same(known, score):
                news.append((trial, score))
                continue
            holders, is_amended = self._past_of(trial.id)
            if len(holders) == 1 and not is_amended:
                news.append((trial, score))  # it was closed by hand, and the study says so
            elif holders[0] == self._name and not is_amended:
                self._overdue.append((trial, score))
        self._commands.tell(news)

    def _past_of(self, id_: int) -> tuple[list[str | None], bool]:
        """Return the workers that have had a trial, in order, and whether it has been amended."""
        holders, is_amended = [], False
        for event in self._journal.events():
            match event:
                case Asked() | Adopted() if id_ in event.ids:
                    holders.append(event.worker)
                case Amended() if event.id == id_:
                    is_amended = True
        return holders, is_amended

    def strays(self, held: Iterable[Trial]) -> list[Trial]:
        """Return this worker's trials that it never heard of, as a commit's answer was lost. Within `together`."""
        if not self._may_have_strays:
            return []
        own = {row + 1 for row, worker in self._journal.known().workers.items() if worker == self._name}
        self._may_have_strays = False
        return self._queries.trials(sorted(own - {trial.id for trial in held}))

    def ask(self, most: int) -> list[Trial]:
        """Return up to `most` new trials, or a block; or none if the study is decided, spent, stalled or must wait."""

        def asking(state: StudyState) -> Ask | None:
            self.decided, self.spent = state.is_over, state.room <= 0
            self.stall = None if self.decided or self.spent else _stall(state)
            self.awaited = _awaited(state, self.jobs)
            if self.decided or self.spent or self.stall or self.awaited:
                return None
            design = state.question.design
            size = design.batch_size(len(state.names) - len(state.retired)) if design.blocked else most
            return requests.asking(state, size, self._name)

        event = self._journal.write(asking)
        return [] if event is None else self._queries.trials(event.ids)

    def adopt(self) -> list[Trial]:
        """Take over the pending trials of dead workers, and return them."""

        def adopting(state: StudyState) -> Adopted | None:
            dead = {worker for worker in set(state.workers.values()) if self._journal.log.is_dead(worker)}
            ids = sorted(row + 1 for row, worker in state.workers.items() if worker in dead)
            return Adopted(ids, self._name) if ids and not state.is_over else None

        event = self._journal.write(adopting)
        return [] if event is None else self._queries.trials(event.ids)

    def others_at_work(self) -> bool:
        """Say whether any runner's trials are pending."""
        with self._journal.lock:
            return bool(self._journal.current().workers)


def pin_reducer(study: Study, name: str | None) -> None:
    """Note how a search makes one score of an item's repeats. That may not change once a trial has a result."""

    def pinning(state: StudyState) -> Pinned | None:
        if (held := state.contents.get(_REDUCER) or None) == name:
            return None
        if state.ledger.trials_with[TOLD]:
            there, here = (
                f"with {setting('reduce', way)}" if way else f"without {setting('reduce')}" for way in (held, name)
            )
            cause = f"{study._journal.log.name} holds scores that were made {there}, and this search is {here}"
            raise InputError(f"{cause}. Give another place.")
        return Pinned({_REDUCER: name or ""})

    with study._journal.lock:
        is_at_issue = name is not None or _REDUCER in study._journal.known().contents
    if is_at_issue and study._journal.stored:
        study._journal.write(pinning)


def pin_inputs(study: Study, contents: Mapping[str, str]) -> None:
    """Note a hash of all that a cache knows each arm's scores to depend on. None may change once there are results."""

    def pinning(state: StudyState) -> Pinned | None:
        news = {_INPUTS + arm: held for arm, held in contents.items() if state.contents.get(_INPUTS + arm) != held}
        for key in (key for key in news if key in state.contents and state.ledger.trials_with[TOLD]):
            raise InputError(
                f"{study._journal.log.name} holds scores of {quote(key.removeprefix(_INPUTS))} from before a change in "
                "what they depend on. Give another place: the cache still serves all that is unchanged."
            )
        return Pinned(news) if news else None

    if study._journal.stored:
        study._journal.write(pinning)


def _awaited(state: StudyState, jobs: int) -> int | None:
    """Return the id of the runner's trial that most results wait for, if so many wait that more would be a waste."""
    ledger = state.ledger
    queues = [queue for queue in ledger.queues.values() if queue[0] in state.workers]
    waiting = sum(map(len, queues)) - ledger.pending_count
    counting = ledger.results - waiting
    if waiting >= (most := max(_FEW_WAITING, jobs, _SHARE_WAITING * counting)) and state.cached:
        waiting -= sum(row in state.cached for queue in queues for row in queue)  # those cost nothing
    return max(queues, key=len)[0] + 1 if waiting >= most else None


def _stall(state: StudyState) -> str | None:
    """Say why more trials will bring no verdict, if that is so."""
    if len(state.workers) < state.ledger.pending_count:
        for queue in state.ledger.queues.values():
            if len(queue) > _MOST_WAITING and queue[0] not in state.workers:
                mend = f"Give its result {action('tell')}, or close it {action('close')}. Then resume."
                return f"Results cannot count before trial {queue[0] + 1}, which was asked for by hand. {mend}"
    return cautions.stalled(state) if state.question.budget is None else None
