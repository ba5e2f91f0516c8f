"""Comparisons hold in a live study: in batches, with flattering results first, in drifting blocks, after retiring.

Claims are judged here from what a result says, and not by the goals' own code. `pytest -s` shows the rates.
"""

from itertools import product

import numpy as np
import pytest

import goodarm as ga
from tests.support.driving import names
from tests.support.hard_cases import HAIR, exceeds

DELTA, RUNS = 0.2, 30
SIZES = [6, 6, 12, 24, 48, 96]
# An outcome, and a draw of it for each mean. All have means near a half.
NOISES = {
    "known": (ga.Normal(0.3), lambda rng, means: rng.normal(means, 0.3)),
    "unknown": (ga.Normal(), lambda rng, means: rng.normal(means, 0.3)),
    "pooled": (ga.Normal(pooled=True), lambda rng, means: rng.normal(means, 0.3)),
    "binary": (ga.Binary(), lambda rng, means: 1.0 * (rng.random(len(means)) < means)),
    "bounded": (ga.Bounded(0, 1), lambda rng, means: rng.beta(means, 1 - means)),
}
# A goal, and the means at which it is hardest.
QUESTIONS = {
    "A/A": (ga.Beats("0"), [0.5, 0.5, 0.5]),
    "margin": (ga.Beats("0", 0.1), [0.45, 0.55 - HAIR]),
    "relative": (ga.Beats("0", -0.2, relative=True, label_all=True), [0.55, 0.44 - HAIR, 0.44 + HAIR]),
    "cheapest": (ga.Beats("0", cheapest=True), [0.5, 0.5 + HAIR, 0.7]),
    "cheapest above": (ga.Above(0.5, cheapest=True), [0.5 - HAIR, 0.5 + HAIR, 0.7]),
    "best": (ga.NearBest(0.2), [0.6, 0.4 - HAIR]),
    "top": (ga.NearBest(0.3, top=2), [0.65, 0.65, 0.35 - HAIR]),
}


def is_wrong(result, goal, means):
    """Say whether the verdict or any label is false, of the arms that are not retired."""
    truth = {name: mean for name, mean in zip(names(len(means)), means, strict=True) if name not in result.retired}
    if isinstance(goal, ga.NearBest):
        best_left = max(mean for name, mean in truth.items() if name not in result.good)
        return any(best_left > truth[name] + goal.tolerance for name in result.good)
    line = goal.threshold if isinstance(goal, ga.Above) else means[0] + goal.by * (means[0] if goal.relative else 1)
    return any(truth[name] <= line for name in result.good) or any(truth[name] > line for name in result.bad)


def count_wrong(question, noise, life, runs=RUNS, **settings):
    (goal, means), (outcome, draw), rng = question, NOISES[noise], np.random.default_rng(0)
    settings = {"goal": goal, "outcome": outcome, "costs": range(1, len(means) + 1), "delta": DELTA} | settings
    wrong = 0

    def told(trials, level=0.0):
        values = draw(rng, np.array([means[int(trial.arm)] for trial in trials]) + level)
        return list(zip(trials, values.tolist(), strict=True))

    for seed in range(runs):
        life(study := ga.Study(names(len(means)), seed=seed, **settings), told)
        wrong += is_wrong(study.result(), goal, means)
    print(f"wrong in {wrong} of {runs} runs")
    return wrong


def flattering_first(study, told):
    """Results that favour the last arm come at once, and the others after the next batch has been asked for."""
    late = []
    for size in SIZES:
        if study.done:
            break
        results = told(study.ask_batch(size))
        last = max(trial.arm for trial, _ in results)
        study.tell_batch(late + [pair for pair in results if (pair[1] > 0.5) == (pair[0].arm == last)])
        late = [pair for pair in results if (pair[1] > 0.5) != (pair[0].arm == last)]


def drifting(reach):
    """The level rises with the last arm's share of the block, which follows the results: the worst drift there is."""

    def life(study, told):
        for size in SIZES:
            if not study.done:
                block = study.ask_batch(size)
                control = np.mean([trial.arm == "0" for trial in block])
                study.tell_batch(told(block, reach * np.tanh(size / 24 - 1 + 20 * (0.45 - control))))

    return life


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "noise"),
    [
        *product(["A/A", "top"], NOISES),
        *product(["margin", "relative", "cheapest"], ["unknown", "bounded"]),
        *product(["cheapest above", "best"], ["pooled"]),
        ("cheapest above", "binary"),
    ],
)
def test_batches_and_delays(name, noise):
    assert not exceeds(DELTA, count_wrong(QUESTIONS[name], noise, flattering_first), RUNS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "noise"),
    [
        *product(["A/A", "margin"], ["known", "pooled", "binary", "bounded"]),
        *zip(["cheapest", "best", "top"], ["known", "binary", "pooled"], strict=True),
    ],
)
def test_blocks_whose_levels_drift_with_their_shares(name, noise):
    life = drifting(0.25 if NOISES[noise][0].is_bounded else 5)
    assert not exceeds(DELTA, count_wrong(QUESTIONS[name], noise, life, blocks=True), RUNS)


def test_the_same_drift_misleads_an_unchecked_study_without_blocks(unchecked):
    assert exceeds(DELTA, count_wrong(QUESTIONS["A/A"], "known", drifting(5)), RUNS)


@pytest.mark.parametrize("noise", ["known", "pooled", "binary"])
def test_a_relative_margin_in_blocks_that_scale_all_means(noise):
    (goal, means), instance = QUESTIONS["relative"], ga.Instance.binary if noise == "binary" else None
    arms = dict(zip(names(3), means, strict=True))
    settings = {"goal": goal, "outcome": NOISES[noise][0], "blocks": 24, "block_spread": 0.2, "delta": DELTA, "seed": 0}
    runs = ga.simulate(
        instance(arms) if instance else ga.Instance.normal(arms, 0.3),
        runs=RUNS,
        budget=240,
        **settings,
    )
    assert not exceeds(DELTA, round(runs.error_rate * RUNS), RUNS)


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["unknown", "pooled", "binary"])
@pytest.mark.parametrize(
    "question",
    [(ga.Beats("0"), [0.5] * 4), (ga.NearBest(0.3), [0.65, 0.65, 0.35 - HAIR])],
    ids=["beats", "near best"],
)
def test_retiring_an_arm_for_its_results(question, noise):
    def life(study, told):
        for size in SIZES:
            if size == 24:  # the one that stands most in the last arm's way
                study.retire(max(study.result().arms[:2][-1 - question[0].ranks :], key=lambda arm: arm.mean).arm)
            if not study.done:
                study.tell_batch(told(study.ask_batch(size)))

    assert not exceeds(DELTA, count_wrong(question, noise, life), RUNS)
