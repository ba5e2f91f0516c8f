"""An arm against the control: its difference and its lift, as tables, pictures and sentences show them."""

from typing import NamedTuple

from goodarm.goals import Beats
from goodarm.goals.base import Line
from goodarm.results import ArmResult, Result
from goodarm.views.items import finest_width
from goodarm.views.numbers import decimals_beside, decimals_for, fixed
from goodarm.wording import plain

_MANY_ARMS, _FEW_LEADERS = 1000, 3


class Effect(NamedTuple):
    """One way to set an arm against the control."""

    name: str  # as `ArmResult` has it
    factor: int
    unit: str
    places: int

    def of(self, arm: ArmResult) -> ArmResult:
        """Return the arm with this effect and its bounds in the place of its mean and theirs."""
        ends = ("_low", "_high") if self.factor > 0 else ("_high", "_low")
        values = (getattr(arm, self.name + suffix) for suffix in ("", *ends))
        return ArmResult(arm.arm, arm.trials, *(None if value is None else self.factor * value for value in values))

    def figures(self, arm: ArmResult) -> list[str]:
        """Write the effect and its bounds, which are rounded outwards."""
        _, _, value, low, high = self.of(arm)
        return [self._signed(value, 0), self._signed(low, -1), self._signed(high, 1)]

    def phrase(self, arm: ArmResult) -> str:
        """Write them for a sentence."""
        (value, low, high), own = self.figures(arm), self.of(arm)
        if own.low is None or self.is_vacuous(own.low):
            return value if own.high is None else f"{value} (at most {high})"
        return f"{value} (at least {low})" if own.high is None else f"{value} ({low} to {high})"

    def is_vacuous(self, bound: float) -> bool:
        """Say whether a bound reads as a lift of −100%, which says only that a mean is not negative."""
        return self.name == "lift" and 0 <= bound + 100 < 10**-self.places

    def _signed(self, value: float | None, towards: int) -> str:
        text = fixed(value, self.places, towards=towards)
        return text if value is None else "+" * (value > 0 and bool(towards or text.strip("0."))) + text + self.unit


def effects(result: Result) -> list[Effect]:
    """Return the effect that the margin is stated in, then the other if any arm has it. Without a control, none."""
    goal = result.question.goal
    if not isinstance(goal, Beats):
        return []
    both = [Effect("difference", 1, "", 0), Effect("lift", 100, "%", 0)][:: -1 if goal.relative else 1]
    shown: list[Effect] = []
    # The leading arms set the decimals. Each one's bounds take a search, and a large study has less time to spare.
    leading = result.page() if len(result.outlines) < _MANY_ARMS else result.page(0, _FEW_LEADERS)
    for effect in both:
        arms = [own for own in map(effect.of, leading) if own.mean is not None]
        widths = [arm.high - arm.low for arm in arms if arm.low is not None and arm.high is not None]
        finest = finest_width(result.question)
        finest = 100 * finest / (result.question.outcome.high - result.question.outcome.low) if effect.unit else finest
        size = max(min(widths), finest) / 2 if widths else max((abs(arm.mean or 0) for arm in arms), default=0)
        if arms or not shown:
            lines = [] if shown else [line.value for line in margins(result, effect)]
            shown.append(effect._replace(places=decimals_beside(decimals_for(size), lines)))
    return shown


def margins(result: Result, effect: Effect) -> list[Line]:
    """Return the line that an effect must pass, then where the tolerance moves it."""
    goal = result.question.goal
    assert isinstance(goal, Beats)

    def line(margin: float, name: str) -> Line:
        value = float(f"{goal.sign * effect.factor * margin:.12g}") + 0.0
        return Line(value, name, "+" * (value > 0) + plain(value) + effect.unit)

    return [line(goal.by, "margin" if goal.by else "control"), line(goal.accepted, "with tolerance")][
        : 2 if goal.tolerance else 1
    ]
