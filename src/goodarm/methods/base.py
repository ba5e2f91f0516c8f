"""What a method is."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from goodarm import specs
from goodarm.core.answers import UNLABELLED
from goodarm.core.arrays import Ints
from goodarm.core.problem import Problem
from goodarm.core.standing import usual_recommendation
from goodarm.core.tally import Tally
from goodarm.errors import InputError
from goodarm.goals.base import NEAR_BEST, THRESHOLD
from goodarm.wording import quote


class Method(ABC):
    """Which arm to try next, and which to recommend. Subclassing it is provisional: the protocol may change.

    `start` is plain Python. The other parts are static functions that a study runs as they are and `simulate`
    compiles, so they take all that they need from their arguments. Every arm is tried once before `choose` is called.

    >>> import goodarm as ga
    >>> class LeastTried(ga.methods.Method):
    ...     @staticmethod
    ...     def choose(state, problem, tally, rng):
    ...         return tally.counts.argmin()
    >>> study = ga.Study(["a", "b"], goal=ga.Above(0.5), outcome=ga.Binary(), method=LeastTried())
    >>> sorted(trial.arm for trial in study.ask_batch(4))
    ['a', 'a', 'b', 'b']
    """

    name: ClassVar[str] = ""
    goals: ClassVar[tuple[str, ...]] = (THRESHOLD, NEAR_BEST)
    designs: ClassVar[tuple[str, ...]] = ()  # the only ones that it fits, if it does not fit all
    labels_all: ClassVar[bool] = False  # whether it leaves labelled arms alone under `label_all`
    needs_budget: ClassVar[bool] = False
    draws: ClassVar[bool] = True  # whether `choose` may use its generator
    waits: ClassVar[bool] = False  # whether it may answer WAIT, and so looks after arms without results itself
    frugal: ClassVar[bool] = False  # whether it keeps no counters, and answers WAIT once no trial could be of use
    takes_lots: ClassVar[bool] = False  # whether it steers as well if each choice stands for many trials of that arm
    effort: ClassVar[int] = 0  # what it adds to `Evidence.effort`
    stops_by_bounds: ClassVar[bool] = False  # whether `glr` and `heuristic` compare intervals, as LUCB does
    guarantee: ClassVar[str] = ""  # what is proven of its speed or its best guess; verdicts rest on the stopping rule

    def start(self, problem: Problem) -> Any:
        """Allocate the state: a tuple of numbers, arrays and such tuples. Only the arrays' contents may change."""
        return ()

    @staticmethod
    def seeing(state: Any, fronts: Ints, test: Callable[..., bool], evidence: Any) -> Any:
        """Return the state that `choose` and `observe` get, for a method that reads more than the tally."""
        return state

    @staticmethod
    @abstractmethod
    def choose(state: Any, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        """Return the arm to try next, or WAIT (with nothing changed or drawn) if pending results are needed first."""

    @staticmethod  # noqa: B027
    def observe(state: Any, problem: Problem, tally: Tally, arm: int) -> None:
        """Catch up with an arm whose count, mean or label changed. Calling it twice must do no harm."""

    @staticmethod
    def recommend(state: Any, problem: Problem, tally: Tally) -> int:
        """Return the best guess, or NO_ARM."""
        return usual_recommendation(problem, tally)

    def grow(self, state: Any) -> Any:
        """Return a roomier state with the same meaning, after `choose` has answered CROWDED."""
        raise NotImplementedError

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Return the parameters and their defaults: the fields, if the method is a dataclass."""
        kind: Any = cls
        fields = dataclasses.fields(kind) if hasattr(kind, "__dataclass_fields__") else ()
        return {field.name: field.default for field in fields}

    def __str__(self) -> str:
        """Return the name, with the parameters that differ from their defaults."""
        changed = {key: value for key, usual in self.defaults().items() if (value := getattr(self, key)) != usual}
        return specs.write(self.name or type(self).__name__, changed)


def unless_done(problem: Problem, tally: Tally, arm: int, index: float) -> float:
    """Return an arm's index, or −∞ if it may not be asked for, or if every arm is to be labelled and this one is."""
    done = not tally.eligible[arm] or (problem.label_all and tally.labels[arm] != UNLABELLED)
    return -math.inf if done else index


def impossible_choice(method: Method, problem: Problem) -> InputError:
    """Return the error for a method that answered with something that is no arm."""
    return InputError(
        f"The method {quote(str(method))} named no arm. Return a whole number from 0 to {problem.arms - 1}."
    )
