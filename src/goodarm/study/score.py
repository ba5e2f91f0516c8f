"""A trial's result, with what it cost and what else is worth keeping."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goodarm import checks
from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.wording import quote


@dataclass(frozen=True)
class Score:
    """A result with more to it than its value. `evaluate` may return one, and `tell` takes one.

    Attributes:
        value: The trial's outcome.
        cost: What the trial really cost. It takes the place of the arm's price in `Result.cost` and `max_cost`.
        info: What to keep for the export, as text. A mapping gives a column for each key, and anything else is `info`.
        columns: The further numbers that the study's outcome reads of each result, by name.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary())
    >>> study.tell(study.ask(), ga.Score(1, cost=0.002, info={"tokens": 12}))
    >>> study.result().cost
    0.002
    """

    value: float
    cost: float | None = None
    info: Any = None
    columns: Mapping[str, float] | None = None


class Substitute(Score):
    """The value that `on_failure` counts for a trial that gave none."""


def checked_columns(given: Mapping[str, object] | None, names: Sequence[str], what: str) -> dict[str, float] | None:
    """Return a result's further numbers, if it has just those that are read."""
    for name in (given or {}).keys() - set(names):
        raise InputError(f"{what} has {quote(name)}, which the study does not read. Leave it out, or keep it as info.")
    for name in (name for name in names if name not in (given or {})):
        raise InputError(f"{what} lacks its {quote(name)}. Give that with it.")
    return {name: checks.number(given[name], f"{what} has a {quote(name)} that") for name in names} if given else None


def checked_score(given: object, question: Question, what: str) -> Score:
    """Return a bare value or a score as a score whose numbers are checked, and whose `info` is text by column."""
    outcome, names = question.outcome, question.columns
    if not isinstance(given, Score):
        return Score(outcome.check(given, what), columns=checked_columns(None, names, what) if names else None)
    cost = None if given.cost is None else checks.positive(given.cost, f"{what} has a cost that", or_zero=True)
    fields = given.info if isinstance(given.info, Mapping) else {"info": given.info}
    cells = {_text(key): _text(cell) for key, cell in fields.items() if cell is not None}
    return type(given)(
        outcome.check(given.value, what), cost, cells or None, checked_columns(given.columns, names, what)
    )


def _text(cell: object) -> str:
    """Return anything as text that can be stored: a paid result must not be refused for the sake of a remark."""
    try:
        text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=_plainer)
    except (TypeError, ValueError):  # keys that JSON does not have, or a circle
        text = str(cell)
    return text.encode(errors="backslashreplace").decode()


def _plainer(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)
