"""What every method must do, uncompiled."""

import numpy as np
import pytest

import goodarm as ga
from goodarm.goals.base import AGAINST_CONTROL, NEAR_BEST, THRESHOLD
from goodarm.methods.registry import METHODS, resolve
from tests.support.driving import binary_arms, drive, names

CASES = [
    pytest.param(kind(), goal, id=f"{kind.name}-{goal}")
    for kind in METHODS
    for goal in kind.goals
    if goal in (THRESHOLD, NEAR_BEST, AGAINST_CONTROL)
]
OUTCOMES = [ga.Binary(), ga.Bounded(0, 1), ga.Normal(0.5), ga.Normal()]
RATES = [0.1, 0.2, 0.9, 0.15]

pytestmark = pytest.mark.parametrize(("method", "goal"), CASES)


def new_study(method, goal, arms=4, flip=False, **settings):
    aim = {
        THRESHOLD: (ga.Below if flip else ga.Above)(0.5),
        NEAR_BEST: ga.NearBest(0.1, minimize=flip),
        AGAINST_CONTROL: ga.Beats("0", 0.25, minimize=flip),
    }[goal]
    usual = {"goal": aim, "outcome": ga.Binary(), "budget": 3000, "seed": 1}
    return ga.Study(names(arms), **usual | design_for(method) | settings, method=method)


def design_for(method):
    return {"items": 1000} if "items" in method.designs else {}


@pytest.mark.parametrize("outcome", OUTCOMES, ids=str)
def test_finds_the_one_good_arm_under_every_outcome(method, goal, outcome):
    if design_for(method) and not outcome.is_bounded:
        with pytest.raises(ga.InputError, match="cannot leave a range"):
            new_study(method, goal, outcome=outcome)
        return
    study, rng = new_study(method, goal, outcome=outcome), np.random.default_rng(0)
    smooth = outcome == ga.Normal()
    drive(study, (lambda trial: rng.normal(RATES[int(trial.arm)], 0.3)) if smooth else binary_arms(RATES))
    assert study.result().best_guess == "2"
    assert study.result().arm == "2" or method.needs_budget


def test_tries_every_arm_once_first(method, goal):
    history = drive(new_study(method, goal), binary_arms(RATES), limit=4)
    assert sorted(arm for arm, _ in history) == [0, 1, 2, 3]


@pytest.mark.slow
def test_the_same_seed_gives_the_same_trials_and_a_mirrored_goal_mirrors_them(method, goal):
    def arms(flip):
        evaluate = binary_arms([0.45, 0.5, 0.6, 0.4])
        return [arm for arm, _ in drive(new_study(method, goal, flip=flip), lambda trial: evaluate(trial) != flip, 150)]

    assert arms(False) == arms(False) == arms(True)


def test_works_with_one_arm(method, goal):
    if goal == AGAINST_CONTROL:
        with pytest.raises(ga.InputError, match="is the only arm"):
            new_study(method, goal, arms=1)
        return
    study = new_study(method, goal, arms=1)
    drive(study, binary_arms([0.9]))
    assert study.result().arm == "0"


def test_copes_with_batches_failures_records_and_added_arms(method, goal):
    study, evaluate = new_study(method, goal, arms=2, max_arms=4), binary_arms(RATES)
    study.record("0", dict(enumerate([0, 1, 0])) if design_for(method) else [0, 1, 0])
    study.tell_batch((trial, evaluate(trial)) for trial in study.ask_batch(3))
    study.add_arm("2")
    study.add_arm("3")
    while not study.done:
        batch = study.ask_batch(7)
        for trial in reversed(batch):
            if trial.id % 5:
                study.tell(trial, evaluate(trial))
            else:
                study.fail(trial)
    assert study.result().best_guess == "2"


def test_looking_does_not_change_the_trials(method, goal):
    def arms(look):
        study, evaluate = new_study(method, goal), binary_arms([0.45, 0.5, 0.6, 0.4])
        return drive(study, lambda trial: (look and study.result().next, evaluate(trial))[1], limit=25)

    assert arms(True) == arms(False)


def test_its_name_reads_back(method, goal):
    assert resolve(str(method), goal) == method


def test_labels_every_arm_or_is_refused(method, goal):
    if THRESHOLD not in method.goals or not method.labels_all:
        with pytest.raises(ga.InputError, match=r"cannot label every arm|does not fit"):
            ga.Study(names(4), goal=ga.Above(0.5, label_all=True), outcome=ga.Binary(), method=method, budget=100)
        return
    every = ga.Above(0.5, label_all=True)
    study = ga.Study(names(4), goal=every, outcome=ga.Binary(), method=method, seed=0, **design_for(method))
    evaluate = binary_arms([0.1, 0.8, 0.95, 0.3])
    while not study.done:
        known, trial = study.result(), study.ask()
        assert trial.arm not in known.good + known.bad
        study.tell(trial, evaluate(trial))
    assert (study.result().good, study.result().bad) == (["1", "2"], ["0", "3"])
