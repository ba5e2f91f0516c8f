"""A tournament tree: the arm of largest score, kept current in O(log K) a change."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.problem import Floats, Ints


class Ranking(NamedTuple):
    """Node 1 is the root, node i has children 2i and 2i + 1, and the second half holds the arms."""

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
    scores[node] = score
    while node > 1:
        other = scores[node ^ 1]
        if other >= score and (node & 1 or other > score):
            score, arm = other, winners[node ^ 1]
        node >>= 1
        scores[node] = score
        winners[node] = arm


def enter(ranking: Ranking, arm: int, score: float) -> None:
    """Give an arm a new score that counts from the next `replay`."""
    ranking.scores[len(ranking.scores) // 2 + arm] = score


def replay(ranking: Ranking) -> None:
    """Play the whole tournament again, in O(K)."""
    for node in range(len(ranking.scores) // 2 - 1, 0, -1):
        child = 2 * node + int(ranking.scores[2 * node + 1] > ranking.scores[2 * node])
        ranking.scores[node] = ranking.scores[child]
        ranking.winners[node] = ranking.winners[child]
