"""What to do next in a live study, as one line. It claims nothing that the verdict and the bounds do not."""

from typing import NamedTuple

from goodarm.goals import Beats
from goodarm.results import ArmResult, Result
from goodarm.views.effects import effects, margins
from goodarm.views.numbers import decimals_for, fixed
from goodarm.wording import action, counted, quote, term

_MOST_OPEN = 20  # against a control, each arm's bounds take a search


class _Closeness(NamedTuple):
    claim: str
    gap: str
    size: float  # the gap in the results' units


def next_step(result: Result, *, has_room: bool, noise: float | None) -> str:
    """Say what to do. Without `has_room`, the limits or the items allow no more trials.

    Stopping is offered once the gap in question is proven to be smaller than the `noise` of one trial, or at any size
    if results do not vary. Only the user knows which gap is too small to matter.
    """
    if result.withheld:
        return "Mend the cause above. If it lies in a setting, copy the study with other settings."
    if result.contradicted:
        return f"Look for a slip among the results, and correct it {action('amend')}."
    if result.proven:
        return "Stop here: the answer is proven, and the report shows why."
    if result.verdict != "undecided":
        return "Stop here if a rule of thumb will do. For a proof, copy the study."
    if result.pending:
        return f"Run the {counted(result.pending, 'pending trial')}, and enter the results {action('tell')}."
    close = None if noise is None else _closeness(result)
    if close and noise and close.size >= noise:
        close = None
    if not has_room:
        limit = {"budget": "budget", "max_cost": "spending limit"}.get(result._limit or "")  # noqa: SLF001
        stuck = f"The {limit} is used up: raise it to go on." if limit else _out_of_items(result)
        return f"{stuck} By the proven bounds, {close.claim}." if close else stuck
    if not result.trials:
        return f"Ask for a first batch of trials {action('ask')}, or upload results that you have."
    if close:
        return (
            f"By the proven bounds, {close.claim}. If a gap of {close.gap} does not matter, stop here, or copy the "
            "study with a tolerance. Otherwise ask for more trials."
        )
    return f"Ask for more trials {action('ask')}."


def _out_of_items(result: Result) -> str:
    if result.failed and not result.question.design.generalize:
        return f"No item is left. Give the {term('failed')} trials their scores {action('amend')}."
    return "No item is left. Stop here, copy the study with a tolerance, or start one on more items."


def _closeness(result: Result) -> _Closeness | None:
    """Return how small the gap in question is proven to be, if the bounds confine it on both sides."""
    goal, left_out = result.question.goal, {*result.good, *result.bad, *result.retired, result.question.control_name}
    if goal.wanted > 1 or (goal.ranks and result.guards):
        return None
    if goal.ranks:
        return _near_the_best(result)
    names = [name for name in result.order() if name not in left_out]
    if not names or (isinstance(goal, Beats) and len(names) > _MOST_OPEN):
        return None
    # The search for one good arm turns on its leader. The rest only have to be no further beyond the line.
    subjects = names if goal.label_all or goal.cheapest else names[:1]
    if any(name not in guard.passed for guard in result.guards.values() for name in subjects):
        return None
    arms, outcome, unit = [*map(result.row, names)], result.question.outcome, ""
    line, ends, what = goal.centre or 0.0, (outcome.low, outcome.high), f"the {term('threshold')}"
    if isinstance(goal, Beats):
        effect, width = effects(result)[0], outcome.high - outcome.low
        arms, line, unit = [*map(effect.of, arms)], margins(result, effect)[0].value, effect.unit
        ends = (-100, float("inf")) if goal.relative else (-width, width)
        what = "the margin" if goal.by else quote(goal.control)
    if (spans := _spans(arms, ends)) is None:
        return None
    beyond = [sorted(goal.sign * (end - line) for end in span) for span in spans]
    size = max(*(most for _, most in beyond), *(-least for least, _ in beyond[: len(subjects)]))
    gap = _written(size) + unit
    if isinstance(goal, Beats) and goal.relative:
        size *= abs(result.row(goal.control).mean or 0) / 100
    if len(subjects) > 1:
        claim = f"the {len(subjects):,} arms that are still open are within {gap} of {what}"
    elif isinstance(goal, Beats) and not (goal.by or goal.relative or names[1:]):
        claim = f"{quote(names[0])} and {what} are within {gap} of each other"
    else:
        claim = f"{quote(names[0])} is within {gap} of {what}" + ", and no open arm is further ahead" * bool(names[1:])
    return _Closeness(claim, gap, size)


def _near_the_best(result: Result) -> _Closeness | None:
    outcome, guess = result.question.outcome, result.best_guess
    if guess is None or result.gap is None or result.gap >= outcome.high - outcome.low:
        return None
    arms = [arm for arm in result.outlines if arm.arm not in result.retired]
    if len(arms) == 2 and (spans := _spans(arms, (outcome.low, outcome.high))):
        own, other = spans if arms[0].arm == guess else spans[::-1]
        gap = _written(size := max(result.gap, own[1] - other[0]))
        return _Closeness(f"{' and '.join(quote(arm.arm) for arm in arms)} are within {gap} of each other", gap, size)
    gap, best = _written(result.gap), "the best" + " of those not retired" * bool(result.retired)
    return _Closeness(f"{quote(guess)} is within {gap} of {best}", gap, result.gap)


def _spans(arms: list[ArmResult], ends: tuple[float, float]) -> list[tuple[float, float]] | None:
    """Return each arm's bounds, unless one says no more than the range does."""
    spans = [(arm.low, arm.high) for arm in arms if arm.low is not None and arm.high is not None]
    return spans if len(spans) == len(arms) and all(ends[0] < low <= high < ends[1] for low, high in spans) else None


def _written(gap: float) -> str:
    return fixed(gap, decimals_for(gap), towards=1)
