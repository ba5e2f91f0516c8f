"""Simulated runs, as their views see them, and as a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from goodarm.core.arrays import Floats, Ints
from goodarm.views.numbers import fixed
from goodarm.views.text import columns
from goodarm.wording import plain, printable


class Curve(NamedTuple):
    """How good the answer is after each number of trials. A run that has stopped keeps its verdict.

    Attributes:
        trials: The checkpoints.
        error: The share of runs whose answer is wrong.
        error_low, error_high: Its 95% Wilson interval.
        simple_regret: For `NearBest`, the answer's mean distance from the best arm. Else None.
        simple_regret_se: The standard error of that mean.
    """

    trials: Ints
    error: Floats
    error_low: Floats
    error_high: Floats
    simple_regret: Floats | None
    simple_regret_se: Floats | None

    def to_dict(self) -> dict[str, list[float] | None]:
        """Return the columns as lists."""
        return {key: None if column is None else column.tolist() for key, column in self._asdict().items()}


class Runs(Protocol):
    """What is shown of a `Simulation`."""

    method: str
    runs: int
    trials: Ints
    unfinished: int
    curve: Curve | None

    def to_dict(self) -> dict[str, Any]: ...


def amount(cost: float) -> str:
    """Write a simulated cost to three digits."""
    rounded = float(f"{cost:.3g}")
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e15 else plain(rounded)


def simulation_table(simulations: Sequence[Runs]) -> str:
    """Return a row for each simulation: its trials to a verdict, and how often it erred or ran out of budget."""
    rows = [_cells(simulation.to_dict()) for simulation in simulations]
    curves = [["method", "trials", "wrong", "95% interval", "simple regret"]]
    for simulation in simulations:
        if (curve := simulation.curve) is not None:
            for at, trials in enumerate(curve.trials):
                interval = f"{curve.error_low[at]:.2%} to {curve.error_high[at]:.2%}"
                regret = "" if curve.simple_regret is None else f"{curve.simple_regret[at]:.3g}"
                curves.append([printable(simulation.method), f"{trials:,}", f"{curve.error[at]:.2%}", interval, regret])
    summaries = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    tables = [table for table in (summaries, curves) if len(table) > 1]
    return "\n\n".join(map(_filled_columns, tables))


def _cells(summary: dict[str, Any]) -> dict[str, str]:
    """Return a simulation's row, by heading."""
    trials, full_run = summary["trials"], summary["full_run"]
    statistics = {"mean trials": "mean", "sd": "sd", "median": "median", "95th pct": "q95"}
    return {
        "method": printable(summary["method"]),
        "runs": f"{summary['runs']:,}",
        **{heading: fixed(trials[key], 0) for heading, key in statistics.items()},
        "mean rounds": "" if summary["rounds"] is None else fixed(summary["rounds"]["mean"], 1),
        "full run": "" if full_run is None else f"{full_run:,}",
        "share": "" if full_run is None else f"{amount(100 * trials['mean'] / full_run)}%",
        "wrong": f"{summary['error_rate']:.2%}",
        "unfinished": f"{summary['unfinished']:,}",
        "mean cost": "" if summary["cost"] is None else amount(summary["cost"]["mean"]),
        "simple regret": "" if summary["simple_regret"] is None else f"{summary['simple_regret']:.3g}",
    }


def _filled_columns(table: list[list[str]]) -> str:
    filled = [column for column in zip(*table, strict=True) if any(column[1:])]
    return columns([list(row) for row in zip(*filled, strict=True)], "<" + ">" * (len(filled) - 1))
