"""The calls that a search pays for on MMLU-Pro, beside a cache of other models' scores. It takes the folder of data."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga
from goodarm.designs.history import packed
from goodarm.designs.items import item_set

RUNS, CHOICES, BATCH, CONTENDERS = 100, 20, 20, 14
GATES = [
    ("gemini-1.5-flash-002", "Meta-Llama-3_1-70B-Instruct"),
    ("Meta-Llama-3_1-70B-Instruct", "DeepSeek-Coder-V2"),
]


def paid_calls(table, arms, cached, goal, *, generalize, runs):
    """Return the mean of the paid calls and its standard error, and the share of searches that found an arm.

    Each study gets the history that a cache's file would give it, since reading the file would take most of the time.
    """
    known = {arm: table[arm].to_numpy().astype(float) for arm in cached}
    own, scores = {arm: known.pop(arm) for arm in arms if arm in known}, {arm: table[arm].to_list() for arm in arms}
    items = item_set(len(table), generalize=generalize)
    items = items._replace(design=replace(items.design, history=packed(own, list(known.values()), 0, 1)))
    calls, found = np.zeros(runs), 0
    for seed in range(runs):
        study = ga.Study(arms, goal=goal, outcome=ga.Binary(), items=items, seed=seed)
        while not study.done:
            trials = study.ask_batch(BATCH)
            study.tell_batch((trial, scores[trial.arm][trial.item_id]) for trial in trials)
            calls[seed] += sum(trial.arm not in own for trial in trials)
        found += study.result().verdict == "found"
    return f"{calls.mean():,.0f} ± {calls.std(ddof=1) / runs**0.5:.0f} ({found / runs:.0%} found)"


def main(folder):
    table = pl.read_csv(folder / "mmlu_pro/mmlu_pro_models.csv")
    models = sorted(table.drop("item").select(pl.selectors.numeric()).columns, key=lambda arm: -table[arm].mean())
    for generalize in (False, True):
        print(f"\n{generalize=}\n\n| Arms | No cache | The control cached | All others cached |")
        for new, control in GATES:
            caches = [], [control], [arm for arm in models if arm != new]
            goal = ga.Beats(control, by=-0.02)
            cells = (paid_calls(table, [control, new], each, goal, generalize=generalize, runs=RUNS) for each in caches)
            print(f"| {new} against {control} | {' | '.join(cells)} |", flush=True)
        best, goal = models[:CONTENDERS], ga.NearBest(0.02)
        cells = [
            paid_calls(table, best, each, goal, generalize=generalize, runs=CHOICES)
            for each in ([], models[CONTENDERS:])
        ]
        print(f"| The best of the {CONTENDERS} best | {cells[0]} | | {cells[1]} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    if len(sys.argv) > 1:
        main(Path(sys.argv[1]))
