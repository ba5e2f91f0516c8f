"""Evidence on a quantile from rounds in a random order, which holds under drift. docs/timing.md has the proofs."""

import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import NO_ARM, Answer
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.records import Records
from goodarm.core.tally import UNHEARD, Tally
from goodarm.designs import Design
from goodarm.designs.rounds import PairedRounds, PooledRounds, Rounds
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.quantiles import RULES, Quantiles, log_wealth
from goodarm.evidence.ranks import is_less
from goodarm.evidence.rule import OURS, Rule, Rules, Stopping, no_state
from goodarm.goals import Goal
from goodarm.goals.near_best import decide_by_wins, review_win
from goodarm.outcomes import Outcome, Quantile
from goodarm.premises.sample import Doubt, Sample

_FIRST_LEVEL = 6.0  # the log evidence that the clearest results have at the first look
_GROWTH = 1.25  # of the rounds, from one look to the next
_OFFSET = 4  # look k has the share 4/((k + 4)(k + 5)) of δ


def _for_every_claim(problem: Problem) -> Problem:
    """Under drift the truth may change, so each claim and its opposite may be false in turn, and both need a share."""
    if problem.ranks:
        return problem._replace(pairs=problem.max_arms * (problem.max_arms - 1))
    return problem._replace(delta=problem.delta / 2)


class ThresholdInRounds(Quantiles):
    """The bets on a fixed cut hold whatever each run's chances are, so there is no drift to check for."""

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        return RULES if type(design) is Rounds and outcome.quantile is not None and name in OURS else None

    @classmethod
    def adapted(cls, problem: Problem) -> Problem:
        return _for_every_claim(problem)

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return []


class Table(NamedTuple):
    """Each arm's result in each round, or NaN, flipped so that larger is better. `share` is the quantile's there."""

    share: float
    arms: list[Floats]

    def shared(self, first: int, second: int) -> tuple[Floats, Floats]:
        """Return two arms' results in the rounds that held both."""
        both = ~np.isnan(self.arms[first] + self.arms[second])
        return self.arms[first][both], self.arms[second][both]


def _allows_a_tie(problem: Problem, leader: int, own: float, other: float) -> bool:
    """A tie is near the best, and beats no control."""
    return bool(own and other) and (problem.ranks or leader == CONTROL)


def wins_most_rounds(
    state: Table,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether other·x_arm < own·x_leader + tolerance is proven to hold in a round more often than not."""
    leads, trails = state.shared(leader, arm)
    gaps, slack = own * leads + tolerance - other * trails, 1e-15 * (abs(own * leads) + abs(tolerance))
    losses = np.count_nonzero(gaps < -slack if _allows_a_tie(problem, leader, own, other) else gaps <= slack)
    return log_wealth(0.5, 0.0, len(gaps), int(losses)) >= pair_level(problem)


def _last_look(share: float, rounds: int) -> tuple[int, float]:
    """Return how many rounds the last look has, and the log of its share of δ. Before the first, it has none."""
    first, look = _FIRST_LEVEL / -math.log(max(share, 1 - share)), 0
    while math.ceil(first * _GROWTH ** (look + 1)) <= rounds:
        look += 1
    size = math.ceil(first * _GROWTH**look)
    return size if size <= rounds else 0, math.log(_OFFSET / ((look + _OFFSET) * (look + _OFFSET + 1)))


@lru_cache(1 << 10)
def _safe_rank(chance: float, size: int, level: float) -> int:
    """Return the fewest hits that Chernoff's bound does not rule out, where their chances average `chance`."""

    def is_plausible(hits: int) -> bool:
        counts = (hits, size * chance), (size - hits, size * (1 - chance))
        return sum(count * math.log(count / expected) for count, expected in counts if count) < level

    return bisect_left(range(math.ceil(size * chance)), True, key=is_plausible)


def bounds_are_apart(
    state: Table,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether other·Q_arm < own·Q_leader + tolerance is proven, of the rounds up to the last look."""
    leads, trails = state.shared(leader, arm)
    size, log_share = _last_look(state.share, len(leads))
    level = pair_level(problem) + math.log(2) - log_share
    lowest, highest = (_safe_rank(chance, size, level) for chance in (state.share, 1 - state.share))
    if (own and not lowest) or (other and not highest):
        return False
    low, high = np.sort(leads[:size])[lowest - 1], np.sort(trails[:size])[-highest]
    return is_less(other * high, own * low, tolerance, or_equal=_allows_a_tie(problem, leader, own, other))


def _median(values: Floats) -> float:
    """Return `np.median`, in a tenth of its time on short arrays."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _rules(test: Callable[..., bool]) -> Rules:
    return Rules(None, Rule(no_state, test, review=review_win, decide=decide_by_wins), None, Rule(no_state, test))


class _ComparedInRounds(Evidence):
    """Weighs whole rounds. Arms that left early met other conditions, so each estimate is set against one arm's."""

    design: ClassVar[type[Design]]
    own_rules: ClassVar[Rules]
    moves_all, effort = True, 12
    shared = ("results", "residuals", "means", "squares", "heard", "leader")
    state: Table

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        return cls.own_rules if type(design) is cls.design and outcome.quantile is not None and name in OURS else None

    @classmethod
    def adapted(cls, problem: Problem) -> Problem:
        """Unlike a block's level, a round's is not taken off the results, so a share of the best keeps its meaning."""
        return _for_every_claim(problem)._replace(blocked=False)

    @staticmethod
    def start(metric: Metric, parts: Stopping, problem: Problem) -> Table:
        q = cast(Quantile, metric.outcome).q
        return Table(q if metric.goal.sign > 0 else 1 - q, [np.zeros(0)] * problem.arms)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self._told = np.zeros(problem.arms, np.int64)

    @property
    def arrays(self) -> tuple[object, ...]:
        return self.proof, self.steering, self._told

    def saved(self) -> Sequence[NDArray[Any]]:
        return (np.array(self.state.arms),)

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        added = self.problem.arms - len(saved[0])
        self.state.arms[:] = np.pad(saved[0], ((0, added), (0, 0)), constant_values=math.nan)

    def copy(self) -> Self:
        twin = super().copy()
        twin.state, twin._told = self.state._replace(arms=list(self.state.arms)), self._told.copy()
        twin.refresh()
        return twin

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        self._told += self.count_each(results, asked=asked)
        return ()

    def weigh(self, results: Records) -> Sequence[int]:
        if not len(results.arms):
            return ()
        rounds, places = np.unique(results.strata, return_inverse=True)
        new, counts = np.zeros((2, self.problem.arms, len(rounds)))
        new[results.arms, places] = results.values * self.scale.unit
        np.add.at(counts, (results.arms, places), results.times)
        new[counts != 1] = math.nan  # of several results in a recorded block, none can stand for the round
        self.state.arms[:] = np.hstack((self.state.arms, new))
        proof = self.proof
        proof.results[:] = proof.counts[:] = proof.results + (counts == 1).sum(axis=1)
        proof.total[0], proof.heard[0] = proof.results.sum(), len(heard := np.flatnonzero(proof.results).tolist())
        if heard:
            anchor = CONTROL if self.problem.control >= 0 else int(proof.leader[0])
            self._estimate(anchor if anchor in heard else heard[0], heard)
        return list(heard)

    def _estimate(self, anchor: int, heard: list[int]) -> None:
        proof, unit, base = self.proof, self.scale.unit, self._own(anchor)
        proof.means[:] = UNHEARD
        for slot in heard:
            values, anchors = (unit * each for each in self.state.shared(slot, anchor))
            is_comparable = len(values) and anchors.min() > 0
            proof.means[slot] = base * self._ratio(values, anchors) if is_comparable else self._own(slot)
            # Only the search for bounds, and the choice among good arms, read the spread.
            proof.squares[slot] = len(values) and len(values) * _median(abs(values - anchors)) ** 2
        proof.residuals[:2] = proof.squares.sum(), proof.total[0] - len(heard)
        proof.leader[0] = anchor if proof.means[anchor] == proof.means.max() else proof.means.argmax()

    def _own(self, slot: int) -> float:
        return self.scale.unit * self._quantile(self.scale.unit * self.state.shared(slot, slot)[0])

    def _quantile(self, values: Floats) -> float:
        place = cast(Quantile, self.metric.outcome).rank(len(values)) - 1
        return float(np.partition(values, place)[place])

    @abstractmethod
    def _ratio(self, values: Floats, anchors: Floats) -> float:
        """Estimate how many times one arm's results are another's, from the rounds that held both."""

    def bounds(self) -> tuple[Floats, Floats]:
        return np.where(self.proof.results, math.nan, -math.inf), np.where(self.proof.results, math.nan, math.inf)

    def told(self) -> Ints:
        return self._told


class SignsInRounds(_ComparedInRounds):
    """The sign test: bets on which of two arms wins each round."""

    design, own_rules = PairedRounds, _rules(wins_most_rounds)

    def _ratio(self, values: Floats, anchors: Floats) -> float:
        return _median(values / anchors)


class QuantilesInRounds(_ComparedInRounds):
    """Drift moves the quantile of the rounds so far, so no one cut can be bet on. It is bounded at fixed looks."""

    design, own_rules = PooledRounds, _rules(bounds_are_apart)

    def _ratio(self, values: Floats, anchors: Floats) -> float:
        return self._quantile(values) / self._quantile(anchors)

    def decide(self) -> Answer:
        """No win stays. A beaten arm would miss rounds, and the proof needs its rounds unbroken."""
        answer = super().decide()
        self.proof.beaten_by[:] = NO_ARM
        return answer
