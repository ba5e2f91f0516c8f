"""Ordinary tables that resemble a faulty kind. Each reads without a flag, and its faulty twin is still refused."""

import numpy as np
import polars as pl
import pytest

from goodarm.errors import ChoiceError
from tests.support.tables import read, read_several, refusal, upload

LONG = {"arm_column": "arm", "value_column": "y"}
RATES = {"arm_column": "arm", "successes_column": "k", "total_column": "n"}


def dishes(labels, totals):
    rows = zip("ppqq", labels, (45, 45, 41, 47), totals, strict=True)
    return upload("date,arm,dish,k,n\n" + "".join(f"2026-03-01,{arm},{at},{k},{n}\n" for arm, at, k, n in rows))


def test_numbered_replicates_of_one_size_may_agree():
    assert read_several(dishes("1212", [50] * 4), **RATES).times.sum() == 200


@pytest.mark.parametrize(("labels", "totals"), [("1112", [50] * 4), ("1234", [50] * 4), ("1212", [53, 53, 58, 61])])
def test_equal_counts_are_refused_under_one_label_a_rows_number_or_unplanned_totals(labels, totals):
    with pytest.raises(ChoiceError, match="count twice"):
        read_several(dishes(labels, totals), **RATES)


def column(*cells):
    return "arm,y\n" + "".join(f"p,{cell}\n" for cell in cells)


def test_a_whole_number_among_measurements_leaves_their_points_alone():
    assert read(column("148.018", 150, "163.250"), **LONG).values.tolist() == [148.018, 150, 163.25]


@pytest.mark.parametrize("cells", [("1.240", 860, "912.400"), ("45.000", 850, "52.000"), ("250.000", 120, "310.000")])
def test_points_are_in_doubt_if_thousands_would_follow_on_or_a_whole_number_lies_apart(cells):
    assert "--decimal comma" in refusal(column(*cells), **LONG)


def regions(names, gains):
    rng = np.random.default_rng(0)
    arms, places = rng.integers(2, size=6000), rng.integers(len(names), size=6000)
    results = rng.normal(arms * np.array(gains)[places]).round(2)
    return pl.DataFrame({"region": np.array(names)[places], "arm": arms, "y": results}).write_csv()


def test_a_gain_may_differ_somewhat_between_named_regions():
    assert len(read(regions(["Asia", "Europe", "Africa"], [0.7, 1, 1.3]), **LONG).values) == 6000


@pytest.mark.parametrize(
    ("names", "gains"),
    [(["Asia", "Europe", "Africa"], [0.1, 0.3, 1.3]), (["Asia", "Europe"], [0.7, 1.3]), ([1, 2, 3], [0.7, 1, 1.3])],
)
def test_a_gain_that_differs_much_or_between_two_or_numbered_groups_needs_a_flag(names, gains):
    assert "compare differently" in refusal(regions(names, gains), **LONG)
