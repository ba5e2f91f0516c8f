"""The papers' own figures, and the reasons why some do not reproduce."""

import csv
import math
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Quantity(NamedTuple):
    """What a figure measures. Only an error or a regret has a number of trials, and a constant has no method."""

    statistic: str
    instance: str
    method: str = ""
    trials: int | None = None


class Published(NamedTuple):
    """A published figure. One that was read off a plot, or computed, has no runs and no standard error."""

    source: str
    value: float
    se: float | None = None
    runs: int | None = None


class Reason(NamedTuple):
    """Why a cell may miss its published figure, and the largest distance that this accounts for."""

    text: str
    up_to: float = math.inf


_NOT_TEXTBOOK = Reason("The paper's SH-G and SR-G rows do not follow from the textbook methods.")
_UNSTATED = Reason("The poster does not give this method's settings.", up_to=30)

# Patterns for "source instance method statistic".
_REASONS = {
    "table-4 isa1 *": Reason("The paper's row fits means from 0.6 to −0.6, not those of its Table 3."),
    "table-4 noa1 *": Reason("The paper's row does not follow from the means in its Table 3."),
    "table-4 med2 *": Reason("The paper's row leaves out σ = 1.2."),
    **dict.fromkeys(
        ["table-4 twog* h_theta", "table-4 twog* uniform"], Reason("The paper's row has these two cells swapped.")
    ),
    **{f"table-{table} * {method} *": _NOT_TEXTBOOK for table in (9, 10) for method in ("halving", "rejects")},
    **{f"eb-tc-figure-1? * {method} *": _UNSTATED for method in ("ttucb", "tas", "fws", "dkm")},
    "eb-tc-figure-2 * doubling-rejects *": Reason("The poster's curve steps at other times than our budgets give."),
}


def reason(source: str, cell: Quantity) -> Reason | None:
    """Return the known reason, if any, why a cell does not reproduce."""
    text = f"{source} {cell.instance} {cell.method} {cell.statistic}"
    return next((why for pattern, why in _REASONS.items() if fnmatchcase(text, pattern)), None)


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files("goodarm.papers") / "data" / name).read_text(encoding="utf-8").splitlines())


@cache
def published() -> dict[Quantity, Published]:
    """Return every published figure. All stopping times are for δ = 0.01."""
    figures: dict[Quantity, Published] = {}
    for row in _rows("apgai_hardness.csv"):
        instance = row.pop("instance")
        figures |= {Quantity(key, instance): Published("table-4", float(text)) for key, text in row.items() if text}
    for row in _rows("apgai_stopping_times.csv"):
        runs, cell = int(row["runs"]), Quantity("mean trials", row["instance"], row["method"])
        figures[cell] = Published(row["table"], float(row["mean"]), float(row["sd"]) / math.sqrt(runs), runs)
    for row in _rows("apgai_budget_errors.csv"):
        runs, error = int(row["runs"]), float(row["error"])
        cell = Quantity("error", row["instance"], row["method"], int(row["budget"]))
        figures[cell] = Published(row["table"], error, math.sqrt(error * (1 - error) / runs), runs)
    for row in _rows("eb_tc_figures.csv"):
        cell = Quantity(row["statistic"], row["instance"], row["method"], int(row["budget"]) if row["budget"] else None)
        figures[cell] = Published(f"eb-tc-{row['figure']}", float(row["value"]))
    return figures
