"""The words that a user says mean "no value" or a number, and advice on a cell that is no number."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.errors import InputError
from goodarm.settings import Reading
from goodarm.tables import spelling
from goodarm.tables.grid import UNCALCULATED
from goodarm.wording import counted, plain, quote, setting

_MISSING, _VALUES = setting("missing"), setting("values")
_STARRED = r"^[+-]?[\d.,]*\d(?:e[+-]?\d+)? ?\*$"
# A result too high or too low to measure is not missing at random.
_CENSORED = re.compile(
    r"[<>≤≥].*|[\d.,]+ ?\+|[+-]?(?:inf(?:inity)?|∞)|(?:ov(?:e?r)?|under)[ _-]?(?:flo?w|range|load)?|out of range"
    r"|(?:above|below) .*|sat(?:urated)?|high|low|tntc|tftc|n\.?d\.?|not detected|undetermined|trace"
    r"|bdl|[ab]l[oq]q?|[ul]?lo[dq]|timed?[ _-]?out"
)


class Vocabulary(NamedTuple):
    """What `missing` and `values` say: a number for each normalised word, which is NaN for "no value"."""

    meanings: dict[str, float]

    @classmethod
    def of(cls, how: Reading) -> "Vocabulary":
        """Take each setting's text, or a list or mapping, whose words may then hold commas."""
        pairs = [(word, math.nan) for word in _items(how.missing, _MISSING)]
        if isinstance(values := how.values, Mapping):
            pairs += [
                (str(word), checks.number(number, f"The value of {quote(word)}")) for word, number in values.items()
            ]
        else:
            pairs += map(_pair, _items(values, _VALUES))
        meanings: dict[str, float] = {}
        words = spelling.normalised(pl.Series([word for word, _ in pairs], dtype=pl.String))
        for word, (written, number) in zip(words, pairs, strict=True):
            if not word:
                raise InputError(f"{_VALUES} has a number without a word. Write it as in C=1,I=0.")
            if not np.array_equal(meanings.setdefault(word, number), number, equal_nan=True):
                raise InputError(f"{quote(written)} has two meanings in {_MISSING} and {_VALUES}. Keep one.")
        return cls(meanings)

    @property
    def codes(self) -> dict[float, str]:
        """The words that are numbers, such as -999. They match however a cell spells that number."""
        return {number: word for word in self.meanings if (number := _finite(word)) is not None}

    def words_in(self, cells: pl.Series) -> pl.Series:
        """Return the word that each cell holds, or null."""
        distinct = cells.filter(~cells.cast(pl.Float64, strict=False).is_finite().fill_null(False)).unique()
        spelled = spelling.normalised(distinct)
        found: list[pl.Expr] = [pl.when(pl.lit(spelled).is_in(list(self.meanings))).then(spelled)]
        if math.isnan(self.meanings.get("*", 0)):
            found.append(pl.when(spelled.str.contains(_STARRED)).then(pl.lit("*")))
        starts = [word for word, number in self.meanings.items() if not math.isnan(number) and _finite(word) is None]
        if starts:
            either = "|".join(pl.Series(sorted(starts, key=len, reverse=True)).str.escape_regex())
            # "A" starts neither "A-" nor "A +", which are other grades, and "<5" does not start "<5 000".
            found += [
                pl.lit(spelled.str.extract(pattern))
                for pattern in (rf"^({either})(?:[:,;.]? [^\d+-]|[:;]| - )", rf"^\[({either})\]")
            ]
            found.append(pl.when(pl.lit(tag := spelled.str.extract(r"^(\[[^\]]*\])")).is_in(starts)).then(tag))
        words = pl.select(pl.coalesce(found)).to_series()
        return cells.replace_strict(distinct, words, default=None, return_dtype=pl.String)

    def apply(self, words: pl.Series, numbers: Floats) -> list[str]:
        """Put in `numbers` what the cells' `words`, and any codes among the numbers, stand for. Return notes."""
        for code, word in self.codes.items():
            words = words.scatter(np.flatnonzero(numbers == code), word)
        used = words.drop_nulls()
        numbers[words.is_not_null().to_numpy()] = used.replace_strict(self.meanings, return_dtype=pl.Float64).to_numpy()
        often = dict(used.value_counts().iter_rows())
        given = [(word, number) for word, number in self.meanings.items() if word in often]
        read = [
            f"{quote(word)} as {'missing' if math.isnan(number) else plain(number)} in {counted(often[word], 'cell')}"
            for word, number in given
        ]
        notes = [f"Read {', '.join(read)}."] if read else []
        return notes + [
            f"{quote(word)} seems to mark results too high or low to measure. Leaving them out biases the means."
            for word, number in given
            if math.isnan(number) and _CENSORED.fullmatch(word)
        ]


def _items(given: object, name: str) -> list[str]:
    if given is None:
        return []
    if isinstance(given, str):
        return [item for item in given.split(",") if item.strip()]
    if not checks.is_many(given):
        raise InputError(f"{name} is {quote(given)}. Give words parted by commas, or a list of them.")
    items: Any = given
    return [str(item) for item in items if str(item).strip()]


def _pair(item: str) -> tuple[str, float]:
    word, equals, text = item.rpartition("=")
    if not equals or (number := _finite(text)) is None:
        raise InputError(f"{_VALUES} has {quote(item)}. Give each word a number, as in C=1,I=0.")
    return word, number


def _finite(text: str) -> float | None:
    number = pl.Series([text.strip()]).cast(pl.Float64, strict=False).item()
    return number if number is not None and math.isfinite(number) else None


def advice(written: str, mend: str, *, counts: bool) -> tuple[str, dict[str, dict[str, Any]]]:
    """Say why a cell is no number, and what a user may say of it without being led to bias the means."""
    spelled = spelling.normalised(pl.Series([written]))
    text, word = spelled.item(), written.strip()
    if word == UNCALCULATED:
        return "a formula that was never worked out. Open the workbook in a spreadsheet, recalculate and save it.", {}
    if text.startswith("#"):
        return "a spreadsheet's error. Mend its formula, or empty the cell.", {}
    if spelled.str.contains(spelling.DATE).item():
        return f"a date, not a number. {mend}", {}
    if spelled.str.contains(_STARRED).item():
        return "starred, as Prism marks an excluded value.", {"Leave out the starred values": {"missing": ["*"]}}
    if re.fullmatch(
        r"[\[({].*\d.*[,; ].*\d.*[\])}]|\[+[\d.e+-]*\]+|(?:[\d.,e+-]+(?: ?[;|] ?|, )){1,}[\d.,e+-]+",
        text[:40] + text[40:][-40:],
    ):
        return "a list of several numbers. Give each result a row or a column of its own.", {}
    word = tag[0] if (tag := re.match(r"\[[^\],]+\]", word)) else word
    ways: dict[str, dict[str, Any]] = {} if counts else {f"Count {quote(word)} as a number": {"values": {word: None}}}
    if not counts and _CENSORED.fullmatch(text):
        mend = (
            "If it was too high or low to measure, leaving it out would bias the mean: measure it again, or count it."
        )
    elif not counts and re.search(r"\b\d", text):
        mend = "Write the number alone, or say what the cell means."
    else:
        ways[f"{quote(word)} means no result"] = {"missing": [word]}
    return f"which is not a finite number. {mend}", ways
