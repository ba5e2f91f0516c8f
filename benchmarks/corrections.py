"""What correcting one of a long study's last thousand results costs, over a whole replay: the slowest of three.

Give the number of results as an argument, or get 100,000. GOODARM_TEST_POSTGRES may name a PostgreSQL database.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import sqlalchemy as sa
from timing import heading, report

import goodarm as ga
from goodarm.tables import Upload

ARMS, ROUNDS, TARGET = [f"arm {number}" for number in range(10)], 3, 0.1
COMMAND = [sys.executable, "-m", "goodarm"]


def seconds(work, *arguments, **keywords):
    began = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - began


def upload(study, passes, said="replace"):
    """Record a day's counts, or a newer version of them."""
    rows = "".join(f"1,{arm},{passes},10\n" for arm in ARMS)
    columns = {"arm_column": "arm", "successes_column": "passes", "total_column": "n", "key_column": "day"}
    study.record_file(Upload("day.csv", f"day,arm,passes,n\n{rows}".encode()), **{said: True}, **columns)


def grown(storage, results):
    """Each result is asked for and told alone. All arms are on the threshold, so no look ends the study."""
    study = ga.Study(ARMS, goal=ga.Above(0.5), outcome=ga.Binary(), delta=1e-12, storage=storage, seed=0)
    rng = random.Random(0)
    for left in range(results, 0, -500):
        if left == 1000:
            upload(study, 5, "new")
        with study._journal.together():
            for _ in range(500):
                study.tell(study.ask(), rng.random() < 0.5)
    return study


def command(*words):
    subprocess.run([*COMMAND, *map(str, words)], check=True, capture_output=True)


def measure(where, storage, results):
    study = grown(storage, results)
    other = storage and ga.Study.open(storage)
    whole = min(seconds(study.amend, id_, None) for id_ in (1, 2))
    heading(f"Corrections among {results:,} results {where}, over a whole replay of {whole:.2f} s")

    def show(what, times, beside=whole):
        report(what, max(times) / beside, TARGET, f"{max(times) * 1000:,.0f} ms")

    ids, changes = iter(range(results - 950, results)), iter(range(results - 990, results - 970))
    show("Amend, one after another", [seconds(study.amend, next(ids), None) for _ in range(ROUNDS)])
    show("Undo", [seconds(study.undo, next(changes)) for _ in range(ROUNDS)])
    study.tell_batch((trial, 1) for trial in study.pending())
    show("Replace a file", [seconds(upload, study, 4 + turn % 2) for turn in range(ROUNDS)])
    if not other:
        return
    lags = []
    for _ in range(ROUNDS):
        other.pending()
        study.amend(next(ids), None)
        lags.append(seconds(other.pending))
    show("Another worker catches up", lags)
    show("Open and amend", [seconds(lambda: ga.Study.open(storage).amend(next(ids), None)) for _ in range(ROUNDS)])
    first, status = seconds(command, "amend", storage, 3, "--drop"), seconds(command, "status", storage)
    heading(f"The command, over {first:.2f} s for an early result. `goodarm status` takes {status:.2f} s")
    show("`goodarm amend`", [seconds(command, "amend", storage, next(ids), "--drop") for _ in range(ROUNDS)], first)
    show("With `--undo`", [seconds(command, "amend", storage, "--undo", next(changes)) for _ in range(ROUNDS)], first)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    measure("in memory", None, size)
    with tempfile.TemporaryDirectory() as folder:
        measure("in SQLite", Path(folder, "study.db"), size)
    if server := os.environ.get("GOODARM_TEST_POSTGRES"):
        name, url = f"bench_{uuid.uuid4().hex[:12]}", sa.make_url(server)
        try:
            measure("in PostgreSQL", url.update_query_dict({"study": name}).render_as_string(hide_password=False), size)
        finally:
            with sa.create_engine(url.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool).begin() as database:
                database.exec_driver_sql(f"DROP TABLE IF EXISTS goodarm_{name}_log, goodarm_{name}_snapshot")
