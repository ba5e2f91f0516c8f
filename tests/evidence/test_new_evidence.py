"""A kind of evidence that reads a second column needs one file, and its lines in the registries."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import goodarm as ga
from goodarm.evidence.registry import EVIDENCE
from goodarm.outcomes import OUTCOMES
from tests.evidence.gains import Gain, Gains
from tests.support.browser import look, press, tab
from tests.support.serving import showing

pytestmark = pytest.mark.filterwarnings("ignore:Took the arms")
QUESTION = {"goal": ga.Above(1), "outcome": Gain(1)}
GAINS, LEVELS = {"high": 0, "rising": 2}, {"high": 500, "rising": 100}


@pytest.fixture(autouse=True)
def registered():
    OUTCOMES.append(Gain)
    EVIDENCE.append(Gains)
    yield
    OUTCOMES.remove(Gain)
    EVIDENCE.remove(Gains)


def drawn(arm, rng):
    before = rng.normal(LEVELS[arm], 20)
    return before + rng.normal(GAINS[arm]), before


def table():
    rng = np.random.default_rng(0)
    return pl.DataFrame([(arm, *drawn(arm, rng)) for arm in [*GAINS] * 40], ["arm", "after", "before"], orient="row")


def test_it_runs_in_a_study_that_is_stored_amended_and_exported(tmp_path):
    def evaluate(trial):
        after, before = drawn(trial.arm, np.random.default_rng(trial.seed))
        return ga.Score(after, columns={"before": before})

    result = ga.find(evaluate, GAINS, **QUESTION, storage=tmp_path / "s.db", seed=0)
    study = ga.Study.open(tmp_path / "s.db")
    assert (result.arm, study.result()) == ("rising", result)
    study.amend(1, ga.Score(7, columns={"before": 5}))
    study.amend(1, 8)
    rows = study.export()
    assert rows.select("value", "before").row(0) == (8, 5)
    gains = rows.filter(arm="rising").select(pl.col("value") - pl.col("before")).mean().item()
    assert study.result().row("rising").mean == pytest.approx(gains)


def test_a_result_without_its_column_is_refused():
    study = ga.Study(GAINS, **QUESTION)
    with pytest.raises(ga.InputError, match='lacks its "before"'):
        study.tell(study.ask(), 3)


def test_it_reads_a_table_for_a_verdict_a_study_and_a_simulation():
    study = ga.Study(GAINS, **QUESTION)
    study.record_file(table())
    assert ga.analyze(table(), **QUESTION).arms == study.result().arms
    assert study.result().arm == "rising"
    runs = ga.simulate(ga.Instance.from_data(table(), outcome=Gain(1.2)), goal=ga.Above(1), runs=10, seed=0)
    assert (runs.error_rate, runs.unfinished) == (0, 0)


def test_it_goes_out_on_a_sheet_and_comes_back(tmp_path):
    study, rng = ga.Study([*GAINS], **QUESTION, seed=0), np.random.default_rng(0)
    trials = study.ask_batch(40, out=tmp_path / "sheet.csv")
    sheet, (after, before) = pl.read_csv(tmp_path / "sheet.csv"), np.array([drawn(t.arm, rng) for t in trials]).T
    assert sheet.columns == ["id", "arm", "result", "before", "study"]
    assert study.tell_file(sheet.with_columns(result=after, before=before)).added == 40
    gains = (after - before)[sheet["arm"] == "rising"]
    assert (study.result().arm, study.result().row("rising").mean) == ("rising", pytest.approx(gains.mean()))


@pytest.mark.slow
def test_it_is_typed_listed_and_corrected_on_the_page(page):
    study = ga.Study(["only"], **QUESTION, seed=0)
    study.ask_batch(3)

    def stored():
        return study.export().select("value", "before").rows()

    with showing(study) as link:
        page.goto(link)
        page.get_by_label("before of trial 3").fill("29")
        page.get_by_label("Result of trial 1").focus()
        for keys, said in [("11\n10\n", "11 (before 10) for trial 1"), ("21,5\t20\n", "21.5 (before 20) for trial 2")]:
            for key in keys:
                page.keyboard.press({"\n": "Enter", "\t": "Tab"}.get(key, key))
            expect(page.locator("#tell .said")).to_contain_text(f"Saved {said}.")
        look(page, "columns-trials")
        page.reload()
        expect(page.get_by_label("before of trial 3")).to_have_value("29")
        page.get_by_label("Result of trial 3").fill("30")
        press(page, "Save results")
        expect(page.locator("#tell .said")).to_contain_text("Saved 30 (before 29)")

        page.get_by_text("Record a result that nobody asked for").click()
        form = page.locator("#record")
        form.get_by_label("Arm").fill("only")
        form.get_by_label("Result").fill("42")
        press(page, "Record")
        expect(form.locator(".said")).to_contain_text('lacks its "before"')
        form.get_by_label("before").fill("40")
        press(page, "Record")
        expect(form.locator(".said")).to_contain_text("Recorded 42 (before 40)")
        assert stored() == [(11, 10), (21.5, 20), (30, 29), (42, 40)]

        tab(page, "Results")
        expect(page.locator("#result-list thead th").last).to_have_text("before")
        expect(page.locator("#result-list tbody tr").last.locator(".value")).to_have_text(["11", "10"])
        press(page, "Change result 1")
        page.locator("#correct").get_by_label("before").fill("9")
        look(page, "columns-results")
        press(page, "Save")
        expect(page.locator("#correct .said")).to_contain_text("is now 11 (before 9). It was 11 (before 10).")
        tab(page, "History")
        expect(page.locator("#changes li").first).to_contain_text("to 11 (before 9).")
    assert stored()[0] == (11, 9)
    assert study.result().row("only").mean == pytest.approx((2 + 1.5 + 1 + 2) / 4)
