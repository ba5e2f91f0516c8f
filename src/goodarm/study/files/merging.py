"""Which of a file's rows are new to a study, and which earlier results they replace. No result may count twice."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.study.files.overlap import Overlap, beyond, overlap_of, paired
from goodarm.study.files.rows import SOURCE, FileRows, column_hashes, is_time, result_hashes, rows_of
from goodarm.study.history import score_at
from goodarm.study.index import RecordedFile
from goodarm.study.ledger import DROPPED, REPLACED, Ledger
from goodarm.study.log.events import Recorded
from goodarm.study.log.state import StudyState
from goodarm.study.requests import held_in
from goodarm.study.score import Score, shown
from goodarm.wording import action, setting

_AS_GIVEN = pl.col("same") & (pl.col("further") == pl.col("further_new"))
NEWER_VERSION = {"It is a newer version: replace the earlier results": {"replace": True}}
_WAYS = {**NEWER_VERSION, "These are new results: keep both": {"new": True}}


class Merger(NamedTuple):
    """The offsets of a file's results to record, the ids that they replace, and corrections that they inherit."""

    offsets: list[int]
    replaced: list[int]
    amended: dict[int, Score]


class _Earlier(NamedTuple):
    """Its rows that were not replaced, with whether each is `dropped`, and a hash of its numbers as they are `now`."""

    upload: RecordedFile
    rows: FileRows

    def ids(self, places: pl.Series) -> list[int]:
        return [self.upload.first + 1 + offset for offset in self.rows.offsets(places)]

    def without(self, places: pl.Series) -> "_Earlier":
        return self._replace(rows=_without(self.rows, places))


def _without(rows: FileRows, places: pl.Series) -> FileRows:
    return rows._replace(frame=rows.frame.filter(~pl.col("at").is_in(places.implode())))


def _earlier(upload: RecordedFile, ledger: Ledger) -> _Earlier:
    rows, span = rows_of(upload.event), slice(upload.first, upload.first + upload.event.size)
    at = rows.frame["at"].to_numpy()
    statuses, now = np.array(ledger.statuses[span])[at], rows.frame["result"]
    if not rows.are_counts:
        now = result_hashes(ledger.values[span], np.array(ledger.times[span]))
        now += column_hashes((column[span] for column in ledger.columns.values()), upload.event.size)
    frame = rows.frame.with_columns(dropped=pl.Series(statuses == DROPPED), now=now).filter(statuses != REPLACED)
    return _Earlier(upload, rows._replace(frame=frame))


def merged(
    event: Recorded, lines: Ints, uploads: Sequence[RecordedFile], state: StudyState, *, replace: bool
) -> Merger:
    """Return what a file adds to the earlier ones. `lines` are the rows that people see."""
    whole, earlier = rows_of(event), [_earlier(upload, state.ledger) for upload in uploads]
    keyed = [old for old in earlier if whole.key and {*whole.key} <= {*old.rows.labels}]
    matches = {old.upload.change: _by_key(old, whole) for old in keyed}
    known = pl.concat([whole.frame["at"].clear(), *(pairs.filter("same")["at_new"] for pairs in matches.values())])
    given, replaced, found = _without(whole, known), list[int](), list[tuple[_Earlier, Overlap]]()
    unmatched, staying = given, [(old, matches[old.upload.change].filter("same")) for old in keyed]
    for old in keyed:
        changed = matches[old.upload.change].filter(~pl.col("at_new").is_in(known.implode()))
        for at, at_new in changed.filter(~pl.col("dropped")).select("at", "at_new").head(int(not replace)).rows():
            _refuse_change(event, int(lines[at_new]), old, at, state)
        replaced += old.ids(changed["at"])
        unmatched = _without(unmatched, changed["at_new"])
    for old in earlier:
        rest = old.without(matches[old.upload.change]["at"]) if old.upload.change in matches else old
        if overlap := overlap_of(rest.rows, unmatched, len(earlier)):
            found.append((rest, overlap))
    for old, overlap in _explained(found):
        if not replace:
            _refuse_overlap(event, old, overlap)
        # A correction outlives a newer version that still has the value as it was first given.
        amended = old.rows.frame.filter(pl.col("dropped") | (pl.col("now") != pl.col("result") + pl.col("further")))
        stay = overlap.pairs.filter(_AS_GIVEN).join(amended, on="at", how="semi")
        replaced += old.ids(old.without(pl.concat([stay["at"], beyond(old.rows, whole, overlap)])).rows.frame["at"])
        given = _without(given, stay["at_new"])
        staying.append((old, stay))
    if replace and earlier and not (found or keyed or any(is_time(whole, name) for name in whole.labels)):
        raise InputError(
            f"{event.file} has nothing in common with an earlier file, so it is not clear what it replaces. Undo "
            f"that file's change {action('undo')}, and record this one without {setting('replace')}."
        )
    merger = Merger(given.offsets(given.frame["at"]), sorted(replaced), {})
    return _in_whole_blocks(merger, whole, staying, state) if replace and event.strata is not None else merger


def _in_whole_blocks(
    merger: Merger, whole: FileRows, staying: list[tuple[_Earlier, pl.DataFrame]], state: StudyState
) -> Merger:
    """Record anew the rest of each block that changed, or its new rows would have nothing to be compared with."""
    offsets, replaced, amended = set(merger.offsets), set(merger.replaced), dict[int, Score]()
    blocks = np.asarray(whole.event.strata)
    for old, pairs in staying:
        pairs = pairs.join(old.rows.frame.filter(~pl.col("dropped")), on="at", how="semi")
        pairs = pairs.filter(np.isin(blocks[pairs["at_new"].to_numpy()], blocks[merger.offsets]))
        offsets.update(whole.offsets(pairs["at_new"]))
        replaced.update(old.ids(pairs["at"]))
        for at, at_new in () if whole.are_counts else pairs.select("at", "at_new").rows():
            if (now := held_in(state, old.upload.first + at)) != score_at(whole.event, at_new):
                amended[at_new] = now
    return Merger(sorted(offsets), sorted(replaced), amended)


def _by_key(old: _Earlier, given: FileRows) -> pl.DataFrame:
    """Pair rows by their key. A result is the same if it is as first given, or as amended."""
    source = [SOURCE] * (SOURCE in old.rows.frame.columns and SOURCE in given.frame.columns)
    pairs = paired(old.rows.frame, given.frame, [*given.key, *source])
    pairs = pairs.join(old.rows.frame.select("at", "now", "dropped"), on="at", maintain_order="left")
    return pairs.with_columns(same=_AS_GIVEN | (pl.col("now") == pl.col("result_new") + pl.col("further_new")))


def _explained(found: list[tuple[_Earlier, Overlap]]) -> list[tuple[_Earlier, Overlap]]:
    """Leave out a doubt about rows that are plainly another file's, as when two exports cover the same days."""
    plain = {at for _, overlap in found if overlap.certain for at in overlap.pairs["at_new"]}
    return [
        (old, overlap)
        for old, overlap in reversed(found)
        if overlap.certain or not plain or not plain.issuperset(overlap.pairs["at_new"])
    ]


def _refuse_change(event: Recorded, line: int, old: _Earlier, at: int, state: StudyState) -> NoReturn:
    row = old.upload.first + at
    was = "other counts" if old.rows.are_counts else f"the value {shown(held_in(state, row))}"
    raise ChoiceError(
        f"{event.file}, row {line}: its key was recorded as result {row + 1}, with {was}, from "
        f"{old.upload.event.file}. Correct that result, or say what this file is.",
        _WAYS,
    )


def _refuse_overlap(event: Recorded, old: _Earlier, overlap: Overlap) -> NoReturn:
    by_key = overlap.by_labels and overlap.certain and overlap.pairs["same"].all() and not event.key_columns
    key = f" With {setting('key_column')}, only its new rows are added." * by_key
    raise ChoiceError(
        f"{event.file} {overlap.cause} {old.upload.event.file} (change {old.upload.change}), so results could count "
        f"twice.{key}",
        _WAYS,
    )
