"""The terms of the model across arms. Each parts the arms into groups, and each group has an effect."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Floats, Ints
from goodarm.factors import Factors

_MAIN, _PAIRS = 0.55, 0.3  # the shares of the arms' variance that are supposed at first
_MOST_FACTORS, _MOST_PAIRS = 24, 10
_MOST_BINS_IN_A_PAIR = 4


class Terms(NamedTuple):
    """`groups` has a row for each term, with each arm's group. The arms are in the user's order."""

    groups: NDArray[Any]
    starts: Ints  # where each term's groups begin in a list of all, and where the last ends
    shares: Floats  # of the variance. The last is that of an arm's own effect


def terms_of(factors: Factors, arms: int) -> Terms:
    """Return a term for each factor and each pair of the first few. A number also has terms for ranges of it."""
    mains: list[list[Ints]] = []
    coarse: list[Ints] = []
    for factor, codes in enumerate(factors.codes[:_MOST_FACTORS]):
        count, is_numeric = len(factors.levels[factor]), factors.is_numeric(factor)
        codes = np.pad(codes, (0, max(arms - len(codes), 0)), constant_values=count)[:arms]
        if kept := [each for each in (*(_ranges(codes, count) if is_numeric else ()), codes) if _tells(each)]:
            mains.append(kept)
            coarse.append(codes * min(count, _MOST_BINS_IN_A_PAIR) // count if is_numeric else codes)
    pairs = [first * (second.max() + 1) + second for first, second in combinations(coarse[:_MOST_PAIRS], 2)]
    pairs = [each for each in pairs if _tells(each)][:_MOST_PAIRS]
    shares = [_MAIN / len(mains) / len(own) for own in mains for _ in own] + [_PAIRS / len(pairs) for _ in pairs]
    rows = [np.unique(each, return_inverse=True)[1] for each in (*(one for own in mains for one in own), *pairs)]
    starts = np.cumsum([0, *(row.max() + 1 for row in rows)])
    return Terms(np.array(rows, np.int32).reshape(len(rows), arms), starts, np.array([*shares, 1 - sum(shares)]))


def _ranges(codes: Ints, count: int) -> list[Ints]:
    """Part ordered levels into 2, 3, 5 and 9 ranges. Their borders differ, so likeness falls by small steps."""
    return [codes * bins // count for bins in (2, 3, 5, 9) if bins < count]


def _tells(groups: Ints) -> bool:
    """Say whether a term has several groups, and at least two arms to a group."""
    return 1 < len(np.unique(groups)) <= len(groups) / 2
