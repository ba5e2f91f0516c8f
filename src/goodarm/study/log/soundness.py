"""Whether an entry could have been written. That is all there is to go by in a study that began without checksums."""

import math
from collections.abc import Collection, Iterable, Sized
from itertools import chain
from typing import Any

from goodarm.outcomes import Outcome
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import (
    Adopted,
    Amended,
    ArmAdded,
    Asked,
    BudgetSet,
    Declared,
    Event,
    Pinned,
    Recorded,
    Spans,
    Told,
    Undone,
)
from goodarm.study.log.state import StudyState
from goodarm.wording import quote

_LAST_TIME = 2**35  # Unix seconds, some thousand years from now
_MOST_ROWS = 10**8


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _check_whole(numbers: Iterable[Any], least: int, most: float, what: str) -> None:
    for number in numbers:
        if type(number) is not int or not least <= number <= most:
            raise ValueError(f"{what} is {quote(number)}")


def _check_results(results: Iterable[Any], outcome: Outcome, words: Collection[str] = ()) -> None:
    for result in results:
        is_number = type(result) in (float, int)
        if not (math.isfinite(result) and outcome.accepts(result) if is_number else result in words):
            raise ValueError(f"a result is {quote(result)}")


def _check_lists(size: int, *lists: Sized | None) -> None:
    _require(all(each is None or len(each) == size for each in lists), "its lists differ")


def _check_cells(cells: Iterable[Any]) -> None:
    _require(all(type(cell) in (float, int) and math.isfinite(cell) for cell in cells), "a column has no number")


def _check_spans(spans: Spans | None) -> None:
    for first, last in spans or ():
        _check_whole([first], 1, last, "an id")
        _check_whole([last], first, first + _MOST_ROWS, "an id")


def check_alone(position: int, event: Event, outcome: Outcome) -> None:
    """Raise a `ValueError` if no study with this outcome can have the event at that position."""
    _require(event.time is not None and 0 <= event.time < _LAST_TIME, "its time is impossible")
    match event:
        case Told():
            columns = (event.columns or {}).values()
            _check_lists(len(set(event.ids)), event.ids, event.dispositions, event.costs, *columns)
            _check_whole(event.ids, 1, math.inf, "an id")
            _check_results(event.dispositions, outcome, ("failed", "cancelled"))
            results = [at for at, given in enumerate(event.dispositions) if not isinstance(given, str)]
            _check_cells(cells[at] for cells in columns for at in results)
        case Asked():
            state, has_spare, spare = event.rng
            is_possible = 0 <= state < 2**128 and has_spare in (0, 1) and 0 <= spare < 2**32
            _require(is_possible and type(state + spare) is int, "its generator is impossible")
            _check_whole(event.arms, 0, math.inf, "an arm")
        case Recorded():
            numbers, blanks = (event.columns or {}).values(), dict(event.blanks or ())
            _check_lists(event.size, event.values, event.times, event.rows, event.keys, event.batches, event.costs)
            _check_lists(event.size, *(event.extra or {}).values(), *numbers)
            sds = [None] * event.size if event.sds is None else event.sds
            _check_results((value for value, sd in zip(event.values, sds, strict=True) if sd is None), outcome)
            _check_cells(chain(*numbers))
            _check_whole(chain(() if event.times is None else event.times, blanks.values()), 0, 2**62, "a count")
            _check_whole(() if event.batches is None else event.batches, 0, 2**31, "a batch")
            _check_whole(event.arms, 0, math.inf, "an arm")
            _check_spans(event.holds)
            _check_whole([event.series or 1], 1, position, "its series")
            _require(blanks.keys() <= {*event.arms}, "it has the blanks of an arm that it lacks")
        case Amended():
            _check_whole([event.id], 1, math.inf, "an id")
            _check_results([event.disposition], outcome, ("failed", "cancelled", "dropped"))
            _check_cells((event.columns or {}).values())
        case ArmAdded():
            _require(isinstance(event.name, str), "an arm has no name")
        case BudgetSet(budget=budget) if budget is not None:
            _check_whole([budget], 1, math.inf, "the budget")
        case Undone():
            _check_whole([event.position], 1, position - 1, "the position that it takes back")
            _check_spans([*(event.keeps or ()), *(event.drops or ())])
        case Pinned():
            _require(all(isinstance(content, str) for content in event.contents.values()), "a hash is no text")
        case Declared():
            shares = () if event.split in (None, "any") else event.split.values()  # type: ignore[union-attr]
            _require(all(0 <= share < math.inf for share in shares), "its split is impossible")
            _require(event.blanks in (None, "skip"), "what it says of blanks is impossible")


def check_in_place(event: Event, state: StudyState) -> None:
    """Raise a `ValueError` if the event cannot follow those that made this state."""
    ledger, last_arm = state.ledger, len(state.names) - 1
    if event.answer is not None:
        _check_whole(event.answer.arms, 0, last_arm + isinstance(event, ArmAdded), "the verdict's arm")
    match event:
        case Told():
            for id_ in event.ids:
                if id_ > len(ledger.arms) or ledger.statuses[id_ - 1] != PENDING:
                    raise ValueError(f"trial {id_} was not pending")
        case Asked():
            _require(event.first == len(ledger.arms) + 1, "its first id is not the next")
            _check_whole(event.arms, 0, last_arm, "an arm")
        case Recorded():
            _check_whole(event.arms, 0, last_arm, "an arm")
        case Amended():
            _check_whole([event.id], 1, len(ledger), "an id")
        case Adopted():
            _check_whole(event.ids, 1, len(ledger), "an id")
        case ArmAdded():
            _require(event.name not in state.numbers, "its arm is not new")
