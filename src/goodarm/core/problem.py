"""The question as the rules see it."""

import math
from typing import Any, NamedTuple, TypeVar

from goodarm.core.arrays import Floats, Ints

_Outcomes = TypeVar("_Outcomes", float, Floats)

CONTROL = 0  # where a goal has a control, it is the rules' first arm


class Problem(NamedTuple):
    """What stays fixed while arms are tried. Bounded outcomes are scaled to [0, 1]."""

    arms: int
    max_arms: int  # the K of every evidence level
    pairs: int  # how many claims about two arms could make a wrong answer, and so share δ
    bounds: int  # how many one-sided bounds could make a wrong answer, where two arms' evidence cannot be multiplied
    wanted: int  # how many arms an answer selects
    budget: int  # 0 if there is none
    most_trials: int  # of one arm; 0 if there is no limit
    delta: float
    threshold: float  # against a control, the margin to beat it by
    tolerance: float
    origin: float  # how far 0 here lies from the user's 0, in the units here
    unit: float  # how much of the user's outcome makes 1 here
    ranks: bool  # whether arms are compared with the leader, and not with the threshold
    label_all: bool
    bounded: bool
    spread_known: bool
    heuristic: bool  # whether the stopping rule is the one without a proof
    sigmas: Floats  # each arm's sub-Gaussian spread, if it is known
    positions: Ints  # each arm's place in the user's list
    costs: Floats  # the price of one trial of each arm; 1 where none is given
    tiers: Floats  # how many different prices lie below each arm's, if the cheapest is wanted; else 0
    max_cost: float = math.inf
    control: int = -1  # its place in the user's list, if there is one
    relative: int = 0  # the goal's sign if the margin and the tolerance are shares of the control's mean, else 0
    zero: float = 0.0  # the user's 0, here
    cheapest: bool = False
    pooled: bool = False  # whether all arms share one unknown spread
    blocked: bool = False
    retired: int = 0  # how many arms are
    modelled: int = 0  # for how many trials a model across arms steers, and leaves arms untried
    reserve: float = 0.0  # the share of the good labels' δ that follows the search
    stagger: int = 0  # at how many places in the order of the items arms begin, if not all at the first


def first_place(stagger: int, position: Any) -> Any:
    """Return where in the order of the items an arm begins, by its place in the user's list. It goes on round."""
    return position % max(stagger, 1)


class Scale(NamedTuple):
    """The map from a user's outcomes to the rules' outcomes. A negative unit flips them."""

    origin: float
    unit: float


def to_core(scale: Scale, value: _Outcomes) -> _Outcomes:
    """Scale a user's outcome. Dividing, where multiplying would not, maps the ends of a range exactly to 0 and 1."""
    return (value - scale.origin) / scale.unit
