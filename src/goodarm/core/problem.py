"""The question as the rules see it."""

from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Values = TypeVar("Values", float, Floats)

# Answers that are not an arm.
NO_ARM = -1
UNDECIDED = -2
WAIT = -3  # the method needs its pending results
CROWDED = -4  # the method's state must grow first

UNLABELLED = 0
GOOD = 1
BAD = 2


class Problem(NamedTuple):
    """What stays fixed while arms are tried. Bounded outcomes are scaled to [0, 1]."""

    arms: int
    max_arms: int  # the K of every evidence level
    budget: int  # 0 if there is none
    delta: float
    threshold: float
    tolerance: float
    origin: float  # how far 0 here lies from the user's 0, in the units here
    unit: float  # how much of the user's outcome makes 1 here
    near_best: bool
    label_all: bool
    bounded: bool
    spread_known: bool
    heuristic: bool  # whether the stopping rule is the one without a proof
    sigmas: Floats  # each arm's sub-Gaussian spread, if it is known
    positions: Ints  # each arm's place in the user's list


class Scale(NamedTuple):
    """The map from a user's outcomes to the rules' outcomes. A negative unit flips them."""

    origin: float
    unit: float


def shuffle(order: Ints, rng: np.random.Generator) -> None:
    """Fill `order` with a random permutation (Fisher and Yates; `rng.permutation` would allocate)."""
    for place in range(len(order)):
        other = int(rng.random() * (place + 1))
        order[place] = order[other]
        order[other] = place


def generators(seed: int, block: int = 0) -> tuple[np.random.Generator, np.random.Generator]:
    """Return independent generators for the method and for simulated outcomes. A live study is block 0."""
    method, outcomes = (np.random.SeedSequence(seed, spawn_key=(block, part)) for part in range(2))
    return np.random.Generator(np.random.PCG64(method)), np.random.Generator(np.random.PCG64(outcomes))


def to_core(scale: Scale, value: Values) -> Values:
    """Scale a user's outcome. Dividing, where multiplying would not, maps the ends of a range exactly to 0 and 1."""
    return (value - scale.origin) / scale.unit
