"""Time the reader against pandas.read_csv, and see how its time and memory grow with the rows.

python benchmarks/reading.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import best_seconds, heading, report

from goodarm.tables import read_observations

ROWS = 1_000_000
COLUMNS = {"arm_column": "arm", "value_column": "y"}
# The peak in /proc starts afresh in each process, unlike that of getrusage.
PEAK = f"""
import sys
from goodarm.tables import read_observations
def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
before = peak()
read_observations(sys.argv[1], **{COLUMNS})
print(peak() - before)
"""


def table(rows):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "arm": "arm " + pl.Series(rng.integers(100, size=rows)).cast(pl.String),
            "y": rng.normal(50, 10, rows).round(4),
        }
    )


def megabytes(path):
    return int(subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, check=True).stdout) / 1000


def against_pandas(what, path, **dialect):
    works = {"ours": lambda: read_observations(path, **COLUMNS), "pandas": lambda: pd.read_csv(path, **dialect)}
    best = best_seconds(works)
    report(what, best["ours"] / best["pandas"], 4, f"{best['ours']:.2f} s against {best['pandas']:.2f} s")


def main(folder):
    small, large, other = folder / "small.csv", folder / "large.csv", folder / "other.csv"
    rows = table(ROWS)
    rows.write_csv(small)
    heading("A million rows, against pandas.read_csv")
    against_pandas("Plain CSV", small)
    rows.write_csv(other, quote_style="always", line_terminator="\r\n")
    against_pandas("Every cell quoted, Windows line ends", other)
    rows.write_csv(other, separator=";", decimal_comma=True)
    against_pandas("Semicolons and decimal commas", other, sep=";", decimal=",")

    table(10 * ROWS).write_csv(large)
    heading("Ten million rows, against one million")
    best = best_seconds({path: lambda path=path: read_observations(path, **COLUMNS) for path in (small, large)}, 2)
    report("Time", best[large] / best[small], 12, f"{best[large]:.2f} s against {best[small]:.2f} s")
    if sys.platform == "linux":
        less, more = megabytes(small), megabytes(large)
        report("Memory", more / less, 12, f"{more:.0f} MB against {less:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
