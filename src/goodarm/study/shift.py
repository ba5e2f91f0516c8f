"""A runner's turn at a study: which trials are its own, and which it takes over from runners that have died."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from goodarm.core.problem import UNDECIDED
from goodarm.storage import Entry
from goodarm.study import cautions, entries
from goodarm.study.journal import Journal
from goodarm.study.state import State

# How many results may wait for a trial that no runner is working on, before running more is a waste.
_MOST_WAITING = 100


class Shift:
    """A trial is run again only if its worker is dead: a retry's fast success must never replace a slow failure."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._worker = secrets.token_hex(8)
        self.decided = False  # as of the last `ask`
        self.spent = False
        self.stall: str | None = None

    @contextmanager
    def begun(self) -> Iterator["Shift"]:
        """Show this worker as alive while the block runs."""
        stack = ExitStack()
        try:
            with self._journal.lock:
                stack.enter_context(self._journal.log.working(self._worker))
            yield self
        finally:
            with self._journal.lock:
                stack.close()

    def ask(self) -> int | None:
        """Return a new trial's id, or None if the study is decided, spent or stalled, or its method must wait."""

        def asking(state: State) -> Entry | None:
            self.decided, self.spent = state.verdict != UNDECIDED, state.room <= 0
            self.stall = None if self.decided or self.spent else _stall(state)
            return (
                None
                if self.decided or self.spent or self.stall
                else {**entries.asking(state, 1), "worker": self._worker}
            )

        entry = self._journal.write(asking)
        return None if entry is None else int(entry["first"])

    def adopt(self) -> list[int]:
        """Take over the pending trials of dead workers, and return their ids."""

        def adopting(state: State) -> Entry | None:
            dead = {worker for worker in set(state.workers.values()) if self._journal.log.is_dead(worker)}
            ids = sorted(row + 1 for row, worker in state.workers.items() if worker in dead)
            return {"kind": "adopt", "ids": ids, "worker": self._worker} if ids and state.verdict == UNDECIDED else None

        entry = self._journal.write(adopting)
        return [] if entry is None else list(entry["ids"])

    def others_at_work(self) -> bool:
        """Say whether any runner's trials are pending."""
        with self._journal.lock:
            return bool(self._journal.current().workers)


def _stall(state: State) -> str | None:
    """Say why more trials will bring no verdict, if that is so."""
    if len(state.workers) < state.ledger.pending_count:
        for lane in state.ledger.lanes.values():
            if len(lane) > _MOST_WAITING and lane[0] not in state.workers:
                mend = "Tell, fail or cancel it, then resume."
                return f"Results cannot count before trial {lane[0] + 1}, which was asked for by hand. {mend}"
    return cautions.stalled(state) if state.question.budget is None else None
