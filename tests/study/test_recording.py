import pytest

import goodarm as ga

COUNTS = {"arm_column": "variant", "successes_column": "sales", "total_column": "visits"}
DAYS = [f"2026-01-0{day},{arm},{sales + day},1000" for day in range(1, 6) for arm, sales in (("a", 20), ("b", 30))]


@pytest.fixture
def study(tmp_path):
    return ga.Study(["a", "b"], goal=ga.NearBest(0.001), outcome=ga.Binary(), storage=tmp_path / "study.db")


@pytest.fixture
def export(tmp_path):
    def write(rows, header="day,variant,sales,visits"):
        (tmp_path / "export.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "export.csv"

    return write


def test_a_growing_export_adds_only_its_new_rows_in_any_order(study, export):
    sizes = [DAYS[:4], DAYS[:4], DAYS[::-1]]
    receipts = [study.record_file(export(rows), key_column="day", **COUNTS) for rows in sizes]
    assert [(receipt.added, receipt.known) for receipt in receipts] == [(4000, 0), (0, 4000), (6000, 4000)]
    assert [arm.mean for arm in study.result().arms] == pytest.approx([0.023, 0.033])


def test_a_key_with_another_value_is_refused_until_that_is_dropped(study, export):
    long = {"header": "visit,arm,bought"}
    study.record_file(export(["v1,a,0", "v2,b,0"], **long), key_column="visit")
    with pytest.raises(ga.InputError, match="row 3 the key of result 2"):
        study.record_file(export(["v1,a,0", "v2,b,1", "v3,a,1"], **long), key_column="visit")
    assert study.result().trials == 2
    study.amend(2, 1)
    assert study.record_file(export(["v1,a,0", "v2,b,1", "v3,a,1"], **long), key_column="visit").added == 1


@pytest.mark.parametrize(
    ("before", "after"), [((0, 10), (0, 25)), ((5, 10), (5, 25)), ((15, 40), (0, 25)), ((0, 22), (3, 25))]
)
def test_changed_counts_are_refused_and_taken_once_the_old_ones_are_dropped(study, export, before, after):
    def record(sales, visits):
        return study.record_file(export([f"1,a,{sales},{visits}"]), key_column="day", **COUNTS)

    record(*before)
    with pytest.raises(ga.InputError, match="key of result 1"):
        record(*after)
    study.amend(1, None)
    assert [record(*after).added for _ in range(2)] == [25, 0]
    result = study.result()
    assert (result.trials, result.arms[0].mean, result.failed) == (25, after[0] / 25, 0)


def test_changed_counts_in_the_billions_are_compared_as_counts(study, export):
    study.record_file(export(["1,a,5,900000000000"]), key_column="day", **COUNTS)
    with pytest.raises(ga.InputError, match="another result"):
        study.record_file(export(["1,a,6,900000000000"]), key_column="day", **COUNTS)


def test_a_row_of_counts_is_dropped_and_brought_back_whole(export, tmp_path):
    study = ga.Study(["a"], goal=ga.Above(0.01), outcome=ga.Binary(), storage=tmp_path / "rare.db")
    study.record_file(export(["1,a,5,500", "2,a,0,3"]), **COUNTS)
    with pytest.raises(ga.InputError, match="row of counts"):
        study.amend(2, 1)
    study.amend(2, None)
    assert study.export()["status"].to_list() == ["dropped", "dropped", "recorded"]
    assert (study.result().verdict, study.result().trials) == ("undecided", 3)
    for id_, value, trials in [(1, 1, 503), (2, None, 3), (2, 0, 503)]:
        study.amend(id_, value)
        with ga.Study.open(tmp_path / "rare.db") as reopened:
            assert reopened.result().trials == study.result().trials == trials


@pytest.mark.parametrize(
    ("first", "again", "key"),
    [
        ("2026-03-01", "2026-03-01", "row"),
        ("2026-03-01", "3/1/2026", "day"),
        ("2026-03-01", "46082", "day"),
        ("2026-03-01", "2026-03-01 00:00:00", "day"),
        ("03/01/2026", "3/1/2026", "day"),
        ("Mar 1", "1 March", "day"),
        ("03/25/2026", "25/03/2026", "day"),
        ("007", "7", "day"),
        ("7", "7.0", "day"),
    ],
)
def test_a_row_does_not_count_again_under_a_key_that_has_changed(study, export, first, again, key):
    study.record_file(export([f"{first},a,62,100"]), key_column="day", **COUNTS)
    with pytest.raises(ga.InputError, match="count twice"):
        study.record_file(export([f"r1,{again},a,62,100"], "row,day,variant,sales,visits"), key_column=key, **COUNTS)
    assert study.result().trials == 100


@pytest.mark.parametrize(
    ("first", "then"),
    [("2026-03-01", "2026-01-03"), ("9/30/2026", "10/1/2026"), ("10", "100"), ("2026-03-01", "2026-03-01 14:30")],
)
def test_a_new_key_is_new_even_with_the_same_counts(study, export, first, then):
    for day in (first, then):
        assert study.record_file(export([f"{day},a,62,100"]), key_column="day", **COUNTS).added == 100


@pytest.mark.parametrize("key", [None, "day"])
def test_without_keys_a_file_that_was_recorded_is_refused_and_days_show_what_is_new(study, export, key):
    study.record_file(export(DAYS[:6]), **COUNTS)
    with pytest.raises(ga.InputError, match="has the same results"):
        study.record_file(export(DAYS[:6][::-1]), **COUNTS)
    study.record_file(export(DAYS), key_column=key, **COUNTS)
    assert study.result().trials == 10_000


def test_another_day_with_the_same_counts_is_new(study, export):
    for day in (1, 2):
        study.record_file(export([f"2026-01-0{day},a,3,10"]), **COUNTS)
    assert study.result().trials == 20


def test_an_unknown_arm_refuses_the_file_and_names_the_nearest(study, export):
    with pytest.raises(ga.InputError, match=r'row 3: There is no arm "B". Did you mean "b"\? Nothing was recorded'):
        study.record_file(export(["1,a,1,2", "1,B,1,2"]), **COUNTS)
    assert study.result().trials == 0


@pytest.mark.parametrize(("late_visits", "warned"), [(1000, False), (1300, False), (9000, True)])
def test_shares_that_shift_over_time_bring_a_caution(study, export, late_visits, warned):
    rows = ["2026-01-01,a,10,1000", "2026-01-01,b,10,1000", "2026-01-02,a,10,1000", f"2026-01-02,b,10,{late_visits}"]
    notes = study.record_file(export(rows), ignore="day", **COUNTS).notes
    assert any("pooling can mislead" in note for note in notes) == warned


def test_a_sheet_of_the_studys_own_trials_is_not_recorded_on_top_of_them(study, tmp_path):
    sheet = tmp_path / "plate.csv"
    study.ask_batch(4, out=sheet)
    sheet.write_text(sheet.read_text().replace(",,", ",1,"))
    with pytest.raises(ga.InputError, match="count twice"):
        study.record_file(sheet, arm_column="arm", value_column="result")
    assert study.result().trials == 0
    assert str(study.tell_file(sheet)) == "Took 4 new results."


@pytest.mark.parametrize("name", ["all.csv", "all.xlsx"])
def test_a_studys_export_is_refused_by_that_study_and_read_whole_by_others(study, export, tmp_path, name):
    study.record_file(export(DAYS), **COUNTS)
    study.ask()
    study.export(tmp_path / name)
    with pytest.raises(ga.InputError, match="count twice"):
        study.record_file(tmp_path / name)
    other = ga.Study(["a", "b"], goal=ga.NearBest(0.001), outcome=ga.Binary())
    other.record_file(tmp_path / name)
    assert [(arm.trials, arm.mean) for arm in other.result().arms] == [(5000, 0.023), (5000, 0.033)]
    with pytest.raises(ga.InputError, match="row of counts"):
        other.amend(2, 1)


def test_a_caution_of_uneven_shares_stays_with_the_study(study, export, tmp_path):
    rows = ["2026-01-01,a,270,9000", "2026-01-01,b,28,1000", "2026-01-08,a,62,1000", "2026-01-08,b,540,9000"]
    with pytest.raises(ga.InputError, match=r'blocks=True.*block_column="day".*Nothing was recorded'):
        study.record_file(export(rows), **COUNTS)
    (caution,) = study.record_file(export(rows), ignore="day", **COUNTS).notes
    assert "very different shares" in caution
    for more in ([0], [0] * 2000):  # the second is enough for a snapshot
        study.record("a", more)
        with ga.Study.open(tmp_path / "study.db") as reopened:
            assert reopened.result().notes == [caution]
            assert "Note: The arms were tried" in str(reopened.result())
