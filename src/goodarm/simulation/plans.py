"""A plan, and how it is put in plain words and small tables."""

import math
import textwrap
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

from goodarm.goals.base import ONE_ARM
from goodarm.question import Question
from goodarm.simulation.runs import full_run
from goodarm.views.numbers import confidence
from goodarm.views.runs import amount
from goodarm.views.text import columns
from goodarm.wording import counted, plain

_WIDTH = 100
_ROUGH_RUNS = 100


@dataclass(frozen=True)
class Cost:
    """The trials that a verdict takes.

    Attributes:
        median, q95: Half of all studies, and 95% of them, end within this many trials. None if that is past `cap`.
        within_budget: The share that end within the budget and `max_cost`. None without either, or if `cap` hides it.
        runs: How many studies were simulated.
        unfinished: How many of them were cut off at `cap` trials.
        endless: Whether the verdict hangs on an exact tie. Such a study all but never ends, and is not simulated.
        median_cost, q95_cost: The same quantiles of what a study costs. None without `costs`, too.
        lot: How many trials of an arm were drawn at a time, with no look between them.
        median_rounds, q95_rounds: The same quantiles of its batches or blocks. None without either, too.
        q80: With `final`, the size that gives the verdict 4 times in 5, which is the classical sample size.
        median_days, q80_days, q95_days: With `per_day`, the whole days that those trials take.
    """

    median: int | None = None
    q95: int | None = None
    within_budget: float | None = None
    runs: int = 0
    unfinished: int = 0
    cap: int | None = None
    endless: bool = False
    median_cost: float | None = None
    q95_cost: float | None = None
    lot: int = 1
    median_rounds: int | None = None
    q95_rounds: int | None = None
    q80: int | None = None
    median_days: int | None = None
    q80_days: int | None = None
    q95_days: int | None = None

    def in_days(self, per_day: float) -> "Cost":
        """Return the same cost, with its days."""
        median, q80, q95 = (trials and math.ceil(trials / per_day) for trials in (self.median, self.q80, self.q95))
        return replace(self, median_days=median, q80_days=q80, q95_days=q95)


@dataclass(frozen=True)
class Scenario:
    """One supposed truth, and its cost as planned, with every arm tried equally, and with `Plan.wider_tolerance`.

    With items, `uniform` is None: the full run takes its place. With `final`, there is only `planned`.
    """

    name: str
    means: list[float]
    planned: Cost
    uniform: Cost | None
    tolerant: Cost | None

    def in_days(self, per_day: float | None) -> "Scenario":
        """Return the same scenario with its costs' days, if the trials of a day are known."""
        if per_day is None:
            return self
        uniform, tolerant = (cost and cost.in_days(per_day) for cost in (self.uniform, self.tolerant))
        return Scenario(self.name, self.means, self.planned.in_days(per_day), uniform, tolerant)


@dataclass(frozen=True, repr=False)
class Plan:
    """What a study would cost. Print it for a report.

    Attributes:
        scenarios: Each `Scenario`, by its name.
        margin, spread, baseline: As given.
        per_day: The trials that a day brings, if that was given.
        final: Whether it is for a test of fixed size.
        batch: How many trials are asked for at once.
        wider_tolerance: The tolerance that is tried for comparison. None if the range leaves no room for one.

    >>> import goodarm as ga
    >>> plan = ga.plan(4, goal=ga.Above(40), outcome=ga.Bounded(0, 100), margin=10, spread=15, runs=20, seed=0)
    >>> list(plan.scenarios)
    ['one good', 'several good', 'none good', 'on the threshold']
    >>> plan.scenarios["on the threshold"].planned.endless
    True
    """

    scenarios: dict[str, Scenario]
    margin: float | None
    spread: float | None
    wider_tolerance: float | None
    _question: Question
    _names: list[str]
    baseline: float | None = None
    batch: int = 1
    per_day: float | None = None
    final: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the command line's JSON document."""
        return {
            "n_arms": self._question.max_arms,
            "method": str(self._question.method),
            "budget": self._question.budget,
            "max_cost": self._question.max_cost,
            "block_size": _block_size(self._question),
            "batch": self.batch,
            "per_day": self.per_day,
            "final": self.final,
            "full_run": full_run(self._question),
            "margin": self.margin,
            "baseline": self.baseline,
            "spread": self.spread,
            "wider_tolerance": self.wider_tolerance,
            "scenarios": [asdict(scenario) for scenario in self.scenarios.values()],
        }

    def __repr__(self) -> str:
        return _fixed_text(self) if self.final else _text(self)


def _fixed_text(plan: Plan) -> str:
    """Return the question, the classical size, and each scenario's sizes at three powers."""
    question, arms = plan._question, len(plan._names)

    def size(trials: int | None, days: int | None) -> str:
        return "never" if trials is None else f"{trials:,}" + (f" ({counted(days, 'day')})" if days else "")

    limited = bool(question.budget or question.max_cost)
    rows = [
        [
            "If the truth is",
            f"true {plan._question.outcome.statistic}s",
            "50% power",
            "80% power",
            "95% power",
            "within your limit" * limited,
        ]
    ]
    for each in plan.scenarios.values():
        cost, chance = each.planned, each.planned.within_budget
        sizes = size(cost.median, cost.median_days), size(cost.q80, cost.q80_days), size(cost.q95, cost.q95_days)
        rows.append([each.name, _truth(plan, each), *sizes, "" if chance is None else f"{min(chance, 0.99):.0%}"])
    first, advice = next(iter(plan.scenarios.values())), "No size is enough for these means. Give a tolerance."
    if trials := first.planned.q80:
        days = f", or {counted(first.planned.q80_days, 'day')}" if first.planned.q80_days else ""
        case = f' in the case "{first.name}"' * (len(plan.scenarios) > 1)
        advice = f"Fix {trials:,} trials, {trials // arms:,} an arm{days}: enough 4 times in 5{case}."
    notes = [
        "Power is the chance of the right verdict. The sizes are of all arms together, in equal shares, with one look.",
        f"Each claim is one-sided. To match a two-sided test, give a confidence of {plain(1 - question.delta / 2)}.",
        "The sizes rest on the normal approximation."
        + " The exact test of counts has a little less power, above all with few passes." * question.outcome.is_binary,
        *_suppositions(plan),
    ]
    opening = "\n".join(textwrap.fill(line, _WIDTH) for line in (_question(plan), advice))
    return "\n\n".join([opening, columns(rows, "<<>>>>"), _listed(notes)])


def _listed(notes: list[str]) -> str:
    return "\n".join(textwrap.fill(note, _WIDTH, initial_indent="- ", subsequent_indent="  ") for note in notes)


def _text(plan: Plan) -> str:
    """Return the question, the advice, the figures behind it, and what they assume."""
    scenarios, question = plan.scenarios.values(), plan._question
    budget, limit = question.budget, question.max_cost
    limits = " and ".join([f"{budget or 0:,}"] * bool(budget) + [f"cost {plain(limit or 0)}"] * bool(limit))
    chance = f"verdict within {limits}" if limits else ""
    waits = ["rounds"] * (plan.batch > 1) + ["days"] * bool(plan.per_day)
    needs = [
        ["If the truth is", f"true {plan._question.outcome.statistic}s", "typical trials", "95% end by", *waits, chance]
    ]
    for each in scenarios:
        cost = each.planned
        waits = [_span(cost.median_rounds, cost.q95_rounds)] * (plan.batch > 1)
        waits += [_span(cost.median_days, cost.q95_days)] * bool(plan.per_day)
        needs.append([*_needs(plan, each), *waits, chance_text(cost) * bool(limits)])
    wider = "" if plan.wider_tolerance is None else f"with tolerance {_tolerance(plan)}"
    whole = full_run(question)
    others = [["Typical trials", "as planned", "the full run" if whole else "every arm equally", wider]]
    for each in scenarios:
        equally = f"{whole:,}" if whole else trials_text(plan, each.uniform)
        others.append([each.name, trials_text(plan, each.planned), equally, trials_text(plan, each.tolerant)])
    opening = textwrap.fill(_question(plan), _WIDTH) + "\n" + textwrap.fill(_advice(plan), _WIDTH)
    tables = [columns(needs, "<<".ljust(len(needs[0]), ">")), columns(others, "<>>>")]
    if question.costs is not None:
        prices = [["Typical cost", "as planned", "95% within", *others[0][2:]]]
        for each in scenarios:
            everything = amount(question.design.most_trials * sum(question.costs.values()))
            rivals = everything if whole else price_text(plan, each.uniform), price_text(plan, each.tolerant)
            prices.append(
                [each.name, price_text(plan, each.planned), price_text(plan, each.planned, high=True), *rivals]
            )
        tables.append(columns(prices, "<>>>>"))
    return "\n\n".join([opening, *tables, _listed(_notes(plan))])


def _needs(plan: Plan, scenario: Scenario) -> list[str]:
    cost = scenario.planned
    return [scenario.name, _truth(plan, scenario), trials_text(plan, cost), trials_text(plan, cost, high=True)]


def _span(median: int | None, q95: int | None) -> str:
    if median is None:
        return ""
    return f"{median:,} or more" if q95 is None else " to ".join(f"{each:,}" for each in sorted({median, q95}))


def _block_size(question: Question) -> int | None:
    return question.design.batch_size(question.max_arms) if question.design.blocked else None


def _tolerance(plan: Plan) -> str:
    tolerance = plan.wider_tolerance or 0.0
    return f"{plain(round(100 * tolerance, 10))}%" if plan._question.goal.is_relative else plain(tolerance)


def price_text(plan: Plan, cost: Cost | None, *, high: bool = False) -> str:
    """Write the median of what a study costs, or the 95th percentile."""
    if cost is None or cost.endless:
        return trials_text(plan, cost)
    price = cost.q95_cost if high else cost.median_cost
    return "unknown" if price is None else amount(price)


def _question(plan: Plan) -> str:
    question = plan._question
    proof = f"with {confidence(question.delta)} confidence" if question.parts.proven else "by a rule that has no proof"
    return f"{question.goal.task(question.max_arms)}{question.outcome.scope}{question.design.scope}, {proof}."


def _advice(plan: Plan) -> str:
    ending = [each for each in plan.scenarios.values() if not each.planned.endless]
    if not ending:
        return "No budget is enough for these means. Give a tolerance."
    worst = max(ending, key=lambda each: math.inf if each.planned.q95 is None else each.planned.q95)
    case = f' in the costliest case{"" if len(ending) == len(plan.scenarios) else " that ends"}, "{worst.name}"'
    case *= len(plan.scenarios) > 1
    whole = full_run(plan._question)
    if worst.planned.q95 is None and worst.planned.cap == whole:
        return f"The items may run out with no verdict{case}."
    if worst.planned.q95 is None:
        return f"It may take {trials_text(plan, worst.planned, high=True)} trials{case}."
    allowance = f"about {trials_text(plan, worst.planned, high=True)} trials"
    if whole:
        allowance += f" of the full run's {whole:,}"
    if size := _block_size(plan._question):
        allowance = f"{counted(math.ceil(worst.planned.q95 / size), 'block')} of {size:,} trials"
    if plan.batch > 1:
        allowance += f", in {counted(worst.planned.q95_rounds or 0, 'round')} of up to {plan.batch:,}"
    if days := worst.planned.q95_days:
        allowance += f", or {counted(days, 'day')}"
    return f"Allow {allowance}: enough 19 times in 20{case}."


def trials_text(plan: Plan, cost: Cost | None, *, high: bool = False) -> str:
    """Write the median, or the 95th percentile, to the two digits that a simulation can vouch for."""
    if cost is None:
        return ""
    if cost.endless:
        return "never ends"
    count = cost.q95 if high else cost.median
    if count is None:
        return "items run out" if cost.cap == full_run(plan._question) else f"over {cost.cap:,}"
    step = 10 ** max(0, len(str(count)) - 2)
    return f"{min(step * (math.ceil(count / step) if high else round(count / step)), cost.cap or math.inf):,}"


def chance_text(cost: Cost) -> str:
    """Write the chance of a verdict within the limits."""
    if cost.within_budget is None:
        return "almost none" if cost.endless else "unknown"
    # No run of so many, or every one, shows only this much (the rule of three).
    doubt = min(99, math.ceil(300 / cost.runs))
    percent = round(100 * cost.within_budget)
    return {0: f"under {doubt}%", 100: f"over {100 - doubt}%"}.get(percent, f"{percent}%")


def _truth(plan: Plan, scenario: Scenario) -> str:
    means, control = list(scenario.means), ""
    if (name := plan._question.goal.control_name) is not None:
        control = f"control {plain(means.pop(plan._names.index(name)))}, "
    groups = Counter(means)
    if len(groups) > 3:
        return f"{control}from {plain(min(groups))} to {plain(max(groups))}"
    return control + ", ".join(f"{count:,} at {plain(mean)}" for mean, count in groups.items())


def _suppositions(plan: Plan) -> list[str]:
    goal, outcome = plan._question.goal, plan._question.outcome
    notes = []
    if plan.spread is not None:
        limit = ", or as much as the range allows" * outcome.is_bounded
        limit += ", and to follow a bell curve. Another shape needs other numbers" * (outcome.quantile is not None)
        notes.append(f"Repeats of one arm are assumed to have a standard deviation of {plain(plan.spread)}{limit}.")
    elif outcome.is_bounded and not outcome.is_binary:
        notes.append(
            f"This assumes the worst noise: every result is {plain(outcome.low)} or {plain(outcome.high)}. Steadier "
            "results can need far fewer trials: give spread, a guess of the standard deviation of repeats."
        )
    if plan.margin is not None and goal.centre is not None:
        notes.append("Arms further from the threshold than these make a study shorter; nearer ones make it longer.")
        if plan.margin > min(outcome.high - goal.centre, goal.centre - outcome.low):
            notes.append("The margin reaches past the range, so those means were put at its edge.")
    if plan.margin is not None and goal.control_name is not None:
        notes.append("Arms further from the mean to beat than these make a study shorter; nearer ones make it longer.")
        if plan.baseline is None and outcome.is_bounded:
            notes.append("The control is put in the middle of the range. Give baseline, a guess of its mean.")
    if plan.margin is not None and goal.cheapest:
        notes.append("The good arms are taken to be the dearest, so that all the others must be ruled out.")
    return notes


def _notes(plan: Plan) -> list[str]:
    goal, notes = plan._question.goal, _suppositions(plan)
    costs = [cost for each in plan.scenarios.values() for cost in (each.planned, each.uniform, each.tolerant) if cost]
    if full_run(plan._question) and goal.claims != ONE_ARM:
        notes.append(
            "Arms are supposed to agree on an item only by chance. Real ones mostly find the same items hard, and then "
            "take fewer trials. To see how many, simulate an earlier run's scores, with their item column."
        )
    if any(cost.endless for cost in costs):
        notes.append(f"No number of trials can settle {goal.tie}, unless there is a tolerance.")
    if plan.wider_tolerance is not None:
        eased = goal.with_tolerance(plan.wider_tolerance).what_is_good
        notes.append(f"With tolerance {_tolerance(plan)}, an arm that is found is proven only {eased}.")
    if runs := sorted({cost.runs for cost in costs if cost.runs}):
        span = f"{runs[0]:,}" if len(runs) == 1 else f"{runs[0]:,} to {runs[-1]:,}"
        size = _block_size(plan._question)
        pace = f"They run in blocks of {size:,}." if size else "They run one trial at a time, not batches."
        if plan.batch > 1:
            pace = f"They run in batches of {plan.batch:,}."
        if (lot := max(cost.lot for cost in costs)) > 1:
            pace = f"The longer ones draw up to {lot:,} trials at a time, which adds a few percent."
        rough = ", so the largest are rough" * (runs[0] < _ROUGH_RUNS)
        notes.append(f"Each figure is from {span} simulated studies{rough}. {pace}")
    if any(cost.q95 is None and cost.cap != full_run(plan._question) for cost in costs if not cost.endless):
        notes.append('"Over" a number of trials means that the simulation was cut off there.')
    return notes
