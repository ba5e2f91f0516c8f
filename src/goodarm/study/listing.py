"""A few of a study's rows, for a person to fill in or check. Unlike an export, this never reads the log."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from goodarm.study import entries
from goodarm.study.export import arm_columns
from goodarm.study.journal import Journal
from goodarm.study.ledger import PENDING
from goodarm.study.state import Fate, State


class Listed(NamedTuple):
    """A trial or a recorded result, which stands for `times` equal results. `columns` are its arm's own."""

    id: int
    arm: str
    columns: dict[str, str]
    fate: Fate | None
    times: int


def oldest_pending(journal: Journal, most: int) -> list[Listed]:
    """Return the pending trials that were asked for first."""
    with journal.lock:
        state = journal.current()
        return _listed(state, state.ledger.pending()[:most])


def newest_closed(journal: Journal, most: int) -> list[Listed]:
    """Return the rows that are not pending, from the highest id down."""
    with journal.lock:
        state = journal.current()
        closed = (row for row in reversed(range(len(state.ledger))) if state.ledger.statuses[row] != PENDING)
        return _listed(state, list(islice(closed, most)))


def by_id(journal: Journal, id_: int) -> Listed:
    """Return one row."""
    with journal.lock:
        state = journal.current()
        return _listed(state, [entries.row_of(state, id_)])[0]


def _listed(state: State, rows: Sequence[int]) -> list[Listed]:
    arms = [state.ledger.arms[row] for row in rows]
    columns = arm_columns([state.configs[arm] for arm in arms], np.arange(len(arms))).to_dicts() or [{}] * len(arms)
    return [
        Listed(
            id=row + 1,
            arm=state.names[arm],
            columns={name: cell for name, cell in cells.items() if cell},
            fate=state.fate_of(row),
            times=state.ledger.times[row],
        )
        for row, arm, cells in zip(rows, arms, columns, strict=True)
    ]
