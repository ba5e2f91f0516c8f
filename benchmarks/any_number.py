"""How wide `Number()`'s intervals are beside gbstats', and how often it errs.

Give it a Python that has gbstats, and the folder of real data if you have it.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))
from tests.support import skewed  # noqa: E402

RUNS = 500
SUMMARIES = {"arm_column": "variant", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}


def own_widths(table, **columns):
    for final in (False, True):
        result = ga.analyze(table, goal=ga.Beats("control"), outcome=ga.Number(), final=final, split="any", **columns)
        arm = next(arm for arm in result.arms if arm.arm != "control")
        for ends in ((arm.difference_low, arm.difference_high), (arm.lift_low, arm.lift_high)):
            yield np.inf if None in ends else ends[1] - ends[0]


def simulated(share, sizes, lift):
    rng = np.random.default_rng(0)
    for _ in range(5):
        old, new = (rng.lognormal(0, 1, size) * (rng.random(size) < share) for size in sizes)
        arms = {"control": old, "new": new * (1 + lift)}
        yield [(len(each), each.mean(), each.std(ddof=1)) for each in arms.values()], list(own_widths(arms))


def asos(folder):
    """Each variant against its control on the last day, in the metric that is not binary."""
    rows = pl.read_csv(folder / "asos" / "asos.csv", infer_schema_length=None).filter(pl.col("metric") != 1)
    rows = rows.filter(pl.col("day") == pl.col("day").max().over("experiment")).drop_nulls(["mean", "sd"])
    for test in rows.partition_by("experiment"):
        control = test.filter(variant="control").select("variant", "n", "mean", "sd")
        for other in test.filter(pl.col("variant") != "control").select(control.columns).iter_slices(1):
            pair = pl.concat([control, other])
            yield pair.drop("variant").rows(), list(own_widths(pair, **SUMMARIES))


def widths(python, folder):
    cases = {
        "Lognormal, 20,000 each": simulated(1, (20_000, 20_000), 0),
        "Lognormal, 180,000 and 20,000": simulated(1, (180_000, 20_000), 0.1),
        "95% zeros, 200,000 each, 20% worse": simulated(0.05, (200_000, 200_000), -0.2),
        "99% zeros, 500,000 each": simulated(0.01, (500_000, 500_000), 0),
        "99% zeros, 1,800,000 and 200,000": simulated(0.01, (1_800_000, 200_000), 0),
    }
    print("| Width over gbstats': median (largest) | Difference | Lift | Final difference | Final lift | Over 1.1 |")
    for title, case in (cases | ({"ASOS, as summaries": asos(folder)} if folder else {})).items():
        pairs, ours = zip(*case, strict=True)
        theirs = subprocess.check_output([python, HERE / "gbstats_widths.py"], input=json.dumps(pairs), text=True)
        shares = (np.array(ours) / json.loads(theirs)).T
        cells = " | ".join(f"{np.median(each):.2f} ({each.max():.2f})" for each in shares)
        print(f"| {title} | {cells} | {(shares > 1.1).any(axis=0).sum()} of {len(pairs)} |", flush=True)


def errors(folder):
    laws = skewed.LAWS | {"lognormal, σ = 2": skewed.lognormal(2, 2000)}
    if folder:
        laws["WMT"] = skewed.penalties(folder / "wmt_mqm" / "mqm_ted_ende.avg_seg_scores.tsv")
    print(f"\n| Wrong verdicts: anytime; the worse of two final looks | {' | '.join(skewed.SPLITS)} |")
    for title, law in laws.items():
        cells = []
        for split in skewed.SPLITS.values():
            final = max(skewed.final_errors(law, split, RUNS, int(law.enough * part)) for part in (0.4, 1))
            cells.append(f"{skewed.anytime_errors(law, split, RUNS) / RUNS:.1%}; {final / RUNS:.1%}")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
    sizes = np.geomspace(100, 3000, 10).astype(int)
    counts = [[skewed.ratio_errors(split, RUNS, sizes, lower=True, final=each) for each in (0, 1)] for split in (1, 9)]
    print(f"| heavy users | | {' | '.join(f'{anytime / RUNS:.1%}; {final / RUNS:.1%}' for anytime, final in counts)} |")


def steered():
    """Four equal arms under the default method, which shares out the trials by their results."""
    arms = ga.Instance.from_data(dict.fromkeys("abcd", np.random.default_rng(0).lognormal(0, 1, 20_000)))
    runs = ga.simulate(
        arms, goal=ga.Beats("a", 1e-9, minimize=True), outcome=ga.Number(), budget=4000, runs=RUNS, seed=0, jobs=1
    )
    print(f"\nFour lognormal arms, steered for 4,000 trials: {runs.error_rate:.1%} false winners")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    data = Path(sys.argv[2]) if sys.argv[2:] else None
    widths(sys.argv[1], data)
    errors(data)
    steered()
