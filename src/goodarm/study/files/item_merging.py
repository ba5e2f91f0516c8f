"""Which of a file's results are new to a study on items, where an arm and an item say which result a row is."""

from collections.abc import Sequence

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.designs import Items
from goodarm.errors import ChoiceError, InputError, nothing_recorded
from goodarm.study import requests
from goodarm.study.files.merging import Merger
from goodarm.study.history import score_at
from goodarm.study.index import RecordedFile
from goodarm.study.ledger import CANCELLED, DROPPED, RECORDED, REPLACED, TOLD, UNDONE
from goodarm.study.log.events import Recorded
from goodarm.study.log.state import StudyState
from goodarm.study.score import is_same
from goodarm.tables import Observations
from goodarm.wording import quote, setting


def study_items(seen: Observations, design: Items) -> Ints:
    """Return the number of each result's item. Each must be one of the study's, and there once for an arm."""
    if seen.items is None:
        raise InputError(
            f"Each result of this study belongs to an item. Name the column of items in {seen.place} with "
            f"{setting('item_column')}."
        )
    ids, own = seen.items
    numbers = np.array([-1 if (number := design.number_of(id_)) is None else number for id_ in ids], np.int64)[own]
    for at in np.flatnonzero(numbers < 0)[:1]:
        with nothing_recorded(f"{seen.place}, row {seen.rows[at]}: "):
            requests.item_number(design, ids[own[at]])
    again = np.ones(len(numbers), bool)
    again[np.unique(seen.arms * design.count + numbers, return_index=True)[1]] = False
    for at in np.flatnonzero(again | (seen.times > 1))[:1]:
        raise InputError(
            f"{seen.place}, row {seen.rows[at]}: {quote(seen.names[seen.arms[at]])} has several results on the item "
            f"{quote(ids[own[at]])}, and a study takes one. Keep one round, as with "
            f"{setting('where', 'epoch=1')}, or make one score of them with {setting('reduce', 'mean')}."
        )
    return numbers


def merged_by_item(
    event: Recorded, lines: Ints, uploads: Sequence[RecordedFile], state: StudyState, *, replace: bool, new: bool
) -> Merger:
    """Return what a file adds. A result is known already if it is as first given, or as amended."""
    ledger, offsets, replaced, holds = state.ledger, list[int](), list[int](), list[int]()
    held = {
        pair: row
        for row, pair in enumerate(zip(ledger.arms, ledger.strata, strict=True))
        if ledger.statuses[row] not in (CANCELLED, REPLACED, UNDONE)
    }
    first = {start + at: (earlier, at) for _, start, earlier, _ in uploads for at in range(earlier.size)}
    for at, (arm, item) in enumerate(
        zip(np.asarray(event.arms).tolist(), np.asarray(event.strata).tolist(), strict=True)
    ):
        if (row := held.get((arm, item))) is None:
            offsets.append(at)
            continue
        status, was_asked = ledger.statuses[row], ledger.indices[row] >= 0
        known = [requests.held_in(state, row)] * (status in (TOLD, RECORDED))
        known += [score_at(*first[row])] if row in first else []
        if not new and any(is_same(each, score_at(event, at), rounded=True) for each in known):
            holds += [row] * (row in first)
            continue
        if was_asked or not (replace or status == DROPPED):
            mend = f"as result {row + 1}. Correct that result, or say what this file is"
            if was_asked:
                mend = f"in trial {row + 1}. Leave it out, or give or correct the result of that trial"
            item_id = state.question.design.trial_fields(item)["item_id"]
            raise ChoiceError(
                f"{event.file}, row {lines[at]}: no arm meets an item twice, and {quote(state.names[arm])} has "
                f"met {quote(item_id)} {mend}.",
                None if was_asked else {"It is a newer version: replace the earlier results": {"replace": True}},
            )
        offsets.append(at)
        replaced.append(row)
    return Merger(offsets, sorted(replaced), holds)
