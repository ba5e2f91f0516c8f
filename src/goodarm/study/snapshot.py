"""A study's state as bytes, so that opening it need not replay the whole log. It holds arrays and JSON only."""

import dataclasses
import hashlib
import io
import json
import zipfile
from collections import deque
from functools import cache
from pathlib import Path

import numpy as np

from goodarm.core.states import arrays_of, with_arrays
from goodarm.study.header import Header
from goodarm.study.state import State


@cache
def tag() -> str:
    """Return a hash of the code that a state comes from. Other code ignores the snapshot, and replays the log."""
    digest, package = hashlib.sha256(), Path(__file__).parent.parent
    for folder in ("core", "methods", "stopping", "study"):
        for path in sorted((package / folder).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def dump(state: State, header: Header) -> bytes:
    """Return a state as bytes."""
    ledger, engine, first = state.ledger, state.engine, len(header.names)
    engine.catch_up()
    notes = {
        "added": list(zip(state.names[first:], state.configs[first:], strict=True)),
        "budget": state.question.budget,
        "verdict": state.verdict,
        "cautions": state.cautions,
        "rng": engine.rng_state,
        "workers": list(state.workers.items()),
        "lanes": [(name, list(lane)) for name, lane in ledger.lanes.items()],
        "next_index": list(ledger.next_index.items()),
        "trials_with": ledger.trials_with,
        "asked": ledger.asked,
    }
    arrays = [np.array(column) for column in ledger.columns] + list(arrays_of((engine.evidence(), engine.method_state)))
    data = io.BytesIO()
    np.savez(data, np.frombuffer(json.dumps(notes).encode(), np.uint8), *arrays)
    return data.getvalue()


def load(data: bytes, header: Header) -> State | None:
    """Return the state in a snapshot, or None if it is damaged."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = iter([archive[f"arr_{place}"] for place in range(len(archive))])
        notes = json.loads(next(arrays).tobytes())
        state = State(header._replace(question=dataclasses.replace(header.question, budget=notes["budget"])))
        for name, config in notes["added"]:
            state.add_arm(name, config)
        ledger, engine = state.ledger, state.engine
        for column in ledger.columns:
            column.frombytes(next(arrays).tobytes())
        for array in arrays_of(engine.evidence()):
            array[...] = next(arrays)
        engine.method_state = with_arrays(engine.method_state, lambda _: next(arrays))
    except (ValueError, KeyError, TypeError, EOFError, OSError, NotImplementedError, zipfile.BadZipFile):
        return None
    engine.rng_state = notes["rng"]
    engine.refresh()
    state.verdict, state.cautions, state.workers = notes["verdict"], notes["cautions"], dict(notes["workers"])
    ledger.lanes.update((name, deque(lane)) for name, lane in notes["lanes"])
    ledger.next_index.update(notes["next_index"])
    ledger.trials_with, ledger.asked = notes["trials_with"], notes["asked"]
    return state
