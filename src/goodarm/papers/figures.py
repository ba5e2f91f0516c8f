"""Draws an experiment's panels."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from goodarm import specs
from goodarm.papers.captions import caption
from goodarm.papers.experiment import Experiment, Setup
from goodarm.papers.rows import Row, measured
from goodarm.simulation import Simulation
from goodarm.views import plots


class _Line(NamedTuple):
    """One method's simulations in a panel, and their rows."""

    simulations: list[Simulation]
    rows: list[Row]


_Lines = Mapping[str, _Line]


def draw(experiment: Experiment, simulations: Mapping[Setup, Simulation], path: Path) -> None:
    """Write an experiment's figure."""
    rows = {setup: measured(experiment.statistic, setup, simulations[setup]) for setup in experiment.setups}
    text = caption(experiment, [row for each in rows.values() for row in each])
    sheet = plots.new_sheet(experiment.title, [panel.title for panel in experiment.panels], text)
    for axes, panel in zip(sheet.panels, experiment.panels, strict=True):
        lines: dict[str, _Line] = {}
        for setup in panel.setups:
            # The panel's title tells of a prior, so that both panels can share a legend.
            line = lines.setdefault(setup.method.partition(",prior=")[0], _Line([], []))
            line.simulations.append(simulations[setup])
            line.rows.extend(rows[setup])
        _DRAWERS[experiment.kind](axes, lines)
    if experiment.kind == "errors" and len({setup.instance for setup in experiment.setups}) == 1:
        # Panels on one instance are there to be compared, so they get one scale.
        extent = Bbox.union([axes.dataLim for axes in sheet.panels]).get_points()
        for axes in sheet.panels:
            axes.update_datalim(extent)
            axes.autoscale()
            plots.error_axes(axes, experiment.setups[0].runs)
    plots.save_sheet(sheet, path)


def _column(rows: list[Row], key: str) -> list[float]:
    return [getattr(row, key) for row in rows]


def _mark(axes: Axes, lines: _Lines, x: Callable[[Row], float]) -> None:
    for method, line in lines.items():
        if rows := [row for row in line.rows if row.status]:
            plots.mark_published(axes, method, [x(row) for row in rows], _column(rows, "published"))


def _errors(axes: Axes, lines: _Lines) -> None:
    for method, line in lines.items():
        plots.draw_band(axes, method, *(_column(line.rows, key) for key in ("trials", "value", "low", "high")))
    _mark(axes, lines, lambda row: row.trials or 0)
    plots.error_axes(axes, max(line.simulations[0].runs for line in lines.values()))


def _regret(axes: Axes, lines: _Lines) -> None:
    plots.draw_regrets(axes, [line.simulations[0] for line in lines.values()])
    _mark(axes, lines, lambda row: row.trials or 0)


def _boxes(axes: Axes, lines: _Lines) -> None:
    plots.draw_stopping_times(axes, [line.simulations[0] for line in lines.values()])
    for place, (method, line) in enumerate(lines.items()):
        (row,) = line.rows
        if row.published is not None:
            plots.mark_published(axes, method, [row.published], [place], label=f"Published {row.statistic}")


def _sweep(axes: Axes, lines: _Lines) -> None:
    (key,) = specs.parse(next(iter(lines.values())).rows[0].instance)[1]

    def size(row: Row) -> float:
        return float(specs.parse(row.instance)[1][key])

    for method, line in lines.items():
        low, high = np.transpose([np.quantile(each.trials, [0.25, 0.75]) for each in line.simulations])
        plots.draw_band(axes, method, [size(row) for row in line.rows], _column(line.rows, "value"), low, high)
    _mark(axes, lines, size)
    plots.log_scale(axes, "y")
    if key == "arms":
        plots.log_scale(axes, "x")
    x = {"good": "Number of good arms", "arms": "Number of arms, K (log scale)"}[key]
    plots.label_axes(axes, x, "Mean trials to a verdict (log scale)")


_DRAWERS = {"errors": _errors, "regret": _regret, "boxes": _boxes, "sweep": _sweep}
