"""Dated rows of counts that a table gives twice."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import polars as pl

from goodarm.errors import ChoiceError
from goodarm.tables.periods import holds_dates, ranks_in_time
from goodarm.tables.read import Observations

_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))"
SPAN = rf"{_DATE}(?:[T ]\d\d?:[\d:]+)?\D+{_DATE}"  # two dates in one cell
# Smaller counts are often equal.
_LARGE = 20


def check_counted_once(seen: Observations, places: Sequence[str] | None = None) -> None:
    """Refuse dated rows of counts that are given twice, or whose spans overlap. `places` has each result's file."""
    if not (seen.counts and seen.timing) or seen.items is not None or seen.key_columns:
        return
    times = {f"time {at}": cells for at, cells in enumerate(seen.timing.values())}
    labels = {f"label {at}": cells for at, cells in enumerate(seen.left_out.cells.values())}
    results = pl.DataFrame(
        {"row": seen.rows, "arm": seen.arms, "value": seen.values, "n": seen.times, **times, **labels}
    )
    rows = (
        results.with_columns(place=pl.lit(seen.place) if places is None else pl.Series(places))
        .group_by("place", "row", maintain_order=True)
        .agg(pl.col("arm", *times, *labels).first(), pl.col("n").sum(), counts=pl.struct("value", "n").hash().sum())
    )

    def refuse(one: dict[str, Any], other: dict[str, Any], cause: str, mend: str) -> NoReturn:
        second = f"{other['place']}, " * (other["place"] != one["place"])
        raise ChoiceError(
            f"{one['place']}, row {one['row']} and {second}row {other['row']} have {cause}, which would count twice. "
            f"{mend}.",
            {"Every row counts other trials": {"ignore": [*seen.timing]}},
        )

    # The second way sees past a row's number, or the date of its export.
    finest = max(times, key=lambda name: rows[name].n_unique())
    # Replicates of one planned size often agree, and a label that recurs tells them apart.
    replicates = [name for name in labels if rows["n"].n_unique() == 1 and rows.n_unique(["place", name]) < len(rows)]
    for on in (["arm", *times, *labels], ["arm", finest, *replicates]):
        groups = rows.drop_nulls("time 0").filter(pl.len().over(on) > 1)
        copies = groups.filter(pl.col("counts").n_unique().over(on) == 1, pl.col("n") >= _LARGE)
        # Where most rows of one arm and day differ, they are replicates, and a few agree by chance.
        if not copies.is_empty() and 2 * len(copies) >= len(groups):
            one, other = (
                copies.join(copies.head(1), on=on, how="semi", nulls_equal=True, maintain_order="left")
                .head(2)
                .to_dicts()
            )
            refuse(one, other, "the same arm, time and counts", "Delete the rows that are repeated")
    ends = {f"{name} {end}": pl.col(name).str.extract(SPAN, end) for name in times for end in (1, 2)}
    rows = rows.with_columns(**ends)
    dated = [name for name in (*ends, *times) if holds_dates(rows[name]) and not rows[name].has_nulls()][:2]
    # A span's start goes with one end, and a day does not go with the date of its export in that way.
    if len(dated) > 1 and all(name in ends or rows[name].n_unique() == rows.n_unique(dated) for name in dated):
        start, end = np.sort(ranks_in_time(pl.concat([rows[name] for name in dated])).reshape(2, -1), axis=0)
        spans = (
            rows.with_columns(start=start, end=end)
            .unique(["arm", "start", "end"], keep="first")
            .sort("arm", "start", "end")
        )
        overlaps = (pl.col("arm") == pl.col("arm").shift(-1)) & (pl.col("end") > pl.col("start").shift(-1))
        for at in spans.select(overlaps).to_series().arg_true().head(1):
            one, other = spans.slice(at, 2).to_dicts()
            refuse(one, other, "spans of days that overlap", "Give each day's counts once")
