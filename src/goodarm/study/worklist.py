"""What someone who runs a study's trials needs: requests that are safe to send twice, and what waits for each trial."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeVar

from goodarm.study import requests
from goodarm.study.desk import by_item
from goodarm.study.log.events import Ask, Asked, Recorded
from goodarm.study.log.state import StudyState
from goodarm.study.study import Study

_Keyed = TypeVar("_Keyed", Asked, Recorded)


class Batch(NamedTuple):
    """Trials that were asked for together."""

    ids: range
    block: int | None


class Worklist:
    """Reads only the end of the log, and works nothing out for each arm or result."""

    def __init__(self, study: Study) -> None:
        self._journal = study._journal

    def ask(self, count: int, key: str | None, since: int) -> Batch:
        """Return new trials, or those that this key has got since that revision of the study."""
        earlier: list[Asked] = []

        def asking(state: StudyState) -> Ask | None:
            earlier.extend(self._keyed(Asked, key, since))
            return None if earlier else requests.asking(state, count)._replace(key=key)

        with self._journal.lock:
            event, state = self._journal.write(asking) or next(iter(earlier), None), self._journal.known()
            if event is None:
                raise requests.must_wait(state)
            fields = state.question.design.trial_fields(state.ledger.strata[event.first - 1])
            return Batch(range(event.first, event.first + event.size), fields.get("block"))

    def record(self, arm: str, value: float, item: str | None, key: str, since: int) -> None:
        """Record a result that nobody asked for, unless this key has one since that revision of the study."""

        def recording(state: StudyState) -> Recorded | None:
            if self._keyed(Recorded, key, since):
                return None
            event = requests.recording(state, arm, by_item(state.question.design, [value], [item] if item else None))
            return event and replace(event, key=key)

        self._journal.write(recording)

    def _keyed(self, kind: type[_Keyed], key: str | None, since: int) -> list[_Keyed]:
        events = self._journal.events(since) if key else []
        return [event for event in events if isinstance(event, kind) and event.key == key]

    def held_up(self) -> dict[int, int]:
        """Return how many results cannot count before each trial, by its id."""
        with self._journal.lock:
            return {row + 1: results for row, results in self._journal.current().ledger.held_up().items()}

    def names_with(self, text: str, most: int) -> list[str]:
        """Return the first arms whose names hold a text, in any case."""
        wanted = text.casefold()
        with self._journal.lock:
            return list(islice((name for name in self._journal.current().names if wanted in name.casefold()), most))
