"""`goodarm reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from goodarm.cli.options import Jobs, Json, option
from goodarm.cli.output import print_json, say

_NAMES = "table-4 to table-11, figure-1 to figure-23, eb-tc-figure-1a, -1b or -2. All of them by default."


def reproduce(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help=_NAMES)] = None,
    *,
    out: Annotated[Path, option("--out", "DIR", "The folder for the CSV files and plots.")] = Path("reproduced"),
    runs: Annotated[int | None, option("--runs", "N", "At most this many runs in each simulation.")] = None,
    seed: Annotated[int, option("--seed", "N", "The seed of every simulation.")] = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Run the experiments of the APGAI paper and the EB-TC poster, and set our figures beside theirs.

    Example:

    goodarm reproduce table-11 figure-3 --runs 100
    """
    from goodarm.papers import runner
    from goodarm.papers.report import report, tally
    from goodarm.simulation.simulator import COMPILING

    running = runner.reproduce(names or [], out, runs=runs, seed=seed, jobs=jobs)
    say(f"Each method is compiled for its first long simulation. {COMPILING}")
    finished = []
    for each in running:
        finished.append(each)
        say(f"Wrote {' and '.join(map(str, each.files))} ({each.place}).")
        if not as_json:
            print(report(each.experiment, each.rows), end="\n\n", flush=True)
    if as_json:
        documents = [
            {
                "name": experiment.name,
                "title": experiment.title,
                "files": [str(file) for file in files],
                "rows": [row._asdict() for row in rows],
            }
            for experiment, rows, files, _ in finished
        ]
        print_json({"experiments": documents})
    else:
        print(tally([row for each in finished for row in each.rows]))
        if runs is not None:
            print("With few runs, a figure can miss by chance.")
