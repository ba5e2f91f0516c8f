"""A study that is yet to be made, as JSON. Docstrings and descriptions here are the text of the OpenAPI description."""

import hashlib
from collections import Counter
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from goodarm.errors import InputError
from goodarm.grids import grid
from goodarm.study import Study
from goodarm.study.requests import named_arms
from goodarm.views.guards import full_question
from goodarm.views.numbers import confidence
from goodarm.web.documents import Key, check_block_size, either
from goodarm.web.questions import QuestionBody, with_fields
from goodarm.wording import counted, plain, quote, suggest

_SETTINGS = ("costs", "max_cost", "budget", "max_arms", "blocks", "generalize")
_Items = Annotated[int | list[str], either("a whole number, or a list of strings")]
_Level = Annotated[str | bool | int | float | None, either("a string, a number, true, false or null")]


class Draft(with_fields(*_SETTINGS), QuestionBody):  # type: ignore[misc]
    """A study's settings."""

    arms: Annotated[list[str], Field(fail_fast=True)] | None = Field(None, description="Their names.")
    grid: dict[str, list[_Level]] | None = Field(
        None, description="In place of arms, each factor's levels. Every combination is an arm."
    )
    configs: dict[str, Any] | None = Field(None, description="What an arm's trials carry in Python, by its name.")
    items: _Items | None = Field(None, description="A fixed test set: its items' ids, or how many there are.")
    weights: list[Annotated[float | str, either("a number")]] | None = Field(
        None, description="How much each item counts, in the items' order."
    )
    subjects: list[str] | None = Field(None, description="Each item's subject, in order. Each subject counts the same.")

    def named_arms(self) -> dict[str, Any]:
        """Return each arm's config by name."""
        if (self.arms is None) == (self.grid is None):
            raise InputError('Give either "arms", a list of names, or "grid", the levels of each factor.')
        if self.grid is not None and self.configs:
            raise InputError('The arms of a grid have their levels as configs. Leave out "configs".')
        return named_arms(self.arms) if self.grid is None else grid(self.grid)

    def keywords(self) -> dict[str, Any]:
        """Return the arguments of `Study`."""
        own: dict[str, Any] = {name: getattr(self, name) for name in _SETTINGS}
        own |= {"arms": self.named_arms(), "items": self.items, "weights": self.weights}
        check_block_size(own["blocks"])
        for name, config in (self.configs or {}).items():
            if name not in own["arms"]:
                raise InputError(f"There is a config for {quote(name)}, which is no arm. {suggest(name, own['arms'])}")
            own["arms"][name] = config
        if isinstance(self.items, list):
            for item, _ in (Counter(self.items) - Counter(set(self.items))).most_common(1):
                raise InputError(f"The item {quote(item)} is listed twice. Give each once.")
            own["items"] = {item: item for item in self.items}
        if self.subjects is not None:
            if not isinstance(self.items, list) or len(self.items) != len(self.subjects):
                raise InputError('With "subjects", give "items" as a list of ids, with one subject for each.')
            own["items"] = {item: {"subject": each} for item, each in zip(self.items, self.subjects, strict=True)}
            own["macro"] = "subject"
        return QuestionBody.keywords(self) | own

    def sentence(self) -> str:
        """Say the question back, or refuse it as making the study would."""
        with Study(**self.keywords()) as study:
            question = study.question
        limits = [counted(self.budget, "trial")] if self.budget else []
        limits += [f"a cost of {plain(self.max_cost)}"] if self.max_cost else []
        asked = full_question(question, question.goal.question).removesuffix("?")
        clauses = [
            "By pass rate from 0 to 1"
            if question.outcome.is_binary
            else question.outcome.scope.strip().capitalize() or "On average",
            asked[0].lower() + asked[1:] + question.design.scope,
            "comparing arms within each block" * question.design.cancels_levels,
            f"with {confidence(question.delta)} confidence",
            "within " * bool(limits) + " and ".join(limits),
        ]
        return ", ".join(filter(None, clauses)) + "?"

    def digest(self) -> str:
        """Return what tells this request from any other."""
        return hashlib.sha256(repr(self).encode()).hexdigest()


class NewStudy(with_fields("split", "seed"), Draft):  # type: ignore[misc]
    """Give one of `above`, `below`, `beats` and `near_best`, and one of `binary`, `bounded`, `sigma` and `normal`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "ligands", "arms": ["a", "b"], "above": 40, "bounded": [0, 100]}]}
    )

    name: str = Field(description="In a folder, that of its file less .db. In a database, its study= parameter.")
    key: Key | None = Field(None, description="Makes a retry safe: the same body is answered as it was the first time.")
