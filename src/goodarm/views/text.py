"""Results and simulations as plain text that is safe for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from goodarm.errors import printable, shorten
from goodarm.results import ArmResult, Result
from goodarm.views.numbers import counted, fixed
from goodarm.views.sentence import decimals

if TYPE_CHECKING:
    from goodarm.simulation import Simulation

_MOST_ROWS = 20
_NAME_WIDTH = 36


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """Lay rows out in columns, each aligned as "<" or ">" says."""
    widths = [max(cell_len(row[place]) for row in rows) for place in range(len(align))]

    def pad(cell: str, width: int, side: str) -> str:
        space = " " * (width - cell_len(cell))
        return cell + space if side == "<" else space + cell

    return "\n".join("  ".join(map(pad, row, widths, align)).rstrip() for row in rows)


def ranked(result: Result) -> list[ArmResult]:
    """Return the arms with the verdict or guess first, then those labelled good, and otherwise by mean."""
    sign, good = result._question.goal.sign, set(result.good)
    return sorted(
        result.arms,
        key=lambda arm: (arm.arm != result.best_guess, arm.arm not in good, arm.mean is None, -sign * (arm.mean or 0)),
    )


def result_text(result: Result) -> str:
    """Return the sentence, and a table of the leading arms."""
    places, arms = decimals(result), ranked(result)
    labels = dict.fromkeys(result.good, "good") | dict.fromkeys(result.bad, "bad")
    rows = [["arm", "trials", "mean", "low", "high", ""]]
    for arm in arms[:_MOST_ROWS]:
        numbers = fixed(arm.mean, places), fixed(arm.low, places, towards=-1), fixed(arm.high, places, towards=1)
        rows.append([shorten(printable(arm.arm), _NAME_WIDTH), f"{arm.trials:,}", *numbers, labels.get(arm.arm, "")])
    lines = [result.sentence, "", columns(rows, "<>>>><")]
    if len(arms) > _MOST_ROWS:
        lines.append(f"… and {counted(len(arms) - _MOST_ROWS, 'more arm')}")
    return "\n".join(lines)


def simulation_table(simulations: Sequence[Simulation]) -> str:
    """Return a row for each simulation: its trials to a verdict, and how often it erred or ran out of budget."""
    rows = [["method", "runs", "mean trials", "sd", "median", "95th pct", "wrong", "unfinished", "simple regret"]]
    for simulation in simulations:
        summary = simulation.to_dict()
        rows.append(
            [
                printable(summary["method"]),
                f"{summary['runs']:,}",
                *(fixed(summary["trials"][key], 0) for key in ("mean", "sd", "median", "q95")),
                f"{summary['error_rate']:.2%}",
                f"{summary['unfinished']:,}",
                "" if summary["simple_regret"] is None else f"{summary['simple_regret']:.3g}",
            ]
        )
    curves = [["method", "trials", "wrong", "95% interval", "simple regret"]]
    for simulation in simulations:
        if (curve := simulation.curve) is not None:
            for at, trials in enumerate(curve.trials):
                interval = f"{curve.error_low[at]:.2%} to {curve.error_high[at]:.2%}"
                regret = "" if curve.simple_regret is None else f"{curve.simple_regret[at]:.3g}"
                curves.append([printable(simulation.method), f"{trials:,}", f"{curve.error[at]:.2%}", interval, regret])
    without_regret = not any(row[-1] for row in rows[1:])
    tables = [table for table in (rows, curves) if len(table) > 1]
    return "\n\n".join(columns(table, "<" + ">" * (len(table[0]) - 1 - without_regret)) for table in tables)
