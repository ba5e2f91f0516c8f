"""The trials of a guarded search, against those of its dearest metric alone: `python -m benchmarks.guards [RUNS]`."""

import sys

import numpy as np
import polars as pl

import goodarm as ga

ROWS = 1000
ABOVE, BELOW, NO_WORSE = ga.Above(0.5), ga.Below(0.3), ga.Beats("0", by=-0.15, minimize=True)
# The goal, the guard, each arm's pass rates on both, and further settings.
CASES = {
    "The goal is dearer": (ABOVE, BELOW, [0.65, 0.4, 0.35, 0.3], [0.1] * 4, {}),
    "The guard is dearer": (ABOVE, BELOW, [0.8] * 4, [0.18, 0.4, 0.45, 0.5], {}),
    "The guard goes against the goal": (ABOVE, BELOW, [0.65, 0.9, 0.8, 0.3], [0.1, 0.6, 0.5, 0.05], {}),
    "Both are as dear": (ABOVE, BELOW, [0.65, 0.35, 0.35, 0.35], [0.17, 0.45, 0.45, 0.45], {}),
    "No arm is good": (ABOVE, BELOW, [0.3] * 6, [0.1] * 6, {}),
    "Against a control": (ga.Beats("0"), NO_WORSE, [0.4, 0.62, 0.35], [0.1, 0.05, 0.1], {}),
    "Near the best": (ga.NearBest(0.1), BELOW, [0.7, 0.55, 0.5, 0.4], [0.1] * 4, {}),
    "On 1,000 items": (ABOVE, BELOW, [0.65, 0.4, 0.35, 0.3], [0.1] * 4, {"item_column": "item"}),
    "In blocks of 8": (ga.Beats("0"), NO_WORSE, [0.4, 0.62, 0.35], [0.1, 0.05, 0.1], {"blocks": 8}),
    "In batches of 16": (ABOVE, BELOW, [0.65, 0.4, 0.35, 0.3], [0.1] * 4, {"batch": 16}),
    "Among 100 arms": (ABOVE, BELOW, [0.75] * 3 + [0.3] * 97, [0.1] * 50 + [0.6] * 50, {}),
}


def table_of(rates: list[float], guarded: list[float]) -> pl.DataFrame:
    """Return rows that have exactly these pass rates."""
    rng = np.random.default_rng(0)
    values, guards = (
        np.concatenate([rng.permutation(ROWS) < ROWS * rate for rate in each]) for each in (rates, guarded)
    )
    arms, items = np.indices((len(rates), ROWS)).reshape(2, -1)
    return pl.DataFrame({"arm": arms.astype(str), "item": items, "y": values * 1, "guard": guards * 1})


def main(runs: int, wanted: list[str]) -> None:
    """Print a row for each case."""
    print("| Case | Guarded | The goal alone | The guard alone | Ratio |\n|---|---|---|---|---|")
    for name, (goal, guard, rates, guarded, more) in CASES.items():
        if wanted and not any(word in name for word in wanted):
            continue
        table, settings = table_of(rates, guarded), dict(more)
        item = settings.pop("item_column", None)
        trials = []
        for column, asked, guards in (
            ("y", goal, {"guard": (guard, ga.Binary())}),
            ("y", goal, None),
            ("guard", guard, None),
        ):
            own = table.select("arm", column, *(guards or ()), *filter(None, [item]))
            arms = ga.Instance.from_data(own, guards=guards, arm_column="arm", value_column=column, item_column=item)
            trials.append(np.mean(ga.simulate(arms, goal=asked, runs=runs, seed=0, progress=False, **settings).trials))
        figures = " | ".join(f"{each:,.0f}" for each in trials)
        print(f"| {name} | {figures} | {trials[0] / max(trials[1:]):.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100, sys.argv[2:])
