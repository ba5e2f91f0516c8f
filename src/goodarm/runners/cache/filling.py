"""A finished table's scores, under the keys that a search will ask for."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from goodarm.designs.items import Items, item_set
from goodarm.errors import InputError
from goodarm.goals.guards import checked_guards
from goodarm.outcomes import Outcome
from goodarm.runners.cache.files import Files
from goodarm.runners.cache.keys import Scoring, keys_for
from goodarm.settings.reading import Reading
from goodarm.storage.scores import NAME_ONLY, Kept, Key, ScoreFile
from goodarm.tables import Observations, read_several
from goodarm.tables.logs.log import ERROR
from goodarm.tables.vocabulary import Vocabulary
from goodarm.wording import counted, quote, setting, suggest

_NO_STAND_INS = "A cache keeps no value that stands in for a failure"


class Filled(NamedTuple):
    """How many scores were new, how many only predict, and how many the cache had already."""

    served: int
    predicting: int
    known: int
    notes: list[str]


def fill(
    place: str, table: Any, reading: Reading, arms: Any, *, items: Any, scoring: Scoring, outcome: Any, guards: Any
) -> Filled:
    """Keep all of a table's scores on these items, or none."""
    file, own_items = ScoreFile(place), item_set(items, generalize=None)
    seen = _read(table, reading, outcome, guards)
    keys = keys_for(arms, own_items, scoring._replace(reduce=reading.reduce), Files([place]), seen.names)
    assert own_items.design is not None
    numbers, notes = _numbers(seen, own_items.design)
    absent = [name for name in keys.arms if name not in seen.names]
    if absent and len(absent) == len(keys.arms):
        raise InputError(f"{seen.place} has no arm {quote(absent[0])}. {suggest(absent[0], seen.names)}")
    notes += [f"{seen.place} has no scores of {quote(name)}." for name in absent[:3]]
    is_served = np.array([name in keys.arms for name in seen.names])[seen.arms]

    def scores(chosen: Any) -> Iterator[tuple[Key, Kept]]:
        rows = np.flatnonzero(chosen & (numbers >= 0))
        further = {name: cells[rows].tolist() for name, cells in seen.columns.items()}
        cells = zip(seen.arms[rows].tolist(), numbers[rows].tolist(), seen.values[rows].tolist(), strict=True)
        for at, (arm, number, value) in enumerate(cells):
            name = seen.names[arm]
            key = keys.of(name, number)[0] if name in keys.arms else Key(NAME_ONLY + name, keys.items[number])
            yield key, Kept(value, columns={title: column[at] for title, column in further.items()})

    arm_names, item_names = keys.names(keys.arms.keys() - absent, np.unique(numbers[numbers >= 0]).tolist())
    unkeyed = {NAME_ONLY + name: name for name in seen.names if name not in keys.arms}
    served = list(scores(is_served))  # files are read before others are kept out
    with closing(file):
        file.create()
        with file.writing():
            new = file.put(served, arm_names, item_names, replace=False)
            predicting = file.put(scores(~is_served), unkeyed, item_names, replace=True)
    if known := len(served) - new:
        notes.append(f"The cache had {counted(known, 'score')} of these already, and kept its own. Prune to replace.")
    return Filled(new, predicting, known, [*seen.notes, *notes])


def _read(table: Any, reading: Reading, outcome: Any, guards: Any) -> Observations:
    if not isinstance(outcome, Outcome | None):
        raise InputError(f"The outcome is {quote(outcome)}. Give one such as {setting('binary', True)}, or none.")
    if reading.blanks not in (None, "skip"):
        raise InputError(f"{_NO_STAND_INS}. Leave out {setting('blanks')}.")
    if ERROR in Vocabulary.of(reading).meanings:
        raise InputError(f"{_NO_STAND_INS}. Leave {quote(ERROR)} out of {setting('values')}.")
    seen = read_several(table, reading, outcome=outcome, guards=checked_guards(guards))
    if "substituted" in seen.header and "substituted" not in str(reading.where):
        raise InputError(f"{_NO_STAND_INS}, and {seen.place} has some. Give {setting('where', 'substituted=false')}.")
    if seen.items is None or not seen.item_columns:
        raise InputError(f"{seen.place} does not say which item each score is of. Give {setting('item_column')}.")
    return seen


def _numbers(seen: Observations, design: Items) -> tuple[Any, list[str]]:
    """Return the number of each score's item, or -1 if it is not of this set, and a note on those."""
    assert seen.items is not None
    found = list(map(design.number_of, seen.items.ids))
    strange = [id_ for id_, number in zip(seen.items.ids, found, strict=True) if number is None]
    # Ids that count from 1 would each be taken for the next item.
    if design.ids is None and 0 not in found and not strange:
        raise InputError(
            f"{seen.place} has no item 0, and the items go by their positions, from 0. Its ids may count from 1, so "
            "give the items as a mapping from the table's ids."
        )
    if strange and (design.ids is None or len(strange) == len(found)):
        theirs = "go by their positions, from 0" if design.ids is None else f"have ids like {quote(design.ids[0])}"
        raise InputError(
            f"{seen.place} has the item {quote(strange[0])}, and the items {theirs}. Give them the table's ids."
        )
    notes = [f"Left out {counted(len(strange), 'item')} of another set, such as {quote(id_)}." for id_ in strange[:1]]
    return np.array([-1 if number is None else number for number in found], int)[seen.items.numbers], notes
