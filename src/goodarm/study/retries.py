"""Recording under a key, so that a caller who never heard back can send the same results again."""

from goodarm.errors import InputError, quote
from goodarm.storage import Entry
from goodarm.study import entries
from goodarm.study.journal import Journal
from goodarm.study.state import State


class KeyedRecords:
    """Remembers what each arm's keys recorded, reading each entry of the log once."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._read = 1
        self._values: dict[tuple[int, str], list[float]] = {}

    def record(self, arm: str, values: list[float], key: str) -> None:
        """Record the values unless the key has already. A known key with other values is refused."""

        def recording(state: State) -> Entry | None:
            if (entry := entries.recording(state, arm, values)) is None:
                return None
            self._catch_up()
            if (known := self._values.get((entry["arms"][0], key))) is None:
                return {**entry, "key": key}
            if known != entry["values"]:
                raise InputError(
                    f"The key {quote(key)} was recorded for {quote(arm)} with other values. "
                    "Give new results a new key, or amend the old ones. Nothing was recorded."
                )
            return None

        with self._journal.lock:
            self._catch_up()  # the slow part, before other writers are kept waiting
            self._journal.write(recording)

    def _catch_up(self) -> None:
        for entry in self._journal.log.entries(self._read):
            if "key" in entry:
                self._values[int(entry["arms"][0]), entry["key"]] = list(entry["values"])
            self._read += 1
