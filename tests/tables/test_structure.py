"""Rows and columns that are no results, and clean tables that look like them."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.tables import Upload
from tests.support.tables import by_arm, read, read_several, refusal, upload

RATES = {"arm_column": "arm", "successes_column": "k", "total_column": "n"}
LONG = {"arm_column": "arm", "value_column": "y"}
ROWS = {"wide": True, "arm_column": "arm"}
WIDE = {"wide": True}


def lines(text):
    return text.replace(" | ", "\n") + "\n"


def trials(text, **columns):
    return {arm: len(results) for arm, results in by_arm(read(lines(text), **columns)).items()}


def daily(*series, header="day,arm,k,n", when=str):
    days = range(len(series[0]))
    rows = [f"{when(day + 1)},{arm},{k},{n}" for day in days for arm, each in zip("ab", series) for k, n in [each[day]]]  # noqa: B905
    return " | ".join([header, *rows])


RUNNING = [(5, 100), (12, 210), (15, 290), (22, 405)], [(7, 95), (13, 200), (21, 310), (30, 400)]
GROWING = [(9, 100), (6, 130), (12, 170), (10, 220)], [(7, 95), (11, 135), (8, 160), (15, 230)]


@pytest.mark.parametrize(
    ("text", "columns", "right"),
    [
        ("arm,k,n | All,9,90 | a,4,40 | b,5,50", RATES, {"a": 40, "b": 50}),
        ("arm;k;n | Gesamt;90;2.100 | a;40;1.200 | b;50;900", RATES, {"a": 1200, "b": 900}),
        ('arm,k,n | Total,90,"2,100" | a,40,"1,200" | b,50,900', RATES, {"a": 1200, "b": 900}),
        ("arm,os,k,n | a,all,3,30 | b,all,7,50 | a,x,1,10 | b,x,3,20 | a,z,2,20 | b,z,4,30", RATES, {"a": 30, "b": 50}),
        (
            "day,arm,k,n | 1,a,1,9 | 1,b,2,8 | 1,Total,3,17 | 2,a,2,7 | 2,b,1,6 | 2,Total,3,13",
            RATES,
            {"a": 16, "b": 14},
        ),
        ("arm,k,n | a,1,9 | a,2,8 | a Total,3,17 | b,2,7 | b Total,2,7 | Grand Total,5,24", RATES, {"a": 17, "b": 7}),
        ("arm,rep,y | a,1,2.5 | a,2,3.5 | a,Mean,3.0 | a,SD,0.71 | b,1,4 | b,2,5 | b,Mean,4.5", LONG, {"a": 2, "b": 2}),
        ("who,a,b | Average,12,22 | p,11,20 | q,12,23 | r,14,24", WIDE, {"a": 3, "b": 3}),
        ("arm,k,n | Total Care,9,95 | Total,14,145 | b,5,50", RATES, {"Total Care": 95, "b": 50}),
    ],
)
def test_a_row_whose_label_and_numbers_show_a_summary_is_passed_over(text, columns, right):
    assert trials(text, **columns) == right


@pytest.mark.parametrize(
    ("text", "columns", "right"),
    [
        ("arm,k,n | Total Care,9,95 | Colgate Total,4,40 | Mean Green,5,50", RATES, 185),
        ("arm,y | Total,5 | Shell,7 | Total,6 | Shell,4", LONG, 4),
        ("arm,y | mean,1 | knn,1 | mean,1 | knn,0 | knn,1", LONG, 5),
        ("arm,k,n | a,1,10 | b,2,10 | c,3,20", RATES, 40),
        ("arm,plate,k,n | a,left,3,50 | a,right,4,50 | b,left,9,60 | b,right,8,60", RATES, 220),
        ("arm,site,k,n | a,north,3,50 | a,south,4,50 | b,north,9,50 | b,south,8,50", RATES, 200),
        (daily(*GROWING), RATES, 1240),
        (daily([(1, 50), (2, 50), (3, 50)], [(2, 50), (4, 50), (6, 50)]), RATES, 300),
        (daily([(5, 1000), (6, 1020)], [(5, 990), (7, 1010)]), RATES, 4020),
        ("arm,id,rep,y | a,1,one,3 | a,1,two,4 | a,2,one,5 | a,2,two,6", LONG, 4),
        ("arm,id,tray,y | a,1,T1,3 | a,1,T2,4 | a,2,T1,5 | a,2,T2,6", LONG, 4),
        ("arm,site,rep,y | a,north,1,3 | a,south,1,4 | a,north,2,5 | a,south,2,6", LONG, 4),
        ("arm,state,y | a,complete,1 | a,failed,0 | b,complete,1", LONG, 3),
        ("date,arm,y | 2025-01-01,a,1 | ,b,2 | 2025-01-02,a,3 | ,b,4", LONG, 4),
        ("arm,y,note | a,1,new lot | b,2, | a,3,cloudy | b,4,", LONG, 4),
        ("arm,y | a,1 | b, | arm,y | a,3 | b,4", LONG, 3),
        ("arm,count 1,count 2,count 3 | a,1,2,3 | b,2,2,4 | c,3,1,2", ROWS, 9),
        ("N,P,K,control | 1.5,2.5,3.1,100 | 1.7,2.2,3.9,100 | 1.1,2.8,3.3,100", WIDE, 12),
        ("a,b,operator | 1,2,Kim | 3,4,Kim", WIDE, 4),
    ],
)
def test_a_clean_table_that_looks_suspect_is_read_whole(text, columns, right):
    assert sum(trials(text, **columns).values()) == right


SKIP, KEEP = {"summary_rows": "skip"}, {"summary_rows": "keep"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "columns", "cause", "one", "other"),
    [
        ("arm,k,n | Site,9,90 | a,2,20 | b,3,30 | c,4,40", RATES, "row 2", (SKIP, 90), (KEEP, 180)),
        ("arm,k,n | Total,8,80 | a,4,40 | b,5,50", RATES, '"Total"', (SKIP, 90), (KEEP, 170)),
        ("arm,k,n | zero,10,50 | mean,13,50 | knn,15,50", RATES, '"mean"', (SKIP, 100), (KEEP, 150)),
        ("arm,k,n | All pages,9,90 | a,4,40 | b,5,50", RATES, '"All pages"', (SKIP, 90), (KEEP, 180)),
        ("who,a,b | p,1,5 | q,2,6 | r,90,7 | Mean,1.5,6", WIDE, '"Mean"', (SKIP, 6), (KEEP, 8)),
        (
            "arm,step,k,n | a,cart,9,50 | b,cart,8,60 | a,paid,3,50 | b,paid,4,60",
            RATES,
            "--where step=cart",
            ({"where": {"step": "paid"}}, 110),
            ({"ignore": "step"}, 220),
        ),
        (
            "arm,metric,y | a,f1,0.5 | a,loss,2 | b,f1,0.6 | b,loss,3",
            LONG,
            '"metric"',
            ({"where": "metric=F1"}, 2),
            ({"ignore": "metric"}, 4),
        ),
        (
            "arm,sampleId,check,y" + "".join(f" | a,{at},loose,1 | a,{at},exact,{at % 2}" for at in range(5)),
            LONG,
            'every "sampleId"',
            ({"where": ["check=exact"]}, 5),
            ({"ignore": "check"}, 10),
        ),
        (
            "arm,State,y | a,crashed,1" + "".join(f" | {arm},finished,3.{at}" for arm in "ab" for at in range(4)),
            LONG,
            "State=finished",
            ({"where": "State!=crashed"}, 8),
            ({"ignore": "State"}, 9),
        ),
        (
            "Yield | arm,y | a,1 | b,2 |  | Purity | arm,y | a,3 | b,4 | b,5",
            LONG,
            '"Purity"',
            ({"where": "table=Purity"}, 3),
            ({"ignore": "table"}, 5),
        ),
        (
            "arm,dose,y | text,mg,NA | a,1,2 | a,2,3",
            LONG,
            "units",
            ({"where": "arm!=text"}, 2),
            ({"ignore": "dose"}, 2),
        ),
        (daily(*RUNNING), RATES, "--no-cumulative", ({"cumulative": True}, 805), ({"cumulative": False}, 2010)),
        (
            daily(*(each[::-1] for each in RUNNING), when=lambda day: f"{9 - day} April"),
            RATES,
            "running totals",
            ({"cumulative": True}, 805),
            ({"cumulative": False}, 2010),
        ),
        (
            daily(*RUNNING),
            {"arm_column": "arm", "counts": "k=1,n=2"},
            "running totals",
            ({"cumulative": True}, 857),
            ({"cumulative": False}, 2135),
        ),
        ("arm,temp,r1,r2 | a,30,31,33 | b,37,35,36", ROWS, '"temp"', ({"ignore": "temp"}, 4), ({"ignore": ""}, 6)),
        (
            "arm,x,y,z,grade | a,1.25,3.5,2.75,2.50 | b,5.5,7.25,9.75,7.50 | c,2.5,8.5,4.0,5.00",
            ROWS,
            '"grade"',
            ({"ignore": "grade"}, 9),
            ({"ignore": [""]}, 12),
        ),
        (
            "id,year,a,b | 7,2021,1,2 | 9,2022,3,4",
            {**WIDE, "ignore": "id"},
            "--ignore id, ",
            ({"ignore": "id,year"}, 4),
            ({"ignore": "id,"}, 6),
        ),
        ("wild,mutant | 1,TNTC | 2,TNTC", WIDE, '"mutant"', ({"missing": "TNTC"}, 2), ({"values": "TNTC=300"}, 4)),
        ("arm,y | a,1 | ,2 | b,3", LONG, "--fill-down", ({"fill_down": True}, 3), ({"where": "arm!="}, 2)),
    ],
)
def test_two_readings_are_refused_and_a_flag_gives_each(text, columns, cause, one, other):
    assert cause in refusal(lines(text), **columns)
    for flags, right in (one, other):
        assert sum(trials(text, **columns | flags).values()) == right


def test_where_takes_any_of_a_columns_values_and_all_of_the_columns():
    text = "arm,dose,y | a,1.0,1 | a,2.0,2 | b,2.0,3 | b,3.0,4 | c,1.0,5"
    assert by_arm(read(lines(text), **LONG, where=["dose=1", "dose=3", "arm!=c"])) == {"a": [1], "b": [4]}
    assert by_arm(read(lines(text), **LONG, where={"dose": [1, 3], "arm": "a"})) == {"a": [1]}
    assert 'Did you mean "2.0"' in refusal(lines(text), **LONG, where="dose=2.01")
    assert "COL=VALUE" in refusal(lines(text), **LONG, where="dose")


def test_where_may_ask_for_the_totals_alone():
    text = "arm,os,k,n | a,all,3,30 | b,all,7,50 | a,x,1,10 | b,x,3,20 | a,z,2,20 | b,z,4,30"
    assert trials(text, **RATES, where="os=all") == {"a": 30, "b": 50}


def test_counts_that_fall_are_no_running_totals():
    assert "a count falls" in refusal(lines(daily(*GROWING)), **RATES, cumulative=True)


def test_an_exports_withdrawn_rows_are_not_missing_and_its_columns_raise_no_doubt():
    text = "id,arm,status,value,count,amended_from,metric | 1,a,told,3,1,,f1 | 2,a,undone,,1,,x | 3,a,replaced,,1,,x"
    found = read(lines(f"{text} | 4,a,recorded,5,2,,loss"))
    assert (by_arm(found), found.missing) == ({"a": [3, 5, 5]}, 0)


def test_a_verdict_says_what_was_read(tmp_path):
    text = lines("arm,lot,y | a,1,1 | a,1, | a,2,1 | b,1,0")
    with pytest.warns(ga.GoodarmWarning, match="missing"):
        result = ga.analyze(upload(text), **LONG, where="lot=1", goal=ga.Above(0.5), outcome=ga.Binary())
    line = (
        'Read 3 rows of "t": arms from "arm", results from "y". '
        'Left out 1 row by your choice; 1 missing value; the column "lot".'
    )
    assert result.read == result.to_dict()["read"] == line
    assert line in " ".join(str(result).split())
    result.report(tmp_path / "report.html")
    assert "1 row by your choice" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary()).result().read is None


def files(**texts):
    return [Upload(f"{name}.csv", lines(text).encode()) for name, text in texts.items()]


def test_files_without_a_column_of_arms_are_an_arm_each():
    found = read_several(files(old="id,y | 1,0 | 2,1", new="id,y | 1,0 | 2,1"))
    assert by_arm(found) == {"old": [0, 1], "new": [0, 1]}


def test_files_with_a_column_of_arms_are_joined():
    both = files(one="model,y | a,1 | b,2", two="y,model | 3,b | 4,c")
    assert by_arm(read_several(both, arm_column="model")) == {"a": [1], "b": [2, 3], "c": [4]}
    assert by_arm(read_several(both, arm_column="")) == {"one": [1, 2], "two": [3, 4]}
    with pytest.raises(ga.InputError, match="may name the arms"):
        read_several(both)


def test_the_same_results_never_count_twice(tmp_path):
    (path := tmp_path / "t.csv").write_text(lines("arm,y | a,1 | b,2"))
    assert by_arm(read_several([path, tmp_path / ".." / tmp_path.name / "t.csv"])) == {"a": [1], "b": [2]}
    week = daily(*GROWING).split(" | ")
    for later in (week, week[:1] + week[3:]):
        with pytest.raises(ga.InputError, match="count twice"):
            read_several(files(one=" | ".join(week[:7]), two=" | ".join(later)), **RATES)
    apart = files(one=" | ".join(week[:5]), two=" | ".join(week[:1] + week[5:]))
    assert read_several(apart, **RATES).times.sum() == 1240


def test_totals_that_recur_by_chance_in_a_long_table_raise_no_doubt():
    rng = np.random.default_rng(0)
    totals = rng.poisson(20, 25_000) + 1
    rows = [f"{'ab'[at % 2]},{('ios', 'web')[at // 2 % 2]},1,{total}" for at, total in enumerate(totals)]
    assert read("\n".join(["arm,os,k,n", *rows]), **RATES).times.sum() == totals.sum()


def test_random_clean_tables_are_read_whole():
    rng = np.random.default_rng(0)
    for _ in range(12):
        totals = rng.poisson(300, (2, rng.integers(2, 9)))
        series = [list(zip(rng.binomial(n, 0.1), n, strict=True)) for n in totals]
        assert sum(trials(daily(*series), **RATES).values()) == totals.sum()
        cells = rng.integers(1, 6, (rng.integers(2, 8), 4))
        text = " | ".join(["p,q,r,s", *(",".join(map(str, row)) for row in cells)])
        assert sum(trials(text, **WIDE).values()) == cells.size
