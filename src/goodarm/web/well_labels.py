"""Arms' names in the few letters of a well, with a key to whatever stands for something longer.

A name that fits stays whole. Of another, what it shares with the other names is shortened before what sets it apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from goodarm.wording import printable

_JOINT = "/"  # between a grid's levels
_STARTS = re.compile(r"(?<![^\W_])(?<!\d[.,])[^\W_]|(?<=[^\W\d_])\d")


class Room(NamedTuple):
    """How many letters a line has, and how many lines a well."""

    letters: int
    lines: int


class Labels(NamedTuple):
    """Each arm's lines, and what each excerpt or mark in them stands for."""

    lines: dict[str, list[str]]
    key: dict[str, str]


class _Piece(NamedTuple):
    """Some of a name, and what is shown of it. None stands for a mark, which is numbered once all are known."""

    text: str
    shown: str | None


def well_labels(arms: Sequence[str], room: Room) -> Labels:
    """Return labels that fit the room, and no two of which are alike.

    >>> well_labels(["Staurosporine 10 nM, 24 h", "Staurosporine 100 nM, 24 h"], Room(9, 3)).key
    {'Staurosp…': 'Staurosporine'}
    """
    names = {arm: printable(arm) for arm in arms}
    phrases = _phrases(names)
    uses = Counter(phrase for own in phrases.values() for phrase in set(own))
    excerpts = _excerpts({word for phrase in uses for word in phrase.split()}, room.letters, ())
    excerpts |= _excerpts([phrase for phrase in uses if " " in phrase], room.letters, excerpts.values())
    taken = {mark for name in names.values() for mark in re.findall(r"#\d+", name)}
    widest = "#" + "9" * len(str(len(uses) + len(arms) + len(taken)))

    def fitted(arm: str) -> list[_Piece]:
        for pieces in _ever_shorter(phrases[arm], uses, excerpts, room.letters):
            if _wrapped([piece.shown or widest for piece in pieces], room):
                return pieces
        return [_Piece(names[arm], None)]

    labels = {arm: fitted(arm) for arm in arms}
    while True:
        marked = sorted({piece.text for own in labels.values() for piece in own if piece.shown is None})
        marks = dict(zip(marked, (mark for number in count(1) if (mark := f"#{number}") not in taken), strict=False))
        shown = {arm: [(piece.shown or marks[piece.text], piece.text) for piece in own] for arm, own in labels.items()}
        lines = {arm: _wrapped([short for short, _ in own], room) or [own[0][0]] for arm, own in shown.items()}
        looks = Counter("".join("".join(own).split()) for own in lines.values())
        alike = [arm for arm, own in lines.items() if looks["".join("".join(own).split())] > 1]
        if not alike:
            key = {short: text for own in shown.values() for short, text in own if short != text}
            return Labels(lines, dict(sorted(key.items(), key=lambda entry: (entry[0][0] == "#", entry[1]))))
        labels |= {arm: [_Piece(repr(arm), None)] for arm in alike}  # they may differ in their spaces alone


def _phrases(names: dict[str, str]) -> dict[str, list[str]]:
    """Cut each name into runs of words that the same arms have."""
    owners = defaultdict[str, set[str]](set)
    for arm, name in names.items():
        for word in name.split():
            owners[word].add(arm)
    kinds = {word: None if word == _JOINT else hash(frozenset(own)) for word, own in owners.items()}
    return {arm: [" ".join(run) for _, run in groupby(name.split(), kinds.get)] for arm, name in names.items()}


def _excerpts(texts: Iterable[str], letters: int, taken: Iterable[str]) -> dict[str, str]:
    """Return for each long text the first stretch of one line that no other has, if there is one."""

    def stretches(text: str) -> Iterator[str]:
        for start in sorted({0, *(found.start() for found in _STARTS.finditer(text))}):
            stretch = "…" * bool(start) + text[start : start + letters + 1]
            if cell_len(stretch) > letters:
                kept = set_cell_size(stretch, letters - 1).rstrip()
                is_in_a_number = re.match(r"\d[.,]?\d|[.,]\d", stretch[len(kept) - 1 :])  # 100… is not 1000
                stretch = (kept.rstrip("0123456789.,") if is_in_a_number else kept).rstrip() + "…"
            if stretch.strip("…"):
                yield stretch

    own = {text: list(stretches(text)) for text in texts if cell_len(text) > letters}
    uses = Counter([*taken, *(stretch for some in own.values() for stretch in set(some))])
    return {text: first for text, some in own.items() if (first := next((s for s in some if uses[s] == 1), None))}


def _ever_shorter(
    phrases: list[str], uses: Counter[str], excerpts: dict[str, str], letters: int
) -> Iterator[list[_Piece]]:
    """Yield a name with only its overlong words shortened, then with one phrase after another, then with marks."""

    def short(text: str) -> _Piece:
        return _Piece(text, text if cell_len(text) <= letters else excerpts.get(text))

    pieces = [[*map(short, phrase.split())] for phrase in phrases]
    yield [piece for some in pieces for piece in some]
    order = sorted(range(len(phrases)), key=lambda at: (-uses[phrases[at]], -len(phrases[at])))
    ways: list[tuple[int, Callable[[str], _Piece]]] = [(letters, short), (3, lambda text: _Piece(text, None))]
    for longest, shorten in ways:
        for at in (at for at in order if cell_len(phrases[at]) > longest):
            pieces[at] = [shorten(phrases[at])]
            yield [piece for some in pieces for piece in some]


def _wrapped(words: list[str], room: Room) -> list[str] | None:
    """Return the lines if they fit: with a grid's levels on lines of their own, or else run together."""
    levels = [list(run) for is_joint, run in groupby(words, _JOINT.__eq__) if not is_joint]
    # "10 nM" stays on one line.
    with_units = [re.findall(r"[\d.,]*\d [^\W\d]\S*|\S+", " ".join(level)) for level in levels]
    for paragraphs in (with_units, levels, [words]):
        lines: list[str] = []
        for first, *rest in filter(None, paragraphs):
            lines.append(first)
            for word in rest:
                longer = lines[-1] + " " * (word != _JOINT and not lines[-1].endswith(_JOINT)) + word
                lines[-1:] = [longer] if cell_len(longer) <= room.letters else [lines[-1], word]
        if 0 < len(lines) <= room.lines and max(map(cell_len, lines)) <= room.letters:
            return lines
    return None
