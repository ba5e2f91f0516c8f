"""The rows that the user asks for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goodarm import checks
from goodarm.errors import InputError
from goodarm.settings.reading import Where
from goodarm.tables.table import Table
from goodarm.wording import quote, setting, suggest

_MOST_CHOICES = 12


class Condition(NamedTuple):
    """A column that must be `equal` to one of some values, or to none of them."""

    column: str
    equal: bool
    values: list[str]


def conditions(table: Table, where: Where) -> list[Condition]:
    """Read COL=VALUE and COL!=VALUE, or a mapping from columns to one value or several."""
    found: dict[tuple[str, bool], list[str]] = {}
    if isinstance(where, Mapping):
        for name, wanted in where.items():
            values: Any = wanted if checks.is_many(wanted) else [wanted]
            found[table.column(name), True] = ["" if value is None else str(value).strip() for value in values]
    else:
        texts: Any = where if checks.is_many(where) else [] if where is None else [where]
        for text in texts:
            if not isinstance(text, str) or "=" not in text:
                raise InputError(f"{setting('where')} is {quote(text)}. Give COL=VALUE or COL!=VALUE.")
            # A column's name may hold an equals sign, as a value may.
            splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
            name, value = next((pair for pair in splits if table.find(pair[0].removesuffix("!"))), splits[0])
            found.setdefault((table.column(name.removesuffix("!")), not name.endswith("!")), []).append(value.strip())
    return [Condition(column, equal, values) for (column, equal), values in found.items()]


def kept_rows(table: Table, wanted: Sequence[Condition]) -> NDArray[np.bool_]:
    """Say of each row whether it meets every condition."""
    keep = np.ones(table.frame.height, bool)
    for column, equal, values in wanted:
        cells = table.labels(column).fill_null("").str.strip_chars()
        distinct, meant = cells.unique(maintain_order=True), []
        for value in values:
            meant += (spellings := _spellings(distinct, value))
            if equal and not spellings:
                raise InputError(
                    f"{table.place} has no row in which {quote(column)} is {quote(value)}. "
                    f"{suggest(value, distinct.head(1000))}"
                )
        keep &= cells.is_in(meant).to_numpy() == equal
    if not keep.any():
        raise InputError(f"{table.place} has no row that meets every condition of {setting('where')}. Leave one out.")
    return keep


def _spellings(distinct: pl.Series, value: str) -> list[str]:
    """Return the value itself if a cell holds it, and else the cells that differ only in case or as 1.0 from 1."""
    if value in distinct:
        return [value]
    number = pl.Series([value]).cast(pl.Float64, strict=False)
    alike = (distinct.str.to_lowercase() == value.lower()) | (distinct.cast(pl.Float64, strict=False) == number)
    return distinct.filter(alike).to_list()


def keeping(column: str, values: pl.Series) -> dict[str, dict[str, Any]]:
    """Return a choice for each of a column's first few values, which keeps only its rows."""
    texts = values.fill_null("").str.strip_chars().unique(maintain_order=True).head(_MOST_CHOICES)
    return {f"Use only {quote(text)}": {"where": [f"{column}={text}"]} for text in texts}


def leaving_out(column: str, value: str | None) -> dict[str, Any]:
    """Return the keywords that leave out the rows with this value."""
    return {"where": [f"{column}!={(value or '').strip()}"]}
