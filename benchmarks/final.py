"""What a final look finds, how often it errs, and what it takes. Give it the folder of real data, if you have it."""

import resource
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.look import weigh
from goodarm.question import pose

RUNS = 1000
POOLED, OWN = ga.Normal(pooled=True), ga.Normal()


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
    found("Own spreads, 3 and 3, 3 sigma", OWN, lambda rng: rng.normal([[0], [3]], 1, (2, 3)))
    found("Own spreads, 10 and 10, 1.2 sigma", OWN, lambda rng: rng.normal([[0], [1.2]], 1, (2, 10)))


def looks(outcome, sizes, draw):
    """Yield the test's findings against arm 0, before any check of its premises. `draw` makes the rows' results."""
    rng, arms = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    names, unset = [str(arm) for arm in range(len(sizes))], dict.fromkeys(["confidence", "delta", "budget"])
    question = pose(names, goal=ga.Beats("0"), outcome=outcome, method="auto", stopping="auto", **unset)
    for _ in range(4 * RUNS):
        yield weigh(question, names, CellMatrix.of(len(sizes), arms, 1.0 * draw(rng, arms), np.ones_like(arms), None))[
            1
        ]


def wrong_finds():
    print("\n| Own spreads, equal means | Wrong finds |")
    for sizes, spread in [([16] + [2] * 40, 1), ([12] + [3] * 28, 1), ([27, 3], 1), ([27, 3], 30), ([900, 100], 1)]:
        runs = looks(OWN, sizes, lambda rng, arms, spread=spread: rng.normal(0, np.where(arms > 0, spread, 1)))
        share = np.mean([bool(run.good) for run in runs])
        print(f"| {sizes[0]} controls, {len(sizes) - 1} of {sizes[1]}, spread {spread} | {share:.1%} |", flush=True)


def missed_intervals():
    print("\n| Tables | Some difference is missed | Some lift is |")
    for title, outcome, sizes, means in [
        ("Pooled, 2 arms of 10, just worse", POOLED, [10] * 2, [10, 9.99]),
        ("Pooled, 2 arms of 10, better", POOLED, [10] * 2, [10, 11]),
        ("Pooled, 24 arms of 3, just worse", POOLED, [3] * 24, [10] + [9.99] * 23),
        ("Pooled, 24 arms of 3, far apart", POOLED, [3] * 24, [10, *np.linspace(2, 18, 23)]),
        ("Binary, 20% and 24%, 40 each", ga.Binary(), [40] * 2, [0.2, 0.24]),
    ]:
        means, missed = np.array(means), []

        def draw(rng, arms, means=means, outcome=outcome):
            return rng.random(len(arms)) < means[arms] if outcome.is_binary else rng.normal(means[arms])

        truths = {"difference": means - means[0], "lift": means / means[0] - 1}
        for ends in (run.bounds().more for run in looks(outcome, sizes, draw)):
            missed.append([((ends[f"{of}_low"] > at) | (ends[f"{of}_high"] < at)).any() for of, at in truths.items()])
        print(f"| {title} | {' | '.join(f'{share:.1%}' for share in np.mean(missed, axis=0))} |", flush=True)


def screens():
    """Time 21,000 arms of 3 wells, 50 of them good, with a control for each 7 wells. The memory is the peak so far."""
    print("\n| Screen | Good arms | Seconds | MB |")
    rng, size = np.random.default_rng(0), 21_000
    for outcome, wells in [(POOLED, size), (POOLED, 84), (ga.Bounded(0, 100), 84)]:
        plates = np.arange(3 * size) // wells
        arms = np.concatenate([*(rng.permutation(size) + 1 for _ in range(3)), np.zeros_like(plates[::7])])
        plates = np.append(plates, plates[::7])
        values = rng.normal(30 + 8 * ((arms > 0) & (arms <= 50)) + rng.normal(0, 2, plates.max() + 1)[plates])
        table = pl.DataFrame({"arm": arms.astype(str), "plate": plates.astype(str), "value": values})
        columns, start = {"arm_column": "arm", "value_column": "value", "block_column": "plate"}, time.process_time()
        good = ga.analyze(table, goal=ga.Beats("0"), outcome=outcome, final=True, **columns).to_dict()["good"]
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"| {outcome}, {plates.max() + 1} blocks | {len(good)} | {seconds:.0f} | {peak} |", flush=True)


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
    tests = [
        both(test, ga.Beats("control"), ga.Binary(), split="any", **columns) for test in last.partition_by("experiment")
    ]
    anytime, final = np.sum([[result.verdict == "found" for result in test] for test in tests], axis=0)
    print(f"| ASOS, of {len(tests)} tests | {anytime} | {final} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    screens()
    if len(sys.argv) > 1:
        real_data(Path(sys.argv[1]))
    simulated()
    wrong_finds()
    missed_intervals()
