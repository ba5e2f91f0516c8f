"""Making a copy: the original's log is replayed look by look under the new question, and stored whole or not at all."""

from collections.abc import Sequence

from goodarm.errors import InputError
from goodarm.storage import open_log
from goodarm.study.copies.carrying import carried
from goodarm.study.copies.fit import check_fit
from goodarm.study.copies.posing import Changes, posed
from goodarm.study.log.applying import apply_logged
from goodarm.study.log.events import Event
from goodarm.study.log.formats import event_entry, settings_entry
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.settings import Origin, Settings
from goodarm.study.log.state import StudyState
from goodarm.study.queries import Queries
from goodarm.wording import marked


def copy_study(original: Queries, changes: Changes, storage: object, request: str | None = None) -> None:
    """Store a study with other settings and all of the original's trials. `request` is what a retry is known by."""
    journal = original.index.journal
    with journal.lock:
        state, events = journal.history()
        settings, prices = posed(journal.settings, state, changes)
        events = carried(events, state, settings.question, prices)
        sheets = journal.settings.inherited_sheets | {original.mark: len(state.ledger)}
        settings = settings._replace(origin=Origin(state.ledger.results, sheets, request))
    try:
        check_fit(settings.question, settings.names, events)
    except InputError as error:
        raise InputError(
            f"{marked(error)} If that is a slip, mend it in the original. Or give other settings."
        ) from None
    _weigh(settings, events)
    _store(storage, settings, events)


def _weigh(settings: Settings, events: Sequence[Event]) -> None:
    """Give the events the verdicts that they have under these settings."""
    revisions = revisions_in(events)
    state = StudyState(settings, revisions)
    for position, event in enumerate(events, 1):
        before = state.answer
        apply_logged(state, position, event, revisions)
        if event.revises or state.answer != before:
            event.answer = state.answer


def _store(storage: object, settings: Settings, events: Sequence[Event]) -> None:
    log = open_log(storage, create=True)
    try:
        with log.writing():
            if log.header() is not None:
                raise InputError(f"{log.name} already holds a study. Give another place.")
            log.append(0, settings_entry(settings))
            for position, event in enumerate(events, 1):
                log.append(position, event_entry(event))
        log.header()  # which ends the signs that the study is still being made
    except BaseException:
        log.abandon()
        raise
    finally:
        log.close()
