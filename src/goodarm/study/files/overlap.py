"""Whether a file holds results that an earlier one held, where no key says so.

Rows are paired by their labels or by their order, and the files overlap if the paired results agree far more often
than fresh ones would. That goes by values alone, so a file whose further columns were all revised still overlaps.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from goodarm.study.files.rows import FileRows, date_forms, is_time, loosely

_ODDS = 1000  # against a file of fresh results being taken for an overlap
_REVISED = 0.05  # the share of a newer version's rows that are expected to differ
_TELLING_ROWS = 10  # a file that begins with all of an earlier one of this size has grown from it, whatever they hold
_WINDOW = 64
_MOST_IDS = 8


class Overlap(NamedTuple):
    """`pairs` has `at`, `at_new` and whether their values are the `same`. `cause` ends a sentence about the file.

    It is `certain` if results agree, and not if they merely speak of the same days or could be running totals.
    """

    pairs: pl.DataFrame
    cause: str
    certain: bool = True
    by_labels: bool = False


def paired(old: pl.DataFrame, new: pl.DataFrame, labels: list[str], *, backwards: bool = False) -> pl.DataFrame:
    """Pair each arm's rows that have the same labels, in their order."""
    on, turn = ["arm", *labels], pl.int_range(pl.len())
    turn = (turn.reverse() if backwards else turn).over(on).alias("turn")
    kept = dict.fromkeys([*on, "at", "result", "further", "total", "chance"])
    old, new = (rows.select(*kept, turn) for rows in (old, new))
    pairs = old.join(new, on=[*on, "turn"], suffix="_new", nulls_equal=True, maintain_order="right")
    return pairs.with_columns(same=pl.lit(True) if "result" in on else pl.col("result") == pl.col("result_new"))


def overlap_of(earlier: FileRows, given: FileRows, files: int) -> Overlap | None:
    """Return how a file overlaps an earlier one of `files`, if it does."""
    shared = [name for name in earlier.labels if name in given.labels]
    loose = [loosely(earlier.frame[name], given.frame[name]) for name in shared]
    old = earlier.frame.with_columns(cells.alias(name) for name, (cells, _) in zip(shared, loose, strict=True))
    new = given.frame.with_columns(cells.alias(name) for name, (_, cells) in zip(shared, loose, strict=True))
    if old.is_empty() or new.is_empty():
        return None
    level, fewer = math.log(_ODDS * files), min(len(old), len(new))
    for key in (earlier.key, given.key):
        if key and {*key} <= {*shared} and len(pairs := paired(old, new, key)):
            return _agreeing(pairs, old, new, by_labels=True)
    pairs, alike = paired(old, new, shared), paired(old, new, [*shared, "result"])
    if len(alike) == len(old) == len(new) or (shared and len(alike) == fewer):
        return _agreeing(alike, old, new, by_labels=bool(shared))
    grown = not shared and pairs["same"].sum() == len(old) >= _TELLING_ROWS
    if grown or _log_odds(pairs) >= level:
        return _agreeing(pairs, old, new, by_labels=bool(shared))
    for other in _other_pairings(old, new, shared):
        if _log_odds(other) >= level:
            return _agreeing(other, old, new)
    if _log_odds_in_any_order(*sorted((old, new), key=len)) >= level:
        return _agreeing(paired(old, new, ["result"]), old, new)
    return _doubt(earlier, given, old, new, shared)


def _agreeing(pairs: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame, *, by_labels: bool = False) -> Overlap:
    same = pairs["same"].sum()
    cause = f"repeats {same:,} rows of" + f", and differs in {len(pairs) - same:,} from," * (same < len(pairs))
    if same in (len(new), len(old), 0):
        cause = "was already recorded, as" if same == len(new) else "holds all the rows of" if same else "has keys of"
    return Overlap(pairs, cause, by_labels=by_labels)


def _log_odds(pairs: pl.DataFrame) -> float:
    """Return the log likelihood ratio of "the same results, a few revised" to "fresh results"."""
    chance = pl.max_horizontal("chance", "chance_new")
    return float(pairs.select((pl.col("same") * (1 - _REVISED) / chance + _REVISED).log().sum()).item())


def _other_pairings(old: pl.DataFrame, new: pl.DataFrame, shared: list[str]) -> Iterator[pl.DataFrame]:
    """Pair rows by one column that may be an id, by order from either end, and as a window that has moved on."""
    ids = [name for name in shared if not old.select("arm", name).is_duplicated().any()]
    for name in ids[:_MOST_IDS] if len(shared) > 1 else ():
        yield paired(old, new, [name])
    yield from (paired(old, new, [], backwards=backwards) for backwards in (False, True))
    before, now = (rows.select("arm", "result").hash_rows().to_numpy().tobytes() for rows in (old, new))
    if (found := before.find(now[: 8 * _WINDOW])) > 0:
        yield paired(old[found // 8 :], new, [])
    if (found := now.find(before[: 8 * _WINDOW])) > 0:
        yield paired(old, new[found // 8 :], [])


def _log_odds_in_any_order(fewer: pl.DataFrame, more: pl.DataFrame) -> float:
    """Weigh how many of one file's results occur in the other against how often that one repeats itself."""
    by_guess = 1 - (1 - pl.col("guess")).pow(pl.len().over("arm"))
    repeated = (pl.len().over("arm", "result") > 1).mean().over("arm")
    rates = more.select("arm", rate=pl.max_horizontal(by_guess, repeated)).group_by("arm").mean()
    expected = float(fewer.join(rates, on="arm")["rate"].sum()) / len(fewer)
    share = len(fewer.join(more, on=["arm", "result"], how="semi")) / len(fewer)
    if share <= expected:
        return 0.0
    rest = (1 - share) * math.log((1 - share) / (1 - expected)) if share < 1 else 0.0
    return len(fewer) * (share * math.log(share / expected) + rest) / 2  # halved, since the rate is an estimate


def _doubt(
    earlier: FileRows, given: FileRows, old: pl.DataFrame, new: pl.DataFrame, shared: list[str]
) -> Overlap | None:
    """Return an overlap that the results cannot show, since all of them may have changed."""
    times = [name for name in shared if is_time(earlier, name)]
    words = [name for name in shared if old[name].str.contains(r"^[-+\d., ]+%?$").not_().any()]
    totals = [(rows.event.reading or {}).get("cumulative") for rows in (earlier, given)]
    if earlier.are_counts and given.are_counts:
        if any(totals) and len(pairs := paired(old, new, [])):
            return Overlap(pairs, "has running totals that include those of")
        pairs = paired(old, new, list(dict.fromkeys([*times, *words])))
        if times and len(pairs):
            return Overlap(pairs, "has other counts for the same days as", certain=False, by_labels=True)
        grew = len(pairs) == len(old) and (pairs["total_new"] > pairs["total"]).all()
        if grew and not times and totals[1] is None:
            return Overlap(pairs, "has larger totals throughout, which may include those of", certain=False)
    for name in set(given.key) & set(earlier.key):
        if (forms := date_forms(earlier.frame[name])) and not date_forms(given.frame[name]):
            cause = f"does not write its dates in the form {min(forms)} of"
            return Overlap(paired(old, new, ["result"]), cause, certain=False)
    return None


def beyond(earlier: FileRows, given: FileRows, overlap: Overlap) -> pl.Series:
    """Return the `at` of an earlier file's rows from days that a newer one, such as "the last week", does not cover."""
    rows = earlier.frame
    for name in earlier.labels:
        if name in given.labels and is_time(earlier, name):
            old, new = loosely(rows[name], given.frame[name])
            covered = pl.concat([new, old.filter(rows["at"].is_in(overlap.pairs["at"].implode()))])
            return rows["at"].filter(~old.is_in(covered.implode()))
    return rows["at"].clear()
