"""Time `analyze` against pandas.read_csv, and see how its time and memory grow with the rows.

python benchmarks/reading.py
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import best_seconds, heading, report

import goodarm as ga

ROWS = 1_000_000
# The peak in /proc starts afresh in each process, unlike that of getrusage.
PEAK = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from reading import analyze
def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
before = peak()
analyze(sys.argv[1])
print(peak() - before)
"""


def analyze(path):
    """Analyse a file under the outcome that takes the most work, down to every arm's bounds."""
    settings = {"goal": ga.Above(50), "outcome": ga.Bounded(0, 100), "arm_column": "arm", "value_column": "y"}
    return ga.analyze(path, **settings).to_dict()


def table(rows):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "arm": "arm " + pl.Series(rng.integers(100, size=rows)).cast(pl.String),
            "y": rng.uniform(0, 100, rows).round(4),
        }
    )


def megabytes(path):
    return int(subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, check=True).stdout) / 1000


def against_pandas(what, path, **dialect):
    works = {"ours": lambda: analyze(path), "pandas": lambda: pd.read_csv(path, **dialect)}
    best = best_seconds(works)
    report(what, best["ours"] / best["pandas"], 10, f"{best['ours']:.2f} s against {best['pandas']:.2f} s")


def main(folder):
    small, large, other = folder / "small.csv", folder / "large.csv", folder / "other.csv"
    rows = table(ROWS)
    rows.write_csv(small)
    heading("Analysing a million rows, against pandas.read_csv")
    against_pandas("Plain CSV", small)
    rows.write_csv(other, quote_style="always", line_terminator="\r\n")
    against_pandas("Every cell quoted, Windows line ends", other)
    rows.write_csv(other, separator=";", decimal_comma=True)
    against_pandas("Semicolons and decimal commas", other, sep=";", decimal=",")

    table(10 * ROWS).write_csv(large)
    heading("Ten million rows, against one million")
    best = best_seconds({path: lambda path=path: analyze(path) for path in (small, large)}, 4)
    report("Time", best[large] / best[small], 12, f"{best[large]:.2f} s against {best[small]:.2f} s")
    if sys.platform == "linux":
        less, more = megabytes(small), megabytes(large)
        report("Memory", more / less, 12, f"{more:.0f} MB against {less:.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
