"""What a stopping rule is."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from goodarm.core.problem import Floats, Ints, Problem
from goodarm.core.tally import Tally


class Priors(NamedTuple):
    """The constants that evidence rests on. They are fixed before the data, so a study keeps those it began with."""

    rho: float = 10.0  # the precision of the normal prior on an arm's distance from the threshold
    pair_rho: float = 3.0  # the same, between two arms
    effect_precision: float = 1.0  # c², for an unknown spread
    bets: int = 20
    largest_bet: float = 0.9
    bet_offset: int = 4  # bet j has weight ∝ 1/((j + offset)(j + offset + 1))
    points: int = 65  # of each arm's histogram
    sides: int = 1  # how many of an arm's two bounds a verdict can rest on, for an unknown spread
    beta: float = 0.5  # of the Beta(β, β) prior on a pass rate


Bounds: TypeAlias = Callable[[Problem, Priors, Tally], Floats]


def ignore(state: Any, arm: int, value: float) -> None:
    """Observe nothing: the tally is all that the rule needs."""


def ignore_many(state: Any, arm: int, values: Floats, times: Ints) -> None:
    """Observe nothing: the tally is all that the rule needs."""


class Rule(NamedTuple):
    """A stopping rule for one kind of goal and outcome. It sees the proof tally only.

    For a threshold, `test(state, problem, tally, arm)` returns the label that the arm has earned. For a near-best
    goal, `test(state, problem, tally, leader, arm, tolerance)` says whether `arm` is shown to be less than
    `tolerance` above the leader. A state may hold shortcuts, but they never change a test's answer.
    """

    start: Callable[[Problem, Priors], Any]
    test: Callable[..., Any]
    observe: Callable[[Any, int, float], None] = ignore
    observe_many: Callable[[Any, int, Floats, Ints], None] = ignore_many
    needs_histogram: bool = False
