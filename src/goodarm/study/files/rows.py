"""A file's rows in a form in which another file's can be found among them."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm.study.log.events import Recorded
from goodarm.tables.grid import fold
from goodarm.tables.periods import named_for_time
from goodarm.tables.spelling import DATE

_LABEL = "="  # in front of a user's column, so that its name can be neither one of ours nor a pattern
SOURCE = "source"
_DIGITS = 14  # a spreadsheet keeps 15


class FileRows(NamedTuple):
    """A file's rows: one for each result, or for each row of counts.

    `frame` has `at` (the offset of the row's first result in the event), `size` (how many follow from there), `arm`,
    `result` (a hash of its value), `further` (one of its further columns), `total`, `chance` (that a fresh row of the
    arm has this value), and the labels: the file's other columns.
    """

    event: Recorded
    frame: pl.DataFrame

    @property
    def labels(self) -> list[str]:
        return [name for name in self.frame.columns if name.startswith(_LABEL)]

    @property
    def key(self) -> list[str]:
        return sorted(map(label, self.event.key_columns or ()))

    @property
    def are_counts(self) -> bool:
        return self.event.rows is not None

    def offsets(self, places: Sequence[int] | pl.Series) -> list[int]:
        """Return where in the event the results of the rows with these values of `at` are."""
        some = self.frame.filter(pl.col("at").is_in(pl.Series(places, dtype=pl.Int64).implode()))
        return some.select(pl.int_ranges("at", pl.col("at") + pl.col("size")))["at"].explode().drop_nulls().to_list()


def label(column: str) -> str:
    """Return the name in a frame of one of a file's own columns."""
    return _LABEL + fold(column)


def result_hashes(values: object, times: object) -> pl.Series:
    """Return a number for each value and count that is the same for the same ones, and can be added up."""
    pairs = {"value": pl.Series(np.asarray(values, float) + 0.0).round_sig_figs(_DIGITS), "times": times}
    return (pl.DataFrame(pairs).cast({"times": pl.Int64}).hash_rows() // 2**16).cast(pl.Int64)


def column_hashes(columns: Iterable[Any], size: int) -> pl.Series:
    """Return a number for each row's further columns, which is 0 where there are none."""
    hashes = (result_hashes(cells, np.full(size, place)) for place, cells in enumerate(columns))
    return sum(hashes, pl.zeros(size, pl.Int64, eager=True))


def rows_of(event: Recorded) -> FileRows:
    """Return the rows of a recorded file."""
    values = np.asarray(event.values, float)
    times = np.ones(event.size, np.int64) if event.times is None else np.asarray(event.times, np.int64)
    labels = {label(name): pl.Series(cells, dtype=pl.String) for name, cells in (event.extra or {}).items()}
    frame = pl.DataFrame(
        {
            "at": np.arange(event.size),
            "size": np.ones(event.size, np.int64),
            "arm": np.asarray(event.arms, np.int64),
            "result": result_hashes(values, times),
            "further": column_hashes((event.columns or {}).values(), event.size),
            "total": times,
            **{name: cells.str.strip_chars() for name, cells in labels.items()},
        }
    )
    if event.keys and len(json.loads(event.keys[0])) > len(event.key_columns or ()) + 1:  # a wide row's repeats
        frame = frame.with_columns(pl.Series(SOURCE, [json.loads(key)[-1] for key in event.keys]))
    if event.rows is not None and event.sds is not None:
        frame = frame.with_columns(result=pl.col("result") + result_hashes(np.array(event.sds, float), 0 * times))
    if event.rows is None or event.sds is not None:
        return FileRows(event, _with_chances(frame, pl.lit(_chance_of_a_value(values))))
    sums = pl.col("size", "result", "total").sum(), pl.col("total").max().alias("most")
    frame = frame.group_by(pl.Series("row", event.rows), "arm", maintain_order=True).agg(
        *sums, pl.exclude("size", "result", "total", "arm").first()
    )
    # A count strays by about the root of the rarer side, and totals as far as they are seen to.
    cells = (1 + 2.5 * (pl.col("total") - pl.col("most")).sqrt()) * (1 + pl.col("total").std().fill_null(0) / 2)
    return FileRows(event, _with_chances(frame, 1 / cells).drop("row", "most"))


def _chance_of_a_value(values: "np.typing.NDArray[np.float64]") -> float:
    """Return about how often two results agree by chance, from their last digit and their spread."""
    some = values[:1000]
    digits = next((digits for digits in range(9) if np.allclose(some.round(digits), some, rtol=1e-13, atol=0)), 9)
    spread = float(some.std()) if len(some) > 1 else float(np.abs(some).sum()) / 10
    return 1 / max(2.0, spread * 10.0**digits)


def _with_chances(frame: pl.DataFrame, guess: pl.Expr) -> pl.DataFrame:
    """Add each result's share of its arm's other rows. The guess has the weight of two rows."""
    chance = (pl.len().over("arm", "result") - 1 + 2 * guess) / (pl.len().over("arm") + 1)
    return frame.with_columns(guess=guess, chance=chance)


def is_time(rows: FileRows, name: str) -> bool:
    """Say whether a label tells when a row was collected."""
    return named_for_time(name.removeprefix(_LABEL)) or _are_dates(rows.frame[name])


def _are_dates(cells: pl.Series) -> bool:
    some = cells.head(200).drop_nulls()
    return not some.is_empty() and some.str.contains(DATE).all()


def date_forms(cells: pl.Series) -> set[str]:
    """Return how dates are written, or nothing if these are none. A time that is not midnight may be left off.

    >>> sorted(date_forms(pl.Series(["2026-03-01", "3/1/26 0:00", "2026-03-01 14:30:05.25"])))
    ['n/n/n n:n', 'y-n-n']
    """
    if not _are_dates(cells):
        return set()
    days = cells.drop_nulls().unique().str.replace(r"[T ][0:.]*[1-9].*", "")
    return set(days.str.replace(r"\d{4}", "y").str.replace_all(r"\d+", "n"))


def loosely(old: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return two files' labels without what a spreadsheet changes: zeros, case, and the order within a date."""
    reordered = bool(forms := date_forms(old)) and forms != date_forms(new)

    def loose(cells: pl.Series) -> pl.Series:
        if reordered:
            parts = cells.str.extract(r"^([\d./-]+)").str.extract_all(r"\d+").cast(pl.List(pl.Int64), strict=False)
            day = parts.list.eval(pl.element() % 100).list.sort().cast(pl.List(pl.String)).list.join("-")
            clock = cells.str.extract(r"[T ](\d+:\d+)").str.replace(r"^0?0:00$", "").fill_null("")
            cells = (day + " " + clock).fill_null(cells)
        return cells.str.to_lowercase().str.replace_all(r"\.0+\b", "").str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")

    return loose(old), loose(new)
