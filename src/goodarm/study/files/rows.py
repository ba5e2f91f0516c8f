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
from goodarm.tables.counted_once import SPAN
from goodarm.tables.grid import fold
from goodarm.tables.periods import named_for_time
from goodarm.tables.spelling import DATE

LABEL = "="  # in front of a user's column, so that its name can be neither one of ours nor a pattern
DAY = 86_400
_ORDERS = {"d": "${3}-${2}-${1}", "m": "${3}-${1}-${2}"}  # of a date that ends in its year
_ZONE = "z"  # in front of a label, for its offsets from UTC
_DIGITS = 14  # a spreadsheet keeps 15
_FEWEST, _MOSTLY, _NEARLY_ALL = 3, 0.75, 0.9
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
        firsts = [next(filter(None, extra.get(name, ())), "") for extra in extras]
        dated = [name] * any(re.match(DATE, cell) for cell in firsts)
        if any(re.match(SPAN, cell.strip()) for cell in firsts):
            ends = {f"{name}\0{end}": pl.col(name).str.extract(SPAN, end) for end in (1, 2)}
            frame, dated = frame.with_columns(**ends), [*ends]
        for each in dated:
            seconds = {key + each: _seconds(pl.col(each), form) for key, form in _ORDERS.items()}
            frame = frame.with_columns(_offset(frame[each]).alias(_ZONE + each), **seconds)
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


def _offset(cells: pl.Series) -> pl.Series:
    zone = cells.str.replace(r"(?:Z|UTC|GMT)$", "+00").str.extract_groups(
        r":[\d.]+[ A-Z]*([+-])([0-9]{1,2}):?([0-9]{2})?$"
    )
    sign, hours, minutes = zone.struct.unnest()
    return (sign + hours).cast(pl.Int64) * 3600 + (sign + minutes.fill_null("0")).cast(pl.Int64) * 60


def moment(name: str, old: pl.DataFrame, new: pl.DataFrame) -> pl.Expr:
    """Return a column of dates in seconds, by the new file's clock.

    Where day and month could be either way round, the shorter span holds.
    """

    def doubt(column: str) -> tuple[int, int, float]:
        both = pl.concat([rows[column] for rows in (old, new) if column in rows])
        span = float(np.ptp(both.drop_nulls().to_numpy())) if both.count() else 0.0
        return new[column].null_count(), both.null_count(), span

    seconds, zone = pl.col(min((key + name for key in _ORDERS), key=doubt)), pl.col(_ZONE + name)
    if (own := new[_ZONE + name].drop_nulls().unique(maintain_order=True)).is_empty():
        return seconds
    return seconds + pl.when(~zone.is_in(own.implode())).then(own[0] - zone).otherwise(0)


def may_be_shifted(name: str, old: pl.DataFrame, new: pl.DataFrame) -> pl.Expr:
    """Say whether a time is within a day of the new file's, where only one of the two gives its zone."""
    seconds = moment(name, old, new)
    first, last = new.select(first=seconds.min(), last=seconds.max()).row(0)
    is_unlike = pl.col(_ZONE + name).is_null() == bool(new[_ZONE + name].count())
    return is_unlike & seconds.is_between(first - DAY, last + DAY, closed="none")


def span(names: Sequence[str], old: pl.DataFrame, new: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Return the first and the last of a row's dates, if it has them all."""
    moments = [moment(name, old, new) for name in names]
    if_whole = pl.when(*(each.is_not_null() for each in moments))
    return if_whole.then(pl.min_horizontal(moments)), if_whole.then(pl.max_horizontal(moments))


def is_dated(name: str, rows: pl.DataFrame) -> bool:
    """Say whether a label holds dates."""
    return any(key + name in rows and rows[key + name].count() for key in _ORDERS)


def loosely(names: Sequence[str], old: pl.DataFrame, new: pl.DataFrame, *, short: bool = False) -> pl.Expr:
    """Join labels without what a spreadsheet changes: zeros, separators, case, and how a date is written.

    If `short`, a word beside a number has three letters, as a month may have.
    """

    def loose(name: str) -> pl.Expr:
        if "d" + name in new:
            seconds = moment(name, old, new)
            if not any(some.select(seconds.is_null().any()).item() for some in (old, new)):
                return seconds.cast(pl.String)
        text = pl.col(name).str.to_lowercase().str.strip_suffix(".0").str.strip_suffix(".00")
        text = text.str.replace_all(r"[,.'\u2019\s](\d{3})\b", "${1}").str.replace_all(r"(^|[^\d.])0+(\d)", "${1}${2}")
        if short:
            text = pl.when(text.str.contains(r"\d")).then(text.str.replace_all(r"(\pL{3})\pL+", "${1}")).otherwise(text)
        return seconds.cast(pl.String).fill_null(text) if "d" + name in new else text

    return pl.concat_str([loose(name) for name in names] or [pl.lit("")], separator="\0")


def numbered_alike(name: str, old: pl.DataFrame, new: pl.DataFrame, *, is_block: bool) -> pl.Expr:
    """Say whether a series numbers its days or blocks as the new file does, so that another name is another one.

    Such a name has one number, besides any year: "week 3", but not "1-7 March". A block's may have none.
    """
    if is_dated(name, new):
        return moment(name, old, new).is_not_null()
    text = loosely([name], old, new, short=not is_block)
    numbers = text.str.replace(r"\b(?:19|20)\d\d\b", "").str.count_matches(r"\d+")
    has_digits = text.str.contains(r"\d")
    is_plain = (numbers <= 1) & (has_digits | is_block)
    # Long numbers keep their length, since 20260301 and a spreadsheet's 46082 are one day.
    form = pl.when(has_digits).then(text.str.replace_all(r"\d{1,4}", "0")).otherwise(pl.lit(""))
    form = pl.when(text.str.contains(r"\d{5}")).then(text.str.replace_all(r"\d", "0")).otherwise(form)
    own = new.drop_nulls(name).select(form=form, is_plain=is_plain)
    return is_plain & own["is_plain"].all() & form.is_in(own["form"].unique().implode()).any().over("series")


def key_form() -> pl.Expr:
    """Return how each `key` of the last file is written: its signs, and whether it has letters."""
    key = pl.col("key").filter(pl.col("change") == pl.col("change").max())
    return pl.concat_str(key.str.replace_all(r"[\pL\d]", ""), key.str.contains(r"\pL"))


def time_labels(new: pl.DataFrame, *, are_totals: bool) -> list[str]:
    """Return the first column of dates that varies, or else all columns of dates, or else those named for a time.

    Several columns of dates are a span. Rows of totals have one too where several vary.
    """
    labels = [name for name in new.columns if name.startswith(LABEL) and new[name].count()]
    dated = [name for name in labels if is_dated(name, new)]
    varying = [name for name in dated if new[name].n_unique() > 1]
    named = [name for name in labels if named_for_time(name.removeprefix(LABEL))]
    return (varying if are_totals else varying[:1]) or dated or named


def has_version(old: pl.DataFrame, new: pl.DataFrame, labels: Sequence[str], *, by: str) -> bool:
    """Say whether the new file is a version of some group of earlier results.

    It is if each arm begins with the group's rows, or it has nearly all of them and they all differ. Measurements
    need no labels: it is enough that most recur, of those that a group has once. Where many are equal, and so recur by
    chance, they must also be in their place.
    """

    def hashed(some: pl.DataFrame, group: pl.Expr) -> pl.DataFrame:
        turn = pl.int_range(pl.len()).over(group, "arms").alias("turn")
        whole, bare = ["arms", "given", *labels], ["arms", "given"]
        columns = {"whole": whole, "bare": bare, "whole_at": [*whole, "turn"], "bare_at": [*bare, "turn"]}
        return some.with_columns(turn).select(group, "given", **{k: pl.struct(v).hash() for k, v in columns.items()})

    own = hashed(new, pl.col("change"))

    def recurs(column: str) -> pl.Expr:
        return pl.col(column).is_in(own[column].implode())

    def most(some: pl.Expr, total: pl.Expr) -> pl.Expr:
        return (some.sum() >= _FEWEST) & (2 * some.sum() > total) & (pl.col("given").n_unique() >= _FEWEST)

    once = pl.col("bare").is_unique()
    is_version = pl.any_horizontal(
        recurs("whole_at").all(),
        pl.col("whole").is_unique().all() & (recurs("whole").mean() >= _NEARLY_ALL),
        (once.mean() >= _MOSTLY) & most(once & recurs("bare"), pl.min_horizontal(once.sum(), len(new))),
        most(once & recurs("bare_at"), once.sum()),
    )
    return bool(hashed(old, pl.col(by)).group_by(by).agg(is_version=is_version)["is_version"].any())
