"""What each of a plan's studies takes. Work is counted in steps and not in seconds, so that a seed fixes the plan.

Where a few tens of runs of every study take less than compiling would, that is all that a plan runs. Long studies are
then drawn in *lots*: each choice stands for many trials of its arm, and the evidence is looked at after each.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.core.step import affordable
from goodarm.goals.base import ONE_ARM
from goodarm.question import Question
from goodarm.simulation.instance import Instance
from goodarm.simulation.plans import Cost
from goodarm.simulation.runs import Simulation
from goodarm.simulation.simulator import COMPILING, DEFAULT_BUDGET, INTERPRETED, effort, played, task_of, usual_budget
from goodarm.simulation.strata import in_lots
from goodarm.simulation.suppositions import control_first

# Steps: for a whole plan that is interpreted, what it aims at and the most, and for each compiled study.
_AIM, _MOST, _COMPILED = 90_000, 2 * INTERPRETED, 1_000_000
_PILOT_RUNS, _FEWEST_RUNS, _MOST_RUNS = 5, 20, 1000
# Beyond so many arms a pilot is one run, and a figure that would take this many times its steps gets fewer runs.
_MANY_ARMS, _OVERDRAFT = 1000, 2
_SETTING_UP = 0.1  # the steps that each arm costs a run, tried or not
_PLANNED = 3  # the planned study gets this many times its rivals' runs, as its 95th percentile is the advice
_CAP, _CAP_PER_ARM, _CAP_IN_BLOCKS, _CAP_IN_LOTS = 250_000, 100, 200, 1_000_000_000
# The lots of a typical run, for each arm and at least. They add about 7% to the median, and 3% to the 95th percentile.
_LOTS_PER_ARM, _LOTS_PER_COMPARED_ARM, _FEWEST_LOTS, _FEWEST_COMPILED_LOTS = 40, 20, 100, 2000
_ROUNDS_IN_LOTS = 100  # in a study of so many batches, their size hardly matters


class Figure(NamedTuple):
    """A study on supposed arms, and whether it is the planned one or a rival."""

    instance: Instance
    question: Question
    is_planned: bool
    batch: int = 1
    truth: Floats | None = None  # what the goal speaks of, if that is not the instance's means

    @property
    def full_run(self) -> int | None:
        """The trials of every arm on every item, if there are items. Room for more arms adds none."""
        return len(self.instance.names) * self.question.design.most_trials or None

    @property
    def is_endless(self) -> bool:
        """Whether its verdict hangs on an exact tie. A set of items settles one by counting."""
        goal, truth = self.question.goal, self.instance.means if self.truth is None else self.truth
        means = control_first(truth, self.instance.names, goal)
        return self.question.design.generalize and not goal.tolerance and goal.is_endless(means)


class _Sampler:
    """Finds out how long a figure's runs are, and then runs them."""

    def __init__(self, figure: Figure, seed: int, jobs: int | None, *, interpreted: bool) -> None:
        self._question = question = figure.question
        self._task = task_of(figure.instance, question, seed, batch=figure.batch)
        self._jobs, self._interpreted = jobs, interpreted
        self._played: dict[tuple[int, int, int], Simulation] = {}
        self.weight, self.lot = _PLANNED if figure.is_planned else 1, 1
        least = min(max(_CAP, _CAP_PER_ARM * question.max_arms), usual_budget(question, _CAP_IN_BLOCKS))
        self.cap = min(max(least, question.budget or 0), figure.full_run or DEFAULT_BUDGET)
        self.cap = (question.method.needs_budget and question.budget) or self.cap
        is_plain = not (self._task.is_live or question.evidence.updates or question.design.most_trials)
        self._takes_lots = is_plain and question.method.takes_lots
        self._pilots = _PILOT_RUNS if question.max_arms <= _MANY_ARMS else 1

    def run(self, runs: int, cap: int) -> Simulation:
        task = self._task._replace(question=replace(self._question, budget=cap, max_cost=None))
        if self.lot > 1:
            task = task._replace(lot=self.lot, batch=1, strata=in_lots(task.source))
        if (key := (runs, cap, self.lot)) not in self._played:  # a pilot may be all that a figure gets
            self._played[key] = played(task, runs, self._jobs, self._interpreted)
        return self._played[key]

    def pilot(self, most: float) -> float:
        """Set the lot and the cap, and return the interpreted work of a run. It is ∞ if that is over the `most`."""
        question, each, cut = self._question, effort(self._question), self.cap
        if not (self._takes_lots and self._interpreted):
            runs = self.run(self._pilots, cut := int(min(self.cap, 2 + most / each)))
            if runs.unfinished and cut < self.cap:
                return math.inf
        if self._takes_lots and (self._interpreted or (runs.unfinished and question.max_arms <= _MANY_ARMS)):
            lots = question.max_arms * (_LOTS_PER_ARM if question.goal.claims == ONE_ARM else _LOTS_PER_COMPARED_ARM)
            lots, lot = max(lots, _FEWEST_LOTS if self._interpreted else _FEWEST_COMPILED_LOTS), math.inf
            self.lot = max(_CAP_IN_LOTS // lots, 1)
            while self.lot < lot / 4:  # coarse lots are soon run, and show how fine the next should be
                lot, runs = self.lot, self.run(self._pilots, min(_CAP_IN_LOTS, self.lot * lots * 4))
                self.lot = max(1, int(np.median(runs.trials)) // lots)
            if self._task.batch > 1 and self.lot * lots < _ROUNDS_IN_LOTS * self._task.batch:
                self.lot, self._takes_lots = 1, False
                return self.pilot(most)
            self.cap = max(self.cap, min(_CAP_IN_LOTS, 50 * self.lot * lots))
            each *= (1 + min(self.lot, len(in_lots(self._task.source).kept[0]))) / 2
        return float(1 + runs.trials.mean() / self.lot + question.max_arms * _SETTING_UP) * each

    def runs_for(self, count: float) -> int:
        """Return how many runs to make, if the work allows that many. Long ones among many arms are much alike."""
        fewest = _FEWEST_RUNS * (1 + (self.weight > 1))
        if self._question.max_arms > _MANY_ARMS:
            fewest = int(np.clip(count * _OVERDRAFT, self.weight, fewest))
        return int(np.clip(count, fewest, _MOST_RUNS))


def costs_of(
    figures: Sequence[Figure], runs: int | None, seed: int, jobs: int | None, update: Callable[[int, str], None]
) -> list[Cost]:
    """Return what each figure's study takes, from that many runs or as many as the work allows."""
    samplers = [_Sampler(figure, seed, jobs, interpreted=True) for figure in figures]
    left, weighted = _MOST / (runs or _FEWEST_RUNS), 0.0
    if figures and not figures[0].question.evidence.compiles:
        left = math.inf  # there is no quicker way to turn to
    for sampler in samplers:
        arms = figures[0].question.max_arms
        is_in_reach = left == math.inf or (arms <= _MANY_ARMS and left > len(figures) * arms / 2)
        left -= (work := sampler.pilot(left) if is_in_reach else math.inf)
        weighted += sampler.weight * work
    counts = [_AIM * sampler.weight / weighted for sampler in samplers]
    if note := f"(the first plan of a kind compiles twice. {COMPILING})" * (left < 0):
        update(0, note)
        samplers = [_Sampler(figure, seed, jobs, interpreted=False) for figure in figures]
        counts = [_COMPILED / sampler.pilot(math.inf) for sampler in samplers]
    costs: list[Cost] = []
    for figure, sampler, count in zip(figures, samplers, counts, strict=True):
        simulation = sampler.run(runs or sampler.runs_for(count), sampler.cap)
        costs.append(_summary(simulation, sampler.cap, sampler.lot, figure))
        update(len(costs), note)
    return costs


def _summary(simulation: Simulation, cap: int, lot: int, figure: Figure) -> Cost:
    """Read only the runs that ended: one that was cut off says no more than "over the cap"."""
    runs, decided, question, rounds = simulation.runs, simulation._decided, figure.question, simulation.rounds
    if rounds is None and figure.batch > 1:  # it was drawn in lots
        rounds = -(-simulation.trials // figure.batch)
    costs = np.zeros(runs) if simulation.costs is None else simulation.costs

    def within(percent: int, needs: Any) -> Any:
        ended, rank = np.sort(needs[decided]), math.ceil(percent * runs / 100)
        return ended[rank - 1].item() if rank <= len(ended) else None

    budget, limit = question.budget or math.inf, question.max_cost or math.inf
    afforded = (simulation.trials <= budget) & np.array([affordable(limit, cost) for cost in costs])
    hidden = ~decided & (simulation.trials + question.design.blocked < budget) & (costs < limit)
    if figure.full_run:  # a run that ended before the cap, or at the full run, had no item left
        hidden &= (simulation.trials == cap) & (cap != figure.full_run)
    chance = None if budget == limit == math.inf or hidden.any() else float((decided & afforded).mean())
    spending = (None, None) if simulation.costs is None else (within(50, costs), within(95, costs))
    trials = within(50, simulation.trials), within(95, simulation.trials)
    waits = (None, None) if rounds is None else (within(50, rounds), within(95, rounds))
    return Cost(*trials, chance, runs, simulation.unfinished, cap, False, spending[0], spending[1], lot, *waits)
