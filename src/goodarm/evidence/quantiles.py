"""Evidence on a quantile: bets on how many results fall on one side of a cut. docs/quantiles.md has the proofs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import BAD, GOOD, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.records import Records
from goodarm.core.tally import Tally, count_trials
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.ranks import Ranks, Score, is_less, rejects_every_cut
from goodarm.evidence.rule import OURS, Rule, Rules, Stopping, no_state
from goodarm.goals.base import ONE_ARM, Goal
from goodarm.goals.near_best import decide_by_wins, review_win
from goodarm.outcomes import Outcome, Quantile
from goodarm.premises.batches import batches_differ
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import quote, setting

# Each bet supposes that the log odds of a result on the near side of the cut are lower by its tilt.
_TILTS = (5.0, *(1.5 / 2**step for step in range(13)))
_WEIGHTS = (0.16, 0.2, 0.24, 0.16, 0.08, 0.05, 0.03, 0.02, 0.02, 0.01, 0.01, 0.01, 0.005, 0.005)
_UNSTAKED = 0.25  # of an arm's wealth in a comparison, so that no cut ruins it
_REACH = 1.5  # how many standard errors of a rank the spread is read over, for steering


@cache
def _bets(chance: float) -> list[tuple[float, float, float]]:
    return [
        (math.log(weight), tilt, -math.log1p(chance * math.expm1(-tilt)))
        for tilt, weight in zip(_TILTS, _WEIGHTS, strict=True)
    ]


@lru_cache(1 << 14)
def log_wealth(chance: float, unstaked: float, size: int, hits: int) -> float:
    """Return the log evidence that hits are rarer than `chance`, from so many in `size` results."""
    logs = [weight + size * gain - hits * tilt for weight, tilt, gain in _bets(chance)]
    top = max(0.0, *logs) if unstaked else max(logs)
    staked = sum([math.exp(log - top) for log in logs])
    return top + math.log((1 - unstaked) * staked + (unstaked and unstaked * math.exp(-top)))


class Counted(NamedTuple):
    """The results that the proof holds, flipped so that larger is better. `share` is the quantile's among those."""

    share: float
    arms: list[Ranks]

    def above(self, arm: int, unstaked: float = 0.0) -> Score:
        """Return the evidence that an arm's quantile is above a cut, by the results at most that."""
        return partial(log_wealth, self.share, unstaked, self.arms[arm].size)

    def below(self, arm: int, unstaked: float = 0.0) -> Score:
        """Return the evidence that it is below a cut, by the results at least that."""
        return partial(log_wealth, 1 - self.share, unstaked, self.arms[arm].size)

    def low(self, arm: int, level: float, unstaked: float = 0.0) -> float:
        return self.arms[arm].lower_bound(self.above(arm, unstaked), level)

    def high(self, arm: int, level: float, unstaked: float = 0.0) -> float:
        return self.arms[arm].upper_bound(self.below(arm, unstaked), level)


def label(state: Counted, problem: Problem, tally: Tally, arm: int) -> int:
    """A quantile that is proven to lie on the threshold is not above it."""
    ranks, level = state.arms[arm], arm_level(problem)
    accepted = problem.threshold - problem.tolerance
    accepted += 1e-15 * (abs(accepted) + problem.tolerance) * bool(problem.tolerance)  # for its rounding
    if state.above(arm)(ranks.up_to(accepted) + ranks.lost) >= level:
        return GOOD
    return BAD if state.below(arm)(ranks.size - ranks.up_to(problem.threshold)) >= level else UNLABELLED


def beats(
    state: Counted,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether other·Q_arm < own·Q_leader + tolerance is proven. A tie is near the best, and beats no control."""
    or_equal = bool(own and other) and (problem.ranks or leader == CONTROL)
    if not is_less(other * tally.means[arm], own * tally.means[leader], tolerance, or_equal=or_equal):
        return False
    level = pair_level(problem)
    if problem.most_trials or not (own and other):
        # Results on the same items are not independent. Else this is a single bound, which the product implies.
        level, unstaked = (
            (level + math.log(2), 0.0) if problem.most_trials else (level - math.log(_UNSTAKED), _UNSTAKED)
        )
        high = other and other * state.high(arm, level, unstaked)
        return is_less(high, own and own * state.low(leader, level, unstaked), tolerance, or_equal=or_equal)
    sides = (state.arms[leader], state.above(leader, _UNSTAKED)), (state.arms[arm], state.below(arm, _UNSTAKED))
    return rejects_every_cut(*sides, (own / other, tolerance / other), level, or_equal=or_equal)


RULES = Rules(
    Rule(no_state, label), Rule(no_state, beats, review=review_win, decide=decide_by_wins), None, Rule(no_state, beats)
)


def _estimate(outcome: Quantile, sign: float, ranks: Ranks) -> float:
    rank = outcome.rank(ranks.count)
    return ranks.at(rank if sign > 0 else ranks.count + 1 - rank)


def _counted(metric: Metric, arms: int) -> Counted:
    q = cast(Quantile, metric.outcome).q
    return Counted(q if metric.goal.sign > 0 else 1 - q, [Ranks() for _ in range(arms)])


def followed(metric: Metric, problem: Problem, values: Floats, times: Ints, ends: Ints) -> Floats:
    """Return a row each of one arm's estimates, lower and upper bounds, after each of `ends` of its scaled results."""
    state, seen, level = _counted(metric, 1), np.zeros((3, len(ends))), arm_level(problem)
    for place, (first, end) in enumerate(pairwise([0, *ends])):
        state.arms[0].add_many(values[first:end], times[first:end])
        estimate = _estimate(cast(Quantile, metric.outcome), metric.goal.sign, state.arms[0])
        seen[:, place] = estimate, state.low(0, level), state.high(0, level)
    return seen


def sides(outcome: Outcome, sample: Sample) -> Sample:
    """Return on which side of its arm's quantile each result lies. How far out it is does not matter to the proof."""
    order, signs = np.argsort(sample.arms, kind="stable"), np.zeros(len(sample.arms))
    for rows in np.split(order, np.flatnonzero(np.diff(sample.arms[order])) + 1):
        values = sample.values[rows]
        signs[rows] = np.sign(values - outcome.truth(Records(rows, values, sample.times[rows], rows)))
    return replace(sample, values=signs)


class Quantiles(Evidence):
    """Keeps every result. A tally's `means` are the arms' quantiles, and its `squares` give their standard errors.

    Against a threshold the method is shown pass rates instead, as distances from it in standard deviations.
    """

    effort = 12

    @staticmethod
    def serves(design: Design) -> bool:
        """Say whether its proof is for this design."""
        return design.is_independent

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if outcome.quantile is None:
            return None
        if design.blocked:
            raise InputError(
                f"A {outcome.statistic} has no proof in blocks. Leave them out, if conditions are steady and the arms "
                f"take turns. Or cap the results, and ask about their mean: {setting('bounded', ...)}."
            )
        if not design.generalize:
            cause = f"A {outcome.statistic} is proven of items like these, and not of one run"
            raise InputError(f"{cause}. Leave out {setting('generalize', False)}.")
        if name not in OURS:
            raise InputError(f'The stopping rule {quote(name)} is for means. For a {outcome.statistic}, use "auto".')
        return RULES if cls.serves(design) else None

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        compared = () if metric.goal.claims == ONE_ARM else suspects.tolist()
        mend = "Find out what changed, and start anew under steady conditions, with the arms taking turns."
        return cls.reworded(metric, batches_differ(sides(metric.outcome, sample), compared, mend, steered=steered))

    @staticmethod
    def reworded(metric: Metric, doubts: list[Doubt]) -> list[Doubt]:
        """Let doubts speak of the quantile."""
        return [Doubt(chance, text.replace("one mean", f"one {metric.outcome.statistic}")) for chance, text in doubts]

    @staticmethod
    def start(metric: Metric, parts: Stopping, problem: Problem) -> Counted:
        return _counted(metric, problem.arms)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self._outcome = cast(Quantile, metric.outcome)
        self._told = [Ranks() for _ in range(problem.arms)]  # with the results that wait
        self._squares = np.zeros(problem.arms), np.zeros(1)  # each arm's own, and their sum

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self._squares

    def saved(self) -> Sequence[NDArray[Any]]:
        values, times = zip(*(ranks.listed() for ranks in (*self.state.arms, *self._told)), strict=True)
        return np.concatenate(values), np.concatenate(times), np.cumsum([0, *map(len, values)])

    def load(self, saved: Sequence[NDArray[Any]]) -> None:
        values, times, ends = saved
        loaded = [Ranks() for _ in ends[1:]]
        for ranks, (first, end) in zip(loaded, pairwise(ends), strict=True):
            ranks.add_many(values[first:end], times[first:end])
        arms = len(loaded) // 2
        self.state.arms[:arms], self._told[:arms] = loaded[:arms], loaded[arms:]

    def copy(self) -> Self:
        twin = super().copy()
        twin.state = self.state._replace(arms=[ranks.copy() for ranks in self.state.arms])
        twin._told = [ranks.copy() for ranks in self._told]
        twin._squares = self._squares[0].copy(), self._squares[1].copy()
        twin.refresh()
        return twin

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        self._told[slot].add(value * self.scale.unit)
        self.state.arms[slot].add(value * self.scale.unit)
        self.count_results(slot, 0)
        self._show(slot)
        self._prove(slot)
        return (slot,)

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        groups = results.groups()
        for slot, values, times, _ in groups:
            self._told[slot].add_many(values * self.scale.unit, times)
            self.count_results(slot, int(times.sum()) * (not asked))
            self._show(slot)
        return [group.arm for group in groups]

    def weigh(self, results: Records) -> Sequence[int]:
        groups = results.groups()
        for slot, values, times, _ in groups:
            self.state.arms[slot].add_many(values * self.scale.unit, times)
            self._prove(slot)
        return [group.arm for group in groups]

    def _show(self, slot: int) -> None:
        """Bring the method's tally up to date."""
        (problem, steering, _, _), ranks, share = self.views, self._told[slot], self.state.share
        if self.metric.goal.claims == ONE_ARM:
            lead = (share - ranks.up_to(problem.threshold) / ranks.count) / math.sqrt(share * (1 - share))
            unit = max(1.0, abs(problem.threshold))  # or a large threshold would swallow the lead
            self._enter(steering, slot, ranks.count, problem.threshold + lead * unit, ranks.count * unit * unit)
            return
        # Ties make an arm look steady, and it still needs its ranks. So half of its variance is that of all arms.
        (each, total), own = self._squares, self._own_squares(ranks)
        total[0], each[slot] = max(total[0] + own - each[slot], own), own
        results = steering.residuals[1] + steering.heard[0] + ranks.count - steering.results[slot]
        squares = (own + ranks.count * total.item() / results) / 2
        self._enter(steering, slot, ranks.count, _estimate(self._outcome, self.scale.unit, ranks), squares)

    def _prove(self, slot: int) -> None:
        proof, ranks = self.views.proof, self.state.arms[slot]
        count_trials(proof, slot, ranks.count - proof.results[slot])
        estimate = _estimate(self._outcome, self.scale.unit, ranks)
        self._enter(proof, slot, ranks.count, estimate, self._own_squares(ranks))

    def _own_squares(self, ranks: Ranks) -> float:
        """Return the squares of results whose mean would be as uncertain as this quantile (Siddiqui)."""
        count, share = ranks.count, self.state.share
        error = math.sqrt(count * share * (1 - share))
        low, high = max(1, int(count * share - _REACH * error)), min(count, int(count * share + _REACH * error) + 2)
        return (count * error * (ranks.at(high) - ranks.at(low)) / max(high - low, 1)) ** 2

    def _enter(self, tally: Tally, slot: int, count: int, estimate: float, squares: float) -> None:
        is_first, has_fallen = not tally.results[slot], estimate < tally.means[slot]
        tally.heard[0] += is_first
        tally.residuals[0] = max(tally.residuals[0] + squares - tally.squares[slot], squares)
        tally.residuals[1] += count - tally.results[slot] - is_first
        tally.results[slot], tally.means[slot], tally.squares[slot] = count, estimate, squares
        tally.sums[slot] = count * estimate
        if self.problem.ranks and slot == tally.leader[0] and has_fallen:
            tally.leader[0] = int(np.argmax(tally.means))
        elif self.problem.ranks and estimate > tally.means[tally.leader[0]]:
            tally.leader[0] = slot

    def _each(self, of: Callable[[int], float], default: float) -> Floats:
        return np.array([of(slot) if ranks.count else default for slot, ranks in enumerate(self._told)], float)

    def bounds(self) -> tuple[Floats, Floats]:
        low, high = (partial(bound, level=arm_level(self.problem)) for bound in (self.state.low, self.state.high))
        return self._each(low, -math.inf), self._each(high, math.inf)

    def means(self) -> Floats:
        return self._each(lambda slot: _estimate(self._outcome, self.scale.unit, self._told[slot]), math.nan)
