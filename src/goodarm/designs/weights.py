"""How much each item of a test set counts."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Flags, Floats
from goodarm.errors import InputError
from goodarm.wording import counted, plain, quote, setting

_MOST_UNEVEN = 1e12  # beyond that, an item is lost in the rounding of the sum


class Weights(NamedTuple):
    """Which items count at all, and the fields of a design for those. Where they count the same, it has neither."""

    kept: Flags
    weights: tuple[float, ...] | None = None
    subjects: tuple[int, ...] | None = None


def by_subject(subjects: Sequence[object], ids: Sequence[Any]) -> Weights:
    """Return the weights by which each subject counts the same."""
    numbers: dict[str, int] = {}
    for id_, subject in zip(ids, subjects, strict=True):
        if subject is None or subject != subject or not str(subject).strip():
            raise InputError(f"The item {quote(id_)} has no subject. Give it one, or leave the item out.")
    own = np.array([numbers.setdefault(str(subject).strip(), len(numbers)) for subject in subjects])
    sizes, kept = np.bincount(own), np.ones(len(own), bool)
    if len(sizes) in (1, len(own)):
        return Weights(kept)
    return Weights(kept, tuple((sizes.min() / sizes)[own].tolist()), tuple(own.tolist()))


def by_number(given: Sequence[object], ids: Sequence[Any]) -> Weights:
    """Check each item's weight. Only their ratios matter."""
    weights: Floats = np.array([_number(weight, id_) for id_, weight in zip(ids, given, strict=True)])
    if not (kept := weights > 0).any():
        raise InputError("Every item has the weight 0. Give some a weight above 0.")
    least, most = float(weights[kept].min()), float(weights.max())
    if most > least * _MOST_UNEVEN:
        cause = f"The weights run from {least:g} to {most:g}, and the smallest would be lost in rounding"
        raise InputError(f"{cause}. Give 0 to an item that does not count.")
    return Weights(kept, None if least == most else tuple((weights[kept] / most).tolist()))


def _number(weight: Any, id_: object) -> float:
    number = math.nan
    if isinstance(weight, Real | Decimal | str | np.bool_):
        with suppress(ValueError, OverflowError):
            number = float(weight)
    if not 0 <= number < math.inf:
        has = "no weight" if weight is None or weight != weight or weight == "" else f"the weight {quote(weight)}"
        raise InputError(f"The item {quote(id_)} has {has}. Give it a finite number, 0 or above.")
    return number


def listed(weights: object, count: int, given_ids: Sequence[Any] | None, ids: Sequence[Any]) -> list[object]:
    """Return what a user gave as `weights`, in the order of `ids`. A list goes by the order of `given_ids`."""
    if isinstance(weights, str | bytes | set | frozenset) or not isinstance(weights, Iterable):
        mend = "Give a number for each item: a list in their order, or a mapping from their ids."
        raise InputError(f"weights is {quote(weights)}. {mend}")
    if not isinstance(weights, Mapping):
        if len(numbers := list(weights)) != count:
            cause = f"weights has {counted(len(numbers), 'number')}, for {counted(count, 'item')}"
            raise InputError(f"{cause}. Give one for each.")
        weights = dict(zip(ids if given_ids is None else given_ids, numbers, strict=True))
    by_text = {str(id_): weight for id_, weight in weights.items()}
    return [by_text.get(str(id_)) for id_ in ids]


def fields(contents: Sequence[Any] | None, ids: Sequence[Any], name: object, keyword: str) -> list[object]:
    """Return one field of each item, which is a mapping, an object or the text of a JSON object."""
    if not isinstance(name, str):
        raise InputError(f"{setting(keyword)} is {quote(name)}. Give the name of a field that each item has.")
    if contents is None:
        raise InputError(f"{setting(keyword)} names a field of the items. Give the items, and not only their number.")
    found = [_field(item, name) for item in contents]
    if all(each is None for each in found):
        raise InputError(f"No item has {quote(name)}. Give {setting(keyword)} the name of a column or a key of theirs.")
    return found


def _field(item: Any, name: str) -> object:
    """As in a tool's log, `metadata.subject` is a field within a field."""
    if isinstance(item, str):
        try:
            item = json.loads(item)
        except (ValueError, RecursionError):
            return None
    if isinstance(item, Mapping) and name not in item:  # a column's name may be given in any case
        name = next((key for key in item if isinstance(key, str) and key.casefold() == name.casefold()), name)
    found = item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
    if found is None and "." in name:
        outer, _, inner = name.partition(".")
        return _field(_field(item, outer), inner)
    return None if callable(found) else found


def in_words(weights: Sequence[float] | None, subjects: Sequence[int] | None) -> str:
    """Say how the items count, as the end of a claim."""
    if subjects is not None:
        return f", with each of {plain(max(subjects) + 1)} subjects counting the same"
    return "" if weights is None else ", by their weights"
