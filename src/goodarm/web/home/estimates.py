"""What a new study would take, in a newcomer's words."""

import math
from collections import Counter
from typing import Any

from goodarm.outcomes import Ratio
from goodarm.question import Question
from goodarm.simulation.estimate import Estimate
from goodarm.simulation.plans import Plan, Scenario, chance_text, price_text, trials_text
from goodarm.wording import counted, plain, setting

_CASES = {
    "one good": "one arm is good",
    "several good": "several arms are good",
    "none good": "no arm is good",
    "on the threshold": "the best arm is exactly on the target",
    "on the margin": "the best arm is exactly on the borderline",
    "one best": "one arm is clearly the best",
    "a clear top": "the best few are clearly ahead",
    "several best": "several arms share the lead",
    "all tied": "all arms are equally good",
}
_LIKELY, _UNLIKELY = 0.9, 0.5  # the chances of a verdict at which a limit will do, and is too small
_ROUGH_BY = 2  # the factor by which the first figure may well be off


def first_figure(estimate: Estimate) -> dict[str, Any]:
    """Return the advice that needs no simulation."""
    asked, trials = estimate.asked, estimate.rough()
    about = f"roughly {round(trials, 2 - len(str(trials))):,} trials"
    advice = [f"{_scope(asked)} {about}."]
    if trials == len(estimate.names) * asked.design.most_trials:
        advice = [f"{_scope(asked)} every arm on every item, which is {trials:,} trials."]
    if asked.budget:
        verdict = "is probably too small" if asked.budget * _ROUGH_BY < trials else "may or may not do"
        verdict = f"will probably do{_but(asked)}" if asked.budget > trials * _ROUGH_BY else verdict
        advice.append(f"Your limit of {counted(asked.budget, 'trial')} {verdict}.")
    return {"advice": " ".join(advice), "caveats": _caveats(estimate)}


def simulated_figures(estimate: Estimate) -> dict[str, Any]:
    """Return the advice, what it leaves out, a table with its headings first, and what they suppose."""
    asked, plan = estimate.asked, estimate.simulated()
    is_limited, has_costs = bool(asked.budget or asked.max_cost), asked.costs is not None
    statistic = "pass rate" if asked.outcome.is_binary else asked.outcome.statistic.replace("mean", "average")
    rows = [["If in truth", f"The true {statistic} is", "Usual trials", "Enough 19 times in 20"]]
    rows[0] += ["Usual cost"] * has_costs + ["Chance of a verdict within your limit"] * is_limited
    for each in plan.scenarios.values():
        cost = each.planned
        rows.append([_case(each), _truth(estimate, each), trials_text(plan, cost), trials_text(plan, cost, high=True)])
        rows[-1] += [price_text(plan, cost)] * has_costs + [chance_text(cost)] * is_limited
    ending = [each for each in plan.scenarios.values() if not each.planned.endless]
    advice = [_allowance(asked, plan, ending), _limit(asked, ending)] if ending else []
    for each in plan.scenarios.values():
        if each.planned.endless:
            advice.append(f"If {_case(each)}, no number of trials is enough without a {setting('tolerance')} above 0.")
    notes = _suppositions(estimate, plan)
    return {"advice": " ".join(filter(None, advice)), "caveats": _caveats(estimate), "rows": rows, "notes": notes}


def _scope(asked: Question) -> str:
    return "For the goal alone, without its guards, allow" if asked.guards else "Allow"


def _but(asked: Question) -> str:
    if asked.guards:
        return " for the goal alone, but the guards may need more"
    return " for items that count the same, but yours may need more" * asked.design.is_weighted


def _case(scenario: Scenario) -> str:
    return _CASES.get(scenario.name, scenario.name)


def _allowance(asked: Question, plan: Plan, ending: list[Scenario]) -> str:
    longest = max(ending, key=lambda each: each.planned.q95 or math.inf)
    cost, arms = longest.planned, len(longest.means)
    if cost.q95 is None and cost.cap == arms * asked.design.most_trials:
        return f"If {_case(longest)}, the items may run out with no verdict."
    if cost.q95 is None:
        return f"If {_case(longest)}, it may take {trials_text(plan, cost, high=True)} trials."
    allowance = f"about {trials_text(plan, cost, high=True)} trials"
    if asked.design.blocked:
        size = asked.design.batch_size(arms)
        allowance = f"{counted(math.ceil(cost.q95 / size), 'block')} of {size:,} trials"
    return f"{_scope(asked)} {allowance}. That is enough 19 times in 20, even if {_case(longest)}."


def _limit(asked: Question, ending: list[Scenario]) -> str:
    limits = [counted(asked.budget, "trial")] if asked.budget else []
    limits += [f"a cost of {plain(asked.max_cost)}"] if asked.max_cost else []
    if not limits:
        return ""
    yours = f"Your limit of {' and '.join(limits)}"
    worst = min(ending, key=lambda each: each.planned.within_budget or 0)
    if (least := worst.planned.within_budget) is None:
        return f"{yours} may or may not do: the simulation was cut off before it."
    if least >= _LIKELY:
        return f"{yours} will do{_but(asked)}."
    if all((each.planned.within_budget or 0) < _UNLIKELY for each in ending):
        return f"{yours} is too small: the study would most likely end with no verdict."
    return f"{yours} may not do: if {_case(worst)}, the chance of a verdict is {chance_text(worst.planned)}."


def _truth(estimate: Estimate, scenario: Scenario) -> str:
    means, parts = list(scenario.means), []
    if (control := estimate.asked.goal.control_name) is not None:
        parts.append(f"{plain(means.pop(estimate.names.index(control)))} for the control")
    return ", ".join(parts + [f"{plain(mean)} for {counted(count, 'arm')}" for mean, count in Counter(means).items()])


def _caveats(estimate: Estimate) -> list[str]:
    """Return what the figures leave out, which must be read with them."""
    asked, outcome = estimate.asked, estimate.asked.outcome
    caveats = {
        "The guards are not counted. An arm near a guard's limit can take many more trials.": asked.guards,
        "The covariate is not counted. A good one saves trials.": outcome.covariate,
        "The items are taken to count the same. Unequal weights usually take more trials.": asked.design.is_weighted,
        "The ratio is taken as an average, with the same divisor in each trial.": isinstance(outcome, Ratio),
        "Results are taken to follow a bell curve. With a long tail, it can take many more trials.": (
            outcome.quantile is not None or outcome.evidence == "number"
        ),
        f"Results are taken to be as noisy as their limits allow. Give {setting('spread')} for a closer figure.": (
            estimate.spread is None and outcome.is_bounded and not outcome.is_binary
        ),
    }
    return [caveat for caveat, applies in caveats.items() if applies]


def _suppositions(estimate: Estimate, plan: Plan) -> list[str]:
    asked, goal, design = estimate.asked, estimate.asked.goal, estimate.asked.design
    runs = min((each.planned.runs for each in plan.scenarios.values() if each.planned.runs), default=0)
    room = asked.max_arms - len(estimate.names)
    notes = {
        "Arms that differ by more than you guessed make a study shorter. Closer ones make it longer.": True,
        f"Repeats of an arm have a standard deviation of {plain(estimate.spread or 0)}.": estimate.spread,
        "The arms are near the middle of the range, where results can be noisiest.": (
            goal.centre is None and estimate.baseline is None and asked.outcome.is_bounded
        ),
        "The good arms are the dearest, so that all the others must be ruled out.": goal.cheapest,
        f"The room for {counted(room, 'more arm')} is counted. The trials of arms that you add are not.": room,
        "Nothing is learnt from what the arms have in common. In a large grid, that can save trials.": (
            asked.factors.levels
        ),
        "Arms agree on an item only by chance. Real ones find the same items hard, which saves trials.": (
            design.has_items and goal.centre is None
        ),
        "Trials are run one at a time. Large batches take some more.": not design.blocked,
        f"Each figure is from {runs:,} simulated studies or more, so it is rough.": runs,
    }
    return [note for note, applies in notes.items() if applies]
