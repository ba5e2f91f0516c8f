"""The rounds in which batches of 1,000 find the best of 29 models. It takes the folder of real data."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga

RUNS, BATCH, TOLERANCE = 30, 1000, 0.02


def search(scores, seed, *, generalize):
    """Return the rounds, the calls, and whether the answer is right."""
    sizes = []

    def evaluate(trials):
        sizes.append(len(trials))
        return [scores[trial.arm][trial.item] for trial in trials]

    question = {"goal": ga.NearBest(TOLERANCE), "outcome": ga.Binary(), "generalize": generalize}
    items, means = len(next(iter(scores.values()))), {name: np.mean(own) for name, own in scores.items()}
    result = ga.find(evaluate, list(scores), items=items, batch=BATCH, seed=seed, progress=False, **question)
    return len(sizes), sum(sizes), means.get(result.arm, 0) >= max(means.values()) - TOLERANCE


def main(folder):
    scores = pl.read_csv(folder / "mmlu_pro/mmlu_pro_models.csv").drop("item").to_dict(as_series=False)
    print("| generalize | Mean rounds | Runs by their rounds | Mean calls | Right |")
    for number, generalize in enumerate((True, False)):
        seeds = range(number * RUNS, (number + 1) * RUNS)
        rounds, calls, right = zip(*(search(scores, seed, generalize=generalize) for seed in seeds), strict=True)
        spread = ", ".join(f"{count}: {runs}" for count, runs in sorted(Counter(rounds).items()))
        figures = f"{np.mean(rounds):.2f} | {spread} | {np.mean(calls):,.0f} | {sum(right)} of {RUNS}"
        print(f"| {generalize} | {figures} |", flush=True)


if __name__ == "__main__" and len(sys.argv) > 1:
    main(Path(sys.argv[1]))
