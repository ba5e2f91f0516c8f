"""Results that come with a covariate."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import goodarm as ga
from goodarm.cli import main
from goodarm.evidence.slopes import add_pairs, fitted_line, new_sums
from tests.support.covariates import bell, scores
from tests.support.serving import client_for

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
ROWS = {"arm_column": "arm", "value_column": "y"}
POOLED = ga.Normal(pooled=True, covariate=True)


def table(size=200, gap=0.5, draw=bell, level=10):
    arms = np.arange(size) % 2
    values, before = draw(np.random.default_rng(0), level + gap * arms, 0.8)
    return pl.DataFrame({"arm": np.array(["a", "b"])[arms], "y": values, "before": before})


def analyzed(rows, outcome=POOLED, **settings):
    return ga.analyze(rows, **{"goal": ga.Beats("a"), **settings}, outcome=outcome, covariate_column="before", **ROWS)


def evaluate(trial):
    (value,), (before,) = bell(np.random.default_rng(trial.seed), np.array([trial.arm == "b"], float), 0.8)
    return ga.Score(value, covariate=before)


def test_the_line_is_that_of_least_squares_however_far_from_zero():
    rng, sums, arms = np.random.default_rng(0), new_sums(3), np.arange(90) % 3
    x, noise = rng.exponential(size=(2, 90))
    add_pairs(sums, arms, x + 1e9, 2 * x + noise + 1e9 * arms, np.ones_like(arms))
    design = np.column_stack((np.eye(3)[arms], x - x.mean()))
    *means, slope = fit = np.linalg.lstsq(design, 2 * x + noise)[0]
    line, left = fitted_line(sums, 2), 2 * x + noise - design @ fit
    assert [line.slope, *(line.means - 1e9 * np.arange(3))] == pytest.approx([slope, *means], rel=1e-5)
    assert line.squares == pytest.approx(np.bincount(arms, left**2), rel=1e-5)
    assert line.cubes == pytest.approx(np.bincount(arms, left**3), rel=1e-5)


def test_one_look_with_one_spread_is_the_textbook_analysis_of_covariance():
    rows = table(14)
    design = np.column_stack((np.ones(14), rows["arm"] == "b", rows["before"]))
    fit, (squares,), *_ = np.linalg.lstsq(design, rows["y"])
    error = np.sqrt(squares / 11 * np.linalg.inv(design.T @ design)[1, 1])
    for short, arm in ((5e-4, "b"), (-5e-4, None)):
        goal = ga.Beats("a", by=fit[1] - stats.t.isf(0.05, 11) * error - short)
        result = analyzed(rows, goal=goal, final=True)
        assert (result.arm, result.row("b").difference) == (arm, pytest.approx(fit[1]))


@pytest.mark.parametrize(
    ("outcome", "rows"),
    [
        (ga.Normal(), table(300)),
        (ga.Normal(pooled=True), table(300)),
        (ga.Number(), table(600)),
        (ga.Bounded(0, 1), table(4000, 0.05, scores, 0.5)),
    ],
)
def test_it_narrows_the_interval_in_any_order_of_the_rows(outcome, rows):
    results = analyzed(rows, outcome), analyzed(rows.sort("y"), outcome)
    plain = ga.analyze(rows.drop("before"), goal=ga.Beats("a"), outcome=outcome, **ROWS)
    one, other, wide = (each.row("b").difference_high - each.row("b").difference_low for each in (*results, plain))
    assert one == pytest.approx(other, rel=1e-2)
    assert one < 0.85 * wide
    assert "for a covariate that no arm may affect" in str(results[0])


@pytest.mark.parametrize("cell", [3.0, 1e300])
def test_a_covariate_that_never_varies_changes_nothing(cell):
    rows = table().with_columns(before=pl.lit(cell))
    plain = ga.analyze(rows.drop("before"), goal=ga.Beats("a"), outcome=ga.Normal(pooled=True), **ROWS)
    assert analyzed(rows).row("b").to_dict() == pytest.approx(plain.row("b").to_dict())


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize(
    ("before", "cause"),
    [
        (pl.col("before") - 7 * (pl.col("arm") == "b"), "differ from the other arms'"),
        (pl.col("y"), "equals its result"),
    ],
)
def test_a_covariate_that_the_arm_affected_withholds_the_verdict(before, cause, final):
    result = analyzed(table(gap=0).with_columns(before=before), final=final)
    assert result.verdict == "undecided"
    assert cause in result.withheld


def test_a_live_study_withholds_it_too():
    def affected(trial):
        score = evaluate(trial)
        return ga.Score(score.value, covariate=score.columns["covariate"] - 14 * (trial.arm == "b"))

    result = ga.find(affected, ["a", "b"], goal=ga.Beats("a", by=2), outcome=POOLED, seed=0, budget=500)
    assert "differ from the other arms'" in result.withheld


@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ({"goal": ga.Above(1)}, "only to compare arms"),
        ({"outcome": ga.Normal(1)}, "pooled"),
        ({"outcome": ga.Quantile(0.5)}, "no proof for the median"),
        ({"outcome": ga.Bounded(0, 20), "final": True}, "large sample"),
        ({"outcome": ga.Bounded(0, 20), "goal": ga.Beats("a", by=0.1, relative=True)}, "margin in percent"),
        ({"block_column": []}, "no proof with blocks"),
        ({"stopping": "glr"}, "takes no covariate"),
    ],
)
def test_a_question_without_a_proof_is_refused(settings, mend):
    with pytest.raises(ga.InputError, match=mend):
        analyzed(table(), **settings)


def test_a_covariate_outside_the_range_gets_a_note():
    assert any("200 covariates outside the range" in note for note in analyzed(table(), ga.Bounded(0, 20)).notes)


def test_a_study_is_stored_amended_widened_and_exported(tmp_path):
    settings = {"goal": ga.Beats("a"), "max_arms": 3, "storage": tmp_path / "s.db", "seed": 0}
    result = ga.find(evaluate, ["a", "b"], outcome=POOLED, **settings)
    study = ga.Study.open(tmp_path / "s.db")
    assert (result.arm, study.result()) == ("b", result)
    study.amend(1, ga.Score(0.5, covariate=51))
    study.add_arm("c")
    rows = study.export()
    assert rows.select("value", "covariate").row(0) == (0.5, 51)
    again = ga.analyze(rows, goal=ga.Beats("a"), outcome=POOLED, arm_column="arm", value_column="value")
    assert study.result().row("b").difference == pytest.approx(again.row("b").difference)
    with pytest.raises(ga.GoodarmError, match="covariate=True"):
        ga.Study(["a", "b"], outcome=ga.Normal(pooled=True), resume=True, **settings)


def test_a_result_has_a_covariate_just_if_its_study_does():
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=POOLED)
    with pytest.raises(ga.InputError, match='lacks its "covariate"'):
        study.tell(study.ask(), 3)
    with pytest.raises(ga.InputError, match="covariate_column"):
        study.record_file(table(), **ROWS)
    plain = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Normal())
    with pytest.raises(ga.InputError, match="made without"):
        plain.tell(plain.ask(), ga.Score(3, covariate=1))
    with pytest.raises(ga.InputError, match="made without"):
        plain.record_file(table(), covariate_column="before", **ROWS)


def test_it_comes_back_on_a_sheet_and_in_a_file(tmp_path):
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=POOLED, seed=0)
    study.record_file(table(), covariate_column="before", **ROWS)
    assert study.result().row("b").difference == pytest.approx(analyzed(table()).row("b").difference)
    study.ask_batch(2, out=tmp_path / "sheet.csv")
    sheet = pl.read_csv(tmp_path / "sheet.csv").with_columns(result=10.5, covariate=49)
    assert study.tell_file(sheet).added == 2
    assert study.export()["covariate"][-1] == 49


def test_a_unit_has_one_covariate():
    rows = table().with_row_index("user")
    assert analyzed(pl.concat([rows, rows]), unit_column="user").arms == analyzed(rows.drop("user")).arms
    with pytest.raises(ga.InputError, match="an earlier row of its unit"):
        analyzed(pl.concat([rows, rows.with_columns(before=0.0)]), unit_column="user")


def test_a_table_with_a_covariate_is_simulated():
    instance = ga.Instance.from_data(table(gap=2), outcome=ga.Normal(), covariate_column="before", **ROWS)
    runs = ga.simulate(instance, goal=ga.Beats("a"), runs=3, seed=0)
    assert runs.error_rate == 0


def test_it_goes_with_a_guard():
    def guarded(trial):
        score = evaluate(trial)
        return ga.Score(score.value, columns={"ok": 1}, covariate=score.columns["covariate"])

    guards = {"ok": (ga.Above(0.5), ga.Binary())}
    assert ga.find(guarded, ["a", "b"], goal=ga.Beats("a"), outcome=POOLED, guards=guards, seed=0).arm == "b"


def test_it_is_told_over_http():
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=POOLED)
    results = [{"id": study.ask().id, "value": 3, "covariate": 2}]
    with client_for(study) as client:
        assert client.post("/api/tell", json={"results": results}).status_code == 200
    assert study.export().select("value", "covariate").rows() == [(3, 2)]


def test_a_program_prints_it(tmp_path):
    question = ["--beats", "1", "--arms", "1,2", "--normal", "--covariate", "--budget", "2"]
    main(["run", *question, "--study", str(tmp_path / "s.db"), "--", "echo", '{"value": {arm}, "covariate": 7}'])
    assert sorted(ga.Study.open(tmp_path / "s.db").export().select("value", "covariate").rows()) == [(1, 7), (2, 7)]
