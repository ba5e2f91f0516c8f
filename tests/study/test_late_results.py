"""Successes return at once and failures 50 trials later."""

import csv
from collections import deque

import numpy as np
import pytest

import goodarm as ga
from tests.support.data import data_file
from tests.support.hard_cases import HAIR, exceeds

DELAY, DELTA, RUNS, TRIALS = 50, 0.1, 60, 250


def verdict(goal, rates, seed, *, as_they_arrive):
    """Run a study. Cancelling a trial and recording its result makes it count on arrival, as a naive study would."""
    study = ga.Study(list(rates), goal=goal, outcome=ga.Binary(), delta=DELTA, seed=seed)
    rng, slow = np.random.default_rng(seed), deque()

    def arrive(trial, value):
        study.record(trial.arm, value) if as_they_arrive else study.tell(trial, value)

    for now in range(TRIALS):
        if study.done:
            break
        trial = study.ask()
        if as_they_arrive:
            study.cancel(trial)
        if rng.random() < rates[trial.arm]:
            arrive(trial, 1)
        else:
            slow.append((now + DELAY, trial))
        while slow and slow[0][0] <= now:
            arrive(slow.popleft()[1], 0)
    return study.result().arm


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "rates", "as_they_arrive"),
    [
        (ga.Above(0.5), {"wrong": 0.5 - HAIR}, False),
        (ga.Above(0.5), {"wrong": 0.5 - HAIR}, True),
        (ga.Above(0.5), {"wrong": 0.5 - HAIR, "poor": 0.3, "poorer": 0.2}, False),
        (ga.NearBest(0.1), {"wrong": 0.4 - HAIR, "best": 0.5}, False),
        (ga.NearBest(0.3), {"wrong": 0.6 - HAIR, "best": 0.9}, False),
        (ga.NearBest(0.3), {"wrong": 0.6 - HAIR, "best": 0.9}, True),
    ],
)
def test_the_error_rate_holds_unless_results_count_as_they_arrive(goal, rates, as_they_arrive):
    errors = sum(verdict(goal, rates, seed, as_they_arrive=as_they_arrive) == "wrong" for seed in range(RUNS))
    print(f"{errors} of {RUNS} runs were wrong")
    assert exceeds(DELTA, errors, RUNS) == as_they_arrive


@pytest.mark.slow
def test_plates_of_24_cost_little_more_than_one_trial_at_a_time():
    path = data_file("buchwald_hartwig/data_table.csv")
    screen = ga.Instance.from_data(path, arm_column="ligand,base", value_column="yield")
    settings = {"goal": ga.Above(40), "outcome": ga.Bounded(0, 100)}
    yields = {}
    with path.open() as file:
        for row in csv.DictReader(file):
            yields.setdefault(f"{row['ligand']} / {row['base']}", []).append(float(row["yield"]))
    rng, trials = np.random.default_rng(0), []
    for seed in range(150):
        study = ga.Study(list(yields), seed=seed, **settings)
        while not study.done:
            study.tell_batch((t, yields[t.arm][rng.integers(len(yields[t.arm]))]) for t in study.ask_batch(24))
        trials.append(study.result().trials)
    single = ga.simulate(screen, runs=2000, seed=0, **settings).trials.mean()
    print(f"{np.mean(trials):.0f} ± {np.std(trials) / np.sqrt(len(trials)):.0f} against {single:.0f}")
    assert np.mean(trials) <= 1.3 * single
