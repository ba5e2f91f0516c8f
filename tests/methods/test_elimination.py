import math

import numpy as np
import pytest

import goodarm as ga
from tests.support.driving import drive, names, normal_arms

MEANS = [0.3, 0.2, 0.25, 0.0, 0.1, 0.15]


def halving_phases(budget):
    return [(6, budget // 18), (3, budget // 9), (2, budget // 6)]


def rejects_phases(budget):
    length = 0.5 + sum(1 / i for i in range(2, 7))
    totals = [0] + [math.ceil((budget - 6) / (length * left)) for left in range(6, 1, -1)]
    return list(zip(range(6, 1, -1), np.diff(totals), strict=True))


def survivor(history, phases, keep):
    """Follow the textbook method through a history, checking each phase's trials. Return the last arm and its mean."""
    active, seen, start = set(range(6)), [], 0
    for (left, each), (after, _) in zip(phases, [*phases[1:], (1, 0)], strict=True):
        phase, start = history[start : start + left * each], start + left * each
        assert sorted(arm for arm, _ in phase) == sorted(list(active) * each)
        seen = seen + phase if keep else phase
        means = {arm: np.mean([value for other, value in seen if other == arm]) for arm in active}
        active = set(sorted(active, key=means.get)[-after:])
    (last,) = active
    assert {arm for arm, _ in history[start:]} <= {last}
    return last, np.mean([value for arm, value in seen + history[start:] if arm == last])


def new_study(method, seed, budget=None):
    settings = {"goal": ga.Above(0.3), "outcome": ga.Normal(1), "stopping": "none"}
    return ga.Study(names(6), method=method, budget=budget, seed=seed, **settings)


KINDS = [
    ("halving", halving_phases, False),
    ("halving:keep=true", halving_phases, True),
    ("rejects", rejects_phases, True),
]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("method", "phases", "keep"), KINDS)
def test_phases_follow_the_textbook(method, phases, keep, seed):
    study = new_study(method, seed, budget=200)
    last, mean = survivor(drive(study, normal_arms(MEANS, seed)), phases(200), keep)
    assert study.result().best_guess == (str(last) if mean > 0.3 else None)


@pytest.mark.parametrize(("method", "phases", "keep"), KINDS)
def test_doubling_starts_afresh_and_recommends_what_the_last_finished_pass_did(method, phases, keep):
    study, evaluate, guess = new_study(f"doubling-{method}", 0), normal_arms(MEANS), None
    for budget in (36, 72, 144, 288):
        history = drive(study, evaluate, limit=budget - 1)
        assert budget == 36 or study.result().best_guess == guess
        last, mean = survivor(history + drive(study, evaluate, limit=1), phases(budget), keep)
        guess = str(last) if mean > 0.3 else None
        assert study.result().best_guess == guess


def test_a_phase_waits_for_its_results_and_replaces_failed_trials():
    study = new_study("halving", 0, budget=40)
    batch = study.ask_batch(30)
    with pytest.raises(ga.WaitError):
        study.ask()
    study.tell_batch((trial, 0.0) for trial in batch if trial.arm != "0")
    for _ in range(3):
        for trial in batch:
            if trial.arm == "0":
                study.fail(trial)
        batch = study.ask_batch(1)
        assert [trial.arm for trial in batch] == ["0"]


def test_a_budget_is_needed():
    with pytest.raises(ga.InputError, match="Give a budget"):
        new_study("rejects", 0)
