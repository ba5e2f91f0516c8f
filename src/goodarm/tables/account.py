"""Which rows of a table are read, and one line that says so."""

from collections.abc import Mapping, Sequence

from goodarm.errors import ChoiceError
from goodarm.tables import totals
from goodarm.tables.grid import listed
from goodarm.tables.layout import read_as_data
from goodarm.tables.shapes import Shape
from goodarm.tables.table import Table
from goodarm.tables.trace import ReadingTrace
from goodarm.tables.where import Condition, kept_rows
from goodarm.wording import counted


def wanted_rows(
    table: Table,
    shape: Shape,
    summed: list[str],
    unused: list[str],
    wanted: Sequence[Condition],
    summaries: str | None,
    trace: ReadingTrace,
    *,
    counts: bool,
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
        chosen = [each.column for each in wanted if each.equal]
        sure, doubtful = totals.labelled(table, shape.arms, summed, unused, chosen)
        doubtful &= keep
        rest = keep & ~sure & ~doubtful
        doubtful[rest] = totals.unlabelled(table.only(rest), shape.arms, shape.sources, unused, counts=counts)
        if doubtful.any() and summaries is None:
            raise totals.refusal(table, doubtful, [*shape.arms, *unused])
        if len(rows := table.rows[keep & (sure | doubtful)]):
            table.notes[:] = [note for note in table.notes if note not in map(read_as_data, rows[-20:])]
            table.notes.append(f"Passed over row{'s' * (len(rows) > 1)} {listed(rows.tolist())}: a summary of others.")
        trace.fates["summary"] = rows
        table, passed = table.only(keep & ~sure & ~doubtful), passed + len(rows)
        if table.frame.is_empty():
            ways = {"They hold results": {"summary_rows": "keep"}}
            raise ChoiceError(f"{table.place} has only rows that sum up others.", ways)
    if passed:
        left_out.append(f"{counted(passed, 'row')} of totals, titles or remarks")
    return table, left_out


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
