"""A study's state as bytes, so that opening it need not replay the whole log. It holds arrays and JSON only."""

import dataclasses
import hashlib
import io
import json
from collections import deque
from functools import cache
from pathlib import Path

import numpy as np

from goodarm.core.answers import Answer
from goodarm.storage.log import Snapshot
from goodarm.study.log.events import ArmAdded
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState
from goodarm.study.premises.watch import Watch


@cache
def tag() -> str:
    """Return a hash of the code that a state comes from. Other code ignores the snapshot, and replays the log."""
    digest, package = hashlib.sha256(), Path(__file__).parents[2]
    for folder in ("core", "goals", "outcomes", "designs", "methods", "evidence", "premises", "study"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def dump(state: StudyState, settings: Settings, length: int) -> Snapshot:
    """Return a snapshot of the state after that many entries."""
    ledger, engine, first = state.ledger, state.engine, len(settings.names)
    notes = {
        "length": length,  # the archive has checksums, and the row has none
        "added": [
            (name, config, (state.question.costs or {}).get(name))
            for name, config in zip(state.names[first:], state.configs[first:], strict=True)
        ],
        "retired": state.retired,
        "max_cost": state.question.max_cost,
        "spending": (state.spending.committed, state.spending.cost, state.spending.is_known),
        "substituted": sorted(state.substituted),
        "budget": state.question.budget,
        "answer": state.answer,
        "cautions": state.cautions,
        "rng": engine.rng_state,
        "workers": list(state.workers.items()),
        "queues": [(name, list(queue)) for name, queue in ledger.queues.items()],
        "next_index": list(ledger.next_index.items()),
        "trials_with": ledger.trials_with,
        "sds": list(ledger.sds.items()),
        "asked": ledger.asked,
        "batches": (ledger.batches, ledger._last_batch, ledger._held),
        "blanks": list(ledger.blanks.items()),
        "paid": list(state.spending.paid.items()),
        "watch": vars(state.watch),
        "declared": (state.split, state.skips_blanks, state.contents),
    }
    arrays = [np.array(column) for column in ledger.arrays] + engine.saved()
    data = io.BytesIO()
    np.savez(data, np.frombuffer(json.dumps(notes).encode(), np.uint8), *arrays)
    return Snapshot(length, data.getvalue())


def load(saved: Snapshot, settings: Settings) -> StudyState | None:
    """Return the state in a snapshot, or None if it is damaged."""
    try:
        with np.load(io.BytesIO(saved.data), allow_pickle=False) as archive:
            arrays = iter([archive[f"arr_{place}"] for place in range(len(archive))])
        notes = json.loads(next(arrays).tobytes())
        if notes["length"] != saved.length:
            return None
        question = dataclasses.replace(settings.question, budget=notes["budget"], max_cost=notes["max_cost"])
        state = StudyState(settings._replace(question=question))
        for added in notes["added"]:
            state.add_arm(ArmAdded(*added))
        if notes["retired"]:
            state.retire(notes["retired"])
        state.spending.committed, state.spending.cost, state.spending.is_known = notes["spending"]
        state.substituted = set(notes["substituted"])
        ledger, engine = state.ledger, state.engine
        for column in ledger.arrays:
            column.frombytes(next(arrays).tobytes())
        engine.load(arrays)
    except Exception:
        return None
    engine.rng_state = notes["rng"]
    state.answer = Answer(notes["answer"][0], tuple(notes["answer"][1]))
    state.cautions, state.workers = notes["cautions"], dict(notes["workers"])
    ledger.queues.update((name, deque(queue)) for name, queue in notes["queues"])
    ledger.sds.update(notes["sds"])
    ledger.next_index.update(notes["next_index"])
    ledger.trials_with, ledger.asked = notes["trials_with"], notes["asked"]
    ledger.batches, ledger._last_batch, ledger._held = notes["batches"]
    ledger.blanks.update(dict(notes["blanks"]))
    state.spending.paid, state.watch = dict(notes["paid"]), Watch(**notes["watch"])
    state.watch.passed = state.watch.passed and (state.watch.passed[0], state.watch.passed[1])
    state.split, state.skips_blanks, state.contents = notes["declared"]
    return state
