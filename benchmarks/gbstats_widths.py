"""Print gbstats' widths for the pairs of (n, mean, sd) on standard input. It needs NumPy 1, and so its own Python."""

import json
import sys

from gbstats.frequentist.tests import FrequentistConfig, SequentialConfig, SequentialTwoSidedTTest, TwoSidedTTest
from gbstats.models.statistics import SampleMeanStatistic


def widths(pair):
    arms = [SampleMeanStatistic(n=n, sum=n * mean, sum_squares=(n - 1) * sd**2 + n * mean**2) for n, mean, sd in pair]
    for kind, config in ((SequentialTwoSidedTTest, SequentialConfig), (TwoSidedTTest, FrequentistConfig)):
        for scale in ("absolute", "relative"):
            low, high = kind(*arms, config(difference_type=scale)).confidence_interval
            yield high - low


print(json.dumps([list(widths(pair)) for pair in json.load(sys.stdin)]))
