"""The routes that show how a file was read, without a browser."""

import html
import io
import json
import re

import openpyxl
import pytest

import goodarm as ga
from goodarm.tables import Upload
from tests.web.previewing import YIELDS, Uploads

pytestmark = pytest.mark.slow

RATES = {"near_best": 0.01, "binary": True}


@pytest.fixture
def uploads(tmp_path):
    with ga.Study(["a", "b"], goal=ga.Above(90), outcome=ga.Bounded(0, 100), storage=tmp_path / "s.db") as study:
        yield Uploads(study)


def fates(view):
    return {row["number"]: row["fate"] for row in view["table"]["rows"]}


def jobs(view):
    return {column["name"]: column["job"] for column in view["table"]["columns"]}


def values(study):
    return study.export().filter(status="recorded")["value"].to_list()


def test_each_row_and_column_is_marked_with_what_became_of_it(read):
    table = b"Screen 4\nligand,site,yield,who\nx,n,10,K\nx,n,NA,K\ny,s,30,K\n\ny,n,528,K\nx,n,20,K\nTotal,,588,\n"
    view = read(table, arm_column=["ligand"], where=["site=n"], clip=True)
    assert jobs(view) == {"ligand": "arm", "site": None, "yield": "result", "who": None}
    assert fates(view) == {1: "passed", 3: "used", 4: "empty", 5: "filtered", 7: "used", 8: "used", 9: "filtered"}
    assert {row["number"]: row["read"] for row in view["table"]["rows"] if row["read"]} == {7: {"2": "100"}}
    assert "2 rows by your choice; 1 missing value" in view["account"]


def test_marks_show_running_totals_filled_names_and_the_gaps_of_a_wide_row(read):
    counts = {"successes_column": "k", "total_column": "n", "cumulative": True, "fill_down": True}
    view = read(b"day;arm;k;n\n1;a;2;100\n2;;5;1.200\n1;b;3;100\n", RATES, **counts)
    assert fates(view) == {2: "earlier", 3: "used", 4: "used"}
    assert view["table"]["rows"][1]["read"] == {"1": "a", "3": "1200"}
    view = read(b"x,y\n1,NA\n3,4\n", wide=True)
    assert [row["read"] for row in view["table"]["rows"]] == [{"1": "no result"}, {}]


def test_a_long_table_is_paged_and_its_few_odd_rows_can_be_found(read):
    rows = [f"a,{'' if at == 640 else 'oops' if at == 777 else at % 90}" for at in range(2, 1002)]
    table = "\n".join(["arm,value", *rows]).encode()
    refused = read(table)["table"]
    assert (refused["trouble"], refused["start"], len(refused["rows"])) == (777, 700, 100)
    view = read(table, window={"show": "empty"}, missing=["oops"])
    assert fates(view) == {640: "empty", 777: "empty"}
    assert view["table"]["fates"] == {"used": 998, "empty": 2}


GROWING = "day,arm,k,n\n" + "".join(f"{day},{arm},{day * 10},{day * 100}\n" for day in range(1, 9) for arm in "ab")
COUNTED = {"successes_column": "k", "total_column": "n"}
METRICS = "arm,metric,value\n" + "a,speed,1\na,size,2\n" * 3
REPEATED = "arm,question,value\n" + "".join(f"a,q{at % 6},{at % 6 * 9 + at // 6}\n" for at in range(30))


@pytest.mark.parametrize(
    ("table", "question", "how", "cause", "accounts"),
    [
        ("arm,x,y\na,1,2\na,3,5\n", YIELDS, {}, "which column holds the results", 5),
        ("arm,value\nKB 20,1\nKB20,2\n", YIELDS, {}, "differ only in", 2),
        ("arm;value\na;1,234\n", {"above": 1, "sigma": 1}, {}, "which is 1234 or 1.234.", 2),
        ("arm,value\na,52%\n", {"above": 1, "sigma": 1}, {}, "which is 52 or 0.52.", 2),
        ("arm,value\na,528\na,3\n", YIELDS, {}, "outside the range", 2),
        ("arm,value\na,3\na,PENDING\na,4\n", YIELDS, {}, "not a finite number", 2),
        ("arm,value\na,3\na,OVER\na,4\n", YIELDS, {}, "would bias the mean", 1),
        ("arm,value\na,3\n,4\n", YIELDS, {}, "has no name", 2),
        ("arm,r1,r2,year\na,1,2,20\nb,4,3,21\n", YIELDS, {"wide": True, "arm_column": ["arm"]}, "may number", 2),
        ("arm,value\na,1\nb,2\nTotal,9\nc,1\n", YIELDS, {}, "may be the sum", 2),
        (METRICS, YIELDS, {}, "hardly overlap", 5),
        (REPEATED, YIELDS, {}, "not new items", 3),
        (GROWING, RATES, COUNTED, "as running totals do", 2),
    ],
)
def test_a_refusal_shows_the_table_and_offers_readings_without_flags(read, table, question, how, cause, accounts):
    view = read(table.encode(), question, **how)
    assert cause in view["refusal"]
    assert len(view["table"]["rows"]) == table.count("\n") - 1
    choices = [json.loads(json.dumps(choice).replace("null", "50")) for _, choice in view["choices"]]
    views = [read(table.encode(), question, **(how | choice)) for choice in choices]
    assert sum(each["refusal"] is None for each in views) == accounts
    assert not re.search(r"--[a-z]", json.dumps([view, *views]))


def test_a_repeating_user_is_offered_as_a_unit(read):
    table = b"user,arm,value\n" + b"".join(b"u%d,%c,%d\n" % (at % 8, b"ab"[at % 2], at % 5) for at in range(40))
    (_, unit), *_ = read(table)["choices"]
    assert unit == {"unit_column": ["user"]}
    assert read(table, **unit, per_unit="sum")["refusal"] is None


def test_a_workbook_offers_its_own_sheets(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet, value in ((book.active, 10), (book.create_sheet("May"), 20)):
        sheet.append(["arm", "value"])
        sheet.append(["a", value])
    book.save(saved)
    view = read(saved.getvalue())
    assert [choice for _, choice in view["choices"]] == [{"sheet": "Sheet"}, {"sheet": "May"}]
    view = read(saved.getvalue(), sheet="May")
    assert (view["table"]["rows"][0]["cells"], view["offers"]["sheets"]) == (["a", "20"], ["Sheet", "May"])


def test_a_shape_without_its_columns_and_an_empty_list_are_not_read_as_something_else(read):
    view = read(b"arm,value\na,1\n", successes_column="", total_column="")
    assert (view["refusal"], fates(view)) == ("Choose the column that holds the successes.", {2: ""})
    assert "may number" in read(b"year,x\n20,1\n21,5\n", wide=True, ignore=[])["refusal"]


def test_the_verdict_is_that_of_analyze_and_comes_only_when_asked_for(read):
    table = b"arm,plate,value\n" + b"".join(
        b"old,%d,%d\nnew,%d,%d\n" % (at, at, at, at + 5 + at % 2) for at in range(5)
    )
    question, how = {"beats": "old", "normal": True, "pooled": True}, {"block_column": ["plate"]}
    how |= {"arm_column": ["arm"], "value_column": "value"}
    result = ga.analyze(Upload("t.csv", table), goal=ga.Beats("old"), outcome=ga.Normal(pooled=True), final=True, **how)
    assert read(table, question, **how)["report"] is None
    assert result.proven
    assert result.sentence in html.unescape(read(table, question, {"final": True}, **how)["report"])


def test_a_preview_stores_nothing_and_tells_new_rows_from_known(uploads):
    first, grown = b"day,arm,value\n1,a,2\n1,b,3\n", b"day,arm,value\n1,a,2\n1,b,3\n2,a,7\n"
    assert uploads.upload(first, key_column=["day"]) == "Took 2 new results."
    view = uploads.preview(grown)
    assert (view["how"]["key_column"], view["how"]["recalled"]) == (["day"], True)
    assert (fates(view), values(uploads.study)) == ({2: "known", 3: "known", 4: "new"}, [2, 3])
    assert uploads.store(grown, view) == "Took 1 new result (2 already known)."
    assert uploads.preview(grown)["effect"]["seal"] is None


def test_an_overlap_offers_to_replace_or_to_add(uploads):
    uploads.upload(b"day,arm,value\n1,a,2\n1,b,3\n", key_column=["day"])
    revised = b"day,arm,value\n1,a,4\n1,b,3\n"
    view = uploads.preview(revised)
    assert (view["effect"], view["choices"][0][0]) == (None, 'It replaces "t.csv", of change 1')
    assert [choice for _, choice in view["choices"]] == [{"replace": True}, {"update": True}, {"new": True}]
    assert uploads.preview(revised, replaces="1")["effect"]["counts"]["replaced"] == 1
    view = uploads.preview(revised, replace=True)
    assert view["effect"]["replaced"] == [[1, "a", "2", 1]]
    assert (said := uploads.store(revised, view)).startswith("Took 1 new result in place of 1")
    assert (uploads.store(revised, view), values(uploads.study)) == (said, [3, 4])


def test_the_last_files_choices_are_in_sight_and_can_be_removed(uploads):
    first = Upload("t.csv", b"arm,os,y\na,x,lost\na,x,top\na,z,1\n")
    uploads.study.record_file(
        first, arm_column="ARM", value_column="Y", where={"os": "x"}, missing="lost", values="top=9"
    )
    table = b"arm,os,y\nb,x,5\nb,z,6\n"
    how = uploads.preview(table)["how"]
    assert (how["arm_column"], how["value_column"]) == (["arm"], "y")
    assert (how.pop("where"), how["missing"], how["values"]) == (["os=x"], ["lost"], {"top": 9})
    assert uploads.upload(table, **how, new=True) == "Took 2 new results."


def test_the_choices_for_a_word_on_a_sheet_work_and_an_export_is_no_sheet(uploads, tmp_path):
    uploads.study.ask_batch(2)
    sheet = b"id,result\n1,5\n2,n.d.\n"
    assert {"values": {"n.d.": None}} in [choice for _, choice in uploads.preview(sheet, holds="trials")["choices"]]
    assert uploads.upload(sheet, holds="trials", missing=["n.d."]).startswith("Took 1 new result (1 empty)")
    assert uploads.upload(sheet, holds="trials", values={"n.d.": 0}).startswith("Took 1 new result (1 already known)")
    uploads.study.export(tmp_path / "all.csv")
    view = uploads.preview((tmp_path / "all.csv").read_bytes())
    assert (view["how"]["holds"], "own trials" in view["refusal"]) == ("others", True)


def test_clipping_one_file_does_not_clip_the_next(uploads):
    uploads.upload(b"arm,value\na,101\n", clip=True)
    assert "528, outside the range" in uploads.preview(b"arm,value\nb,528\n")["refusal"]


def test_a_file_sent_twice_counts_once_even_as_new_results(uploads, tmp_path):
    table = b"arm,value\na,2.5\nb,3\n"
    uploads.upload(table)
    view = uploads.preview(table, new=True)
    assert uploads.store(table, view) == "Took 2 new results."
    with ga.Study.open(tmp_path / "s.db") as reopened:
        assert Uploads(reopened).store(table, view) == "Took 2 new results."
    assert values(uploads.study) == [2.5, 3, 2.5, 3]


def test_only_what_was_previewed_is_stored(uploads):
    table = b"day,arm,value\n1,a,2\n2,a,3\n"
    view = uploads.preview(table, key_column=["day"])
    uploads.study.record_file(Upload("u.csv", b"day,arm,value\n1,a,2\n"), key_column="day")
    assert "has changed since this preview" in uploads.store(table, view)
    view = uploads.preview(table)
    uploads.study.record("b", [50])
    assert uploads.store(table, view) == "Took 1 new result (1 already known)."


def test_a_sheet_is_known_by_its_mark_and_a_doubtful_file_is_asked_about(uploads):
    trials = uploads.study.ask_batch(3)
    rows = [f"{trial.id},{trial.arm},{result}" for trial, result in zip(trials, ("5", "spoiled", ""), strict=True)]
    unmarked = "\n".join(["id,arm,result", *rows]).encode()
    assert [choice for _, choice in uploads.preview(unmarked)["choices"]] == [{"holds": "trials"}, {"holds": "others"}]
    assert uploads.preview(b"id,arm,result\nS1,a,5\n")["how"]["holds"] == "others"
    sheet = "\n".join(["id,arm,result,study", *(f"{row},{uploads.mark}" for row in rows)]).encode()
    view = uploads.preview(sheet)
    assert fates(view) == {2: "new", 3: "new", 4: "empty"}
    assert uploads.store(sheet, view) == "Took 1 new result (1 spoiled or not run, 1 empty)."
    assert uploads.store(sheet, view) == "Took 1 new result (1 spoiled or not run, 1 empty)."
    assert fates(uploads.preview(sheet)) == {2: "known", 3: "known", 4: "empty"}


def test_a_report_says_how_its_file_was_read_without_flags(read):
    table = b"arm,site,value\na,n,50\na,n,60\na,s,3\n"
    assert "1 row by your choice" in read(table, look={}, arm_column=["arm"], where=["site=n"])["report"]


@pytest.mark.parametrize(
    ("how", "way"),
    [({"block_column": ["day"]}, "“In blocks”"), ({"item_column": ["day"]}, "“Items”")],
)
def test_a_file_that_needs_another_kind_of_study_is_told_where_to_go(uploads, how, way):
    refusal = uploads.preview(b"day,arm,value\n1,a,2\n1,b,3\n2,a,2\n2,b,4\n", **how)["refusal"]
    assert f"in a study made with {way}, or weigh it as a finished experiment." in refusal


def test_shares_that_drift_are_refused_with_a_way_on():
    uploads = Uploads(ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Bounded(0, 100)))
    rows = "".join(f"{day},{arm},{at}\n" for day, arm in ((1, "a"), (2, "b")) for at in range(40))
    refusal = uploads.preview(f"day,arm,value\n{rows}".encode(), arm_column=["arm"], value_column="value")["refusal"]
    assert refusal.split(". ")[-1].startswith("To compare within each, weigh the file as a finished experiment")
