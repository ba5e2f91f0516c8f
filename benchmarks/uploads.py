"""What the 100th daily upload costs, over the 10th: the median of five days each, in SQLite."""

import statistics
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from timing import heading, report

import goodarm as ga
from goodarm.tables import Upload

VISITORS, TARGET = 200, 1.5
ROWS = {"arm_column": "arm", "value_column": "bought"}
COUNTS = {"arm_column": "arm", "successes_column": "sales", "total_column": "visits", "key_column": "date"}


def export(day, how):
    rng, when = np.random.default_rng(day), date(2026, 1, 1) + timedelta(day)
    if how is COUNTS:
        lines = ["date,arm,sales,visits", *(f"{when},{arm},{rng.binomial(1000, 0.05)},1000" for arm in "ab")]
    else:
        rows = (f"v{day}-{at},{when},{'ab'[at % 2]},{int(rng.random() < 0.05)}" for at in range(VISITORS))
        lines = ["visitor,date,arm,bought", *rows]
    return Upload(f"{when}.csv", "\n".join(lines).encode())


def seconds(storage, day, how, study=None):
    table, began = export(day, how), time.process_time()
    (study or ga.Study.open(storage)).record_file(table, **how)
    return time.process_time() - began


def measure(what, how, folder):
    """Two studies take their last uploads in turns, first open and then opened for each."""
    paths = {days: Path(folder, f"{days}.db") for days in (10, 100)}
    studies = {
        days: ga.Study(["a", "b"], goal=ga.NearBest(0.0001), outcome=ga.Binary(), storage=path)
        for days, path in paths.items()
    }
    for days, study in studies.items():
        for day in range(days - 5):
            seconds(None, day, how, study)
    for state, turns in (("open", range(-5, 0)), ("opened anew", range(5))):
        kept = studies if state == "open" else {}
        times = [[seconds(path, days + turn, how, kept.get(days)) for days, path in paths.items()] for turn in turns]
        early, late = map(statistics.median, zip(*times, strict=True))
        report(f"{what}, {state}", late / early, TARGET, f"{1000 * late:.0f} ms, against {1000 * early:.0f}")


if __name__ == "__main__":
    heading("The 100th daily upload, over the 10th")
    for what, how in (("Counts", COUNTS), ("Visitors", ROWS), ("Keyed visitors", ROWS | {"key_column": "visitor"})):
        with tempfile.TemporaryDirectory() as folder:
            measure(what, how, folder)
