"""What a final look finds, beside the rule that allows any number. Give it the folder of real data, if you have it."""

import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga

RUNS = 1000
POOLED = ga.Normal(pooled=True)


def both(table, goal, outcome, **columns):
    return [ga.analyze(table, goal=goal, outcome=outcome, final=final, **columns) for final in (False, True)]


def found(title, outcome, draw):
    """Print how often arm 1 is labelled good against arm 0."""
    rng, wins = np.random.default_rng(0), []
    for _ in range(RUNS):
        groups = draw(rng)
        arms = np.repeat(np.arange(len(groups)), [len(group) for group in groups]).astype(str)
        table = pl.DataFrame({"arm": arms, "value": np.concatenate(groups).astype(float)})
        results = both(table, ga.Beats("0"), outcome, arm_column="arm", value_column="value")
        wins.append(["1" in result.good for result in results])
    print(f"| {title} | {' | '.join(f'{share:.1%}' for share in np.mean(wins, axis=0))} |", flush=True)


def simulated():
    print("\n| Arm 1 is found | Any number of looks | Final |")
    found("24 arms, 3 replicates, 3 sigma", POOLED, lambda rng: rng.normal(3 * np.eye(24)[1, :, None], 1, (24, 3)))
    found("5% and 7%, 2,000 each", ga.Binary(), lambda rng: rng.random((2, 2000)) < [[0.05], [0.07]])
    scores = ga.Bounded(0, 1)
    found("0.5 and 0.55, sd 0.22, 400 each", scores, lambda rng: rng.beta([[2], [2.2]], [[2], [1.8]], (2, 400)))
    found("0.4 and 0.6, sd 0.11, 25 each", scores, lambda rng: rng.beta([[8], [12]], [[12], [8]], (2, 25)))
    found("A/A, Welch, 30 and 3", ga.Normal(), lambda rng: [rng.normal(0, 1, 30), rng.normal(0, 1, 3)])


def real_data(folder):
    print("| Data | Any number of looks | Final |")
    for name, control, arms, values in [
        ("rothamsted.oats", "control", "treatment", "straw"),
        ("belamkar.wheat", "Camelot", "line", "yield"),
    ]:
        columns = {"arm_column": arms, "value_column": values, "block_column": "block"}
        anytime, final = both(folder / f"agridat/{name}.csv", ga.Beats(control), POOLED, **columns)
        print(f"| {name} | {len(anytime.good)} | {len(final.good)} |")
    rows = pl.read_csv(folder / "asos/asos.csv", schema_overrides={"experiment": pl.String}).filter(metric=1)
    last = rows.filter(pl.col("day") == pl.col("day").max().over("experiment", "variant"))
    columns = {"arm_column": "variant", "successes_column": "successes", "total_column": "n"}
    tests = [both(test, ga.Beats("control"), ga.Binary(), **columns) for test in last.partition_by("experiment")]
    anytime, final = np.sum([[result.verdict == "found" for result in test] for test in tests], axis=0)
    print(f"| ASOS, of {len(tests)} tests | {anytime} | {final} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    if len(sys.argv) > 1:
        real_data(Path(sys.argv[1]))
    simulated()
