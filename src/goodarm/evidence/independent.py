"""Evidence from independent trials, of which a tally for each arm is all that the rules need."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.groups import Group, Summaries
from goodarm.core.problem import Problem, to_core
from goodarm.core.records import Records
from goodarm.core.states import viewed
from goodarm.core.tally import Tally, add_result, add_results, count_trials
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.evidence import (
    bets,
    binary_pairs,
    bounded_pairs,
    glr,
    known_spread,
    pooled_spread,
    staked_bets,
    staked_normal,
    unknown_spread,
)
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.bounds import KnownBounds, mean_bounds
from goodarm.evidence.rule import Rules, Stopping
from goodarm.evidence.summaries import as_bets_see, with_summaries
from goodarm.goals.base import ONE_ARM, Goal, Shortcuts
from goodarm.outcomes import Outcome
from goodarm.premises.batches import batches_differ
from goodarm.premises.normal import normal_doubts
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import quote

MIXTURES = {
    "binary": Rules(bets.ARM, binary_pairs.PAIR, bets.lows, bounded_pairs.ANY_PAIR),
    "bounded": Rules(bets.ARM, bounded_pairs.PAIR, bets.lows, bounded_pairs.ANY_PAIR),
    "known": Rules(known_spread.ARM, known_spread.PAIR, known_spread.lows),
    "unknown": Rules(unknown_spread.ARM, unknown_spread.PAIR, unknown_spread.lows),
    "pooled": Rules(pooled_spread.ARM, pooled_spread.PAIR, pooled_spread.lows),
}
# Where `stakes` has nothing better, it is the mixture.
STAKES = MIXTURES | {
    "binary": Rules(bets.SPLIT_ARM, staked_bets.BINARY, bets.split_lows, bounded_pairs.ANY_PAIR),
    "bounded": Rules(bets.SPLIT_ARM, staked_bets.BOUNDED, bets.split_lows, bounded_pairs.ANY_PAIR),
    "known": Rules(staked_normal.ARM, staked_normal.PAIR, staked_normal.lows, staked_normal.ANY_PAIR),
}
_RATIOS = {
    "glr": Rules(glr.ARM, glr.PAIR, glr.lows),
    "glr-tables": Rules(glr.ARM_TABLES, None, glr.tables_lows),
    "heuristic": Rules(glr.ARM_HEURISTIC, glr.PAIR_HEURISTIC, None),
}


class IndependentResults(Evidence):
    """Every result is a fresh draw of its arm."""

    compiles = True

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not design.is_independent or outcome.evidence not in MIXTURES:
            return None
        if name in _RATIOS and outcome.evidence in ("unknown", "pooled"):
            raise InputError(f'The stopping rule {quote(name)} needs a known spread. Give sigma, or use "auto".')
        return _RATIOS.get(name) or (STAKES if name == "stakes" else MIXTURES)[outcome.evidence]

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        outcome = metric.outcome
        if outcome.is_bounded:
            return []
        return normal_doubts(sample, outcome.sigmas(sample.names), suspects, pooled=outcome.pooled, blocked=False)

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return batches_differ(sample, () if metric.goal.claims == ONE_ARM else suspects.tolist(), mend, steered=steered)

    def __init__(self, metric: Metric, parts: Stopping, problem: Problem) -> None:
        super().__init__(metric, parts, problem)
        self.summaries = np.zeros((problem.arms, 3))  # the sums of the bounded results that no histogram can hold
        self._known_bounds = KnownBounds()  # copies share these two
        self._known_comparisons: dict[Hashable, list[float]] = {}

    def refresh(self) -> None:
        super().refresh()
        self._has_summaries = bool(self.summaries.any())
        self.test = self._of_all(self.parts.rule.test)

    def _of_all(self, test: Callable[..., Any]) -> Callable[..., Any]:
        """Return a test that also weighs any summaries."""
        is_needed = self._has_summaries and self.metric.goal.claims != ONE_ARM
        return with_summaries(test, self.summaries) if is_needed else test

    @property
    def arrays(self) -> tuple[object, ...]:
        return *super().arrays, self.summaries

    def copy(self) -> Self:
        twin = super().copy()
        twin.summaries = self.summaries.copy()
        twin.refresh()
        return twin

    def take(self, slot: int, value: float, stratum: int, columns: Mapping[str, float]) -> Sequence[int]:
        problem, steering, proof, state = self.views
        if steering.failures[slot] or self.updates or not self.compiles:  # those kinds have steps of their own
            return super().take(slot, value, stratum, columns)
        value = to_core(self.scale, value)
        add_result(problem, steering, slot, value, 1)
        add_result(problem, proof, slot, value, 1)
        count_trials(proof, slot, 1)
        self.parts.rule.observe(state, slot, value, 1)
        return (slot,)

    def steer(self, results: Records, *, asked: bool) -> Sequence[int]:
        groups = results.groups()
        for group in groups:
            if not asked and (forfeit := self.parts.rule.forfeit):
                forfeit(self.state, group.arm)
            self.count_results(group.arm, self._add(self.views.steering, group) * (not asked))
        return [group.arm for group in groups]

    def weigh(self, results: Records) -> Sequence[int]:
        return self.weigh_groups(results.groups())

    def weigh_groups(self, groups: Sequence[Group]) -> Sequence[int]:
        """Add each arm's values to the proof."""
        for group in groups:
            count_trials(self.views.proof, group.arm, self._add(self.views.proof, group))
        return [group.arm for group in groups]

    def _add(self, tally: Tally, group: Group) -> int:
        """Add an arm's results to a tally, and return their number. One result takes the simulator's very steps."""
        (slot, values, times, strata), (problem, _, proof, state), rule = group, self.views, self.parts.rule
        if len(values) == 1 and times[0] == 1:
            add_result(problem, tally, slot, value := to_core(self.scale, float(values[0])), 1)
            if tally is proof:
                rule.observe(state, slot, value, 1)
            return 1
        scaled, moments = type(group)(slot, to_core(self.scale, values), times, strata), tally
        if isinstance(scaled, Summaries) and tally.histogram.shape[1]:
            self.summaries[slot] += scaled.sums
            self._has_summaries, moments = True, viewed(self.proof._replace(histogram=self.proof.histogram[:, :0]))
            self.test = self._of_all(rule.test)
        add_results(problem, moments, slot, scaled.values, times)
        if tally is proof:
            rule.observe_many(self.state, scaled)
        return int(times.sum())

    def proven_test(self) -> Callable[..., Any]:
        test = self._of_all(self.parts.proven_rule.test)
        return partial(test, self._proven_state(), self.views.problem, self.views.proof)

    def _proven_state(self) -> Any:
        """But for stakes, the tally holds all the evidence on a pair."""
        rule = self.parts.proven_rule
        return self.views.state if rule.due else viewed(rule.start(self.problem, self.metric.priors))

    def shortcuts(self) -> Shortcuts | None:
        rule, proof = self.parts.proven_rule, self.views.proof
        if rule.screen is None or self._has_summaries:
            return None

        def signature(slot: int) -> Hashable:
            return proof.results[slot], proof.means[slot], proof.squares[slot], proof.histogram[slot].tobytes()

        state = self._proven_state()
        rough = rule.rough and rule.rough(state, proof)
        return Shortcuts(partial(rule.screen, state, proof), signature, self._known_comparisons, rough)

    def bounds(self) -> tuple[Floats, Floats]:
        rule = self.parts.lows, self.problem, self.metric.priors
        of = partial(mean_bounds, *rule)
        if not self._has_summaries:
            is_kept = self.parts.lows in bets.FROM_HISTOGRAMS
            return self._known_bounds.of(*rule, self.proof) if is_kept else of(self.proof)
        up, down = (as_bets_see(self.problem, self.proof, self.summaries, upward=side) for side in (True, False))
        return of(up)[0], of(down)[1]
