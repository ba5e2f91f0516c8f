"""Whether a table's rows repeat a few items, and would pass for so many independent trials."""

import math

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError
from goodarm.tables import Observations
from goodarm.tables.items import names_items
from goodarm.tables.roles import codes
from goodarm.wording import counted, quote

_OFTEN = 1.5  # results for each arm and item
_FEWEST = 5  # values of a column with a vague name, below which they are groups such as sites
_SIGMAS = 4.0


def check_repeats(seen: Observations) -> None:
    """Refuse repeats of items. A column with a vague name counts only if the results plainly depend on it."""
    for name, cells in seen.likely_items.items():
        if (distinct := cells.drop_nulls().n_unique()) < 2 or 2 * cells.null_count() > len(cells):
            continue
        pairs = np.unique(codes(cells) * len(seen.names) + seen.arms, return_inverse=True)[1]
        if (often := seen.times.sum() / (pairs.max() + 1)) < _OFTEN:
            continue
        is_plain = names_items(name, surely=True) and not seen.counts
        if is_plain or (distinct >= _FEWEST and _differ(seen, pairs)):
            ways = {"Average each item's repeats": {"item_column": [name]}}
            ways |= {} if seen.wide else {"Each row is an independent trial": {"ignore": [name]}}
            raise ChoiceError(
                f"{seen.place}: {quote(name)} has {counted(distinct, 'value')}, and an arm meets each about "
                f"{often:.0f} times. Repeats of an item are not new items."
                + " If each row is an independent trial, delete that column."
                * seen.wide,
                ways,
            )


def _differ(seen: Observations, pairs: Ints) -> bool:
    """Say whether an arm's items explain far more of its variance than chance would."""

    def squares_within(groups: Ints) -> float:
        means = np.bincount(groups, seen.times * seen.values) / np.maximum(np.bincount(groups, seen.times), 1)
        return float(seen.times @ (seen.values - means[groups]) ** 2)

    arms, total = len(np.unique(seen.arms)), squares_within(seen.arms)
    between, freedom = total - squares_within(pairs), pairs.max() + 1 - arms
    if seen.sds is not None:
        total += float((seen.times - 1) @ np.nan_to_num(seen.sds) ** 2)
    if total <= 0 or freedom < 1:
        return False
    ratio = max(between, 0) / total * (seen.times.sum() - arms) / freedom
    # The cube root of a chi-squared ratio is about normal (Wilson and Hilferty).
    return bool(math.cbrt(ratio) > 1 + _SIGMAS * math.sqrt(2 / (9 * freedom)))
