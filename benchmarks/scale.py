"""Times studies, simulations and plans of very many arms, in CPU seconds."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import heading, report

import goodarm as ga

PLATE, SCORES = 96, ga.Bounded(0, 1)
GRID = {name: range(10) for name in "abcde"}
QUESTIONS = {
    "Above, pass rates": {"goal": ga.Above(0.5), "outcome": ga.Binary()},
    "Above, normal": {"goal": ga.Above(0.5), "outcome": ga.Normal()},
    "Above, on items": {"goal": ga.Above(0.5), "outcome": SCORES, "items": 200},
    "Above, in blocks": {"goal": ga.Above(0.5), "outcome": SCORES, "blocks": PLATE},
    "Beats, scores": {"goal": ga.Beats, "outcome": SCORES},
    "Beats, on items": {"goal": ga.Beats, "outcome": SCORES, "items": 200},
    "NearBest, scores": {"goal": ga.NearBest(0.1), "outcome": SCORES},
}


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def screen(settings, storage):
    """Return the seconds to a grid's first trial, and the most for a plate, its results and the study's result."""
    rng = np.random.default_rng(0)

    def begin():
        arms = ga.grid(**GRID)
        goal = ga.Beats(next(iter(arms))) if settings["goal"] is ga.Beats else settings["goal"]
        study = ga.Study(arms, storage=storage, seed=0, **settings | {"goal": goal})
        return study, study.ask_batch(2 if "blocks" in settings else 1)

    def results(trials):
        draw = partial(rng.binomial, 1, 0.3) if settings["outcome"].is_binary else partial(rng.beta, 3, 7)
        return [(trial, draw()) for trial in trials]

    (study, trials), first = timed(begin)
    with study:
        study.tell_batch(results(trials))
        plates = []
        for _ in range(3):
            trials, asking = timed(partial(study.ask_batch, PLATE))
            plates.append((asking, timed(partial(study.tell_batch, results(trials)))[1], timed(study.result)[1]))
    return first, *np.max(plates, axis=0)


def compared(path, arms, each, design, outcome):
    """Store a study of arms against a control, with that many scores for each."""
    rng, names = np.random.default_rng(0), [f"arm {number}" for number in range(arms)]
    means = np.repeat(rng.uniform(0.2, 0.8, arms), each)
    values = rng.binomial(1, means) if outcome.is_binary else rng.beta(4 * means, 4 - 4 * means).round(6)
    table = {"arm": np.repeat(names, each), "value": values}
    settings = {"item": {"items": 10 * each}, "block": {"blocks": True}}.get(design, {})
    with ga.Study(names, goal=ga.Beats(names[0]), outcome=outcome, storage=path, seed=0, **settings) as study:
        if design:
            strata = study.question.design.order(0)[:each] if design == "item" else np.arange(each)
            table[design] = np.tile(strata, arms)
        study.record_file(pl.DataFrame(table), **{f"{design}_column": design} if design else {})


def status(design, outcome):
    """Return the time of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        compared(Path(folder, "study.db"), 3000, 20, design, outcome)
        began = sum(os.times()[2:4])
        command = [sys.executable, "-m", "goodarm", "status", "study.db", "--json"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return sum(os.times()[2:4]) - began


def live():
    heading("Seconds for a grid of 100,000 arms")
    for name, settings in QUESTIONS.items():
        for where in ("memory", "SQLite"):
            with tempfile.TemporaryDirectory() as folder:
                first, plate, tell, result = screen(settings, None if where == "memory" else Path(folder, "study.db"))
            report(f"First trial: {name}, in {where}", first, 2, "from the call of `grid`")
            report(f"A plate of {PLATE}: the same", plate, 1, f"{tell:.2f} s to tell it, {result:.2f} s for the result")


def statuses():
    heading("`status --json` under Beats with 3,000 arms and 20 scores each, against independent trials")
    for kind, outcome in (("Pass rates", ga.Binary()), ("Scores", SCORES)):
        plain = status(None, outcome)
        for name, design in (("on items", "item"), ("in blocks", "block")):
            took = status(design, outcome)
            report(f"{kind} {name}", took / plain, 2, f"{took:.1f} s; {plain:.1f} s")


def foresight():
    heading("Seconds to simulate and to plan pass rates above 0.5 in batches of 96, once compiled")
    settings = {"goal": ga.Above(0.5), "batch": PLATE, "seed": 0, "progress": False}
    for arms in (10_000, 10_000, 100_000):  # the first round compiles
        instance = ga.Instance.binary(np.where(np.arange(arms) % 20, 0.3, 0.8))
        simulating = timed(partial(ga.simulate, instance, runs=100, **settings))[1]
        planning = timed(partial(ga.plan, arms, outcome=ga.Binary(), margin=0.2, **settings))[1]
        print(f"| {arms:,} arms | {simulating:.1f} s for 100 runs | {planning:.1f} | |", flush=True)


if __name__ == "__main__":
    for part in (live, statuses, foresight):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
