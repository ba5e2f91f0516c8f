"""The key of each score of a search: what its arm, its item and all that it depends on hold."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from goodarm.designs.items import ItemSet
from goodarm.errors import InputError
from goodarm.runners.cache.digest import Content, Digester, hashed
from goodarm.runners.cache.files import Files, is_file, near
from goodarm.runners.cache.inputs import namesakes, paths_in, scripts_of
from goodarm.runners.cache.scorer import scorer_key
from goodarm.runners.command import OWN_PLACEHOLDERS, filled, placeholders
from goodarm.storage.scores import Key
from goodarm.study.requests import named_arms
from goodarm.study.study import CommandArms
from goodarm.wording import quote, setting

_OF_ITEM = {"item", "item_id"}


class Scoring(NamedTuple):
    """What a score depends on besides its arm and its item. A command is its own `scorer`, and reduces by itself."""

    scorer: object = None
    depends: Any = None
    reduce: str | None = None


def keys_for(arms: Any, items: ItemSet, scoring: Scoring, files: Files, first: Sequence[str | None] = ()) -> "Keys":
    """Return the keys of configs or of a command. Of arms that are the same, those named `first` come first."""
    if items.design is None:
        raise InputError(f"A cache keeps an arm's score on an item, and there are no items. Give {setting('items')}.")
    keys = _CommandKeys(arms, scoring.depends, files) if isinstance(arms, CommandArms) else Keys(arms, scoring, files)
    keys.number(items, first)
    return keys


def _apart(digests: Iterable[str]) -> list[str]:
    """Give each copy a key of its own. Sharing one sample would make copies agree more than they do."""
    seen, keys = Counter[str](), []
    for digest in digests:
        keys.append(hashed([digest, seen[digest]]) if seen[digest] else digest)
        seen[digest] += 1
    return keys


class Keys:
    """`arms` has the arms' keys by name, and `items` the items' by number.

    An arm's key ends in its one of `contents`, which leaves out the scorer.
    """

    def __init__(self, arms: object, scoring: Scoring, files: Files) -> None:
        self.files, self._digest = files, Digester(files)
        self._configs = named_arms({} if arms is None else arms)
        self._scorer, self._depends, self._reduce = scoring

    def number(self, items: ItemSet, first: Sequence[str | None]) -> None:
        """Read the arms and the items."""
        assert items.design is not None
        self._ids = list(map(items.design.id_of, range(items.design.count)))
        self._is_bare = items.contents is None or all(item is None for item in items.contents)
        self._contents = self._ids if items.contents is None else items.contents
        self._arms = self._of_arms()
        names = sorted(self._arms, key=lambda name: (name not in first, name))
        self.contents = dict(zip(names, _apart(self._arms[name].digest for name in names), strict=True))
        scorer = scorer_key(self._scorer, self.files)
        self.arms = {name: hashed([content, scorer]) + content for name, content in self.contents.items()}
        self._items = self._of_items()
        self.items = _apart(item.digest for item in self._items)

    def of(self, arm: str, number: int) -> tuple[Key, tuple[str, ...]]:
        """Return the key of an arm's score on an item, and the files that went into it."""
        detail = self._detail(arm, number)
        key = Key(self.arms[arm], self.items[number], detail.digest)
        return key, self._arms[arm].files + self._items[number].files + detail.files

    def names(self, arms: Iterable[str], numbers: Iterable[int]) -> tuple[dict[str, str], dict[str, str]]:
        """Return what these arms and items are called, by their keys."""
        return {self.arms[arm]: arm for arm in arms}, {self.items[at]: str(self._ids[at]) for at in numbers}

    def _of_arms(self) -> dict[str, Content]:
        depends = self._depends if self._reduce is None else {"reduce": self._reduce, "depends": self._depends}
        shared, arms = self._digest(_with_folders(depends), setting("depends")), {}
        for name, config in self._configs.items():
            if config is None:
                raise InputError(
                    f"The arm {quote(name)} has only a name, so a cache could not tell when it changes. Give the arms "
                    "as a mapping from each name to all that defines it, such as its model and its prompt."
                )
            own = self._digest(config, f"The arm {quote(name)}")
            arms[name] = Content(hashed([own.digest, shared.digest]), own.files + shared.files)
        return arms

    def _of_items(self) -> list[Content]:
        if not self._is_bare:
            pairs = zip(self._ids, self._contents, strict=True)
            return [self._digest(self._opened(item), f"The item {quote(id_)}") for id_, item in pairs]
        if not self._is_defined():
            raise InputError(
                "The items have only numbers or ids, so a cache could not tell when one changes. Give the items "
                f"themselves, or name what holds them in {setting('depends')}."
            )
        return [Content(hashed(["id", str(id_)])) for id_ in self._ids]

    def _opened(self, item: Any) -> object:
        return item

    def _is_defined(self) -> bool:
        """Say whether anything else holds the contents of items that have none."""
        return any(part is not None for part in _leaves(self._depends))

    def _detail(self, arm: str, number: int) -> Content:
        return Content("")


def _leaves(depends: object) -> Iterator[object]:
    if isinstance(depends, list | tuple | dict):
        for part in depends.values() if isinstance(depends, dict) else depends:
            yield from _leaves(part)
    else:
        yield depends


def _with_folders(depends: object) -> object:
    """Here, unlike in a config or an item, a text may name a folder too."""
    folders = [Path(part) for part in _leaves(depends) if isinstance(part, str) and os.path.isdir(part)]
    return [depends, folders]


class _CommandKeys(Keys):
    """A command's. {seed}, {trial} and {index} stay unfilled: each search has others, and any of them is as good."""

    def __init__(self, arms: CommandArms, depends: Sequence[str] | None, files: Files) -> None:
        super().__init__(arms, Scoring(depends=sorted({*(depends or ())})), files)
        self._words: list[str] = arms.command[0]  # type: ignore[assignment]
        self._how = arms.command[1:]
        self._by_item: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}
        self._of_words = cache(self._read_by_item)  # most arms have the same words for their items
        self._scripts_of = cache(scripts_of)
        self._used = placeholders([*self._words, *self._depends]) & _OF_ITEM

    def number(self, items: ItemSet, first: Sequence[str | None]) -> None:
        super().number(items, first)
        if not self._depends:
            self._refuse_namesakes()

    def _refuse_namesakes(self) -> None:
        """A program that is given "new" may open prompts/new.txt, and the key would hold only the name."""
        arms, used = [*self._configs], placeholders(self._words)
        calls = [*((arm, 0) for arm in arms), *((arms[0], at) for at in range(len(self._ids)) if self._used)]
        given = {
            str(cell): (key, arm, at)
            for arm, at in calls
            for key, cell in {**self._cells(arm), **self._fields(at)}.items()
            if key in used
        }
        for name, path in namesakes():
            if name in given:
                key, arm, at = given[name]
                named = [filled(word, {**self._cells(arm), **self._fields(at)}) for word in self._words]
                is_read = any(Path(path).is_relative_to(file) for file in self.of(arm, at)[1])
                if not (is_read or any(near(path) in word and word != name for word in named)):
                    folder, _, rest = near(path).rpartition(name)
                    raise InputError(
                        f"The command is given only the name {quote(name)}, so a cache could not tell when "
                        f"{quote(near(path))} changes. If it reads that, give "
                        f"{setting('depends', f'{folder}{{{key}}}{rest}')}. If not, name in {setting('depends')} what "
                        "it does read, such as its script."
                    )

    def _cells(self, arm: str) -> dict[str, object]:
        cells = {key: "" if cell is None else cell for key, cell in (self._configs[arm] or {}).items()}
        return {key: cell for key, cell in cells.items() if key not in OWN_PLACEHOLDERS} | {"arm": arm}

    def _of_arms(self) -> dict[str, Content]:
        arms = {}
        for name, config in self._configs.items():
            fields = self._cells(name)
            words, declared = ([filled(word, fields) for word in each] for each in (self._words, self._depends))
            named = [*dict.fromkeys(paths_in(words))]
            (named, named_by_item), (declared, declared_by_item) = _parted(named), _parted(declared)
            self._by_item[name] = tuple(named_by_item), tuple(declared_by_item)
            program = [] if _OF_ITEM & placeholders(words[:1]) else [shutil.which(words[0]) or ""]
            found = self._read([*filter(_is_input, [*program, *named]), *map(_checked, declared)])
            own = self._digest([config, self._how], f"The arm {quote(name)}")
            arms[name] = Content(hashed([words, declared_by_item, own.digest, found.digest]), own.files + found.files)
        return arms

    def _of_items(self) -> list[Content]:
        for path in {path for _, declared in self._by_item.values() for path in declared}:
            for number in range(len(self._ids)):
                _checked(filled(path, self._fields(number)))
        return super()._of_items()

    def _opened(self, item: Any) -> object:
        """A record's fields may name its files."""
        with suppress(ValueError, RecursionError, TypeError):
            return [item, json.loads(item)]
        return item

    def _is_defined(self) -> bool:
        every = range(len(self._ids))
        return bool(self._depends) or all(self._detail(arm, at).files for arm in self._by_item for at in every)

    def _fields(self, number: int) -> Mapping[str, object]:
        return {"item": self._contents[number], "item_id": self._ids[number]}

    def _detail(self, arm: str, number: int) -> Content:
        return self._of_words(self._by_item[arm], number)

    def _read_by_item(self, words: tuple[tuple[str, ...], ...], number: int) -> Content:
        fields = self._fields(number)
        named, declared = ([filled(word, fields) for word in each] for each in words)
        found = self._read([*filter(_is_input, named), *declared])
        id_ = str(fields["item_id"]) if "item_id" in self._used else None
        return Content(hashed([id_, found.digest]) if found.files or id_ is not None else "", found.files)

    def _read(self, paths: Sequence[str]) -> Content:
        behind = [script for path in paths for script in self._scripts_of(path)]
        whole = tuple(dict.fromkeys(map(os.path.abspath, [*paths, *behind])))
        return Content(hashed([*map(self.files.digest, whole)]), whole)


def _parted(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the words that are the same for all items, and the rest."""
    varying = [word for word in words if _OF_ITEM & placeholders([word])]
    return [word for word in words if word not in varying], varying


def _is_input(word: str) -> bool:
    """A folder that is not within the working one, such as /tmp, is seldom an input, and may be vast."""
    return is_file(word) or (os.path.isdir(word) and bool(near(word)) and not os.path.isabs(near(word)))


def _checked(path: str) -> str:
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise InputError(f"{setting('depends')} names {quote(path)}, which is no file or folder. Check the path.")
    return path
