"""The scores that were known before a study began. They only predict, so three digits of each are enough."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats

MOST_COLUMNS, _MOST_CELLS = 40, 2**22
_CELL = np.dtype("<f2")


class History(NamedTuple):
    """A row of scores for each source, by the items' numbers. An unknown score is the mean of its row.

    The first rows are those of the study's own `arms`, from 0 to 1. The rest are of any other arm or judge.
    """

    arms: Sequence[str]
    scores: Floats
    known: Flags


def packed(own: Mapping[str, Floats], others: Sequence[Floats], low: float, high: float) -> str | None:
    """Return as text what is known of a study's own arms, whose range is given, and of others. NaN is unknown."""
    own = {name: np.clip((row - low) / (high - low), 0, 1) for name, row in own.items() if not np.isnan(row).all()}
    others = sorted((row for row in others if not np.isnan(row).all()), key=lambda row: np.isnan(row).sum())
    return _text(list(own), [*own.values(), *others])


def _text(arms: Sequence[str], rows: Sequence[Floats]) -> str | None:
    if not (rows := rows and rows[: min(MOST_COLUMNS, _MOST_CELLS // len(rows[0]))]):
        return None
    largest = float(np.finfo(_CELL).max)
    cells = np.clip(rows, -largest, largest).astype(_CELL)
    heading = json.dumps([arms[: len(rows)], len(rows)]).encode()
    return base64.b64encode(zlib.compress(heading + b"\n" + cells.tobytes())).decode()


@lru_cache(4)
def unpacked(text: str) -> History:
    """Return the history that was packed."""
    heading, _, cells = zlib.decompress(base64.b64decode(text)).partition(b"\n")
    arms, count = json.loads(heading)
    scores = np.frombuffer(cells, _CELL).reshape(count, -1).astype(float)
    known = ~np.isnan(scores)
    return History(arms, np.where(known, scores, np.nanmean(scores, axis=1, keepdims=True)), known)


def whole_rows(text: str) -> str | None:
    """Return a history without the rows that lack an item.

    Which items those have can tell of a sample's other items, or of an order that an earlier search had too.
    """
    arms, scores, known = unpacked(text)
    whole: list[int] = np.flatnonzero(known.all(axis=1)).tolist()
    return _text([arms[row] for row in whole if row < len(arms)], list(scores[whole]))
