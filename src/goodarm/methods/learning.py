"""Among many arms, our own methods begin under a model across arms, and open an arm only when the model favours it.

After `Problem.modelled` trials each goes on by its own index, with every arm tried.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.factors import Factors
from goodarm.goals.base import NEAR_BEST
from goodarm.methods import prospects
from goodarm.methods.apgai_moss import ApgaiMoss
from goodarm.methods.base import Method
from goodarm.methods.moss import Moss
from goodarm.methods.open_tc import OpenTc
from goodarm.methods.paired import Paired
from goodarm.methods.prospects import Prospects, new_prospects
from goodarm.methods.shortfall import Shortfall
from goodarm.methods.top_tc import TopTc

FEWEST_ARMS = 24
# A model that has found nothing in the trials that would have tried every arm may be misled. It needs some to learn.
_TRIALS_TO_LEARN, _MOST_PER_ARM = 800, 12
_PER_RANKED_ARM = 5  # a ranking must rule out every arm, and so loses little by the model


class _State(NamedTuple):
    model: Prospects
    own: Any


class Learning(Method):
    """One of our own methods, with the model before it."""

    def __init__(self, own: Method, factors: Factors) -> None:
        self._own, self._factors = own, factors

    def start(self, problem: Problem) -> _State:
        return _State(new_prospects(problem, self._factors), self._own.start(problem))

    def __str__(self) -> str:
        return str(self._own)


def _learning(kind: type[Method]) -> type[Learning]:
    """Return the class that puts the model before a method. Its steps can be found by name, as Numba's cache needs."""
    own_choose, own_observe, own_recommend, own_seeing = kind.choose, kind.observe, kind.recommend, kind.seeing
    guesses = NEAR_BEST in kind.goals

    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        arm = prospects.choose(state.model, problem, tally) if tally.total[0] < problem.modelled else NO_ARM
        return own_choose(state.own, problem, tally, rng) if arm == NO_ARM else arm

    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        prospects.observe(state.model, problem, tally, arm)
        own_observe(state.own, problem, tally, arm)

    def recommend(state: _State, problem: Problem, tally: Tally) -> int:
        if guesses:  # noqa: SIM102  the compiler drops a branch only on a bare constant
            if problem.ranks and tally.heard[0]:
                return prospects.best_guess(state.model, problem, tally)
        return own_recommend(state.own, problem, tally)

    def seeing(state: _State, fronts: Ints, test: Callable[..., bool], evidence: Any) -> _State:
        return _State(state.model, own_seeing(state.own, fronts, test, evidence))

    name, steps = (
        f"Learning{kind.__name__}",
        [choose, observe, recommend, *[seeing] * (own_seeing is not Method.seeing)],
    )
    for step in steps:
        step.__qualname__ = f"{name}.{step.__name__}"
    members: dict[str, Any] = {step.__name__: staticmethod(step) for step in steps}  # type: ignore[arg-type]
    members |= {"__module__": __name__, "draws": kind.draws, "frugal": kind.frugal}
    made = globals()[name] = type(Learning)(name, (Learning,), members)  # type: ignore[misc]
    return made  # type: ignore[no-any-return]


_OURS: tuple[type[Method], ...] = Shortfall, ApgaiMoss, Moss, Paired, OpenTc, TopTc
_LEARNING = {kind: _learning(kind) for kind in _OURS}


def modelled_trials(method: Method, arms: int, *, ranks: bool, needs_all: bool) -> int:
    """Return for how many trials the model steers. It is of no use for few arms, or for an answer that `needs_all`."""
    if type(method) not in _LEARNING or arms < FEWEST_ARMS or needs_all:
        return 0
    return arms * _PER_RANKED_ARM if ranks else max(arms, min(_TRIALS_TO_LEARN, _MOST_PER_ARM * arms))


def steering(method: Method, factors: Factors, problem: Problem) -> Method:
    """Return what chooses the trials of a problem."""
    return _LEARNING[type(method)](method, factors) if problem.modelled else method
