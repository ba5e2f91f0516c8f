"""A row counts once, however its day or key is written and whatever was said of the last file."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from goodarm.tables import Upload
from tests.support.tables import read_several

COUNTS = {"arm_column": "page", "successes_column": "achats", "total_column": "vues"}
LONG = {"arm_column": "page", "value_column": "y"}


def file(header, rows, name="export.csv"):
    return Upload(name, "\n".join([header, *rows]).encode())


def counts(header, *days, first=0, name="export.csv"):
    """Return 200 views of each page for each day, and sales that differ from day to day."""
    rows = [f"{day};{page};{30 - at};200" for at, day in enumerate(days, first) for page in "xy"]
    return file(f"{header};page;achats;vues", rows, name)


def study_of(table, outcome=None, **how):
    study = ga.Study(["x", "y"], goal=ga.Above(0.9), outcome=outcome or ga.Binary(), blocks="block_column" in how)
    study.record_file(table, **how)
    return study


def asks(study, table, **how):
    with pytest.raises(ChoiceError, match="count twice"):
        study.record_file(table, **how)


@pytest.mark.parametrize(
    ("header", "first", "then", "key"),
    [
        ("du;au", ["13/05/2025;19/05/2025"], ["14/05/2025;20/05/2025"], None),
        ("du;au", ["13/05/2025;19/05/2025"], ["14/05/2025;20/05/2025"], "du"),
        ("du;au", ["2025-05-01;2025-05-07", "2025-05-08;2025-05-14"], ["2025-05-12;2025-05-18"], None),
        ("période", ["13.05.2025 au 19.05.2025"], ["16.05.2025 au 22.05.2025"], None),
        ("week", ["1-7 mai"], ["1-14 mai"], None),
        ("day", ["3 mai"], ["3 May"], None),
        ("day", ["30 avril", "1 mai"], ["30 avr", "1 mai"], None),
        ("day", ["lundi"], ["lun"], None),
        ("day", ["45780"], ["20250503"], None),
        ("heure", ["2025-05-03 23:00 UTC"], ["2025-05-04 04:30:00+0530"], None),
        ("heure", ["2025-05-03T19:00-07:00"], ["2025-05-04 02:00"], None),
    ],
)
def test_days_that_may_be_the_same_are_a_question(header, first, then, key):
    study = study_of(counts(header, *first), key_column=key, **COUNTS)
    asks(study, counts(header, *then, first=5))
    study.record_file(counts(header, *then, first=5), replace=True)
    assert study.result().trials == 400 * len(first)


@pytest.mark.parametrize(
    ("header", "first", "then", "days"),
    [
        ("du;au", ["13/05/2025;19/05/2025"], ["20/05/2025;26/05/2025"], 2),
        ("période", ["13.05.2025 au 19.05.2025"], ["20.05.2025 au 26.05.2025"], 2),
        ("week", ["2025-S09"], ["2025-S10"], 2),
        ("day", ["20250430"], ["20250501"], 2),
        ("day", ["03 octobre 2025"], ["3 oct 2025", "4 oct 2025"], 2),
        ("heure", ["2025-05-03T23:00+09:00"], ["2025-05-03T23:00+09:00", "2025-05-04T01:00+09:00"], 2),
        ("jour;tiré", ["2025-05-01;2025-05-03", "2025-05-02;2025-05-03"], ["2025-05-04;2025-05-06"], 3),
    ],
)
def test_days_that_show_what_is_new_need_no_word(header, first, then, days):
    study = study_of(counts(header, *first), **COUNTS)
    study.record_file(counts(header, *then))
    assert study.result().trials == 400 * days


def test_a_rolling_export_keeps_the_days_of_a_month_that_it_has_left():
    study = study_of(counts("day", "30 avril", "1 mai"), **COUNTS)
    study.record_file(counts("day", "1 mai", "2 mai", first=1))
    assert study.result().trials == 1200


def test_blocks_are_new_by_their_names_unless_those_are_days_written_otherwise():
    def plots(name):
        return file("lieu;page;y", [f"{name};x;1", f"{name};y;0"])

    assert study_of(plots("nord"), block_column="lieu", **LONG).record_file(plots("est")).added == 2
    asks(study_of(plots("2 juillet"), block_column="lieu", **LONG), plots("2 juil"))


def test_new_is_remembered_for_spans_that_meet_but_not_for_those_that_overlap():
    study = study_of(counts("du;au", "2025-05-01;2025-05-08"), **COUNTS)
    study.record_file(counts("du;au", "2025-05-08;2025-05-15"), new=True)
    assert study.record_file(counts("du;au", "2025-05-15;2025-05-22")).added == 400
    asks(study, counts("du;au", "2025-05-19;2025-05-26"))


@pytest.mark.parametrize("then", [["998", "1 001"], ["998", "1'001.00"], ["c998", "c1001"], ["9.98E+02", "1.001E+03"]])
def test_keys_that_are_written_otherwise_are_a_question(then):
    def clients(ids):
        return file("client;page;y", [f"{each};x;1" for each in ids])

    asks(study_of(clients(["998", "1001"]), key_column="client", **LONG), clients(then))


def weights(seed, size, *, typo=False):
    values = np.random.default_rng(seed).normal(30, 4, size).round(1)
    values[2] += typo
    return file("page,y", [f"{'xy'[at % 2]},{value:.1f}" for at, value in enumerate(values)])


@pytest.mark.parametrize("size", [6, 30, 600])
def test_what_was_said_holds_only_for_a_file_of_the_same_kind(size):
    study = study_of(weights(1, size), ga.Normal(), **LONG)
    study.record_file(weights(2, size), new=True)
    assert study.record_file(weights(3, size)).added == size
    asks(study, weights(3, size, typo=True))
    study = study_of(weights(3, size), ga.Normal(), **LONG)
    study.record_file(weights(3, size, typo=True), replace=True)
    assert study.record_file(weights(3, size + 2)).replaced == size
    asks(study, weights(4, size + 2))


DAYS = [f"2025-05-1{day}" for day in range(10)]


@pytest.mark.parametrize("first", [5, 7])
def test_files_that_share_a_day_are_refused_even_if_its_counts_were_revised(first):
    files = [counts("jour", *DAYS[:6], name="a"), counts("jour", *DAYS[5:], first=first, name="b")]
    with pytest.raises(ChoiceError, match=r"2025-05-15.*count twice"):
        read_several(files, **COUNTS)
    assert read_several(files, ignore="jour", **COUNTS).times.sum() == 4400


def test_a_row_of_counts_is_refused_the_second_time():
    rows = [f"{day};{page};{30 - at};200" for at, day in enumerate(DAYS) for page in "xy"]
    table = file("jour;page;achats;vues", [*rows, rows[4]])
    for read in (read_several, study_of):
        with pytest.raises(ChoiceError, match="row 6 and row 22 have the same arm, time and counts"):
            read(table, **COUNTS)


@pytest.mark.parametrize(("header", "sign"), [("du;au", ";"), ("week", " au ")])
def test_files_of_spans_that_overlap_are_refused(header, sign):
    files = [counts(header, f"{DAYS[at]}{sign}{DAYS[at + 6]}", first=at, name=f"f{at}") for at in (0, 2)]
    with pytest.raises(ChoiceError, match="overlap"):
        read_several(files, **COUNTS)


def test_replicates_of_a_day_may_agree_by_chance():
    rows = [f"{day};x;{sales};50" for day in DAYS[:4] for sales in (41, 41 if day == DAYS[0] else 44)]
    assert read_several(file("jour;page;achats;vues", rows), **COUNTS).times.sum() == 400
