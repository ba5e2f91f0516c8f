"""Makes three studies to look at with `goodarm serve`. All their results are made up.

    python examples/sample_studies.py FOLDER

Each is made once, so one that you rename or remove stays so. To get them afresh, delete FOLDER/.goodarm/examples.
A study that is already there is left as it is.
"""

import random
import sys
import tempfile
from pathlib import Path

import goodarm as ga


def with_plates(path: Path, rng: random.Random) -> None:
    """Four plates that differ from each other, and a fifth that waits for its results."""
    yields = {"standard": 52, "XPhos": 61, "SPhos": 55, "RuPhos": 66, "JohnPhos": 38, "dppf": 47}
    with ga.Study(
        list(yields),
        goal=ga.Beats("standard"),
        outcome=ga.Bounded(0, 100),
        blocks=24,
        max_arms=8,
        storage=path,
        seed=1,
    ) as study:
        for shift in (0, -7, 5, 2):
            plate = study.ask_batch(24)
            study.tell_batch({trial.id: round(rng.gauss(yields[trial.arm] + shift, 5), 1) for trial in plate})
        study.ask_batch(24)


def under_way(path: Path, rng: random.Random) -> None:
    """A pass mark with a budget, about a third of which is used."""
    rates = {"untreated": 0.4, "soaked": 0.78, "chilled": 0.86, "scarified": 0.7, "smoked": 0.6}
    with ga.Study(
        list(rates), goal=ga.Above(0.7), outcome=ga.Binary(), budget=200, max_arms=7, storage=path, seed=2
    ) as study:
        for _ in range(5):
            study.tell_batch({trial.id: rng.random() < rates[trial.arm] for trial in study.ask_batch(12)})
        study.ask_batch(6)


def finished(path: Path, rng: random.Random) -> None:
    """A search for the best, run to its verdict."""
    strengths = {
        f"{heat} °C, {hours} h": 30 + 3 * hours - abs(heat - 80) / 4 for heat in (60, 80, 100) for hours in (1, 2)
    }
    with ga.Study(
        list(strengths), goal=ga.NearBest(1), outcome=ga.Normal(2), max_arms=8, storage=path, seed=3
    ) as study:
        while not study.done:
            study.tell_batch({trial.id: round(rng.gauss(strengths[trial.arm], 2), 1) for trial in study.ask_batch(6)})


def main(folder: Path) -> None:
    (made := folder / ".goodarm" / "examples").mkdir(parents=True, exist_ok=True)
    samples = {"Glue curing": finished, "Seed germination": under_way, "Ligand screen": with_plates}
    for name, make in samples.items():
        if (made / name).exists():
            continue
        if not (path := folder / f"{name} (example).db").exists():
            with tempfile.TemporaryDirectory(dir=folder) as aside:  # so that an interrupt leaves no half of a study
                make(draft := Path(aside, path.name), random.Random(name))
                draft.rename(path)
        (made / name).touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
