"""How many trials to budget for, found by simulating the study before it begins."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.methods import Method
from goodarm.outcomes import Normal, Outcome
from goodarm.question import Question, pose
from goodarm.simulation import suppositions
from goodarm.simulation.instance import Instance, _numbers
from goodarm.simulation.runs import Simulation
from goodarm.simulation.simulator import DEFAULT_BUDGET, simulate
from goodarm.views.progress import progress_bar

# Effort is counted in trials and not in seconds, so that a seed fixes the plan on any machine.
_EFFORT = 1_000_000
_PILOT_RUNS, _FEWEST_RUNS, _MOST_RUNS = 6, 20, 1000
_CAP, _CAP_PER_ARM = 250_000, 100


@dataclass(frozen=True)
class Cost:
    """The trials that a verdict takes.

    Attributes:
        median, q95: Half of all studies, and 95% of them, end within this many trials. None if that is past `cap`.
        within_budget: The share that end within the budget. None without a budget, or if `cap` hides it.
        runs: How many studies were simulated.
        unfinished: How many of them were cut off at `cap` trials.
        endless: Whether the verdict hangs on an exact tie. Such a study all but never ends, and is not simulated.
    """

    median: int | None = None
    q95: int | None = None
    within_budget: float | None = None
    runs: int = 0
    unfinished: int = 0
    cap: int | None = None
    endless: bool = False


@dataclass(frozen=True)
class Scenario:
    """One supposed truth, and its cost as planned, with every arm tried equally, and with `Plan.wider_tolerance`."""

    name: str
    means: list[float]
    planned: Cost
    uniform: Cost
    tolerant: Cost | None


@dataclass(frozen=True, repr=False)
class Plan:
    """What a study would cost. Print it for a report.

    Attributes:
        scenarios: Each `Scenario`, by its name.
        margin, spread: As given.
        wider_tolerance: The tolerance that is tried for comparison. None if the range leaves no room for one.
    """

    scenarios: dict[str, Scenario]
    margin: float | None
    spread: float | None
    wider_tolerance: float | None
    _question: Question

    def to_dict(self) -> dict[str, Any]:
        """Return the command line's JSON document."""
        return {
            "n_arms": self._question.max_arms,
            "method": str(self._question.method),
            "budget": self._question.budget,
            "margin": self.margin,
            "spread": self.spread,
            "wider_tolerance": self.wider_tolerance,
            "scenarios": [asdict(scenario) for scenario in self.scenarios.values()],
        }

    def __repr__(self) -> str:
        from goodarm.views.plan_text import plan_text

        return plan_text(self)


def plan(
    n_arms: int | None = None,
    *,
    goal: Goal,
    outcome: Outcome,
    margin: float | None = None,
    means: Iterable[float] | None = None,
    spread: float | None = None,
    method: str | Method = "auto",
    stopping: str = "mixture",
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
        n_arms: How many arms there are. With `means` it may be left out.
        goal, outcome, method, stopping, confidence, delta: As for `Study`.
        margin: The smallest distance that matters: from the threshold, or for `NearBest` from the best arm.
        means: A guess of each arm's mean, in place of `margin`.
        spread: A guess of one result's standard deviation. `Normal()` needs it; `Bounded` otherwise assumes the worst.
        budget: The trials that you can afford. The plan gives the chance of a verdict within them.
        runs: How many studies to simulate for each figure. By default from 20 to 1,000: fewer as they grow longer.
        seed, jobs, progress: As for `simulate`.
    """
    if (margin is None) == (means is None):
        raise InputError("Give either margin, the smallest distance that matters, or means, a guess for each arm.")
    if stopping == "none":
        raise InputError('With the stopping rule "none" there is no verdict to plan for. Leave it out, or simulate.')
    guess = None if means is None else _numbers(means, "The means")
    names = [str(arm + 1) for arm in range(_arm_count(n_arms, None if guess is None else len(guess)))]
    if isinstance(outcome, Normal) and isinstance(outcome.sigma, Mapping):
        outcome = Normal(list(outcome.sigma.values()))
    settings: dict[str, Any] = {"outcome": outcome, "stopping": stopping, "confidence": confidence, "delta": delta}
    question = pose(names, goal=goal, method=method, budget=budget, **settings)
    spread = suppositions.checked_spread(spread, outcome)
    if guess is None:
        distance = margin = checks.positive(margin, "The margin")
        supposed = suppositions.supposed_means(len(names), goal, outcome, margin)
    else:
        supposed, distance = suppositions.guessed(guess, goal, outcome)

    wider = _with_wider_tolerance(question, names, distance)
    rivals = [question, pose(names, goal=goal, method="uniform", budget=budget, **settings), wider]
    effort = {"seed": checks.seed_or_random(seed), "jobs": jobs, "progress": False}
    scenarios: dict[str, Scenario] = {}
    with progress_bar("Planning", total=len(supposed), show=progress) as update:
        update(0, "(the first plan of a kind also compiles, for some seconds)")
        for name, truth in supposed.items():
            instance = suppositions.instance_with(truth, outcome, spread)
            costs: list[Any] = [rival and _cost(instance, rival, runs, effort) for rival in rivals]
            scenarios[name] = Scenario(name, truth.tolist(), *costs)
            update(len(scenarios))
    return Plan(scenarios, margin, spread, wider.goal.tolerance if wider else None, question)


def _arm_count(n_arms: object, guesses: int | None) -> int:
    if n_arms is None:
        if guesses is None:
            raise InputError("The number of arms is missing. Say how many options you could try.")
        return guesses
    arms = checks.whole(n_arms, "The number of arms", most=checks.MOST_ARMS)
    if guesses not in (None, arms):
        raise InputError(f"The number of arms is {arms:,}, and the number of means {guesses:,}. Give one mean an arm.")
    return arms


def _with_wider_tolerance(question: Question, names: list[str], margin: float) -> Question | None:
    """Return the question with twice its tolerance, or else half the margin, unless that would make every arm good."""
    tolerance = 2 * question.goal.tolerance or float(f"{margin / 2:.3g}")
    if not tolerance:
        return None
    try:
        wider = replace(question, goal=replace(question.goal, tolerance=tolerance))
        return pose(names, **_keywords(wider), confidence=None, budget=question.budget)
    except InputError:
        return None


def _keywords(question: Question) -> dict[str, Any]:
    return {key: getattr(question, key) for key in ("goal", "outcome", "method", "stopping", "delta")}


def _cost(instance: Instance, question: Question, runs: int | None, effort: dict[str, Any]) -> Cost:
    if suppositions.is_endless(instance.means, question.goal):
        return Cost(endless=True)
    budget = question.budget or 0
    usual = min(max(_CAP, _CAP_PER_ARM * question.max_arms, budget), DEFAULT_BUDGET)
    cap = budget if question.method.needs_budget else usual

    def run(count: int) -> Simulation:
        return simulate(instance, budget=cap, runs=count, **_keywords(question), **effort)

    simulation = run(_PILOT_RUNS if runs is None else runs)
    if runs is None and (simulation.unfinished < _PILOT_RUNS or cap < _CAP):
        simulation = run(int(np.clip(_EFFORT / (1 + simulation.trials.mean()), _FEWEST_RUNS, _MOST_RUNS)))
    return _summary(simulation, cap, budget)


def _summary(simulation: Simulation, cap: int, budget: int) -> Cost:
    """Read only the runs that ended: one that was cut off says no more than "over the cap"."""
    runs, unfinished = simulation.runs, simulation.unfinished
    ended = np.sort(simulation.trials)[: runs - unfinished]

    def within(percent: int) -> int | None:
        rank = math.ceil(percent * runs / 100)
        return int(ended[rank - 1]) if rank <= len(ended) else None

    known = budget > 0 and (budget <= cap or not unfinished)
    return Cost(within(50), within(95), int((ended <= budget).sum()) / runs if known else None, runs, unfinished, cap)
