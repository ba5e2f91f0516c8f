"""The question, as JSON and as the question form sends it. Its fields are named as the commands' flags."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field, Strict

from goodarm.choices import GoalChoice, OutcomeChoice
from goodarm.errors import InputError
from goodarm.web import documents
from goodarm.wording import quote

Amount = Annotated[float | str, documents.either('a number, or a percentage such as "5%"')]
_Range = Annotated[tuple[float, float], Strict(False)]  # JSON has lists only


class Question(documents.Strict):
    """Give one of `above`, `below`, `beats` and `near_best`, and one of `binary`, `bounded`, `sigma` and `normal`."""

    above: float | None = Field(None, description="Find an arm whose mean is above this.")
    below: float | None = Field(None, description="Find an arm whose mean is below this.")
    beats: str | None = Field(None, description="Find an arm that is better than this one, the control.")
    by: Amount | None = Field(
        None, description='With `beats`: by more than this, or than a share such as "5%". Negative: no worse than this.'
    )
    tolerance: Amount | None = Field(None, description="Accept an arm that misses by at most this.")
    label_all: bool = Field(False, description="Go on until every arm is labelled good or bad.")
    cheapest: bool = Field(False, description="Find the good arm of least cost.")
    near_best: float | None = Field(None, description="Find an arm whose mean is within this of the best.")
    top: int | None = Field(None, description="With `near_best`: find this many of the best arms.")
    minimize: bool = Field(False, description="With `beats` or `near_best`: lower is better.")

    binary: bool = Field(False, description="A result is 0 or 1.")
    bounded: _Range | None = Field(
        None, description="A result lies in this range. Cap times, costs and revenue to fit."
    )
    sigma: float | None = Field(None, description="Results are normal, with this standard deviation.")
    normal: bool = Field(False, description="Results are normal, with an unknown spread. Times and money are not.")
    pooled: bool = Field(False, description="With `normal`: all arms share one spread.")

    confidence: float = Field(0.95, description="The chance that no wrong verdict is ever given.")

    def keywords(self) -> dict[str, Any]:
        """Return `goal`, `outcome` and `confidence`, as `Study`, `analyze` and `plan` take them."""
        if (goal := GoalChoice(**self._settings_of(GoalChoice)).goal(quote)) is None:
            raise InputError('There is no goal. Say what counts as good with "above", "below", "beats" or "near_best".')
        if (outcome := OutcomeChoice(**self._settings_of(OutcomeChoice)).outcome(quote)) is None:
            raise InputError(
                'There is no outcome. Say what a trial returns with "binary", "bounded", "sigma" or "normal".'
            )
        return {"goal": goal, "outcome": outcome, "confidence": self.confidence}

    def _settings_of(self, choice: type[GoalChoice | OutcomeChoice]) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(choice)}
