"""The calls that a verdict on a real test set takes, beside the full run's. It takes the folder of real data."""

import sys
import warnings
from pathlib import Path

import numpy as np

import goodarm as ga

RUNS = 60
SETS = {
    "GSM8K": ("gsm8k_models/gsm8k_correct_wide.csv", {"wide": True, "item_column": "question"}),
    "MMLU-Pro": ("mmlu_pro/mmlu_pro_models.csv", {"wide": True, "item_column": "item"}),
    "WMT": (
        "wmt_mqm/mqm_ted_ende.avg_seg_scores.tsv",
        {
            "arm_column": "system",
            "value_column": "mqm_avg_score",
            "item_column": "seg_id",
            "outcome": ga.Bounded(-25, 0),
        },
    ),
}
ROWS = [
    ("GSM8K", ga.NearBest(0.02)),
    ("GSM8K", ga.Above(0.55)),
    ("MMLU-Pro", ga.Above(0.8)),
    ("MMLU-Pro", ga.NearBest(0.02)),
    ("WMT", ga.Above(-1.5)),
    ("WMT", ga.NearBest(0.5)),
]


def right_from(curve, share):
    """Return the first checkpoint from which the best guess stays right in that share of the runs."""
    first = np.flatnonzero(curve.error > 1 - share).max(initial=-1) + 1
    return f"{curve.trials[first]:,}" if first < len(curve.trials) else "never"


def calls(folder, *, generalize):
    print(f"\n{generalize=}\n")
    print(
        "| Data | Goal | Full run | Mean calls | 95% within | Share | Wrong | Undecided | Guess right in 80% | in 95% |"
    )
    for name, goal in ROWS:
        path, columns = SETS[name]
        arms = ga.Instance.from_data(folder / path, **columns)
        whole = len(arms.names) * arms.items
        steps = [int(float(f"{stop:.2g}")) for stop in 10 ** np.arange(0.5, np.log10(whole) - 0.05, 0.05)]
        runs = ga.simulate(
            arms, goal=goal, generalize=generalize, runs=RUNS, seed=0, checkpoints=[*steps, whole], progress=False
        )
        mean, error = runs.trials.mean(), runs.trials.std(ddof=1) / RUNS**0.5
        figures = f"{whole:,} | {mean:,.0f} ± {error:.0f} | {np.quantile(runs.trials, 0.95):,.0f} | {mean / whole:.1%}"
        ends = f"{runs.error_rate:.1%} | {runs.unfinished / RUNS:.0%}"
        guesses = " | ".join(right_from(runs.curve, share) for share in (0.8, 0.95))
        print(f"| {name} | {goal.description} | {figures} | {ends} | {guesses} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    if len(sys.argv) > 1:
        calls(Path(sys.argv[1]), generalize=True)
        calls(Path(sys.argv[1]), generalize=False)
