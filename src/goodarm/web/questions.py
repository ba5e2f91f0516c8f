"""Requests whose fields are declared settings, and among them the question."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import Field, Strict, create_model

from goodarm.errors import InputError
from goodarm.settings import SETTINGS, GoalSettings, OutcomeSettings, declared
from goodarm.web import documents
from goodarm.web.wording import API
from goodarm.wording import marked, quote

_Group = TypeVar("_Group")
_MOST_SHARES = 50
_KINDS = {
    bool: "true, false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def with_fields(*names: str) -> type[documents.Strict]:
    """Return a base for a request that has these settings."""
    fields: dict[str, Any] = {
        name: (_checked(about.kind), Field(about.default, description=API(about.help)))
        for name, about in zip(names, map(SETTINGS.__getitem__, names), strict=True)
    }
    return create_model("Settings", __base__=documents.Strict, **fields)


def _checked(kind: Any) -> Any:
    members = [member for member in get_args(kind) if member is not type(None)]
    if len(members) == 1 and get_origin(members[0]) is tuple:
        return Annotated[members[0], Strict(False)] | None  # JSON has lists only
    if len(members) < 2:
        return kind
    words = (
        f'"{get_args(each)[0]}"' if get_origin(each) is Literal else _KINDS.get(get_origin(each) or each, "a list")
        for each in members
    )
    return Annotated[kind, documents.either(" or ".join(dict.fromkeys(words)))]


def group_of(body: documents.Strict, group: type[_Group]) -> _Group:
    """Return one group of a request's settings."""
    return group(**{name: getattr(body, name) for name in declared(group)})


def split_among(arms: Sequence[str]) -> list[str]:
    """Return the arms that get a field for their share of a split: all, or none if they are too many to type."""
    return list(arms) if len(arms) <= _MOST_SHARES else []


class GuardBody(with_fields(*declared(GoalSettings, OutcomeSettings))):  # type: ignore[misc]
    """A further metric that a good arm must pass: one of `above`, `below` and `beats`, and an outcome."""


class QuestionBody(with_fields(*declared(GoalSettings, OutcomeSettings), "confidence")):  # type: ignore[misc]
    """A goal, an outcome, any guards and a confidence."""

    guards: dict[str, GuardBody] = Field(default_factory=dict, description="Further metrics, by their names.")

    def keywords(self) -> dict[str, Any]:
        """Return them as `Study`, `analyze` and `plan` take them."""
        goal, outcome = group_of(self, GoalSettings).required(), group_of(self, OutcomeSettings).required()
        guards = {}
        for name, guard in self.guards.items():
            try:
                guards[name] = group_of(guard, GoalSettings).required(), group_of(guard, OutcomeSettings).required()
            except InputError as error:
                raise InputError(f"The guard {quote(name)}: {marked(error)}") from None
        return {"goal": goal, "outcome": outcome, "guards": guards, "confidence": self.confidence}
