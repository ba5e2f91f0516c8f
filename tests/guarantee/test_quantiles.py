"""Error rates a hair from the margin, with and without ties. δ is large, so that few runs can show a fault."""

import math

import numpy as np
import pytest
from scipy.stats import binom

import goodarm as ga

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")]
DELTA, HAIR = 0.2, 1e-9
SMOOTH = np.exp(np.linspace(-2, 2, 400) ** 3)  # skewed, with no two alike


def assert_within_delta(errors, runs):
    assert binom.sf(errors - 1, runs, DELTA) > 0.01, f"{errors} errors in {runs} runs"


def tied(q, *, barely_reached):
    """The quantile is 2, and a little more or less of one value would make it 3 or 1."""
    low = round(400 * q) - (not barely_reached)
    return np.repeat([2.0, 3.0] if barely_reached else [1.0, 2.0], [low, 400 - low])


def cases(q):
    at = np.quantile(SMOOTH, q, method="inverted_cdf")
    up, down = tied(q, barely_reached=True), tied(q, barely_reached=False)
    share = {"relative": True, "minimize": True}
    return {
        "above": (ga.Above(at), {"a": SMOOTH}),
        "above, tied": (ga.Above(2), {"a": up}),
        "not above, tied": (ga.Above(2 - HAIR), {"a": down}),
        "below, tied": (ga.Below(2), {"a": down}),
        "not below, tied": (ga.Below(2 + HAIR), {"a": up}),
        "beats": (ga.Beats("a", by=-0.02, **share), {"a": SMOOTH, "b": SMOOTH * (1.02 + HAIR)}),
        "beats, tied": (ga.Beats("a", by=1), {"a": down, "b": up + 1}),
        "does not beat, tied": (ga.Beats("a", by=1 - HAIR), {"a": up, "b": down + 1}),
        "near best, tied": (ga.NearBest(1 - HAIR), {"a": up, "b": down + 1}),
        "near best by a share": (ga.NearBest(0.02, **share), {"a": SMOOTH, "b": SMOOTH * (1.02 + HAIR)}),
    }


CASES = [(name, 0.9 if at % 3 == 1 else 0.5) for at, name in enumerate(cases(0.5))]


def is_wrong(name, result):
    if "near best" in name:
        return result.arm == ("a" if "tied" in name else "b")
    return result.verdict == ("none" if "not" in name else "found")


@pytest.mark.parametrize(("name", "q"), CASES)
def test_a_live_study_errs_at_most_delta(name, q):
    (goal, arms), errors, runs = cases(q)[name], 0, 30
    for seed in range(runs):
        study, rng = (
            ga.Study([*arms], goal=goal, outcome=ga.Quantile(q), delta=DELTA, seed=seed),
            np.random.default_rng(seed),
        )
        for size in range(4, 36, 4):
            if not study.done:
                study.tell_batch((trial, rng.choice(arms[trial.arm])) for trial in study.ask_batch(size))
        errors += is_wrong(name, study.result())
    assert_within_delta(errors, runs)


@pytest.mark.parametrize(("name", "q"), CASES)
def test_one_look_errs_at_most_delta(name, q):
    (goal, arms), errors, runs, rng = cases(q)[name], 0, 50, np.random.default_rng(0)
    for _ in range(runs):
        table = {arm: rng.choice(values, 70) for arm, values in arms.items()}
        errors += is_wrong(name, ga.analyze(table, goal=goal, outcome=ga.Quantile(q), delta=DELTA, final=True))
    assert_within_delta(errors, runs)


def test_items_on_which_arms_go_against_each_other_and_slow_calls_that_fail():
    """Both medians are 0. Were failures left out, "b" would look the faster."""
    errors, runs = 0, 30
    for seed in range(runs):
        sizes = np.random.default_rng(seed).standard_normal(150)
        settings = {"goal": ga.Beats("a", minimize=True), "outcome": ga.Quantile(0.5), "delta": DELTA, "seed": seed}
        study = ga.Study(["a", "b"], items=len(sizes), **settings)
        while not study.done:
            value = sizes[(trial := study.ask()).item_id] * (1 if trial.arm == "a" else -1)
            study.fail(trial) if trial.arm == "b" and value > 0 else study.tell(trial, value)
        errors += study.result().verdict == "found"
    assert_within_delta(errors, runs)


@pytest.mark.parametrize(
    "outcome", [ga.Binary(), ga.Bounded(0, 2), ga.Normal(0.5), ga.Normal(), ga.Normal(pooled=True)]
)
def test_a_relative_tolerance_errs_at_most_delta(outcome):
    errors, runs, means = 0, 40, {"a": 0.6, "b": 0.6 * (0.9 - HAIR)}
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        study = ga.Study([*means], goal=ga.NearBest(0.1, relative=True), outcome=outcome, delta=DELTA, seed=seed)
        draw = (
            (lambda mean, rng=rng: float(rng.random() < mean))
            if outcome.is_bounded
            else lambda mean, rng=rng: rng.normal(mean, 0.5)
        )
        for size in range(4, 36, 6):
            if not study.done:
                study.tell_batch((trial, draw(means[trial.arm])) for trial in study.ask_batch(size))
        errors += study.result().arm == "b"
    assert_within_delta(errors, runs)


def timed(slowdown, seed):
    rng = np.random.default_rng(seed)

    def evaluate(trial):
        stall = 5 if rng.random() < 0.02 else 1
        return 0.2 * (slowdown if trial.arm == "new" else 1) * rng.normal(1, 0.03) * stall

    goal = ga.Beats("old", by=-0.02, relative=True, minimize=True)
    return ga.find(evaluate, ["old", "new"], goal=goal, outcome=ga.Quantile(0.5), seed=seed)


def test_identical_commands_clear_two_percent_in_300_runs_and_a_slower_one_never_does():
    same = [timed(1, seed) for seed in range(25)]
    assert sum(result.verdict == "found" for result in same) >= 23
    assert math.fsum(result.trials for result in same) / len(same) <= 300
    assert all(timed(1.086, seed).verdict != "found" for seed in range(25))
