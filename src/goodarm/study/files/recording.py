"""Recording a file of results that nobody asked for, and reading it as the last one was read."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.core.arrays import Ints
from goodarm.designs import Design, Items
from goodarm.errors import ChoiceError, InputError, nothing_recorded
from goodarm.premises.counts import uneven_blanks
from goodarm.settings import Reading
from goodarm.study import requests
from goodarm.study.diagnostics.drift import check_shares, uneven_shares
from goodarm.study.files.groups import check_groups
from goodarm.study.files.item_merging import merged_by_item, study_items
from goodarm.study.files.merging import Comparison, Merger, ask, named_file
from goodarm.study.files.receipt import Receipt
from goodarm.study.files.rows import held_rows, label, rows_of
from goodarm.study.files.sheet_checks import is_export
from goodarm.study.index import LogIndex, RecordedFile
from goodarm.study.log.events import Recorded, spans_of
from goodarm.study.log.journal import Write
from goodarm.study.log.settings import storable
from goodarm.study.log.state import StudyState
from goodarm.study.premises.review import CLEAR, worst
from goodarm.study.premises.tables import OF_BLANKS, batches_of
from goodarm.tables import Observations, Source, load_table, read_observations
from goodarm.tables.counted_once import check_counted_once
from goodarm.tables.grid import fold, looks
from goodarm.tables.prices import joined_costs
from goodarm.tables.repeats import for_a_study
from goodarm.tables.sources import opened
from goodarm.tables.trace import ReadingTrace
from goodarm.wording import action, counted, setting

# A call that gives one of these describes its table itself.
_SHAPE = {"arm_column", "value_column", "successes_column", "total_column", "mean_column", "counts", "wide"}
_SAYINGS = ("replace", "update", "new")
_LABELS = ("key_column", "block_column", "item_column")
# These are about one file's cells, and would misread the next one's in silence.
_FORGOTTEN = {"decimal", "encoding", "clip", "sheet"}
_STILL_CHANGING = (
    "Some units' results have changed. The guarantee for repeated looks needs each to be final, so export a unit only "
    "once a fixed time since its first row has passed, and only its rows of that time."
)


def record_table(
    index: LogIndex, source: Source, keywords: Mapping[str, Any], write: Write, trace: ReadingTrace, *, recall: bool
) -> Receipt:
    """Hand what is new in a table to `write`. With `recall`, what is left unsaid is read as the last table was."""
    reading, settings, recalled = dict(keywords), index.journal.settings, dict[str, Any]()
    named = reading.pop("replaces", None)
    sayings = {key for key in _SAYINGS if checks.flag(reading.pop(key, False), key)}
    if len(sayings := sayings | ({"replace"} if named is not None else set())) > 1:
        raise InputError("A file replaces earlier results, updates them or holds new ones. Say only one of these.")
    said, remarks = min(sayings, default=None), list[str]()
    reading = {key: value for key, value in reading.items() if value is not None}
    reading = {key: value for key, value in reading.items() if value is not False or key == "cumulative"}
    if isinstance(source, str | os.PathLike) and not os.path.isfile(source):
        source = opened(source, reading.get("encoding"))  # a pipe can be read only once
    if recall:
        reading = (recalled := recalled_reading(index, source, reading)) | reading
    keys, outcome = reading.pop("key_column", None), settings.question.outcome
    how, guards = Reading(**reading), settings.question.guards
    seen = read_observations(source, how, outcome=outcome, guards=guards, key_column=keys, keep_extra=True, trace=trace)
    _check_marks(seen, {settings.mark, *settings.inherited_sheets}, new=said == "new")
    check_counted_once(seen)
    _check_blocks(seen, blocked=settings.question.design.blocked)
    seen = for_a_study(seen, outcome)
    items = _items(seen, settings.question.design)
    if items is not None:
        extra = {name: cells for name, cells in seen.extra.items() if [name] != seen.item_columns}
        seen = seen._replace(extra=extra, periods=None, sds=None)
    elif said == "update" and not seen.key_columns:
        raise InputError(f"{setting('update')} goes by the rows' keys. Name them with {setting('key_column')}.")
    cautions = uneven_shares(seen)
    if items is None:
        _check_blanks(seen)
    stored = {key: storable(value) for key, value in reading.items() if key not in _FORGOTTEN}
    if seen.blocks is not None:
        stored["block_column"] = seen.block_columns
    if items is not None:
        stored["item_column"] = seen.item_columns

    def recording(state: StudyState) -> Recorded | None:
        with index.reading():
            arms, files, ledger = _study_arms(state, seen), index.files(), state.ledger
            old = held_rows(index, ledger) if files and items is None else pl.DataFrame()
        event, target = _event(seen, arms, items, None, stored), None if named is None else named_file(files, named)
        merger = Merger(range(event.size))
        if items is not None:
            merger = merged_by_item(event, seen.rows, files, state, replace=said in _SAYINGS[:2], new=said == "new")
        elif event.size and not old.is_empty():
            merger = Comparison(seen, RecordedFile(0, 0, event, 0), files, old, ledger).merger(said, target)
        elif event.size and ledger.results and said != "new":
            ask(seen.place)
        if len(merger.offsets) < event.size:
            event = _event(seen, arms, items, list(merger.offsets), stored)
        remarks[:], trace.fates["new"] = merger.notes, seen.rows[list(merger.offsets)]
        heirs = ((at, merger.heirs[offset]) for at, offset in enumerate(merger.offsets) if offset in merger.heirs)
        event.amended = [(at, ledger.values[row], *ledger.columns_of(row).values()) for at, row in heirs] or None
        event.holds, event.series, event.said = spans_of(np.add(merger.holds, 1)), merger.series, merger.said
        replaced = [row + 1 for row in merger.replaced]
        _check_costs(state, seen)
        if event.size and items is None:
            check_shares(seen, state.question.goal, study=True)
            check_groups(state, seen, arms, merger.offsets)
        if event.size and not old.is_empty() and seen.counts and seen.timing and event.strata is None:
            staying = old.filter(~pl.col("dropped") & ~pl.col("row").is_in(merger.replaced))
            check_shares(_with_earlier(seen, event, staying, state), state.question.goal, study=True)
        event.cautions, event.replaces = (items is None and cautions) or None, replaced or None
        if event.size == len(arms) and items is None:  # or its blanks may be an earlier file's
            blanks = dict(zip(arms.tolist(), seen.blanks[seen.arms].tolist(), strict=True))
            event.blanks = [(arm, count) for arm, count in blanks.items() if count] or None
        return event if event.size or replaced else None

    with index.journal.lock:
        event = write(recording)
        times = index.journal.known().ledger.times
    added, gone = (event.results, sum(times[id_ - 1] for id_ in event.replaces or ())) if event else (0, 0)
    like = ", ".join(setting(key, recalled[key]) for key in sorted(recalled, key="where".__eq__))
    hidden = len(trace.fates.get("filtered", ())) * ("where" in recalled)
    like += f", which leaves out {counted(hidden, 'row')} of this one" * bool(hidden)
    remarks += [_STILL_CHANGING] * bool(seen.units is not None and gone)
    notes = [*[f"Read like the last file, with {like}."] * bool(like), *remarks, *seen.notes, *cautions]
    return Receipt(added, int(seen.times.sum()) - added, seen.missing, notes, replaced=gone, read=seen.read)


def recalled_reading(index: LogIndex, source: Source, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return what the call leaves unsaid of how the last file was read, as far as this one has its columns."""
    with index.reading():
        if (last := next((file.event for file in reversed(index.files())), None)) is None:
            return {}
    reading = {**(last.reading or {}), "key_column": last.key_columns}
    unsaid = {key: value for key, value in reading.items() if value is not None and key not in given}
    if _SHAPE & given.keys():
        unsaid = {
            key: unsaid[key]
            for key in (*_LABELS, "cumulative", "unit_column", "per_unit", "covariate_column")
            if key in unsaid
        }
    header: set[str] = set()
    if unsaid:
        with suppress(InputError):  # reading it in earnest will say what is wrong
            how = {key: given[key] for key in ("sheet", "encoding") if key in given}
            header = {*map(fold, load_table(source, expect=last.header or (), **how).headers)}
    if last.header and header >= {*map(fold, last.header)}:
        return unsaid
    named = {key: unsaid[key] for key in _LABELS if unsaid.get(key)}
    return {key: columns for key, columns in named.items() if header >= {*map(fold, columns)}}


def _check_marks(seen: Observations, marks: set[str], *, new: bool) -> None:
    """Refuse the study's own sheet or export, and another study's sheet. Another's export is meant to be read."""
    if any(not marks.isdisjoint(cells) for cells in seen.extra.values()):
        mend = "Put" if is_export(seen.header) else f"Tell it as a sheet {action('tell_file')}, or put"
        raise InputError(
            f"{seen.place} holds this study's own trials, which would then count twice. {mend} the other results in "
            "a file of their own."
        )
    firsts = [cells[0] or "" for name, cells in seen.extra.items() if fold(name) == "study" and cells]
    is_sheet = {"id", "result"} <= {*map(fold, seen.header)} and not is_export(seen.header)
    if is_sheet and not new and any(cell.strip().lower().startswith("goodarm-") for cell in firsts):
        raise ChoiceError(
            f"{seen.place} is a sheet of another study's trials. Tell it to that study {action('tell_file')}.",
            {"Its results belong in this study too": {"new": True}},
        )


def _check_blanks(seen: Observations) -> None:
    """Ask what empty cells mean while they can still be given a value."""
    counts, arms = np.bincount(seen.arms, seen.times, len(seen.names)).astype(float), np.arange(len(seen.names))
    if (doubt := worst(uneven_blanks(seen.names, counts, seen.blanks, arms, OF_BLANKS))).chance < CLEAR:
        ways = {"Being empty has nothing to do with the result": {"blanks": "skip"}}
        raise ChoiceError(f"{seen.place}: {doubt.text}", ways)


def _check_blocks(seen: Observations, *, blocked: bool) -> None:
    if blocked and seen.blocks is None:
        raise ChoiceError(
            f"This study is in blocks. Name their column in {seen.place} with {setting('block_column')}.",
            {"The whole file is one block": {"block_column": []}},
        )
    if seen.blocks is not None and not blocked:
        raise InputError(
            "This study was made without blocks, so it would pool them. Record the file in a study made with "
            f"{setting('blocks')}, or weigh it {action('analyze')}."
        )


def _items(seen: Observations, design: Design) -> Ints | None:
    if isinstance(design, Items):
        return study_items(seen, design)
    if seen.items is not None and seen.units is not None:
        raise InputError(
            f"In {seen.place} each unit meets several arms, and this study takes its results to be independent. Weigh "
            f"it {action('analyze')}, which pairs the arms. If each arm numbers its own units, add the column of arms "
            f"to {setting('unit_column')}."
        )
    if seen.items is not None:
        raise InputError(
            f"{seen.place} has items, and this study was made without. Record it in a study made with "
            f"{setting('items')}, or weigh it {action('analyze')}. If each row is an independent trial, give "
            f"{setting('ignore', seen.item_columns)} and no {setting('item_column')}."
        )
    return None


def _check_costs(state: StudyState, seen: Observations) -> None:
    """A study's costs were settled when it was made. A file can only confirm them."""
    if seen.costs is None:
        return
    if (costs := state.question.costs) is None:
        raise InputError(f"This study has no costs, and a file cannot add them. Leave out {setting('cost_column')}.")
    ours = [("The study", name, cost) for name, cost in costs.items()]
    joined_costs([*ours, *((seen.place, name, cost) for name, cost in seen.costs.items())])


def _with_earlier(seen: Observations, event: Recorded, old: pl.DataFrame, state: StudyState) -> Observations:
    """Return a file's new counts with those of earlier files that tell the time alike. Each may hold one day."""
    name = next(iter(seen.timing))
    rows = pl.concat([old, rows_of([RecordedFile(0, 0, event, 0)])], how="diagonal").drop_nulls(label(name))
    columns: dict[str, Any] = {key: rows[key].to_numpy() for key in ("arms", "values", "times", "sds")}
    place = f"{seen.place}, with the earlier files"
    return seen._replace(**columns, names=state.names, place=place, timing={name: rows[label(name)]})


def _event(
    seen: Observations, arms: Ints, items: Ints | None, offsets: list[int] | None, reading: Mapping[str, Any]
) -> Recorded:
    """Return the event for some of a table's results, or for all."""
    some = slice(None) if offsets is None else np.array(offsets, np.int64)
    blocks = None if seen.blocks is None else np.unique(seen.blocks[some], return_inverse=True)[1]

    def cells(column: list[Any]) -> list[Any]:
        return column if offsets is None else [column[offset] for offset in offsets]

    return Recorded(
        arms[some],
        seen.values[some],
        times=seen.times[some] if (seen.times != 1).any() else None,
        strata=blocks if items is None else items[some],
        sds=None if seen.sds is None else [None if math.isnan(sd) else sd for sd in seen.sds[some].tolist()],
        rows=seen.rows[some] if seen.counts else None,
        batches=None if seen.blocks is not None or (batches := batches_of(seen)) is None else batches[some],
        columns={name: column[some] for name, column in seen.columns.items()} or None,
        file=seen.place,
        extra={name: cells(column) for name, column in seen.extra.items()},
        key_columns=seen.key_columns or None,
        keys=seen.keys and cells(seen.keys),
        header=seen.header,
        reading=reading,
    )


def _study_arms(state: StudyState, seen: Observations) -> Ints:
    alike: dict[str, int] = {}
    for name, arm in state.numbers.items():
        shown = looks(name)
        alike[shown] = -1 if shown in alike else arm
    by_name = [state.numbers.get(name, alike.get(looks(name), -1)) for name in seen.names]
    numbers = np.array(by_name, np.int64)[seen.arms]
    for first in np.flatnonzero(numbers < 0)[:1]:
        with nothing_recorded(f"{seen.place}, row {seen.rows[first]}: "):
            requests.arm_number(state, seen.names[seen.arms[first]])
    return numbers
