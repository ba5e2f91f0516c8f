"""A kind of evidence that reads a second column: the gain of each result over its own baseline."""

from dataclasses import dataclass, replace

import numpy as np

from goodarm import Normal
from goodarm.evidence.independent import STAKES, IndependentResults


@dataclass(frozen=True)
class Gain(Normal):
    """A normal number, less the `before` that comes with it."""

    usage, evidence, columns = "Gain(sigma)", "gain", ("before",)

    def truth(self, results):
        return float(np.mean(results.values - results.columns["before"]))


class Gains(IndependentResults):
    compiles = False

    @classmethod
    def rules(cls, goal, outcome, design, name):
        return STAKES["known"] if outcome.evidence == "gain" and design.is_independent else None

    @classmethod
    def noise_doubts(cls, metric, sample, suspects):
        return super().noise_doubts(metric, replace(sample, values=sample.values - sample.columns["before"]), suspects)

    def steer(self, results, *, asked):
        return super().steer(results._replace(values=results.values - results.columns["before"]), asked=asked)

    def weigh(self, results):
        return super().weigh(results._replace(values=results.values - results.columns["before"]))
