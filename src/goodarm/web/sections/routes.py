"""What the routes of a study's page share. Results arrive as they were typed, and an answer is sentences to show."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import Field

from goodarm.errors import InputError
from goodarm.question import Question
from goodarm.study.queries import Queries, StudyRow
from goodarm.study.score import Given, Score, shown, worded
from goodarm.views.news import verdict_news
from goodarm.web.lists import config_text
from goodarm.web.wording import PAGE
from goodarm.wording import counted, plain, printable

TypedColumns = Annotated[dict[str, str], Field(default_factory=dict)]
_Change = Callable[..., str | tuple[str, dict[str, Any]]]  # it returns a sentence, perhaps with more for the script
WITHHELD = "The verdict is withheld: its cause and the mend are above."


class PageRoutes(APIRouter):
    """The routes under /page. Those that take `same_study` refuse a request that was meant for another."""

    def __init__(self, queries: Queries) -> None:
        def same_study(study: str) -> None:
            if study != queries.mark:
                raise InputError("This address now serves another study. Nothing was recorded: reload the page.")

        super().__init__(prefix="/page", include_in_schema=False)
        self._queries, self.same_study = queries, [Depends(same_study)]

    def change(self, path: str) -> Callable[[_Change], object]:
        """Add a route that makes a change and says what it did. Its answer also has any news of the verdict."""

        def add(make: _Change) -> object:
            @wraps(make)
            def changing(**given: Any) -> dict[str, Any]:
                before, made, after = self._queries.shared_result(), make(**given), self._queries.shared_result()
                said, more = (made, {}) if isinstance(made, str) else made
                news = verdict_news(before, after) + [WITHHELD] * bool(after.withheld and not before.withheld)
                return {"said": [printable(PAGE(line)) for line in (said, *news)]} | more

            return self.post(path, dependencies=self.same_study, response_model=None)(changing)

        return add


def in_words(given: Given | None, question: Question | None = None) -> str:
    """Return what became of a trial, as the page says it."""
    return PAGE(shown(given, plain, question))


def as_typed(given: Given, question: Question) -> dict[str, Any]:
    """Return what would be typed in a trial's fields to say what became of it. No digit is lost."""
    if not isinstance(given, Score):
        return {"value": in_words(given), "columns": {}}
    value, columns = worded(given, lambda number: repr(number).removesuffix(".0"), question)
    return {"value": value, "columns": columns}


def trial_texts(row: StudyRow, question: Question | None = None) -> dict[str, Any]:
    """Return a trial as the list of pending ones and a plate show it."""
    places = {name: str(place) for name, place in (("block", row.block), ("well", row.well)) if place}
    about = [*map(" ".join, places.items()), config_text(row.config)]
    return {
        "id": row.id,
        "arm": printable(row.arm),
        "item": None if row.item is None else printable(str(row.item)),
        "columns": " · ".join(filter(None, about)),
        "result": in_words(row.result, question) + f" ({counted(row.times, 'time')})" * (row.times != 1),
    }
