"""Which columns hold what: as the user says, or else the only way in which the table can be read."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.errors import ChoiceError, InputError
from goodarm.settings import given, only_one
from goodarm.settings.reading import Names, Ratings, Reading
from goodarm.tables import spelling
from goodarm.tables.grid import fold, listed
from goodarm.tables.layout import is_plate_header
from goodarm.tables.roles import SAMPLE, kind, named_as_index, rough_numbers
from goodarm.tables.table import Table, choices
from goodarm.tables.vocabulary import Vocabulary
from goodarm.wording import quote, setting

_Ways = dict[str, dict[str, object]]

_MOST_CHOICES = 8
_COUNTS = setting("counts")


class Shape(NamedTuple):
    """The columns that name the arm (none, if each source is an arm), and those that hold results or counts."""

    arms: list[str]
    sources: list[str]
    notes: list[str]


def ratings(counts: Ratings) -> dict[str, float]:
    """Return the value that each column counts.

    >>> ratings("good, very=3,bad=1")
    {'good, very': 3.0, 'bad': 1.0}
    """
    if counts is None:
        return {}
    if isinstance(counts, Mapping) and counts:
        return {str(name): checks.number(value, f"The value of {quote(name)}") for name, value in counts.items()}
    pair = r"(.+?)=\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(?:,|$)"
    if not isinstance(counts, str) or not counts or re.sub(pair, "", counts):
        raise InputError(f"{_COUNTS} is {quote(counts)}. Give each column and its value, as in funny=3,unfunny=1.")
    pairs = [(name.strip(), float(value)) for name, value in re.findall(pair, counts)]
    if len(dict(pairs)) < len(pairs) or not all(math.isfinite(value) for _, value in pairs):
        raise InputError(f"{_COUNTS} is {quote(counts)}. Give each column once, with a finite value.")
    return dict(pairs)


def stated_shape(table: Table, arms: list[str], sources: list[str], skipped: list[str], words: Vocabulary) -> Shape:
    """Complete a shape with a row for each result or each count, picking what was not stated."""
    check_one_job(table, [*arms, *sources])
    if arms and sources:
        return Shape(arms, sources, [])
    free = [name for name in table.headers if name not in {*arms, *sources, *skipped, table.titles}]
    _check_plate(table)
    table.check_header()
    first, last = (table.headers[name] for name in (table.frame.columns[0], table.frame.columns[-1]))
    if spelling.is_number(pl.Series([last])).all() or (table.frame[:, 0] == first).any():
        raise table.headless()
    kinds = {name: kind(table.frame[name]) for name in free[:SAMPLE]}
    if words.meanings:
        worded = (name for name in kinds if words.words_in(table.frame[name].head(SAMPLE)).count())
        kinds |= dict.fromkeys(worded, "values")
    picked = []
    measured = [name for name in kinds if kinds[name] == "values" and not counts_rows(table, name)]
    measured = [name for name in measured if not named_as_index(name)]
    across: _Ways = {}
    if not arms and not sources and len(measured) > 1:
        labels = [name for name in free if name not in measured and table.headers[name]]
        across[f"Each of {listed(measured, 3)} is an arm"] = {"wide": True, **({"ignore": labels} if labels else {})}
    if not arms:
        rivals = [name for name in kinds if kinds[name] == "text"]
        numbered = [name for name in kinds if kinds[name] == "values"]
        rivals = rivals or (numbered if sources or len(numbered) > 1 else [])
        ways: _Ways = {f"{quote(name)} names the arm": {"arm_column": [name]} for name in rivals[:_MOST_CHOICES]}
        ways |= across or ({} if sources else {"Each column is an arm": {"wide": True}})
        arms = _only(table, rivals, free, "arm", f"names the arm ({setting('arm_column')})", ways)
        picked.append(f"the arms from {quote(arms[0])}")
    if not sources:
        free = [name for name in free if name not in arms]
        rivals = [name for name in measured if name in free] or (free if len(free) == 1 else [])
        ways = {f"{quote(name)} holds the results": {"value_column": name} for name in rivals[:_MOST_CHOICES]}
        if len(rivals) > 1:
            ways["The columns are repeats of one measurement"] = {"wide": True, "arm_column": arms}
            ways = counted_shapes(table, rivals) | across | ways
        sources = _only(
            table,
            rivals,
            free,
            "value",
            f"holds the results ({setting('value_column')}), or counts of them ({_COUNTS})",
            ways,
        )
        picked.append(f"the results from {quote(sources[0])}")
    return Shape(arms, sources, [f"Took {' and '.join(picked)}."])


def check_one_job(table: Table, columns: list[str]) -> None:
    """Refuse a column that is among these twice."""
    for name, often in Counter(columns).most_common(1):
        if often > 1:
            raise InputError(f"{table.place}: the column {quote(name)} is given for two jobs. Give it for one.")


def _only(table: Table, rivals: list[str], free: list[str], name: str, doubt: str, ways: _Ways) -> list[str]:
    found = [column for column in free if fold(column) == name] or rivals
    if len(found) != 1:
        raise ChoiceError(f"{table.place} does not show which column {doubt}. {choices(table)}", ways)
    return found


def counted_shapes(table: Table, columns: list[str]) -> _Ways:
    """Offer the readings as summaries or as successes that the numbers in some columns allow."""
    columns = columns[:_MOST_CHOICES]
    numbers = dict(zip(columns, np.nan_to_num(rough_numbers(table, columns, SAMPLE)[0]).T, strict=True))
    whole = [name for name, cells in numbers.items() if ((cells % 1 == 0) & (cells >= 0)).all()]
    ways: _Ways = {}
    # A spread follows its mean, and the count comes after both or before them.
    trios = [(*pair, n) for n in whole[::-1] for pair in pairwise(columns) if n not in pair and numbers[n].all()]
    for mean, sd, n in [trio for trio in trios if (numbers[trio[1]] >= 0).all()][:2]:
        words = f"{quote(mean)} is a mean, {quote(sd)} its standard deviation and {quote(n)} its count"
        ways[words] = {"mean_column": mean, "sd_column": sd, "total_column": n}
    for k, n in [(k, n) for k, n in permutations(whole, 2) if (numbers[k] <= numbers[n]).all()][:2]:
        ways[f"{quote(k)} counts successes in {quote(n)} trials"] = {"successes_column": k, "total_column": n}
    return ways


def counts_rows(table: Table, name: str) -> bool:
    """Say whether a column has no name, or numbers the rows."""
    if not table.headers[name]:
        return True
    column = table.frame[name]
    if len(column) < 5 or column[0] not in ("0", "1") or column[4] not in ("4", "5"):
        return False
    return bool((np.diff(column.cast(pl.Float64, strict=False).to_numpy()) == 1).all())


def _check_plate(table: Table) -> None:
    """Refuse a plate reader's grid, in which nothing says which wells belong to one arm."""
    if is_plate_header(list(table.headers.values())):
        raise ChoiceError(
            f"{table.place} is a plate's grid of wells. Unless its arms are columns or rows, it needs a row a well.",
            {
                "Each column is an arm": {"wide": True},
                "Each row is an arm": {"wide": True, "arm_column": table.frame.columns[:1]},
            },
        )


def lacks_arms(table: Table, taken: list[str]) -> bool:
    """Say whether one of several files has no column of arms, and refuse one that may have."""
    free = [name for name in table.headers if name not in taken][:SAMPLE]
    if any(fold(name) == "arm" for name in free):
        return False
    texts = [name for name in free if kind(table.frame[name]) == "text" and not named_as_index(name)]
    for name in texts:
        levels, height = table.frame[name].n_unique(), table.frame.height
        if 1 < levels <= height / 2 or (len(texts) == 1 and (levels > 1 or height == 1)):
            ways: _Ways = {"It does": {"arm_column": [name]}, "Each file is one arm": {"arm_column": []}}
            raise ChoiceError(f"{table.place}: {quote(name)} may name the arms.", ways)
    return True


def ignored(table: Table, ignore: Names) -> tuple[list[str], bool]:
    """Return the columns to ignore, and whether an empty name among them vouches for all the others."""
    if ignore is None:
        return [], False
    if not isinstance(ignore, str):
        return table.columns([name for name in ignore if name != ""]), "" in ignore or not len(ignore)
    vouched = not ignore or (ignore.endswith(",") and not table.find(ignore))
    return table.columns(ignore.removesuffix(",") if vouched else ignore), vouched


def are_frequencies(how: Reading) -> bool:
    """Say whether each row holds a result, and how often it occurred."""
    return how.value_column is not None and how.total_column is not None


def check_reading(how: Reading) -> None:
    """Refuse settings that state different shapes, or part of one, or that the shape has no use for."""
    only_one(given(how, "value_column", "successes_column", "counts", "wide", "mean_column"))
    is_summary = how.mean_column is not None or how.sd_column is not None
    parts = given(how, *(("mean_column", "sd_column") if is_summary else ("successes_column",)), "total_column")
    if any(parts.values()) and not all(parts.values()) and (is_summary or not are_frequencies(how)):
        *others, last = parts
        raise InputError(f"{', '.join(others)} and {last} go together. Give {'all three' if is_summary else 'both'}.")
    # Running totals include the earlier blocks or items, and an item is its own block.
    only_one({**given(how, "item_column", "block_column"), setting("cumulative"): bool(how.cumulative)})
    if how.item_column is not None and not how.item_column and not how.wide:
        raise InputError(f"{setting('item_column')} is empty. Name the column that says which item a row is about.")
    if how.cumulative and not how.are_counts:
        raise InputError(f"{setting('cumulative')} is for counts. Give {setting('successes_column')} or {_COUNTS}.")
    is_worded = how.values is not None and not are_frequencies(how)
    if how.are_counts and (is_worded or how.blanks not in (None, "skip")):
        name = setting("values") if is_worded else setting("blanks", ...)
        raise InputError(f"{name} is for results, and these columns hold counts. Leave it out.")
    if how.clip and is_summary:
        raise InputError(f"{setting('clip')} moves results, and a summary does not show them. Leave it out.")
