"""What is sound in a damaged study, as a table like its export. No verdict is drawn from it."""

from array import array
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import polars as pl

from goodarm import checks
from goodarm.errors import StorageError
from goodarm.goals import Above, NearBest
from goodarm.outcomes import Normal
from goodarm.question import pose
from goodarm.storage import Entry, open_log
from goodarm.study.files.export import design_columns, export_table
from goodarm.study.history import given_by
from goodarm.study.ledger import PENDING
from goodarm.study.log.applying import apply_logged
from goodarm.study.log.events import Adopted, Amended, ArmAdded, Asked, BudgetSet, Event, Recorded, Told, Undone
from goodarm.study.log.formats import NONSENSE, read_event, read_settings
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.settings import Settings, new_settings
from goodarm.study.log.soundness import check_alone, check_in_place
from goodarm.study.log.state import StudyState
from goodarm.study.requests import telling

# An event, or the kind of one that is lost, or None if its kind is lost too.
Remnant: TypeAlias = Event | str | None

_KINDS = [kind.kind for kind in Event.__subclasses__()]
_NOTHING = Adopted((), "", time=0.0)
_ANY_RESULT = Normal(1)
_MOST_IDS = 10**7  # that lost entries are believed to have taken


class Salvage(NamedTuple):
    """The rows that could be saved, and the positions of the entries that could not."""

    table: pl.DataFrame
    lost: list[int]


def salvaged(storage: object) -> Salvage:
    """Return what is left of a stored study."""
    with closing(open_log(storage, create=False)) as log:
        header, *entries = list(log.remains()) or [None]
    settings = None
    if isinstance(header, dict):
        with suppress(StorageError):
            settings = read_settings(header, log.name)
    mended = _Mended([_remnant(at, entry, settings) for at, entry in enumerate(entries, 1)], settings)
    return Salvage(mended.table(), sorted(mended.lost))


def _remnant(position: int, entry: Entry | str | None, settings: Settings | None) -> Remnant:
    if isinstance(entry, dict):
        with suppress(*NONSENSE):
            event = read_event(entry)
            check_alone(position, event, _ANY_RESULT if settings is None else settings.question.outcome)
            return event
    kind = entry["kind"] if isinstance(entry, dict) else entry
    return kind if kind in _KINDS else None


def _unnamed(arm: int) -> str:
    return f"(arm number {arm})"


def _unweighed(settings: Settings | None) -> Settings:
    """Return settings under which any log replays: those of a study that never stops, and asks for arms in turn."""
    names = [_unnamed(0)] if settings is None else settings.names
    blocks = settings is not None and settings.question.design.blocked
    question = pose(
        names,
        goal=NearBest(1) if blocks else Above(0),
        outcome=_ANY_RESULT,
        method="uniform",
        stopping="none",
        confidence=None,
        delta=None,
        budget=None,
        max_arms=checks.MOST_ARMS if settings is None else settings.question.max_arms,
        blocks=blocks,
    )
    if settings is None:
        return new_settings(question, dict.fromkeys(names), 0, auto=False)
    return settings._replace(question=question)


class _Mended:
    """A log with stand-ins for its lost entries, and the state that it gives.

    An ask says where its ids begin, and a record does not. So from a lost entry that may have taken ids up to the next
    ask, stand-in trials take all the ids in question, and the records go to the end of the log.
    """

    def __init__(self, remnants: Sequence[Remnant], settings: Settings | None) -> None:
        self._settings, self._state = settings, StudyState(_unweighed(settings))
        results = (event for event in remnants if isinstance(event, Told | Recorded | Amended))
        self._state.ledger.columns = {name: array("d") for event in results for name in event.columns or ()}
        self._events: list[Event] = []
        self.lost = {0} if settings is None else set()
        self._stand_ins: dict[int, range] = {}  # the ids that they take, by position
        self._unplaced: list[tuple[int, Recorded]] = []
        self._told = {id_ for event in remnants if isinstance(event, Told) for id_ in event.ids}
        self._revised = {event.id for event in remnants if isinstance(event, Amended)}
        self._revised.update(id_ for event in remnants if isinstance(event, Recorded) for id_ in event.replaces or ())
        adds = sum(isinstance(event, ArmAdded) or event == ArmAdded.kind for event in remnants)
        may_lack_an_add = None in remnants and len(self._state.names) + adds < self._state.question.max_arms
        # From this position on, an added arm's number is not known, so its results cannot be given its name.
        self._nameless_from = 0 if settings is None else remnants.index(None) if may_lack_an_add else len(remnants)
        self._last_id = self._lay_out(remnants)
        undone = revisions_in(self._events).undone
        for position, record in self._unplaced:
            self._events += [record, *[Undone(len(self._events) + 1, time=0.0)] * (position in undone)]
        self._replay()

    def _lay_out(self, remnants: Sequence[Remnant]) -> int:
        """Give each position an event, and return the last id that is known."""
        last, gap = 0, None
        for position, remnant in enumerate(remnants, 1):
            if isinstance(remnant, Asked) and not 0 < remnant.first - last <= (1 if gap is None else _MOST_IDS):
                remnant = Asked.kind
            self._events.append(event := self._in_place_of(position, remnant))
            if not isinstance(remnant, Event):
                self.lost.add(position)
                gap = gap or (position if remnant in (Asked.kind, Recorded.kind, None) else None)
            elif isinstance(event, Asked):
                if gap is not None:
                    self._stand_in(gap, range(last + 1, event.first))
                last, gap = event.first + event.size - 1, None
            elif isinstance(event, Recorded) and gap is not None:
                self._unplaced.append((position, event))
                self._events[-1] = _NOTHING
            else:
                last += event.size
        if gap is not None:
            named = [id_ for id_ in self._told | self._revised if id_ < last + _MOST_IDS]
            self._stand_in(gap, ids := range(last + 1, max(named, default=0) + 1))
            last += len(ids)
        return last

    def _in_place_of(self, position: int, remnant: Remnant) -> Event:
        if remnant == ArmAdded.kind or isinstance(remnant, ArmAdded):
            if position > self._nameless_from:
                return _NOTHING
            return remnant if isinstance(remnant, ArmAdded) else ArmAdded(f"(arm of entry {position})", time=0.0)
        return remnant if isinstance(remnant, Event) and not isinstance(remnant, BudgetSet) else _NOTHING

    def _stand_in(self, position: int, ids: range) -> None:
        if ids:
            self._stand_ins[position] = ids
            zeros = [0] * len(ids)
            self._events[position - 1] = Asked(ids.start, zeros, self._state.engine.rng_state, None, zeros, time=0.0)

    def _replay(self) -> None:
        state, revisions = self._state, revisions_in(self._events)
        revisions = revisions._replace(undone=set(revisions.undone) - set(self._stand_ins), retired=(), added=())
        for position, event in enumerate(self._events, 1):
            if position > self._nameless_from:
                event.answer, arms = None, event.arms if isinstance(event, Asked | Recorded) else ()
                for arm in range(len(state.names), min(max(arms, default=0) + 1, state.question.max_arms)):
                    state.add_arm(ArmAdded(_unnamed(arm)))
            if isinstance(event, Amended) and self._is_all_of_a_tell(event) and position not in revisions.undone:
                event = self._events[position - 1] = replace(telling(given_by(event)), time=event.time)
            try:
                if position not in revisions.undone:
                    check_in_place(event, state)
            except NONSENSE:
                self.lost.add(position)
                self._events[position - 1] = _NOTHING
                self._stand_in(position, range(len(state.ledger) + 1, len(state.ledger) + event.size + 1))
            apply_logged(state, position, self._events[position - 1], revisions)

    def _is_all_of_a_tell(self, amendment: Amended) -> bool:
        """Say whether it corrects a result that is lost, so that it gives the trial's result by itself."""
        ledger, id_ = self._state.ledger, amendment.id
        return id_ not in self._told and id_ <= len(ledger) and ledger.statuses[id_ - 1] == PENDING

    def table(self) -> pl.DataFrame:
        """Return the export, with nothing in it that only a stand-in says."""
        state, settings = self._state, self._settings
        if settings is not None:
            state.question = settings.question
        ids = {id_ for taken in self._stand_ins.values() for id_ in taken}
        state.configs.append(None)
        for id_ in ids:  # of an arm with no name and no config
            state.ledger.arms[id_ - 1] = len(state.names)
        state.names.append("")
        table = export_table("" if settings is None else settings.mark, state, self._events)
        of_an_ask = {"arm", "asked_at", *(column.name for column in design_columns(state.question.design, ()))}
        is_stand_in, is_unplaced = pl.col("id").is_in(sorted(ids)), pl.col("id") > self._last_id
        may_be_revised = is_unplaced & (pl.col("status") != "undone") & bool(ids & self._revised)
        is_known = pl.col("status") != "pending"
        table = table.with_columns(
            *(pl.when(~is_stand_in).then(table[name]).alias(name) for name in of_an_ask),
            status=pl.when(may_be_revised).then(pl.lit("unsure")).otherwise("status"),
        )
        table = table.filter(~is_stand_in | is_known)
        return table.with_columns(pl.when(~is_unplaced).then("id")).drop("change")
