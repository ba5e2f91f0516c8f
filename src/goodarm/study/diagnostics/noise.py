"""How much one trial varies."""

import math

import numpy as np

from goodarm.study.ledger import RECORDED, TOLD, Ledger


def noise_of(ledger: Ledger) -> float | None:
    """Return the standard deviation of a result about its arm's mean, or None before any arm has two."""
    sds = np.zeros(len(ledger))
    sds[list(ledger.sds)] = list(ledger.sds.values())
    rows = np.isin(ledger.statuses, (TOLD, RECORDED))
    arms, values, times, sds = (np.array(column)[rows] for column in (ledger.arms, ledger.values, ledger.times, sds))
    counts = np.bincount(arms, times)
    if (freedom := counts.sum() - np.count_nonzero(counts)) <= 0:
        return None
    means = np.bincount(arms, times * values) / np.maximum(counts, 1)
    return math.sqrt((times @ (values - means[arms]) ** 2 + (times - 1) @ sds**2) / freedom)
