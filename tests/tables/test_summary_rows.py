"""How often rows that sum up others are found with no word to go by, and how often results are taken for them."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from goodarm.tables import load_table
from goodarm.tables.totals import summary_rows

DRAWS = {
    "passes": lambda rng, size: (rng.random(size) < rng.random()).astype(int),
    "ratings": lambda rng, size: rng.integers(1, 6, size),
    "small counts": lambda rng, size: rng.poisson(rng.uniform(0.3, 8), size),
    "large counts": lambda rng, size: rng.poisson(rng.uniform(30, 900), size),
    "one decimal": lambda rng, size: rng.normal(50, rng.uniform(0.3, 9), size).round(1),
    "skewed": lambda rng, size: rng.lognormal(0, 1, size).round(2),
}


def found(rows, *, is_long):
    frame = pl.DataFrame([[str(cell) for cell in row] for row in rows], orient="row")
    label, *sources = frame.columns
    marks = summary_rows(load_table(frame), [label] * is_long, sources, [label] * (not is_long))
    return np.flatnonzero(marks.sure | marks.doubtful).tolist()


def false_alarms(kind, tables):
    rng, alarms = np.random.default_rng(0), 0
    for at in range(tables):
        arms, repeats = rng.integers(2, 7), rng.integers(3, 13)
        cells = DRAWS[kind](rng, (arms, repeats))
        long = [(f"arm {arm}", cell) for arm, row in enumerate(cells) for cell in row]
        wide = [(f"row {row}", *each) for row, each in enumerate(cells.T)]
        alarms += bool(found(long if at % 2 else wide, is_long=at % 2))
    return alarms


def finds(tables):
    rng, right = np.random.default_rng(0), 0
    for at in range(tables):
        arms, repeats = rng.integers(2, 7), rng.integers(3, 13)
        cells = DRAWS["one decimal"](rng, (arms, repeats))
        cells = np.column_stack((cells, cells.mean(axis=1).round(2), cells.std(axis=1, ddof=1).round(2)))
        long = [(f"arm {arm}", cell) for arm, row in enumerate(cells) for cell in row]
        wide = [(f"row {row}", *each) for row, each in enumerate(cells.T)]
        rows = long if at % 2 else wide
        right += found(rows, is_long=at % 2) == [row for row in range(len(rows)) if row % (repeats + 2) >= repeats]
    return right


@pytest.mark.slow
@pytest.mark.parametrize("kind", DRAWS)
def test_results_are_seldom_taken_for_summaries(kind):
    assert false_alarms(kind, 100) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("levels", [["Y", "N"], ["mean", "max", "first"], ["all", "some"], ["sum", "concat"]])
def test_an_ordinary_label_that_is_named_like_a_summary_loses_no_rows(levels):
    rng = np.random.default_rng(0)
    for kind, height in product(DRAWS, (24, 60, 600)):
        columns = {"arm": np.arange(height) % 4, "way": rng.choice(levels, height), "lot": np.arange(height) // 6}
        table = load_table(pl.DataFrame({**columns, "y": DRAWS[kind](rng, height)}))
        marks = summary_rows(table, ["arm"], ["y"], ["way", "lot"])
        assert not (marks.sure | marks.doubtful).any()


@pytest.mark.slow
def test_means_and_spreads_are_found_by_their_numbers_alone():
    assert finds(60) >= 57
