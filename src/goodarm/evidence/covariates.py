"""Evidence on results less what their covariates predict. It wraps the rule that the results alone would have."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem, to_core
from goodarm.core.records import Records
from goodarm.core.scans import place_of_largest
from goodarm.core.tally import UNHEARD, Tally, add_result, add_results, count_trials, new_tally
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.evidence import bounded_pairs, large_sample
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.bounds import mean_bounds
from goodarm.evidence.independent import MIXTURES, IndependentResults
from goodarm.evidence.numbers import waiting_in
from goodarm.evidence.rule import OURS, Priors, Rule, Rules
from goodarm.evidence.slopes import Line, add_pairs, fitted_line, new_sums, widening
from goodarm.goals.base import ONE_ARM, Goal
from goodarm.outcomes import Outcome
from goodarm.outcomes.base import COVARIATE
from goodarm.premises.covariates import affected_by_arms
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import counted, quote, setting

_LEAST_FREEDOM = 10  # before which no slope is fitted
# For bounded results: the slopes that are bet on, and each one's share of δ.
_SLOPES, _SHARES = (0.0, 0.4, 0.8), (0.82, 0.03, 0.15)
_OR_WITHOUT = "or leave out the covariate."


def _check(goal: Goal, outcome: Outcome, design: Design, name: str) -> None:
    """Refuse a question in which a covariate has no proof."""
    if goal.claims == ONE_ARM:
        raise InputError(
            "A covariate helps only to compare arms, since its own mean is unknown and cancels between them. "
            f"Give {setting('beats')} or {setting('near_best')}, {_OR_WITHOUT}"
        )
    if not design.is_independent:
        raise InputError(f"A covariate has no proof with {design.name}. Leave out the {design.name}, {_OR_WITHOUT}")
    if name not in OURS:
        raise InputError(f'The stopping rule {quote(name)} takes no covariate. Use "auto", {_OR_WITHOUT}')
    if outcome.evidence == "known":
        raise InputError(
            f"The spread that a covariate leaves has to be estimated. In place of {setting('sigma')}, give "
            f"{setting('pooled', True)}, {_OR_WITHOUT}"
        )
    if outcome.is_bounded and goal.is_relative:
        raise InputError(
            "Bets with a covariate have no proof for a margin in percent. Give one in the outcome's units, or "
            f"{setting('number', True)} for a large-sample verdict, {_OR_WITHOUT}"
        )
    if outcome.evidence not in (*MIXTURES, "number"):
        raise InputError(f"A covariate has a proof for plain means only. Give {setting('number', True)}, {_OR_WITHOUT}")


def _fill(tally: Tally, line: Line, means: Floats) -> None:
    """Make a tally that of the adjusted results."""
    is_heard, freedom = line.results > 0, line.freedom
    tally.results[:], tally.means[:], tally.sums[:] = (
        line.results,
        np.where(is_heard, means, UNHEARD),
        line.results * means,
    )
    tally.squares[:] = line.squares * (freedom / (freedom - 1) if line.slope else 1.0)
    tally.residuals[:] = tally.squares.sum(), freedom
    tally.heard[0], tally.leader[0] = np.count_nonzero(is_heard), place_of_largest(tally.means)


class _Adjusted(Evidence):
    """Both tallies hold each arm's results as they would be, were its covariates like those of all the arms."""

    effort, has_histograms, moves_all = 5, False, True

    @classmethod
    def priors(cls, usual: Priors) -> Priors:
        return usual._replace(reserve=0.0)

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        return affected_by_arms(sample, sample.columns[COVARIATE])

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return IndependentResults.order_doubts(metric, sample, suspects, mend, steered=steered)

    def _scaled(self, results: Records) -> tuple[Floats, Floats]:
        """Return the covariates and the values, as the rules see them."""
        return results.columns[COVARIATE], to_core(self.scale, results.values)

    def _add(self, sums: Floats, tally: Tally, results: Records) -> Line:
        add_pairs(sums, results.arms, *self._scaled(results), results.times)
        line = fitted_line(sums, _LEAST_FREEDOM)
        _fill(tally, line, line.means.clip(0, 1) if self.problem.bounded else line.means)
        return line

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        self._add(self.state.told, self.steering, results)
        sizes = _sizes(results)
        for slot, size in sizes.items():
            self.count_results(slot, size * (not asked))
        return list(sizes)

    def weigh(self, results: Records) -> Sequence[int]:
        sizes = _sizes(results)
        for slot, size in sizes.items():
            count_trials(self.views.proof, slot, size)
        self._settle(self._add(self.state.weighed, self.proof, results), results)
        return list(sizes)

    @abstractmethod
    def _settle(self, line: Line, results: Records) -> None:
        """Bring the rule's state up to date with results that the proof has just taken in."""

    @abstractmethod
    def _plain_bounds(self) -> tuple[Floats, Floats]:
        """Return the bounds on each arm's mean that its results alone prove."""

    def bounds(self) -> tuple[Floats, Floats]:
        (lows, highs), means = self._plain_bounds(), np.where(self.proof.results > 0, self.proof.means, np.nan)
        return np.fmin(lows, means), np.fmax(highs, means)


def _sizes(results: Records) -> dict[int, int]:
    sizes = np.bincount(results.arms, results.times)
    return {slot: int(sizes[slot]) for slot in np.flatnonzero(sizes).tolist()}


class _Fitted(NamedTuple):
    told: Floats
    weighed: Floats
    inner: Any  # the wrapped rule's state
    drift: Floats  # [the line's]
    levers: Floats


def _start_fitted(inner: Rule, problem: Problem, priors: Priors) -> _Fitted:
    arms = problem.arms
    return _Fitted(new_sums(arms), new_sums(arms), inner.start(problem, priors), np.zeros(1), np.zeros(arms))


def _beats_on_the_line(
    inner: Rule,
    state: _Fitted,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Put the claim to the wrapped rule, with its distance cut by what the line's own errors add to the noise."""
    distance = own * tally.means[leader] - other * tally.means[arm] + tolerance
    if distance <= 0 or not (tally.results[leader] and tally.results[arm]):
        return False
    if problem.pooled:
        first = second = tally.residuals[0] / max(tally.residuals[1], 1)
    else:
        first, second = (tally.squares[each] / max(tally.results[each] - 1, 1) for each in (leader, arm))
    factor = widening(state.drift[0], state.levers, tally.results, (first, second), (leader, arm), own, other)
    return bool(
        inner.test(state.inner, problem, tally, leader, arm, tolerance - distance * (1 - 1 / factor), own, other)
    )


@cache
def _on_the_line(evidence: str) -> Rules:
    inner = large_sample.PAIR if evidence == "number" else MIXTURES[evidence].leader
    assert inner is not None
    return Rules(None, Rule(partial(_start_fitted, inner), partial(_beats_on_the_line, inner)), None)


class AdjustedNormals(_Adjusted):
    """Normal results, less a line that is fitted to all results so far."""

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not outcome.covariate or outcome.is_bounded or outcome.evidence == "number":
            return None
        _check(goal, outcome, design, name)
        return _on_the_line(outcome.evidence)

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        sums, covariates = new_sums(len(sample.names)), sample.columns[COVARIATE]
        add_pairs(sums, sample.arms, covariates, sample.values, sample.times)
        line = fitted_line(sums, _LEAST_FREEDOM)
        left = replace(sample, values=line.residuals(covariates, sample.values))
        return super().noise_doubts(metric, sample, suspects) + IndependentResults.noise_doubts(metric, left, suspects)

    def _settle(self, line: Line, results: Records) -> None:
        self.state.drift[0], self.state.levers[:] = line.drift, line.levers

    def _plain(self) -> tuple[Line, Tally]:
        line, tally = fitted_line(self.state.weighed, math.inf), new_tally(self.problem.arms)
        _fill(tally, line, line.means)
        return line, tally

    def _plain_bounds(self) -> tuple[Floats, Floats]:
        lows = MIXTURES[self.metric.outcome.evidence].lows
        assert lows is not None
        return mean_bounds(lows, self.problem, self.metric.priors, self._plain()[1])


class AdjustedNumbers(AdjustedNormals):
    """Numbers of any shape, less that line. Their start waits for the skew of what the line leaves."""

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not outcome.covariate or outcome.evidence != "number":
            return None
        _check(goal, outcome, design, name)
        return _on_the_line(outcome.evidence)

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        return _Adjusted.noise_doubts(metric, sample, suspects)

    def _settle(self, line: Line, results: Records) -> None:
        super()._settle(line, results)
        self.state.inner.moments[:, 3] = line.cubes

    def _plain_bounds(self) -> tuple[Floats, Floats]:
        (line, tally), state = self._plain(), large_sample.PAIR.start(self.problem, self.metric.priors)
        state.moments[:, 3] = line.cubes
        return large_sample.bounds(state, self.problem, tally)

    def waiting(self, names: Sequence[str]) -> list[str]:
        problem, _, proof, state = self.views
        return waiting_in(self.metric, names, state.inner, problem, proof)


class _Bets(NamedTuple):
    """The bets on (result + slope·(1 − covariate))/(1 + slope), which lies in [0, 1]."""

    tally: Tally
    state: Any


class _Slopes(NamedTuple):
    told: Floats
    weighed: Floats
    outside: Ints  # [how many covariates lay outside the range]
    flat: _Bets
    gentle: _Bets
    steep: _Bets


def _at_share(problem: Problem, share: float) -> Problem:
    return problem._replace(delta=share * problem.delta)


def _start_slopes(problem: Problem, priors: Priors) -> _Slopes:
    bets = (
        _Bets(new_tally(problem.arms, priors.points), bounded_pairs.ANY_PAIR.start(_at_share(problem, share), priors))
        for share in _SHARES
    )
    return _Slopes(new_sums(problem.arms), new_sums(problem.arms), np.zeros(1, np.int64), *bets)


def _beats_at_a_slope(
    state: _Slopes,
    problem: Problem,
    tally: Tally,
    leader: int,
    arm: int,
    tolerance: float,
    own: float = 1.0,
    other: float = 1.0,
) -> bool:
    """Say whether the bets at any slope prove the claim. The covariate's mean cancels only between equal weights."""
    usable = zip(_SLOPES, (state.flat, state.gentle, state.steep)[: 3 if own == other else 1], strict=False)
    return any(
        bounded_pairs.beats_by_weights(
            bets.state, problem, bets.tally, leader, arm, tolerance / (1 + slope), own, other
        )
        for slope, bets in usable
    )


_AT_SLOPES = Rules(None, Rule(_start_slopes, _beats_at_a_slope), None)


class AdjustedBets(_Adjusted):
    """Bounded results, less a few fixed multiples of a covariate on the same scale. The fitted line only steers."""

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not outcome.covariate or not outcome.is_bounded:
            return None
        _check(goal, outcome, design, name)
        return _AT_SLOPES

    def _scaled(self, results: Records) -> tuple[Floats, Floats]:
        (covariates, values), outcome = super()._scaled(results), self.metric.outcome
        return to_core(self.scale, covariates.clip(outcome.low, outcome.high)), values

    def _settle(self, line: Line, results: Records) -> None:
        (covariates, values), (problem, _, _, state) = self._scaled(results), self.views
        given, outcome = results.columns[COVARIATE], self.metric.outcome
        state.outside[0] += int(results.times @ ((given < outcome.low) | (given > outcome.high)))
        for slope, (tally, _) in zip(_SLOPES, (state.flat, state.gentle, state.steep), strict=True):
            left = ((values + slope * (1 - covariates)) / (1 + slope)).clip(0, 1)
            if len(left) == 1:
                add_result(problem, tally, int(results.arms[0]), float(left[0]), int(results.times[0]))
                continue
            for slot, sorted_values, times, _ in Records(results.arms, left, results.times, results.strata).groups():
                add_results(problem, tally, slot, sorted_values, times)

    def _plain_bounds(self) -> tuple[Floats, Floats]:
        lows = MIXTURES["bounded"].lows
        assert lows is not None
        return mean_bounds(lows, self.problem, self.metric.priors, self.state.flat.tally)

    def notes(self) -> list[str]:
        if not (count := int(self.state.outside[0])):
            return []
        return [
            f"{counted(count, 'covariate')} outside the range of {self.metric.outcome.span} counted as its nearest "
            f"end, which is safe but saves less. Give a prediction of the result, or {setting('number', True)}, "
            "which takes a covariate on any scale."
        ]
