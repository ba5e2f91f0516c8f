"""The error rate on weighted items, whose plain mean is far above a threshold that the weighted mean misses."""

import numpy as np
import pytest
from scipy.stats import binom

import goodarm as ga

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")]
SUBJECTS = np.repeat([0, 1, 2], [15, 25, 80])
RATES, EVEN = np.array([0.2, 0.5, 0.85])[SUBJECTS], 1 / np.bincount(SUBJECTS)[SUBJECTS]
WEIGHTS = {"classes": EVEN, "all different": EVEN * np.linspace(1, 1.1, len(EVEN))}
DELTA, HAIR = 0.2, 1e-9


def errs(seed, weights, about, *, is_told):
    scores = 1.0 * (np.random.default_rng(seed).random(len(RATES)) < RATES)
    truth = np.average(scores if about == "set" else RATES, weights=weights)
    question = {"goal": ga.Above(truth + HAIR), "outcome": ga.Binary(), "delta": DELTA, "generalize": about != "set"}
    if about == "table":
        by_id = dict(enumerate(weights)) if is_told else None
        table = {"item": range(len(scores)), "a": scores}
        return ga.analyze(table, wide=True, item_column="item", weights=by_id, **question).verdict == "found"
    study = ga.Study(["a"], items=len(scores), weights=weights if is_told else None, seed=seed, **question)
    for _ in range(len(scores) // 10):
        study.tell_batch({trial: scores[trial.item_id] for trial in study.ask_batch(10)})
        if study.result().verdict != "undecided":
            break
    return study.result().verdict == "found"


@pytest.mark.parametrize("about", ["set", "sample", "table"])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_a_weighted_mean_a_hair_below_the_threshold_is_seldom_found_above_it(kind, about):
    runs = 60 if about == "table" else 120
    assert sum(errs(seed, WEIGHTS[kind], about, is_told=True) for seed in range(runs)) <= binom.isf(0.01, runs, DELTA)


@pytest.mark.parametrize("about", ["set", "sample", "table"])
def test_without_the_weights_it_is_found_nearly_always(about):
    assert sum(errs(seed, EVEN, about, is_told=False) for seed in range(20)) >= 15
