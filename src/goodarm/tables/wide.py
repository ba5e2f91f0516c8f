"""Which columns of a wide table hold results."""

import re
from collections import Counter

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import Reading
from goodarm.tables import spelling
from goodarm.tables.grid import fold, listed
from goodarm.tables.roles import named_as_index, rough_numbers, stem
from goodarm.tables.shapes import Shape, counted_shapes, counts_rows, ignored
from goodarm.tables.table import Table, choices
from goodarm.tables.totals import SUMMARY
from goodarm.tables.vocabulary import Vocabulary
from goodarm.wording import quote, setting

_OFF_SCALE = r"(?i)^\W*(?:ov(?:e?r)?(?:flo?w)?|sat(?:urated)?|tntc|n\.?d|b?lo[dq]|bdl|err(?:or)?)\W*$"
_ROWS, _COLUMNS = 200, 40
# The odds against a column's agreeing with a statistic of the others by chance.
_ODDS = 1e4


def wide_shape(table: Table, arms: list[str], skipped: list[str], how: Reading) -> Shape:
    """Take every other column as results, and refuse one that looks like something else."""
    unused = {*arms, *skipped, table.titles}
    sources = [name for name in table.headers if name not in unused]
    notes: list[str] = []
    if remarks := _remarks(table, sources, Vocabulary.of(how)):
        sources = [name for name in sources if name not in remarks]
        notes.append(f"Passed over {listed(list(remarks))}: only words or dates, and no results.")
    titles = column_titles(table, fill_down=how.fill_down)
    if not arms:
        if nameless := [name for name in sources if not titles[name]]:
            if nameless != table.frame.columns[:1]:
                ways: dict[str, dict[str, object]] = {
                    "It belongs to the title before it": {"fill_down": True},
                    "Leave it out": {"ignore": nameless[-1:]},
                }
                raise ChoiceError(f"{table.place}: {quote(nameless[-1])} has cells but no name.", ways)
            sources.remove(nameless[0])
            notes.append("Passed over the first column, which has no name.")
        for name in sources:
            if table.headers[name] not in (name, ""):
                table.find(table.headers[name])
    if not sources:
        raise InputError(f"{table.place} has no column left for results. {choices(table)}")
    already, vouched = ignored(table, how.ignore)
    all_results = {"They all hold results": {"ignore": [*already, ""]}}
    if not vouched and (kinds := _kinds_for_each(table, sources)):
        raise ChoiceError(
            f"{table.place}: {listed(sources)} repeat one pattern with numbers of different kinds, as summaries do. "
            f"Give each arm a row, with the columns {listed(kinds)}.",
            all_results,
        )
    if not vouched and arms and _are_summaries(table, sources):
        cause = f"{table.place}: {listed(sources)} seem to be summaries of results, and not repeats."
        raise ChoiceError(cause, {**counted_shapes(table, sources), **all_results})
    if doubtful := _doubtful(table, sources, rows_are_arms=bool(arms)):
        if not vouched:
            raise ChoiceError(
                f"{table.place}: {listed(doubtful)} may number, describe or sum up the rows, and not hold results.",
                {f"Leave out {listed(doubtful)}": {"ignore": [*already, *doubtful]}, **all_results},
            )
        notes.append(f"Read {listed(doubtful)} as results. List in {setting('ignore')} any column that holds none.")
    if not arms and spelling.is_number(pl.Series(sources)).all():
        notes.append(f"Took the numbers {listed(sources)} as the arms' names. If they are results, add a header.")
    return Shape(arms, sources, notes)


def column_titles(table: Table, *, fill_down: bool) -> dict[str, str]:
    """Return each column's title. With `fill_down`, a blank one repeats the one before."""
    titles, last = {}, ""
    for name, header in table.headers.items():
        titles[name] = last = header or (last if fill_down else "")
    return titles


def _kinds_for_each(table: Table, sources: list[str]) -> list[str]:
    """Return the words that the columns' names repeat for each arm, if their numbers are of different sizes."""
    for pattern in (r"(?P<arm>.+?)[\W_]+(?P<kind>[^\W_]+)\W*", r"(?P<kind>[^\W_]+)[\W_]+(?P<arm>.+)"):
        parts = [part for name in sources[: 10 * _COLUMNS] if (part := re.fullmatch(pattern, name))]
        kinds, arms = Counter(part["kind"] for part in parts), {part["arm"] for part in parts}
        if len(arms) > 1 and {*kinds.values()} == {len(arms)} and not any(map(stem, kinds)):
            sizes = [
                np.abs(rough_numbers(table, [part[0] for part in parts if part["kind"] == kind], _ROWS)[0])
                for kind in kinds
            ]
            sizes = [each[each > 0] for each in sizes if (each > 0).any()]
            if sizes and 2 * min(map(np.max, sizes)) < max(map(np.min, sizes)):
                return list(kinds)
    return []


def _are_summaries(table: Table, sources: list[str]) -> bool:
    """Say whether a few columns that are not numbered are a count and, unlike it, two numbers of different sizes."""
    if len(sources) != 3 or all(map(stem, sources)):
        return False
    numbers = np.nan_to_num(rough_numbers(table, sources, _ROWS)[0])
    measured = np.abs(numbers[:, (numbers % 1 != 0).any(axis=0)]).T
    return len(measured) == 2 and bool((measured[0] > 2 * measured[1]).all())


def _remarks(table: Table, columns: list[str], vocabulary: Vocabulary) -> dict[str, None]:
    """Return the columns that hold dates, or words in which there is no digit, unless they stand for results."""
    found: dict[str, pl.Series] = {}
    for name in columns:
        cells = table.frame[name]
        if cells[0] is not None and re.fullmatch(r"-?\d*\.?\d+", cells[0]):
            continue
        cells = cells.drop_nulls().unique()
        numeric = cells.str.contains(r"\d|^#|(?i)^\W*inf") & ~cells.str.contains(spelling.DATE)
        cells = cells.filter(~spelling.is_missing(cells))
        if len(cells) and not numeric.any() and not spelling.is_value(cells).any():
            found[name] = cells
    results = [name for name in columns if name not in found]
    stems = {stem(table.headers[name]) for name in results} - {None} if found else set()
    inner = set(columns[columns.index(results[0]) : columns.index(results[-1])]) if results else set()

    def is_lost_arm(name: str, cells: pl.Series) -> bool:
        return (
            stem(table.headers[name]) in stems
            or cells.str.contains(_OFF_SCALE).all()
            or (bool(vocabulary.meanings) and not vocabulary.words_in(cells).has_nulls())
            or (name in inner and len(cells) == 1 and cells[0].isupper() and not table.frame[name].has_nulls())
        )

    return {name: None for name, cells in found.items() if not is_lost_arm(name, cells)}


def _doubtful(table: Table, sources: list[str], *, rows_are_arms: bool) -> list[str]:
    """Return the columns that seem to hold no results. Where columns are arms, they may be named and scaled freely."""
    found = {
        name
        for name in sources
        if (re.fullmatch(SUMMARY, fold(name)) and (rows_are_arms or fold(name) not in ("n", "se", "min", "max", "all")))
        or (table.headers[name] and (named_as_index(name) or counts_rows(table, name)))
    }
    if rows_are_arms:
        stems = Counter(stem(table.headers[name]) for name in sources)
        numbered = any(pattern and often > 1 for pattern, often in stems.items())
        found.update(name for name in sources if numbered and name == table.headers[name] and not stem(name))
    if 3 <= len(rest := [name for name in sources if name not in found]) <= _COLUMNS:
        numbers, steps = rough_numbers(table, rest, _ROWS)
        whole = np.isfinite(numbers).all(axis=1)
        numbers, steps = numbers[whole], steps[whole]
        for at, name in enumerate(rest if len(numbers) > 1 else ()):
            sides = (numbers[:, :at], numbers[:, at + 1 :], *(numbers[:, :end] for end in range(max(2, at - 3), at)))
            derived = any(_is_derived(numbers[:, at], steps[:, at], side) for side in sides if side.shape[1] > 1)
            if derived or (rows_are_arms and _is_setting(numbers[:, at], np.delete(numbers, at, axis=1))):
                found.add(name)
    return [name for name in sources if name in found]


def _is_derived(column: Floats, steps: Floats, others: Floats) -> bool:
    """Say whether a column is the sum, the mean or the spread of some others, to the digits that it shows."""
    room = np.ptp(np.column_stack((others, column)), axis=1)
    if np.log(np.maximum(room / np.maximum(steps, 1e-12) / 2, 1)).sum() < np.log(_ODDS):
        return False
    spread = others.std(axis=1, ddof=1)
    statistics = (others.sum(axis=1), others.mean(axis=1), spread, spread / np.sqrt(others.shape[1]))
    slack = steps / 2 + 1e-9 * np.abs(column)
    return bool(np.ptp(column) > 0) and any((np.abs(column - statistic) <= slack).all() for statistic in statistics)


def _is_setting(column: Floats, others: Floats) -> bool:
    """Say whether a column, unlike the repeats beside it, is the same for all arms or lies far from all results."""
    if len(column) < 3 or len(np.unique(others)) <= len(column) + 2:
        return False
    far = np.abs(column - others.mean()).min() > 5 * np.ptp(others)
    return bool(far or (np.ptp(column) == 0 and column[0] not in others))
