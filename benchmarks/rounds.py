"""Runs and verdicts of the rounds that `goodarm run --time` makes, on simulated times that drift and stall."""

import numpy as np

import goodarm as ga
from goodarm.designs.rounds import rounds_for

NO_SLOWER = ga.Beats("old", by=-0.02, relative=True, minimize=True)
DRIFTS = {
    "steady": lambda run: 1.0,
    "20% slower after 60 runs": lambda run: 1.2 if run > 60 else 1.0,
    "0.2% slower each run": lambda run: 1 + run / 500,
}
CASES = [("identical", 1.0, 0.5, drift, 100) for drift in DRIFTS]
CASES += [("8.6% slower", 1.086, 0.5, "0.2% slower each run", 100)]
CASES += [("2.01% slower", 1.0201, 0.5, "20% slower after 60 runs", 20), ("10% faster", 0.9, 0.95, "steady", 10)]


def search(slowdown, q, drift, seed):
    """Time two commands with 3% noise, of whose runs one in 50 takes five times as long."""
    rng, rounds = np.random.default_rng(seed), {"blocks": rounds_for(q, compares=True), "method": "uniform"}
    budget = round(500 / (q * (1 - q)))
    study = ga.Study(["old", "new"], goal=NO_SLOWER, outcome=ga.Quantile(q), budget=budget, seed=seed, **rounds)

    def seconds(trial):
        usual = (slowdown if trial.arm == "new" else 1) * drift(trial.id)
        return usual * rng.normal(1, 0.03) * (5 if rng.random() < 0.02 else 1)

    while not study.done:
        study.tell_batch([(trial, seconds(trial)) for trial in study.ask_batch(2)])
    return study.result()


if __name__ == "__main__":
    print("\n| The new command is | Judged at | The machine is | Runs | Passed | Failed | Undecided |")
    print("|---|---|---|---|---|---|---|")
    for case, slowdown, q, drift, count in CASES:
        results = [search(slowdown, q, DRIFTS[drift], seed) for seed in range(count)]
        verdicts = (sum(result.verdict == kind for result in results) for kind in ("found", "none", "undecided"))
        runs = f"{np.mean([result.trials for result in results]):,.0f}"
        print("|", " | ".join([case, ga.Quantile(q).statistic, drift, runs, *map(str, verdicts)]), "|", flush=True)
