"""Our figures beside the published ones, as text."""

from collections import Counter
from collections.abc import Sequence

from goodarm.papers.experiment import Experiment
from goodarm.papers.rows import Row
from goodarm.views.text import columns

_PLACES = {"error": 4, "simple regret": 4, "mean trials": 0, "median trials": 0}
_DISTANCES = {"se": "{:+z.1f} se", "percent": "{:+z.1f}%", "absolute": "{:+z,.1f}"}


def comparison(rows: Sequence[Row]) -> tuple[list[list[str]], list[str]]:
    """Return a table of the rows that have a published figure, headings first, and the notes that it points to."""
    reasons = list(dict.fromkeys(row.reason for row in rows if row.reason))
    table = [["instance", "method", "trials", "ours", "published", "distance", "status"]]
    if rows and not rows[0].method:
        table[0][1] = "constant"
    for row in rows:
        # A table's cell is shown even where the paper has only a dash.
        if row.status or (row.unfinished and row.unfinished == row.runs):
            places = _PLACES.get(row.statistic, 1)
            status = row.status + (f" [{reasons.index(row.reason) + 1}]" if row.reason else "")
            table.append(
                [
                    row.instance,
                    row.method or row.statistic,
                    "" if row.trials is None else f"{row.trials:,}",
                    _with_error(row.value, row.se, places),
                    _with_error(row.published, row.published_se, places),
                    _DISTANCES[row.unit].format(row.distance) if row.unit else "–",
                    status or "no run stopped",
                ]
            )
    if not any(line[2] for line in table[1:]):
        table = [line[:2] + line[3:] for line in table]
    return table, [f"[{number}] {text}" for number, text in enumerate(reasons, 1)]


def _with_error(value: float | None, se: float | None, places: int) -> str:
    if value is None:
        return "–"
    if se is None:
        return f"{value:,.{places}f}"
    return f"{value:,.{places}f} ± {se:,.{places if places or se >= 10 else 1}f}"


def runs_text(counts: Sequence[int | None]) -> str:
    """Return the likes of "1,000 runs" and "100 or 1,000 runs", or nothing where nothing was simulated."""
    distinct = sorted({count for count in counts if count})
    return " or ".join(f"{count:,}" for count in distinct) + " runs" if distinct else ""


def report(experiment: Experiment, rows: Sequence[Row]) -> str:
    """Return an experiment's heading and its comparison."""
    runs = runs_text([row.runs for row in rows])
    heading = f"{experiment.name}: {experiment.title}" + (f" ({runs})" if runs else "")
    table, notes = comparison(rows)
    if len(table) == 1:
        return f"{heading}\nThe paper gives no numbers to compare."
    return "\n".join([heading, columns(table, "<<" + ">" * (len(table[0]) - 3) + "<"), *notes])


def tally(rows: Sequence[Row]) -> str:
    """Return a sentence on how many published figures match. One that several experiments show counts once."""
    statuses: dict[tuple[object, ...], str] = {}
    for row in rows:
        if row.status:
            statuses.setdefault(row[:4], row.status)
    counts = Counter(statuses.values())
    return (
        f"Published figures: {counts['matches']} matched, {counts['explained']} missed for a known reason, "
        f"{counts['differs']} missed for none."
    )
