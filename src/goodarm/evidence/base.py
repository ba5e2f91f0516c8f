"""What a kind of evidence is."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import FOUND, UNDECIDED, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem, Scale
from goodarm.core.records import Records
from goodarm.core.states import copied, viewed
from goodarm.core.step import count_asked
from goodarm.core.tally import Tally, new_tally
from goodarm.designs import Design
from goodarm.designs.schedule import Schedule
from goodarm.evidence.rule import Priors, Rules, Stopping
from goodarm.goals.base import ONE_ARM, Goal, Shortcuts, Test
from goodarm.outcomes import Outcome
from goodarm.premises.sample import Doubt, Sample

LABELS = ("labels", "labelled", "beaten_by", "rival")  # which the two tallies share


class Metric(NamedTuple):
    """What is asked of one measurement, and how its trials come about."""

    goal: Goal
    outcome: Outcome
    design: Design
    priors: Priors

    @property
    def scale(self) -> Scale:
        """The map from the user's outcomes to the rules' outcomes."""
        return self.outcome.scale(self.goal.sign, self.goal.centre or 0.0)


class Updates(NamedTuple):
    """The static functions by which evidence that is more than a tally and a rule takes in simulated results.

    Attributes:
        note: `note(state, problem, tally, arm, value, place)` takes in one result of a batch.
        look: `look(observe, state, problem, tally, arms)` weighs the batch, given the rule's `observe` and each
            trial's arm. It moves the arms that are to be tested to the front, and returns how many they are.
        is_crowded, grown: Say whether a state lacks room for a batch of some size, and return one that has it.
        wrapped, proof_of: Where the stopping rule has a tally of its own, from its state and that tally to the state
            that the others take, and back.
    """

    note: Callable[[Any, Problem, Tally, int, float, int], None]
    look: Callable[[Any, Any, Problem, Tally, Ints], int]
    is_crowded: Callable[[Any, int], bool] | None = None
    grown: Callable[[Any, int], Any] | None = None
    wrapped: Callable[[Any, Tally], Any] | None = None
    proof_of: Callable[[Any], tuple[Any, Tally]] | None = None


class Views(NamedTuple):
    """The same arrays, as plain Python reads them fastest."""

    problem: Problem
    steering: Tally
    proof: Tally
    state: Any


class Evidence(ABC):
    """Takes in one study's results, estimates the arms' means, proves claims, and checks its own premises.

    Arms go by their slots in the rules' order. The method sees the `steering` tally, which counts pending trials and
    takes each result at once. The stopping rule sees the `proof` tally and its own `state`, which take results as
    they are released. The two tallies share their labels.
    """

    compiles: ClassVar[bool] = False  # whether its rule's functions and its `updates` are all that the simulator needs
    any_shape: ClassVar[bool] = False  # whether it has no check of the noise, which a simulation would have to run
    replays: ClassVar[bool] = False  # whether, without `Rules.lows`, one arm's values alone give that arm's bounds
    updates: ClassVar[Updates | None] = None
    effort: ClassVar[int] = 1  # about how many of the plainest trials one of its own costs, when it is interpreted
    shared: ClassVar[tuple[str, ...]] = ()  # what the two tallies have in common besides their labels
    has_histograms: ClassVar[bool] = True  # whether it reads them, where results are bounded
    moves_late: ClassVar[bool] = False  # whether an arm's estimate changes only when its results are weighed
    moves_all: ClassVar[bool] = False  # whether one arm's results change every arm's estimate

    @classmethod
    @abstractmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        """Return its rules of that name, or None if it does not serve this question."""

    @classmethod
    def priors(cls, usual: Priors) -> Priors:
        """Return the constants with which a new study begins."""
        return usual

    @classmethod
    def adapted(cls, problem: Problem) -> Problem:
        """Return the problem as its rules must see it."""
        return problem

    @classmethod
    def joins_arms(cls, metric: Metric) -> bool:
        """Say whether all arms' results must come in one order, as it multiplies their evidence."""
        return metric.goal.claims != ONE_ARM or metric.outcome.pooled or metric.design.blocked

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        """Check what it supposes of the results' noise. A verdict rests on the `suspects`."""
        return []

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        """Check that results do not depend on their batch or their time, as far as it does not allow for that."""
        return []

    @staticmethod
    def start(metric: Metric, parts: Stopping, problem: Problem) -> Any:
        """Allocate the state that the stopping rule sees."""
        return parts.rule.start(problem, metric.priors)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        self.metric, self.parts, self.problem, self.scale = metric, parts, problem, metric.scale
        points = metric.priors.points if problem.bounded and self.has_histograms else 0
        self.proof = new_tally(problem.arms, points, problem.wanted)
        shared = {name: getattr(self.proof, name) for name in (*LABELS, *self.shared)}
        self.steering = new_tally(problem.arms, 0, problem.wanted)._replace(**shared)
        self.state: Any = self.start(metric, parts, problem)
        self.test: Test = parts.rule.test

    def meet(self, names: Sequence[str], schedule: Schedule) -> None:  # noqa: B027
        """Take note of the arms' names, by slots, and of the schedule whose places its results will have."""

    def refresh(self) -> None:
        """Derive the shortcuts, after arrays were replaced or filled from outside."""
        self.views = Views(viewed(self.problem), viewed(self.steering), viewed(self.proof), viewed(self.state))

    @property
    def arrays(self) -> tuple[object, ...]:
        """The arrays of fixed size. Where one has an entry for each arm, that is its first axis."""
        return self.proof, self.steering, self.state

    def saved(self) -> Sequence[NDArray[Any]]:
        """Return what grows with the results, for `load`."""
        return ()

    def load(self, saved: Sequence[NDArray[Any]]) -> None:  # noqa: B027
        """Take over what evidence on these arms, or on the first of them, has saved."""

    def copy(self) -> Self:
        """Return evidence that later results leave alone."""
        twin = copy.copy(self)
        twin.proof, twin.steering, twin.state = copied((self.proof, self.steering, self.state))
        twin.refresh()
        return twin

    @abstractmethod
    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        """Take note of results at once. Return the arms whose estimates changed."""

    @abstractmethod
    def weigh(self, results: Records) -> Sequence[int]:
        """Add released results to the proof. Return the arms whose claims are to be tested again."""

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        """Steer by one trial's result, and weigh it."""
        result = Records.of([slot], [value], 1, stratum, {name: [cell] for name, cell in columns.items()})
        self.steer(result, asked=True)
        return self.weigh(result)

    def count_results(self, slot: int, unasked: int) -> None:
        """Count an arm's results that nobody asked for. Now that it has some, its failures count no longer."""
        problem, steering, _, _ = self.views
        count_asked(problem, steering, slot, unasked - steering.failures[slot])
        steering.failures[slot] = 0

    def count_each(self, results: Records, *, asked: bool) -> Ints:
        """Count results that the method is not shown yet, and return how many each arm has among them."""
        sizes = np.bincount(results.arms, results.times, self.problem.arms).astype(np.int64)
        for slot in np.flatnonzero(sizes).tolist():
            self.count_results(slot, 0 if asked else sizes.item(slot))
        return sizes

    def stake(self, slot: int) -> None:
        """Let the rule stake on an arm that is about to be asked for, if the proof holds all its trials so far."""
        problem, steering, proof, state = self.views
        if (stake := self.parts.rule.stake) and steering.counts[slot] - steering.failures[slot] == proof.results[slot]:
            stake(state, problem, proof, slot)

    def lose(self, slot: int, stratum: int) -> bool:
        """Take note of a failed trial. Say whether it stays counted, or an arm that always fails would take all."""
        steering = self.views.steering
        steering.failures[slot] += (stays := steering.results[slot] == 0)
        return bool(stays)

    def admit(self, slot: int, shown: int) -> None:  # noqa: B027
        """Take note of a new arm, and of how many strata it may have been fitted to. It may have no slot yet."""

    @property
    def has_news(self) -> bool:
        """Whether a look is due, even if it brings no results."""
        return False

    @property
    def until_due(self) -> float:
        """How many more results the next look may take in, where the rule needs one to end at a fixed place."""
        due = self.parts.rule.due
        return math.inf if due is None else due(self.views.state) - self.views.proof.total[0]

    def decide(self) -> Answer:
        """Return the answer that the claims give now, once the arms with new results have been reviewed."""
        problem, _, proof, state = self.views
        if (status := self.parts.decide(self.test, state, problem, proof)) == UNDECIDED:
            return _NO_ANSWER
        return Answer(status, tuple(proof.selected) if status == FOUND else ())

    def proves(self, problem: Problem, tally: Tally, *claim: Any) -> Any:
        """Run `parts.beats` on the state as it is now, which may have grown since a method was given it."""
        return self.parts.beats(self.views.state, problem, self.views.proof, *claim)

    def proven_test(self) -> Callable[..., Any]:
        """Return a proven rule's test of the evidence so far, which takes the arm or arms onwards."""
        return partial(self.parts.proven_rule.test, self.views.state, self.views.problem, self.views.proof)

    @abstractmethod
    def bounds(self) -> tuple[Floats, Floats]:
        """Return the proven bounds on each arm's mean. Ask a copy, which gets no more results."""

    def shortcuts(self) -> Shortcuts | None:
        """Return what saves calls of the proven test, if anything does."""
        return None

    def test_at_once(self) -> Test | None:
        """Return `Proof.at_once`, if it has one. Ask a copy, which gets no more results."""
        return None

    def told(self) -> Ints:
        """Return how many results each arm has, with those that wait."""
        return self.steering.results

    def means(self) -> Floats:
        """Return each arm's mean as it is shown, or NaN."""
        return np.where(self.steering.results > 0, self.steering.means, np.nan)

    def pair_means(self, first: int, second: int) -> tuple[float, float]:
        """Return two arms' means on the results that compare them."""
        return self.views.proof.means[first], self.views.proof.means[second]

    def is_certain(self, answer: Answer) -> bool:
        """Say whether counting alone gives this answer, whatever the results to come."""
        return False

    def waiting(self, names: Sequence[str]) -> list[str]:
        """Say for how many results an undecided study waits, if it tests nothing before. `names` go by slots."""
        return []

    def notes(self) -> list[str]:
        """Say what the user should know of results that it could not use."""
        return []


_NO_ANSWER = Answer()
