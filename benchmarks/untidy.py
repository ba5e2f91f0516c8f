"""What a covariate saves, and how often covariates and units give a false winner: untidy.py [DATA]."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga

sys.path.append(str(Path(__file__).parent.parent))
from tests.support import covariates, units

DATA, RUNS = next(iter(sys.argv[1:2]), None), 100
ROWS = {"goal": ga.Beats("a"), "arm_column": "arm", "value_column": "y"}


def savings() -> None:
    print("outcome: trials without a covariate, and the ratio with a correlation of 0.8 and of 0")
    for case in covariates.CASES:
        plain, useful, useless = (covariates.mean_trials(case, each, RUNS, 30) for each in (None, 0.8, 0.0))
        print(f"{case}: {plain:,.0f}, {useful / plain:.2f}, {useless / plain:.2f}", flush=True)


def false_winners() -> None:
    print("table, outcome: false winners without final, and with it")
    cases = [
        (units.heavy_users, ga.Binary(), {"unit_column": "user_id"}),
        (units.heavy_users, ga.Number(), {"unit_column": "user_id", "per_unit": "sum"}),
        (units.passages, ga.Binary(), {"unit_column": "passage", "item_column": "question"}),
    ]
    tables = {draw: [draw(np.random.default_rng(seed)) for seed in range(RUNS)] for draw, _, _ in cases}
    for draw, outcome, how in cases:
        rates = [units.found_rate(tables[draw], **ROWS, outcome=outcome, final=final, **how) for final in (False, True)]
        print(f"{draw.__name__}, {outcome}: {rates[0]:.1%}, {rates[1]:.1%}", flush=True)
    how = {**ROWS, "outcome": ga.Binary(), "unit_column": "user_id"}
    rng = np.random.default_rng(0)
    growing = [units.found_while_growing(rows, rng, 5, **how) for rows in tables[units.heavy_users]]
    print(f"heavy_users, in any of 5 growing exports: {np.mean(growing):.1%}", flush=True)
    if DATA:
        trial = pl.read_csv(Path(DATA, "agridat", "omer.sorghum.tsv"), separator="\t")
        shuffled = [units.shuffled_within_sites(trial, np.random.default_rng(seed)) for seed in range(RUNS)]
        how = {"goal": ga.Beats("G01"), "arm_column": "gen", "value_column": "yield", "unit_column": "env"}
        for outcome in (ga.Normal(pooled=True), ga.Bounded(0, 2500)):
            rates = [units.found_rate(shuffled, outcome=outcome, final=final, **how) for final in (False, True)]
            print(f"sorghum, {outcome}: {rates[0]:.1%}, {rates[1]:.1%}", flush=True)


if __name__ == "__main__":
    false_winners()
    savings()
