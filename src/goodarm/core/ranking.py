"""A tournament tree: the arm of largest score, kept current in O(log K) a change."""

import math
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.scans import At, Each, Formula, fill, where

_WIDE = 32


class Ranking(NamedTuple):
    """Node 1 is the root, node i has children 2i and 2i + 1, and the second half holds the arms.

    `scores[0]` is a score that no arm but the winner exceeds.
    """

    scores: Floats
    winners: Ints


def new_ranking(arms: int) -> Ranking:
    """Allocate a ranking in which every arm scores −∞."""
    leaves = 1 << (arms - 1).bit_length()
    winners = np.zeros(2 * leaves, np.int64)
    winners[leaves : leaves + arms] = np.arange(arms)
    return Ranking(np.full(2 * leaves, -math.inf), winners)


def best(ranking: Ranking) -> int:
    """Return the first arm of largest score."""
    return int(ranking.winners[1])


def rank(ranking: Ranking, arm: int, score: float) -> None:
    """Give an arm a new score."""
    scores, winners = ranking
    node = len(scores) // 2 + arm
    if arm == winners[1] and score > scores[0]:  # the winner stays on top, which is the usual case
        while node > 0:
            scores[node] = score
            node >>= 1
        return
    scores[node], winner, runner_up = score, arm, -math.inf
    while node > 1:
        other, rival = scores[node ^ 1], winners[node ^ 1]
        # Without a branch: a processor cannot guess who wins.
        winner = rival if (other > score) | ((other == score) & (rival < winner)) else winner
        score, runner_up = max(score, other), max(runner_up, other)
        node >>= 1
        scores[node], winners[node] = score, winner
    scores[0] = runner_up if winner == arm else math.inf


def enter(ranking: Ranking, arm: int, score: float) -> None:
    """Give an arm a new score that counts from the next `replay`."""
    ranking.scores[len(ranking.scores) // 2 + arm] = score


def _of_winner(at: At, left: Floats, right: Floats, if_left: Any, if_right: Any) -> Each:
    return where(right[at] > left[at], if_right[at], if_left[at])


def replay(ranking: Ranking) -> None:
    """Play the whole tournament again, in O(K)."""
    scores, winners = np.asarray(ranking.scores), np.asarray(ranking.winners)
    scores[0] = math.inf
    first = len(scores) // 2
    while first > _WIDE:  # a round at a time, which NumPy does faster
        left, right = scores[first : 2 * first : 2], scores[first + 1 : 2 * first : 2]
        pairs = winners[first : 2 * first : 2], winners[first + 1 : 2 * first : 2]
        fill(winners[first // 2 : first], _of_winner, (left, right, *pairs))
        fill(scores[first // 2 : first], _of_winner, (left, right, left, right))
        first //= 2
    for node in range(first - 1, 0, -1):
        child = 2 * node + int(scores[2 * node + 1] > scores[2 * node])
        scores[node] = scores[child]
        winners[node] = winners[child]


def rank_all(ranking: Ranking, arms: int, formula: Formula, args: tuple[Any, ...]) -> None:
    """Give every arm the score `formula(at, *args)`."""
    first = len(ranking.scores) // 2
    fill(ranking.scores[first : first + arms], formula, args)
    replay(ranking)
