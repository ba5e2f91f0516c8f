"""A plain replay of a whole log, to hold a corrected study against."""

import json

import numpy as np

from goodarm.study.log.applying import apply_logged
from goodarm.study.log.revisions import revisions_in
from goodarm.study.log.state import StudyState
from goodarm.study.summary import summarise


def wholly_replayed(study):
    """Weigh every look before the last revision again, from the start."""
    events = study._journal.events()
    state = StudyState(study._journal.settings, revisions := revisions_in(events))
    last = max((position for position, event in enumerate(events, 1) if event.revises), default=0)
    for position, event in enumerate(events, 1):
        apply_logged(state, position, event, revisions, weigh=position < last)
    return state


def all_of(state):
    """Return what a state says and holds, and the trials that it would choose next."""
    engine, chosen = state.engine.copy(), []
    for _ in range(3):
        if (arm := engine.choose()) >= 0:
            chosen.append((arm, engine.open(arm, 0)))
    tallies = [
        (tally.counts, tally.results, tally.means) for tally in (engine.evidence.proof, engine.evidence.steering)
    ]
    arrays = [np.array(array).tobytes() for array in (*state.ledger.arrays, *tallies[0], *tallies[1])]
    return summarise(state).to_dict(), json.dumps(state.saved()[0]), arrays, chosen


def assert_is_as_replayed(study):
    assert all_of(study._journal.current()) == all_of(wholly_replayed(study))
