"""A question as the flat settings that would make it, which a request can change one by one."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeVar

from goodarm.goals import Beats, Goal, NearBest
from goodarm.goals.threshold import Threshold
from goodarm.outcomes import Normal, Outcome, Ratio
from goodarm.question import Question
from goodarm.settings import declared

_Group = TypeVar("_Group")
_KINDS = {"above", "below", "beats", "near_best", "binary", "bounded", "number", "quantile", "sigma", "normal"}


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None and value is not False}


def flat_goal(goal: Goal) -> dict[str, Any]:
    """Return the `GoalSettings` that are given for a goal."""

    def amount(number: float) -> float | str:
        return f"{(100 * Decimal(repr(number))).normalize():f}%" if goal.is_relative else number

    if isinstance(goal, NearBest):
        return _given({"near_best": amount(goal.tolerance), "top": goal.top, "minimize": goal.minimize})
    settings: dict[str, Any] = {"label_all": goal.label_all, "cheapest": goal.cheapest}
    settings["tolerance"] = amount(goal.tolerance) if goal.tolerance else None
    if isinstance(goal, Beats):
        by = amount(goal.by) if goal.by or goal.relative else None
        return _given({"beats": goal.control, "by": by, "minimize": goal.minimize, **settings})
    assert isinstance(goal, Threshold)
    return _given({goal.side: goal.threshold, **settings})


def flat_outcome(outcome: Outcome) -> dict[str, Any]:
    """Return the `OutcomeSettings` that are given for an outcome."""
    settings: dict[str, Any] = {"number": True, "per_column": outcome.per if isinstance(outcome, Ratio) else None}
    if isinstance(outcome, Normal):
        settings = {"sigma": outcome.sigma, "normal": outcome.sigma is None, "pooled": outcome.pooled}
    elif outcome.is_bounded:
        settings = {"binary": True} if outcome.is_binary else {"bounded": (outcome.low, outcome.high)}
    elif outcome.quantile is not None:
        settings = {"quantile": outcome.quantile}
    return _given(settings | {"covariate": outcome.covariate})


def flat_question(question: Question) -> dict[str, Any]:
    """Return the fields of a `QuestionBody`."""
    guards = {name: flat_goal(goal) | flat_outcome(outcome) for name, goal, outcome in question.guards}
    confidence = float(1 - Decimal(repr(question.delta)))
    return flat_goal(question.goal) | flat_outcome(question.outcome) | {"guards": guards, "confidence": confidence}


def overlaid(group: type[_Group], settings: Mapping[str, Any], changes: Mapping[str, Any]) -> _Group:
    """Return a goal's or an outcome's settings with some changed. One of another kind keeps none of them."""
    changes = {name: value for name, value in changes.items() if name in declared(group)}
    is_another_kind = _KINDS & _given(changes).keys() - settings.keys()
    return group(**{**({} if is_another_kind else settings), **changes})
