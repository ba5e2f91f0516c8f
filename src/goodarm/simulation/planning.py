"""How many trials to budget for, found by simulating the study before it begins."""

import math
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.core.step import affordable
from goodarm.costs import Costs
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.simulation import suppositions
from goodarm.simulation.instance import Instance, Means, named_means
from goodarm.simulation.plans import Cost, Plan, Scenario
from goodarm.simulation.runs import Simulation, full_run
from goodarm.simulation.simulator import DEFAULT_BUDGET, item_design, simulate, usual_budget
from goodarm.views.progress import progress_bar
from goodarm.wording import setting

# Effort is counted in trials and not in seconds, so that a seed fixes the plan on any machine.
_EFFORT, _EFFORT_UNCOMPILED = 1_000_000, 10_000
_PILOT_RUNS, _FEWEST_RUNS, _MOST_RUNS = 6, 20, 1000
_CAP, _CAP_PER_ARM, _CAP_IN_BLOCKS, _CAP_ON_ITEMS = 250_000, 100, 200, 20_000


def plan(
    n_arms: int | None = None,
    *,
    goal: Goal,
    outcome: Outcome,
    margin: float | None = None,
    means: Means | None = None,
    baseline: float | None = None,
    spread: float | None = None,
    items: int | None = None,
    generalize: bool | None = None,
    blocks: bool | int = False,
    costs: Costs = None,
    max_cost: float | None = None,
    method: str | Method = "auto",
    stopping: str = "auto",
    confidence: float | None = None,
    delta: float | None = None,
    budget: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Plan:
    """Say how many trials a study would take, before the first one.

    Args:
        n_arms: How many arms there are, a control included. With `means` or `costs` it may be left out.
        goal, outcome, blocks, costs, method, stopping, confidence, delta: As for `Study`. A control is the first arm,
            unless `means` or `costs` names it or it is an arm's number.
        margin: The smallest distance that matters: from the threshold, from the best arm, or from the mean that
            just beats the control. Under a relative margin, it is a share too.
        means: A guess of each arm's mean, in place of `margin`.
        baseline: With `margin`, a guess of the control's mean, or of a typical arm's. A relative margin needs it.
        spread: A guess of one result's standard deviation. `Normal()` needs it; `Bounded` otherwise assumes the worst.
        items, generalize: The size of a fixed test set, and as for `Study`. Arms are supposed to agree only by chance.
        budget, max_cost: What you can afford. The plan gives the chance of a verdict within it.
        runs: How many studies to simulate for each figure. By default from 20 to 1,000: fewer as they grow longer.
        seed, jobs, progress: As for `simulate`.

    >>> import goodarm as ga
    >>> plan = ga.plan(4, goal=ga.Above(40), outcome=ga.Bounded(0, 100), margin=10, spread=15, runs=20, seed=0)
    >>> plan.scenarios["one good"].planned.median < plan.scenarios["none good"].planned.median
    True
    """
    if (margin is None) == (means is None):
        raise InputError("Give either margin, the smallest distance that matters, or means, a guess for each arm.")
    if stopping == "none":
        raise InputError('With the stopping rule "none" there is no verdict to plan for. Leave it out, or simulate.')
    if means is not None and baseline is not None:
        raise InputError(f"The means already say where the arms lie. Leave out {setting('baseline')}.")
    names, guess = _arms(n_arms, means, costs, goal)
    if isinstance(outcome, Outcome) and not isinstance(means, Mapping) and not isinstance(costs, Mapping):
        outcome = outcome.for_numbered_arms()
    shared: dict[str, Any] = {"outcome": outcome, "stopping": stopping, "confidence": confidence, "delta": delta}
    shared |= {"blocks": blocks, "costs": costs, "items": item_design(items, generalize=generalize)}
    question = pose(names, goal=goal, method=method, budget=budget, max_cost=max_cost, **shared)
    spread = outcome.planned_spread(spread)
    if guess is None:
        distance = margin = checks.positive(margin, setting("margin"))
        supposed = suppositions.supposed_means(names, question, margin, baseline)
    else:
        supposed, distance = suppositions.guessed(guess, names, goal, outcome)

    shared["costs"] = question.costs
    limits: dict[str, Any] = {"budget": budget, "max_cost": max_cost}
    wider = _with_wider_tolerance(question, names, distance, shared | limits)
    equally = None if items else pose(names, goal=goal, method="uniform", **shared, **limits)  # there, the full run
    rivals = [question, equally, wider]
    shared |= {"items": items, "generalize": generalize}
    shared |= {"seed": checks.seed_or_random(seed), "jobs": jobs, "progress": False}
    scenarios: dict[str, Scenario] = {}
    with progress_bar("Planning", total=len(supposed), show=progress) as update:
        update(0, "" if blocks or items else "(the first plan of a kind also compiles, for some seconds)")
        for name, truth in supposed.items():
            instance = suppositions.instance_with(truth, outcome, spread, names)
            needs: list[Any] = [rival and _cost(instance, rival, runs, shared) for rival in rivals]
            scenarios[name] = Scenario(name, truth.tolist(), *needs)
            update(len(scenarios))
    return Plan(scenarios, margin, spread, wider.goal.tolerance if wider else None, question, names, baseline)


def _arms(n_arms: object, means: Means | None, costs: Costs, goal: Goal) -> tuple[list[str], Floats | None]:
    """Return the arms' names, and their means if they were guessed."""
    names, guess = ([], None) if means is None else named_means(means)
    if n_arms is None:
        n_arms = len(names) or (len(costs) if isinstance(costs, Sized) else None)
    if n_arms is None:
        raise InputError("The number of arms is missing. Say how many options you could try.")
    arms = checks.whole(n_arms, "The number of arms", most=checks.MOST_ARMS)
    if names and len(names) != arms:
        raise InputError(
            f"The number of arms is {arms:,}, and the number of means {len(names):,}. Give one mean an arm."
        )
    if isinstance(means, Mapping):
        return names, guess
    if isinstance(costs, Mapping):
        if len(costs) != arms:
            raise InputError(f"There are {arms:,} arms, and costs for {len(costs):,}. Give one for each.")
        return list(map(checks.arm_name, costs)), guess
    names = [str(arm + 1) for arm in range(arms)]
    if isinstance(goal, Goal) and goal.control_name is not None and goal.control_name not in names:
        names[0] = goal.control_name
    return names, guess


def _with_wider_tolerance(
    question: Question, names: list[str], margin: float, settings: dict[str, Any]
) -> Question | None:
    """Return the question with twice its tolerance, or else half the margin, unless that would make every arm good."""
    tolerance = 2 * question.goal.tolerance or float(f"{margin / 2:.3g}")
    if not tolerance:
        return None
    try:
        return pose(names, goal=question.goal.with_tolerance(tolerance), method=question.method, **settings)
    except InputError:
        return None


def _cost(instance: Instance, question: Question, runs: int | None, settings: dict[str, Any]) -> Cost:
    goal, budget, whole = question.goal, question.budget or 0, full_run(question)
    is_tie = not goal.tolerance and goal.is_endless(suppositions.control_first(instance.means, instance.names, goal))
    if is_tie and (whole is None or settings["generalize"] is not False):  # a set of items settles a tie by counting
        return Cost(endless=True)
    least = max(_CAP if whole is None else _CAP_ON_ITEMS, _CAP_PER_ARM * question.max_arms)
    least = min(least, usual_budget(question, _CAP_IN_BLOCKS))
    cap = budget if question.method.needs_budget else min(max(least, budget), whole or DEFAULT_BUDGET)

    def run(count: int) -> Simulation:
        return simulate(instance, goal=goal, method=question.method, budget=cap, runs=count, **settings)

    simulation = run(_PILOT_RUNS if runs is None else runs)
    if runs is None and (simulation.unfinished < _PILOT_RUNS or cap < least):
        effort = _EFFORT_UNCOMPILED if question.design.blocked or whole else _EFFORT
        simulation = run(int(np.clip(effort / (1 + simulation.trials.mean()), _FEWEST_RUNS, _MOST_RUNS)))
    return _summary(simulation, cap, question)


def _summary(simulation: Simulation, cap: int, question: Question) -> Cost:
    """Read only the runs that ended: one that was cut off says no more than "over the cap"."""
    runs, decided = simulation.runs, simulation._decided
    costs = np.zeros(runs) if simulation.costs is None else simulation.costs

    def within(percent: int, needs: Any) -> Any:
        ended, rank = np.sort(needs[decided]), math.ceil(percent * runs / 100)
        return ended[rank - 1].item() if rank <= len(ended) else None

    budget, limit = question.budget or math.inf, question.max_cost or math.inf
    afforded = (simulation.trials <= budget) & np.array([affordable(limit, cost) for cost in costs])
    hidden = ~decided & (simulation.trials + question.design.blocked < budget) & (costs < limit)
    if full_run(question):  # a run that ended before the cap, or at the full run, had no item left
        hidden &= (simulation.trials == cap) & (cap != full_run(question))
    chance = None if budget == limit == math.inf or hidden.any() else float((decided & afforded).mean())
    spending = (None, None) if simulation.costs is None else (within(50, costs), within(95, costs))
    trials = within(50, simulation.trials), within(95, simulation.trials)
    return Cost(*trials, chance, runs, simulation.unfinished, cap, False, *spending)
