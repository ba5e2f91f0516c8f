"""The one runner: it simulates an experiment's setups, and writes its files."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from goodarm import checks
from goodarm.errors import InputError
from goodarm.papers.catalogue import select
from goodarm.papers.experiment import Experiment, Setup
from goodarm.papers.rows import Row, rows_of, write_rows
from goodarm.simulation import Instance, Simulation, simulate
from goodarm.views.progress import progress_bar
from goodarm.wording import quote, setting


class Reproduced(NamedTuple):
    """An experiment whose files are written, and its place among those asked for, as in "3 of 34"."""

    experiment: Experiment
    rows: list[Row]
    files: list[Path]
    place: str


def reproduce(
    names: Iterable[str], out: Path, *, runs: int | None = None, seed: int = 0, jobs: int | None = None
) -> Iterator[Reproduced]:
    """Check the request, then run the named experiments (all, without names) and yield each as it finishes.

    Args:
        names: Such as "table-11", "figure-3" and "eb-tc-figure-1a".
        out: The folder for the files. Those of an earlier run are replaced.
        runs: The most runs in any simulation. By default each has its paper's number.
        seed: Every simulation's seed, so that no result depends on which other experiments are run.
        jobs: How many threads to use.
    """
    experiments = select(names)
    if runs is not None:
        most = checks.whole(runs, "The number of runs", least=2)
        experiments = [experiment.with_at_most(most) for experiment in experiments]
    seed = checks.seed_or_random(seed)
    jobs = None if jobs is None else checks.whole(jobs, "The number of jobs")
    _check_folder(out, [name for experiment in experiments for name in experiment.files])
    return _run(experiments, out, seed, jobs)


def _check_folder(out: Path, names: Iterable[str]) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        for name in names:
            if (out / name).exists():
                (out / name).open("a").close()
    except OSError as error:
        place = quote(str(error.filename or out))
        mend = f"Give another folder with {setting('out')}."
        raise InputError(f"Cannot write to {place}: {error.strerror}. {mend}") from None


def _run(experiments: list[Experiment], out: Path, seed: int, jobs: int | None) -> Iterator[Reproduced]:
    done: dict[Setup, Simulation] = {}
    for number, experiment in enumerate(experiments, 1):
        place = f"{number} of {len(experiments)}"
        todo = [setup for setup in dict.fromkeys(experiment.setups) if setup not in done]
        with progress_bar(f"{experiment.name} ({place})", total=len(todo), show=None) as update:
            for count, setup in enumerate(todo):
                update(count, f"{setup.method} on {setup.instance}")
                done[setup] = run_setup(setup, seed=seed, jobs=jobs)
        rows, files = rows_of(experiment, done, seed), [out / name for name in experiment.files]
        write_rows(rows, files[0])
        for plot in files[1:]:
            from goodarm.papers.figures import draw

            draw(experiment, done, plot)
        yield Reproduced(experiment, rows, files, place)


def run_setup(setup: Setup, *, seed: int, jobs: int | None = None) -> Simulation:
    """Run one simulation."""
    settings = setup._asdict()
    return simulate(Instance.named(settings.pop("instance")), **settings, seed=seed, jobs=jobs, progress=False)
