"""The CPU time of a first plan, with nothing compiled, and of simulating on items and in blocks beside a live study."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial

from timing import best_seconds, heading, report

import goodarm as ga

IMPORTS = "-c", "import scipy.stats, numba, polars"
PLANS = {
    "Five binary arms": "--n-arms 5 --above 0.5 --binary --margin 0.1",
    "3% against 3.3%": "--means old=0.03,new=0.033 --beats old --binary",
}
MEANS = {"old": 0.7, "a": 0.75, "b": 0.7, "c": 0.65}
QUESTION = {"goal": ga.Beats("old"), "outcome": ga.Binary(), "budget": 2000}
DESIGNS = [("On 2,000 items", {"items": 2000}, 20), ("In blocks of 16", {"blocks": 16}, 5)]


def cpu_seconds():
    """Return the processor's time for this process and for its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cold(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        settings = {**os.environ, "NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, *arguments], env=settings, check=True, capture_output=True)


def first_plans():
    heading("A first `goodarm plan`, over the import of SciPy, Numba and Polars")
    works = {name: partial(cold, "-m", "goodarm", "plan", *flags.split(), "--seed=0") for name, flags in PLANS.items()}
    took = best_seconds({"imports": partial(cold, *IMPORTS), **works}, clock=cpu_seconds)
    for name in PLANS:
        report(name, took[name] / took["imports"], 5, f"{took[name]:.2f} s; imports {took['imports']:.2f} s")


def live(design):
    rng, trials = random.Random(0), 0
    for seed in range(3):
        study = ga.Study(list(MEANS), **QUESTION, **design, seed=seed)
        while not study.done:
            batch = study.ask_batch(design.get("blocks", 1))
            study.tell_batch((trial, rng.random() < MEANS[trial.arm]) for trial in batch)
            trials += len(batch)
    return trials


def simulated(design):
    arms = ga.Instance.binary(MEANS)
    return ga.simulate(arms, **QUESTION, **design, runs=200, seed=0, jobs=1, progress=False).trials.sum()


def designs():
    heading("A compiled trial: how many times as fast as a live study's")
    for what, design, target in DESIGNS:
        works = {"live": partial(live, design), "simulated": partial(simulated, design)}
        trials = {name: work() for name, work in works.items()}
        slow, fast = (took / trials[name] * 1e6 for name, took in best_seconds(works, clock=cpu_seconds).items())
        report(what, slow / fast, target, f"{fast:,.1f} µs; live {slow:,.0f} µs", at_least=True)


if __name__ == "__main__":
    first_plans()
    designs()
