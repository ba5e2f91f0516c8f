"""Inputs past a limit are refused before they take up memory."""

import subprocess
import sys

import polars as pl
import pytest

import goodarm
from goodarm.errors import InputError
from goodarm.tables import load_table, parquet
from tests.support.serving import home_client

CAPPED = """
import os, resource, sys
os.environ |= dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "1")
import goodarm, polars
resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
COMMAND = "import goodarm.cli; goodarm.cli.main()"
QUESTION = {"goal": goodarm.Above(0.5), "outcome": goodarm.Binary()}
STUDY = "goodarm.Study(['a', 'b'], goal=goodarm.Above(0.5), outcome=goodarm.Binary(), {})"
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def capped(code, *arguments):
    done = subprocess.run([sys.executable, "-c", CAPPED + code, *map(str, arguments)], capture_output=True, text=True)
    return done.stderr


def repeated(rows, **columns):
    return pl.LazyFrame().select(arm=pl.repeat("a", rows), value=1).with_columns(**columns)


BOMBS = {
    "cells": (lambda: repeated(9_000_000, **{f"c{n}": True for n in range(6)}), "50,000,000 cells"),
    "rows": (lambda: repeated(10_000_001), "10,000,000 rows"),
    "one list": (lambda: pl.LazyFrame().select(runs=pl.repeat(False, 60_000_000).implode()), "50,000,000 cells"),
    "dictionary": (lambda: repeated(100_000, note=pl.lit("x" * 50_000, pl.Categorical)), "500 MB"),
    "long texts": (lambda: repeated(100_000, note=pl.lit("x" * 6_000)), "500 MB"),
    "nested": (lambda: repeated(100_000, note=pl.struct(pl.lit("x" * 50_000, pl.Categorical))), "500 MB"),
}


@linux
@pytest.mark.slow
@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_parquet_file_that_unpacks_past_a_limit_is_refused(tmp_path, kind):
    frame, cause = BOMBS[kind]
    frame().collect().write_parquet(path := tmp_path / "small.parquet", statistics=False)
    assert path.stat().st_size < 2_000_000
    assert f"more than {cause}" in capped(COMMAND, "analyze", path, "--binary", "--above", "0.5")


@linux
@pytest.mark.slow
@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ("items=range(10**12)", "too many items"),
        ("items=__import__('itertools').count()", "too many items"),
        ("blocks=10**12", "at most 1,000,000"),
    ],
)
def test_endless_items_and_vast_blocks_are_refused(keywords, cause):
    assert cause in capped(STUDY.format(keywords) + ".ask()").splitlines()[-1]


@linux
@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--block-size", 10**12], "at most 1,000,000"), (["--items", "9" * 5000], "over 300 digits")],
)
def test_commands_refuse_vast_blocks_and_items(tmp_path, flags, cause):
    question = ["--arms", "a,b", "--binary", "--above", "0.5"]
    assert cause in capped(COMMAND, "new", tmp_path / "s.db", *question, *flags)


@pytest.mark.parametrize("id_", ["x" * 32_001, 10**5000], ids=["text", "number"])
def test_a_vast_id_is_refused(id_):
    with pytest.raises(InputError, match="id is too long"):
        goodarm.Study(["a", "b"], items={id_: "question"}, **QUESTION)
    study = goodarm.Study(["a", "b"], items=3, **QUESTION)
    with pytest.raises(InputError):
        study.tell(id_, 1)
    with pytest.raises(InputError):
        study.record("a", {id_: 1})


def test_ignored_columns_go_unread_only_if_the_file_is_past_a_limit(tmp_path, monkeypatch):
    table = pl.DataFrame({"arm": ["a", "b"] * 50, "value": [0, 1] * 50, "note": "x", "site": "y"})
    table.write_parquet(path := tmp_path / "t.parquet")
    assert load_table(path, spare=["note"]).frame.columns == table.columns
    monkeypatch.setattr(parquet, "MOST_CELLS", 300)
    with pytest.raises(InputError, match="more than 300 cells"):
        goodarm.analyze(path, **QUESTION)
    assert load_table(path, spare=["note"]).frame.columns == ["arm", "value", "site"]
    with pytest.warns(goodarm.GoodarmWarning, match='"note" went unread'):
        assert goodarm.analyze(path, arm_column="arm", value_column="value", ignore="Note", **QUESTION).arm == "b"


def test_parquet_pages_are_measured_before_they_are_unpacked(tmp_path, monkeypatch):
    pl.DataFrame({"value": range(10_000)}).write_parquet(path := tmp_path / "t.parquet")
    monkeypatch.setattr(parquet, "MOST_BYTES", 79_999)
    with pytest.raises(InputError, match="unpacks to more"):
        load_table(path)


@pytest.mark.parametrize("setting", [{"blocks": 10_001}, {"items": 10**12}, {"items": ["x" * 32_001]}], ids=range(3))
def test_the_server_refuses_vast_blocks_items_and_ids(tmp_path, setting):
    body = {"name": "s", "arms": ["a", "b"], "above": 0.5, "binary": True}
    with home_client(tmp_path) as client:
        answer = client.post("/api/studies", json=body | setting)
        assert (answer.status_code, "at most" in answer.text) == (400, True)
        assert client.post("/api/studies", json=body).status_code == 201
