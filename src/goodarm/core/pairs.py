"""A number, or a row of them, for each ordered pair of arms that occurs (open addressing)."""

from typing import NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints

_EMPTY = -1
_SCATTER = 2_654_435_761  # an odd multiplier near 2³²/φ


class Pairs(NamedTuple):
    """A hash table whose size is a power of two."""

    keys: Ints
    values: Floats
    used: Ints


def new_pairs(room: int) -> Pairs:
    """Allocate a table with room for that many pairs, all at 0."""
    size = 1 << (2 * room).bit_length()
    return Pairs(np.full(size, _EMPTY, np.int64), np.zeros(size), np.zeros(1, np.int64))


def is_crowded(pairs: Pairs) -> bool:
    """Say whether the table must grow before another pair is looked up."""
    return bool(2 * pairs.used[0] >= len(pairs.keys))


def place_of(pairs: Pairs, first: int, second: int) -> int:
    """Return where a pair's value is, adding the pair if it is new."""
    key = first << 32 | second
    mask = len(pairs.keys) - 1
    place = (((first * _SCATTER + second) & 0x7FFFFFFF) * _SCATTER >> 24) & mask
    while pairs.keys[place] != key:
        if pairs.keys[place] == _EMPTY:
            pairs.keys[place] = key
            pairs.used[0] += 1
        else:
            place = (place + 1) & mask
    return place


def grown(pairs: Pairs) -> Pairs:
    """Return a larger table with the same contents."""
    larger = new_pairs(len(pairs.keys))
    for key, value in zip(pairs.keys.tolist(), pairs.values.tolist(), strict=True):
        if key != _EMPTY:
            larger.values[place_of(larger, key >> 32, key & 0xFFFFFFFF)] = value
    return larger


class PairCache(NamedTuple):
    """A row of numbers for each of the pairs that were asked about of late. When it is full, it forgets them all."""

    starts: Pairs
    rows: Floats
    width: int


def new_cache(arms: int, width: int) -> PairCache:
    """Allocate rows for a few pairs an arm."""
    starts = new_pairs(2 * arms + 8)
    return PairCache(starts, np.empty(len(starts.keys) // 2 * width), width)


def row_of(cache: PairCache, first: int, second: int) -> int:
    """Return where a pair's row starts. That of a new pair begins with 0, and the rest of it is not set."""
    starts, known = cache.starts, cache.starts.used[0]
    if 2 * known >= len(starts.keys):
        for place in range(len(starts.keys)):
            starts.keys[place] = _EMPTY
        starts.used[0] = known = 0
    place = place_of(starts, first, second)
    if starts.used[0] > known:
        starts.values[place], cache.rows[known * cache.width] = known * cache.width, 0.0
    return int(starts.values[place])
