"""Units that pair the arms, and units that grow."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from goodarm.tables import Upload
from tests.support.units import heavy_users, passages

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
ROWS = {"arm_column": "arm", "value_column": "y"}
BETTER = {"goal": ga.Beats("a"), **ROWS}


def sites(name="site"):
    site, arm, _ = np.indices((12, 2, 3)).reshape(3, -1)
    values = 10 * site + 5 * arm + np.random.default_rng(0).normal(size=len(arm))
    return pl.DataFrame({name: site, "arm": np.array(["a", "b"])[arm], "y": values})


@pytest.mark.parametrize("final", [False, True])
def test_units_that_meet_every_arm_pair_them(final):
    result = ga.analyze(sites(), **BETTER, outcome=ga.Normal(pooled=True), unit_column="site", final=final)
    assert result.trials == 24
    assert '"b" is better than "a" for a typical site,' in str(result)


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("site", "at these sites"),
        ("Batch_ID", "at these batches"),
        ("city", "at these cities"),
        ("<b>", 'at these values of "<b>"'),
    ],
)
def test_a_verdict_within_blocks_is_about_those(name, scope):
    result = ga.analyze(sites(name), **BETTER, outcome=ga.Normal(pooled=True), block_column=name)
    assert f'"b" is better than "a" {scope},' in str(result)


@pytest.mark.parametrize("outcome", [ga.Normal(), ga.Normal(1), ga.Number()])
def test_pairs_without_a_proof_are_refused(outcome):
    with pytest.raises(ga.InputError, match="each unit meets several arms"):
        ga.analyze(sites(), **BETTER, outcome=outcome, unit_column="site")


def test_a_study_refuses_units_that_meet_several_arms():
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Normal())
    with pytest.raises(ga.InputError, match="each unit meets several arms"):
        study.record_file(sites(), **ROWS, unit_column="site")


def test_a_passage_is_one_result_in_one_file_or_in_one_for_each_arm():
    rows = passages(np.random.default_rng(0)).with_columns(y=pl.col("y") | (pl.col("arm") == "b").cast(int))
    how = {"goal": ga.Beats("a"), "outcome": ga.Binary(), "value_column": "y", "unit_column": "passage"}
    result = ga.analyze(rows, arm_column="arm", item_column="question", **how)
    assert (result.trials, "for a typical passage" in str(result)) == (80, True)
    files = [Upload(f"{arm}.csv", rows.filter(arm=arm).drop("arm").write_csv().encode()) for arm in "ab"]
    assert ga.analyze(files, item_column="question", **how).arms == result.arms
    notes = ga.analyze(rows[1:], arm_column="arm", item_column="question", **how).notes
    assert any("In 1 unit the arms have different numbers" in note for note in notes)


def test_shares_of_passes_are_weighed_as_bounded():
    rows = heavy_users(np.random.default_rng(0))
    binary, bounded = (
        ga.analyze(rows, **BETTER, outcome=each, unit_column="user_id") for each in (ga.Binary(), ga.Bounded(0, 1))
    )
    assert (binary.trials, binary.arms) == (300, bounded.arms)


def test_a_growing_export_counts_each_unit_once():
    rows = heavy_users(np.random.default_rng(0)).sample(fraction=1, shuffle=True, seed=0)
    study = ga.Study(["a", "b"], goal=ga.Beats("a"), outcome=ga.Bounded(0, 1))
    for share in (0.2, 0.5, 1.0):
        export = rows[: int(share * len(rows))]
        receipt = study.record_file(export, **ROWS, unit_column="user_id", replace=True)
        whole = ga.analyze(export, **BETTER, outcome=ga.Bounded(0, 1), unit_column="user_id")
        assert study.result().trials == export["user_id"].n_unique()
        assert study.result().row("b").mean == pytest.approx(whole.row("b").mean)
        assert any("needs each to be final" in note for note in receipt.notes) == (share > 0.2)
    assert not any("to be final" in note for note in study.record_file(rows, replace=True).notes)


def sessions():
    """Each user has two sessions. Those of "b" buy more often, and take three times as long."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(2000), 2)
    bought, ms = rng.random(4000) < 0.1 + 0.1 * (user % 2), rng.lognormal(5, 0.3, 4000) * (1 + 2 * (user % 2))
    return pl.DataFrame({"user": user, "arm": np.array(["a", "b"])[user % 2], "y": bought.astype(int), "ms": ms})


def test_any_row_of_a_unit_does_not_turn_a_guards_times_into_passes():
    question = {"outcome": ga.Binary(), "guards": {"ms": (ga.Below(200), ga.Quantile(0.5))}}
    result = ga.analyze(sessions(), **BETTER, **question, unit_column="user", per_unit="any")
    assert result.guards["ms"].row("b").mean == pytest.approx(455, rel=0.05)
    assert result.sentence.startswith('Not good enough: on the median of "ms", "b" is not below 200, with')
    assert 'The guard "ms" is on each unit\'s mean, and not on single rows.' in result.notes


def test_a_quantile_is_of_the_units_means_only_if_that_is_asked_for():
    question = {"goal": ga.Below(900), "outcome": ga.Quantile(0.95), "arm_column": "arm", "value_column": "ms"}
    with pytest.raises(ga.InputError, match=r'is not the p95 of the rows.*per_unit="mean"'):
        ga.analyze(sessions().drop("y"), **question, unit_column="user")
    for table, how in [(sessions(), {"per_unit": "mean"}), (sessions().gather_every(2), {})]:
        assert ga.analyze(table.drop("y"), **question, unit_column="user", **how).trials == 2000


def test_a_quantile_is_of_an_items_mean_only_if_that_is_asked_for():
    question = {"goal": ga.Below(900), "outcome": ga.Quantile(0.95), "arm_column": "arm", "value_column": "ms"}
    table = sessions().drop("y").with_columns(pl.col("user") // 2)
    with pytest.raises(ga.InputError, match=r'is not the p95 of the rows.*reduce="mean"'):
        ga.analyze(table, **question, item_column="user")
    assert ga.analyze(table, **question, item_column="user", reduce="mean").trials == 2000
