import numpy as np
import polars as pl
import pytest

import goodarm as ga

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.errors.GoodarmWarning")
COUNTS = {"arm_column": "page", "successes_column": "sales", "total_column": "visits"}
BEATS = {"goal": ga.Beats("current"), "outcome": ga.Binary()}
# "video" sells less in both weeks, and had most of the better one.
UNEVEN = [(1, "current", 9000, 270), (1, "video", 1000, 28), (2, "current", 1000, 62), (2, "video", 9000, 540)]


def table(rows):
    return pl.DataFrame(rows, schema=["week", "page", "visits", "sales"], orient="row")


def traffic(rng, shares, rates, visits):
    """Two pages that sell alike."""
    sizes = [(week, int(rng.binomial(visits, share))) for week, share in enumerate(shares)]
    rows = [(week, page, n) for week, size in sizes for page, n in (("video", size), ("current", visits - size))]
    return table([(week, page, n, int(rng.binomial(n, rates[week]))) for week, page, n in rows])


@pytest.mark.parametrize("goal", [ga.Beats("current"), ga.NearBest(0.002)])
def test_shifting_traffic_is_refused_or_compared_week_by_week(goal):
    with pytest.raises(ga.InputError, match='block_column="week"'):
        ga.analyze(table(UNEVEN), goal=goal, outcome=ga.Binary(), **COUNTS)
    result = ga.analyze(table(UNEVEN), goal=goal, outcome=ga.Binary(), block_column="week", **COUNTS)
    assert (result.verdict, result.best_guess == "video" and goal.ranks, result.notes) == ("undecided", False, [])


def test_a_threshold_compares_no_arms_and_gets_a_caution():
    (note,) = ga.analyze(table(UNEVEN), goal=ga.Above(0.01), outcome=ga.Binary(), **COUNTS).notes
    assert "very different shares" in note


def test_a_small_shift_is_refused_where_it_would_decide_the_verdict():
    rows = traffic(np.random.default_rng(1), [0.45, 0.55], [0.03, 0.06], 2_000_000)
    assert ga.analyze(rows, ignore="week", **BEATS, **COUNTS).verdict == "found"
    with pytest.raises(ga.InputError, match="block_column="):
        ga.analyze(rows, **BEATS, **COUNTS)
    assert ga.analyze(rows, block_column="week", **BEATS, **COUNTS).verdict == "undecided"


@pytest.mark.parametrize(("share", "visits"), [(0.5, 60), (0.5, 10**6), (0.1, 5000)])
def test_steady_shares_pass_however_the_rates_drift(share, visits):
    rng = np.random.default_rng(2)
    for weeks in (2, 3, 5, 8, 30) * 2:
        rows = traffic(rng, [share] * weeks, rng.uniform(0.02, 0.6, weeks), visits)
        assert ga.analyze(rows, cumulative=False, **BEATS, **COUNTS).trials == weeks * visits


def test_runs_that_each_arm_counts_for_itself_are_no_periods():
    rows = [(run, arm, run % 2) for arm, runs in (("current", 300), ("video", 40)) for run in range(runs)]
    assert ga.analyze(pl.DataFrame(rows, schema=["run", "arm", "value"], orient="row"), **BEATS).trials == 340


def test_shares_may_not_shift_inside_other_blocks():
    rows = table(UNEVEN).with_columns(site=pl.lit("north"))
    with pytest.raises(ga.InputError, match=r'block_column=\["site", "week"\]'):
        ga.analyze(rows, block_column="site", **BEATS, **COUNTS)


def test_a_file_for_each_week_hides_nothing(tmp_path):
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file, rows in zip(files, (UNEVEN[:2], UNEVEN[2:]), strict=True):
        table(rows).write_csv(file)
    with pytest.raises(ga.InputError, match="block_column="):
        ga.analyze(files, **BEATS, **COUNTS)
    study = ga.Study(["current", "video"], **BEATS)
    study.record_file(files[0], **COUNTS)
    with pytest.raises(ga.InputError, match="with the earlier files"):
        study.record_file(files[1])
    assert study.result().trials == 10_000


def test_a_wide_table_ignores_its_weeks_only_as_results():
    early, late = [0, 1] * 40 + [None] * 70, [None] * 70 + [1, 1, 1, 0] * 20
    rows = pl.DataFrame({"week": [1] * 75 + [2] * 75, "current": early, "video": late})
    with pytest.raises(ga.InputError, match='block_column="week"'):
        ga.analyze(rows, wide=True, ignore="week", **BEATS)
