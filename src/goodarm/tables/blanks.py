"""Empty results: which of them stand for trials, and what the user says that they mean."""

import numpy as np

from goodarm.core.arrays import Flags
from goodarm.errors import InputError
from goodarm.outcomes import Normal, Outcome
from goodarm.outcomes.typed import parse_result
from goodarm.tables.frequencies import is_from_a_study
from goodarm.tables.shapes import Shape
from goodarm.tables.table import Table
from goodarm.wording import quote, setting

SKIP = "skip"


def value_of_blanks(blanks: object, outcome: Outcome | None) -> float | None:
    """Return the result that an empty cell stands for, if it is not to be skipped."""
    if blanks is None or blanks == SKIP:
        return None
    outcome = outcome or Normal()
    if isinstance(blanks, str) and (blanks := parse_result(word := blanks, outcome)) is None:
        mend = 'Give "skip", or the value that an empty result counts as.'
        raise InputError(f"{setting('blanks')} is {quote(word)}. {mend}")
    return outcome.check(blanks, f"The value of {setting('blanks')}")


def lost_trials(table: Table, shape: Shape, gaps: Flags, *, ragged: bool) -> Flags:
    """Say which gaps are trials without a result. In a `ragged` table, an arm's empty cells at its end are not."""
    if is_from_a_study(table):
        status = table.find("status")
        failed = status and table.labels(status).is_in(["failed", "dropped"]).fill_null(False).to_numpy()
        return np.asarray(gaps & np.reshape(False if failed is None else failed, (-1, 1)))
    if not ragged or not gaps.any():
        return gaps
    along = 1 if shape.arms else 0
    filled = np.column_stack([table.frame[name].str.strip_chars().fill_null("") != "" for name in shape.sources])
    lost: Flags = gaps & np.flip(np.logical_or.accumulate(np.flip(filled, along), along), along)
    return lost
