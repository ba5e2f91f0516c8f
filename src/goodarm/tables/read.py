"""Results from a table of any shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.factors import Factors, factors_of
from goodarm.goals.guards import Guard
from goodarm.outcomes import Outcome
from goodarm.outcomes.base import COVARIATE
from goodarm.settings.reading import Names, Reading
from goodarm.tables import items, shapes, spelling, units, weights
from goodarm.tables.account import account_of, wanted_rows
from goodarm.tables.arms import NO_NAME, arms_by_row, parts_of_names, settle_names, unnamed
from goodarm.tables.blanks import lost_trials, value_of_blanks
from goodarm.tables.blocks import block_cells, numbered_blocks
from goodarm.tables.counts import Matrix, of_frequencies, of_ratings, of_successes
from goodarm.tables.frequencies import check_no_frequencies, first_rows, is_from_a_study, joins_results, times_of_rows
from goodarm.tables.further import further_columns, further_numbers
from goodarm.tables.items import ItemNumbers, item_cells, numbered_items
from goodarm.tables.keys import keys_of
from goodarm.tables.left_out import LeftOut, Results, check_left_out
from goodarm.tables.logs import Logs, chosen, incomplete, recognised
from goodarm.tables.periods import periods_by_row, timing_columns
from goodarm.tables.pooling import check_pooling
from goodarm.tables.prices import read_costs
from goodarm.tables.reducers import repeats_needed
from goodarm.tables.roles import codes
from goodarm.tables.running import counted_rows
from goodarm.tables.shapes import Shape
from goodarm.tables.sources import Source, is_file, opened
from goodarm.tables.summaries import of_summaries, with_exported
from goodarm.tables.table import Table, expected, load_table
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.values import read_counts, read_values
from goodarm.tables.vocabulary import Vocabulary
from goodarm.tables.where import conditions, kept_rows, leaving_out
from goodarm.tables.wide import column_titles, wide_shape
from goodarm.wording import counted, plain, quote, setting


class Observations(NamedTuple):
    """Results in the order of their rows: an index into `names`, a value, and how often it occurred.

    Attributes:
        rows: The row that a person sees each one in. In a table of frequencies, it is the first of its list.
        place: The file, as messages show it.
        missing: How many cells had no value.
        blanks: How many of each arm's trials had none, unless the user has said what that means.
        columns: The further numbers that the outcome reads, by name.
        notes: What was picked, guessed or passed over.
        counts: Whether each row holds counts, which make sense only together.
        keys: With key columns, an identity for each that stays when the file grows or is sorted. A row of counts
            has one for all of them.
        extra: If asked for, the unused columns, with a cell for each.
        periods: Each one's rank in time, from 0, if a column shows it.
        read: One line on which columns and how many rows were read, and what was left out.
        header: The names of all the table's columns.
        block_columns: The columns that name the block.
        blocks: If they were asked for, each one's block, from 0.
        timing: The columns that may tell when it was collected, and that the user did not dismiss.
        costs: If they were asked for, each arm's.
        sds: If any is a summary, whose value is a mean, its standard deviation. The others have NaN.
        item_columns: The columns that name the item.
        items: If they were asked for, the items, and each one's among them.
        left_out: The columns that have no role, and that the user did not dismiss.
        parts: If several columns name the arms, each arm's cells in them, by its name.
        units: If they were asked for, the units, and each one's among them. Those that pair the arms are `items` too.
        reduce: How an item's repeats are to become one score, if the user has said.
        weights: If they were asked for, the items' weights or subjects, as `weights.stated` gives them.
    """

    names: list[str]
    arms: Ints
    values: Floats
    times: Ints
    rows: Ints
    place: str
    missing: int
    notes: list[str]
    counts: bool
    key_columns: list[str]
    keys: list[str] | None
    extra: dict[str, list[str | None]]
    periods: Ints | None
    read: str
    header: list[str]
    block_columns: list[str]
    blocks: Ints | None
    timing: dict[str, pl.Series]
    costs: dict[str, float] | None
    sds: Floats | None
    wide: bool
    item_columns: list[str]
    items: ItemNumbers | None
    left_out: LeftOut
    blanks: Ints
    columns: dict[str, Floats]
    parts: dict[str, dict[str, str]]
    units: ItemNumbers | None
    reduce: str | None = None
    weights: pl.DataFrame | None = None

    def factors(self, names: Sequence[str]) -> Factors:
        """Return the factors of its arms, in this order."""
        return factors_of([self.parts.get(name) for name in names])

    def check_left_out(self, place: str) -> None:
        """Refuse a column that has no role, and matters."""
        strata = self.blocks if self.items is None else self.items.numbers
        results = Results(self.arms, self.values, self.times, self.rows, self.sds, strata)
        check_left_out(place, results, self.left_out, repeats=self.items is None)


def read_observations(
    source: Source | Logs,
    how: Reading,
    *,
    outcome: Outcome | None = None,
    key_column: Names = None,
    keep_extra: bool = False,
    sole_arm: str | None = None,
    check: bool = True,
    guards: Sequence[Guard] = (),
    fractions: bool = False,
    trace: ReadingTrace | None = None,
) -> Observations:
    """Read a long table, a wide one, successes and totals, counts of ratings, summaries, or a tool's logs.

    `sole_arm` is the arm of every row, if the table has no column of arms. A `trace` is filled in on the way.
    Without `check`, the caller sees to the columns that are left out. With `fractions`, a unit's mean of passes and
    fails may be one.
    """
    trace = trace or ReadingTrace()
    shapes.check_reading(how)
    units.check_unit_settings(how, outcome)
    if how.reduce is not None:
        repeats_needed(how.reduce)
    key_column = how.unit_column or key_column
    ratings, words, are_counts = shapes.ratings(how.counts), Vocabulary.of(how), how.are_counts
    filler = value_of_blanks(how.blanks, outcome)
    if is_file(source) and not (how.wide or are_counts or sole_arm or how.sheet):
        source = recognised([file := opened(source, how.encoding)]) or file
    if isinstance(source, Logs):
        trace.table = source.table
        table, how = _of_logs(source, how, outcome)
    weights.check_settings(how)
    weighing = how.weight_column if how.macro is None else how.macro
    holding = how.value_column, how.successes_column, how.mean_column, how.sd_column, how.total_column, *ratings
    stated = [name for name in holding if name is not None]
    by_arm = None
    if (
        isinstance(source, Mapping)
        and not stated
        and how.arm_column is None
        and not how.block_column
        and not how.item_column
        and not how.unit_column
    ):
        source = by_arm = {
            checks.arm_name(name): list(cells) if checks.is_many(cells) else cells for name, cells in source.items()
        }
        how = replace(how, wide=True, similar_names=how.similar_names or "keep")
    expect = expected(
        how.arm_column,
        stated,
        how.ignore,
        key_column,
        how.block_column,
        how.item_column,
        how.cost_column,
        how.covariate_column,
        weighing,
    )
    if not isinstance(source, Logs):
        table = load_table(
            source,
            sheet=how.sheet,
            expect=expect,
            encoding=how.encoding,
            trace=trace,
            spare=expected(how.ignore),
        )
        if trace.grid and trace.grid.unread:
            how = replace(how, ignore=[name for name in expected(how.ignore) if table.find(name)] or None)
    if table.frame.is_empty():
        raise InputError(f"{table.place} has no rows under its header. Give a table with results.")

    header, wanted = [name for name in table.headers if name != table.titles], conditions(table, how.where)
    named, key_columns = table.columns(how.arm_column), table.columns(key_column)
    ignored = shapes.ignored(table, how.ignore)[0]
    block_columns, priced = (
        table.columns(how.block_column),
        [] if how.cost_column is None else [table.column(how.cost_column)],
    )
    item_columns = table.columns(how.item_column)
    strata, weighed_by = [*block_columns, *item_columns], [] if weighing is None else [table.column(weighing)]
    guarded = {guard.name: guard.outcome for guard in guards}
    further, of_guards = further_columns(table, how, outcome, guarded), dict[str, Floats]()
    if further and (how.wide or are_counts or how.mean_column is not None):
        raise InputError(
            f"Each result needs its {quote(next(iter(further)))}. Give a table with one row for each result."
        )
    skipped = [
        *ignored,
        *key_columns,
        *strata,
        *priced,
        *weighed_by,
        *further.values(),
        *(each.column for each in wanted if each.equal),
    ]
    trace.employ(ignored=ignored, key=key_columns, block=block_columns, item=item_columns, cost=priced, arm=named)
    unit_columns = key_columns if how.unit_column else []
    trace.employ(unit=unit_columns, result=[*further.values()])
    trace.employ(**{"weight" if how.macro is None else "subject": [name for name in weighed_by if name not in strata]})
    if by_arm is not None:
        shape = Shape([], [name for name in table.headers if name not in skipped], [])
    elif how.wide:
        shape = wide_shape(table, named, skipped, how)
    else:
        sources = [table.column(name) for name in stated]
        if sole_arm and not named and (how.arm_column is not None or shapes.lacks_arms(table, [*sources, *skipped])):
            table = table.beside("file", sole_arm)
            named = table.frame.columns[-1:]
        shape = shapes.stated_shape(table, named, sources, skipped, words)

    used = {*shape.arms, *shape.sources}
    shapes.check_one_job(table, [*used, *strata, *priced, *further.values()])
    shapes.check_one_job(table, [*used, *weighed_by])
    are_listed = shapes.are_frequencies(how)
    kinds = ["result"] if are_listed else ["successes"] if how.mean_column is None else ["mean", "sd"]
    kinds = [*kinds, "total"] * (how.total_column is not None)
    each = "count" if ratings else "result" if shape.arms else "results of an arm"
    trace.jobs |= dict(zip(shape.sources, kinds or [each] * len(shape.sources), strict=True))
    trace.employ(arm=shape.arms)
    unused = [name for name in table.headers if name not in used and name not in further.values()]
    free = [name for name in unused if name not in skipped]
    if how.fill_down:
        labels = {*shape.arms, *key_columns, *strata, *(each.column for each in wanted)}
        labels |= {*weighed_by} if how.macro is not None else set()
        table = table.filled_down(labels - {*shape.sources})
    # A study's own tables have a row for each trial, whatever columns its user added.
    trusted = by_arm is not None or isinstance(source, Logs) or is_from_a_study(table)
    if not (trusted or how.wide or are_counts):
        check_no_frequencies(table.only(kept_rows(table, wanted)), shape.arms, shape.sources[0], unused, free)
    summed = shape.sources[-1:] if are_listed or how.mean_column is not None else shape.sources
    labelled = shape.sources[:1] * are_listed + unused
    table, left_out = wanted_rows(
        table, shape, summed, labelled, wanted, "keep" if trusted else how.summary_rows, trace
    )
    if not trusted:
        check_pooling(table, shape, free, shape.sources[-1] if how.total_column else None)

    matrix = _matrix(table, shape.sources, how, outcome)
    lost = np.isnan(matrix.times) & (not are_counts)
    if by_arm is not None and not wanted:
        sizes = {name.strip(): len(list(cells)) for name, cells in by_arm.items()}
        lost &= np.arange(len(lost))[:, None] < [sizes.get(table.headers[name], 0) for name in shape.sources]
    else:
        lost = lost_trials(table, shape, lost, ragged=how.wide and how.item_column is None)
    if filler is not None and (lost := lost & (not shape.arms or _has_name(table, shape))).any():
        matrix.notes.append(f"Counted {counted(int(lost.sum()), 'empty result')} as {plain(filler)}.")
        matrix = matrix._replace(values=np.where(lost, filler, matrix.values), times=np.where(lost, 1, matrix.times))
    if isinstance(source, Logs) and item_columns:
        matrix.times[incomplete(table, [*shape.arms, *item_columns], np.isnan(matrix.times[:, 0]))] = np.nan

    gaps, rows = np.isnan(matrix.times), table.frame.height
    trace.sources, trace.rows, trace.numbers = (
        shape.sources,
        table.rows,
        matrix.as_written("listed" if are_listed else trace.jobs[shape.sources[0]]),
    )
    trace.fates["empty"] = table.rows
    if shape.arms:
        names, by_row, name_notes = _named_rows(table, shape, matrix, how.similar_names)
        gaps[by_row == NO_NAME], trace.by_row = False, by_row
        if are_counts and how.item_column is None:
            # Failures are not watched: they fall when a user who was counted earlier succeeds.
            watched = np.column_stack((matrix.times if ratings else matrix.times[:, 0], matrix.times.sum(axis=1)))
            series = codes(pl.Series(by_row).cast(pl.String), table.frame[shape.sources[0]]) if are_listed else by_row
            if (last := counted_rows(table, series, watched, unused, how.cumulative)) is not None:
                matrix.times[np.setdiff1d(np.arange(rows), last)] = 0
                trace.fates["earlier"] = np.delete(table.rows, last)
                left_out.append(counted(rows - len(last), "earlier running total"))
                rows, gaps = len(last), np.zeros_like(gaps)
        at, columns = np.nonzero(matrix.times > 0)
        arms, lacking = by_row[at], by_row[np.nonzero(lost & gaps)[0]]
    else:
        checks.arm_count(len(shape.sources))
        titles, untrimmed = column_titles(table, fill_down=how.fill_down), {name.strip(): name for name in by_arm or ()}
        written = [untrimmed.get(titles[name], titles[name]) for name in shape.sources]
        names, by_source, name_notes = settle_names(written, how.similar_names, lambda _: table.place)
        at, columns = np.nonzero(matrix.times > 0)
        arms, lacking = by_source[columns], by_source[np.nonzero(lost & gaps)[1]]
    if not names:
        raise InputError(f"{table.place} names no arm. Check {setting('arm_column')}.")

    notes = [*table.notes, *shape.notes, *name_notes, *matrix.notes]
    absent = int(gaps[:, 0].sum() if how.successes_column is not None else gaps.sum())
    if by_arm is not None and not wanted:
        absent = sum(len(list(cells)) for name, cells in by_arm.items() if name.strip() not in skipped) - len(at)
    if absent:
        first = "" if by_arm else f", first in row {table.rows[gaps.any(axis=1).argmax()]}"
        notes.append(f"Left out {counted(absent, 'missing value')}{first}.")
        left_out.append(counted(absent, "missing value"))
    values, times, read_rows = matrix.values[at, columns], matrix.times[at, columns].astype(np.int64), table.rows[at]
    sds = None if matrix.sds is None else matrix.sds[at]
    # The checks of time and of a study's blocks see to the columns that tell when a row was collected.
    times_shown = timing_columns(table, free)
    doubted = [] if trusted else [name for name in free if name not in times_shown]
    doubted = [name for name in doubted if not are_listed or joins_results(table, shape.sources[0], name)]
    of_units = numbered = None
    quantiles = [each for each in (outcome, *guarded.values()) if each is not None and each.quantile is not None]
    for name, kind in guarded.items():
        of_guards[name] = further_numbers(table, further[name], at, how, outcome=kind)
    unit_sums: dict[str, Floats] = {}
    if unit_columns:
        by_unit = numbered_items(item_cells(table, unit_columns, at, "unit"))
        starts = np.unique(firsts := units.first_of_units(table, by_unit, unit_columns, at, block_columns, arms))
        of_units = by_unit._replace(numbers=by_unit.numbers[starts])
        if units.are_paired(table.place, of_units, unit_columns, shape.arms):
            numbered = of_units
            notes += units.uneven_items(by_unit, firsts) if how.item_column is not None else []
        each_row, pairs = LeftOut.of(table, doubted, [], shape.sources, at), numbered and by_unit.numbers
        check_left_out(table.place, Results(arms, values, times, read_rows, sds, pairs), each_row, repeats=False)
        if COVARIATE in further:
            units.check_one_covariate(table, at, firsts, further_numbers(table, further[COVARIATE], at, how))
        is_free = fractions and outcome is not None and outcome.is_binary and how.per_unit in (None, "mean")
        if outcome is not None and outcome.sums_units:
            unit_sums = {name: units.sums(firsts, further_numbers(table, further[name], at, how)) for name in further}
        combined = "sum" if unit_sums else how.per_unit
        if quantiles and how.per_unit is None and len(starts) < times.sum():
            raise units.quantile_of_means(table.place, quantiles[0], "unit", {"per_unit": "mean"})
        values = units.per_unit(table, at, firsts, values, times, combined, None if is_free else outcome)
        notes.append(f"Made one result of each unit: {counted(int(times.sum()), 'result')} became {len(starts):,}.")
        for name, kind in guarded.items():
            way = units.of_guard(how.per_unit, kind)
            allowed = None if fractions and kind.is_binary and way == "mean" else kind
            of_guards[name] = units.per_unit(table, at, firsts, of_guards[name], times, way, allowed)
            notes.append(f"The guard {quote(name)} is on {units.WAYS[way]}, and not on single rows.")
        at, columns, arms = at[starts], columns[starts], arms[starts]
        times, sds, are_counts = np.ones_like(at), None, False
        for name in unit_columns:  # a key is the same however an export spells it
            table = table.with_cells(items.ids_in(table, name))
    periods, keys = periods_by_row(table, unused), None
    if key_columns and (keep_extra or not unit_columns):
        tails = [
            [name.casefold()] if how.wide and not unit_columns and (shape.arms or not table.headers[name]) else []
            for name in shape.sources
        ]
        parts = [[names[arm], *tails[column]] for arm, column in zip(arms.tolist(), columns.tolist(), strict=True)]
        keys = keys_of(table, key_columns, at, parts, shared=are_counts)
    if priced and not shape.arms:
        cause = f"{table.place} has a column for each arm, so a row has no one cost"
        raise InputError(f"{cause}. Leave out {setting('cost_column')}, and give {setting('costs')}.")
    costs = read_costs(table, priced[0], names, by_row, how.decimal) if priced else None
    # A study's method changes the shares by design, and only its blocks say that results may have drifted.
    dismissed = [] if how.wide else ignored  # a wide table must ignore its time, whether that matters or not
    timed = timing_columns(
        table, [name for name in unused if name not in dismissed and (name == "block" or not trusted)]
    )
    blocks, held = None, "summaries" if how.mean_column is not None else "counts" if are_counts else "results"
    if how.block_column is not None:
        blocks = numbered_blocks(block_cells(table, block_columns, at), len(at), table.place, how.similar_names)
    if how.item_column is not None and not unit_columns:
        across = not item_columns and shape.arms
        if across and weighed_by:
            cause = f"{table.place} has a column for each item, so {quote(weighed_by[0])} says nothing of an item"
            raise InputError(f"{cause}. Give a table with a row for each item.")
        ids = pl.Series(shape.sources).gather(columns) if across else item_cells(table, item_columns, at)
        numbered = numbered_items(ids)
        is_unasked = quantiles and how.reduce is None and not trusted
        if is_unasked and len(np.unique(arms * len(ids) + numbered.numbers)) < times.sum():
            raise units.quantile_of_means(table.place, quantiles[0], "item", {"reduce": "mean"})
        if not across and absent:
            unscored = items.unscored_items(table, item_columns, numbered)
            if isinstance(source, Logs):  # a tool lists what it meant to run
                numbered = numbered_items(ids, unscored)
            else:
                notes += items.left_out_of_the_set(unscored)
    fixed = ignored if how.wide and not (trusted or shape.arms or numbered or blocks is not None) else []
    jobs = {"blocks": block_columns, "items": item_columns, "units": unit_columns, "costs": priced}
    jobs |= {"further numbers": [*further.values()], "weights" if how.macro is None else "subjects": weighed_by}
    trace.fates["used"], trace.arms, trace.notes = read_rows, names, notes
    trace.account = account_of(table, shape, header, rows, left_out, jobs, held)
    seen = Observations(
        names,
        arms,
        values,
        times,
        first_rows(table, shape.arms, shape.sources[0], unused, at) if are_listed and are_counts else table.rows[at],
        table.place,
        absent,
        notes,
        are_counts,
        key_columns,
        keys,
        {name: table.labels(name).gather(at).to_list() for name in unused} if keep_extra else {},
        None if periods is None else periods[at],
        trace.account,
        header,
        block_columns,
        blocks,
        {name: table.labels(name).gather(at) for name in timed},
        costs,
        sds,
        how.wide,
        item_columns,
        numbered,
        LeftOut.of(table, doubted, fixed, shape.sources, at)._replace(arms=[n for n in shape.arms if n in header]),
        np.bincount(lacking, minlength=len(names)) * (how.blanks is None),
        {name: further_numbers(table, column, at, how) for name, column in further.items() if name not in guarded}
        | unit_sums
        | of_guards,
        parts_of_names(table, shape.arms, names, by_row) if len(shape.arms) > 1 else {},
        of_units,
        how.reduce,
        weights.stated(table, weighed_by[0], item_columns, how) if weighed_by else None,
    )
    if check:
        seen.check_left_out(table.place)
    return seen


def _of_logs(logs: Logs, how: Reading, outcome: Outcome | None) -> tuple[Table, Reading]:
    """A subject may be a task. The user's `reduce` takes the place of the log's, whose each has a copy of the rows."""
    overrules = how.reduce is not None and "reducer" in logs.table.headers
    if dismissed := ["reducer"] * overrules + logs.table.columns(how.macro and [how.macro]):
        how = replace(how, ignore=[*shapes.ignored(logs.table, how.ignore)[0], *dismissed])
    table, how = chosen(logs, how, outcome)
    if not overrules:
        return table, how
    kept = pl.Series(kept_rows(table, conditions(table, how.where)))
    rows = table.frame.select("file", "reducer", kept=kept)
    first = pl.col("reducer").filter("kept").first().over("file")
    return table.only(rows.select((pl.col("reducer") == first) | ~pl.col("kept")).to_series().to_numpy()), how


def _has_name(table: Table, shape: Shape) -> Flags:
    names = [table.labels(name).str.strip_chars().fill_null("") != "" for name in shape.arms]
    return np.asarray(np.column_stack(names).any(axis=1, keepdims=True))


def _matrix(table: Table, sources: list[str], how: Reading, outcome: Outcome | None) -> Matrix:
    """Read the sources' cells."""
    if how.mean_column is not None:
        return of_summaries(table, sources, how, outcome)
    if ratings := shapes.ratings(how.counts):
        return of_ratings(table, sources, read_counts(table, sources, how), list(ratings.values()), outcome)
    if shapes.are_frequencies(how):
        counts = read_counts(table, sources[1:], replace(how, values=None))
        return of_frequencies(table, sources, read_values(table, sources[:1], how, outcome=outcome), counts)
    if how.are_counts:
        return of_successes(table, read_counts(table, sources, how), outcome)
    mend = "Correct it, or " + (f"list its column in {setting('ignore')}." if how.wide else "empty the cell.")
    read = read_values(table, sources, how, outcome=outcome, mend=mend)
    numbers = read.numbers.reshape(len(sources), -1).T
    if how.wide:
        return Matrix(numbers, np.where(np.isnan(numbers), np.nan, 1), read.notes)
    times = times_of_rows(table, sources[0], read.numbers)
    return with_exported(table, sources[0], Matrix(numbers, times[:, None], read.notes), outcome)


def _named_rows(table: Table, shape: Shape, matrix: Matrix, similar: str | None) -> tuple[list[str], Ints, list[str]]:
    """Return the arms' names, each row's index into them, and notes. Every row with a result must have an arm."""
    names, by_row, notes = arms_by_row(table, shape.arms, similar)
    nameless = np.flatnonzero(by_row == NO_NAME)
    if len(nameless := nameless[(matrix.times[nameless] > 0).any(axis=1)]):
        cause, empty = unnamed(table, int(nameless[0]), shape.arms)
        ways = {"It is the arm above": {"fill_down": True}, "Leave out such rows": leaving_out(empty, "")}
        raise ChoiceError(cause, ways)
    if table.headers[shape.arms[0]] in names and spelling.is_number(pl.Series(shape.sources)).all():
        raise table.headless()
    return names, by_row, notes
