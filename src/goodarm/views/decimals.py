"""How many decimals a result's numbers are shown with."""

from goodarm.results import Result
from goodarm.views.effects import effects
from goodarm.views.items import finest_width
from goodarm.views.numbers import decimals_beside, decimals_for


def decimals(result: Result) -> int:
    """Return how many decimals a result's means deserve: enough for its narrowest interval, rates and threshold."""
    goal, places = result.question.goal, _for_intervals(result)
    if result.question.outcome.low == 0 and (largest := max((arm.mean or 0 for arm in result.outlines), default=0)) > 0:
        places = max(places, decimals_for(largest))
    # Without a leader, a goal draws only the lines that it was given.
    return decimals_beside(places, [line.value for line in goal.lines(None)])


def _for_intervals(result: Result) -> int:
    widths = [arm.high - arm.low for arm in result.outlines if arm.high is not None and arm.low is not None]
    if result.question.design.cancels_levels:  # means have no bounds there, and matter by how far apart they are
        means = [arm.mean for arm in result.outlines if arm.mean is not None]
        apart = max(means, default=0) - min(means, default=0)
        widths = [apart] if apart > 1e-9 * max(map(abs, means), default=0) else []
    if result.question.goal.control_name is not None and any(arm.difference for arm in result.outlines):
        return next(effect.places for effect in effects(result) if effect.name == "difference")
    if widths:
        return decimals_for(max(min(widths), finest_width(result.question)) / 2)
    return decimals_for(max((abs(arm.mean or 0) for arm in result.outlines), default=0) / 10)
