"""How many trials to budget for, found by simulating the study before it begins."""

from collections.abc import Mapping, Sized
from typing import Any

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.costs import Costs
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.simulation import suppositions
from goodarm.simulation.fixed_size import check_fixed, fixed_cost
from goodarm.simulation.forecast import Figure, costs_of
from goodarm.simulation.instance import Means, named_means
from goodarm.simulation.plans import Cost, Plan, Scenario
from goodarm.simulation.simulator import checked_batch, checked_work, item_design
from goodarm.views.progress import progress_bar
from goodarm.wording import setting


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
    batch: int = 1,
    per_day: float | None = None,
    final: bool = False,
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
        batch: How many trials you will ask for at a time, such as a plate's wells. The plan then counts rounds too.
        per_day: How many trials a day brings, over all arms. The plan then counts days too.
        final: Plan a test of fixed size and one look, for `analyze(final=True)`. Its size is the classical one.
        budget, max_cost: What you can afford. The plan gives the chance of a verdict within it.
        runs: How many studies to simulate for each figure. By default from 20 to 1,000, as a few seconds allow.
            Give 1,000 for closer figures, which may wait for the compiler.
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
    if checks.flag(final, "final") and (stopping != "auto" or method != "auto"):
        which = setting("stopping" if stopping != "auto" else "method")
        raise InputError(f"With {setting('final')}, all arms are tried equally and tested once. Leave out {which}.")
    per_day = None if per_day is None else checks.positive(per_day, setting("per_day"))
    names, guess = _arms(n_arms, means, costs, goal)
    if isinstance(outcome, Outcome) and not isinstance(means, Mapping) and not isinstance(costs, Mapping):
        outcome = outcome.for_numbered_arms()
    shared: dict[str, Any] = {"outcome": outcome, "stopping": stopping, "confidence": confidence, "delta": delta}
    shared |= {"blocks": blocks, "costs": costs, "items": item_design(items, generalize=generalize)}
    question = pose(names, goal=goal, method=method, budget=budget, max_cost=max_cost, **shared)
    if final:
        check_fixed(question, checked_batch(batch, question))
    spread, batch = outcome.planned_spread(spread), checked_batch(batch, question)
    if guess is None:
        distance = margin = checks.positive(margin, setting("margin"))
        supposed = suppositions.supposed_means(names, question, margin, baseline)
    else:
        supposed, distance = suppositions.guessed(guess, names, goal, outcome)

    def planned(scenarios: list[Scenario], wider: float | None) -> Plan:
        by_name = {each.name: each.in_days(per_day) for each in scenarios}
        return Plan(by_name, margin, spread, wider, question, names, baseline, batch, per_day, final)

    if final:
        sizes = {name: fixed_cost(question, names, truth, spread) for name, truth in supposed.items()}
        return planned(
            [Scenario(name, supposed[name].tolist(), size, None, None) for name, size in sizes.items()], None
        )
    shared["costs"] = question.costs
    limits: dict[str, Any] = {"budget": budget, "max_cost": max_cost}
    wider = _with_wider_tolerance(question, names, distance, shared | limits)
    equally = None if items else pose(names, goal=goal, method="uniform", **shared, **limits)  # there, the full run
    rivals = [question, equally, wider]
    checked, jobs = checked_work(1 if runs is None else runs, jobs)
    figures: dict[tuple[str, int], Figure] = {}
    for name, truth in supposed.items():
        instance = suppositions.instance_with(truth, outcome, spread, names)
        figures |= {
            (name, at): Figure(instance, rival, not at, batch, truth) for at, rival in enumerate(rivals) if rival
        }
    ending = {key: figure for key, figure in figures.items() if not figure.is_endless}
    with progress_bar("Planning", total=len(ending), show=progress) as update:
        found = costs_of(list(ending.values()), runs and checked, checks.seed_or_random(seed), jobs, update)
    needs: dict[Any, Any] = dict.fromkeys(figures, Cost(endless=True)) | dict(zip(ending, found, strict=True))
    scenarios = [
        Scenario(name, truth.tolist(), needs[name, 0], needs.get((name, 1)), needs.get((name, 2)))
        for name, truth in supposed.items()
    ]
    return planned(scenarios, wider.goal.tolerance if wider else None)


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
