"""With a covariate or with units, wrong verdicts are no more common than δ. `pytest -s` shows the rates."""

import numpy as np
import polars as pl
import pytest

import goodarm as ga
from tests.support import covariates, units
from tests.support.covariates import bell, curved, passes, scores, skewed
from tests.support.data import data_file

pytestmark = pytest.mark.slow
ROWS = {"goal": ga.Beats("a"), "arm_column": "arm", "value_column": "y"}


def assert_within_delta(rate, runs):
    print(f"{rate:.1%} of {runs}")
    assert rate <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)


@pytest.mark.parametrize("correlation", [0.8, 0.0, -0.8])
@pytest.mark.parametrize(
    ("outcome", "draw", "level", "settings"),
    [
        (ga.Normal(), curved, 0, {"margin": 1, "most": 120, "size": 10}),
        (ga.Normal(pooled=True), bell, 5, {"margin": 0.5, "relative": True, "most": 120, "size": 10}),
        (ga.Number(), skewed, 0, {"margin": -1, "most": 2400, "size": 200}),
        (ga.Binary(), passes, 0.4, {"margin": 0.1, "most": 1200, "size": 200}),
        (ga.Bounded(0, 1), scores, 0.5, {"margin": -0.02, "most": 1200, "size": 200}),
    ],
    ids=["normal", "pooled", "number", "binary", "bounded"],
)
def test_an_arm_a_hair_short_of_the_margin_is_seldom_found(outcome, draw, level, settings, correlation):
    assert_within_delta(covariates.wrong_rate(outcome, draw, level, correlation, 100, **settings), 100)


@pytest.mark.parametrize(("case", "most", "runs"), [("Normal(pooled=True)", 0.5, 25), ("Binary()", 0.6, 100)])
def test_a_covariate_saves_trials_and_a_useless_one_costs_few(case, most, runs):
    plain, useful, useless = (covariates.mean_trials(case, each, runs, 30) for each in (None, 0.8, 0.0))
    assert useful <= most * plain
    assert useless <= 1.05 * plain


@pytest.mark.parametrize(("outcome", "size"), [(ga.Normal(), 12), (ga.Normal(pooled=True), 12), (ga.Number(), 600)])
def test_one_look_keeps_its_level(outcome, size):
    def table(seed):
        values, before = curved(np.random.default_rng(seed), np.zeros(size), 0.8)
        return pl.DataFrame({"arm": ["a", "b"] * (size // 2), "y": values, "x": before})

    rate = units.found_rate(map(table, range(80)), **ROWS, outcome=outcome, covariate_column="x", final=True)
    assert_within_delta(rate, 80)


@pytest.mark.parametrize(
    ("draw", "how", "final"),
    [
        (units.heavy_users, {"unit_column": "user_id"}, False),
        (units.heavy_users, {"unit_column": "user_id"}, True),
        (units.passages, {"unit_column": "passage", "item_column": "question"}, True),  # one look either way
    ],
)
def test_an_a_a_test_on_units_seldom_finds_a_winner(draw, how, final):
    tables = (draw(np.random.default_rng(seed)) for seed in range(40))
    assert_within_delta(units.found_rate(tables, **ROWS, outcome=ga.Binary(), final=final, **how), 40)


@pytest.mark.parametrize("final", [False, True])
def test_varieties_shuffled_within_sites_seldom_have_a_winner(final):
    trial = pl.read_csv(data_file("agridat/omer.sorghum.tsv"), separator="\t")
    tables = (units.shuffled_within_sites(trial, np.random.default_rng(seed)) for seed in range(40))
    how = {"goal": ga.Beats("G01"), "arm_column": "gen", "value_column": "yield", "unit_column": "env"}
    assert_within_delta(units.found_rate(tables, outcome=ga.Normal(pooled=True), final=final, **how), 40)


def test_exports_that_add_rows_to_their_units_seldom_have_a_winner():
    how, rng = {**ROWS, "outcome": ga.Binary(), "unit_column": "user_id"}, np.random.default_rng(0)
    assert_within_delta(
        np.mean([units.found_while_growing(units.heavy_users(rng), rng, 3, **how) for _ in range(20)]), 20
    )
