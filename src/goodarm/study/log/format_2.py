"""What formats 1 and 2 did not store of a file."""

import re

from goodarm.study.log.events import Recorded
from goodarm.tables.periods import named_for_time
from goodarm.tables.spelling import DATE


def continues(event: Recorded, earlier: Recorded) -> bool:
    """Say whether a file has an earlier one's key, or its columns and other days."""
    if event.key_columns or event.header != earlier.header:
        return bool(event.key_columns) and event.key_columns == earlier.key_columns
    return any(
        (named_for_time(name) or re.match(DATE, cells[0] or "")) and {*cells}.isdisjoint((earlier.extra or {})[name])
        for name, cells in (event.extra or {}).items()
        if cells and name in (earlier.extra or ())
    )
