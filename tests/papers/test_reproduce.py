"""A small seeded share of the experiments, through the command."""

import json
import runpy
from pathlib import Path

import pytest
from matplotlib.image import imread

from goodarm.cli import main
from goodarm.papers import runner
from goodarm.papers.catalogue import catalogue
from goodarm.papers.figures import draw
from goodarm.papers.rows import measured, read_rows


def reproduce(folder, *words):
    return main(["reproduce", "--out", str(folder), *words])


@pytest.mark.slow
def test_table_11_matches_and_fills_the_page(tmp_path, capsys):
    assert reproduce(tmp_path, "table-11", "--runs", "200", "--json") == 0
    (table,) = json.loads(capsys.readouterr().out)["experiments"]
    assert [row["status"] for row in table["rows"]] == ["matches"] * 20
    assert [row._asdict() for row in read_rows(tmp_path / "table-11.csv")] == table["rows"]

    rewritten = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "papers_page.py"))["rewritten"]
    page = rewritten("Before\n<!-- begin table-11 -->\nstale\n<!-- end table-11 -->\nAfter", tmp_path)
    assert "| 3,014 ± 33 |" in page
    assert "stale" not in page
    assert (page[:6], page[-5:]) == ("Before", "After")
    assert rewritten(page, tmp_path) == page


def test_table_4_misses_only_in_the_rows_that_the_paper_has_wrong(tmp_path, capsys):
    assert reproduce(tmp_path, "table-4") == 0
    missed = {(row.instance, row.status) for row in read_rows(tmp_path / "table-4.csv") if row.status != "matches"}
    assert missed == {(name, "explained") for name in ("isa1", "noa1", "med2", "twog:good=5")}
    assert "leaves out σ" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "method"), [("table-9", "apgai"), ("table-10", "apgai"), ("table-10", "uniform"), ("table-6", "apgai")]
)
def test_errors_at_a_budget_match(name, method):
    (setup,) = (setup for setup in catalogue()[name].setups if setup.method == method)
    rows = measured("error", setup, runner.run_setup(setup, seed=0))
    assert [row.status for row in rows if row.status] == ["matches"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "method"),
    [("figure-9", "apgai"), ("figure-19", "apgai"), ("figure-3", "apgai"), ("eb-tc-figure-2", "uniform")],
)
def test_each_kind_of_figure_is_drawn(name, method, tmp_path):
    whole = catalogue()[name].with_at_most(10)
    panels = [panel._replace(setups=[each for each in panel.setups if each.method == method]) for panel in whole.panels]
    experiment = whole._replace(panels=panels)
    draw(experiment, {setup: runner.run_setup(setup, seed=0) for setup in experiment.setups}, tmp_path / "plot.png")
    pixels = imread(tmp_path / "plot.png")[..., :3] * 255
    colour = (0, 114, 178) if method == "apgai" else (85, 85, 85)
    assert (abs(pixels - colour).max(axis=2) < 1).sum() > 20


def test_a_shared_simulation_runs_once_and_files_are_written_as_each_experiment_ends(tmp_path, monkeypatch):
    table, calls, run = catalogue()["table-11"], [], runner.run_setup
    monkeypatch.setitem(catalogue(), "table-5", table._replace(name="table-5"))
    monkeypatch.setattr(runner, "run_setup", lambda setup, **rest: calls.append(setup) or run(setup, **rest))
    running = runner.reproduce(["table-11", "table-5"], tmp_path, runs=2)
    next(running)
    assert [file.name for file in tmp_path.iterdir()] == ["table-11.csv"]
    assert len(next(running).rows) == len(calls) == 20


@pytest.mark.parametrize(
    ("words", "cause"),
    [("table-4 tabel-11", "table-11"), ("--runs 1", "runs"), ("--jobs 0", "jobs"), ("--seed -1", "seed")],
)
def test_bad_input_is_refused_before_any_work(words, cause, tmp_path, capsys):
    assert reproduce(tmp_path / "new", *words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_be_written_is_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "file").write_text("kept")
    (tmp_path / "figure-1.png").mkdir()
    for folder in (tmp_path / "file", tmp_path):
        assert reproduce(folder, "table-4", "figure-1") == 2
        assert "--out" in capsys.readouterr().err
    assert (tmp_path / "file").read_text() == "kept"
    assert not (tmp_path / "table-4.csv").exists()
