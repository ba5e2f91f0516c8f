"""What a goal is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from goodarm.core.answers import Answer
from goodarm.core.arrays import Flags, Floats, Ints
from goodarm.core.problem import Problem, Scale, to_core
from goodarm.core.tally import Tally
from goodarm.outcomes import Outcome
from goodarm.wording import quote

# The kinds of goal, as methods name those that they fit.
THRESHOLD, NEAR_BEST, AGAINST_CONTROL, TOP, CHEAPEST = "threshold", "near-best", "control", "top-few", "cheapest"
# The kinds of claim: "this arm exceeds a number", and "this arm exceeds that one by a number". The second is tested
# for the leader against one rival at a time, or for any pair at any moment, which calls for other shortcuts.
ONE_ARM, LEADER, ANY_PAIR = "one arm", "leader", "any pair"

# A stopping rule's test of one claim. `evidence.rule.Rule` gives its arguments.
Test: TypeAlias = Callable[..., Any]


class Shortcuts(NamedTuple):
    """What saves work where a test reads nothing of an arm but its tally. None of it changes a value."""

    screen: Callable[[int, Ints, float], Flags]  # which arms an arm is sure to beat, at a tolerance from 0 to below 1
    signature: Callable[[int], Hashable]  # equal for arms that no test can tell apart
    known: dict[Hashable, list[float]]  # comparisons worked out for the study's earlier results
    rough: Test | None  # a quick stand-in for the test of any pair, which may say yes where that says no


class Proof(NamedTuple):
    """What a study has shown so far, in the rules' order and units."""

    problem: Problem
    tally: Tally
    lows: Floats
    highs: Floats
    test: Test  # a proven rule's, from the arm or arms onwards
    pair_means: Callable[[int, int], tuple[float, float]]  # two arms' means, on the results that compare them
    bad_is_proven: bool = True  # whether δ covers all the bad labels together, and not only a verdict of none
    shortcuts: Shortcuts | None = None
    at_once: Test | None = None  # `test` for arrays of pairs, which all have the control on one and the same side


class Steps(NamedTuple):
    """A goal's static functions, which a study runs as they are and `simulate` compiles, like a method's."""

    review: Callable[[Test, Any, Problem, Tally, int], None]
    decide: Callable[[Test, Any, Problem, Tally], int]
    is_wrong: Callable[[Floats, Problem, Tally, int, int], bool]


class Line(NamedTuple):
    """A value that a picture compares arms with. Without a `text`, it is written like a mean."""

    value: float
    name: str
    text: str = ""


class Goal(ABC):
    """Which claims make which answer, how to word it, and what a plan should suppose. Its fields are stored."""

    usage: ClassVar[str]  # how a call is written, for messages
    ranks: ClassVar[bool] = False  # whether arms are compared with the leader
    against: ClassVar[str]  # what they are compared with, in a word
    tie: ClassVar[str]  # what no number of trials can settle
    assumptions: ClassVar[tuple[str, ...]] = ()

    tolerance: float
    label_all: bool
    cheapest: bool = False

    @property
    @abstractmethod
    def kind(self) -> str:
        """Which methods fit it."""

    @property
    @abstractmethod
    def claims(self) -> str:
        """Which kind of claim it rests on."""

    @property
    def steps(self) -> Steps:
        """The functions that weigh its claims."""
        return Steps(self.review, self.decide, self.is_wrong)

    @property
    def control_name(self) -> str | None:
        """The arm that the others are compared with, if there is one."""
        return None

    @property
    @abstractmethod
    def sign(self) -> int:
        """1 where larger is better, and −1 where smaller is."""

    @property
    def centre(self) -> float | None:
        """The number that arms are compared with, if there is one."""
        return None

    @property
    def wanted(self) -> int:
        """How many arms an answer selects."""
        return 1

    def with_tolerance(self, tolerance: float) -> Self:
        """Return the same goal with another tolerance."""
        return replace(self, tolerance=tolerance)  # type: ignore[type-var]

    def pairs(self, arms: int, retired: int) -> int:
        """Return how many claims about two arms could make a wrong answer. They share δ."""
        return arms - 1

    def bounds(self, arms: int, retired: int) -> int:
        """Return how many bounds on single arms could make a wrong answer."""
        return arms

    def translated(self, scale: Scale) -> dict[str, Any]:
        """Return its own fields of the `Problem`."""
        threshold = 0.0 if self.centre is None else to_core(scale, self.centre)
        return {"threshold": threshold, "tolerance": self.tolerance / abs(scale.unit)}

    def example_arms(self) -> list[str]:
        """Return arms that will do to check other settings, before a table has named the real ones."""
        return []

    def check_arms(self, names: Sequence[str]) -> None:  # noqa: B027
        """Refuse arms among which the question cannot be asked."""

    @abstractmethod
    def check(self, outcome: Outcome, problem: Problem) -> None:
        """Refuse settings that make no sense for this outcome."""

    @staticmethod  # noqa: B027
    def review(test: Test, state: Any, problem: Problem, tally: Tally, arm: int) -> None:
        """Take note of an arm's new results. A look reviews each such arm, and then decides once."""

    @staticmethod
    @abstractmethod
    def decide(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
        """Return the status that the claims give now. With FOUND, put the arms in `tally.selected`."""

    @staticmethod
    @abstractmethod
    def is_wrong(means: Floats, problem: Problem, tally: Tally, status: int, arm: int) -> bool:
        """Judge by the true means an answer that `arm`, or NO_ARM, leads. If it is undecided, `arm` is the guess."""

    @abstractmethod
    def outlasts_new_arm(self, answer: Answer) -> bool:
        """Say whether a verdict still stands after an arm is added."""

    @abstractmethod
    def is_contradicted(self, proof: Proof, answer: Answer) -> bool:
        """Say whether the evidence now proves an earlier claim wrong."""

    def tightened(self, proof: Proof) -> tuple[Floats, Floats]:
        """Return the bounds, with what claims proved at earlier looks."""
        return proof.lows, proof.highs

    def gap(self, proof: Proof, guess: int) -> float:
        """Return how far from the best an arm is proven to be at most."""
        return math.inf

    def comparisons(self, proof: Proof, scale: Scale, arms: Ints, *, labelled: bool) -> dict[str, Floats]:
        """Return more columns for these arms' rows, in the user's units. If `labelled`, the labels are proven."""
        return {}

    @property
    @abstractmethod
    def what_is_good(self) -> str:
        """What a found arm is proven to be."""

    @property
    def description(self) -> str:
        """The goal as a setting."""
        return self.what_is_good

    @property
    @abstractmethod
    def question(self) -> str:
        """The goal as a question."""

    @abstractmethod
    def task(self, arms: int) -> str:
        """Put the goal as an instruction, for that many arms."""

    def claim(self, found: Sequence[str], good: Sequence[str], bad: Sequence[str]) -> str:
        """Say what a verdict proves, given the arms that it selected and those with each label."""
        return f"{quote(found[0])} is {self.what_is_good}"

    @abstractmethod
    def lines(self, leader: float | None) -> list[Line]:
        """Return what a picture compares arms with, then where the tolerance moves it, given the leader's mean."""

    @property
    @abstractmethod
    def how_to_read(self) -> str:
        """What a picture of the arms' bounds says about the goal."""

    @abstractmethod
    def scenarios(self, arms: int, centre: float, step: float) -> dict[str, Floats]:
        """Return the means that a plan supposes, by name and best first. `step` is its margin, towards better."""

    def distances(self, means: Floats) -> Floats:
        """Return how far these means lie from what decides the verdict, the one that matters most first."""
        ranked: Floats = np.sort(self.sign * means)[::-1]
        if self.centre is None:
            return float(ranked[self.wanted - 1]) - ranked[self.wanted :]
        return abs(ranked - self.sign * self.centre)

    @property
    def is_relative(self) -> bool:
        """Whether its margins are shares of the control's mean."""
        return False

    @abstractmethod
    def is_endless(self, means: Floats) -> bool:
        """Say whether, without a tolerance, the verdict on these means hangs on an exact tie."""


def misses(mean: float, target: float, tolerance: float) -> bool:
    """Say whether a true mean is short of a target by more than the tolerance, and not by rounding alone."""
    return mean < target - tolerance * (1 + 1e-12)


def led_by(leaders: int, arms: int, lead: float, rest: float) -> Floats:
    """Return the means of a scenario with two groups of arms."""
    return np.where(np.arange(arms) < leaders, lead, rest)
