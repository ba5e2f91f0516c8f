"""A plan for a study that is posed already, in two steps: a formula at once, and then a simulation."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats
from goodarm.goals.base import ONE_ARM
from goodarm.outcomes import Number, Ratio
from goodarm.question import Question, pose
from goodarm.simulation import suppositions
from goodarm.simulation.forecast import Figure, costs_of
from goodarm.simulation.plans import Cost, Plan, Scenario
from goodarm.simulation.simulator import item_design
from goodarm.wording import setting

_PRICE_OF_LOOKING = 3  # about what a bound that holds at every look adds to log(1/δ)
_ALLOWANCE = 2  # the formula is near a usual study's trials, and about this many times those do 19 times in 20
_FEWEST = {"unknown": 7, "number": 100}  # the results of an arm that each kind of evidence waits for


class Estimate:
    """What a study would take without its guards, covariate, weights and factors. Its room for more arms does count."""

    def __init__(
        self, asked: Question, names: list[str], margin: float, baseline: float | None, spread: float | None
    ) -> None:
        design = asked.design
        outcome = Number() if isinstance(asked.outcome, Ratio) else asked.outcome.with_covariate(False)
        self.asked, self.names, self.baseline = asked, names, baseline
        self._question = pose(
            names,
            goal=asked.goal,
            outcome=outcome,
            method="auto",
            stopping="auto",
            confidence=None,
            delta=asked.delta,
            budget=asked.budget,
            max_arms=asked.max_arms,
            blocks=design.blocked and design.batch_size(len(names)),
            costs=asked.costs,
            max_cost=asked.max_cost,
            items=item_design(design.most_trials, generalize=design.generalize) if design.has_items else None,
        )
        self.spread, self._margin = outcome.planned_spread(spread), checks.positive(margin, setting("margin"))
        self._supposed = suppositions.supposed_means(names, self._question, self._margin, baseline)

    def rough(self) -> int:
        """Return about the trials to allow for the longest scenario that ends, by a bound like Bernstein's."""
        trials = _ALLOWANCE * max(map(self._rough, self._supposed.values()))
        return math.ceil(min(trials, len(self.names) * self._question.design.most_trials or math.inf))

    def _rough(self, means: Floats) -> float:
        question, goal, outcome = self._question, self._question.goal, self._question.outcome
        means = suppositions.control_first(means, self.names, goal)
        if not goal.tolerance and goal.is_endless(means):
            return 0.0
        gaps = goal.distances(means)
        gaps = gaps + goal.tolerance if goal.ranks else np.where(gaps > self._margin * 1e-9, gaps, goal.tolerance)
        gaps = gaps[gaps > 0] * (abs(means[0]) if goal.is_relative else 1)
        level = _PRICE_OF_LOOKING - math.log(question.delta)
        width = outcome.high - outcome.low if outcome.is_bounded else 0.0
        sharing = 1.0  # what the arm that all are compared with adds
        if goal.claims != ONE_ARM and len(gaps):
            sharing += 1 / math.sqrt(((gaps.min() / gaps) ** 2).sum())
        each = level * sharing * np.maximum(2 * sharing * (self._noise(means) / gaps) ** 2, width / 2 / gaps)
        fewest = _FEWEST.get(outcome.evidence, 1)
        return max(float(np.maximum(each, fewest).sum()), fewest * len(means))

    def _noise(self, means: Floats) -> float:
        """Return a result's standard deviation, or for a quantile what takes its place in the standard error."""
        outcome, normal = self._question.outcome, NormalDist()
        if outcome.is_bounded:
            return min(math.sqrt(((means - outcome.low) * (outcome.high - means)).max()), self.spread or math.inf)
        spread = self.spread or float(outcome.sigmas(self.names).max())
        share = outcome.quantile
        return spread if share is None else spread * math.sqrt(share * (1 - share)) / normal.pdf(normal.inv_cdf(share))

    def simulated(self, runs: int | None = None) -> Plan:
        """Return the plan, with no rivals. The same settings give the same one."""
        question, names = self._question, self.names
        figures = {
            name: Figure(
                suppositions.instance_with(truth, question.outcome, self.spread, names), question, True, 1, truth
            )
            for name, truth in self._supposed.items()
        }
        ending = {name: figure for name, figure in figures.items() if not figure.is_endless}
        costs = dict(zip(ending, costs_of(list(ending.values()), runs, 0, 1, lambda done, note: None), strict=True))
        scenarios = {
            name: Scenario(name, truth.tolist(), costs.get(name, Cost(endless=True)), None, None)
            for name, truth in self._supposed.items()
        }
        without_room = replace(question, max_arms=len(names))  # a plan counts its arms by that
        return Plan(scenarios, self._margin, self.spread, None, without_room, names, self.baseline)
