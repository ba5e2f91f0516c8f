"""Every read of a study. What is so now comes from its state, and what happened from the index of its log."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.results import Result
from goodarm.study import requests
from goodarm.study.history import CHANGES, LoggedChange, given_by
from goodarm.study.index import LogIndex
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import Event, Recorded, Undone
from goodarm.study.log.journal import Journal
from goodarm.study.log.state import StudyState
from goodarm.study.plates import Plate, well_in_block
from goodarm.study.score import Given, Score
from goodarm.study.search import ArmIndex, ResultSearch, Searched, names_a_plate
from goodarm.study.shares import TrafficShares, traffic_shares
from goodarm.study.summary import summarise
from goodarm.study.trial import Trial, trial_seed

if TYPE_CHECKING:
    import polars


class StudyRow(NamedTuple):
    """A trial or a recorded result. A count stands for `times` equal results, and a summary for their mean and `sd`."""

    id: int
    arm: str
    config: dict[str, str]  # its arm's, as columns
    result: Given | None
    held: Score  # a recorded row's numbers stay when it is dropped
    times: int
    sd: float | None
    block: int | None
    item: str | int | None
    well: str | None  # of a pending trial in a block
    is_trial: bool
    is_count: bool
    is_substituted: bool


class Queries:
    """What `Study`, the command line, the HTTP interface and the page read a study with.

    `configs` and `items` are those that this process has. The log may lack them.
    """

    def __init__(self, journal: Journal, configs: dict[str, Any], items: Sequence[Any] | None) -> None:
        self.index, self._journal, self._configs, self._items = LogIndex(journal), journal, configs, items
        self.mark, self.title, self.revision = journal.settings.mark, journal.log.title, journal.revision
        self._latest: tuple[int, Result] | None = None
        self._arms: tuple[list[Any], ArmIndex] | None = None  # the state's configs, and their index

    @contextmanager
    def _now(self) -> Iterator[StudyState]:
        with self._journal.lock:
            yield self._journal.current()

    def forget(self) -> None:
        """Free the memory of the state. Using the study again rebuilds it from the log."""
        self._latest = self._arms = None
        self._journal.forget()

    @property
    def question(self) -> Question:
        """The settings, as they were last seen."""
        with self._journal.lock:
            return self._journal.known().question

    def is_done(self) -> bool:
        """Say whether a verdict is given or withheld, or no more trials can be asked for."""
        with self._journal.lock:
            state = self._journal.current()
            return state.is_over or state.room <= 0

    def batch_size(self) -> int:
        """Return how many trials to ask for when nobody says: one, or a block."""
        with self._now() as state:
            return state.question.design.batch_size(len(state.names) - len(state.retired))

    def spent(self) -> tuple[int, float | None]:
        """Return how much of the budget the trials have taken, and of `max_cost` if the study has costs."""
        with self._now() as state:
            return state.spent, None if state.question.costs is None else state.spending.committed

    def result(self) -> Result:
        """Return what is known now."""
        with self._now() as state:
            return summarise(state, items=self._items)

    def shares(self, floor: object) -> TrafficShares:
        """Return how to split the next traffic."""
        with self._now() as state:
            return traffic_shares(state, floor)

    def shared_result(self) -> Result:
        """Return one `Result` to all who ask until the study changes, so that its slow parts are worked out once."""
        with self._journal.lock:
            revision = self.revision()
            if self._latest is None or self._latest[0] != revision:
                self._latest = revision, summarise(self._journal.known())
            return self._latest[1]

    def effect_of(self, retired: str | None) -> requests.VerdictEffect:
        """Say what retiring an arm would do to the verdict, or with None, adding one."""
        with self._now() as state:
            return requests.effect_of(state, retired)

    def names(self, text: str = "") -> list[str]:
        """Return the arms, or those that a search finds, the closest first."""
        if text.strip():
            return sorted(found := self.found_arms(text, {}), key=found.__getitem__, reverse=True)
        with self._now() as state:
            return state.names[:]

    def found_arms(self, text: str, labels: Mapping[str, str]) -> dict[str, int]:
        """Return how close each arm that a search finds comes to it. Arms are also found by their `labels`."""
        with self._searched(text) as study:
            found = study.found_arms(text, labels).tolist()
            return {name: close for name, close in zip(study.state.names, found, strict=True) if close}

    @contextmanager
    def _searched(self, text: str) -> Iterator[Searched]:
        def arms() -> ArmIndex:
            if self._arms is None or self._arms[0] is not state.configs or len(self._arms[1].names) != len(state.names):
                self._arms = state.configs, ArmIndex.of(state.names, _as_columns(state.configs))
            return self._arms[1]

        plates = self.index.plates() if names_a_plate(text) else []
        with self._now() as state:
            yield Searched(state, arms, plates)

    def configs(self, names: Sequence[str]) -> list[dict[str, str]]:
        """Return these arms' configs, as columns."""
        with self._now() as state:
            return _as_columns(
                [state.configs[state.numbers[name]] if name in state.numbers else None for name in names]
            )

    def pending(self) -> list[int]:
        """Return the ids of the trials that were asked for and not yet told, oldest first."""
        with self._now() as state:
            return [row + 1 for row in state.ledger.pending()]

    def held_up(self) -> dict[int, int]:
        """Return how many results cannot count before each trial, by its id."""
        with self._now() as state:
            return {row + 1: results for row, results in state.ledger.held_up().items()}

    def trials(self, ids: Iterable[int]) -> list[Trial]:
        """Return the trials with these ids."""
        with self._journal.lock:
            state, trials = self._journal.known(), []
            ledger = state.ledger
            for id_ in ids:
                arm, stratum, index = ledger.arms[id_ - 1], ledger.strata[id_ - 1], ledger.indices[id_ - 1]
                if (config := self._configs.get(name := state.names[arm])) is None:
                    config = state.configs[arm]
                trial = Trial._of(id=id_, arm=name, config=config, index=index, seed=trial_seed(state.seed, id_))
                if stratum != NO_STRATUM:
                    vars(trial).update(state.question.design.trial_fields(stratum, self._items))
                trials.append(trial)
            return trials

    def search(self, search: ResultSearch) -> Ints:
        """Return the ids of the rows that a search finds, in its order."""
        with self._searched(search.text) as study:
            return search.ids(study)

    def rows(self, ids: Sequence[int]) -> list[StudyRow]:
        """Return the trials and recorded results with these ids."""
        with self._now() as state:
            rows = [requests.row_of(state, id_) for id_ in ids]
            configs = _as_columns([state.configs[state.ledger.arms[row]] for row in rows])
            return [_row(state, row, config) for row, config in zip(rows, configs, strict=True)]

    def last_score(self, id_: int) -> Score:
        """Return the result that a row had before it was dropped."""
        with self.index.reading() as state:
            row = requests.row_of(state, id_)
            for event in reversed(self.index.since(row)):
                if isinstance(given := given_by(event).get(id_), Score):
                    return given
            if state.ledger.indices[row] >= 0:
                raise InputError(f"Trial {id_} never had a result to bring back. Type one.")
            return requests.held_in(state, row)

    def plates(self) -> tuple[list[Plate], int]:
        """Return every plate, oldest first, and how many ids are on none: lone trials, and recorded results."""
        plates = self.index.plates()
        with self._now() as state:
            return plates, len(state.ledger) - sum(len(plate.ids) for plate in plates)

    def count_changes(self, until: float | None = None) -> int:
        """Return how many changes have been made, in all or by a time."""
        with (index := self.index).reading():
            if until is None:
                return len(index.changes)
            return bisect_right(index.changes, until, key=lambda position: index.event_at(position).time or 0)

    def changes(self, first: int = 1, last: int | None = None) -> list[LoggedChange]:
        """Return the changes with these numbers and those between, oldest first."""
        with self.index.reading() as state:
            if not (positions := self.index.changes[first - 1 : last]):
                return []
            placed = self._journal.placed(*CHANGES, start=positions[0], stop=positions[-1] + 1)
            return [self._change(state, position, event) for position, event in placed]

    def _change(self, state: StudyState, position: int, event: Event, *, with_target: bool = True) -> LoggedChange:
        index, ledger = self.index, state.ledger
        arms = {*event.arms} if isinstance(event, Recorded) else {ledger.arms[id_ - 1] for id_ in given_by(event)}
        target = event.position if with_target and isinstance(event, Undone) else None
        return LoggedChange(
            number=index.number_at(position),
            event=event,
            arm=state.names[arms.pop()] if len(arms) == 1 else None,
            replaced=sum(ledger.times[id_ - 1] for id_ in getattr(event, "replaces", None) or ()),
            target=None if target is None else self._change(state, target, index.event_at(target), with_target=False),
            undone=position in index.undone,
            obstacle=index.obstacle(state, position, event),
        )

    def sheet(self, ids: Sequence[int]) -> "polars.DataFrame":
        """Return these trials as a sheet to fill in."""
        from goodarm.study.files.sheets import sheet_of

        with self._now() as state:
            return sheet_of(state, self.mark, ids)

    def export(self) -> "polars.DataFrame":
        """Return a row for each trial and recorded result."""
        from goodarm.study.files.export import export_table

        with self._journal.lock:
            return export_table(self.mark, *self._journal.history())


def _as_columns(configs: Sequence[Any]) -> list[dict[str, str]]:
    if all(config is None for config in configs):  # then Polars need not be loaded
        return [{}] * len(configs)
    from goodarm.study.files.export import arm_columns

    table = arm_columns(configs, np.arange(len(configs))).to_dicts() or [{}] * len(configs)
    return [{name: cell for name, cell in cells.items() if cell} for cells in table]


def _row(state: StudyState, row: int, config: dict[str, str]) -> StudyRow:
    ledger, design = state.ledger, state.question.design
    fields = {} if ledger.strata[row] == NO_STRATUM else design.trial_fields(ledger.strata[row])
    return StudyRow(
        id=row + 1,
        arm=state.names[ledger.arms[row]],
        config=config,
        result=requests.result_of(state, row),
        held=requests.held_in(state, row),
        times=ledger.times[row],
        sd=ledger.sds.get(row),
        block=fields.get("block"),
        item=fields.get("item_id"),
        well=well_in_block(ledger, row) if design.blocked and ledger.statuses[row] == PENDING else None,
        is_trial=ledger.indices[row] >= 0,
        is_count=ledger.is_count(row),
        is_substituted=row in state.substituted,
    )
