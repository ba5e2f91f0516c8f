"""Finding results by what people remember of them, and sorting them. Letters match in either case."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.designs import Design
from goodarm.outcomes import Outcome
from goodarm.outcomes.typed import parse_result
from goodarm.study import requests
from goodarm.study.ledger import PENDING, RECORDED, STATUS_NAMES, TOLD
from goodarm.study.log.state import StudyState

Field = Literal["id", "arm", "value", "stratum"]


class ResultSearch(NamedTuple):
    """A text to find `within` a field, among the rows of an arm or of some statuses. Rows with no value come last."""

    text: str
    within: Field | Literal["any"]
    arm: str | None
    statuses: Sequence[str] | None
    by: Field
    reverse: bool

    def ids(self, state: StudyState, arms_with: Callable[[str], Flags]) -> Ints:
        """Return the sorted ids of the rows that it finds."""
        ledger, design, text = state.ledger, state.question.design, self.text.strip()
        arms, status, values, strata = map(np.array, (ledger.arms, ledger.statuses, ledger.values, ledger.strata))
        values[(status != TOLD) & (status != RECORDED)] = math.nan
        kept = np.isin(status, [*map(STATUS_NAMES.index, self.statuses)]) if self.statuses else status != PENDING
        if self.arm is not None:
            kept &= arms == requests.arm_number(state, self.arm)
        tests: dict[Field, Callable[[], Flags]] = {
            "id": lambda: _is_id(text, len(arms)),
            "arm": lambda: arms_with(text)[arms],
            "value": lambda: _begins_with(text, values, state.question.outcome),
            "stratum": lambda: _in_stratum(text.casefold(), *_named(strata, design)),
        }
        if text:
            kept &= np.any([test() for field, test in tests.items() if self.within in ("any", field)], axis=0)
        keys: dict[Field, Callable[[], NDArray[Any]]] = {
            "id": lambda: np.arange(len(arms)),
            "arm": lambda: _places(state.names, arms),
            "value": lambda: values,
            "stratum": lambda: _places(*_named(strata, design)),
        }
        rows = np.flatnonzero(kept)
        key = keys[self.by]()[rows] * (-1 if self.reverse else 1)
        ids: Ints = rows[np.lexsort((status[rows] * np.isnan(key), key))] + 1
        return ids


def _is_id(text: str, size: int) -> Flags:
    number = re.fullmatch(r"#?\s*([0-9]{1,15})", text)
    flags: Flags = np.arange(1, size + 1) == (int(number[1]) if number else 0)
    return flags


def _begins_with(text: str, values: Floats, outcome: Outcome) -> Flags:
    """Match values to as many decimals as were typed: "52" finds 52.8, and "52.8" finds 52.83."""
    text = text.replace(",", ".")
    if (number := parse_result(text, outcome)) is None or not math.isfinite(number):
        return np.zeros(len(values), bool)
    if not (digits := re.fullmatch(r"[-−+]?\d*\.?(\d*)", text)):
        return np.equal(values, number)
    beyond = math.copysign(1, number) * values - abs(number)
    flags: Flags = (beyond >= 0) & (beyond <= (1 - 1e-6) * 10.0 ** -len(digits[1]))
    return flags


def _named(strata: Ints, design: Design) -> tuple[list[str | int], Ints]:
    """Return the blocks or items as people know them, and each row's among those."""
    known, kinds = np.unique(strata, return_inverse=True)
    fields = ({} if stratum == NO_STRATUM else design.trial_fields(stratum) for stratum in known.tolist())
    return [each.get("block", each.get("item_id", "")) for each in fields], kinds


def _in_stratum(text: str, names: Sequence[str | int], kinds: Ints) -> Flags:
    """Match a number whole, and a name by any part."""
    return np.array([text in name.casefold() if isinstance(name, str) else text == str(name) for name in names], bool)[
        kinds
    ]


def _places(names: Sequence[str | int], kinds: Ints) -> Ints:
    """Return each row's place when they are sorted by name."""
    return np.argsort(sorted(range(len(names)), key=lambda at: (isinstance(names[at], str), names[at])))[kinds]
