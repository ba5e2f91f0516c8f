"""A fixed test set, which all arms go through in one seeded order."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from goodarm import checks
from goodarm.contents import OPAQUE, written
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.designs.base import Design
from goodarm.designs.item_order import ItemOrder
from goodarm.designs.schedule import Schedule
from goodarm.designs.weights import Weights, by_number, by_subject, fields, in_words, listed
from goodarm.errors import InputError
from goodarm.wording import quote, setting

MOST_ITEMS = 10_000_000
# A line of text is its own id, and a workbook's cell must hold it.
LONGEST_ID = 32_000
_GIVE = "Give a list of items, a mapping from ids to items, or how many there are."


@dataclass(frozen=True)
class Items(Design):
    """No arm meets an item twice. A trial's stratum is its item's number, from 0.

    Args:
        count: How many items there are.
        ids: Their ids, sorted, unless they go by their numbers.
        digest: A hash of their contents, if they have any, by which a changed set is known.
        generalize: Whether the verdict is about the population that they were drawn from, and not about this run.
        salt: A hash of the arms' contents. An arm that was mended on some items must not meet those first again.
        history: Scores that were known when the study began, as `designs.history` packs them.
        weights: How much each counts, as a part of the largest weight, unless they count the same.
        subjects: Each one's subject, from 0, if the weights make those count the same.
    """

    count: int
    ids: tuple[str | int, ...] | None = field(default=None, repr=False)
    digest: str | None = field(default=None, repr=False)
    generalize: bool = True
    salt: int | None = field(default=None, repr=False, compare=False)
    history: str | None = field(default=None, repr=False, compare=False)
    weights: tuple[float, ...] | None = field(default=None, repr=False)
    subjects: tuple[int, ...] | None = field(default=None, repr=False)

    name, has_items = "items", True
    without_evidence = (
        "The proof for a set of items needs scores that cannot leave a range. "
        f"Give {setting('binary', True)} or {setting('bounded', ...)}."
    )

    def __post_init__(self) -> None:
        for name in ("ids", "weights", "subjects"):
            if (each := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(each))
        object.__setattr__(self, "generalize", checks.flag(self.generalize, "generalize"))

    @property
    def most_trials(self) -> int:
        return self.count

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @cached_property
    def weighting(self) -> str:
        """How the items count, as the end of a claim."""
        return in_words(self.weights, self.subjects)

    @property
    def scope(self) -> str:
        these = "this item" if self.count == 1 else f"these {self.count:,} items"
        where = f" on items like {these.rpartition(' ')[0]}" if self.generalize else f" on {these} in this run"
        return where + self.weighting

    @property
    def assumptions(self) -> tuple[str, ...]:
        if self.generalize:
            sampled = (
                "The items are independent draws from those that the verdict is meant for. No arm was tuned on them, "
                "and their number was settled before the scores were seen."
            )
        else:
            sampled = "The verdict is about this run on these items. Other items, or a model that samples, may differ."
        if self.is_weighted:
            alike = "Each subject's items" if self.subjects else "The items of each weight"
            sampled = sampled.replace("The items are", f"{alike} are") + " The weights do not depend on the scores."
        return sampled, "An arm's score on an item does not depend on when it was run, or on what ran before it."

    def id_of(self, number: int) -> str | int:
        """Return an item's id."""
        return number if self.ids is None else self.ids[number]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        exact = {str(id_): number for number, id_ in enumerate(self.ids or ())}
        return {_as_read(id_): number for id_, number in exact.items()} | exact

    def number_of(self, id_: object) -> int | None:
        """Return the number of the item with that id, which may be written as text, or None if there is none."""
        if isinstance(id_, int):
            _check_length(id_)
        text = _as_read(str(id_))
        if self.ids is not None:
            return self._numbers.get(str(id_), self._numbers.get(text))
        return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 and int(text) < self.count else None

    @staticmethod
    def stratum(index: int, batch: int) -> int:
        """A simulation numbers the items in the order in which they are met."""
        return index

    def trial_fields(self, stratum: int, contents: Sequence[Any] | None = None) -> dict[str, Any]:
        id_ = self.id_of(stratum)
        return {"item_id": id_, "item": contents[stratum] if contents else id_ if self.digest is None else None}

    def schedule(self, problem: Problem, seed: int) -> Schedule:
        return ItemOrder(problem, self.order(seed))

    def order(self, seed: int) -> Ints:
        """Return the items' numbers in the order in which arms meet them. NumPy never changes a generator's bits."""
        entropy = [seed, self.count] if self.salt is None else [seed, self.count, self.salt]
        bits = np.random.PCG64(entropy).random_raw(self.count)
        if self.weights is None or self.generalize:
            return np.argsort(bits, kind="stable")
        # In a race of exponential times, the next to arrive is drawn from the rest in proportion to weight.
        return np.argsort(-np.log(((bits >> np.uint64(12)) + 0.5) / 2**52) / self.weights, kind="stable")

    def change_from(self, stored: Design) -> str | None:
        if not isinstance(stored, Items) or self == stored:
            return super().change_from(stored)
        if self.generalize != stored.generalize:
            return f"generalize ({stored.generalize} there, {self.generalize} here)"
        if self.count != stored.count:
            return f"the items ({stored.count:,} there, {self.count:,} here)"
        if new := [id_ for id_ in self.ids or () if stored.number_of(id_) is None]:
            return f"the items ({quote(new[0])} is new)"
        if self == replace(stored, weights=self.weights, subjects=self.subjects):
            return "the items' weights"
        return "the items (their contents or their order have changed)"


class ItemTable(Items):
    """The items of a finished table. Nothing says why a cell is empty, so the rest are no random part of the set."""

    is_table = True


class ItemSet(NamedTuple):
    """The design for what a user gave as `items`, and the items themselves in the order of their numbers."""

    design: Items | None
    contents: Sequence[Any] | None


def item_set(
    items: object,
    *,
    generalize: bool | None,
    weights: object = None,
    weight_column: object = None,
    macro: object = None,
) -> ItemSet:
    """Check what a user gave as `items`. A set that is checked already passes as it is.

    An item of weight 0 is no part of the set. The others keep their ids.
    """
    if isinstance(items, ItemSet):
        return items
    ways = {"weights": weights, "weight_column": weight_column, "macro": macro}
    if len(said := [name for name, way in ways.items() if way is not None]) > 1:
        raise InputError(f"{' and '.join(map(setting, said))} cannot be used together. Give one of them.")
    if items is None:
        for name in said or ["generalize"] * (generalize is not None and checks.flag(generalize, "generalize")):
            mend = f"Give {setting('items')}, or a table with a column of items. Or leave it out."
            raise InputError(f"{setting(name)} speaks of a set of items. {mend}")
        return ItemSet(None, None)
    generalize = generalize is None or checks.flag(generalize, "generalize")
    count, ids, contents = _listed_items(items)
    names: Sequence[Any] = ids or range(count)
    weighed = Weights(np.ones(count, bool))
    if weights is not None:
        weighed = by_number(listed(weights, count, list(items) if isinstance(items, Mapping) else None, names), names)
    elif said:
        weighed = (by_number if macro is None else by_subject)(fields(contents, names, ways[said[0]], said[0]), names)
    if not weighed.kept.all():
        ids, contents = tuple(compress(names, weighed.kept)), contents and list(compress(contents, weighed.kept))
    digest = None
    if contents is not None:
        hashes = [hashlib.sha256(written(item).encode()).digest() for item in contents]
        digest = hashlib.sha256(b"".join(hashes)).hexdigest()
    design = Items(int(weighed.kept.sum()), ids, digest, generalize, weights=weighed.weights, subjects=weighed.subjects)
    return ItemSet(design, contents)


def _listed_items(items: object) -> tuple[int, tuple[str | int, ...] | None, list[Any] | None]:
    """Return their number, and any ids and contents, sorted by the ids."""
    if isinstance(items, int | np.integer):
        return checks.whole(items, "The number of items", most=MOST_ITEMS), None, None
    if hasattr(items, "columns") and hasattr(items, "dtypes"):
        raise InputError("The items are a data frame. Give its rows, as by to_dict('records') or to_dicts().")
    if isinstance(items, str | bytes | set | frozenset) or not isinstance(items, Iterable | Sequence):
        raise InputError(f"The items are {quote(items)}. {_GIVE}")
    contents = list(islice(items, MOST_ITEMS + 1))
    if not 1 <= len(contents) <= MOST_ITEMS:
        raise InputError(f"There are {'too many' if contents else 0} items. Give from 1 to {MOST_ITEMS:,}.")
    if ids := _sorted_ids(items) if isinstance(items, Mapping) else None:
        contents = [items[id_] for id_ in ids]  # type: ignore[index]
    return len(contents), ids, contents


def check_copies(design: Design, contents: Sequence[Any] | None) -> None:
    """Refuse to generalize from a set that is mostly copies."""
    if isinstance(design, Items) and design.generalize and contents:
        texts = set(map(written, contents))
        if texts != {written(None)} and 2 * len(texts) <= len(contents) and not any(OPAQUE in text for text in texts):
            raise InputError(
                f"Only {len(texts):,} of the {len(contents):,} items differ, and copies say nothing new of other "
                "items. Give each once, and let evaluate average its repeats."
            )


def _sorted_ids(items: Mapping[Any, Any]) -> tuple[str | int, ...]:
    ids: dict[str, str | int] = {}
    for id_ in items:
        _check_length(id_)
        if isinstance(id_, bool) or not isinstance(id_, str | int | np.integer) or not str(id_).isprintable():
            raise InputError(f"An item's id is {quote(id_)}. Give a whole number or a line of text.")
        if (text := _as_read(str(id_))) in ids:
            how = "as a number and as text" if str(ids[text]) == str(id_) else f"also as {quote(id_)}"
            raise InputError(f"The id {ids[text]} is there {how}. Give each item an id of its own.")
        ids[text] = str(id_) if isinstance(id_, str) else int(id_)
    return tuple(sorted(ids.values(), key=lambda id_: (isinstance(id_, str), id_)))


def _as_read(id_: str) -> str:
    """Return an id as a table gives it: without outer spaces, or the ".0" that a number gains."""
    id_ = id_.strip()
    return id_[:-2] if id_.endswith(".0") and id_[:-2].isdecimal() else id_


def _check_length(id_: object) -> None:
    if id_.bit_length() > 512 if isinstance(id_, int) else len(str(id_)) > LONGEST_ID:
        raise InputError(f"An item's id is too long. Give at most {LONGEST_ID:,} characters, or a 512-bit number.")
