"""A study that is yet to be made, as JSON. Docstrings and descriptions here are the text of the OpenAPI description."""

import hashlib
from collections import Counter
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from goodarm.choices import number_or_share
from goodarm.errors import InputError
from goodarm.study import Study
from goodarm.study.requests import named_arms
from goodarm.views.numbers import confidence
from goodarm.web.documents import Key, Split, either
from goodarm.web.questions import Amount, Question
from goodarm.wording import counted, plain, quote, suggest

_Blocks = Annotated[bool | int, either("true, false or a whole number")]
_Items = Annotated[int | list[str], either("a whole number, or a list of strings")]


class Draft(Question):
    """A study's settings."""

    arms: list[str] = Field(description="Their names.", fail_fast=True)
    configs: dict[str, Any] | None = Field(None, description="What an arm's trials carry in Python, by its name.")
    costs: dict[str, float] | None = Field(None, description="The price of one trial of each arm, by name.")
    max_cost: float | None = Field(None, description="Spend at most this much in all.")
    budget: int | None = Field(None, description="Ask for at most this many trials, failed ones included.")
    max_arms: int | None = Field(None, description="Leave room to add arms, up to this many in all.")
    blocks: _Blocks = Field(False, description="Each batch is a block. A number gives their usual size.")
    items: _Items | None = Field(None, description="A fixed test set: its items' ids, or how many there are.")
    generalize: bool | None = Field(
        None,
        description="By default a verdict is on items like these. Give false only if scores never change, and these "
        "items alone matter: it is then on these items in this run.",
    )

    def keywords(self) -> dict[str, Any]:
        """Return the arguments of `Study`."""
        own = {name: getattr(self, name) for name in Draft.model_fields.keys() - Question.model_fields.keys()}
        own["arms"] = named_arms(self.arms)
        for name, config in (own.pop("configs") or {}).items():
            if name not in own["arms"]:
                raise InputError(f"There is a config for {quote(name)}, which is no arm. {suggest(name, self.arms)}")
            own["arms"][name] = config
        if isinstance(self.items, list):
            for item, _ in (Counter(self.items) - Counter(set(self.items))).most_common(1):
                raise InputError(f"The item {quote(item)} is listed twice. Give each once.")
            own["items"] = {item: item for item in self.items}
        return super().keywords() | own

    def sentence(self) -> str:
        """Say the question back, or refuse it as making the study would."""
        with Study(**self.keywords()) as study:
            question = study.question
        limits = [counted(self.budget, "trial")] if self.budget else []
        limits += [f"a cost of {plain(self.max_cost)}"] if self.max_cost else []
        asked = question.goal.question.removesuffix("?")
        clauses = [
            "By pass rate from 0 to 1" if question.outcome.is_binary else "On average",
            asked[0].lower() + asked[1:] + question.design.scope,
            "comparing arms within each block" * question.design.cancels_levels,
            f"with {confidence(question.delta)} confidence",
            "within " * bool(limits) + " and ".join(limits),
        ]
        return ", ".join(filter(None, clauses)) + "?"

    def digest(self) -> str:
        """Return what tells this request from any other."""
        return hashlib.sha256(repr(self).encode()).hexdigest()


class NewStudy(Draft):
    """Give one of `above`, `below`, `beats` and `near_best`, and one of `binary`, `bounded`, `sigma` and `normal`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "ligands", "arms": ["a", "b"], "above": 40, "bounded": [0, 100]}]}
    )

    name: str = Field(description="In a folder, that of its file less .db. In a database, its study= parameter.")
    split: Split | None = None
    seed: int | None = Field(None, description="Fixes the randomness.")
    key: Key | None = Field(None, description="Makes a retry safe: the same body is answered as it was the first time.")


class Guessed(Draft):
    """A draft, and what someone expects of its arms."""

    distance: Amount
    spread: float | None = None
    baseline: float | None = None

    def plan_keywords(self) -> dict[str, Any]:
        """Return the arguments of `plan`."""
        settings = self.keywords()
        del settings["arms"], settings["max_arms"]
        settings["items"] = len(self.items) if isinstance(self.items, list) else self.items
        margin, _ = number_or_share(self.distance, quote("distance"))
        guesses = {"margin": margin, "spread": self.spread, "baseline": self.baseline}
        return settings | guesses | {"n_arms": len(self.arms)}
