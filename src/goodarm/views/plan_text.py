"""A plan in plain words and small tables."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from goodarm.errors import counted
from goodarm.goals import NearBest
from goodarm.outcomes import Bounded, Normal, plain
from goodarm.views.numbers import confidence
from goodarm.views.sentence import what_is_good
from goodarm.views.text import columns

if TYPE_CHECKING:
    from goodarm.simulation.planning import Cost, Plan, Scenario

_WIDTH = 100
_ROUGH_RUNS = 100


def plan_text(plan: Plan) -> str:
    """Return the question, the advice, the figures behind it, and what they assume."""
    scenarios, budget = plan.scenarios.values(), plan._question.budget
    chance = f"verdict within {budget:,}" if budget else ""
    needs = [["If the truth is", "true means", "typical trials", "95% end by", chance]]
    for each in scenarios:
        cost = each.planned
        needs.append([each.name, _truth(each), _trials(cost), _trials(cost, high=True), _chance(cost) * bool(budget)])
    wider = "" if plan.wider_tolerance is None else f"with tolerance {plain(plan.wider_tolerance)}"
    others = [["Typical trials", "as planned", "every arm equally", wider]]
    for each in scenarios:
        others.append([each.name, *(_trials(cost) for cost in (each.planned, each.uniform, each.tolerant))])
    notes = "\n".join(textwrap.fill(note, _WIDTH, initial_indent="- ", subsequent_indent="  ") for note in _notes(plan))
    opening = textwrap.fill(_question(plan), _WIDTH) + "\n" + textwrap.fill(_advice(plan), _WIDTH)
    return "\n\n".join([opening, columns(needs, "<<>>>"), columns(others, "<>>>"), notes])


def _question(plan: Plan) -> str:
    question, goal = plan._question, plan._question.goal
    arms = counted(question.max_arms, "arm")
    if isinstance(goal, NearBest):
        task = f"Among {arms}, find one that is {what_is_good(goal)}"
    elif question.max_arms == 1:
        task = f"Show that the arm is {what_is_good(goal)}, or that it is not {goal.side} {plain(goal.threshold)}"
    elif goal.label_all:
        task = f"Label each of {arms} as {what_is_good(goal)}, or not {goal.side} {plain(goal.threshold)}"
    else:
        task = f"Among {arms}, find one {what_is_good(goal)} or show that none is {goal.side} {plain(goal.threshold)}"
    proof = f"with {confidence(question.delta)} confidence" if question.parts.proven else "by a rule that has no proof"
    return f"{task}, {proof}."


def _advice(plan: Plan) -> str:
    ending = [each for each in plan.scenarios.values() if not each.planned.endless]
    if not ending:
        return "No budget is enough for these means. Give a tolerance."
    worst = max(ending, key=lambda each: math.inf if each.planned.q95 is None else each.planned.q95)
    case = f' in the costliest case{"" if len(ending) == len(plan.scenarios) else " that ends"}, "{worst.name}"'
    case *= len(plan.scenarios) > 1
    if worst.planned.q95 is None:
        return f"It may take {_trials(worst.planned, high=True)} trials{case}."
    return f"Allow about {_trials(worst.planned, high=True)} trials: enough 19 times in 20{case}."


def _trials(cost: Cost | None, *, high: bool = False) -> str:
    """Write the median, or the 95th percentile, to the two digits that a simulation can vouch for."""
    if cost is None:
        return ""
    if cost.endless:
        return "never ends"
    count = cost.q95 if high else cost.median
    if count is None:
        return f"over {cost.cap:,}"
    step = 10 ** max(0, len(str(count)) - 2)
    return f"{step * (math.ceil(count / step) if high else round(count / step)):,}"


def _chance(cost: Cost) -> str:
    if cost.within_budget is None:
        return "almost none" if cost.endless else "unknown"
    # No run of so many, or every one, shows only this much (the rule of three).
    doubt = min(99, math.ceil(300 / cost.runs))
    percent = round(100 * cost.within_budget)
    return {0: f"under {doubt}%", 100: f"over {100 - doubt}%"}.get(percent, f"{percent}%")


def _truth(scenario: Scenario) -> str:
    groups = Counter(scenario.means)
    if len(groups) > 3:
        return f"from {plain(min(groups))} to {plain(max(groups))}"
    return ", ".join(f"{count:,} at {plain(mean)}" for mean, count in groups.items())


def _notes(plan: Plan) -> list[str]:
    goal, outcome = plan._question.goal, plan._question.outcome
    costs = [cost for each in plan.scenarios.values() for cost in (each.planned, each.uniform, each.tolerant) if cost]
    notes = []
    if plan.spread is not None:
        limit = ", or as much as the range allows" * isinstance(outcome, Bounded)
        notes.append(f"Repeats of one arm are assumed to have a standard deviation of {plain(plan.spread)}{limit}.")
    elif isinstance(outcome, Bounded):
        notes.append(
            f"This assumes the worst noise: every result is {plain(outcome.low)} or {plain(outcome.high)}. Steadier "
            "results can need far fewer trials: give spread, a guess of the standard deviation of repeats."
        )
    if plan.margin is not None and not isinstance(goal, NearBest):
        notes.append("Arms further from the threshold than these make a study shorter; nearer ones make it longer.")
        if not isinstance(outcome, Normal) and plan.margin > min(
            outcome.high - goal.threshold, goal.threshold - outcome.low
        ):
            notes.append("The margin reaches past the range, so those means were put at its edge.")
    if any(cost.endless for cost in costs):
        tie = "arms that tie for best" if isinstance(goal, NearBest) else "an arm exactly on the threshold"
        notes.append(f"No number of trials can settle {tie}, unless there is a tolerance.")
    if plan.wider_tolerance is not None:
        eased = what_is_good(replace(goal, tolerance=plan.wider_tolerance))
        notes.append(f"With tolerance {plain(plan.wider_tolerance)}, an arm that is found is proven only {eased}.")
    if runs := sorted({cost.runs for cost in costs if cost.runs}):
        span = f"{runs[0]:,}" if len(runs) == 1 else f"{runs[0]:,} to {runs[-1]:,}"
        rough = ", so the largest are rough" * (runs[0] < _ROUGH_RUNS)
        notes.append(f"Each figure is from {span} simulated studies{rough}. They run one trial at a time, not batches.")
    if any(cost.median is None or cost.q95 is None for cost in costs if not cost.endless):
        notes.append('"Over" a number of trials means that the simulation was cut off there.')
    return notes
