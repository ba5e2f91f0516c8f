"""What the commands and the page do with a study on a person's behalf, beyond what a program needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from goodarm.designs import Design, Items
from goodarm.errors import InputError, nothing_recorded
from goodarm.study import requests
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import Disposition, Recorded, Told, Undone
from goodarm.study.log.revisions import Revisions, revisions_in
from goodarm.study.log.state import StudyState
from goodarm.study.plates import well_in_block
from goodarm.study.study import Study
from goodarm.views.news import amended, counts_amended
from goodarm.wording import counted, quote

if TYPE_CHECKING:
    import polars


class Listed(NamedTuple):
    """A trial or a recorded result, which stands for `times` equal results. `columns` are its arm's own."""

    id: int
    arm: str
    columns: dict[str, str]
    disposition: Disposition | None
    times: int
    block: int | None
    item: str | int | None
    well: str | None = None  # of a pending trial in a block


class Desk:
    """Lists a few rows without reading the log, and makes changes that are safe to send twice."""

    def __init__(self, study: Study) -> None:
        self._study, self._journal = study, study._journal
        self.name, self.mark = self._journal.log.name, self._journal.settings.mark
        self.title = self._journal.log.title
        self.revision = self._journal.revision
        self._read = 1  # the position up to which `_keyed` has the log's keys
        self._keyed: dict[tuple[int, str], tuple[list[float], list[str]]] = {}

    @property
    def batch_size(self) -> int:
        """How many trials to ask for when nobody says: one, or a block."""
        with self._journal.lock:
            state = self._journal.current()
            return state.question.design.batch_size(len(state.names) - len(state.retired))

    def oldest_pending(self, most: int) -> list[Listed]:
        """Return the pending trials that were asked for first."""
        with self._journal.lock:
            state = self._journal.current()
            return _listed(state, state.ledger.pending()[:most])

    def by_ids(self, ids: Sequence[int]) -> list[Listed]:
        """Return these rows."""
        with self._journal.lock:
            state = self._journal.current()
            return _listed(state, [requests.row_of(state, id_) for id_ in ids])

    def sheet(self, ids: Sequence[int]) -> "polars.DataFrame":
        """Return these trials as a sheet to fill in."""
        from goodarm.study.files.sheets import sheet_of

        return sheet_of(self._journal, ids)

    def tell(self, dispositions: list[tuple[int, Disposition]]) -> None:
        """Give each id its value, "failed" or "cancelled", as one look. One bad pair refuses them all."""

        def telling(state: StudyState) -> Told | None:
            rows: list[tuple[int, Disposition]] = [
                (requests.row_of(state, id_), given)
                if isinstance(given, str)
                else requests.checked_value(state, id_, given)
                for id_, given in dispositions
            ]
            return requests.telling(state, rows)

        with nothing_recorded():
            self._journal.write(telling)

    def amend(self, id_: int, value: Disposition | None) -> str:
        """Amend a result, and say what it was, so that a slip can be seen and undone."""
        with self._journal.lock:
            state = self._journal.current()
            row = requests.row_of(state, id_)
            arm, was, is_count = (
                state.names[state.ledger.arms[row]],
                state.disposition_of(row),
                state.ledger.is_count(row),
            )
            self._study.amend(id_, value)
            if is_count:
                return counts_amended(id_, arm, state.ledger.values[row], dropped=value is None)
        if isinstance(value, str):
            return f"Trial {id_}, of {quote(arm)}, is now {value}."
        return amended(id_, arm, was, value)

    def record(
        self, arm: str, values: list[float], key: str | None = None, items: Sequence[str | int] | None = None
    ) -> None:
        """Record the values, each on its item, unless the key has already. A known key with others is refused."""
        results = by_item(self._study.question.design, values, items)
        if key is None:
            self._study.record(arm, results)
            return

        def recording(state: StudyState) -> Recorded | None:
            self._read_keys()
            if (known := self._keyed.get((requests.arm_number(state, arm), key))) is None:
                event = requests.recording(state, arm, results)
                return event and replace(event, key=key)
            if values and known != (values, [str(item) for item in items or ()]):
                raise InputError(
                    f"The key {quote(key)} was recorded for {quote(arm)} with other values. "
                    "Give new results a new key, or amend the old ones. Nothing was recorded."
                )
            return None

        with self._journal.lock:
            self._read_keys()  # the slow part, before other writers are kept waiting
            self._journal.write(recording)

    def undo(self, number: int) -> str:
        """Take back a change, and say what it was."""
        with self._journal.lock:
            changes = self._study.changes()
            self._study.undo(number)
        change = changes[number - 1]
        source = f" from {quote(change.source)}" if change.source else ""
        again = " What it told is pending again." * (change.kind == "tell")
        return f"Took back change {number} ({change.summary}{source}).{again}"

    def _read_keys(self) -> None:
        events, undone = self._journal.events(self._read), Revisions().undone
        if any(isinstance(event, Undone) for event in events):
            self._read, self._keyed, events = 1, {}, self._journal.events()
            undone = revisions_in(events).undone
        for event in events:
            if isinstance(event, Recorded) and event.key is not None and self._read not in undone:
                strata = event.strata if event.strata is not None and self._study.question.design.has_items else ()
                items = [str(self._study.question.design.trial_fields(item)["item_id"]) for item in strata]
                self._keyed[int(event.arms[0]), event.key] = list(event.values), items
            self._read += 1


def by_item(design: Design, values: list[float], items: Sequence[str | int] | None) -> list[float] | dict[str, float]:
    """Return results as `Study.record` takes them."""
    if not isinstance(design, Items):
        if items:
            raise InputError("This study has no items. Give the results alone. Nothing was recorded.")
        return values
    ids = [str(item) for item in items or ()]
    if len(ids) != len(values) or len(set(ids)) < len(ids):
        raise InputError(
            f"Each result belongs to an item of its own, and this names {counted(len(set(ids)), 'item')} for "
            f'{counted(len(values), "result")}. Give each its item\'s id (--item ID, or "items" in JSON). '
            "Nothing was recorded."
        )
    return dict(zip(ids, values, strict=True))


def _listed(state: StudyState, rows: Sequence[int]) -> list[Listed]:
    from goodarm.study.files.export import arm_columns  # loads Polars

    arms, is_blocked = [state.ledger.arms[row] for row in rows], state.question.design.blocked
    columns = arm_columns([state.configs[arm] for arm in arms], np.arange(len(arms))).to_dicts() or [{}] * len(arms)
    return [
        Listed(
            id=row + 1,
            arm=state.names[arm],
            columns={name: cell for name, cell in cells.items() if cell},
            disposition=state.disposition_of(row),
            times=state.ledger.times[row],
            block=state.question.design.trial_fields(state.ledger.strata[row]).get("block"),
            item=state.question.design.trial_fields(state.ledger.strata[row]).get("item_id"),
            well=well_in_block(state.ledger, row) if is_blocked and state.ledger.statuses[row] == PENDING else None,
        )
        for row, arm, cells in zip(rows, arms, columns, strict=True)
    ]
