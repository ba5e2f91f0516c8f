"""Starting, resuming and opening a study's journal. Nothing that is stored is ever overwritten."""

import dataclasses
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from goodarm.errors import GoodarmError, InputError, StorageError
from goodarm.storage import Entry, open_log
from goodarm.study.log.events import BudgetSet
from goodarm.study.log.formats import read_settings, settings_entry
from goodarm.study.log.journal import Journal
from goodarm.study.log.resuming import differences, is_raised
from goodarm.study.log.settings import AbsentMethod, Settings
from goodarm.wording import setting

if TYPE_CHECKING:
    from goodarm.storage.sql import SqlLog


def opened(storage: object) -> Journal:
    """Return the journal of a stored study."""
    log = open_log(storage, create=False)
    if (entry := log.header()) is None:
        raise InputError(f"There is no study at {log.name}. Check the place, or start one there.")
    journal = Journal(log, read_settings(entry, log.name))
    journal.current()
    return journal


def started(
    storage: object, settings: Settings, *, resume: bool, unstated: Collection[str], check_new: Callable[[], None]
) -> Journal:
    """Return the journal of a new study, or with `resume`, of the same study if it is already stored."""
    if resume and storage is None:
        raise InputError("There is nothing to resume without storage. Give the study's path or URL.")
    if storage is None:
        check_new()
        return Journal(None, settings)
    log = open_log(storage, create=True)
    try:
        entry = log.header()
        if entry is None:
            check_new()
            entry = _begin(log, settings, resume=resume)
    except GoodarmError:
        log.abandon()
        raise
    if entry is None:
        return Journal(log, settings)
    if not resume:
        raise InputError(
            f"{log.name} already holds a study. Give another place, or resume a search with {setting('resume', True)}."
        )
    return _resumed(log, entry, settings, unstated)


def _begin(log: "SqlLog", settings: Settings, *, resume: bool) -> Entry | None:
    """Write the header, or return the one that someone else has just written."""
    with log.writing():
        if (entry := log.header()) is None:
            if resume and log.is_emptied():
                raise StorageError(
                    f"{log.name} is an empty file: a study there was cut short, or never began. "
                    "Restore it from a backup, or delete it to start afresh."
                )
            log.append(0, settings_entry(settings))
    log.header()  # which ends the signs that the study is still being made
    return entry


def _resumed(log: "SqlLog", entry: Entry, given: Settings, unstated: Collection[str]) -> Journal:
    stored = read_settings(entry, log.name)
    if isinstance(stored.question.method, AbsentMethod) and str(stored.question.method) == str(given.question.method):
        stored = stored._replace(question=dataclasses.replace(stored.question, method=given.question.method))
    journal, budget, max_cost = Journal(log, stored), given.question.budget, given.question.max_cost
    if changed := list(differences(given, stored, journal.current(), unstated)):
        mend = "Use the stored settings, or give another place."
        raise InputError(f"{log.name} holds a study with other settings: {'; '.join(changed)}. {mend}")
    if budget is not None and budget != stored.question.budget:
        journal.write(lambda state: BudgetSet(budget) if is_raised(budget, state.question.budget) else None)
    if max_cost is not None and max_cost != stored.question.max_cost:
        journal.write(lambda state: BudgetSet(None, max_cost) if is_raised(max_cost, state.question.max_cost) else None)
    return journal
