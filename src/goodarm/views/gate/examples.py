"""The items on which an arm did worst, to look at first. They are picked by their scores, so they prove nothing."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from goodarm.contents import OPAQUE, written
from goodarm.core.arrays import Floats, Ints
from goodarm.designs import Items
from goodarm.results import Result
from goodarm.wording import counted, plain, printable, quote

_LONGEST_EXCERPT = 100


class Example(NamedTuple):
    """An item's id, the arm's score and then any control's, and the start of the item if this process has it."""

    item: str
    scores: list[str]
    excerpt: str


class Examples(NamedTuple):
    """How many items went each way, as a sentence, and the worst of them. `arms` are those whose scores they have."""

    counts: str
    arms: list[str]
    worst: list[Example]


def examples(result: Result, arm: str, guard: str | None, most: int) -> Examples | None:
    """Set an arm's scores on the goal or a guard against the control's, or the threshold, if the study has items."""
    goal, scores = (result if guard is None else result.guards[guard].alone).question.goal, result._scores  # noqa: SLF001
    if scores is None or goal.ranks:
        return None
    names = [row.arm for row in result.outlines]
    items, own = scores.of(names.index(arm), guard)
    if (control := goal.control_name) is None:
        assert goal.centre is not None
        arms, columns, gains = [arm], [own], goal.sign * (own - goal.centre)
        side = f"{'below' if goal.sign > 0 else 'above'} {plain(goal.centre)}"
        counts = f"It scored {side} on {(gains < 0).sum():,} of the {counted(len(items), 'item')} that it met."
    else:
        others, theirs = scores.of(names.index(control), guard)
        items, ours_at, theirs_at = np.intersect1d(items, others, return_indices=True)
        arms, columns = [arm, control], [own[ours_at], theirs[theirs_at]]
        gains = goal.sign * (columns[0] - columns[1])
        counts = (
            f"Of the {counted(len(items), 'item')} that it and {quote(control)} both met, "
            f"{(gains < 0).sum():,} got worse and {(gains > 0).sum():,} better."
        )
    if not len(items):
        return None
    worst = np.lexsort((items, gains))[: min(most, int((gains < 0).sum()))]
    return Examples(counts, arms, _listed(result, items[worst], [column[worst] for column in columns]))


def _listed(result: Result, items: Ints, columns: list[Floats]) -> list[Example]:
    design, scores, listed = result.question.design, result._scores, []  # noqa: SLF001
    assert isinstance(design, Items)
    assert scores is not None
    for item, *values in zip(items.tolist(), *(column.tolist() for column in columns), strict=True):
        id_ = scores.ids[item] if scores.ids else str(design.id_of(item))
        excerpt = _text(scores.contents[item]) if scores.contents else ""
        excerpt = "" if excerpt.split() == id_.split() else " ".join(excerpt.split())
        listed.append(Example(printable(id_), _told_apart(values), cut(printable(excerpt), _LONGEST_EXCERPT)))
    return listed


def _told_apart(values: list[float]) -> list[str]:
    """Write scores briefly, unless two would then look the same."""
    brief = [f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value + 0.0:.4g}" for value in values]
    return brief if len(set(brief)) == len(values) else [*map(plain, values)]


def _text(item: object) -> str:
    """Return an item as text. Of a record, the values say more in a short space than its keys do."""
    if item is None or isinstance(item, str):
        return item or ""
    if isinstance(item, Mapping):
        return ", ".join(each if isinstance(each, str) else _written(each) for each in item.values())
    return _written(item)


def _written(thing: object) -> str:
    text = written(thing)
    plainer = OPAQUE if text == OPAQUE else json.loads(text)
    return "" if plainer == OPAQUE else plainer if isinstance(plainer, str) else json.dumps(plainer, ensure_ascii=False)


def cut(text: str, length: int) -> str:
    """Return the start of a text."""
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"
