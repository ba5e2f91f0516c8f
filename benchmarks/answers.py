"""Times the answers of studies with many bounded arms, in CPU seconds."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from timing import heading, report

import goodarm as ga
from goodarm.web.app import create_app

NEAR_BEST = ga.NearBest(0.05)


def built(arms, each, *, goal=NEAR_BEST, storage=None):
    """Return a study with that many results for each arm."""
    rng, names = np.random.default_rng(0), [f"arm {number}" for number in range(arms)]
    study = ga.Study(names, goal=goal, outcome=ga.Bounded(0, 1), storage=storage, seed=0)
    means = np.repeat(rng.uniform(0.2, 0.8, arms), each)
    values = rng.beta(4 * means, 4 - 4 * means).round(6)
    study.record_file(pl.DataFrame({"arm": np.repeat(names, each), "value": values}))
    return study


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def tells(each, rounds, query=""):
    """Return the mean time of a tell, once the server has answered before."""
    study = built(10_000, each)
    client = TestClient(create_app(study, "token"), "http://127.0.0.1", headers={"Authorization": "Bearer token"})

    def tell():
        client.post(f"/api/tell{query}", json={"id": study.ask().id, "value": 0.5}).raise_for_status()

    tell()
    return np.mean([seconds(tell) for _ in range(rounds)])


def status():
    """Return the time of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        built(100_000, 1, storage=Path(folder, "study.db")).close()
        began = sum(os.times()[2:4])
        subprocess.run(
            [sys.executable, "-m", "goodarm", "status", "study.db"], cwd=folder, check=True, capture_output=True
        )
        return sum(os.times()[2:4]) - began


def pages(goal):
    """Return the times of a sentence and a sorted page: the first, and one after a further result."""
    study = built(10_000, 10, goal=goal)

    def page():
        result = study.result()
        return result.sentence, result.page(0, 20, by="mean", reverse=True)

    first = seconds(page)
    study.record("arm 1", 0.5)
    return first, seconds(page)


CASES = {
    "HTTP tell, 10,000 arms with a result each": lambda: tells(1, 3),
    "HTTP tell, 10,000 arms with 10 results each": lambda: tells(10, 1),
    "status, 100,000 arms with a result each": status,
}


if __name__ == "__main__":
    heading("Seconds for a whole answer")
    for case, measure in CASES.items():
        print(f"| {case} | | {measure():.2f} | |")
    heading("Seconds for a short answer")
    report("HTTP tell, 10,000 arms with a result each", tells(1, 3, "?short=true"), 0.2, "with ?short=true")
    heading("Seconds for the verdict and 20 sorted arms, of 10,000 with 10 results each")
    for goal in (NEAR_BEST, ga.Above(0.7), ga.Beats("arm 0")):
        first, later = pages(goal)
        report(type(goal).__name__, later, 1, f"{first:.2f} s the first time")
