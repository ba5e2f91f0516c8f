"""Evidence on a threshold in blocks. An arm's mean in a block is one result, since its trials share a level."""

import math
from collections.abc import Sequence

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.core.cells import cells_of
from goodarm.core.groups import NO_STRATUM, Group
from goodarm.core.problem import Problem
from goodarm.core.records import Records
from goodarm.designs import Design
from goodarm.evidence.base import Metric
from goodarm.evidence.independent import MIXTURES, STAKES, IndependentResults
from goodarm.evidence.rule import OURS, Priors, Rules
from goodarm.goals import Goal
from goodarm.outcomes import Outcome
from goodarm.premises.batches import each_drifts
from goodarm.premises.sample import Doubt, Sample
from goodarm.premises.shape import skewed

# An arm lies further from a threshold in spreads of its blocks' means than of single trials, and blocks are dear.
_EFFECT_PRECISION = 0.25


class MeansOfBlocks(IndependentResults):
    """The method sees single trials, and the stopping rule their means, whose spread no sigma of one trial gives."""

    compiles = False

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
