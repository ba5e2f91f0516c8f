"""The cost of a simulated trial over the floor, NumPy's standard_normal in bulk. It takes the folder of real data."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds, heading, report

import goodarm as ga

BULK = 100_000
MANY = ga.Instance.normal(np.linspace(0.55, 0, 1000))
# The two ten-arm instances give short runs, in which setting each one up counts, and long ones.
ROWS = [
    ("`apgai`, 10 arms, `thr1`", ga.Instance.named("thr1"), "apgai", 20_000, 4),
    ("`apgai`, 10 arms, `thr3`", ga.Instance.named("thr3"), "apgai", 1000, 4),
    ("`auto` for `Above`, 10 arms, `thr1`", ga.Instance.named("thr1"), "auto", 20_000, 12),
    ("`auto` for `Above`, 10 arms, `thr3`", ga.Instance.named("thr3"), "auto", 500, 12),
    ("`auto` for `NearBest`, 10 arms", ga.Instance.named("power:arms=10"), "auto", 5000, 12),
    ("`eb-tc`, 10 arms", ga.Instance.named("power:arms=10"), "eb-tc", 5000, 10),
    ("`apgai`, 1,000 arms", MANY, "apgai", 400, 20),
    ("`auto` for `Above`, 1,000 arms", MANY, "auto", 128, 20),
    ("`auto` for `NearBest`, 1,000 arms", ga.Instance.named("power:arms=1000"), "auto", 30, 40),
    ("`eb-tc`, 1,000 arms", ga.Instance.named("power:arms=1000"), "eb-tc", 3, 300),
]
CHILD = """
import sys, goodarm as ga
arms, budget = ga.Instance.normal([0] * 10), int(sys.argv[1])
ga.simulate(arms, goal=ga.Above(0), delta=1e-30, budget=1000, runs=1000, progress=False)  # enough to compile
print("ready", flush=True)
ga.simulate(arms, goal=ga.Above(0), delta=1e-30, budget=budget, runs=2, progress=False)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def simulation(instance, method, runs, jobs=1):
    goal = instance.goal or ga.Above(0.45)
    rules = {"method": method, "stopping": "auto" if method == "auto" else "mixture"}
    return partial(ga.simulate, instance, goal=goal, delta=0.01, runs=runs, seed=0, jobs=jobs, progress=False, **rules)


def draw_in_bulk(times):
    rng, out = np.random.default_rng(0), np.empty(BULK)
    for _ in range(times):
        rng.standard_normal(out=out)


def against_the_floor():
    heading("A simulated trial on one core, over the floor")
    for what, instance, method, runs, target in ROWS:
        work = simulation(instance, method, runs)
        trials = work().trials.sum()
        took = best_seconds({"ours": work, "floor": partial(draw_in_bulk, 200)}, 7)
        ours, floor = took["ours"] / trials * 1e9, took["floor"] / 200 / BULK * 1e9
        report(what, ours / floor, target, f"{ours:,.0f} ns; floor {floor:.1f} ns")
    settings = {"goal": ga.Above(0), "delta": 0.01, "runs": 2000, "seed": 0, "jobs": 1, "progress": False}
    works = {
        name: partial(ga.simulate, ga.Instance.named("noa2"), method=name, **settings) for name in ("murphy", "apgai")
    }
    trials = {name: work().trials.sum() for name, work in works.items()}
    murphy, apgai = (seconds / trials[name] * 1e9 for name, seconds in best_seconds(works).items())
    report("`murphy` over `apgai`, on `noa2`", murphy / apgai, 50, f"{murphy:.0f} ns; {apgai:.0f} ns")


def live_trials(study, trials):
    for _ in range(trials):
        study.tell(study.ask(), random.gauss(0, 1))


def scaling():
    heading("Scaling")
    for goal in (ga.Above(0), ga.NearBest(0.01)):
        studies = {
            arms: ga.Study(map(str, range(arms)), goal=goal, outcome=ga.Normal(1), delta=1e-12, seed=0)
            for arms in (10, 10_000)
        }
        for arms, study in studies.items():
            live_trials(study, arms)
        took = best_seconds({arms: partial(live_trials, study, 3000) for arms, study in studies.items()}, 1)
        detail = f"{took[10_000] / 3000 * 1e6:.0f} µs; {took[10] / 3000 * 1e6:.0f} µs"
        report(
            f"Ask and tell for `{type(goal).__name__}`, at 10,000 arms and at 10", took[10_000] / took[10], 20, detail
        )
    took = best_seconds({jobs: simulation(ga.Instance.named("thr3"), "auto", 2000, jobs) for jobs in (1, 2)}, 15)
    report("Two cores over one", took[1] / took[2], 1.7, f"{took[2]:.2f} s; {took[1]:.2f} s", at_least=True)


def child(budget, **settings):
    command = [sys.executable, "-c", CHILD, str(budget)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **settings)
    process.stdout.readline()
    return process


def waits(data):
    heading("Waits, in seconds, and memory")
    with tempfile.TemporaryDirectory() as cache:
        for what, target in (
            ("A first `simulate`, with imports and compiling", 10),
            ("A later one, from the cache", 3),
        ):
            began = time.perf_counter()
            child(10, env={**os.environ, "NUMBA_CACHE_DIR": cache}).wait()
            report(what, time.perf_counter() - began, target, "")
    endless = child(10**12)
    time.sleep(1)
    began = time.perf_counter()
    endless.send_signal(signal.SIGINT)
    endless.wait()
    report("From Ctrl-C to the process's end", time.perf_counter() - began, 1, "")
    few, many = (int(child(budget).communicate()[0]) / 1000 for budget in (1000, 50_000_000))
    report("Peak memory at 100 million trials over that at 2,000", many / few, 1.1, f"{many:.0f} MB; {few:.0f} MB")
    if data:
        columns = {"arm_column": "target_id", "counts": "funny=3,somewhat_funny=2,unfunny=1"}
        captions = ga.Instance.from_data(data / "caption_contest/651_summary_no_captions.csv", **columns)
        work = partial(ga.simulate, captions, goal=ga.Above(1.5), runs=100, seed=0, progress=False)
        detail = f"{work().trials.mean():,.0f} trials a run"
        report("100 replays of a contest of 9,250 captions", best_seconds({"": work}, 1)[""], 10, detail)


if __name__ == "__main__":
    random.seed(0)
    against_the_floor()
    scaling()
    waits(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
