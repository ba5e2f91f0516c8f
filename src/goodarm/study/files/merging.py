"""Which of a file's rows are new to a study, and which earlier results they replace. No result may count twice.

A file's keys, days or blocks may show that. Otherwise its user says it, and nothing is guessed.
A series is the files that are parts or versions of one table. A file's place is the results that it added or holds.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import polars as pl

from goodarm.errors import ChoiceError, InputError
from goodarm.study.files import rows
from goodarm.study.files.rows import DAY, LABEL, label
from goodarm.study.history import source_of
from goodarm.study.index import RecordedFile
from goodarm.study.ledger import Ledger
from goodarm.study.log.events import ids_in
from goodarm.tables import Observations
from goodarm.wording import action, counted, quote, setting

_WHOLE = "whole"  # what was said of a file that replaced one of other days, so that days show nothing
_NEW = {"These are new results": {"new": True}}
_UPDATE = {"It updates the rows with its keys, and the others stay": {"update": True}}
_OFFERED = 3  # files to replace
_FEWEST_IDS = 3


class Merger(NamedTuple):
    """The offsets of a file's results to record, and the ledger's rows that it replaces and that it holds again.

    `heirs` has, by offset, the corrected row whose correction a result inherits.
    """

    offsets: Sequence[int]
    replaced: Sequence[int] = ()
    holds: Sequence[int] = ()
    heirs: Mapping[int, int] = {}
    series: int | None = None
    said: str | None = None
    notes: Sequence[str] = ()


def named_file(files: Sequence[RecordedFile], name: object) -> RecordedFile:
    """Return the last file of that name, with or without its folder, or the one of that change."""
    for file in reversed(files):
        source = source_of(file.event) or ""
        if str(name) in (str(file.change), source) or _bare(str(name)) == _bare(source):
            return file
    raise InputError(
        f"The study has no file {quote(name)}. Give {setting('replaces')} a file's name or its change's number, as "
        f"listed {action('history')}."
    )


def _bare(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _paired(old: pl.DataFrame, new: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Pair each `row` with a result `at` an offset with these columns alike, as amended or as first given."""
    pairs, on = pl.DataFrame(schema={"row": pl.Int64, "at": pl.Int64}), ["arms", *on]
    turn = pl.int_range(pl.len()).over(*on, "result").alias("turn")
    for result in ("now", "given"):
        left = old.join(pairs, on="row", how="anti", maintain_order="left").select("row", *on, result=result)
        right = new.join(pairs, on="at", how="anti", maintain_order="left").select("at", *on, result="given")
        found = left.with_columns(turn).join(right.with_columns(turn), on=[*on, "result", "turn"], nulls_equal=True)
        pairs = pl.concat([pairs, found.select("row", "at")])
    return pairs


def _among(column: str, cells: Any) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(cells, dtype=None if len(cells) else pl.Int64).implode())


def _results(some: pl.DataFrame) -> str:
    return counted(int(some["times"].sum()), "result")


class Comparison:
    """A file beside the results of a study's earlier `files`, of which `old` has a row for each."""

    def __init__(
        self, seen: Observations, file: RecordedFile, files: Sequence[RecordedFile], old: pl.DataFrame, ledger: Ledger
    ) -> None:
        self.seen, self.files, self.ledger, event = seen, files, ledger, file.event
        new, header = rows.rows_of([file]).rename({"row": "at"}), {*map(label, seen.header)}
        self.reading, self.labels = event.reading or {}, [name for name in new.columns if name.startswith(LABEL)]
        alike = [each for each in files if {*map(label, each.event.header or ())} == header]
        self.last = alike[-1] if alike else None
        is_running = any((each.event.reading or {}).get("cumulative") for each in (file, *alike[-1:]))
        self.key = [] if is_running else sorted(map(label, seen.key_columns))
        blocks = [*map(label, seen.block_columns)]
        self.are_totals = seen.counts or seen.sds is not None
        self.times = [] if is_running else blocks or rows.time_labels(new, are_totals=self.are_totals)
        self.is_dated = bool(self.times) and all(rows.is_dated(name, new) for name in self.times) and len(blocks) < 2
        old = old.with_columns(pl.lit(None, kind).alias(name) for name, kind in new.schema.items() if name not in old)
        self.span = rows.span(self.times, old, new) if self.is_dated and len(self.times) > 1 else None
        when = time = rows.loosely(self.times, old, new, short=not blocks)
        key = rows.loosely(self.key, old, new)
        if self.is_dated and not blocks:
            when = rows.moment(self.times[0], old, new) // DAY
        elif seen.blocks is not None and not blocks:
            when = pl.lit("")
        exact = pl.concat_str(self.key or [pl.lit("")], separator="\0")
        marks = {"when": when, "time": time, "key": key, "exact": exact}
        old, self.new = old.drop("at").with_columns(**marks), new.with_columns(**marks)
        shows = pl.all_horizontal(pl.col(self.key or self.times).is_not_null()) if self.key or self.times else False
        # The rows of files that have this one's columns, or its keys or days.
        is_kin = _among("change", [each.change for each in alike]) | shows
        self.old = old.with_columns(outside=self._outside(old), kin=is_kin)

    def _outside(self, old: pl.DataFrame) -> pl.Expr:
        """Say of each earlier result whether it is of a day or block that this file does not cover."""
        if not self.times:
            return pl.lit(value=False)
        if not self.is_dated:
            alike = [
                rows.numbered_alike(name, old, self.new, is_block=bool(self.seen.block_columns)) for name in self.times
            ]
            is_other = ~_among("when", self.new["when"].drop_nulls().unique())
            return pl.all_horizontal(*alike, is_other).fill_null(value=False)
        start, end = rows.span(self.times, old, self.new)
        first, last = self.new.select(first=start.min(), last=end.max()).row(0)
        if first is None:
            return pl.lit(value=False)
        has_rolled = start.min() // DAY < first // DAY  # then it may begin in the middle of a day
        return pl.any_horizontal((end < first) & has_rolled, start // DAY > last // DAY).fill_null(value=False)

    def _touched(self) -> pl.DataFrame:
        """Return the earlier results that the file may hold again."""
        old, new = self.old.filter("kin"), self.new
        if not self.key:
            touched = old.filter(~pl.col("outside"))
            is_clear = not self.is_dated or not touched.is_empty()
            return touched if is_clear else old.filter(rows.may_be_shifted(self.times[0], old, new))
        touched = old.filter(_among("key", new["key"]))
        if not touched.is_empty():
            # A key that no two arms share is a unit's, and stays that unit's in another arm.
            series = old.filter(_among("series", touched["series"].unique()))
            are_units = all(each["key"].n_unique() == each.n_unique(["key", "arms"]) for each in (new, series))
            if are_units and max(new["arms"].n_unique(), series["arms"].n_unique()) > 1:
                return touched
            return touched.join(new, on=["key", "arms", "source"], how="semi", maintain_order="left")
        same = [each.change for each in self.files if sorted(map(label, each.event.key_columns or ())) == self.key]
        # Keys show nothing against another key, or against days that are written in a way that cannot be matched.
        unlike = [~_among("change", same), pl.lit(self.key == self.times and not self.is_dated)]
        unlike += [rows.moment(name, old, new).is_null() for name in self.key if rows.is_dated(name, new)]
        unlike += [pl.lit(rows.is_dated(name, old)) for name in self.key if not rows.is_dated(name, new)]
        # Nor do they where they are written otherwise, or where totals are of days that other totals include.
        unlike += [~rows.key_form().is_in(new.select(rows.key_form()).to_series().implode()).any()]
        unlike += [pl.lit(self.are_totals and self.span is not None)]
        return old.filter(pl.any_horizontal(unlike) & ~pl.col("outside"))

    def _place(self, file: RecordedFile) -> pl.Expr:
        return (pl.col("change") == file.change) | _among("row", ids_in(file.event.holds) - 1)

    def _last_with(self, some: pl.DataFrame) -> RecordedFile:
        """Return the last file in whose place one of these results is."""
        return next(file for file in reversed(self.files) if not some.filter(self._place(file)).is_empty())

    def _pairs(self, old: pl.DataFrame) -> pl.DataFrame:
        """Pair by the key, or else by the labels. One that has no cell in common, as an export's date, is none."""
        old, new = rows.with_corrections(old, self.ledger), self.new
        if self.key:
            return _paired(old, new, ["exact", "source", *["when"] * (self.seen.blocks is not None)])
        shared = [name for name in self.labels if old[name].is_in(new[name].implode()).any()]
        return _paired(old, new, ["when", *shared] if old["when"].is_in(new["when"].implode()).any() else shared)

    def merger(self, said: str | None, target: RecordedFile | None) -> Merger:
        """Return what the file does, given what its user `said` of it and the file that they named."""
        touched, kin = self._touched(), self.old.filter("kin")
        like_last = self.last and (self.last.event.reading or {}).get("where") == self.reading.get("where")
        before = self.last.event.said if self.last and like_last else None
        shows = bool(self.key or self.times) and not kin.is_empty() and touched.is_empty()
        remembered = None if kin.is_empty() else said or before  # of these columns, and not of other results
        every = Merger(range(len(self.new)), series=kin["series"][-1] if shows else None, said=remembered)
        if said == "new":
            return every
        if target is None and before != "new":
            self._check_ids(kin.filter("outside"), may_be_new=shows)
        if shows and (said == "update" or (said is None and before != _WHOLE)):
            return every
        if target is None and touched.is_empty():
            if said is None and before == "new":
                return every._replace(notes=[_as_before("new")])
            self._ask("shares no key, day or block with an earlier file" if said and shows else None, self._latest(kin))
        if said is None and before == "new" and not self._repeats(touched):
            return every._replace(notes=[_as_before("new")])
        return self._in_place_of(target or self._target(touched, said), touched, said, before, named=bool(target))

    def _repeats(self, touched: pl.DataFrame) -> bool:
        """Say whether an arm has a key or a time again, or the file is a version of an earlier one."""
        if self.span and self.are_totals:  # one may begin where another ends
            start, end = self.span
            first, last = self.new.select(first=start.min(), last=end.max()).row(0)
            if first is None or not touched.filter(start < last, end > first).is_empty():
                return True
        elif self.key:
            return True
        for name in ["key"] * bool(self.key) + ["time"] * bool(self.times):
            if not touched.join(self.new, on=["arms", name], how="semi").is_empty():
                return True
        return not self.is_dated and rows.has_version(touched, self.new, self.labels, by="change")

    def _succeeds(self, old: pl.DataFrame, gone: pl.DataFrame, fresh: pl.DataFrame) -> bool:
        """Say whether the file can be taken for the next version of these results, without its user's word."""
        if gone.filter(~pl.col("dropped"))["times"].sum() > fresh["times"].sum():
            return False
        is_shown = self.key or self.is_dated or self.are_totals  # totals change in each version
        return bool(is_shown) or rows.has_version(old, self.new, self.labels, by="series")

    def _target(self, touched: pl.DataFrame, said: str | None) -> RecordedFile:
        """Return the last file that it may be a version of, unless another series has more of its rows."""
        last = self._last_with(touched)
        if touched["series"].n_unique() == 1:
            return last
        is_held = _among("row", self._pairs(touched)["row"])
        if said and (whole := touched.filter(is_held.all().over("series")))["series"].n_unique() > 1:
            self._ask("holds the rows of several files, and can replace one (undo the others)", self._latest(whole))
        series = touched.filter(is_held)["series"].mode()
        if series.is_empty() or last.series in series:
            return last
        likest = self._last_with(touched.filter(series=series.max()))
        if not self.key:
            self._ask(f"has more rows of {likest.event.file} than of the last file" if said else None, [likest, last])
        return likest

    def _in_place_of(
        self, target: RecordedFile, touched: pl.DataFrame, said: str | None, before: str | None, *, named: bool
    ) -> Merger:
        series, touched = self.old.filter(series=target.series), touched.filter(series=target.series)
        is_whole = named and touched.is_empty() and (self.times or self.key) and series["outside"].all()
        place, is_touched = self._place(target), _among("row", touched["row"])
        # With a key, it is also a version of any file of which it has most rows.
        covered = ~pl.col("outside") & (place | (is_touched.mean().over("change") > 1 / 2) if self.key else True)
        old = series.filter(place if is_whole else covered | is_touched)
        if old.is_empty():
            raise InputError(f"No result of {target.event.file} counts any more. Name the file that took its place.")
        pairs = self._pairs(old)
        gone, fresh = old.join(pairs, on="row", how="anti"), self.new.join(pairs, on="at", how="anti")
        notes, word = list[str](), said
        if said is None and (doubt := self._doubt(old, gone, fresh, touched, target)):
            if before != "update" * bool(self.key) and (before != "replace" or not self._succeeds(old, gone, fresh)):
                others = [file for file in self._latest(self.old.filter("kin")) if file.series != target.series]
                self._ask(doubt, [target, *others], by_default=True)
            word, notes = before, [_as_before(before or "")]
        if word != "replace" and self.key:
            gone = gone.filter(is_touched)
        # A row that has moved to another day is recorded anew, unless all have, as under the date of the export.
        days = pairs.join(old.select("row", "when", "dropped"), on="row").join(self.new.select("at", "when"), on="at")
        has_moved = pl.col("when") != pl.col("when_right")
        again = days.filter(has_moved & ~has_moved.all() & ~pl.col("dropped")).select("row", "at")
        if word and (not self.key or self.seen.blocks is not None):
            # A day or block that changed is recorded anew, so that no look keeps just the rows that happen to agree.
            changed = pl.concat([gone["when"], fresh["when"]])
            is_changed = pl.col("when").is_in(changed.implode(), nulls_equal=True) & ~pl.col("dropped")
            again = pairs.join(old.filter(is_changed), on="row", how="semi")
        corrected = rows.with_corrections(old, self.ledger).filter(pl.col("now") != pl.col("given"))
        if not (lost := corrected.join(gone, on="row", how="semi")).is_empty():
            notes.append(f"It takes the place of {_results(lost)} that you had corrected.")
        if word and not gone.is_empty():
            notes.append(f"It replaces results of {target.event.file} (change {target.change}).")
        return Merger(
            sorted([*fresh["at"], *again["at"]]),
            sorted([*gone["row"], *again["row"]]),
            sorted(pairs.join(again, on="row", how="anti")["row"]),
            dict(again.join(corrected, on="row", how="semi").select("at", "row").rows()),
            target.series,
            _WHOLE if is_whole else word or before,
            notes,
        )

    def _doubt(
        self, old: pl.DataFrame, gone: pl.DataFrame, fresh: pl.DataFrame, touched: pl.DataFrame, target: RecordedFile
    ) -> str | None:
        """Say what keeps the file's keys, days or blocks from showing which of its rows are new."""
        gone, file = gone.filter(~pl.col("dropped")), f"{target.event.file} (change {target.change})"
        if self.key:
            changed = self.new.join(gone.join(touched, on="row", how="semi"), on="key").join(fresh, on="at", how="semi")
            for at, row in changed.sort("at").select("at", "row").head(1).rows():
                return f"has in row {self.seen.rows[at]} the key of result {row + 1} of {file}, with another result"
            return None if gone.is_empty() else f"lacks {_results(gone)} of {file}, first result {gone['row'][0] + 1}"
        if gone.is_empty() and fresh.is_empty():
            return f"has the same results as {file}"
        if not self.times or not old["when"].is_in(self.new["when"].implode()).any():
            return f"has no keys, days or blocks that tell its rows from those of {file}"
        if gone.is_empty() and not fresh["when"].is_in(old["when"].implode(), nulls_equal=True).any():
            return None
        return f"has other results for the same {'days' if self.seen.blocks is None else 'blocks'} as {file}"

    def _check_ids(self, others: pl.DataFrame, *, may_be_new: bool) -> None:
        """Days show nothing if a row can move to another day, as a visitor's last visit does."""
        if self.key or self.seen.counts or self.seen.blocks is not None or len(self.new) < _FEWEST_IDS:
            return
        ignored = self.reading.get("ignore") or []
        ignored = ignored.split(",") if isinstance(ignored, str) else ignored
        exempt = [*map(label, ignored), *self.times]
        for name in self.seen.extra:
            cells = self.new[label(name)]
            is_id = cells.is_unique().all() and not cells.str.contains(r"^-?\d*[.,]\d+$").any()
            if is_id and cells.name not in exempt and others[cells.name].is_in(cells.implode()).any():
                raise ChoiceError(
                    f"{self.seen.place} has the same {quote(name)} as other days, so results could count twice.",
                    {"Such rows are one result": {"key_column": [name]}}
                    | (_NEW if may_be_new else {"They are different results": {"ignore": [*ignored, name]}}),
                )

    def _latest(self, some: pl.DataFrame) -> list[RecordedFile]:
        """Return the last file of the last few series that have these results, or any if there are none."""
        series = {*(self.old if some.is_empty() else some)["series"].unique()}
        lasts = {file.series: file for file in self.files if file.series in series}
        return sorted(lasts.values(), key=lambda file: -file.change)[:_OFFERED]

    def _ask(self, doubt: str | None, targets: Sequence[RecordedFile], *, by_default: bool = False) -> NoReturn:
        ways: dict[str, Mapping[str, Any]] = {}
        for file in targets:
            way = {"replace": True} if by_default and not ways else {"replaces": str(file.change)}
            ways[f"It replaces {file.event.file}, of change {file.change}"] = way
        ask(self.seen.place, doubt, ways | (_UPDATE if self.key and doubt else {}))


def ask(place: str, doubt: str | None = None, ways: Mapping[str, Mapping[str, Any]] = {}) -> NoReturn:
    """Refuse a file until its user says what it is."""
    doubt = doubt or "has nothing that tells its rows from the results that the study has"
    raise ChoiceError(f"{place} {doubt}, so results could count twice.", {**ways, **_NEW})


def _as_before(said: str) -> str:
    return f"Taken with {setting(said, value=True)}, as the last file with these columns was."
