"""The check of what was read against the tool's own summary."""

import math
import statistics
from collections.abc import Mapping
from typing import Any

import polars as pl

from goodarm.errors import ChoiceError
from goodarm.tables.logs.gathering import Logs
from goodarm.tables.logs.log import SUMMARY, Figure
from goodarm.tables.reducers import reducer
from goodarm.tables.vocabulary import Vocabulary
from goodarm.wording import quote

_ROUNDING = 1e-3


def check_figures(logs: Logs, rows: pl.DataFrame, score: str, words: Vocabulary) -> None:
    """Refuse a score whose results, counted as the tool counts them, do not give the mean that it reports."""
    present: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for file, log in logs.files:
        for figure in log.figures:
            labels = {"file": file.name, **figure.labels}
            if figure.score not in (None, score) or not labels.keys() <= {*rows.columns}:
                continue
            if (names := tuple(labels)) not in present:
                present[names] = set(rows.select(names).unique().iter_rows())
            if tuple(labels.values()) in present[names] and (ours := _differing(logs, figure, words)) is not None:
                of = ", ".join(f"{name} {quote(value)}" for name, value in figure.labels.items())
                what = "pass rate" if figure.score is None else f"mean of {quote(score)}"
                raise ChoiceError(
                    f"{file.place}: {logs.tool.name}'s own {what} ({of}) is {figure.stated:.6g}, but its results give "
                    f"{ours:.6g}. The file was cut or edited, or the tool grades or weighs them in a way of its own.",
                    {"Use the results as they are": {"ignore": [SUMMARY]}},
                )


def _differing(logs: Logs, figure: Figure, words: Vocabulary) -> float | None:
    """Return our mean, unless it is the tool's under the tool's grades or the user's, or the user gave all of them."""
    found = {cell for repeats in figure.items for cell in repeats if isinstance(cell, str)}
    texts = pl.Series(list(found), dtype=pl.String)
    given = {text: words.meanings[word] for text, word in zip(texts, words.words_in(texts), strict=True) if word}
    numbers = zip(texts, texts.cast(pl.Float64, strict=False), strict=True)
    grades = {text: number for text, number in numbers if number is not None} | dict(logs.tool.grades(found))
    if (found and found <= given.keys()) or not found <= {*given, *grades}:  # a word without a number is refused later
        return None
    means = [_mean(figure, meanings) for meanings in (grades, grades | given)]
    if any(math.isnan(mean) or math.isclose(mean, figure.stated, rel_tol=_ROUNDING, abs_tol=1e-12) for mean in means):
        return None
    return means[-1]


def _mean(figure: Figure, meanings: Mapping[str, float]) -> float:
    """As the tools do, take a word that means nothing for 0, and pass over what has no score."""

    def number(cell: Any) -> float:
        return meanings.get(cell, 0) if isinstance(cell, str) else cell if isinstance(cell, int | float) else math.nan

    if (way := reducer(figure.labels.get("reducer", "mean"))) is None:
        return math.nan
    items = ([value for value in map(number, repeats) if math.isfinite(value)] for repeats in figure.items)
    scores = [score for repeats in items if len(repeats) >= way.fewest and not math.isnan(score := way.reduce(repeats))]
    return statistics.fmean(scores) if scores else math.nan
