"""Murphy Sampling draws what rejection would, without its cost."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import goodarm as ga
from goodarm.core.tally import add_result, count_trials, new_tally
from goodarm.methods import Murphy
from goodarm.question import pose
from tests.support.driving import names


def choices(means, counts, draws):
    arms, method, rng = names(len(means)), Murphy(), np.random.default_rng(0)
    settings = {"stopping": "glr", "confidence": None, "delta": None, "budget": None}
    question = pose(arms, goal=ga.Above(0), outcome=ga.Normal(1), method=method, **settings)
    problem, tally = question.problem(arms, np.arange(len(arms))), new_tally(len(arms))
    state = method.start(problem)
    for arm, (mean, count) in enumerate(zip(means, counts, strict=True)):
        count_trials(tally, arm, count)
        add_result(problem, tally, arm, mean, 1)
        method.observe(state, problem, tally, arm)
    return np.bincount([method.choose(state, problem, tally, rng) for _ in range(draws)], minlength=len(arms))


@pytest.mark.parametrize("means", [[0.3, 0.1, -0.2, 0.4], [-0.3, -1.0, -0.5, -0.2], [-0.5, -2.0, -1.0, -0.4]])
def test_chooses_as_rejection_sampling_does(means):
    counts = [9, 1, 4, 25]
    draws = np.random.default_rng(1).normal(means, 1 / np.sqrt(counts), (400_000, 4))
    by_rejection = np.bincount(draws[draws.max(axis=1) > 0].argmax(axis=1))
    assert chi2_contingency([choices(means, counts, 10_000), by_rejection]).pvalue > 0.001


def test_keeps_the_odds_when_every_chance_underflows():
    # Far in the tail Φ(−z) ≈ φ(z)/z, so z = 100 is e^1.00015 times as likely as z = 100.01.
    shares = choices([-100.01, -1e30, -100], [1, 1, 1], 5000) / 5000
    assert shares == pytest.approx([1 / (1 + np.e), 0, np.e / (1 + np.e)], abs=0.025)
