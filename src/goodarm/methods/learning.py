"""Among many arms, our own methods begin under a model across arms, and open an arm only when the model favours it.

After `Problem.modelled` trials each goes on by its own index, with every arm tried. docs/many-arms.md has the method.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.ranking import Ranking, best, new_ranking, rank, rank_all
from goodarm.core.scans import At, Each, argmax, fill, larger, root, where
from goodarm.core.standing import replicates
from goodarm.core.step import pending_trials
from goodarm.core.tally import Tally
from goodarm.factors import Factors
from goodarm.methods import item_luck
from goodarm.methods.apgai_moss import ApgaiMoss
from goodarm.methods.base import Method
from goodarm.methods.item_luck import ItemLuck
from goodarm.methods.model import LINE, NOISE, Fit, Tried, doubt_of, mean_of, new_fit, new_tried, noise_of, refit
from goodarm.methods.moss import Moss
from goodarm.methods.open_tc import OpenTc
from goodarm.methods.paired import Paired
from goodarm.methods.shortfall import Shortfall
from goodarm.methods.terms import Terms, terms_of
from goodarm.methods.top_tc import TopTc

FEWEST_ARMS = 24
_TRIALS_PER_ARM, _TRIALS_PER_RANKED_ARM = 12, 3
_REFIT, _ARMS_PER_TRIAL = 1.1, 8192  # a refit waits for a tenth more trials or results, and until its cost is spread
_SWEEPS, _SWEEPS_TO_GUESS = 2, 12
_OPTIMISM, _PATIENCE = 1.5, 50.0  # the bonus is 1.5 √(1 + log(1 + t/50)) posterior spreads
_OVERHEAD = 1.5  # the log evidence that a mixture costs, beyond its level
_TRIALS, _RESULTS, _BONUS, _DEMAND = range(4)


class _Model(NamedTuple):
    terms: Terms
    tried: Tried
    luck: ItemLuck
    fit: Fit
    guess: Fit  # a fit of its own, so that asking for the best guess changes no trial
    indices: Ranking
    needed: float  # the z²/2 of a label
    demands: Floats  # each open arm's N², which the control's must match in sum (Dunnett)
    clock: Floats


class _State(NamedTuple):
    model: _Model
    own: Any


def _index(at: At, model: _Model, problem: Problem, tally: Tally) -> Each:
    """Return an arm's optimistic distance from the line, raised where little evidence is lacking."""
    fit = model.fit
    distance = mean_of(at, fit, model.tried, problem, tally) - fit.numbers[LINE]
    index = (distance + model.clock[_BONUS] * root(doubt_of(at, fit, problem, tally))) / root(fit.numbers[NOISE])
    if not problem.ranks:
        rate = 0.5 * larger(distance, 0.0) ** 2 / noise_of(at, fit, problem) / (2 if problem.control >= 0 else 1)
        index = where(index > 0, index / root(larger(model.needed - rate * tally.results[at], 1.0)), index)
        # Where pending trials should settle an arm, the rest of a batch goes elsewhere.
        is_settled = (pending_trials(at, tally) > 0) & (rate * tally.counts[at] > 1.5 * model.needed)
        index = where(is_settled, -1e3 - tally.counts[at], index)
    if problem.cheapest:
        index = index / (2 + 2 * abs(index)) - problem.tiers[at]
    return where(tally.eligible[at] & (tally.labels[at] == UNLABELLED), index, -math.inf)


def _refresh(model: _Model, problem: Problem, tally: Tally) -> None:
    if problem.stagger:
        item_luck.refit(model.luck, problem)
        fill(model.tried.luck, item_luck.of_arm, (model.luck, problem))
    refit(model.fit, model.terms, model.tried, problem, tally, _SWEEPS)
    model.clock[_BONUS] = _OPTIMISM * math.sqrt(1 + math.log1p(tally.total[0] / _PATIENCE))
    rank_all(model.indices, problem.arms, _index, (model, problem, tally))
    if problem.control >= 0:
        rank(model.indices, CONTROL, -math.inf)


def _choose(model: _Model, problem: Problem, tally: Tally) -> int:
    """Return the arm of the largest index, or the control if it is behind, or NO_ARM."""
    clock, results, gap = model.clock, tally.residuals[1] + tally.heard[0], problem.arms // _ARMS_PER_TRIAL
    if tally.total[0] >= clock[_TRIALS] or results >= clock[_RESULTS]:
        clock[_TRIALS], clock[_RESULTS] = _REFIT * tally.total[0] + gap + 1, _REFIT * results + gap + 1
        _refresh(model, problem, tally)
    arm = best(model.indices)
    if model.indices.scores[1] == -math.inf:
        return NO_ARM
    if problem.control < 0 or not tally.eligible[CONTROL]:
        return arm
    if problem.most_trials:  # the two are compared on the items that both have
        return CONTROL if tally.counts[CONTROL] <= tally.counts[arm] else arm
    return CONTROL if replicates(problem, tally, CONTROL) ** 2 < max(clock[_DEMAND], 1.0) else arm


def _observe(model: _Model, problem: Problem, tally: Tally, arm: int) -> None:
    tried = model.tried
    if problem.control >= 0 and arm == CONTROL:
        return
    if tally.counts[arm] and not tried.is_listed[arm]:
        tried.arms[tried.count[0]], tried.is_listed[arm] = arm, 1
        tried.count[0] += 1
    if tally.total[0] >= problem.modelled or not model.fit.variances[-1]:
        return
    if problem.stagger:
        item_luck.note(model.luck, problem, tally, arm, model.fit.expected[arm] + model.demands[arm])
        tried.luck[arm] = item_luck.of_arm(arm, model.luck, problem)
        model.demands[arm] = mean_of(arm, model.fit, tried, problem, tally) - model.fit.expected[arm]
    if problem.control >= 0:
        demand = float(replicates(problem, tally, arm) ** 2) if tally.labels[arm] == UNLABELLED else 0.0
        model.clock[_DEMAND] += demand - model.demands[arm]
        model.demands[arm] = demand
    rank(model.indices, arm, float(_index(arm, model, problem, tally)))


def _mean_if_heard(at: At, model: _Model, problem: Problem, tally: Tally) -> Each:
    return where(tally.results[at] > 0, mean_of(at, model.guess, model.tried, problem, tally), -math.inf)


def _best_guess(model: _Model, problem: Problem, tally: Tally) -> int:
    refit(model.guess, model.terms, model.tried, problem, tally, _SWEEPS_TO_GUESS)
    return argmax(_mean_if_heard, problem.arms, NO_ARM, (model, problem, tally))


class Learning(Method):
    """One of our own methods, with the model before it."""

    def __init__(self, own: Method, factors: Factors) -> None:
        self._own, self._factors = own, factors

    def start(self, problem: Problem) -> _State:
        arms, terms = problem.arms, terms_of(self._factors, problem.arms + problem.retired)
        needed = (pair_level(problem) if problem.control >= 0 else arm_level(problem)) + _OVERHEAD
        fits = new_fit(terms, arms), new_fit(terms, arms)
        parts = terms, new_tried(arms), item_luck.new_luck(arms), *fits, new_ranking(arms)
        return _State(_Model(*parts, needed, np.zeros(arms), np.zeros(4)), self._own.start(problem))

    def __str__(self) -> str:
        return str(self._own)


def _learning(kind: type[Method]) -> type[Learning]:
    """Return the class that puts the model before a method. Its steps can be found by name, as Numba's cache needs."""
    own_choose, own_observe, own_recommend, own_seeing = kind.choose, kind.observe, kind.recommend, kind.seeing

    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        arm = _choose(state.model, problem, tally) if tally.total[0] < problem.modelled else NO_ARM
        return own_choose(state.own, problem, tally, rng) if arm == NO_ARM else arm

    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        _observe(state.model, problem, tally, arm)
        own_observe(state.own, problem, tally, arm)

    def recommend(state: _State, problem: Problem, tally: Tally) -> int:
        if problem.ranks and tally.heard[0]:
            return _best_guess(state.model, problem, tally)
        return own_recommend(state.own, problem, tally)

    def seeing(state: _State, fronts: Ints, test: Callable[..., bool], evidence: Any) -> _State:
        return _State(state.model, own_seeing(state.own, fronts, test, evidence))

    name, steps = (
        f"Learning{kind.__name__}",
        [choose, observe, recommend, *[seeing] * (own_seeing is not Method.seeing)],
    )
    for step in steps:
        step.__qualname__ = f"{name}.{step.__name__}"
    members: dict[str, Any] = {step.__name__: staticmethod(step) for step in steps}
    members |= {"__module__": __name__, "draws": kind.draws, "frugal": kind.frugal}
    made = globals()[name] = type(Learning)(name, (Learning,), members)  # type: ignore[misc]
    return made  # type: ignore[no-any-return]


_LEARNING = {kind: _learning(kind) for kind in (Shortfall, ApgaiMoss, Moss, Paired, OpenTc, TopTc)}


def modelled_trials(method: Method, arms: int, *, ranks: bool, needs_all: bool) -> int:
    """Return for how many trials the model steers. It is of no use for few arms, or for an answer that `needs_all`."""
    if type(method) not in _LEARNING or arms < FEWEST_ARMS or needs_all:
        return 0
    return arms * (_TRIALS_PER_RANKED_ARM if ranks else _TRIALS_PER_ARM)


def steering(method: Method, factors: Factors, problem: Problem) -> Method:
    """Return what chooses the trials of a problem."""
    return _LEARNING[type(method)](method, factors) if problem.modelled else method
