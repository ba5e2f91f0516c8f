"""A replay as bytes, so that opening a study need not read its whole log. It holds arrays and JSON only."""

import hashlib
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from goodarm.storage.log import Snapshot
from goodarm.study.log.checkpoints import Checkpoint, packed, unpacked
from goodarm.study.log.reading import Events
from goodarm.study.log.replay import Replay


@cache
def tag() -> str:
    """Return a hash of the code that a state comes from. Other code ignores the snapshot, and replays the log."""
    digest, package = hashlib.sha256(), Path(__file__).parents[2]
    for folder in ("core", "goals", "outcomes", "designs", "methods", "evidence", "premises", "study"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    for name in ("question.py", "factors.py"):
        digest.update((package / name).read_bytes())
    return digest.hexdigest()


def dump(replay: Replay) -> Snapshot:
    """Return a snapshot of a replay that has passed its last revision."""
    checkpoints = [*replay.checkpoints, Checkpoint.of(replay.state, replay.length)]
    arrays = [array for each in checkpoints for array in (each.pending, np.frombuffer(each.data, np.uint8))]
    arrays += map(np.array, (replay.kinds, *replay.state.ledger.arrays))
    notes = replay.last, replay.first_rows, [(each.length, each.rows) for each in checkpoints]
    return Snapshot(replay.length, zlib.compress(packed(notes, arrays), 1))


def load(saved: Snapshot, events: Events, gap: int) -> Replay | None:
    """Return the replay in a snapshot, or None if it is damaged. Its data has a checksum, and its length has none."""
    try:
        (last, first_rows, places), arrays = unpacked(zlib.decompress(saved.data))
        rest = iter(arrays)
        *checkpoints, latest = (Checkpoint(length, rows, next(rest), next(rest).tobytes()) for length, rows in places)
        kinds, *columns = rest
        replay = Replay(events, gap, latest.restored(events.settings, columns))
    except Exception:  # it is only a cache
        return None
    replay.kinds, replay.first_rows, replay.checkpoints = bytearray(kinds.data), first_rows, checkpoints
    replay.last, replay.saved = last, latest.size
    return replay if replay.length == saved.length else None
