"""The results of a study's files as one frame, in which another file's can be found."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from goodarm.study.index import LogIndex, RecordedFile
from goodarm.study.ledger import DROPPED, RECORDED, Ledger
from goodarm.tables.grid import fold
from goodarm.tables.periods import named_for_time
from goodarm.tables.spelling import DATE

LABEL = "="  # in front of a user's column, so that its name can be neither one of ours nor a pattern
DAY = 86_400
_ORDERS = {"d": "${3}-${2}-${1}", "m": "${3}-${1}-${2}"}  # of a date that ends in its year
_DIGITS = 14  # a spreadsheet keeps 15
_FRAMES: WeakKeyDictionary[LogIndex, tuple[int, pl.DataFrame]] = WeakKeyDictionary()


def label(column: str) -> str:
    """Return the name in a frame of one of a file's own columns."""
    return LABEL + fold(column)


def held_rows(index: LogIndex, ledger: Ledger) -> pl.DataFrame:
    """Return the files' results that count, or were `dropped` by hand. Each file is converted once."""
    files, (done, rows) = index.files(undone=True), _FRAMES.get(index, (0, pl.DataFrame()))
    if done < len(files):
        rows = pl.concat([rows, rows_of(files[done:])], how="diagonal", rechunk=True)
        _FRAMES[index] = len(files), rows
    statuses = np.array(ledger.statuses)[rows["row"].to_numpy()]
    return rows.with_columns(dropped=pl.Series(statuses == DROPPED)).filter(np.isin(statuses, (RECORDED, DROPPED)))


def rows_of(files: Sequence[RecordedFile]) -> pl.DataFrame:
    """Return each result's `row` in the ledger, its file's `change` and `series`, its numbers and its labels.

    `given` is a hash of its numbers, and for a count of those of its whole line. `source` is a wide row's repeat.
    """
    events = [file.event for file in files]
    sizes = [event.size for event in events]

    def numbers(lists: Iterable[Any], default: float) -> Any:
        pairs = zip(lists, sizes, strict=True)
        return np.concatenate([np.full(size, default) if own is None else np.array(own, float) for own, size in pairs])

    def texts(lists: Iterable[Any]) -> pl.Series:
        cells = [cell for own, size in zip(lists, sizes, strict=True) for cell in own or [None] * size]
        return pl.Series(cells, dtype=pl.String).str.strip_chars()

    frame = pl.DataFrame(
        {
            "row": np.concatenate([file.first + np.arange(file.event.size) for file in files]),
            "change": np.repeat([file.change for file in files], sizes),
            "series": np.repeat([file.series for file in files], sizes),
            "arms": numbers((event.arms for event in events), 0).astype(np.int64),
            "values": numbers((event.values for event in events), 0),
            "times": numbers((event.times for event in events), 1.0).astype(np.int64),
            "sds": numbers((event.sds for event in events), 0.0),
            "line": numbers((event.rows for event in events), -1.0),
            "source": texts(_sources(event.keys, len(event.key_columns or ())) for event in events).fill_null(""),
        }
    )
    names = sorted({name for event in events for name in event.columns or ()})
    further = [numbers(((event.columns or {}).get(name) for event in events), 0.0) for name in names]
    frame = frame.with_columns(given=_hashes(frame, [frame["values"], *further]))
    line = pl.col("given").sum().over("change", "line", "arms")
    frame = frame.with_columns(pl.col("given") + pl.when(pl.col("line") >= 0).then(line).otherwise(0))
    extras = [{label(name): cells for name, cells in (event.extra or {}).items()} for event in events]
    for name in dict.fromkeys(name for extra in extras for name in extra):
        frame = frame.with_columns(texts(extra.get(name) for extra in extras).alias(name))
        if any(re.match(DATE, next(filter(None, extra.get(name, ())), "")) for extra in extras):
            frame = frame.with_columns(_seconds(pl.col(name), form).alias(key + name) for key, form in _ORDERS.items())
    return frame


def _sources(keys: Sequence[str] | None, columns: int) -> list[str] | None:
    return [json.loads(key)[-1] for key in keys] if keys and len(json.loads(keys[0])) > columns + 1 else None


def _hashes(rows: pl.DataFrame, numbers: Iterable[Any]) -> pl.Series:
    rounded = [pl.Series(str(at), np.asarray(own) + 0.0) for at, own in enumerate((*numbers, rows["sds"]))]
    cells = pl.DataFrame(rounded).fill_nan(0).select(pl.all().round_sig_figs(_DIGITS), rows["times"])
    return (cells.hash_rows() // 2**16).cast(pl.Int64)


def with_corrections(rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Add the hash of each result as it is `now`."""
    at, columns = rows["row"].to_numpy(), [ledger.values, *(ledger.columns[name] for name in sorted(ledger.columns))]
    now = _hashes(rows, [np.array(column)[at] for column in columns])
    return rows.with_columns(now=pl.when(pl.col("line") >= 0).then("given").otherwise(now))


def _seconds(cells: pl.Expr, order: str) -> pl.Expr:
    day = (
        cells.str.extract(r"^([\d./-]+)").str.replace_all("[./]", "-").str.replace(r"^(\d\d?-\d+-)(\d\d)$", "${1}20$2")
    )
    day = day.str.replace(r"^(\d\d?)-(\d+)-(\d{4})$", order).str.to_date("%Y-%m-%d", strict=False)
    clock = cells.str.extract_groups(r"[T ](\d\d?):(\d\d)(?::(\d\d))?").struct
    hours, minutes, seconds = (clock[part].cast(pl.Int64, strict=False).fill_null(0) for part in range(3))
    return day.cast(pl.Int64) * DAY + hours * 3600 + minutes * 60 + seconds


def moment(name: str, old: pl.DataFrame, new: pl.DataFrame) -> pl.Expr:
    """Return a column of dates in seconds. Where day and month could be either way round, the shorter span holds."""

    def doubt(column: str) -> tuple[int, int, float]:
        both = pl.concat([rows[column] for rows in (old, new) if column in rows])
        span = float(np.ptp(both.drop_nulls().to_numpy())) if both.count() else 0.0
        return new[column].null_count(), both.null_count(), span

    return pl.col(min((key + name for key in _ORDERS), key=doubt))


def is_dated(name: str, rows: pl.DataFrame) -> bool:
    """Say whether a label holds dates."""
    return any(key + name in rows and rows[key + name].count() for key in _ORDERS)


def loosely(names: Sequence[str], old: pl.DataFrame, new: pl.DataFrame) -> pl.Expr:
    """Join labels without what a spreadsheet changes: zeros, case, and how a date is written."""

    def loose(name: str) -> pl.Expr:
        text = pl.col(name).str.to_lowercase().str.strip_chars_start("0").str.strip_suffix(".0")
        return moment(name, old, new).cast(pl.String).fill_null(text) if "d" + name in new else text

    return pl.concat_str([loose(name) for name in names] or [pl.lit("")], separator="\0")


def time_labels(new: pl.DataFrame) -> list[str]:
    """Return the first column of dates that varies, or else all columns of dates, or else those named for a time."""
    labels = [name for name in new.columns if name.startswith(LABEL) and new[name].count()]
    dated = [name for name in labels if is_dated(name, new)]
    varying = [name for name in dated if new[name].n_unique() > 1]
    return varying[:1] or dated or [name for name in labels if named_for_time(name.removeprefix(LABEL))]
