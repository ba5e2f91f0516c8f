"""How a verdict of none against a control is put: by how much the arms fall short."""

from goodarm.goals import Beats
from goodarm.results import Result
from goodarm.views.effects import effects
from goodarm.wording import quote


def rivals(result: Result) -> list[str]:
    """Return the arms that are set against a control, best first. Without a control, none."""
    if (control := result.question.goal.control_name) is None:
        return []
    left_out = {control, *result.retired}
    return [name for name in result.order() if name not in left_out]


def shortfall(result: Result, name: str) -> str | None:
    """Say how much worse than the control an arm is, if its bound shows that it is worse and misses the margin."""
    goal = result.question.goal
    assert isinstance(goal, Beats)
    effect = effects(result)[0]
    loss = effect._replace(factor=-goal.sign * effect.factor)
    own = loss.of(arm := result.row(name))
    if own.mean is None or own.low is None or own.low <= 0 or own.low < -effect.factor * goal.by or own.mean < own.low:
        return None
    value, low, high = (figure.lstrip("+") for figure in loss.figures(arm))
    span = f"at least {low}" if own.high is None or effect.is_vacuous(-goal.sign * own.high) else f"{low} to {high}"
    allowed = f", beyond the {goal.amount(-goal.by)} allowed" * (goal.by < 0)
    return f"{quote(name)} is {value} worse than {quote(goal.control)} ({span}){allowed}"
