"""Which rows of a table are read, and one line that says so."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from goodarm.core.arrays import Flags
from goodarm.errors import ChoiceError
from goodarm.tables import spelling, totals
from goodarm.tables.grid import listed
from goodarm.tables.roles import SAMPLE, codes
from goodarm.tables.shapes import Shape
from goodarm.tables.table import Table
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.where import Condition, kept_rows
from goodarm.wording import counted, quote


def wanted_rows(
    table: Table,
    shape: Shape,
    summed: list[str],
    unused: list[str],
    wanted: Sequence[Condition],
    summaries: str | None,
    trace: ReadingTrace,
) -> tuple[Table, list[str]]:
    """Return the rows that the user wants and that do not sum up others, and what was left out."""
    keep, left_out, passed = kept_rows(table, wanted), [], table.passed
    trace.fates["filtered"] = table.rows[~keep]
    if not keep.all():
        left_out.append(f"{counted(int((~keep).sum()), 'row')} by your choice")
    if summaries == "keep":
        table = table.only(keep)
    else:
        # Sums are checked before a condition takes away some of their parts.
        others = [name for name in unused if name != table.titles]
        sure, doubtful, named = totals.summary_rows(table, shape.arms, summed, others)
        if (named & keep & ~sure & ~doubtful)[-1]:
            table.notes.append(f"Row {table.rows[-1]} was read as data. If it sums up the rows above, delete it.")
        if not (keep & ~sure & ~doubtful).any() and not keep.all():  # the user asked for the totals alone
            sure = doubtful = np.zeros_like(keep)
        doubts = {
            "may be the sum, the mean or the spread of other rows": doubtful,
            "has words above the results, so it may hold their units": _units(table, shape),
            "has a name with no results at all, so it may be a title or a note": _bare_names(table, shape),
        }
        for cause, doubted in doubts.items():
            if summaries is None and len(at := np.flatnonzero(doubted & keep)):
                labels = (table.frame[name][int(at[0])] for name in [*shape.arms, *unused])
                label = next((f" ({quote(cell)})" for cell in labels if cell), "")
                those = f"row{'s' * (len(at) > 1)} {listed(table.rows[at].tolist())}"
                ways = {f"Leave out {those}": {"summary_rows": "skip"}, "Every row is data": {"summary_rows": "keep"}}
                raise ChoiceError(f"{table.at(at[0])}{label} {cause}.", ways)
            doubtful = doubtful | doubted
        if len(rows := table.rows[keep & (sure | doubtful)]):
            table.notes.append(
                f"Passed over row{'s' * (len(rows) > 1)} {listed(rows.tolist())}: a summary of others, or a remark."
            )
        trace.fates["summary"] = rows
        table, passed = table.only(keep & ~sure & ~doubtful), passed + len(rows)
        if table.frame.is_empty():
            ways = {"They hold results": {"summary_rows": "keep"}}
            raise ChoiceError(f"{table.place} has only rows that sum up others.", ways)
    if passed:
        left_out.append(f"{counted(passed, 'row')} of totals, titles or remarks")
    return table, left_out


def _units(table: Table, shape: Shape) -> Flags:
    """Mark a first row that has words above numbers: in every column of results, or beside no arm's name."""
    marked, sources = np.zeros(table.frame.height, bool), shape.sources[:SAMPLE]
    first = pl.Series(table.frame[sources].row(0), dtype=pl.String)
    words = ~spelling.is_missing(first)
    if words.any() and not spelling.is_value(first).any():
        below = table.frame[sources[words.arg_true()[0]]][1:SAMPLE]
        below = below.filter(~spelling.is_missing(below))
        nameless = bool(shape.arms) and not any(table.frame[name][0] for name in shape.arms)
        marked[0] = len(below) > 1 and spelling.is_number(below).all() and (nameless or 1 < words.sum() == len(words))
    return marked


def _bare_names(table: Table, shape: Shape) -> Flags:
    """Mark the rows that hold only a name which no other row has, among several arms that have results."""
    others = table.frame.drop(name for name in (*shape.arms, table.titles) if name)
    bare = others.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    if not shape.arms or not bare.any():
        return np.zeros_like(bare)
    arms = codes(*map(table.labels, shape.arms))
    marked: Flags = bare & (np.bincount(arms)[arms] == 1) & (len(np.unique(arms[~bare])) > 1)
    return marked


def account_of(
    table: Table,
    shape: Shape,
    header: list[str],
    rows: int,
    left_out: list[str],
    more: Mapping[str, list[str]],
    held: str,
) -> str:
    """Say in one line what was read."""
    parts = f"an arm from each of {listed(shape.sources)}"
    if shape.arms:
        arms = f"arms from {listed(shape.arms)}" if shape.arms[0] in header else "one arm"
        parts = f"{arms}, {held} from {listed(shape.sources)}"
    parts += "".join(f", {what} from {listed(columns)}" for what, columns in more.items() if columns)
    used = {*shape.arms, *shape.sources}.union(*more.values())
    if unused := [name for name in header if name not in used]:
        left_out = [*left_out, f"the column{'s' * (len(unused) > 1)} {listed(unused, 4)}"]
    place = table.place if table.place.startswith('"') else table.place[0].lower() + table.place[1:]
    return f"Read {counted(rows, 'row')} of {place}: {parts}. Left out {'; '.join(left_out) or 'nothing'}."
