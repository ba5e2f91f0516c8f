"""What a result says of its guards."""

from collections.abc import Sequence

from goodarm.goals.labels import Labelling
from goodarm.question import Question
from goodarm.results import Result
from goodarm.wording import named, quote


def asked(question: Question) -> dict[str, str]:
    """Return what each guard asks, by its name."""
    return {name: f"{outcome.statistic} {goal.description}" for name, goal, outcome in question.guards}


def full_question(question: Question, text: str) -> str:
    """Add the guards to the `text` that asks for the goal."""
    if not question.guards:
        return text
    return f"{text.removesuffix('?')}, and also passing {_the_guards(question, eased=False)}?"


def _the_guards(question: Question, *, eased: bool, only: Sequence[str] = ()) -> str:
    each = [
        f"{quote(name)} ({outcome.statistic} {goal.what_is_good if eased else goal.what_is_strictly_good})"
        for name, goal, outcome in question.guards
        if name in only or not only
    ]
    return f"the guards {', '.join(each[:-1])} and {each[-1]}" if len(each) > 1 else f"the guard {each[0]}"


def guarded_claim(result: Result, found: Sequence[str]) -> str:
    """Say what a verdict proves of the goal and the guards together."""
    question, goal, control = result.question, result.question.goal, result.question.control_name
    arm = "arm" if control is None else f"arm other than {quote(control)}"
    if not found:
        guards = _the_guards(question, eased=False)
        if isinstance(goal, Labelling):
            return (
                f"no {arm if goal.control_name is None else 'arm'} that is {goal.what_is_strictly_good} passes {guards}"
            )
        return f"no {arm} passes {guards}"
    guards = _the_guards(question, eased=True)
    if goal.ranks:
        aside = "" if control is None else f", leaving {quote(control)} aside"
        return f"{quote(found[0])} passes {guards}, and of the arms that do it is {goal.what_is_good}{aside}"
    claim = f"{quote(found[0])} is {goal.what_is_good} and passes {guards}"
    if goal.label_all and len(result.good) > 1:
        claim = f"{len(result.good):,} arms, led by {quote(found[0])}, are {goal.what_is_good} and pass {guards}"
    if goal.cheapest or (goal.label_all and result.bad):
        claim += f", and no {'cheaper' if goal.cheapest else 'further'} {arm} does both"
    return claim


def failures(result: Result) -> list[str]:
    """Name the arms that each guard has ruled out."""
    return [
        f"{_listed(guard.failed)} failed the guard {quote(name)}."
        for name, guard in result.guards.items()
        if guard.failed
    ]


def _listed(names: Sequence[str]) -> str:
    return named(names) if len(names) > 1 else quote(names[0])
