"""Ask and tell in a live study, beside Optuna's random sampler on ten arms.

`--sqlite` runs the race on SQLite alone, as under a tool that slows each sync.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from timing import best_seconds, heading, report

import goodarm as ga

ARMS = [f"arm {number}" for number in range(10)]
BIN = Path(sys.executable).parent


def ours(storage=None, arms=ARMS, goal=None):
    """Return a study that checks its stopping rule at every trial and never stops: all arms are on the threshold."""
    return ga.Study(arms, goal=goal or ga.Above(0.5), outcome=ga.Binary(), delta=1e-12, storage=storage, seed=0)


def theirs(storage=None):
    return optuna.create_study(storage=storage, study_name="bench", sampler=optuna.samplers.RandomSampler(0))


def try_ours(study, trials):
    for _ in range(trials):
        study.tell(study.ask(), random.random() < 0.5)


def try_theirs(study, trials):
    for _ in range(trials):
        trial = study.ask()
        trial.suggest_categorical("arm", ARMS)
        study.tell(trial, float(random.random() < 0.5))


def race(what, mine, other, trials, target):
    """Time many short rounds, so that both get some on a quiet machine."""
    took = best_seconds({"ours": partial(try_ours, mine, trials), "theirs": partial(try_theirs, other, trials)}, 10)
    detail = f"{took['ours'] / trials * 1e6:,.0f} µs; Optuna {took['theirs'] / trials * 1e6:,.0f} µs"
    ratio = took["theirs"] / took["ours"]
    report(what, ratio, target, detail, at_least=True) if target else print(f"| {what} | {detail} | {ratio:.2f} | |")


def race_on_sqlite(folder, trials):
    """Both wait for the disk, so the time of a sync is given with the ratio."""
    with open(folder / "synced", "wb", buffering=0) as file:
        sync = best_seconds({"": lambda: [(file.write(b"."), os.fsync(file.fileno())) for _ in range(20)]})[""] / 20
    what = f"SQLite, where a sync takes {sync * 1e3:.2f} ms"
    race(what, ours(folder / "a.db"), theirs(f"sqlite:///{folder}/optuna.db"), trials, 8)


def grown(storage, results):
    """Return a study of that many results, each asked for and told by itself, and stored in one go."""
    with (study := ours(storage))._journal.together():
        try_ours(study, results)
    return study


def history(what, smalls, large, trials):
    """Add up enough trials for the large study to pay for its snapshots and its share of collecting garbage."""
    rounds = [
        best_seconds({"small": partial(try_ours, small, trials), "large": partial(try_ours, large, trials)}, 1)
        for small in smalls
    ]
    more, less = (sum(took[size] for took in rounds) / len(rounds) / trials * 1e6 for size in ("large", "small"))
    report(what, more / less, 1.5, f"{more:,.0f} µs; {less:,.0f} µs")


def main(folder):
    heading("A trial of a live study: how many times as fast as Optuna, or how many times the cost")
    race("In memory", ours(), theirs(), 400, 2.5)
    race("In memory, `NearBest`", ours(goal=ga.NearBest(0.001)), theirs(), 400, 2.5)
    race_on_sqlite(folder, 60)
    journal = JournalStorage(JournalFileBackend(str(folder / "optuna.log")))
    race("SQLite, beside Optuna's journal file", ours(folder / "b.db"), theirs(journal), 60, None)
    history(
        "At 100,000 results and at 1,000, in memory", [grown(None, 1000) for _ in range(30)], grown(None, 100_000), 1000
    )
    history("The same on SQLite", [grown(folder / "small.db", 1000)], grown(folder / "large.db", 100_000), 2100)

    space = json.dumps({"arm": {"name": "CategoricalDistribution", "attributes": {"choices": ARMS}}})
    commands = {
        "small": [BIN / "goodarm", "ask", folder / "a.db"],
        "large": [BIN / "goodarm", "ask", folder / "large.db"],
        "optuna": [BIN / "optuna", "ask", "--storage", f"sqlite:///{folder}/optuna.db", "--study-name", "bench"],
    }
    commands["optuna"] += ["--sampler", "RandomSampler", "--search-space", space]
    run = partial(subprocess.run, check=True, capture_output=True)
    took = best_seconds({name: partial(run, command) for name, command in commands.items()}, 5)
    report(
        "`goodarm ask` and `optuna ask`",
        took["small"] / took["optuna"],
        1,
        f"{took['small']:.2f} s; {took['optuna']:.2f} s",
    )
    report(
        "`goodarm ask` at 100,000 results and at 300",
        took["large"] / took["small"],
        2,
        f"{took['large']:.2f} s; {took['small']:.2f} s",
    )


if __name__ == "__main__":
    random.seed(0)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as temporary:
        race_on_sqlite(Path(temporary), 20) if "--sqlite" in sys.argv else main(Path(temporary))
