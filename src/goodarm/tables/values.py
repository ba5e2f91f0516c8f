"""From cells to numbers. Clean cells are cast at once, and only the distinct odd ones are looked at closely."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import ChoiceError, InputError
from goodarm.outcomes import Binary, Outcome
from goodarm.outcomes.typed import TRUTHS, mark_by_range, percent_by_range
from goodarm.settings import Reading
from goodarm.tables import spelling
from goodarm.tables.table import Table
from goodarm.tables.vocabulary import Vocabulary, advice
from goodarm.wording import counted, plain, quote, setting

_MOST_COUNT = 2**53
_COMMAS = "Read commas as decimal marks."
_GROUPED = r"^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$"
_Ways = Mapping[str, Mapping[str, Any]] | None


class Values(NamedTuple):
    """For each cell, its number (else NaN) and the index of the word that it holds (else -1)."""

    numbers: Floats
    words: Ints
    notes: list[str]


class _Rules(NamedTuple):
    """How to read cells. `outcome` is given only where no result can lie outside its range."""

    decimal: str | None
    mend: str
    words: Sequence[str] = ()
    outcome: Outcome | None = None
    whole: bool = False
    are_results: bool = True
    points_may_group: bool = False


class _Parsed(NamedTuple):
    """The numbers, the words' indices, where the percentages are, where the passes and fails are, and notes."""

    numbers: Floats
    words: Ints
    percents: Ints
    truths: Ints
    notes: list[str]


class _Cells:
    """Some columns, end to end."""

    def __init__(self, table: Table, columns: Sequence[str]) -> None:
        self.table, self.columns = table, columns
        self.text = pl.concat([table.frame[column] for column in columns], rechunk=len(columns) > 1).alias("text")

    def refuse(self, index: int, cause: str, shown: str | None = None, ways: _Ways = None) -> InputError:
        column, row = divmod(int(index), self.table.frame.height)
        shown = shown or quote(self.text[int(index)] or "")
        return ChoiceError(f"{self.table.at(row)}: {quote(self.columns[column])} is {shown}, {cause}", ways)

    def refuse_text(self, text: str, cause: str, ways: _Ways) -> InputError:
        return self.refuse((self.text == text).arg_true()[0], cause, ways=ways)


def read_values(
    table: Table,
    columns: Sequence[str],
    how: Reading,
    *,
    outcome: Outcome | None = None,
    words: Sequence[str] = (),
    mend: str = "Correct it, or empty the cell.",
    are_results: bool = True,
) -> Values:
    """Read columns of results, end to end.

    What `how` says of a word comes before `words`, which are only looked for. `mend` ends the message on a cell that
    is no number. Of cells that `are_results`, the user may say what they mean.
    """
    if how.clip and not (outcome and outcome.is_bounded and not outcome.is_binary):
        cause = f"{setting('clip')} moves values into a range, and there is none"
        raise InputError(f"{cause}. Give {setting('bounded', ...)}.")
    cells = _Cells(table, columns)
    rules = _Rules(how.decimal, mend, words, None if how.clip else outcome, are_results=are_results)
    numbers, found, percents, truths, notes = _parse(cells, Vocabulary.of(how), rules)
    if len(truths) and not _may_be_binary(numbers, outcome):
        ways = advice(cells.text[int(truths[0])], mend, counts=False)[1] if are_results else None
        raise cells.refuse(truths[0], f"a pass or a fail, but the results are not binary. {mend}", ways=ways)
    if len(percents):
        notes += _scale_percents(cells, numbers, percents, how.percent, outcome)
    if outcome is not None and len(stray := np.flatnonzero(~outcome.accepts(numbers) & ~np.isnan(numbers))):
        if not how.clip:
            shown, ways = plain(numbers[stray[0]]), {}
            if outcome.is_bounded and not outcome.is_binary:
                ways[f"Move such values into the range of {outcome.span}"] = {"clip": True}
            ways[f"{shown} is a code for no result"] = {"missing": [shown]}
            raise cells.refuse(stray[0], outcome.complaint(), shown, ways)
        numbers = numbers.clip(outcome.low, outcome.high)
        notes.append(f"Moved {counted(len(stray), 'value')} into the range of {outcome.span}.")
    return Values(numbers, found, notes)


def _may_be_binary(numbers: Floats, outcome: Outcome | None) -> bool:
    """Among yields, "fail" may mean a spoiled trial, and must not pass for a yield of 0."""
    if outcome and outcome.is_bounded:
        return (outcome.low, outcome.high) == (0, 1)
    return bool((Binary().accepts(numbers) | np.isnan(numbers)).all())


def read_counts(table: Table, columns: Sequence[str], how: Reading) -> Values:
    """Read columns of whole numbers, end to end."""
    cells, rules = _Cells(table, columns), _Rules(how.decimal, "Write a count, if anything was counted.", whole=True)
    numbers, found, percents, truths, notes = _parse(cells, Vocabulary.of(how), rules)
    wrong = (numbers < 0) | (numbers > np.floor(numbers))
    wrong[percents] = wrong[truths] = True
    if wrong.any():
        raise cells.refuse(int(wrong.argmax()), "which is not a count. Give a whole number of 0 or more.")
    if np.nansum(numbers.clip(0, 2 * _MOST_COUNT)) > _MOST_COUNT:
        raise cells.refuse(int(np.nanargmax(numbers)), f"too large. Keep the counts' sum within {_MOST_COUNT:,}.")
    return Values(numbers, found, notes)


def _parse(cells: _Cells, vocabulary: Vocabulary, rules: _Rules) -> _Parsed:
    if not vocabulary.meanings:
        return _parse_text(cells, cells.text, rules)
    words = vocabulary.words_in(cells.text)
    parsed = _parse_text(cells, cells.text.set(words.is_not_null(), None), rules)
    # A code such as 0 is neither "0%" nor "false".
    spelled = np.concatenate((parsed.percents, parsed.truths))
    kept, parsed.numbers[spelled] = parsed.numbers[spelled], math.nan
    parsed.notes.extend(vocabulary.apply(words, parsed.numbers))
    parsed.numbers[spelled] = kept
    return parsed


def _parse_text(cells: _Cells, text: pl.Series, rules: _Rules) -> _Parsed:
    decimal = rules.decimal
    numbers = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    found = np.full(len(text), -1, np.int64)
    odd = ~np.isfinite(numbers) & text.is_not_null().to_numpy()
    points_seen, notes = False, []
    if decimal is None and cells.table.separator and _points_may_group(text, whole=rules.whole):
        rules = rules._replace(points_may_group=True)
    if odd.any() and decimal != "point" and (swapped := _plain_decimal_commas(text)) is not None:
        numbers, odd = swapped, odd & ~np.isfinite(swapped)
        notes = [_COMMAS] if decimal is None else []
    elif (
        decimal == "comma"
        or cells.table.separator == ";"
        or rules.points_may_group
        or text.filter(odd).str.contains(r"[,，]|\..*\.").any()
    ):
        pointed = text.str.contains(".", literal=True).fill_null(False).to_numpy() & ~odd
        doubtful = text.str.contains(_GROUPED).fill_null(False).to_numpy()
        points_seen = bool((pointed & ~doubtful).any())
        odd |= pointed if decimal == "comma" and cells.table.separator else doubtful
    if not odd.any():
        return _Parsed(numbers, found, np.empty(0, np.int64), np.empty(0, np.int64), notes)

    some = text.filter(odd)
    distinct = some.unique(maintain_order=True)
    spelled = spelling.normalised(distinct)
    indices = {word.strip().lower(): index for index, word in enumerate(rules.words)}
    word = spelled.replace_strict(indices, default=-1, return_dtype=pl.Int64).to_numpy()
    read = spelled.replace_strict(TRUTHS, default=math.nan, return_dtype=pl.Float64).to_numpy(writable=True)
    read[word >= 0] = math.nan
    truths = ~np.isnan(read)
    rest = (word < 0) & ~truths & ~spelled.is_in(spelling.MISSING).to_numpy()
    percents = spelled.str.ends_with("%").to_numpy() & rest
    # The range says nothing of a percentage that has yet to be scaled.
    rules = rules._replace(outcome=None) if percents.any() else rules
    read[rest], more_notes = _numbers(cells, distinct.filter(rest), spelled.filter(rest), rules, points_seen)
    codes = some.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()
    numbers[odd], found[odd] = read[codes], word[codes]
    places = np.flatnonzero(odd)
    return _Parsed(numbers, found, places[percents[codes]], places[truths[codes]], notes + more_notes)


def _points_may_group(text: pl.Series, *, whole: bool) -> bool:
    """Say whether every point stands as in 1.240, among counts or beside a number such as 860 that lies apart."""
    first = text.head(1000)
    if first.filter(~first.str.contains(_GROUPED)).str.contains(r"\.\d").any():
        return False
    has_point = text.str.contains(".", literal=True)
    pointed, bare = text.filter(has_point), text.filter(~has_point)
    if pointed.is_empty() or not (whole or len(bare := bare.filter(bare.str.contains(r"^\s*[+-]?[1-9]\d{2,}\s*$")))):
        return False
    fits = pointed.str.contains(_GROUPED)
    if not fits.any() or pointed.filter(~fits).str.contains(r"\.\d").any():
        return False
    if whole:
        return True
    both = (pointed.filter(fits), bare)
    sizes, others = (each.str.strip_chars().cast(float, strict=False).abs().to_numpy() for each in both)
    # As thousands, 148.018 and 163.250 would be far from 150, with nothing in between.
    return not 10 <= sizes.min() <= others.min() <= others.max() <= sizes.max()


def _plain_decimal_commas(text: pl.Series) -> Floats | None:
    """Cast a column at once if it has no points, and a comma that cannot mark thousands shows what they all mean."""
    if not text.head(1000).str.contains(r"^-?\d+,(?:\d\d?|\d{4,})$").any():
        return None
    swapped = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if text.str.contains(".", literal=True).any() or text.filter(swapped.is_null()).str.contains(r"\d").any():
        return None
    return swapped.to_numpy(writable=True)


def _numbers(
    cells: _Cells, written: pl.Series, spelled: pl.Series, rules: _Rules, points_seen: bool
) -> tuple[Floats, list[str]]:
    """Read numbers whose commas and points may mark decimals or thousands."""
    bare, separator, decimal, whole = spelling.bare(spelled), cells.table.separator, rules.decimal, rules.whole

    def refuse(index: int, cause: str, ways: _Ways = None) -> InputError:
        return cells.refuse_text(written[index], cause, ways)

    def reading(pattern: str, digits: pl.Series) -> Floats:
        return np.where(bare.str.contains(pattern).to_numpy(), digits.cast(pl.Float64, strict=False), math.nan)

    by_point = reading(spelling.WITH_POINT, bare.str.replace_all(",", ""))
    by_comma = reading(spelling.WITH_COMMA, bare.str.replace_all(r"\.", "").str.replace(",", "."))
    point, comma = np.isfinite(by_point), np.isfinite(by_comma)
    if len(wrong := np.flatnonzero(~point & ~comma)):
        cause, ways = advice(written[int(wrong[0])], rules.mend, counts=whole or not rules.are_results)
        raise refuse(int(wrong[0]), cause, ways if rules.are_results else None)
    if decimal is not None and len(wrong := np.flatnonzero(~(point if decimal == "point" else comma))):
        mend = f"Correct it, or leave out {setting('decimal')}."
        raise refuse(int(wrong[0]), f"which is not a number with a decimal {decimal}. {mend}")

    doubtful = point & comma & (by_point != by_comma)
    has_comma = bare.str.contains(",").to_numpy()
    points_seen, commas_seen = points_seen or bool((point & ~comma).any()), bool((comma & ~point).any())
    mark, notes = decimal, [_COMMAS] if commas_seen and decimal is None else []
    is_plain = separator != ";" and not rules.points_may_group
    if mark is None and points_seen != commas_seen:
        mark = "point" if points_seen else "comma"
    elif mark is None and not points_seen and is_plain and (whole or not (doubtful & has_comma).any()):
        mark = "point"
    elif mark is None and whole and not points_seen and separator == ";":
        # Of 1.2 and 1200, only one is a count.
        fits = {"point": by_point, "comma": by_comma}
        marks = [name for name, read in fits.items() if (read[doubtful] % 1 == 0).all()]
        mark = marks[0] if len(marks) == 1 else None
    elif mark is None and rules.outcome and doubtful.any():
        mark = mark_by_range(rules.outcome, by_point[doubtful], by_comma[doubtful])
        if mark is not None:
            first = int(doubtful.argmax())
            taken = (by_point if mark == "point" else by_comma)[first]
            notes.append(f"Read {bare[first]} as {plain(taken)}, to suit the outcome's range.")
    if mark == "comma" and separator is None and len(wrong := np.flatnonzero(doubtful & ~has_comma)):
        raise refuse(int(wrong[0]), "among text with decimal commas. Store the whole column as numbers.")
    if doubtful.any():
        first = int(doubtful.argmax())
        with_point, with_comma = plain(by_point[first]), plain(by_comma[first])
        if mark is None:
            ways = {f"It is {with_point}": {"decimal": "point"}, f"It is {with_comma}": {"decimal": "comma"}}
            raise refuse(first, f"which is {with_point} or {with_comma}.", ways)
        if decimal is None and len(grouped := np.flatnonzero(doubtful & (has_comma == (mark == "point")))):
            taken = (by_point if mark == "point" else by_comma)[grouped[0]]
            notes.append(f"Read {bare[int(grouped[0])]} as {plain(taken)}, with a mark for thousands.")
    return np.where(point & ~(doubtful & (mark == "comma")), by_point, by_comma), notes


def _scale_percents(
    cells: _Cells, numbers: Floats, percents: Ints, percent: str | None, outcome: Outcome | None
) -> list[str]:
    first, notes = percents[0], []
    points, fraction = plain(numbers[first]), plain(numbers[first] / 100)
    others = np.delete(numbers, percents)
    others = others[~np.isnan(others) & (others != 0)]
    if percent is None:
        implied = outcome and percent_by_range(outcome)
        if implied == "fraction":
            percent = "fraction"
        # Bare numbers below 1 beside percentages may be fractions that lost their format.
        elif implied == "points" and not (len(others) and others.max() <= 1):
            percent = "points"
        else:
            ways = {f"It is {points}": {"percent": "points"}, f"It is {fraction}": {"percent": "fraction"}}
            raise cells.refuse(first, f"which is {points} or {fraction}.", ways=ways)
        notes.append(f"Read {points}% as {points if percent == 'points' else fraction}, to suit the outcome's range.")
    if len(others):
        notes.append(f"Left {counted(len(others), 'value')} without a percent sign as written.")
    if percent == "fraction":
        # Moving the decimal point gives the very number that 0.528 would, and dividing by 100 may not.
        shifted = (pl.Series(numbers[percents]).cast(pl.String) + "e-2").cast(pl.Float64, strict=False).to_numpy()
        numbers[percents] = np.where(np.isnan(shifted), numbers[percents] / 100, shifted)
    return notes
