"""Tables that would pass for another kind. Each is refused, and the choice that it offers reads it rightly."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from tests.support.tables import by_arm, read, refusal, upload

LONG = {"arm_column": "bras", "value_column": "y"}
RATES = {"arm_column": "bras", "successes_column": "k", "total_column": "n"}


def table(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def choices(text, **columns):
    with pytest.raises(ChoiceError) as caught:
        read(text, **columns)
    return list(caught.value.choices.values())


def sizes(text, **columns):
    return {arm: len(results) for arm, results in by_arm(read(text, **columns)).items()}


def votes(levels, cities):
    rng = np.random.default_rng(0)
    return [(city, arm, level, rng.poisson(90)) for city in cities for arm in "pq" for level in levels]


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (votes([1, 0], ["Lyon"]), "ville,bras,y,effectif"),
        (votes(["yes", "no"], ["Lyon", "Metz", "Nice"]), "ville,bras,y,effectif"),
        (sorted(votes([0.5, 1, 1.5], [7, 8, 9]), key=lambda row: row[2]), "ville,bras,y,effectif"),
        ([row for row in votes(range(30), "ab") if row[2] % 3 != "pq".index(row[1])], "ville,bras,y,effectif"),
        ([row[1:] for row in votes(range(5), "abc")], "bras,y,effectif"),
        ([(at, *row, row[3] / 7) for at, row in enumerate(votes(range(5), "abc"))], "no,ville,bras,y,effectif,part"),
    ],
    ids=["two by two", "words", "sorted by result", "sparse", "no labels", "more columns"],
)
def test_frequencies_are_known_by_their_shape(rows, header):
    text, frame = table(header, rows), pl.DataFrame(rows, header.split(","), orient="row")
    counted, single = choices(text, **LONG)
    assert sizes(text, **LONG | counted) == dict(frame.group_by("bras").agg(pl.sum("effectif")).rows())
    assert len(read(text, **LONG | single, summary_rows="keep").values) == len(rows)


def test_ratings_beside_an_age_are_no_frequencies():
    rng = np.random.default_rng(0)
    rows = [(at, "pq"[at % 2], rng.integers(1, 6), rng.integers(18, 70)) for at in range(40)]
    assert sizes(table("no,bras,y,count", rows), **LONG) == {"p": 20, "q": 20}


def test_frequencies_take_words_and_running_totals_and_no_gaps():
    listed = {**LONG, "total_column": "n"}
    rows = [(day, "p", y, day * n) for day in (1, 2, 3) for y, n in (("bon", 3), ("nul", 1))]
    found = read(table("jour,bras,y,n", rows), **listed, values="bon=2,nul=0", cumulative=True)
    assert by_arm(found) == {"p": [2] * 9 + [0] * 3}
    assert "--where 'y!='" in refusal("bras,y,n\np,1,5\np,,9\n", **listed)
    assert 'has no "n"' in refusal("bras,y,n\np,1,5\np,0,\n", **listed)


def test_a_study_keeps_a_list_of_frequencies_together():
    study = ga.Study(["p", "q"], goal=ga.Beats("p"), outcome=ga.Binary())
    rows = [(f"2026-05-0{day}", arm, y, 30 + day + 9 * y) for day in (1, 2) for arm in "pq" for y in (0, 1)]
    study.record_file(upload(table("jour,bras,y,n", rows[:4])), **LONG, total_column="n")
    study.record_file(upload(table("jour,bras,y,n", rows)))
    assert study.result().trials == 2 * (71 + 73)
    study.amend(1, None)
    assert study.result().trials == 71 + 2 * 73


@pytest.mark.parametrize("separator", ",\t| ")
def test_a_point_may_mark_thousands_beside_whole_numbers(separator):
    text = table("bras,y", [("p", "2.050"), ("p", 975), ("q", "11.300")], separator)
    readings = [read(text, **LONG | way).values.tolist() for way in choices(text, **LONG)]
    assert readings == [[2.05, 975, 11.3], [2050, 975, 11300]]
    assert read(text.replace("11.300", "11.3"), **LONG).values.tolist() == readings[0]
    assert read(text.replace("975", "0"), **LONG).values.tolist() == [2.05, 0, 11.3]


def test_a_point_may_mark_thousands_in_counts():
    text = "bras,k,n\np,2.000,9.000\n"
    assert sizes(text, **RATES | choices(text, **RATES)[1]) == {"p": 9000}


@pytest.mark.parametrize(
    "text",
    [
        'bras;y;avis\np;1,5;"\nq;2,5;"\np;3;bon\n',
        'bras,y\np,1\n",2\n",3\nq,4\n',
        'bras,y,avis\np,1,"fêlé\nq,2\n\nq,NA,\np,4,tube 3"\nq,5,\n',
        'avis,bras,y\n"fêlé,p,yes\nbon,q,no\n3",p,no\nbon,q,yes\n,p,no\n',
    ],
)
def test_stray_quotation_marks_swallow_no_rows(text):
    assert "takes in the rows below" in refusal(text, **LONG)


def test_a_remark_may_have_lines_and_commas():
    text = 'bras,y,avis\np,1,"Bon.\nSec, net, clair\nFin, enfin, presque"\nq,2,"a\nb"\n'
    assert by_arm(read(text, **LONG)) == {"p": [1], "q": [2]}


@pytest.mark.parametrize("header", ["rat_id,bras,y", "bras,rat_id,y", "bras,y,rat_id"])
@pytest.mark.parametrize("afresh", [False, True])
def test_a_unit_that_is_named_on_its_first_row_only_is_found(header, afresh):
    rng = np.random.default_rng(0)
    rows = [
        {"rat_id": "" if at else rat % 4 if afresh else rat, "bras": "pq"[rat // 4], "y": round(rng.normal(9), 2)}
        for rat in range(8)
        for at in range(2 + rat % 3)
    ]
    text = table(header, [[row[name] for name in header.split(",")] for row in rows])
    assert sizes(text, **LONG | choices(text, **LONG)[0]) == {"p": 4, "q": 4}


def test_tanks_that_each_arm_numbers_afresh_are_units():
    rng = np.random.default_rng(0)
    rows = [(f"bac {at % 4}", "pq"[at // 4], mean) for at, mean in enumerate(rng.normal(20, 1, 8)) for _ in range(15)]
    text = table("bac,bras,y", [(tank, arm, round(rng.normal(mean), 2)) for tank, arm, mean in rows])
    assert sizes(text, **LONG | choices(text, **LONG)[0]) == {"p": 4, "q": 4}


def test_regions_need_a_flag_only_if_the_arms_compare_differently_in_each():
    rng = np.random.default_rng(0)
    arms, regions, noise = rng.integers(0, 2, 2000), rng.integers(0, 3, 2000), rng.normal(size=2000)
    even, uneven = (
        table("pays,bras,y", zip(np.array(["Inde", "Mali", "Chili"])[regions], arms, y.round(2), strict=True))
        for y in (noise + (arms + regions) / 2, noise + arms * regions / 2)
    )
    assert len(read(even, **LONG).values) == 2000
    assert len(read(uneven, **LONG | choices(uneven, **LONG)[-1]).values) == 2000


@pytest.mark.parametrize("days", [3, 9])
@pytest.mark.parametrize("order", [1, -1])
def test_running_totals_may_run_either_way_under_dates_in_words(days, order):
    rows = [(f"le {day} juin", arm, 31 * day + 2, 400 * day + day**2) for day in range(1, days + 1) for arm in "pq"]
    text = table("arrêté,bras,k,n", rows[::order])
    assert sizes(text, **RATES | choices(text, **RATES)[0]) == dict.fromkeys("pq", rows[-1][-1])
