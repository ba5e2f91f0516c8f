"""How each study of a catalog stands, in a bounded time however slow some of them are."""

import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from goodarm.errors import GoodarmError
from goodarm.storage.log import DamageError
from goodarm.storage.site import Place
from goodarm.study.catalog import Catalog
from goodarm.study.study import Study
from goodarm.wording import Message, printable

PATIENCE = 2.0  # seconds for which a listing waits
_HEAD_START = 0.1  # seconds for which one study is read alone, before the next is begun beside it
_MOST_AT_ONCE = 16
_UNREAD = object()


@dataclass
class _Surveyed:
    """What was last read of a study, and any reading that is due or under way."""

    facts: dict[str, Any] = field(default_factory=dict)
    stamp: object = _UNREAD
    deadline: float = 0.0  # until when to wait for the reading
    reading: threading.Event | None = None  # set once that is done


class Survey:
    """Reads studies in threads of its own, and each only when it has changed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self._entries: dict[str, _Surveyed] = {}
        self._turns = threading.Semaphore(_MOST_AT_ONCE)

    def listing(self) -> list[dict[str, Any]]:
        """Return each study's name, and its facts or error. One that is `busy` has those of its last reading."""
        places, due = self._catalog.places(), []
        with self._lock:
            entries = self._entries = {name: self._entries.get(name) or _Surveyed() for name in places}
            for name, entry in entries.items():
                if entry.reading is None or entry.reading.is_set():
                    entry.reading, entry.deadline = threading.Event(), time.monotonic() + PATIENCE
                    due.append((name, places[name], entry, entry.reading))
            waits = [(name, entry, entry.reading, entry.deadline) for name, entry in entries.items() if entry.reading]
        threading.Thread(target=self._begin, args=(due,), daemon=True).start()
        return [
            {"name": name, "busy": not reading.wait(deadline - time.monotonic()), **entry.facts}
            | {"id": places[name].id, "archived": places[name].archived, "group": _group(entry.facts)}
            for name, entry, reading, deadline in waits
        ]

    def _begin(self, due: list[tuple[str, Place, _Surveyed, threading.Event]]) -> None:
        for task in due:
            self._turns.acquire()
            thread = threading.Thread(target=self._read, args=task, daemon=True)  # a locked study must not delay exit
            thread.start()
            thread.join(_HEAD_START)

    def _read(self, name: str, place: Place, entry: _Surveyed, reading: threading.Event) -> None:
        stamp = _UNREAD
        try:
            if (stamp := self._catalog.site.stamp(place)) != entry.stamp:
                with self._catalog.using(name, place) as opened:
                    entry.facts, entry.stamp = _facts(opened.study), stamp
        except GoodarmError as error:
            # Damage lasts until the study changes, but a lock or an outage may pass by itself.
            entry.facts = {"error": Message(error)}
            entry.stamp = stamp if isinstance(error, DamageError) and stamp is not _UNREAD else _UNREAD
        except Exception as error:
            entry.facts = {"error": f"Unexpected {type(error).__name__}. The server printed a traceback to report."}
            entry.stamp = stamp
            raise
        finally:
            self._turns.release()
            reading.set()


def _group(facts: dict[str, Any]) -> str:
    """Say whose turn it is: nobody's, that of the trials under way, or the user's."""
    if "error" in facts:
        return "damaged"
    if not facts:  # it has yet to be read
        return "waiting"
    if facts["withheld"] or facts["contradicted"]:
        return "needs_work"
    if facts["verdict"] != "undecided":
        return "finished"
    return "waiting" if facts["pending"] else "needs_work"


def _facts(study: Study) -> dict[str, Any]:
    journal = study._journal
    with journal.lock:
        result, length, state = study.result(), journal.revision(), journal.known()
        last = (log := journal.stored) and (log.entries(length - 1, 1)[0] if length > 1 else log.header())
        spent, is_spent = state.spent, state.room <= 0
    return {
        "question": printable(result.question.text),
        "verdict": result.verdict,
        "proven": result.proven,
        "withheld": result.withheld,
        "contradicted": result.contradicted,
        "arm": result.arm,
        "best_guess": result.best_guess,
        "sentence": result.sentence,
        "arms": len(result.outlines),
        "trials": result.trials,
        "pending": result.pending,
        "budget": result.question.budget,
        "spent": spent,
        "exhausted": is_spent,
        "changed": last and datetime.fromtimestamp(last["time"], UTC),
    }
