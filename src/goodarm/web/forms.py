"""What the page's forms share. Results arrive as they were typed, and each answer is a few sentences to show."""

from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from goodarm.errors import InputError
from goodarm.outcomes.typed import read_typed
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.study.log.events import Disposition
from goodarm.views.news import verdict_news
from goodarm.web.wording import PAGE
from goodarm.wording import plain, printable

Said = dict[str, list[str]]
CLOSING_WORDS = {word: PAGE.terms[word] for word in ("failed", "cancelled")}
WITHHELD = "The verdict is withheld: its cause and the mend are above."
_MOST_SHARES = 50


def in_words(given: Disposition) -> str:
    """Return what became of a trial, as the page says it."""
    return CLOSING_WORDS.get(given, given) if isinstance(given, str) else plain(given)


def split_among(arms: Sequence[str]) -> list[str]:
    """Return the arms that get a field for their share of a split: all, or none if they are too many to type."""
    return list(arms) if len(arms) <= _MOST_SHARES else []


def changing(desk: Desk) -> APIRouter:
    """Return a router for changes, which refuses those that were meant for another study."""

    def same_study(mark: Annotated[str, Query(alias="study")]) -> None:
        if mark != desk.mark:
            raise InputError("This address now serves another study. Nothing was recorded: reload the page.")

    return APIRouter(prefix="/page", dependencies=[Depends(same_study)])


def typed_result(study: Study, word: str, what: str) -> float:
    """Return a result as someone typed it."""
    return read_typed(word, study.question.outcome, what, comma=True)


def change(study: Study, make: Callable[[], list[str]]) -> Said:
    """Make a change, and return what it says, with any news of the verdict."""
    before, said, after = study.result(), make(), study.result()
    news = verdict_news(before, after) + [WITHHELD] * bool(after.withheld and not before.withheld)
    return {"said": [printable(PAGE(line)) for line in (*said, *news)]}
