"""An `evaluate` that returns an item's repeats, as one that returns a score."""

from __future__ import annotations

import inspect
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from goodarm import checks
from goodarm.errors import InputError
from goodarm.outcomes import Outcome
from goodarm.runners.attempts import Evaluate, Raised, is_async, is_ordered
from goodarm.study.score import Score, further_of
from goodarm.tables.reducers import reducer, repeats_needed
from goodarm.wording import counted, quote, setting


def reducing(evaluate: Evaluate, name: str, outcome: Outcome, *, batched: bool) -> Evaluate:
    """Return a function like `evaluate` whose results are reduced. It can be pickled if `evaluate` can."""
    repeats_needed(name)
    if not callable(evaluate):
        return evaluate
    return (_AsyncReducing if is_async(evaluate) else _Reducing)(evaluate, name, outcome, batched)


@dataclass(frozen=True)
class _Reducing:
    evaluate: Evaluate
    name: str
    outcome: Outcome
    batched: bool

    def __call__(self, given: Any) -> Any:
        return self._all(self.evaluate(given))

    def _all(self, returned: Any) -> Any:
        """Leave what has the wrong shape to those who check that."""
        if inspect.iscoroutine(returned):
            return returned
        if not self.batched:
            return self._one(returned)
        if isinstance(returned, Mapping):
            return {key: self._entry(entry) for key, entry in returned.items()}
        return [self._entry(entry) for entry in returned] if is_ordered(returned) else returned

    def _entry(self, entry: object) -> object:
        return entry if isinstance(entry, BaseException) else self._one(entry)

    def _one(self, returned: Any) -> Score | Raised:
        """Repeats that cannot be used are a failure that no retry mends, as any unusable result is."""
        repeats = list(returned) if is_ordered(returned) else None
        try:
            if repeats is None:
                raise InputError(f"its result is {quote(returned)}. With {setting('reduce')}, give a list of repeats.")
            return self._reduced([each if isinstance(each, Score) else Score(each) for each in repeats])
        except InputError as error:
            return Raised(error)

    def _reduced(self, repeats: list[Score]) -> Score:
        """The cost is that of all the repeats, and each further number is their mean."""
        way = reducer(self.name)
        assert way is not None
        if len(repeats) < way.fewest:
            raise InputError(f"it has {counted(len(repeats), 'repeat')}, and {self.name} needs {way.fewest:,}.")
        values = [self.outcome.check(each.value, "one of its repeats") for each in repeats]
        value = way.reduce(values)
        if self.outcome.is_binary and 0 < value < 1:
            raise InputError(f"the {self.name} of its repeats is {value:g}. Give {setting('bounded', (0, 1))}.")
        further = [further_of(each, "one of its repeats") for each in repeats]
        columns = {
            name: statistics.fmean(_number(own.get(name), quote(name)) for own in further)
            for name in dict.fromkeys(name for own in further for name in own)
        }
        costs = [_number(each.cost, "cost") for each in repeats if each.cost is not None]
        infos = [each.info for each in repeats]
        info = {"repeats": values, "info": infos if any(each is not None for each in infos) else None}
        return Score(value, sum(costs) if costs else None, info, columns)


class _AsyncReducing(_Reducing):
    async def __call__(self, given: Any) -> Any:
        return self._all(await self.evaluate(given))


def _number(cell: Any, what: str) -> float:
    return float(cell) if cell is True or cell is False else checks.number(cell, f"the {what} of one of its repeats")
