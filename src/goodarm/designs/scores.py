"""What each arm has scored on a set of items. Memory grows with the results, and not with the grid."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.scans import At, Each
from goodarm.core.states import lengthened

LOST = math.nan  # the score of an item whose trial failed
_FIRST_ROOM = 4

# A finished table's places and scores, by arm. Any item may be missing, and two arms are compared on all that both
# have. Functions take it as an argument of its own, so that the compiler sees None and leaves that branch out.
ScoreTable: TypeAlias = dict[int, tuple[Ints, Floats]] | None


class Scores(NamedTuple):
    """An item goes by its place in the seeded order. An arm's *run* is its scores up to its first place without one.

    All runs lie in one array. One that is full moves to the end of it, with twice the room. Nothing is overwritten.
    """

    items: int
    reached: Ints  # the length of each arm's run
    known: Ints  # the number of all its scores, within its run or beyond it
    lost: Ints  # how many of its items have no score, and will get none
    sums: Floats
    squares: Floats
    surplus: Floats  # a plain sum of a million scores drifts far enough to break a tie (Kahan)
    starts: Ints
    rooms: Ints
    marks: Ints  # [how much of `runs` is taken, the first of the arms with the longest run]
    runs: Floats
    before: Floats  # the sum of a run before each of its places, where a lost score counts a half
    ahead: Any  # the scores beyond the runs, by arm and place. A simulation has None
    table: ScoreTable


def new_scores(arms: int, items: int, *, is_table: bool) -> Scores:
    """Allocate the scores of that many arms."""
    (reached, known, lost, starts, rooms), (sums, squares, surplus) = np.zeros((5, arms), np.int64), np.zeros((3, arms))
    marks, (runs, before), table = np.array([1, 0]), np.zeros((2, 1)), dict[Any, Any]() if is_table else None
    return Scores(items, reached, known, lost, sums, squares, surplus, starts, rooms, marks, runs, before, None, table)


def is_crowded(scores: Scores, more: int) -> bool:
    """Say whether that many more scores might not fit, were each to move a run."""
    moved = min(scores.marks[0], more * scores.rooms[scores.marks[1]])
    return bool(scores.marks[0] + 2 * (moved + _FIRST_ROOM * more) > len(scores.runs))


def grown(scores: Scores, more: int) -> Scores:
    """Return the scores with more room."""
    used, room = scores.marks[0], 2 * (len(scores.runs) + _FIRST_ROOM * more)
    runs, before = (lengthened(each[:used], room) for each in (scores.runs, scores.before))
    return scores._replace(runs=runs, before=before)


def count_score(scores: Scores, arm: int, value: float) -> None:
    """Add a score to an arm's sums."""
    if math.isnan(value):
        scores.lost[arm] += 1
        return
    scores.known[arm] += 1
    scores.squares[arm] += value * value
    before, added = scores.sums[arm], value - scores.surplus[arm]
    scores.sums[arm] = after = before + added
    scores.surplus[arm] = (after - before) - added


def extend_run(scores: Scores, arm: int, value: float) -> None:
    """Add the next score to an arm's run."""
    start, length, runs, before = scores.starts[arm], scores.reached[arm], scores.runs, scores.before
    if length + 1 >= scores.rooms[arm]:
        old, start = start, scores.marks[0]
        for place in range(length + 1):
            runs[start + place], before[start + place] = runs[old + place], before[old + place]
        scores.starts[arm], scores.rooms[arm] = start, max(2 * scores.rooms[arm], _FIRST_ROOM)
        scores.marks[0] += scores.rooms[arm]
    end, longest = start + length, scores.marks[1]
    runs[end], before[end + 1] = value, before[end] + (0.5 if math.isnan(value) else value)
    scores.reached[arm] = length + 1
    if length + (arm < longest) >= scores.reached[longest]:
        scores.marks[1] = arm


def add_scores(scores: Scores, arm: int, places: Sequence[int], values: Sequence[float]) -> None:
    """Take in an arm's scores in any order, or all that a table has of it. Only an item's first counts."""
    if scores.table is not None:
        order = np.argsort(places)
        _, own = scores.table[arm] = np.array(places)[order], np.array(values)[order]
        scores.known[arm], scores.sums[arm], scores.squares[arm] = len(own), math.fsum(values), own @ own
        scores.marks[1] = np.argmax(scores.known)
        return
    ahead, end = scores.ahead, scores.reached[arm]
    for place, value in zip(places, values, strict=True):
        if place >= end and (arm, place) not in ahead:
            ahead[arm, place] = value
            count_score(scores, arm, value)
    while (score := ahead.pop((arm, end), None)) is not None:
        extend_run(scores, arm, score)
        end += 1


def shared(scores: Scores, table: ScoreTable, first: int, second: int) -> int:
    """Return on how many items two arms can be compared, lost ones included."""
    if table is not None:
        return len(paired(scores, table, first, second)[0])
    return int(min(scores.reached[first], scores.reached[second]))


def paired(scores: Scores, table: ScoreTable, first: int, second: int) -> tuple[Floats, Floats]:
    """Return two arms' scores on those items."""
    if table is not None:
        if first not in table or second not in table:
            return np.zeros(0), np.zeros(0)
        (places, ours), (others, theirs) = table[first], table[second]
        if first == second or len(ours) + len(theirs) == 2 * scores.items:
            return ours, theirs
        _, own, other = np.intersect1d(places, others, True, True)
        return ours[own], theirs[other]
    runs, length = np.asarray(scores.runs), min(scores.reached[first], scores.reached[second])
    return runs[scores.starts[first] :][:length], runs[scores.starts[second] :][:length]


def luck(at: At, scores: Scores, table: ScoreTable) -> Each:
    """Return how much an arm's sum owes to easy items, as the arm with the longest run found them."""
    longest = scores.marks[1]
    if table is not None:
        mean, arms = scores.sums[longest] / max(scores.known[longest], 1), np.arange(len(scores.known))[at]
        return np.vectorize(lambda arm: np.sum(paired(scores, table, arm, longest)[1] - mean), [float])(arms)
    before, length = scores.before[scores.starts[longest] :], scores.reached[longest]
    return before[scores.reached[at]] - scores.reached[at] * float(before[length] / max(length, 1))
