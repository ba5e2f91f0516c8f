"""An experiment's measurements, each beside its published figure: the rows of its CSV file."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goodarm.papers.constants import constants
from goodarm.papers.experiment import DELTA, Experiment, Setup
from goodarm.papers.reference import Published, Quantity, published, reason
from goodarm.simulation import Simulation

# The largest distance that is a match, in each unit. Table 4 is printed in whole numbers, some of them rounded down.
LIMITS = {"se": 3.5, "percent": 10.0, "absolute": 1.0}


class Row(NamedTuple):
    """One measurement. docs/papers.md describes the columns."""

    statistic: str
    instance: str
    method: str = ""
    trials: int | None = None
    value: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    runs: int | None = None
    unfinished: int | None = None
    stopping: str = ""
    delta: float | None = None
    budget: int | None = None
    seed: int | None = None
    source: str = ""
    published: float | None = None
    published_se: float | None = None
    distance: float | None = None
    unit: str = ""
    status: str = ""
    reason: str = ""


def rows_of(experiment: Experiment, simulations: Mapping[Setup, Simulation], seed: int) -> list[Row]:
    """Return all of an experiment's rows."""
    if experiment.kind == "hardness":
        cells = (cell for cell, figure in published().items() if figure.source == experiment.name)
        return [compared(Row(*cell, value=constants(cell.instance)[cell.statistic])) for cell in cells]
    return [
        row._replace(seed=seed)
        for setup in dict.fromkeys(experiment.setups)
        for row in measured(experiment.statistic, setup, simulations[setup])
        if experiment.only_at in (None, row.trials)
    ]


def measured(statistic: str, setup: Setup, simulation: Simulation) -> list[Row]:
    """Return a simulation's rows: one for each checkpoint, or else one for its trials."""
    row = Row(statistic, setup.instance, setup.method, runs=simulation.runs, stopping=setup.stopping)
    row = row._replace(budget=setup.budget, delta=setup.delta)
    return [compared(row._replace(**numbers)) for numbers in _numbers(statistic, simulation)]


def _numbers(statistic: str, simulation: Simulation) -> Iterator[dict[str, Any]]:
    curve, runs = simulation.curve, simulation.runs
    if curve is None:
        trials = simulation.trials
        value, sd = float(trials.mean()), float(trials.std(ddof=1))
        se = sd / math.sqrt(runs)
        if statistic == "median trials":
            # The share of runs below the true median has a standard error of 1/(2√runs).
            low, value, high = np.quantile(trials, 0.5 + np.array([-0.5, 0, 0.5]) / math.sqrt(runs)).tolist()
            se = (high - low) / 2
        yield {"value": value, "se": se, "sd": sd, "unfinished": simulation.unfinished}
        return
    columns: dict[str, Any] = {"trials": curve.trials, "value": curve.simple_regret, "se": curve.simple_regret_se}
    if statistic == "error":
        columns |= {"value": curve.error, "se": np.sqrt(curve.error * (1 - curve.error) / runs)}
        columns |= {"low": curve.error_low, "high": curve.error_high}
    for place in range(len(curve.trials)):
        yield {key: column[place].item() for key, column in columns.items()}


def compared(row: Row) -> Row:
    """Return the row with its published figure, if it has one, and the distance between them."""
    cell = Quantity(row.statistic, row.instance, row.method, row.trials)
    theirs = published().get(cell)
    if theirs is None or row.value is None or row.delta not in (None, DELTA):
        return row
    distance, unit = _distance(row, row.value, theirs)
    why, status = reason(theirs.source, cell), "matches"
    # A row that is known to be wrong is not forgiven as rounded down.
    limit = 0.5 if why and unit == "absolute" else LIMITS[unit]
    if round(abs(distance), 6) > limit:
        status = "explained" if why and abs(distance) <= why.up_to else "differs"
    row = row._replace(source=theirs.source, published=theirs.value, published_se=theirs.se, status=status)
    return row._replace(distance=distance, unit=unit, reason=why.text if why and status != "matches" else "")


def _distance(row: Row, ours: float, theirs: Published) -> tuple[float, str]:
    gap = ours - theirs.value
    if row.runs is None or row.se is None:
        return gap, "absolute"
    if theirs.runs is None or theirs.se is None:
        return 100 * gap / theirs.value, "percent"
    combined = math.hypot(row.se, theirs.se)
    if row.statistic == "error":
        # Pooled, since a share of 0 would claim to have no error of its own.
        share = (ours * row.runs + theirs.value * theirs.runs) / (row.runs + theirs.runs)
        combined = math.sqrt(share * (1 - share) * (1 / row.runs + 1 / theirs.runs))
    return gap / combined if gap else 0.0, "se"


def write_rows(rows: Sequence[Row], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([Row._fields, *rows])


def read_rows(path: Path) -> list[Row]:
    """Read back what `write_rows` wrote."""

    def value(key: str, text: str) -> Any:
        kind = Row.__annotations__[key]
        if kind is str:
            return text
        return (int if kind == int | None else float)(text) if text else None

    with path.open(newline="", encoding="utf-8") as file:
        return [Row(**{key: value(key, text) for key, text in line.items()}) for line in csv.DictReader(file)]
