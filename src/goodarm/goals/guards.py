"""Further metrics, on which a good arm must also pass."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from goodarm.errors import InputError
from goodarm.goals.base import Goal
from goodarm.goals.labels import Labelling
from goodarm.outcomes import Outcome
from goodarm.wording import quote, setting

Guards: TypeAlias = Mapping[str, tuple[Goal, Outcome]] | None
_MOST = 20
_LONGEST_NAME = 200


class Guard(NamedTuple):
    """A column that each result has, what is asked of it, and what it can hold."""

    name: str
    goal: Labelling
    outcome: Outcome


def checked_guards(given: object) -> tuple[Guard, ...]:
    """Return what a user gave as `guards`, each checked by itself."""
    if given is None:
        return ()
    example = 'Give a mapping such as {"seconds": (Below(2), Bounded(0, 60))}.'
    if not isinstance(given, Mapping):
        raise InputError(f"The guards are {quote(given)}. {example}")
    if len(given) > _MOST:
        raise InputError(f"There are {len(given):,} guards. Give at most {_MOST}.")
    guards = []
    for name, pair in given.items():
        if (
            not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_NAME)
            or name != name.strip()
        ):
            raise InputError(f"A guard is called {quote(name)}. Give a short line of text, without outer spaces.")
        if name == "value":
            raise InputError('A guard is called "value", as the result itself is. Give it another name.')
        goal, outcome = pair if isinstance(pair, tuple | list) and len(pair) == 2 else (None, None)
        what = f"The guard {quote(name)}"
        if not (isinstance(goal, Goal) and isinstance(outcome, Outcome)):
            raise InputError(f"{what} is {quote(pair)}, and not a goal and an outcome. {example}")
        if not isinstance(goal, Labelling) or goal.label_all or goal.cheapest:
            kinds = f"{setting('above', ...)}, {setting('below', ...)} or {setting('beats', ...)}"
            raise InputError(f"{what} can only say whether one arm passes. Give {kinds}, with a tolerance at most.")
        if outcome.columns:
            raise InputError(f"{what} reads {quote(outcome.columns[0])} too. Give it an outcome of one number.")
        guards.append(Guard(name, goal, outcome))
    return tuple(guards)


def control_of(goal: Goal, guards: Sequence[Guard]) -> str | None:
    """Return the arm that the goal or any guard compares the others with."""
    goals = goal, *(guard.goal for guard in guards)
    controls = list(dict.fromkeys(each.control_name for each in goals if each.control_name is not None))
    if len(controls) > 1:
        both = f"{quote(controls[0])} and {quote(controls[1])}"
        raise InputError(f"The goal and the guards have two controls, {both}. Give them the same one.")
    return controls[0] if controls else None
