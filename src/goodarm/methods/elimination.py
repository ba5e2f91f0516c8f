"""Fixed-budget methods that try the remaining arms equally and drop the worst, phase by phase.

Sequential halving and successive rejects, with their doubling forms (Jourdan and Réda, C.2, C.3 and I.2.1).
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.answers import NO_ARM, WAIT
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, best, enter, new_ranking, rank, replay
from goodarm.core.tally import Tally
from goodarm.methods.base import Method

_ENDLESS = 2**53
_FIRST_PASS = -2  # in place of an answer, until a pass has finished


class _Plan(NamedTuple):
    halves: bool  # else it rejects one arm a phase
    forgets: bool  # whether each phase starts afresh
    doubles: bool
    length: float  # ⌈log₂ K⌉ for halving, and ½ + Σ 1/i over i from 2 to K for rejects


class _State(NamedTuple):
    plan: _Plan
    budget: Ints  # [of the current pass]
    planned: Ints  # [how much of it the phases so far take]
    left: Ints  # [how many arms are active]
    unfinished: Ints  # [how many of them lack results for this phase]
    answer: Ints  # [what the last finished pass recommended]
    active: Ints
    quotas: Ints  # the number of results at which an arm has finished this phase; 0 once it has
    old_results: Ints  # an arm's results that the comparison leaves out
    old_sums: Floats
    owed: Ranking


def _trials_each(plan: _Plan, budget: int, arms: int, left: int) -> int:
    """Return how many trials each of `left` arms gets in their phase."""
    if plan.halves:
        return max(1, int(budget / (left * plan.length)))
    share = max(0, budget - arms) / plan.length
    return max(1, math.ceil(share / left)) - (max(1, math.ceil(share / (left + 1))) if left < arms else 0)


def _mean(state: _State, tally: Tally, arm: int) -> float:
    results = tally.results[arm] - state.old_results[arm]
    return float((tally.sums[arm] - state.old_sums[arm]) / results if results > 0 else tally.means[arm])


def _survivor(state: _State, problem: Problem, tally: Tally) -> int:
    """Return the best active arm, or NO_ARM if it does not pass the threshold (equation 11)."""
    leader, largest = NO_ARM, -math.inf if problem.ranks else problem.threshold
    for arm in range(problem.arms):
        if state.active[arm] and _mean(state, tally, arm) > largest:
            leader, largest = arm, _mean(state, tally, arm)
    return leader


def _drop_worst(state: _State, problem: Problem, tally: Tally) -> None:
    for arm in range(problem.arms):
        enter(state.owed, arm, -_mean(state, tally, arm) if state.active[arm] else -math.inf)
    replay(state.owed)
    for _ in range(state.left[0] // 2 if state.plan.halves else 1):
        state.active[best(state.owed)] = 0
        rank(state.owed, best(state.owed), -math.inf)
        state.left[0] -= 1


def _next_phase(state: _State, problem: Problem, tally: Tally) -> None:
    """Drop the worst arms. The last one left takes what remains of the budget, and then a new pass may begin."""
    new_pass = state.left[0] == 1
    if new_pass:
        state.answer[0] = _survivor(state, problem, tally)
        state.budget[0], state.planned[0], state.left[0] = 2 * state.budget[0], 0, problem.arms
    else:
        _drop_worst(state, problem, tally)
    left = int(state.left[0])
    if left > 1 or new_pass:
        each = _trials_each(state.plan, state.budget[0], problem.arms, left)
    else:
        each = max(0, state.budget[0] - state.planned[0]) if state.plan.doubles else _ENDLESS
    state.planned[0] += each * left
    state.unfinished[0] = left if each > 0 else 0
    for arm in range(problem.arms):
        state.active[arm] |= new_pass
        state.quotas[arm] = tally.results[arm] + each if state.active[arm] and each > 0 else 0
        if new_pass or (state.plan.forgets and left > 1):
            state.old_results[arm], state.old_sums[arm] = tally.results[arm], tally.sums[arm]
        enter(state.owed, arm, float(state.quotas[arm] - tally.counts[arm]))
    replay(state.owed)


class _Elimination(Method):
    waits = True
    doubles: ClassVar[bool] = False

    def _start(self, problem: Problem, *, halves: bool, forgets: bool) -> _State:
        arms, phases = problem.arms, max(1, (problem.arms - 1).bit_length())
        length = float(phases) if halves else 0.5 + sum(1 / arm for arm in range(2, arms + 1))
        plan = _Plan(halves, forgets, self.doubles, length)
        budget = 2 * arms * phases if self.doubles else problem.budget
        each = _trials_each(plan, budget, arms, arms) if arms > 1 else _ENDLESS
        cells = (np.array([value], np.int64) for value in (budget, each * arms, arms, arms, _FIRST_PASS))
        columns = (np.full(arms, value, np.int64) for value in (1, each, 0))
        return _State(plan, *cells, *columns, np.zeros(arms), new_ranking(arms))  # type: ignore[call-arg, arg-type]

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        arm = best(state.owed)
        return arm if tally.counts[arm] < state.quotas[arm] else WAIT

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        if 0 < state.quotas[arm] <= tally.results[arm]:
            state.quotas[arm] = 0
            state.unfinished[0] -= 1
        rank(state.owed, arm, float(state.quotas[arm] - tally.counts[arm]))
        while state.unfinished[0] == 0:
            _next_phase(state, problem, tally)

    @staticmethod
    def recommend(state: _State, problem: Problem, tally: Tally) -> int:
        return _survivor(state, problem, tally) if state.answer[0] == _FIRST_PASS else int(state.answer[0])


@dataclass(frozen=True, kw_only=True)
class _Halving(_Elimination):
    keep: bool = False

    def __post_init__(self) -> None:
        checks.flag(self.keep, "keep")

    def start(self, problem: Problem) -> _State:
        return self._start(problem, halves=True, forgets=not self.keep)


@dataclass(frozen=True)
class _Rejects(_Elimination):
    def start(self, problem: Problem) -> _State:
        return self._start(problem, halves=False, forgets=False)


class Halving(_Halving):
    """Drop the worse half of the arms in each phase, judged on that phase alone unless `keep` is true.

    Paper: Karnin, Koren and Somekh (2013), *Almost Optimal Exploration in Multi-Armed Bandits*.

    Args:
        keep: Judge an arm on all its results, and not on those of the last phase alone.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "budget": 120, "seed": 0}
    >>> method = ga.methods.Halving()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [9, 9, 9])
    """

    name = "halving"
    needs_budget = True
    guarantee = "For a threshold and without keep, an error bound at the budget (Theorem 5)."


class Rejects(_Rejects):
    """Drop the worst arm in each phase.

    Paper: Audibert, Bubeck and Munos (2010), *Best Arm Identification in Multi-Armed Bandits*.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "budget": 120, "seed": 0}
    >>> method = ga.methods.Rejects()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [9, 9, 9])
    """

    name = "rejects"
    needs_budget = True
    guarantee = "For a threshold, an error bound at the budget (Theorem 6)."


class DoublingHalving(_Halving):
    """Run halving afresh with ever doubled budgets, and recommend what the last finished pass did.

    Paper: Zhao, Stephens, Szepesvári and Jun (2023), *Revisiting Simple Regret: Fast Rates for Returning a Good Arm*.

    Args:
        keep: Judge an arm on all its results, and not on those of the last phase alone.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.DoublingHalving()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [6, 9, 9])
    """

    name = "doubling-halving"
    doubles = True
    guarantee = "Halving's error bound at any time, at a quarter of the rate."


class DoublingRejects(_Rejects):
    """Run rejects afresh with ever doubled budgets, and recommend what the last finished pass did.

    Paper: Jourdan and Réda (2024), *An Anytime Algorithm for Good Arm Identification*, where it is DSR-G.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.DoublingRejects()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [7, 9, 8])
    """

    name = "doubling-rejects"
    doubles = True
    guarantee = "The error bound of rejects at any time, at a quarter of the rate."
