"""Trials among many arms, with the model across arms and without it, and the best guess after four plates.

    python benchmarks/many_arms.py [DATA [screens|random|guesses]]

The random instances are from seed 0. The model's constants were chosen on the screens and on eight other instances.
"""

import dataclasses
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import goodarm as ga
from goodarm.factors import factors_of
from goodarm.methods.registry import resolve

RUNS, INSTANCES, TRIALS = 300, 40, 2e6
WELLS, PLATE, CLOSE = 384, 96, 5
SCREENS = {
    "Suzuki": ("suzuki/suzuki.csv", ["ligand", "base", "solvent"], "substrates"),
    "Amidation": ("amidation/amidation.csv", ["activator", "base", "solvent"], "substrate"),
}
OUTCOMES = {"binary": ga.Binary(), "known": ga.Normal(1), "unknown": ga.Normal()}


def without_model(method):
    """Only our own classes get the model, so a subclass goes by its index from the start."""
    return type("Plain", (type(method),), {})(**dataclasses.asdict(method))


def trials(instance, runs=RUNS, **settings):
    return ga.simulate(instance, runs=runs, seed=0, jobs=1, progress=False, **settings).trials


def screen(data, name, *, items):
    file, arm, item = SCREENS[name]
    columns = {"item_column": item} if items else {}
    return ga.Instance.from_data(data / file, arm_column=arm, value_column="yield", **columns)


def rates(arms, good):
    return ga.Instance.binary(np.where(np.arange(arms) < good, 0.8, 0.3))


def screens(data):
    suzuki, counting = screen(data, "Suzuki", items=True), {"generalize": False}
    ratings = {"arm_column": "target_id", "counts": "funny=3,somewhat_funny=2,unfunny=1"}
    captions = ga.Instance.from_data(data / "caption_contest/651_summary_no_captions.csv", **ratings)
    print("| Arms and goal | Mean trials | 95% end by |")
    for name, instance, threshold, settings in [
        ("Suzuki, by counting", suzuki, 60, counting),
        ("The same in batches of 24", suzuki, 60, counting | {"batch": 24}),
        ("Amidation, by counting", screen(data, "Amidation", items=True), 35, counting),
        ("Suzuki, with replacement", screen(data, "Suzuki", items=False), 55, {}),
        ("9,250 captions", captions, 1.5, {}),
        ("10,000 rates, 500 good", rates(10_000, 500), 0.5, {}),
        ("300 rates, one good", rates(300, 1), 0.5, {}),
        ("300 rates, none good", rates(300, 0), 0.5, {}),
    ]:
        took = trials(instance, goal=ga.Above(threshold), **settings)
        mean = f"{took.mean():,.0f} ± {took.std() / RUNS**0.5:.0f}"
        print(f"| {name}, above {threshold} | {mean} | {np.quantile(took, 0.95):,.0f} |", flush=True)


def drawn(rng, kind):
    """Draw means in units of σ from the threshold, on a grid whose factors are strong, useless or misleading."""
    while True:
        arms, gap = round(np.exp(rng.uniform(np.log(2), np.log(10_000)))), np.exp(rng.uniform(np.log(0.1), np.log(1.5)))
        good, shape = (
            rng.choice([0, 1, 1, max(1, arms // 50), max(1, arms // 5)]),
            rng.choice(["spread", "equal", "on"]),
        )
        depths = gap * (1 + rng.exponential(2, arms) * (shape == "spread")) * (shape != "on" or not good)
        means = np.sort(np.where(np.arange(arms) < good, gap, -depths))
        if (size := (16 if not good else 6 / good) * np.sum(np.maximum(abs(means), gap) ** -2.0) + 30 / gap**2) < 5e4:
            break
    side, factors = max(2, round(arms ** (1 / 3))), rng.choice(["no", "strong", "useless", "misleading"])
    codes = np.array([np.arange(arms) % side, np.arange(arms) // side % side, np.arange(arms) // side**2])
    promise = sum(rng.normal(size=arms)[each] for each in codes) + rng.normal(0, 0.3, arms)
    if factors == "misleading":  # the good arms are where the others say that the worst should be
        means = np.roll(means, good)
    means = rng.permutation(means) if factors in ("no", "useless") else means[promise.argsort().argsort()]
    centre = rng.choice([0.1, 0.5, 0.7]) if kind == "binary" else 0.0
    if kind == "binary":
        instance = ga.Instance.binary(np.clip(centre + means * np.sqrt(centre * (1 - centre)), 0.001, 0.999))
    else:
        instance = ga.Instance.normal(means)
    if factors != "no":
        instance.factors = factors_of([dict(zip("abc", map("level {}".format, arm), strict=True)) for arm in codes.T])
    name = f"{kind}, {arms:,} arms, {good} good by {gap:.2g}σ, the rest {shape}, {factors} factors"
    return name, instance, {"goal": ga.Above(centre), "outcome": OUTCOMES[kind]}, size + 2 * arms


def random(_):
    rng, shares = np.random.default_rng(0), []
    print("| Instance | Trials without the model | Share with it | Share of the 95th percentile |")
    for case in range(INSTANCES):
        name, instance, settings, size = drawn(rng, list(OUTCOMES)[case % 3])
        runs, plain = int(np.clip(TRIALS / size, 100, 1000)), resolve("auto", "threshold", settings["outcome"].evidence)
        old, new = (trials(instance, runs, method=method, **settings) for method in (without_model(plain), "auto"))
        error = np.sqrt(sum((each.std() / each.mean()) ** 2 / runs for each in (old, new)))
        shares.append((share := new.mean() / old.mean(), tail := np.quantile(new, 0.95) / np.quantile(old, 0.95)))
        print(f"| {name} | {old.mean():,.0f} | {share:.2f} ± {share * error:.2f} | {tail:.2f} |", flush=True)
    print(f"Geometric means: {np.exp(np.log(shares).mean(axis=0)).round(2)}. Worst: {np.max(shares, axis=0).round(2)}")


def ours(table, arms, rng):
    settings = {"goal": ga.NearBest(1), "outcome": ga.Bounded(-5, 105), "generalize": False}
    study = ga.Study(arms, items=table.shape[1], seed=int(rng.integers(2**31)), **settings)
    places = {name: place for place, name in enumerate(arms)}
    for _ in range(WELLS // PLATE):
        if not study.done:
            study.tell_batch((trial, table[places[trial.arm], trial.item_id]) for trial in study.ask_batch(PLATE))
    return places[study.result().best_guess]


def bayes_ucb(table, arms, rng, plate):
    """Each arm once, and then the largest mean plus 2 × 25/√n, where n counts the wells that are pending."""
    left, (sums, heard, counts) = [list(rng.permutation(row)) for row in table], np.zeros((3, len(arms)))
    for _ in range(WELLS // plate):
        means, chosen = np.where(heard, sums / np.maximum(heard, 1), 50) + 1e-6 * rng.random(len(arms)), []
        for _ in range(plate):
            index = means + 50 / np.sqrt(counts + 1e-6)
            chosen.append(arm := np.where(counts < table.shape[1], index, -np.inf).argmax())
            counts[arm] += 1
        for arm in chosen:
            sums[arm], heard[arm] = sums[arm] + left[arm].pop(), heard[arm] + 1
    return np.lexsort((sums, heard))[-1]  # the best of the most tried


def linear(table, arms, rng):
    """Random wells, and least squares on the factors and the substrate."""
    levels = np.hstack([np.eye(codes.max() + 1)[codes] for codes in factors_of(list(arms.values())).codes])
    arm, item = np.divmod(rng.choice(table.size, WELLS, replace=False), table.shape[1])
    fit = np.linalg.lstsq(np.hstack([levels[arm], np.eye(table.shape[1])[item]]), table[arm, item], rcond=None)[0]
    return (levels @ fit[: levels.shape[1]]).argmax()


def guesses(data):
    print(
        "| Screen | goodarm, in plates | Bayes-UCB, in plates | One well at a time | Random wells and a linear model |"
    )
    for name, (file, columns, item) in SCREENS.items():
        wide = pl.read_csv(data / file).pivot(item, index=columns, values="yield")
        table, rng = wide.drop(columns).to_numpy(), np.random.default_rng(0)
        arms = {str(place): row for place, row in enumerate(wide.select(columns).to_dicts())}
        ways = ours, partial(bayes_ucb, plate=PLATE), partial(bayes_ucb, plate=1), linear
        picks = [[way(table, arms, rng) for way in ways] for _ in range(RUNS)]
        close = (table.mean(axis=1) >= table.mean(axis=1).max() - CLOSE)[np.array(picks)].mean(axis=0)
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in close)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    for part in sys.argv[2:] or (["screens", "random", "guesses"] if sys.argv[1:] else ["random"]):
        {"screens": screens, "random": random, "guesses": guesses}[part](Path(*sys.argv[1:2]))
