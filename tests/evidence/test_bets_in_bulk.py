import numpy as np
import pytest

from goodarm.core.groups import NO_STRATUM, Group
from goodarm.evidence import bets
from goodarm.evidence.rule import PRIORS
from tests.support.weighing import problem_of


@pytest.mark.parametrize("threshold", [0.001, 0.5, 0.97])
def test_many_distinct_results_settle_as_they_do_one_by_one(threshold):
    rng = np.random.default_rng(0)
    values, times = np.sort(rng.beta(0.5, 1, 600)), rng.integers(1, 4, 600)
    single, bulk = (bets.ARM.start(problem_of(threshold=threshold, bounded=True), PRIORS) for _ in range(2))
    bets.observe_many(bulk, Group(0, values, times, np.full(600, NO_STRATUM)))
    for value in np.repeat(values, times):
        bets.observe(single, 0, value, 1)
    assert bulk.above.wealth == pytest.approx(single.above.wealth, rel=1e-11)
    assert bulk.below.wealth == pytest.approx(single.below.wealth, rel=1e-11)
