"""The instances of the two papers: Jourdan and Réda's Table 3 and I.1.2, and the EB-TC poster's figures."""

import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple

from goodarm import checks, specs
from goodarm.goals import Above, Goal, NearBest


class PaperInstance(NamedTuple):
    """Arms and a goal. A sigma of 0 means binary arms. With `highest`, each run draws its means up to those."""

    goal: Goal
    means: Sequence[float]
    sigma: float = 1.0
    highest: Sequence[float] | None = None


_REALL = (
    *(0.8, 0.791, 0.676, 0.545, 0.538, 0.506, 0.36, 0.329, 0.306),
    *(0.274, 0.241, 0.203, 0.112, 0.084, 0.081, 0.007, -0.018, -0.12),
)

# Table 3 rounds the evenly spaced means of isa1 and noa1.
_FIXED = {
    "thr1": PaperInstance(Above(0.5), (0.9, 0.9, 0.9, 0.65, 0.55, 0.45, 0.35, 0.1, 0.1, 0.1)),
    "thr2": PaperInstance(Above(0.35), (0.6, 0.5, 0.4, 0.3, 0.2, 0.1)),
    "thr3": PaperInstance(Above(0.5), (0.55,) * 3 + (0.45,) * 7),
    "med1": PaperInstance(Above(0.5), (0.537, 0.469, 0.465, 0.36, 0.34)),
    "med2": PaperInstance(Above(1.2), (1.8, 1.6, 1.1, 1.0, 0.7, 0.6, 0.5), sigma=1.2),
    "isa1": PaperInstance(Above(0), [0.5 - step / 9 for step in range(10)]),
    "isa2": PaperInstance(Above(0), (1.0, 0.5, 0.1, -0.1, -0.4, -0.5, -0.6)),
    "noa1": PaperInstance(Above(0), [-0.5 - step / 8 for step in range(5)]),
    "noa2": PaperInstance(Above(0), (-0.1, -0.4, -0.5, -0.6)),
    "reall": PaperInstance(Above(0.5), _REALL),
    "reall-binary": PaperInstance(Above(0.5), [max(mean, 0) for mean in _REALL], sigma=0),
    "two-best": PaperInstance(NearBest(0.1), (0.6, 0.6, 0.55, 0.45, 0.3, 0.2)),
    "random20": PaperInstance(NearBest(0.1), [1] + [0.9] * 4 + [0] * 15, highest=[1] * 5 + [0.9] * 15),
}


def _two_groups(good: int = 5) -> PaperInstance:
    good = checks.whole(good, "good", least=0, most=100)
    return PaperInstance(Above(0), [0.5] * good + [-0.5] * (100 - good))


def _linear_good(good: int = 5) -> PaperInstance:
    good = checks.whole(good, "good", least=0, most=100)
    return PaperInstance(Above(0), [0.5 * (good - arm) / good for arm in range(good)] + [-0.5] * (100 - good))


def _power(arms: int = 10) -> PaperInstance:
    arms = checks.whole(arms, "arms", least=2, most=checks.MOST_ARMS)
    return PaperInstance(NearBest(0.1), [1 - (arm / (arms - 1)) ** 0.3 for arm in range(arms)])


_FAMILIES: dict[str, Callable[..., PaperInstance]] = {"twog": _two_groups, "ling": _linear_good, "power": _power}


def setting(spec: str) -> PaperInstance:
    """Return the instance that a name, with any parameters, stands for."""
    name, parameters = specs.parse(str(spec))
    checks.one_of(name, "instance", [*_FIXED, *_FAMILIES])
    make = _FAMILIES.get(name, lambda: _FIXED[name])
    specs.check_keys(name, parameters, inspect.signature(make).parameters)
    return make(**parameters)
