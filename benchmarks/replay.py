"""Opening a long log with and without a snapshot, and what one amendment costs a fleet of workers.

Give the number of results as an argument, or get a million. The fleet
runs in the PostgreSQL database that GOODARM_TEST_POSTGRES names, if it names one.
"""

import json
import multiprocessing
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
from goodarm.storage.rows import body_of

WORKERS = 32

# All arms are on the threshold, so every look is weighed and none ends the study.
BEGIN = """
import sys, goodarm as ga
arms = [f"arm {number}" for number in range(10)]
ga.Study(arms, goal=ga.Above(0.5), outcome=ga.Binary(), delta=1e-12, storage=sys.argv[1], seed=0).ask()
"""
OPEN = """
import resource, sys, time, goodarm as ga
trials = ga.Study.open(sys.argv[1]).result().trials
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(trials, time.process_time(), peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def run(program, storage):
    words = [sys.executable, "-c", program, str(storage)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def grow(storage, results, url, table="goodarm_log"):
    """Begin a study, and add results of random arms, each asked for and told alone."""
    run(BEGIN, storage)
    rng = random.Random(0)
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        log = sa.Table(table, sa.MetaData(), autoload_with=connection)
        first = json.loads(connection.scalar(sa.select(log.c.body).where(log.c.position == 1)))

        def row(position):
            id_, kind = (position + 1) // 2, "ask" if position % 2 else "tell"
            if kind == "ask":
                fields = {"first": id_, "arms": [rng.randrange(10)], "rng": first["rng"]}
            else:
                fields = {"ids": [id_], "fates": [float(rng.random() < 0.5)]}
            body = body_of(position, now := time.time(), {"kind": kind, **fields})
            return {"position": position, "time": now, "kind": kind, "body": body}

        positions = range(2, 2 * results + 1)
        for start in range(0, len(positions), 10_000):
            connection.execute(log.insert(), list(map(row, positions[start : start + 10_000])))


def opening(path, results):
    """Return the CPU seconds and the most megabytes of a process that opens a study and takes its result."""
    trials, seconds, megabytes = map(float, run(OPEN, path).split())
    assert trials == results
    return seconds, megabytes


def replays(folder, results):
    grow(path := folder / "study.db", results, f"sqlite:///{path}")
    heading(f"Opening a study of {results:,} results from its snapshot, over a whole replay")
    (took, held), (seconds, megabytes) = opening(path, results), opening(path, results)
    report("CPU time", seconds / took, 0.5, f"{seconds:.1f} s; {took:.1f} s")
    print(f"| Memory | {megabytes:,.0f} MB; {held:,.0f} MB | {megabytes / held:.2f} | |")


def work(url, ready, stop, pauses):
    study, longest = ga.Study.open(url), 0.0
    ready.wait()
    for _ in range(2):  # the second round is sure to come after the amendment
        while True:
            began = time.perf_counter()
            study.tell(study.ask(), random.random() < 0.5)
            longest = max(longest, time.perf_counter() - began)
            if stop.wait(1):
                break
    pauses.put(longest)


def fleet(server, results):
    name, context = f"bench_{uuid.uuid4().hex[:12]}", multiprocessing.get_context("fork")
    url = sa.make_url(server).update_query_dict({"study": name}).render_as_string(hide_password=False)
    database = sa.make_url(server).set(drivername="postgresql+psycopg")
    try:
        grow(url, results, database, f"goodarm_{name}_log")
        ga.Study.open(url).close()
        ready, stop, pauses = context.Barrier(WORKERS + 1), context.Event(), context.SimpleQueue()
        workers = [context.Process(target=work, args=(url, ready, stop, pauses), daemon=True) for _ in range(WORKERS)]
        for worker in workers:
            worker.start()
        study = ga.Study.open(url)
        ready.wait(600)
        began = time.perf_counter()
        study.amend(1, None)
        took = time.perf_counter() - began
        stop.set()
        for worker in workers:
            worker.join()
        alive = [pauses.get() for worker in workers if worker.exitcode == 0]
        heading(f"One amendment among {results:,} results in PostgreSQL, while {WORKERS} workers ask and tell")
        report(
            "The longest pause of a worker, over the replay", max(alive) / took, 1, f"{max(alive):.1f} s; {took:.1f} s"
        )
        report("Workers that died", WORKERS - len(alive), 0, f"of {WORKERS}")
    finally:
        with sa.create_engine(database, poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql(f"DROP TABLE IF EXISTS goodarm_{name}_log, goodarm_{name}_snapshot")


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as temporary:
        replays(Path(temporary), size)
    if postgres := os.environ.get("GOODARM_TEST_POSTGRES"):
        fleet(postgres, size * 2 // 5)
