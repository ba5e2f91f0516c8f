"""A result's further columns, on every way in and out. Two of these are named like columns of the export."""

from dataclasses import dataclass

import polars as pl
import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.outcomes import OUTCOMES
from goodarm.study.files.salvage import salvaged
from goodarm.tables import Upload
from tests.support.postgres import run_sql
from tests.support.serving import client_for
from tests.web.previewing import Uploads

HEADINGS = ["value", "seconds", "result.count", "result.sd"]


@dataclass(frozen=True)
class Timed(ga.Bounded):
    columns = ("seconds", "count", "sd")


@pytest.fixture(autouse=True)
def registered():
    OUTCOMES.append(Timed)
    yield
    OUTCOMES.remove(Timed)


def new_study(storage=None, **settings):
    return ga.Study(["a", "b"], **{"goal": ga.Above(90), **settings}, outcome=Timed(0, 100), storage=storage, seed=0)


@pytest.fixture
def study(tmp_path):
    with new_study(tmp_path / "s.db") as opened:
        yield opened


def columns(seconds, count=0, sd=0):
    return {"seconds": seconds, "count": count, "sd": sd}


def score(value, *further):
    return ga.Score(value, columns=columns(*further))


def counting(study):
    return study.export().filter(pl.col("status").is_in(["told", "recorded"])).select(HEADINGS).rows()


def table(*rows, labels="day"):
    return Upload("t.csv", "\n".join([f"{labels},arm,value,seconds,count,sd", *rows]).encode())


def test_the_commands_take_them(study, tmp_path, capsys):
    def run(line):
        command, *words = line.split()
        return main([command, str(tmp_path / "s.db"), *words]), "".join(capsys.readouterr())

    study.ask()
    rest = "--column count=2 --column sd=-3"
    for line, cause in [
        ("tell 1 50", 'lacks its "seconds"'),
        (f"tell 1 50 --column seconds=x {rest}", "cannot be read"),
        ("tell 1 50 --column seconds", "name and its number"),
        (f"tell 1 50 --column seconds=1 --column other=1 {rest}", "does not read"),
        ("tell 1 --failed --column seconds=1", "only with VALUE"),
        ("record a 5", 'lacks its "seconds"'),
        (f"record a 5 6 --column seconds=1 {rest}", "1 number for 2 results"),
    ]:
        status, said = run(line)
        assert (status, cause in said) == (2, True), said
    assert counting(study) == []
    assert "the result 50 (seconds 1, count 2, sd -3)" in run(f"tell 1 50 --column seconds=1 {rest}")[1]
    assert run(f"tell 1 50 --column seconds=1 {rest}")[0] == 0
    assert "already has the result" in run(f"tell 1 50 --column seconds=7 {rest}")[1]
    run(f"record a 5 6 --column seconds=1 --column seconds=4 {rest} {rest}")
    run("amend 1 --column count=9")
    run("amend 2 55")
    run("amend 3 66 --column sd=8")
    assert counting(study) == [(50, 1, 9, -3), (55, 1, 2, -3), (66, 4, 2, 8)]
    assert "66 (seconds 4, count 2, sd 8)" in run("history")[1]
    assert study.result().row("a").trials >= 2  # a column "sd" makes no summary


def test_http_carries_a_score(study):
    def post(route, **body):
        return client.post(f"/api/{route}", json=body)

    client, _ = client_for(study), study.ask_batch(2)
    assert 'lacks its "seconds"' in post("tell", id=1, value=5).json()["error"]
    assert 'lacks its "seconds"' in post("record", arm="a", values=[5]).json()["error"]
    assert post("tell", id=1, failed=True, cost=1).status_code == 422
    assert "values[0].value" in post("record", arm="a", values=[{"cost": 1}]).json()["error"]
    first = {"value": 5, "cost": 0.25, "info": {"tokens": [1, 2]}, "columns": columns(1)}
    assert post("tell", results=[{"id": 1, **first}, {"id": 2, "cancel": True}]).json()["cost"] == 0.25
    other = {"value": 6, "cost": 2, "info": "late", "columns": columns(2)}
    assert [post("record", arm="a", values=[other], key="k").json()["cost"] for _ in range(2)] == [2.25, 2.25]
    for change in ({"cost": 3}, {"info": "early"}, {"columns": columns(3)}):
        assert post("record", arm="a", values=[other | change], key="k").status_code == 400
    post("amend", id=3, value=7, columns={"count": 4})
    assert counting(study) == [(5, 1, 0, 0), (7, 2, 4, 0)]
    assert study.export().select("cost", "tokens", "info").rows()[::2] == [(0.25, "[1, 2]", None), (2, None, "late")]
    assert post("amend", id=3, value=None).json()["cost"] == 0.25


def test_a_recorded_cost_takes_the_place_of_the_price():
    study = ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), costs=[10])
    study.record("a", [1, ga.Score(0, cost=3), ga.Score(0, cost=0)])
    assert study.result().cost == 13


def test_the_page_brings_back_a_dropped_result_whole_and_sees_a_colleagues_column(study):
    def correct(id_, seen=None, **body):
        seen = seen or client.get("/page/results", params={"keep": id_}).json()["rows"][0]["stands"]
        return client.post("/page/correct", params={"study": mark}, json={"id": id_, "seen": seen, **body}).json()

    client, mark = client_for(study), Uploads(study).mark
    study.tell(study.ask(), score(5, 1))
    study.record("a", score(6, 2))
    seen = client.get("/page/results", params={"keep": 1}).json()["rows"][0]["stands"]
    study.amend(1, ga.Score(5, columns={"seconds": 3}))
    assert "meanwhile" in correct(1, seen, value="4")["error"]
    for id_ in (1, 2):
        correct(id_, action="drop")
    assert 'lacks its "seconds"' in correct(1, value="4")["error"]
    for id_ in (1, 2):
        correct(id_, action="restore")
    assert counting(study) == [(5, 3, 0, 0), (6, 2, 0, 0)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_has_a_column_for_each(study, tmp_path, suffix):
    study.ask_batch(3, out=(path := tmp_path / f"sheet.{suffix}"))
    assert study.tell_file(path).empty == 3
    study.pending(out=tmp_path / "again.csv")
    sheet = pl.read_csv(tmp_path / "again.csv")
    assert sheet.columns == ["id", "arm", "result", *HEADINGS[1:], "study"]
    sheet = sheet.with_columns(pl.lit(0).alias(name) for name in HEADINGS[2:])

    def tell(seconds):
        filled = {"result": pl.Series(["5", "spoiled", None]), "seconds": pl.Series(seconds, dtype=pl.Int64)}
        return study.tell_file(sheet.with_columns(**filled))

    with pytest.raises(ga.InputError, match='has a result and no "seconds"'):
        tell([None, None, 3])
    with pytest.raises(ga.InputError, match='no column "seconds"'):
        study.tell_file(sheet.drop("seconds").with_columns(result=5))
    assert str(tell([1, None, 3])) == "Took 1 new result (1 failed or cancelled, 1 empty)."
    with pytest.raises(ga.InputError, match="already has the result"):
        tell([2, None, 3])
    study.amend(1, score(5, 9))
    assert "keeps its correction of trial 1" in tell([1, None, 3]).notes[-1]
    assert counting(study) == [(5, 9, 0, 0)]


@pytest.mark.parametrize("key", [None, "day"])
def test_a_file_with_a_revised_column_is_a_newer_version(study, key):
    rows = [f"{day},a,{day * 7.13:.2f},{{}},{day},0" for day in range(1, 13)]
    study.record_file(table(*(row.format(1) for row in rows)), value_column="value", key_column=key)
    newer = table(*(row.format(2) for row in rows))
    with pytest.raises(ga.InputError, match="replace=True"):
        study.record_file(newer)
    assert study.record_file(newer, replace=True).replaced == 12
    study.amend(13, ga.Score(7.13, columns={"seconds": 5}))
    study.record_file(newer, replace=True)
    assert sorted(counting(study)) == [(7.13, 5, 1, 0)] + [(round(day * 7.13, 2), 2, day, 0) for day in range(2, 13)]
    assert [name for name in study.export().columns if name.startswith(("seconds", "count "))] == ["seconds"]


def test_a_block_that_is_recorded_anew_keeps_a_corrected_column():
    study, how = new_study(goal=ga.NearBest(1), blocks=True), {"block_column": "plate", "key_column": "plate,well"}
    study.record_file(table("1,1,a,5,1,0,0", "1,2,b,6,2,0,0", labels="plate,well"), value_column="value", **how)
    study.amend(1, score(5, 9))
    for value in (7, 8):
        study.record_file(table("1,1,a,5,1,0,0", f"1,2,b,{value},2,0,0", labels="plate,well"), replace=True)
        assert counting(study) == [(5, 9, 0, 0), (value, 2, 0, 0)]


def test_a_file_on_items_has_them():
    study = new_study(items=["x", "y"])
    study.record_file(first := table("0,a,5,1,0,0", labels="item"), item_column="item", value_column="value")
    assert study.record_file(first).known == 1
    with pytest.raises(ga.InputError, match="meets an item twice"):
        study.record_file(newer := table("0,a,5,2,0,0", labels="item"))
    study.record_file(newer, replace=True)
    assert counting(study) == [(5, 2, 0, 0)]


def test_a_file_without_them_is_refused_and_a_preview_shows_them(study):
    for content, how in [
        (b"arm,value\na,5\n", {}),
        (b"arm,value,seconds,count,sd\na,5,,0,0\n", {}),
        (b"a,b,seconds,count,sd\n1,2,3,0,0\n", {"wide": True}),
    ]:
        with pytest.raises(ga.InputError, match='"seconds"'):
            study.record_file(Upload("t.csv", content), **how)
    uploads = Uploads(study)
    uploads.upload(table("1,a,5,1,0,0").content, key_column=["day"])
    view = uploads.preview(table("1,a,5,2,0,0").content, replace=True)
    assert view["effect"]["replaced"] == [[1, "a", "5 (seconds 1, count 0, sd 0)", 1]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_export_is_read_again(study, tmp_path, suffix):
    trials = study.ask_batch(3)
    study.tell(trials[0], score(5, 1, 2, 3))
    study.fail(trials[1])
    study.cancel(trials[2])
    study.record("b", score(6, 4, 5, 6))
    assert study.export(tmp_path / f"all.{suffix}")["count"].to_list() == [1] * 4
    (other := new_study()).record_file(tmp_path / f"all.{suffix}")
    assert counting(other) == counting(study) == [(5, 1, 2, 3), (6, 4, 5, 6)]


@pytest.mark.parametrize("lost", [0, 2])
def test_they_are_salvaged(study, tmp_path, lost):
    trials = study.ask_batch(2)
    study.tell(trials[0], score(5, 1))
    study.tell(trials[1], score(6, 2))
    study.record("a", score(7, 3))
    study.amend(1, 8)
    study.close()
    run_sql(tmp_path / "s.db", f"UPDATE {{log}} SET body = 'x' WHERE position = {lost}")
    assert salvaged(tmp_path / "s.db").table.select(HEADINGS[:2]).rows() == [(8, 1), (6, 2), (7, 3)]


def test_no_bare_number_stands_in_for_a_failure():
    with pytest.raises(ga.InputError, match='needs its "seconds"'):
        ga.find(lambda trial: score(5, 1), ["a"], goal=ga.Above(90), outcome=Timed(0, 100), on_failure=0)
