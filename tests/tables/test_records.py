"""Columns of odd types, rows from Python, and ids that keep their spelling."""

import base64
import io
import json
import os
import sqlite3
from collections import namedtuple
from contextlib import closing

import openpyxl
import pandas as pd
import polars as pl
import pytest
import sqlalchemy

import goodarm
from goodarm.errors import InputError
from goodarm.tables import load_table, read_items
from goodarm.tables.sources import Upload

QUESTION = {"goal": goodarm.Above(0.5), "outcome": goodarm.Binary()}
ROWS = [("007", 1), ("2.10", 0), ("007", None)]
CELLS = [("007", "1"), ("2.10", "0"), ("007", None)]
QUERY = "select '007' as arm, 1 as value union all select '2.10', 0 union all select '007', null"


def parquet_of(column):
    pl.DataFrame({"arm": ["a"], "other": column}).write_parquet(file := io.BytesIO())
    return file.getvalue()


def other_cell(content):
    return load_table(Upload("t.parquet", content)).frame["other"][0]


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (pl.Series([672]).ext.to(pl.Extension("pandas.period", pl.Int64, '{"freq": "M"}')), "2026-01"),
        (pl.Series([224]).ext.to(pl.Extension("pandas.period", pl.Int64, '{"freq": "Q-DEC"}')), "Q-DEC 224"),
        (pl.Series(["x"]).ext.to(pl.Extension("some.label", pl.String)), "x"),
        (pl.Series([2**31 - 1], dtype=pl.Int32).cast(pl.Date), None),
        (pl.Series([2**62]).cast(pl.Duration("ms")), "P53375995583DT15H36M27.904S"),
    ],
)
def test_a_parquet_column_of_any_type_is_text(column, text):
    assert other_cell(parquet_of(column)) == text


@pytest.mark.parametrize(
    ("zone", "text"),
    [("+05:30", "05:30:00.000+05:30"), ("-03:30", "20:30:00.000-03:30"), ("Narnia", "00:00:00.000+00:00")],
)
def test_a_parquet_column_may_have_any_zone(zone, text):
    content = parquet_of(pl.Series([0]).cast(pl.Datetime("ms", "Poland")))
    schema = pl.read_parquet_metadata(io.BytesIO(content))["ARROW:schema"].encode()
    content = content.replace(schema, base64.b64encode(base64.b64decode(schema).replace(b"Poland", zone.encode())))
    assert other_cell(content).endswith(text)
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


def test_a_pandas_column_of_any_type_is_text():
    odd = {
        "month": pd.period_range("2026", periods=2, freq="M"),
        "time": pd.date_range("2026", periods=2, tz="+05:30"),
        "wait": pd.to_timedelta([1, None], "s"),
        "bin": pd.cut([1, 2], 2),
        "complex": [1j, 2],
        "sparse": pd.arrays.SparseArray([0, 1]),
        "object": [{(1, 2): 3}, {1}],
    }
    frame = load_table(pd.DataFrame({"arm": ["a", "b"], **odd})).frame
    assert frame.row(0)[:3] == ("a", "2026-01", "2026-01-01 00:00:00+05:30")
    assert frame.columns == ["arm", *odd]


def test_rows_with_names_are_a_table():
    dicts = [{"arm": arm, "value": value} for arm, value in ROWS]
    for source in (dicts, iter(dicts), [namedtuple("Row", "arm value")(*row) for row in ROWS]):
        assert load_table(source).frame.rows() == CELLS
    with pytest.raises(InputError, match="no names for columns"):
        load_table(ROWS)


@pytest.mark.parametrize("factory", [None, sqlite3.Row])
def test_a_cursor_is_a_table_though_it_can_be_read_only_once(factory):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = factory
        assert load_table(database.execute(QUERY)).frame.rows() == CELLS
        study = goodarm.Study(["007", "2.10"], **QUESTION)
        assert study.record_file(database.execute(QUERY)).added == 2
        assert study.record_file(database.execute(QUERY), new=True).added == 2
        with pytest.raises(InputError, match='"arm" twice'):
            load_table(database.execute("select 1 as arm, 2 as arm"))


def test_a_result_of_sqlalchemy_is_a_table():
    with sqlalchemy.create_engine("sqlite://").connect() as database:
        assert load_table(database.exec_driver_sql(QUERY)).frame.rows() == CELLS
        assert load_table(database.exec_driver_sql(QUERY).mappings()).frame.rows() == CELLS


@pytest.mark.parametrize("ids", [["2.10", "2.2"], ["007", "8"], ["1e3", "5"], ["1", "2"], ["7.0", "8.0"]])
def test_items_stay_text_in_a_workbook(tmp_path, ids):
    study = goodarm.Study({"1": {"version": "3.10"}}, items=dict(zip(ids, "pq", strict=True)), **QUESTION)
    trials = study.ask_batch(2, out=tmp_path / "s.xlsx")
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    assert [row[1:4] for row in book.active.values][1:] == [("1", trial.item_id, "3.10") for trial in trials]
    book.active["E2"] = book.active["E3"] = 1
    book.save(tmp_path / "s.xlsx")
    assert study.tell_file(tmp_path / "s.xlsx").added == 2


@pytest.mark.parametrize("count", [1, 3])
def test_a_sheet_may_be_json_lines(tmp_path, count):
    study = goodarm.Study(["=a", "b"], **QUESTION)
    trials = study.ask_batch(count, out=(path := tmp_path / "s.jsonl"))
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(row["id"], row["arm"]) for row in rows] == [(trial.id, trial.arm) for trial in trials]
    path.write_text("\n".join(json.dumps(row | {"result": 1}) for row in reversed(rows)))
    assert study.tell_file(path).added == count


@pytest.mark.parametrize("suffix", [".parquet", ".xml", ".csv.gz", ".yaml"])
def test_a_name_that_promises_another_format_is_refused(tmp_path, suffix):
    study = goodarm.Study(["a"], **QUESTION)
    with pytest.raises(InputError, match="unlike what its name says"):
        study.ask_batch(1, out=tmp_path / f"s{suffix}")
    assert not study.pending()


@pytest.mark.parametrize("items", [{"7.0": "p", "8.0": "q"}, {7: "p", 8: "q"}, 9])
def test_an_id_matches_with_or_without_a_point_and_zero(items):
    study = goodarm.Study(["a", "b"], items=items, **QUESTION)
    study.record("a", {7.0: 1, "8": 0})
    assert study.record_file(Upload("t.csv", b"arm,item,value\nb,7.0,1\nb,8,0\n"), item_column="item").added == 2


def test_two_ids_that_a_table_cannot_tell_apart_are_refused():
    with pytest.raises(InputError, match=r'7 is there also as "7\.0"'):
        goodarm.Study(["a"], items={"7": "p", "7.0": "q"}, **QUESTION)


@pytest.mark.parametrize(
    ("name", "text"), [("i.json", '[{"id": 2.10}, {"id": 2.1}]'), ("i.jsonl", '{"id": 2.10}\n{"id": 2.1}')]
)
def test_an_id_in_json_keeps_its_spelling(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert list(read_items(tmp_path / name, item_column="id")[0]) == ["2.10", "2.1"]
