"""Distances from the published figures, worked by hand."""

import math

import pytest

from goodarm.papers.report import comparison, tally
from goodarm.papers.rows import Row, compared, read_rows, write_rows

MEAN = Row("mean trials", "noa1", "apgai", value=300.0, se=2.0, runs=500, delta=0.01)


def test_a_mean_is_compared_in_combined_standard_errors():
    row = compared(MEAN)
    assert row.distance == pytest.approx(12 / math.sqrt(4 + 56**2 / 1000))
    assert (row.source, row.published, row.status) == ("table-11", 288, "differs")
    assert compared(MEAN._replace(value=290.0)).status == "matches"


def test_another_risk_has_no_published_figure():
    assert compared(MEAN._replace(delta=1e-4)).published is None


def test_error_rates_are_pooled():
    row = compared(Row("error", "noa2", "uniform", 700, value=0.0, se=0.0, runs=50))
    assert row.distance == pytest.approx(-0.084 / math.sqrt(0.08 * 0.92 * (1 / 50 + 1 / 1000)))
    assert compared(Row("error", "isa2", "uniform", 700, value=0.0, se=0.0, runs=50)).distance == 0


@pytest.mark.parametrize(
    ("method", "value", "status"),
    [("ttucb", 340, "matches"), ("ttucb", 290, "explained"), ("ttucb", 240, "differs"), ("t3c", 290, "differs")],
)
def test_unstated_settings_excuse_up_to_30_percent(method, value, status):
    row = compared(Row("mean trials", "power:arms=10", method, value=value, se=1.0, runs=100, delta=0.01))
    assert (row.status, bool(row.reason)) == (status, status != "matches" and method == "ttucb")


def test_a_known_miss_is_shown_with_its_reason():
    row = compared(Row("error", "noa2", "halving", 700, value=0.094, se=0.009, runs=1000))
    (_, line), (note,) = comparison([row])
    assert line[3:5] + line[6:] == ["0.0940 ± 0.0090", "0.0180 ± 0.0042", "explained [1]"]
    assert "textbook" in note
    assert "0 matched, 1 missed for a known reason, 0 missed" in tally([row, row])


def test_rows_survive_their_file(tmp_path):
    rows = [compared(MEAN._replace(seed=2**100)), Row("error", "isa1", "pkgai:index=ucb,prior=3", 50, 0.25)]
    write_rows(rows, tmp_path / "rows.csv")
    assert read_rows(tmp_path / "rows.csv") == rows
