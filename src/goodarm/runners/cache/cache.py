"""What a user can do with a cache besides searching: fill it from a table, list it and prune it."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from goodarm import checks
from goodarm.errors import GoodarmWarning, InputError
from goodarm.storage.scores import NAME_ONLY, ScoreFile
from goodarm.wording import quote, setting, suggest

if TYPE_CHECKING:
    from goodarm.goals.guards import Guards
    from goodarm.outcomes import Outcome
    from goodarm.settings.reading import Columns
    from goodarm.tables import Source

_DAY = 86_400
_SHORT_KEY = 10


class CachedArm(NamedTuple):
    """What a cache holds of one version of an arm. The `key` is None if its scores only predict."""

    arm: str
    key: str | None
    scores: int
    mean: float
    first: str
    last: str


class Cache:
    """The file in which `find(cache=...)` keeps scores. It may stand wherever its path does.

    Args:
        path: The file. `fill` makes it if it is not there.
        scorer: What makes the scores, by default each search's `evaluate`. A function counts by its code, and may be
            one that several such share. A text is a version of your own, and then no edit of the code is seen.

    >>> import tempfile
    >>> import goodarm as ga
    >>> table = {"item": ["q1", "q2"], "old": [1, 0]}
    >>> items = {"q1": "2 + 2", "q2": "17 * 23"}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cache = ga.Cache(f"{folder}/scores.db", scorer="v1")
    ...     cache.fill(table, {"old": "Answer briefly."}, items=items, item_column="item", wide=True)
    ...     [(each.arm, each.scores, each.mean) for each in cache.list()]
    ...     cache.prune("old", item="q2")
    2
    [('old', 2, 0.5)]
    1
    """

    def __init__(self, path: str | os.PathLike[str], *, scorer: Callable[..., Any] | str | None = None) -> None:
        ScoreFile(path)
        if not (scorer is None or callable(scorer) or isinstance(scorer, str)):
            raise InputError(f"The scorer is {quote(scorer)}. Give a function, or a version as a text.")
        self._path, self.scorer = os.fspath(path), scorer

    def __fspath__(self) -> str:
        return self._path

    def __repr__(self) -> str:
        return f"Cache({self._path!r})"

    def fill(
        self,
        table: Source | Sequence[Source],
        arms: Mapping[str, Any] | None = None,
        *,
        items: Iterable[Any] | Mapping[Any, Any] | int,
        depends: Any = None,
        outcome: Outcome | None = None,
        guards: Guards = None,
        **columns: Unpack[Columns],
    ) -> int:
        """Keep the scores of a finished table or of a tool's logs, and return how many were new.

        A score that the cache has already stays as it is.

        Args:
            table, columns: As for `analyze`. Each row must name its item.
            arms: The configs that gave these scores, by the table's names. They need the cache's `scorer`. Any other
                arm's scores only predict, and are never served.
            items, depends: As the searches will give them.
            outcome: What the scores are checked against.
            guards: As for `analyze`. Their columns are kept with the scores.
        """
        from goodarm.runners.cache.filling import fill
        from goodarm.runners.cache.keys import Scoring
        from goodarm.settings.reading import Reading

        if arms and self.scorer is None:
            raise InputError(
                "A score is served only to the code that made it. Name the function that the searches will call, as "
                "in Cache(path, scorer=evaluate)."
            )
        reading, scoring = Reading(**columns), Scoring(self.scorer, depends)
        filled = fill(self._path, table, reading, arms, items=items, scoring=scoring, outcome=outcome, guards=guards)
        for note in filled.notes:
            warnings.warn(GoodarmWarning(note), stacklevel=2)
        return filled.served + filled.predicting

    def list(self) -> Sequence[CachedArm]:
        """Return each version of each arm, under the name that it last had: how many scores, their mean, and when."""
        with closing(ScoreFile(self._path)) as file:
            return [
                CachedArm(name, _short(key), count, mean, _moment(first), _moment(last))
                for name, key, count, mean, first, last in file.arms()
            ]

    def prune(self, arm: str | None = None, *, item: str | int | None = None, older_than: float | None = None) -> int:
        """Remove the scores that meet all that is given, and return how many.

        Args:
            arm: A name, for all its versions, or the `key` of one.
            item: An item's id, as the latest search had it.
            older_than: The days since a score was kept.
        """
        if arm is None and item is None and older_than is None:
            raise InputError(f"Say what to remove: {setting('arm')}, {setting('item')} or {setting('older_than')}.")
        days = None if older_than is None else checks.positive(older_than, setting("older_than"), or_zero=True)
        with closing(ScoreFile(self._path)) as file:
            keys = None
            if arm is not None:
                held = file.arms()
                if not (keys := [key for name, key, *_ in held if arm in (name, _short(key))]):
                    mend = suggest(str(arm), dict.fromkeys(name for name, *_ in held)) if held else "It is empty."
                    raise InputError(f"{file.name} has no arm {quote(arm)}. {mend}")
            before = None if days is None else time.time() - days * _DAY
            return file.remove(keys, None if item is None else str(item), before)


def _short(key: str) -> str | None:
    return None if key.startswith(NAME_ONLY) else key[:_SHORT_KEY]


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
