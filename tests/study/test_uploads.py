"""No row counts twice, and none is lost in silence."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from goodarm.tables import Upload

UPLOADS = Path(__file__).parent / "uploads"
COUNTS = {"arm_column": "variant", "successes_column": "conversions", "total_column": "visitors"}


def pages(**settings):
    return ga.Study(["current", "short-form", "video"], goal=ga.NearBest(0.002), outcome=ga.Binary(), **settings)


def record(study, name, **how):
    return study.record_file(UPLOADS / f"{name}.csv", **COUNTS, **how)


def counts_of(study):
    return [(arm.trials, round(arm.mean, 12)) for arm in study.result().arms]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "first_key", "then", "key", "is_refused", "trials"),
    [
        ("day14", None, "day15_late", None, True, 45_027),
        ("day14", "date", "day15_late", "date", True, 45_027),
        ("day7", "date", "day8_late", None, True, 24_070),
        ("day7", "date", "day8", None, False, 24_070),
        ("day7", None, "roll8", "date", False, 24_070),
        ("day7", None, "roll8", None, False, 24_070),
        ("day8", None, "day8_de", None, True, 24_070),
        ("day8", "date", "day8_de", "date", True, 24_070),
        ("day7", "date", "day8_de", None, True, 24_070),
    ],
)
def test_an_overlap_is_counted_rightly_or_refused_with_the_choices(
    first, first_key, then, key, is_refused, trials, tmp_path
):
    study = pages(storage=tmp_path / "pages.db")
    record(study, first, key_column=first_key)
    before = counts_of(study)
    if is_refused:
        with pytest.raises(ga.InputError, match=r"replace=True.*new=True.* Nothing was recorded"):
            record(study, then, key_column=key)
        assert counts_of(study) == before
    for replace in (is_refused, True):
        record(study, then, key_column=key, replace=replace)
        result = ga.Study.open(tmp_path / "pages.db").result()
        assert (result.trials, result.verdict, result.failed, result.notes) == (trials, "undecided", 0, [])
    whole = pages()
    record(whole, "day8" if then == "roll8" else then)
    assert counts_of(study) == counts_of(whole)


def test_a_short_file_that_has_grown_is_refused_and_replaced():
    study = ga.Study(["XPhos", "SPhos", "RuPhos"], goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    study.record_file(UPLOADS / "g1.csv")
    study.amend(1, 15.2)
    with pytest.raises(ga.InputError, match=r"no keys, days or blocks .*g1.csv. .change 1"):
        study.record_file(UPLOADS / "g2.csv")
    assert str(study.record_file(UPLOADS / "g2.csv", replace=True)) == "Took 9 new results in place of 6."
    assert counts_of(study)[0] == (3, round((15.2 + 55.1 + 58.8) / 3, 12))
    assert study.record_file(UPLOADS / "g2.csv", new=True).added == 9


def test_a_file_like_the_last_is_read_as_that_was():
    study = pages()
    record(study, "day7", key_column="date")
    receipt = study.record_file(UPLOADS / "day8.csv")
    assert study.result().trials == 24_070
    assert 'total_column="visitors", key_column="date"' in receipt.notes[0]
    assert study.record_file({"video": [1]}, new=True).notes == []


def test_a_replaced_row_cannot_come_back_beside_its_successor():
    study = pages()
    record(study, "day7", key_column="date")
    study.amend(41, None)
    assert record(study, "day8_late").replaced == 1047
    with pytest.raises(ga.InputError, match="was replaced"):
        study.amend(41, 1)
    record(study, "day9_rev7")
    with pytest.raises(ga.InputError, match="Undo change 4 first"):
        study.undo(3)
    study.undo(4)
    study.undo(3)
    assert (study.result().trials, study.result().failed) == (21_008 - 1047, 1047)


def file(rows, name="export.csv", header="visitor,date,variant,converted"):
    return Upload(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode())


def visits(days, clock=""):
    """Return 200 visitors a day, of whom few convert."""
    rows = ((at, 1 + at // 200) for at in range(200 * days))
    return [[f"v{at}", f"2026-03-0{day}{clock}", "ab"[at % 2], int(at % 97 < 2)] for at, day in rows]


def two_arms(**settings):
    return ga.Study(["a", "b"], goal=ga.Above(0.5), outcome=ga.Binary(), **settings)


def add(study, table, **how):
    return study.record_file(table, arm_column="variant", value_column="converted", **how)


def counting(study):
    rows = study.export().filter(status="recorded")
    return sorted([*row[:3], int(row[3])] for row in rows.select("visitor", "date", "arm", "value").rows())


def answered(study, table, words, **how):
    """Press the first button with these words, of a question that changed nothing."""
    before = study.result().trials
    with pytest.raises(ChoiceError, match="count twice") as question:
        add(study, table, **how)
    assert study.result().trials == before
    return add(study, table, **how, **next(way for text, way in question.value.choices.items() if words in text))


@pytest.mark.parametrize("is_said", [False, True])
@pytest.mark.parametrize(
    ("key", "change"),
    [
        (None, ["v10", "2026-03-01 08:30", "a", 1]),
        (None, ["v10", "2026-03-03 19:00", "a", 1]),
        (None, None),
        ("visitor", ["v10", "2026-03-01 08:30", "b", 0]),
        ("visitor", ["v10", "2026-03-01 08:30", "a", ""]),
        ("visitor", ["v10", "2026-03-03 19:00", "a", 1]),
        ("visitor", None),
    ],
)
def test_a_row_that_was_revised_moved_emptied_or_deleted_is_replaced(key, change, is_said):
    study, rows = two_arms(), visits(3, " 08:30")
    add(study, file(rows[:400]), key_column=key)
    rows[10:11] = [change] if change else []
    add(study, file(rows), replace=True) if is_said else answered(study, file(rows), "It replaces")
    assert counting(study) == sorted(row for row in rows if row[3] != "")


def test_totals_with_one_count_corrected_are_a_question():
    def totals(sales):
        return file([("a", 2010, 85), ("b", 1985, sales)], header="variant,visitors,conversions")

    for how, trials in (({"replace": True}, 3995), ({"new": True}, 7990)):
        study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Binary())
        study.record_file(totals(122), **COUNTS)
        with pytest.raises(ChoiceError, match=r"replace=True.*new=True"):
            study.record_file(totals(123))
        study.record_file(totals(123), **how)
        assert (study.result().trials, study.result().verdict == "undecided") == (trials, trials == 3995)


@pytest.mark.parametrize("key", [None, "visitor"])
def test_a_result_counts_while_a_file_that_holds_it_stands(key, tmp_path):
    study = two_arms(storage=tmp_path / "s.db")
    for days in (1, 2, 3):
        add(study, file(visits(days)), key_column=key)
    for change, trials in ((2, 600), (3, 200), (5, 600), (1, 600), (3, 0)):
        study.undo(change)
        assert study.result().trials == ga.Study.open(tmp_path / "s.db").result().trials == trials


def test_a_sheet_without_its_ids_is_a_question_and_an_export_is_no_sheet(tmp_path):
    study, sheet = two_arms(), tmp_path / "plate.csv"
    trials = study.ask_batch(4, out=sheet)
    sheet.write_text(sheet.read_text().replace(",,", ",1,"))
    study.tell_file(sheet)
    with pytest.raises(ChoiceError, match=r"count twice.*new=True"):
        study.record_file(file([(trial.arm, 1) for trial in trials], header="arm,result"))
    study.export(tmp_path / "all.csv")
    with pytest.raises(ga.InputError, match="export, and no sheet"):
        study.tell_file(tmp_path / "all.csv")


def test_a_sheet_takes_words_for_no_result_and_for_numbers():
    study = ga.Study(["a", "b"], goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    study.ask_batch(4)
    sheet = file([(1, 5), (2, "n.d."), (3, -999), (4, "OVER")], header="id,result")
    assert study.tell_file(sheet, missing=["n.d.", -999], values={"OVER": 100}).added == 2
    assert [trial.id for trial in study.pending()] == [2, 3]


def plate(*values, name="plate.csv"):
    return file([("ab"[at % 2], value) for at, value in enumerate(values)], name, "variant,converted")


def test_new_is_remembered_but_not_for_a_file_that_repeats_one():
    study = two_arms()
    add(study, plate(0, 1, 1, 0))
    answered(study, plate(1, 1, 1, 0), "new")
    assert "Taken with new=True" in add(study, plate(0, 0, 1, 0)).notes[0]
    for again in (plate(0, 1, 1, 0), plate(1, 1, 1, 0, 0)):
        with pytest.raises(ChoiceError):
            add(study, again)
    assert study.result().trials == 12


def test_replace_is_remembered_but_not_for_a_shorter_file():
    study = two_arms()
    add(study, plate(0, 1))
    add(study, plate(1, 1, 0), replace=True)
    assert str(add(study, plate(1, 1, 0, 0))) == "Took 4 new results in place of 3."
    assert answered(study, plate(0, 0), "new").added == 2


@pytest.mark.parametrize("name", ["first.csv", 1, "1"])
def test_an_earlier_file_is_replaced_by_its_name_or_number(name):
    study = two_arms()
    add(study, plate(1, 1, 1, 1, 0, name="first.csv"))
    add(study, plate(0, 0, name="second.csv"), new=True)
    with pytest.raises(ChoiceError, match=r'more rows of "first.csv".*replaces="1"'):
        add(study, plate(1, 1, 1, 1, 1), replace=True)
    with pytest.raises(ga.InputError, match="no file"):
        add(study, plate(1), replaces="third.csv")
    assert add(study, plate(1, 1, 1, 1, 1), replaces=name).replaced == 5
    with pytest.raises(ChoiceError, match="several files"):
        add(study, plate(1, 1, 1, 1, 1, 0, 0), replace=True)


@pytest.mark.parametrize("key", [None, "visitor"])
def test_one_export_replaces_the_files_of_single_days(key):
    study, rows = two_arms(), visits(4)
    for first in (0, 200, 400):
        add(study, file(rows[first : first + 200]), key_column=key)
    rows[10][3] = 1
    del rows[20]
    answered(study, file(rows), "It replaces")
    assert counting(study) == sorted(rows)


def test_an_update_leaves_the_rows_that_it_lacks():
    study, rows = two_arms(), visits(1)
    add(study, file(rows), key_column="visitor")
    rows[10][3] = 1
    answered(study, file(rows[8:12]), "It updates")
    assert counting(study) == sorted(rows)


def test_days_show_nothing_where_the_same_visitors_have_other_days():
    study, rows = two_arms(), visits(1)
    add(study, file(rows))
    answered(study, file([[visitor, "2026-03-02", *rest] for visitor, _, *rest in rows]), "one result")
    assert study.result().trials == 200


def test_totals_as_of_a_day_are_never_added_up_once_one_has_replaced_another():
    def totals(day):
        return file([(f"2026-03-0{day}", "a", 100 * day, day)], header="date,variant,visitors,conversions")

    study = two_arms()
    study.record_file(totals(1), **COUNTS)
    with pytest.raises(ChoiceError, match='replaces="1"'):
        study.record_file(totals(2), replace=True)
    study.record_file(totals(2), replaces=1)
    with pytest.raises(ChoiceError, match='replaces="2"'):
        study.record_file(totals(3))
    assert study.result().trials == 200


def test_a_filter_that_carries_over_says_what_it_leaves_out():
    study = two_arms()
    add(study, file(visits(1)), where="date=2026-03-01", key_column="visitor")
    assert "leaves out 400 rows of this one" in study.record_file(file(visits(3))).notes[0]


def test_the_uploads_of_format_2_can_be_replaced(tmp_path):
    study = ga.Study.open(shutil.copy(UPLOADS.parent / "format_2" / "uploads.db", tmp_path))
    rows = [(day, arm, 3, 10) for day in (1, 2, 3, 4) for arm in "abcd"]
    study.record_file(file(rows, header="day,arm,sales,visits"), replace=True)
    assert study.export().filter(status="recorded")["count"].sum() == 160


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 24))])
@pytest.mark.slow
def test_random_series_of_exports_count_each_row_once(seed, tmp_path):
    """After any file, with the user's word or without, the study has the site's rows as they were last exported."""
    rng, key, window = np.random.default_rng(seed), [None, "visitor"][seed % 2], [9, 3][seed // 2 % 2]
    study, site, wanted, before = two_arms(storage=tmp_path / "s.db"), [], [], []
    for day in range(1, 8):
        site += [
            [f"v{day}-{at}", f"2026-03-0{day}", "ab"[rng.integers(2)], int(rng.random() < 0.1)]
            for at in range(rng.integers(4, 9))
        ]
        start = f"2026-03-0{max(1, day - window + 1)}"
        for change in rng.choice(["none", "value", "arm", "day", "delete"], 2, p=[0.6, 0.1, 0.1, 0.1, 0.1]):
            at = rng.choice([at for at, row in enumerate(site) if row[1] >= start])
            visitor, date, arm, value = site[at]
            arm, date = "ab"[arm == "a"] if change == "arm" else arm, f"2026-03-0{day}" if change == "day" else date
            site[at : at + 1] = [[visitor, date, arm, value ^ int(change == "value")]] * int(change != "delete")
        rows = [row for row in site if row[1] >= start]
        table, changes = file([rows[at] for at in rng.permutation(len(rows))]), len(study.changes())
        try:
            receipt = add(study, table, key_column=key, replace=bool(rng.random() < 0.3))
        except ChoiceError:
            assert counting(study) == wanted
            receipt = add(study, table, key_column=key, replace=True)
        before, wanted = wanted, sorted([*(row for row in wanted if row[1] < start), *rows])
        assert counting(study) == wanted
        assert receipt.added - receipt.replaced == len(wanted) - len(before)
        if day > 1 and rng.random() < 0.3:
            study.undo(changes + 1)
            assert counting(study) == before
            add(study, table, key_column=key, replace=True)
    assert counting(ga.Study.open(tmp_path / "s.db")) == wanted
