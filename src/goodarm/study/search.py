"""Finding arms and results by what people remember of them, and sorting them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.groups import NO_STRATUM
from goodarm.study import requests
from goodarm.study.ledger import PENDING, RECORDED, STATUS_NAMES, TOLD
from goodarm.study.log.state import StudyState
from goodarm.study.plates import Plate
from goodarm.study.words import MISSING, PART, WHOLE, Names, words_of

Field = Literal["id", "arm", "value", "stratum"]

# What a number is of, by the word beside it.
_PLACES = {"trial": "id", "result": "id", "id": "id", "#": "id", "item": "item"}
_PLACES |= dict.fromkeys(("plate", "batch", "block"), "plate")
_WHOLE_NUMBER = re.compile(r"#?([0-9]{1,15})")


class ArmIndex(NamedTuple):
    """The arms' names and configs, and the words that title the configs' columns."""

    names: Names
    titles: frozenset[str]

    @classmethod
    def of(cls, names: Sequence[str], columns: Sequence[Mapping[str, str]]) -> "ArmIndex":
        titles = {title for own in columns for title in own}
        return cls(Names(names, (own.values() for own in columns)), frozenset(words_of(" ".join(titles))))

    def having(self, word: str) -> Ints:
        """Return how close each arm comes to a word. A title is the same for all, so a part of one finds none."""
        return np.maximum(self.names.having(word), PART if word in self.titles else MISSING)


class _Term(NamedTuple):
    """One word, or the two of a `place` such as "trial 47"."""

    words: tuple[str, ...]
    place: str | None = None
    number: int = 0


def _terms(text: str) -> Iterator[_Term]:
    words = words_of(text)
    for step in (1, -1):  # a number belongs to the word before it, if it can
        for at, word in enumerate(words):
            beside = words[at + step] if 0 <= at + step < len(words) else ""
            if word in _PLACES and (number := _WHOLE_NUMBER.fullmatch(beside)):
                yield _Term((word, beside), _PLACES[word], int(number[1]))
                words[at] = words[at + step] = ""
    yield from (_Term((word,)) for word in dict.fromkeys(words) if word)


def names_a_plate(text: str) -> bool:
    """Say whether a search needs the plates, which are read from the log."""
    return any(term.place == "plate" for term in _terms(text))


class Searched:
    """A study as one search sees it. A method that takes a word returns how close each row comes to it."""

    def __init__(self, state: StudyState, arms: Callable[[], ArmIndex], plates: Sequence[Plate]) -> None:
        self.state, self.index, self._plates = state, arms, plates

    @cached_property
    def arms(self) -> Ints:
        return np.array(self.state.ledger.arms, int)

    @cached_property
    def statuses(self) -> Ints:
        return np.array(self.state.ledger.statuses, int)

    @cached_property
    def values(self) -> Floats:
        return np.where(np.isin(self.statuses, (TOLD, RECORDED)), self.state.ledger.values, math.nan)

    @cached_property
    def strata(self) -> tuple[list[str | int], Ints]:
        """The blocks or items as people know them, and each row's among those."""
        known, kinds = np.unique(np.array(self.state.ledger.strata, int), return_inverse=True)
        design = self.state.question.design
        fields = ({} if stratum == NO_STRATUM else design.trial_fields(stratum) for stratum in known.tolist())
        return [each.get("block", each.get("item_id", "")) for each in fields], kinds

    @cached_property
    def _named_strata(self) -> Names:
        return Names([name if isinstance(name, str) else "" for name in self.strata[0]])

    def by_id(self, word: str) -> Ints:
        number = _WHOLE_NUMBER.fullmatch(word)
        return np.where(np.arange(1, len(self.arms) + 1) == (int(number[1]) if number else 0), WHOLE, MISSING)

    def by_stratum(self, word: str) -> Ints:
        """Match a number whole, and a name by any part."""
        names, kinds = self.strata
        is_it = np.array([str(name) == word for name in names], bool)
        return np.where(is_it, WHOLE, self._named_strata.having(word))[kinds]

    def by_value(self, word: str, said: Mapping[str | float, str]) -> Ints:
        """Match a result by its beginning: "52" finds 52.8, and "spoil" a trial that is `said` to be spoiled."""
        found = np.zeros(len(self.arms), int)
        for result, text in said.items():
            if any(own.startswith(word) for own in text.split()):
                rows = self.statuses == STATUS_NAMES.index(result) if isinstance(result, str) else self.values == result
                found[rows] = WHOLE if word in text.split() else PART
        if digits := re.fullmatch(r"[-+]?(?=\.?\d)\d*\.?(\d*)(e[-+]?\d+)?%?", word := word.replace(",", ".")):
            number = float(word.rstrip("%"))
            is_number = ~np.isin(self.values, [result for result in said if not isinstance(result, str)])
            beyond = math.copysign(1, number) * self.values - abs(number)
            reach = 0 if digits[2] else (1 - 1e-6) * 10.0 ** -len(digits[1])
            found[is_number & (beyond >= 0) & (beyond <= reach)] = PART
            found[is_number & (beyond == 0)] = WHOLE
        return found

    def at(self, term: _Term) -> Flags:
        """Return the rows of a trial, an item or a plate."""
        design = self.state.question.design
        if term.place == "id":
            return self.by_id(str(term.number)) > MISSING
        if design.has_items if term.place == "item" else design.blocked:
            return self.by_stratum(str(term.number)) > PART
        rows = np.zeros(len(self.arms), bool)
        for plate in self._plates if term.place == "plate" else ():
            if plate.number == term.number:
                rows[plate.ids.start - 1 : plate.ids.stop - 1] = True
        return rows

    def closeness(self, text: str, arms: Ints, by_word: Callable[[str], Ints], at: Callable[[_Term], Flags]) -> Ints:
        """Return how close some things come to a text, or MISSING where they lack a word. Each is of an arm.

        Closest is the arm of just that name, then one whose name has no other words, then what has most of them whole.
        """
        found = np.full(len(arms), PART)
        for term in _terms(text):
            if not found.any():
                break
            own = np.min([by_word(word) for word in term.words], axis=0)  # an arm may itself be called "batch 2"
            own = np.where(at(term), WHOLE, own) if term.place else own
            found = np.where((found > MISSING) & (own > MISSING), found + own, MISSING)
        is_named = self.index().names.spelled_by(words_of(text), np.unique(arms[found > MISSING]))[arms]
        is_exact = arms == self.state.numbers.get(text.strip(), -1)
        return np.where(found > MISSING, found + found.max(initial=0) * (is_named + 2 * is_exact), MISSING)

    def found_arms(self, text: str, labels: Mapping[str, str]) -> Ints:
        """Return how close each arm comes to a text, by its name, its config, its label or the places of its trials."""
        arms = np.arange(len(self.state.names))

        def by_word(word: str) -> Ints:
            found = self.index().having(word)
            found[[self.state.numbers[name] for name, label in labels.items() if label == word]] = WHOLE
            return found

        return self.closeness(text, arms, by_word, lambda term: np.isin(arms, self.arms[self.at(term)]))


class ResultSearch(NamedTuple):
    """Words to find `within` a field, among the rows of an arm or of some statuses. Rows with no value come last.

    `said` has the words that stand for a status or a value. With `closest`, closeness sorts before `by` does.
    """

    text: str
    within: Field | Literal["any"]
    arm: str | None
    statuses: Sequence[str] | None
    by: Field
    reverse: bool
    closest: bool
    said: Mapping[str | float, str]

    def ids(self, study: Searched) -> Ints:
        """Return the sorted ids of the rows that it finds."""
        arms, status = study.arms, study.statuses
        kept = np.isin(status, [*map(STATUS_NAMES.index, self.statuses)]) if self.statuses else status != PENDING
        if self.arm is not None:
            kept &= arms == requests.arm_number(study.state, self.arm)
        tests: dict[Field, Callable[[str], Ints]] = {
            "id": study.by_id,
            "arm": lambda word: study.index().having(word)[arms],
            "value": lambda word: study.by_value(word, self.said),
            "stratum": study.by_stratum,
        }

        def by_word(word: str) -> Ints:
            found: Ints = np.max([test(word) for field, test in tests.items() if self.within in ("any", field)], axis=0)
            return found

        found = study.closeness(self.text, arms, by_word, study.at) if self.text.strip() else np.full(len(arms), WHOLE)
        keys: dict[Field, Callable[[], NDArray[Any]]] = {
            "id": lambda: np.arange(len(arms)),
            "arm": lambda: _places(study.state.names, arms),
            "value": lambda: study.values,
            "stratum": lambda: _places(*study.strata),
        }
        rows = np.flatnonzero(kept & (found > MISSING))
        key = keys[self.by]()[rows] * (-1 if self.reverse else 1)
        ids: Ints = rows[np.lexsort((status[rows] * np.isnan(key), key, -found[rows] * self.closest))] + 1
        return ids


def _places(names: Sequence[str | int], kinds: Ints) -> Ints:
    """Return each row's place when they are sorted by name."""
    return np.argsort(sorted(range(len(names)), key=lambda at: (isinstance(names[at], str), names[at])))[kinds]
