"""Results from several files as one set."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goodarm.core.arrays import Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.goals.guards import Guard
from goodarm.outcomes import Outcome
from goodarm.settings import Reading
from goodarm.tables.arms import settle_names
from goodarm.tables.blocks import numbered_blocks
from goodarm.tables.counted_once import check_counted_once
from goodarm.tables.grid import fold
from goodarm.tables.items import ItemNumbers, numbered_items
from goodarm.tables.logs import recognised
from goodarm.tables.periods import holds_dates, ranks_in_time
from goodarm.tables.prices import joined_costs
from goodarm.tables.read import Observations, read_observations
from goodarm.tables.repeats import averaged
from goodarm.tables.sources import Upload, is_file, opened
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.units import are_paired
from goodarm.wording import counted, quote

_TOLD = 3
# So many different rows in common are no coincidence.
_MANY = 10


def read_several(
    sources: Any,
    how: Reading,
    *,
    outcome: Outcome | None = None,
    guards: Sequence[Guard] = (),
    trace: ReadingTrace | None = None,
) -> Observations:
    """Read one table, or a list of files. Where those have no column of arms, each is one arm, named for its file.

    With items, an arm's repeats of an item become one result.
    """
    trace = trace or ReadingTrace()
    read_one = partial(read_observations, how=how, outcome=outcome, guards=guards, fractions=True, trace=trace)
    return averaged(_read(sources, how, read_one, trace))


def _read(sources: Any, how: Reading, read_one: Callable[..., Observations], trace: ReadingTrace) -> Observations:
    is_list = isinstance(sources, list | tuple) and sources and all(map(is_file, sources))
    if not is_list or len(sources) == 1:
        check_counted_once(seen := read_one(sources[0] if is_list else sources))
        return seen
    files: dict[object, Any] = {}
    for source in sources:
        files.setdefault(source if isinstance(source, Upload) else os.path.realpath(source), source)
    notes = ["Read each file once, though one was given again."] * (len(files) < len(sources))
    read_in = [opened(file, how.encoding) for file in files.values()]
    if not (how.wide or how.are_counts or how.sheet) and (logs := recognised(read_in)):
        logs.table.notes.extend(notes)
        return read_one(logs)
    paths = [file.name for file in read_in]
    stems = Counter(Path(path).stem.casefold() for path in paths)
    names = [Path(path).stem if stems[Path(path).stem.casefold()] == 1 else path for path in paths]
    parts = [
        read_one(file, sole_arm=name, keep_extra=True, check=False, trace=trace.of_file(file.name))
        for file, name in zip(read_in, names, strict=True)
    ]
    written = [name for part in parts for name in part.names]
    places = [part.place for part in parts for _ in part.names]
    arms, indices, name_notes = settle_names(written, how.similar_names, places.__getitem__)
    starts = np.cumsum([0, *(len(part.names) for part in parts)])
    parts = [part._replace(arms=indices[start + part.arms]) for part, start in zip(parts, starts, strict=False)]
    if how.unit_column:
        _check_units(parts)
    elif parts[0].items is None:  # a copy of an item's result is a repeat, and counts once
        _check_overlaps(parts, cumulative=bool(how.cumulative))
    notes += [f"{part.place}: {note}" for part in parts for note in part.notes]
    read = [part.read for part in parts[:_TOLD]]
    if rest := parts[_TOLD:]:
        read.append(f"Read {counted(sum(int(part.times.sum()) for part in rest), 'result')} of {len(rest)} more.")
    joined: dict[str, Any] = {
        key: np.concatenate([getattr(part, key) for part in parts]) for key in ("arms", "values", "times", "rows")
    }
    if parts[0].blocks is not None:
        joined["blocks"], block_notes = _blocks(parts, joined["arms"], how.similar_names)
        notes += block_notes
    if how.unit_column:
        joined["units"] = units = _joined([part.units for part in parts if part.units is not None])
        joined["items"] = units if are_paired("In these files", units, parts[0].key_columns, []) else None
    elif items := [part.items for part in parts if part.items is not None]:
        joined["items"] = _joined(items)
    if weights := [part.weights for part in parts if part.weights is not None]:
        joined["weights"] = pl.concat(weights)
    if parts[0].costs is not None:
        prices = [cost for part in parts for cost in (part.costs or {}).values()]
        joined["costs"] = joined_costs(zip(places, [arms[index] for index in indices], prices, strict=True))
    if any(part.sds is not None for part in parts):
        joined["sds"] = np.concatenate(
            [np.full(len(part.arms), np.nan) if part.sds is None else part.sds for part in parts]
        )
    seen = parts[0]._replace(
        timing=_shared([part.timing for part in parts]),
        left_out=parts[0].left_out._replace(cells=_padded(parts)),
        **joined,
        names=arms,
        parts={
            name: dict(zip(parts[0].parts[parts[0].names[0]], cells.values(), strict=False))
            for part in parts
            for name, cells in part.parts.items()
            if parts[0].parts
        },
        missing=sum(part.missing for part in parts),
        blanks=np.bincount(indices, np.concatenate([part.blanks for part in parts]), len(arms)).astype(np.int64),
        columns={name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns},
        notes=[*notes, *name_notes],
        extra={},
        periods=None,
        read=" ".join(read),
    )
    trace.arms, trace.notes, trace.account = arms, seen.notes, seen.read
    if seen.counts:
        check_counted_once(seen, [part.place for part in parts for _ in part.arms])
    seen.check_left_out("In these files")
    return seen


def _padded(parts: list[Observations]) -> dict[str, pl.Series]:
    """Join the columns that were left out. One that a file lacks is empty there."""
    names = {fold(name): name for part in parts[::-1] for name in part.left_out.cells}
    files = [
        pl.DataFrame({"": part.arms, **{names[fold(name)]: cells for name, cells in part.left_out.cells.items()}})
        for part in parts
    ]
    return pl.concat(files, how="diagonal").drop("").to_dict()


def _joined(files: list[ItemNumbers]) -> ItemNumbers:
    ids = [pl.Series(each.ids, dtype=pl.String) for each in files]
    cells = [some.gather(each.numbers) for some, each in zip(ids, files, strict=True)]
    return numbered_items(pl.concat(cells), pl.concat(ids))


def _check_units(parts: list[Observations]) -> None:
    """Refuse a unit that has rows of one arm in two files."""
    first: dict[tuple[int, str], str] = {}
    for part in parts:
        assert part.units is not None
        for arm, number in zip(part.arms.tolist(), part.units.numbers.tolist(), strict=True):
            if (place := first.setdefault((arm, unit := part.units.ids[number]), part.place)) != part.place:
                raise InputError(
                    f"{place} and {part.place} both have the unit {quote(unit)}. Put their rows in one file, or name "
                    "different units differently."
                )


def _shared(files: list[dict[str, pl.Series]]) -> dict[str, pl.Series]:
    """Join the columns that every file has."""
    folded = [{fold(name): cells for name, cells in columns.items()} for columns in files]
    names = [name for name in files[0] if all(fold(name) in columns for columns in folded)]
    return {name: pl.concat([columns[fold(name)].alias(name) for columns in folded]) for name in names}


def _blocks(parts: list[Observations], arms: Ints, similar: str | None) -> tuple[Ints, list[str]]:
    """Number all files' blocks. One name means one block, unless an arm has it in two files, as a site's "1" may."""
    files = np.repeat(np.arange(len(parts)), [len(part.arms) for part in parts])
    if not parts[0].block_columns:
        return files, []
    cells = [
        pl.Series(name, [cell for part in parts for cell in part.extra[part.block_columns[at]]], pl.String)
        for at, name in enumerate(parts[0].block_columns)
    ]
    blocks = numbered_blocks(cells, len(files), parts[0].place, similar)
    rows = pl.DataFrame({"block": blocks, "file": files, "arm": arms})
    if rows.n_unique() == rows.n_unique(["block", "arm"]):
        return blocks, []
    apart = np.unique(blocks * len(parts) + files, return_inverse=True)[1]
    return apart, ["Several files use the same names for their blocks. Each file's were kept apart."]


def _check_overlaps(parts: list[Observations], *, cumulative: bool) -> None:
    """Refuse two files with the same results, as a copy or a later export has."""
    for one, other in combinations(parts, 2):
        if not np.isin(one.arms, other.arms).any():
            continue
        shared = [name for name in one.extra if name in other.extra]
        few, many = sorted((_rows(part, shared) for part in (one, other)), key=len)
        distinct = few.unique()
        common = int(distinct.is_in(many.implode()).sum())
        begins = few.equals(many.head(len(few))) and (len(few) == len(many) or len(few) > _TOLD)
        # Rows with few possible values recur by chance, and then they recur within a file too.
        telling = len(distinct) == len(few) and one.periods is not None and one.counts and 4 * common >= len(few)
        measured = (
            len(distinct) >= 0.9 * len(few) and 2 * common >= len(distinct) and len(np.unique(one.values)) > _MANY
        )
        if cumulative or begins or telling or measured:
            raise InputError(
                f"{one.place} and {other.place} seem to hold the same results, which would count twice. Give only "
                "the newer file. If all are separate trials, put them in one file."
            )
        _check_last_day(one, other)


def _check_last_day(one: Observations, other: Observations) -> None:
    """Refuse counts that begin on the day on which others end. The earlier export may have caught only part of it."""
    for name, cells in _shared([one.timing, other.timing]).items() if one.counts else ():
        if holds_dates(cells) and not cells.has_nulls():
            early, late = sorted(np.split(ranks_in_time(cells), [len(one.arms)]), key=np.min)
            if early.min() < early.max() == late.min() < late.max():
                day = cells[int(np.argmax(ranks_in_time(cells) == late.min()))]
                raise ChoiceError(
                    f"{one.place} and {other.place} both have {quote(day)}, which would count twice. Delete that day "
                    "from the older file.",
                    {"Every row counts other trials": {"ignore": [name]}},
                )


def _rows(part: Observations, extra: list[str]) -> pl.Series:
    columns = [part.arms, part.values, part.times, *(pl.Series(part.extra[name], dtype=pl.String) for name in extra)]
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)}).hash_rows()
