"""Evidence on a threshold in blocks. An arm's mean in a block is one result, since its trials share a level."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import add_to_cell, cells_of
from goodarm.core.groups import NO_STRATUM, Group
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.core.tally import Tally, add_result, count_trials
from goodarm.designs import Design
from goodarm.evidence.base import Metric, Updates
from goodarm.evidence.independent import MIXTURES, STAKES, IndependentResults
from goodarm.evidence.rule import OURS, Priors, Rules
from goodarm.goals import Goal
from goodarm.outcomes import Outcome
from goodarm.premises.batches import each_drifts
from goodarm.premises.sample import Doubt, Sample
from goodarm.premises.shape import skewed

# An arm lies further from a threshold in spreads of its blocks' means than of single trials, and blocks are dear.
_EFFECT_PRECISION = 0.25


class _Simulated(NamedTuple):
    rule: Any
    proof: Tally
    block: Floats


def _wrapped(rule: Any, proof: Tally) -> _Simulated:
    return _Simulated(rule, proof, np.zeros((len(proof.counts), 3)))


def _proof_of(state: _Simulated) -> tuple[Any, Tally]:
    return state.rule, state.proof


def _note(state: _Simulated, problem: Problem, tally: Tally, arm: int, value: float, place: int) -> None:
    add_result(problem, tally, arm, value, 1)
    add_to_cell(state.block, arm, value)


def _look(observe: Any, state: _Simulated, problem: Problem, tally: Tally, arms: Ints) -> int:
    block, met = state.block, 0
    for arm in range(problem.arms):
        if block[arm, 0]:
            mean = float(block[arm, 1] / block[arm, 0])
            add_result(problem, state.proof, arm, mean, 1)
            count_trials(state.proof, arm, 1)
            observe(state.rule, arm, mean, 1)
            block[arm, 0], block[arm, 1], arms[met], met = 0.0, 0.0, arm, met + 1
    return met


class MeansOfBlocks(IndependentResults):
    """The method sees single trials, and the stopping rule their means, whose spread no sigma of one trial gives."""

    updates, effort = Updates(_note, _look, wrapped=_wrapped, proof_of=_proof_of), 3

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if not design.averages or outcome.evidence not in MIXTURES or name not in OURS:
            return None
        return (STAKES if name == "stakes" else MIXTURES)["bounded" if outcome.is_bounded else "unknown"]

    @classmethod
    def priors(cls, usual: Priors) -> Priors:
        return usual._replace(effect_precision=_EFFECT_PRECISION)

    @classmethod
    def adapted(cls, problem: Problem) -> Problem:
        unknown = np.full(problem.arms, math.nan)
        return problem if problem.bounded else problem._replace(sigmas=unknown, spread_known=False, pooled=False)

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        return [] if metric.outcome.is_bounded else skewed(sample.block_means(), together=False)

    @classmethod
    def order_doubts(cls, metric: Metric, sample: Sample, suspects: Ints, mend: str, *, steered: bool) -> list[Doubt]:
        return each_drifts(sample.block_means(), suspects)

    def weigh(self, results: Records) -> Sequence[int]:
        cells, outcome, once = cells_of(results.groups()), self.metric.outcome, np.ones(1, np.int64)
        means = cells.means.clip(outcome.low, outcome.high)[:, None]
        units = zip(cells.arms.tolist(), means, strict=True)
        return self.weigh_groups([Group(arm, mean, once, NO_STRATUM * once) for arm, mean in units])

    def means(self) -> Floats:
        return np.where(self.proof.results > 0, self.proof.means, super().means())
