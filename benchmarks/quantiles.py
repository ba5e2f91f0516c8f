"""Runs to a verdict on times, by their median and p95, and the work of a trial as a study grows."""

import time
import warnings

import numpy as np

import goodarm as ga

NO_SLOWER = ga.Beats("old", by=-0.02, relative=True, minimize=True)
CASES = (
    ("identical, median, margin 2%", 1.0, 0.5, NO_SLOWER, 200),
    ("8.6% slower, median, margin 2%", 1.086, 0.5, NO_SLOWER, 200),
    ("identical, median, within 2% of the best", 1.0, 0.5, ga.NearBest(0.02, relative=True, minimize=True), 100),
    ("identical, p95 below 1.15", 1.0, 0.95, ga.Below(1.15), 40),
    ("10% faster, p95, margin 2%", 0.9, 0.95, NO_SLOWER, 40),
)


def search(slowdown: float, q: float, goal: ga.Beats | ga.Below | ga.NearBest, seed: int) -> ga.Result:
    """Time two commands with 3% noise, of whose runs one in 50 takes five times as long."""
    rng = np.random.default_rng(seed)

    def evaluate(trial: ga.Trial) -> float:
        return (slowdown if trial.arm == "new" else 1) * rng.normal(1, 0.03) * (5 if rng.random() < 0.02 else 1)

    return ga.find(evaluate, ["old", "new"], goal=goal, outcome=ga.Quantile(q), seed=seed, progress=False)


def trial_time(history: int) -> float:
    """Return the seconds that a trial takes once each of two tied arms has so many results."""
    rng, study = np.random.default_rng(0), ga.Study(["old", "new"], goal=ga.Beats("old"), outcome=ga.Quantile(0.5))
    values = rng.random(history)
    for arm in ("old", "new"):
        study.record(arm, values)
    start = time.process_time()
    for _ in range(2000):
        study.tell(study.ask(), rng.random())
    return (time.process_time() - start) / 2000


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    for name, slowdown, q, goal, runs in CASES:
        results = [search(slowdown, q, goal, seed) for seed in range(runs)]
        found, withheld = sum(r.verdict == "found" for r in results), sum(bool(r.withheld) for r in results)
        print(f"{name}: {np.mean([r.trials for r in results]):.0f} runs, {found} of {runs} found, {withheld} withheld")
    print(f"A trial after 100,000 results an arm, against 1,000: {trial_time(100_000) / trial_time(1000):.1f} times")
